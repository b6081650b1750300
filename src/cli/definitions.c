#include "cli/definitions.h"

#include "base/record.h"
#include "base/text.h"
#include "template/consent.h"
#include "template/details.h"
#include "template/library.h"

#include <stdio.h>
#include <unistd.h>

struct catalog definitions_load(const struct cli *cli)
{
    struct catalog catalog = library_read(&cli->paths, cli->folder);
    EACH (problem, catalog.problems.items, catalog.problems.count)
        output_warn("warning:", *problem);
    return catalog;
}

void definitions_report_broken(const struct catalog *catalog, enum definition_kind kind)
{
    for (size_t i = 0; i < catalog->count; i++) {
        AUTO_ERROR struct error error = {0};
        if (catalog->all[i]->kind == kind &&
            !diagnostics_pass(&catalog->all[i]->diagnostics, &error))
            output_warn("warning:", error.message);
    }
}

void definitions_print(const struct cli *cli, const json_t *details)
{
    if (cli->format != FORMAT_TABLE) {
        AUTO_FREE struct column *columns = NULL;
        size_t count = 0;
        EACH_MEMBER (key, value, (json_t *)details)
            ARRAY_PUSH(columns, count) = (struct column){key};
        ARRAY_PUSH(columns, count) = (struct column){0};
        output_records(cli->format, details, columns);
        return;
    }
    AUTO_STRV struct strv rows = {0};
    details_rows(details, &rows);
    int width = 0;
    for (size_t i = 0; i < rows.count; i += 2)
        width = MAX(width, text_width(rows.items[i]));
    for (size_t i = 0; i < rows.count; i += 2)
        printf("%-*s  %s\n", width, rows.items[i], rows.items[i + 1]);
}

bool definitions_approve(struct cli *cli, const char *name, bool unasked)
{
    AUTO_CATALOG struct catalog catalog = library_read(&cli->paths, cli->folder);
    AUTO_RECIPE struct recipe recipe = {0};
    AUTO_STRV struct strv requests = {0};
    if (!recipe_find(&recipe, &catalog, name, NULL, &cli->error))
        return false;
    consent_pending(&cli->paths, &recipe, &requests);
    if (!requests.count)
        return true;
    name = recipe.definition->name;
    fprintf(stderr, "%s comes with this project, whose scripts would get all of this:\n", name);
    for (size_t i = 0; i < requests.count; i++)
        fprintf(stderr, "  %s\n", requests.items[i]);
    if (unasked || (cli_is_interactive() && cli_confirm("Approve it, until its files change?")))
        return consent_give(&cli->paths, &catalog, &recipe, &cli->error);
    AUTO_FREE char *remedy = mem_printf("`coppice templates approve %s --yes` approves it.", name);
    return error_set(&cli->error, remedy, "%s needs your approval", name);
}
