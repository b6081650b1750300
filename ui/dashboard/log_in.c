/* `account add` checks and stores it, so a secret takes the same way from here as from a shell. */
#include "ui/dashboard/log_in.h"

#include "base/proc.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/accounts/login.h"
#include "ui/core/desktop.h"
#include "ui/dashboard/dashboard.h"
#include "ui/widgets/form.h"

enum { WIDTH = 76, FRAME_ROWS = 4 };

/* What the form keeps. */
struct log_in {
    struct agent_plan plan;
    json_t *kinds; /* see login.h. If there are any, the first row chooses a key or one of them */
    json_t *args;
};
CODEC(log_in, STRUCT(plan, agent_plan), FIELD(kinds), FIELD(args));

static const json_t *chosen_kind(const struct form *form, const struct log_in *kept)
{
    return json_array_size(kept->kinds) && form->rows[0].chosen
               ? json_array_get(kept->kinds, form->rows[0].chosen - 1)
               : NULL;
}

static void go_on(struct app *app, json_t *args)
{
    if (args)
        agent_start_now(app, args);
    else
        app_say(app, ROLE_GOOD, "Saved. Restart the agents that had another kind of login");
}

/* The command's error, with its remedy. */
static const char *complaint(const struct buf *said)
{
    const char *start = strstr(buf_text(said), "coppice: ");
    return start ? start + strlen("coppice: ") : buf_text(said);
}

/* Shows what a login that waits for the user's browser says. Closing it cancels the login. */
struct waiting {
    struct dialog dialog;
    struct proc *proc;
    struct buf said;
    json_t *args;
};

static char *waiting_text(const struct waiting *waiting)
{
    /* The last paragraph is about pasting at the command's terminal, or running another. */
    const char *said = buf_text(&waiting->said), *end = NULL;
    for (const char *at = said; (at = strstr(at, "\n\n")); at++)
        end = at;
    return mem_printf("%.*s\n\nIf that does not work, run `coppice account add chatgpt --browser` "
                      "in a terminal.",
                      (int)(end ? end - said : 0), said);
}

static void waiting_draw(struct view *view, struct canvas canvas)
{
    const struct waiting *waiting = (struct waiting *)view;
    struct canvas box = draw_box(canvas, "Log in", true);
    box = draw_part(box, 1, 0, box.cols - 2, box.rows);
    AUTO_FREE char *text = waiting_text(waiting);
    draw_paragraph(draw_part(box, 0, 0, box.cols, box.rows - 1), 0, ROLE_TEXT, text);
    dialog_draw_keys(&waiting->dialog, box, &form_context, "open the page", NULL);
}

static void waiting_size(struct view *view, int *cols, int *rows)
{
    AUTO_FREE char *text = waiting_text((struct waiting *)view);
    *cols = MIN(*cols, WIDTH);
    *rows = draw_paragraph((struct canvas){.cols = *cols - 4}, 0, ROLE_TEXT, text) + FRAME_ROWS;
}

static void waiting_contexts(struct view *view UNUSED, const struct context **contexts)
{
    contexts[0] = &form_context;
}

static void waiting_answer(struct dialog *dialog, enum answer answer)
{
    struct waiting *waiting = (struct waiting *)dialog;
    const char *link = strstr(buf_text(&waiting->said), "https://");
    AUTO_FREE char *url = link ? mem_strndup(link, strcspn(link, "\n")) : NULL;
    if (answer == ANSWER_ACCEPT && url)
        desktop_open(dialog->view.app, url);
    if (answer != ANSWER_CANCEL)
        return;
    proc_cancel(waiting->proc);
    waiting->proc = NULL;
    view_close(&dialog->view);
}

static void waiting_free(struct view *view)
{
    struct waiting *waiting = (struct waiting *)view;
    if (waiting->proc)
        proc_cancel(waiting->proc);
    buf_free(&waiting->said);
    json_decref(waiting->args);
}

static void on_output(void *user, const char *bytes, size_t length)
{
    struct waiting *waiting = user;
    buf_add(&waiting->said, bytes, length);
    app_redraw(waiting->dialog.view.app);
}

static void on_done(void *user, struct proc_result *result)
{
    struct waiting *waiting = user;
    struct app *app = waiting->dialog.view.app;
    waiting->proc = NULL;
    view_close(&waiting->dialog.view);
    buf_trim_end(&waiting->said);
    if (result->status)
        dialog_message(app, "Log in", complaint(&waiting->said));
    else
        go_on(app, waiting->args);
    app_redraw(app);
}

