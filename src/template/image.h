/* Which engine image each built template is: DATA/templates/NAME.json. */
#pragma once

#include "branch/core.h"

struct image_record {
    char *image;
    char *parent_image; /* what it was built on, or NULL */
    char *fingerprint;  /* of the definition that it was built from */
    int64_t built;
};

#define AUTO_IMAGE_RECORD __attribute__((cleanup(image_record_free)))

/* False if the template is not built. */
bool image_load(const struct core *core, const char *name, struct image_record *record);
bool image_save(const struct core *core, const char *name, const struct image_record *record,
                struct error *error);
void image_record_free(struct image_record *record);

/* Starts a quiet job that frees the machines and images that nothing needs any more. */
void image_collect(struct core *core);
