/* The dialog for a new branch. Enter alone gives a sensible one. */
#include "ui/dashboard/dashboard.h"

#include "base/config.h"
#include "base/display.h"
#include "base/environment.h"
#include "base/name.h"
#include "base/text.h"
#include "base/user_env.h"
#include "template/project_record.h"
#include "ui/widgets/form.h"

#include <ctype.h>

enum { NAME, TEMPLATE, NETWORK, REPOSITORY, ISOLATION };
enum isolation_choice { AS_TEMPLATE, IN_VM, WITH_DISPLAY };

char *dashboard_suggest_name(const struct app *app)
{
    AUTO_BUF struct buf stem = {0};
    for (const char *c = app->folder ? basename(app->folder) : ""; *c && stem.length < 20; c++) {
        if (isascii(*c) && isalnum((unsigned char)*c))
            buf_add_char(&stem, (char)tolower((unsigned char)*c));
        else if (stem.length && !text_ends(stem.data, "-"))
            buf_add_char(&stem, '-');
    }
    for (int number = 1;; number++) {
        char *name = mem_printf("%s%s%d", stem.length ? stem.data : "branch",
                                text_ends(buf_text(&stem), "-") ? "" : "-", number);
        if (!listing_branch(&app->state, name)->json &&
            !text_equal(name, dashboard_of(app)->row_key))
            return name;
        free(name);
    }
}

static void create(struct form *form)
{
    struct app *app = form->dialog.view.app;
    const char *typed = form_value(form, NAME);
    AUTO_FREE char *name = name_tidy(typed);
    if (!*name || listing_branch(&app->state, name)->json) {
        mem_replace(&form->problem, *name ? "That name is taken." : "It needs a name.");
        return;
    }
    AUTO_FREE char *success = mem_printf("%s is ready", name);
    json_auto_t *display = display_find();
    json_auto_t *user_env = user_env_find();
    json_auto_t *environment = environment_find();
    size_t isolation = form->rows[ISOLATION].chosen;
    struct create_request args = {
        name,
        (json_is_true(form->data) ? form_value : form_change)(form, TEMPLATE),
        app->folder,
        .no_repo = form_change(form, REPOSITORY),
        .host = form_change(form, form_find(form, "Host")),
        .network = form_change(form, NETWORK),
        .vm = isolation == IN_VM,
        .gui = {isolation == WITH_DISPLAY, true},
        .display = display,
        .user_env = user_env,
        .environment = environment,
        .typed_name = text_equal(name, typed) ? NULL : typed};
    if (!bringing_read(form, &args))
        return;
    view_close(&form->dialog.view);
    dialog_request(app, "branch.create", create_request_write(&args), success);
    dashboard_select(app, name);
}

static char *usual_template(const struct app *app)
{
    AUTO_PROJECT_RECORD struct project_record project =
        project_record_load(app->paths, app->folder);
    const char *usual = text_or(config_default_template(app->paths, NULL), FIRST_TEMPLATE);
    return mem_strdup(text_or(project.with_agents, text_or(project.template, usual)));
}

void dashboard_suggest_again(struct form *form, size_t row)
{
    AUTO_FREE char *name = dashboard_suggest_name(form->dialog.view.app);
    if (form->rows[row].field.suggested)
        field_set(&form->rows[row].field, name, true);
}

static void on_project(struct form *form)
{
    AUTO_FREE char *usual = usual_template(form->dialog.view.app);
    dashboard_suggest_again(form, NAME);
    if (!json_is_true(form->data))
        mem_replace(&form->rows[TEMPLATE].choices.items[0], usual);
}

void dashboard_ask_new_branch(struct app *app, const char *template)
{
    struct form *form = form_open(app, "New branch", "create", create);
    AUTO_FREE char *name = dashboard_suggest_name(app);
    field_set(&form_add(form, "Name", NULL)->field, name, true);

    AUTO_FREE char *usual = usual_template(app);
    form->data = json_boolean(template);
    form_add_choice(form, "Template", text_or(template, usual), FORM_TEMPLATES);
    form_add_choice(form, "Network", "the template's", FORM_NETWORKS);
    STRV_ADD(&form_add(form, "Repository", NULL)->choices, "the project's checkout, if any",
             "none");
    STRV_ADD(&form_add(form, "Isolation", NULL)->choices, "the template's",
             "a virtual machine: its own kernel", "less: it can use your display and microphone");
    const char *host = "local";
    config_read_text(app->paths, "default-host", &host, NULL);
    form_add_choice(form, "Host", host, FORM_HOSTS);
    bringing_offer(form, on_project);
}
