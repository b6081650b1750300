/* Requests about tasks, and what listings say of their attempts. */
#pragma once

#include "agent/messages.h"

enum attempt_state {
    ATTEMPT_NONE,
    ATTEMPT_STARTING,
    ATTEMPT_WORKING,
    ATTEMPT_NEEDS_YOU,
    ATTEMPT_DONE,
    ATTEMPT_IDLE,
    ATTEMPT_FAILED,
    ATTEMPT_PAUSED,
    ATTEMPT_STOPPED
};
static const char *const attempt_state_names[] = {
    NULL, "starting", "working", "needs-you", "done", "idle", "failed", "paused", "stopped"};

/* TEST_NONE: the task has no test. TEST_ERROR: it was cut off. */
enum test_state { TEST_NONE, TEST_PENDING, TEST_RUNNING, TEST_PASSED, TEST_FAILED, TEST_ERROR };
static const char *const test_state_names[] = {NULL,     "pending", "running",
                                               "passed", "failed",  "error"};

/* "task" in a branch's listing. Its texts are safe to show. */
struct attempt_listing {
    const char *name; /* of the task */
    int number;
    const char *agent, *prompt;
    int pane;
    enum attempt_state state;
    int64_t tokens;
    const char *test_command;
    enum test_state test;
    struct maybe_int test_exit_code, test_ms;
    const char *test_output;
};
CODEC(attempt_listing, FIELD(name), FIELD(number), FIELD(agent), FIELD(prompt), OR_NULL(pane),
      ENUM(state, attempt_state_names), FIELD(tokens), FIELD(test_command),
      ENUM(test, test_state_names), FIELD(test_exit_code), FIELD(test_ms), FIELD(test_output));

struct new_task_request {
    struct start_request start; /* for the first attempt */
    int count;
    const char *test;
};
CODEC(new_task_request, FLAT(start, start_request), FIELD(count), BYTES(test));

/* "task.list", "task.test" and "task.wait". Without a task, the first and last mean all. */
struct task_request {
    const char *task;
    const char *branch;   /* to list: in place of the task, one of its attempts */
    const char *command;  /* to test: becomes the task's test; an empty one removes it */
    bool any, tests_only; /* to wait */
    int64_t seconds;
};
CODEC(task_request, FIELD(task), FIELD(branch), BYTES(command), FIELD(any), FIELD(tests_only),
      FIELD(seconds));

struct wait_result {
    bool timed_out;
    int succeeded; /* attempts */
};
CODEC(wait_result, FIELD(timed_out), FIELD(succeeded));
