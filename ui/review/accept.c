/* Picking parts of the work, and the dialog that accepts them. It names the commits on screen. */
#include "ui/review/review.h"

#include "base/record.h"
#include "client/verdict.h"
#include "ui/form.h"
#include "ui/review/question.h"

int review_picked(const struct document *document, const struct chapter *chapter)
{
    size_t hunks = 0;
    for (size_t i = 0; i < chapter->file->hunk_count; i++)
        hunks += document->picked[chapter->file->first_hunk + i];
    return chapter->picked || (hunks && hunks == chapter->file->hunk_count) ? 2 : hunks > 0;
}

static void pick_files(struct document *document, int first, int count)
{
    bool picked = false;
    for (int i = first; i < first + count; i++)
        picked |= review_picked(document, &document->chapters[i]) < 2;
    for (struct chapter *chapter = document->chapters + first; count-- > 0; chapter++) {
        chapter->picked = picked;
        memset(document->picked + chapter->file->first_hunk, false, chapter->file->hunk_count);
    }
}

static void pick_hunk(struct document *document, struct chapter *chapter, int hunk)
{
    if (chapter->picked)
        memset(document->picked + chapter->file->first_hunk, true, chapter->file->hunk_count);
    chapter->picked = false;
    document->picked[hunk] = !document->picked[hunk];
}

