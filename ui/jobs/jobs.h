/* The view of the server's jobs, newest first, and of their logs. */
#pragma once

#include "ui/core/app.h"

void jobs_open(struct view *view, int argument);
void jobs_open_log(struct app *app, int id); /* it follows a job that is running */

extern const struct context jobs_context;
