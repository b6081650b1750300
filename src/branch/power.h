/* Starting and stopping a branch. Each of these adds to the current step of a job in its queue. */
#pragma once

#include "branch/branch.h"

extern const struct setting member_setting, keeps_tmp_setting;
char **power_member(const struct branch *branch); /* of a cluster; NULL leaves it to the engine */
/* A boot empties /tmp, where agents do leave work. Set this to spare it at the next one. */
bool *power_keeps_tmp(const struct branch *branch);
struct machine_config power_config(const struct branch *branch, bool bare);

/* Waits until what an engine says of its host is current. */
void power_reach(struct job *job, struct engine *engine);

/* Starts the machine if need be, and waits for the helper. */
void power_on(struct job *job, struct branch *branch, bool bare);
void power_off(struct job *job, struct branch *branch, bool force);

/* The same for a user's request: the status shows it, and a start waits for the boot. */
void power_start(struct job *job, struct branch *branch);
void power_stop(struct job *job, struct branch *branch, bool force);

/* To read a branch that may be stopped: borrow it, and release it in a `finally` step. */
void power_borrow(struct job *job, struct branch *branch);
void power_release(struct job *job, struct branch *branch);

/* Returns a quiet job of its own, which ends when commands can run in the branch. */
struct job *power_when_usable(struct branch *branch, bool start);
