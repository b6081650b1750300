#include "cli/branch_options.h"

#include "base/asset.h"
#include "base/display.h"
#include "base/environment.h"
#include "base/name.h"
#include "base/record.h"
#include "base/text.h"
#include "base/user_env.h"
#include "cli/commands.h"
#include "review/results.h"

enum { MOST_AT_ONCE = 1000 };

static struct maybe_bool yes_or_no(const struct cli *cli, const char *yes, const char *no)
{
    return (struct maybe_bool){cli_flag(cli, yes) || cli_flag(cli, no), !cli_flag(cli, no)};
}

json_t *branch_options_args(const struct cli *cli, const char *name)
{
    const char *repo = cli_value(cli, "repo"), *network = NULL;
    for (size_t i = 0; i < NETWORK_MODES; i++)
        if (cli_flag(cli, network_mode_names[i]))
            network = network_mode_names[i];
    AUTO_FREE char *folder = paths_absolute(text_or(repo, "."));
    AUTO_FREE char *inbox = cli_flag(cli, "inbox") ? paths_absolute(cli_value(cli, "inbox")) : NULL;
    AUTO_STRV struct strv allow = cli_values(cli, "allow");
    AUTO_STRV struct strv accounts = cli_values(cli, "account");
    json_auto_t *display = display_find();
    json_auto_t *user_env = user_env_find();
    json_auto_t *environment = environment_find();
    const char *typed = text_or(cli->typed, name);
    AUTO_FREE char *first = name_tidy(typed);
    AUTO_FREE char *shared = cli_flag(cli, "budget") ? record_new_id() : NULL;
    return PACK(
        create_request, name, cli_value(cli, "from"), folder, .needs_repo = repo,
        .no_repo = cli_flag(cli, "no-repo"), .no_start = cli_flag(cli, "no-start"),
        .no_setup = cli_flag(cli, "no-setup"), .host = cli_value(cli, "host"),
        .target = cli_value(cli, "target"), .inbox = inbox, .cpu = cli_value(cli, "cpu"),
        .memory = cli_value(cli, "memory"), .pids = cli_value(cli, "pids"),
        .disk = cli_value(cli, "disk"), .network = network, .allow = allow, .accounts = accounts,
        .vm = cli_flag(cli, "vm"), .gui = yes_or_no(cli, "gui", "no-gui"),
        .kvm = yes_or_no(cli, "kvm", "no-kvm"), .display = display, .user_env = user_env,
        .environment = environment, .dirty = cli_flag(cli, "dirty"), .ref = cli_value(cli, "ref"),
        .pr = (int)strtol(text_or(cli_value(cli, "pr"), "0"), NULL, 10),
        .update = cli_flag(cli, "update"), .budget = cli_value(cli, "budget"), .budget_id = shared,
        .typed_name = text_equal(name, first) && !text_equal(name, typed) ? typed : NULL);
}

static bool are_free(struct cli *cli, const struct strv *names)
{
    LISTED(all, cli, "branch.list", NULL);
    EACH (branch, all.branches, all.branch_count)
        if (strv_contains(names, branch->info.name))
            return error_set(&cli->error, "Choose another name.",
                             "a branch named %s already exists", branch->info.name);
    return all.json;
}

static void add_option(struct cli *cli, const char *name, const char *value)
{
    strv_add(&cli->option_names, name);
    strv_add(&cli->option_values, value);
}

static bool fetch_request(struct cli *cli, long number)
{
    enum { NOT_THERE = 3 };
    AUTO_FREE char *text = mem_printf("%ld", number);
    AUTO_FREE char *folder = paths_absolute(text_or(cli_value(cli, "repo"), "."));
    AUTO_BUF struct buf ref = {0};
    int status = cli_run(
        LIST("sh", "-c", asset_text("src/pr/transfer.sh"), "transfer", folder, "fetch", text),
        &ref);
    if (status)
        return error_set(&cli->error, "It is looked for on the remote upstream, or else on origin.",
                         status == NOT_THERE ? "there is no pull request %ld"
                                             : "cannot fetch pull request %ld",
                         number);
    buf_trim_end(&ref);
    add_option(cli, "ref", buf_text(&ref));
    return true;
}

static int check_start(struct cli *cli)
{
    const char *chosen = NULL;
    long number = 0;
    EACH_OF (option, "no-repo", "dirty", "ref", "pr", "update") {
        if (chosen && cli_flag(cli, *option))
            return cli_usage_error(cli, "--%s and --%s contradict each other", chosen, *option);
        chosen = cli_flag(cli, *option) ? *option : chosen;
    }
    if (cli_flag(cli, "pr") && !text_parse_int(cli_value(cli, "pr"), 1, INT_MAX, &number))
        return cli_usage_error(cli, "--pr takes a pull request's number");
    /* An older server, which would pass over these options, refuses this request. */
    bool is_new = chosen && !text_equal(chosen, "no-repo");
    json_auto_t *known =
        is_new ? cli_call(cli, "review.pair", PACK(checkout_request, cli->folder)) : NULL;
    return (is_new && !known) || (number && !fetch_request(cli, number));
}

static bool is_copy(struct cli *cli)
{
    const char *from = text_or(cli_value(cli, "from"), "");
    AUTO_FREE char *name = name_tidy(from);
    LISTED(all, cli, "branch.list", NULL);
    return strchr(from, '@') || listing_branch(&all, name)->json;
}

bool branch_options_offer(struct cli *cli, bool pause)
{
    if (!cli_is_interactive() || is_copy(cli))
        return true;
    personal_offer(cli);
    if (cli_flag(cli, "no-repo"))
        return true;
    AUTO_FREE char *folder = paths_absolute(text_or(cli_value(cli, "repo"), "."));
    include_offer(cli, folder);
    json_auto_t *result =
        pause ? cli_call(cli, "review.preview",
                         PACK(checkout_request, folder, .ref = cli_value(cli, "ref")))
              : NULL;
    PARSED(checkout_preview, preview, result);
    error_clear(&cli->error);
    AUTO_FREE char *dirty = results_describe_dirty(&preview);
    if (dirty && !cli_flag(cli, "dirty") &&
        cli_confirm("You have uncommitted work in %s.\nBring it along, as --dirty does?", dirty))
        add_option(cli, "dirty", "");
    EACH (line, preview.lacking.items, preview.lacking.count)
        output_warn("note:", *line);
    return !preview.lacking.count || cli_confirm("Start without that?") ||
           error_set(&cli->error, NULL, "nothing was started");
}

int branch_options_check(struct cli *cli, struct strv *names)
{
    long count = 1;
    if (cli_flag(cli, "count") && !text_parse_int(cli_value(cli, "count"), 1, MOST_AT_ONCE, &count))
        return cli_usage_error(cli, "--count takes a number from 1 to %d", MOST_AT_ONCE);
    int modes = 0;
    for (size_t i = 0; i < NETWORK_MODES; i++)
        modes += cli_flag(cli, network_mode_names[i]);
    if (modes > 1)
        return cli_usage_error(cli, "a branch has one network mode");
    if (cli_flag(cli, "repo") && cli_flag(cli, "no-repo"))
        return cli_usage_error(cli, "--repo and --no-repo contradict each other");
    int status = check_start(cli);
    if (status)
        return status;
    AUTO_FREE char *first = name_tidy(cli_word(cli, 0));
    strv_add(names, first);
    for (long i = 2; i <= count; i++)
        strv_printf(names, "%s-%ld", first, i);
    return count > 1 && !are_free(cli, names);
}
