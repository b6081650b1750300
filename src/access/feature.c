/* Commands, copies and ssh. Ports are a feature of their own, in port_feature.c. */
#include "server/feature.h"
#include "access/cp.h"
#include "access/exec.h"
#include "access/processes.h"
#include "access/ssh_config.h"
#include "access/ssh_keys.h"
#include "base/finding.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/power.h"
#include "link/run.h"

static void copy(struct job *job, struct branch *branch, const json_t *json)
{
    PARSED(cp_request, args, json);
    job_set_priority(job, branch->id, JOB_INTERRUPTIBLE);
    cp_files(job, branch, &args);
}

static void write_ssh_keys(struct request *request)
{
    if (ssh_keys_write(request->core, &request->error))
        request_reply(request, NULL);
}

/* Editors put a host's name in lower case. */
static struct branch *find_ssh_host(struct request *request)
{
    const struct core *core = request->core;
    PARSED(branch_request, args, request->args);
    const char *name = text_or(args.branch, "");
    struct branch *match = NULL;
    size_t matches = 0;
    EACH (branch, core->branches, core->branch_count) {
        if (!(*branch)->internal && strcasecmp((*branch)->name, name) == 0) {
            match = *branch;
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

struct sshd_check {
    struct core *core;
    char *id;
    int status;
};

static struct branch *find_again(struct job *job, const struct sshd_check *check)
{
    return branch_find_again(job, check->core, check->id);
}

static void start_branch(struct job *job, struct sshd_check *check)
{
    struct branch *branch = find_again(job, check);
    if (branch)
        job_await(job, power_when_usable(branch, true));
}

static void look_for_sshd(struct job *job, struct sshd_check *check)
{
    const struct branch *branch = find_again(job, check);
    if (branch)
        link_run(job, branch->link, &(struct command){LIST("test", "-x", "/usr/sbin/sshd")},
                 (struct run_input){0},
                 (struct job_capture){"cannot look for sshd", .status = &check->status});
}

static void explain_absence(struct job *job, struct sshd_check *check)
{
    const struct branch *branch = check->status ? find_again(job, check) : NULL;
    if (!branch)
        return;
    AUTO_BUF struct buf remedy = {0};
    if (branch->network == NETWORK_AIRGAP || branch->network == NETWORK_PROXY_ONLY)
        buf_add_text(&remedy,
                     "Its network cannot fetch one; `coppice shell` and `cp` need none.\n");
    else
        buf_printf(&remedy, "To add one, run: coppice ssh-proxy %s --install\n", branch->name);
    buf_printf(&remedy, "New branches have one after: coppice build %s --with-parents",
               text_or(branch->parent, "TEMPLATE"));
    error_set(job_error(job), remedy.data, "%s has no SSH server", branch->name);
}

ROUTINE(check_ssh_steps, struct sshd_check,
        .steps = {{NULL, start_branch}, {NULL, look_for_sshd}, {NULL, explain_absence}},
        .owns = {FIELD(id)});

/* Starts the branch if it is stopped. */
static void check_ssh(struct request *request)
{
    struct branch *branch = find_ssh_host(request);
    if (!branch || !ssh_keys_write(branch->core, &request->error))
        return;
    struct job *job = job_new(branch->core->jobs, NULL, branch->name, NULL);
    check_ssh_steps(job, (struct sshd_check){branch->core, mem_strdup(branch->id)});
    request_follow(request, job);
}

static void check_host(struct job *job UNUSED, struct core *core UNUSED, json_t *findings)
{
    finding_add_program(findings, "tar", "tar", "for cp", FINDING_WARN);
}

static bool refresh_config(struct core *core, struct error *error UNUSED)
{
    ssh_config_refresh(core->paths);
    return true;
}

const struct feature access_feature = {
    REQUESTS({"exec", exec_handle, REQUEST_FOR_CLIENT},
             {"branch.copy", .flags = REQUEST_FOR_CLIENT, copy, "copy with"},
             {"ssh.keys", write_ssh_keys}, {"ssh.prepare", prepare_ssh},
             {"ssh.check", check_ssh, REQUEST_FOR_CLIENT},
             {"branch.processes", processes_handle_list, REQUEST_FOR_CLIENT},
             {"branch.signal", processes_handle_signal}),
    .check = check_host,
    .open = refresh_config,
};
