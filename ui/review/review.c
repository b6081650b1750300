/* The review screen's keys, and moving about in it. */
#include "ui/review/review.h"

#include "base/text.h"
#include "ui/review/words.h"
#include "ui/widgets/dialog.h"

enum { SIDE_STEP = 16, MORE_LINES = 10 };

const struct diff_row *review_row(const struct review *review)
{
    size_t current = review->places[PANEL_DIFF].current;
    return current < review->document.row_count ? &review->document.rows[current] : NULL;
}

const struct source *review_source(const struct review *review)
{
    return review->shown >= 0 ? &review->sources[review->shown] : NULL;
}

struct review *review_below_dialogs(const struct app *app)
{
    size_t index = app->depth - 1;
    while (app->stack[index]->ops->draw != review_draw)
        index--;
    return (struct review *)app->stack[index];
}

/* The tree's cursor follows. */
enum taken review_taken(const struct review *review, const struct section *section,
                        const struct patch_hunk *hunk)
{
    const struct source *source = review_source(review);
    return source && source->kind == SOURCE_ALL ? results_taken(source->repo, section->file, hunk)
                                                : TAKEN_NONE;
}

void review_go_to(struct review *review, int row)
{
    const struct document *document = &review->document;
    review->places[PANEL_DIFF].current = CLAMP(row, 0, (int)document->row_count - 1);
    int section = review_row(review) ? review_row(review)->section : -1;
    for (size_t i = 0; i < document->tree_row_count; i++)
        if (document->tree_rows[i].is_file && document->tree_rows[i].first == section)
            review->places[PANEL_FILES].current = (int)i;
}

static void put_on_top(struct review *review, int row)
{
    review_go_to(review, row);
    review->places[PANEL_DIFF].top = row;
}

static int count_in(const struct review *review, enum panel panel)
{
    const size_t counts[] = {review->document.row_count, review->source_count,
                             review->document.tree_row_count};
    return (int)counts[panel];
}

static void set_cursor(struct review *review, enum panel panel, int current)
{
    if (current < 0 || current >= count_in(review, panel))
        return;
    if (panel == PANEL_FILES)
        put_on_top(review,
                   review->document.sections[review->document.tree_rows[current].first].row);
    review->places[panel].current = current;
    if (panel == PANEL_DIFF)
        review_go_to(review, current);
    review_load(review);
}

static void review_move(struct view *view, enum motion motion)
{
    struct review *review = (struct review *)view;
    struct place *place = &review->places[review->focus];
    if (motion == MOTION_LEFT || motion == MOTION_RIGHT) {
        if (!review->wraps)
            review->shift =
                MAX(0, review->shift + (motion == MOTION_LEFT ? -SIDE_STEP : SIDE_STEP));
        return;
    }
    int next = view_apply_motion(motion, place->current, count_in(review, review->focus),
                                 place->area.rows);
    if (motion != MOTION_UP && motion != MOTION_DOWN)
        place->top = MAX(0, place->top + next - place->current);
    set_cursor(review, review->focus, next);
}

static void review_input(struct view *view, const struct input_event *event)
{
    struct review *review = (struct review *)view;
    const struct mouse *mouse = &event->mouse;
    if (event->kind != INPUT_MOUSE || mouse->action != MOUSE_PRESS || mouse->button != MOUSE_LEFT)
        return;
    for (enum panel panel = 0; panel < PANELS; panel++) {
        const struct place *place = &review->places[panel];
        int col = mouse->col - place->area.col, row = mouse->row - place->area.row;
        if (col >= 0 && col < place->area.cols && row >= 0 && row < place->area.rows) {
            review->focus = panel;
            set_cursor(review, panel, place->top + row);
        }
    }
}

static void switch_panel(struct view *view, int step)
{
    struct review *review = (struct review *)view;
    const struct diff_row *row = review_row(review);
    if (!step && review->focus == PANEL_DIFF && row && row->kind == ROW_FOLD) {
        review_fold(view, 0);
        return;
    }
    review->zoomed = false;
    review->focus = step ? (review->focus + PANELS + step) % PANELS : PANEL_DIFF;
    if (review->focus == PANEL_DIFF) /* keys there mean a file, not the folder last chosen */
        review_go_to(review, review->places[PANEL_DIFF].current);
}

