/* Telling the lines of a git patch apart. */
#pragma once

enum patch_line { PATCH_CONTEXT, PATCH_FILE, PATCH_HEADER, PATCH_HUNK, PATCH_ADDED, PATCH_REMOVED };

/* `previous` is the kind of the line before, or PATCH_CONTEXT for the first. */
enum patch_line patch_classify(const char *line, enum patch_line previous);
