#include "base/nearest.h"
#include "cli/cli.h"
#include "cli/definitions.h"
#include "template/details.h"
#include "template/library.h"

static int list(struct cli *cli)
{
    AUTO_CATALOG struct catalog catalog = definitions_load(cli);
    AUTO_STRV struct strv names = {0};
    definitions_report_broken(&catalog, DEFINITION_TOOL);
    catalog_names(&catalog, DEFINITION_TOOL, &names);
    json_auto_t *tools = json_array();
    for (size_t i = 0; i < names.count; i++) {
        const struct definition *tool = catalog_find(&catalog, DEFINITION_TOOL, names.items[i]);
        json_array_append_new(tools, json_pack("{ss so ss?}", "name", tool->name, "source",
                                               library_source(tool), "description",
                                               tool->tool.description));
    }
    output_records(cli->format, tools,
                   COLUMNS({"name", "NAME"}, {"source", cli_flag(cli, "verbose") ? "SOURCE" : NULL},
                           {"description", "DESCRIPTION"}));
    return 0;
}

static int show(struct cli *cli)
{
    const char *name = cli_word(cli, 0);
    AUTO_CATALOG struct catalog catalog = definitions_load(cli);
    const struct definition *tool = catalog_find(&catalog, DEFINITION_TOOL, name);
    tool = tool ? tool : catalog_find_broken(&catalog, DEFINITION_TOOL, name);
    if (!tool) {
        AUTO_STRV struct strv names = {0};
        catalog_names(&catalog, DEFINITION_TOOL, &names);
        AUTO_FREE char *hint = nearest_hint(name, strv_list(&names));
        return !error_set(&cli->error, "`coppice tools` lists them.", "there is no tool \"%s\"%s",
                          name, hint);
    }
    if (!diagnostics_pass(&tool->diagnostics, &cli->error))
        return 1;
    json_auto_t *details = details_of_tool(tool);
    definitions_print(cli, details);
    return 0;
}

static const struct cli_option list_options[] = {
    {"verbose", NULL, "show each tool's file", 'v'}, OPTION_FORMAT, {0}};

const struct cli_command cmd_tools[] = {
    {"tools list", "[OPTIONS]", "List the tools that a template can name", list, list_options,
     .is_default = true},
    {"tools show", "TOOL [OPTIONS]", "Show what a tool installs, and its parameters and actions",
     show, cli_format_only},
    {0}};
