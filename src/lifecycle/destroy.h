/*
 * Destroying a branch: it is stopped, its git work is saved, and it goes into the trash. If either
 * of the last two fails it refuses, unless forced.
 */
#pragma once

#include "branch/branch.h"

enum destroy_flags {
    DESTROY_FORCE = 1,
    DESTROY_PURGE = 2, /* its files are deleted instead, in the background */
};

struct job *destroy_branch(struct branch *branch, unsigned flags);
