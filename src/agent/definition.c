/* Reads an agent's layers. The file that extends wins key by key, and its rules come first. */
#include "agent/definition.h"

#include "agent/words.h"
#include "base/text.h"
#include "broker/accounts/service.h"
#include "broker/common/rule.h"

#include <ctype.h>

enum { USUAL_ROWS = 30, MOST_ROWS = 100, ID_LIMIT = 64 };

static const char *const command_names[] = {"start", "resume", "resume-id", "fork", NULL};
static const char *const command_places[] = {"{prompt}", NULL, "{id}", "{id}"};

const char *agent_source_name(enum agent_source source)
{
    static const char *const names[] = {"process", "title", "notice", "screen"};
    return names[source];
}

void agent_names(const char *config_dir, struct strv *names)
{
    layers_names(config_dir, "agent", names);
}

static bool check_keys(const struct yaml_node *map, const char *const *keys, struct error *error)
{
    struct strv known = strv_borrow(keys);
    if (!yaml_expect(map, YAML_MAP, error))
        return false;
    for (size_t i = 0; map && i < map->count; i++)
        if (!strv_contains(&known, map->keys[i]->text))
            return layers_unknown(map->keys[i], "key", map->keys[i]->text, &known, error);
    return true;
}

static bool read_copy(const struct yaml_node *node, char **value, struct error *error)
{
    const char *text = *value;
    bool ok = yaml_read_text(node, &text, error);
    mem_replace(value, text);
    return ok;
}

static bool is_same_list(const struct yaml_node *node, const struct strv *words)
{
    bool same = node->count == words->count;
    for (size_t i = 0; same && i < node->count; i++)
        same = text_equal(node->items[i]->text, words->items[i]);
    return same;
}

/* Whoever resumes the agent in another way, as through a wrapper, inherits no way to do it by id.
 */
static bool read_commands(struct agent *agent, const struct layers *layers, bool only_by_id,
                          bool given[AGENT_COMMANDS], struct error *error)
{
    EACH (layer, layers->items, layers->count) {
        const struct yaml_node *commands = yaml_get(yaml_root(layer->tree), "commands");
        const struct yaml_node *resume = yaml_get(commands, "resume");
        if (!check_keys(commands, command_names, error))
            return false;
        if (resume && given[AGENT_RESUME] && !is_same_list(resume, &agent->commands[AGENT_RESUME]))
            given[AGENT_RESUME_ID] = given[AGENT_FORK] = true;
        for (enum agent_command i = only_by_id ? AGENT_RESUME_ID : 0; i < AGENT_COMMANDS; i++) {
            const struct yaml_node *node = given[i] ? NULL : yaml_get(commands, command_names[i]);
            given[i] |= node != NULL;
            if (!words_read(node, command_places[i], &agent->commands[i], error))
                return false;
        }
    }
    return true;
}

static bool read_conditions(struct agent_rule *rule, const struct yaml_node *node,
                            struct error *error)
{
    size_t conditions = 0;
    for (enum agent_source source = 0; source < AGENT_SOURCES; source++) {
        if (!patterns_read(&rule->when[source], yaml_get(node, agent_source_name(source)), error))
            return false;
        conditions += rule->when[source].sources.count;
    }
    if (!conditions && rule->state)
        return yaml_error(node, error, "Give it a `screen`, `title`, `notice` or `process`.",
                          "the rule looks at nothing");
    return patterns_read(&rule->unless, yaml_get(node, "unless"), error) &&
           yaml_read_bool(yaml_get(node, "mid-turn"), &rule->mid_turn, error) &&
           yaml_read_int(yaml_get(node, "rows"), 1, MOST_ROWS, &rule->rows, error);
}

