/*
 * The server's side of egress. It keeps the broker running, hands it each connection with the id
 * of the branch whose link that came on, and keeps what is held for the user to decide.
 */
#pragma once

#include "branch/branch.h"

struct gate;

struct gate *gate_open(struct core *core);
void gate_branches_loaded(struct gate *gate);
void gate_close(struct gate *gate);

void gate_linked(struct branch *branch); /* before anything else is sent */
void gate_called(struct gate *gate, struct branch *branch, const struct link_call *call);
void gate_branch_changed(struct branch *branch);
void gate_branch_removed(struct gate *gate, const struct branch *branch);

/* Rules or accounts have changed. For a NULL branch, everywhere. */
void gate_refresh(struct gate *gate, struct branch *branch);
/* Lets the next connection through that the rule covers. */
void gate_grant_once(struct gate *gate, struct branch *branch, const char *rule);

/* [{rule, count, time, upload}], oldest first; `upload` if reads are allowed. The gate's own. */
json_t *gate_held(struct gate *gate, struct branch *branch);
json_t *gate_policy(const struct gate *gate, struct branch *branch);
int gate_broker_pid(const struct gate *gate); /* 0 while there is none */
/* Makes the step wait until the host's package sources are known. */
void gate_await_mirrors(struct gate *gate, struct job *job);
