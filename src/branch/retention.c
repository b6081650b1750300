#include "branch/retention.h"

#include "base/config.h"
#include "base/text.h"

enum { DAY = 24 * 60 * 60, DEFAULT_DAYS = 7, MOST_DAYS = 3650, OVERSIZE_DAYS = 1 };
#define DEFAULT_SIZE (20ULL << 30)
#define UNKNOWN_SIZE (1LL << 30) /* what a branch counts as if its host cannot measure it */

static const struct retention defaults = {DEFAULT_DAYS, DEFAULT_SIZE};

static bool read_map(const struct yaml_node *node, struct retention *retention, struct error *error)
{
    const char *size = NULL;
    if (!yaml_only_keys(node, LIST("days", "size"), error) ||
        !yaml_read_int(yaml_get(node, "days"), 0, MOST_DAYS, &retention->days, error) ||
        !yaml_read_text(yaml_get(node, "size"), &size, error))
        return false;
    /* Without a unit, "size: 20" would be 20 bytes, and empty the trash. */
    return !size || (text_parse_size(size, &retention->size) && retention->size >= 1 << 20) ||
           yaml_error(yaml_get(node, "size"), error,
                      "Give a size of at least 1M, such as 500M or 20G.",
                      "\"%.40s\" is not a valid size for the trash", size);
}

bool retention_read(const struct yaml_node *node, struct retention *retention, struct error *error)
{
    struct retention read = defaults;
    bool on = true;
    bool valid = node && node->kind == YAML_MAP ? read_map(node, &read, error)
                                                : yaml_read_bool(node, &on, error);
    read.days = on ? read.days : 0;
    *retention = valid ? read : defaults;
    return valid;
}

bool retention_load(const struct paths *paths, struct retention *retention, struct error *error)
{
    const struct yaml_node *node;
    bool readable = config_read(paths, "trash", &node, error);
    return retention_read(node, retention, error) && readable;
}

static int64_t counted(int64_t size)
{
    return size < 0 ? UNKNOWN_SIZE : size;
}

bool retention_is_oversize(struct retention retention, int64_t size)
{
    return (uint64_t)counted(size) > retention.size;
}

int64_t retention_until(struct retention retention, int64_t time, int64_t size)
{
    bool oversize = retention_is_oversize(retention, size);
    return time + (int64_t)DAY * (oversize ? MIN(retention.days, OVERSIZE_DAYS) : retention.days);
}

void retention_apply(struct retention retention, struct retained *items, size_t count, int64_t now)
{
    uint64_t newer = 0;
    for (size_t i = count; i-- > 0;) {
        if (now >= retention_until(retention, items[i].time, items[i].size)) {
            items[i].purge_reason = "their time was up";
        } else if (!retention_is_oversize(retention, items[i].size)) {
            newer += counted(items[i].size);
            if (newer > retention.size)
                items[i].purge_reason = "the trash was full";
        }
    }
}

void retention_make_room(struct retained *items, size_t count, int64_t wanted, int64_t before)
{
    for (size_t i = 0; i < count && wanted > 0 && items[i].time < before; i++) {
        items[i].purge_reason = "the disk was low";
        wanted -= MAX(items[i].size, 0);
    }
}
