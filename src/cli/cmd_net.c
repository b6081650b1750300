/* `coppice net ...`: what a branch has tried to reach, and what it may. */
#include "base/record.h"
#include "base/text.h"
#include "cli/cli.h"

#include <stdio.h>
#include <unistd.h>

enum { FOLLOW_MS = 200, MOST_LINES = 20000 };

static const struct column log_columns[] = {{"time", "TIME"},
                                            {"verdict", "VERDICT"},
                                            {"host", "HOST"},
                                            {"port", "PORT"},
                                            {"sent", "SENT", COLUMN_SIZE},
                                            {"received", "RECEIVED", COLUMN_SIZE},
                                            {"status", "STATUS"},
                                            {"method", "METHOD"},
                                            {"path", "PATH"},
                                            {"note", "NOTE"},
                                            {0}};

/* With no end to wait for, each entry is a line of its own. */
static void print_as_they_come(const struct cli *cli, const json_t *entries)
{
    for (size_t i = 0; cli->format == FORMAT_JSON && i < json_array_size(entries); i++) {
        json_dumpf(json_array_get(entries, i), stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
        putchar('\n');
    }
    if (cli->format != FORMAT_JSON)
        output_records(FORMAT_PLAIN, entries, log_columns);
}

static int run_log(struct cli *cli)
{
    long lines = 0;
    if (cli_flag(cli, "lines") && !text_parse_int(cli_value(cli, "lines"), 1, MOST_LINES, &lines))
        return cli_usage_error(cli, "--lines takes a number from 1 to %d", MOST_LINES);
    struct log_request args = {cli_word(cli, 0), cli_word(cli, 1), lines};
    for (;;) {
        json_auto_t *result = cli_call(cli, "net.log", log_request_write(&args));
        if (!result)
            return 1;
        PARSED(network_result, log, result);
        if (!cli_flag(cli, "follow")) {
            output_list(cli->format, log.entries, log_columns, "Nothing is logged.");
            return 0;
        }
        print_as_they_come(cli, log.entries);
        if (fflush(stdout) != 0 || cli->interrupted)
            return 0;
        args.cursor = log.cursor;
        args.limit = MOST_LINES;
        usleep(FOLLOW_MS * 1000);
    }
}

static int run_held(struct cli *cli)
{
    return cli_print(cli, cli_call_branch(cli, "net.held"), "held",
                     COLUMNS({"rule", "HOST"}, {"count", "TRIES"}, {"time"}));
}

static int run_rules(struct cli *cli)
{
    return cli_print(cli, cli_call_branch(cli, "net.rules"), "rules",
                     COLUMNS({"rule", "RULE"}, {"verdict", "VERDICT"}, {"source", "FROM"}));
}

/* With no rule named, offers each held one; the branch chose those, so never without asking. */
static bool pick_held(struct cli *cli, const char *verb, struct strv *rules)
{
    json_auto_t *result = cli_call_branch(cli, "net.held");
    PARSED(network_result, network, result);
    AUTO_STRV struct strv names = {0};
    EACH (held, network.held, network.held_count) {
        strv_add(&names, held->rule);
        if (cli_is_interactive() && cli_confirm("%s %s?", verb, held->rule))
            strv_add(rules, held->rule);
    }
    AUTO_FREE char *list = strv_join(&names, ", ");
    AUTO_FREE char *remedy = mem_printf("Name a host. Held: %s.", names.count ? list : "none");
    return rules->count || (result && error_set(&cli->error, remedy, "no host was chosen"));
}

static int change(struct cli *cli, const char *op, const char *verb, const char *past_tense)
{
    bool once = cli_flag(cli, "once"), shared = cli_flag(cli, "template");
    if (once && shared)
        return cli_usage_error(cli, "--once and --template contradict each other");
    AUTO_STRV struct strv rules = strv_copy(strv_list(&cli->words) + 1);
    if (!rules.count && !pick_held(cli, verb, &rules))
        return 1;
    json_auto_t *result = cli_call(cli, op,
                                   PACK(rules_request, cli_word(cli, 0), rules,
                                        once     ? "once"
                                        : shared ? "template"
                                                 : "branch"));
    if (!result)
        return 1;
    PARSED(network_result, changed, result);
    AUTO_FREE char *list = strv_join(&changed.rules, ", ");
    fprintf(stderr, "%s %s%s for %s%s\n", past_tense, list, once ? " once" : "",
            shared ? "the branches of " : "", shared ? changed.template : cli_word(cli, 0));
    return 0;
}

static int run_allow(struct cli *cli)
{
    return change(cli, "net.allow", "Allow", "Allowed");
}

static int run_deny(struct cli *cli)
{
    return change(cli, "net.deny", "Deny", "Denied");
}

static int run_forget(struct cli *cli)
{
    return change(cli, "net.forget", "Forget", "Forgot");
}

static int run_ask(struct cli *cli)
{
    return cli_flag(cli, "off")
               ? change(cli, "net.unask", "Stop asking about", "No longer asking about")
               : change(cli, "net.ask", "Ask about", "Now asking about");
}

static int run_status(struct cli *cli)
{
    return cli_print(cli, cli_call(cli, "net.status", NULL), NULL,
                     COLUMNS({"pid", "BROKER"}, {"connection_limit", "LIMIT"}, {"proxy", "PROXY"},
                             {"ca", "CA"}));
}

#define OPTION_TEMPLATE {"template", NULL, "for every branch of its template, also future ones"}

static const struct cli_option log_options[] = {
    {"follow", NULL, "keep printing new entries", 'f'},
    {"lines", "N", "only the last N (default: 1000)", 'n'},
    OPTION_FORMAT,
    {0}};
static const struct cli_option allow_options[] = {
    {"once", NULL, "for the next connection only"}, OPTION_TEMPLATE, {0}};
static const struct cli_option ask_options[] = {
    {"off", NULL, "stop asking, and leave any allow or deny as it is"}, OPTION_TEMPLATE, {0}};
static const struct cli_option deny_options[] = {OPTION_TEMPLATE, {0}};

const struct cli_command cmd_net[] = {
    {"net log", "BRANCH [SEARCH] [OPTIONS]", "Show what a branch has connected to, or tried to",
     run_log, log_options, .heading = "Network and credentials"},
    {"net held", "BRANCH", "List the hosts that were denied and wait for your word", run_held,
     cli_format_only},
    {"net allow", "BRANCH [RULE]... [OPTIONS]", "Let a branch reach a host, from now on", run_allow,
     allow_options},
    {"net deny", "BRANCH [RULE]... [OPTIONS]", "Keep a branch from a host, and cut what is open",
     run_deny, deny_options},
    {"net ask", "BRANCH RULE... [OPTIONS]",
     "Hold matching requests for your approval; github-writes is a rule too", run_ask, ask_options},
    {"net forget", "BRANCH RULE... [OPTIONS]", "Take back an allow, a deny or an ask", run_forget,
     deny_options},
    {"net rules", "BRANCH", "List what a branch may reach, and why", run_rules, cli_format_only},
    {"net status", "[OPTIONS]", "Check the broker's settings, and show its process and CA",
     run_status, cli_format_only, .is_default = true},
    {0}};
