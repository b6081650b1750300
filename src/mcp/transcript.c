#include "mcp/transcript.h"

#include "base/record.h"
#include "base/text.h"

enum { MOST_RECENT = 10, LINE_LIMIT = 200, LABEL_LIMIT = 64 };

struct event_log {
    struct transcript *transcript;
    json_t *facts, *recent;
    int messages;
    bool mid_message, had_piece; /* the last event was a piece of a message; this one is */
};

static json_t *short_line(const char *label, const char *text)
{
    AUTO_BUF struct buf line = {0};
    size_t length = text_clip(text, MIN(strcspn(text, "\n"), LINE_LIMIT));
    text_add_safe(&line, label, MIN(strlen(label), LABEL_LIMIT), TEXT_ONE_LINE);
    buf_add_text(&line, *label && *text ? ": " : "");
    text_add_safe(&line, text, length, TEXT_ONE_LINE);
    return json_string(buf_text(&line));
}

static void note(struct event_log *log, const char *label, const char *text)
{
    json_array_append_new(log->recent, short_line(label, text_or(text, "")));
    if (json_array_size(log->recent) > MOST_RECENT)
        json_array_remove(log->recent, 0);
}

static void set_report(struct event_log *log, const char *text)
{
    if (text) {
        buf_truncate(&log->transcript->report, 0);
        buf_add_text(&log->transcript->report, text);
    }
}

static void say(struct event_log *log, const char *text)
{
    log->messages++;
    set_report(log, text);
    note(log, "said", text);
}

static void note_tool(struct event_log *log, const char *name, const json_t *input)
{
    const char *subject = json_string_value(input);
    for (const char *const *key =
             LIST("command", "file_path", "filePath", "path", "pattern", "url", "query");
         *key && !subject; key++)
        subject = record_text(input, *key);
    note(log, name, subject);
}

/* A path is keys and indexes with dots between them. The empty one is the event itself. */
static json_t *follow(json_t *json, const char *path, size_t length)
{
    for (const char *end = path + length; json && path < end;) {
        size_t size = MIN(strcspn(path, "."), (size_t)(end - path));
        json = json_is_array(json) ? json_array_get(json, strtoul(path, NULL, 10))
                                   : json_object_getn(json, path, size);
        path += size + 1;
    }
    return json_is_null(json) ? NULL : json;
}

static size_t count_choices(const struct yaml_node *node)
{
    return yaml_is_absent(node) ? 0 : node->kind == YAML_LIST ? node->count : 1;
}

static const char *choice_at(const struct yaml_node *node, size_t index)
{
    return (node->kind == YAML_LIST ? node->items[index] : node)->text;
}

/* The first of the key's values that the event has: "{PATH}", or else as it is written. */
static json_t *value_of(const struct yaml_node *rule, const char *key, json_t *event)
{
    const struct yaml_node *node = yaml_get(rule, key);
    json_t *value = NULL;
    for (size_t i = 0; !value && i < count_choices(node); i++) {
        const char *text = choice_at(node, i);
        if (*text == '{' && text_ends(text, "}"))
            value = json_incref(follow(event, text + 1, strlen(text) - 2));
        else if (!(value = json_loads(text, JSON_DECODE_ANY, NULL)))
            value = json_string(text);
    }
    return value;
}

static bool has_one_of(json_t *event, const char *path, const struct yaml_node *wanted)
{
    const json_t *value = follow(event, path, strlen(path));
    AUTO_FREE char *spelt =
        json_is_boolean(value) || json_is_number(value) ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
    for (size_t i = 0; i < count_choices(wanted); i++)
        if (text_equal(choice_at(wanted, i), text_or(spelt, json_string_value(value))))
            return true;
    return false;
}

static bool applies(const struct yaml_node *rule, json_t *event)
{
    EACH_OF (key, "when", "unless") {
        const struct yaml_node *map = yaml_get(rule, *key);
        for (size_t i = 0; map && i < map->count; i++)
            if (has_one_of(event, map->keys[i]->text, map->items[i]) != text_equal(*key, "when"))
                return false;
    }
    return true;
}

