#include "ui/review/words.h"

#include <ctype.h>

enum { MOST_WORDS = 200 };

struct words {
    const char *text;
    int starts[MOST_WORDS + 1]; /* the last is the end of the line */
    int count;
};

static int class_of(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || !isascii(byte) ? 'w'
           : byte == ' ' || byte == '\t'                                 ? ' '
                                                                         : 0;
}

static bool split(const struct patch_line *line, struct words *words)
{
    words->text = line->text;
    words->count = 0;
    for (int at = 0; at < line->length; at++) {
        if (at && class_of(line->text[at]) &&
            class_of(line->text[at]) == class_of(line->text[at - 1]))
            continue;
        if (words->count == MOST_WORDS)
            return false;
        words->starts[words->count++] = at;
    }
    words->starts[words->count] = line->length;
    return true;
}

static int length_of(const struct words *words, int index)
{
    return words->starts[index + 1] - words->starts[index];
}

static bool same(const struct words *a, int i, const struct words *b, int k)
{
    return length_of(a, i) == length_of(b, k) &&
           memcmp(a->text + a->starts[i], b->text + b->starts[k], length_of(a, i)) == 0;
}

/* The longest common subsequence, by bytes. Always from old to new, so that both sides agree. */
void words_compare(const struct patch_line *line, const struct patch_line *other, bool *changed)
{
    struct words old, new;
    bool is_old = line->sign == '-';
    if (!split(is_old ? line : other, &old) || !split(is_old ? other : line, &new))
        return;
    int width = new.count + 1;
    AUTO_FREE int *common = mem_alloc(sizeof *common * width * (old.count + 1));
    for (int i = old.count; i-- > 0;)
        for (int k = new.count; k-- > 0;)
            common[i * width + k] =
                same(&old, i, &new, k)
                    ? common[(i + 1) * width + k + 1] + length_of(&old, i)
                    : MAX(common[(i + 1) * width + k], common[i * width + k + 1]);
    if (common[0] < (MIN(line->length, other->length) + 2) / 3)
        return;
    for (int i = 0, k = 0; i < old.count || k < new.count;) {
        bool both = i < old.count && k < new.count;
        if (both && same(&old, i, &new, k)) {
            i++;
            k++;
            continue;
        }
        bool drops =
            both ? common[(i + 1) * width + k] >= common[i * width + k + 1] : i < old.count;
        const struct words *side = drops ? &old : &new;
        int index = drops ? i++ : k++;
        if (drops == is_old)
            memset(changed + side->starts[index], true, length_of(side, index));
    }
}

int words_find(const char *text, int length, int from, const char *sought)
{
    int size = (int)strlen(sought);
    bool exact = false;
    for (const char *c = sought; *c; c++)
        exact |= *c >= 'A' && *c <= 'Z';
    for (int at = from; size && at + size <= length; at++)
        if ((text[at] | 0x20) == (*sought | 0x20) &&
            (exact ? strncmp : strncasecmp)(text + at, sought, size) == 0)
            return at;
    return -1;
}
