/* `coppice port ...`: what branches listen on, and the ways between their ports and the host's. */
#include "base/record.h"
#include "base/tcp.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/output.h"

#include <stdio.h>

static int run_list(struct cli *cli)
{
    static const struct column columns[] = {{"branch", "BRANCH"},
                                            {"port", "PORT"},
                                            {"kind", "KIND"},
                                            {"host_port", "HOST PORT"},
                                            {"address", "LISTENS ON"},
                                            {"program", "PROGRAM"},
                                            {"problem"},
                                            {0}};
    json_auto_t *result = cli_call_branch(cli, "port.list");
    const json_t *rows = json_object_get(result, "ports"), *row;
    if (!result)
        return 1;
    output_list(cli->format, rows, columns,
                "Nothing listens, and nothing is forwarded or granted.");
    size_t i;
    json_array_foreach (rows, i, row)
        if (record_text(row, "problem"))
            fprintf(stderr, "%s port %d of %s: %s\n",
                    output_paint(fileno(stderr), PAINT_WARNING, "note:").text,
                    (int)record_int(row, "port"), record_text(row, "branch"),
                    record_text(row, "problem"));
    return 0;
}

/* The words after the branch are ports, for those keys. Returns the exit status. */
static int call(struct cli *cli, const char *op, const char *const *keys, json_t **result)
{
    json_auto_t *args = json_pack("{so}", "branch", output_text(cli->words.items[0]));
    for (size_t i = 1; i < cli->words.count && keys[i - 1]; i++) {
        long port;
        if (!text_parse_int(cli->words.items[i], 1, PORT_MAX, &port))
            return cli_usage_error(cli, "a port is a number from 1 to %d, not \"%s\"", PORT_MAX,
                                   cli->words.items[i]);
        json_object_set_new(args, keys[i - 1], json_integer(port));
    }
    *result = cli_call(cli, op, json_incref(args));
    return !*result;
}

static int run_forward(struct cli *cli)
{
    json_auto_t *result = NULL;
    int status = call(cli, "port.forward", LIST("port", "host_port"), &result);
    if (result)
        printf("127.0.0.1:%d\n", (int)record_int(result, "host_port"));
    return status;
}

static int run_close(struct cli *cli)
{
    json_auto_t *result = NULL;
    int status = call(cli, "port.close", LIST("port"), &result);
    if (result)
        fprintf(stderr, "Port %s of %s is no longer forwarded\n", cli->words.items[1],
                cli->words.items[0]);
    return status;
}

static int run_grant(struct cli *cli)
{
    json_auto_t *result = NULL;
    int status = call(cli, "port.grant", LIST("host_port", "port"), &result);
    if (result)
        fprintf(stderr, "In %s, localhost:%s now leads to port %s of this host\n",
                cli->words.items[0], cli->words.items[cli->words.count - 1], cli->words.items[1]);
    return status;
}

static int run_revoke(struct cli *cli)
{
    json_auto_t *result = NULL;
    int status = call(cli, "port.revoke", LIST("host_port"), &result);
    if (result)
        fprintf(stderr, "%s can no longer reach port %s of this host\n", cli->words.items[0],
                cli->words.items[1]);
    return status;
}

const struct cli_command command_port_list = {
    .name = "port list",
    .usage = "[BRANCH] [OPTIONS]",
    .summary = "List the ports that branches listen on, with forwards and grants",
    .most_words = 1,
    .options = cli_format_only,
    .run = run_list,
    .is_default = true,
};
const struct cli_command command_port_forward = {
    .name = "port forward",
    .usage = "BRANCH PORT [HOST-PORT]",
    .summary = "Open a branch's port on the host's loopback, and print where",
    .least_words = 2,
    .most_words = 3,
    .run = run_forward,
};
const struct cli_command command_port_close = {
    .name = "port close",
    .usage = "BRANCH PORT",
    .summary = "End a forward, and its connections",
    .least_words = 2,
    .most_words = 2,
    .run = run_close,
};
const struct cli_command command_port_grant = {
    .name = "port grant",
    .usage = "BRANCH HOST-PORT [PORT]",
    .summary = "Let a branch reach one port of the host's loopback",
    .least_words = 2,
    .most_words = 3,
    .run = run_grant,
};
const struct cli_command command_port_revoke = {
    .name = "port revoke",
    .usage = "BRANCH HOST-PORT",
    .summary = "End a grant, and its connections",
    .least_words = 2,
    .most_words = 2,
    .run = run_revoke,
};
/* `port BRANCH`. It comes after the others, and help does not list it. */
const struct cli_command command_port = {
    .name = "port",
    .usage = "[BRANCH] [OPTIONS]",
    .summary = "",
    .most_words = 1,
    .options = cli_format_only,
    .run = run_list,
};
