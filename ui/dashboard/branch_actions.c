/* The dashboard's keys for the selected branch. */
#include "base/name.h"
#include "base/record.h"
#include "base/text.h"
#include "lifecycle/checkpoint.h"
#include "lifecycle/messages.h"
#include "ui/dashboard/dashboard.h"
#include "ui/mux/mux.h"
#include "ui/network/network.h"
#include "ui/network/parked.h"
#include "ui/ports/ports.h"
#include "ui/review/question.h"
#include "ui/review/review.h"
#include "ui/timeline/timeline.h"

static const char *selected(const struct view *view)
{
    return text_or(dashboard_branch(view->app)->info.name, "");
}

static void open_shell(struct view *view, int another)
{
    if (*selected(view))
        mux_open(view->app, LIST(selected(view)), another);
}

static void mark(struct view *view, int argument UNUSED)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    const char *name = dashboard_branch(view->app)->info.name;
    if (name && !strv_contains(&dashboard->marked, name))
        strv_add(&dashboard->marked, name);
    else
        strv_remove(&dashboard->marked, name);
    view->ops->move(view, MOTION_DOWN);
}

static void tile(struct view *view, int argument UNUSED)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    AUTO_STRV struct strv names = strv_copy(strv_list(&dashboard->marked));
    EACH (name, dashboard->rows.names.items,
          dashboard->marked.count ? 0 : dashboard->rows.names.count)
        if (listing_branch(&view->app->state, *name)->info.status == STATUS_RUNNING)
            strv_add(&names, *name);
    strv_free(&dashboard->marked);
    if (names.count)
        mux_tile(view->app, strv_list(&names));
}

static void stop_branches(struct app *app, json_t *names, const char *answer UNUSED)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        dialog_request(app, "branch.stop",
                       PACK(branch_request, json_string_value(json_array_get(names, i))), NULL);
}

static void start_or_stop(struct view *view, int argument UNUSED)
{
    AUTO_STRV struct strv names = {0};
    dashboard_chosen(view->app, &names);
    bool started = false;
    EACH (name, names.items, names.count) {
        if (listing_branch(&view->app->state, *name)->info.status == STATUS_STOPPED) {
            dialog_request(view->app, "branch.start", PACK(branch_request, *name), NULL);
            started = true;
        }
    }
    AUTO_FREE char *listed = strv_join(&names, ", ");
    AUTO_FREE char *question = mem_printf("Shut %s down? Programs end; files stay.", listed);
    if (names.count && !started)
        dialog_confirm(view->app, "Stop", question, stop_branches,
                       record_pack_list(strv_list(&names)));
}

const struct context branches_context = {
    "branches", "The selected branch",
    (const struct action[]){
        {"shell", "go to its pane, or open a shell", open_shell, false, ACTION_HINT, "open"},
        {"new-shell", "open another shell in a new tab", open_shell, true},
        {"mark", "mark it, or unmark it", mark},
        {"tile", "tile the marked branches, or all that run", tile},
        {"start-stop", "start or stop it, or those marked", start_or_stop},
        {0}}};

static void diff(struct view *view, int of_system)
{
    if (of_system)
        review_show_system(view->app, selected(view), NULL);
    else
        review_open(view->app, selected(view));
}

static void open_timeline(struct view *view, int argument UNUSED)
{
    timeline_open(view->app, selected(view));
}

static void pause_one(struct app *app, const char *name)
{
    bool paused = listing_branch(&app->state, name)->info.status == STATUS_PAUSED;
    dialog_request(app, paused ? "branch.resume" : "branch.pause", PACK(branch_request, name),
                   NULL);
}

enum { FETCH, PUSH, REBASE, PAUSE };

static void for_chosen(struct view *view, int which)
{
    static void (*const actions[])(struct app *, const char *) = {review_fetch, review_push,
                                                                  review_rebase, pause_one};
    AUTO_STRV struct strv names = {0};
    dashboard_chosen(view->app, &names);
    for (size_t i = 0; i < names.count; i++)
        actions[which](view->app, names.items[i]);
}

static void check(struct view *view, int asks)
{
    AUTO_STRV struct strv names = {0};
    dashboard_chosen(view->app, &names);
    review_check(view->app, &names, asks);
}

