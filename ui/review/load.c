/* The review screen's requests. Only a look waits for the branch; the rest read the host's copy. */
#include "base/record.h"
#include "base/text.h"
#include "review/results.h"
#include "ui/dialog.h"
#include "ui/pager.h"
#include "ui/review/review.h"

enum { ALL_LINES = 1 << 29 };

void review_free_sources(struct review *review)
{
    while (review->source_count)
        free(review->sources[--review->source_count].label);
    free(review->sources);
    review->sources = NULL;
}

static struct source *add_source(struct review *review, enum source_kind kind, const json_t *repo,
                                 const char *from, char *label)
{
    struct source *source = &ARRAY_PUSH(review->sources, review->source_count);
    *source = (struct source){kind, repo, NULL, from, record_text(repo, "state"), label};
    return source;
}

static void add_sources(struct review *review, const json_t *repo, bool several)
{
    const char *seen = record_text(repo, "seen");
    add_source(review, SOURCE_ALL, repo, record_text(repo, "base"),
               several ? mem_printf("All work in %s", basename(record_text_or(repo, "path", "?")))
                       : mem_strdup("All work"));
    if (seen && !text_equal(seen, record_text(repo, "state")))
        add_source(review, SOURCE_NEW, repo, seen, mem_strdup("Since I last looked"));
    if (review->rival)
        add_source(review, SOURCE_AGAINST, repo, record_text(repo, "from"),
                   mem_printf("Against %s", review->rival));
    const json_t *commits = json_object_get(repo, "commits");
    for (size_t i = json_array_size(commits); i-- > 0;) {
        const json_t *commit = json_array_get(commits, i);
        const char *message = record_text_or(commit, "message", "");
        const char *parent = record_text_or(commit, "parent", record_text(repo, "base"));
        struct source *source = add_source(review, SOURCE_COMMIT, repo, parent,
                                           mem_strndup(message, strcspn(message, "\n")));
        source->commit = commit;
        source->to = record_text(commit, "id");
    }
}

void review_lay_out(struct review *review)
{
    struct place *place = &review->places[PANEL_DIFF];
    struct row anchor = review_row(review) ? *review_row(review) : (struct row){.chapter = -1};
    int height = place->current - place->top;
    document_lay_out(&review->document, review->side_by_side, review_comments(review));
    review_go_to(review, document_find_row(&review->document, &anchor));
    place->top = MAX(place->current - height, 0);
}

static char *describe_commit(const struct source *source)
{
    if (!source->commit || record_bool(source->commit, "uncommitted"))
        return NULL;
    char date[32] = "";
    struct tm parts;
    if (localtime_r(&(time_t){record_int(source->commit, "time")}, &parts))
        strftime(date, sizeof date, "%F %R", &parts);
    return mem_printf("%.10s  %s  %s\n\n%s", source->to,
                      record_text_or(source->commit, "author", ""), date,
                      record_text_or(source->commit, "message", ""));
}

/* What the look has left out, a clause on each line, or NULL. */
static char *describe_look(const struct review *review)
{
    const json_t *notes = json_object_get(review->look, "notes");
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < json_array_size(notes); i++)
        buf_printf(&text, "\n! %s", json_string_value(json_array_get(notes, i)));
    for (char *at = text.data; at && (at = strstr(at, "; "));)
        *at = '\n';
    return text.length ? mem_printf("Notes%s", text.data) : NULL;
}

/* After a new look, or with other options, the reader stays in the file that they were in. */
static void show(struct review *review, int index, struct buf *text, bool keeps_place)
{
    struct document *document = &review->document;
    const struct row *row = keeps_place ? review_row(review) : NULL;
    const struct chapter *old = row && row->chapter >= 0 ? &document->chapters[row->chapter] : NULL;
    AUTO_FREE char *path = old ? mem_strdup(old->path) : NULL;
    int into = old ? review->places[PANEL_DIFF].current - old->row : 0;
    AUTO_FREE char *message = review->sources[index].commit
                                  ? describe_commit(&review->sources[index])
                                  : describe_look(review);
    document_free(document);
    document_open(document, text, review->rules, message);
    for (int i = 0; i < document->chapter_count; i++)
        document->chapters[i].read = json_object_get(review->read, document->chapters[i].signature);
    review->shown = index;
    review->shown_ignores_space = review->asked_ignores_space;
    document_lay_out(document, review->side_by_side, review_comments(review));
    int start = 0;
    for (int i = 0; i < document->chapter_count; i++)
        if (text_equal(document->chapters[i].path, path))
            start =
                MIN(document->chapters[i].row + into,
                    i + 1 < document->chapter_count ? document->chapters[i + 1].row - 1 : INT_MAX);
    review->places[PANEL_FILES].current = 0;
    review->places[PANEL_DIFF].top = start ? review->places[PANEL_DIFF].top : 0;
    review_go_to(review, start);
}

