#include "guest/display.h"

#include "base/file.h"
#include "guest/provision.h"

#include <unistd.h>

/* It stays in a copy of the branch that has no display, and then does nothing. */
static const char profile[] =
    "if [ -S " DISPLAY_FOLDER "/" DISPLAY_WAYLAND " ]; then\n"
    "    export WAYLAND_DISPLAY=" DISPLAY_FOLDER "/" DISPLAY_WAYLAND "\n"
    "    export PIPEWIRE_RUNTIME_DIR=" DISPLAY_FOLDER "\n"
    "    export XDG_SESSION_TYPE=wayland QT_QPA_PLATFORM=wayland\n"
    "    export MOZ_ENABLE_WAYLAND=1 ELECTRON_OZONE_PLATFORM_HINT=wayland\n"
    "fi\n";

void display_offer(const char *runtime_folder)
{
    if (!file_exists(DISPLAY_FOLDER))
        return;
    provision_file("/etc/profile.d/coppice-display.sh", profile);
    EACH_OF (name, DISPLAY_WAYLAND, DISPLAY_PIPEWIRE) {
        AUTO_FREE char *socket = mem_printf(DISPLAY_FOLDER "/%s", *name);
        AUTO_FREE char *usual = mem_printf("%s/%s", runtime_folder, *name);
        if (file_exists(socket) && symlink(socket, usual) < 0)
            return;
    }
}
