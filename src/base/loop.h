/* libuv handles on the heap, so that their owner can go away without a close callback. */
#pragma once

#include <uv.h>

/* The handle's `data` is `user`. */
uv_timer_t *loop_timer(uv_loop_t *loop, void *user);
uv_poll_t *loop_watch(uv_loop_t *loop, int fd, uv_poll_cb readable, void *user);
uv_signal_t *loop_signal(uv_loop_t *loop, int number, uv_signal_cb caught, void *user);
/* Stops and frees one of those, or does nothing for NULL. A watched descriptor stays open. */
void loop_drop(void *handle);

/* Starts a one-shot timer unless it is already running. */
void loop_soon(uv_timer_t *timer, uv_timer_cb expired, uint64_t ms);
/* Forgets detached programs, waits for threads, frees dropped handles, and closes the loop. */
void loop_close(uv_loop_t *loop);
