/* The regular expressions of parameters, which isx defines as Java's. */
#pragma once

enum pattern_result { PATTERN_MATCHES, PATTERN_DIFFERS, PATTERN_UNSUPPORTED };

/*
 * Matches the whole text. Unsupported are patterns that are malformed or very large, and
 * look-around, back-references, Unicode classes and flags other than a leading (?i).
 */
enum pattern_result pattern_match(const char *pattern, const char *text);
