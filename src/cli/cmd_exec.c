#include "cli/cli.h"
#include "cli/session.h"

static const struct cli_option options[] = {
    {"root", NULL, "as root, not as agentuser"},
    {"workdir", "DIR", "where to run it (default: the repository, or the home folder)"},
    {"env", "NAME=VALUE", "set a variable; may be repeated", 'e'},
    {"no-login", NULL, "skip the login shell and what its profile sets, which is quicker"},
    {"tty", NULL, "give it a terminal, which merges stderr into stdout", 't'},
    {0}};

static int run(struct cli *cli)
{
    AUTO_STRV struct strv env = cli_values(cli, "env");
    for (size_t i = 0; i < env.count; i++)
        if (!strchr(env.items[i], '='))
            return cli_usage_error(cli, "--env takes NAME=VALUE, not \"%s\"", env.items[i]);
    if (!cli->rest.count)
        return cli_usage_error(cli, "the command to run is missing");
    return session_run(cli, &(struct session){.branch = cli_word(cli, 0),
                                              .argv = strv_list(&cli->rest),
                                              .env = strv_list(&env),
                                              .workdir = cli_value(cli, "workdir"),
                                              .root = cli_flag(cli, "root"),
                                              .login = !cli_flag(cli, "no-login"),
                                              .terminal = cli_flag(cli, "tty")});
}

const struct cli_command cmd_exec[] = {
    {"exec", "BRANCH [OPTIONS] -- COMMAND...",
     "Run a command once the branch is ready, keeping its streams and exit status", run, options},
    {0}};
