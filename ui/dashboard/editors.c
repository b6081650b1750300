/* Opening a branch in an editor: which one, the warning, ssh's settings, and then the launch. */

#include "access/editor.h"
#include "access/ssh_config.h"
#include "ui/dashboard/dashboard.h"
#include "ui/widgets/dialog.h"

struct editor_choice {
    const char *branch, *folder, *editor;
};
CODEC(editor_choice, FIELD(branch), BYTES(folder), FIELD(editor));

struct editor_launch {
    struct app *app;
    struct editor_choice choice;
};

static void on_checked(void *user, json_t *result UNUSED, const struct error *failure)
{
    AUTO_FREE struct editor_launch *launch = user;
    AUTO_STRUCT(editor_choice) choice = launch->choice;
    const struct editor *editor = editor_find(choice.editor);
    struct editor_target target = {choice.branch, choice.folder};
    AUTO_ERROR struct error error = {0};
    if (!failure && editor_launch(editor, &target, &launch->app->loop, &error))
        app_say(launch->app, ROLE_GOOD, "Opening %s in %s", target.branch, editor->title);
    else
        dialog_error(launch->app, failure ? failure : &error);
}

static void check_branch(struct app *app, json_t *chosen, bool add_line)
{
    AUTO_ERROR struct error error = {0};
    if (add_line && !ssh_config_include(app->paths, true, &error)) {
        dialog_error(app, &error);
        return;
    }
    struct editor_launch *launch = mem_alloc(sizeof *launch);
    *launch = (struct editor_launch){app, editor_choice_read(chosen)};
    app_call(app, "ssh.check", PACK(branch_request, launch->choice.branch), on_checked, launch);
}

static void on_line_agreed(struct app *app, json_t *chosen, const char *answer UNUSED)
{
    check_branch(app, chosen, true);
}

static void offer_line(struct app *app, json_t *chosen)
{
    if (ssh_config_is_included(app->paths)) {
        free(ssh_config_write(app->paths, NULL));
        check_branch(app, chosen, false);
        return;
    }
    AUTO_FREE char *line = ssh_config_include_line(app->paths);
    AUTO_FREE char *question = mem_printf(
        "Editors find branches through one line at the top of ~/.ssh/config. Add it?\n\n%s", line);
    dialog_confirm(app, "Set up ssh", question, on_line_agreed, json_incref(chosen));
}

static void on_warning_accepted(struct app *app, json_t *chosen, const char *answer UNUSED)
{
    AUTO_ERROR struct error error = {0};
    if (editor_accept_warning(app->paths, &error))
        offer_line(app, chosen);
    else
        dialog_error(app, &error);
}

static void on_editor_picked(struct app *app, json_t *chosen, const char *name)
{
    json_object_update_new(chosen, PACK(editor_choice, .editor = name));
    AUTO_ERROR struct error error = {0};
    if (!editor_is_installed(editor_find(name), &error))
        dialog_error(app, &error);
    else if (editor_warning_accepted(app->paths))
        offer_line(app, chosen);
    else
        dialog_confirm(app, "This leaves the sandbox",
                       EDITOR_WARNING "\n\nOpen it, and do not ask again?", on_warning_accepted,
                       json_incref(chosen));
}

void editors_open(struct view *view, int argument UNUSED)
{
    const struct branch_listing *branch = dashboard_branch(view->app);
    const char *name = branch->info.name;
    AUTO_FREE char *title = mem_printf("Open %s in", name);
    struct picker *picker = dialog_pick(view->app, title, on_editor_picked,
                                        PACK(editor_choice, name, listing_folder(branch)));
    AUTO_STRV struct strv absent = {0};
    for (const struct editor *editor = editors; editor->name; editor++) {
        if (editor_is_installed(editor, NULL))
            picker_add(picker, editor->name, editor->title, NULL);
        else
            strv_add(&absent, editor->name);
    }
    for (size_t i = 0; i < absent.count; i++)
        picker_add(picker, absent.items[i], editor_find(absent.items[i])->title, "not installed");
}
