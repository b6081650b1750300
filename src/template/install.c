/* Fills a tool's parameters into its scripts, files and environment. */
#include "template/install.h"

#include "base/text.h"
#include "template/format.h"
#include "template/parameter.h"
#include "template/substitute.h"
#include "template/tidy.h"

enum { MAX_FILLED = 16 << 20 };

struct filler {
    struct install *install;
    struct pairs variables;
    struct diagnostics *found;
};

void install_variables(const struct install *install, struct pairs *variables)
{
    const struct tool_def *tool = &install->definition->tool;
    for (size_t i = 0; i < tool->parameters.count; i++) {
        const char *name = tool->parameters.items[i].name;
        const struct pair *value = pairs_find(&install->values, name);
        AUTO_FREE char *key = mem_printf(PARAMETER_PREFIX "%s", name);
        pairs_set(variables, NULL, key, value ? value->value : "");
    }
}

/* How many bytes the values add to the text below a node. */
static size_t growth(const struct yaml_node *node, const struct pairs *variables)
{
    size_t bytes = 0;
    for (size_t i = 0; i < node->count; i++)
        bytes += growth(node->items[i], variables);
    for (const char *at = node->text; at && (at = strchr(at, '$')); at++) {
        const struct pair *variable = substitute_at(at, variables);
        bytes += variable ? strlen(variable->value) : 0;
    }
    return bytes;
}

static char *fill_script(struct filler *filler, const char *script, const struct yaml_node *at)
{
    if (!script)
        return NULL;
    AUTO_ERROR struct error error = {0};
    char *filled = substitute_script(script, &filler->variables, &error);
    if (filled)
        return filled;
    diagnostics_error(filler->found, at, error.remedy, "%s", error.message);
    return mem_strdup("");
}

static void fill_scripts(struct filler *filler, const struct strv *scripts,
                         const struct yaml_node *list, struct strv *filled)
{
    for (size_t i = 0; i < scripts->count; i++) {
        const struct yaml_node *at = list->count == scripts->count ? list->items[i] : list;
        AUTO_FREE char *script = fill_script(filler, scripts->items[i], at);
        strv_add(filled, script);
    }
}

static bool is_shell_file(const char *path, const char *content)
{
    if (text_starts(content, "#!")) {
        AUTO_FREE char *line = mem_strndup(content, strcspn(content, "\n"));
        return text_ends(line, "sh") || strstr(line, "sh ");
    }
    static const char *const endings[] = {".sh", "shrc", "profile", ".zshenv"};
    for (size_t i = 0; i < COUNT(endings); i++)
        if (text_ends(path, endings[i]))
            return true;
    return false;
}

static void fill_file(struct filler *filler, const struct tool_file *file)
{
    struct tool_file filled = {.node = file->node, .owner = mem_strdup(file->owner)};
    const char *content = file->content ? file->content : "";
    filled.path = substitute_text(file->path, &filler->variables);
    tidy_guest_path(&filled.path);
    filled.content = is_shell_file(filled.path, content)
                         ? fill_script(filler, content, file->node)
                         : substitute_text(content, &filler->variables);
    ARRAY_PUSH(filler->install->files.items, filler->install->files.count) = filled;
}

static bool is_unset_parameter(const struct filler *filler, const char *text)
{
    const struct pair *variable = substitute_at(text, &filler->variables);
    return variable && !text[strlen(variable->key) + strlen("${}")] &&
           !pairs_find(&filler->install->values, variable->key + strlen(PARAMETER_PREFIX));
}

static void fill_env(struct filler *filler, const struct env_entry *entry)
{
    if (entry->value && is_unset_parameter(filler, entry->value))
        return;
    ARRAY_PUSH(filler->install->env.items, filler->install->env.count) = (struct env_entry){
        .node = entry->node,
        .line = fill_script(filler, entry->line, entry->node),
        .name = mem_strdup(entry->name),
        .value = entry->value ? substitute_text(entry->value, &filler->variables) : NULL,
        .separator = mem_strdup(entry->separator),
        .strategy = entry->strategy,
    };
}

static void fill_all(struct filler *filler, const struct tool_def *tool)
{
    struct install *install = filler->install;
    fill_scripts(filler, &tool->run, yaml_get(tool->node, "run"), &install->run);
    fill_scripts(filler, &tool->run_as_user, yaml_get(tool->node, "run_as_user"),
                 &install->run_as_user);
    install->verify = fill_script(filler, tool->verify, yaml_get(tool->node, "verify"));
    install->ready = fill_script(filler, tool->ready, yaml_get(tool->node, "ready"));
    for (size_t i = 0; i < tool->files.count; i++)
        fill_file(filler, &tool->files.items[i]);
    for (size_t i = 0; i < tool->env.count; i++)
        fill_env(filler, &tool->env.items[i]);
}

void install_fill(struct install *install, struct diagnostics *found)
{
    const struct tool_def *tool = &install->definition->tool;
    struct filler filler = {.install = install, .found = found};
    install_variables(install, &filler.variables);
    if (growth(tool->node, &filler.variables) > MAX_FILLED)
        diagnostics_error(found, tool->node, NULL, "its parameters make the tool over %d MiB long",
                          MAX_FILLED >> 20);
    else
        fill_all(&filler, tool);
    pairs_free(&filler.variables);
}

void install_free(struct install *install)
{
    pairs_free(&install->values);
    strv_free(&install->run);
    strv_free(&install->run_as_user);
    free(install->verify);
    free(install->ready);
    for (size_t i = 0; i < install->files.count; i++) {
        free(install->files.items[i].path);
        free(install->files.items[i].content);
        free(install->files.items[i].owner);
    }
    free(install->files.items);
    for (size_t i = 0; i < install->env.count; i++)
        schema_free(&format_env, &install->env.items[i]);
    free(install->env.items);
}
