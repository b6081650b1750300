/* The full-screen program. */
#pragma once

#include "ui/core/app.h"

/* Without `attach`, it opens on the dashboard. Returns the exit status. */
int ui_main(const struct paths *paths, const struct app_attach *attach, struct error *error);
