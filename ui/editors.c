/* Opening a branch in an editor: which one, the warning, ssh's settings, and then the launch. */
#include "ui/access.h"

#include "access/editor.h"
#include "access/ssh_config.h"
#include "base/record.h"
#include "ui/dialog.h"

struct launch {
    struct app *app;
    json_t *wish; /* branch, folder and editor */
};

static void on_checked(void *user, json_t *result UNUSED, const struct error *failure)
{
    AUTO_FREE struct launch *launch = user;
    json_auto_t *wish = launch->wish;
    const struct editor *editor = editor_find(record_text(wish, "editor"));
    struct editor_target target = {record_text(wish, "branch"), record_text(wish, "folder")};
    AUTO_ERROR struct error error = {0};
    if (!failure && editor_launch(editor, &target, &launch->app->loop, &error))
        app_say(launch->app, ROLE_GOOD, "Opening %s in %s", target.branch, editor->title);
    else
        dialog_error(launch->app, failure ? failure : &error);
}

static void check_branch(struct app *app, json_t *wish, bool add_line)
{
    AUTO_ERROR struct error error = {0};
    if (add_line && !ssh_config_include(app->paths, true, &error)) {
        dialog_error(app, &error);
        return;
    }
    struct launch *launch = mem_alloc(sizeof *launch);
    *launch = (struct launch){app, json_incref(wish)};
    app_call(app, "ssh.check", json_pack("{ss}", "branch", record_text(wish, "branch")), on_checked,
             launch);
}

static void on_line_agreed(struct app *app, json_t *wish, const char *answer UNUSED)
{
    check_branch(app, wish, true);
}

static void offer_line(struct app *app, json_t *wish)
{
    if (ssh_config_is_included(app->paths)) {
        free(ssh_config_write(app->paths, NULL));
        check_branch(app, wish, false);
        return;
    }
    AUTO_FREE char *line = ssh_config_include_line(app->paths);
    AUTO_FREE char *question = mem_printf(
        "Editors find branches through one line at the top of ~/.ssh/config. Add it?\n\n%s", line);
    dialog_confirm(app, "Set up ssh", question, on_line_agreed, json_incref(wish));
}

static void on_warning_accepted(struct app *app, json_t *wish, const char *answer UNUSED)
{
    AUTO_ERROR struct error error = {0};
    if (editor_accept_warning(app->paths, &error))
        offer_line(app, wish);
    else
        dialog_error(app, &error);
}

static void on_editor_picked(struct app *app, json_t *wish, const char *name)
{
    json_object_set_new(wish, "editor", json_string(name));
    AUTO_ERROR struct error error = {0};
    if (!editor_is_installed(editor_find(name), &error))
        dialog_error(app, &error);
    else if (editor_warning_accepted(app->paths))
        offer_line(app, wish);
    else
        dialog_confirm(app, "This leaves the sandbox",
                       EDITOR_WARNING "\n\nOpen it, and do not ask again?", on_warning_accepted,
                       json_incref(wish));
}

void editors_open(struct app *app, const json_t *branch)
{
    const char *name = record_text(branch, "name");
    AUTO_FREE char *title = mem_printf("Open %s in", name);
    struct picker *picker =
        dialog_pick(app, title, on_editor_picked,
                    json_pack("{ss ss}", "branch", name, "folder", editor_usual_folder(branch)));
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
