/* Starting an agent: which one, its credential if need be, and then its pane. */
#include "agent/roster.h"
#include "base/display.h"
#include "base/environment.h"
#include "base/name.h"
#include "base/proc.h"
#include "base/text.h"
#include "base/user_env.h"
#include "ui/core/keyboard.h"
#include "ui/dashboard/dashboard.h"
#include "ui/mux/mux.h"
#include "ui/widgets/form.h"

enum { AGENT, BRANCH, PERMISSION, TEMPLATE };

static void on_started(void *user, json_t *result, const struct error *error)
{
    struct app *app = user;
    if (dialog_error(app, error))
        return;
    PARSED(listings, started, result);
    const struct strv notes = started.notes;
    AUTO_FREE char *text = strv_join(&notes, "\n\n");
    /* After a long build the user may be typing elsewhere, and must not be taken from there. */
    if (app_top(app) != app->dashboard) {
        app_say(app, ROLE_GOOD, "The agent in %s is ready%s%s", started.pane.info.branch,
                notes.count ? "; " : "", notes.count ? notes.items[0] : "");
        return;
    }
    mux_show_answer(app, result, NULL);
    if (notes.count)
        dialog_message(app, "Before you begin", text);
}

static void start(struct app *app, json_t *args)
{
    json_object_update_new(args, PACK(start_request, .cols = app->cols, .rows = app->rows - 2));
    app_call(app, "agent.start", json_incref(args), on_started, app);
    PARSED(create_request, branch, args);
    dashboard_select(app, branch.name);
}

/* What the form for a credential keeps. */
struct log_in {
    const char *service;
    json_t *args; /* of the "agent.start" that follows, or NULL */
};
CODEC(log_in, FIELD(service), FIELD(args));

/* `account add` checks and stores it, so a secret takes the same way from here as from a shell. */
static void save_credential(struct form *form)
{
    struct app *app = form->dialog.view.app;
    PARSED(log_in, kept, form->data);
    AUTO_BUF struct buf lines = {0};
    for (size_t i = 0; i < form->count; i++)
        buf_printf(&lines, "%s\n", form_value(form, i));
    struct proc_result result = {0};
    bool saved = proc_run(
        &(struct proc_spec){LIST(app->paths->self, "account", "add", kept.service, "--default"),
                            .cwd = app->folder, .input = lines.data, .input_length = lines.length},
        &result);
    const char *said = buf_text(&result.err);
    said += text_starts(said, "coppice: ") ? strlen("coppice: ") : 0;
    AUTO_FREE char *problem = mem_strndup(said, strcspn(said, "\n"));
    proc_result_free(&result);
    if (!saved) {
        mem_replace(&form->problem, problem);
        return;
    }
    view_close(&form->dialog.view);
    if (kept.args)
        start(app, kept.args);
    else
        app_say(app, ROLE_GOOD,
                "Saved. Agents that had a key use this one from their next request");
}

static void go_without(struct form *form)
{
    PARSED(log_in, kept, form->data);
    view_close(&form->dialog.view);
    if (kept.args)
        start(form->dialog.view.app, kept.args);
}

/* With `args`, those of "agent.start", the agent is started afterwards. */
static void ask_credential(struct app *app, const struct agent_plan *plan, json_t *args)
{
    struct form *form = form_open(app, "Log in", args ? "save and start" : "save", save_credential);
    if (args)
        form->alternate = (struct form_alternate){"go without", go_without};
    form->data = PACK(log_in, plan->service.name, args);
    AUTO_BUF struct buf wanted = {0};
    EACH (setting, plan->service.settings, plan->service.setting_count) {
        if (setting->value)
            continue;
        const char *name = setting->name;
        form_add(form, name, NULL)->field.secret = setting->secret;
        buf_printf(&wanted, "\n%s.", text_or(setting->description, name));
    }
    form->summary = mem_printf("%s needs your credential. Paste it here:%s\n\nIt stays on this "
                               "machine. Branches get a placeholder, which Coppice swaps for it on "
                               "the way out.",
                               plan->label, buf_text(&wanted));
    if (!form->count) /* the tool has set them all */
        go_without(form);
}

struct planning {
    struct app *app;
    json_t *args;
};

