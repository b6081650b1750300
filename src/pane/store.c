/* Keeping the panes and their layout on disk: DATA/panes.json and DATA/layout.json. */
#include "base/log.h"
#include "base/loop.h"
#include "base/record.h"
#include "base/saver.h"
#include "pane/messages.h"
#include "pane/panes.h"

enum { FORMAT = 1, SAVE_DELAY_MS = 1000, LAYOUT_DELAY_MS = 300 };

struct stored_pane {
    int id;
    char *branch;
    struct strv argv;
    char *cwd;
    int cols, rows;
    bool closes, interrupted;
    struct maybe_int status; /* once it has exited */
    json_t *agent;
    bool restarts, dropped;
    char *line;
};
CODEC(stored_pane, FIELD(id), FIELD(branch), FIELD(argv), BYTES(cwd), FIELD(cols), FIELD(rows),
      FIELD(closes), FIELD(interrupted), FIELD(status), FIELD(agent), IF_SET(restarts),
      IF_SET(dropped), IF_SET(line));

struct stored_panes {
    int last_id;
    struct stored_pane *panes;
    size_t count;
};
CODEC(stored_panes, FIELD(last_id), ARRAY(panes, count, stored_pane));

struct pane *panes_add(struct panes *panes, int id)
{
    struct pane *pane = mem_alloc(sizeof *pane);
    *pane = (struct pane){panes, id, .respawn = loop_timer(panes->core->loop, pane),
                          .redraw = loop_timer(panes->core->loop, pane)};
    ARRAY_PUSH(panes->items, panes->count) = pane;
    return pane;
}

static json_t *load(const struct panes *panes, const char *name, struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/%s", panes->core->paths->data, name);
    return record_load_or_reset(path, FORMAT, error);
}

/* Takes the record. */
static void save(const struct panes *panes, const char *name, json_t *record)
{
    AUTO_FREE char *path = mem_printf("%s/%s", panes->core->paths->data, name);
    AUTO_ERROR struct error error = {0};
    if (!saver_save(panes->core->saver, path, FORMAT, record, &error))
        log_line("%s", error.message);
    json_decref(record);
}

bool panes_load(struct panes *panes, struct error *error)
{
    json_auto_t *record = load(panes, "panes.json", error);
    json_auto_t *layout = record ? load(panes, "layout.json", error) : NULL;
    struct stored_panes stored = stored_panes_read(record); /* the panes take what it owns */
    panes->layout = stored_layout_read(layout).layout;
    panes->last_id = stored.last_id;
    EACH (item, stored.panes, stored.count) {
        struct pane *pane = panes_add(panes, item->id);
        pane->branch_id = item->branch;
        pane->argv = item->argv;
        pane->cwd = item->cwd;
        pane->cols = CLAMP(item->cols, 1, TERM_MAX_SIZE);
        pane->rows = CLAMP(item->rows, 1, TERM_MAX_SIZE);
        pane->closes = item->closes;
        pane->restarts = item->restarts;
        pane->dropped = item->dropped;
        pane->line = item->line;
        pane->interrupted = item->interrupted;
        pane->exited = item->status.known;
        pane->status = (int)item->status.value;
        pane->agent_record = item->agent;
    }
    free(stored.panes);
    return layout;
}

void panes_save(struct panes *panes)
{
    uv_timer_stop(panes->save_timer);
    struct stored_panes stored = {panes->last_id};
    for (size_t i = 0; i < panes->count; i++) {
        struct pane *pane = panes->items[i];
        pane_notify(pane, PANE_SAVING);
        ARRAY_PUSH(stored.panes, stored.count) = (struct stored_pane){
            pane->id,           pane->branch_id,   pane->argv,
            pane->cwd,          pane->cols,        pane->rows,
            pane->closes,       pane->interrupted, {pane->exited, pane->status},
            pane->agent_record, pane->restarts,    pane->dropped,
            pane->line};
    }
    save(panes, "panes.json", stored_panes_write_all(&stored));
    free(stored.panes);
}

static void on_save_due(uv_timer_t *timer)
{
    panes_save(timer->data);
}

void panes_save_soon(struct panes *panes)
{
    loop_soon(panes->save_timer, on_save_due, SAVE_DELAY_MS);
}

static void save_layout(uv_timer_t *timer)
{
    const struct panes *panes = timer->data;
    save(panes, "layout.json", PACK(stored_layout, panes->layout));
}

void panes_set_layout(struct panes *panes, json_t *layout)
{
    json_decref(panes->layout);
    panes->layout = json_incref(layout);
    loop_soon(panes->layout_timer, save_layout, LAYOUT_DELAY_MS);
    core_changed(panes->core);
}

void panes_flush(struct panes *panes)
{
    if (uv_is_active((uv_handle_t *)panes->save_timer))
        panes_save(panes);
    if (uv_is_active((uv_handle_t *)panes->layout_timer))
        save_layout(panes->layout_timer);
}
