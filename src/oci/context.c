#include "oci/context.h"

#include "base/file.h"
#include "base/text.h"
#include "oci/ignore.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Also those of submodules and worktrees, and of a repository whose folder has another name. */
static bool is_git_setting(const FTSENT *entry)
{
    if (!text_equal(entry->fts_name, "config") && !text_starts(entry->fts_name, "config."))
        return false;
    AUTO_FREE char *head =
        mem_printf("%.*sHEAD", entry->fts_pathlen - entry->fts_namelen, entry->fts_path);
    return entry->fts_info != FTS_D && (file_exists(head) || text_ends(head, "/.git/HEAD"));
}

bool context_walk(const char *folder, const struct strv *ignored,
                  bool (*visit)(const struct context_file *file, void *user, struct error *error),
                  void *user, struct error *error)
{
    AUTO_FREE char *top = mem_printf("%s/.", folder);
    FTS *walk = fts_open((char *[]){top, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
    bool ok = walk || error_errno(error, "cannot read %s", folder);
    for (FTSENT *entry; ok && (entry = fts_read(walk));) {
        const char *name = entry->fts_level ? entry->fts_path + strlen(top) + 1 : "";
        int kind = entry->fts_info;
        if (*name && (ignore_matches(ignored, name) || is_git_setting(entry))) {
            if (kind == FTS_D && !ignore_has_exception_in(ignored, name))
                fts_set(walk, entry, FTS_SKIP);
        } else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS) {
            errno = entry->fts_errno;
            ok = error_errno(error, "cannot read %s%s%s", folder, *name ? "/" : "", name);
        } else if (*name && (kind == FTS_D || kind == FTS_F || kind == FTS_SL)) {
            ok =
                visit(&(struct context_file){entry->fts_path, name, entry->fts_statp}, user, error);
        }
    }
    if (walk)
        fts_close(walk);
    return ok;
}

bool context_read(const char *path, size_t limit, struct buf *out, struct error *error)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return error_errno(error, "cannot read %s", path);
    return S_ISREG(status.st_mode) ? file_read(path, limit, out, error)
                                   : error_set(error, NULL, "%s is not a file", path);
}
