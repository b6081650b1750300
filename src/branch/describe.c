/* A branch as listings show it. */
#include "base/text.h"
#include "branch/branch.h"
#include "branch/isolation.h"

static struct maybe_int if_known(double figure)
{
    return (struct maybe_int){figure >= 0, (int64_t)(figure + 0.5)};
}

/* The console's log from the kernel panic on, or else its last few lines. */
static char *console_tail(const struct branch *branch)
{
    enum { LAST_LINES = 8, MOST_BYTES = 4096 };
    AUTO_BUF struct buf log = {0};
    branch->engine->ops->console(branch->engine, branch->id, &log);
    AUTO_STRV struct strv lines =
        strv_pieces(buf_text(&log) + log.length - MIN(log.length, (size_t)4 * MOST_BYTES), "\n");
    size_t first = lines.count - MIN(lines.count, LAST_LINES);
    for (size_t i = 0; i < lines.count; i++)
        if (strstr(lines.items[i], "] Kernel panic"))
            first = i;
    AUTO_BUF struct buf text = {0};
    for (size_t i = first; i < lines.count && text.length < MOST_BYTES; i++) {
        text_add_safe(&text, lines.items[i], strnlen(lines.items[i], MOST_BYTES), TEXT_ONE_LINE);
        buf_add_char(&text, '\n');
    }
    return buf_take(&text);
}

static void name_grants(const struct branch *branch, struct strv *names)
{
    const struct machine_grants *grants = isolation_grants(branch);
    if (grants->wayland)
        strv_add(names, "display");
    if (grants->pipewire)
        strv_add(names, "sound");
    if (grants->kvm)
        strv_add(names, "kvm");
}

json_t *branch_describe(const struct branch *branch)
{
    struct engine *engine = branch->engine;
    const struct limits *limits = &branch->limits;
    struct usage usage =
        branch->history.total ? branch->history.last : (struct usage){-1, -1, -1, -1};
    struct text_time created = text_format_time(branch->created);
    const char *fault = isolation_stop_reason(branch);
    AUTO_FREE char *console =
        fault && branch->vm && engine->can.consoles ? console_tail(branch) : NULL;
    bool has_address = branch->network == NETWORK_OPEN && !branch->bare;
    struct branch_summary summary = {branch->id,
                                     branch->name,
                                     branch->parent,
                                     engine->host,
                                     .runtime = branch->vm ? RUNTIME_VM : RUNTIME_CONTAINER,
                                     .created = created.text,
                                     .ipv4 = has_address ? engine->ops->address(engine, branch->id)
                                                         : NULL,
                                     .status = branch_status(branch),
                                     .network = branch->network,
                                     .ready = branch_is(branch, BRANCH_USABLE),
                                     .cpu = if_known(history_latest(&branch->history).cpu),
                                     .memory = if_known((double)usage.memory),
                                     .disk = if_known((double)usage.disk),
                                     .processes = if_known((double)usage.processes),
                                     .limits = {limits->millicpus / 1000.0, (int64_t)limits->memory,
                                                limits->processes, (int64_t)limits->disk},
                                     .paused_because = branch->pause_reason,
                                     .stop_reason = fault,
                                     .console = console};
    EACH (repo, branch->repos, branch->repo_count)
        ARRAY_PUSH(summary.repos, summary.repo_count) =
            (struct listed_repo){repo->path, repo->checkout, repo->base};
    EACH (mount, branch->mounts, branch->mount_count)
        ARRAY_PUSH(summary.mounts, summary.mount_count) = (struct listed_mount){
            mount->source, mount->target, mount->overlay ? "overlay" : "readonly"};
    name_grants(branch, &summary.grants);
    json_t *description = branch_summary_write_all(&summary);
    free(summary.repos);
    free(summary.mounts);
    strv_free(&summary.grants);
    if (engine->can.remote)
        engine->ops->describe(engine, branch->id, description);
    branch->core->events->describe(branch->core->server, branch, description);
    return description;
}
