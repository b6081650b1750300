/* What the fuzz targets share. A line "Seeds: FOLDER..." in a target names inputs to start from. */
#pragma once

#include "base/file.h"
#include "base/text.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

__attribute__((noreturn)) static inline void fuzz_fail(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, what);
    abort();
}

/* The input's lines, as at least `least` strings, each in an allocation of its own size. */
static inline void fuzz_lines(const uint8_t *data, size_t size, size_t least, struct strv *lines)
{
    AUTO_FREE char *text = mem_strndup(size ? (const char *)data : "", size);
    for (char *rest = text; rest;)
        strv_add(lines, strsep(&rest, "\n"));
    while (lines->count < least)
        strv_add(lines, "");
}

/* Valid UTF-8 with nothing that a terminal would act on. NULL passes. */
static inline bool fuzz_is_safe(const char *text)
{
    for (size_t at = 0, length = text ? strlen(text) : 0; at < length;) {
        int32_t code;
        at += text_decode(text + at, length - at, &code);
        if ((code < ' ' && code != '\n') || (code >= 0x7f && code < 0xa0) || code == 0x202e)
            return false;
    }
    return true;
}

static inline char **fuzz_folder_slot(void)
{
    static char *folder;
    return &folder;
}

static inline void fuzz_remove_folder(void)
{
    file_remove_tree(*fuzz_folder_slot(), NULL);
}

/* A folder of this process's own. */
static inline const char *fuzz_folder(void)
{
    char **folder = fuzz_folder_slot();
    if (!*folder) {
        *folder =
            mem_printf("%s/coppice-fuzz-XXXXXX", file_exists("/dev/shm") ? "/dev/shm" : "/tmp");
        REQUIRE(mkdtemp(*folder));
        atexit(fuzz_remove_folder);
    }
    return *folder;
}
