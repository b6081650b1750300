#include "agent/notify.h"

#include "base/config.h"
#include "base/file.h"
#include "base/proc.h"

#define PROGRAM "notify-send"

enum { BURST = 10, COST_MS = 5000 };

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

bool notify_read_way(const struct yaml_node *node, enum notify_way *way, struct error *error)
{
    int choice = NOTIFY_AUTO;
    bool ok = yaml_read_choice(node, LIST("auto", "desktop", "terminal", "off"), &choice, error);
    *way = choice;
    return ok;
}

enum notify_way notify_way(const struct paths *paths)
{
    AUTO_FREE char *program = file_find_program(PROGRAM);
    enum notify_way way;
    notify_read_way(config_read_or_log(paths, "notify"), &way, NULL);
    if (way == NOTIFY_TERMINAL || way == NOTIFY_OFF)
        return way;
    bool wanted = way == NOTIFY_DESKTOP || is_set("WAYLAND_DISPLAY") || is_set("DISPLAY");
    return wanted && program ? NOTIFY_DESKTOP : NOTIFY_TERMINAL;
}

bool notify_afford(uint64_t *debt, uint64_t now_ms)
{
    uint64_t paid_by = MAX(*debt, now_ms) + COST_MS;
    if (paid_by > now_ms + (uint64_t)BURST * COST_MS)
        return false;
    *debt = paid_by;
    return true;
}

char *notify_text(const char *agent, enum agent_state state)
{
    return mem_printf("%s %s%s", agent, state == AGENT_NEEDS_YOU ? "" : "is ",
                      agent_state_words(state));
}

void notify_desktop(uv_loop_t *loop, const char *place, const char *text)
{
    proc_detach(loop, &(struct proc_spec){LIST(PROGRAM, "--app-name=Coppice", "--", place, text)},
                NULL, NULL);
}
