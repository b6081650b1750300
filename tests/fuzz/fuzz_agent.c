/* Takes the input as a command line, as a paste, and as a screen for every built-in rule. */
#include "agent/judge.h"
#include "agent/roster.h"
#include "base/text.h"
#include "guest/program.h"
#include "pane/dropped.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_paste(const char *bytes, size_t size)
{
    AUTO_STRV struct strv paths = {0};
    if (dropped_parse(bytes, size, &paths) != (paths.count > 0))
        abort();
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_BUF struct buf quoted = {0};
        AUTO_STRV struct strv again = {0};
        dropped_quote(paths.items[i], &quoted);
        if (!strpbrk(quoted.data, "\r\n") && dropped_parse(quoted.data, quoted.length, &again) &&
            (again.count != 1 || !text_equal(again.items[0], paths.items[i])))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct roster roster;
    if (!roster.count)
        roster_refresh(&roster, "/nonexistent");
    AUTO_BUF struct buf input = {0};
    AUTO_BUF struct buf line = {0};
    AUTO_BUF struct buf text = {0};
    buf_add(&input, data, size);
    check_paste(buf_text(&input), size);
    program_add_lines(buf_text(&input), size, NULL, &line);
    roster_recognize(&roster, line.data, NULL);
    text_add_safe(&text, buf_text(&input), size, TEXT_KEEP_NEWLINES);
    struct agent_evidence evidence = {{line.data, buf_text(&text), NULL, buf_text(&text)}};
    for (size_t i = 0; i < roster.count; i++) {
        AUTO_STRV struct strv argv = {0};
        json_auto_t *rules = agent_explain_rules(roster.agents[i], &evidence);
        agent_carried_flags(roster.agents[i], buf_text(&text), &argv);
        if (json_array_size(rules) != roster.agents[i]->rule_count)
            abort();
    }
    return 0;
}
