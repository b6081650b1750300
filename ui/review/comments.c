/* Comments on lines, which wait with the branch until they are sent to an agent as one message. */
#include "ui/review/review.h"

#include "base/record.h"
#include "base/text.h"
#include "ui/widgets/dialog.h"

enum { QUOTE_LIMIT = 200 };

json_t *review_pack_comments(const struct review *review)
{
    json_t *packed = json_object();
    EACH (comment, review->comments.items, review->comments.count) {
        if (!json_object_get(packed, comment->repo))
            json_object_set_new(packed, comment->repo, json_array());
        json_array_append_new(json_object_get(packed, comment->repo), comment_write_all(comment));
    }
    return packed;
}

void review_unpack_comments(struct review *review, json_t *packed)
{
    EACH_MEMBER (repo, list, packed) {
        for (size_t i = 0; i < json_array_size(list); i++) {
            struct comment *comment = &ARRAY_PUSH(review->comments.items, review->comments.count);
            *comment = comment_read(json_array_get(list, i));
            mem_replace((char **)&comment->repo, repo);
        }
    }
}

/* Removes the comment on the same line; with `exact`, only if it has the same text too. */
static void remove_comment(struct comment_list *list, const struct comment *like, bool exact)
{
    for (size_t i = list->count; i-- > 0;) {
        struct comment *comment = &list->items[i];
        if (text_equal(comment->repo, like->repo) && text_equal(comment->path, like->path) &&
            comment->line == like->line && comment->removed == like->removed &&
            (!exact || text_equal(comment->text, like->text))) {
            comment_free(comment);
            ARRAY_REMOVE(list->items, list->count, i);
        }
    }
}

/* An empty text removes the comment. */
static void on_written(struct app *app, json_t *data, const char *text)
{
    struct review *review = review_below_dialogs(app);
    PARSED(comment, comment, data);
    remove_comment(&review->comments, &comment, false);
    comment.text = text_safe(text, TEXT_ONE_LINE);
    if (*text)
        ARRAY_PUSH(review->comments.items, review->comments.count) = comment_copy(&comment);
    review_lay_out(review);
    review_remember(review);
}

void review_comment(struct view *view, int argument UNUSED)
{
    const struct review *review = (struct review *)view;
    const struct diff_row *row = review_row(review);
    const struct patch_line *line = !row                                 ? NULL
                                    : review->side_by_side && row->other ? row->other
                                                                         : row->line;
    if (!line || line->sign == '\\') {
        app_say(view->app, ROLE_MUTED, "Move to the line to comment on");
        return;
    }
    const struct section *section = &review->document.sections[row->section];
    const char *repo = review->shown_repo, *old = NULL;
    EACH (comment, review->comments.items, review->comments.count)
        if (text_equal(comment->repo, repo) && document_comment_is_on(comment, section, line))
            old = comment->text;
    int number = line->sign == '-' ? line->old_number : line->new_number;
    int indent = (int)MIN(strspn(line->text, " \t"), (size_t)line->length);
    AUTO_BUF struct buf code = {0};
    text_add_safe(&code, line->text + indent, MIN(line->length - indent, QUOTE_LIMIT),
                  TEXT_ONE_LINE);
    AUTO_FREE char *title = mem_printf("Comment on %s:%d", basename(section->path), number);
    dialog_prompt(view->app, title, old, on_written,
                  PACK(comment, repo, section->path, number, line->sign == '-', buf_text(&code)));
}

static char *compose(const struct review *review)
{
    bool several = review->look.repo_count > 1;
    AUTO_BUF struct buf message = {0};
    buf_add_text(&message, "Review comments on your work:");
    EACH (comment, review->comments.items, review->comments.count)
        buf_printf(&message, "\n\n%s%s%s:%ld%s\n> %s\n%s", several ? comment->repo : "",
                   several ? "/" : "", text_or(comment->path, ""), (long)comment->line,
                   comment->removed ? " (a line that you removed)" : "", text_or(comment->code, ""),
                   text_or(comment->text, ""));
    return buf_take(&message);
}

static void on_sent(void *user, json_t *result UNUSED, const struct error *error)
{
    struct review *review = user;
    if (dialog_error(review->view.app, error))
        return;
    size_t count = review->sent.count;
    EACH (sent, review->sent.items, count) /* what was written meanwhile stays */
        remove_comment(&review->comments, sent, true);
    review_lay_out(review);
    review_remember(review);
    app_say(review->view.app, ROLE_GOOD, "Sent %zu comment%s", count, text_plural(count));
}

static void send_to(struct app *app, const char *pane, bool submits)
{
    struct review *review = review_below_dialogs(app);
    AUTO_FREE char *message = compose(review);
    comment_list_free(&review->sent);
    review->sent = comment_list_copy(&review->comments);
    app_call(app, "agent.tell", PACK(tell_request, (int)strtol(pane, NULL, 10), message, submits),
             on_sent, review);
}

static void submit(struct app *app, json_t *data UNUSED, const char *pane)
{
    send_to(app, pane, true);
}

static void paste_only(struct app *app, json_t *data UNUSED, const char *pane)
{
    send_to(app, pane, false);
}

static void resume(struct app *app, json_t *data UNUSED, const char *pane)
{
    dialog_request(app, "agent.recall", PACK(pane_request, (int)strtol(pane, NULL, 10)),
                   "Resumed. The comments are kept: send them once it is ready");
}

static struct picker *pick_pane(struct app *app, const char *title, dialog_fn *picked,
                                const json_t *panes)
{
    struct picker *picker = dialog_pick(app, title, picked, NULL);
    for (size_t i = 0; i < json_array_size(panes); i++) {
        PARSED(pane_listing, pane, json_array_get(panes, i));
        AUTO_FREE char *id = mem_printf("%d", pane.info.id);
        AUTO_FREE char *label = mem_printf("pane %s: %s", id, text_or(pane.agent.name, ""));
        picker_add(picker, id, label, pane.info.cwd);
    }
    return picker;
}

static void on_recipients(void *user, json_t *result, const struct error *error)
{
    const struct review *review = user;
    struct app *app = review->view.app;
    const json_t *running = json_object_get(result, "running");
    const json_t *former = json_object_get(result, "former");
    if (error)
        dialog_error(app, error);
    else if (json_array_size(running))
        picker_alternate(pick_pane(app, "Send the comments to", submit, running),
                         "paste without Enter", paste_only);
    else if (json_array_size(former))
        pick_pane(app, "No agent is running. Resume one?", resume, former);
    else
        app_say(app, ROLE_WARNING, "No agent has run in %s: start one. The comments are kept",
                review->branch);
}

void review_send_comments(struct view *view, int argument UNUSED)
{
    struct review *review = (struct review *)view;
    if (review->comments.count)
        app_call(view->app, "agent.recipients", PACK(branch_request, review->branch), on_recipients,
                 review);
    else
        app_say(view->app, ROLE_MUTED, "There are no comments to send");
}
