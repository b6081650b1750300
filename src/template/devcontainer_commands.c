/* Turns a devcontainer.json's environment and lifecycle commands into a template's. */
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "template/devcontainer_reader.h"
#include "template/project_programs.h"
#include "template/tidy.h"

#include <sys/stat.h>

enum { MOST_WORDS = 1000, MOST_SCRIPTS = 16 };

static bool template_sets(const struct template_def *tpl, const char *name)
{
    EACH (entry, tpl->env.items, tpl->env.count)
        if (text_equal(entry->name, name) && entry->strategy == ENV_SET)
            return true;
    return false;
}

static void gather(struct reader *reader, const char *key, struct pairs *values)
{
    const struct yaml_node *map = yaml_get(reader->root, key);
    for (size_t i = 0; reader_has(reader, map, YAML_MAP) && i < map->count; i++)
        pairs_set(values, map->items[i], map->keys[i]->text,
                  reader_has(reader, map->items[i], YAML_SCALAR) ? map->items[i]->text : NULL);
}

/*
 * NULL for no change. A value that is only one of the host's variables changes nothing without that
 * variable: an empty GITHUB_TOKEN would hide the broker's placeholder.
 */
static char *word_for(struct reader *reader, const struct pair *pair)
{
    AUTO_FREE char *word = reader_expand(reader, pair->node, pair->value, USE_GUEST_WORD);
    if (!reader_is_bare_local(pair->value)) {
        bool replaces_path = text_equal(pair->key, "PATH") && !strstr(word, "\"${PATH-");
        return mem_printf("%s%s", word, replaces_path ? ":/usr/local/bin:/usr/bin:/bin" : "");
    }
    if (!text_ends(word, "-}\""))
        return NULL;
    return mem_printf("%.*s${%s-}}\"", (int)strlen(word) - 2, word, pair->key);
}

/* One `export` for all, so that no value sees another of its group. */
static void add_exports(struct reader *reader, const struct pairs *values)
{
    struct template_def *tpl = reader->tpl;
    AUTO_BUF struct buf set = {0};
    AUTO_BUF struct buf unset = {0};
    EACH (pair, values->items, values->count) {
        char *name = pair->key;
        const char *why = !*name || tidy_variable(&name) ? "a shell takes no variable of that name"
                          : text_equal(name, "HOME") || text_equal(name, "USER")
                              ? "a branch's user is agentuser"
                          : template_sets(tpl, name) ? "the template sets it"
                                                     : NULL;
        AUTO_FREE char *word = !why && pair->value ? word_for(reader, pair) : NULL;
        if (why)
            diagnostics_warn(reader->found, pair->node, NULL, "\"%.80s\" has no effect: %s", name,
                             why);
        else if (word)
            buf_printf(&set, " %s=%s", name, word);
        else if (!pair->value)
            buf_printf(&unset, " %s", name);
    }
    if (set.length)
        ARRAY_PUSH(tpl->env.items, tpl->env.count) =
            (struct env_entry){values->items->node, mem_printf("export%s", set.data)};
    if (unset.length)
        ARRAY_PUSH(tpl->env.items, tpl->env.count) =
            (struct env_entry){values->items->node, mem_printf("unset%s", unset.data)};
}

void reader_env(struct reader *reader)
{
    struct pairs remote = {0};
    gather(reader, "containerEnv", &reader->run_env);
    gather(reader, "remoteEnv", &remote);
    size_t own = reader->tpl->env.count;
    add_exports(reader, &reader->run_env);
    add_exports(reader, &remote);
    PROJECT_TO_FRONT(reader->tpl->env, own);
    pairs_free(&remote);
}

/* A string or an array, as words for a shell that run it. NULL if it is empty. */
static char *words_of(struct reader *reader, const struct yaml_node *node, enum reader_use use)
{
    if (!node || node->kind != YAML_LIST) {
        AUTO_FREE char *script = reader_text(reader, node, use);
        return script ? mem_printf("sh -c %s", script) : NULL;
    }
    AUTO_STRV struct strv words = {0};
    EACH (item, node->items, node->count) {
        AUTO_FREE char *word = reader_text(reader, *item, use);
        strv_add(&words, text_or(word, "''"));
    }
    return words.count ? strv_join(&words, " ") : NULL;
}

/* An object's commands run at once, and fail if one does. */
static char *script_of(struct reader *reader, const struct yaml_node *node, enum reader_use use,
                       const char *runner)
{
    AUTO_STRV struct strv commands = {0};
    bool several = node && node->kind == YAML_MAP;
    for (size_t i = 0; i < (several ? node->count : 1); i++) {
        AUTO_FREE char *words = words_of(reader, several ? node->items[i] : node, use);
        if (words)
            strv_printf(&commands, "%s%s", runner, words);
    }
    if (commands.count < 2)
        return commands.count ? mem_strdup(commands.items[0]) : NULL;
    struct buf script = {0};
    for (size_t i = 0; i < commands.count; i++)
        buf_printf(&script, "%s & job%zu=$!; ", commands.items[i], i);
    for (size_t i = 0; i < commands.count; i++)
        buf_printf(&script, "wait $job%zu || failed=$?; ", i);
    buf_add_text(&script, "exit ${failed:-0}");
    return buf_take(&script);
}

