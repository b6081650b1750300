#include "ui/attempts/attempts.h"

#include "base/text.h"
#include "broker/common/usage_text.h"
#include "ui/mux/mux.h"
#include "ui/review/question.h"
#include "ui/review/review.h"
#include "ui/review/standing.h"
#include "ui/widgets/agent_marks.h"

enum { PROMPT_ROWS = 3, LEAST_OUTPUT_ROWS = 5, AGENT_WIDTH = 10 };
enum { STATE_WIDTH = 13, FILES_WIDTH = 5, LINES_WIDTH = 15, TOKENS_WIDTH = 7, TEST_WIDTH = 19 };

struct table {
    struct view view;
    char *task;
    struct strv names;
    int current, top;
    struct canvas list; /* where it was drawn */
};

static const char *selected(const struct table *table)
{
    return table->names.count ? table->names.items[table->current] : "";
}

static const struct attempt_listing *task_of(const struct table *table, const char *name)
{
    return &listing_branch(&table->view.app->state, name)->task;
}

static void draw_state(struct canvas cell, const struct branch_listing *branch)
{
    const char *state = attempt_state_names[branch->task.state];
    if (branch->info.status == STATUS_DESTROYING)
        draw_text(cell, 2, 0, ROLE_MUTED, "destroying");
    else if (agent_state_parse(state))
        agent_draw(cell, 0, agent_state_parse(state));
    else if (branch->task.state == ATTEMPT_FAILED)
        draw_text(cell, 0, 0, ROLE_BAD, "✗ failed");
    else
        draw_text(cell, 2, 0, ROLE_MUTED, state);
}

static void draw_test(struct canvas cell, const struct attempt_listing *task)
{
    double seconds = (double)task->test_ms.value / 1000;
    int col = 0;
    if (task->test == TEST_PASSED)
        col = draw_text(cell, 0, 0, ROLE_GOOD, "✓ passed");
    else if (task->test == TEST_FAILED)
        col = draw_printf(cell, 0, 0, ROLE_BAD, "✗ exit %d", (int)task->test_exit_code.value);
    else if (task->test == TEST_ERROR)
        draw_text(cell, 0, 0, ROLE_BAD, "✗ cut off");
    else
        draw_text(cell, 2, 0, task->test == TEST_RUNNING ? ROLE_ACCENT : ROLE_MUTED,
                  test_state_names[task->test]);
    if (col)
        draw_printf(cell, col + 1, 0, ROLE_MUTED, "%.*fs", seconds < 10, seconds);
}

/* With a branch that is all zero, the titles. */
static void draw_row(const struct app *app, struct canvas line, int name_width, int agent_width,
                     const struct branch_listing *branch)
{
    const struct attempt_listing *task = &branch->task;
    const struct work_summary *work = &branch->work;
    bool titles = !branch->json;
    enum role role = titles ? ROLE_MUTED : ROLE_TEXT;
    int state = name_width + agent_width + 3, files = state + STATE_WIDTH + FILES_WIDTH;
    int tokens = files + LINES_WIDTH + TOKENS_WIDTH;
    AUTO_FREE char *count = mem_printf("%d", (int)work->files.value);
    AUTO_FREE char *spent = usage_format_tokens(task->tokens);
    draw_name(draw_part(line, 2, 0, name_width, 1), 0, role, text_or(branch->info.name, "BRANCH"));
    if (agent_width)
        draw_name(draw_part(line, name_width + 3, 0, agent_width - 1, 1), 0, role,
                  text_or(task->agent, "AGENT"));
    draw_right(line, files, 0, role, titles ? "FILES" : work->files.known ? count : "");
    draw_right(line, tokens, 0, role, titles ? "TOKENS" : spent);
    if (titles) {
        draw_text(line, state, 0, role, "STATE");
        draw_text(line, files + 2, 0, role, "LINES");
        draw_text(line, tokens + 2, 0, role, "TEST");
        return;
    }
    draw_state(draw_part(line, state, 0, STATE_WIDTH - 1, 1), branch);
    struct canvas lines = draw_part(line, files + 2, 0, LINES_WIDTH - 1, 1);
    if (work->files.value)
        draw_printf(lines, draw_printf(lines, 0, 0, ROLE_DIFF_ADDED, "+%d ", (int)work->added), 0,
                    ROLE_DIFF_REMOVED, "-%d", (int)work->removed);
    draw_test(draw_part(line, tokens + 2, 0, TEST_WIDTH, 1), task);
    standing_draw_short(app, branch, draw_part(line, tokens + TEST_WIDTH - 2, 0, line.cols, 1));
}

