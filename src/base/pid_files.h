/*
 * A file for each program that the server is running, so that after a crash the next server can
 * kill them before it touches what they were working on.
 */
#pragma once

#include <stdbool.h>
#include <uv.h>

/*
 * Ends the programs that `folder` lists, waiting for that, and then lists this loop's there.
 * It uses the loop's `data` until pid_files_close().
 */
void pid_files_open(uv_loop_t *loop, const char *folder);
void pid_files_close(uv_loop_t *loop);

/* Both do nothing on a loop that keeps no such files. `pid` leads a process group. */
void pid_files_add(uv_loop_t *loop, int pid, bool must_finish);
void pid_files_remove(uv_loop_t *loop, int pid);
