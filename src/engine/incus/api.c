#include "engine/incus/api.h"

#include "base/record.h"
#include "base/text.h"

#define WHEN_ONLINE "Try again when `coppice host list` shows it online."

enum { SUCCESS = 200, FAILURE = 400 };

struct api_exchange {
    struct incus_channel *channel;
    struct job *job;
    struct api_request request;
    char *what, *target, *file;
    struct strv headers;
    char *operation; /* the id of the one that is still running */
    struct rest_call *call;
    struct job_wait *wait;
};

static void free_exchange(struct api_exchange *exchange)
{
    json_decref(exchange->request.body);
    free(exchange->what);
    free(exchange->target);
    free(exchange->file);
    free(exchange->operation);
    strv_free(&exchange->headers);
}

char *api_escape(const char *text)
{
    struct buf escaped = {0};
    text_add_escaped(&escaped, text_or(text, ""), "");
    return buf_take(&escaped);
}

static PRINTF(2, 0) char *make_target(const char *project, const char *path, va_list args)
{
    struct buf target = {0};
    buf_add_text(&target, "/1.0");
    buf_vprintf(&target, path, args);
    AUTO_FREE char *escaped = api_escape(project);
    if (project)
        buf_printf(&target, "%cproject=%s", strchr(target.data, '?') ? '&' : '?', escaped);
    return buf_take(&target);
}

char *api_target(const struct incus_channel *channel, const char *path, ...)
{
    va_list args;
    va_start(args, path);
    char *target = make_target(record_text(channel->settings, "project"), path, args);
    va_end(args);
    return target;
}

void api_reply_free(struct api_reply *reply)
{
    json_decref(reply->metadata);
    free(reply->etag);
    free(reply->reason);
    *reply = (struct api_reply){0};
}

static void refuse(struct api_exchange *exchange, long status, const char *text,
                   struct error *error)
{
    AUTO_FREE char *reason = text_safe(text, TEXT_ONE_LINE);
    struct api_reply *reply = exchange->request.reply;
    mem_replace(&exchange->operation, NULL);
    if (exchange->request.tolerated != HTTP_ANY && exchange->request.tolerated != status) {
        error_set(error, error_remedy_for(reason), "Incus says: %.1000s", reason);
    } else if (reply) {
        reply->refusal = status;
        mem_replace(&reply->reason, reason);
    }
}

static void read_answer(struct api_exchange *exchange, const struct rest_response *response,
                        struct error *error)
{
    json_auto_t *answer = json_loadb(buf_text(&response->body), response->body.length, 0, NULL);
    json_t *metadata = json_object_get(answer, "metadata");
    const char *type = record_text(answer, "type");
    struct api_reply *reply = exchange->request.reply;
    bool operation = exchange->operation || text_equal(type, "async");
    int64_t outcome = operation ? record_int(metadata, "status_code") : SUCCESS;
    if (reply) {
        api_reply_free(reply);
        *reply = (struct api_reply){json_incref(metadata), mem_strdup(response->etag)};
    }
    mem_replace(&exchange->operation, NULL);
    if (!type)
        error_set(error, "Check the host's address.", "the answer (HTTP %ld) is not Incus's",
                  response->status);
    else if (text_equal(type, "error"))
        refuse(exchange, record_int(answer, "error_code"), record_text_or(answer, "error", ""),
               error);
    else if (outcome >= FAILURE)
        refuse(exchange, outcome, record_text_or(metadata, "err", ""), error);
    else if (outcome != SUCCESS && !exchange->request.runs_on)
        exchange->operation = api_escape(record_text(metadata, "id"));
}

static void fail(const struct api_exchange *exchange, struct error *error)
{
    error_prefix(error, "%s on %s", exchange->what, exchange->channel->host);
}

static void on_done(void *user, const struct rest_response *response)
{
    struct api_exchange *exchange = user;
    AUTO_ERROR struct error error = {0};
    if (response->error.message)
        error_set(&error, WHEN_ONLINE, "%s", response->error.message);
    else
        read_answer(exchange, response, &error);
    if (error.message)
        fail(exchange, &error);
    if (exchange->file)
        job_progress(exchange->job, -1);
    job_wait_done(exchange->wait, &error);
}

static void on_progress(void *user, double fraction)
{
    job_progress(((struct api_exchange *)user)->job, fraction);
}

static void cancel(void *user)
{
    struct api_exchange *exchange = user;
    rest_cancel(exchange->call);
    job_wait_done(exchange->wait, NULL);
}

static void send_request(struct api_exchange *exchange, struct rest_request request)
{
    static const struct rest_events events = {on_done, on_progress};
    struct error *error = job_error(exchange->job);
    const struct incus_channel *channel = exchange->channel;
    exchange->call =
        channel->rest ? rest_send(channel->rest, &request, &events, exchange, error) : NULL;
    if (!channel->rest)
        error_set(error, WHEN_ONLINE, "the connection was lost");
    if (exchange->call)
        exchange->wait = job_wait(exchange->job, cancel, exchange);
    else
        fail(exchange, error);
}

static void ask(struct job *job UNUSED, struct api_exchange *exchange)
{
    const struct api_request *request = &exchange->request;
    AUTO_FREE char *text = request->body ? json_dumps(request->body, JSON_COMPACT) : NULL;
    strv_printf(&exchange->headers, "Content-Type: application/%s",
                request->bytes || exchange->file ? "octet-stream" : "json");
    send_request(exchange,
                 (struct rest_request){text_or(request->method, "GET"), exchange->target,
                                       strv_list(&exchange->headers), text_or(text, request->bytes),
                                       text ? strlen(text) : request->length, exchange->file,
                                       .untimed = exchange->file});
}

/* Gives no timeout, since versions of Incus answer differently at one. A dead host fails it. */
static void await_operation(struct job *job, struct api_exchange *exchange)
{
    if (!exchange->operation)
        return;
    AUTO_FREE char *target =
        api_target(exchange->channel, "/operations/%s/wait", exchange->operation);
    send_request(exchange, (struct rest_request){"GET", target, .untimed = true});
    job_repeat(job);
}

ROUTINE(api_call_steps, struct api_exchange, .steps = {{NULL, ask}, {NULL, await_operation}},
        .free_state = free_exchange);

void api_call(struct incus_channel *channel, struct job *job, struct api_request request,
              const char *path, ...)
{
    va_list args;
    va_start(args, path);
    struct api_exchange *exchange = api_call_steps(job, (struct api_exchange){0});
    *exchange = (struct api_exchange){
        channel,
        job,
        request,
        mem_strdup(request.what),
        make_target(request.outside_project ? NULL : record_text(channel->settings, "project"),
                    path, args),
        mem_strdup(request.file)};
    va_end(args);
    strv_extend(&exchange->headers, request.headers);
}

void api_undo_setup(struct incus_channel *channel, struct job *job, const json_t *made,
                    const char *project)
{
    struct api_request request = {"cannot clear up", "DELETE", .tolerated = HTTP_ANY,
                                  .outside_project = true};
    AUTO_FREE char *escaped = api_escape(project);
    AUTO_FREE char *certificate = api_escape(record_text(made, "trusted_as"));
    /* Incus refuses if the project has come to hold anything else. */
    if (record_bool(made, "made_project"))
        api_call(channel, job, request, "/projects/%s", escaped);
    if (*certificate)
        api_call(channel, job, request, "/certificates/%s", certificate);
}