static void add_pane(struct reader *reader, const struct yaml_node *node)
{
    AUTO_FREE char *words = words_of(reader, node, USE_GUEST_WORD);
    if (words)
        ARRAY_PUSH(reader->tpl->panes.items, reader->tpl->panes.count) =
            (struct template_pane){node, mem_printf(RUNNER_PATH " %s", words)};
}

static void add_if_script(struct strv *scripts, const char *root, const char *folder,
                          const char *name)
{
    AUTO_FREE char *path = project_join(folder, name);
    struct stat status;
    if (!paths_within(path, root) || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return;
    bool is_script = status.st_mode & S_IXUSR;
    EACH_OF (suffix, ".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", "/Makefile")
        is_script |= text_ends(path, *suffix);
    if (is_script && !strv_contains(scripts, path))
        strv_add(scripts, path);
}

/* A word may be relative to a folder that an earlier one names, or start with a variable. */
static struct strv find_scripts(const char *root, const char *command)
{
    enum { MOST_FOLDERS = 8 };
    AUTO_STRV struct strv words = strv_pieces(command, " \t\n'\";&|()<>=`");
    AUTO_STRV struct strv folders = STRV_OF(root);
    struct strv scripts = {0};
    EACH (word, words.items, MIN(words.count, MOST_WORDS)) {
        const char *after_variable =
            strchr(*word, '$') || **word == '/' ? strchr(*word, '/') : NULL;
        EACH_OF (name, *word, after_variable ? after_variable + 1 : NULL) {
            EACH (folder, folders.items, folders.count)
                add_if_script(&scripts, root, *folder, *name);
            AUTO_FREE char *path = project_join(root, *name);
            AUTO_FREE char *inside = mem_printf("%s/.", path);
            if (folders.count < MOST_FOLDERS && paths_within(path, root) && file_exists(inside))
                strv_add(&folders, path);
        }
    }
    return scripts;
}

/* An approval of the command also covers the project's scripts that it names. Returns their names.
 */
static char *cover_scripts(struct reader *reader, const struct yaml_node *at, const char *command)
{
    const char *root = reader->definition->root;
    AUTO_STRV struct strv scripts = find_scripts(root, command);
    AUTO_STRV struct strv names = {0};
    if (scripts.count > MOST_SCRIPTS)
        diagnostics_error(reader->found, at, NULL, "this names more than %d scripts", MOST_SCRIPTS);
    EACH (path, scripts.items, scripts.count > MOST_SCRIPTS ? 0 : scripts.count) {
        AUTO_BUF struct buf content = {0};
        free(project_read(reader->definition, *path, at, &content));
        strv_add(&names, *path + strlen(root) + 1);
    }
    return strv_join(&names, ", ");
}

static void read_initialize(struct reader *reader)
{
    const struct yaml_node *node = yaml_get(reader->root, "initializeCommand");
    AUTO_FREE char *script = script_of(reader, node, USE_HOST_WORD, "");
    if (!script || !reader_may_use_host(reader, node, "\"initializeCommand\""))
        return;
    mem_replace(&reader->tpl->devcontainer.initialize, script);
    AUTO_FREE char *covered = cover_scripts(reader, node, script);
    project_request(reader->definition, APPROVAL_HOST_ACTION, node,
                    "runs on the host, before each branch is made: %s (%s%s%s)", script,
                    *covered ? "you are asked again if " : "", covered,
                    *covered ? " changes, but not for any other file that it runs"
                             : "you are not asked again if a file that it runs changes");
}

void reader_commands(struct reader *reader)
{
    struct template_def *tpl = reader->tpl;
    read_initialize(reader);
    size_t own = tpl->setup.count;
    EACH_OF (key, "onCreateCommand", "updateContentCommand", "postCreateCommand") {
        const struct yaml_node *node = yaml_get(reader->root, *key);
        char *script = script_of(reader, node, USE_GUEST_WORD, RUNNER_PATH " ");
        if (script)
            ARRAY_PUSH(tpl->setup.items, tpl->setup.count) = (struct setup_step){node, script};
    }
    PROJECT_TO_FRONT(tpl->setup, own);

    own = tpl->start.count;
    AUTO_FREE char *start = script_of(reader, yaml_get(reader->root, "postStartCommand"),
                                      USE_GUEST_WORD, RUNNER_PATH " ");
    if (start)
        strv_add(&tpl->start, start);
    PROJECT_TO_FRONT(tpl->start, own);

    const struct yaml_node *attach = yaml_get(reader->root, "postAttachCommand");
    bool several = attach && attach->kind == YAML_MAP;
    for (size_t i = 0; i < (several ? attach->count : 1); i++)
        add_pane(reader, several ? attach->items[i] : attach);
}
