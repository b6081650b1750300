#include "pane/history.h"

#include "base/config.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "server/feature.h"
#include "term/history_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

extern const struct feature pane_history_feature;

/* The panes at the last sweep. Ids only grow, so no pane can close without changing one. */
struct last_sweep {
    size_t count;
    int last_id;
};

static char *folder_of(const struct core *core)
{
    return mem_printf("%s/pane-history", core->paths->data);
}

static bool is_wanted(const struct paths *paths)
{
    bool wanted = true;
    AUTO_ERROR struct error error = {0};
    if (yaml_read_bool(config_read_or_log(paths, "save-history"), &wanted, &error))
        return wanted;
    log_line("%s", error.message);
    return false; /* whoever wrote the key did not want the default */
}

int pane_history_open(const struct pane *pane)
{
    const struct core *core = pane->panes->core;
    AUTO_FREE char *folder = folder_of(core);
    AUTO_FREE char *path = mem_printf("%s/%d", folder, pane->id);
    bool wanted = is_wanted(core->paths);
    /* Ids start anew if panes.json is lost. */
    if (!wanted || (pane->fresh && !pane->spawned))
        unlink(path);
    if (!wanted)
        return -1;
    AUTO_FD int fd = file_make_dirs(folder, 0700, NULL)
                         ? open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)
                         : -1;
    if (fd < 0)
        log_line("pane %d keeps no history: cannot open %s: %s", pane->id, path, strerror(errno));
    else if (history_file_is_newer(fd))
        log_line("pane %d keeps no history: %s is from a newer Coppice", pane->id, path);
    else
        return file_take(&fd);
    return -1;
}

/* A process empties its file when its pane is closed, but a pane may have none. */
static void sweep(struct core *core)
{
    const struct panes *panes = panes_of(core);
    struct last_sweep *last = feature_state(core, &pane_history_feature);
    if (last->count == panes->count && last->last_id == panes->last_id)
        return;
    *last = (struct last_sweep){panes->count, panes->last_id};
    AUTO_FREE char *folder = folder_of(core);
    AUTO_STRV struct strv names = file_names(folder);
    for (size_t i = 0; i < names.count; i++) {
        long id;
        AUTO_FREE char *path = mem_printf("%s/%s", folder, names.items[i]);
        if (text_parse_int(names.items[i], 1, INT32_MAX, &id) && !panes_find(panes, (int)id, NULL))
            unlink(path);
    }
}

const struct feature pane_history_feature = {
    CONFIG_KEYS({"save-history"}),
    .state_size = sizeof(struct last_sweep),
    .tick = sweep,
};
