/*
 * In the keeper: the authorities that servers are verified by, from where OpenSSL would read them.
 * Each function appends PEM, with nothing but certificates.
 */
#pragma once

#include "base/buf.h"
#include "base/strv.h"

#include <stdint.h>

void roots_add_files(const struct strv *extra,
                     struct buf *pem); /* the system's bundle, and those */
/* From the system's folders: those whose name has that hash. */
void roots_add_hashed(uint32_t hash, struct buf *pem);
