/* Stopping every branch, and bringing back all that ran, after showing what that means. */
#pragma once

#include "ui/core/app.h"

void everything_ask_stop(struct view *view, int argument);
void everything_ask_start(struct view *view, int argument);