static void jump(struct review *review, enum row_kind kind, int step)
{
    const struct document *document = &review->document;
    for (int i = review->places[PANEL_DIFF].current + step; i >= 0 && i < (int)document->row_count;
         i += step) {
        if (document->rows[i].kind != kind)
            continue;
        put_on_top(review, i);
        while (kind == ROW_HUNK && i > 0 &&
               (document->rows[i - 1].kind == ROW_FILE || document->rows[i - 1].kind == ROW_FLAG))
            review->places[PANEL_DIFF].top = --i;
        return;
    }
    app_say(review->view.app, ROLE_MUTED, "No %s %s", step > 0 ? "later" : "earlier",
            kind == ROW_HUNK ? "hunk" : "file");
}

static void jump_hunk(struct view *view, int step)
{
    jump((struct review *)view, ROW_HUNK, step);
}

static void jump_file(struct view *view, int step)
{
    jump((struct review *)view, ROW_FILE, step);
}

static void step_source(struct view *view, int step)
{
    struct review *review = (struct review *)view;
    set_cursor(review, PANEL_SOURCES, review->places[PANEL_SOURCES].current + step);
}

static void show_new(struct view *view, int argument UNUSED)
{
    struct review *review = (struct review *)view;
    const struct source *shown = review_source(review);
    enum source_kind wanted = shown && shown->kind == SOURCE_NEW ? SOURCE_ALL : SOURCE_NEW;
    for (size_t i = 0; shown && i < review->source_count; i++) {
        if (review->sources[i].kind == wanted && review->sources[i].repo == shown->repo) {
            set_cursor(review, PANEL_SOURCES, (int)i);
            return;
        }
    }
    app_say(view->app, ROLE_MUTED,
            shown && shown->repo->seen ? "Nothing is new since you last looked"
                                       : "This is your first look");
}

static void on_file_picked(struct app *app, json_t *data UNUSED, const char *path)
{
    struct review *review = review_below_dialogs(app);
    for (int i = review->document.section_count; i-- > 0;)
        if (text_equal(review->document.sections[i].path, path))
            put_on_top(review, review->document.sections[i].row);
}

static void find_file(struct view *view, int argument UNUSED)
{
    const struct document *document = &((struct review *)view)->document;
    struct picker *picker = dialog_pick(view->app, "Files", on_file_picked, NULL);
    for (int i = 0; i < document->section_count; i++)
        picker_add(picker, document->sections[i].path, document->sections[i].path,
                   document->sections[i].detail);
}

/* Where in the row's text a match starts, or -1. */
static int match_in(const struct review *review, const struct diff_row *row)
{
    const struct document *document = &review->document;
    int at = -1, reach = (int)strlen(review->sought) - 1;
    for (int side = 0; at < 0 && side <= review->side_by_side; side++) {
        struct patch_line line = document_text(document, row, side);
        int end = document->wrap_cols ? document_part_end(document, row, side) : line.length;
        at =
            words_find(line.text, MIN(end + reach, line.length), row->starts[side], review->sought);
    }
    return at;
}

static bool hides_match(const struct review *review, const struct diff_row *row)
{
    size_t count = 0;
    const struct document *document = &review->document;
    const struct patch_line *lines =
        row->kind == ROW_FOLD && !row->part
            ? patch_lines_of(&document->patch, document->sections[row->section].file, &count)
            : NULL;
    EACH (line, lines, count)
        if (words_find(line->text, line->length, 0, review->sought) >= 0)
            return true;
    return false;
}

/* A folded file is opened at a match. */
static void seek(struct review *review, int from, int step)
{
    struct place *place = &review->places[PANEL_DIFF];
    const struct document *document = &review->document;
    int count = (int)document->row_count;
    for (int i = 0; review->sought && i < count; i++) {
        int unwrapped = from + i * step, row = (unwrapped + count) % count;
        if (hides_match(review, &document->rows[row])) {
            int index = document->rows[row].section;
            review_unfold(review, &document->sections[index]);
            int end = index + 1 < document->section_count ? document->sections[index + 1].row
                                                          : (int)document->row_count;
            seek(review, step > 0 ? document->sections[index].row + 1 : end - 1, step);
            return;
        }
        int at = match_in(review, &document->rows[row]);
        if (at < 0)
            continue;
        int room =
            place->area.cols / (review->side_by_side ? 2 : 1) - 2 * review->document.digits - 6;
        review->shift =
            !review->wraps && at + (int)strlen(review->sought) > room ? MAX(at - room / 2, 0) : 0;
        if (row < place->top || row >= place->top + place->area.rows)
            place->top = MAX(0, row - place->area.rows / 2);
        review->focus = PANEL_DIFF;
        review_go_to(review, row);
        if (row != unwrapped)
            app_say(review->view.app, ROLE_MUTED, "Went on from the %s",
                    step > 0 ? "top" : "bottom");
        return;
    }
    app_say(review->view.app, ROLE_WARNING, "No match");
}

