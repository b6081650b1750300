/* Where this process's desktop has its Wayland and PipeWire sockets. */
#pragma once

#include <jansson.h>

/* A new object with the paths "wayland" and "pipewire", each only if a socket is there. */
json_t *display_find(void);
