#include "base/loop.h"

#include "base/mem.h"

uv_timer_t *loop_timer(uv_loop_t *loop, void *user)
{
    uv_timer_t *timer = mem_alloc(sizeof *timer);
    uv_timer_init(loop, timer);
    timer->data = user;
    return timer;
}

uv_poll_t *loop_watch(uv_loop_t *loop, int fd, uv_poll_cb readable, void *user)
{
    uv_poll_t *poll = mem_alloc(sizeof *poll);
    if (uv_poll_init(loop, poll, fd) < 0)
        abort(); /* a regular file: the caller's mistake */
    poll->data = user;
    uv_poll_start(poll, UV_READABLE, readable);
    return poll;
}

uv_signal_t *loop_signal(uv_loop_t *loop, int number, uv_signal_cb caught, void *user)
{
    uv_signal_t *signal = mem_alloc(sizeof *signal);
    uv_signal_init(loop, signal);
    signal->data = user;
    uv_signal_start(signal, caught, number);
    return signal;
}

static void on_closed(uv_handle_t *handle)
{
    free(handle);
}

void loop_drop(void *handle)
{
    if (handle)
        uv_close(handle, on_closed);
}

void loop_soon(uv_timer_t *timer, uv_timer_cb expired, uint64_t ms)
{
    if (!uv_is_active((uv_handle_t *)timer))
        uv_timer_start(timer, expired, ms, 0);
}

static void drop_process(uv_handle_t *handle, void *user UNUSED)
{
    if (handle->type == UV_PROCESS && !uv_is_closing(handle))
        loop_drop(handle);
}

void loop_close(uv_loop_t *loop)
{
    uv_walk(loop, drop_process, NULL);
    while (loop->active_reqs.count) /* a thread writes to its loop when it finishes */
        uv_run(loop, UV_RUN_ONCE);
    uv_run(loop, UV_RUN_NOWAIT);
    uv_loop_close(loop);
}
