/* A theme gives each role on the screen its style. Code names roles; only themes name colours. */
#pragma once

#include "base/error.h"
#include "base/strv.h"
#include "term/cell.h"

#define THEME_ROLES(X)                                                          \
    X(TEXT, "text")                                                             \
    X(MUTED, "muted")                                                           \
    X(HEADING, "heading")                                                       \
    X(ACCENT, "accent")                                                         \
    X(KEY, "key")                                                               \
    X(GOOD, "good")                                                             \
    X(WARNING, "warning")                                                       \
    X(BAD, "bad")                                                               \
    X(BORDER, "border")                                                         \
    X(BORDER_FOCUS, "border-focus")                                             \
    X(CURRENT, "current")           /* the row under the cursor */              \
    X(CURRENT_IDLE, "current-idle") /* the same, in a list without the focus */ \
    X(INPUT, "input")                                                           \
    X(BAR, "bar")                                                               \
    X(BAR_BRAND, "bar-brand")                                                   \
    X(TAB, "tab")                                                               \
    X(TAB_CURRENT, "tab-current")                                               \
    X(TAB_ALERT, "tab-alert")                                                   \
    X(LABEL, "label") /* a pane's branch and network, in its border */          \
    X(LABEL_FOCUS, "label-focus")                                               \
    X(LABEL_HOST, "label-host") /* a pane that is not in a sandbox */           \
    X(BROADCAST, "broadcast")                                                   \
    X(SELECTION, "selection")                                                   \
    X(MATCH, "match")                                                           \
    X(GRAPH_CPU, "graph-cpu")                                                   \
    X(GRAPH_MEMORY, "graph-memory")                                             \
    X(GRAPH_DISK, "graph-disk")                                                 \
    X(GRAPH_NETWORK, "graph-network")                                           \
    X(DIFF_FILE, "diff-file")                                                   \
    X(DIFF_HUNK, "diff-hunk")                                                   \
    X(DIFF_ADDED, "diff-added")                                                 \
    X(DIFF_REMOVED, "diff-removed")                                             \
    X(DIFF_ADDED_WORD, "diff-added-word")                                       \
    X(DIFF_REMOVED_WORD, "diff-removed-word")                                   \
    X(DIFF_ADDED_LINE, "diff-added-line")                                       \
    X(DIFF_REMOVED_LINE, "diff-removed-line")                                   \
    X(SYNTAX_COMMENT, "syntax-comment")                                         \
    X(SYNTAX_KEYWORD, "syntax-keyword")                                         \
    X(SYNTAX_STRING, "syntax-string")                                           \
    X(SYNTAX_CONSTANT, "syntax-constant")                                       \
    X(SYNTAX_FUNCTION, "syntax-function")                                       \
    X(SYNTAX_TYPE, "syntax-type")                                               \
    X(SYNTAX_NAME, "syntax-name")

#define THEME_ROLE_ENUM(id, name) ROLE_##id,
enum role { THEME_ROLES(THEME_ROLE_ENUM) ROLE_COUNT };

struct theme {
    struct style styles[ROLE_COUNT]; /* complete: a role without colours has those of "text" */
    bool given[ROLE_COUNT];          /* by a file. Some of the others are derived from those */
};

/*
 * Loads CONFIG/themes/NAME.yaml, or else the built-in theme of that name. An error names the file
 * and line, and leaves *theme as it was.
 */
bool theme_load(struct theme *theme, const char *config_dir, const char *name, struct error *error);
/*
 * Gives changed lines and words backgrounds, mixed from the theme's own colours, where it has not
 * given those roles. `coarse` is for a terminal with 256 colours.
 */
void theme_tint(struct theme *theme, bool coarse);
bool theme_is_plain(const struct theme *theme, enum role role); /* it looks as "text" does */
void theme_names(const char *config_dir, struct strv *names);
