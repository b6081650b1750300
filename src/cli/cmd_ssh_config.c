#include "access/ssh_config.h"
#include "cli/commands.h"

#include <stdio.h>

static const struct cli_option options[] = {
    {"install", NULL, "add a line to ~/.ssh/config that includes them"},
    {"uninstall", NULL, "take that line out again"},
    {0}};

static bool include(struct cli *cli, bool wanted)
{
    json_auto_t *keys = cli_call(cli, "ssh.keys", NULL);
    return keys && ssh_config_include(&cli->paths, wanted, &cli->error);
}

bool ssh_offer_include(struct cli *cli, bool agreed)
{
    if (ssh_config_is_included(&cli->paths)) {
        AUTO_FREE char *text = ssh_config_write(&cli->paths, &cli->error);
        return text;
    }
    AUTO_FREE char *line = ssh_config_include_line(&cli->paths);
    AUTO_FREE char *file = ssh_config_user_file();
    agreed = agreed || (cli_is_interactive() && cli_confirm("Editors and `ssh BRANCH" SSH_SUFFIX
                                                            "` need one line at the top "
                                                            "of %s:\n  %s\nAdd it?",
                                                            file, line));
    return agreed && include(cli, true);
}

/* --yes is for scripts, which should not find the user's own files changed. */
void ssh_init_step(struct cli *cli)
{
    if (cli_flag(cli, "yes") ? ssh_config_is_included(&cli->paths) : ssh_offer_include(cli, false))
        return;
    cli_report_error(cli);
    fputs("For editors and `ssh BRANCH" SSH_SUFFIX "`, run `coppice ssh-config --install`.\n",
          stderr);
}

static int run(struct cli *cli)
{
    bool install = cli_flag(cli, "install"), uninstall = cli_flag(cli, "uninstall");
    if (install && uninstall)
        return cli_usage_error(cli, "--install and --uninstall contradict each other");
    if (install || uninstall) {
        AUTO_FREE char *file = ssh_config_user_file();
        if (!include(cli, install))
            return 1;
        if (uninstall && ssh_config_is_included(&cli->paths))
            return !error_set(&cli->error, "Take them out yourself.",
                              "%s has lines for Coppice that it did not write", file);
        fprintf(stderr, "%s %s Coppice's settings.\n", file,
                install ? "includes" : "does not include");
        return 0;
    }
    json_auto_t *keys = cli_call(cli, "ssh.keys", NULL);
    AUTO_FREE char *text = keys ? ssh_config_write(&cli->paths, &cli->error) : NULL;
    return !text || fputs(text, stdout) < 0;
}

const struct cli_command cmd_ssh_config[] = {
    {"ssh-config", "[OPTIONS]",
     "Print the OpenSSH settings that make `ssh BRANCH" SSH_SUFFIX "` work", run, options},
    {0}};
