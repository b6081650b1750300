/*
 * Checks for single values. Each brings *text, which it may replace, into its one spelling and
 * returns NULL, or returns what the text should have been.
 */
#pragma once

/* Of a template, tool or parameter. It is safe as a file name, and composed (NFC). */
const char *tidy_name(char **text);
/* One line that no program takes for an option. */
const char *tidy_argument(char **text);
const char *tidy_line(char **text);
const char *tidy_variable(char **text);
/* Makes it absolute, with "~" and a relative path under the user's home, and no "." or "..". */
const char *tidy_guest_path(char **text);
const char *tidy_url(char **text);
const char *tidy_git_url(char **text);
const char *tidy_sha256(char **text);
const char *tidy_arch(char **text);
