/* The server's side of the layers: cloning machines, and having the layers tidied. */
#include "engine/local/local.h"

#include "base/file.h"
#include "base/log.h"
#include "engine/local/layers/clone.h"

struct local_clone {
    struct local *local;
    struct layer_clone request;
    struct proc *proc;
};

bool copies_have_layers(const struct local *local)
{
    AUTO_FREE char *folder = mem_printf("%s/layers", local->store);
    return file_exists(folder);
}

static void on_tidied(void *user, const json_t *result UNUSED, const struct error *error)
{
    struct local *local = user;
    local->tidying = NULL;
    if (error && local->opened)
        log_line("cannot tidy the layers: %s", error->message);
    if (local->tidy_again)
        copies_tidy(local);
}

void copies_tidy(struct local *local)
{
    local->tidy_again = local->tidying;
    if (!local->tidying && local->opened && copies_have_layers(local))
        local->tidying = local_call(local, "tidy", NULL, on_tidied, local);
}

static void cancel_clone(void *user)
{
    proc_stop(((struct local_clone *)user)->proc);
}

static void run_clone(struct job *job, struct local_clone *clone)
{
    struct layer_clone *request = &clone->request;
    struct running *running = running_find(clone->local, request->source);
    if (running) {
        request->cgroups = cgroups_pack(&running->cgroups);
        request->paused = cgroups_are_frozen(&running->cgroups);
        if (!request->paused && !running_begin_copy(running, job_error(job)))
            return;
    }
    json_auto_t *packed = layer_clone_write(request);
    AUTO_FREE char *text = json_dumps(packed, JSON_COMPACT);
    clone->proc = local_call(clone->local, "clone", LIST(text), local_end_wait,
                             job_wait(job, cancel_clone, clone));
}

static void track(struct job *job UNUSED, struct local_clone *clone)
{
    if (!strchr(clone->request.id, '.'))
        usage_track(clone->local, clone->request.id);
}

static void end_clone(struct job *job UNUSED, struct local_clone *clone)
{
    struct running *running = running_find(clone->local, clone->request.source);
    if (running)
        running_end_copy(running);
    if (!clone->request.glance)
        copies_tidy(clone->local);
}

ROUTINE(clone_steps, struct local_clone, .steps = {{NULL, run_clone}, {NULL, track}},
        .finally = {{NULL, end_clone}}, .owns = {STRUCT(request, layer_clone)});

void copies_clone(struct engine *engine, struct job *job, const struct clone_request *request)
{
    clone_steps(job, (struct local_clone){local_of(engine),
                                          {mem_strdup(request->id), mem_strdup(request->source),
                                           .glance = request->glance, .most = request->most}});
}
