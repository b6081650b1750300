/*
 * Moves a folder that overlayfs will not rename, because a lower layer has a part in it.
 *
 *   1. Its files are copied up where they are. This is the slow part, and changes nothing in sight.
 *   2. They are renamed, one by one, into a draft elsewhere. The draft is renamed to the new name,
 *      which is thus whole from the moment that it exists. If any of that fails, they go back.
 *
 * Step 2 runs in a process of its own, so that killing the caller cannot stop it half way, and only
 * one runs in the branch at a time. It replaces and deletes no file.
 *
 * All this runs inside any program, perhaps in a signal handler or under another preloaded library.
 * So it does not call malloc(), and makes its system calls directly.
 */
#pragma once

/* Under /usr, because a sandbox that shows /etc/ld.so.preload mostly shows that too. */
#define MOVE_LIBRARY "/usr/lib/coppice-rename.so"
/*
 * Drafts lie here, out of the way of `git clean`, or beside their folder if they cannot.
 * Each is in a private folder, beside a symlink to where it came from.
 */
#define MOVE_DRAFTS "/var/lib/coppice/renaming"
#define MOVE_DRAFT "files"
#define MOVE_ORIGIN "from"

/* A path, relative to a folder's descriptor or AT_FDCWD. */
struct place {
    int at;
    const char *path;
};

/* These return 0 or an errno. The first is the kernel's renameat2(), and no more. */
int move_by_kernel(struct place from, struct place to, unsigned flags);
/*
 * For a rename that has failed with EXDEV. The error is EXDEV again if the caller could still copy:
 * across mounts, or where it does not own a folder inside.
 */
int move_folder(struct place from, struct place to, unsigned flags);
/* Returns the files of the draft in drafts/name, if any, to `origin`, and removes what is empty. */
void move_put_back(int drafts, const char *name, int origin);
