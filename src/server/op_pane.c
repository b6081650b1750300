/* Operations on panes. Dashboards also talk to pane processes directly. */
#include "server/operations.h"

#include "base/record.h"
#include "base/text.h"
#include "server/paste.h"

static struct pane *request_pane(struct request *request)
{
    return panes_find(request->server->panes, (int)record_int(request->args, "pane"),
                      &request->error);
}

/* The pane is found by id when the step runs, since it may have gone by then. */
struct pane_work {
    struct panes *panes;
    int id;
    void (*run)(struct job *job, struct pane *pane, const struct pane_work *work);
    bool flag;
};

static void run_pane_work(struct job *job, void *state)
{
    const struct pane_work *work = state;
    struct pane *pane = panes_find(work->panes, work->id, job_error(job));
    if (pane)
        work->run(job, pane, work);
}

static void follow_pane(struct request *request, struct pane_work work)
{
    static const struct step steps[] = {{NULL, run_pane_work}, {0}};
    static const struct routine routine = {sizeof work, steps};
    struct job *job = job_new(request->server->core.jobs, NULL, NULL, NULL);
    *(struct pane_work *)job_call(job, &routine) = work;
    request->cancels_job = true;
    request_follow(request, job);
}

static void await(struct job *job, struct pane *pane, const struct pane_work *work)
{
    pane_await(pane, job, work->flag);
}

/*
 * With "host" instead of "branch", a pane on the host, with the variables in "env". "like" names a
 * pane whose folder to start in, if it is in the same place. With "wait", the answer comes once the
 * program has started.
 */
static void op_new(struct request *request)
{
    const json_t *args = request->args;
    struct panes *panes = request->server->panes;
    struct branch *branch = record_bool(args, "host") ? NULL : request_branch(request);
    if (request->error.message)
        return;
    AUTO_STRV struct strv argv = {0};
    record_unpack_list(json_object_get(args, "argv"), &argv);
    AUTO_STRV struct strv env = {0};
    if (!branch)
        record_unpack_list(json_object_get(args, "env"), &env);
    AUTO_FREE char *cwd = record_unpack_bytes(json_object_get(args, "cwd"));
    struct pane wanted = {.branch_id = branch ? branch->id : NULL,
                          .argv = argv,
                          .env = env,
                          .cwd = cwd,
                          .cols = pane_size(args, "cols", 80),
                          .rows = pane_size(args, "rows", 24),
                          .closes = record_bool(args, "closes")};
    const struct pane *like = panes_find(panes, (int)record_int(args, "like"), NULL);
    if (like && like->cwd && text_equal(like->branch_id, wanted.branch_id))
        wanted.cwd = like->cwd;
    struct pane *pane = pane_create(panes, &wanted, &request->error);
    if (pane && branch && !record_bool(args, "wait"))
        operation_when_usable(branch, true);
    if (pane && record_bool(args, "wait"))
        follow_pane(request, (struct pane_work){panes, pane->id, await, false});
    else if (pane)
        request_reply(request, json_pack("{so}", "pane", pane_describe(pane)));
}

static void op_list(struct request *request)
{
    request_reply(request, json_pack("{so}", "panes", panes_describe(request->server->panes)));
}

static void op_wait(struct request *request)
{
    const struct pane *pane = request_pane(request);
    if (pane)
        follow_pane(request, (struct pane_work){pane->panes, pane->id, await, true});
}

static void send_input(struct pane *pane, const json_t *args)
{
    AUTO_BUF struct buf text = {0};
    record_unpack_data(json_object_get(args, "text"), &text);
    struct input_event paste = {INPUT_PASTE, .paste = text.data, .paste_length = text.length};
    if (record_bool(args, "paste"))
        pane_client_input(pane->client, &paste);
    else
        pane_client_type(pane->client, paste.paste, paste.paste_length);
    const json_t *keys = json_object_get(args, "keys");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        struct input_event event = {INPUT_KEY};
        const char *name = json_string_value(json_array_get(keys, i));
        if (name && key_parse(name, &event.key))
            pane_client_input(pane->client, &event);
    }
}

struct sending {
    struct panes *panes;
    json_t *args;
};

