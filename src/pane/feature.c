/* Panes and their layout: the requests. */
#include "server/feature.h"
#include "base/text.h"
#include "branch/power.h"
#include "pane/paste.h"
#include "pane/trial.h"

extern const struct feature pane_feature;

struct panes *panes_of(const struct core *core)
{
    return feature_state(core, &pane_feature);
}

struct pane *request_pane(struct request *request)
{
    PARSED(pane_request, args, request->args);
    return panes_find(panes_of(request->core), args.pane, &request->error);
}

/* The pane is found by id when the step runs, since it may have gone by then. */
struct pane_work {
    struct panes *panes;
    int id;
    void (*run)(struct job *job, struct pane *pane, const struct pane_work *work);
    bool flag;
};

static void run_pane_work(struct job *job, struct pane_work *work)
{
    struct pane *pane = panes_find(work->panes, work->id, job_error(job));
    if (pane)
        work->run(job, pane, work);
}

ROUTINE(follow_pane_steps, struct pane_work, .steps = {{NULL, run_pane_work}});

static void follow_pane(struct request *request, struct pane_work work)
{
    struct job *job = job_new(request->core->jobs, NULL, NULL, NULL);
    follow_pane_steps(job, work);
    request_follow(request, job);
}

static void await(struct job *job, struct pane *pane, const struct pane_work *work)
{
    pane_await(pane, job, work->flag);
}

static void open_pane(struct request *request)
{
    PARSED(new_pane_request, args, request->args);
    struct panes *panes = panes_of(request->core);
    struct branch *branch = args.host ? NULL : request_branch(request);
    if (request->error.message)
        return;
    struct pane wanted = {.branch_id = branch ? branch->id : NULL,
                          .argv = args.argv,
                          .env = branch ? (struct strv){0} : args.env,
                          .cwd = (char *)args.cwd,
                          .cols = pane_size(args.cols, 80),
                          .rows = pane_size(args.rows, 24),
                          .closes = args.closes};
    if (branch && args.in_subfolder && !args.cwd)
        wanted.cwd = branch->subfolder;
    const struct pane *like = panes_find(panes, args.like, NULL);
    if (like && like->cwd && text_equal(like->branch_id, wanted.branch_id))
        wanted.cwd = like->cwd;
    struct pane *pane = pane_create(panes, &wanted, &request->error);
    if (pane && branch && !args.wait)
        power_when_usable(branch, true);
    if (pane && args.wait)
        follow_pane(request, (struct pane_work){panes, pane->id, await, false});
    else if (pane)
        request_reply(request, json_pack("{so}", "pane", pane_describe(pane)));
}

static void list(struct request *request)
{
    request_reply(request, json_pack("{so}", "panes", panes_describe(panes_of(request->core))));
}

static void await_exit(struct request *request)
{
    const struct pane *pane = request_pane(request);
    if (pane)
        follow_pane(request, (struct pane_work){pane->panes, pane->id, await, true});
}

static void send_input(struct pane *pane, const struct send_request *args)
{
    struct input_event paste = {INPUT_PASTE, .paste = args->text.data,
                                .paste_length = args->text.length};
    if (args->paste)
        pane_client_input(pane->client, &paste);
    else
        pane_client_type(pane->client, paste.paste, paste.paste_length);
    for (size_t i = 0; i < args->keys.count; i++) {
        struct input_event event = {INPUT_KEY};
        if (key_parse(args->keys.items[i], &event.key))
            pane_client_input(pane->client, &event);
    }
}

struct sending {
    struct panes *panes;
    struct send_request args;
    struct error ignored;
};

static struct pane *receiver(struct job *job, const struct sending *sending)
{
    return panes_find(sending->panes, sending->args.pane, job_error(job));
}

/* A new server has yet to reach a branch on another host, whose panes run all the same. */
static void await_link(struct job *job, struct sending *sending)
{
    const struct pane *pane = receiver(job, sending);
    struct branch *branch = pane && !pane->exited ? pane_branch(pane) : NULL;
    if (branch && !branch_is_stopped(branch))
        branch_await(branch, job, BRANCH_USABLE);
}

