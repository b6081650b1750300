#include "ui/dashboard/columns.h"

#include "base/text.h"
#include "broker/common/usage_text.h"
#include "ui/dashboard/dashboard.h"
#include "ui/dashboard/hosts.h"
#include "ui/dashboard/posture.h"
#include "ui/review/standing.h"
#include "ui/widgets/agent_marks.h"
#include "ui/widgets/graph.h"

#include <time.h>

enum { TOPIC_LIMIT = 200, MARGIN = 3, LONGEST_NAME = 36, GAP = 2, STATE_WIDTH = 15 };

const json_t *column_samples(const struct app *app, const struct branch_listing *branch)
{
    return json_object_get(app->usage, text_or(branch->info.id, ""));
}

static enum agent_state agent_state_of(const struct branch_listing *branch)
{
    if (branch->info.status != STATUS_RUNNING)
        return AGENT_NONE;
    return !branch->agent.state && task_has_delegate_at_work(branch) ? AGENT_WORKING
                                                                     : branch->agent.state;
}

static bool has_alert(const struct app *app, const struct branch_listing *branch)
{
    EACH (pane, app->state.panes, app->state.pane_count)
        if (pane->info.unseen && text_equal(pane->info.branch, branch->info.name))
            return true;
    return false;
}

int column_urgency(const struct app *app, const struct branch_listing *branch)
{
    enum agent_state state = agent_state_of(branch);
    if (state == AGENT_NEEDS_YOU || branch->net.parked)
        return 3;
    if (branch->net.held.value > 0 || usage_is_spent(&branch->budget) ||
        branch->info.paused_because || branch->info.stop_reason)
        return 2;
    return state == AGENT_DONE || (!state && has_alert(app, branch));
}

static void say_name(const struct app *app UNUSED, const struct branch_listing *branch,
                     struct phrase *phrase)
{
    phrase_add(phrase, ROLE_TEXT, "%s", branch->info.name);
}

static void add_duration(struct phrase *phrase, int64_t since)
{
    static const struct {
        int64_t seconds;
        char unit;
    } units[] = {{24L * 3600, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}};
    int64_t seconds = MAX(time(NULL) - since, 0);
    size_t i = 0;
    while (i + 1 < COUNT(units) && seconds < units[i].seconds)
        i++;
    phrase_add(phrase, ROLE_MUTED, "%lld%c", (long long)(seconds / units[i].seconds),
               units[i].unit);
}

static void say_state(const struct app *app, const struct branch_listing *branch,
                      struct phrase *phrase)
{
    enum branch_status status = branch->info.status;
    enum agent_state state = agent_state_of(branch);
    const char *word = branch_status_names[status];
    if (state)
        phrase_add(phrase, agent_role(state), "%s %s", agent_mark(state), agent_state_words(state));
    else if (status == STATUS_UNREACHABLE || status == STATUS_MISSING)
        phrase_add(phrase, ROLE_BAD, "✗ %s", status == STATUS_MISSING ? word : "no host");
    else if (status == STATUS_STOPPED && branch->info.stop_reason)
        phrase_add(phrase, ROLE_BAD, "✗ stopped");
    else if (status == STATUS_RUNNING && has_alert(app, branch))
        phrase_add(phrase, ROLE_WARNING, "◆ alert");
    else if (status == STATUS_RUNNING)
        phrase_add(phrase, ROLE_GOOD, "• running");
    else if (status == STATUS_PAUSED && branch->info.paused_because)
        phrase_add(phrase, ROLE_BAD, "‖ no disk");
    else if (status == STATUS_STOPPED || status == STATUS_PAUSED)
        phrase_add(phrase, ROLE_MUTED, "%s %s", status == STATUS_PAUSED ? "‖" : "○", word);
    else
        phrase_add(phrase, ROLE_ACCENT, "%s %s", draw_spinner(uv_now(&app->loop)), word);
    if (state && branch->agent.since.value)
        add_duration(phrase, branch->agent.since.value);
}

/* Within one state, whoever has been in it longest comes first. */
static double rank_state(const struct app *app UNUSED, const struct branch_listing *branch)
{
    enum agent_state state = agent_state_of(branch);
    return state ? state * 1e10 - (double)branch->agent.since.value : -(double)branch->info.status;
}

static void say_agent(const struct app *app UNUSED, const struct branch_listing *branch,
                      struct phrase *phrase)
{
    const char *name = text_or(branch->agent.name, branch->task.agent);
    if (name)
        phrase_add(phrase, ROLE_MUTED, "%s", name);
}

