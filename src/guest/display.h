/* The host's display and sound, where the engine has given the guest their sockets. */
#pragma once

#include "link/protocol.h"

#define DISPLAY_FOLDER GUEST_RUN "/display"
#define DISPLAY_WAYLAND "wayland-0"
#define DISPLAY_PIPEWIRE "pipewire-0"

/* Makes programs find them: under their usual names in `runtime_folder`, and by variables. */
void display_offer(const char *runtime_folder);
