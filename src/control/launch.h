/* Reaching the server, which starts on demand. */
#pragma once

#include "base/paths.h"

/* Returns a connected socket, or -1. Starting the server blocks for as long as that takes. */
int launch_connect(const struct paths *paths, bool may_start, struct error *error);

bool launch_become_server(const struct paths *paths, struct error *error); /* returns only false */
