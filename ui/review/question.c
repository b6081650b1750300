#include "ui/review/question.h"

#include "base/record.h"
#include "base/text.h"
#include "lifecycle/messages.h"
#include "review/archive.h"
#include "review/results.h"

struct pending_loss {
    const char *op, *success, *label;
    struct strv branches;
    int seen; /* how many of them have had their work listed */
};
CODEC(pending_loss, FIELD(op), FIELD(success), FIELD(label), FIELD(branches), FIELD(seen));

static void lose(struct app *app, json_t *data, bool force)
{
    PARSED(pending_loss, loss, data);
    EACH (name, loss.branches.items, loss.branches.count) {
        AUTO_FREE char *success = mem_printf("%s %s", loss.success, *name);
        dialog_request(app, loss.op, PACK(checkpoint_request, *name, loss.label, force), success);
    }
}

static void on_yes(struct app *app, json_t *data, const char *answer UNUSED)
{
    lose(app, data, false);
}

static void on_forced(struct app *app, json_t *data, const char *answer UNUSED)
{
    lose(app, data, true);
}

static void look_at_next(struct question *question);

static void on_status(void *question, json_t *result, const struct error *error)
{
    PARSED(pending_loss, loss, dialog_data(question));
    const char *name = loss.branches.items[loss.seen];
    struct strv *lines = dialog_lines(question, NULL);
    AUTO_STRV struct strv details = {0};
    PARSED(work_summary, work, json_object_get(result, "work"));
    results_list_work(&work, &details);
    if (error) {
        strv_printf(lines, "The work in %s cannot be saved:", name);
        strv_split(&details, error->message, "\n");
    } else if (details.count) {
        strv_printf(lines, "Not fetched from %s, and kept on the host for %d days:", name,
                    ARCHIVE_DAYS);
    }
    for (size_t i = 0; i < details.count; i++)
        strv_printf(lines, "  %s", details.items[i]);
    record_unpack_list(json_object_get(result, "notes"), lines);
    json_object_update_new(dialog_data(question), PACK(pending_loss, .seen = loss.seen + 1));
    look_at_next(question);
}

static void look_at_next(struct question *question)
{
    PARSED(pending_loss, loss, dialog_data(question));
    const char *name = strv_list(&loss.branches)[loss.seen];
    if (!name)
        return;
    dialog_lines(question, "Looking for unfetched work...");
    app_call(((struct view *)question)->app, "review.status", PACK(status_request, name, true),
             on_status, question);
}

void question_loss(struct app *app, const struct strv *branches, struct loss loss)
{
    json_t *data = PACK(pending_loss, loss.op, loss.success, loss.label, *branches);
    look_at_next(dialog_ask(app, loss.title, loss.question, (struct reply){"yes", on_yes},
                            (struct reply){"yes, even if saving fails", on_forced}, data));
}

void question_destroy(struct app *app, const struct strv *names)
{
    AUTO_FREE char *list = strv_join(names, ", ");
    AUTO_FREE char *key = context_key_name(app, "dashboard", "restore");
    AUTO_FREE char *question = mem_printf(
        "Destroy %s and all files in %s? For some days, %s on the dashboard undoes this.", list,
        names->count > 1 ? "them" : "it", *key ? key : "\"restore\"");
    question_loss(app, names, (struct loss){"Destroy", question, "branch.destroy", "Destroyed"});
}

void question_flags(struct app *app, const struct accept_result *judged, dialog_fn *yes,
                    json_t *data)
{
    struct strv *lines = dialog_lines(
        dialog_ask(app, "Flagged changes",
                   "Your machine would later trust or run these. Nothing has been accepted yet.",
                   NO_REPLY, (struct reply){"accept them too", yes}, data),
        NULL);
    EACH (file, judged->flagged, judged->flagged_count) {
        AUTO_STRV struct strv reasons = strv_pieces(text_or(file->reason, ""), ";");
        strv_printf(lines, "! %s", text_or(file->path, ""));
        for (size_t k = 0; k < reasons.count; k++)
            strv_printf(lines, "%s%s", k ? " " : "  ", reasons.items[k]);
    }
}