void review_pick(struct view *view, int argument UNUSED)
{
    struct review *review = (struct review *)view;
    struct document *document = &review->document;
    const struct row *row = review_row(review);
    if (review->shown < 0)
        return;
    struct source *source = &review->sources[review->places[PANEL_SOURCES].current];
    if (review->focus == PANEL_SOURCES || !row || row->chapter < 0) {
        source->picked = source->commit && !source->picked;
    } else if (review->focus == PANEL_FILES || row->hunk < 0) {
        const struct twig *twig = &document->twigs[review->places[PANEL_FILES].current];
        pick_files(document, twig->first, twig->count);
    } else if (review->shown_ignores_space) {
        app_say(view->app, ROLE_WARNING, "Hunks can be picked only while white space is shown");
    } else {
        pick_hunk(document, &document->chapters[row->chapter], row->hunk);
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
    app_call(review->view.app, "review.accept", json_incref(args), on_accepted, review);
}

static void on_flags_confirmed(struct app *app, json_t *args, const char *answer UNUSED)
{
    json_object_set_new(args, "allow_flagged", json_true());
    request(review_below_dialogs(app), args);
}

bool review_tell_accepted(struct app *app, const json_t *result)
{
    const json_t *accepted = json_array_get(json_object_get(result, "accepted"), 0);
    long files = (long)record_int(accepted, "files");
    if (accepted)
        app_say(app, ROLE_GOOD, "Accepted %ld changed file%s onto %s, now at %.7s", files,
                files == 1 ? "" : "s", record_text(accepted, "git_branch"),
                record_text(accepted, "commit"));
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
    if (error) {
        dialog_error(app, error);
    } else if (record_bool(result, "confirm")) {
        question_flags(app, json_object_get(result, "flagged"), on_flags_confirmed,
                       json_incref(args));
    } else if (review_tell_accepted(app, result)) {
        memset(document->picked, false, document->patch.hunk_count);
        for (int i = 0; i < document->chapter_count; i++)
            document->chapters[i].picked = false;
        for (size_t i = 0; i < review->source_count; i++)
            review->sources[i].picked = false;
    }
}

enum { HOW, NEW_BRANCH, MESSAGE };

static void submit(struct form *form)
{
    static const char *const keys[] = {[HOW] = "how", "new_branch", "message"};
    struct review *review = review_below_dialogs(form->dialog.view.app);
    view_close(&form->dialog.view);
    for (size_t i = 0; i < COUNT(keys); i++)
        if (*form_value(form, i))
            json_object_set_new(form->data, keys[i], json_string(form_value(form, i)));
    request(review, form->data);
}

/* The picked files and hunks; or, with `all`, every file. */
static json_t *list_files(const struct document *document, bool all, int *hunk_count)
{
    json_t *files = json_array();
    for (const struct chapter *chapter = document->chapters;
         chapter < document->chapters + document->chapter_count; chapter++) {
        int picked = all ? 2 : review_picked(document, chapter);
        if (!picked)
            continue;
        json_t *hunks = json_array();
        for (size_t i = 0; picked == 1 && i < chapter->file->hunk_count; i++)
            if (document->picked[chapter->file->first_hunk + i])
                json_array_append_new(hunks, json_integer((json_int_t)i));
        *hunk_count += (int)json_array_size(hunks);
        json_array_append_new(files, json_pack("{so so sb}", "path",
                                               record_pack_bytes(chapter->file->path), "hunks",
                                               hunks, "exact", true));
    }
    return files;
}

/* Fills in what to take, and returns that in words. */
static char *choose(const struct review *review, json_t *args)
{
    const struct source *source = review_source(review);
    int hunks = 0;
    json_auto_t *files = list_files(&review->document, false, &hunks);
    json_auto_t *all = list_files(&review->document, source->kind == SOURCE_NEW, &(int){0});
    json_t *taken = json_array_size(files) ? files : all;
    json_auto_t *commits = json_array();
    for (size_t i = 0; i < review->source_count; i++)
        if (review->sources[i].picked && review->sources[i].repo == source->repo)
            json_array_append_new(commits, json_string(review->sources[i].to));
    size_t count = json_array_size(taken);
    if (count && (taken == files || !json_array_size(commits))) {
        json_object_update_new(
            args, json_pack("{sO ss ss}", "files", taken, "from", source->from, "to", source->to));
        for (size_t i = 0; i < json_array_size(taken); i++)
            count -= json_array_size(json_object_get(json_array_get(taken, i), "hunks")) > 0;
        AUTO_FREE char *whole = mem_printf("%zu file%s", count, count == 1 ? "" : "s");
        return hunks ? mem_printf("%s%s%d hunk%s", count ? whole : "", count ? " and " : "", hunks,
                                  hunks == 1 ? "" : "s")
                     : mem_strdup(whole);
    }
    if (!json_array_size(commits) && source->commit)
        json_array_append_new(commits, json_string(source->to));
    json_object_set(args, "commits", commits);
    count = json_array_size(commits);
    return count ? mem_printf("%zu commit%s", count, count == 1 ? "" : "s")
                 : mem_strdup("all the work");
}

void review_accept(struct view *view, int argument UNUSED)
{
    static const char *const ways[] = {"merge", "cherry-pick", "squash", NULL};
    struct review *review = (struct review *)view;
    const struct source *source = review_source(review);
    if (!source || review->busy)
        return;
    const char *checkout = record_text(source->repo, "checkout");
    if (source->kind == SOURCE_AGAINST ||
        (source->kind == SOURCE_NEW && !review->document.chapter_count)) {
        app_say(view->app, ROLE_WARNING, "This cannot be accepted: choose all work, or a commit");
        return;
    }
    struct form *form = form_open(view->app, "Accept", "accept", submit);
    form->data = json_pack(
        "{ss sO ss ss}", "branch", review->branch, "repo", json_object_get(source->repo, "path"),
        "from", record_text(source->repo, "base"), "to", record_text(source->repo, "state"));
    AUTO_FREE char *what = choose(review, form->data);
    int first = json_object_get(form->data, "files")
                    ? 2
                    : json_array_size(json_object_get(form->data, "commits")) > 0;
    struct form_row *how = form_add(form, "By", NULL);
    how->shows_all = true;
    strv_extend(&how->choices, ways + first);
    form_add(form, "New branch", "none: onto the current git branch");
    form_add(form, "Message", "the usual one");
    AUTO_FREE char *warning =
        verdict_warning(json_object_get(view->app->state, "branches"), review->branch);
    form->summary = mem_printf(
        "%s%sTake %s from %s into %s.%s", warning ? warning : "", warning ? " " : "", what,
        review->branch, checkout ? checkout : "its checkout",
        review->shown_ignores_space ? " That includes the changes of white space that are hidden."
                                    : "");
}
