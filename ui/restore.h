/* Choosing something from the trash, and bringing it back. */
#pragma once

#include "ui/view.h"

void restore_show(struct view *view, int argument);
