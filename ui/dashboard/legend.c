/* What the dashboard's marks and words mean, for the help. */
#include "ui/dashboard/dashboard.h"

#include "base/text.h"
#include "ui/widgets/pager.h"

static const struct {
    const char *mark, *meaning; /* without a mark, a heading */
} entries[] = {
    {NULL, "STATE, and for how long"},
    {"● needs you", "its agent asks something; the row has the question"},
    {"◐ working", "its agent is in a turn"},
    {"✓ done", "a turn has ended, and you have not looked"},
    {"○ idle", "its agent waits for a prompt"},
    {"• running", "it is up, with no agent"},
    {"◆ alert", "a pane has rung its bell"},
    {"○ stopped  ‖ paused", "it uses no processor; a paused one keeps its memory"},
    {"✗ stopped  ‖ no disk", "not by your doing; the Screen page says why"},
    {"✗ no host  ✗ missing", "its host does not answer, or has lost it"},
    {NULL, "WORK, TEST and NOTES"},
    {"+84 -9", "lines that it has added and removed"},
    {"passed  failed", "its last check, or else its task's test"},
    {"2 blocked", "hosts that it tried to reach; you can allow them"},
    {"conflict", "its work conflicts with the checkout or a branch"},
    {"PR 12 ✓  … ✗", "its pull request: checks passed, running, failed"},
    {"3 behind", "the checkout has commits that it lacks"},
    {"2 to fetch", "it has commits that the checkout lacks"},
    {NULL, "ACCESS"},
    {"allowlist  airgap", "it reaches the hosts that are allowed; nothing"},
    {"proxy-only", "it reaches only the services that it is logged in to"},
    {"open", "it reaches the internet and your LAN"},
    {"logins", "it can use accounts of yours, but not read their keys"},
    {"mounts", "it can read folders of the host"},
    {"vm", "it has a kernel of its own"},
    {"host-port, and so on", "you have granted it that port, device or display"},
    {NULL, "The top bar"},
    {"● 2", "agents that need you; after a name, the most urgent state"},
    {"‹+2  +6›  +11", "tabs or projects that have no room; click to go there"},
    {NULL, "Other marks"},
    {"╭ │ ╰", "the attempts at one task"},
    {"+", "before a name: a folded project or task"},
    {"✓", "before a name: you have marked it"},
    {"▁▃▆", "its use of the processors, a second for each bar"},
    {"▼ ▲", "the rows are sorted by this column"},
    {"1 in flight", "requests to a model that are under way"},
    {"△", "a template is out of date"},
    {"+1.2G", "the disk that a template adds to its parent's"},
};

void legend_add(struct pager *pager)
{
    enum { MARK_WIDTH = 21 };
    for (size_t i = 0; i < COUNT(entries); i++) {
        const char *mark = entries[i].mark;
        AUTO_FREE char *line = mark ? mem_printf("   %s%*s %s", mark, MARK_WIDTH - text_width(mark),
                                                 "", entries[i].meaning)
                                    : mem_printf("%s %s", i ? "\n" : "", entries[i].meaning);
        pager_add_lines(pager, mark ? ROLE_TEXT : ROLE_HEADING, line);
    }
}
