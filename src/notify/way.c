#include "notify/way.h"

#include "base/config.h"
#include "base/file.h"
#include "base/log.h"
#include "base/proc.h"
#include "base/text.h"

#define PROGRAM "notify-send"
#define WAYS LIST("auto", "desktop", "terminal", "off")

enum { BURST = 10, COST_MS = 5000 };

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

/* A lone word is a command only if it is a program's name, so that a misspelt way is an error. */
static bool is_command(const struct yaml_node *node)
{
    if (!node || node->kind != YAML_SCALAR)
        return !yaml_is_absent(node);
    if (yaml_read_choice(node, WAYS, &(int){0}, NULL) || yaml_read_bool(node, &(bool){0}, NULL))
        return false;
    AUTO_FREE char *program = file_find_program(node->text);
    return program || strpbrk(node->text, " /");
}

/* Text is for a shell; a list is a program and its arguments. */
static bool read_command(const struct yaml_node *node, struct strv *argv, struct error *error)
{
    if (node && node->kind == YAML_SCALAR)
        STRV_ADD(argv, "sh", "-c");
    if (!yaml_read_texts(node, argv, error))
        return false;
    if (argv->count && text_starts(argv->items[0], "~/")) {
        AUTO_FREE char *path = mem_printf("%s%s", paths_home(), argv->items[0] + 1);
        mem_replace(&argv->items[0], path);
    }
    return true;
}

static bool read_setting(const struct paths *paths, int *way, struct strv *argv,
                         struct error *error)
{
    const struct yaml_node *node;
    if (!config_read(paths, "notify", &node, error))
        return false;
    if (node && node->kind == YAML_MAP)
        return yaml_only_keys(node, LIST("command", "also"), error) &&
               yaml_read_choice(yaml_get(node, "also"), WAYS, way, error) &&
               read_command(yaml_get(node, "command"), argv, error);
    return is_command(node) ? read_command(node, argv, error)
                            : yaml_read_choice(node, WAYS, way, error);
}

bool notify_check(const struct paths *paths, struct error *error)
{
    AUTO_STRV struct strv argv = {0};
    return read_setting(paths, &(int){0}, &argv, error);
}

enum notify_way notify_way(const struct paths *paths)
{
    AUTO_FREE char *program = file_find_program(PROGRAM);
    AUTO_STRV struct strv argv = {0};
    int way = NOTIFY_AUTO;
    read_setting(paths, &way, &argv, NULL);
    if (way == NOTIFY_TERMINAL || way == NOTIFY_OFF)
        return way;
    bool wanted = way == NOTIFY_DESKTOP || is_set("WAYLAND_DISPLAY") || is_set("DISPLAY");
    return wanted && program ? NOTIFY_DESKTOP : NOTIFY_TERMINAL;
}

struct strv notify_command(const struct paths *paths)
{
    AUTO_ERROR struct error error = {0};
    struct strv argv = {0};
    if (!read_setting(paths, &(int){0}, &argv, &error)) {
        log_line("%s", error.message);
        strv_free(&argv);
    }
    return argv;
}

bool notify_afford(uint64_t *debt, uint64_t now_ms)
{
    uint64_t paid_by = MAX(*debt, now_ms) + COST_MS;
    if (paid_by > now_ms + (uint64_t)BURST * COST_MS)
        return false;
    *debt = paid_by;
    return true;
}

/* Many desktops read a notification's body as markup, in which a guest could hide a link. */
void notify_desktop(uv_loop_t *loop, const char *place, const char *text)
{
    AUTO_BUF struct buf body = {0};
    for (const char *c = text; *c; c++) {
        const char *escape = *c == '<' ? "&lt;" : *c == '&' ? "&amp;" : *c == '\\' ? "\\\\" : NULL;
        buf_add(&body, text_or(escape, c), escape ? strlen(escape) : 1);
    }
    proc_detach(
        loop,
        &(struct proc_spec){LIST(PROGRAM, "--app-name=Coppice", "--", place, buf_text(&body))},
        NULL, NULL);
}
