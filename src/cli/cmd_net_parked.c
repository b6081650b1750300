/* `coppice net parked`, `approve` and `reject`: the requests that wait for the user's word. */
#include "base/text.h"
#include "broker/common/parked_text.h"
#include "cli/cli.h"

#include <stdio.h>

static void print_whole(const struct parked_request *request)
{
    AUTO_FREE char *headline = parked_headline(request);
    AUTO_FREE char *id = text_safe(request->id, TEXT_ONE_LINE);
    AUTO_STRV struct strv details = parked_details(request);
    printf("%s %s: %s\n", request->branch, id, headline);
    EACH (line, details.items, details.count)
        printf("  %s%s\n", **line == ' ' ? "|" : "", *line + (**line == ' '));
    printf("  Denied in %lld s without an answer.\n",
           (long long)MAX(request->expires - time(NULL), 0));
}

static int run_parked(struct cli *cli)
{
    json_auto_t *result = cli_call(cli, "net.parked", PACK(decision_request, cli_word(cli, 0)));
    if (!result || cli->format != FORMAT_TABLE)
        return cli_print(cli, json_incref(result), "parked",
                         COLUMNS({"branch"}, {"id"}, {"method"}, {"host"}, {"path"}, {"size"}));
    PARSED(parked_list, list, result);
    EACH (request, list.parked, list.count) {
        fputs(request == list.parked ? "" : "\n", stdout);
        print_whole(request);
    }
    if (!list.count)
        fputs("No request waits for approval.\n", stderr);
    return 0;
}

static int decide(struct cli *cli, const char *op, const char *past_tense)
{
    if (cli_flag(cli, "all") && cli_word(cli, 1))
        return cli_usage_error(cli, "give ids or --all, not both");
    json_auto_t *result =
        cli_call(cli, op,
                 PACK(decision_request, cli_word(cli, 0), strv_borrow(strv_list(&cli->words) + 1),
                      cli_flag(cli, "all")));
    PARSED(parked_list, list, result);
    EACH (request, list.parked, list.count) {
        AUTO_FREE char *headline = parked_headline(request);
        AUTO_FREE char *size = parked_size(request);
        fprintf(stderr, "%s %s (%s)\n", past_tense, headline, size);
    }
    return !result;
}

static int run_approve(struct cli *cli)
{
    return decide(cli, "net.approve", "Approved");
}

static int run_reject(struct cli *cli)
{
    return decide(cli, "net.reject", "Rejected");
}

static const struct cli_option options[] = {{"all", NULL, "every request of it that waits"}, {0}};

const struct cli_command cmd_net_parked[] = {
    {"net parked", "[BRANCH] [OPTIONS]", "Show the requests that wait for your approval",
     run_parked, cli_format_only},
    {"net approve", "BRANCH [REQUEST]... [OPTIONS]", "Let a parked request go out", run_approve,
     options},
    {"net reject", "BRANCH [REQUEST]... [OPTIONS]", "Refuse parked requests; by default all",
     run_reject, options},
    {0}};
