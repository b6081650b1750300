/*
 * Any bytes from a delegated task, as events, pages and lists of files: what an agent on the host
 * is shown is safe, a conversation's id is no option, and pages add up to the whole text.
 * Seeds: tests/fuzz/seeds/transcript
 */
#include "fuzz.h"

#include "agent/roster.h"
#include "base/record.h"
#include "mcp/page.h"
#include "mcp/transcript.h"

static void check_pages(const struct buf *text, size_t size)
{
    AUTO_BUF struct buf joined = {0};
    for (int64_t offset = 0; offset < (int64_t)text->length;) {
        struct page page = page_cut(text, offset, size);
        json_auto_t *shown = page_text(&page);
        REQUIRE(page.length && page.length <= size && shown);
        buf_add_text(&joined, json_string_value(shown));
        offset += (int64_t)page.length;
    }
    struct page whole = page_cut(text, 0, text->length);
    json_auto_t *shown = page_text(&whole);
    REQUIRE(text_equal(buf_text(&joined), json_string_value(shown)));
}

static void check_events(const struct agent *agent, const struct buf *printed)
{
    AUTO_TRANSCRIPT struct transcript transcript;
    transcript_parse(&transcript, agent, printed);
    REQUIRE(*record_text_or(transcript.facts, "session_id", "") != '-');
    REQUIRE(fuzz_is_safe(record_text(transcript.facts, "outcome")));
    size_t i;
    const json_t *line;
    json_array_foreach (json_object_get(transcript.facts, "recent"), i, line)
        REQUIRE(fuzz_is_safe(json_string_value(line)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct roster roster;
    if (!roster.count)
        roster_refresh(&roster, "/nonexistent");
    AUTO_BUF struct buf printed = {0};
    buf_add(&printed, data, size);
    check_events(NULL, &printed);
    for (size_t k = 0; k < roster.count; k++)
        check_events(roster.agents[k], &printed);
    size_t i;
    const json_t *line;
    check_pages(&printed, PAGE_LEAST + size % 9);

    json_auto_t *output = json_object();
    for (int64_t offset = PAGE_TAIL; offset < 9; offset += 4) {
        struct page page = page_parse(&printed, offset, 16);
        page_report(&page, "text", output);
        REQUIRE(page.length <= 16 && record_text(output, "text"));
    }
    page_report_files(&printed, output);
    json_array_foreach (json_object_get(output, "repos"), i, line)
        REQUIRE(record_text(line, "repo") && fuzz_is_safe(record_text(line, "repo")));
    return 0;
}
