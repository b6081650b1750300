#include "base/record.h"
#include "builder/messages.h"
#include "cli/cli.h"
#include "cli/definitions.h"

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
    {0}};

/* Returns the names that it built or would build, or NULL. */
static char *ask(struct cli *cli, const char *op)
{
    json_auto_t *json = cli_call(
        cli, op,
        PACK(template_request, .folder = cli->folder, .host = cli_value(cli, "host"),
             .vm = cli_flag(cli, "vm"), .templates = cli->words, .all = cli_flag(cli, "all"),
             .missing = cli_flag(cli, "missing"), .out_of_sync = cli_flag(cli, "out-of-sync"),
             .with_parents = cli_flag(cli, "with-parents"),
             .with_descendants = cli_flag(cli, "with-descendants"),
             .log = cli_flag(cli, "verbose")));
    PARSED(build_result, result, json);
    return json ? strv_join(result.built.count ? &result.built : &result.templates, ", ") : NULL;
}

static bool confirm_batch(struct cli *cli)
{
    AUTO_FREE char *names = ask(cli, "template.preview");
    return names && (!*names || cli_confirm("Build %s?", names) ||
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
    AUTO_FREE char *built = ask(cli, "template.build");
    if (built)
        fprintf(stderr, "%s %s\n", *built ? "Built" : "Nothing", *built ? built : "to build");
    return !built;
}

const struct cli_command cmd_build[] = {
    {"build", "[TEMPLATE...] [OPTIONS]",
     "Build templates, and missing parents; existing branches keep what they have", run, options,
     .heading = "Templates"},
    {0}};
