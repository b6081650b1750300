#include "base/deferred.h"

#include "base/dynamic.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

void *deferred_find(const char *library, const char *name)
{
    int cause = errno;
    void *function = NULL;
    struct error error = {0};
    if (!dynamic_load(LIST(library), LIST(name), &function, &error)) {
        fprintf(stderr, "coppice: %s\n%s\n", error.message, error.remedy);
        _exit(127);
    }
    errno = cause;
    return function;
}
