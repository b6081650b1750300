/*
 * Libraries that are loaded when first needed, because linking them would slow every command's
 * start. A module lists the functions that it calls, and reaches them through a struct:
 *
 *   #define CALLS(X) X(curl_easy_init) X(curl_easy_cleanup)
 *   struct curl { CALLS(DYNAMIC_MEMBER) };
 *   dynamic_load(LIST("libcurl.so.4"), LIST(CALLS(DYNAMIC_NAME) NULL), &curl, error);
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

#define DYNAMIC_MEMBER(name) __typeof__(name) *(name);
#define DYNAMIC_NAME(name) #name,

/* Fills `table`, a pointer for each name, from the first of `files` that loads. It stays loaded. */
bool dynamic_load(const char *const *files, const char *const *names, void *table,
                  struct error *error);
