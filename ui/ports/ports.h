/* A branch's ports: what listens, what is forwarded, and what it has been granted. */
#pragma once

#include "ui/core/view.h"

void ports_show(struct app *app, const char *branch);

extern const struct context ports_context;
