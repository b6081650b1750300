#include "personal/personal.h"

#include "base/config.h"
#include "base/record.h"
#include "base/text.h"
#include "base/user_env.h"
#include "link/personal_order.h"
#include "personal/locales.h"
#include "personal/packages.h"
#include "personal/zone.h"

#include <pwd.h>
#include <unistd.h>

static bool check_keys(const struct yaml_node *map, const char *const *known, struct error *error)
{
    return yaml_expect(map, YAML_MAP, error) && yaml_only_keys(map, known, error);
}

static bool read_identity(struct personal *personal, const struct yaml_node *git,
                          struct error *error)
{
    const char *name = NULL, *email = NULL;
    bool ok = check_keys(git, LIST("name", "email"), error) &&
              yaml_read_text(yaml_get(git, "name"), &name, error) &&
              yaml_read_text(yaml_get(git, "email"), &email, error);
    personal->git_name = mem_strdup(name);
    personal->git_email = mem_strdup(email);
    return ok;
}

static bool read_zone(struct personal *personal, const struct yaml_node *node, const json_t *env,
                      struct error *error)
{
    const char *zone = record_text(env, "TZ");
    if (!yaml_read_text(node, &zone, error))
        return false;
    if (!zone_order(zone, record_text(env, "TZDIR"), &personal->orders))
        strv_printf(&personal->notes, "this machine has no time zone \"%s\"", zone);
    return true;
}

/* A variable often names a locale that is not installed, as after ssh, so that gets no note. */
static bool read_locale(struct personal *personal, const struct yaml_node *node, json_t *env,
                        struct error *error)
{
    const char *name = NULL;
    if (!yaml_read_text(node, &name, error))
        return false;
    if (name) {
        json_object_set_new(env, "LC_ALL", json_string(name));
        json_object_del(env, "LANGUAGE");
    }
    if (!locales_order(env, &personal->orders) && name)
        strv_printf(&personal->notes, "this machine has no locale \"%s\"; see `locale -a`", name);
    return true;
}

static bool read_shell(struct personal *personal, const struct yaml_node *node, const json_t *env,
                       struct error *error)
{
    const char *shell = record_text(env, "SHELL");
    if (!yaml_read_text(node, &shell, error))
        return false;
    const struct passwd *account = shell ? NULL : getpwuid(geteuid());
    const char *name = basename(account ? account->pw_shell : text_or(shell, ""));
    EACH_OF (usual, "", "bash", "sh", "dash", "nologin", "false")
        if (text_equal(name, *usual))
            return true;
    personal->shell = mem_strdup(name);
    order_add(&personal->orders, "shell", name, NULL, 0);
    return true;
}

static void note_files(struct personal *personal)
{
    EACH (file, personal->files.list.files, personal->files.list.count) {
        if (file->state == FATE_MISSING)
            strv_printf(&personal->notes, "the personal file %s does not exist", file->source);
        if (file->state == FATE_WITHHELD)
            strv_printf(&personal->notes,
                        "%s stays on the host: it seems to hold a secret; `coppice personal "
                        "approve FILE` copies it all the same",
                        file->source);
    }
}

bool personal_read(struct personal *personal, const struct paths *paths,
                   const struct create_request *args, const struct recipe *recipe,
                   struct error *error)
{
    personal->shell_command = mem_strdup(recipe->shell_command);
    personal->folder = mem_strdup(args->folder);
    personal->starts = !args->no_start;
    json_auto_t *env = json_is_object(args->user_env) ? json_copy(args->user_env) : user_env_find();
    const struct yaml_node *settings;
    if (!config_read(paths, "personal", &settings, error) ||
        !check_keys(settings,
                    LIST("git", "files", "agents", "packages", "shell", "time-zone", "locale",
                         "user-services"),
                    error) ||
        !read_identity(personal, yaml_get(settings, "git"), error) ||
        !personal_packages_read(&personal->packages, yaml_get(settings, "packages"), error) ||
        !read_zone(personal, yaml_get(settings, "time-zone"), env, error) ||
        !read_locale(personal, yaml_get(settings, "locale"), env, error) ||
        !read_shell(personal, yaml_get(settings, "shell"), env, error) ||
        !yaml_read_bool(yaml_get(settings, "user-services"), &personal->user_services, error) ||
        !personal_files_read(&personal->files, paths, settings, error))
        return false;
    note_files(personal);
    return true;
}

/* A branch that starts may lack time zones, whatever the settings are. */
bool personal_is_empty(const struct personal *personal)
{
    return !personal->starts && !personal->git_name && !personal->git_email &&
           !personal->shell_command && !personal->files.list.count && !personal->orders.length &&
           !personal->user_services && !personal->notes.count;
}

void personal_free(struct personal *personal)
{
    free(personal->git_name);
    free(personal->git_email);
    free(personal->shell_command);
    free(personal->shell);
    free(personal->folder);
    personal_packages_free(&personal->packages);
    personal_files_free(&personal->files);
    buf_free(&personal->orders);
    strv_free(&personal->notes);
}
