/* The coding agents that can take a task with nobody at their terminal, and how each is run. */
#pragma once

#include "base/strv.h"

struct delegate {
    const char *name;
    const char *tool;            /* that installs it */
    const char *permission_mode; /* its own name for full access */
    const char *const *command;  /* prints JSON lines; see transcript.h */
    const char *turn_limit;      /* the option, or NULL */
    const char *resume;          /* the word before a conversation's id */
    const char *from_stdin;      /* a last word, if it needs one to read its prompt there */
};

const struct delegate *delegate_at(size_t index);       /* in order of preference; then NULL */
const struct delegate *delegate_find(const char *name); /* or NULL */

/* `model` and `conversation` may be NULL, and `max_turns` 0. The prompt goes to stdin. */
void delegate_command(const struct delegate *delegate, const char *model, long max_turns,
                      const char *conversation, struct strv *argv);
