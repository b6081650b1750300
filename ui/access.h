/* The dashboard's part of editors and ports. */
#pragma once

#include "ui/app.h"

extern const struct context *const access_contexts[];
extern const struct context ports_context;

void ports_view_open(struct app *app, const char *branch);
void editors_open(struct app *app, const json_t *branch); /* asks which, and opens the branch */

/* Of a branch as the server describes it. */
int ports_draw_summary(const json_t *branch, struct canvas line, int col); /* returns the next */
