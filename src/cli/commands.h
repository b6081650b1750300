/* Every command's entry, in the order of the help. */
#pragma once

#include "cli/cli.h"

#define CLI_COMMANDS(X) \
    X(attach)           \
    X(branch)           \
    X(list)             \
    X(shell)            \
    X(exec)             \
    X(start)            \
    X(stop)             \
    X(destroy)          \
    X(diff)             \
    X(fetch)            \
    X(build)            \
    X(pane_new)         \
    X(pane_list)        \
    X(pane_send)        \
    X(pane_capture)     \
    X(pane_wait)        \
    X(pane_restart)     \
    X(pane_kill)        \
    X(init)             \
    X(doctor)           \
    X(server_status)    \
    X(server_stop)

#define CLI_DECLARE(name) extern const struct cli_command command_##name;
CLI_COMMANDS(CLI_DECLARE)

int git_remote_main(struct cli *cli, int argc, char **argv);
/* Runs the checks, and prints all findings or just the problems. False if any has failed. */
bool doctor_report(struct cli *cli, bool problems_only);
