#include "base/error.h"

#include "base/buf.h"

#include <errno.h>

static const struct {
    int number;
    const char *remedy;
} remedies[] = {
    {ENOSPC, "The disk is full. Free some space, or destroy branches that you no longer need."},
    {EDQUOT, "Your disk quota is used up. Free some space, or destroy branches."},
    {EROFS, "Set COPPICE_HOME to a folder that can be written."},
    {EMFILE, "Raise the limit on open files (ulimit -n), then run `coppice server stop`."},
};

const char *error_remedy_for(const char *message)
{
    EACH (entry, remedies, COUNT(remedies))
        if (strstr(message, strerror(entry->number)))
            return entry->remedy;
    /* git's checkout does not say why. */
    return strstr(message, "unable to write file") ? remedies[0].remedy : NULL;
}

static bool store(struct error *error, struct buf *message, const char *remedy)
{
    if (error) {
        mem_replace(&error->remedy, remedy);
        free(error->message);
        error->message = buf_take(message);
    }
    buf_free(message);
    return false;
}

bool error_set(struct error *error, const char *remedy, const char *format, ...)
{
    struct buf message = {0};
    BUF_ADD_FORMATTED(&message, format);
    return store(error, &message, remedy);
}

bool error_errno(struct error *error, const char *format, ...)
{
    int number = errno;
    struct buf message = {0};
    BUF_ADD_FORMATTED(&message, format);
    AUTO_FREE char *reason = mem_strdup(strerror(number));
    buf_printf(&message, ": %s", reason);
    store(error, &message, error_remedy_for(reason));
    errno = number;
    return false;
}

bool error_copy(struct error *error, const struct error *source)
{
    return error_set(error, source->remedy, "%s", source->message);
}

bool error_prefix(struct error *error, const char *format, ...)
{
    if (!error)
        return false;
    struct buf message = {0};
    BUF_ADD_FORMATTED(&message, format);
    buf_printf(&message, ": %s", error->message);
    return store(error, &message, error->remedy);
}

void error_clear(struct error *error)
{
    free(error->message);
    free(error->remedy);
    *error = (struct error){0};
}
