/* Operations on branches. */
#include "server/operations.h"

#include "base/record.h"
#include "base/text.h"
#include "branch/power.h"
#include "branch/record.h"
#include "review/adopt.h"
#include "review/archive.h"
#include "review/copy.h"
#include "review/sync.h"
#include "server/checkpoint.h"
#include "server/create.h"
#include "server/destroy.h"
#include "server/disk.h"
#include "server/offshoot.h"
#include "server/pause.h"
#include "server/purge.h"
#include "server/relay.h"
#include "server/rename.h"
#include "server/restore.h"
#include "server/rollback.h"
#include "server/state.h"

struct job *operation_create(struct core *core, const json_t *args, struct error *error)
{
    struct branch *source = branch_by_name(core, record_text(args, "from"), NULL);
    struct job *job =
        source ? offshoot_create(source, args, error) : create_branch(core, args, error);
    if (job && !source)
        adopt_clones(job, branch_by_name(core, job_info(job)->subject, NULL), args);
    AUTO_FREE char *warning = job ? disk_warning(core) : NULL;
    if (warning)
        job_note(job, "%s", warning);
    return job;
}

static void op_create(struct request *request)
{
    request_follow(request,
                   operation_create(&request->server->core, request->args, &request->error));
}

/* For what must happen even if the guest hangs. With "force" it overtakes every other job. */
static void overtake(struct request *request, const char *verb, branch_work_fn *run)
{
    const struct branch *branch = request_branch(request);
    if (!branch)
        return;
    AUTO_FREE char *why = mem_printf("cancelled in order to %s %s", verb, branch->name);
    if (record_bool(request->args, "force") && branch->activity != ACTIVITY_CREATING)
        jobs_cancel(branch->core->jobs, branch->id, NULL, why);
    sync_interrupt(branch, SYNC_ASKED, why);
    operation_on_branch(request, verb, run);
}

static void op_list(struct request *request)
{
    const struct core *core = &request->server->core;
    AUTO_STRV struct strv notes = {0};
    strv_extend(&notes, strv_list(&core->problems));
    for (size_t i = 0; i < core->branch_count; i++) {
        const char *reason = record_text(core->branches[i]->details, "paused_because");
        if (reason)
            strv_printf(&notes, "%s was paused because %s", core->branches[i]->name, reason);
    }
    AUTO_FREE char *warning = disk_warning(core);
    if (warning)
        strv_add(&notes, warning);
    request_reply(request,
                  json_pack("{so so}", "branches", state_describe_branches(request->server),
                            "notes", record_pack_list(strv_list(&notes))));
}

static void start(struct job *job, struct branch *branch, const json_t *args UNUSED)
{
    if (branch_is_paused(branch))
        pause_end(job, branch);
    power_start(job, branch);
}

static void op_start(struct request *request)
{
    operation_on_branch(request, "start", start);
}

static void stop(struct job *job, struct branch *branch, const json_t *args)
{
    power_stop(job, branch, record_bool(args, "force"));
}

static void op_stop(struct request *request)
{
    overtake(request, "stop", stop);
}

static void restart(struct job *job, struct branch *branch, const json_t *args)
{
    stop(job, branch, args);
    power_start(job, branch);
}

static void op_restart(struct request *request)
{
    overtake(request, "restart", restart);
}

static void freeze(struct job *job, struct branch *branch, const json_t *args UNUSED)
{
    pause_branch(job, branch, NULL);
}

static void op_pause(struct request *request)
{
    overtake(request, "pause", freeze);
}

static bool set_disk_limit(struct job *job, struct branch *branch, const char *size)
{
    json_auto_t *change = json_pack("{ss}", "disk", size);
    struct limits before = branch->limits;
    bool valid = create_read_limits(change, &branch->limits, job_error(job));
    struct machine_config config = power_config(branch, false);
    bool local = branch->engine == branch->core->local;
    if (!valid || !(local || branch->engine->ops->admit(branch->engine, &config, job_error(job))) ||
        !branch_save(branch, job_error(job))) {
        branch->limits = before;
        return false;
    }
    if (!local)
        job_note(job, "the new disk limit applies from the next start of %s", branch->name);
    return true;
}

