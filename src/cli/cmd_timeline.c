/* `coppice timeline`, and the two commands that go back to one of its turns. */
#include "base/name.h"
#include "base/record.h"
#include "base/text.h"
#include "cli/commands.h"
#include "timeline/messages.h"

#include <inttypes.h>

enum { MOST_FORKS = 100 };

static const struct cli_option list_options[] = {
    {"screen", NULL, "print the agent's screen at the end of TURN"},
    {"off", NULL, "add no more turns; those that it has stay"},
    {"on", NULL, "add them again"},
    OPTION_FORMAT,
    {0}};

static int switch_over(struct cli *cli)
{
    bool off = cli_flag(cli, "off");
    if (cli_word(cli, 1) || cli_flag(cli, "screen") || off == cli_flag(cli, "on"))
        return cli_usage_error(cli, "--on and --off each go alone, and take no turn");
    json_auto_t *result =
        cli_call(cli, "timeline.switch", PACK(turn_request, cli_word(cli, 0), .off = off));
    if (result)
        fprintf(stderr, "Switched the timeline of %s %s\n", cli_word(cli, 0), off ? "off" : "on");
    return !result;
}

static json_t *make_row(const struct listed_turn *entry)
{
    const struct turn *turn = &entry->turn;
    AUTO_FREE char *name = turn->number ? mem_printf("%d", turn->number) : mem_strdup(entry->label);
    AUTO_FREE char *lines =
        mem_printf("+%" PRId64 " -%" PRId64, turn->added.value, turn->removed.value);
    AUTO_FREE char *hosts = strv_name_some(&turn->hosts);
    json_t *row = listed_turn_write_all(entry);
    json_object_update_new(row,
                           json_pack("{ss+ ss? ss}", "name", name, entry->current ? " *" : "",
                                     "lines", turn->files.known ? lines : NULL, "hosts", hosts));
    return row;
}

static void print_size(struct cli *cli)
{
    json_auto_t *result = cli_call_branch(cli, "timeline.size");
    PARSED(timeline_size, used, result);
    error_clear(&cli->error);
    if (used.size.known)
        fprintf(stderr,
                "These take %s of disk; `coppice checkpoint %s turn-N --delete` frees one.\n",
                text_format_size(used.size.value).text, cli_word(cli, 0));
}

static int run_list(struct cli *cli)
{
    const char *branch = cli_word(cli, 0), *turn = cli_word(cli, 1);
    if (cli_flag(cli, "on") || cli_flag(cli, "off"))
        return switch_over(cli);
    if (cli_flag(cli, "screen") && !turn)
        return cli_usage_error(cli, "--screen needs a turn");
    json_auto_t *result = cli_call(cli, "timeline.list", PACK(turn_request, branch, turn));
    PARSED(timeline_listing, listing, result);
    if (!result)
        return 1;
    if (cli_flag(cli, "screen")) {
        AUTO_FREE char *safe =
            text_safe(text_or(listing.turns->turn.screen, ""), TEXT_KEEP_NEWLINES);
        printf("%s%s", safe, *safe && !text_ends(safe, "\n") ? "\n" : "");
        return 0;
    }
    json_auto_t *rows = json_array();
    bool table = cli->format == FORMAT_TABLE;
    EACH (entry, listing.turns, listing.count)
        json_array_append_new(rows, table ? make_row(entry) : listed_turn_write_all(entry));
    output_list(cli->format, rows,
                table ? COLUMNS({"name", "TURN"}, {"time", "TIME"}, {"agent", "AGENT"},
                                {"files", "FILES"}, {"lines", "LINES"}, {"tokens", "TOKENS"},
                                {"hosts", "HOSTS"}, {"note", "NOTE"})
                      : COLUMNS({"label"}, {"kind"}, {"turn"}, {"time"}, {"agent"}, {"files"},
                                {"added"}, {"removed"}, {"tokens"}, {"hosts"}, {"kept"},
                                {"current"}, {"note"}),
                "No turns yet. One is added each time that an agent in a pane finishes one.");
    if (table && listing.count && !turn)
        print_size(cli);
    AUTO_FREE char *off = mem_printf("no turns are being added: %s", text_or(listing.off, ""));
    if (listing.off)
        output_warn("note:", off);
    return 0;
}

