#include "server/request.h"

#include "base/record.h"
#include "base/saver.h"
#include "base/text.h"
#include "control/messages.h"
#include "control/protocol.h"
#include "server/client.h"
#include "server/events.h"
#include "server/question.h"
#include "server/server.h"

static void request_free(struct request *request)
{
    struct client *client = request->client;
    ARRAY_REMOVE_VALUE(client->requests, client->request_count, request);
    question_drop_all(request);
    json_decref(request->id);
    json_decref(request->args);
    json_decref(request->progress);
    error_clear(&request->error);
    if (request->held)
        events_changed(request->core);
    json_decref(request->held);
    free(request->destroyed_id);
    free(request);
}

static void send_reply(struct request *request, const char *key, json_t *value)
{
    json_auto_t *message = json_pack("{sO? so}", "id", request->id, key, value);
    control_write(request->client->wire, message);
}

static void request_fail(struct request *request, const struct error *error)
{
    send_reply(request, "error", record_pack_error(error));
    request_free(request);
}

static void answer(struct request *request, json_t *result)
{
    struct client *client = request->client;
    send_reply(request, "result", result);
    request_free(request);
    if (client->stream)
        client->stream->begin(client->stream_user);
}

static void await_saves(struct job *job, struct core *core)
{
    saver_await(core->saver, job);
}

SUBROUTINE(await_saves_steps, struct core, .steps = {{NULL, await_saves}});

void request_reply(struct request *request, json_t *result)
{
    result = result ? result : json_object();
    if (!saver_is_busy(request->core->saver, request->saves)) {
        answer(request, result);
        return;
    }
    request->held = result;
    request->job = job_new(request->core->jobs, NULL, NULL, NULL);
    await_saves_steps(request->job, request->core);
}

void request_report(struct request *request)
{
    const struct job_info *info = job_info(request->job);
    bool already_gone = info->status == JOB_CANCELLED && request->destroyed_id &&
                        !branch_by_id(request->core, request->destroyed_id);
    if (request->held) {
        if (info->status >= JOB_DONE)
            answer(request, json_incref(request->held));
    } else if (info->status == JOB_DONE || already_gone) {
        request_reply(request, json_incref(info->result));
    } else if (info->status > JOB_DONE) {
        request_fail(request, &info->error);
    } else {
        json_t *progress = job_progress_write_all(&(struct job_progress){
            info->id, info->step, info->progress < 0 ? -1 : (int)(info->progress * 100)});
        if (!json_equal(progress, request->progress))
            send_reply(request, "progress", json_incref(progress));
        json_decref(request->progress);
        request->progress = progress;
    }
}

void request_report_log(struct request *request, const char *line)
{
    if (request->wants_log && wire_backlog(request->client->wire) < CONTROL_BACKLOG)
        send_reply(request, "progress",
                   PACK(job_progress, job_info(request->job)->id, .log = line));
}

void request_follow(struct request *request, struct job *job)
{
    request->job = job;
    if (job)
        request_report(request);
}

struct branch *request_branch(struct request *request)
{
    PARSED(branch_request, args, request->args);
    return branch_by_name(request->core, args.branch, &request->error);
}

void request_abandon(struct request *request)
{
    if (request->job && request->cancels_job)
        job_cancel(request->job, "nobody is waiting for it");
    request_free(request);
}

struct queued_request {
    const struct request_type *type;
    struct branch *branch;
    json_t *args;
};

static void run_queued(struct job *job, struct queued_request *queued)
{
    queued->type->in_queue(job, queued->branch, queued->args);
}

ROUTINE(queued_steps, struct queued_request, .steps = {{NULL, run_queued}}, .owns = {FIELD(args)});

static void queue(struct request *request, const struct request_type *type)
{
    PARSED(branch_request, args, request->args);
    struct branch *branch = request_branch(request);
    if (!branch)
        return;
    if (type->flags & REQUEST_URGENT) {
        AUTO_FREE char *why = mem_printf("cancelled in order to %s %s", type->verb, branch->name);
        if (args.force && branch->activity != STATUS_CREATING)
            jobs_cancel(branch->core->jobs, branch->id, NULL, why);
        branch_preempt(branch, JOB_INTERRUPTIBLE, why);
    }
    struct job *job = branch_job(branch, type->verb);
    queued_steps(job, (struct queued_request){type, branch, json_incref(request->args)});
    request_follow(request, job);
}

static const struct request_type *find_type(const struct server *server, const char *name)
{
    for (const struct feature *const *feature = server->features; *feature; feature++)
        for (const struct request_type *type = (*feature)->requests; type && type->name; type++)
            if (text_equal(type->name, name))
                return type;
    return NULL;
}

static bool is_pending(const struct client *client, const struct request *request)
{
    for (size_t i = 0; i < client->request_count; i++)
        if (client->requests[i] == request)
            return true;
    return false;
}

void request_dispatch(struct client *client, const json_t *message)
{
    PARSED(request_envelope, envelope, message);
    struct core *core = &client->server->core;
    const struct request_type *type = find_type(client->server, envelope.op);
    struct request *request = mem_alloc(sizeof *request);
    *request = (struct request){core,
                                json_incref(envelope.args),
                                .cancels_job = type && type->flags & REQUEST_FOR_CLIENT,
                                .client = client,
                                json_incref(envelope.id),
                                .wants_log = record_bool(envelope.args, "log"),
                                saver_count(core->saver),
                                .attended = envelope.attended};
    ARRAY_PUSH(client->requests, client->request_count) = request;
    if (!envelope.op)
        error_set(&request->error, NULL, "a request is one line of JSON, with an \"op\"");
    else if (!type || envelope.v > CONTROL_VERSION)
        error_set(&request->error,
                  "Run `coppice server stop`, and try again. Branches and panes keep running.",
                  "the running server is an older Coppice, and cannot do \"%s\"", envelope.op);
    else if (core->stopping)
        error_set(&request->error, "Try again.", "the server is stopping");
    else if (type->handle)
        type->handle(request);
    else
        queue(request, type);
    if (is_pending(client, request) && request->error.message)
        request_fail(request, &request->error);
}