static void on_sought(struct app *app, json_t *data UNUSED, const char *text)
{
    struct review *review = review_below_dialogs(app);
    mem_replace(&review->sought, *text ? text : NULL);
    if (*text)
        seek(review, review->places[PANEL_DIFF].current, 1);
}

static void search(struct view *view, int step)
{
    struct review *review = (struct review *)view;
    if (step && review->sought)
        seek(review, review->places[PANEL_DIFF].current + step, step);
    else
        dialog_prompt(view->app, "Search", review->sought, on_sought, NULL);
}

enum toggle { SIDE_BY_SIDE, IGNORE_SPACE, ZOOM, WRAP };

static void toggle(struct view *view, int which)
{
    struct review *review = (struct review *)view;
    bool *switches[] = {&review->side_by_side, &review->ignore_space, &review->zoomed,
                        &review->wraps};
    *switches[which] = !*switches[which];
    if (review->zoomed)
        review->focus = PANEL_DIFF;
    if (review->wraps)
        review->shift = 0;
    if (which == SIDE_BY_SIDE)
        review_lay_out(review);
    review_load(review);
}

static void expand(struct view *view, int lines)
{
    review_expand((struct review *)view, lines);
}

/* Marking goes on to the next file that is unread. In the tree, a folder stands for its files. */
static void mark_read(struct view *view, int argument UNUSED)
{
    struct review *review = (struct review *)view;
    struct document *document = &review->document;
    if (!document->tree_row_count)
        return;
    const struct tree_row *tree_row = &document->tree_rows[review->places[PANEL_FILES].current];
    bool read = false;
    for (int i = tree_row->first; i < tree_row->first + tree_row->count; i++)
        read |= !document->sections[i].read;
    for (int i = tree_row->first; i < tree_row->first + tree_row->count; i++) {
        document->sections[i].read = read;
        if (read)
            json_object_set_new(review->read, document->sections[i].signature, json_true());
        else
            json_object_del(review->read, document->sections[i].signature);
    }
    review_lay_out(review);
    review_remember(review);
    for (int i = 0; read && i < document->section_count; i++) {
        const struct section *next =
            &document->sections[(tree_row->first + i) % document->section_count];
        if (!next->read) {
            put_on_top(review, next->row);
            return;
        }
    }
    if (read)
        app_say(view->app, ROLE_GOOD, "You have read every file");
}

static void refresh(struct view *view, int argument UNUSED)
{
    review_look((struct review *)view, NULL);
}

static void on_other_picked(struct app *app, json_t *data UNUSED, const char *name)
{
    review_look(review_below_dialogs(app), name);
}

static void compare(struct view *view, int argument UNUSED)
{
    struct picker *picker = dialog_pick(view->app, "Compare against", on_other_picked, NULL);
    EACH (branch, view->app->state.branches, view->app->state.branch_count)
        if (!text_equal(branch->info.name, ((struct review *)view)->branch) &&
            branch->info.repo_count)
            picker_add(picker, branch->info.name, branch->info.name,
                       branch_status_names[branch->info.status]);
}

static void choose_attempt(struct view *view, int argument UNUSED)
{
    const struct review *review = (struct review *)view;
    if (review->look.file)
        review_choose(view->app, review->branch, &review->look);
}

enum { FETCH, PUSH, REBASE, PULL_REQUEST, PR_COMMENTS, SYSTEM };

static void show_system(struct app *app, const char *branch)
{
    review_show_system(app, branch, NULL);
}

static void act_on_branch(struct view *view, int which)
{
    static void (*const actions[])(struct app *, const char *) = {
        review_fetch, review_push, review_rebase, review_pr, review_pr_comments, show_system};
    actions[which](view->app, ((struct review *)view)->branch);
}

static void check(struct view *view, int asks)
{
    AUTO_STRV struct strv names = STRV_OF(((struct review *)view)->branch);
    review_check(view->app, &names, asks);
}

