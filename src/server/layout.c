#include "server/layout.h"

#include "base/log.h"
#include "base/loop.h"
#include "base/record.h"
#include "server/state.h"

enum { FORMAT = 1, SAVE_DELAY_MS = 300 };

static char *layout_path(const struct server *server)
{
    return mem_printf("%s/layout.json", server->paths.data);
}

bool layout_load(struct server *server, struct error *error)
{
    AUTO_FREE char *path = layout_path(server);
    json_auto_t *saved = record_load_or_reset(path, FORMAT, error);
    server->layout = json_incref(json_object_get(saved, "layout"));
    return saved;
}

static void write_layout(uv_timer_t *timer)
{
    const struct server *server = timer->data;
    AUTO_FREE char *path = layout_path(server);
    json_auto_t *saved = json_pack("{sO?}", "layout", server->layout);
    AUTO_ERROR struct error error = {0};
    if (!record_save(path, FORMAT, saved, &error))
        log_line("%s", error.message);
}

void layout_save(struct server *server)
{
    if (uv_is_active((uv_handle_t *)server->layout_timer))
        write_layout(server->layout_timer);
}

void layout_set(struct server *server, json_t *layout)
{
    json_decref(server->layout);
    server->layout = json_incref(layout);
    loop_soon(server->layout_timer, write_layout, SAVE_DELAY_MS);
    state_changed(server);
}
