/*
 * Makes the guest's stores of certificates trust the broker's CA, also those of programs that are
 * yet to be installed. It runs at each start, so it runs no program, and rewrites only what
 * differs.
 */
#pragma once

#include "base/buf.h"

/* `hash` is OpenSSL's, of the subject. Returns the path of the system's bundle. */
const char *trust_install(const char *certificate, const char *hash);
/* After that: appends shell commands that point Java and Playwright's Firefox at their stores. */
void trust_add_exports(const char *certificate, struct buf *script);
/* `helper trust`: brings Java's store up to date with the system's bundle. */
int trust_refresh(void);