static void thaw(struct job *job, struct branch *branch, const json_t *args)
{
    const char *size = branch_is_running(branch) ? record_text(args, "disk") : NULL;
    if (!size || set_disk_limit(job, branch, size))
        pause_end(job, branch);
}

static void op_resume(struct request *request)
{
    operation_on_branch(request, "resume", thaw);
}

static void give_name(struct job *job, struct branch *branch, const json_t *args)
{
    rename_branch(job, branch, record_text_or(args, "name", ""));
}

static void op_rename(struct request *request)
{
    operation_on_branch(request, "rename", give_name);
}

static void copy(struct job *job, struct branch *branch, const json_t *args)
{
    sync_mark(job, branch, SYNC_ASKED);
    copy_files(job, branch, args);
}

static void op_copy(struct request *request)
{
    request->cancels_job = true;
    operation_on_branch(request, "copy with", copy);
}

static void take_checkpoint(struct job *job, struct branch *branch, const json_t *args)
{
    checkpoint_take(job, branch, record_text(args, "label"));
}

static void op_checkpoint(struct request *request)
{
    operation_on_branch(request, "checkpoint", take_checkpoint);
}

static void op_checkpoints(struct request *request)
{
    const struct branch *branch = request_branch(request);
    if (branch)
        request_reply(request, json_pack("{ss so}", "branch", branch->name, "checkpoints",
                                         checkpoint_list(branch)));
}

static void remove_checkpoint(struct job *job, struct branch *branch, const json_t *args)
{
    checkpoint_remove(job, branch, record_text(args, "label"));
}

static void op_remove_checkpoint(struct request *request)
{
    operation_on_branch(request, "remove a checkpoint of", remove_checkpoint);
}

static void roll_back(struct job *job, struct branch *branch, const json_t *args)
{
    rollback_branch(job, branch, record_text(args, "label"), record_bool(args, "force"));
}

static void op_rollback(struct request *request)
{
    overtake(request, "roll back", roll_back);
}

/* With "purge", a name that no live branch has may be one from the trash. */
static void op_destroy(struct request *request)
{
    struct core *core = &request->server->core;
    const char *name = record_text_or(request->args, "branch", "");
    bool purge = record_bool(request->args, "purge");
    struct branch *trashed = purge && !branch_by_name(core, name, NULL)
                                 ? archive_find_trashed(core, name, false, NULL)
                                 : NULL;
    if (trashed) {
        if (purge_branch(trashed, &request->error))
            request_reply(request, NULL);
        return;
    }
    struct branch *branch = request_branch(request);
    if (!branch)
        return;
    unsigned flags =
        (record_bool(request->args, "force") ? DESTROY_FORCE : 0) | (purge ? DESTROY_PURGE : 0);
    request->doomed = mem_strdup(branch->id);
    request_follow(request, destroy_branch(branch, flags));
}

static void op_restore(struct request *request)
{
    request_follow(request, restore_start(&request->server->core, request->args, &request->error));
}

static void op_wait(struct request *request)
{
    struct branch *branch = request_branch(request);
    request->cancels_job = true;
    if (branch)
        request_follow(request, operation_when_usable(branch, record_bool(request->args, "start")));
}

static void op_console(struct request *request)
{
    const struct branch *branch = request_branch(request);
    if (!branch)
        return;
    struct engine *engine = branch->engine;
    if (!branch->vm || !engine->ops->console) {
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

const struct operation branch_operations[] = {
    {"branch.create", op_create},
    {"branch.list", op_list},
    {"branch.start", op_start},
    {"branch.stop", op_stop},
    {"branch.destroy", op_destroy},
    {"branch.restore", op_restore},
    {"branch.wait", op_wait},
    {"branch.restart", op_restart},
    {"branch.pause", op_pause},
    {"branch.resume", op_resume},
    {"branch.rename", op_rename},
    {"branch.copy", op_copy},
    {"branch.checkpoint", op_checkpoint},
    {"branch.checkpoints", op_checkpoints},
    {"branch.remove_checkpoint", op_remove_checkpoint},
    {"branch.rollback", op_rollback},
    {"branch.console", op_console},
    {"exec", relay_request},
    {0},
};
