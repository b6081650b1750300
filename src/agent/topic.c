#include "agent/topic.h"

#include "base/text.h"

enum { LINE_LIMIT = 300, ROWS_READ = 60 };

static bool set_line(char **line, const char *text)
{
    AUTO_FREE char *start = text ? mem_strndup(text, text_clip(text, LINE_LIMIT)) : NULL;
    AUTO_FREE char *safe = text ? text_safe(start, TEXT_KEEP_NEWLINES | TEXT_KEEP_TABS) : NULL;
    bool changed = !text_equal(*line, safe);
    mem_replace(line, safe);
    return changed;
}

void topic_set_prompt(struct agent_topic *topic, const char *prompt)
{
    set_line(&topic->prompt, prompt);
}

static const char *last_rows(const char *screen)
{
    const char *start = screen + strlen(screen);
    for (int rows = 0; start > screen && (start[-1] != '\n' || ++rows < ROWS_READ);)
        start--;
    return start;
}

/* The last line with a question mark, or else the last line. */
static char *guess_question(const char *screen)
{
    const char *mark = strrchr(screen, '?'), *start = mark ? mark : screen + strlen(screen);
    while (start > screen && start[-1] != '\n')
        start--;
    start += strspn(start, " ");
    return *start ? mem_strndup(start, strcspn(start, "\n")) : NULL;
}

bool topic_update(struct agent_topic *topic, const struct agent *agent, enum agent_state state,
                  bool is_new_state, const char *screen)
{
    bool asks = state == AGENT_NEEDS_YOU;
    screen = asks || is_new_state ? last_rows(screen) : "";
    AUTO_FREE char *prompt = is_new_state && state > AGENT_IDLE && !asks
                                 ? patterns_capture(&agent->prompt, screen)
                                 : NULL;
    AUTO_FREE char *question = asks ? patterns_capture(&agent->question, screen) : NULL;
    if (asks && !question)
        question = guess_question(screen);
    /* The screen has only the first row of a prompt that we know whole. */
    bool changed = prompt && !text_starts(text_or(topic->prompt, ""), prompt) &&
                   !text_starts(TOPIC_CONTINUE, prompt) && set_line(&topic->prompt, prompt);
    return set_line(&topic->question, question) || changed;
}