/* Ends a request. False if it failed, and then says why. */
static bool take_text(struct review *review, const json_t *result, const struct error *error,
                      struct buf *text)
{
    AUTO_ERROR struct error failure = {0};
    review->busy = false;
    PARSED(diff_result, diff, result);
    if (error ? error_copy(&failure, error) : results_take_file(diff.file, text, &failure))
        return true;
    if (review->shown >= 0) {
        review->places[PANEL_SOURCES].current = review->shown;
        review->ignore_space = review->shown_ignores_space;
        dialog_error(review->view.app, &failure);
    } else {
        free(review->problem);
        review->problem =
            mem_printf("%s\n\n%s", failure.message, failure.remedy ? failure.remedy : "");
    }
    return false;
}

static void take_marks(struct review *review, const json_t *marks)
{
    json_object_update(review->read, json_object_get(marks, "read"));
    json_object_update(review->comments, json_object_get(marks, "comments"));
}

/* A look that finds nothing new must not make the reader lose what was new before it. */
static void keep_seen(const json_t *old_repos, json_t *repo, size_t index)
{
    const json_t *old = json_array_get(old_repos, index);
    if (text_equal(record_text(old, "state"), record_text(repo, "state")))
        json_object_set(repo, "seen", json_object_get(old, "seen"));
    else if (old)
        json_object_set(repo, "seen", json_object_get(old, "state"));
}

static void on_look(void *user, json_t *result, const struct error *error)
{
    struct review *review = user;
    AUTO_BUF struct buf text = {0};
    if (!take_text(review, result, error, &text))
        return;
    const json_t *repos = json_object_get(result, "repos");
    mem_replace(&review->rival, review->asked_rival);
    if (!review->look)
        take_marks(review, json_object_get(result, "marks"));
    review_free_sources(review);
    for (size_t i = 0; i < json_array_size(repos); i++) {
        json_t *repo = json_array_get(repos, i);
        keep_seen(json_object_get(review->look, "repos"), repo, i);
        add_sources(review, repo, json_array_size(repos) > 1);
    }
    json_decref(review->look);
    review->look = json_incref(result);
    int first = 0;
    while (review->rival && review->sources[first].kind != SOURCE_AGAINST)
        first++;
    buf_truncate(&text, MIN(text.length, (size_t)record_int(json_array_get(repos, 0), "end")));
    review->places[PANEL_SOURCES].current = first;
    show(review, first, &text, true);
}

static void ask(struct review *review, const char *op, json_t *args, control_done_fn *done)
{
    json_object_set_new(args, "branch", json_string(review->branch));
    review->busy = true;
    app_call(review->view.app, op, args, done, review);
}

void review_look(struct review *review, const char *against)
{
    if (review->busy)
        return;
    mem_replace(&review->asked_rival, against);
    mem_replace(&review->problem, NULL);
    review->asked_ignores_space = review->ignore_space;
    ask(review, "review.diff",
        json_pack("{sb sb ss?}", "commits", true, "ignore_space", review->ignore_space, "against",
                  review->asked_rival),
        on_look);
}

static void on_patch(void *user, json_t *result, const struct error *error)
{
    struct review *review = user;
    AUTO_BUF struct buf text = {0};
    if (!take_text(review, result, error, &text))
        return;
    show(review, review->asked, &text, review->asked == review->shown);
    review_load(review);
}

void review_load(struct review *review)
{
    int wanted = review->places[PANEL_SOURCES].current;
    if (review->busy || review->shown < 0 ||
        (wanted == review->shown && review->ignore_space == review->shown_ignores_space))
        return;
    const struct source *source = &review->sources[wanted];
    review->asked = wanted;
    review->asked_ignores_space = review->ignore_space;
    ask(review, "review.diff",
        json_pack("{sO ss? ss? sb ss?}", "repo", json_object_get(source->repo, "path"), "from",
                  source->from, "to", source->to, "ignore_space", review->ignore_space, "against",
                  source->kind == SOURCE_AGAINST ? review->rival : NULL),
        on_patch);
}

static void on_content(void *user, json_t *result, const struct error *error)
{
    struct review *review = user;
    AUTO_BUF struct buf text = {0};
    if (!take_text(review, result, error, &text))
        return;
    document_set_content(&review->document.chapters[review->expanding], &text);
    review_lay_out(review);
    review_load(review);
}

