/* The first screen: templates, branches, and the selected branch's graphs and pane. */
#pragma once

#include "term/pane_client.h"
#include "ui/core/app.h"
#include "ui/widgets/field.h"

struct view *dashboard_new(struct app *app);

/* Under the cursor, until the next state arrives. All zero if there is none. */
const struct branch_listing *dashboard_branch(const struct app *app);
const char *dashboard_template(const struct app *app);
/* The marked branches, or else the selected one. */
void dashboard_chosen(const struct app *app, struct strv *names);
void dashboard_select(struct app *app, const char *branch); /* it need not exist yet */

/* new_branch.c. `template` may be NULL. */
void dashboard_ask_new_branch(struct app *app, const char *template);
char *dashboard_suggest_name(const struct app *app); /* for a new branch; the caller frees it */

/*
 * bringing.c: what a new branch gets of the checkout. The first adds rows and notes to a form, once
 * the server has looked. The second reads them into `args`, or sets the form's problem.
 */
struct form;
void bringing_offer(struct form *form);
bool bringing_read(struct form *form, struct create_request *args);

/* Actions and dialogs, each from a file of its own. */
void agent_ask_start(struct view *view, int argument);
void agent_ask_log_in(struct view *view, int argument);
void agent_start_with(struct app *app, json_t *args); /* takes those of "agent.start" */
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
    egress_context, access_context, tools_context, templates_context;

/* Shared with draw.c. */
struct template_row {
    const struct template_listing *template;
    int depth;
};

struct dashboard {
    struct view view;
    const struct branch_listing **branches; /* those that pass the filter */
    struct template_row *templates;         /* as a tree, parents first */
    size_t branch_count, template_count;
    int branch, template; /* the selected rows */
    char *branch_name, *template_name;
    int branch_top, template_top;
    struct canvas branch_list, template_list; /* where they were drawn, for the mouse */
    bool templates_focused;
    struct strv marked;
    int posture_tags; /* the width of the widest */
    struct field filter;
    bool filtering;
    struct pane_client *preview;
    int preview_id;
    bool greeted;
    struct included_files included; /* that the open form offers */
    bool surveying;                 /* for that form */
};

void dashboard_draw(struct view *view, struct canvas canvas);
struct picture *dashboard_preview(struct dashboard *dashboard); /* NULL if the branch has no pane */