static struct job *awaited_by(const struct pane *pane)
{
    struct job *awaited = pane ? jobs_find(pane->panes->core->jobs, pane->awaited_job) : NULL;
    return awaited && job_info(awaited)->status < JOB_DONE ? awaited : NULL;
}

static void await_job(struct job *job, struct sending *sending)
{
    struct job *awaited = awaited_by(receiver(job, sending));
    if (awaited)
        job_await(job, awaited);
}

SUBROUTINE(await_job_steps, struct sending, .steps = {{NULL, await_job}});

static void await_job_briefly(struct job *job, struct sending *sending)
{
    enum { MOST_SECONDS = 30 };
    await_job_steps(
        job_child(job, (struct child_job){.seconds = MOST_SECONDS, .failure = &sending->ignored}),
        sending);
}

static void send_late(struct job *job, struct sending *sending)
{
    struct pane *pane = receiver(job, sending);
    if (pane && pane_takes_input(pane, job_error(job)))
        send_input(pane, &sending->args);
}

ROUTINE(send_late_steps, struct sending,
        .steps = {{NULL, await_job_briefly}, {NULL, await_link}, {NULL, send_late}},
        .owns = {STRUCT(args, send_request), FIELD(ignored)});

static void send_to_pane(struct request *request)
{
    PARSED(send_request, args, request->args);
    struct pane *pane = request_pane(request);
    if (pane && pane_takes_input(pane, NULL) && !awaited_by(pane)) {
        send_input(pane, &args);
        request_reply(request, NULL);
    } else if (pane) {
        struct job *job = job_new(request->core->jobs, NULL, NULL, NULL);
        send_late_steps(job, (struct sending){pane->panes, send_request_read(request->args)});
        request_follow(request, job);
    }
}

static void paste_files(struct request *request)
{
    PARSED(paste_request, args, request->args);
    struct pane *pane = request_pane(request);
    if (pane)
        request_follow(request, paste_job(pane, &args, &request->error));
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

static void capture_pane(struct request *request)
{
    PARSED(pane_request, args, request->args);
    const struct pane *pane = request_pane(request);
    if (pane)
        follow_pane(request, (struct pane_work){pane->panes, pane->id, capture_text, args.history});
}

static void kill_pane(struct request *request)
{
    struct pane *pane = request_pane(request);
    if (pane) {
        pane_kill(pane);
        request_reply(request, NULL);
    }
}

static void restart(struct request *request)
{
    struct pane *pane = request_pane(request);
    if (!pane)
        return;
    struct branch *branch = pane_branch(pane);
    if (branch)
        power_when_usable(branch, true);
    pane_restart(pane, NULL);
    request_reply(request, NULL);
}

static void mark_seen(struct request *request)
{
    struct pane *pane = request_pane(request);
    if (pane) {
        pane->unseen = false;
        core_changed(request->core);
        request_reply(request, NULL);
    }
}

static void set_layout(struct request *request)
{
    PARSED(stored_layout, args, request->args);
    panes_set_layout(panes_of(request->core), args.layout);
    request_reply(request, NULL);
}

static void describe(struct core *core, json_t *state)
{
    json_object_update_new(state, json_pack("{so sO?}", "panes", panes_describe(panes_of(core)),
                                            "layout", panes_of(core)->layout));
}

const struct feature pane_feature = {
    REQUESTS({"pane.new", open_pane, REQUEST_FOR_CLIENT}, {"pane.list", list},
             {"pane.wait", await_exit, REQUEST_FOR_CLIENT},
             {"pane.send", send_to_pane, REQUEST_FOR_CLIENT},
             {"pane.capture", capture_pane, REQUEST_FOR_CLIENT}, {"pane.kill", kill_pane},
             {"pane.restart", restart}, {"pane.seen", mark_seen},
             {"pane.paste", paste_files, REQUEST_FOR_CLIENT}, {"layout.set", set_layout}),
    CONFIG_KEYS({"history-lines"}),
    .check = pane_trial_check,
    .state_size = sizeof(struct panes),
    .open = panes_open,
    .close = panes_close,
    .branch_changed = panes_branch_changed,
    .branch_removed = panes_branch_removed,
    .describe = describe,
};
