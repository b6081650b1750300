/* Everything that a client can ask for. The dashboard and the commands use the same table. */
#pragma once

#include "server/client.h"

typedef void operation_fn(struct request *request);

struct operation {
    const char *name;
    operation_fn *run;
};

/* One table for each subject, in op_*.c. Each ends with {0}. */
extern const struct operation server_operations[], host_operations[], branch_operations[],
    review_operations[], template_operations[], network_operations[], pane_operations[],
    agent_operations[], task_operations[], ssh_operations[], port_operations[];

operation_fn *operation_find(const char *name); /* NULL if there is none */

/* A job in the branch's queue whose one step calls `run`. Without a verb it is quiet. */
typedef void branch_work_fn(struct job *job, struct branch *branch, const json_t *args);
void operation_on_branch(struct request *request, const char *verb, branch_work_fn *run);
/* What "branch.create" does: from a template, or as a copy of the branch that "from" names. */
struct job *operation_create(struct core *core, const json_t *args, struct error *error);
/* For a step of a job outside the queue of its subject, a branch. Fails it if that has gone. */
struct branch *operation_find_again(struct job *job, const struct core *core, const char *id);
/* A quiet job that ends when commands can run in the branch, which it may start first. */
struct job *operation_when_usable(struct branch *branch, bool start);