static void keep_numbers(struct event_log *log, const struct yaml_node *rule, json_t *event)
{
    static const char *const names[][2] = {{"turns", "turns"},
                                           {"cost", "cost_usd"},
                                           {"input-tokens", "input_tokens"},
                                           {"output-tokens", "output_tokens"}};
    bool sums = false;
    yaml_read_bool(yaml_get(rule, "sum"), &sums, NULL);
    for (size_t i = 0; i < COUNT(names); i++) {
        json_auto_t *value = value_of(rule, names[i][0], event);
        bool is_cost = text_equal(names[i][0], "cost");
        double total =
            json_number_value(value) + (sums ? record_number(log->facts, names[i][1]) : 0);
        if ((is_cost ? json_is_number(value) : json_is_integer(value)) && total >= 0 &&
            total < 1e15)
            json_object_set_new(log->facts, names[i][1],
                                is_cost ? json_real(total) : json_integer((json_int_t)total));
    }
}

static void keep_texts(struct event_log *log, const struct yaml_node *rule, json_t *event)
{
    EACH_OF (key, "id", "say", "piece", "tool", "error", "report", "outcome") {
        json_auto_t *value = value_of(rule, *key, event);
        const char *text = json_string_value(value);
        if (!text)
            continue;
        bool is_piece = text_equal(*key, "piece");
        log->had_piece |= is_piece;
        if (is_piece && log->mid_message) {
            buf_add_text(&log->transcript->report, text);
        } else if (is_piece || text_equal(*key, "say")) {
            say(log, text);
        } else if (text_equal(*key, "tool")) {
            json_auto_t *input = value_of(rule, "input", event);
            note_tool(log, text, input);
        } else if (text_equal(*key, "error")) {
            note(log, "error", text);
        } else if (text_equal(*key, "report")) {
            set_report(log, text);
        } else if (text_equal(*key, "outcome")) {
            json_auto_t *failed = value_of(rule, "failed", event);
            json_object_set_new(log->facts, "outcome", short_line("", text));
            json_object_set_new(log->facts, "is_error",
                                json_boolean(json_is_true(failed) || !text_equal(text, "success")));
        } else if (agent_is_conversation_id(text)) {
            json_object_set(log->facts, "session_id", value);
        }
    }
}

/* Every rule that fits applies, in order. */
static void read_event(struct event_log *log, const struct yaml_node *rules, json_t *event)
{
    for (size_t i = 0; i < rules->count; i++) {
        const struct yaml_node *rule = rules->items[i], *each = yaml_get(rule, "each");
        if (!applies(rule, event))
            continue;
        json_t *items = yaml_is_absent(each) ? NULL : follow(event, each->text, strlen(each->text));
        EACH_ITEM (item, items) {
            read_event(log, yaml_get(rule, "events"), item);
        }
        keep_texts(log, rule, event);
        keep_numbers(log, rule, event);
    }
}

void transcript_parse(struct transcript *transcript, const struct agent *agent,
                      const struct buf *printed)
{
    *transcript = (struct transcript){.facts = json_object()};
    struct event_log log = {transcript, transcript->facts, json_array()};
    const struct yaml_node *rules = agent ? agent->delegate.events : NULL;
    if (!rules && printed->length) {
        say(&log, printed->data);
        buf_trim_end(&transcript->report);
    }
    for (size_t at = 0, size; rules && at < printed->length; at += size + 1) {
        const char *line = printed->data + at, *end = memchr(line, '\n', printed->length - at);
        size = end ? (size_t)(end - line) : printed->length - at;
        json_auto_t *event = json_loadb(line, size, JSON_ALLOW_NUL, NULL);
        if (!event)
            continue;
        log.had_piece = false;
        read_event(&log, rules, event);
        log.mid_message = log.had_piece;
    }
    json_object_set_new(transcript->facts, "recent", log.recent);
    json_object_set_new(transcript->facts, "assistant_messages", json_integer(log.messages));
}

void transcript_free(struct transcript *transcript)
{
    buf_free(&transcript->report);
    json_decref(transcript->facts);
}
