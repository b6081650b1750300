#include "branch/setting.h"

#include "base/record.h"
#include "branch/branch.h"

struct setting_value {
    const struct setting *setting;
    void *value;
};

/* A setting is parsed when it is first asked for, and from then on its struct counts. */
struct setting_set {
    json_t *stored;
    struct setting_value *values;
    size_t count;
};

struct setting_set *setting_set_new(void)
{
    struct setting_set *set = mem_alloc(sizeof *set);
    set->stored = json_object();
    return set;
}

static void drop_value(struct setting_set *set, size_t index)
{
    struct setting_value entry = set->values[index];
    ARRAY_REMOVE(set->values, set->count, index);
    if (entry.setting->free)
        entry.setting->free(entry.value);
    if (entry.setting->codec)
        codec_free(entry.setting->codec(), entry.value);
    free(entry.value);
}

void setting_set_free(struct setting_set *set)
{
    while (set->count)
        drop_value(set, set->count - 1);
    json_decref(set->stored);
    free(set->values);
    free(set);
}

bool setting_is_newer(const struct branch *branch, const struct setting *setting)
{
    return setting->version && record_int(json_object_get(branch->settings->stored, setting->key),
                                          "version") > setting->version;
}

void *setting_get(const struct branch *branch, const struct setting *setting)
{
    struct setting_set *set = branch->settings;
    EACH (entry, set->values, set->count)
        if (entry->setting == setting)
            return entry->value;
    void *value = mem_alloc(setting->codec ? setting->codec()->size : setting->size);
    ARRAY_PUSH(set->values, set->count) = (struct setting_value){setting, value};
    if (setting->key && setting->codec && !setting_is_newer(branch, setting))
        codec_read(setting->codec(),
                   setting->bare ? set->stored : json_object_get(set->stored, setting->key), value);
    return value;
}

void setting_clear(struct branch *branch, const struct setting *setting)
{
    struct setting_set *set = branch->settings;
    for (size_t i = set->count; i-- > 0;)
        if (set->values[i].setting == setting)
            drop_value(set, i);
    json_object_del(set->stored, setting->key);
}

json_t *setting_set_write(const struct branch *branch)
{
    const struct setting_set *set = branch->settings;
    EACH (entry, set->values, set->count) {
        const struct setting *setting = entry->setting;
        if (!setting->key || setting_is_newer(branch, setting))
            continue;
        /* Over what was there, so that members of a later release stay. */
        json_t *old = setting->bare ? set->stored : json_object_get(set->stored, setting->key);
        json_auto_t *object = codec_write(setting->codec(), entry->value, false,
                                          json_is_object(old) ? json_incref(old) : json_object());
        if (!setting->bare && json_object_size(object))
            json_object_set(set->stored, setting->key, object);
        else if (!setting->bare)
            json_object_del(set->stored, setting->key);
    }
    return set->stored;
}

void setting_set_read(struct branch *branch, const json_t *stored)
{
    json_object_update_new(branch->settings->stored, json_deep_copy(stored));
}

void setting_set_narrow(struct branch *copy, enum setting_reach reach)
{
    for (size_t i = 0; i < copy->core->setting_count; i++)
        if (copy->core->settings[i]->reach < reach)
            setting_clear(copy, copy->core->settings[i]);
}
