/*
 * The libraries that local.mk lists are loaded at their first call. With all that they bring
 * along they would take most of a command's start, and most of our processes use none of them.
 *
 * Callers need not know: scripts/defer lists the functions that the program calls, and
 * deferred_stubs.S defines a stub for each. Where there are no stubs, on other processors and in
 * the tests, the libraries are linked as usual. A process that changes its root, or gives up
 * opening files, must have made its first call by then.
 */
#pragma once

/* For the stubs. Like the dynamic linker, it ends the process if the function cannot be had. */
void *deferred_find(const char *library, const char *name);
