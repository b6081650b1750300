/*
 * A patch laid out for reading: its files, flagged ones first, as a list of rows and as a tree.
 * Pure. After changing what is folded or expanded, lay it out again.
 */
#pragma once

#include "base/codec.h"
#include "base/strv.h"
#include "review/risk.h"
#include "ui/review/syntax.h"

struct section {
    const struct patch_file *file;
    char *path, *detail, *flag; /* safe to show; `flag` may be NULL */
    struct strv reasons;        /* the parts of `flag` */
    char *signature;            /* the same only for the same change */
    bool read;                  /* and so folded */
    char *fold;                 /* why it starts folded, or NULL */
    bool folded;                /* for that reason */
    bool picked;                /* whole */
    bool crlf;                  /* every line ends so, and none shows it */
    struct buf content;         /* the new version, once context or colours need it */
    struct patch_line *lines;
    int line_count;
    bool too_long;           /* to fetch that just for its colours */
    struct syntax syntax[2]; /* of the new version, and the old */
    int row;                 /* of its heading */
};

enum row_kind {
    ROW_BLANK,
    ROW_MESSAGE,
    ROW_FILE,
    ROW_FLAG,
    ROW_FOLD,
    ROW_HUNK,
    ROW_LINE,
    ROW_COMMENT
};

struct diff_row {
    enum row_kind kind;
    int section; /* -1 above the first */
    int hunk;    /* in the patch, or -1 */
    int part;    /* from 1 in the rows that go on with a wrapped one, which they copy */
    /* The line, and the one that it replaces or is replaced by, or NULL. Side by side, the old
     * and the new, of which either may be NULL. */
    const struct patch_line *line, *other;
    const char *text; /* of a message or comment */
    int starts[2];    /* in `line` or `text`, and in `other` */
};

struct tree_row {
    char *label;
    int depth;
    int first, count; /* the sections that it stands for */
    bool is_file;
};

struct comment {
    const char *repo, *path;
    int line;
    bool removed; /* it is on a line of the old version */
    const char *code, *text;
};
CODEC(comment, FIELD(repo), FIELD(path), FIELD(line), FIELD(removed), FIELD(code), FIELD(text));

struct comment_list {
    struct comment *items;
    size_t count;
};
CODEC(comment_list, ARRAY(items, count, comment));

struct document {
    struct patch patch;
    struct section *sections;
    int section_count, flagged_count;
    int added, removed;
    int *context; /* for each hunk: how many more lines around it are wanted */
    bool *picked; /* for each hunk */
    struct strv message;
    struct diff_row *rows;
    size_t row_count;
    int digits;    /* of the highest line number */
    int wrap_cols; /* the width of rows, if long ones are to be wrapped; else 0 */
    struct tree_row *tree_rows;
    size_t tree_row_count;
};

/* Takes the text. `message`, a commit's, goes on top; it may be NULL. */
void document_open(struct document *document, struct buf *text, const struct risk_rules *rules,
                   const char *message);
void document_free(struct document *document);
void document_set_content(struct section *section, struct buf *content); /* takes it */

/* Shows the comments on that repository, which must outlast the rows. */
void document_lay_out(struct document *document, bool side_by_side,
                      const struct comment_list *comments, const char *repo);
/* How many columns come before the text in such a row, or in each of its halves. */
int document_indent(const struct document *document, enum row_kind kind, bool side_by_side);
/* What a row has on that side, as it is shown: all of it, even if it is wrapped. */
struct patch_line document_text(const struct document *document, const struct diff_row *row,
                                int side);
/* Where the part of that ends which is in this row. */
int document_part_end(const struct document *document, const struct diff_row *row, int side);
/* The row that shows what `row` showed before the last layout, or the nearest above it. */
int document_find_row(const struct document *document, const struct diff_row *row);
bool document_comment_is_on(const struct comment *comment, const struct section *section,
                            const struct patch_line *line);
