/* Where packages come from, as the package managers themselves say. */
#pragma once

#include "branch/branch.h"

const char *const *sources_command(const char *argv[4]); /* fills and returns `argv` */
/* Adds rules for what the command printed. Sets *proxy, if asked, to apt's. */
void sources_parse(const char *output, json_t *rules, char **proxy);

/*
 * As part of a step, asks a build's machine, and keeps the answer for its template. It asks no
 * other machine, nor one whose files a project or a saved branch had a hand in.
 */
void sources_learn(struct job *job, struct branch *machine);