void review_expand(struct review *review, int lines)
{
    const struct row *row = review_row(review);
    struct document *document = &review->document;
    const struct chapter *chapter =
        row && row->chapter >= 0 ? &document->chapters[row->chapter] : NULL;
    const struct patch_file *file = chapter ? chapter->file : NULL;
    if (!file || !file->hunk_count || !file->old_mode || !file->new_mode ||
        file->new_mode == MODE_SUBMODULE) {
        app_say(review->view.app, ROLE_MUTED, "There is no more to show here");
        return;
    }
    bool whole = document->context[file->first_hunk] == ALL_LINES;
    for (size_t i = file->first_hunk; i < file->first_hunk + file->hunk_count; i++) {
        if (lines < 0)
            document->context[i] = whole ? 0 : ALL_LINES;
        else if (row->hunk < 0 || row->hunk == (int)i)
            document->context[i] = MIN(document->context[i] + lines, ALL_LINES);
    }
    if (chapter->lines) {
        review_lay_out(review);
    } else if (!review->busy) {
        review->expanding = row->chapter;
        ask(review, "review.blob",
            json_pack("{sO ss?}", "repo", json_object_get(review_source(review)->repo, "path"),
                      "blob", file->blob),
            on_content);
    }
}

/* Work that was saved from a destroyed branch has no record to keep them in. */
void review_remember(struct review *review)
{
    if (app_named(review->view.app, "branches", review->branch))
        app_request(review->view.app, "review.remember",
                    json_pack("{ss s{sO sO}}", "branch", review->branch, "marks", "read",
                              review->read, "comments", review->comments),
                    NULL);
}

static void on_system(void *user, json_t *result, const struct error *error)
{
    struct pager *pager = user;
    const json_t *changes = json_object_get(result, "changes");
    const char *group = NULL;
    pager_clear(pager);
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *item = json_array_get(changes, i);
        const char *change = record_text_or(item, "change", "");
        if (!text_equal(group, record_text(item, "group"))) {
            AUTO_FREE char *heading =
                mem_printf("%s %ss", group ? "\n" : "", record_text_or(item, "group", ""));
            heading[group ? 2 : 1] &= ~0x20;
            pager_add_lines(pager, ROLE_HEADING, heading);
        }
        group = record_text(item, "group");
        AUTO_FREE char *line =
            mem_printf("   %-9s %-40s %s", change, record_text_or(item, "name", ""),
                       record_text_or(item, "detail", ""));
        bool gone = text_equal(change, "removed") || text_equal(change, "disabled");
        pager_add_lines(pager,
                        gone                             ? ROLE_DIFF_REMOVED
                        : text_equal(change, "modified") ? ROLE_TEXT
                                                         : ROLE_DIFF_ADDED,
                        line);
    }
    const json_t *note = json_array_get(json_object_get(result, "notes"), 0);
    if (error || note)
        pager_add_lines(pager, ROLE_BAD, error ? error->message : json_string_value(note));
    else if (!pager->count)
        pager_add_lines(pager, ROLE_MUTED, " Nothing has changed outside the repositories.");
}

void review_show_system(struct app *app, const char *branch)
{
    AUTO_FREE char *title = mem_printf("%s: outside the repositories", branch);
    struct pager *pager = pager_open(app, title);
    pager_add_lines(pager, ROLE_MUTED, " Comparing with the template...");
    app_call(app, "review.system", json_pack("{ss}", "branch", branch), on_system, pager);
}

void review_fetch(struct app *app, const char *branch)
{
    AUTO_FREE char *success = mem_printf("Fetched %s into the checkout", branch);
    app_request(app, "review.fetch", json_pack("{ss}", "branch", branch), success);
}

static void on_pushed(void *app, json_t *result, const struct error *error)
{
    const json_t *pushed = json_object_get(result, "pushed"), *told = json_array_get(pushed, 0);
    for (size_t i = 1; i < json_array_size(pushed); i++)
        if (!record_bool(json_array_get(pushed, i), "merged"))
            told = json_array_get(pushed, i);
    if (error)
        dialog_error(app, error);
    else
        app_say(app, record_bool(told, "merged") ? ROLE_GOOD : ROLE_WARNING, "Pushed as %s: %s",
                record_text_or(told, "ref", "host"), record_text_or(told, "outcome", ""));
}

void review_push(struct app *app, const char *branch)
{
    app_call(app, "review.push", json_pack("{ss}", "branch", branch), on_pushed, app);
}
