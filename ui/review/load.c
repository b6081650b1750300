/* The review screen's requests. Only a look waits for the branch; the rest read the host's copy. */
#include "base/record.h"
#include "base/text.h"
#include "review/results.h"
#include "ui/review/review.h"
#include "ui/widgets/dialog.h"
#include "ui/widgets/pager.h"

#include <unistd.h>

enum { ALL_LINES = 1 << 29 };

void review_free_sources(struct review *review)
{
    while (review->source_count)
        free(review->sources[--review->source_count].label);
    free(review->sources);
    review->sources = NULL;
}

static struct source *add_source(struct review *review, enum source_kind kind,
                                 const struct compared_repo *repo, const char *from, char *label)
{
    struct source *source = &ARRAY_PUSH(review->sources, review->source_count);
    *source = (struct source){kind, repo, NULL, from, repo->state, label};
    return source;
}

static void add_sources(struct review *review, const struct compared_repo *repo, bool several)
{
    const char *seen = repo->seen;
    add_source(review, SOURCE_ALL, repo, repo->base,
               several ? mem_printf("All work in %s", basename(text_or(repo->path, "?")))
                       : mem_strdup("All work"));
    if (seen && !text_equal(seen, repo->state))
        add_source(review, SOURCE_NEW, repo, seen, mem_strdup("Since I last looked"));
    if (review->against)
        add_source(review, SOURCE_AGAINST, repo, repo->from,
                   mem_printf("Against %s", review->against));
    EACH (turn, review->turn.turn.repos, review->turn.turn.repo_count)
        if (text_equal(turn->path, repo->path))
            add_source(review, SOURCE_TURN, repo, turn->from,
                       mem_printf("Only %s", review->turn.label))
                ->to = turn->to;
    for (size_t i = repo->commit_count; i-- > 0;) {
        const struct listed_commit *commit = &repo->commits[i];
        const char *message = text_or(commit->message, "");
        const char *parent = text_or(commit->parent, repo->base);
        struct source *source = add_source(review, SOURCE_COMMIT, repo, parent,
                                           mem_strndup(message, strcspn(message, "\n")));
        source->commit = commit;
        source->to = commit->id;
    }
}

void review_lay_out(struct review *review)
{
    struct place *place = &review->places[PANEL_DIFF];
    struct diff_row anchor =
        review_row(review) ? *review_row(review) : (struct diff_row){.section = -1};
    int height = place->current - place->top;
    document_lay_out(&review->document, review->side_by_side, &review->comments,
                     review->shown_repo);
    review_go_to(review, document_find_row(&review->document, &anchor));
    place->top = MAX(place->current - height, 0);
}

static char *describe_commit(const struct source *source)
{
    if (!source->commit || source->commit->uncommitted)
        return NULL;
    char date[32] = "";
    struct tm parts;
    if (localtime_r(&(time_t){source->commit->time}, &parts))
        strftime(date, sizeof date, "%F %R", &parts);
    return mem_printf("%.10s  %s  %s\n\n%s", source->to, text_or(source->commit->author, ""), date,
                      text_or(source->commit->message, ""));
}

/* What the look has left out, a clause on each line, or NULL. */
static char *describe_look(const struct review *review)
{

    AUTO_BUF struct buf text = {0};
    EACH (note, review->notes.items, review->notes.count)
        buf_printf(&text, "\n! %s", *note);
    for (char *at = text.data; at && (at = strstr(at, "; "));)
        *at = '\n';
    return text.length ? mem_printf("Notes%s", text.data) : NULL;
}