static bool read_rule(struct agent *agent, const struct yaml_node *node, size_t own_first,
                      struct error *error)
{
    static const enum agent_state states[] = {AGENT_WORKING, AGENT_NEEDS_YOU, AGENT_IDLE,
                                              AGENT_NONE};
    const char *name = NULL;
    int state = -1;
    if (!check_keys(node,
                    LIST("name", "state", "screen", "unless", "rows", "title", "notice", "process",
                         "mid-turn"),
                    error) ||
        !yaml_read_text(yaml_get(node, "name"), &name, error) ||
        !yaml_read_choice(yaml_get(node, "state"), LIST("working", "needs-you", "idle", "off"),
                          &state, error))
        return false;
    if (!name || state < 0)
        return yaml_error(node, error, NULL, "the rule has no %s", name ? "state" : "name");
    for (size_t i = 0; i < agent->rule_count; i++)
        if (text_equal(agent->rules[i].name, name))
            return i < own_first ||
                   yaml_error(node, error, NULL, "there are two rules named \"%s\"", name);
    struct agent_rule *rule = &ARRAY_PUSH(agent->rules, agent->rule_count);
    *rule = (struct agent_rule){mem_strdup(name), mem_printf("%s:%d", node->file, node->line),
                                states[state], .rows = USUAL_ROWS};
    return read_conditions(rule, node, error);
}

static bool read_rules(struct agent *agent, const struct layers *layers, struct error *error)
{
    EACH (layer, layers->items, layers->count) {
        const struct yaml_node *rules = yaml_get(yaml_root(layer->tree), "rules");
        size_t first = agent->rule_count;
        if (!yaml_expect(rules, YAML_LIST, error))
            return false;
        for (size_t k = 0; rules && k < rules->count; k++)
            if (!read_rule(agent, rules->items[k], first, error))
                return false;
    }
    return true;
}

/* What templates and the broker pass over in silence is reported here. */
static bool check_for_others(const struct agent_file *file, struct error *error)
{
    const struct yaml_node *quiet = agent_file_get(file, "quiet");
    AUTO_STRV struct strv texts = {0};
    yaml_read_texts(quiet, &texts, NULL);
    EACH (text, texts.items, texts.count) {
        AUTO_ERROR struct error why = {0};
        struct rule rule;
        if (!rule_parse(*text, &rule, &why))
            return yaml_error(quiet, error, why.remedy, "%s", why.message);
        rule_free(&rule);
    }
    const struct yaml_node *services = yaml_get(yaml_root(file->layers.items[0].tree), "services");
    json_auto_t *known = services ? services_built_in() : NULL;
    strv_free(&texts);
    yaml_read_texts(services, &texts, NULL);
    EACH (name, texts.items, texts.count) {
        AUTO_ERROR struct error why = {0};
        if (!services_find(known, *name, &why))
            return yaml_error(services, error, why.remedy, "%s", why.message);
    }
    AUTO_DEFINITION struct definition *tool = agent_file_define_tool(file, false);
    return !tool || diagnostics_pass(&tool->diagnostics, error);
}

static bool read_agent(struct agent *agent, struct error *error)
{
    const struct agent_file *file = &agent->file;
    agent->tool = file->tool;
    if (!read_copy(agent_file_get(file, "label"), &agent->label, error) ||
        !patterns_read(&agent->prompt, agent_file_get(file, "prompt"), error) ||
        !patterns_read(&agent->question, agent_file_get(file, "question"), error) ||
        !read_copy(agent_file_get(file, "prepare"), &agent->prepare, error) ||
        !read_copy(agent_file_get_kept(file, "conversation"), &agent->conversation, error) ||
        !yaml_read_texts(agent_file_get_kept(file, "services"), &agent->services, error) ||
        !yaml_read_texts(agent_file_get_kept(file, "unusable"), &agent->unusable, error) ||
        !yaml_read_texts(agent_file_get(file, "unattended"), &agent->unattended, error) ||
        !yaml_read_texts(agent_file_get(file, "asking"), &agent->asking, error) ||
        !yaml_read_texts(agent_file_get(file, "carried"), &agent->carried, error) ||
        !delegate_read(&agent->delegate, agent_file_get_kept(file, "delegate"), error) ||
        !patterns_read(&agent->not_process, agent_file_get(file, "not-process"), error) ||
        !patterns_read(&agent->process, agent_file_get(file, "process"), error))
        return false;
    if (!agent->process.sources.count)
        return yaml_error(yaml_root(file->layers.items[0].tree), error,
                          "Add a pattern for its command line, or `extends:` and a built-in agent.",
                          "the agent has no `process`");
    bool given[AGENT_COMMANDS] = {0};
    return read_commands(agent, &file->layers, false, given, error) &&
           read_commands(agent, &file->replaced, true, given, error) &&
           read_rules(agent, &file->layers, error) && check_for_others(file, error);
}

