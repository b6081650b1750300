/*
 * Moves a folder that overlayfs will not rename, because a lower layer has a part in it.
 *
 *   1. A draft of it is made beside it: new folders, and hard links to its files.
 *   2. The draft is renamed to the new name. Until then, a failure leaves all as it was.
 *   3. Each file of the old folder is renamed in place of its link, so what was written meanwhile
 *      comes along.
 *
 * So a kill at any point loses nothing. This runs inside any program, perhaps in a signal handler
 * or under another preloaded library: it allocates nothing and makes its system calls directly.
 */
#pragma once

/* A path, relative to a folder's descriptor or AT_FDCWD. */
struct place {
    int at;
    const char *path;
};

/* These return 0 or an errno. The first is the kernel's renameat2(), and no more. */
int move_by_kernel(struct place from, struct place to, unsigned flags);
/*
 * For a rename that has failed with EXDEV. On failure all is as it was, and the error is EXDEV
 * again if the caller could still copy: across mounts, or where it does not own what is inside.
 */
int move_folder(struct place from, struct place to, unsigned flags);
