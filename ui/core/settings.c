/* Loading the theme, the keymap and the dashboard's keys in config.yaml. */
#include "ui/core/settings.h"

#include "base/config.h"
#include "base/finding.h"
#include "base/text.h"
#include "notify/way.h"
#include "ui/core/app.h"

const struct context *context_find(const char *name)
{
    const struct context *context;
    for (size_t i = 0; (context = ui_contexts[i]) && !text_equal(context->name, name);)
        i++;
    return context;
}

char *context_key_name(const struct app *app, const char *context, const char *action)
{
    struct buf name = {0};
    struct key key;
    if (keymap_key(app->keymap, context, action, 0, &key))
        key_format(key, &name);
    return buf_take(&name);
}

static void add_names(const char *name, struct strv *names)
{
    const struct context *context = name ? context_find(name) : NULL;
    for (size_t i = 0; !name && ui_contexts[i]; i++)
        strv_add(names, ui_contexts[i]->name);
    for (const struct action *action = context ? context->actions : NULL; action && action->name;
         action++)
        strv_add(names, action->name);
}

/* Without colours to show, any other theme would hide the cursor row. */
static const char *usual_theme(const struct app *app, bool *forced)
{
    const char *no_color = getenv("NO_COLOR");
    enum colour_depth depth = app->tty.abilities.depth;
    *forced = depth == DEPTH_NONE;
    return *forced || (no_color && *no_color) ? "monochrome"
           : depth < DEPTH_256                ? "terminal"
                                              : "dark";
}

static bool load(struct app *app, const char *config_dir, const char *theme_name,
                 const char *keymap_name, struct error *error)
{
    struct theme theme;
    struct keymap *keymap = theme_load(&theme, config_dir, theme_name, error)
                                ? keymap_load(config_dir, keymap_name, add_names, error)
                                : NULL;
    if (!keymap)
        return false;
    if (app->tty.abilities.depth >= DEPTH_256)
        theme_tint(&theme, app->tty.abilities.depth == DEPTH_256);
    keymap_free(app->keymap);
    app->keymap = keymap;
    app->theme = theme;
    app_redraw(app);
    return true;
}

bool app_load_settings(struct app *app, struct error *error)
{
    bool forced;
    const char *usual = usual_theme(app, &forced), *theme = usual, *keymap = "default";
    const char *editor = getenv("VISUAL") ? getenv("VISUAL") : getenv("EDITOR");
    int copy_keys = editor && strstr(editor, "emacs");
    if (!config_read_text(app->paths, "theme", &theme, error) ||
        !config_read_text(app->paths, "keymap", &keymap, error) ||
        !yaml_read_choice(config_read_or_log(app->paths, "copy-keys"), LIST("vi", "emacs"),
                          &copy_keys, error) ||
        !notify_check(app->paths, error) ||
        !load(app, app->paths->config,
              app->theme_name ? app->theme_name
              : forced        ? usual
                              : theme,
              app->keymap_name ? app->keymap_name : keymap, error))
        return false;
    app->emacs_keys = copy_keys;
    app_check_config(app);
    return true;
}

static void check_kind(const struct paths *paths, bool is_theme, json_t *findings)
{
    const char *kind = is_theme ? "theme" : "keymap", *chosen = is_theme ? "dark" : "default";
    AUTO_STRV struct strv names = {0};
    AUTO_ERROR struct error error = {0};
    if (!config_read_text(paths, kind, &chosen, &error)) {
        finding_add(findings, kind, NULL, FINDING_WARN, &error);
        return;
    }
    strv_add(&names, chosen);
    (is_theme ? theme_names : keymap_names)(paths->config, &names);
    AUTO_STRV struct strv told = {0};
    for (size_t i = 0; i < names.count; i++) {
        error_clear(&error);
        if (is_theme)
            theme_load(&(struct theme){0}, paths->config, names.items[i], &error);
        else
            keymap_free(keymap_load(paths->config, names.items[i], add_names, &error));
        if (i && (!error.message || strv_contains(&told, error.message)))
            continue;
        strv_add(&told, text_or(error.message, ""));
        finding_add(findings, i ? is_theme ? "unused theme" : "unused keymap" : kind, chosen,
                    i ? FINDING_NOTE : FINDING_WARN, &error);
    }
}

void settings_check(const struct paths *paths, json_t *findings)
{
    check_kind(paths, true, findings);
    check_kind(paths, false, findings);
}

void app_load_default_settings(struct app *app)
{
    if (!load(app, "/dev/null", usual_theme(app, &(bool){0}), "default", NULL))
        abort(); /* they are compiled in, and tested */
}
