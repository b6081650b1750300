/* The files that `personal.files` and `personal.agents` name, and what becomes of each. */
#pragma once

#include "base/yaml.h"
#include "personal/messages.h"
#include "personal/settings.h"

struct personal_files {
    struct personal_listing list;
    struct buf archive; /* as tar: those that are copied as they are */
    struct settings_rules rules;
};

/* `settings` is the node `personal`. Free the files also after a failure. */
bool personal_files_read(struct personal_files *files, const struct paths *paths,
                         const struct yaml_node *settings, struct error *error);
void personal_files_free(struct personal_files *files);

/* For a file at that path in the branch. The first gives NULL unless it is an agent's settings. */
const struct settings_rule *personal_files_rule(const struct personal_files *files,
                                                const char *path);
bool personal_files_is_git(const char *path);
