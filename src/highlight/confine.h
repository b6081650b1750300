/*
 * Runs a program of the host's as a filter for hostile text. It needs seccomp alone: no privilege,
 * namespace or Landlock, so it is the same on every kernel.
 *
 * From its start the program cannot write to a file, use a socket, start a process or signal one.
 * It can open files to read, as its loader must. So it gets one byte of input, and when it has read
 * that, its limit of descriptors is set to 0, which it cannot raise. Only then does the rest
 * follow. What is left to it is to learn whether a path exists, with its size and times.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"

enum { CONFINE_CPU_SECONDS = 10, CONFINE_SECONDS = 60, CONFINE_MEMORY = 1 << 30 };

/*
 * Waits for the program, whose output is our stdout. argv[0] is its path. Call it in a process
 * that does nothing else: when time is up, both are killed.
 */
bool confine_filter(const char *const *argv, const char *const *env, const struct buf *input,
                    struct error *error);
