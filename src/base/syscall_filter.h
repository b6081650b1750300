/*
 * A seccomp allowlist. Every other call fails with ENOSYS, so a newer library finds it missing, as
 * on an old kernel, and does without it.
 */
#pragma once

#include "base/error.h"

#include <seccomp.h>

/* A call that is allowed only with some arguments. */
struct limited_call {
    int number;
    struct scmp_arg_cmp condition;
};

/*
 * For good. Allows what a libuv loop needs to use the descriptors that it has, and the calls given.
 * `names` ends with NULL. Make the loop afterwards: an io_uring would be outside the filter.
 */
bool syscall_filter_load(const char *const *names, const struct limited_call *limited, size_t count,
                         struct error *error);
