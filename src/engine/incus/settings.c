#include "engine/incus/settings.h"

#include "base/file.h"
#include "base/record.h"
#include "engine/hosts.h"

enum { FORMAT = 1 };

char *settings_folder(const struct paths *paths, const char *name)
{
    return mem_printf("%s/hosts/%s", paths->data, name);
}

static char *path_in(const struct paths *paths, const char *name, const char *file)
{
    AUTO_FREE char *folder = settings_folder(paths, name);
    return mem_printf("%s/%s", folder, file);
}

char *settings_identity(const struct paths *paths, const char *name)
{
    return path_in(paths, name, "client.pem");
}

bool settings_exist(const struct paths *paths, const char *name)
{
    AUTO_FREE char *path = path_in(paths, name, "host.json");
    return file_exists(path);
}

json_t *settings_read(const struct paths *paths, const char *name, struct error *error)
{
    AUTO_FREE char *path = path_in(paths, name, "host.json");
    json_auto_t *settings = record_load(path, FORMAT, error);
    const char *owner = record_text_or(settings, "owner", "");
    if (settings && record_text(settings, "address") && record_text(settings, "project") &&
        *owner && !owner[strspn(owner, "0123456789abcdef")])
        return json_incref(settings);
    if (settings)
        error_set(error, "Mend the file.", "%s is damaged: a field is missing or invalid", path);
    return NULL;
}

bool settings_write(const struct paths *paths, const char *name, json_t *settings,
                    struct error *error)
{
    AUTO_FREE char *folder = settings_folder(paths, name);
    AUTO_FREE char *path = path_in(paths, name, "host.json");
    return file_make_dirs(folder, 0700, error) && record_save(path, FORMAT, settings, error);
}

void hosts_names(const struct paths *paths, struct strv *names)
{
    AUTO_FREE char *folder = settings_folder(paths, "");
    AUTO_STRV struct strv all = file_names(folder);
    EACH (name, all.items, all.count)
        if (settings_exist(paths, *name))
            strv_add(names, *name);
}

bool hosts_forget(const struct paths *paths, const char *name, struct error *error)
{
    AUTO_FREE char *folder = settings_folder(paths, name);
    AUTO_FREE char *path = path_in(paths, name, "host.json");
    return file_remove_tree(path, error) && file_remove_tree(folder, error);
}
