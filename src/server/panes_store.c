/* Keeping the list of panes on disk. */
#include "server/panes.h"

#include "base/log.h"
#include "base/loop.h"
#include "base/record.h"

enum { FORMAT = 1, SAVE_DELAY_MS = 1000 };

static char *store_path(const struct panes *panes)
{
    return mem_printf("%s/panes.json", panes->core->paths->data);
}

struct pane *panes_add(struct panes *panes, int id)
{
    struct pane *pane = mem_alloc(sizeof *pane);
    *pane = (struct pane){panes, id, .respawn = loop_timer(panes->core->loop, pane),
                          .redraw = loop_timer(panes->core->loop, pane)};
    ARRAY_PUSH(panes->items, panes->count) = pane;
    return pane;
}

static json_t *pack_agent(const struct pane *pane)
{
    return json_pack("{so ss? so ss?}", "track", agent_track_pack(&pane->agent), "line",
                     pane->agent_line, "cwd", record_pack_bytes(pane->agent_cwd), "resumable",
                     pane->resumable);
}

static void unpack_agent(struct pane *pane, const json_t *packed)
{
    agent_track_unpack(&pane->agent, json_object_get(packed, "track"));
    pane->agent_line = mem_strdup(record_text(packed, "line"));
    pane->agent_cwd = record_unpack_bytes(json_object_get(packed, "cwd"));
    pane->resumable = mem_strdup(record_text(packed, "resumable"));
}

bool panes_load(struct panes *panes, struct error *error)
{
    AUTO_FREE char *path = store_path(panes);
    json_auto_t *saved = record_load_or_reset(path, FORMAT, error);
    panes->last_id = (int)record_int(saved, "last_id");
    const json_t *items = json_object_get(saved, "panes");
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        struct pane *pane = panes_add(panes, (int)record_int(item, "id"));
        pane->branch_id = mem_strdup(record_text(item, "branch"));
        record_unpack_list(json_object_get(item, "argv"), &pane->argv);
        pane->cwd = record_unpack_bytes(json_object_get(item, "cwd"));
        pane->cols = (int)CLAMP(record_int(item, "cols"), 1, TERM_MAX_SIZE);
        pane->rows = (int)CLAMP(record_int(item, "rows"), 1, TERM_MAX_SIZE);
        pane->closes = record_bool(item, "closes");
        pane->interrupted = record_bool(item, "interrupted");
        pane->exited = json_is_integer(json_object_get(item, "status"));
        pane->status = (int)record_int(item, "status");
        unpack_agent(pane, json_object_get(item, "agent"));
    }
    return saved;
}

void panes_save(struct panes *panes)
{
    uv_timer_stop(panes->save_timer);
    json_t *items = json_array();
    for (size_t i = 0; i < panes->count; i++) {
        const struct pane *pane = panes->items[i];
        json_array_append_new(
            items,
            json_pack("{si ss? so so si si sb sb so? so}", "id", pane->id, "branch",
                      pane->branch_id, "argv", record_pack_list(strv_list(&pane->argv)), "cwd",
                      record_pack_bytes(pane->cwd), "cols", pane->cols, "rows", pane->rows,
                      "closes", pane->closes, "interrupted", pane->interrupted, "status",
                      pane->exited ? json_integer(pane->status) : NULL, "agent", pack_agent(pane)));
    }
    json_auto_t *saved = json_pack("{si so}", "last_id", panes->last_id, "panes", items);
    AUTO_FREE char *path = store_path(panes);
    AUTO_ERROR struct error error = {0};
    if (!record_save(path, FORMAT, saved, &error))
        log_line("%s", error.message);
}

static void on_save_due(uv_timer_t *timer)
{
    panes_save(timer->data);
}

void panes_save_soon(struct panes *panes)
{
    loop_soon(panes->save_timer, on_save_due, SAVE_DELAY_MS);
}
