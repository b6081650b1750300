#include "review/patch.h"

#include "base/text.h"

enum patch_line patch_classify(const char *line, enum patch_line previous)
{
    if (text_starts(line, "diff --git "))
        return PATCH_FILE;
    if (text_starts(line, "@@ "))
        return PATCH_HUNK;
    /* Only here is "--- a" a file's name, and not a removed "-- a". */
    if (previous == PATCH_FILE || previous == PATCH_HEADER)
        return PATCH_HEADER;
    return line[0] == '+' ? PATCH_ADDED : line[0] == '-' ? PATCH_REMOVED : PATCH_CONTEXT;
}
