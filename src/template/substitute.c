/* Substitution into plain text and URLs. Scripts have a file of their own. */
#include "template/substitute.h"

#include "base/text.h"

const struct pair *substitute_at(const char *text, const struct pairs *variables)
{
    for (size_t i = 0; text[0] == '$' && text[1] == '{' && i < variables->count; i++) {
        const char *name = variables->items[i].key;
        if (text_starts(text + 2, name) && text[2 + strlen(name)] == '}')
            return &variables->items[i];
    }
    return NULL;
}

static char *fill(const char *text, const struct pairs *variables, bool encode)
{
    struct buf out = {0};
    for (const char *at = text; *at;) {
        const struct pair *variable = substitute_at(at, variables);
        if (!variable)
            buf_add_char(&out, *at);
        else if (encode && at != text)
            text_add_escaped(&out, variable->value, "/:");
        else
            buf_add_text(&out, variable->value);
        at += variable ? strlen(variable->key) + strlen("${}") : 1;
    }
    return buf_take(&out);
}

char *substitute_text(const char *text, const struct pairs *variables)
{
    return fill(text, variables, false);
}

char *substitute_url(const char *url, const struct pairs *variables)
{
    return fill(url, variables, true);
}

void substitute_quote(struct buf *out, const char *text)
{
    buf_add_char(out, '\'');
    for (; *text; text++) {
        if (*text == '\'')
            buf_add_text(out, "'\\''");
        else
            buf_add_char(out, *text);
    }
    buf_add_char(out, '\'');
}
