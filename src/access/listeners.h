/* Running `helper port` in a branch, and reading its list of listening ports. */
#pragma once

#include "base/tcp.h"
#include "branch/branch.h"

enum { LISTENERS_LIMIT = 500 };

/* Adds the command line for one of the verbs in guest/port.h. `port` may be 0. */
void listeners_command(const char *verb, int port, struct strv *argv);

/* From the guest's hostile text: objects with port, address and program; by port, each once. */
json_t *listeners_parse(const char *text);
const json_t *listeners_find(const json_t *listeners, int port); /* or NULL */

/*
 * Fills the array as part of the job's step; a branch that is not usable has none. It also sees to
 * it that the branch has a helper that knows those verbs.
 */
void listeners_ask(struct job *job, const struct branch *branch, json_t *listeners);
