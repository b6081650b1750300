/* The dialog for a new task. Its prompt is kept in a file until the task has started. */

#include "agent/definition.h"
#include "base/display.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/name.h"
#include "base/record.h"
#include "base/text.h"
#include "base/user_env.h"
#include "ui/dashboard/dashboard.h"
#include "ui/mux/mux.h"
#include "ui/widgets/dialog.h"
#include "ui/widgets/form.h"

#include <unistd.h>

enum { NAME, PROMPT, ATTEMPTS, TEST, AGENT, MORE_AGENTS, FROM, NETWORK, ISOLATION };
enum { MOST_ATTEMPTS = 100, DRAFT_LIMIT = 1 << 20 };

static char *draft_path(const struct app *app)
{
    return mem_printf("%s/task-draft", app->paths->state);
}

static void on_started(void *user, json_t *result, const struct error *error)
{
    struct app *app = user;
    if (dialog_error(app, error))
        return;
    AUTO_FREE char *draft = draft_path(app);
    unlink(draft);
    AUTO_STRV struct strv names = {0};
    PARSED(listings, made, result);
    EACH (branch, made.branches, made.branch_count)
        strv_add(&names, branch->info.name);
    EACH (pane, made.panes, made.pane_count)
        mux_learn_pane(app, pane);
    if (names.count && app_top(app) == app->dashboard)
        mux_open(app, strv_list(&names), false);
    const char *note = strv_list(&made.notes)[0];
    app_say(app, note ? ROLE_WARNING : ROLE_GOOD, "%s", text_or(note, "The task has started"));
}

static void start(struct app *app, json_t *args, const char *answer UNUSED)
{
    app_call(app, "task.create", json_incref(args), on_started, app);
    dashboard_select(app, record_text(args, "name"));
}

struct planned {
    struct app *app;
    json_t *args;
};

/* A plan that fails is left for the start to report. */
static void on_planned(void *user, json_t *result, const struct error *error UNUSED)
{
    AUTO_FREE struct planned *planned = user;
    json_auto_t *args = planned->args;
    PARSED(agent_plan, plan, result);
    if (!plan.service.name) {
        start(planned->app, args, NULL);
        return;
    }
    AUTO_FREE char *text =
        mem_printf("%s has no account, so it could do nothing. `coppice account add %s` adds one; "
                   "your prompt is kept.",
                   plan.label, plan.service.name);
    dialog_ask(planned->app, "Not logged in", text, (struct reply){"start anyway", start}, NO_REPLY,
               json_incref(args));
}

static bool complain(struct form *form, size_t row, const char *problem)
{
    form->current = row;
    mem_replace(&form->problem, problem);
    return false;
}

static bool is_complete(struct form *form, long *count)
{
    AUTO_FREE char *name = name_tidy(form_value(form, NAME));
    if (!*name || listing_branch(&form->dialog.view.app->state, name)->json)
        return complain(form, NAME, *name ? "That name is taken." : "It needs a name.");
    if (!*form_value(form, PROMPT))
        return complain(form, PROMPT, form->current == PROMPT ? "Say what to do." : NULL);
    return text_parse_int(form_value(form, ATTEMPTS), 1, MOST_ATTEMPTS, count) ||
           complain(form, ATTEMPTS, "Give a number from 1 to 100.");
}

/* Adds the chosen agent, if any, and then the others. */
static bool read_agents(struct form *form, long count, struct strv *agents)
{
    STRV_ADD(agents, form_change(form, AGENT));
    strv_split(agents, form_value(form, MORE_AGENTS), AGENT_SEPARATORS);
    if (agents->count && !form_change(form, AGENT))
        return complain(form, AGENT, "Choose the first agent too.");
    EACH (agent, agents->items, agents->count) {
        AUTO_FREE char *problem = mem_printf("There is no agent named %.40s.", *agent);
        if (!strv_contains(&form->rows[AGENT].choices, *agent))
            return complain(form, MORE_AGENTS, problem);
    }
    return (long)agents->count <= count ||
           complain(form, ATTEMPTS, "Each agent needs an attempt of its own.");
}

static void submit(struct form *form)
{
    struct app *app = form->dialog.view.app;
    long count;
    AUTO_STRV struct strv agents = {0};
    if (!is_complete(form, &count) || !read_agents(form, count, &agents))
        return;
    AUTO_FREE char *who = agents.count ? strv_join(&agents, ",") : NULL;
    const char *prompt = form_value(form, PROMPT), *test = form_value(form, TEST);
    const char *typed = form_value(form, NAME);
    AUTO_FREE char *name = name_tidy(typed);
    json_auto_t *display = display_find();
    json_auto_t *user_env = user_env_find();
    json_auto_t *environment = environment_find();
    struct create_request branch = {name,
                                    form_change(form, FROM),
                                    app->folder,
                                    .host = form_change(form, form_find(form, "Host")),
                                    .network = form_change(form, NETWORK),
                                    .vm = form_change(form, ISOLATION),
                                    .display = display,
                                    .user_env = user_env,
                                    .environment = environment,
                                    .typed_name = text_equal(name, typed) ? NULL : typed};
    if (!bringing_read(form, &branch))
        return;
    AUTO_FREE char *draft = draft_path(app);
    file_replace(draft, prompt, strlen(prompt), 0600, NULL);
    view_close(&form->dialog.view);
    struct planned *planned = mem_alloc(sizeof *planned);
    *planned = (struct planned){
        app, PACK(new_task_request, {branch, who, prompt}, (int)count, *test ? test : NULL)};
    app_call(app, "task.plan", json_incref(planned->args), on_planned, planned);
}

static char *suggest_name(const struct app *app)
{
    for (int number = 1;; number++) {
        char *name = mem_printf("task%d", number);
        AUTO_STRV struct strv attempts = {0};
        listing_attempts(&app->state, name, NULL, &attempts);
        if (!attempts.count && !listing_branch(&app->state, name)->json)
            return name;
        free(name);
    }
}

void task_ask_new(struct view *view, int argument UNUSED)
{
    struct app *app = view->app;
    struct form *form = form_open(app, "New task", "start", submit);
    AUTO_FREE char *name = suggest_name(app);
    field_set(&form_add(form, "Name", NULL)->field, name, true);

    AUTO_FREE char *path = draft_path(app);
    AUTO_BUF struct buf draft = {0};
    file_read(path, DRAFT_LIMIT, &draft, NULL);
    struct field *prompt = &form_add(form, "Prompt", NULL)->field;
    prompt->multiline = true;
    field_set(prompt, draft.data, false);
    field_set(&form_add(form, "Attempts", NULL)->field, "3", true);
    form_add(form, "Test", "the project's, if any; or a command, such as make check");

    struct strv *choices = &form_add(form, "Agent", NULL)->choices;
    strv_add(choices, "the template's");
    AUTO_STRV struct strv agents = {0};
    agent_names(app->paths->config, &agents);
    strv_extend(choices, strv_list(&agents));
    form_add(form, "Against", "no other agent; or some, such as codex, pi");
    form_add_choice(form, "From", "the usual template with an agent", FORM_TEMPLATES);
    EACH (branch, app->state.branches, app->state.branch_count)
        form_offer(form, branch->info.name);
    form_add_choice(form, "Network", "the template's", FORM_NETWORKS);
    STRV_ADD(&form_add(form, "Isolation", NULL)->choices, "the template's", "virtual machines");
    form_add_choice(form, "Host", "the usual one", FORM_HOSTS);
    bringing_offer(form, NULL);
}
