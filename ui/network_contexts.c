/* The key contexts for the network. */
#include "base/record.h"
#include "ui/dashboard.h"
#include "ui/network_view.h"

static void open_network(struct view *view, int argument UNUSED)
{
    network_view_open(view->app, record_text(dashboard_branch(view->app), "name"));
}

/* The first held host is selected there, and the keys for it are in the hint bar. */
static void open_held(struct view *view, int argument UNUSED)
{
    const json_t *branch = dashboard_branch(view->app);
    const json_t *branches = json_object_get(view->app->state, "branches");
    for (size_t i = 0; !record_int(branch, "held") && i < json_array_size(branches); i++)
        branch = json_array_get(branches, i);
    if (record_int(branch, "held"))
        network_view_open(view->app, record_text(branch, "name"));
    else
        app_say(view->app, ROLE_TEXT, "Nothing is held");
}

static const struct context egress_context = {
    "egress", "Network",
    (const struct action[]){
        {"network", "show the branch's network log", open_network, 0, ACTION_HINT},
        {"held", "decide on held hosts, here or in another branch", open_held},
        {0},
    }};

const struct context *const network_contexts[] = {&egress_context, &network_context, NULL};
