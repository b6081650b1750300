/*
 * Carries a command between a client and a branch. After the answer to "exec", the client's
 * connection holds link frames with stream 0. Its input has a window, as on the link, so that a
 * signal is never stuck behind it.
 */
#pragma once

#include "server/request.h"

void exec_handle(struct request *request);
void exec_notify(const struct branch *branch, const char *text); /* on its commands' stderr */
