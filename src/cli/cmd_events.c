/* `coppice events`: follows the log of events, across restarts of the server. */
#include "base/file.h"
#include "base/name.h"
#include "base/nearest.h"
#include "base/record.h"
#include "base/text.h"
#include "cli/cli.h"
#include "control/event_log.h"
#include "control/launch.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#define TYPES                                                                                    \
    LIST("branch", "rename", "agent", "denial", "parked", "unparked", "budget", "test", "check", \
         "server")

enum { WITHOUT_INOTIFY_MS = 200 };

struct following {
    struct event_reader reader;
    struct strv branches, types; /* empty for all */
    bool server_runs;            /* by the log */
};

static void following_free(struct following *following)
{
    event_reader_free(&following->reader);
    strv_free(&following->branches);
    strv_free(&following->types);
}

/* A branch that was asked for is still followed under a new name. */
static bool is_wanted(struct following *following, const json_t *event)
{
    const char *type = record_text_or(event, "event", "");
    struct strv *branches = &following->branches;
    if (text_equal(type, "rename") && strv_contains(branches, record_text_or(event, "from", "")))
        strv_add(branches, record_text_or(event, "branch", ""));
    bool of_all = text_equal(type, "server");
    return text_equal(type, "lost") ||
           ((!following->types.count || strv_contains(&following->types, type)) &&
            (!branches->count || of_all ||
             strv_contains(branches, record_text_or(event, "branch", ""))));
}

/* False if nobody reads any more. */
static bool print_new(struct following *following)
{
    for (;;) {
        json_auto_t *event = event_reader_next(&following->reader);
        if (!event)
            return fflush(stdout) == 0;
        if (text_equal(record_text(event, "event"), "server"))
            following->server_runs = text_equal(record_text(event, "state"), "started");
        if (is_wanted(following, event) &&
            (json_dumpf(event, stdout, JSON_COMPACT | JSON_ENSURE_ASCII) || putchar('\n') < 0))
            return false;
    }
}

/* The connection only shows when the server ends. One that ended without a word has crashed. */
static bool follow(struct cli *cli, struct following *following, int *server)
{
    AUTO_FD int changes = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    bool watching = inotify_add_watch(changes, cli->paths.state, IN_MODIFY) >= 0;
    while (print_new(following)) {
        if (*server < 0 && following->server_runs &&
            (*server = launch_connect(&cli->paths, true, &cli->error)) < 0)
            return false;
        struct pollfd watched[] = {{STDOUT_FILENO}, {*server, POLLIN}, {changes, POLLIN}};
        poll(watched, COUNT(watched), watching ? -1 : WITHOUT_INOTIFY_MS);
        if (watched[0].revents)
            break;
        if (watched[1].revents)
            file_close(server);
        char ignored[4096];
        while (read(changes, ignored, sizeof ignored) > 0) {
        }
    }
    return true;
}

static int read_filters(struct cli *cli, struct following *following)
{
    EACH (word, cli->words.items, cli->words.count) {
        AUTO_FREE char *name = name_tidy(*word);
        strv_add(&following->branches, name);
    }
    AUTO_STRV struct strv given = cli_values(cli, "type");
    AUTO_FREE char *all = strv_join(&given, ",");
    following->types = strv_pieces(all, ", ");
    struct strv known = strv_borrow(TYPES);
    EACH (type, following->types.items, following->types.count) {
        AUTO_FREE char *list = strv_join(&known, ", ");
        AUTO_FREE char *hint = nearest_hint(*type, strv_list(&known));
        if (!strv_contains(&known, *type))
            return cli_usage_error(cli, "the type \"%s\" is not one of %s%s", *type, list, hint);
    }
    return 0;
}

/* It is still followed, since a script may be about to make it. */
static void warn_of_unknown(struct cli *cli, const struct strv *names)
{
    LISTED(all, cli, "branch.list", NULL);
    AUTO_STRV struct strv known = {0};
    EACH (branch, all.branches, all.branch_count)
        strv_add(&known, branch->info.name);
    EACH (name, names->items, names->count) {
        AUTO_FREE char *hint = nearest_hint(*name, strv_list(&known));
        if (all.json && !strv_contains(&known, *name))
            fprintf(stderr, "There is no branch \"%s\" yet%s\n", *name, *hint ? hint : ".");
    }
    error_clear(&cli->error);
}

static int run_events(struct cli *cli)
{
    __attribute__((cleanup(following_free))) struct following following = {{.fds = {-1, -1}}};
    long last = event_log_last(&cli->paths), since = cli_flag(cli, "no-follow") ? 0 : last;
    if (cli_flag(cli, "since") && !text_parse_int(cli_value(cli, "since"), 0, last, &since))
        return cli_usage_error(cli, "--since takes an event's seq, from 0 to %ld", last);
    if (read_filters(cli, &following))
        return EXIT_USAGE;
    following.reader = event_reader_after(&cli->paths, since);
    if (cli_flag(cli, "no-follow"))
        return !print_new(&following);
    AUTO_FD int server = launch_connect(&cli->paths, true, &cli->error);
    if (server < 0)
        return 1;
    following.server_runs = true;
    fprintf(stderr, "Following the events after %ld.\n", since);
    if (following.branches.count)
        warn_of_unknown(cli, &following.branches);
    return !follow(cli, &following, &server);
}

static const struct cli_option options[] = {
    {"type", "TYPE,...", "only these: branch, agent, denial, test and so on"},
    {"since", "SEQ", "begin after that event; 0 for all that are kept"},
    {"no-follow", NULL, "print what has happened, and end"},
    {0}};

const struct cli_command cmd_events[] = {
    {"events", "[BRANCH...] [OPTIONS]",
     "Print a line of JSON for each change of a branch or an agent, denial and test", run_events,
     options},
    {0}};
