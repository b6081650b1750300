/* Picking parts of the work, and the dialog that accepts them. It names the commits on screen. */
#include "ui/review/review.h"

#include "base/text.h"
#include "client/listing.h"
#include "ui/review/question.h"
#include "ui/widgets/form.h"

int review_picked(const struct document *document, const struct section *section)
{
    size_t hunks = 0;
    for (size_t i = 0; i < section->file->hunk_count; i++)
        hunks += document->picked[section->file->first_hunk + i];
    return section->picked || (hunks && hunks == section->file->hunk_count) ? 2 : hunks > 0;
}

static void pick_files(struct document *document, int first, int count)
{
    bool picked = false;
    for (int i = first; i < first + count; i++)
        picked |= review_picked(document, &document->sections[i]) < 2;
    for (struct section *section = document->sections + first; count-- > 0; section++) {
        section->picked = picked;
        memset(document->picked + section->file->first_hunk, false, section->file->hunk_count);
    }
}

static void pick_hunk(struct document *document, struct section *section, int hunk)
{
    if (section->picked)
        memset(document->picked + section->file->first_hunk, true, section->file->hunk_count);
    section->picked = false;
    document->picked[hunk] = !document->picked[hunk];
}

void review_pick(struct view *view, int argument UNUSED)
{
    struct review *review = (struct review *)view;
    struct document *document = &review->document;
    const struct diff_row *row = review_row(review);
    if (review->shown < 0)
        return;
    struct source *source = &review->sources[review->places[PANEL_SOURCES].current];
    if (review->focus == PANEL_SOURCES || !row || row->section < 0) {
        source->picked = source->commit && !source->picked;
    } else if (review->focus == PANEL_FILES || row->hunk < 0) {
        const struct tree_row *tree_row = &document->tree_rows[review->places[PANEL_FILES].current];
        pick_files(document, tree_row->first, tree_row->count);
    } else if (review->shown_ignores_space) {
        app_say(view->app, ROLE_WARNING, "Hunks can be picked only while white space is shown");
    } else {
        pick_hunk(document, &document->sections[row->section], row->hunk);
    }
}

static void on_accepted(void *user, json_t *result, const struct error *error);

static void request(struct review *review, json_t *args)
{
    if (review->accepting) {
        app_say(review->view.app, ROLE_WARNING, "The last accept is still under way");
        return;
    }
    review->accepting = json_incref(args);
    bool checks = json_object_get(args, "check");
    if (checks)
        app_say(review->view.app, ROLE_ACCENT, "Checking first, in a fresh branch");
    app_call(review->view.app, checks ? "check.accept" : "review.accept", json_incref(args),
             on_accepted, review);
}

static void on_flags_confirmed(struct app *app, json_t *args, const char *answer UNUSED)
{
    json_object_update_new(args, PACK(accept_request, .allow_flagged = true));
    request(review_below_dialogs(app), args);
}

bool review_tell_accepted(struct app *app, const struct accept_result *result)
{
    const struct accepted_repo *accepted = result->accepted;
    long files = accepted ? (long)accepted->files : 0;
    if (accepted)
        app_say(app, ROLE_GOOD, "Accepted %ld changed file%s onto %s, now at %.7s", files,
                text_plural(files), accepted->git_branch, accepted->commit);
    else
        app_say(app, ROLE_MUTED, "Nothing to accept: the checkout has all of that");
    return accepted;
}

static void on_accepted(void *user, json_t *result, const struct error *error)
{
    struct review *review = user;
    struct app *app = review->view.app;
    struct document *document = &review->document;
    json_auto_t *args = review->accepting;
    review->accepting = NULL;
    PARSED(accept_result, outcome, result);
    if (error) {
        dialog_error(app, error);
    } else if (outcome.confirm) {
        question_flags(app, &outcome, on_flags_confirmed, json_incref(args));
    } else if (review_tell_accepted(app, &outcome)) {
        memset(document->picked, false, document->patch.hunk_count);
        for (int i = 0; i < document->section_count; i++)
            document->sections[i].picked = false;
        for (size_t i = 0; i < review->source_count; i++)
            review->sources[i].picked = false;
        review_find_taken(review);
    }
}

enum { HOW, NEW_BRANCH, MESSAGE, CHECK };

static json_t *read_form(const struct form *form)
{
    const char *branch = form_value(form, NEW_BRANCH);
    json_t *args = json_copy(form->data);
    json_object_update_new(args, PACK(accept_request, .how = form_value(form, HOW),
                                      .new_branch = *branch ? branch : NULL));
    return args;
}

static bool is_as_drafted(const struct form *form)
{
    return text_equal(form_value(form, MESSAGE),
                      text_or(review_below_dialogs(form->dialog.view.app)->drafted, ""));
}

static void on_drafted(void *user, json_t *json, const struct error *error)
{
    struct form *form = user;
    PARSED(accept_result, result, json);
    form->rows[MESSAGE].blank = error ? "the usual one" : "none is needed: its commits keep theirs";
    if (!is_as_drafted(form))
        return;
    field_set(&form->rows[MESSAGE].field, result.message, true);
    mem_replace(&review_below_dialogs(form->dialog.view.app)->drafted, form_value(form, MESSAGE));
}

