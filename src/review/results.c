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

char *results_describe_dirty(const struct checkout_preview *preview)
{
    AUTO_FREE char *names = strv_join(&preview->dirty, ", ");
    long more = (long)preview->dirty_count - (long)preview->dirty.count;
    if (!preview->dirty_count)
        return NULL;
    return more ? mem_printf("%s and %ld more", names, more) : mem_strdup(names);
}

enum taken results_taken(const struct compared_repo *repo, const struct patch_file *file,
                         const struct patch_hunk *hunk)
{
    EACH (taken, repo->taken, repo->taken_count) {
        size_t count = json_array_size(taken->left);
        if (!text_equal(taken->path, file->path))
            continue;
        if (!hunk)
            return count ? TAKEN_PART : TAKEN_ALL;
        for (size_t i = 2; i + 1 < count; i += 2) { /* the first pair only says that it differs */
            json_int_t start = json_integer_value(json_array_get(taken->left, i));
            json_int_t lines = json_integer_value(json_array_get(taken->left, i + 1));
            if (start < hunk->new_start + MAX(hunk->new_count, 1) &&
                start + MAX(lines, 1) >= hunk->new_start)
                return TAKEN_NONE;
        }
        return TAKEN_ALL;
    }
    return TAKEN_NONE;
}

void results_list_inner(const struct diff_result *diff, const struct compared_repo *repo,
                        struct strv *paths)
{
    AUTO_FREE char *start = mem_printf("%s/", repo->path);
    EACH (other, diff->repos, diff->repo_count)
        if (text_starts(other->path, start))
            strv_add(paths, other->path + strlen(start));
}

const struct pushed_repo *results_word_push(const struct push_result *result, struct buf *request)
{
    const struct pushed_repo *last = NULL;
    EACH (repo, result->pushed, result->count) {
        if (!repo->request)
            continue;
        buf_printf(request, "%s%s", last ? "\n\n" : "", repo->request);
        last = repo;
    }
    return last;
}

struct strv results_client_env(void)
{
    struct strv env = {0};
    for (char **setting = environ; *setting; setting++)
        EACH_OF (start, "PATH=", "SSH_A", "GPG_TTY=", "GNUPGHOME=", "DISPLAY=", "WAYLAND_DISPLAY=",
                 "DBUS_SESSION_BUS_ADDRESS=", "GH_", "GITHUB_", "GLAB_", "GITLAB_", "SSL_CERT_",
                 "HTTPS_PROXY=", "https_proxy=", "NO_PROXY=", "no_proxy=")
            if (text_starts(*setting, *start))
                strv_add(&env, *setting);
    return env;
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
