/* Every agent that is defined, kept in step with the user's files. */
#pragma once

#include "agent/definition.h"

/* {0} is empty. The user's agents come first, so that one can claim a built-in's process. */
struct roster {
    struct agent **agents;
    size_t count;
    size_t own_count;     /* those with names of the user's own */
    struct strv problems; /* of files that are passed over, in favour of any built-in */
    char *stamp;
};

/* Reads the files again if any has changed, and then returns true: earlier agents are freed. */
bool roster_refresh(struct roster *roster, const char *config_dir);
void roster_free(struct roster *roster);
const struct agent *roster_named(const struct roster *roster, const char *name); /* or NULL */
/* The agent that one of these command lines runs, or NULL. `line` gets that one. */
const struct agent *roster_recognize(const struct roster *roster, const char *lines,
                                     struct buf *line);
