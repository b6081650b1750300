/* The `templates` commands, but for the two that open an editor. */
#include "base/text.h"
#include "builder/messages.h"
#include "cli/cli.h"
#include "cli/definitions.h"
#include "template/devcontainer.h"

#include <stdio.h>

#define OPTION_HOST {"host", "HOST", "as built on that host (default: local)"}

/* The word at `index` names the template, if there is one; a word before it names a branch. */
static json_t *ask(struct cli *cli, const char *op, size_t index)
{
    return cli_call(cli, op,
                    PACK(template_request, cli_word(cli, index), cli->folder,
                         cli_value(cli, "host"), cli_flag(cli, "vm"), cli_flag(cli, "force"),
                         index ? cli_word(cli, 0) : NULL));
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
    AUTO_CATALOG struct catalog catalog = definitions_load(cli);
    definitions_report_broken(&catalog, DEFINITION_TEMPLATE);
    return cli_print(cli, ask(cli, "template.list", 0), "templates",
                     cli->format == FORMAT_TABLE ? for_people : for_scripts);
}

static int show(struct cli *cli)
{
    json_auto_t *details = ask(cli, "template.show", 0);
    if (details)
        definitions_print(cli, details);
    return !details;
}

static json_t *describe_check(const struct definition *definition, const struct diagnostics *found)
{
    json_t *findings = json_array();
    EACH (item, found->items, found->count)
        json_array_append_new(
            findings, json_pack("{ss ss si si ss ss?}", "level",
                                item->severity == SEVERITY_ERROR ? "error" : "warning", "path",
                                item->file, "line", item->line, "column", item->column, "message",
                                item->message, "remedy", item->remedy));
    return json_pack("{ss? so sb so}", "name", definition->name, "path",
                     codec_text(definition->file), "valid", !found->errors, "findings", findings);
}

static bool is_devcontainer(const char *path)
{
    const char *suffix = text_or(strrchr(path, '.'), "");
    return strcasecmp(suffix, ".json") == 0 || strcasecmp(suffix, ".jsonc") == 0;
}

static int check(struct cli *cli)
{
    AUTO_CATALOG struct catalog catalog = definitions_load(cli);
    AUTO_FREE const struct definition **files = NULL;
    size_t count = 0, bad = 0;
    EACH (path, cli->words.items, cli->words.count) /* a dev container's is loaded in its turn */
        ARRAY_PUSH(files, count) =
            is_devcontainer(*path) ? NULL : catalog_add_file(&catalog, *path);
    AUTO_DIAGNOSTICS struct diagnostics all = {0};
    json_auto_t *results = json_array();
    for (size_t i = 0; i < count; i++) {
        AUTO_DIAGNOSTICS struct diagnostics found = {0};
        AUTO_DEFINITION struct definition *own =
            files[i] ? NULL : devcontainer_load(cli_word(cli, i));
        const struct definition *definition = files[i] ? files[i] : own;
        bad += !recipe_check(&catalog, definition, &found);
        diagnostics_extend(&all, &found);
        json_array_append_new(results, describe_check(definition, &found));
    }
    AUTO_BUF struct buf report = {0};
    diagnostics_format(&all, &report);
    if (cli->format == FORMAT_TABLE)
        fprintf(stderr, "%s%zu checked, %zu with errors\n", buf_text(&report), count, bad);
    else
        output_records(cli->format, results, COLUMNS({"name"}, {"path"}, {"valid"}));
    return bad != 0;
}

static int approve(struct cli *cli)
{
    return !definitions_approve(cli, cli_word(cli, 0), cli_flag(cli, "yes"));
}

static int save(struct cli *cli)
{
    json_auto_t *result = ask(cli, "template.save", 1);
    if (result)
        fprintf(stderr, "Saved %s as the template %s\n", cli_word(cli, 0), cli_word(cli, 1));
    return !result;
}

static int remove_build(struct cli *cli)
{
    json_auto_t *result = ask(cli, "template.remove", 0);
    if (result)
        fprintf(stderr, "%s is no longer built\n", cli_word(cli, 0));
    return !result;
}

static const struct cli_option list_options[] = {
    {"verbose", NULL, "show where each comes from", 'v'},
    OPTION_HOST,
    {"vm", NULL, "for an Incus host's virtual machines"},
    OPTION_FORMAT,
    {0}};
static const struct cli_option approve_options[] = {{"yes", NULL, "do not ask", 'y'}, {0}};
static const struct cli_option remove_options[] = {
    {"force", NULL, "also a saved branch, which no build brings back"},
    OPTION_HOST,
    {"vm", NULL, "for an Incus host's virtual machines"},
    {0}};

const struct cli_command cmd_templates[] = {
    {"templates list", "[OPTIONS]", "List the templates, and whether each is built and up to date",
     list, list_options, .is_default = true},
    {"templates show", "TEMPLATE [OPTIONS]", "Show what a template holds", show, cli_format_only},
    {"templates check", "FILE... [OPTIONS]",
     "Validate templates, tools and devcontainer.json, building nothing", check, cli_format_only},
    {"templates approve", "TEMPLATE [--yes]",
     "Review what a project's template asks of your machine, and allow it", approve,
     approve_options},
    {"templates save", "BRANCH NAME", "Make a template of a stopped branch", save},
    {"templates remove", "TEMPLATE [OPTIONS]",
     "Free a built template's disk; its definition and its branches stay", remove_build,
     remove_options},
    {0}};
