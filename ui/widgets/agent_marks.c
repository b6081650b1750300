#include "ui/widgets/agent_marks.h"

#include "base/text.h"

const char *agent_mark(enum agent_state state)
{
    static const char *const marks[] = {"", "○", "◐", "✓", "●"};
    return marks[state];
}

enum role agent_role(enum agent_state state)
{
    static const enum role roles[] = {ROLE_MUTED, ROLE_MUTED, ROLE_ACCENT, ROLE_GOOD, ROLE_WARNING};
    return roles[state];
}

int agent_draw(struct canvas canvas, int col, enum agent_state state)
{
    if (!state)
        return col;
    const char *words = agent_state_words(state);
    col = draw_text(canvas, col, 0, agent_role(state), agent_mark(state));
    return col + text_width(words) < canvas.cols
               ? draw_printf(canvas, col, 0, agent_role(state), " %s", words)
               : col;
}
