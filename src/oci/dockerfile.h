/* Reads as much of a Dockerfile as it takes to fetch its images for it. Buildah does the rest. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

/* With a number from 0, what the builder calls each of the images. */
#define DOCKERFILE_COPY "localhost/coppice-image-%zu"

enum { DOCKERFILE_LIMIT = 256 << 10 };

struct dockerfile_plan {
    struct strv images; /* that the target needs, each once, for oci_source_parse() */
    bool uses_context;
    struct buf text; /* with the images' copies in their place, and the same line numbers */
};

/*
 * `args` are NAME=VALUE, and `target` may be NULL for the last stage. An error starts with its
 * line, if it has one. The plan must be freed either way.
 */
bool dockerfile_read(struct dockerfile_plan *plan, const struct buf *content,
                     const char *const *args, const char *target, struct error *error);
void dockerfile_free(struct dockerfile_plan *plan);
