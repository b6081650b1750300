/*
 * The tools of MCP, which src/mcp/tools.yaml describes. They run here, in the one process that sees
 * every session, so that the limits hold across sessions. Each is a routine over a `struct use`, in
 * a job outside the branch's queue: its steps find the branch anew, as it may have gone.
 */
#pragma once

#include "mcp/errand.h"
#include "mcp/policy.h"
#include "server/feature.h"
#include "server/operations.h"

struct use {
    struct server *server;
    struct errands *errands;
    json_t *request; /* of "mcp.call": session, client, folder and arguments */
    const json_t *args;
    const char *session;
    struct mcp_policy policy;
    char *instance;  /* its name */
    json_t *errand;  /* or NULL */
    json_t *watched; /* ids of errands */
    int creation;    /* the job that makes the instance, or 0 */
    uint64_t began, deadline;
    struct buf printed[2];
    json_t *output;
};

struct tool {
    const char *name;
    struct routine routine;
};

void use_free(void *state);
#define TOOL(name, undo, ...)                                                                 \
    {                                                                                         \
        name,                                                                                 \
        {                                                                                     \
            sizeof(struct use), (const struct step[]){__VA_ARGS__, {0}}, undo, NULL, use_free \
        }                                                                                     \
    }

extern const struct tool instance_tools[], errand_tools[], result_tools[]; /* each ends with {0} */
operation_fn mcp_op_call, mcp_op_join;

/* use.c. Where these fail, they fail the step. */
struct branch *use_branch(struct job *job, struct use *use); /* that this session holds */
void use_named_instance(struct job *job, void *state);       /* a step: takes "instance" */
void use_named_errand(struct job *job, void *state);         /* a step: takes "task_id" */
void use_await_usable(struct job *job, void *state);         /* a step */
/* The session's errand with that id, and its branch; or NULL. */
json_t *use_find_errand(const struct use *use, const char *id, struct branch **branch);
void use_set_errand(struct use *use, const struct branch *branch, json_t *errand);
/* An argument that is a number, which the caller may leave out or set too high. */
int64_t use_number(const struct use *use, const char *key, int64_t usual, int64_t most);
bool use_is_one_of(struct job *job, const struct use *use, const char *key, const char *other);
void use_set_deadline(struct job *job, struct use *use, int64_t seconds);
/* Repeats the step after a change. False, having done nothing, once the deadline has passed. */
bool use_wait_more(struct job *job, struct use *use);
void use_add(struct use *use, json_t *fields); /* to the output; takes them */
json_t *use_describe_errand(const struct use *use, const struct branch *branch,
                            const json_t *errand);
json_t *use_time(int64_t seconds);

/* instances.c */
/* Starts to make the instance that the arguments ask for, or finds the one that their key made. */
void instances_create(struct job *job, struct use *use);
extern const struct step instances_undo[];                   /* for that */
struct branch *instances_find_by_key(const struct use *use); /* or NULL */
void instances_check_approval(struct job *job, void *state); /* a step: it may be withdrawn */
/* Its tools and agents. With `to_use`, NULL unless the template is approved and built. */
json_t *instances_abilities(const struct use *use, const char *template, bool to_use,
                            struct error *error);

/* errands.c */
/* With "ask", has the instance's agent read the `text`, or else those files of use->errand. */
void errands_ask(struct job *job, struct use *use, const struct buf *text,
                 const char *const *files);
/* results.c: reads the ends of use->errand's output, and then adds them to the call's. */
void results_read_streams(struct job *job, struct use *use, size_t size);
void results_add_streams(struct use *use, size_t size);
