#include "client/outcome.h"

void outcome_add_details(const struct branch_outcome *outcome, struct strv *lines)
{
    if (outcome->paused)
        strv_add(lines, "  paused as before; its agents and commands wait until it is resumed");
    EACH (agent, outcome->agents.items, outcome->agents.count)
        strv_printf(lines, "  agent: %s", *agent);
    EACH (command, outcome->commands.items, outcome->commands.count)
        strv_printf(lines, "  command: %s", *command);
    EACH (line, outcome->typed.items, outcome->typed.count)
        strv_printf(lines, "  typed in a shell, so not run again: %s", *line);
    EACH (agent, outcome->resumable.items, outcome->resumable.count)
        strv_printf(lines, "  not running before, so left for `coppice agent resume`: %s", *agent);
    EACH (problem, outcome->problems.items, outcome->problems.count)
        strv_printf(lines, "  %s", *problem);
}

bool outcome_is_good(const struct branch_outcome *outcome)
{
    return !outcome->error && !outcome->problems.count;
}
