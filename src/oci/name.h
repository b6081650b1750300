/* The name of an image in a registry, as Docker reads it: [REGISTRY/]PATH[:TAG][@DIGEST]. */
#pragma once

#include "base/error.h"

struct oci_name {
    char *registry;     /* docker.io if the name has none */
    char *path;         /* with library/ before one of Docker's own images */
    char *tag, *digest; /* either may be NULL */
};

#define AUTO_OCI_NAME __attribute__((cleanup(oci_name_free)))

/* The name must be freed either way. */
bool oci_name_parse(struct oci_name *name, const char *text, struct error *error);
void oci_name_free(struct oci_name *name);

/* In full, and with its digest or else its tag. The caller frees these. */
char *oci_name_full(const struct oci_name *name);
/* What a copy is called in a branch. An archive can hold only tags, so a digest becomes one. */
char *oci_name_of_copy(const struct oci_name *name);
bool oci_name_is_loopback(const struct oci_name *name);

const char *oci_architecture(void); /* this machine's, as images name it */
