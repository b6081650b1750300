#include "template/json_merge.h"

#include "base/text.h"

#include <jansson.h>

#define BOM "\xef\xbb\xbf"

enum { SHORT_DIGITS = 15 };

static json_t *parse(const char *text, size_t length, struct error *error)
{
    json_error_t why;
    json_auto_t *value = json_loadb(text, length, JSON_ALLOW_NUL | JSON_DECODE_ANY, &why);
    if (json_is_object(value))
        return json_incref(value);
    if (value)
        error_set(error, NULL, "is not a JSON object");
    else
        error_set(error, NULL, "is not JSON, at line %d: %s", why.line, why.text);
    return NULL;
}

bool json_merge_check(const char *text, struct error *error)
{
    json_auto_t *value = parse(text, strlen(text), error);
    return value;
}

/* With all the digits that a number can need, 0.1 would come out as 0.10000000000000001. */
static void write_out(const json_t *value, struct buf *file)
{
    AUTO_FREE char *brief = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(SHORT_DIGITS));
    json_auto_t *again = parse(brief, strlen(brief), NULL);
    AUTO_FREE char *exact = json_equal(again, value) ? NULL : json_dumps(value, JSON_INDENT(2));
    buf_truncate(file, 0);
    buf_printf(file, "%s\n", text_or(exact, brief));
}

bool json_merge(struct buf *file, const char *addition, struct error *error)
{
    if (file->length > JSON_MERGE_LIMIT)
        return error_set(error, NULL, "is over %d MiB long", JSON_MERGE_LIMIT >> 20);
    size_t start = text_starts(buf_text(file), BOM) ? strlen(BOM) : 0;
    const char *text = buf_text(file) + start;
    size_t length = file->length - start;
    json_auto_t *merged =
        strspn(text, " \t\r\n") == length ? json_object() : parse(text, length, error);
    json_auto_t *added = merged ? parse(addition, strlen(addition), error) : NULL;
    if (!added)
        return false;
    json_object_update_recursive(merged, added);
    write_out(merged, file);
    return true;
}