static struct pane *receiver(struct job *job, const struct sending *sending)
{
    return panes_find(sending->panes, (int)record_int(sending->args, "pane"), job_error(job));
}

/* A new server has yet to reach a branch on another host, whose panes run all the same. */
static void await_link(struct job *job, void *state)
{
    const struct pane *pane = receiver(job, state);
    struct branch *branch = pane && !pane->exited ? pane_branch(pane) : NULL;
    if (branch && !branch_is_stopped(branch))
        branch_await(branch, job, BRANCH_USABLE);
}

static void send_late(struct job *job, void *state)
{
    const struct sending *sending = state;
    struct pane *pane = receiver(job, sending);
    if (pane && pane_takes_input(pane, job_error(job)))
        send_input(pane, sending->args);
}

static void free_sending(void *state)
{
    json_decref(((struct sending *)state)->args);
}

static void op_send(struct request *request)
{
    static const struct step steps[] = {{NULL, await_link}, {NULL, send_late}, {0}};
    static const struct routine routine = {sizeof(struct sending), steps,
                                           .free_state = free_sending};
    struct pane *pane = request_pane(request);
    if (pane && pane_takes_input(pane, NULL)) {
        send_input(pane, request->args);
        request_reply(request, NULL);
    } else if (pane) {
        struct job *job = job_new(request->server->core.jobs, NULL, NULL, NULL);
        *(struct sending *)job_call(job, &routine) =
            (struct sending){pane->panes, json_incref(request->args)};
        request->cancels_job = true;
        request_follow(request, job);
    }
}

static void op_paste(struct request *request)
{
    struct pane *pane = request_pane(request);
    request->cancels_job = true;
    if (pane)
        request_follow(request, paste_job(pane, request->args, &request->error));
}

struct capture {
    struct job *job;
    struct job_wait *wait; /* NULL once cancelled: a stuck pane may never answer */
};

static void on_captured(void *user, const char *text)
{
    AUTO_FREE struct capture *capture = user;
    AUTO_ERROR struct error error = {0};
    if (!capture->wait)
        return;
    if (text)
        job_result(capture->job, "text", json_string(text));
    else
        error_set(&error, "Try again.", "the pane went away");
    job_wait_done(capture->wait, &error);
}

static void on_capture_cancelled(void *user)
{
    struct capture *capture = user;
    job_wait_done(capture->wait, NULL);
    capture->wait = NULL;
}

static void capture_text(struct job *job, struct pane *pane, const struct pane_work *work)
{
    if (!pane_has_process(pane, job_error(job)))
        return;
    struct capture *capture = mem_alloc(sizeof *capture);
    *capture = (struct capture){job, job_wait(job, on_capture_cancelled, capture)};
    pane_client_ask(pane->client, work->flag ? PANE_ASK_HISTORY : PANE_ASK_SCREEN, on_captured,
                    capture);
}

static void op_capture(struct request *request)
{
    const struct pane *pane = request_pane(request);
    if (pane)
        follow_pane(request, (struct pane_work){pane->panes, pane->id, capture_text,
                                                record_bool(request->args, "history")});
}

static void op_kill(struct request *request)
{
    struct pane *pane = request_pane(request);
    if (pane) {
        pane_kill(pane);
        request_reply(request, NULL);
    }
}

static void op_restart(struct request *request)
{
    struct pane *pane = request_pane(request);
    if (!pane)
        return;
    struct branch *branch = pane_branch(pane);
    if (branch)
        operation_when_usable(branch, true);
    pane_restart(pane, NULL);
    request_reply(request, NULL);
}

static void op_seen(struct request *request)
{
    struct pane *pane = request_pane(request);
    if (pane) {
        pane->unseen = false;
        core_changed(&request->server->core);
        request_reply(request, NULL);
    }
}

const struct operation pane_operations[] = {
    {"pane.new", op_new},         {"pane.list", op_list},
    {"pane.wait", op_wait},       {"pane.send", op_send},
    {"pane.capture", op_capture}, {"pane.kill", op_kill},
    {"pane.restart", op_restart}, {"pane.seen", op_seen},
    {"pane.paste", op_paste},     {0},
};
