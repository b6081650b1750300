/* Asking for an HTTP connection to become another protocol, and reading the answer. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

void upgrade_request(const char *target, const char *protocol, struct buf *out);
/* The length of the answer's head if it agrees, 0 if more bytes are needed, or -1. */
long upgrade_parse(const char *bytes, size_t length, struct error *error);
