#include "engine/change.h"

#include "base/record.h"
#include "base/text.h"

#include <sys/stat.h>

enum { MOST_CHANGES = 20000, PATH_SHOWN = 1000 };

json_t *changes_new(void)
{
    return json_pack("{s[] s{} si}", "changes", "texts", "more", 0);
}

void changes_add(json_t *result, const char *path, const char *change, mode_t mode, int64_t size,
                 int64_t files)
{
    json_t *changes = json_object_get(result, "changes");
    if (json_array_size(changes) == MOST_CHANGES) {
        json_object_set_new(result, "more", json_integer(record_int(result, "more") + 1));
        return;
    }
    const char *kind = S_ISDIR(mode)    ? "folder"
                       : S_ISLNK(mode)  ? "symlink"
                       : !S_ISREG(mode) ? "special"
                       : mode & S_ISUID ? "setuid"
                                        : "file";
    AUTO_BUF struct buf safe = {0};
    text_add_safe(&safe, path, MIN(strlen(path), PATH_SHOWN), TEXT_ONE_LINE);
    json_array_append_new(changes,
                          json_pack("{ss ss ss sI sI}", "path", safe.data, "change", change, "kind",
                                    kind, "size", (json_int_t)size, "files", (json_int_t)files));
}

void changes_add_text(json_t *result, const char *path, const char *before, const char *after)
{
    AUTO_FREE char *old = text_safe(before, TEXT_KEEP_NEWLINES);
    AUTO_FREE char *new = text_safe(after, TEXT_KEEP_NEWLINES);
    json_object_set_new(json_object_get(result, "texts"), path, json_pack("[ss]", old, new));
}

bool changes_sum_up(const char *new_folder)
{
    return !text_starts(new_folder, "/etc/") && !strstr(new_folder, "/systemd") &&
           !text_ends(new_folder, "/.config");
}
