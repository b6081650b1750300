#include "task/attempt.h"

#include "agent/watch.h"
#include "base/log.h"
#include "base/text.h"
#include "branch/record.h"
#include "broker/egress.h"

/* An agent shows an empty prompt for a moment before it takes up the one that it was given. */
enum { FIRST_TURN_SECONDS = 30, TITLE_LIMIT = 300, TEST_LIMIT = 100000 };

const struct setting attempt_setting = {"task", attempt_codec, SETTING_OWN, TASK_FORMAT};

struct attempt *attempt_of(const struct branch *branch)
{
    struct attempt *attempt = branch ? setting_get(branch, &attempt_setting) : NULL;
    return attempt && attempt->version ? attempt : NULL;
}

bool attempt_is_of(const struct branch *branch, const char *task)
{
    return attempt_of(branch) && (!task || text_equal(attempt_of(branch)->name, task));
}

bool task_exists(const struct core *core, const char *name)
{
    for (size_t i = 0; i < core->branch_count; i++)
        if (attempt_is_of(core->branches[i], name))
            return true;
    return false;
}

void attempt_save(struct branch *branch)
{
    AUTO_ERROR struct error error = {0};
    if (!branch_save_if_recorded(branch, &error))
        log_line("%s", error.message);
}

/* For an attempt in which no agent is running. `last` is what was left of one. */
static enum attempt_state judge_ended(const struct branch *branch, enum agent_state last)
{
    const struct attempt *attempt = attempt_of(branch);
    const struct pane *own = panes_find(panes_of(branch->core), attempt->pane, NULL);
    if (own && own->exited)
        return own->status ? ATTEMPT_FAILED : ATTEMPT_DONE;
    if (!own || own->interrupted)
        return attempt->state == ATTEMPT_FAILED ? ATTEMPT_FAILED : ATTEMPT_STOPPED;
    if (own->attached && own->programs && pane_has_only_a_shell(own)) /* after a resumed agent */
        return last == AGENT_DONE ? ATTEMPT_DONE : ATTEMPT_STOPPED;
    /* Between an agent's end and its pane's, the exit status is not yet known. */
    return attempt->state == ATTEMPT_STARTING ? ATTEMPT_STARTING : ATTEMPT_WORKING;
}

/* Once it is done it stays so, until its agent takes up work again. */
static enum attempt_state judge(const struct branch *branch)
{
    const struct attempt *attempt = attempt_of(branch);
    const struct pane *lead = agents_of_branch(branch);
    struct agent_track agent = lead ? agent_of(lead)->track : (struct agent_track){0};
    bool was_done = attempt->state == ATTEMPT_DONE;
    if (!attempt->pane)
        return attempt->maker == branch->core->started ? ATTEMPT_STARTING : ATTEMPT_STOPPED;
    if (attempt->state && branch_obstacle(branch).passing)
        return attempt->state;
    if (branch_status(branch) != STATUS_RUNNING)
        return was_done                   ? ATTEMPT_DONE
               : branch_is_paused(branch) ? ATTEMPT_PAUSED
                                          : ATTEMPT_STOPPED;
    if (agent.state == AGENT_WORKING || agent.state == AGENT_NEEDS_YOU)
        return agent.state == AGENT_WORKING ? ATTEMPT_WORKING : ATTEMPT_NEEDS_YOU;
    if (was_done || (agent.running && agent.turns && !agent_of(lead)->unfinished))
        return ATTEMPT_DONE;
    if (!agent.running)
        return judge_ended(branch, agent.state);
    return time(NULL) - agent.since < FIRST_TURN_SECONDS ? ATTEMPT_STARTING : ATTEMPT_IDLE;
}

static char *safe_text(const char *given, size_t limit)
{
    AUTO_FREE char *text = mem_strdup(given);
    if (!text)
        return NULL;
    size_t length = text_clip(text, limit);
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    struct buf safe = {0};
    text_add_safe(&safe, text, length, TEXT_KEEP_NEWLINES);
    buf_add_text(&safe, text[length] ? "..." : "");
    return buf_take(&safe);
}

void attempt_describe(const struct branch *branch, json_t *listing)
{
    const struct attempt *attempt = attempt_of(branch);
    if (!attempt)
        return;
    struct test_result tested = attempt->tested ? *attempt->tested : (struct test_result){0};
    AUTO_FREE char *prompt = safe_text(attempt->prompt, TITLE_LIMIT);
    AUTO_FREE char *command = safe_text(attempt->test, TEST_LIMIT);
    struct attempt_listing shown = {
        attempt->name,
        attempt->number,
        attempt->agent,
        prompt,
        attempt->pane,
        attempt->state,
        MAX(egress_settings(branch)->tokens - attempt->tokens_before, 0),
        command,
        task_test_state(branch),
        tested.exit_code,
        tested.ms,
        tested.output};
    json_object_set_new(listing, "task", attempt_listing_write_all(&shown));
}

void attempt_refresh(struct branch *branch)
{
    struct attempt *attempt = attempt_of(branch);
    if (!attempt || branch->core->stopping || branch->activity == STATUS_DESTROYING)
        return;
    enum attempt_state state = judge(branch);
    bool moved = state != attempt->state;
    if (moved) {
        /* A result is of files that the agent is about to change, or was changing. */
        if (state == ATTEMPT_DONE || state == ATTEMPT_WORKING)
            task_test_reset(branch);
        attempt->state = state;
        attempt_save(branch);
    }
    if (state == ATTEMPT_DONE && task_test_state(branch) == TEST_PENDING &&
        branch_is(branch, BRANCH_USABLE))
        task_test_start(branch);
    if (moved || attempt->shown_test != task_test_state(branch)) {
        attempt->shown_test = task_test_state(branch);
        core_changed(branch->core);
        tasks_wake(branch->core);
    }
}
