/* DATA/hosts/HOST/known.json. It is only a cache: the first listing replaces all that it said. */
#include "base/loop.h"
#include "base/record.h"
#include "base/saver.h"
#include "engine/incus/incus.h"

enum { FORMAT = 1, SAVE_DELAY_MS = 1000 };

static char *known_path(const struct incus *incus)
{
    return mem_printf("%s/known.json", incus->folder);
}

void known_load(struct incus *incus)
{
    AUTO_FREE char *path = known_path(incus);
    json_auto_t *known = record_load(path, FORMAT, NULL);
    const char *key;
    json_t *item;
    json_object_foreach (json_object_get(known, "instances"), key, item) {
        struct instance *instance = inventory_add(incus, key);
        instance->exists = true;
        instance->status = (int)record_int(item, "status");
        instance->bare = record_bool(item, "bare");
        instance->size = record_int(item, "size");
        mem_replace(&instance->member, record_text(item, "member"));
    }
}

static void save(uv_timer_t *timer)
{
    const struct incus *incus = timer->data;
    json_t *instances = json_object();
    for (size_t i = 0; i < incus->instance_count; i++) {
        const struct instance *instance = incus->instances[i];
        if (instance->exists)
            json_object_set_new(instances, instance->key,
                                json_pack("{si sb sI ss?}", "status", instance->status, "bare",
                                          instance->bare, "size", (json_int_t)instance->size,
                                          "member", instance->member));
    }
    json_auto_t *known = json_pack("{so}", "instances", instances);
    AUTO_FREE char *path = known_path(incus);
    saver_save(incus->engine.saver, path, FORMAT, known, NULL);
}

void known_save_soon(struct incus *incus)
{
    if (!incus->closing)
        loop_soon(incus->save_timer, save, SAVE_DELAY_MS);
}

void known_flush(struct incus *incus)
{
    if (uv_is_active((uv_handle_t *)incus->save_timer))
        save(incus->save_timer);
    uv_timer_stop(incus->save_timer);
}
