/* Comments on lines, which wait with the branch until they are sent to an agent as one message. */
#include "ui/review/review.h"

#include "base/record.h"
#include "base/text.h"
#include "ui/dialog.h"

enum { QUOTE_LIMIT = 200 };

json_t *review_comments(const struct review *review)
{
    const struct source *source = review_source(review);
    return source ? json_object_get(review->comments, record_text_or(source->repo, "path", ""))
                  : NULL;
}

size_t review_comment_count(const struct review *review)
{
    size_t count = 0;
    const char *repo;
    json_t *list;
    json_object_foreach (review->comments, repo, list)
        count += json_array_size(list);
    return count;
}

static bool is_same_place(const json_t *a, const json_t *b)
{
    for (const char *const *key = LIST("path", "line", "removed"); *key; key++)
        if (!json_equal(json_object_get(a, *key), json_object_get(b, *key)))
            return false;
    return true;
}

/* An empty text removes the comment. */
static void on_written(struct app *app, json_t *comment, const char *text)
{
    struct review *review = review_below_dialogs(app);
    const char *repo = record_text(comment, "repo");
    if (!json_is_array(json_object_get(review->comments, repo)))
        json_object_set_new(review->comments, repo, json_array());
    json_t *list = json_object_get(review->comments, repo);
    for (size_t i = json_array_size(list); i-- > 0;)
        if (is_same_place(json_array_get(list, i), comment))
            json_array_remove(list, i);
    AUTO_FREE char *safe = text_safe(text, TEXT_ONE_LINE);
    json_object_set_new(comment, "text", json_string(safe));
    if (*text)
        json_array_append(list, comment);
    review_lay_out(review);
    review_remember(review);
}

void review_comment(struct view *view, int argument UNUSED)
{
    const struct review *review = (struct review *)view;
    const struct row *row = review_row(review);
    const struct patch_line *line = !row                                 ? NULL
                                    : review->side_by_side && row->other ? row->other
                                                                         : row->line;
    if (!line || line->sign == '\\') {
        app_say(view->app, ROLE_MUTED, "Move to the line to comment on");
        return;
    }
    const struct chapter *chapter = &review->document.chapters[row->chapter];
    const json_t *list = review_comments(review);
    const char *old = NULL;
    for (size_t i = 0; i < json_array_size(list); i++)
        if (document_comment_is_on(json_array_get(list, i), chapter, line))
            old = record_text(json_array_get(list, i), "text");
    int number = line->sign == '-' ? line->old_number : line->new_number;
    int indent = (int)MIN(strspn(line->text, " \t"), (size_t)line->length);
    AUTO_BUF struct buf code = {0};
    text_add_safe(&code, line->text + indent, MIN(line->length - indent, QUOTE_LIMIT),
                  TEXT_ONE_LINE);
    AUTO_FREE char *title = mem_printf("Comment on %s:%d", basename(chapter->path), number);
    dialog_prompt(view->app, title, old, on_written,
                  json_pack("{ss ss si sb ss}", "repo",
                            record_text_or(review_source(review)->repo, "path", ""), "path",
                            chapter->path, "line", number, "removed", line->sign == '-', "code",
                            buf_text(&code)));
}

static char *compose(const struct review *review)
{
    bool several = json_array_size(json_object_get(review->look, "repos")) > 1;
    AUTO_BUF struct buf message = {0};
    buf_add_text(&message, "Review comments on your work:");
    const char *repo;
    json_t *list;
    json_object_foreach (review->comments, repo, list) {
        for (size_t i = 0; i < json_array_size(list); i++) {
            const json_t *comment = json_array_get(list, i);
            buf_printf(&message, "\n\n%s%s%s:%ld%s\n> %s\n%s", several ? repo : "",
                       several ? "/" : "", record_text_or(comment, "path", ""),
                       (long)record_int(comment, "line"),
                       record_bool(comment, "removed") ? " (a line that you removed)" : "",
                       record_text_or(comment, "code", ""), record_text_or(comment, "text", ""));
        }
    }
    return buf_take(&message);
}

/* What was written while the message was on its way stays. */
static size_t forget_sent(struct review *review)
{
    size_t count = 0;
    const char *repo;
    json_t *sent;
    json_object_foreach (review->sent, repo, sent) {
        json_t *list = json_object_get(review->comments, repo);
        count += json_array_size(sent);
        for (size_t i = 0; i < json_array_size(sent); i++)
            for (size_t j = json_array_size(list); j-- > 0;)
                if (json_equal(json_array_get(list, j), json_array_get(sent, i)))
                    json_array_remove(list, j);
    }
    return count;
}

static void on_sent(void *user, json_t *result UNUSED, const struct error *error)
{
    struct review *review = user;
    if (error) {
        dialog_error(review->view.app, error);
        return;
    }
    size_t count = forget_sent(review);
    review_lay_out(review);
    review_remember(review);
    app_say(review->view.app, ROLE_GOOD, "Sent %zu comment%s", count, count == 1 ? "" : "s");
}

static void send_to(struct app *app, const char *pane, bool submits)
{
    struct review *review = review_below_dialogs(app);
    AUTO_FREE char *message = compose(review);
    json_decref(review->sent);
    review->sent = json_deep_copy(review->comments);
    app_call(app, "agent.tell",
             json_pack("{sI ss sb}", "pane", (json_int_t)strtol(pane, NULL, 10), "text", message,
                       "submit", submits),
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
    app_request(app, "agent.recall", json_pack("{sI}", "pane", (json_int_t)strtol(pane, NULL, 10)),
                "Resumed. The comments are kept: send them once it is ready");
}

static struct picker *pick_pane(struct app *app, const char *title, dialog_fn *picked,
                                const json_t *panes)
{
    struct picker *picker = dialog_pick(app, title, picked, NULL);
    size_t i;
    const json_t *pane;
    json_array_foreach (panes, i, pane) {
        AUTO_FREE char *id = mem_printf("%ld", (long)record_int(pane, "id"));
        AUTO_FREE char *label = mem_printf("pane %s: %s", id, record_text_or(pane, "agent", ""));
        picker_add(picker, id, label, record_text(pane, "cwd"));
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
    if (review_comment_count(review))
        app_call(view->app, "agent.recipients", json_pack("{ss}", "branch", review->branch),
                 on_recipients, review);
    else
        app_say(view->app, ROLE_MUTED, "There are no comments to send");
}