static struct strv list_agents(const struct table *table)
{
    struct strv agents = {0};
    EACH (name, table->names.items, table->names.count) {
        const char *agent = text_or(task_of(table, *name)->agent, "");
        if (!strv_contains(&agents, agent))
            strv_add(&agents, agent);
    }
    return agents;
}

static void draw_attempts(struct table *table, struct canvas box)
{
    int count = (int)table->names.count, width = text_width("BRANCH");
    for (int i = 0; i < count; i++)
        width = MAX(width, text_width(table->names.items[i]));
    AUTO_STRV struct strv agents = list_agents(table);
    int agent_width = 0;
    EACH (agent, agents.items, agents.count > 1 ? agents.count : 0)
        agent_width =
            MAX(agent_width, CLAMP(text_width(*agent), text_width("AGENT"), AGENT_WIDTH) + 2);
    width = CLAMP(box.cols - 3 - agent_width - STATE_WIDTH - FILES_WIDTH - LINES_WIDTH -
                      TOKENS_WIDTH - TEST_WIDTH,
                  6, width + 1);
    draw_row(table->view.app, draw_line(box, 0), width, agent_width, &(struct branch_listing){0});
    table->list = draw_part(box, 0, 1, box.cols, box.rows);
    table->top = draw_scroll_to(table->top, table->current, count, table->list.rows);
    for (int i = table->top; i < MIN(count, table->top + table->list.rows); i++) {
        struct canvas line = draw_line(table->list, i - table->top);
        if (i == table->current) {
            line = draw_backdrop(line, ROLE_CURRENT);
            draw_text(line, 0, 0, ROLE_ACCENT, "▸");
        }
        draw_row(table->view.app, line, width, agent_width,
                 listing_branch(&table->view.app->state, table->names.items[i]));
    }
}

static void draw_output(const struct table *table, struct canvas canvas)
{
    const struct attempt_listing *task = task_of(table, selected(table));
    const char *command = task->test_command;
    AUTO_FREE char *title = command ? mem_printf("%s: %s", selected(table), command) : NULL;
    struct canvas box = draw_box(canvas, text_or(title, "Test"), false);
    AUTO_FREE char *key = context_key_name(table->view.app, attempts_context.name, "test");
    AUTO_STRV struct strv lines = strv_pieces(text_or(task->test_output, ""), "\n");
    for (int first = MAX(0, (int)lines.count - box.rows), i = first; i < (int)lines.count; i++)
        draw_text(box, 1, i - first, ROLE_TEXT, lines.items[i]);
    if (!command)
        draw_printf(box, 1, 0, ROLE_MUTED, "%s runs a command in every attempt.", key);
    else if (task->test == TEST_PENDING)
        draw_printf(box, 1, 0, ROLE_MUTED, "It runs when the agent is done, or now with %s.", key);
}

static void table_draw(struct view *view, struct canvas canvas)
{
    struct table *table = (struct table *)view;
    const struct attempt_listing *task = task_of(table, selected(table));
    const char *prompt = task->prompt;
    int prompt_rows =
        MIN(draw_paragraph((struct canvas){.cols = canvas.cols - 4}, 0, ROLE_TEXT, prompt),
            PROMPT_ROWS);
    int rows = MIN(prompt_rows + (int)table->names.count + 4, canvas.rows - LEAST_OUTPUT_ROWS);
    AUTO_STRV struct strv agents = list_agents(table);
    AUTO_FREE char *who = strv_join(&agents, ", ");
    AUTO_FREE char *title = mem_printf("Task %s · %s", table->task, who);
    struct canvas box = draw_box(draw_part(canvas, 0, 0, canvas.cols, rows), title, true);
    draw_paragraph(draw_part(box, 1, 0, box.cols - 2, prompt_rows), 0, ROLE_TEXT, prompt);
    draw_attempts(table, draw_part(box, 0, prompt_rows + 1, box.cols, box.rows));
    standing_draw_long(view->app, listing_branch(&view->app->state, selected(table)),
                       draw_part(canvas, 2, rows - 1, canvas.cols - 4, 1), 0);
    draw_output(table, draw_part(canvas, 0, rows, canvas.cols, canvas.rows));
}

