/* Finds the best placing of a pattern in a text, by dynamic programming over their characters. */
#include "ui/widgets/fuzzy.h"

#include "base/text.h"

#include <limits.h>
#include <utf8proc.h>

enum {
    NO_MATCH = INT_MIN / 2,
    TEXT_START_BONUS = 100,
    WORD_START_BONUS = 80,
    RUN_BONUS = 90,
    GAP_PENALTY = 2,     /* for each character between two matches */
    OUTSIDE_PENALTY = 1, /* for each before the first and after the last */
};

struct letters {
    int32_t folded[FUZZY_MAX_TEXT];
    int bonus[FUZZY_MAX_TEXT];
    size_t offset[FUZZY_MAX_TEXT + 1];
    int count;
};

static int bonus_after(int32_t previous, int32_t code)
{
    bool separator = previous > 0 && previous < 0x80 && strchr(" -_/.:,(", previous);
    bool hump = utf8proc_category(previous) == UTF8PROC_CATEGORY_LL &&
                utf8proc_category(code) == UTF8PROC_CATEGORY_LU;
    return separator || hump ? WORD_START_BONUS : 0;
}

static void read_letters(const char *text, int limit, bool spaces, struct letters *letters)
{
    size_t at = 0, length = strlen(text);
    letters->count = 0;
    for (int32_t code, previous = 0; at < length && letters->count < limit; previous = code) {
        letters->offset[letters->count] = at;
        at += text_decode(text + at, length - at, &code);
        code = code < 0 ? 0xfffd : code;
        letters->bonus[letters->count] = previous ? bonus_after(previous, code) : TEXT_START_BONUS;
        letters->folded[letters->count] = utf8proc_tolower(code);
        letters->count += spaces || code != ' ';
    }
    letters->offset[letters->count] = at;
}

/* The best score with a pattern's character at a place, and where the one before it then is. */
struct step {
    int score;
    int from;
};

static void fill_row(const struct letters *text, int32_t wanted, const struct step *above,
                     struct step *row)
{
    struct step gapped = {NO_MATCH};
    for (int at = 0; at < text->count; at++) {
        struct step best = {above ? NO_MATCH : text->bonus[at] - at * OUTSIDE_PENALTY};
        if (above && at > 0) {
            gapped.score -= GAP_PENALTY;
            if (above[at - 1].score > gapped.score)
                gapped = (struct step){above[at - 1].score, at - 1};
            best = (struct step){above[at - 1].score + RUN_BONUS, at - 1};
            if (gapped.score + text->bonus[at] > best.score)
                best = (struct step){gapped.score + text->bonus[at], gapped.from};
        }
        row[at] = text->folded[at] == wanted ? best : (struct step){NO_MATCH};
    }
}

bool fuzzy_match(const char *pattern, const char *text, int *score, bool *matched)
{
    struct letters wanted, found;
    read_letters(pattern, FUZZY_MAX_PATTERN, false, &wanted);
    read_letters(text, FUZZY_MAX_TEXT, true, &found);
    if (score)
        *score = 0;
    if (matched)
        memset(matched, 0, strlen(text));
    if (!wanted.count || wanted.count > found.count)
        return !wanted.count;

    int width = found.count;
    AUTO_FREE struct step *steps = mem_alloc(wanted.count * width * sizeof *steps);
    for (int i = 0; i < wanted.count; i++)
        fill_row(&found, wanted.folded[i], i ? &steps[(i - 1) * width] : NULL, &steps[i * width]);
    struct step best = {NO_MATCH};
    for (int at = 0; at < width; at++) {
        int total =
            steps[(wanted.count - 1) * width + at].score - (width - 1 - at) * OUTSIDE_PENALTY;
        if (total > best.score)
            best = (struct step){total, at};
    }
    if (best.score < NO_MATCH / 2)
        return false;
    if (score)
        *score = best.score;
    for (int i = wanted.count - 1, at = best.from; matched && i >= 0; i--) {
        memset(matched + found.offset[at], true, found.offset[at + 1] - found.offset[at]);
        at = steps[i * width + at].from;
    }
    return true;
}