struct agent *agent_load(const char *config_dir, const char *name, struct error *error)
{
    struct agent *agent = mem_alloc(sizeof *agent);
    *agent = (struct agent){text_safe(name, TEXT_ONE_LINE), text_safe(name, TEXT_ONE_LINE)};
    if (!agent_file_load(&agent->file, config_dir, name, error) || !read_agent(agent, error))
        agent_cleanup(&agent);
    return agent;
}

void agent_free(struct agent *agent)
{
    if (!agent)
        return;
    EACH (rule, agent->rules, agent->rule_count) {
        for (enum agent_source source = 0; source < AGENT_SOURCES; source++)
            patterns_free(&rule->when[source]);
        patterns_free(&rule->unless);
        free(rule->name);
        free(rule->place);
    }
    for (enum agent_command i = 0; i < AGENT_COMMANDS; i++)
        strv_free(&agent->commands[i]);
    patterns_free(&agent->process);
    patterns_free(&agent->not_process);
    strv_free(&agent->unattended);
    strv_free(&agent->asking);
    strv_free(&agent->carried);
    free(agent->rules);
    free(agent->name);
    free(agent->label);
    agent_file_free(&agent->file);
    strv_free(&agent->services);
    strv_free(&agent->unusable);
    delegate_free(&agent->delegate);
    free(agent->conversation);
    patterns_free(&agent->prompt);
    patterns_free(&agent->question);
    free(agent->prepare);
    free(agent);
}

void agent_cleanup(struct agent **agent)
{
    agent_free(*agent);
    *agent = NULL;
}

bool agent_command(const struct agent *agent, enum agent_command command, const char *value,
                   const struct strv *flags, struct strv *argv, struct error *error)
{
    const struct strv *words = &agent->commands[command];
    if (!words->count)
        return error_set(error, "Add it under `commands` in the agent's file.",
                         "the agent %s has no `%s` command", agent->name, command_names[command]);
    if (command == AGENT_START && flags && agent->prepare)
        STRV_ADD(argv, "sh", "-c", "sh -c \"$0\"; exec \"$@\"", agent->prepare);
    words_fill(words, flags, text_or(command_places[command], "{prompt}"), value, argv);
    return true;
}

bool agent_is_conversation_id(const char *id)
{
    bool plain = id && isalnum((unsigned char)*id) && strlen(id) <= ID_LIMIT;
    for (const char *c = id; plain && *c; c++)
        plain = isascii(*c) && (isalnum((unsigned char)*c) || strchr("-_.", *c));
    return plain;
}

/* The guest controls the line, so only flags that the agent's file names are taken from it. */
void agent_carried_flags(const struct agent *agent, const char *line, struct strv *flags)
{
    AUTO_STRV struct strv words = {0};
    strv_split(&words, text_or(line, ""), " ");
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i];
        AUTO_FREE char *valued = mem_printf("%.*s=", (int)strcspn(word, "="), word);
        bool takes_value = strv_contains(&agent->carried, valued);
        if (strv_contains(&agent->carried, word) || strv_contains(&agent->unattended, word) ||
            (takes_value && strchr(word, '=')))
            strv_add(flags, word);
        else if (takes_value && i + 1 < words.count && *words.items[i + 1] != '-')
            STRV_ADD(flags, word, words.items[++i]);
    }
}