static void say_topic(const struct app *app UNUSED, const struct branch_listing *branch,
                      struct phrase *phrase)
{
    const char *question =
        agent_state_of(branch) == AGENT_NEEDS_YOU ? branch->topic.question : NULL;
    const char *text = text_or(question, dashboard_prompt(branch));
    if (!text)
        return;
    AUTO_FREE char *start = mem_strndup(text, text_clip(text, TOPIC_LIMIT));
    AUTO_STRV struct strv words = strv_pieces(start, " \t\r\n");
    AUTO_FREE char *line = strv_join(&words, " ");
    phrase_add(phrase, question ? ROLE_WARNING : ROLE_TEXT, "%s", line);
}

static void say_work(const struct app *app UNUSED, const struct branch_listing *branch,
                     struct phrase *phrase)
{
    const struct work_summary *work = &branch->work;
    if (work->files.value && !work->added && !work->removed) {
        phrase_add(phrase, ROLE_TEXT, "%d file%s", (int)work->files.value,
                   text_plural(work->files.value));
    } else if (work->files.value) {
        phrase_add(phrase, ROLE_DIFF_ADDED, "+%d", (int)work->added);
        phrase_add(phrase, ROLE_DIFF_REMOVED, "-%d", (int)work->removed);
    }
}

static double rank_work(const struct app *app UNUSED, const struct branch_listing *branch)
{
    return (double)(branch->work.added + branch->work.removed + branch->work.files.value);
}

/* A check is of the work as it stands, in a fresh branch, and so says more than a task's test. */
static enum test_state test_of(const struct branch_listing *branch)
{
    static const enum test_state checks[] = {
        [CHECK_RUNNING] = TEST_RUNNING, [CHECK_PASSED] = TEST_PASSED, [CHECK_FAILED] = TEST_FAILED};
    return branch->check.state && branch->task.test != TEST_RUNNING ? checks[branch->check.state]
                                                                    : branch->task.test;
}

static void say_test(const struct app *app UNUSED, const struct branch_listing *branch,
                     struct phrase *phrase)
{
    static const struct word words[] = {[TEST_RUNNING] = {ROLE_ACCENT, "running"},
                                        [TEST_PASSED] = {ROLE_GOOD, "passed"},
                                        [TEST_FAILED] = {ROLE_BAD, "failed"},
                                        [TEST_ERROR] = {ROLE_BAD, "cut off"}};
    const struct word *word = &words[test_of(branch)];
    if (word->text)
        phrase_add(phrase, word->role, "%s", word->text);
}

static double rank_test(const struct app *app UNUSED, const struct branch_listing *branch)
{
    return test_of(branch);
}

static void say_notes(const struct app *app, const struct branch_listing *branch,
                      struct phrase *phrase)
{
    int64_t held = branch->net.held.value;
    phrase->gap = ", ";
    if (branch->net.parked)
        phrase_add(phrase, ROLE_WARNING, "%d to approve", branch->net.parked);
    if (usage_is_spent(&branch->budget))
        phrase_add(phrase, ROLE_BAD, "budget spent");
    if (held > 0)
        phrase_add(phrase, ROLE_WARNING, "%d blocked", (int)held);
    standing_say_short(app, branch, phrase);
    if (branch->work.unfetched)
        phrase_add(phrase, ROLE_MUTED, "%d to fetch", (int)branch->work.unfetched);
}

static void say_access(const struct app *app UNUSED, const struct branch_listing *branch,
                       struct phrase *phrase)
{
    posture_say(branch, phrase);
}

