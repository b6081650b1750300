#include "ui/help/help.h"

#include "base/text.h"
#include "ui/core/keyboard.h"
#include "ui/jobs/jobs.h"
#include "ui/widgets/dialog.h"
#include "ui/widgets/pager.h"

enum { KEYS_WIDTH = 24, KEYS_SHOWN = 3 };

static char *keys_of(const struct app *app, const struct context *context,
                     const struct action *action, size_t most)
{
    struct buf keys = {0};
    struct key key;
    for (size_t i = 0; i < most && keymap_key(app->keymap, context->name, action->name, i, &key);
         i++) {
        buf_add_text(&keys, i ? " " : "");
        key_format(key, &keys);
    }
    return buf_take(&keys);
}

/* The top view's contexts, and then those that apply everywhere. Returns how many. */
static size_t reachable(struct app *app, const struct context *contexts[VIEW_MAX_CONTEXTS + 3])
{
    keyboard_contexts(app, contexts);
    size_t count = 0;
    bool has_global = false;
    for (; contexts[count]; count++)
        has_global |= contexts[count] == &global_context;
    contexts[count++] = context_find("prefix");
    if (!has_global)
        contexts[count++] = &global_context;
    return count;
}

static void add_help(struct pager *pager, const struct context *context)
{
    const struct app *app = pager->view.app;
    AUTO_FREE char *prefix = keys_of(app, &root_context, root_context.actions, KEYS_SHOWN);
    AUTO_FREE char *title = context == context_find("prefix")
                                ? mem_printf(" %s (%s)", context->title, prefix)
                                : mem_printf(" %s", context->title);
    pager_add_lines(pager, ROLE_HEADING, title);
    for (const struct action *action = context->actions; action->name; action++) {
        AUTO_FREE char *keys = keys_of(app, context, action, KEYS_SHOWN);
        AUTO_FREE char *line = mem_printf("   %-*s %s", KEYS_WIDTH, keys, action->label);
        if (*keys)
            pager_add(pager, ROLE_TEXT, line, strlen(line))->key_width = 3 + (int)strlen(keys);
    }
    pager_add_lines(pager, ROLE_TEXT, "\n");
}

void help_open(struct view *view, int argument UNUSED)
{
    struct app *app = view->app;
    const struct context *contexts[VIEW_MAX_CONTEXTS + 3];
    size_t count = reachable(app, contexts);
    struct pager *pager = pager_open(app, "Keys");
    if (view == app->mux) {
        const struct context *for_panes[] = {
            context_find("prefix"), context_find("pane"), context_find("copy"),
            context_find(app->emacs_keys ? "copy-emacs" : "copy-vi")};
        memcpy(contexts, for_panes, sizeof for_panes);
        count = COUNT(for_panes);
    }
    if (view->ops->explain)
        pager_add_lines(pager, ROLE_MUTED,
                        " What the list's words and marks mean is at the end.\n\n");
    for (size_t i = 0; i < count; i++)
        add_help(pager, contexts[i]);
    if (view->ops->explain)
        view->ops->explain(pager);
}

static void run_picked(struct app *app, json_t *data UNUSED, const char *value)
{
    AUTO_FREE char *name = mem_strndup(value, strcspn(value, " "));
    const struct context *contexts[VIEW_MAX_CONTEXTS + 3];
    size_t count = reachable(app, contexts); /* they may have changed behind the palette */
    for (size_t i = 0; i < count; i++)
        for (const struct action *action = contexts[i]->actions; action->name; action++)
            if (text_equal(contexts[i]->name, name) &&
                text_equal(action->name, value + strlen(name) + 1))
                action->run(app_top(app), action->argument);
}

/* Whether a later context has the first one's actions, and so may have keys for them. */
static bool comes_again(const struct context *const *contexts, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (contexts[i]->actions == contexts[0]->actions)
            return true;
    return false;
}

void help_open_palette(struct view *view, int argument UNUSED)
{
    struct app *app = view->app;
    const struct context *contexts[VIEW_MAX_CONTEXTS + 3];
    size_t count = reachable(app, contexts);
    struct picker *picker = dialog_pick(app, "Commands", run_picked, NULL);
    AUTO_FREE char *prefix = context_key_name(app, root_context.name, "prefix");
    AUTO_STRV struct strv listed = {0};
    for (size_t i = 0; i < count; i++) {
        bool keys_apply = contexts[i] != &global_context || view != app->mux;
        for (const struct action *action = contexts[i]->actions; action->name; action++) {
            AUTO_FREE char *key = keys_of(app, contexts[i], action, keys_apply);
            if (strv_contains(&listed, action->label) ||
                (!*key && comes_again(contexts + i, count - i)))
                continue;
            strv_add(&listed, action->label);
            AUTO_FREE char *keys = contexts[i] == context_find("prefix") && *key
                                       ? mem_printf("%s %s", prefix, key)
                                       : mem_strdup(key);
            AUTO_FREE char *value = mem_printf("%s %s", contexts[i]->name, action->name);
            AUTO_FREE char *label = mem_printf("%s: %s", action->name, action->label);
            picker_add(picker, value, label, keys);
        }
    }
}

/* Not dialog_error(): the file and line must be readable over a pane too. */
static bool reload(struct app *app)
{
    AUTO_ERROR struct error error = {0};
    if (app_load_settings(app, &error))
        return true;
    AUTO_FREE char *text = mem_printf("%s\n\n%s%sThe settings stay as they were.", error.message,
                                      text_or(error.remedy, ""), error.remedy ? " " : "");
    dialog_message(app, "Cannot load the settings", text);
    return false;
}

void help_reload(struct view *view, int argument UNUSED)
{
    mem_replace(&view->app->message, NULL);
    if (reload(view->app) && !view->app->message)
        app_say(view->app, ROLE_GOOD, "Reloaded the theme and the keymap");
}

static void try_setting(struct app *app, json_t *is_theme, const char *name)
{
    char **slot = json_is_true(is_theme) ? &app->theme_name : &app->keymap_name;
    AUTO_FREE char *before = mem_strdup(*slot);
    mem_replace(slot, name);
    if (reload(app))
        app_say(app, ROLE_GOOD, "To keep it, put \"%s: %s\" in config.yaml",
                json_is_true(is_theme) ? "theme" : "keymap", name);
    else
        mem_replace(slot, before);
}

static void pick_setting(struct view *view, int is_theme)
{
    AUTO_STRV struct strv names = {0};
    (is_theme ? theme_names : keymap_names)(view->app->paths->config, &names);
    struct picker *picker =
        dialog_pick(view->app, is_theme ? "Theme" : "Keymap", try_setting, json_boolean(is_theme));
    for (size_t i = 0; i < names.count; i++)
        picker_add(picker, names.items[i], names.items[i], NULL);
}

static void refresh(struct view *view, int argument UNUSED)
{
    app_refresh(view->app);
}

const struct context global_context = {
    "global", "Anywhere but in a pane",
    (const struct action[]){{"jobs", "show the jobs and their logs", jobs_open},
                            {"theme", "try another theme", pick_setting, true},
                            {"keymap", "try another keymap", pick_setting, false},
                            {"reload", "reload the theme and the keymap", help_reload},
                            {"redraw", "paint the screen anew", refresh},
                            {"commands", "find any command", help_open_palette, 0, ACTION_HINT},
                            {"help", "list the keys", help_open, 0, ACTION_HINT},
                            {0}}};
