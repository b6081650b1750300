/* Reaching beyond the terminal's screen: the clipboard, the browser and notifications. */
#pragma once

#include "ui/core/app.h"

/* Through OSC 52, and through wl-copy or xclip where there is a display. */
void desktop_copy(struct app *app, const char *bytes, size_t length);
/* Only an http(s) link is opened. Where nothing can open it, it is copied. */
void desktop_open(struct app *app, const char *url);
/* Without `text`, only the bell. */
void desktop_notify(struct app *app, const char *source, const char *text);
