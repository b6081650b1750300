/* Running a command in a branch as part of a job's step. */
#pragma once

#include "base/job.h"
#include "link/link.h"

struct run_input {
    const char *bytes; /* its whole stdin */
    size_t length;
};

/* `link` may be NULL, which fails the step. Output kept for `capture.out` is bounded. */
void link_run(struct job *job, struct link *link, const struct command *command,
              struct run_input input, struct job_capture capture);

/*
 * The same, with its stdin and stdout joined to the returned socket, for a host program of the
 * same step. The caller closes that. -1 if the step has failed.
 */
int link_run_piped(struct job *job, struct link *link, const struct command *command,
                   struct job_capture capture);
