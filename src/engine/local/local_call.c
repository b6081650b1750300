/* The server's side of the engine's subprocesses. */
#include "engine/local/local.h"

#include "base/record.h"

struct subprocess {
    struct local *local;
    local_done_fn *done;
    void *user;
};

static void on_done(void *user, struct proc_result *result)
{
    AUTO_FREE struct subprocess *call = user;
    json_auto_t *answer = json_loads(buf_text(&result->out), 0, NULL);
    AUTO_ERROR struct error error = {0};
    if (json_object_get(answer, "error"))
        record_unpack_error(json_object_get(answer, "error"), &error);
    else if (result->status)
        proc_error(result, "the embedded engine failed", &error);
    call->local->subprocesses--;
    call->done(call->user, answer, error.message ? &error : NULL);
}

struct proc *local_call(struct local *local, const char *verb, const char *const *args,
                        local_done_fn *done, void *user)
{
    static const struct proc_events events = {.done = on_done};
    AUTO_STRV struct strv argv = STRV_OF(PROC_SELF, "__engine", verb, local->store);
    strv_extend(&argv, args);
    struct subprocess *call = mem_alloc(sizeof *call);
    *call = (struct subprocess){local, done, user};
    local->subprocesses++;
    return proc_start(local->loop,
                      &(struct proc_spec){strv_list(&argv), .file = local->paths->engine}, &events,
                      call);
}

void local_end_wait(void *wait, const json_t *result UNUSED, const struct error *error)
{
    job_wait_done(wait, error);
}
