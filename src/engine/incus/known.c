/* The inventory's cache, DATA/hosts/HOST/known.json. The first listing replaces all of it. */
#include "base/loop.h"
#include "base/record.h"
#include "base/saver.h"
#include "engine/incus/incus.h"

enum { FORMAT = 1, SAVE_DELAY_MS = 1000 };

CODEC(instance, FIELD(status), FIELD(bare), FIELD(size), FIELD(member));

static char *cache_path(const struct incus *incus)
{
    return mem_printf("%s/known.json", incus->folder);
}

void cache_load(struct incus *incus)
{
    AUTO_FREE char *path = cache_path(incus);
    json_auto_t *cache = record_load(path, FORMAT, NULL);
    EACH_MEMBER (key, item, json_object_get(cache, "instances")) {
        struct instance *instance = inventory_add(incus, key);
        instance->exists = true;
        codec_read(instance_codec(), item, instance);
    }
}

static void save(uv_timer_t *timer)
{
    const struct incus *incus = timer->data;
    json_t *instances = json_object();
    for (size_t i = 0; i < incus->instance_count; i++) {
        const struct instance *instance = incus->instances[i];
        if (instance->exists)
            json_object_set_new(instances, instance->key, instance_write_all(instance));
    }
    json_auto_t *cache = json_pack("{so}", "instances", instances);
    AUTO_FREE char *path = cache_path(incus);
    saver_save(incus->engine.saver, path, FORMAT, cache, NULL);
}

void cache_save_soon(struct incus *incus)
{
    if (!incus->closing)
        loop_soon(incus->save_timer, save, SAVE_DELAY_MS);
}

void cache_flush(struct incus *incus)
{
    if (uv_is_active((uv_handle_t *)incus->save_timer))
        save(incus->save_timer);
    uv_timer_stop(incus->save_timer);
}
