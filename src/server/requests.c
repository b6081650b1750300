/* Requests about the server itself, its state and its jobs. */
#include "base/record.h"
#include "control/messages.h"
#include "control/protocol.h"
#include "server/client.h"
#include "server/doctor.h"
#include "server/events.h"
#include "server/question.h"
#include "server/server.h"

#include <unistd.h>

static void status(struct request *request)
{
    struct core *core = request->core;
    json_auto_t *state = events_describe(core);
    AUTO_FREE char *socket = control_socket_path(core->paths);
    request_reply(request,
                  json_pack("{ss si ss si sI si si so sO}", "status", "running", "pid", getpid(),
                            "version", PACKAGE_VERSION, "protocol", CONTROL_VERSION, "uptime",
                            (json_int_t)(time(NULL) - core->started), "branches",
                            (int)json_array_size(json_object_get(state, "branches")), "jobs",
                            (int)jobs_unfinished(core->jobs, NULL), "socket",
                            record_pack_bytes(socket), "spares", json_object_get(state, "spares")));
}

static void stop(struct request *request)
{
    struct server *server = request->core->server;
    request_reply(request, NULL);
    server_stop(server);
}

static json_t *pack_usage(struct core *core, const struct usage_request *args)
{
    return events_describe_usage(core, args->samples > 0 ? args->samples : HISTORY_LENGTH);
}

static void subscribe(struct request *request)
{
    PARSED(usage_request, args, request->args);
    struct core *core = request->core;
    client_subscribe(request->client, true);
    mem_replace(&request->client->folder, args.folder);
    events_forget_projects(core);
    json_t *state = events_describe(core);
    events_add_project(core, state, args.folder);
    request_reply(request, json_pack("{so so}", "state", state, "usage", pack_usage(core, &args)));
}

static void usage(struct request *request)
{
    PARSED(usage_request, args, request->args);
    const struct branch *branch = branch_by_id(request->core, args.id);
    if (branch)
        request_reply(request, json_pack("{s{so}}", "usage", args.id,
                                         history_pack(&branch->history, HISTORY_LENGTH)));
    else
        request_reply(
            request, args.id ? NULL : json_pack("{so}", "usage", pack_usage(request->core, &args)));
}

static void withdraw(struct request *request)
{
    PARSED(request_envelope, args, request->args);
    client_withdraw(request->client, args.id);
    request_reply(request, NULL);
}

static void doctor(struct request *request)
{
    request_follow(request, doctor_start(request->core));
}

static void check_config(struct request *request)
{
    AUTO_STRV struct strv warnings = {0};
    if (doctor_check_config_keys(request->core, &warnings, &request->error))
        request_reply(request,
                      json_pack("{so}", "warnings", record_pack_list(strv_list(&warnings))));
}

static struct job *find_job(struct request *request)
{
    PARSED(job_request, args, request->args);
    struct job *job = jobs_find(request->core->jobs, args.job);
    if (!job)
        error_set(&request->error, NULL, "there is no job %d", args.job);
    return job;
}

static void show_log(struct request *request)
{
    const struct job *job = find_job(request);
    if (job)
        request_reply(request, json_pack("{ss}", "log", buf_text(&job_info(job)->log)));
}

static void cancel(struct request *request)
{
    struct job *job = find_job(request);
    if (job) {
        job_cancel(job, "it was cancelled");
        request_reply(request, NULL);
    }
}

const struct feature server_feature = {
    REQUESTS({"server.status", status}, {"server.stop", stop}, {"subscribe", subscribe},
             {"usage", usage}, {"withdraw", withdraw}, {"doctor", doctor},
             {"config.check", check_config}, {"job.log", show_log}, {"job.cancel", cancel},
             {"job.answer", question_answer}),
    CONFIG_KEYS({"version"}, /* and the dashboard's: */ {"theme"}, {"keymap"}, {"copy-keys"}),
};
