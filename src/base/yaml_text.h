/* Brings a file, however an editor saved it, into the one form that the YAML parser is given. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/*
 * Appends the content as UTF-8 with no BOM, where every line ends in "\n" with no blanks before
 * it. Lines and columns stay as they were. Fails on bytes that are not text.
 */
bool yaml_text_clean(const char *name, const char *bytes, size_t length, struct buf *out,
                     struct error *error);

/* error_set() with "NAME:LINE:COLUMN: " in front, and the whole made safe to print. */
bool yaml_text_error(const char *name, int line, int column, const char *message,
                     const char *remedy, struct error *error);
