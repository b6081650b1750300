#include "server/emit.h"

#include "base/record.h"
#include "base/text.h"
#include "control/event_log.h"

#include <time.h>

struct emitter {
    int64_t seq; /* of the last event */
};

/* What the log last said of a branch; NULL if nothing. */
struct reported {
    char *name, *state;
};
CODEC(reported, FIELD_AS("branch", name), FIELD(state));

static const struct setting reported_setting = {.codec = reported_codec};

static void emit(const struct core *core, const struct branch *branch, const char *type,
                 json_t *fields)
{
    struct emitter *emitter = feature_state(core, &emit_feature);
    json_t *event = json_pack("{si sI ss ss ss?}", "version", EVENT_LOG_FORMAT, "seq",
                              (json_int_t)++emitter->seq, "time", text_format_time(time(NULL)).text,
                              "event", type, "branch", branch ? branch->name : NULL);
    json_object_update_missing_new(event, fields);
    event_log_append(core->paths, event);
}

void emit_event(const struct branch *branch, const char *type, json_t *fields)
{
    if (branch->internal)
        json_decref(fields);
    else
        emit(branch->core, branch, type, fields);
}

void emit_host_event(const struct core *core, const char *type, json_t *fields)
{
    emit(core, NULL, type, fields);
}

static void report_state(const struct branch *branch, const char *state)
{
    struct reported *last = setting_get(branch, &reported_setting);
    if (branch->internal)
        return;
    if (last->name && !text_equal(last->name, branch->name))
        emit_event(branch, "rename", json_pack("{ss ss}", "id", branch->id, "from", last->name));
    if (!text_equal(last->state, state))
        emit_event(
            branch, "branch",
            json_pack("{ss ss ss?}", "id", branch->id, "state", state, "previous", last->state));
    mem_replace(&last->name, branch->name);
    mem_replace(&last->state, state);
}

/*
 * While a host has yet to answer, the status of its branches is only a guess. And a destroy runs
 * the steps of a stop even for a branch that is stopped.
 */
static void report_change(struct branch *branch)
{
    const struct reported *last = setting_get(branch, &reported_setting);
    bool guessed = !branch->activity && branch_obstacle(branch).passing;
    if (!guessed && !(branch->activity == STATUS_STOPPING && text_equal(last->state, "stopped")))
        report_state(branch, branch_status_name(branch));
}

static void report_removal(struct branch *branch)
{
    report_state(branch, "destroyed");
    setting_clear(branch, &reported_setting);
}

struct recall {
    const struct core *core;
    size_t left;
};

static bool recall_state(void *user, const json_t *event)
{
    struct recall *recall = user;
    const struct branch *branch = branch_by_id(recall->core, record_text(event, "id"));
    struct reported *last = branch ? setting_get(branch, &reported_setting) : NULL;
    if (last && !last->state) {
        *last =
            (struct reported){mem_strdup(branch->name), mem_strdup(record_text(event, "state"))};
        recall->left--;
    }
    return recall->left;
}

/* What has become of the branches while no server ran is reported now. */
static bool open_log(struct core *core, struct error *error UNUSED)
{
    struct emitter *emitter = feature_state(core, &emit_feature);
    emitter->seq = event_log_last(core->paths);
    emit_host_event(core, "server", json_pack("{ss}", "state", "started"));
    if (core->branch_count)
        event_log_search(core->paths, "\"event\":\"branch\"", recall_state,
                         &(struct recall){core, core->branch_count});
    EACH (branch, core->branches, core->branch_count)
        report_change(*branch);
    return true;
}

static void close_log(struct core *core)
{
    emit_host_event(core, "server", json_pack("{ss}", "state", "stopped"));
}

const struct feature emit_feature = {
    .state_size = sizeof(struct emitter),
    .open = open_log,
    .close = close_log,
    .branch_changed = report_change,
    .branch_removed = report_removal,
};