static void draft_message(struct form *form)
{
    struct app *app = form->dialog.view.app;
    if (app->control)
        control_forget(app->control, form);
    app_call(app, "review.draft", read_form(form), on_drafted, form);
}

static void submit(struct form *form)
{
    struct app *app = form->dialog.view.app;
    struct review *review = review_below_dialogs(app);
    const char *message = form_value(form, MESSAGE);
    json_auto_t *args = read_form(form);
    if (*message && !is_as_drafted(form))
        json_object_update_new(args, PACK(accept_request, .message = message));
    if (form_change(form, CHECK)) {
        json_object_set_new(args, "check", json_true());
        json_object_update_new(
            args, PACK(check_request,
                       .test = listing_branch(&app->state, review->branch)->task.test_command
                                   ? NULL
                                   : review_known_test(app, review->branch)));
    }
    view_close(&form->dialog.view);
    request(review, args);
}

/* Adds the picked files and hunks; or, with `all`, every file. */
static void add_files(const struct document *document, bool all, struct accept_request *args)
{
    EACH (section, document->sections, document->section_count) {
        int picked = all ? 2 : review_picked(document, section);
        if (!picked)
            continue;
        json_t *hunks = json_array();
        for (size_t i = 0; picked == 1 && i < section->file->hunk_count; i++)
            if (document->picked[section->file->first_hunk + i])
                json_array_append_new(hunks, json_integer((json_int_t)i));
        ARRAY_PUSH(args->files, args->file_count) =
            (struct chosen_file){mem_strdup(section->file->path), true, hunks};
    }
}

/* Fills in what to take, and returns that in words. */
static char *choose(const struct review *review, struct accept_request *args)
{
    const struct source *source = review_source(review);
    add_files(&review->document, false, args);
    EACH (other, review->sources, review->source_count)
        if (!args->file_count && other->picked && other->repo == source->repo)
            strv_add(&args->commits, other->to);
    if (!args->file_count && !args->commits.count && source->kind == SOURCE_NEW)
        add_files(&review->document, true, args);
    if (!args->file_count && !args->commits.count && source->commit)
        strv_add(&args->commits, source->to);
    size_t files = 0, hunks = 0, commits = args->commits.count;
    EACH (file, args->files, args->file_count) {
        hunks += json_array_size(file->hunks);
        files += !json_array_size(file->hunks);
    }
    struct buf words = {0};
    if (files)
        buf_printf(&words, "%zu file%s%s", files, text_plural(files), hunks ? " and " : "");
    if (hunks)
        buf_printf(&words, "%zu hunk%s", hunks, text_plural(hunks));
    if (commits)
        buf_printf(&words, "%zu commit%s", commits, text_plural(commits));
    return words.length ? buf_take(&words) : mem_strdup("all the work");
}

static bool has_picks(const struct document *document)
{
    EACH (section, document->sections, document->section_count)
        if (review_picked(document, section))
            return true;
    return false;
}

void review_accept(struct view *view, int argument UNUSED)
{
    static const char *const ways[] = {"merge", "cherry-pick", "squash", NULL};
    struct review *review = (struct review *)view;
    const struct source *source = review_source(review);
    if (!source || review->busy)
        return;
    const char *checkout = source->repo->checkout;
    if (source->kind == SOURCE_AGAINST || source->kind == SOURCE_TURN ||
        (source->kind == SOURCE_NEW && !review->document.section_count)) {
        app_say(view->app, ROLE_WARNING, "This cannot be accepted: choose all work, or a commit");
        return;
    }
    struct form *form = form_open(view->app, "Accept", "accept", submit);
    AUTO_STRUCT(accept_request) args = {0};
    AUTO_FREE char *what = choose(review, &args);
    int first = args.file_count ? 2 : args.commits.count > 0;
    const struct compared_repo *repo = source->repo;
    form->data = PACK(accept_request, review->branch, repo->path,
                      args.file_count ? source->from : repo->base,
                      args.file_count ? source->to : repo->state);
    json_object_update_new(form->data, accept_request_write(&args));
    struct form_row *how = form_add(form, "By", NULL);
    how->shows_all = true;
    strv_extend(&how->choices, ways + first);
    form_add(form, "New branch", "none: onto the current git branch");
    form_add(form, "Message", "drafting...")->field.multiline = true;
    const char *test = review_known_test(view->app, review->branch);
    struct strv *checks = &form_add(form, "Check first", NULL)->choices;
    strv_add(checks, "no");
    strv_printf(checks, "in a fresh branch: hooks%s%s", test && *test ? ", and " : "",
                text_or(test, ""));
    listing_credit(listing_branch(&view->app->state, review->branch), form->data);
    mem_replace(&review->drafted, NULL);
    form->chosen = draft_message;
    draft_message(form);
    AUTO_FREE char *warning = listing_test_warning(&view->app->state, review->branch);
    AUTO_FREE char *unopened = review_describe_unopened(review, has_picks(&review->document));
    form->summary = mem_printf(
        "%s%sTake %s from %s into %s.%s%s%s", text_or(warning, ""), warning ? " " : "", what,
        review->branch, text_or(checkout, "its checkout"),
        review->shown_ignores_space ? " That includes the changes of white space that are hidden."
                                    : "",
        unopened ? "\n" : "", text_or(unopened, ""));
}