static void await_login(struct app *app, const struct proc_spec *spec, json_t *args)
{
    static const struct view_ops ops = {.draw = waiting_draw,
                                        .contexts = waiting_contexts,
                                        .size = waiting_size,
                                        .free = waiting_free};
    static const struct proc_events events = {on_output, on_done};
    struct waiting *waiting = view_push(app, &ops, sizeof *waiting);
    waiting->dialog.answer = waiting_answer;
    waiting->args = json_incref(args);
    waiting->proc = proc_start(&app->loop, spec, &events, waiting);
}

static void save(struct form *form)
{
    struct app *app = form->dialog.view.app;
    PARSED(log_in, kept, form->data);
    const json_t *kind = chosen_kind(form, &kept);
    AUTO_STRV struct strv argv =
        STRV_OF(app->paths->self, "account", "add", kept.plan.service.name, "--default");
    if (kind)
        STRV_ADD(&argv, "--kind", record_text(kind, "kind"));
    AUTO_BUF struct buf lines = {0};
    for (size_t i = json_array_size(kept.kinds) > 0; i < form->count; i++)
        buf_printf(&lines, "%s\n", form_value(form, i));
    struct proc_spec spec = {strv_list(&argv), .cwd = app->folder, .input = lines.data,
                             .input_length = lines.length};
    if (!lines.length) {
        view_close(&form->dialog.view);
        await_login(app, &spec, kept.args);
        return;
    }
    struct proc_result result = {0};
    if (proc_run(&spec, &result)) {
        view_close(&form->dialog.view);
        go_on(app, kept.args);
        const char *note = strchrnul(buf_text(&result.err), '\n');
        if (*note && note[1])
            dialog_message(app, "Log in", note + 1);
    } else {
        const char *said = complaint(&result.err);
        free(form->problem);
        form->problem = mem_strndup(said, strcspn(said, "\n"));
    }
    proc_result_free(&result);
}

static void go_without(struct form *form)
{
    PARSED(log_in, kept, form->data);
    view_close(&form->dialog.view);
    if (kept.args)
        agent_start_now(form->dialog.view.app, kept.args);
}

static void lay_out(struct form *form)
{
    PARSED(log_in, kept, form->data);
    const json_t *kind = chosen_kind(form, &kept);
    AUTO_STRUCT(service_listing)
    asked = kind ? login_listing(kind) : service_listing_copy(&kept.plan.service);
    form_truncate(form, json_array_size(kept.kinds) > 0);
    AUTO_BUF struct buf wanted = {0};
    EACH (setting, asked.settings, asked.setting_count) {
        if (setting->value)
            continue;
        struct field *field = &form_add(form, setting->name, NULL)->field;
        field->secret = setting->secret;
        if (setting->usual)
            field_set(field, setting->usual, true);
        buf_printf(&wanted, "\n%s.", text_or(setting->description, setting->name));
    }
    free(form->summary);
    form->summary = mem_printf(
        "%s needs your credential. %s%s\n\nIt stays on this machine. "
        "Branches get a placeholder, which Coppice swaps for it on the way "
        "out.",
        kept.plan.label, wanted.length ? "Paste it here:" : "You log in with a browser, next.",
        buf_text(&wanted));
}

void log_in_ask(struct app *app, const struct agent_plan *plan, json_t *args)
{
    json_auto_t *logins = logins_load(), *kinds = logins_for(logins, plan->service.name);
    struct form *form = form_open(app, "Log in", args ? "save and start" : "save", save);
    if (args)
        form->alternate = (struct form_alternate){"go without", go_without};
    form->data = PACK(log_in, *plan, kinds, args);
    form->chosen = lay_out;
    if (json_array_size(kinds)) {
        struct form_row *row = form_add(form, "With", NULL);
        AUTO_FREE char *names = logins_name_kinds(kinds);
        strv_printf(&row->choices, "A key; or here: %s", names);
        EACH_ITEM (kind, kinds) {
            strv_add(&row->choices, record_text(kind, "label"));
        }
    }
    lay_out(form);
    form->current = json_array_size(kinds) && form->count > 1;
    if (!form->count && login_find(logins, plan->service.name, plan->service.name))
        save(form); /* its login has ended */
    else if (!form->count)
        go_without(form); /* the tool has set them all */
}
