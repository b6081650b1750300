/* A keymap binds keys to named actions, in named contexts. Code names actions, never keys. */
#pragma once

#include "base/error.h"
#include "base/strv.h"
#include "term/key.h"

/* Adds the names of a context's actions; with a NULL context, the names of the contexts. */
typedef void keymap_names_fn(const char *context, struct strv *names);

struct keymap;

/*
 * Loads CONFIG/keymaps/NAME.yaml, or else the built-in keymap of that name. An error names the
 * file and line.
 */
struct keymap *keymap_load(const char *config_dir, const char *name, keymap_names_fn *known,
                           struct error *error);
void keymap_free(struct keymap *keymap);
void keymap_names(const char *config_dir, struct strv *names);

/* The action, or NULL. The keymap owns the string. A character that is bound in no context counts
 * as the Latin one on its key. */
const char *keymap_action(const struct keymap *keymap, const char *context, struct key key);
/* The nth key of an action, in the order of the file. False if it has no more. */
bool keymap_key(const struct keymap *keymap, const char *context, const char *action, size_t nth,
                struct key *key);
