/* The dialog for a new branch. Enter alone gives a sensible one. */
#include "ui/dashboard.h"

#include "base/config.h"
#include "base/display.h"
#include "base/record.h"
#include "base/text.h"
#include "ui/form.h"
#include "ui/hosts.h"

#include <ctype.h>

enum { NAME, TEMPLATE, NETWORK, REPOSITORY, ISOLATION, HOST };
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
        if (!app_named(app, "branches", name) &&
            !text_equal(name, ((struct dashboard *)app->dashboard)->branch_name))
            return name;
        free(name);
    }
}

static void create(struct form *form)
{
    struct app *app = form->dialog.view.app;
    const char *name = form_value(form, NAME);
    if (!*name || app_named(app, "branches", name)) {
        mem_replace(&form->problem, *name ? "That name is taken." : "It needs a name.");
        return;
    }
    AUTO_FREE char *success = mem_printf("%s is ready", name);
    view_close(&form->dialog.view);
    json_t *args =
        json_pack("{ss ss ss? so sb ss? so}", "name", name, "from", form_value(form, TEMPLATE),
                  "network", form_change(form, NETWORK), "folder", record_pack_bytes(app->folder),
                  "no_repo", form_change(form, REPOSITORY) != NULL, "host", form_change(form, HOST),
                  "display", display_find());
    size_t isolation = form->rows[ISOLATION].chosen;
    if (isolation != AS_TEMPLATE)
        json_object_set_new(args, isolation == IN_VM ? "vm" : "gui", json_true());
    app_request(app, "branch.create", args, success);
    dashboard_select(app, name);
}

void dashboard_ask_new_branch(struct app *app, const char *template)
{
    struct form *form = form_open(app, "New branch", "create", create);
    AUTO_FREE char *name = dashboard_suggest_name(app);
    field_set(&form_add(form, "Name", NULL)->field, name, true);

    template = template ? template : config_default_template(app->paths, NULL);
    form_add_choice(form, "Template", template ? template : FIRST_TEMPLATE, "templates");
    form_add_choice(form, "Network", "the template's", "networks");
    STRV_ADD(&form_add(form, "Repository", NULL)->choices, "the checkout you started in, if any",
             "none");
    STRV_ADD(&form_add(form, "Isolation", NULL)->choices, "the template's",
             "a virtual machine: its own kernel", "less: it can use your display and microphone");
    const char *host = "local";
    config_read_text(app->paths, "default-host", &host, NULL);
    if (hosts_count(app))
        form_add_choice(form, "Host", host, "hosts");
}
