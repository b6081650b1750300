/* Reads an agent's layers. The file that extends wins key by key, and its rules come first. */
#include "agent/definition.h"

#include "base/text.h"
#include "template/agent_file.h"

#define PROMPT "{prompt}"

enum { USUAL_ROWS = 30, MOST_ROWS = 100 };

static const char *const command_names[] = {"start", "resume", NULL};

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

/* From the first layer that has the key, at the top or else within `section`. */
static const struct yaml_node *find(const struct layers *layers, const char *section,
                                    const char *key)
{
    const struct yaml_node *node = NULL;
    for (size_t i = 0; !node && i < layers->count; i++) {
        const struct yaml_node *root = yaml_root(layers->items[i].tree);
        node = yaml_get(section ? yaml_get(root, section) : root, key);
    }
    return node;
}

static bool read_copy(const struct yaml_node *node, char **value, struct error *error)
{
    const char *text = *value;
    bool ok = yaml_read_text(node, &text, error);
    mem_replace(value, text);
    return ok;
}

static bool read_commands(struct agent *agent, const struct layers *layers, struct error *error)
{
    EACH (layer, layers->items, layers->count)
        if (!check_keys(yaml_get(yaml_root(layer->tree), "commands"), command_names, error))
            return false;
    for (enum agent_command i = 0; i < AGENT_COMMANDS; i++) {
        const struct yaml_node *node = find(layers, "commands", command_names[i]);
        if (!yaml_expect(node, YAML_LIST, error) ||
            !yaml_read_texts(node, &agent->commands[i], error))
            return false;
        bool has_prompt = false;
        for (size_t k = 0; k < agent->commands[i].count; k++)
            has_prompt |= text_ends(agent->commands[i].items[k], PROMPT);
        if (agent->commands[i].count && i == AGENT_START && !has_prompt)
            return yaml_error(node, error,
                              "Add \"{prompt}\", in quotes, as an argument of its own.",
                              "the command has no place for the prompt");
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

static bool read_agent(struct agent *agent, const struct layers *layers, struct error *error)
{
    if (!read_copy(find(layers, NULL, "label"), &agent->label, error) ||
        !read_copy(find(layers, NULL, "tool"), &agent->tool, error) ||
        !patterns_read(&agent->prompt, find(layers, NULL, "prompt"), error) ||
        !patterns_read(&agent->question, find(layers, NULL, "question"), error) ||
        !read_copy(find(layers, NULL, "prepare"), &agent->prepare, error) ||
        !yaml_read_texts(find(layers, NULL, "unattended"), &agent->unattended, error) ||
        !yaml_read_texts(find(layers, NULL, "asking"), &agent->asking, error) ||
        !yaml_read_texts(find(layers, NULL, "carried"), &agent->carried, error) ||
        !patterns_read(&agent->process, find(layers, NULL, "process"), error))
        return false;
    if (!agent->process.sources.count)
        return yaml_error(yaml_root(layers->items[0].tree), error,
                          "Add a pattern for its command line, or `extends:` and a built-in agent.",
                          "the agent has no `process`");
    return read_commands(agent, layers, error) && read_rules(agent, layers, error);
}

struct agent *agent_load(const char *config_dir, const char *name, struct error *error)
{
    struct agent *agent = mem_alloc(sizeof *agent);
    *agent = (struct agent){text_safe(name, TEXT_ONE_LINE), text_safe(name, TEXT_ONE_LINE)};
    if (!agent_file_load(&agent->layers, config_dir, name, error) ||
        !read_agent(agent, &agent->layers, error))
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
    strv_free(&agent->unattended);
    strv_free(&agent->asking);
    strv_free(&agent->carried);
    free(agent->rules);
    free(agent->name);
    free(agent->label);
    free(agent->tool);
    layers_free(&agent->layers);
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

bool agent_command(const struct agent *agent, enum agent_command command, const char *prompt,
                   const struct strv *flags, struct strv *argv, struct error *error)
{
    const struct strv *words = &agent->commands[command];
    if (!words->count)
        return error_set(error, "Add it under `commands` in the agent's file.",
                         "the agent %s has no `%s` command", agent->name, command_names[command]);
    if (command == AGENT_START && flags && agent->prepare)
        STRV_ADD(argv, "sh", "-c", "sh -c \"$0\"; exec \"$@\"", agent->prepare);
    EACH (word, words->items, words->count) {
        if (text_equal(*word, "{flags}"))
            strv_extend(argv, flags ? strv_list(flags) : NULL);
        else if (!text_ends(*word, PROMPT))
            strv_add(argv, *word);
        else if (prompt)
            strv_printf(argv, "%.*s%s", (int)(strlen(*word) - strlen(PROMPT)), *word, prompt);
    }
    return true;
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

bool agent_resume_command(const struct agent *agent, const char *line, struct strv *argv,
                          struct error *error)
{
    AUTO_STRV struct strv flags = {0};
    agent_carried_flags(agent, line, &flags);
    return agent_command(agent, AGENT_RESUME, NULL, &flags, argv, error);
}
