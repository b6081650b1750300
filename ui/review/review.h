/* The review screen: what to compare, its files, and the diff. */
#pragma once

#include "review/fold.h"
#include "review/results.h"
#include "timeline/messages.h"
#include "ui/core/app.h"
#include "ui/review/document.h"

void review_open(struct app *app, const char *branch);
void review_open_turn(struct app *app, const char *branch, const struct listed_turn *turn);
/* Changes outside the repositories: all of them, or with a label, that turn's. */
void review_show_system(struct app *app, const char *branch, const char *turn);
void review_fetch(struct app *app, const char *branch);
void review_push(struct app *app, const char *branch);
void review_rebase(struct app *app, const char *branch);
void review_pr(struct app *app, const char *branch);
void review_pr_comments(struct app *app, const char *branch);
/* Checks their work together. It asks for the test command if `asks`, or if none is known. */
void review_check(struct app *app, const struct strv *branches, bool asks);
const char *review_known_test(const struct app *app, const char *name); /* or NULL */
/* Says what "review.accept" did. False if there was nothing to take. */
bool review_tell_accepted(struct app *app, const struct accept_result *result);
/* Asks, accepts an attempt's work, and then destroys the others. `shown` is the open review's, or
 * NULL. */
void review_choose(struct app *app, const char *name, const struct diff_result *shown);

extern const struct context review_context;

/* The rest is shared by the files of this folder. */
enum source_kind { SOURCE_ALL, SOURCE_NEW, SOURCE_AGAINST, SOURCE_TURN, SOURCE_COMMIT };

/* Two commits to compare. Its strings belong to the server's answers that the review keeps. */
struct source {
    enum source_kind kind;
    const struct compared_repo *repo;
    const struct listed_commit *commit; /* for SOURCE_COMMIT */
    const char *from, *to;
    char *label;
    bool picked;
};

enum panel { PANEL_DIFF, PANEL_SOURCES, PANEL_FILES, PANELS };

struct place {
    int current, top;
    struct canvas area; /* where it was drawn */
};

struct review {
    struct view view;
    char *branch;
    struct risk_rules *rules;
    struct diff_result look;            /* the answer that named the commits */
    struct strv notes;                  /* on what that left out */
    json_t *read;                       /* an object, whose keys are signatures */
    struct comment_list comments, sent; /* not yet sent; and a copy of those last sent */
    json_t *accepting;                  /* the arguments of an accept that is under way */
    char *drafted;                      /* the message that the accept dialog was last given */
    struct source *sources;
    size_t source_count;
    struct document document;
    int shown;        /* the source of the document, or -1 */
    char *shown_repo; /* its path as text, by which comments name it */
    bool shown_ignores_space;
    bool busy; /* one request for a patch or a file is open at a time */
    int asked, expanding;
    bool asked_ignores_space;
    char *against; /* the branch that it is compared against, or NULL */
    char *asked_against;
    struct listed_turn turn; /* that it was opened on, or zero */
    char *problem;

    struct place places[PANELS];
    enum panel focus;
    int shift;
    bool side_by_side, ignore_space, zoomed, wraps;
    char *sought;

    struct fold_rules *folds;
    json_t *opened;          /* the signatures of folded files that have been opened, as keys */
    struct proc *attributes; /* while git is reading them */
    uv_timer_t *attributes_timer; /* once they have been asked for */
    struct colours *colours;
};

/* load.c */
void review_look(struct review *review, const char *against); /* captures the work anew */
void review_load(struct review *review);                      /* the source under the cursor */
void review_expand(struct review *review, int lines);         /* the hunk, or with -1 the file */
void review_lay_out(struct review *review);                   /* keeps the cursor on its line */
void review_find_taken(struct review *review); /* after an accept, without a new look */
void review_remember(struct review *review);
void review_free_sources(struct review *review);

/* review.c */
/* How much of the file, or of that hunk, has been accepted. */
enum taken review_taken(const struct review *review, const struct section *section,
                        const struct patch_hunk *hunk);
const struct diff_row *review_row(const struct review *review);  /* under the cursor, or NULL */
const struct source *review_source(const struct review *review); /* that is shown, or NULL */
void review_go_to(struct review *review, int row);
struct review *review_below_dialogs(const struct app *app);

void review_draw(struct view *view, struct canvas canvas);          /* draw.c */
void review_draw_rows(struct review *review, struct canvas canvas); /* draw_rows.c */
int review_draw_counts(struct canvas line, int added, int removed); /* returns where they start */

/* colours.c */
void review_colour(struct review *review);         /* after each drawing */
void review_stop_colouring(struct review *review); /* before the document is freed */
void review_free_colours(struct review *review);

/* folding.c */
void review_find_folds(struct review *review);     /* in a new document, by the rules alone */
void review_ask_attributes(struct review *review); /* after each drawing; they apply later */
void review_stop_folding(struct review *review);   /* before the document is freed */
void review_unfold(struct review *review, struct section *section);
void review_fold(struct view *view, int argument);
/* A sentence on the folded files that were neither opened nor marked as read, or NULL. */
char *review_describe_unopened(const struct review *review, bool only_picked);

/* comments.c */
json_t *review_pack_comments(const struct review *review); /* by the path of their repository */
void review_unpack_comments(struct review *review, json_t *packed);
void review_comment(struct view *view, int argument);
void review_send_comments(struct view *view, int argument);

/* accept.c */
void review_pick(struct view *view, int argument);
void review_accept(struct view *view, int argument);
/* 0 if nothing of the section is picked, 2 if all of it, else 1. */
int review_picked(const struct document *document, const struct section *section);
