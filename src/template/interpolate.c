#include "template/interpolate.h"

#include "base/buf.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* Returns what follows the brace that closes the one before `text`. */
static const char *skip_braces(const char *text)
{
    for (size_t depth = 1; *text && depth; text++)
        depth += (*text == '{') - (*text == '}');
    return text;
}

char *interpolate(const char *text, bool *incomplete)
{
    struct buf out = {0};
    bool unknown = false;
    size_t open = 0; /* defaults that are being copied */
    while (*text) {
        size_t bare = *text == '$' ? strspn(text + 1, NAME_CHARACTERS) : 0;
        if (bare) {
            unknown = true;
            text += 1 + bare;
        } else if (text[0] == '$' && text[1] == '{') {
            text += 2 + strspn(text + 2, NAME_CHARACTERS);
            text += *text == ':';
            unknown |= *text != '-' && *text != '+';
            open += *text == '-';
            text = *text == '-' ? text + 1 : skip_braces(text);
        } else if (*text == '}' && open) {
            open--;
            text++;
        } else {
            buf_add_char(&out, *text);
            text += text[0] == '$' && text[1] == '$' ? 2 : 1;
        }
    }
    if (incomplete)
        *incomplete = unknown;
    return buf_take(&out);
}
