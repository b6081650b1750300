/* `coppice apparmor`: the profile for this very program. packaging/apparmor.sh does the work. */
#include "base/asset.h"
#include "cli/commands.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct cli_option options[] = {{"install", NULL, "install and load it, with sudo"},
                                            {"uninstall", NULL, "unload and remove it again"},
                                            {0}};

/* On our own terminal, where sudo can ask for a password. */
static bool run_script(const struct cli *cli, const char *verb, bool as_root)
{
    const char *const *argv = LIST("sudo", "sh", "-c", asset_text("packaging/apparmor.sh"),
                                   "apparmor.sh", verb, cli->paths.self);
    argv += !as_root || geteuid() == 0;
    pid_t child = fork();
    if (child == 0) {
        execvp(argv[0], (char *const *)argv);
        perror(argv[0]);
        _exit(127);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* A running server keeps the profile that it started with. */
static bool change(struct cli *cli, const char *verb)
{
    if (!run_script(cli, verb, true))
        return error_set(&cli->error, "It needs root, and AppArmor 4.0 or later.",
                         "cannot %s the AppArmor profile", verb);
    fputs("Done. If Coppice is running, `coppice server stop` makes it take effect.\n", stderr);
    return true;
}

bool apparmor_offer(struct cli *cli)
{
    if (geteuid() == 0 || !run_script(cli, "needed", false) || !run_script(cli, "explain", false) ||
        !cli_confirm("Install that profile, with sudo?"))
        return true;
    return change(cli, "install");
}

static int run(struct cli *cli)
{
    bool install = cli_flag(cli, "install"), uninstall = cli_flag(cli, "uninstall");
    if (install && uninstall)
        return cli_usage_error(cli, "--install and --uninstall contradict each other");
    if (install || uninstall)
        return !change(cli, install ? "install" : "uninstall");
    return !run_script(cli, "print", false);
}

const struct cli_command cmd_apparmor[] = {
    {"apparmor", "[OPTIONS]", "Print the AppArmor profile that Ubuntu wants for user namespaces",
     run, options},
    {0}};
