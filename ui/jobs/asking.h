/*
 * The questions of jobs that this dashboard began. They arrive at any moment, so one never opens
 * over a pane or a dialog, and takes an answer only once the user can have seen it.
 */
#pragma once

#include "ui/core/app.h"

void asking_take(struct app *app, json_t *question); /* a struct job_question */
