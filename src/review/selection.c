#include "review/selection.h"

#include "base/paths.h"
#include "base/text.h"

#include <stdio.h>

enum extent { EXTENT_NONE, EXTENT_HUNKS, EXTENT_WHOLE };

static enum extent extent_of(const struct chosen_file *choice, const char *path)
{
    const char *wanted = choice->path;
    bool by_hunks = json_array_size(choice->hunks);
    bool exact = by_hunks || choice->exact;
    if (!wanted || (exact ? !text_equal(path, wanted) : !paths_within(path, wanted)))
        return EXTENT_NONE;
    return by_hunks ? EXTENT_HUNKS : EXTENT_WHOLE;
}

static const char *next_field(const struct buf *listing, size_t *at)
{
    const char *field = *at < listing->length ? listing->data + *at : "";
    *at += strlen(field) + 1;
    return field;
}

static void add_entry(struct buf *entries, const char *mode, const char *id, const char *path)
{
    buf_printf(entries, "%s %s\t%s", mode, id, path);
    buf_add_char(entries, '\0');
}

bool selection_files(const struct chosen_file *choices, size_t count, const struct buf *listing,
                     struct buf *entries, struct strv *split, struct error *error)
{
    AUTO_FREE bool *found = mem_alloc(count + 1);
    AUTO_BUF struct buf additions = {0}; /* after the removals, which may make room for them */
    char mode[8], id[65], status;
    for (size_t at = 0;
         sscanf(next_field(listing, &at), ":%*s %7s %*s %64s %c", mode, id, &status) == 3;) {
        const char *old_path = next_field(listing, &at);
        const char *path = status == 'R' ? next_field(listing, &at) : old_path;
        enum extent extent = EXTENT_NONE;
        for (size_t i = 0; i < count; i++) {
            enum extent chosen = extent_of(&choices[i], path);
            found[i] |= chosen != EXTENT_NONE;
            extent = MAX(extent, chosen);
        }
        if (extent == EXTENT_HUNKS)
            STRV_ADD(split, old_path, path);
        if (extent == EXTENT_WHOLE && (status == 'R' || status == 'D'))
            add_entry(entries, "0", id, old_path);
        if (extent == EXTENT_WHOLE && status != 'D')
            add_entry(&additions, mode, id, path);
    }
    buf_add(entries, buf_text(&additions), additions.length);
    for (size_t i = 0; i < count; i++) {
        const char *path = choices[i].path;
        if (!found[i])
            return error_set(error,
                             "Give paths as `coppice diff --stat` shows them. For a file that is "
                             "newer than that diff, or was left out of it as large, add --latest.",
                             "the work does not change %s", text_or(path, "that path"));
    }
    return true;
}

bool selection_hunks(const struct chosen_file *choices, size_t count, const struct patch *patch,
                     struct buf *out, struct error *error)
{
    EACH (file, patch->files, patch->file_count) {
        AUTO_FREE bool *chosen = mem_alloc(file->hunk_count + 1);
        EACH (choice, choices, count) {
            const json_t *numbers = extent_of(choice, file->path) ? choice->hunks : NULL;
            for (size_t n = 0; n < json_array_size(numbers); n++) {
                size_t hunk = (size_t)json_integer_value(json_array_get(numbers, n));
                if (hunk >= file->hunk_count)
                    return error_set(error, NULL, "%s has no hunk %zu: it has %zu", file->path,
                                     hunk + 1, file->hunk_count);
                chosen[hunk] = true;
            }
        }
        if (memchr(chosen, true, file->hunk_count))
            patch_add_hunks(patch, file, chosen, out);
    }
    return true;
}
