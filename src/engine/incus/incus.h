/*
 * The Incus engine's state, shared by its files.
 *
 * Machines and images are both instances, the images stopped for ever; snapshots.c has checkpoints.
 * All that is ours is named coppice-OWNER-..., with an OWNER drawn at random for each host that is
 * added, and has that owner in its configuration too. Nothing else is ever changed or deleted.
 */
#pragma once

#include "engine/engine.h"
#include "engine/incus/api.h"
#include "engine/messages.h"

/* What follows the owner in a name. A machine's is its id, with hyphens for full stops. */
#define IMAGE_PREFIX "image-"
#define DRAFT_PREFIX "draft-" /* a copy that is to become the next, once it is whole */
#define NEXT_PREFIX "next-"   /* a whole copy that is about to take a machine's place */

/* One of our instances as last seen, or a name that work is under way on. */
struct instance {
    char *key; /* the name, after the owner */
    bool exists;
    int status;
    bool vm, bare;
    bool member_down;
    char *member, *pool, *address;
    char *shape; /* see shape.h */
    int64_t size;

    bool held;     /* by a job, which alone updates it meanwhile */
    bool borrowed; /* it was this server that started it bare */
    bool thaw;     /* resuming it failed, and collect() is to try again */
    bool linking;
    bool stale;
    uint64_t next_sweep; /* after collect() has failed on it */
    uint64_t touched;    /* the inventory's clock when its state was last asked for, or set */
};

enum connection_state { CONNECTION_CONNECTING, CONNECTION_ONLINE, CONNECTION_OFFLINE };

struct incus {
    struct engine engine;
    const struct engine_events *events;
    void *user;
    struct incus_channel channel;
    char *folder;      /* in the data folder */
    char *prefix;      /* of our names */
    char *helper;      /* its path in guests */
    struct jobs *jobs; /* its own, which nobody waits for */
    bool closing;

    /* connection.c */
    enum connection_state connection;
    struct error fault; /* why it is not online; empty before the first attempt ends */
    uint64_t grace_ends;
    unsigned retry_ms;
    uv_timer_t *timer;
    struct websocket *stream;
    struct job_wait *stream_wait;
    uint64_t pinged; /* 0 when answered */
    int round_trip_ms;
    bool slow;
    struct host_waiter **waiters;
    size_t waiter_count;

    json_t *facts; /* see facts.h; NULL until it has been online */

    /* inventory.c */
    struct instance **instances;
    size_t instance_count;
    json_t *published; /* our Incus images: the id of each one's image, by fingerprint */
    bool listed;       /* at least once by this server */
    uint64_t clock, next_sample;
    uint64_t last_started; /* a machine with a network device, whose address is wanted soon */
    uv_timer_t *save_timer, *gc_timer;

    struct exec_link **exec_links;
    size_t exec_link_count;
};

static inline struct incus *incus_of(struct engine *engine)
{
    return (struct incus *)engine;
}

/* connection.c: staying connected. */
void connection_start(struct incus *incus);
void connection_restart(struct incus *incus);
void connection_stop(struct incus *incus);
/* Makes the step wait until it is online. With `tolerant`, it is no error if it is not. */
void connection_await(struct incus *incus, struct job *job, bool tolerant);
struct obstacle connection_obstacle(const struct incus *incus);
enum host_health connection_health(const struct incus *incus);

/* inventory.c: the state of our instances. */
char *inventory_key(const char *prefix, const char *id); /* the caller frees it */
struct instance *inventory_find(const struct incus *incus, const char *prefix, const char *id);
struct instance *inventory_add(struct incus *incus, const char *key); /* or finds it */
bool instance_is_up(const struct instance *instance);      /* for Incus; NULL is allowed */
bool instance_is_running(const struct instance *instance); /* for the rest of Coppice */
void instance_update(struct instance *instance, const json_t *description);
void inventory_release(struct incus *incus, struct instance *instance); /* ends a hold */
void inventory_list(struct incus *incus, struct job *job, bool with_usage);
void inventory_list_published(struct incus *incus, struct job *job);
void inventory_notice(struct incus *incus, const json_t *event);
void inventory_sample(struct engine *engine);
void inventory_request_gc(struct incus *incus, uint64_t delay_ms);
void inventory_free(struct incus *incus);

/* known.c: the last inventory, on disk, for listings while the host is out of reach. */
void cache_load(struct incus *incus);
void cache_save_soon(struct incus *incus);
void cache_flush(struct incus *incus);

/* exec_link.c: links, each an exec of the helper. */
void exec_link_open(struct incus *incus, struct job *job, const char *id, uint64_t timeout_ms);
void incus_link(struct engine *engine, const char *id);
void exec_link_close_all(struct incus *incus);

/* machines.c, copies.c, snapshots.c, images.c, sweep.c, compare.c and checks.c: the operations. */
void incus_start(struct engine *engine, struct job *job, const struct machine_config *config);
void incus_stop(struct engine *engine, struct job *job, const char *id, bool force);
void incus_pause(struct engine *engine, struct job *job, const char *id, bool paused);
void incus_destroy(struct engine *engine, struct job *job, const char *id);
void incus_create(struct engine *engine, struct job *job, const char *id, const char *image);
void incus_clone(struct engine *engine, struct job *job, const struct clone_request *request);
void incus_trim(struct engine *engine, struct job *job, const char *id, const struct strv *kept);
void incus_restore(struct engine *engine, struct job *job, const char *id, const char *source,
                   const char *keep_as);
void incus_measure(struct engine *engine, struct job *job, const struct strv *ids, bool alone,
                   int64_t *size);
void incus_import(struct engine *engine, struct job *job, const char *image, const char *archive);
void incus_pull(struct engine *engine, struct job *job, const char *image, const char *server,
                const char *alias);
void incus_commit(struct engine *engine, struct job *job, const char *id, const char *image);
void incus_publish(struct incus *incus, struct job *job, const char *image);
const char *incus_published(const struct incus *incus, const char *image); /* its fingerprint */
void incus_collect(struct engine *engine, struct job *job, const struct strv *machines,
                   const struct strv *images);
void incus_leave(struct engine *engine, struct job *job);
void incus_compare(struct engine *engine, struct job *job, const char *id, const json_t *request,
                   json_t **result);
void incus_check(struct engine *engine, struct job *job, json_t *findings);
bool incus_admit(struct engine *engine, const struct machine_config *config, struct error *error);
/* A separate check, on fresh facts, because a network may be created at any time. */
bool incus_admit_network(const struct incus *incus, const struct machine_config *config,
                         struct error *error);
