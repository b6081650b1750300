/* What the files that read a devcontainer.json share. All that is wrong goes to `found`. */
#pragma once

#include "template/project.h"

#define READER_HOST_REMEDY \
    "To allow it, write \"devcontainer: {file: FILE, host: true}\" in the template."
/* In a branch, the host's variable NAME is this followed by NAME. */
#define READER_LOCAL_PREFIX "coppice_local_"

struct reader {
    struct definition *definition;
    struct template_def *tpl;
    struct project *project;
    struct diagnostics *found;
    const struct yaml_node *root;
    char *folder;         /* the file's, from the definition's root */
    struct digest id;     /* of the root */
    struct pairs run_env; /* from runArgs, with the variables still in the values */
};

/* Where a value is used decides what its ${...} can stand for. */
enum reader_use {
    USE_BUILD,      /* plain text, which ends up in a template */
    USE_HOST_PATH,  /* plain text; the project is "." and the home folder "~" */
    USE_GUEST_WORD, /* one word for a branch's shell, which fills in the environment */
    USE_HOST_WORD,  /* the same for the host's */
};

/* In devcontainer_variables.c. Both return a string that the caller frees; the second NULL for no
 * text. */
char *reader_expand(struct reader *reader, const struct yaml_node *at, const char *text,
                    enum reader_use use);
char *reader_text(struct reader *reader, const struct yaml_node *node, enum reader_use use);
bool reader_is_bare_local(const char *text); /* just ${localEnv:NAME}, with no default */
/* False if it is absent, or, with an error, of another kind. */
bool reader_has(struct reader *reader, const struct yaml_node *node, enum yaml_kind kind);
/* Notes that the file wants something of the host. If that is not allowed, warns and is false. */
bool reader_may_use_host(struct reader *reader, const struct yaml_node *at, const char *what);

void reader_workspace(struct reader *reader); /* in devcontainer_mounts.c, as is the next */
void reader_mounts(struct reader *reader);
void reader_env(struct reader *reader); /* in devcontainer_commands.c, as is the next */
void reader_commands(struct reader *reader);
