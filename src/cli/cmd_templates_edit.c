/* `templates new` and `templates edit`: an editor on a definition, which is checked afterwards. */
#include "base/asset.h"
#include "base/file.h"
#include "base/proc.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/definitions.h"
#include "template/library.h"
#include "template/tidy.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static bool validate(const struct cli *cli, const char *path)
{
    AUTO_CATALOG struct catalog catalog = definitions_load(cli);
    AUTO_DIAGNOSTICS struct diagnostics found = {0};
    AUTO_BUF struct buf report = {0};
    bool valid = recipe_check(&catalog, catalog_add_file(&catalog, path), &found);
    diagnostics_format(&found, &report);
    fputs(buf_text(&report), stderr);
    return valid;
}

/* What the user wrote is kept, valid or not. */
static int edit_file(struct cli *cli, const char *path)
{
    do {
        if (!cli_edit(path, &cli->error))
            return 1;
        if (validate(cli, path))
            return 0;
    } while (cli_is_interactive() && cli_confirm("Edit it again?"));
    return !error_set(&cli->error, "It is saved, but cannot be built until they are fixed.",
                      "%s has errors", path);
}

static char *create_file(const char *root, const char *name, const char *text, struct error *error)
{
    AUTO_FREE char *folder = mem_printf("%s/templates", root);
    AUTO_FREE char *path = mem_printf("%s/%s.yaml", folder, name);
    if (file_exists(path))
        error_set(error, "Rename or remove that file.", "%s already exists", path);
    else if (file_make_dirs(folder, 0755, error) &&
             file_replace(path, text, strlen(text), 0644, error))
        return mem_strdup(path);
    return NULL;
}

static int make_new(struct cli *cli)
{
    AUTO_FREE char *name = mem_strdup(cli->words.count ? cli_word(cli, 0) : "new-template");
    const char *wanted = tidy_name(&name);
    if (wanted)
        return cli_usage_error(cli, "a template's name must be %s", wanted);
    AUTO_CATALOG struct catalog catalog = definitions_load(cli);
    if (catalog_find(&catalog, DEFINITION_TEMPLATE, name))
        return !error_set(&cli->error, "Change it with `coppice templates edit`.",
                          "a template named %s already exists", name);
    AUTO_FREE char *project = library_find_project(".");
    AUTO_FREE char *local = mem_printf("%s/.coppice", text_or(project, "."));
    AUTO_FREE char *text =
        mem_printf("name: \"%s\"\n%s", name, asset_text("src/template/skeleton.txt"));
    AUTO_FREE char *path =
        create_file(cli_flag(cli, "project") ? local : cli->paths.config, name, text, &cli->error);
    if (!path)
        return 1;
    AUTO_FREE char *safe = text_safe(path, TEXT_ONE_LINE);
    fprintf(stderr, "Created %s\n", safe);
    return cli_is_interactive() || getenv("VISUAL") || getenv("EDITOR") ? edit_file(cli, path) : 0;
}

/* A copy that is left as it was would only keep out later releases' changes. */
static int edit_built_in(struct cli *cli, const struct definition *definition)
{
    const char *original = asset_text(definition->file);
    AUTO_FREE char *path = create_file(cli->paths.config, definition->name, original, &cli->error);
    if (!path)
        return 1;
    int status = edit_file(cli, path);
    AUTO_BUF struct buf edited = {0};
    if (file_read(path, YAML_MAX_BYTES, &edited, NULL) && text_equal(buf_text(&edited), original))
        unlink(path);
    else
        fprintf(stderr, "%s now overrides the built-in %s\n", path, definition->name);
    return status;
}

static int edit(struct cli *cli)
{
    const char *name = cli_word(cli, 0);
    AUTO_CATALOG struct catalog catalog = definitions_load(cli);
    const struct definition *definition = catalog_find_broken(&catalog, DEFINITION_TEMPLATE, name);
    definition = definition ? definition : catalog_find(&catalog, DEFINITION_TEMPLATE, name);
    AUTO_RECIPE struct recipe recipe = {0};
    if (!definition)
        return !recipe_find(&recipe, &catalog, name, NULL, &cli->error);
    return definition->origin == ORIGIN_BUILT_IN ? edit_built_in(cli, definition)
                                                 : edit_file(cli, definition->file);
}

static const struct cli_option new_options[] = {{"project", NULL, "in this project's .coppice/"},
                                                {0}};

const struct cli_command cmd_templates_edit[] = {
    {"templates new", "[NAME] [--project]", "Write a new template in your editor", make_new,
     new_options},
    {"templates edit", "TEMPLATE", "Edit a template and check it; a built-in one is copied first",
     edit},
    {0}};
