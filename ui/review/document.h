/*
 * A patch laid out for reading: its files, flagged ones first, as a list of rows and as a tree.
 * Pure. After changing what is folded or expanded, lay it out again.
 */
#pragma once

#include "base/strv.h"
#include "review/risk.h"

#include <jansson.h>

struct chapter {
    const struct patch_file *file;
    char *path, *detail, *flag; /* safe to show; `flag` may be NULL */
    struct strv reasons;        /* the parts of `flag` */
    char *signature;            /* the same only for the same change */
    bool read;                  /* and so folded */
    bool picked;                /* whole */
    bool crlf;                  /* every line ends so, and none shows it */
    struct buf content;         /* the new version, once more context has been asked for */
    struct patch_line *lines;
    int line_count;
    int row; /* of its heading */
};

enum row_kind { ROW_BLANK, ROW_MESSAGE, ROW_FILE, ROW_FLAG, ROW_HUNK, ROW_LINE, ROW_COMMENT };

struct row {
    enum row_kind kind;
    int chapter; /* -1 above the first */
    int hunk;    /* in the patch, or -1 */
    /* The line, and the one that it replaces or is replaced by, or NULL. Side by side, the old
     * and the new, of which either may be NULL. */
    const struct patch_line *line, *other;
    const char *text; /* of a message or comment */
};

struct twig {
    char *label;
    int depth;
    int first, count; /* the chapters that it stands for */
    bool is_file;
};

struct document {
    struct patch patch;
    struct chapter *chapters;
    int chapter_count, flagged_count;
    int added, removed;
    int *context; /* for each hunk: how many more lines around it are wanted */
    bool *picked; /* for each hunk */
    struct strv message;
    struct row *rows;
    size_t row_count;
    int digits; /* of the highest line number */
    struct twig *twigs;
    size_t twig_count;
};

/* Takes the text. `message`, a commit's, goes on top; it may be NULL. */
void document_open(struct document *document, struct buf *text, const struct risk_rules *rules,
                   const char *message);
void document_free(struct document *document);
void document_set_content(struct chapter *chapter, struct buf *content); /* takes it */

/* `comments` is an array of {path, line, removed, text}, which must outlast the rows. */
void document_lay_out(struct document *document, bool side_by_side, const json_t *comments);
/* The row that shows what `row` showed before the last layout, or the nearest above it. */
int document_find_row(const struct document *document, const struct row *row);
bool document_comment_is_on(const json_t *comment, const struct chapter *chapter,
                            const struct patch_line *line);
