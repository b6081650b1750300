#include "review/results.h"

#include "base/file.h"
#include "base/text.h"

#include <unistd.h>

char *results_describe_work(const struct work_summary *work)
{
    if (!work)
        return NULL;
    AUTO_STRV struct strv parts = {0};
    AUTO_FREE char *left_out = strv_join(&work->left_out, ", ");
    if (work->unfetched)
        strv_printf(&parts, "%ld commit%s", (long)work->unfetched, text_plural(work->unfetched));
    if (work->uncommitted)
        strv_add(&parts, "uncommitted changes");
    if (work->left_out.count)
        strv_printf(&parts, "work that git cannot fetch (%s)", left_out);
    return parts.count ? strv_join(&parts, " and ") : NULL;
}

static void list_some(const struct strv *names, int64_t total, const char *label,
                      struct strv *lines)
{
    for (size_t i = 0; i < names->count; i++)
        strv_printf(lines, "%-10s %s", label, names->items[i]);
    if (total > (int64_t)names->count)
        strv_printf(lines, "%-10s and %ld more", "", (long)(total - names->count));
}

void results_list_work(const struct work_summary *work, struct strv *lines)
{
    if (!work)
        return;
    list_some(&work->unfetched_commits, work->unfetched, "commit", lines);
    list_some(&work->dirty_files, work->dirty, "dirty", lines);
    list_some(&work->left_out, 0, "not saved", lines);
}

bool results_take_file(const char *path, struct buf *text, struct error *error)
{
    enum { LIMIT = 512 << 20 };
    if (!path)
        return error_set(error, "Run `coppice server stop`, and try again.",
                         "the server sent no diff");
    bool ok = file_read(path, LIMIT, text, error) || error_prefix(error, "cannot show the work");
    unlink(path);
    return ok;
}
