/* Fills a tool's parameters into its scripts, files and environment. */
#include "template/install.h"

#include "base/text.h"
#include "template/format.h"
#include "template/parameter.h"
#include "template/substitute.h"
#include "template/tidy.h"

enum { MAX_FILLED = 16 << 20 };

struct fill_state {
    struct install *install;
    struct pairs variables;
    struct diagnostics *found;
};

void install_variables(const struct install *install, struct pairs *variables)
{
    const struct tool_def *tool = &install->definition->tool;
    EACH (parameter, tool->parameters.items, tool->parameters.count) {
        const char *name = parameter->name;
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

static char *fill_script(struct fill_state *state, const char *script, const struct yaml_node *at)
{
    if (!script)
        return NULL;
    AUTO_ERROR struct error error = {0};
    char *filled = substitute_script(script, &state->variables, &error);
    if (filled)
        return filled;
    diagnostics_error(state->found, at, error.remedy, "%s", error.message);
    return mem_strdup("");
}

static void fill_scripts(struct fill_state *state, const struct strv *scripts,
                         const struct yaml_node *list, struct strv *filled)
{
    for (size_t i = 0; i < scripts->count; i++) {
        const struct yaml_node *at = list->count == scripts->count ? list->items[i] : list;
        AUTO_FREE char *script = fill_script(state, scripts->items[i], at);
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

/* A value stays within the JSON string that its name stands in. */
static char *fill_json(const char *content, const struct pairs *variables)
{
    struct pairs escaped = {0};
    EACH (variable, variables->items, variables->count) {
        AUTO_BUF struct buf value = {0};
        for (const char *c = variable->value; *c; c++)
            buf_printf(&value, "%s%c", strchr("\"\\", *c) ? "\\" : "", *c);
        pairs_set(&escaped, NULL, variable->key, buf_text(&value));
    }
    char *filled = substitute_text(content, &escaped);
    pairs_free(&escaped);
    return filled;
}

static void fill_file(struct fill_state *state, const struct tool_file *file)
{
    struct tool_file filled = {.node = file->node, .owner = mem_strdup(file->owner), file->merge};
    const char *content = text_or(file->content, "");
    filled.path = substitute_text(file->path, &state->variables);
    tidy_guest_path(&filled.path);
    if (file->merge == MERGE_JSON)
        filled.content = fill_json(content, &state->variables);
    else if (is_shell_file(filled.path, content))
        filled.content = fill_script(state, content, file->node);
    else
        filled.content = substitute_text(content, &state->variables);
    format_check_merge(&filled, state->found);
    ARRAY_PUSH(state->install->files.items, state->install->files.count) = filled;
}

static bool is_unset_parameter(const struct fill_state *state, const char *text)
{
    const struct pair *variable = substitute_at(text, &state->variables);
    return variable && !text[strlen(variable->key) + strlen("${}")] &&
           !pairs_find(&state->install->values, variable->key + strlen(PARAMETER_PREFIX));
}

static void fill_env(struct fill_state *state, const struct env_entry *entry)
{
    if (entry->value && is_unset_parameter(state, entry->value))
        return;
    ARRAY_PUSH(state->install->env.items, state->install->env.count) = (struct env_entry){
        .node = entry->node,
        .line = fill_script(state, entry->line, entry->node),
        .name = mem_strdup(entry->name),
        .value = entry->value ? substitute_text(entry->value, &state->variables) : NULL,
        .separator = mem_strdup(entry->separator),
        .strategy = entry->strategy,
    };
}

static void fill_all(struct fill_state *state, const struct tool_def *tool)
{
    struct install *install = state->install;
    fill_scripts(state, &tool->run, yaml_get(tool->node, "run"), &install->run);
    fill_scripts(state, &tool->run_as_user, yaml_get(tool->node, "run_as_user"),
                 &install->run_as_user);
    install->verify = fill_script(state, tool->verify, yaml_get(tool->node, "verify"));
    install->ready = fill_script(state, tool->ready, yaml_get(tool->node, "ready"));
    EACH (file, tool->files.items, tool->files.count)
        fill_file(state, file);
    EACH (entry, tool->env.items, tool->env.count)
        fill_env(state, entry);
}

void install_fill(struct install *install, struct diagnostics *found)
{
    const struct tool_def *tool = &install->definition->tool;
    struct fill_state state = {.install = install, .found = found};
    install_variables(install, &state.variables);
    if (growth(tool->node, &state.variables) > MAX_FILLED)
        diagnostics_error(found, tool->node, NULL, "its parameters make the tool over %d MiB long",
                          MAX_FILLED >> 20);
    else
        fill_all(&state, tool);
    pairs_free(&state.variables);
}

void install_free(struct install *install)
{
    pairs_free(&install->values);
    strv_free(&install->run);
    strv_free(&install->run_as_user);
    free(install->verify);
    free(install->ready);
    EACH (file, install->files.items, install->files.count) {
        free(file->path);
        free(file->content);
        free(file->owner);
    }
    free(install->files.items);
    EACH (entry, install->env.items, install->env.count)
        schema_free(&format_env, entry);
    free(install->env.items);
}
