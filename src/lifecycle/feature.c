/* A branch's life, from its making to the trash: the requests, and what is stored for them. */
#include "server/feature.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/isolation.h"
#include "branch/power.h"
#include "branch/record.h"
#include "lifecycle/checkpoint.h"
#include "lifecycle/clean.h"
#include "lifecycle/create.h"
#include "lifecycle/destroy.h"
#include "lifecycle/disk.h"
#include "lifecycle/pause.h"
#include "lifecycle/purge.h"
#include "lifecycle/rename.h"
#include "lifecycle/restore.h"
#include "lifecycle/rollback.h"
#include "lifecycle/trial_branch.h"
#include "review/archive.h"
#include "server/events.h"

static void create(struct request *request)
{
    PARSED(create_request, args, request->args);
    request_follow(request, create_branch(request->core, &args, &request->error));
}

static void prepare(struct request *request)
{
    PARSED(create_request, args, request->args);
    request_follow(request, create_layers(request->core, &args, &request->error));
}

static void list(struct request *request)
{
    struct core *core = request->core;
    AUTO_STRV struct strv notes = strv_copy(strv_list(&core->problems));
    EACH (branch, core->branches, core->branch_count)
        if ((*branch)->pause_reason)
            strv_printf(&notes, "%s was paused because %s", (*branch)->name,
                        (*branch)->pause_reason);
    AUTO_FREE char *warning = disk_warning(core);
    STRV_ADD(&notes, warning);
    request_reply(request, json_pack("{so so}", "branches", events_describe_branches(core), "notes",
                                     record_pack_list(strv_list(&notes))));
}

static void start(struct job *job, struct branch *branch, const json_t *json UNUSED)
{
    if (branch_is_paused(branch))
        pause_end(job, branch);
    power_start(job, branch);
}

static void stop(struct job *job, struct branch *branch, const json_t *json)
{
    PARSED(branch_request, args, json);
    power_stop(job, branch, args.force);
}

static void restart(struct job *job, struct branch *branch, const json_t *json)
{
    stop(job, branch, json);
    power_start(job, branch);
}

static void freeze(struct job *job, struct branch *branch, const json_t *json UNUSED)
{
    pause_branch(job, branch, NULL);
}

static bool set_disk_limit(struct job *job, struct branch *branch, const char *size)
{
    struct limits before = branch->limits;
    bool valid =
        create_read_limits(&(struct create_request){.disk = size}, &branch->limits, job_error(job));
    struct machine_config config = power_config(branch, false);
    bool local = branch->engine->can.shares_disk;
    if (!valid || !(local || branch->engine->ops->admit(branch->engine, &config, job_error(job))) ||
        !branch_save_in(job, branch)) {
        branch->limits = before;
        return false;
    }
    if (!local)
        job_note(job, "the new disk limit applies from the next start of %s", branch->name);
    return true;
}

static void resume(struct job *job, struct branch *branch, const json_t *json)
{
    PARSED(resume_request, args, json);
    if (!args.disk || !branch_is_running(branch) || set_disk_limit(job, branch, args.disk))
        pause_end(job, branch);
}

static void give_name(struct job *job, struct branch *branch, const json_t *json)
{
    PARSED(rename_request, args, json);
    rename_branch(job, branch, text_or(args.name, ""));
}

static void take_checkpoint(struct job *job, struct branch *branch, const json_t *json)
{
    PARSED(checkpoint_request, args, json);
    checkpoint_take(job, branch, args.label);
}

static void list_checkpoints(struct request *request)
{
    const struct branch *branch = request_branch(request);
    if (branch)
        request_reply(request, json_pack("{ss so}", "branch", branch->name, "checkpoints",
                                         checkpoint_list(branch)));
}

static void remove_checkpoint(struct job *job, struct branch *branch, const json_t *json)
{
    PARSED(checkpoint_request, args, json);
    checkpoint_remove(job, branch, args.label);
}

static void roll_back(struct job *job, struct branch *branch, const json_t *json)
{
    PARSED(checkpoint_request, args, json);
    rollback_branch(job, branch, args.label, args.force);
}

static void destroy(struct request *request)
{
    PARSED(destroy_request, args, request->args);
    struct branch *trashed =
        args.purge && args.branch && !branch_by_name(request->core, args.branch, NULL)
            ? archive_find_trashed(request->core, args.branch, false, NULL)
            : NULL;
    struct branch *branch = trashed ? NULL : request_branch(request);
    if (branch) {
        request->destroyed_id = mem_strdup(branch->id);
        request_follow(request, destroy_branch(branch, (args.force ? DESTROY_FORCE : 0) |
                                                           (args.purge ? DESTROY_PURGE : 0)));
    } else if (trashed && purge_branch(trashed, &request->error)) {
        request_reply(request, NULL);
    }
}

static void list_saved(struct request *request)
{
    purge_overdue(request->core, NULL);
    request_reply(request, json_pack("{so}", "saved", archive_list(request->core)));
}

static void restore(struct request *request)
{
    PARSED(restore_request, args, request->args);
    request_follow(request, restore_start(request->core, &args, &request->error));
}

static void await_usable(struct request *request)
{
    PARSED(wait_request, args, request->args);
    struct branch *branch = request_branch(request);
    if (branch)
        request_follow(request, power_when_usable(branch, args.start));
}

static void show_console(struct request *request)
{
    const struct branch *branch = request_branch(request);
    if (!branch)
        return;
    struct engine *engine = branch->engine;
    if (!branch->vm || !engine->can.consoles) {
        error_set(&request->error, "Use journalctl inside it.",
                  "%s has no console log: only a virtual machine on the host \"local\" has",
                  branch->name);
        return;
    }
    AUTO_BUF struct buf raw = {0};
    AUTO_BUF struct buf text = {0};
    engine->ops->console(engine, branch->id, &raw);
    text_add_safe(&text, buf_text(&raw), raw.length, TEXT_KEEP_NEWLINES | TEXT_KEEP_TABS);
    request_reply(request, json_pack("{ss}", "text", buf_text(&text)));
}

static void clean(struct request *request)
{
    PARSED(clean_request, args, request->args);
    request_follow(request, clean_start(request->core, &args, &request->error));
}

const struct feature lifecycle_feature = {
    REQUESTS({"branch.prepare", prepare}, {"branch.create", create}, {"branch.list", list},
             {"branch.wait", await_usable, REQUEST_FOR_CLIENT},
             {"branch.start", .in_queue = start, "start"},
             {"branch.stop", .flags = REQUEST_URGENT, stop, "stop"},
             {"branch.restart", .flags = REQUEST_URGENT, restart, "restart"},
             {"branch.pause", .flags = REQUEST_URGENT, freeze, "pause"},
             {"branch.resume", .in_queue = resume, "resume"},
             {"branch.rename", .in_queue = give_name, "rename"},
             {"branch.checkpoint", .in_queue = take_checkpoint, "checkpoint"},
             {"branch.checkpoints", list_checkpoints},
             {"branch.remove_checkpoint", .in_queue = remove_checkpoint, "remove a checkpoint of"},
             {"branch.rollback", .flags = REQUEST_URGENT, roll_back, "roll back"},
             {"branch.destroy", destroy}, {"branch.restore", restore}, {"review.saved", list_saved},
             {"branch.console", show_console}, {"clean", clean}),
    CONFIG_KEYS({"default-template"}),
    SETTINGS(&keeps_tmp_setting, &checkpoints_setting, &followed_setting, &grants_setting),
    .check = trial_branch_run,
    .recover = checkpoint_recover,
};
