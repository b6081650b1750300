#include "base/paths.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

const char *paths_home(void)
{
    const char *home = getenv("HOME");
    if (home && home[0] == '/')
        return home;
    const struct passwd *user = getpwuid(getuid());
    return user ? user->pw_dir : "/";
}

char *paths_absolute(const char *path)
{
    AUTO_FREE char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
    return here ? mem_printf("%s/%s", here, path) : mem_strdup(path);
}

bool paths_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    while (length && folder[length - 1] == '/')
        length--;
    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

static char *xdg(const char *variable, const char *fallback)
{
    const char *base = getenv(variable);
    if (base && base[0] == '/')
        return mem_printf("%s/coppice", base);
    return mem_printf("%s/%s/coppice", paths_home(), fallback);
}

static bool is_ours(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 && status.st_uid == geteuid();
}

/*
 * A store has one server and one set of running branches, whether it is reached from a login, cron
 * or su. So for as long as the folder that it used last exists, that one is used.
 */
static char *runtime_folder(const struct paths *paths)
{
    AUTO_FREE char *pointer = mem_printf("%s/run", paths->data);
    AUTO_FREE char *in_use = realpath(pointer, NULL);
    if (is_ours(in_use))
        return mem_strdup(in_use);
    AUTO_FREE char *usual = mem_printf("/run/user/%u", geteuid());
    const char *base = getenv("XDG_RUNTIME_DIR");
    if (!is_ours(base))
        base = usual;
    if (!is_ours(base))
        return mem_printf("%s/run", paths->state);
    unsigned store = (unsigned)text_hash(paths->data, strlen(paths->data));
    return mem_printf("%s/coppice/%08x", base, store);
}

bool paths_init(struct paths *paths, struct error *error)
{
    *paths = (struct paths){.self = realpath("/proc/self/exe", NULL),
                            mem_alloc(sizeof *paths->config_cache)};
    if (!paths->self)
        return error_errno(error, "cannot find this program through /proc");
    const char *override = getenv("COPPICE_HOME");
    if (override && *override) {
        AUTO_FREE char *home = paths_absolute(override);
        setenv("COPPICE_HOME", home, 1); /* for children that start elsewhere */
        paths->config = mem_printf("%s/config", home);
        paths->data = mem_printf("%s/data", home);
        paths->state = mem_printf("%s/state", home);
        paths->cache = mem_printf("%s/cache", home);
        paths->run = mem_printf("%s/run", home);
        return true;
    }
    paths->config = xdg("XDG_CONFIG_HOME", ".config");
    paths->data = xdg("XDG_DATA_HOME", ".local/share");
    paths->state = xdg("XDG_STATE_HOME", ".local/state");
    paths->cache = xdg("XDG_CACHE_HOME", ".cache");
    paths->run = runtime_folder(paths);
    return true;
}

bool paths_create(const struct paths *paths, struct error *error)
{
    const char *folders[] = {paths->data, paths->state, paths->cache, paths->run};
    EACH (folder, folders, COUNT(folders)) {
        if (!file_make_dirs(*folder, 0700, error))
            return false;
        if (!is_ours(*folder))
            return error_set(error, "Run Coppice as that user, or set COPPICE_HOME.",
                             "%s belongs to another user", *folder);
        chmod(*folder, 0700);
    }
    AUTO_FREE char *pointer = mem_printf("%s/run", paths->data);
    if (!is_ours(pointer))
        unlink(pointer);
    return symlink(paths->run, pointer) == 0 || errno == EEXIST || errno == ENOSPC ||
           error_errno(error, "cannot create %s", pointer);
}

void paths_free(struct paths *paths)
{
    free(paths->config);
    free(paths->data);
    free(paths->state);
    free(paths->cache);
    free(paths->run);
    free(paths->self);
    free(paths->engine);
    free(paths->pane);
    struct config_cache *cache = paths->config_cache;
    for (size_t i = 0; cache && i < cache->count; i++)
        cache->free_tree(cache->trees[i]);
    free(cache ? cache->trees : NULL);
    free(cache);
    *paths = (struct paths){0};
}
