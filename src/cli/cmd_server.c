/* `coppice server ...`. Neither command starts a server. */
#include "base/file.h"
#include "cli/cli.h"
#include "control/launch.h"

#include <poll.h>
#include <stdio.h>

static int run_status(struct cli *cli)
{
    AUTO_FD int probe = launch_connect(&cli->paths, false, NULL);
    json_auto_t *status = probe < 0 ? json_pack("{ss sn}", "status", "stopped", "pid")
                                    : cli_call(cli, "server.status", NULL);
    if (status)
        output_records(cli->format, status,
                       COLUMNS({"status", "STATUS"}, {"pid", "PID"}, {"version", "VERSION"},
                               {"uptime", "SECONDS"}, {"branches", "BRANCHES"}, {"jobs", "JOBS"},
                               {"spares", "SPARES"}));
    return probe < 0 || !status;
}

static int run_stop(struct cli *cli)
{
    AUTO_FD int witness = launch_connect(&cli->paths, false, NULL);
    if (witness < 0) {
        fputs("The server is not running.\n", stderr);
        return 0;
    }
    json_auto_t *result = cli_call(cli, "server.stop", NULL);
    if (!result)
        return 1;
    poll(&(struct pollfd){witness, POLLIN}, 1, -1); /* closed as it ends */
    fputs("Stopped the server and its jobs. Branches and panes keep running.\n", stderr);
    return 0;
}

const struct cli_command cmd_server[] = {
    {"server status", "[OPTIONS]", "Say whether the server runs; the exit status is 1 if not",
     run_status, cli_format_only, .is_default = true},
    {"server stop", "", "Stop the server and its jobs; branches and panes keep running", run_stop},
    {0}};
