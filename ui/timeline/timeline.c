#include "ui/timeline/timeline.h"

#include "base/loop.h"
#include "base/text.h"
#include "ui/review/review.h"
#include "ui/widgets/form.h"
#include "ui/widgets/pager.h"

#include <inttypes.h>
#include <time.h>

enum { REFRESH_MS = 300, DAY = 24 * 3600, MOST_FORKS = 20 };
enum { COL_TIME = 14, COL_AGENT = 22, COL_LINES = 31, COL_TOKENS_END = 53, COL_HOSTS = 55 };

struct timeline_view {
    struct view view;
    char *branch;
    struct timeline_listing listing;
    bool loaded;
    char *problem;
    char *selected; /* a label */
    int top;
    uv_timer_t *timer;
};

/* Rows run from the newest down. NULL past the end. */
static const struct listed_turn *turn_at(const struct timeline_view *timeline, int row)
{
    size_t count = timeline->listing.count;
    return (size_t)row < count ? &timeline->listing.turns[count - 1 - row] : NULL;
}

static int current_row(const struct timeline_view *timeline)
{
    for (int row = 0; turn_at(timeline, row); row++)
        if (text_equal(turn_at(timeline, row)->label, timeline->selected))
            return row;
    return 0;
}

/* A turn that comes meanwhile does not move the cursor, so a key acts on what was read. */
static void on_listing(void *user, json_t *result, const struct error *error)
{
    struct timeline_view *timeline = user;
    timeline_listing_free(&timeline->listing);
    timeline->listing = timeline_listing_read(result);
    timeline->loaded = true;
    mem_replace(&timeline->problem, error ? error->message : NULL);
    if (!timeline->selected && timeline->listing.count)
        mem_replace(&timeline->selected, turn_at(timeline, 0)->label);
}

static void ask(uv_timer_t *timer)
{
    struct timeline_view *timeline = timer->data;
    app_call(timeline->view.app, "timeline.list", PACK(turn_request, timeline->branch), on_listing,
             timeline);
}

static void refresh_soon(struct view *view)
{
    loop_soon(((struct timeline_view *)view)->timer, ask, REFRESH_MS);
}

static char *format_time(const char *iso)
{
    struct tm parts = {0};
    char text[16] = "";
    time_t then = strptime(text_or(iso, ""), "%FT%TZ", &parts) ? timegm(&parts) : 0;
    if (then && localtime_r(&then, &parts) && time(NULL) - then < DAY)
        strftime(text, sizeof text, "%R", &parts);
    else if (then)
        strftime(text, sizeof text, "%b %d", &parts);
    return mem_strdup(text);
}

static const char *explain(const struct turn *turn)
{
    static const char *const kinds[] = {
        [TURN_START] = "as the agent found it", [TURN_REWIND] = "before a rewind"};
    return text_or(turn->note, kinds[turn->kind]);
}

static void draw_turn(struct canvas line, const struct listed_turn *entry, bool is_current)
{
    const struct turn *turn = &entry->turn;
    enum role text = is_current ? ROLE_CURRENT : entry->kept ? ROLE_TEXT : ROLE_MUTED;
    AUTO_FREE char *time = format_time(entry->time);
    AUTO_FREE char *tokens = mem_printf("%" PRId64, turn->tokens);
    AUTO_FREE char *hosts = strv_join(&turn->hosts, " ");
    if (is_current)
        line = draw_backdrop(line, ROLE_CURRENT);
    draw_text(line, 1, 0, ROLE_ACCENT, entry->current ? "●" : "");
    draw_text(draw_part(line, 0, 0, COL_TIME - 1, 1), 3, 0, text, entry->label);
    draw_text(line, COL_TIME, 0, text, time);
    draw_text(draw_part(line, 0, 0, COL_LINES - 1, 1), COL_AGENT, 0, text,
              text_or(turn->agent, ""));
    if (turn->files.value && !turn->added.value && !turn->removed.value) {
        draw_printf(line, COL_LINES, 0, text, "%" PRId64 " file%s", turn->files.value,
                    text_plural(turn->files.value));
    } else if (turn->files.value) {
        int col = draw_printf(line, COL_LINES, 0, ROLE_GOOD, "+%" PRId64, turn->added.value);
        draw_printf(line, col + 1, 0, ROLE_BAD, "-%" PRId64, turn->removed.value);
    }
    draw_right(line, COL_TOKENS_END, 0, text, turn->tokens ? tokens : "");
    if (explain(turn))
        draw_text(line, COL_HOSTS, 0, turn->note ? ROLE_WARNING : ROLE_MUTED, explain(turn));
    else
        draw_text(line, COL_HOSTS, 0, text, hosts);
}

