#include "mcp/transcript.h"

#include "base/record.h"
#include "base/text.h"

#include <ctype.h>

enum { MOST_RECENT = 10, LINE_LIMIT = 200, ID_LIMIT = 64 };

struct event_log {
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
    const char *subject = NULL;
    for (const char *const *key = LIST("command", "file_path", "path", "pattern", "url", "query");
         *key && !subject; key++)
        subject = record_text(input, *key);
    note(log, text_or(name, "tool"), subject);
}

/* It becomes an argument of the agent's next run, so it must not look like an option. */
static void keep_id(struct event_log *log, const char *id)
{
    bool plain = id && isalnum((unsigned char)*id) && strlen(id) <= ID_LIMIT;
    for (const char *c = id; plain && *c; c++)
        plain = isascii(*c) && (isalnum((unsigned char)*c) || *c == '-' || *c == '_');
    if (plain)
        json_object_set_new(log->facts, "session_id", json_string(id));
}

static void keep_count(struct event_log *log, const char *key, json_t *value)
{
    if (json_is_integer(value))
        json_object_set(log->facts, key, value);
}

static void conclude(struct event_log *log, const json_t *event, const char *outcome, bool failed)
{
    const json_t *usage =
        json_object_get(event, json_object_get(event, "stats") ? "stats" : "usage");
    json_t *cost = json_object_get(event, "total_cost_usd");
    json_object_set_new(log->facts, "outcome", short_line("", outcome));
    json_object_set_new(log->facts, "is_error", json_boolean(failed));
    if (json_is_number(cost))
        json_object_set(log->facts, "cost_usd", cost);
    keep_count(log, "turns", json_object_get(event, "num_turns"));
    keep_count(log, "input_tokens", json_object_get(usage, "input_tokens"));
    keep_count(log, "output_tokens", json_object_get(usage, "output_tokens"));
    set_report(log, record_text(event, "result"));
    set_report(log, record_text(json_object_get(event, "error"), "message"));
}

static void read_claude_message(struct event_log *log, const json_t *message)
{
    EACH_ITEM (block, json_object_get(message, "content")) {
        if (text_equal(record_text(block, "type"), "text"))
            say(log, record_text(block, "text"));
        else if (text_equal(record_text(block, "type"), "tool_use"))
            note_tool(log, record_text(block, "name"), json_object_get(block, "input"));
    }
}

static void read_codex_item(struct event_log *log, const json_t *item)
{
    const char *type = record_text(item, "type");
    const json_t *change = json_array_get(json_object_get(item, "changes"), 0);
    if (text_equal(type, "agent_message"))
        say(log, record_text(item, "text"));
    else if (text_equal(type, "error"))
        note(log, type, record_text(item, "message"));
    else if (!text_equal(type, "reasoning"))
        note_tool(log, type, change ? change : item);
}

static void read_event(struct event_log *log, const json_t *event)
{
    const char *type = record_text(event, "type");
    bool is_piece =
        text_equal(type, "message") && text_equal(record_text(event, "role"), "assistant");
    keep_id(log, record_text_or(event, "session_id", record_text(event, "thread_id")));
    if (text_equal(type, "assistant")) {
        read_claude_message(log, json_object_get(event, "message"));
    } else if (text_equal(type, "item.completed")) {
        read_codex_item(log, json_object_get(event, "item"));
    } else if (is_piece && log->mid_message) {
        buf_add_text(&log->transcript->report, record_text_or(event, "content", ""));
    } else if (is_piece) {
        say(log, record_text(event, "content"));
    } else if (text_equal(type, "tool_use")) {
        note_tool(log, record_text(event, "tool_name"), json_object_get(event, "parameters"));
    } else if (text_equal(type, "error")) {
        note(log, type, record_text(event, "message"));
    } else if (text_equal(type, "result")) {
        const char *outcome = record_text_or(event, "subtype", record_text_or(event, "status", ""));
        conclude(log, event, outcome,
                 record_bool(event, "is_error") || !text_equal(outcome, "success"));
    } else if (text_equal(type, "turn.completed") || text_equal(type, "turn.failed")) {
        bool failed = text_ends(type, "failed");
        conclude(log, event, failed ? "error" : "success", failed);
    }
    log->mid_message = is_piece;
}

void transcript_parse(struct transcript *transcript, const char *bytes, size_t length)
{
    *transcript = (struct transcript){.facts = json_object()};
    struct event_log log = {transcript, transcript->facts, json_array()};
    for (size_t at = 0, size; at < length; at += size + 1) {
        const char *end = memchr(bytes + at, '\n', length - at);
        size = end ? (size_t)(end - bytes) - at : length - at;
        json_auto_t *event = json_loadb(bytes + at, size, JSON_ALLOW_NUL, NULL);
        if (event)
            read_event(&log, event);
    }
    json_object_set_new(transcript->facts, "recent", log.recent);
    json_object_set_new(transcript->facts, "assistant_messages", json_integer(log.messages));
}

void transcript_free(struct transcript *transcript)
{
    buf_free(&transcript->report);
    json_decref(transcript->facts);
}
