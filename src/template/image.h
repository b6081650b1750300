/*
 * Which engine image each built template is: DATA/templates/NAME.json, or for another host
 * DATA/hosts/HOST/templates/NAME.json, with vm-templates/ beside that. What a project's definitions
 * went into is kept apart, as NAME@HASH.json, and serves that project alone.
 */
#pragma once

#include "branch/platform.h"
#include "template/recipe.h"

struct image_record {
    char *image;
    char *parent_image; /* what it was built on, or NULL */
    char *fingerprint;  /* of the definition that it was built from */
    char *version;      /* of Coppice */
    bool saved;         /* `parent_image` is a saved branch, and every build starts from that */
    int64_t built;
    bool rooted; /* `parent_image` is no template's, but its base system or that saved branch */
};
CODEC(image_record, FIELD(image), FIELD(parent_image), FIELD(fingerprint),
      FIELD_AS("coppice", version), FIELD(saved), FIELD(built));

#define AUTO_IMAGE_RECORD __attribute__((cleanup(image_record_free)))

/* For `layer`, a template of the recipe's chain. False if it is not built. */
bool image_find(struct platform platform, const struct recipe *recipe,
                const struct definition *layer, struct image_record *record);
/* Another platform, on which the recipe's template is a saved branch; else its engine is NULL. */
struct platform image_saved_elsewhere(struct platform platform, const struct recipe *recipe);
bool image_any_saved(struct platform platform);
/* Makes `image` the recipe's template. */
bool image_publish(struct job *job, struct platform platform, const struct recipe *recipe,
                   const char *image, const char *parent_image, bool saved);
/* The template's definition may be gone, so that only its name is known. */
bool image_remove(struct platform platform, const struct recipe *recipe, const char *name,
                  bool even_saved, struct error *error);
/* The disk that it adds to its parent template's. */
int64_t image_own_size(struct platform platform, const struct image_record *record);

enum { IMAGE_OTHER_VERSION = 1, IMAGE_DEFINITION_CHANGED = 2, IMAGE_PARENT_REBUILT = 4 };
/* Why the recipe's built template is out of date, or 0. */
unsigned image_changes(struct platform platform, const struct recipe *recipe,
                       const struct image_record *record);

/* A new id, safe from collection until image_unpin(), which frees it. NULL is allowed there. */
char *image_pin_new(struct core *core);
void image_unpin(struct core *core, char *image);
/* Adds the templates' images. False if a record cannot be read, since it could name any image. */
bool image_list_needed(struct core *core, struct engine *engine, struct strv *images);