static void propose(struct view *view, int only_comments)
{
    (only_comments ? review_pr_comments : review_pr)(view->app, selected(view));
}

static void on_restart_confirmed(struct app *app, json_t *name, const char *answer UNUSED)
{
    AUTO_FREE char *success = mem_printf("Restarted %s", json_string_value(name));
    dialog_request(app, "branch.restart", PACK(branch_request, json_string_value(name)), success);
}

static void restart(struct view *view, int argument UNUSED)
{
    AUTO_FREE char *question =
        mem_printf("End the processes in %s and start it again?", selected(view));
    dialog_confirm(view->app, "Restart", question, on_restart_confirmed,
                   json_string(selected(view)));
}

static void destroy(struct view *view, int argument UNUSED)
{
    AUTO_STRV struct strv names = {0};
    dashboard_chosen(view->app, &names);
    question_destroy(view->app, &names);
}

static void on_renamed(struct app *app, json_t *branch, const char *typed)
{
    AUTO_FREE char *name = name_tidy(typed);
    AUTO_FREE char *success = mem_printf("Renamed it to %s", name);
    dialog_request(app, "branch.rename", PACK(rename_request, json_string_value(branch), name),
                   success);
}

static void make_copy(struct app *app, json_t *args, const char *answer UNUSED)
{
    PARSED(create_request, copy, args);
    AUTO_FREE char *success = mem_printf("Created %s", copy.name);
    dialog_request(app, "branch.create", json_incref(args), success);
    dashboard_select(app, copy.name);
}

static void make_updated_copy(struct app *app, json_t *args, const char *answer)
{
    json_object_update_new(args, PACK(create_request, .update = true));
    make_copy(app, args, answer);
}

static void on_copy_named(struct app *app, json_t *branch, const char *typed)
{
    const char *source = json_string_value(branch);
    long behind = (long)listing_branch(&app->state, source)->standing.behind.value;
    AUTO_FREE char *name = name_tidy(typed);
    json_auto_t *args =
        PACK(create_request, name, source, .typed_name = text_equal(name, typed) ? NULL : typed);
    AUTO_FREE char *question =
        mem_printf("%s is %ld commit%s behind the checkout. Bring the copy up to it?", source,
                   behind, text_plural(behind));
    if (behind)
        dialog_ask(app, "Copy", question, (struct reply){"yes", make_updated_copy},
                   (struct reply){"copy it as it is", make_copy}, json_incref(args));
    else
        make_copy(app, args, NULL);
}

static void on_labelled(struct app *app, json_t *branch, const char *label)
{
    AUTO_FREE char *success = mem_printf("Took the checkpoint %s", label);
    dialog_request(app, "branch.checkpoint",
                   PACK(checkpoint_request, json_string_value(branch), *label ? label : NULL),
                   success);
}

enum { RENAME, COPY, CHECKPOINT };

static void ask_word(struct view *view, int which)
{
    static const char *const titles[] = {"Rename it to", "Name the copy",
                                         "Label the checkpoint, or leave this empty"};
    static dialog_fn *const answers[] = {on_renamed, on_copy_named, on_labelled};
    AUTO_FREE char *suggestion = mem_printf("%s%s", selected(view), which == COPY ? "-2" : "");
    dialog_prompt(view->app, titles[which], which == CHECKPOINT ? NULL : suggestion, answers[which],
                  json_string(selected(view)));
}

static void on_checkpoint_picked(struct app *app, json_t *name, const char *label)
{
    AUTO_STRV struct strv names = STRV_OF(json_string_value(name));
    AUTO_FREE char *question = mem_printf("End the processes in %s and return all its files to %s?",
                                          names.items[0], label);
    question_loss(app, &names,
                  (struct loss){"Roll back", question, "branch.rollback", "Rolled back", label});
}

/* The list may arrive after the user has gone elsewhere, and must not take their keys then. */
static bool may_offer(struct app *app, size_t count, const struct error *error, const char *none)
{
    if (!dialog_error(app, error) && !count)
        app_say(app, ROLE_MUTED, "%s", none);
    return count && app_top(app) == app->dashboard;
}

