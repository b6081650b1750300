/* What the tools share: finding what a session may touch, waiting, and their output's fields. */
#include "server/mcp/tools.h"

#include "base/record.h"
#include "base/text.h"
#include "mcp/instance.h"
#include "server/panes.h"

#include <time.h>

void use_free(void *state)
{
    struct use *use = state;
    json_decref(use->request);
    json_decref(use->errand);
    json_decref(use->watched);
    json_decref(use->output);
    mcp_policy_free(&use->policy);
    free(use->instance);
    buf_free(&use->printed[0]);
    buf_free(&use->printed[1]);
}

/* The user's own branches get the same answer as those that do not exist. */
struct branch *use_branch(struct job *job, struct use *use)
{
    struct branch *branch = branch_by_name(&use->server->core, use->instance, NULL);
    if (instance_is_held_by(branch, use->session))
        return branch;
    if (instance_record(branch) && !record_bool(instance_record(branch), "kept"))
        error_set(job_error(job), "Take it over with adopt_instance.",
                  "%s belongs to another session", use->instance);
    else
        error_set(job_error(job), "list_instances shows yours.",
                  "you have no instance named \"%.80s\"", use->instance);
    return NULL;
}

void use_named_instance(struct job *job, void *state)
{
    struct use *use = state;
    mem_replace(&use->instance, record_text(use->args, "instance"));
    use_branch(job, use);
}

json_t *use_find_errand(const struct use *use, const char *id, struct branch **branch)
{
    const struct core *core = &use->server->core;
    for (size_t i = 0; i < core->branch_count; i++) {
        *branch = core->branches[i];
        if (instance_is_held_by(*branch, use->session) && errand_find(*branch, id))
            return errand_find(*branch, id);
    }
    return NULL;
}

void use_set_errand(struct use *use, const struct branch *branch, json_t *errand)
{
    mem_replace(&use->instance, branch->name);
    json_incref(errand);
    json_decref(use->errand);
    use->errand = errand;
}

void use_named_errand(struct job *job, void *state)
{
    struct use *use = state;
    struct branch *branch;
    json_t *errand = use_find_errand(use, record_text(use->args, "task_id"), &branch);
    if (errand)
        use_set_errand(use, branch, errand);
    else
        error_set(job_error(job),
                  "list_instances shows the tasks. Another session's need adopt_instance first.",
                  "you have no task \"%.80s\"", record_text(use->args, "task_id"));
}

void use_await_usable(struct job *job, void *state)
{
    struct branch *branch = use_branch(job, state);
    if (branch && branch_is_stopped(branch))
        error_set(job_error(job), "Start it with start_instance.", "%s is stopped", branch->name);
    else if (branch && text_equal(branch_status(branch), "paused"))
        error_set(job_error(job), "Only the user can resume it.", "%s is paused", branch->name);
    else if (branch)
        branch_await(branch, job, BRANCH_USABLE);
}

int64_t use_number(const struct use *use, const char *key, int64_t usual, int64_t most)
{
    if (!json_object_get(use->args, key))
        return usual;
    return (int64_t)CLAMP(record_number(use->args, key), 0, (double)most);
}

bool use_is_one_of(struct job *job, const struct use *use, const char *key, const char *other)
{
    return !record_text(use->args, key) != !record_text(use->args, other) ||
           error_set(job_error(job), NULL, "give either %s or %s", key, other);
}

void use_set_deadline(struct job *job, struct use *use, int64_t seconds)
{
    use->deadline = uv_now(job_loop(job)) + seconds * 1000;
}

bool use_wait_more(struct job *job, struct use *use)
{
    uint64_t now = uv_now(job_loop(job));
    if (now >= use->deadline)
        return false;
    errands_await(use->errands, job, use->deadline - now);
    job_repeat(job);
    return true;
}

void use_add(struct use *use, json_t *fields)
{
    json_object_update_new(use->output, fields);
}

json_t *use_time(int64_t seconds)
{
    return json_string(text_format_time(seconds).text);
}

json_t *use_describe_errand(const struct use *use, const struct branch *branch,
                            const json_t *errand)
{
    const struct pane *pane = panes_find(use->server->panes, (int)record_int(errand, "pane"), NULL);
    bool attached = pane && text_equal(pane->branch_id, branch->id) && !pane->exited &&
                    !pane->interrupted && !errand_is_running(branch, errand);
    return json_pack(
        "{ss ss ss ss* ss sI sO* sO* ss* so}", "task_id", record_text(errand, "id"), "instance",
        branch->name, "kind", record_text(errand, "kind"), "agent", record_text(errand, "agent"),
        "state", attached ? "attached" : errand_state(branch, errand), "run",
        (json_int_t)record_int(errand, "run"), "exit_code", json_object_get(errand, "exit_code"),
        "cancelled", json_object_get(errand, "cancelled"), "model", record_text(errand, "model"),
        "started_at", use_time(record_int(errand, "started")));
}
