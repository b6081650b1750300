#include "mcp/transcript.h"

#include "base/record.h"
#include "base/text.h"

#include <ctype.h>

enum { MOST_RECENT = 10, LINE_LIMIT = 200, ID_LIMIT = 64 };

struct reading {
    struct transcript *transcript;
    json_t *facts, *recent;
    int messages;
    bool mid_message; /* Gemini CLI sends a message in pieces */
};

static json_t *short_line(const char *label, const char *text)
{
    AUTO_BUF struct buf line = {0};
    size_t length = text_clip(text, MIN(strcspn(text, "\n"), LINE_LIMIT));
    text_add_safe(&line, label, MIN(strlen(label), ID_LIMIT), TEXT_ONE_LINE);
    buf_add_text(&line, *label && *text ? ": " : "");
    text_add_safe(&line, text, length, TEXT_ONE_LINE);
    return json_string(buf_text(&line));
}

static void note(struct reading *reading, const char *label, const char *text)
{
    json_array_append_new(reading->recent, short_line(label, text ? text : ""));
    if (json_array_size(reading->recent) > MOST_RECENT)
        json_array_remove(reading->recent, 0);
}

static void set_report(struct reading *reading, const char *text)
{
    if (text) {
        buf_truncate(&reading->transcript->report, 0);
        buf_add_text(&reading->transcript->report, text);
    }
}

static void say(struct reading *reading, const char *text)
{
    reading->messages++;
    set_report(reading, text);
    note(reading, "said", text);
}

static void tool_tool(struct reading *reading, const char *name, const json_t *input)
{
    const char *subject = NULL;
    for (const char *const *key = LIST("command", "file_path", "path", "pattern", "url", "query");
         *key && !subject; key++)
        subject = record_text(input, *key);
    note(reading, name ? name : "tool", subject);
}

/* It becomes an argument of the agent's next run, so it must not look like an option. */
static void keep_id(struct reading *reading, const char *id)
{
    bool plain = id && isalnum((unsigned char)*id) && strlen(id) <= ID_LIMIT;
    for (const char *c = id; plain && *c; c++)
        plain = isascii(*c) && (isalnum((unsigned char)*c) || *c == '-' || *c == '_');
    if (plain)
        json_object_set_new(reading->facts, "session_id", json_string(id));
}

static void keep_count(struct reading *reading, const char *key, json_t *value)
{
    if (json_is_integer(value))
        json_object_set(reading->facts, key, value);
}

static void conclude(struct reading *reading, const json_t *event, const char *outcome, bool failed)
{
    const json_t *usage =
        json_object_get(event, json_object_get(event, "stats") ? "stats" : "usage");
    json_t *cost = json_object_get(event, "total_cost_usd");
    json_object_set_new(reading->facts, "outcome", short_line("", outcome));
    json_object_set_new(reading->facts, "is_error", json_boolean(failed));
    if (json_is_number(cost))
        json_object_set(reading->facts, "cost_usd", cost);
    keep_count(reading, "turns", json_object_get(event, "num_turns"));
    keep_count(reading, "input_tokens", json_object_get(usage, "input_tokens"));
    keep_count(reading, "output_tokens", json_object_get(usage, "output_tokens"));
    set_report(reading, record_text(event, "result"));
    set_report(reading, record_text(json_object_get(event, "error"), "message"));
}

static void read_claude_message(struct reading *reading, const json_t *message)
{
    size_t i;
    const json_t *block;
    json_array_foreach (json_object_get(message, "content"), i, block) {
        if (text_equal(record_text(block, "type"), "text"))
            say(reading, record_text(block, "text"));
        else if (text_equal(record_text(block, "type"), "tool_use"))
            tool_tool(reading, record_text(block, "name"), json_object_get(block, "input"));
    }
}

static void read_codex_item(struct reading *reading, const json_t *item)
{
    const char *type = record_text(item, "type");
    const json_t *change = json_array_get(json_object_get(item, "changes"), 0);
    if (text_equal(type, "agent_message"))
        say(reading, record_text(item, "text"));
    else if (text_equal(type, "error"))
        note(reading, type, record_text(item, "message"));
    else if (!text_equal(type, "reasoning"))
        tool_tool(reading, type, change ? change : item);
}

static void read_event(struct reading *reading, const json_t *event)
{
    const char *type = record_text(event, "type");
    bool is_piece =
        text_equal(type, "message") && text_equal(record_text(event, "role"), "assistant");
    keep_id(reading, record_text_or(event, "session_id", record_text(event, "thread_id")));
    if (text_equal(type, "assistant")) {
        read_claude_message(reading, json_object_get(event, "message"));
    } else if (text_equal(type, "item.completed")) {
        read_codex_item(reading, json_object_get(event, "item"));
    } else if (is_piece && reading->mid_message) {
        buf_add_text(&reading->transcript->report, record_text_or(event, "content", ""));
    } else if (is_piece) {
        say(reading, record_text(event, "content"));
    } else if (text_equal(type, "tool_use")) {
        tool_tool(reading, record_text(event, "tool_name"), json_object_get(event, "parameters"));
    } else if (text_equal(type, "error")) {
        note(reading, type, record_text(event, "message"));
    } else if (text_equal(type, "result")) {
        const char *outcome = record_text_or(event, "subtype", record_text_or(event, "status", ""));
        conclude(reading, event, outcome,
                 record_bool(event, "is_error") || !text_equal(outcome, "success"));
    } else if (text_equal(type, "turn.completed") || text_equal(type, "turn.failed")) {
        bool failed = text_ends(type, "failed");
        conclude(reading, event, failed ? "error" : "success", failed);
    }
    reading->mid_message = is_piece;
}

void transcript_parse(struct transcript *transcript, const char *bytes, size_t length)
{
    *transcript = (struct transcript){.facts = json_object()};
    struct reading reading = {transcript, transcript->facts, json_array()};
    for (size_t at = 0, size; at < length; at += size + 1) {
        const char *end = memchr(bytes + at, '\n', length - at);
        size = end ? (size_t)(end - bytes) - at : length - at;
        json_auto_t *event = json_loadb(bytes + at, size, JSON_ALLOW_NUL, NULL);
        if (event)
            read_event(&reading, event);
    }
    json_object_set_new(transcript->facts, "recent", reading.recent);
    json_object_set_new(transcript->facts, "assistant_messages", json_integer(reading.messages));
}

void transcript_free(struct transcript *transcript)
{
    buf_free(&transcript->report);
    json_decref(transcript->facts);
}