const struct context review_context = {
    "review", "Reviewing",
    (const struct action[]){
        {"accept", "accept what is picked, or else all that is shown", review_accept, 0,
         ACTION_HINT},
        {"pick", "pick this hunk, file, folder or commit", review_pick, 0, ACTION_HINT},
        {"read", "mark this file as read, or as unread", mark_read, 0, ACTION_HINT},
        {"comment", "comment on this line", review_comment, 0, ACTION_HINT},
        {"next-hunk", "the next hunk", jump_hunk, 1, ACTION_HINT, "hunk"},
        {"previous-hunk", "the previous hunk", jump_hunk, -1},
        {"next-panel", "the next panel", switch_panel, 1, ACTION_HINT, "panel"},
        {"previous-panel", "the previous panel", switch_panel, -1},
        {"diff-panel", "go to the diff", switch_panel, 0},
        {"next-file", "the next file", jump_file, 1, ACTION_HINT, "file"},
        {"previous-file", "the previous file", jump_file, -1},
        {"find-file", "go to a file by name", find_file},
        {"next-commit", "the commit below", step_source, 1},
        {"previous-commit", "the commit above", step_source, -1},
        {"search", "search the diff", search, 0, ACTION_HINT},
        {"next-match", "the next match", search, 1},
        {"previous-match", "the previous match", search, -1},
        {"side-by-side", "side by side, or unified", toggle, SIDE_BY_SIDE, ACTION_HINT, "split"},
        {"ignore-space", "leave out changes of white space, or show them", toggle, IGNORE_SPACE},
        {"wrap", "wrap long lines, or cut them", toggle, WRAP},
        {"fold", "open this lock file or generated file, or fold it", review_fold},
        {"zoom", "give the diff the whole screen", toggle, ZOOM},
        {"more-context", "more lines around this hunk", expand, MORE_LINES, ACTION_HINT, "context"},
        {"whole-file", "the whole file, or just its hunks", expand, -1},
        {"since", "only what is new since you last looked", show_new},
        {"refresh", "look at the branch again", refresh},
        {"against", "compare against another branch", compare},
        {"system", "what changed outside the repositories", act_on_branch, SYSTEM},
        {"send", "send the comments to an agent", review_send_comments, 0, ACTION_HINT},
        {"fetch", "fetch the work into the checkout", act_on_branch, FETCH},
        {"push", "push the checkout's newer commits into the branch", act_on_branch, PUSH},
        {"rebase", "the same, but put the branch's commits on top of them", act_on_branch, REBASE},
        {"check", "run the hooks and the test on this work, in a fresh branch", check, false},
        {"check-with", "the same, with another test command", check, true},
        {"pull-request", "open or update its pull request", act_on_branch, PULL_REQUEST},
        {"pr-comments", "read that one's comments, and send them to the agent", act_on_branch,
         PR_COMMENTS},
        {"choose", "accept this attempt, and destroy the task's others", choose_attempt},
        {0}}};

static void review_free(struct view *view)
{
    struct review *review = (struct review *)view;
    review_free_colours(review);
    review_stop_folding(review);
    fold_free(review->folds);
    json_decref(review->opened);
    review_free_sources(review);
    document_free(&review->document);
    risk_cleanup(&review->rules);
    diff_result_free(&review->look);
    strv_free(&review->notes);
    json_decref(review->read);
    json_decref(review->accepting);
    comment_list_free(&review->comments);
    comment_list_free(&review->sent);
    free(review->branch);
    free(review->drafted);
    free(review->shown_repo);
    listed_turn_free(&review->turn);
    free(review->against);
    free(review->asked_against);
    free(review->problem);
    free(review->sought);
}

void review_open_turn(struct app *app, const char *branch, const struct listed_turn *turn)
{
    static const struct view_ops ops = {.draw = review_draw,
                                        .keys = &review_context,
                                        .back_first = true,
                                        .input = review_input,
                                        .move = review_move,
                                        .free = review_free};
    AUTO_ERROR struct error error = {0};
    struct risk_rules *rules = risk_load(app->paths->config, &error);
    struct fold_rules *folds = rules ? fold_load(app->paths->config, &error) : NULL;
    if (!folds) {
        risk_cleanup(&rules);
        dialog_error(app, &error);
        return;
    }
    struct review *review = view_push(app, &ops, sizeof *review);
    *review = (struct review){review->view,   mem_strdup(branch),
                              rules,          .read = json_object(),
                              .shown = -1,    .turn = listed_turn_copy(turn),
                              .folds = folds, .opened = json_object()};
    review_look(review, NULL);
}

void review_open(struct app *app, const char *branch)
{
    review_open_turn(app, branch, &(struct listed_turn){0});
}
