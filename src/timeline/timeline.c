#include "timeline/timeline.h"

#include "base/config.h"
#include "base/text.h"

enum { FORMAT = 1 };
#define USUAL_BUDGET (4LL << 30)

const struct setting timeline_setting = {"timeline", timeline_codec, SETTING_OWN, FORMAT};

struct timeline *timeline_of(const struct branch *branch)
{
    struct timeline *timeline = setting_get(branch, &timeline_setting);
    timeline->version = FORMAT;
    return timeline;
}

static bool read_size(const struct yaml_node *map, int64_t *budget, struct error *error)
{
    const char *text = NULL;
    uint64_t size = USUAL_BUDGET;
    if (!yaml_only_keys(map, LIST("size"), error) ||
        !yaml_read_text(yaml_get(map, "size"), &text, error))
        return false;
    if (text && !(text_parse_size(text, &size) && size >= 1 << 20 && size <= INT64_MAX))
        return yaml_error(yaml_get(map, "size"), error,
                          "Give a size of at least 1M, such as 500M or 20G.",
                          "\"%.40s\" is not a valid size for a timeline", text);
    *budget = (int64_t)size;
    return true;
}

bool timeline_read_budget(const struct paths *paths, int64_t *budget, struct error *error)
{
    const struct yaml_node *node;
    bool on = true;
    *budget = 0;
    if (!config_read(paths, "timeline", &node, error))
        return false;
    if (node && node->kind == YAML_MAP)
        return read_size(node, budget, error);
    if (!yaml_read_bool(node, &on, error))
        return false;
    *budget = on ? USUAL_BUDGET : 0;
    return true;
}

const char *timeline_why_off(const struct branch *branch)
{
    int64_t budget;
    if (setting_is_newer(branch, &timeline_setting))
        return "a newer release has written its timeline";
    if (timeline_of(branch)->off)
        return "its timeline is switched off";
    if (!timeline_read_budget(branch->core->paths, &budget, NULL))
        return "config.yaml has a mistake, which `coppice doctor` shows";
    return budget ? NULL : "config.yaml switches timelines off";
}

struct checkpoint *timeline_entry(const struct branch *branch, const char *label)
{
    const struct checkpoints *all = checkpoints_of(branch);
    EACH (entry, all->checkpoints, all->count)
        if (label && entry->turn && text_equal(entry->label, label))
            return entry;
    return NULL;
}

const struct checkpoint *timeline_find(const struct branch *branch, const struct turn_request *args,
                                       struct error *error)
{
    const struct timeline *timeline = timeline_of(branch);
    const char *given = text_or(args->turn, "");
    long number = 0;
    AUTO_FREE char *label = args->undo ? mem_printf("rewind-%d", timeline->rewinds)
                            : text_parse_int(given, 0, INT_MAX, &number)
                                ? number ? mem_printf("turn-%ld", number) : mem_strdup("start")
                                : mem_strdup(given);
    const struct checkpoint *entry = timeline_entry(branch, label);
    AUTO_FREE char *remedy = mem_printf("`coppice timeline %s` lists its turns.", branch->name);
    if (!entry && args->undo)
        error_set(error, remedy, "%s has no rewind to undo", branch->name);
    else if (!entry && number && number <= timeline->turns)
        error_set(error, remedy, "turn %ld of %s is no longer kept", number, branch->name);
    else if (!entry)
        error_set(error, remedy, "%s has no turn \"%.80s\"", branch->name, given);
    return entry;
}

const struct checkpoint *timeline_find_kept(const struct branch *branch,
                                            const struct turn_request *args, struct error *error)
{
    const struct checkpoint *entry = timeline_find(branch, args, error);
    if (!entry || entry->machine)
        return entry;
    PARSED(stored_turn, stored, entry->turn);
    error_set(error, "Choose another turn.", "%s has no files of %s: %s", branch->name,
              entry->label, text_or(stored.turn.note, "they were removed"));
    return NULL;
}

json_t *timeline_list(const struct branch *branch, const struct checkpoint *only)
{
    const struct checkpoints *all = checkpoints_of(branch);
    json_t *listing =
        timeline_listing_write_all(&(struct timeline_listing){timeline_why_off(branch)});
    EACH (entry, all->checkpoints, all->count) {
        if (!entry->turn || (only && entry != only))
            continue;
        PARSED(stored_turn, stored, entry->turn);
        if (!entry->machine && !stored.turn.note)
            stored.turn.note = mem_strdup("its files were deleted");
        json_array_append_new(
            json_object_get(listing, "turns"),
            listed_turn_write_all(&(struct listed_turn){
                entry->label, entry->created, entry->machine,
                text_equal(entry->label, *checkpoint_followed(branch)), stored.turn}));
    }
    return listing;
}
