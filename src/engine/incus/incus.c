/* The Incus engine: opening and closing it, and the queries that need no request. */
#include "engine/incus/incus.h"

#include "base/asset.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/hosts.h"
#include "engine/incus/pack.h"
#include "engine/incus/settings.h"
#include "engine/incus/tunnel.h"
#include "link/protocol.h"

#include <inttypes.h>

static const struct instance *machine_of(struct engine *engine, const char *id)
{
    return inventory_find(incus_of(engine), "", id);
}

static int64_t image_size(struct engine *engine, const char *image)
{
    const struct incus *incus = incus_of(engine);
    const struct instance *instance = inventory_find(incus, IMAGE_PREFIX, image);
    return instance && instance->exists ? instance->size : incus->listed ? -1 : 0;
}

static bool has_machines(struct engine *engine)
{
    const struct incus *incus = incus_of(engine);
    for (size_t i = 0; i < incus->instance_count; i++)
        if (incus->instances[i]->exists && !text_starts(incus->instances[i]->key, IMAGE_PREFIX))
            return true;
    return false;
}

static bool has_machine(struct engine *engine, const char *id)
{
    const struct instance *instance = machine_of(engine, id);
    return !incus_of(engine)->listed || (instance && (instance->exists || instance->held));
}

static bool is_running(struct engine *engine, const char *id)
{
    return instance_is_running(machine_of(engine, id));
}

static bool is_paused(struct engine *engine, const char *id)
{
    const struct instance *instance = machine_of(engine, id);
    return instance_is_running(instance) && instance->status == INCUS_FROZEN;
}

static const char *address(struct engine *engine, const char *id)
{
    return is_running(engine, id) ? machine_of(engine, id)->address : NULL;
}

static void reach(struct engine *engine, struct job *job)
{
    connection_await(incus_of(engine), job, false);
}

static struct obstacle obstacle(struct engine *engine, const char *id)
{
    if (incus_of(engine)->connection != CONNECTION_ONLINE || !id)
        return connection_obstacle(incus_of(engine));
    const struct instance *instance = machine_of(engine, id);
    if (!instance || (!instance->exists && !instance->held))
        return (struct obstacle){"its instance was deleted or renamed on its host",
                                 "`coppice destroy --force` forgets it.", .missing = true};
    if (instance->member_down)
        return (struct obstacle){"its cluster member is offline",
                                 "Try again when that member is back."};
    return (struct obstacle){0};
}

static void describe_host(const struct incus *incus, json_t *description)
{
    const json_t *settings = incus->channel.settings, *facts = incus->facts;
    AUTO_STRV struct strv members = {0};
    size_t index;
    json_t *member;
    json_array_foreach (json_object_get(facts, "members"), index, member)
        STRV_ADD(&members, record_text(member, "name"));
    struct remote_host host = {"incus",
                               record_text(settings, "address"),
                               connection_health(incus),
                               incus->fault.message,
                               incus->fault.remedy,
                               {incus->connection == CONNECTION_ONLINE, incus->round_trip_ms},
                               record_text(facts, "version"),
                               record_text(facts, "architecture"),
                               record_text(settings, "project"),
                               record_text(facts, "pool"),
                               {facts, !record_text(facts, "no_vm")},
                               members};
    json_object_update_new(description, remote_host_write_all(&host));
}

static void describe(struct engine *engine, const char *id, json_t *description)
{
    const struct incus *incus = incus_of(engine);
    const struct instance *instance = id ? machine_of(engine, id) : NULL;
    AUTO_FREE char *name = id ? mem_printf("%s%s", incus->prefix, id) : NULL;
    if (id)
        json_object_update_new(description, remote_machine_write_all(&(struct remote_machine){
                                                name, instance ? instance->member : NULL,
                                                obstacle(engine, id).reason}));
    else
        describe_host(incus, description);
}

static void free_once_idle(uv_timer_t *timer)
{
    struct incus *incus = timer->data;
    if (jobs_unfinished(incus->jobs, NULL))
        return;
    jobs_free(incus->jobs);
    loop_drop(incus->timer);
    loop_drop(incus->save_timer);
    loop_drop(incus->gc_timer);
    inventory_free(incus);
    json_decref(incus->channel.settings);
    json_decref(incus->facts);
    channel_free(&incus->channel);
    error_clear(&incus->fault);
    free(incus->waiters);
    free(incus->exec_links);
    free((char *)incus->engine.host);
    free(incus->folder);
    free(incus->prefix);
    free(incus->helper);
    free(incus);
}