#define FIGURE_COLUMN(name, figure)                                                       \
    static double rank_##name(const struct app *app, const struct branch_listing *branch) \
    {                                                                                     \
        return graph_latest(column_samples(app, branch), figure);                         \
    }                                                                                     \
    static void say_##name(const struct app *app, const struct branch_listing *branch,    \
                           struct phrase *phrase)                                         \
    {                                                                                     \
        AUTO_FREE char *text = graph_format(rank_##name(app, branch), figure);            \
        phrase_add(phrase, ROLE_TEXT, "%s", text);                                        \
    }                                                                                     \
    struct phrase

FIGURE_COLUMN(cpu, FIGURE_CPU);
FIGURE_COLUMN(memory, FIGURE_MEMORY);
FIGURE_COLUMN(disk, FIGURE_DISK);

static void say_template(const struct app *app UNUSED, const struct branch_listing *branch,
                         struct phrase *phrase)
{
    phrase_add(phrase, ROLE_MUTED, "%s", text_or(branch->info.parent, ""));
}

const struct column_kind column_kinds[COLUMNS] = {
    [COLUMN_NAME] = {"name", "NAME", say_name},
    [COLUMN_STATE] = {"state", "STATE", say_state, rank_state},
    [COLUMN_AGENT] = {"agent", "AGENT", say_agent},
    [COLUMN_TOPIC] = {"prompt", "PROMPT OR QUESTION", say_topic},
    [COLUMN_WORK] = {"work", "WORK", say_work, rank_work},
    [COLUMN_TEST] = {"test", "TEST", say_test, rank_test},
    [COLUMN_NOTES] = {"notes", "NOTES", say_notes},
    [COLUMN_HOST] = {"host", "HOST", hosts_say_place},
    [COLUMN_ACCESS] = {"access", "ACCESS", say_access},
    [COLUMN_GRAPH] = {"graph", .is_figure = true},
    [COLUMN_CPU] = {"cpu", "CPU", say_cpu, rank_cpu, true},
    [COLUMN_MEMORY] = {"memory", "MEM", say_memory, rank_memory, true},
    [COLUMN_DISK] = {"disk", "DISK", say_disk, rank_disk, true},
    [COLUMN_TEMPLATE] = {"template", "TEMPLATE", say_template},
};

void columns_measure(const struct app *app, const struct branch_listing *branch,
                     struct column_needs *needs)
{
    needs->has_warning |= posture_role(branch) == ROLE_WARNING;
    for (enum column column = 0; column < COLUMNS; column++) {
        AUTO_PHRASE struct phrase phrase = {0};
        struct column_need *need = &needs->of[column];
        if (!column_kinds[column].is_figure)
            column_kinds[column].say(app, branch, &phrase);
        size_t words = 1; /* and every warning of access */
        while (column == COLUMN_ACCESS && words < phrase.count &&
               phrase.words[words].role == ROLE_WARNING)
            words++;
        int least = phrase_width(&phrase, words), most = phrase_width(&phrase, SIZE_MAX);
        if (column == COLUMN_STATE && phrase.count > 1) /* the time changes with no new state */
            most = STATE_WIDTH;
        need->least = MAX(need->least, least);
        need->most = MAX(need->most, most);
    }
}

void columns_fit(const struct column_needs *needs, int cols, int widths[COLUMNS])
{
    const struct column_need *of = needs->of;
    int name = MIN(of[COLUMN_NAME].most + MARGIN, LONGEST_NAME), topic = of[COLUMN_TOPIC].most;
    /* By importance: each line brings a column up to a width, if there is still room for that. */
    const int steps[][2] = {
        {COLUMN_NAME, MIN(name, 14)},
        {COLUMN_STATE, of[COLUMN_STATE].least},
        {COLUMN_ACCESS, needs->has_warning ? of[COLUMN_ACCESS].least : 0},
        {COLUMN_WORK, of[COLUMN_WORK].most},
        {COLUMN_TOPIC, MIN(topic, 12)},
        {COLUMN_TEST, of[COLUMN_TEST].most},
        {COLUMN_STATE, of[COLUMN_STATE].most},
        {COLUMN_NOTES, of[COLUMN_NOTES].least},
        {COLUMN_NOTES, MIN(of[COLUMN_NOTES].least, 9)},
        {COLUMN_HOST, MIN(of[COLUMN_HOST].most, 16)},
        {COLUMN_NAME, MIN(name, 20)},
        {COLUMN_TOPIC, MIN(topic, 26)},
        {COLUMN_MEMORY, 4},
        {COLUMN_GRAPH, 5},
        {COLUMN_AGENT, of[COLUMN_AGENT].most},
        {COLUMN_ACCESS, of[COLUMN_ACCESS].least},
        {COLUMN_CPU, 4},
        {COLUMN_NOTES, MIN(of[COLUMN_NOTES].most, 24)},
        {COLUMN_NAME, name},
        {COLUMN_TOPIC, MIN(topic, 44)},
        {COLUMN_ACCESS, of[COLUMN_ACCESS].most},
        {COLUMN_DISK, 4},
        {COLUMN_NOTES, of[COLUMN_NOTES].most},
        {COLUMN_TEMPLATE, MIN(of[COLUMN_TEMPLATE].most, 28)},
    };
    memset(widths, 0, COLUMNS * sizeof *widths);
    cols += GAP - 1; /* the last needs no more than one */
    for (size_t i = 0; i < COUNT(steps); i++) {
        enum column column = steps[i][0];
        const char *title = text_or(column_kinds[column].title, "");
        int least =
            column == COLUMN_TOPIC ? 0 : text_width(title) + (column == COLUMN_NAME ? MARGIN : 0);
        int more = MAX(steps[i][1], least) + GAP - widths[column];
        if (column == COLUMN_TOPIC && widths[column]) /* it can use any part of that */
            more = MIN(more, cols);
        if (steps[i][1] && more > 0 && more <= cols) {
            widths[column] += more;
            cols -= more;
        }
    }
    const int spare[][2] = {
        {COLUMN_TOPIC, topic + GAP}, {COLUMN_NAME, name + GAP}, {COLUMN_GRAPH, 32}};
    for (size_t i = 0; i < COUNT(spare); i++) {
        int more = widths[spare[i][0]] || spare[i][0] == COLUMN_NAME
                       ? CLAMP(spare[i][1] - widths[spare[i][0]], 0, cols)
                       : 0;
        widths[spare[i][0]] += more;
        cols -= more;
    }
}
