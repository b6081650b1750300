/* Checks: of several branches' work together, or as the guard of an accept. */
#include "server/feature.h"
#include "base/file.h"
#include "base/text.h"
#include "branch/record.h"
#include "check/trial.h"
#include "review/accept.h"
#include "review/count.h"
#include "server/emit.h"
#include "setup/startup.h"
#include "task/attempt.h"

enum { MOST_BRANCHES = 100 };

struct last_check {
    struct check_listing listing;
    char *state; /* of its first repository */
};
CODEC(last_check, FLAT(listing, check_listing), FIELD(state));

static const struct setting last_check_setting = {"check", last_check_codec, SETTING_OWN};
static const struct setting running_setting = {.size = sizeof(int)}; /* how many checks */

struct check {
    struct core *core;
    struct check_request args;
    struct work *works;
    size_t count;
    struct merged_work merged;
    struct check_result result;
    const struct work *guarded; /* in place of `works`, for an accept */
};

static void count_running(const struct check *check, int change)
{
    EACH (work, check->works, check->count) {
        const struct branch *branch = work_live_branch(work);
        int *running = branch ? setting_get(branch, &running_setting) : NULL;
        if (running)
            *running = MAX(*running + change, 0);
    }
    core_changed(check->core);
}

static void free_works(struct check *check)
{
    count_running(check, -1);
    EACH (work, check->works, check->count)
        work_free(work);
    free(check->works);
}

static const struct check_step *first_failure(const struct check_result *result)
{
    EACH (step, result->steps, result->count)
        if (!step->passed)
            return step;
    return NULL;
}

static void choose_test(struct check_request *args, const struct work *work)
{
    const struct branch *branch = branch_by_id(work->core, work->id);
    const struct attempt *attempt = attempt_of(branch);
    if (!args->test)
        args->test = mem_strdup(text_or(attempt ? attempt->test : NULL, startup_test(branch)));
}

static void drop_empty_test(struct check_request *args)
{
    if (text_equal(args->test, ""))
        mem_replace((char **)&args->test, NULL);
}

static void look(struct job *job, struct check *check)
{
    EACH (work, check->works, check->count)
        work_open(job, work, &(struct sync_options){0});
}

static void merge(struct job *job, struct check *check)
{
    const char *checkout = check->works->repos->checkout;
    EACH (work, check->works, check->count) {
        if (!work->repos->checkout || !file_exists(work->repos->checkout))
            error_set(job_error(job), "If you have moved it, run this there.",
                      "no checkout on the host is known for the work in %s", work->name);
        else if (!text_equal(work->repos->checkout, checkout))
            error_set(job_error(job), "Check them one by one.",
                      "%s and %s are from different checkouts", check->works->name, work->name);
        work_recount(NULL, work);
    }
    if (!job_error(job)->message)
        merge_works(job, check->works, check->count, &check->merged);
}

static void emit_result(struct job *job UNUSED, struct check *check)
{
    const struct check_step *failure = first_failure(&check->result);
    const struct work *works = check->guarded ? check->guarded : check->works;
    size_t count = check->guarded ? 1 : check->count;
    EACH (work, works, count) {
        AUTO_STRV struct strv with = {0};
        EACH (other, works, count)
            if (other != work)
                strv_add(&with, other->name);
        struct check_listing result = {failure ? CHECK_FAILED : CHECK_PASSED, check->args.test,
                                       failure ? failure->step : NULL, with};
        if (work_live_branch(work))
            emit_event(work_live_branch(work), "check", check_listing_write_all(&result));
    }
}

static void try_out(struct job *job, struct check *check)
{
    const char *conflict = check->merged.conflict;
    ARRAY_PUSH(check->result.steps, check->result.count) =
        (struct check_step){mem_strdup("merge"), !conflict, mem_strdup(conflict)};
    if (!conflict)
        trial_run(job, check->guarded ? check->guarded : check->works, &check->merged, &check->args,
                  &check->result);
}

static void remember(struct job *job, struct check *check)
{
    const struct check_step *failure = first_failure(&check->result);
    check->result.passed = !failure;
    json_object_update_new(job_info(job)->result, check_result_write_all(&check->result));
    EACH (work, check->works, check->count) {
        struct branch *branch = work_live_branch(work);
        if (!branch || (!failure && check->result.count == 1)) /* then nothing has run */
            continue;
        struct last_check *last = setting_get(branch, &last_check_setting);
        last_check_free(last);
        *last = (struct last_check){{failure ? CHECK_FAILED : CHECK_PASSED,
                                     text_safe(text_or(check->args.test, ""), TEXT_ONE_LINE),
                                     failure ? mem_strdup(failure->step) : NULL},
                                    mem_strdup(work->tips->state)};
        EACH (other, check->works, check->count)
            if (other != work)
                strv_add(&last->listing.with, other->name);
        branch_save_if_recorded(branch, NULL);
    }
}

