#include "branch/core.h"

#include "base/log.h"
#include "base/text.h"
#include "branch/branch.h"
#include "branch/power.h"
#include "branch/record.h"
#include "engine/hosts.h"

#include <unistd.h>

static void on_linked(void *user, const char *id, int fd)
{
    struct branch *branch = branch_by_id(user, id);
    if (branch)
        branch_linked(branch, fd);
    else if (fd >= 0)
        close(fd);
}

static void on_stopped(void *user, const char *id)
{
    struct branch *branch = branch_by_id(user, id);
    if (branch)
        branch_stopped(branch);
}

static void on_usage(void *user, const char *id, const struct usage *usage)
{
    struct core *core = user;
    struct branch *branch = branch_by_id(core, id);
    if (!branch)
        return;
    struct usage whole = *usage;
    if (whole.cpu_us >= 0) {
        whole.received = MAX(whole.received, 0) + branch->brokered;
        whole.sent = MAX(whole.sent, 0);
    }
    history_add(&branch->history, &whole, uv_now(core->loop));
}

static void on_changed(void *user, struct engine *engine, const char *id)
{
    struct core *core = user;
    for (size_t i = 0; i < core->branch_count; i++)
        if (core->branches[i]->engine == engine && (!id || text_equal(id, core->branches[i]->id)))
            branch_refresh(core->branches[i]);
    core_changed(core);
}

static void on_littered(void *user, struct engine *engine)
{
    struct core *core = user;
    core->events->littered(core->server, engine);
}

static bool configure(void *user, const char *id, struct machine_config *config)
{
    const struct branch *branch = branch_by_id(user, id);
    if (branch)
        *config = power_config(branch, branch->bare);
    return branch;
}

static const struct engine_events events = {on_linked,  on_stopped,  on_usage,
                                            on_changed, on_littered, configure};

struct engine *core_engine(const struct core *core, const char *host, struct error *error)
{
    for (size_t i = 0; i < core->engine_count; i++)
        if (text_equal(core->engines[i]->host, host))
            return core->engines[i];
    error_set(error, "`coppice host list` shows the hosts.", "there is no host named \"%s\"", host);
    return NULL;
}

static void add_engine(struct core *core, struct engine *engine)
{
    engine->saver = core->saver;
    ARRAY_PUSH(core->engines, core->engine_count) = engine;
}

struct engine *core_add_host(struct core *core, const char *name, struct error *error)
{
    struct engine *engine = hosts_open(core->loop, core->paths, name, &events, core, error);
    if (engine)
        add_engine(core, engine);
    return engine;
}

void core_drop_host(struct core *core, struct engine *engine)
{
    ARRAY_REMOVE_VALUE(core->engines, core->engine_count, engine);
    engine->ops->disconnect(engine);
    ARRAY_PUSH(core->dropped, core->dropped_count) = engine;
}

static void add_hosts(struct core *core)
{
    AUTO_STRV struct strv names = {0};
    hosts_names(core->paths, &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_ERROR struct error problem = {0};
        if (!core_add_host(core, names.items[i], &problem)) {
            log_line("%s", problem.message);
            strv_add(&core->problems, problem.message);
        }
    }
}

bool core_open(struct core *core, struct error *error)
{
    core->local = engine_open_local(core->loop, core->paths, &events, core, error);
    if (!core->local)
        return false;
    add_engine(core, core->local);
    add_hosts(core);
    return branch_load_all(core, error);
}

void core_connect(struct core *core)
{
    for (size_t i = 0; i < core->branch_count; i++)
        if (branch_is_running(core->branches[i]))
            branch_connect(core->branches[i]);
}

void core_close(struct core *core)
{
    while (core->branch_count)
        branch_free(core->branches[0]);
    while (core->trash_count)
        branch_free(core->trash[--core->trash_count]);
    for (size_t i = 0; i < core->engine_count; i++)
        core->engines[i]->ops->close(core->engines[i]);
    for (size_t i = 0; i < core->dropped_count; i++)
        core->dropped[i]->ops->close(core->dropped[i]);
    free(core->dropped);
    free(core->settings);
    free(core->engines);
    free(core->branches);
    free(core->trash);
    strv_free(&core->unreadable_ids);
    strv_free(&core->problems);
    strv_free(&core->pinned_images);
}

void core_changed(struct core *core)
{
    core->events->changed(core->server);
}

char *core_host_queue(const char *host)
{
    return text_equal(host, "local") ? mem_strdup("collect") : mem_printf("host %s", host);
}