static void on_planned(void *user, json_t *result, const struct error *error)
{
    PARSED(agent_plan, plan, result);
    AUTO_FREE struct planning *planning = user;
    json_auto_t *args = planning->args;
    if (error)
        dialog_error(planning->app, error);
    else if (plan.service.name)
        ask_credential(planning->app, &plan, args);
    else
        start(planning->app, args);
    keyboard_release(planning->app);
}

/* Keys wait meanwhile: a secret that is pasted early must not be read as the dashboard's keys. */
static void make_plan(struct planning wanted, const char *request, json_t *args)
{
    struct planning *planning = mem_alloc(sizeof *planning);
    *planning = wanted;
    keyboard_hold(wanted.app);
    app_call(wanted.app, request, args, on_planned, planning);
}

void agent_start_with(struct app *app, json_t *args)
{
    make_plan((struct planning){app, args}, "agent.plan", json_incref(args));
}

static const char *chosen_agent(const struct form *form)
{
    return json_string_value(json_array_get(form->data, form->rows[AGENT].chosen));
}

static void submit(struct form *form)
{
    struct app *app = form->dialog.view.app;
    const char *typed = form_value(form, BRANCH),
               *host = form_change(form, form_find(form, "Host"));
    AUTO_FREE char *name = name_tidy(typed);
    AUTO_ERROR struct error error = {0};
    if (listing_branch(&app->state, name)->json && (form_change(form, TEMPLATE) || host))
        error_set(&error, NULL, "That branch exists, and keeps its template and host.");
    if (error.message || !*name) {
        mem_replace(&form->problem, *name ? error.message : "It needs a branch.");
        return;
    }
    json_auto_t *display = display_find();
    json_auto_t *user_env = user_env_find();
    json_auto_t *environment = environment_find();
    struct create_request branch = {name,
                                    form_change(form, TEMPLATE),
                                    app->folder,
                                    .host = host,
                                    .display = display,
                                    .user_env = user_env,
                                    .environment = environment,
                                    .typed_name = text_equal(name, typed) ? NULL : typed};
    if (!bringing_read(form, &branch))
        return;
    view_close(&form->dialog.view);
    agent_start_with(
        app, PACK(start_request, branch, chosen_agent(form), .ask = form_change(form, PERMISSION)));
}

static void add_agent_row(struct form *form)
{
    const struct app *app = form->dialog.view.app;
    form->data = json_array(); /* the agents' names, beside their labels */
    struct form_row *agents = form_add(form, "Agent", NULL);
    struct roster roster = {0};
    roster_refresh(&roster, app->paths->config);
    for (size_t i = 0; i < roster.count; i++) {
        if (roster.agents[i]->commands[AGENT_START].count) {
            strv_add(&agents->choices, roster.agents[i]->label);
            json_array_append_new(form->data, json_string(roster.agents[i]->name));
        }
    }
    roster_free(&roster);
}

static void submit_log_in(struct form *form)
{
    view_close(&form->dialog.view);
    make_plan((struct planning){form->dialog.view.app}, "agent.service",
              PACK(start_request, .agent = chosen_agent(form)));
}

void agent_ask_log_in(struct view *view, int argument UNUSED)
{
    struct form *form = form_open(view->app, "Log in", "go on", submit_log_in);
    form->summary = mem_strdup("The new key replaces that of the account named \"default\".");
    add_agent_row(form);
}

static void on_project(struct form *form)
{
    dashboard_suggest_again(form, BRANCH);
}

void agent_ask_start(struct view *view, int argument UNUSED)
{
    struct app *app = view->app;
    struct form *form = form_open(app, "Start an agent", "start", submit);
    form->summary = mem_strdup("It gets a new branch, with a copy of the project's checkout, "
                               "if any. Or give the name of a branch that you have.");
    add_agent_row(form);
    AUTO_FREE char *name = dashboard_suggest_name(app);
    field_set(&form_add(form, "Branch", NULL)->field, name, true);
    STRV_ADD(&form_add(form, "Permission", NULL)->choices, "all, inside its branch",
             "it asks first");
    form_add_choice(form, "Template", "one that has this agent", FORM_TEMPLATES);
    form_add_choice(form, "Host", "the usual one", FORM_HOSTS);
    bringing_offer(form, on_project);
}
