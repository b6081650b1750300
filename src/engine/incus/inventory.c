/*
 * Our instances as Incus last described them. Events say which to read again. Replies can race with
 * each other and with our jobs, so one is used only if the instance is untouched since its request.
 */
#include "engine/incus/incus.h"

#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/incus/shape.h"

/* With nothing running, only a cluster member's health can change without an event. */
enum { IDLE_SAMPLE_MS = 60000, CLUSTER_SAMPLE_MS = 5000, SETTLE_MS = 500 };
/* Measuring can cost Incus a process or two per instance, so samples are spaced out. */
enum { REST_FACTOR = 3, UNWATCHED_SAMPLE_MS = 4000, EAGER_MS = 3000 };

char *inventory_key(const char *prefix, const char *id)
{
    char *key = mem_printf("%s%s", prefix, id);
    for (char *dot; (dot = strchr(key, '.'));)
        *dot = '-';
    return key;
}

struct instance *inventory_find(const struct incus *incus, const char *prefix, const char *id)
{
    AUTO_FREE char *key = inventory_key(prefix, id);
    for (size_t i = 0; i < incus->instance_count; i++)
        if (text_equal(incus->instances[i]->key, key))
            return incus->instances[i];
    return NULL;
}

struct instance *inventory_add(struct incus *incus, const char *key)
{
    struct instance *instance = inventory_find(incus, "", key);
    if (instance)
        return instance;
    instance = mem_alloc(sizeof *instance);
    instance->key = mem_strdup(key);
    ARRAY_PUSH(incus->instances, incus->instance_count) = instance;
    return instance;
}

static void remove_at(struct incus *incus, size_t index)
{
    struct instance *instance = incus->instances[index];
    ARRAY_REMOVE(incus->instances, incus->instance_count, index);
    free(instance->key);
    free(instance->member);
    free(instance->pool);
    free(instance->address);
    free(instance->shape);
    free(instance);
}

bool instance_is_up(const struct instance *instance)
{
    return instance && instance->exists && instance->status != INCUS_STOPPED;
}

/* A bare instance that another server started is only waiting to be stopped. */
bool instance_is_running(const struct instance *instance)
{
    return instance_is_up(instance) && (!instance->bare || instance->borrowed);
}

/* What follows an id at the start of the text; NULL if it starts with none. */
static const char *after_id(const char *text)
{
    enum { DIGITS = 12 };
    return strspn(text, "0123456789abcdef") == DIGITS ? text + DIGITS : NULL;
}

/* The key in a name that we could have given, or NULL. A user's copy may well start like ours. */
static const char *key_of(const struct incus *incus, const char *name)
{
    if (!name || !text_starts(name, incus->prefix))
        return NULL;
    const char *key = name + strlen(incus->prefix);
    EACH_OF (kind, IMAGE_PREFIX, DRAFT_PREFIX, NEXT_PREFIX, "") {
        const char *rest = text_starts(key, *kind) ? after_id(key + strlen(*kind)) : NULL;
        if (rest && *rest == '-' && !**kind)
            rest = after_id(rest + 1);
        if (rest && !*rest)
            return key;
    }
    return NULL;
}

static void keep_safe(char **slot, const char *text)
{
    free(*slot);
    *slot = text && *text && !text_equal(text, "none") ? text_safe(text, TEXT_ONE_LINE) : NULL;
}

/* Of an instance whose member is offline, Incus knows little more than the name. */
static bool is_member_down(const json_t *description)
{
    return record_int(description, "status_code") == INCUS_ERROR &&
           !json_object_size(json_object_get(description, "config"));
}

void instance_update(struct instance *instance, const json_t *description)
{
    const json_t *config = json_object_get(description, "config");
    const json_t *root = json_object_get(json_object_get(description, "devices"), "root");
    instance->exists = description;
    instance->member_down = is_member_down(description);
    keep_safe(&instance->member, record_text(description, "location"));
    if (instance->member_down) {
        instance->status = instance->status ? instance->status : INCUS_STOPPED;
        return;
    }
    instance->status = (int)record_int(description, "status_code");
    instance->vm = text_equal(record_text(description, "type"), "virtual-machine");
    instance->bare = text_equal(record_text(config, KEY_BARE), "true");
    keep_safe(&instance->shape, record_text(config, KEY_SHAPE));
    keep_safe(&instance->pool, record_text(root, "pool"));
}

static void on_gc_due(uv_timer_t *timer)
{
    struct incus *incus = timer->data;
    incus->events->littered(incus->user, &incus->engine);
}

void inventory_request_gc(struct incus *incus, uint64_t delay_ms)
{
    if (!incus->closing)
        loop_soon(incus->gc_timer, on_gc_due, delay_ms);
}

static bool is_ours(const struct incus *incus, const json_t *description)
{
    return key_of(incus, record_text(description, "name")) &&
           (is_member_down(description) ||
            text_equal(record_text(json_object_get(description, "config"), KEY_OWNER),
                       record_text(incus->channel.settings, "owner")));
}

