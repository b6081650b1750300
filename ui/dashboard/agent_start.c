/* Starting an agent: which one, its credential if need be, and then its pane. */
#include "agent/roster.h"
#include "base/display.h"
#include "base/environment.h"
#include "base/name.h"
#include "base/text.h"
#include "base/user_env.h"
#include "ui/core/keyboard.h"
#include "ui/dashboard/dashboard.h"
#include "ui/dashboard/log_in.h"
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

void agent_start_now(struct app *app, json_t *args)
{
    json_object_update_new(args, PACK(start_request, .cols = app->cols, .rows = app->rows - 2));
    app_call(app, "agent.start", json_incref(args), on_started, app);
    PARSED(create_request, branch, args);
    dashboard_select(app, branch.name);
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
        log_in_ask(planning->app, &plan, args);
    else
        agent_start_now(planning->app, args);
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
    form->summary = mem_strdup("The new login becomes the default. It replaces your last of that "
                               "kind, unless you gave that a name.");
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
