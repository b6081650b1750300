/*
 * Lists of POSIX extended regular expressions over UTF-8, whatever the locale. `^` and `$` match at
 * each line, `\n` between two, and `\z` at the very end. The patterns are the user's; the text may
 * be hostile.
 */
#pragma once

#include "base/buf.h"
#include "base/yaml.h"

struct patterns {
    struct strv sources;
    struct compiled *compiled;
};

/* Takes one pattern or a list. {0} is an empty list. Free it also after a failure. */
bool patterns_read(struct patterns *patterns, const struct yaml_node *node, struct error *error);
void patterns_free(struct patterns *patterns);

/* `line`, unless NULL, gets the line in which the match starts. */
bool patterns_match(const struct patterns *patterns, size_t index, const char *text,
                    struct buf *line);
/* Of the first that matches, the outer groups of its last match, joined by ": ". Or NULL. */
char *patterns_capture(const struct patterns *patterns, const char *text);
bool patterns_match_any(const struct patterns *patterns, const char *text, struct buf *line);
