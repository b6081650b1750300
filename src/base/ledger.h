/*
 * A note on disk of the programs that a loop has running, so that whoever follows a process that
 * was killed can see them off before touching what they were working on.
 */
#pragma once

#include <stdbool.h>
#include <uv.h>

/*
 * Ends the programs that `folder` lists, waiting for that, and then lists this loop's there.
 * It uses the loop's `data` until ledger_close().
 */
void ledger_open(uv_loop_t *loop, const char *folder);
void ledger_close(uv_loop_t *loop);

/* Both do nothing on a loop without a ledger. `pid` leads a process group. */
void ledger_add(uv_loop_t *loop, int pid, bool must_finish);
void ledger_remove(uv_loop_t *loop, int pid);
