/*
 * A git patch as files, hunks and lines. It reads what `git diff --patch-with-raw --full-index`
 * prints. Paths and lines are a guest's bytes. Pointers into the text last as long as the patch.
 */
#pragma once

#include "base/buf.h"

enum {
    MODE_FILE = 0100644,
    MODE_EXECUTABLE = 0100755,
    MODE_SYMLINK = 0120000,
    MODE_SUBMODULE = 0160000
};

struct patch_line {
    const char *text; /* after its sign, and without the newline */
    int length;
    int old_number, new_number; /* 0 on the side that lacks it */
    char sign;                  /* ' ', '+', '-', or '\\' for "No newline at end of file" */
};

struct patch_hunk {
    int old_start, old_count, new_start, new_count; /* an empty side starts at its next line */
    const char *heading;                            /* the enclosing function, as git guesses */
    int heading_length;
    size_t first, count; /* in the patch's lines */
};

struct patch_file {
    char *path;
    char *old_path;              /* if it was renamed */
    unsigned old_mode, new_mode; /* 0 on the side that lacks it */
    char *blob;                  /* the new content's id; NULL if only the name or mode changed */
    bool binary;
    int added, removed;
    size_t first_hunk, hunk_count;
    const char *start, *body, *end; /* of its text; `body` is where the hunks begin */
};

struct patch {
    struct buf text;
    struct patch_file *files;
    struct patch_hunk *hunks;
    struct patch_line *lines;
    size_t file_count, hunk_count, line_count;
};

#define AUTO_PATCH __attribute__((cleanup(patch_free)))

/* Takes the text, and leaves it empty. Whatever is no part of a patch is passed over. */
void patch_parse(struct patch *patch, struct buf *text);
void patch_free(struct patch *patch);

/* Those of all its hunks, or NULL. */
const struct patch_line *patch_lines_of(const struct patch *patch, const struct patch_file *file,
                                        size_t *count);
/* "new", "renamed from x", "mode 644 to 755" and so on, safe to show; empty for a plain edit. */
char *patch_describe(const struct patch_file *file);
/* Appends a patch with just those of the file's hunks that are true in `chosen`, by their index. */
void patch_add_hunks(const struct patch *patch, const struct patch_file *file, const bool *chosen,
                     struct buf *out);