/* Applies the reply to a request made at `sent_at`, and reports changes that others made. */
static void update(struct incus *incus, struct instance *instance, const json_t *description,
                   uint64_t sent_at)
{
    if (instance->held || instance->touched > sent_at)
        return;
    struct instance before = *instance;
    instance->touched = sent_at;
    instance_update(instance, description);
    if (before.exists == instance->exists && before.member_down == instance->member_down &&
        (!instance->exists || before.status == instance->status))
        return;
    cache_save_soon(incus);
    if (before.exists != instance->exists || before.member_down)
        inventory_request_gc(incus, SETTLE_MS);
    if (instance_is_running(&before) && !instance_is_running(instance))
        incus->events->stopped(incus->user, instance->key);
    incus->events->changed(incus->user, &incus->engine, instance->key);
}

static int64_t read_counter(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : -1;
}

static const char *find_address(const json_t *interface)
{
    const json_t *addresses = json_object_get(interface, "addresses");
    EACH_ITEM (address, addresses) {
        if (text_equal(record_text(address, "family"), "inet") &&
            text_equal(record_text(address, "scope"), "global"))
            return record_text(address, "address");
    }
    return NULL;
}

static void report_usage(struct incus *incus, struct instance *instance, const json_t *state)
{
    const json_t *root = json_object_get(json_object_get(state, "disk"), "root");
    struct usage usage = {-1, -1, -1, read_counter(root, "usage"), -1, -1};
    usage.disk = usage.disk > 0 ? usage.disk : -1; /* without quotas Incus cannot tell */
    instance->size = MAX(usage.disk, 0);
    if (instance_is_running(instance) && !instance->member_down) {
        usage.cpu_us = read_counter(json_object_get(state, "cpu"), "usage");
        usage.cpu_us = usage.cpu_us < 0 ? -1 : usage.cpu_us / 1000;
        usage.memory = read_counter(json_object_get(state, "memory"), "usage");
        usage.processes = read_counter(state, "processes");
    }
    /* The device that Incus made is the one that has a name on the host. */
    const json_t *device = NULL;
    EACH_MEMBER (name, interface, json_object_get(state, "network"))
        if (*record_text_or(interface, "host_name", "") || (!device && text_equal(name, "eth0")))
            device = interface;
    usage.received = read_counter(json_object_get(device, "counters"), "bytes_received");
    usage.sent = read_counter(json_object_get(device, "counters"), "bytes_sent");
    AUTO_FREE char *address = mem_strdup(instance->address);
    keep_safe(&instance->address, find_address(device));
    incus->events->usage(incus->user, instance->key, &usage);
    if (!text_equal(address, instance->address))
        incus->events->changed(incus->user, &incus->engine, instance->key);
}

struct query {
    struct incus *incus;
    bool with_usage;
    char *key;
    uint64_t sent_at, began_ms;
    struct api_reply reply;
};

static void free_query(struct query *query)
{
    api_reply_free(&query->reply);
    free(query->key);
}

static void ask_for_all(struct job *job, struct query *query)
{
    query->sent_at = ++query->incus->clock;
    query->began_ms = uv_now(job_loop(job));
    api_call(&query->incus->channel, job,
             (struct api_request){"cannot list the instances", .reply = &query->reply},
             "/instances?recursion=%d", query->with_usage ? 2 : 1);
}

static void take_all(struct job *job, struct query *query)
{
    struct incus *incus = query->incus;
    if (!json_is_array(query->reply.metadata)) {
        error_set(job_error(job), NULL, "Incus's list of instances is no list");
        return;
    }
    json_auto_t *ours = json_object();
    size_t index;
    json_t *item;
    json_array_foreach (query->reply.metadata, index, item)
        if (is_ours(incus, item))
            json_object_set(
                ours, inventory_add(incus, key_of(incus, record_text(item, "name")))->key, item);
    incus->listed = true;
    for (size_t i = incus->instance_count; i-- > 0;) {
        struct instance *instance = incus->instances[i];
        item = json_object_get(ours, instance->key);
        update(incus, instance, item, query->sent_at);
        if (item && query->with_usage)
            report_usage(incus, instance, json_object_get(item, "state"));
        if (!instance->exists && !instance->held && !instance->stale && !instance->linking &&
            instance->touched <= query->sent_at && !jobs_unfinished(incus->jobs, "refresh"))
            remove_at(incus, i);
    }
    uint64_t now = uv_now(job_loop(job));
    if (query->with_usage)
        incus->next_sample = now + (now - query->began_ms) * REST_FACTOR;
}

ROUTINE(inventory_list_steps, struct query, .steps = {{NULL, ask_for_all}, {NULL, take_all}},
        .free_state = free_query);

void inventory_list(struct incus *incus, struct job *job, bool with_usage)
{
    inventory_list_steps(job, (struct query){incus, with_usage});
}

