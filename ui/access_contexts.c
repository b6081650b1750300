/* The dashboard's keys for the selected branch's editor and ports. */
#include "ui/access.h"

#include "base/record.h"
#include "ui/dashboard.h"

static void open_editor(struct view *view, int argument UNUSED)
{
    editors_open(view->app, dashboard_branch(view->app));
}

static void open_ports(struct view *view, int argument UNUSED)
{
    ports_view_open(view->app, record_text(dashboard_branch(view->app), "name"));
}

static const struct context access_context = {
    "access", "Editors and ports",
    (const struct action[]){
        {"editor", "open it in VS Code, Zed or JetBrains Gateway", open_editor},
        {"ports", "list its ports; forward one, or grant it one of the host's", open_ports},
        {0},
    }};

const struct context *const access_contexts[] = {&access_context, &ports_context, NULL};
