#include "template/memory_need.h"

#include "base/text.h"

#define SYSTEM_BYTES ((uint64_t)160 << 20)
#define MOST_BYTES ((uint64_t)1 << 50) /* so that no sum overflows */

static uint64_t bytes_of(const struct install *install, const struct memory_amount *amount)
{
    const struct pair *value =
        amount->parameter ? pairs_find(&install->values, amount->parameter) : NULL;
    uint64_t given = 0;
    if (value && !text_parse_size(value->value, &given))
        given = 0;
    return MIN(given, MOST_BYTES) + MIN(amount->plus, MOST_BYTES);
}

/* Tools seldom peak at the same moment, so only the highest peak counts. */
char *memory_need_warning(const struct recipe *recipe, uint64_t limit)
{
    uint64_t total = SYSTEM_BYTES, highest = 0;
    AUTO_STRV struct strv names = {0};
    EACH (install, recipe->installs.items, recipe->installs.count) {
        const struct tool_memory *memory = &install->definition->tool.resources.memory;
        uint64_t resident = bytes_of(install, &memory->resident);
        uint64_t peak = bytes_of(install, &memory->peak);
        if (install->superseded || !(resident || peak))
            continue;
        total += resident;
        highest = MAX(highest, peak);
        strv_add(&names, install->definition->name);
    }
    total += highest;
    if (!limit || limit >= total || !names.count)
        return NULL;
    AUTO_FREE char *list = strv_name_some(&names);
    return mem_printf("with %s a branch needs about %s of memory, and its limit is %s", list,
                      text_format_size(total).text, text_format_size(limit).text);
}
