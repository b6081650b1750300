/* Where notifications go, by `notify` in config.yaml. The server and dashboards both use this. */
#pragma once

#include "base/paths.h"
#include "base/strv.h"

#include <uv.h>

/* On this computer. */
enum notify_way { NOTIFY_AUTO, NOTIFY_DESKTOP, NOTIFY_TERMINAL, NOTIFY_OFF };

bool notify_check(const struct paths *paths, struct error *error);
enum notify_way notify_way(const struct paths *paths); /* for this process; never auto */
struct strv notify_command(const struct paths *paths); /* empty for none; the caller frees it */
/* A rate limit, since a guest can fake any number of events. `debt` starts at 0. */
bool notify_afford(uint64_t *debt, uint64_t now_ms);
void notify_desktop(uv_loop_t *loop, const char *place, const char *text);
