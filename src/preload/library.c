/*
 * The library that every dynamically linked program in a local branch loads, so that any folder can
 * be renamed. It stands in for the C library's three rename functions, and does no more than they
 * do until the kernel answers EXDEV. guest/preload.h installs it.
 */
#include "preload/move.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#define EXPORTED __attribute__((visibility("default")))

static int rename_anything(struct place from, struct place to, unsigned flags)
{
    int before = errno;
    int error = move_by_kernel(from, to, flags);
    if (error == EXDEV)
        error = move_folder(from, to, flags);
    errno = error ? error : before;
    return error ? -1 : 0;
}

EXPORTED int rename(const char *old, const char *new)
{
    return rename_anything((struct place){AT_FDCWD, old}, (struct place){AT_FDCWD, new}, 0);
}

EXPORTED int renameat(int oldfd, const char *old, int newfd, const char *new)
{
    return rename_anything((struct place){oldfd, old}, (struct place){newfd, new}, 0);
}

EXPORTED int renameat2(int oldfd, const char *old, int newfd, const char *new, unsigned flags)
{
    return rename_anything((struct place){oldfd, old}, (struct place){newfd, new}, flags);
}

/* Without this, a program built with gcc's AddressSanitizer refuses to run behind another library.
 */
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
