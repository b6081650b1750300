/*
 * Stopping every branch, and bringing back those that ran.
 *
 * A branch's record says whether it is meant to run. That is set whenever it is seen running or
 * paused, and cleared only when it is stopped by name. So stopping everything, a reboot and a crash
 * all leave the same thing to go by, and nothing has to be saved on the way down.
 */
#pragma once

#include "server/feature.h"

extern const struct feature everything_feature;
