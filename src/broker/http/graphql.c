#include "broker/http/graphql.h"

#include "base/record.h"
#include "base/text.h"

#include <ctype.h>

/* Past the closing quote, or NULL for a string that has an escape, a line end or no end. */
static const char *skip_string(const char *quote)
{
    const char *end = quote + 1 + strcspn(quote + 1, "\"\\\r\n");
    return *end == '"' && end[1] != '"' ? end + 1 : NULL;
}

static bool is_keyword(const char *document, const char *at)
{
    if (!text_starts(at, "mutation"))
        return false;
    const char *end = at + strlen("mutation");
    return (at == document || !isalpha((unsigned char)at[-1])) && !isalnum((unsigned char)*end) &&
           *end != '_';
}

/* An operation's type stands outside all braces; inside them the word is a field or a value. */
static bool may_mutate(const char *document)
{
    const char *word = strstr(document, "mutation");
    while (word && !is_keyword(document, word))
        word = strstr(word + 1, "mutation");
    if (!word)
        return false;
    int depth = 0;
    for (const char *at = document; *at;) {
        if (*at == '#' || !isascii((unsigned char)*at) || (!depth && is_keyword(document, at)))
            return true;
        depth += (*at == '{') - (*at == '}');
        at = *at == '"' ? skip_string(at) : at + 1;
        if (!at || depth < 0)
            return true;
    }
    return depth != 0;
}

bool graphql_only_reads(const char *body, size_t length)
{
    json_auto_t *request = json_loadb(body, length, JSON_REJECT_DUPLICATES, NULL);
    const char *document = record_text(request, "query");
    size_t known = 0; /* another key could name a stored operation */
    EACH_OF (key, "query", "variables", "operationName")
        known += json_object_get(request, *key) != NULL;
    const json_t *extensions = json_object_get(request, "extensions");
    known += json_is_object(extensions) && !json_object_size(extensions);
    return document && known == json_object_size(request) && !may_mutate(document);
}
