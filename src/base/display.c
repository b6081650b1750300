#include "base/display.h"

#include "base/record.h"

#include <sys/stat.h>

static const char *setting(const char *variable, const char *fallback)
{
    const char *value = getenv(variable);
    return value && *value ? value : fallback;
}

static void add_socket(json_t *display, const char *key, const char *folder, const char *name)
{
    AUTO_FREE char *path = name[0] == '/' ? mem_strdup(name) : mem_printf("%s/%s", folder, name);
    struct stat status;
    if (path[0] == '/' && stat(path, &status) == 0 && S_ISSOCK(status.st_mode))
        json_object_set_new(display, key, record_pack_bytes(path));
}

json_t *display_find(void)
{
    json_t *display = json_object();
    const char *runtime = setting("XDG_RUNTIME_DIR", ".");
    add_socket(display, "wayland", runtime, setting("WAYLAND_DISPLAY", "wayland-0"));
    add_socket(display, "pipewire", setting("PIPEWIRE_RUNTIME_DIR", runtime),
               setting("PIPEWIRE_REMOTE", "pipewire-0"));
    return display;
}