static const struct cli_option rewind_options[] = {
    {"undo", NULL, "in place of a turn: to how it was before the last rewind"},
    {"no-agent", NULL, "do not resume the agent"},
    {"yes", NULL, "do not ask", 'y'},
    {0}};

static int run_rewind(struct cli *cli)
{
    const char *branch = cli_word(cli, 0), *turn = cli_word(cli, 1);
    bool undo = cli_flag(cli, "undo");
    if (undo == (turn != NULL))
        return cli_usage_error(cli, "give either a turn or --undo");
    if (!cli_flag(cli, "yes") && cli_is_interactive() &&
        !cli_confirm("End the processes in %s and return all its files to %s%s?", branch,
                     undo ? "before the last rewind" : "turn ", text_or(turn, "")))
        return !error_set(&cli->error, NULL, "nothing was changed");
    json_auto_t *result =
        cli_call(cli, "timeline.rewind",
                 PACK(turn_request, branch, turn, undo, .no_agent = cli_flag(cli, "no-agent")));
    if (result)
        fprintf(stderr, "Rewound %s to %s; `coppice rewind %s --undo` undoes this\n", branch,
                record_text_or(result, "label", ""), branch);
    return !result;
}

static const struct cli_option fork_options[] = {
    {"count", "N", "make that many: NAME, NAME-2 and so on"},
    {"no-agent", NULL, "do not resume the agent"},
    {"detach", NULL, "print the names instead of opening the panes, as without a terminal"},
    OPTION_FORMAT,
    {0}};

static int run_fork(struct cli *cli)
{
    long count = 1;
    if (cli_flag(cli, "count") && !text_parse_int(cli_value(cli, "count"), 1, MOST_FORKS, &count))
        return cli_usage_error(cli, "--count takes a number from 1 to %d", MOST_FORKS);
    AUTO_FREE char *first = cli_word(cli, 2) ? name_tidy(cli_word(cli, 2)) : NULL;
    AUTO_STRV struct strv names = {0};
    json_auto_t *made = json_array();
    for (long i = 1; i <= count; i++) {
        AUTO_FREE char *name = first && i > 1 ? mem_printf("%s-%ld", first, i) : mem_strdup(first);
        LISTED(result, cli, "timeline.fork",
               PACK(turn_request, cli_word(cli, 0), cli_word(cli, 1), .name = name,
                    cli_flag(cli, "no-agent")));
        if (!result.json)
            return 1;
        int pane = result.pane.info.id;
        fprintf(stderr, "Created %s%s\n", result.branch.info.name, pane ? ", with its agent" : "");
        strv_add(&names, result.branch.info.name);
        json_array_append_new(made, json_pack("{ss so}", "name", result.branch.info.name, "pane",
                                              pane ? json_integer(pane) : json_null()));
    }
    if (cli->format == FORMAT_TABLE && cli_is_interactive() && !cli_flag(cli, "detach"))
        return cli_become_dashboard(cli, 0, &names);
    output_records(cli->format == FORMAT_JSON ? FORMAT_JSON : FORMAT_PLAIN, made,
                   COLUMNS({"name"}, {"pane"}));
    return 0;
}

const struct cli_command cmd_timeline[] = {
    {"timeline", "BRANCH [TURN] [OPTIONS]",
     "List the agent's turns, each with a checkpoint of the whole branch", run_list, list_options},
    {"rewind", "BRANCH [TURN] [OPTIONS]",
     "Return a branch and its agent's conversation to the end of a turn", run_rewind,
     rewind_options},
    {"fork", "BRANCH TURN [NAME] [OPTIONS]",
     "Make a branch from the end of a turn, with the agent's conversation", run_fork, fork_options},
    {0}};
