/* `coppice port ...`: what branches listen on, and the ways between their ports and the host's. */
#include "base/record.h"
#include "base/tcp.h"
#include "base/text.h"
#include "cli/cli.h"

#include <stdio.h>

static int run_list(struct cli *cli)
{
    json_auto_t *result = cli_call_branch(cli, "port.list");
    if (!result)
        return 1;
    output_list(cli->format, json_object_get(result, "ports"),
                COLUMNS({"branch", "BRANCH"}, {"port", "PORT"}, {"kind", "KIND"},
                        {"host_port", "HOST PORT"}, {"address", "LISTENS ON"},
                        {"program", "PROGRAM"}, {"problem"}),
                "Nothing listens, and nothing is forwarded or granted.");
    PARSED(port_list, list, result);
    EACH (row, list.ports, list.count)
        if (row->mapping.problem)
            fprintf(stderr, "%s port %d of %s: %s\n",
                    output_paint(fileno(stderr), PAINT_WARNING, "note:").text, row->mapping.port,
                    row->branch, row->mapping.problem);
    return 0;
}

/* The words after the branch are its port and the host's, or the reverse. Returns the status. */
static int call(struct cli *cli, const char *op, bool host_first, struct mapped_port *made)
{
    long ports[2] = {0};
    for (size_t i = 1; i < cli->words.count; i++)
        if (!text_parse_int(cli_word(cli, i), 1, PORT_MAX, &ports[(i - 1) ^ host_first]))
            return cli_usage_error(cli, "a port is a number from 1 to %d, not \"%s\"", PORT_MAX,
                                   cli_word(cli, i));
    json_auto_t *result =
        cli_call(cli, op, PACK(port_request, cli_word(cli, 0), (int)ports[0], (int)ports[1]));
    if (made)
        *made = mapped_port_read(result);
    return !result;
}

static int run_forward(struct cli *cli)
{
    AUTO_STRUCT(mapped_port) made = {0};
    int status = call(cli, "port.forward", false, &made);
    if (!status)
        printf("127.0.0.1:%d\n", made.host_port);
    return status;
}

static int run_close(struct cli *cli)
{
    int status = call(cli, "port.close", false, NULL);
    if (!status)
        fprintf(stderr, "Port %s of %s is no longer forwarded\n", cli_word(cli, 1),
                cli_word(cli, 0));
    return status;
}

static int run_grant(struct cli *cli)
{
    int status = call(cli, "port.grant", true, NULL);
    if (!status)
        fprintf(stderr, "In %s, localhost:%s now leads to port %s of this host\n", cli_word(cli, 0),
                cli->words.items[cli->words.count - 1], cli_word(cli, 1));
    return status;
}

static int run_revoke(struct cli *cli)
{
    int status = call(cli, "port.revoke", true, NULL);
    if (!status)
        fprintf(stderr, "%s can no longer reach port %s of this host\n", cli_word(cli, 0),
                cli_word(cli, 1));
    return status;
}

const struct cli_command cmd_port[] = {
    {"port list", "[BRANCH] [OPTIONS]",
     "List the ports that branches listen on, with forwards and grants", run_list, cli_format_only,
     .is_default = true},
    {"port forward", "BRANCH PORT [HOST-PORT]",
     "Open a branch's port on the host's loopback, and print where", run_forward},
    {"port close", "BRANCH PORT", "End a forward, and its connections", run_close},
    {"port grant", "BRANCH HOST-PORT [PORT]", "Let a branch reach one port of the host's loopback",
     run_grant},
    {"port revoke", "BRANCH HOST-PORT", "End a grant, and its connections", run_revoke},
    /* `port BRANCH`. It comes after the others, and help does not list it. */
    {"port", "[BRANCH] [OPTIONS]", "", run_list, cli_format_only},
    {0}};