static void on_checkpoints(void *app, json_t *result, const struct error *error)
{
    const json_t *list = json_object_get(result, "checkpoints");
    if (!may_offer(app, json_array_size(list), error, "It has no checkpoint"))
        return;
    struct picker *picker = dialog_pick(app, "Roll back to", on_checkpoint_picked,
                                        json_incref(json_object_get(result, "branch")));
    for (size_t i = json_array_size(list); i-- > 0;) {
        PARSED(checkpoint, taken, json_array_get(list, i));
        picker_add(picker, taken.label, taken.label, taken.created);
    }
}

static void roll_back(struct view *view, int argument UNUSED)
{
    app_call(view->app, "branch.checkpoints", PACK(branch_request, selected(view)), on_checkpoints,
             view->app);
}

static void on_saved_picked(struct app *app, json_t *data UNUSED, const char *name)
{
    review_open(app, name);
}

static void on_saved(void *app, json_t *result, const struct error *error)
{
    PARSED(saved_list, list, result);
    size_t count = 0;
    EACH (item, list.saved, list.count)
        count += item->reviewable;
    if (!may_offer(app, count, error, "No work is saved from destroyed branches"))
        return;
    struct picker *picker = dialog_pick(app, "Saved work", on_saved_picked, NULL);
    EACH (item, list.saved, list.count)
        if (item->reviewable)
            picker_add(picker, item->name, item->name, text_or(item->unfetched, item->saved));
}

static void open_saved(struct view *view, int argument UNUSED)
{
    app_call(view->app, "review.saved", NULL, on_saved, view->app);
}

const struct context work_context = {
    "work", "The branch's work",
    (const struct action[]){
        {"diff", "review its work", diff, false, ACTION_HINT, "review"},
        {"fetch", "fetch its work into the checkout", for_chosen, FETCH},
        {"destroy", "destroy it, saving its work", destroy, 0, ACTION_HINT},
        {"timeline", "see its agent's turns; rewind to one, or fork from it", open_timeline},
        {"system-diff", "see what it changed outside the repositories", diff, true},
        {"push", "push the checkout's newer commits into it", for_chosen, PUSH},
        {"rebase", "the same, but put its commits on top of them", for_chosen, REBASE},
        {"check", "check it, or the marked ones together, in a fresh branch", check, false},
        {"check-with", "the same, with another test command", check, true},
        {"pull-request", "open or update its pull request", propose, false},
        {"pr-comments", "read that one's comments, and send them to the agent", propose, true},
        {"pause", "pause or resume it", for_chosen, PAUSE},
        {"restart", "restart it", restart},
        {"rename", "rename it", ask_word, RENAME},
        {"copy", "make a branch from it", ask_word, COPY},
        {"checkpoint", "take a checkpoint of all its files", ask_word, CHECKPOINT},
        {"rollback", "roll it back to a checkpoint", roll_back},
        {"saved", "review work saved from destroyed branches", open_saved},
        {0}}};

static void open_view(struct view *view, int of_ports)
{
    (of_ports ? ports_show : network_open)(view->app, selected(view));
}

/* Parked requests come first, as they expire. The first is selected there, and the keys for it are
 * in the hint bar. */
static void open_held(struct view *view, int argument UNUSED)
{
    const struct branch_listing *branch = dashboard_branch(view->app);
    if (parked_count(view->app)) {
        parked_open(view->app, branch->info.name);
        return;
    }
    EACH (other, view->app->state.branches, view->app->state.branch_count)
        branch = branch->net.held.value ? branch : other;
    if (branch->net.held.value)
        network_open(view->app, branch->info.name);
    else
        app_say(view->app, ROLE_TEXT, "Nothing is held");
}

const struct context egress_context = {
    "egress", "Network",
    (const struct action[]){
        {"network", "show the branch's network log", open_view, false, ACTION_HINT},
        {"held", "decide on parked requests and held hosts, of any branch", open_held},
        {0}}};

const struct context access_context = {
    "access", "Editors and ports",
    (const struct action[]){
        {"editor", "open it in VS Code, Zed or JetBrains Gateway", editors_open},
        {"ports", "list its ports; forward one, or grant it one of the host's", open_view, true},
        {0}}};