/* `current` is negative for no cursor. */
static void draw_turns(struct timeline_view *timeline, struct canvas box, int current)
{
    int count = (int)timeline->listing.count, rows = MAX(box.rows - 1, 0);
    if (!count) {
        draw_paragraph(draw_part(box, 1, 0, box.cols - 2, box.rows), 0, ROLE_MUTED,
                       !timeline->loaded
                           ? ""
                           : text_or(timeline->problem,
                                     "No turns yet. Each time that an agent in a pane "
                                     "finishes one, all of the branch's files are kept "
                                     "here, to rewind to or fork from."));
        return;
    }
    draw_text(box, 3, 0, ROLE_MUTED,
              "TURN       TIME    AGENT    LINES           TOKENS  HOSTS, NOTE");
    timeline->top = draw_scroll_to(timeline->top, MAX(current, 0), count, rows);
    for (int i = timeline->top; i < MIN(count, timeline->top + rows); i++)
        draw_turn(draw_line(box, 1 + i - timeline->top), turn_at(timeline, i), i == current);
}

static void draw_list(struct timeline_view *timeline, struct canvas canvas)
{
    AUTO_FREE char *title = mem_printf("Timeline of %s", timeline->branch);
    struct canvas box = draw_box(canvas, title, true);
    size_t count = timeline->listing.count;
    AUTO_FREE char *aside = timeline->listing.off ? mem_printf(" off: %s ", timeline->listing.off)
                                                  : mem_strdup(" ● the branch goes on from here ");
    if (count || timeline->listing.off)
        draw_right(canvas, canvas.cols - 2, canvas.rows - 1,
                   timeline->listing.off ? ROLE_WARNING : ROLE_MUTED, aside);
    draw_turns(timeline, box, current_row(timeline));
}

/* What the row has no room for, and then as much of the end of the screen as fits. */
static void draw_details(const struct listed_turn *entry, struct canvas canvas)
{
    const struct turn *turn = &entry->turn;
    struct canvas box = draw_box(canvas, entry->label, false);
    box = draw_part(box, 1, 0, box.cols - 2, box.rows);
    AUTO_FREE char *hosts = strv_join(&turn->hosts, ", ");
    AUTO_FREE char *reached = mem_printf("Reached %s", hosts);
    int row = 0;
    if (turn->note)
        row += draw_paragraph(box, row, ROLE_WARNING, turn->note);
    if (turn->hosts.count > 1 || (turn->hosts.count && explain(turn)))
        row += draw_paragraph(box, row, ROLE_MUTED, reached);
    AUTO_STRV struct strv lines = strv_pieces(text_or(turn->screen, ""), "\n");
    for (int i = MAX((int)lines.count - (box.rows - row), 0); i < (int)lines.count; i++)
        draw_text(box, 0, row++, ROLE_TEXT, lines.items[i]);
}

static void draw(struct view *view, struct canvas canvas)
{
    struct timeline_view *timeline = (struct timeline_view *)view;
    const struct listed_turn *entry = turn_at(timeline, current_row(timeline));
    int rows =
        entry ? CLAMP((int)timeline->listing.count + 3, 4, MAX(canvas.rows / 2, 4)) : canvas.rows;
    draw_list(timeline, draw_part(canvas, 0, 0, canvas.cols, rows));
    if (entry && rows < canvas.rows)
        draw_details(entry, draw_part(canvas, 0, rows, canvas.cols, canvas.rows - rows));
}

static void draw_embedded(struct view *view, struct canvas canvas)
{
    draw_turns((struct timeline_view *)view, canvas, -1);
}

static void move(struct view *view, enum motion motion)
{
    struct timeline_view *timeline = (struct timeline_view *)view;
    const struct listed_turn *entry =
        turn_at(timeline, view_apply_motion(motion, current_row(timeline),
                                            (int)timeline->listing.count, (view->rows / 2) - 3));
    if (entry)
        mem_replace(&timeline->selected, entry->label);
}

/* NULL, after saying why, if there is none or it lacks the files that are needed. */
static const struct listed_turn *chosen(struct view *view, bool needs_files)
{
    const struct timeline_view *timeline = (struct timeline_view *)view;
    const struct listed_turn *entry = turn_at(timeline, current_row(timeline));
    if (entry && (entry->kept || !needs_files))
        return entry;
    app_say(view->app, ROLE_WARNING, entry ? "Its files are not kept" : "There is no turn yet");
    return NULL;
}

static const char *branch_of(const struct view *view)
{
    return ((const struct timeline_view *)view)->branch;
}

static void show_diff(struct view *view, int of_system)
{
    const struct listed_turn *entry = chosen(view, of_system);
    if (entry && (of_system || !entry->turn.repo_count))
        review_show_system(view->app, branch_of(view), entry->label);
    else if (entry)
        review_open_turn(view->app, branch_of(view), entry);
}

