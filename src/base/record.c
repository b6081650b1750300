#include "base/record.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/random.h>

const char *record_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

const char *record_text_or(const json_t *object, const char *key, const char *fallback)
{
    return text_or(record_text(object, key), fallback);
}

int64_t record_int(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

double record_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

bool record_bool(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

json_t *record_pack_data(const char *bytes, size_t length)
{
    json_t *value = bytes ? json_stringn(bytes, length) : json_null();
    if (value)
        return value;
    value = json_array();
    for (size_t i = 0; bytes && i < length; i++)
        json_array_append_new(value, json_integer((unsigned char)bytes[i]));
    return value;
}

void record_unpack_data(const json_t *value, struct buf *out)
{
    buf_add(out, json_string_value(value), json_string_length(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        buf_add_char(out, (char)json_integer_value(json_array_get(value, i)));
}

json_t *record_pack_bytes(const char *text)
{
    return record_pack_data(text, text ? strlen(text) : 0);
}

char *record_unpack_bytes(const json_t *value)
{
    if (!json_is_string(value) && !json_is_array(value))
        return NULL;
    struct buf bytes = {0};
    record_unpack_data(value, &bytes);
    return buf_take(&bytes);
}

json_t *record_pack_list(const char *const *list)
{
    json_t *array = json_array();
    for (; list && *list; list++)
        json_array_append_new(array, record_pack_bytes(*list));
    return array;
}

void record_unpack_list(const json_t *array, struct strv *list)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        AUTO_FREE char *item = record_unpack_bytes(json_array_get(array, i));
        if (item)
            strv_add(list, item);
    }
}

json_t *record_pack_error(const struct error *error)
{
    AUTO_FREE char *message = text_safe(error->message, TEXT_KEEP_NEWLINES);
    AUTO_FREE char *remedy = error->remedy ? text_safe(error->remedy, TEXT_KEEP_NEWLINES) : NULL;
    return json_pack("{ss ss?}", "message", message, "remedy", remedy);
}

bool record_unpack_error(const json_t *object, struct error *error)
{
    return error_set(error, record_text(object, "remedy"), "%s",
                     record_text_or(object, "message", "it failed without a reason"));
}

static int add_piece(const char *bytes, size_t length, void *out)
{
    buf_add(out, bytes, length);
    return 0;
}

void record_dump(const json_t *value, size_t flags, struct buf *out)
{
    json_dump_callback(value, add_piece, out, flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
}

json_t *record_load(const char *path, int version, struct error *error)
{
    AUTO_BUF struct buf text = {0};
    if (!file_read(path, 16 << 20, &text, error))
        return NULL;
    json_error_t problem;
    json_auto_t *object = json_loadb(buf_text(&text), text.length, 0, &problem);
    int64_t found = record_int(object, "version");
    if (found >= 1 && found <= version)
        return json_incref(object);
    if (found > version)
        error_set(error, "Upgrade Coppice.", "%s was written by a newer Coppice (format %d)", path,
                  (int)found);
    else
        error_set(error, "Mend the file or move it away.", "%s is damaged: %s", path,
                  object ? "it has no version" : problem.text);
    errno = found > version ? ENOTSUP : EBADMSG;
    return NULL;
}

json_t *record_load_or_reset(const char *path, int version, struct error *error)
{
    AUTO_FREE char *aside = mem_printf("%s.damaged", path);
    AUTO_ERROR struct error problem = {0};
    json_t *object = record_load(path, version, &problem);
    if (object)
        return object;
    if (errno == ENOENT)
        return json_object();
    if (errno == EBADMSG && rename(path, aside) == 0) {
        log_line("%s; moved it aside", problem.message);
        return json_object();
    }
    error_copy(error, &problem);
    return NULL;
}

bool record_format(const char *path, int version, json_t *object, struct buf *text,
                   struct error *error)
{
    json_auto_t *whole = json_pack("{si}", "version", version);
    if (json_object_update_missing(whole, object) < 0)
        return error_set(error, "The file is as it was. Please report this.",
                         "cannot write %s: its content could not be encoded", path);
    record_dump(whole, JSON_INDENT(2), text);
    buf_add_char(text, '\n');
    return true;
}

bool record_save(const char *path, int version, json_t *object, struct error *error)
{
    AUTO_BUF struct buf text = {0};
    return record_format(path, version, object, &text, error) &&
           file_replace(path, text.data, text.length, 0600, error);
}

char *record_new_id(void)
{
    uint64_t value;
    if (getrandom(&value, sizeof value, 0) != sizeof value)
        abort();
    return mem_printf("%012" PRIx64, value >> 16);
}

bool record_put(const char *path, int version, json_t *object, struct error *error)
{
    AUTO_BUF struct buf text = {0};
    return record_format(path, version, object, &text, error) &&
           file_put(path, text.data, text.length, 0600, error);
}
