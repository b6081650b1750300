/* Hosts in the dashboard. Nothing of this shows while the local one is the only one. */
#pragma once

#include "ui/core/app.h"
#include "ui/widgets/phrase.h"

size_t hosts_count(const struct app *app); /* 0 if there is just the local one */
void hosts_draw_box(const struct app *app, struct canvas canvas);
/* Where a branch runs: its host, and on a cluster the member. */
void hosts_say_place(const struct app *app, const struct branch_listing *branch,
                     struct phrase *phrase);
/* Why the branch cannot be reached, if so. Returns the rows that it used. */
int hosts_draw_obstacle(const struct app *app, const struct branch_listing *branch,
                        struct canvas canvas);
char *hosts_trouble(const struct app *app); /* a few words for the top bar, or NULL */
/* The action that shows them all in full, and tries those that are offline. */
void hosts_show(struct view *view, int argument);
