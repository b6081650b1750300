/* The timeline of a branch's agents: the requests. */
#include "server/feature.h"
#include "branch/record.h"
#include "timeline/entry.h"
#include "timeline/fork.h"
#include "timeline/rewind.h"
#include "timeline/system.h"

static void list(struct request *request)
{
    PARSED(turn_request, args, request->args);
    const struct branch *branch = request_branch(request);
    const struct checkpoint *only =
        branch && args.turn ? timeline_find(branch, &args, &request->error) : NULL;
    if (!request->error.message)
        request_reply(request, timeline_list(branch, only));
}

struct measuring {
    struct engine *engine;
    struct strv machines;
    int64_t size;
};

static void measure(struct job *job, struct measuring *measuring)
{
    if (measuring->machines.count)
        measuring->engine->ops->measure(measuring->engine, job, &measuring->machines, true,
                                        &measuring->size);
}

static void report_size(struct job *job, struct measuring *measuring)
{
    job_result(job, "size", measuring->size < 0 ? json_null() : json_integer(measuring->size));
}

ROUTINE(measure_steps, struct measuring, .steps = {{NULL, measure}, {NULL, report_size}},
        .owns = {FIELD(machines)});

static void find_size(struct request *request)
{
    const struct branch *branch = request_branch(request);
    if (!branch)
        return;
    struct job *job = job_new(request->core->jobs, NULL, branch->name, NULL);
    struct measuring *measuring =
        measure_steps(job, (struct measuring){branch->engine, .size = -1});
    EACH (entry, checkpoints_of(branch)->checkpoints, checkpoints_of(branch)->count)
        if (entry->turn && entry->machine)
            strv_add(&measuring->machines, entry->machine);
    request_follow(request, job);
}

static void compare_system(struct job *job, struct branch *branch, const json_t *json)
{
    PARSED(turn_request, args, json);
    system_of_turn(job, branch, &args);
}

static void rewind_to(struct job *job, struct branch *branch, const json_t *json)
{
    PARSED(turn_request, args, json);
    rewind_branch(job, branch, &args);
}

static void fork_from(struct request *request)
{
    PARSED(turn_request, args, request->args);
    struct branch *branch = request_branch(request);
    if (branch)
        request_follow(request, fork_branch(branch, &args, &request->error));
}

static void switch_over(struct job *job, struct branch *branch, const json_t *json)
{
    PARSED(turn_request, args, json);
    struct timeline *timeline = timeline_of(branch);
    bool was_off = timeline->off;
    timeline->off = args.off;
    if (!branch_save_in(job, branch))
        timeline->off = was_off;
    else if (!args.off && timeline_why_off(branch))
        job_note(job, "it stays off while %s", timeline_why_off(branch));
}

static bool check_config(const struct paths *paths, struct error *error)
{
    return timeline_read_budget(paths, &(int64_t){0}, error);
}

const struct feature timeline_feature = {
    REQUESTS({"timeline.list", list}, {"timeline.size", find_size},
             {"timeline.system", .in_queue = compare_system},
             {"timeline.rewind", .flags = REQUEST_URGENT, rewind_to, "rewind"},
             {"timeline.fork", fork_from}, {"timeline.switch", .in_queue = switch_over}),
    CONFIG_KEYS({"timeline", check_config}),
    SETTINGS(&timeline_setting),
    .open = entry_open,
    .branch_changed = entry_branch_changed,
};
