#include "ui/review/question.h"

#include "base/record.h"
#include "review/archive.h"
#include "review/results.h"

static void lose(struct app *app, json_t *data, bool force)
{
    size_t i;
    json_t *name;
    json_array_foreach (json_object_get(data, "branches"), i, name) {
        json_t *args = json_pack("{sO sb}", "branch", name, "force", force);
        json_object_update(args, json_object_get(data, "args"));
        AUTO_FREE char *success =
            mem_printf("%s %s", record_text(data, "success"), json_string_value(name));
        app_request(app, record_text(data, "op"), args, success);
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

static json_t *still_to_look_at(const struct simple *question)
{
    return json_object_get(dialog_data(question), "unseen");
}

static void look_at_next(struct simple *question);

static void on_status(void *question, json_t *result, const struct error *error)
{
    const char *name = json_string_value(json_array_get(still_to_look_at(question), 0));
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
    json_array_remove(still_to_look_at(question), 0);
    look_at_next(question);
}

static void look_at_next(struct simple *question)
{
    json_t *name = json_array_get(still_to_look_at(question), 0);
    if (!name)
        return;
    dialog_lines(question, "Looking for unfetched work...");
    app_call(((struct view *)question)->app, "review.status",
             json_pack("{sO sb}", "branch", name, "before_loss", true), on_status, question);
}

void question_loss(struct app *app, const struct strv *branches, struct loss loss)
{
    json_t *data = json_pack("{ss ss so* so so}", "op", loss.op, "success", loss.success, "args",
                             loss.args, "branches", record_pack_list(strv_list(branches)), "unseen",
                             record_pack_list(strv_list(branches)));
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

void question_flags(struct app *app, const json_t *flagged, dialog_fn *yes, json_t *data)
{
    struct strv *lines = dialog_lines(
        dialog_ask(app, "Flagged changes",
                   "Your machine would later trust or run these. Nothing has been accepted yet.",
                   NO_REPLY, (struct reply){"accept them too", yes}, data),
        NULL);
    for (size_t i = 0; i < json_array_size(flagged); i++) {
        AUTO_STRV struct strv reasons = {0};
        strv_split(&reasons, record_text_or(json_array_get(flagged, i), "reason", ""), ";");
        strv_printf(lines, "! %s", record_text_or(json_array_get(flagged, i), "path", ""));
        for (size_t k = 0; k < reasons.count; k++)
            strv_printf(lines, "%s%s", k ? " " : "  ", reasons.items[k]);
    }
}
