#include "base/record.h"
#include "cli/cli.h"
#include "cli/definitions.h"
#include "cli/output.h"

#include <stdio.h>

static const struct cli_option options[] = {
    {"all", NULL, "rebuild every template"},
    {"missing", NULL, "build those that are not built"},
    {"out-of-sync", NULL, "build those that are missing or out of date, and their descendants"},
    {"with-parents", NULL, "rebuild the named templates' ancestors too"},
    {"with-descendants", NULL, "rebuild their descendants too"},
    {"host", "HOST", "where to build (default: local)"},
    {"vm", NULL, "on an Incus host, build for virtual machines"},
    {"verbose", NULL, "show the build's log", 'v'},
    {"yes", NULL, "do not ask before building several", 'y'},
    {"skip-confirmation", .means = "yes"},
    {0},
};

static json_t *make_args(const struct cli *cli)
{
    return definitions_here(json_pack(
        "{so sb so sb sb sb sb sb sb}", "host", output_text(cli_value(cli, "host")), "vm",
        cli_flag(cli, "vm"), "templates", record_pack_list(strv_list(&cli->words)), "all",
        cli_flag(cli, "all"), "missing", cli_flag(cli, "missing"), "out_of_sync",
        cli_flag(cli, "out-of-sync"), "with_parents", cli_flag(cli, "with-parents"),
        "with_descendants", cli_flag(cli, "with-descendants"), "log", cli_flag(cli, "verbose")));
}

static char *join_names(const json_t *result, const char *key)
{
    AUTO_STRV struct strv names = {0};
    record_unpack_list(json_object_get(result, key), &names);
    return strv_join(&names, ", ");
}

static bool confirm_batch(struct cli *cli)
{
    json_auto_t *preview = cli_call(cli, "template.preview", make_args(cli));
    AUTO_FREE char *names = join_names(preview, "templates");
    return preview && (!*names || cli_confirm("Build %s?", names) ||
                       error_set(&cli->error, NULL, "nothing was built"));
}

static int run(struct cli *cli)
{
    bool chooses = cli_flag(cli, "all") || cli_flag(cli, "missing") || cli_flag(cli, "out-of-sync");
    bool widens = cli_flag(cli, "with-parents") || cli_flag(cli, "with-descendants");
    if (!cli->words.count && (!chooses || widens))
        return cli_usage_error(cli, "name a template, or use --all, --missing or --out-of-sync");
    for (size_t i = 0; i < cli->words.count; i++)
        if (!definitions_approve(cli, cli->words.items[i], false))
            return 1;
    if ((chooses || widens) && cli_is_interactive() && !cli_flag(cli, "yes") && !confirm_batch(cli))
        return 1;
    json_auto_t *result = cli_call(cli, "template.build", make_args(cli));
    AUTO_FREE char *built = join_names(result, "built");
    if (result)
        fprintf(stderr, "%s %s\n", *built ? "Built" : "Nothing", *built ? built : "to build");
    return !result;
}

const struct cli_command command_build = {
    .name = "build",
    .usage = "[TEMPLATE...] [OPTIONS]",
    .summary = "Build templates, and missing parents; existing branches keep what they have",
    .most_words = ANY_NUMBER,
    .options = options,
    .run = run,
};
