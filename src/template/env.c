/* Writes the merged environment as a script in which every value is literal text. */
#include "template/env.h"

#include "base/text.h"
#include "template/substitute.h"

enum { MAX_ENTRIES = 2000 };

static const struct env_entry *find_base(const struct env_entry *const *entries, size_t count,
                                         const char *name, struct diagnostics *found)
{
    const struct env_entry *base = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct env_entry *entry = entries[i];
        if (!text_equal(entry->name, name) || entry->strategy > ENV_SET_IF_UNSET)
            continue;
        if (!base || (base->strategy == ENV_SET_IF_UNSET && entry->strategy == ENV_SET))
            base = entry;
        else if (entry->strategy == ENV_SET && !text_equal(entry->value, base->value))
            diagnostics_error(found, entry->node, "Give one of them \"strategy: set-if-unset\".",
                              "%s is set to \"%.80s\" here, and to \"%.80s\" at %s:%d", name,
                              entry->value, base->value, base->node->file, base->node->line);
    }
    return base;
}

static void write_entry(struct buf *out, const struct env_entry *entry)
{
    const char *name = entry->name;
    if (entry->strategy == ENV_SET_IF_UNSET)
        buf_printf(out, "[ -n \"${%s:-}\" ] || ", name);
    buf_printf(out, "%s=", name);
    if (entry->strategy == ENV_APPEND) {
        buf_printf(out, "${%s:+\"$%s\"", name, name);
        substitute_quote(out, entry->separator);
        buf_add_char(out, '}');
    }
    substitute_quote(out, entry->value);
    if (entry->strategy == ENV_PREPEND) {
        buf_printf(out, "${%s:+", name);
        substitute_quote(out, entry->separator);
        buf_printf(out, "\"$%s\"}", name);
    }
    buf_add_char(out, '\n');
}

char *env_merge(const struct env_entry *const *entries, size_t count, struct diagnostics *found)
{
    if (count > MAX_ENTRIES) {
        diagnostics_error(found, entries[MAX_ENTRIES]->node, NULL,
                          "more than %d environment entries", MAX_ENTRIES);
        count = 0;
    }
    struct buf out = {0};
    AUTO_STRV struct strv done = {0};
    for (size_t i = 0; i < count; i++) {
        const char *name = entries[i]->name;
        if (!name || strv_contains(&done, name))
            continue;
        strv_add(&done, name);
        const struct env_entry *base = find_base(entries, count, name, found);
        if (base)
            write_entry(&out, base);
        for (size_t j = i; j < count; j++)
            if (text_equal(entries[j]->name, name) && entries[j]->strategy > ENV_SET_IF_UNSET)
                write_entry(&out, entries[j]);
        buf_printf(&out, "export %s\n", name);
    }
    for (size_t i = 0; i < count; i++)
        if (entries[i]->line)
            buf_printf(&out, "%s\n", entries[i]->line);
    return buf_take(&out);
}
