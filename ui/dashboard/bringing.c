#include "ui/dashboard/dashboard.h"

#include "base/text.h"
#include "review/results.h"
#include "ui/core/keyboard.h"
#include "ui/widgets/form.h"

#define DIRTY "Uncommitted"
#define INCLUDED "Ignored"

enum { NAMES_WIDTH = 34 };

static void add_note(struct form *form, const char *note)
{
    AUTO_FREE char *old = form->summary;
    form->summary = mem_printf("%s%s! %s", text_or(old, ""), old ? "\n" : "", note);
}

/* Only a list that can be read whole is approved here. */
static void offer_included(struct form *form, const struct included_files *files)
{
    AUTO_FREE char *names = strv_join(&files->names, ", ");
    if (files->approved || !files->names.count)
        return;
    if (text_width(names) > NAMES_WIDTH) {
        add_note(form, "the files that .worktreeinclude names stay behind until `coppice include` "
                       "approves them");
        return;
    }
    struct strv *choices = &form_add(form, INCLUDED, NULL)->choices;
    strv_printf(choices, "leave behind: %s", names);
    strv_printf(choices, "approve and copy: %s", names);
}

static void on_preview(void *user, json_t *result, const struct error *error UNUSED)
{
    struct form *form = user;
    struct dashboard *dashboard = dashboard_of(form->dialog.view.app);
    if (--dashboard->surveying) /* another project has been chosen since */
        return;
    PARSED(checkout_preview, preview, result);
    AUTO_FREE char *dirty = results_describe_dirty(&preview);
    if (dirty) {
        struct strv *choices = &form_add(form, DIRTY, NULL)->choices;
        strv_printf(choices, "bring: %s", dirty);
        strv_printf(choices, "leave behind: %s", dirty);
    }
    offer_included(form, &preview.included);
    EACH (note, preview.lacking.items, preview.lacking.count)
        add_note(form, *note);
    included_files_free(&dashboard->included);
    dashboard->included = included_files_copy(&preview.included);
    mem_replace(&form->problem, NULL);
    keyboard_release(form->dialog.view.app);
}

static void survey(struct form *form)
{
    struct app *app = form->dialog.view.app;
    dashboard_of(app)->surveying++;
    keyboard_hold(app);
    app_call(app, "review.preview", PACK(checkout_request, app->folder), on_preview, form);
}

static void on_chosen(struct form *form)
{
    struct dashboard *dashboard = dashboard_of(form->dialog.view.app);
    if (!projects_follow_form(form))
        return;
    form_truncate(form, form->current + 1);
    char *notes = form->summary ? strstr(form->summary, "! ") : NULL;
    if (notes == form->summary)
        mem_replace(&form->summary, NULL);
    else if (notes)
        notes[-1] = '\0';
    if (dashboard->on_project)
        dashboard->on_project(form);
    survey(form);
}

void bringing_offer(struct form *form, void (*on_project)(struct form *form))
{
    struct dashboard *dashboard = dashboard_of(form->dialog.view.app);
    dashboard->surveying = 0;
    dashboard->on_project = on_project;
    form->chosen = on_chosen;
    projects_offer(form);
    survey(form);
}

bool bringing_read(struct form *form, struct create_request *args)
{
    const struct dashboard *dashboard = dashboard_of(form->dialog.view.app);
    size_t dirty = form_find(form, DIRTY);
    if (dashboard->surveying) {
        mem_replace(&form->problem, "Still reading the checkout...");
        return false;
    }
    if (args->no_repo || listing_branch(&form->dialog.view.app->state, args->from)->json)
        return true;
    args->dirty = dirty < form->count && !form_change(form, dirty);
    args->include =
        form_change(form, form_find(form, INCLUDED)) ? dashboard->included.digest : NULL;
    return true;
}
