/* Operations on the server itself, its state and its jobs. */
#include "server/operations.h"

#include "base/record.h"
#include "branch/branch.h"
#include "control/protocol.h"
#include "server/clean.h"
#include "server/doctor.h"
#include "server/layout.h"
#include "server/spare.h"
#include "server/state.h"

#include <unistd.h>

static void op_status(struct request *request)
{
    struct server *server = request->server;
    json_auto_t *branches = state_describe_branches(server);
    AUTO_FREE char *socket = control_socket_path(&server->paths);
    request_reply(request,
                  json_pack("{ss si ss si sI si si so si}", "status", "running", "pid", getpid(),
                            "version", PACKAGE_VERSION, "protocol", CONTROL_VERSION, "uptime",
                            (json_int_t)(time(NULL) - server->started), "branches",
                            (int)json_array_size(branches), "jobs",
                            (int)jobs_unfinished(server->core.jobs, NULL), "socket",
                            record_pack_bytes(socket), "spares", (int)spares_ready(&server->core)));
}

static void op_stop(struct request *request)
{
    struct server *server = request->server;
    request_reply(request, NULL);
    server_stop(server);
}

static json_t *pack_usage(const struct request *request)
{
    int64_t samples = record_int(request->args, "samples");
    return state_describe_usage(request->server, samples > 0 ? samples : HISTORY_LENGTH);
}

static void op_subscribe(struct request *request)
{
    struct server *server = request->server;
    request->client->subscribed = true;
    free(request->client->folder);
    request->client->folder = record_unpack_bytes(json_object_get(request->args, "folder"));
    state_forget_templates(server);
    json_t *state = state_describe(server);
    state_add_templates(server, state, request->client->folder);
    request_reply(request, json_pack("{so so}", "state", state, "usage", pack_usage(request)));
}

/* One branch's whole history or, without an "id", the last "samples" of each. */
static void op_usage(struct request *request)
{
    const char *id = record_text(request->args, "id");
    if (!id) {
        request_reply(request, json_pack("{so}", "usage", pack_usage(request)));
        return;
    }
    const struct branch *branch = branch_by_id(&request->server->core, id);
    request_reply(request, branch ? json_pack("{s{so}}", "usage", id,
                                              history_pack(&branch->history, HISTORY_LENGTH))
                                  : NULL);
}

static void op_withdraw(struct request *request)
{
    client_withdraw(request->client, json_object_get(request->args, "id"));
    request_reply(request, NULL);
}

static void op_doctor(struct request *request)
{
    request_follow(request, doctor_start(&request->server->core));
}

static void op_clean(struct request *request)
{
    request_follow(request, clean_start(&request->server->core, request->args, &request->error));
}

static void op_layout_set(struct request *request)
{
    layout_set(request->server, json_object_get(request->args, "layout"));
    request_reply(request, NULL);
}

static struct job *find_job(struct request *request)
{
    int id = (int)record_int(request->args, "job");
    struct job *job = jobs_find(request->server->core.jobs, id);
    if (!job)
        error_set(&request->error, NULL, "there is no job %d", id);
    return job;
}

static void op_job_log(struct request *request)
{
    const struct job *job = find_job(request);
    if (job)
        request_reply(request, json_pack("{ss}", "log", buf_text(&job_info(job)->log)));
}

static void op_job_cancel(struct request *request)
{
    struct job *job = find_job(request);
    if (job) {
        job_cancel(job, "it was cancelled");
        request_reply(request, NULL);
    }
}

const struct operation server_operations[] = {
    {"server.status", op_status},
    {"server.stop", op_stop},
    {"subscribe", op_subscribe},
    {"doctor", op_doctor},
    {"layout.set", op_layout_set},
    {"job.log", op_job_log},
    {"job.cancel", op_job_cancel},
    {"withdraw", op_withdraw},
    {"clean", op_clean},
    {"usage", op_usage},
    {0},
};
