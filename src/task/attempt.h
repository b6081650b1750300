/*
 * A task is one prompt, given to an agent in each of several branches: its attempts. There is no
 * record of it but a setting in each of them.
 */
#pragma once

#include "server/request.h"
#include "task/messages.h"

enum { TASK_FORMAT = 1 };

/* How its test last ended. The first two are unknown if it was cut off. */
struct test_result {
    struct maybe_int exit_code, ms;
    char *output;
};
CODEC(test_result, FIELD(exit_code), FIELD(ms), FIELD(output));

struct attempt {
    int version;
    char *name; /* of the task */
    int number;
    char *agent, *prompt;
    char *test;    /* the command, if any */
    int64_t maker; /* the creating server's start time; a later server leaves it stopped */
    int pane;      /* once its agent has started */
    int64_t tokens_before;
    enum attempt_state state; /* as last judged */
    struct test_result *tested;
    enum test_state shown_test; /* as dashboards last heard */
};
CODEC(attempt, FIELD(version), FIELD(name), FIELD(number), FIELD(agent), BYTES(prompt), BYTES(test),
      FIELD(maker), FIELD(pane), FIELD(tokens_before), ENUM(state, attempt_state_names),
      POINTER(tested, test_result));

extern const struct setting attempt_setting;

/* NULL for no branch, for one that is no attempt, and for a record of a later release. */
struct attempt *attempt_of(const struct branch *branch);
bool attempt_is_of(const struct branch *branch, const char *task); /* of any, for NULL */
bool task_exists(const struct core *core, const char *name);
/* Judges its state, runs its test if that is due, and tells whoever waits. */
void attempt_refresh(struct branch *branch);
void attempt_save(struct branch *branch);
void attempt_describe(const struct branch *branch, json_t *listing);

void task_handle_create(struct request *request); /* create.c */
void tasks_wake(struct core *core);               /* feature.c: wakes task.wait jobs */

/* test.c */
void task_test_start(struct branch *branch); /* in place of one under way */
void task_test_reset(struct branch *branch); /* stops it too */
enum test_state task_test_state(const struct branch *branch);
