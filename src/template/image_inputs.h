/* What a root template's OCI image is made of: an image or a Dockerfile, and features on top. */
#pragma once

#include "oci/dockerfile.h"
#include "oci/source.h"
#include "template/definition.h"

struct image_inputs {
    char *dockerfile; /* its path, or NULL */
    char *context;    /* as written, or its default; NULL if the Dockerfile copies nothing */
    struct strv args; /* NAME=VALUE */
    /* Without a Dockerfile, its only image is the template's. */
    struct dockerfile_plan plan;

    char *features;       /* as in struct image_features; NULL if there are none */
    struct strv remote;   /* features from a registry or a URL */
    struct pairs local;   /* the others: as written, and their folders */
    struct buf lock_file; /* devcontainer-lock.json */

    struct digest content; /* of all these files but the context */
};

#define AUTO_IMAGE_INPUTS __attribute__((cleanup(image_inputs_free)))

/* Its `image`; OCI_NONE if that is another kind of base, or has no effect. */
struct oci_source image_inputs_source(const struct definition *definition, const char *config);
/* Whether it takes a builder to make it. */
bool image_inputs_are_built(const struct template_def *tpl);

/* For a template that is built so. What is wrong goes to `found`. They must be freed either way. */
bool image_inputs_read(struct image_inputs *inputs, const struct definition *definition,
                       struct diagnostics *found);
void image_inputs_free(struct image_inputs *inputs);
