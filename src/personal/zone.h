/* The user's time zone, as orders for the helper. */
#pragma once

#include "base/buf.h"

/*
 * `setting` is any value that TZ can have, or NULL for the host's zone; `folder` is TZDIR, or NULL.
 * UTC needs no orders. False if the host has no such zone, and the setting is no rule either.
 */
bool zone_order(const char *setting, const char *folder, struct buf *orders);
