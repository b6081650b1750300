/* The first screen: the branches by project, and below them the templates and a detail pane. */
#pragma once

#include "term/pane_client.h"
#include "ui/core/app.h"
#include "ui/dashboard/rows.h"
#include "ui/widgets/field.h"

struct view *dashboard_new(struct app *app);

/* Under the cursor, until the next state arrives. All zero if there is none. */
const struct branch_listing *dashboard_branch(const struct app *app);
const char *dashboard_template(const struct app *app);
/* The marked branches, or else the selected one. */
void dashboard_chosen(const struct app *app, struct strv *names);
void dashboard_select(struct app *app, const char *key);       /* a row's; it need not exist yet */
const struct branch_row *dashboard_row(const struct app *app); /* never NULL */
const char *dashboard_prompt(const struct branch_listing *branch); /* what it was asked, or NULL */

/* new_branch.c. `template` may be NULL. */
void dashboard_ask_new_branch(struct app *app, const char *template);
char *dashboard_suggest_name(const struct app *app); /* for a new branch; the caller frees it */
struct form;
void dashboard_suggest_again(struct form *form, size_t row); /* unless one has been typed */

/*
 * bringing.c: which checkout a new branch gets, and what of it. The first adds rows and notes to a
 * form, once the server has looked; its optional function is told when another project is chosen.
 * The second reads them into `args`, or sets the form's problem.
 */
void bringing_offer(struct form *form, void (*on_project)(struct form *form));
bool bringing_read(struct form *form, struct create_request *args);

/* Actions and dialogs, each from a file of its own. */
void agent_ask_start(struct view *view, int argument);
void agent_ask_log_in(struct view *view, int argument);
void agent_start_with(struct app *app, json_t *args); /* takes those of "agent.start" */
void agent_start_now(struct app *app, json_t *args);  /* asks for no credential; borrows `args` */
void setup_offer(struct app *app);
void setup_run(struct view *view, int argument);
void restore_show(struct view *view, int argument);
void editors_open(struct view *view, int argument);
void task_ask_new(struct view *view, int argument);
void task_show(struct view *view, int argument); /* the selected branch's task, or those from MCP */

/* What a branch is for, such as "task fix" or "mcp held: a trial". NULL if it is for nothing. */
char *task_summary(const struct branch_listing *branch);
bool task_has_delegate_at_work(const struct branch_listing *branch); /* such an agent has no pane */

extern const struct context dashboard_context, welcome_context, branches_context, work_context,
    egress_context, access_context, tools_context, templates_context, overview_context,
    group_context, typing_context;

struct pager;
void legend_add(struct pager *pager); /* what the marks mean */

/* The rest is for the dashboard's own files. */
struct template_row {
    const struct template_listing *template;
    int depth;
};

enum page {
    PAGE_SCREEN,
    PAGE_GRAPHS,
    PAGE_TOTALS,
    PAGE_PROCESSES,
    PAGE_NETWORK,
    PAGE_TIMELINE,
    PAGE_COUNT
};

struct details {
    enum page page;
    bool enlarged;
    int top, edges[PAGE_COUNT + 1]; /* where the pages' names were drawn, for the mouse */
    struct view *view;              /* of a page that is one, for that branch; it is on no stack */
    char *view_branch;
    struct pane_client *preview;
    int pane;       /* that it shows */
    bool typing;    /* keys go to that pane */
    int cols, rows; /* that it was given for that */
};

struct dashboard {
    struct view view;
    struct branch_rows rows;
    struct row_options options;
    int widths[COLUMNS];
    int row, row_top;
    char *row_key;                  /* of what the cursor is on */
    bool awaits_key;                /* or is to be on, once that is listed */
    struct template_row *templates; /* as a tree, parents first */
    size_t template_count;
    int template, template_top;
    char *template_name;
    struct canvas branch_list, template_list; /* where they were drawn, for the mouse */
    bool templates_focused;
    struct strv marked;
    json_t *names; /* of the branches, by id, at the last listing */
    struct field filter;
    bool filtering;
    struct details details;
    char *first_folder, *first_checkout; /* where the user started; the second may be NULL */
    char *followed;                      /* the checkout that the tabs were last told of */
    bool greeted;
    struct included_files included; /* that the open form offers */
    int surveying;                  /* for that form: how many answers are still to come */
    void (*on_project)(struct form *form);
};

struct dashboard *dashboard_of(const struct app *app);
void dashboard_draw(struct view *view, struct canvas canvas);

/* selection.c. Rows that take no cursor are passed in that direction. */
void selection_load(struct dashboard *dashboard);
void selection_list(struct dashboard *dashboard);
void selection_follow_filter(struct dashboard *dashboard); /* once that has been changed */
void selection_set(struct dashboard *dashboard, int row, int direction);
void selection_sort(struct dashboard *dashboard, int order);
void selection_toggle(struct dashboard *dashboard,
                      const char *key); /* folds that group, or opens it */
void selection_ask_order(struct view *view, int argument);
void selection_fold(struct view *view, int whole_project);

/* projects.c. The app's folder is that of the selected project. */
void projects_begin(struct dashboard *dashboard);
void projects_follow_cursor(struct dashboard *dashboard);
void projects_ask(struct view *view, int argument);
void projects_offer(struct form *form);       /* adds a row, if there is any project */
bool projects_follow_form(struct form *form); /* false if the current row is not that one */
char *projects_place(const char *checkout);   /* with "~" for the home folder */

/* branch_list.c and template_list.c. A click's row counts from the first in sight. */
void branch_list_draw(struct dashboard *dashboard, struct canvas canvas);
void branch_list_click(struct dashboard *dashboard, int col, int row);
void template_list_fill(struct dashboard *dashboard);
void template_list_select(struct dashboard *dashboard, int row);
void template_list_draw(struct dashboard *dashboard, struct canvas canvas);

/* details.c and preview.c */
void details_follow_cursor(struct dashboard *dashboard);
void details_changed(struct details *details);
void details_show(struct dashboard *dashboard, enum page page);
void details_turn(struct view *view, int step);
void details_enlarge(struct view *view, int argument);
void details_click(struct dashboard *dashboard, int col);
void details_draw(struct dashboard *dashboard, struct canvas canvas);
void details_free(struct details *details);
void preview_follow_cursor(struct dashboard *dashboard);
void preview_draw(struct dashboard *dashboard, struct canvas box);
void preview_draw_title(const struct dashboard *dashboard, struct canvas border);
void preview_begin_typing(struct view *view, int argument);
void preview_end_typing(struct view *view);
void preview_type(struct dashboard *dashboard, const struct input_event *event);

/* tips.c. The first returns the rows that it used; `job` may be NULL. */
int tips_draw_job(const struct job_listing *job, struct canvas canvas);
void tips_draw_welcome(const struct app *app, struct canvas canvas);
void tips_draw_next_step(const struct app *app, const struct branch_listing *branch,
                         struct canvas canvas, int row);