static void ask_for_images(struct job *job, struct query *query)
{
    api_call(&query->incus->channel, job,
             (struct api_request){"cannot list the images", .reply = &query->reply},
             "/images?recursion=1");
}

static void take_images(struct job *job UNUSED, struct query *query)
{
    struct incus *incus = query->incus;
    json_object_clear(incus->published);
    EACH_ITEM (image, query->reply.metadata) {
        const char *key = key_of(incus, record_text(image, "filename"));
        AUTO_FREE char *fingerprint = api_escape(record_text(image, "fingerprint"));
        if (*fingerprint && key && text_starts(key, IMAGE_PREFIX))
            json_object_set_new(incus->published, fingerprint,
                                json_string(key + strlen(IMAGE_PREFIX)));
    }
}

ROUTINE(inventory_list_published_steps, struct query,
        .steps = {{NULL, ask_for_images}, {NULL, take_images}}, .free_state = free_query);

void inventory_list_published(struct incus *incus, struct job *job)
{
    inventory_list_published_steps(job, (struct query){incus});
}

static void ask_for_one(struct job *job, struct query *query)
{
    struct incus *incus = query->incus;
    struct instance *instance = inventory_add(incus, query->key);
    if (instance->held) { /* inventory_release() will refresh it */
        job_return(job);
        return;
    }
    instance->stale = false;
    query->sent_at = ++incus->clock;
    api_call(&incus->channel, job,
             (struct api_request){"cannot read an instance", .reply = &query->reply,
                                  .tolerated = HTTP_NOT_FOUND},
             "/instances/%s%s", incus->prefix, query->key);
}

static void take_one(struct job *job UNUSED, struct query *query)
{
    const json_t *description = query->reply.metadata;
    update(query->incus, inventory_add(query->incus, query->key),
           is_ours(query->incus, description) ? description : NULL, query->sent_at);
}

ROUTINE(refresh_steps, struct query, .steps = {{NULL, ask_for_one}, {NULL, take_one}},
        .free_state = free_query);

static void refresh(struct incus *incus, const struct instance *instance)
{
    if (!incus->closing)
        refresh_steps(job_new(incus->jobs, "refresh", NULL, NULL),
                      (struct query){incus, .key = mem_strdup(instance->key)});
}

void inventory_release(struct incus *incus, struct instance *instance)
{
    instance->held = false;
    instance->touched = ++incus->clock;
    cache_save_soon(incus);
    if (instance->stale)
        refresh(incus, instance);
}

static void notice_name(struct incus *incus, const char *name)
{
    const char *key = key_of(incus, name);
    struct instance *instance = key ? inventory_add(incus, key) : NULL;
    if (instance && !instance->stale && !instance->held)
        refresh(incus, instance);
    if (instance)
        instance->stale = true;
}

static void request_gc(struct job *job UNUSED, struct incus *incus)
{
    inventory_request_gc(incus, SETTLE_MS);
}

SUBROUTINE(inventory_notice_steps, struct incus, .steps = {{NULL, request_gc}});

void inventory_notice(struct incus *incus, const json_t *event)
{
    const json_t *metadata = json_object_get(event, "metadata");
    const char *action = record_text_or(metadata, "action", "");
    const char *source = record_text_or(metadata, "source", "");
    AUTO_FREE char *path = mem_strndup(source, strcspn(source, "?"));
    if (text_equal(action, "image-created") || text_equal(action, "image-deleted")) {
        struct job *job = job_new(incus->jobs, "images", NULL, NULL);
        inventory_list_published(incus, job);
        inventory_notice_steps(job, incus);
    } else if (text_starts(action, "instance-") && !text_equal(action, "instance-exec")) {
        notice_name(incus, basename(path));
        notice_name(incus, record_text(json_object_get(metadata, "context"), "old_name"));
    }
}

void inventory_sample(struct engine *engine)
{
    struct incus *incus = incus_of(engine);
    bool is_eager = uv_now(incus->channel.loop) < incus->last_started + EAGER_MS;
    uint64_t rest = record_bool(incus->facts, "clustered") ? CLUSTER_SAMPLE_MS : IDLE_SAMPLE_MS;
    for (size_t i = 0; i < incus->instance_count; i++)
        if (instance_is_running(incus->instances[i]))
            rest = engine->watched || is_eager ? 0 : UNWATCHED_SAMPLE_MS;
    if (incus->connection == CONNECTION_ONLINE && !jobs_unfinished(incus->jobs, "sample") &&
        (!incus->next_sample || uv_now(incus->channel.loop) >= incus->next_sample + rest))
        inventory_list(incus, job_new(incus->jobs, "sample", NULL, NULL), true);
}

void inventory_free(struct incus *incus)
{
    while (incus->instance_count)
        remove_at(incus, 0);
    free(incus->instances);
    json_decref(incus->published);
}
