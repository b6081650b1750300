/*
 * An agent's files, and the keys in them that templates and branches need: its tool, its services
 * and its defaults. Those are checked on loading. agent/definition.h reads the rest, but for
 * personal/settings.h's part. doc/agent-files.md describes the format.
 */
#pragma once

#include "base/layers.h"
#include "template/definition.h"

struct agent_file {
    char *name;
    char *tool; /* that installs it; or NULL */
    struct layers layers;
    struct layers replaced; /* the built-in of that name, if the user's file does not extend it */
};

/* With a NULL `config_dir`, only a built-in one. Free `file` also after a failure. */
bool agent_file_load(struct agent_file *file, const char *config_dir, const char *name,
                     struct error *error);
void agent_file_free(struct agent_file *file);

/* From the first layer that has the key; or NULL. */
const struct yaml_node *agent_file_get(const struct agent_file *file, const char *key);
/* The same, but a file that replaces a built-in one keeps that one's, unless it gives the key. */
const struct yaml_node *agent_file_get_kept(const struct agent_file *file, const char *key);
/* The tool in `install` of the user's file of that name, or of the built-in one; or NULL. The
 * caller frees it. */
struct definition *agent_file_define_tool(const struct agent_file *file, bool built_in);
char *agent_file_guest_path(const struct yaml_node *node); /* with "~/" filled in; or NULL */

struct agent_files {
    struct agent_file *items;
    size_t count;
};

#define AUTO_AGENT_FILES __attribute__((cleanup(agent_files_free)))

/* Every agent's. A broken file is passed over for any built-in one; `agent rules` reports it. */
struct agent_files agent_files_load(const char *config_dir);
void agent_files_free(struct agent_files *files);
