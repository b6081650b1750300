#include "engine/incus/shape.h"

#include "base/record.h"
#include "base/text.h"

#include <inttypes.h>

enum { USUAL_VM_CORES = 2 };
#define USUAL_VM_DISK "64GiB"
/* A quota counts the template's files too. It makes Incus report usage, and is a last resort. */
#define ROOM_FOR_TEMPLATE (32ULL << 30)

static PRINTF(3, 4) void set(json_t *object, const char *key, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_object_set_new(object, key, json_vsprintf(format, args));
    va_end(args);
}

static void shape_container(json_t *keys, const struct machine_config *config)
{
    const struct limits *limits = &config->limits;
    set(keys, "security.privileged", "false");
    set(keys, "security.nesting", "true");
    set(keys, "limits.processes", "%d",
        limits->processes ? limits->processes : LIMITS_USUAL_PROCESSES);
    set(keys, "limits.memory", "75%%");
    set(keys, "limits.cpu", "%s", "");
    set(keys, "limits.cpu.allowance", "%s", "");
    if (limits->millicpus) {
        set(keys, "limits.cpu.allowance", "%dms/100ms", MAX(limits->millicpus / 10, 1));
        /* Incus picks that many cores, and spreads its instances over them. */
        set(keys, "limits.cpu", "%d", (limits->millicpus + 999) / 1000);
    }
    /* systemd then starts nothing. A restricted project allows this, and no other init. */
    set(keys, "environment.SYSTEMD_PROC_CMDLINE", "%s",
        config->bare ? "systemd.unit=slices.target" : "");
}

static void shape_vm(json_t *keys, const struct machine_config *config)
{
    int millicpus = config->limits.millicpus;
    set(keys, "limits.cpu", "%d", millicpus ? (millicpus + 999) / 1000 : USUAL_VM_CORES);
    set(keys, "limits.memory", "4GiB");
}

json_t *shape_make(const struct machine_config *config, const char *owner, const char *pool,
                   const json_t *nic)
{
    json_t *keys = json_pack("{ss ss ss}", KEY_OWNER, owner, KEY_BARE, config->bare ? "true" : "",
                             "security.guestapi", "false");
    (config->vm ? shape_vm : shape_container)(keys, config);
    if (config->limits.memory)
        set(keys, "limits.memory", "%" PRIu64 "MiB", config->limits.memory >> 20);
    json_t *root = json_pack("{ss ss ss}", "type", "disk", "path", "/", "pool", text_or(pool, ""));
    if (config->vm)
        set(root, "size", USUAL_VM_DISK);
    else if (config->limits.disk)
        set(root, "size", "%lluMiB", (config->limits.disk + ROOM_FOR_TEMPLATE) >> 20);
    json_t *device = config->network_device && !config->bare && nic
                         ? json_deep_copy(nic)
                         : json_pack("{ss}", "type", "none");
    json_t *shape = json_pack("{ss+ so s{so so} s[]}", "description", "Coppice: ", config->hostname,
                              "config", keys, "devices", "root", root, "eth0", device, "profiles");
    AUTO_FREE char *text = json_dumps(shape, JSON_COMPACT | JSON_SORT_KEYS);
    set(keys, KEY_SHAPE, "%016" PRIx64, text_hash(text, strlen(text)));
    return shape;
}

const char *shape_hash(const json_t *shape)
{
    return record_text(json_object_get(shape, "config"), KEY_SHAPE);
}

json_t *shape_apply(const json_t *shape, const json_t *instance)
{
    json_t *body = json_pack("{sO}", "description", json_object_get(shape, "description"));
    EACH_OF (key, "architecture", "ephemeral", "profiles", "stateful")
        json_object_set(body, *key, json_object_get(instance, *key));
    EACH_OF (key, "config", "devices") {
        json_t *merged = json_object();
        json_object_update(merged, json_object_get(instance, *key));
        json_object_update(merged, json_object_get(shape, *key));
        json_object_set_new(body, *key, merged);
    }
    return body;
}