#define CHECK_OWNS \
    {STRUCT(args, check_request), STRUCT(merged, merged_work), STRUCT(result, check_result)}

ROUTINE(
    check_steps, struct check,
    .steps = {{NULL, look}, {NULL, merge}, {NULL, try_out}, {NULL, remember}, {NULL, emit_result}},
    .owns = CHECK_OWNS, .free_state = free_works);

static bool find_works(struct check *check, struct error *error)
{
    const struct strv *names = &check->args.branches;
    if (!names->count || names->count > MOST_BRANCHES)
        return error_set(error, NULL, "a check takes 1 to %d branches", MOST_BRANCHES);
    EACH (name, names->items, names->count) {
        struct work *work = &ARRAY_PUSH(check->works, check->count);
        if (!work_find(work, check->core, *name, error))
            return false;
        for (const struct work *other = check->works; other < work; other++)
            if (text_equal(other->id, work->id))
                return error_set(error, NULL, "%s is named twice", work->name);
        choose_test(&check->args, work);
    }
    drop_empty_test(&check->args);
    return true;
}

static void run(struct request *request)
{
    struct check check = {request->core, check_request_read(request->args)};
    bool found = find_works(&check, &request->error);
    count_running(&check, 1);
    if (!found) {
        free_works(&check);
        check_request_free(&check.args);
        return;
    }
    AUTO_FREE char *names = strv_name_some(&check.args.branches);
    AUTO_FREE char *title = mem_printf("check %s", names);
    struct job *job = job_new(request->core->jobs, NULL, NULL, title);
    check_steps(job, check);
    request_follow(request, job);
}

static void refuse_if_failed(struct job *job, struct check *check)
{
    const struct check_step *failure = first_failure(&check->result);
    if (failure)
        error_set(job_error(job), "Nothing was changed.", "the check of %s failed: %s gave %s",
                  check->guarded->name,
                  text_equal(failure->step, "test") ? "the test" : failure->step, failure->detail);
}

ROUTINE(guard_steps, struct check,
        .steps = {{NULL, try_out}, {NULL, emit_result}, {NULL, refuse_if_failed}},
        .owns = CHECK_OWNS);

static void guard(struct job *job, const struct work *work, const struct strv *results,
                  const json_t *args)
{
    struct check check = {work->core, check_request_read(args), .guarded = work};
    choose_test(&check.args, work);
    drop_empty_test(&check.args);
    for (size_t i = 0; i < work->repo_count; i++)
        if (*results->items[i])
            ARRAY_PUSH(check.merged.repos, check.merged.count) =
                merged_repo_copy(&(struct merged_repo){work->repos[i], results->items[i]});
    guard_steps(job, check);
}

static void accept_if_passed(struct request *request)
{
    PARSED(accept_request, args, request->args);
    request_follow(request, accept_start(request->core, &args,
                                         (struct accept_guard){guard, json_incref(request->args)},
                                         &request->error));
}

static void describe_branch(const struct branch *branch, json_t *listing)
{
    const struct last_check *last = setting_get(branch, &last_check_setting);
    const struct work_summary *work = count_summary(branch);
    struct check_listing shown = last->listing;
    if (work->total_count && !text_equal(work->totals->compared.to, last->state))
        shown = (struct check_listing){.test = shown.test};
    if (*(int *)setting_get(branch, &running_setting))
        shown = (struct check_listing){CHECK_RUNNING, shown.test};
    json_object_set_new(listing, "check",
                        shown.state || shown.test ? check_listing_write_all(&shown) : json_null());
}

static bool open_checks(struct core *core, struct error *error UNUSED)
{
    trial_remove_leftovers(core);
    return true;
}

const struct feature check_feature = {
    REQUESTS({"check.run", run, REQUEST_FOR_CLIENT},
             {"check.accept", accept_if_passed, REQUEST_FOR_CLIENT}),
    SETTINGS(&last_check_setting, &trial_setting),
    .open = open_checks,
    .describe_branch = describe_branch,
};
