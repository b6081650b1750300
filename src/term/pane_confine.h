/* The seccomp filter of a pane process, which parses hostile output. */
#pragma once

#include "base/error.h"

/*
 * From here on the process can use only its memory and the descriptors that it has or is sent.
 * It cannot make its history's file larger than the limit. Every other system call fails with
 * ENOSYS, as on an older kernel. Call it before setting up any library: each then finds out what it
 * may use, and does without the rest.
 */
bool pane_confine(struct error *error);
