#include "access/ssh_config.h"
#include "base/asset.h"
#include "base/record.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/session.h"

#include <stdio.h>
#include <unistd.h>

enum { NO_SSHD = 69 }; /* from sshd.sh */

static const struct cli_option options[] = {
    {"install", NULL, "instead, add sshd and rsync to a branch that lacks them"}, {0}};

static int install(struct cli *cli, const char *branch)
{
    int status = session_run(
        cli, &(struct session){branch,
                               LIST("sh", "-c", asset_text("src/builder/packages.sh"), "sh", "ssh"),
                               .root = true, .login = true, .start = true});
    if (status && !cli->error.message)
        error_set(&cli->error, "`coppice net log` shows whether it was kept from its mirror.",
                  "cannot install sshd and rsync in %s", branch);
    else if (!status)
        fprintf(stderr, "Ready for `ssh %s" SSH_SUFFIX "`.\n", branch);
    return status != 0;
}

static int run(struct cli *cli)
{
    char *name = cli->typed;
    if (text_ends(name, SSH_SUFFIX))
        name[strlen(name) - strlen(SSH_SUFFIX)] = '\0';
    LISTED(result, cli, "ssh.prepare", PACK(branch_request, name));
    if (!result.json)
        return 1;
    if (cli_flag(cli, "install"))
        return install(cli, result.branch.info.name);
    if (isatty(STDOUT_FILENO))
        return cli_usage_error(cli, "ssh runs this for you: see `coppice ssh-config`");
    AUTO_STRV struct strv env = {0};
    record_unpack_list(json_object_get(result.json, "env"), &env);
    int status = session_run(
        cli, &(struct session){result.branch.info.name,
                               LIST("bash", "-c", asset_text("src/access/sshd.sh"), "sshd"),
                               strv_list(&env), .start = true});
    if (status == NO_SSHD) /* that call fails, with the remedy */
        json_decref(cli_call(cli, "ssh.check", PACK(branch_request, name)));
    return status;
}

const struct cli_command cmd_ssh_proxy[] = {
    {"ssh-proxy", "BRANCH [OPTIONS]",
     "Carry one SSH connection into a branch; ssh runs this itself", run, options},
    {0}};
