/* Offering `coppice setup`, which runs in a pane on the host, once for each project. */
#include "ui/dashboard/dashboard.h"

#include "setup/messages.h"
#include "ui/mux/mux.h"
#include "ui/widgets/dialog.h"

static void run(struct app *app, json_t *data UNUSED, const char *answer UNUSED)
{
    mux_run_on_host(app, LIST(app->paths->self, "setup"));
}

void setup_run(struct view *view, int argument UNUSED)
{
    run(view->app, NULL, NULL);
}

static void on_offer(void *user, json_t *result, const struct error *error UNUSED)
{
    struct app *app = user;
    PARSED(offer_result, offer, result);
    if (!offer.evidence)
        return;
    AUTO_FREE char *text = mem_printf(
        "This project has %s. Coppice can give its branches the tools and dependencies that it "
        "needs, installed once. You see the plan first.\n\nIt will not ask again: `coppice setup` "
        "does the same at any time.",
        offer.evidence);
    if (app_top(app) == app->dashboard)
        dialog_ask(app, "Set up this project?", text, (struct reply){"show the plan", run},
                   NO_REPLY, NULL);
    else
        app_say(app, ROLE_WARNING,
                "`coppice setup` gives this project's branches their dependencies");
}

void setup_offer(struct app *app)
{
    app_call(app, "setup.offer", PACK(offer_request, app->folder, .once = true), on_offer, app);
}
