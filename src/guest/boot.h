/* The guest's first process, until it hands over to the system's own init. */
#pragma once

#include <stdbool.h>

/* Returns only if it fails. */
int boot(bool bare);

/* The parts of boot() that attach.c needs too. */
void boot_prepare(bool bare);
int boot_supervise(int notify); /* keeps a helper running, and reaps orphans */
