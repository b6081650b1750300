/*
 * The gate is the server's side of the broker. It keeps that running, hands it each connection
 * with the id of the branch whose link that came on, and keeps what is held for the user to decide.
 */
#pragma once

#include "branch/branch.h"
#include "broker/launch.h"

/* Rules or accounts have changed. For a NULL branch, everywhere. */
void gate_refresh(struct core *core, struct branch *branch);
/* Lets the next connection through that the rule covers. */
void gate_grant_once(struct branch *branch, const char *rule);
void gate_decide(struct branch *branch, const char *id, bool approved); /* on a parked request */
json_t *gate_held(struct branch *branch); /* a new array of held_rule, oldest first */
json_t *gate_policy(struct branch *branch);
int gate_broker_pid(const struct core *core); /* 0 while there is none */
/* Makes the step wait until the host's package sources are known. */
void gate_await_mirrors(struct core *core, struct job *job);

/* For the feature's hooks. */
struct gate {
    struct core *core;
    struct wire *broker;
    struct launch launch;
    uv_timer_t *restart, *save_timer;
    uint64_t started, restart_ms;
    json_t *mirrors; /* NULL until the host has been asked */
    char *proxy;
    uint64_t mirrors_time;
    struct job *mirrors_job; /* while it is being asked */
    struct gate_branch **branches;
    size_t branch_count;
};

struct gate *gate_of(const struct core *core);
bool gate_open(struct core *core, struct error *error);
void gate_close(struct core *core);
void gate_linked(struct branch *branch); /* before anything else is sent */
void gate_called(struct branch *branch, const struct link_call *call);
void gate_branch_changed(struct branch *branch);
void gate_branch_removed(struct branch *branch);
