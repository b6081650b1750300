/* Decodes UTF-8 or UTF-16 and evens out line ends, counting places for its errors. */
#include "base/yaml_text.h"

#include "base/text.h"

enum encoding { UTF8, UTF16_LITTLE, UTF16_BIG };
enum { BOM = 0xfeff };

bool yaml_text_error(const char *name, int line, int column, const char *message,
                     const char *remedy, struct error *error)
{
    AUTO_FREE char *raw = mem_printf("%s:%d:%d: %s", name, line, column, message);
    AUTO_FREE char *safe = text_safe(raw, TEXT_ONE_LINE);
    return error_set(error, remedy, "%s", safe);
}

/* Without a BOM, UTF-16 shows in the zero half of the first character. */
static enum encoding detect(const unsigned char *bytes, size_t length)
{
    if (length < 2)
        return UTF8;
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]))
        return UTF16_LITTLE;
    if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]))
        return UTF16_BIG;
    return UTF8;
}

static int32_t unit_at(enum encoding encoding, const char *bytes)
{
    int32_t first = (unsigned char)bytes[0], second = (unsigned char)bytes[1];
    return encoding == UTF16_BIG ? first << 8 | second : second << 8 | first;
}

/* As text_decode(). */
static size_t decode(enum encoding encoding, const char *bytes, size_t length, int32_t *code)
{
    if (encoding == UTF8)
        return text_decode(bytes, length, code);
    *code = length < 2 ? -1 : unit_at(encoding, bytes);
    if (*code < 0xd800 || *code > 0xdfff)
        return 2;
    int32_t high = *code - 0xd800, low = length < 4 ? -1 : unit_at(encoding, bytes + 2) - 0xdc00;
    *code = high < 0x400 && low >= 0 && low < 0x400 ? 0x10000 + (high << 10) + low : -1;
    return 4;
}

/* YAML 1.1 also breaks lines at U+0085, U+2028 and U+2029, where a reviewer's editor does not. */
static bool is_forbidden(int32_t code)
{
    return (code < ' ' && code != '\t') || (code >= 0x7f && code < 0xa0) || code == 0x2028 ||
           code == 0x2029 || code == 0xfffe || code == 0xffff;
}

static void end_line(struct buf *out)
{
    size_t length = out->length;
    while (length && (out->data[length - 1] == ' ' || out->data[length - 1] == '\t'))
        length--;
    buf_truncate(out, length);
    buf_add_char(out, '\n');
}

bool yaml_text_clean(const char *name, const char *bytes, size_t length, struct buf *out,
                     struct error *error)
{
    enum encoding encoding = detect((const unsigned char *)bytes, length);
    int line = 1, column = 1;
    int32_t code = 0;
    for (size_t at = 0; at < length;) {
        bool after_return = code == '\r';
        at += decode(encoding, bytes + at, length - at, &code);
        if ((code == BOM && column == 1) || (code == '\n' && after_return))
            continue;
        if (code == '\n' || code == '\r') {
            end_line(out);
            line++;
            column = 1;
        } else if (code < 0) {
            return yaml_text_error(name, line, column, "this is neither UTF-8 nor UTF-16 text",
                                   "Save the file as UTF-8.", error);
        } else if (is_forbidden(code)) {
            AUTO_FREE char *message = mem_printf("control character U+%04X", (unsigned)code);
            return yaml_text_error(name, line, column, message,
                                   "Remove it, and save the file as UTF-8.", error);
        } else {
            text_add_code(out, code);
            column++;
        }
    }
    if (column > 1)
        end_line(out);
    return true;
}
