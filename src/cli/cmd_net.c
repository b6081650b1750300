/* `coppice net ...`: what a branch has tried to reach, and what it may. */
#include "base/record.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/output.h"

#include <stdio.h>
#include <unistd.h>

enum { FOLLOW_MS = 200, MOST_LINES = 20000 };

static const struct column log_columns[] = {
    {"time", "TIME"},
    {"verdict", "VERDICT"},
    {"host", "HOST"},
    {"port", "PORT"},
    {"sent", "SENT", COLUMN_SIZE},
    {"received", "RECEIVED", COLUMN_SIZE},
    {"status", "STATUS"},
    {"method", "METHOD"},
    {"path", "PATH"},
    {"note", "NOTE"},
    {0},
};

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
    json_auto_t *args = json_pack("{so so si}", "branch", output_text(cli->words.items[0]),
                                  "search", output_text(cli->words.items[1]), "limit", (int)lines);
    for (;;) {
        json_auto_t *result = cli_call(cli, "net.log", json_copy(args));
        if (!result)
            return 1;
        const json_t *entries = json_object_get(result, "entries");
        if (!cli_flag(cli, "follow")) {
            output_list(cli->format, entries, log_columns, "Nothing is logged.");
            return 0;
        }
        print_as_they_come(cli, entries);
        if (fflush(stdout) != 0 || cli->interrupted)
            return 0;
        json_object_set(args, "cursor", json_object_get(result, "cursor"));
        json_object_set_new(args, "limit", json_integer(MOST_LINES));
        usleep(FOLLOW_MS * 1000);
    }
}

static int show_list(struct cli *cli, const char *op, const char *key, const struct column *columns)
{
    json_auto_t *result = cli_call_branch(cli, op);
    if (result)
        output_records(cli->format, json_object_get(result, key), columns);
    return !result;
}

static int run_held(struct cli *cli)
{
    return show_list(cli, "net.held", "held",
                     (const struct column[]){{"rule", "HOST"}, {"count", "TRIES"}, {"time"}, {0}});
}

static int run_rules(struct cli *cli)
{
    return show_list(
        cli, "net.rules", "rules",
        (const struct column[]){{"rule", "RULE"}, {"verdict", "VERDICT"}, {"source", "FROM"}, {0}});
}

/* With no rule named, offers each held one; the branch chose those, so never without asking. */
static bool pick_held(struct cli *cli, const char *verb, struct strv *rules)
{
    json_auto_t *result = cli_call_branch(cli, "net.held");
    const json_t *held = json_object_get(result, "held");
    AUTO_STRV struct strv names = {0};
    for (size_t i = 0; i < json_array_size(held); i++) {
        strv_add(&names, record_text(json_array_get(held, i), "rule"));
        if (cli_is_interactive() && cli_confirm("%s %s?", verb, names.items[i]))
            strv_add(rules, names.items[i]);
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
    AUTO_STRV struct strv rules = {0};
    strv_extend(&rules, strv_list(&cli->words) + 1);
    if (!rules.count && !pick_held(cli, verb, &rules))
        return 1;
    json_auto_t *result =
        cli_call(cli, op,
                 json_pack("{so so ss}", "branch", output_text(cli->words.items[0]), "rules",
                           record_pack_list(strv_list(&rules)), "scope",
                           once     ? "once"
                           : shared ? "template"
                                    : "branch"));
    if (!result)
        return 1;
    AUTO_STRV struct strv changed = {0};
    record_unpack_list(json_object_get(result, "rules"), &changed);
    AUTO_FREE char *list = strv_join(&changed, ", ");
    fprintf(stderr, "%s %s%s for %s%s\n", past_tense, list, once ? " once" : "",
            shared ? "the branches of " : "",
            shared ? record_text(result, "template") : cli->words.items[0]);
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

static int run_status(struct cli *cli)
{
    json_auto_t *result = cli_call(cli, "net.status", NULL);
    if (result)
        output_records(cli->format, result,
                       (const struct column[]){{"pid", "BROKER"},
                                               {"connection_limit", "LIMIT"},
                                               {"proxy", "PROXY"},
                                               {"ca", "CA"},
                                               {0}});
    return !result;
}

#define OPTION_TEMPLATE {"template", NULL, "for every branch of its template, also future ones"}

static const struct cli_option log_options[] = {
    {"follow", NULL, "keep printing new entries", 'f'},
    {"lines", "N", "only the last N (default: 1000)", 'n'},
    OPTION_FORMAT,
    {0},
};
static const struct cli_option allow_options[] = {
    {"once", NULL, "for the next connection only"}, OPTION_TEMPLATE, {0}};
static const struct cli_option deny_options[] = {OPTION_TEMPLATE, {0}};

const struct cli_command command_net_log = {
    .name = "net log",
    .usage = "BRANCH [SEARCH] [OPTIONS]",
    .summary = "Show what a branch has connected to, or tried to",
    .least_words = 1,
    .most_words = 2,
    .options = log_options,
    .run = run_log,
};

const struct cli_command command_net_held = {
    .name = "net held",
    .usage = "BRANCH",
    .summary = "List the hosts that were denied and wait for your word",
    .least_words = 1,
    .most_words = 1,
    .options = cli_format_only,
    .run = run_held,
};

const struct cli_command command_net_allow = {
    .name = "net allow",
    .usage = "BRANCH [RULE]... [OPTIONS]",
    .summary = "Let a branch reach a host, from now on",
    .least_words = 1,
    .most_words = ANY_NUMBER,
    .options = allow_options,
    .run = run_allow,
};

const struct cli_command command_net_deny = {
    .name = "net deny",
    .usage = "BRANCH [RULE]... [OPTIONS]",
    .summary = "Keep a branch from a host, and cut what is open",
    .least_words = 1,
    .most_words = ANY_NUMBER,
    .options = deny_options,
    .run = run_deny,
};

const struct cli_command command_net_forget = {
    .name = "net forget",
    .usage = "BRANCH RULE... [OPTIONS]",
    .summary = "Take back an allow or a deny",
    .least_words = 2,
    .most_words = ANY_NUMBER,
    .options = deny_options,
    .run = run_forget,
};

const struct cli_command command_net_rules = {
    .name = "net rules",
    .usage = "BRANCH",
    .summary = "List what a branch may reach, and why",
    .least_words = 1,
    .most_words = 1,
    .options = cli_format_only,
    .run = run_rules,
};

const struct cli_command command_net_status = {
    .name = "net status",
    .usage = "[OPTIONS]",
    .summary = "Check the broker's settings, and show its process and CA",
    .options = cli_format_only,
    .run = run_status,
    .is_default = true,
};