static void list_attempts(struct table *table, const char *wanted)
{
    AUTO_FREE char *kept = mem_strdup(wanted);
    strv_free(&table->names);
    listing_attempts(&table->view.app->state, table->task, NULL, &table->names);
    table->current = CLAMP(table->current, 0, (int)table->names.count - 1);
    for (size_t i = 0; i < table->names.count; i++)
        if (text_equal(table->names.items[i], kept))
            table->current = (int)i;
}

static void table_changed(struct view *view)
{
    struct table *table = (struct table *)view;
    list_attempts(table, selected(table));
    if (!table->names.count && app_top(view->app) == view)
        view_close(view);
}

static void table_move(struct view *view, enum motion motion)
{
    struct table *table = (struct table *)view;
    table->current =
        view_apply_motion(motion, table->current, (int)table->names.count, table->list.rows);
}

static void table_input(struct view *view, const struct input_event *event)
{
    struct table *table = (struct table *)view;
    int row = event->mouse.row - table->list.row;
    if (event->kind == INPUT_MOUSE && event->mouse.action == MOUSE_PRESS && row >= 0 &&
        row < MIN(table->list.rows, (int)table->names.count - table->top))
        table->current = table->top + row;
}

static void table_free(struct view *view)
{
    struct table *table = (struct table *)view;
    free(table->task);
    strv_free(&table->names);
}

void attempts_open(struct app *app, json_t *branch, const char *task)
{
    static const struct view_ops ops = {.draw = table_draw,
                                        .keys = &attempts_context,
                                        .back_first = true,
                                        .input = table_input,
                                        .move = table_move,
                                        .changed = table_changed,
                                        .free = table_free};
    struct table *table = view_push(app, &ops, sizeof *table);
    table->task = mem_strdup(task);
    list_attempts(table, json_string_value(branch));
}

static void act(struct view *view, int accepts)
{
    if (accepts)
        review_choose(view->app, selected((struct table *)view), NULL);
    else
        review_open(view->app, selected((struct table *)view));
}

static void show_panes(struct view *view, int all)
{
    const struct table *table = (struct table *)view;
    if (table->names.count) /* an empty name would mean the host */
        mux_open(view->app, all ? strv_list(&table->names) : LIST(selected(table)), false);
}

static void on_test_entered(struct app *app, json_t *task, const char *command)
{
    dialog_request(app, "task.test",
                   PACK(task_request, json_string_value(task), .command = command), NULL);
}

static void run_test(struct view *view, int changes)
{
    const struct table *table = (struct table *)view;
    const char *command = task_of(table, selected(table))->test_command;
    json_auto_t *task = json_string(table->task);
    if (changes || !command)
        dialog_prompt(view->app, "The test command", command, on_test_entered, json_incref(task));
    else
        on_test_entered(view->app, task, NULL);
}

static void check(struct view *view, int asks)
{
    AUTO_STRV struct strv names = STRV_OF(selected((struct table *)view));
    review_check(view->app, &names, asks);
}

static void destroy(struct view *view, int the_others)
{
    const struct table *table = (struct table *)view;
    AUTO_STRV struct strv names = {0};
    if (the_others)
        listing_attempts(&view->app->state, table->task, selected(table), &names);
    else
        strv_add(&names, selected(table));
    if (names.count)
        question_destroy(view->app, &names);
}

const struct context attempts_context = {
    "attempts", "Comparing attempts",
    (const struct action[]){
        {"diff", "review its work", act, false, ACTION_HINT},
        {"choose", "accept its work, and destroy the other attempts", act, true, ACTION_HINT,
         "accept, destroy the rest"},
        {"pane", "go to its agent", show_panes, false, ACTION_HINT},
        {"test", "run the test in every attempt", run_test, false, ACTION_HINT},
        {"tile", "show all the agents side by side", show_panes, true, ACTION_HINT},
        {"change-test", "change the test command", run_test, true},
        {"check", "run the hooks and the test on its work, in a fresh branch", check, false},
        {"check-with", "the same, with another test command", check, true},
        {"keep", "destroy the other attempts, and accept nothing", destroy, true},
        {"destroy", "destroy it, saving its work", destroy, false, ACTION_HINT},
        {0}}};
