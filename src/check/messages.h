/* Checking work in a fresh branch. */
#pragma once

#include "base/codec.h"

/* "check.run". "check.accept" takes the last four beside an accept_request's. */
struct check_request {
    struct strv branches;
    const char *test; /* by default a task's own; "" for none */
    bool no_hooks;
    bool keep; /* the fresh branch, to look at */
    bool log;
};
CODEC(check_request, FIELD(branches), BYTES(test), FIELD(no_hooks), FIELD(keep), FIELD(log));

struct check_step {
    const char *step; /* merge, test, or a hook's name */
    bool passed;
    const char *detail;
    int64_t ms;
};
CODEC(check_step, FIELD(step), FIELD(passed), FIELD(detail), FIELD(ms));

struct check_result {
    bool passed;
    struct check_step *steps;
    size_t count;
    const char *kept; /* the fresh branch's name */
};
CODEC(check_result, FIELD(passed), ARRAY(steps, count, check_step), FIELD(kept));

enum check_state { CHECK_NONE, CHECK_RUNNING, CHECK_PASSED, CHECK_FAILED };
static const char *const check_state_names[] = {NULL, "running", "passed", "failed"};

/* "check" in a branch's listing: the last that it was part of. */
struct check_listing {
    enum check_state state; /* none once its work has changed */
    const char *test;
    const char *failed_step;
    struct strv with; /* the other branches */
};
CODEC(check_listing, ENUM(state, check_state_names), FIELD(test), FIELD(failed_step), FIELD(with));