static void show_screen(struct view *view, int argument UNUSED)
{
    const struct listed_turn *entry = chosen(view, false);
    if (!entry)
        return;
    AUTO_FREE char *title = mem_printf("%s, %s: the agent's screen", branch_of(view), entry->label);
    pager_add_lines(pager_open(view->app, title), ROLE_TEXT, text_or(entry->turn.screen, ""));
}

static void on_rewind_confirmed(struct app *app, json_t *request, const char *answer UNUSED)
{
    PARSED(turn_request, args, request);
    AUTO_FREE char *success =
        mem_printf("Rewound %s to %s", args.branch, text_or(args.turn, "before the last rewind"));
    dialog_request(app, "timeline.rewind", json_incref(request), success);
}

static void ask_to_rewind(struct view *view, int undo)
{
    const struct listed_turn *entry = undo ? NULL : chosen(view, true);
    if (!entry && !undo)
        return;
    AUTO_FREE char *question = mem_printf(
        "End the processes in %s, and return all its files and its agent's conversation to %s? "
        "This can be undone.",
        branch_of(view), entry ? entry->label : "before the last rewind");
    dialog_confirm(view->app, undo ? "Undo the rewind" : "Rewind", question, on_rewind_confirmed,
                   PACK(turn_request, branch_of(view), entry ? entry->label : NULL, undo));
}

static void submit_fork(struct form *form)
{
    struct app *app = form->dialog.view.app;
    const char *first = form_value(form, 0);
    long count;
    if (!text_parse_int(form_value(form, 1), 1, MOST_FORKS, &count)) {
        free(form->problem);
        form->problem = mem_printf("Make from 1 to %d forks.", MOST_FORKS);
        return;
    }
    PARSED(turn_request, args, form->data);
    AUTO_FREE char *success = mem_printf("Forked %s from %s", args.branch, args.turn);
    for (long i = 1; i <= count; i++) {
        AUTO_FREE char *name = i > 1 ? mem_printf("%s-%ld", first, i) : mem_strdup(first);
        dialog_request(app, "timeline.fork",
                       PACK(turn_request, args.branch, args.turn, .name = *first ? name : NULL),
                       success);
    }
    view_close(&form->dialog.view);
}

static void ask_to_fork(struct view *view, int argument UNUSED)
{
    const struct listed_turn *entry = chosen(view, true);
    if (!entry)
        return;
    AUTO_FREE char *summary = mem_printf(
        "New branches with the files of %s at %s, each with the agent in its conversation.",
        branch_of(view), entry->label);
    json_t *data = PACK(turn_request, branch_of(view), entry->label);
    struct form *form = form_open(view->app, "Fork", "fork", submit_fork);
    form->summary = mem_strdup(summary);
    form->data = data;
    form_add(form, "Name", "after the branch and the turn");
    field_set(&form_add(form, "How many", NULL)->field, "1", true);
}

static void switch_over(struct view *view, int argument UNUSED)
{
    bool off = !((struct timeline_view *)view)->listing.off;
    dialog_request(view->app, "timeline.switch", PACK(turn_request, branch_of(view), .off = off),
                   off ? "No more turns are added" : "Turns are added again");
    refresh_soon(view);
}

const struct context timeline_context = {
    "timeline", "Timeline",
    (const struct action[]){
        {"diff", "review what this turn alone changed", show_diff, false, ACTION_HINT},
        {"system", "see what it changed outside the repositories", show_diff, true, ACTION_HINT},
        {"rewind", "rewind the branch to the end of this turn", ask_to_rewind, false, ACTION_HINT},
        {"fork", "make branches from the end of this turn", ask_to_fork, 0, ACTION_HINT},
        {"undo", "undo the last rewind", ask_to_rewind, true, ACTION_HINT},
        {"screen", "see the agent's whole screen", show_screen, 0, ACTION_HINT},
        {"switch", "switch this timeline off or on", switch_over},
        {0}}};

static void free_view(struct view *view)
{
    struct timeline_view *timeline = (struct timeline_view *)view;
    loop_drop(timeline->timer);
    timeline_listing_free(&timeline->listing);
    free(timeline->branch);
    free(timeline->problem);
    free(timeline->selected);
}

static struct view *begin(struct timeline_view *timeline, const char *branch)
{
    timeline->branch = mem_strdup(branch);
    timeline->timer = loop_timer(&timeline->view.app->loop, timeline);
    ask(timeline->timer);
    return &timeline->view;
}

struct view *timeline_embed(struct app *app, const char *branch)
{
    static const struct view_ops ops = {
        .draw = draw_embedded, .changed = refresh_soon, .free = free_view};
    return begin(view_embed(app, &ops, sizeof(struct timeline_view)), branch);
}

void timeline_open(struct app *app, const char *branch)
{
    static const struct view_ops ops = {.draw = draw,
                                        .keys = &timeline_context,
                                        .move = move,
                                        .changed = refresh_soon,
                                        .free = free_view};
    begin(view_push(app, &ops, sizeof(struct timeline_view)), branch);
}
