#include "agent/delegate.h"

#include "agent/words.h"
#include "base/text.h"

#define PREPARE_SCRIPT "sh -c \"$0\" </dev/null >&2; exec \"$@\""
/* Puts its input at the end of argument number $0. */
#define PROMPT_SCRIPT "exec \"${@:1:$0-1}\" \"${!0}$(cat)\" \"${@:$0+1}\" </dev/null"

static bool check_values(const struct yaml_node *map, struct error *error)
{
    AUTO_STRV struct strv texts = {0};
    if (!yaml_expect(map, YAML_MAP, error))
        return false;
    for (size_t i = 0; map && i < map->count; i++)
        if (!yaml_read_texts(map->items[i], &texts, error))
            return false;
    return true;
}

static bool check_events(const struct yaml_node *list, struct error *error);

static bool check_event(const struct yaml_node *rule, struct error *error)
{
    const char *const *values =
        LIST("id", "say", "piece", "tool", "input", "error", "report", "outcome", "failed", "turns",
             "cost", "input-tokens", "output-tokens");
    AUTO_STRV struct strv keys = STRV_OF("when", "unless", "each", "events", "sum");
    AUTO_STRV struct strv texts = {0};
    strv_extend(&keys, values);
    if (!yaml_expect(rule, YAML_MAP, error) || !yaml_only_keys(rule, strv_list(&keys), error))
        return false;
    for (; *values; values++)
        if (!yaml_read_texts(yaml_get(rule, *values), &texts, error))
            return false;
    if (yaml_is_absent(yaml_get(rule, "each")) != yaml_is_absent(yaml_get(rule, "events")))
        return yaml_error(rule, error, NULL, "`each` and `events` go together");
    return check_values(yaml_get(rule, "when"), error) &&
           check_values(yaml_get(rule, "unless"), error) &&
           yaml_read_text(yaml_get(rule, "each"), &(const char *){0}, error) &&
           yaml_read_bool(yaml_get(rule, "sum"), &(bool){0}, error) &&
           check_events(yaml_get(rule, "events"), error);
}

static bool check_events(const struct yaml_node *list, struct error *error)
{
    if (!yaml_expect(list, YAML_LIST, error))
        return false;
    for (size_t i = 0; list && i < list->count; i++)
        if (!check_event(list->items[i], error))
            return false;
    return true;
}

bool delegate_read(struct delegate *delegate, const struct yaml_node *node, struct error *error)
{
    const struct yaml_node *events = yaml_get(node, "events");
    *delegate = (struct delegate){.permission_mode = "unattended",
                                  .events = yaml_is_absent(events) ? NULL : events};
    return yaml_expect(node, YAML_MAP, error) &&
           yaml_only_keys(node,
                          LIST("command", "model", "max-turns", "resume", "permission-mode",
                               "prepare", "summary-model", "events"),
                          error) &&
           words_read(yaml_get(node, "command"), NULL, &delegate->command, error) &&
           words_read(yaml_get(node, "model"), "{model}", &delegate->model, error) &&
           words_read(yaml_get(node, "max-turns"), "{max-turns}", &delegate->max_turns, error) &&
           words_read(yaml_get(node, "resume"), "{id}", &delegate->resume, error) &&
           yaml_read_text(yaml_get(node, "permission-mode"), &delegate->permission_mode, error) &&
           yaml_read_bool(yaml_get(node, "prepare"), &delegate->prepares, error) &&
           yaml_read_bool(yaml_get(node, "summary-model"), &delegate->takes_summary_model, error) &&
           check_events(events, error) &&
           (yaml_is_absent(node) || delegate->command.count ||
            yaml_error(node, error, NULL, "`delegate` has no `command`"));
}

void delegate_free(struct delegate *delegate)
{
    strv_free(&delegate->command);
    strv_free(&delegate->model);
    strv_free(&delegate->max_turns);
    strv_free(&delegate->resume);
}

void delegate_command(const struct delegate *delegate, struct delegate_options options,
                      struct strv *argv)
{
    AUTO_STRV struct strv flags = {0};
    AUTO_FREE char *turns = mem_printf("%ld", options.max_turns);
    if (options.model)
        words_fill(&delegate->model, NULL, "{model}", options.model, &flags);
    if (options.max_turns)
        words_fill(&delegate->max_turns, NULL, "{max-turns}", turns, &flags);
    if (options.conversation)
        words_fill(&delegate->resume, NULL, "{id}", options.conversation, &flags);
    if (options.prepare && delegate->prepares)
        STRV_ADD(argv, "sh", "-c", PREPARE_SCRIPT, options.prepare);

    const struct strv *words = &delegate->command;
    size_t place = 0;
    EACH (word, words->items, words->count) {
        place += text_equal(*word, WORDS_FLAGS) ? flags.count : 1;
        if (text_ends(*word, "{prompt}")) {
            STRV_ADD(argv, "bash", "-c", PROMPT_SCRIPT);
            strv_printf(argv, "%zu", place);
            break;
        }
    }
    words_fill(words, &flags, "{prompt}", "", argv);
    if (!strv_contains(words, WORDS_FLAGS))
        strv_extend(argv, strv_list(&flags));
}
