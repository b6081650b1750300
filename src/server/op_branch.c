/* Operations on branches. */
#include "server/operations.h"

#include "base/config.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/power.h"
#include "server/create.h"
#include "server/destroy.h"
#include "server/relay.h"
#include "server/state.h"
#include "template/library.h"

#include <math.h>

enum { LEAST_MEMORY = 32 << 20, LEAST_PROCESSES = 32, MOST_PROCESSES = 4000000 };

/* Limits arrive as the user typed them, so that every client gets the same checks. */
static bool read_limits(const json_t *args, struct limits *limits, struct error *error)
{
    const char *cpu = record_text(args, "cpu");
    const char *memory = record_text(args, "memory");
    const char *processes = record_text(args, "pids");
    char *end = NULL;
    double cores = cpu ? strtod(cpu, &end) : 0;
    if (cpu && (*end || !(cores >= 0.01 && cores <= 4096)))
        return error_set(error, "Give a number of cores, such as 2 or 0.5.",
                         "\"%s\" is not a valid CPU limit", cpu);
    limits->millicpus = (int)lround(cores * 1000);
    if (memory && (!text_parse_size(memory, &limits->memory) || limits->memory < LEAST_MEMORY))
        return error_set(error, "Give a size of at least 32M, such as 512M or 4G.",
                         "\"%s\" is not a valid memory limit", memory);
    long count = 0;
    if (processes && !text_parse_int(processes, LEAST_PROCESSES, MOST_PROCESSES, &count))
        return error_set(error, "Give a whole number of at least 32.",
                         "\"%s\" is not a valid process limit", processes);
    limits->processes = (int)count;
    return true;
}

static bool check_source(const struct core *core, const char *name, struct error *error)
{
    AUTO_CATALOG struct catalog catalog = {0};
    AUTO_RECIPE struct recipe recipe = {0};
    library_load(core, NULL, &catalog);
    return recipe_find(&recipe, &catalog, name, NULL, error);
}

static bool check_host(const struct core *core, const char *host, struct error *error)
{
    return !host || text_equal(host, core->engine->host) ||
           error_set(error, "The only host is \"local\".", "there is no host named \"%s\"", host);
}

static void op_create(struct request *request)
{
    struct core *core = &request->server->core;
    const json_t *args = request->args;
    struct error *error = &request->error;
    AUTO_YAML struct yaml_tree *config = config_load(core->paths, NULL, error);
    const char *usual = "tpl-minimal";
    if (!config || !yaml_read_text(config_get(config, "default-template"), &usual, error))
        return;
    AUTO_FREE char *folder = record_unpack_bytes(json_object_get(args, "folder"));
    struct create_options options = {.name = record_text_or(args, "name", ""),
                                     .source = record_text_or(args, "from", usual),
                                     .folder = folder,
                                     .needs_repo = record_bool(args, "needs_repo"),
                                     .start = !record_bool(args, "no_start")};
    const char *network = record_text_or(args, "network", "open");
    if (!network_mode_parse(network, &options.network))
        error_set(error, "Use --open or --airgap.", "the network mode %s is not available",
                  network);
    else if (read_limits(args, &options.limits, error) &&
             check_host(core, record_text(args, "host"), error) &&
             check_source(core, options.source, error))
        request_follow(request, create_branch(core, &options, error));
}

static void op_list(struct request *request)
{
    request_reply(request,
                  json_pack("{so so}", "branches", state_describe_branches(request->server),
                            "notes", record_pack_list(strv_list(&request->server->core.problems))));
}

static void start(struct job *job, struct branch *branch, const json_t *args UNUSED)
{
    power_start(job, branch);
}

static void op_start(struct request *request)
{
    operation_on_branch(request, "start", start);
}

static void stop(struct job *job, struct branch *branch, const json_t *args)
{
    power_stop(job, branch, record_bool(args, "force"));
}

static void op_stop(struct request *request)
{
    const struct branch *branch = request_branch(request);
    if (branch && record_bool(request->args, "force") && branch->activity != ACTIVITY_CREATING)
        jobs_cancel(branch->core->jobs, branch->id, NULL, "the branch is being stopped");
    operation_on_branch(request, "stop", stop);
}

static void op_destroy(struct request *request)
{
    struct branch *branch = request_branch(request);
    if (branch)
        request_follow(request, destroy_branch(branch, record_bool(request->args, "force")));
}

static void op_wait(struct request *request)
{
    struct branch *branch = request_branch(request);
    request->cancels_job = true;
    if (branch)
        request_follow(request, operation_when_usable(branch, record_bool(request->args, "start")));
}

const struct operation branch_operations[] = {
    {"branch.create", op_create},   {"branch.list", op_list},
    {"branch.start", op_start},     {"branch.stop", op_stop},
    {"branch.destroy", op_destroy}, {"branch.wait", op_wait},
    {"exec", relay_request},        {0},
};
