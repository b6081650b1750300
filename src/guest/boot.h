/* The guest's first process, until it hands over to the system's own init. */
#pragma once

#include <stdbool.h>

/* Returns only if it fails, or when a bare system ends. */
int boot(bool bare);
