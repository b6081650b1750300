/* Confinement for the process that parses a guest's terminal output. */
#pragma once

#include <stdbool.h>

/*
 * From here on the process can use the descriptors that it has or is sent, and get memory. It can
 * open, connect to, run and signal nothing: any such attempt kills it.
 */
bool pane_confine(void);
