#include "agent/judge.h"

#include "agent/messages.h"
#include "base/text.h"

static const char *last_rows(const char *screen, long rows)
{
    const char *start = screen + strlen(screen);
    while (start > screen && (start[-1] != '\n' || --rows > 0))
        start--;
    return start;
}

/* `because`, unless NULL, gets what decided it. */
static bool rule_matches(const struct agent_rule *rule, const struct agent_evidence *evidence,
                         struct buf *because)
{
    AUTO_BUF struct buf line = {0};
    struct buf *wanted = because ? &line : NULL;
    const char *screen = last_rows(evidence->text[SOURCE_SCREEN], rule->rows);
    for (enum agent_source source = 0; source < AGENT_SOURCES; source++) {
        const struct patterns *patterns = &rule->when[source];
        const char *text = source == SOURCE_SCREEN ? screen : evidence->text[source];
        for (size_t i = 0; i < patterns->sources.count; i++) {
            bool found = text && patterns_match(patterns, i, text, wanted);
            buf_trim_end(&line);
            if (because && found) {
                buf_printf(because, "%sthe %s has \"%s\"", because->length ? "; " : "",
                           agent_source_name(source), buf_text(&line));
            } else if (because) {
                buf_truncate(because, 0);
                buf_printf(because, "the %s lacks /%s/", agent_source_name(source),
                           patterns->sources.items[i]);
            }
            if (!found)
                return false;
        }
    }
    bool vetoed = patterns_match_any(&rule->unless, screen, wanted);
    if (because && vetoed)
        buf_printf(because, ", but also \"%s\"", buf_text(&line));
    bool early = rule->mid_turn && !evidence->mid_turn;
    if (because && early)
        buf_add_text(because, ", but no turn has begun");
    return !vetoed && !early;
}

struct agent_sign agent_judge(const struct agent *agent, const struct agent_evidence *evidence)
{
    EACH (rule, agent->rules, agent->rule_count)
        if (rule->state && rule_matches(rule, evidence, NULL))
            return (struct agent_sign){rule->state, rule};
    return (struct agent_sign){evidence->calling               ? AGENT_WORKING
                               : evidence->text[SOURCE_NOTICE] ? AGENT_NEEDS_YOU
                                                               : AGENT_IDLE};
}

char *agent_sign_reason(struct agent_sign sign)
{
    if (sign.rule)
        return mem_printf("the rule \"%s\" matches", sign.rule->name);
    return mem_printf("no rule matches, and %s",
                      sign.state == AGENT_WORKING     ? "an API request is in flight"
                      : sign.state == AGENT_NEEDS_YOU ? "it has rung or notified"
                                                      : "it has no API request in flight");
}

json_t *agent_explain_rules(const struct agent *agent, const struct agent_evidence *evidence)
{
    json_t *rules = json_array();
    EACH (rule, agent->rules, agent->rule_count) {
        AUTO_BUF struct buf because = {0};
        if (!rule->state)
            continue;
        bool matches = rule_matches(rule, evidence, &because);
        AUTO_FREE char *place = text_safe(rule->place, TEXT_ONE_LINE);
        json_array_append_new(rules, listed_rule_write_all(&(struct listed_rule){
                                         rule->name, agent_state_names[rule->state], place, matches,
                                         buf_text(&because)}));
    }
    return rules;
}
