/* What ssh needs of the server: keys, and the word that a branch can serve it. */
#include "server/operations.h"

#include "access/ssh_config.h"
#include "access/ssh_keys.h"
#include "base/record.h"
#include "link/run.h"
#include "server/feature.h"

static void *refresh_config(struct server *server)
{
    ssh_config_refresh(&server->paths);
    return server;
}

const struct feature ssh_feature = {refresh_config};

static void write_ssh_keys(struct request *request)
{
    if (ssh_keys_write(&request->server->core, &request->error))
        request_reply(request, NULL);
}

/* Editors put a host's name in lower case. */
static struct branch *find_ssh_host(struct request *request)
{
    const struct core *core = &request->server->core;
    const char *name = record_text_or(request->args, "branch", "");
    struct branch *match = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < core->branch_count; i++) {
        if (!core->branches[i]->internal && strcasecmp(core->branches[i]->name, name) == 0) {
            match = core->branches[i];
            matches++;
        }
    }
    return matches == 1 ? match : request_branch(request);
}

static void prepare_ssh(struct request *request)
{
    const struct branch *branch = find_ssh_host(request);
    AUTO_STRV struct strv env = {0};
    if (branch && ssh_keys_for(branch, &env, &request->error))
        request_reply(request, json_pack("{so so}", "branch", branch_describe(branch), "env",
                                         record_pack_list(strv_list(&env))));
}

struct inspection {
    struct core *core;
    char *id;
    int status;
};

static struct branch *find_again(struct job *job, const struct inspection *inspection)
{
    return operation_find_again(job, inspection->core, inspection->id);
}

static void start_branch(struct job *job, void *state)
{
    struct branch *branch = find_again(job, state);
    if (branch)
        job_await(job, operation_when_usable(branch, true));
}

static void look_for_sshd(struct job *job, void *state)
{
    const struct branch *branch = find_again(job, state);
    if (branch)
        link_run(job, branch->link, &(struct command){LIST("test", "-x", "/usr/sbin/sshd")},
                 (struct run_input){0},
                 (struct job_capture){"cannot look for sshd",
                                      .status = &((struct inspection *)state)->status});
}

static void explain_absence(struct job *job, void *state)
{
    const struct branch *branch =
        ((struct inspection *)state)->status ? find_again(job, state) : NULL;
    if (!branch)
        return;
    AUTO_BUF struct buf remedy = {0};
    if (branch->network == NETWORK_AIRGAP || branch->network == NETWORK_PROXY_ONLY)
        buf_add_text(&remedy,
                     "Its network cannot fetch one; `coppice shell` and `cp` need none.\n");
    else
        buf_printf(&remedy, "To add one, run: coppice ssh-proxy %s --install\n", branch->name);
    buf_printf(&remedy, "New branches have one after: coppice build %s --with-parents",
               branch->parent ? branch->parent : "TEMPLATE");
    error_set(job_error(job), remedy.data, "%s has no SSH server", branch->name);
}

static void free_inspection(void *state)
{
    free(((struct inspection *)state)->id);
}

/* Starts the branch if it is stopped. */
static void check_ssh(struct request *request)
{
    static const struct step steps[] = {
        {NULL, start_branch}, {NULL, look_for_sshd}, {NULL, explain_absence}, {0}};
    static const struct routine routine = {sizeof(struct inspection), steps,
                                           .free_state = free_inspection};
    struct branch *branch = find_ssh_host(request);
    if (!branch || !ssh_keys_write(branch->core, &request->error))
        return;
    struct job *job = job_new(branch->core->jobs, NULL, branch->name, NULL);
    *(struct inspection *)job_call(job, &routine) =
        (struct inspection){branch->core, mem_strdup(branch->id)};
    request->cancels_job = true;
    request_follow(request, job);
}

const struct operation ssh_operations[] = {
    {"ssh.keys", write_ssh_keys}, {"ssh.prepare", prepare_ssh}, {"ssh.check", check_ssh}, {0}};