/* After a new look, or with other options, the reader stays in the file that they were in. */
static void show(struct review *review, int index, struct buf *text, bool keeps_place)
{
    struct document *document = &review->document;
    const struct diff_row *row = keeps_place ? review_row(review) : NULL;
    const struct section *old = row && row->section >= 0 ? &document->sections[row->section] : NULL;
    AUTO_FREE char *path = old ? mem_strdup(old->path) : NULL;
    int into = old ? review->places[PANEL_DIFF].current - old->row : 0;
    AUTO_FREE char *message = review->sources[index].commit
                                  ? describe_commit(&review->sources[index])
                                  : describe_look(review);
    int wrap_cols = document->wrap_cols;
    review_stop_colouring(review);
    review_stop_folding(review);
    document_free(document);
    results_list_inner(&review->look, review->sources[index].repo,
                       risk_shown_submodules(review->rules));
    document_open(document, text, review->rules, message);
    for (int i = 0; i < document->section_count; i++)
        document->sections[i].read = json_object_get(review->read, document->sections[i].signature);
    review->shown = index;
    free(review->shown_repo);
    review->shown_repo = text_safe(review->sources[index].repo->path, TEXT_ONE_LINE);
    review->shown_ignores_space = review->asked_ignores_space;
    document->wrap_cols = wrap_cols;
    review_find_folds(review);
    document_lay_out(document, review->side_by_side, &review->comments, review->shown_repo);
    int start = 0;
    for (int i = 0; i < document->section_count; i++)
        if (text_equal(document->sections[i].path, path))
            start =
                MIN(document->sections[i].row + into,
                    i + 1 < document->section_count ? document->sections[i + 1].row - 1 : INT_MAX);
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
        review->problem = mem_printf("%s\n\n%s", failure.message, text_or(failure.remedy, ""));
    }
    return false;
}

/* A look that finds nothing new must not make the reader lose what was new before it. */
static void keep_seen(const struct compared_repo *old, struct compared_repo *repo)
{
    mem_replace((char **)&repo->seen, text_equal(old->state, repo->state) ? old->seen : old->state);
}

static void on_look(void *user, json_t *result, const struct error *error)
{
    struct review *review = user;
    AUTO_BUF struct buf text = {0};
    if (!take_text(review, result, error, &text))
        return;
    AUTO_STRUCT(diff_result) old = review->look;
    struct diff_result *look = &review->look;
    *look = diff_result_read(result);
    strv_free(&review->notes);
    review->notes = control_notes(result);
    mem_replace(&review->against, review->asked_against);
    if (!old.file) {
        json_object_update(review->read, json_object_get(look->marks, "read"));
        review_unpack_comments(review, json_object_get(look->marks, "comments"));
    }
    review_free_sources(review);
    for (size_t i = 0; i < look->repo_count; i++) {
        if (i < old.repo_count)
            keep_seen(&old.repos[i], &look->repos[i]);
        add_sources(review, &look->repos[i], look->repo_count > 1);
    }
    int first = 0;
    while (review->against && review->sources[first].kind != SOURCE_AGAINST)
        first++;
    buf_truncate(&text, MIN(text.length, (size_t)look->repos[0].end));
    review->places[PANEL_SOURCES].current = first;
    show(review, first, &text, true);
    for (size_t i = review->source_count; !old.file && i-- > 0;)
        if (review->sources[i].kind == SOURCE_TURN)
            review->places[PANEL_SOURCES].current = (int)i;
    review_load(review);
}

static void ask(struct review *review, const char *op, struct diff_request args,
                control_done_fn *done)
{
    args.branch = review->branch;
    review->busy = true;
    app_call(review->view.app, op, diff_request_write(&args), done, review);
}

void review_look(struct review *review, const char *against)
{
    if (review->busy)
        return;
    mem_replace(&review->asked_against, against);
    mem_replace(&review->problem, NULL);
    review->asked_ignores_space = review->ignore_space;
    ask(review, "review.diff",
        (struct diff_request){.against = review->asked_against,
                              .commits = true,
                              .ignore_space = review->ignore_space},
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
        (struct diff_request){.repo = source->repo->path,
                              source->kind == SOURCE_AGAINST ? review->against : NULL,
                              source->from,
                              source->to,
                              .ignore_space = review->ignore_space},
        on_patch);
}

static void on_taken(void *user, json_t *result, const struct error *error)
{
    struct review *review = user;
    PARSED(diff_result, diff, result);
    if (error || !diff.repo_count)
        return;
    unlink(diff.file);
    EACH (repo, review->look.repos, review->look.repo_count) {
        if (!text_equal(repo->path, diff.repos->path) || !text_equal(repo->state, diff.repos->to))
            continue;
        struct compared_repo old = *repo;
        repo->taken = diff.repos->taken, repo->taken_count = diff.repos->taken_count;
        diff.repos->taken = old.taken, diff.repos->taken_count = old.taken_count;
    }
}

