/*
 * An agent's settings file: the user's, without its secrets and what would not work in a branch,
 * laid over the template's. The rules are the `settings` of the agents' definitions.
 */
#pragma once

#include "base/buf.h"
#include "base/paths.h"
#include "base/strv.h"

#include <jansson.h>

/* The lists have patterns for keys' paths, such as "mcpServers.*.env". */
struct settings_rule {
    char *agent;
    char *path;     /* from the home folder */
    char *projects; /* the key under which it has more settings for each folder; or NULL */
    struct strv only, drop, strict, names;
};

struct settings_rules {
    struct settings_rule *items;
    size_t count;
};

bool settings_read_rules(struct settings_rules *rules, const char *config_dir, struct error *error);
void settings_free_rules(struct settings_rules *rules);

/* JSON, which may have comments, or for a name that ends in .toml, TOML. NULL if malformed. */
json_t *settings_parse(const char *path, const char *text);
/* Names what it removes. The settings for the project `folder`, if any, become general ones. */
void settings_clean(json_t *settings, const struct settings_rule *rule, const char *folder,
                    struct strv *secrets, struct strv *unfit);
/* Appends the file that the branch gets. `present` is the one that it has, or NULL. */
void settings_merge(const char *path, json_t *settings, const char *present, struct buf *out);
/* The text, with the branch's home folder in place of the user's. The caller frees it. */
char *settings_move_home(const char *text);
