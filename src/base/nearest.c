/* Finds the nearest word by edit distance, where swapping two neighbours is one edit. */
#include "base/nearest.h"

#include "base/mem.h"

#include <ctype.h>

enum { MAX_WORD = 64, MIN_PREFIX = 3 };

static bool alike(char a, char b)
{
    return tolower((unsigned char)(a == '_' ? '-' : a)) ==
           tolower((unsigned char)(b == '_' ? '-' : b));
}

static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char cost[MAX_WORD + 1][MAX_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i && j) {
                best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1U;
                best = MIN(best, cost[i - 1][j - 1] + (size_t)!alike(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

const char *nearest_word(const char *word, const char *const *known)
{
    size_t length = strlen(word), least = MAX_WORD;
    const char *nearest = NULL;
    for (; length && length <= MAX_WORD && *known; known++) {
        size_t other = strlen(*known), shorter = MIN(length, other);
        if (other > MAX_WORD)
            continue;
        size_t edits = distance(word, length, *known, other);
        bool abbreviates = shorter >= MIN_PREFIX && strncasecmp(word, *known, shorter) == 0;
        if (edits < least && (edits <= MAX(length, other) / 3 || abbreviates)) {
            least = edits;
            nearest = *known;
        }
    }
    return nearest;
}

char *nearest_hint(const char *word, const char *const *known)
{
    const char *nearest = nearest_word(word, known);
    return nearest ? mem_printf("; did you mean \"%s\"?", nearest) : mem_strdup("");
}
