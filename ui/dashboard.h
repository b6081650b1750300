/*
 * The first screen: templates, branches, and the selected branch's graphs and pane. Beside its own
 * contexts it uses those named "templates", while that list has the focus, and "work", "tools",
 * "egress" and "access", on the selected branch.
 */
#pragma once

#include "term/pane_client.h"
#include "ui/app.h"
#include "ui/field.h"

struct view *dashboard_new(struct app *app);

/* As the server describes it, until the next state arrives. NULL if there is none. */
json_t *dashboard_branch(const struct app *app);
json_t *dashboard_template(const struct app *app);
/* The marked branches, or else the selected one. */
void dashboard_chosen(const struct app *app, struct strv *names);
void dashboard_select(struct app *app, const char *branch); /* it need not exist yet */

/* dashboard_new_branch.c. `template` may be NULL. */
void dashboard_ask_new_branch(struct app *app, const char *template);
char *dashboard_suggest_name(const struct app *app); /* for a new branch; the caller frees it */

extern const struct context dashboard_context, welcome_context, branches_context;

/* Shared with dashboard_draw.c. */
struct template_row {
    json_t *template;
    int depth;
};

struct dashboard {
    struct view view;
    json_t *branches;               /* those that pass the filter */
    struct template_row *templates; /* as a tree, parents first */
    size_t template_count;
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
};

void dashboard_draw(struct view *view, struct canvas canvas);
struct picture *dashboard_preview(struct dashboard *dashboard); /* NULL if the branch has no pane */
