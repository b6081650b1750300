/* Files that start folded: which they are, opening them, and saying which were never opened. */
#include "ui/review/review.h"

#include "base/loop.h"
#include "base/proc.h"
#include "base/text.h"

static bool has_comment(const struct review *review, const struct section *section)
{
    EACH (comment, review->comments.items, review->comments.count)
        if (text_equal(comment->repo, review->shown_repo) &&
            text_equal(comment->path, section->path))
            return true;
    return false;
}

static void judge(const struct review *review, struct section *section, enum fold_wish wish)
{
    free(section->fold);
    section->fold = section->flag
                        ? NULL
                        : fold_judge(review->folds, &review->document.patch, section->file, wish);
    section->folded = section->fold && !json_object_get(review->opened, section->signature) &&
                      !has_comment(review, section);
}

static void on_attributes(void *user, struct proc_result *result)
{
    struct review *review = user;
    const struct diff_row *row = review_row(review);
    bool changed = false;
    size_t at = 0;
    review->attributes = NULL;
    for (int i = 0; !result->status && i < review->document.section_count; i++) {
        struct section *section = &review->document.sections[i];
        enum fold_wish wish = fold_read_wish(&result->out, &at);
        bool being_read = row && row->section == i && row->hunk >= 0;
        if (wish == FOLD_BY_RULES || being_read)
            continue;
        judge(review, section, wish);
        changed = true;
    }
    if (changed) {
        review_lay_out(review);
        app_redraw(review->view.app);
    }
}

void review_stop_folding(struct review *review)
{
    if (review->attributes)
        proc_cancel(review->attributes);
    review->attributes = NULL;
    loop_drop(review->attributes_timer);
    review->attributes_timer = NULL;
}

void review_find_folds(struct review *review)
{
    EACH (section, review->document.sections, review->document.section_count)
        judge(review, section, FOLD_BY_RULES);
}

/* They are those of the user's checkout, which the agent cannot write. */
static void read_attributes(uv_timer_t *timer)
{
    static const struct proc_events events = {.done = on_attributes};
    struct review *review = timer->data;
    const struct source *source = review_source(review);
    AUTO_BUF struct buf paths = {0};
    EACH (section, review->document.sections, review->document.section_count)
        buf_add(&paths, section->file->path, strlen(section->file->path) + 1);
    review->attributes = proc_start(
        &review->view.app->loop,
        &(struct proc_spec){
            LIST("git", "-c", "core.fsmonitor=false", "-C", source->repo->checkout, "check-attr",
                 "-z", "--stdin", FOLD_ATTRIBUTES),
            LIST("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_ATTR_SOURCE", "GIT_FLUSH=0"),
            .input = paths.data, .input_length = paths.length},
        &events, review);
}

void review_ask_attributes(struct review *review)
{
    if (review->attributes_timer || !review->document.section_count ||
        !review_source(review)->repo->checkout)
        return;
    review->attributes_timer = loop_timer(&review->view.app->loop, review);
    loop_soon(review->attributes_timer, read_attributes, 0);
}

void review_unfold(struct review *review, struct section *section)
{
    section->folded = false;
    json_object_set_new(review->opened, section->signature, json_true());
    review_lay_out(review);
}

void review_fold(struct view *view, int argument UNUSED)
{
    struct review *review = (struct review *)view;
    const struct diff_row *row = review_row(review);
    struct section *section =
        row && row->section >= 0 ? &review->document.sections[row->section] : NULL;
    if (!section || !section->fold || section->read) {
        AUTO_FREE char *key = context_key_name(view->app, "review", "read");
        app_say(view->app, ROLE_MUTED, "This is for lock files and generated files; %s %s", key,
                section && section->read ? "opens this one" : "folds any file, as read");
    } else if (section->folded) {
        review_unfold(review, section);
    } else {
        section->folded = true;
        review_lay_out(review);
    }
}

static bool is_unopened(const struct review *review, const struct section *section)
{
    return section->folded && !section->read &&
           !json_object_get(review->opened, section->signature);
}

char *review_describe_unopened(const struct review *review, bool only_picked)
{
    const struct document *document = &review->document;
    AUTO_STRV struct strv paths = {0};
    EACH (section, document->sections, document->section_count)
        if (is_unopened(review, section) && (!only_picked || review_picked(document, section)))
            strv_add(&paths, section->path);
    AUTO_FREE char *names = strv_name_some(&paths);
    return paths.count ? mem_printf("Folded, and not opened: %s.", names) : NULL;
}
