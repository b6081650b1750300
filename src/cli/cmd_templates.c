/* The `templates` commands, but for the two that open an editor. */
#include "cli/cli.h"
#include "cli/definitions.h"
#include "cli/output.h"

#include <stdio.h>

#define OPTION_HOST {"host", "HOST", "as built on that host (default: local)"}

static json_t *on_host(const struct cli *cli, json_t *args)
{
    json_object_set_new(args, "host", output_text(cli_value(cli, "host")));
    json_object_set_new(args, "vm", json_boolean(cli_flag(cli, "vm")));
    return args;
}

static int list(struct cli *cli)
{
    bool verbose = cli_flag(cli, "verbose");
    const struct column for_people[] = {{"name", "NAME"},
                                        {"parent", "PARENT"},
                                        {"state", "STATE"},
                                        {"size", "SIZE", COLUMN_SIZE},
                                        {"source", verbose ? "SOURCE" : NULL},
                                        {"description", "DESCRIPTION"},
                                        {0}};
    static const struct column for_scripts[] = {{"name"},
                                                {"parent"},
                                                {"source"},
                                                {"description"},
                                                {"built"},
                                                {"built_at"},
                                                {"version_outdated"},
                                                {"definition_changed"},
                                                {"parent_rebuilt"},
                                                {"size"},
                                                {0}};
    AUTO_CATALOG struct catalog catalog = {0};
    definitions_load(cli, &catalog);
    definitions_report_broken(&catalog, DEFINITION_TEMPLATE);
    json_auto_t *result =
        cli_call(cli, "template.list", on_host(cli, definitions_here(json_object())));
    if (result)
        output_records(cli->format, json_object_get(result, "templates"),
                       cli->format == FORMAT_TABLE ? for_people : for_scripts);
    return !result;
}

const struct cli_command command_templates_list = {
    .name = "templates list",
    .usage = "[OPTIONS]",
    .summary = "List the templates, and whether each is built and up to date",
    .options = (const struct cli_option[]){{"verbose", NULL, "show where each comes from", 'v'},
                                           OPTION_HOST,
                                           {"vm", NULL, "for an Incus host's virtual machines"},
                                           OPTION_FORMAT,
                                           {0}},
    .run = list,
    .is_default = true,
};

static json_t *name_template(const char *name)
{
    return definitions_here(json_pack("{so}", "template", output_text(name)));
}

static int show(struct cli *cli)
{
    json_auto_t *details = cli_call(cli, "template.show", name_template(cli->words.items[0]));
    if (details)
        definitions_print(cli, details);
    return !details;
}

const struct cli_command command_templates_show = {
    .name = "templates show",
    .usage = "TEMPLATE [OPTIONS]",
    .summary = "Show what a template holds",
    .least_words = 1,
    .most_words = 1,
    .options = cli_format_only,
    .run = show,
};

static json_t *describe_check(const struct definition *definition, const struct diagnostics *found)
{
    json_t *findings = json_array();
    for (size_t i = 0; i < found->count; i++) {
        const struct diagnostic *item = &found->items[i];
        json_array_append_new(
            findings, json_pack("{ss ss si si ss ss?}", "level",
                                item->severity == SEVERITY_ERROR ? "error" : "warning", "path",
                                item->file, "line", item->line, "column", item->column, "message",
                                item->message, "remedy", item->remedy));
    }
    return json_pack("{ss? so sb so}", "name", definition->name, "path",
                     output_text(definition->file), "valid", !found->errors, "findings", findings);
}

static int check(struct cli *cli)
{
    AUTO_CATALOG struct catalog catalog = {0};
    definitions_load(cli, &catalog);
    AUTO_FREE const struct definition **files = NULL;
    size_t count = 0, bad = 0;
    for (size_t i = 0; i < cli->words.count; i++)
        ARRAY_PUSH(files, count) = catalog_add_file(&catalog, cli->words.items[i]);
    AUTO_DIAGNOSTICS struct diagnostics all = {0};
    json_auto_t *results = json_array();
    for (size_t i = 0; i < count; i++) {
        AUTO_DIAGNOSTICS struct diagnostics found = {0};
        bad += !recipe_check(&catalog, files[i], &found);
        diagnostics_extend(&all, &found);
        json_array_append_new(results, describe_check(files[i], &found));
    }
    AUTO_BUF struct buf report = {0};
    diagnostics_format(&all, &report);
    if (cli->format == FORMAT_TABLE)
        fprintf(stderr, "%s%zu checked, %zu with errors\n", buf_text(&report), count, bad);
    else
        output_records(cli->format, results,
                       (const struct column[]){{"name"}, {"path"}, {"valid"}, {0}});
    return bad != 0;
}

const struct cli_command command_templates_check = {
    .name = "templates check",
    .usage = "FILE... [OPTIONS]",
    .summary = "Validate template and tool files, building nothing",
    .least_words = 1,
    .most_words = ANY_NUMBER,
    .options = cli_format_only,
    .run = check,
};

static int approve(struct cli *cli)
{
    return !definitions_approve(cli, cli->words.items[0], cli_flag(cli, "yes"));
}

const struct cli_command command_templates_approve = {
    .name = "templates approve",
    .usage = "TEMPLATE [--yes]",
    .summary = "Review what a project's template asks of your machine, and allow it",
    .least_words = 1,
    .most_words = 1,
    .options = (const struct cli_option[]){{"yes", NULL, "do not ask", 'y'}, {0}},
    .run = approve,
};

static int save(struct cli *cli)
{
    json_t *args = name_template(cli->words.items[1]);
    json_object_set_new(args, "branch", output_text(cli->words.items[0]));
    json_auto_t *result = cli_call(cli, "template.save", args);
    if (result)
        fprintf(stderr, "Saved %s as the template %s\n", cli->words.items[0], cli->words.items[1]);
    return !result;
}

const struct cli_command command_templates_save = {
    .name = "templates save",
    .usage = "BRANCH NAME",
    .summary = "Make a template of a stopped branch",
    .least_words = 2,
    .most_words = 2,
    .run = save,
};

static int remove_build(struct cli *cli)
{
    json_t *args = name_template(cli->words.items[0]);
    json_object_set_new(args, "force", json_boolean(cli_flag(cli, "force")));
    json_auto_t *result = cli_call(cli, "template.remove", on_host(cli, args));
    if (result)
        fprintf(stderr, "%s is no longer built\n", cli->words.items[0]);
    return !result;
}

const struct cli_command command_templates_remove = {
    .name = "templates remove",
    .usage = "TEMPLATE [OPTIONS]",
    .summary = "Free a built template's disk; its definition and its branches stay",
    .least_words = 1,
    .most_words = 1,
    .options = (const struct cli_option[]){{"force", NULL,
                                            "also a saved branch, which no build brings back"},
                                           OPTION_HOST,
                                           {"vm", NULL, "for an Incus host's virtual machines"},
                                           {0}},
    .run = remove_build,
};
