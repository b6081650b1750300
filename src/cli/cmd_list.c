#include "base/record.h"
#include "cli/commands.h"

static const struct cli_option options[] = {
    {"quiet", NULL, "print only the names", 'q'},
    {"status", "STATUS", "only those that are running, paused or stopped"},
    {"work", NULL, "their work: its size, how far behind, conflicts, check and pull request"},
    {"saved", NULL, "what is kept from branches that were destroyed or rolled back"},
    OPTION_FORMAT,
    {"plain"},
    {0}};

static const struct column columns[] = {{"name", "NAME"},
                                        {"status", "STATUS"},
                                        {"ipv4"},
                                        {"parent", "TEMPLATE"},
                                        {"runtime"},
                                        {"created"},
                                        {"host"},
                                        {"network", "NETWORK"},
                                        {"cpu", "CPU", COLUMN_PERCENT},
                                        {"memory", "MEMORY", COLUMN_SIZE},
                                        {"disk", "DISK", COLUMN_SIZE},
                                        {"agent_state", "AGENT"},
                                        {0}};

static enum branch_status status_named(const char *word)
{
    size_t status = COUNT(branch_status_names) - 1;
    while (status && strcasecmp(word, branch_status_names[status]) != 0)
        status--;
    return status;
}

static int list_saved(struct cli *cli)
{
    static const struct column plain[] = {
        {"name"},   {"saved"},      {"expires"},    {"unfetched"},
        {"branch"}, {"restorable"}, {"size"},       {"restorable_until"},
        {"host"},   {"cause"},      {"reviewable"}, {0}};
    static const struct column table[] = {{"name", "NAME"},
                                          {"saved", "SAVED"},
                                          {"size", "SIZE", COLUMN_SIZE},
                                          {"restorable_until", "RESTORE UNTIL"},
                                          {"expires", "FETCH UNTIL"},
                                          {"unfetched", "UNFETCHED THEN"},
                                          {0}};
    json_auto_t *result = cli_call(cli, "review.saved", NULL);
    if (!result)
        return 1;
    const json_t *rows = json_object_get(result, "saved");
    for (size_t i = 0; cli->format == FORMAT_TABLE && i < json_array_size(rows); i++)
        if (json_is_false(json_object_get(json_array_get(rows, i), "reviewable")))
            json_object_del(json_array_get(rows, i), "expires");
    if (cli_flag(cli, "quiet"))
        output_records(FORMAT_PLAIN, rows, COLUMNS({"name"}));
    else
        output_list(cli->format, rows, cli->format == FORMAT_TABLE ? table : plain,
                    "Nothing is kept from destroyed or rolled back branches.");
    return 0;
}

void list_add_standing(struct cli *cli, json_t *rows, const char *key)
{
    json_decref(cli_call(cli, "review.standing", NULL));
    LISTED(all, cli, "branch.list", NULL);
    cli_report_error(cli);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const struct branch_listing *branch = listing_branch(&all, record_text(row, key));
        const struct maybe_int behind = branch->standing.behind;
        AUTO_STRV struct strv conflicts = listing_conflicts(&all, branch);
        AUTO_FREE char *request = listing_pull_request(&branch->pull_request);
        json_object_update_new(row, json_pack("{so? so ss? ss?}", "behind",
                                              behind.known ? json_integer(behind.value) : NULL,
                                              "conflicts", record_pack_list(strv_list(&conflicts)),
                                              "check", check_state_names[branch->check.state],
                                              "pull_request", request));
    }
}

void list_add_lines(struct cli *cli, json_t *row, const struct branch_summary *info)
{
    bool counts = info->repo_count && info->status != STATUS_CREATING && !cli->interrupted;
    json_auto_t *status =
        counts ? cli_call(cli, "review.status", PACK(status_request, info->name)) : NULL;
    cli_report_error(cli);
    EACH_OF (key, "files", "added", "removed") {
        json_t *figure = json_object_get(json_object_get(status, "work"), *key);
        json_object_set(row, *key, figure ? figure : json_null());
    }
}

static void list_work(struct cli *cli, const json_t *branches)
{
    json_auto_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(branches) && !cli->interrupted; i++) {
        PARSED(branch_listing, branch, json_array_get(branches, i));
        if (!branch.info.repo_count || branch.info.status == STATUS_CREATING)
            continue;
        json_t *row = json_pack("{ss}", "name", branch.info.name);
        list_add_lines(cli, row, &branch.info);
        json_array_append_new(rows, row);
    }
    list_add_standing(cli, rows, "name");
    output_list(cli->format, rows,
                COLUMNS({"name", "NAME"}, {"files", "FILES"}, {"added", "ADDED"},
                        {"removed", "REMOVED"}, {"behind", "BEHIND"},
                        {"conflicts", "CONFLICTS WITH"}, {"check", "CHECK"},
                        {"pull_request", "PULL REQUEST"}),
                "No branch has a repository.");
}

static int run(struct cli *cli)
{
    if (cli_flag(cli, "saved"))
        return list_saved(cli);
    const char *status = cli_value(cli, "status");
    if (status && !status_named(status))
        return cli_usage_error(cli, "\"%s\" is not a status; try running or stopped", status);
    if (cli_flag(cli, "work"))
        cli_pair_checkout(cli);
    LISTED(all, cli, "branch.list", NULL);
    if (!all.json)
        return 1;
    json_auto_t *branches = json_array();
    EACH (branch, all.branches, all.branch_count)
        if (!status || branch->info.status == status_named(status))
            json_array_append(branches, branch->json);
    if (cli_flag(cli, "quiet"))
        output_records(FORMAT_PLAIN, branches, COLUMNS({"name"}));
    else if (cli_flag(cli, "work"))
        list_work(cli, branches);
    else
        output_list(cli->format, branches, columns,
                    status ? "No such branches."
                           : "No branches yet. `coppice branch NAME` makes one.");
    return 0;
}

const struct cli_command cmd_list[] = {{"list", "[OPTIONS]", "List the branches", run, options},
                                       {0}};
