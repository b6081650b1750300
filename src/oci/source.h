/* Where an OCI image is: what a template's `image` or a Dockerfile's FROM says. */
#pragma once

#include "base/error.h"

enum oci_place { OCI_NONE, OCI_REGISTRY, OCI_PODMAN, OCI_DOCKER, OCI_ARCHIVE, OCI_DOCKER_ARCHIVE };

struct oci_source {
    enum oci_place place;
    const char *name; /* in the text that was read; for an archive, PATH or PATH:NAME */
};

/* As a FROM: without a prefix it is in a registry, or under localhost/ in the user's Podman. */
struct oci_source oci_source_parse(const char *text);
/*
 * As a template's `image`, which is OCI_NONE if it names another kind of base. Without a prefix it
 * needs a tag or a digest, and must not be a file in `folder`, which may be NULL.
 */
struct oci_source oci_source_of_base(const char *image, const char *folder);
const char *oci_source_prefix(struct oci_source source); /* skopeo's */
bool oci_source_check(struct oci_source source, struct error *error);

/* For an approval. The caller frees the text. */
char *oci_source_describe(struct oci_source source);
