#include "base/dynamic.h"

#include <dlfcn.h>

bool dynamic_load(const char *const *files, const char *const *names, void *table,
                  struct error *error)
{
    static const char remedy[] = "Install the package that has this library.";
    void *library = NULL;
    for (const char *const *file = files; !library && *file; file++)
        library = dlopen(*file, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return error_set(error, remedy, "cannot load %s: %s", files[0], dlerror());
    for (size_t i = 0; names[i]; i++) {
        void *function = dlsym(library, names[i]);
        if (!function)
            return error_set(error, remedy, "%s is too old: it lacks %s", files[0], names[i]);
        memcpy((char *)table + i * sizeof function, &function, sizeof function);
    }
    return true;
}
