/* The dialog for a new branch. Enter alone gives a sensible one. */
#include "ui/dashboard.h"

#include "base/config.h"
#include "base/display.h"
#include "base/record.h"
#include "base/text.h"
#include "ui/dialog.h"
#include "ui/hosts.h"

#include <ctype.h>

enum { WIDTH = 64, LABEL_WIDTH = 12 };
enum row { ROW_NAME, ROW_TEMPLATE, ROW_NETWORK, ROW_REPOSITORY, ROW_ISOLATION, ROW_HOST, ROWS };
enum isolation_choice { AS_TEMPLATE, IN_VM, WITH_DISPLAY };

struct form {
    struct dialog dialog;
    enum row row, rows; /* the focused one, and how many show */
    struct field name;
    struct strv choices[ROWS];
    size_t chosen[ROWS];
    char *problem;
};

static char *suggest_name(const struct app *app)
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

static void form_draw(struct view *view, struct canvas canvas)
{
    static const char *const labels[ROWS] = {"Name",       "Template",  "Network",
                                             "Repository", "Isolation", "Host"};
    const struct form *form = (struct form *)view;
    struct canvas box = draw_box(canvas, "New branch", true);
    box = draw_part(box, 1, 0, box.cols - 2, box.rows);
    for (enum row row = 0; row < form->rows; row++) {
        bool focused = row == form->row;
        struct canvas value = draw_part(box, LABEL_WIDTH, row, box.cols, 1);
        draw_text(box, 0, row, focused ? ROLE_HEADING : ROLE_MUTED, labels[row]);
        if (row == ROW_NAME)
            field_draw(&form->name, value, focused);
        else
            draw_printf(focused ? draw_backdrop(value, ROLE_CURRENT) : value, 0, 0, ROLE_TEXT,
                        "%s%s%s", focused ? "‹ " : "",
                        strv_list(&form->choices[row])[form->chosen[row]], focused ? " ›" : "");
    }
    draw_text(box, 0, form->rows, ROLE_BAD, form->problem);
    dialog_draw_keys(&form->dialog, box, &form_context, "create", NULL);
}

static void form_size(struct view *view, int *cols, int *rows)
{
    *cols = MIN(*cols, WIDTH);
    *rows = (int)((struct form *)view)->rows + 4;
}

static void create(struct form *form)
{
    struct app *app = form->dialog.view.app;
    const char *name = buf_text(&form->name.text);
    if (!*name || app_named(app, "branches", name)) {
        mem_replace(&form->problem, *name ? "That name is taken." : "It needs a name.");
        return;
    }
    size_t network = form->chosen[ROW_NETWORK];
    AUTO_FREE char *success = mem_printf("%s is ready", name);
    view_close(&form->dialog.view);
    json_t *args =
        json_pack("{ss ss ss? so sb}", "name", name, "from",
                  form->choices[ROW_TEMPLATE].items[form->chosen[ROW_TEMPLATE]], "network",
                  network ? form->choices[ROW_NETWORK].items[network] : NULL, "folder",
                  record_pack_bytes(app->folder), "no_repo", form->chosen[ROW_REPOSITORY] != 0);
    json_object_set_new(args, "host",
                        json_string(form->choices[ROW_HOST].items[form->chosen[ROW_HOST]]));
    json_object_set_new(args, "display", display_find());
    if (form->chosen[ROW_ISOLATION] != AS_TEMPLATE)
        json_object_set_new(args, form->chosen[ROW_ISOLATION] == IN_VM ? "vm" : "gui", json_true());
    app_request(app, "branch.create", args, success);
    dashboard_select(app, name);
}

static void form_answer(struct dialog *dialog, enum answer answer)
{
    struct form *form = (struct form *)dialog;
    if (answer == ANSWER_ACCEPT)
        create(form);
    else if (answer == ANSWER_CANCEL)
        view_close(&dialog->view);
    else if (answer != ANSWER_ALTERNATE)
        form->row = (form->row + (answer == ANSWER_NEXT ? 1 : form->rows - 1)) % form->rows;
}

static void form_input(struct view *view, const struct input_event *event)
{
    struct form *form = (struct form *)view;
    if (form->row == ROW_NAME) {
        field_input(&form->name, view->app, event);
        mem_replace(&form->problem, NULL);
        return;
    }
    const char *action = event->kind == INPUT_KEY
                             ? keymap_action(view->app->keymap, list_context.name, event->key)
                             : NULL;
    size_t count = form->choices[form->row].count;
    if (text_equal(action, "left") || text_equal(action, "right"))
        form->chosen[form->row] =
            (form->chosen[form->row] + (text_equal(action, "left") ? count - 1 : 1)) % count;
}

static void form_contexts(struct view *view UNUSED, const struct context **contexts)
{
    contexts[0] = &form_context;
}

static void form_free(struct view *view)
{
    struct form *form = (struct form *)view;
    for (enum row row = 0; row < ROWS; row++)
        strv_free(&form->choices[row]);
    buf_free(&form->name.text);
    free(form->problem);
}

/* The names in one of the state's lists, after `first`, which may be NULL. */
static void offer(struct form *form, enum row row, const char *first, const char *list)
{
    struct strv *choices = &form->choices[row];
    strv_add(choices, first ? first : FIRST_TEMPLATE);
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(form->dialog.view.app->state, list), i, item)
        if (!strv_contains(choices, record_text(item, "name")))
            strv_add(choices, record_text(item, "name"));
}

void dashboard_ask_new_branch(struct app *app, const char *template)
{
    static const struct view_ops ops = {.draw = form_draw,
                                        .contexts = form_contexts,
                                        .input = form_input,
                                        .size = form_size,
                                        .free = form_free};
    struct form *form = view_push(app, &ops, sizeof *form);
    form->dialog.answer = form_answer;
    AUTO_FREE char *name = suggest_name(app);
    field_set(&form->name, name, true);
    AUTO_YAML struct yaml_tree *config = config_load(app->paths, NULL, NULL);
    const char *host = "local";
    yaml_read_text(config_get(config, "default-host"), &host, NULL);
    offer(form, ROW_TEMPLATE, template ? template : config_default_template(config, NULL),
          "templates");
    offer(form, ROW_HOST, host, "hosts");
    form->rows = hosts_count(app) ? ROWS : ROW_HOST;
    strv_add(&form->choices[ROW_NETWORK], "the template's");
    record_unpack_list(json_object_get(app->state, "networks"), &form->choices[ROW_NETWORK]);
    STRV_ADD(&form->choices[ROW_REPOSITORY], "the checkout you started in, if any", "none");
    STRV_ADD(&form->choices[ROW_ISOLATION], "the template's", "a virtual machine: its own kernel",
             "less: it can use your display and microphone");
}