static void disconnect(struct engine *engine)
{
    struct incus *incus = incus_of(engine);
    incus->closing = true;
    connection_stop(incus);
    cache_flush(incus);
    uv_timer_stop(incus->gc_timer);
    uv_timer_stop(incus->timer);
}

/* Jobs that were waiting for the host take a turn or two of the loop to learn of this. */
static void close_engine(struct engine *engine)
{
    enum { LINGER_MS = 100 };
    if (!incus_of(engine)->closing)
        disconnect(engine);
    uv_timer_start(incus_of(engine)->timer, free_once_idle, LINGER_MS, LINGER_MS);
}

/* Incus does not say. */
static const char *stop_reason(struct engine *engine UNUSED, const char *id UNUSED)
{
    return NULL;
}

static const struct engine_ops operations = {
    .check = incus_check,
    .admit = incus_admit,
    .import = incus_import,
    .commit = incus_commit,
    .image_size = image_size,
    .create = incus_create,
    .clone = incus_clone,
    .trim = incus_trim,
    .restore = incus_restore,
    .measure = incus_measure,
    .compare = incus_compare,
    .start = incus_start,
    .stop = incus_stop,
    .pause = incus_pause,
    .destroy = incus_destroy,
    .collect = incus_collect,
    .has_machines = has_machines,
    .has_machine = has_machine,
    .is_running = is_running,
    .is_paused = is_paused,
    .address = address,
    .link = incus_link,
    .sample = inventory_sample,
    .close = close_engine,
    .stop_reason = stop_reason,
    .reach = reach,
    .obstacle = obstacle,
    .describe = describe,
    .pull = incus_pull,
    .leave = incus_leave,
    .disconnect = disconnect,
};

static void on_job_changed(void *user, struct job *job)
{
    const struct incus *incus = user;
    if (job_info(job)->status == JOB_FAILED && incus->connection == CONNECTION_ONLINE)
        log_line("%s", job_info(job)->error.message);
}

static void on_job_logged(void *user UNUSED, struct job *job UNUSED, const char *line UNUSED)
{
}

struct engine *hosts_open(uv_loop_t *loop, const struct paths *paths, const char *name,
                          const struct engine_events *events, void *user, struct error *error)
{
    static const struct jobs_events jobs_events = {on_job_changed, on_job_logged};
    json_t *settings = settings_read(paths, name, error);
    if (!settings)
        return NULL;
    const struct asset *helper = asset_find("coppice-helper");
    struct incus *incus = mem_alloc(sizeof *incus);
    const char *host = mem_strdup(name);
    *incus =
        (struct incus){{&operations, {.remote = true, .clusters = true, .vm_images = true}, host},
                       events,
                       user,
                       {loop, paths, host, settings},
                       settings_folder(paths, name),
                       mem_printf("coppice-%s-", record_text(settings, "owner")),
                       mem_printf(GUEST_KEPT "/helper-%016" PRIx64,
                                  text_hash(helper->data, helper->end - helper->data)),
                       jobs_new(loop, &jobs_events, incus),
                       .published = json_object(),
                       .save_timer = loop_timer(loop, incus),
                       .gc_timer = loop_timer(loop, incus)};
    cache_load(incus);
    connection_start(incus);
    return &incus->engine;
}

bool hosts_reload(struct engine *engine, struct error *error)
{
    struct incus *incus = incus_of(engine);
    json_auto_t *settings = settings_read(incus->channel.paths, engine->host, error);
    if (settings) {
        json_object_update(incus->channel.settings, settings);
        connection_restart(incus);
    }
    return settings;
}

void hosts_use_agent(struct engine *engine, const json_t *socket)
{
    if (json_is_string(socket))
        json_object_set_new(incus_of(engine)->channel.settings, "agent", json_deep_copy(socket));
}

int hosts_subprocess(int argc, char **argv)
{
    if (argc == 2 && text_equal(argv[0], "tunnel"))
        return tunnel_main(argv[1]);
    if (argc == 6 && text_equal(argv[0], "pack"))
        return pack_main(
            &(struct pack){argv[1], argv[2], argv[3], argv[4], text_equal(argv[5], "gzip")});
    return 2;
}