void review_find_taken(struct review *review)
{
    const struct compared_repo *repo = review_source(review)->repo;
    app_call(review->view.app, "review.diff",
             PACK(diff_request, review->branch, repo->path, .from = repo->base, repo->state,
                  .stat = true),
             on_taken, review);
}

static void on_content(void *user, json_t *result, const struct error *error)
{
    struct review *review = user;
    AUTO_BUF struct buf text = {0};
    if (!take_text(review, result, error, &text))
        return;
    document_set_content(&review->document.sections[review->expanding], &text);
    review_lay_out(review);
    review_load(review);
}

void review_expand(struct review *review, int lines)
{
    const struct diff_row *row = review_row(review);
    struct document *document = &review->document;
    struct section *section = row && row->section >= 0 ? &document->sections[row->section] : NULL;
    if (section && section->folded && !section->read) {
        review_unfold(review, section);
        return;
    }
    const struct patch_file *file = section ? section->file : NULL;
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
    if (section->lines) {
        review_lay_out(review);
    } else if (!review->busy) {
        review->expanding = row->section;
        ask(review, "review.blob",
            (struct diff_request){.repo = review_source(review)->repo->path, .blob = file->blob},
            on_content);
    }
}

/* Work that was saved from a destroyed branch has no record to keep them in. */
void review_remember(struct review *review)
{
    json_auto_t *marks =
        json_pack("{sO so}", "read", review->read, "comments", review_pack_comments(review));
    if (listing_branch(&review->view.app->state, review->branch)->json)
        dialog_request(review->view.app, "review.remember",
                       PACK(marks_request, review->branch, marks), NULL);
}

static void on_system(void *user, json_t *result, const struct error *error)
{
    struct pager *pager = user;
    const json_t *changes = json_object_get(result, "changes");
    AUTO_FREE char *group = NULL;
    pager_clear(pager);
    for (size_t i = 0; i < json_array_size(changes); i++) {
        PARSED(system_change, item, json_array_get(changes, i));
        const char *change = text_or(item.change, "");
        if (!text_equal(group, item.group)) {
            AUTO_FREE char *heading =
                mem_printf("%s %ss", group ? "\n" : "", text_or(item.group, ""));
            heading[group ? 2 : 1] &= ~0x20;
            pager_add_lines(pager, ROLE_HEADING, heading);
        }
        mem_replace(&group, item.group);
        AUTO_FREE char *line = mem_printf("   %-9s %-40s %s", change, text_or(item.name, ""),
                                          text_or(item.detail, ""));
        bool gone = text_equal(change, "removed") || text_equal(change, "disabled");
        pager_add_lines(pager,
                        gone                             ? ROLE_DIFF_REMOVED
                        : text_equal(change, "modified") ? ROLE_TEXT
                                                         : ROLE_DIFF_ADDED,
                        line);
    }
    AUTO_STRV struct strv notes = control_notes(result);
    if (error || notes.count)
        pager_add_lines(pager, ROLE_BAD, error ? error->message : notes.items[0]);
    else if (!pager->count)
        pager_add_lines(pager, ROLE_MUTED, " Nothing has changed outside the repositories.");
}

void review_show_system(struct app *app, const char *branch, const char *turn)
{
    AUTO_FREE char *title =
        mem_printf("%s%s%s: outside the repositories", branch, turn ? ", " : "", text_or(turn, ""));
    struct pager *pager = pager_open(app, title);
    pager_add_lines(pager, ROLE_MUTED, " Comparing the files...");
    app_call(app, turn ? "timeline.system" : "review.system", PACK(turn_request, branch, turn),
             on_system, pager);
}

void review_fetch(struct app *app, const char *branch)
{
    AUTO_FREE char *success = mem_printf("Fetched %s into the checkout", branch);
    dialog_request(app, "review.fetch", PACK(branch_request, branch), success);
}
