#include "base/codec.h"

#include "base/record.h"
#include "base/text.h"

#include <limits.h>

/* Language models send 5.0 for 5. */
static int64_t whole_number(const json_t *json)
{
    return json_is_real(json) ? (int64_t)CLAMP(json_real_value(json), -9e18, 9e18)
                              : json_integer_value(json);
}

static void read_field(const struct codec_field *field, const json_t *object, char *value)
{
    void *at = value + field->offset;
    json_t *json = json_object_get(object, field->key);
    switch (field->kind) {
    case CODEC_BOOL:
        *(bool *)at = json_is_true(json);
        break;
    case CODEC_MAYBE_BOOL:
        *(struct maybe_bool *)at = (struct maybe_bool){json_is_boolean(json), json_is_true(json)};
        break;
    case CODEC_INT:
        *(int *)at = (int)CLAMP(whole_number(json), INT_MIN, INT_MAX);
        break;
    case CODEC_INT64:
        *(int64_t *)at = whole_number(json);
        break;
    case CODEC_MAYBE_INT:
        *(struct maybe_int *)at = (struct maybe_int){json_is_number(json), whole_number(json)};
        break;
    case CODEC_DOUBLE:
        *(double *)at = json_number_value(json);
        break;
    case CODEC_TEXT:
        *(char **)at = mem_strdup(json_string_value(json));
        break;
    case CODEC_BYTES:
        *(char **)at = record_unpack_bytes(json);
        break;
    case CODEC_DATA:
        record_unpack_data(json, at);
        break;
    case CODEC_LIST:
        record_unpack_list(json, at);
        break;
    case CODEC_JSON:
        *(json_t **)at = json_is_null(json) ? NULL : json_incref(json);
        break;
    case CODEC_SOURCE:
        *(json_t **)at = json_incref((json_t *)object);
        break;
    case CODEC_ERROR:
        break;
    case CODEC_ENUM:
        for (size_t i = 0; i < field->size; i++)
            if (text_equal(field->names[i], json_string_value(json)))
                *(int *)at = (int)i;
        break;
    case CODEC_STRUCT:
    case CODEC_FLAT:
        codec_read(field->of(), field->kind == CODEC_FLAT ? object : json, at);
        break;
    case CODEC_POINTER:
        if (json_is_object(json))
            codec_read(field->of(), json, *(void **)at = mem_alloc(field->of()->size));
        break;
    case CODEC_ARRAY:
        for (size_t *count = (size_t *)(value + field->size); *count < json_array_size(json);
             ++*count) {
            char *items = *(void **)at = mem_grow(*(void **)at, *count, field->of()->size);
            codec_read(field->of(), json_array_get(json, *count),
                       items + *count * field->of()->size);
        }
    }
}

void codec_read(const struct codec *codec, const json_t *json, void *value)
{
    for (const struct codec_field *field = codec->fields; field->key; field++)
        read_field(field, json, value);
}

json_t *codec_text(const char *text)
{
    json_t *json = json_string(text);
    AUTO_FREE char *safe = text && !json ? text_safe(text, TEXT_ONE_LINE) : NULL;
    return safe ? json_string(safe) : json;
}

static json_t *write_array(const struct codec *codec, const char *items, size_t count, bool all)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array,
                              codec_write(codec, items + i * codec->size, all, json_object()));
    return array;
}

/* NULL for JSON's null. */
static json_t *write_field(const struct codec_field *field, const char *value, bool all)
{
    const void *at = value + field->offset;
    switch (field->kind) {
    case CODEC_BOOL:
        return json_boolean(*(const bool *)at);
    case CODEC_MAYBE_BOOL:
        return ((const struct maybe_bool *)at)->known
                   ? json_boolean(((const struct maybe_bool *)at)->value)
                   : NULL;
    case CODEC_INT:
        return json_integer(*(const int *)at);
    case CODEC_INT64:
        return json_integer(*(const int64_t *)at);
    case CODEC_MAYBE_INT:
        return ((const struct maybe_int *)at)->known
                   ? json_integer(((const struct maybe_int *)at)->value)
                   : NULL;
    case CODEC_DOUBLE:
        return json_real(*(const double *)at);
    case CODEC_TEXT:
        return codec_text(*(char *const *)at);
    case CODEC_BYTES:
        return record_pack_bytes(*(char *const *)at);
    case CODEC_DATA:
        return record_pack_data(((const struct buf *)at)->data, ((const struct buf *)at)->length);
    case CODEC_LIST:
        return record_pack_list(strv_list(at));
    case CODEC_JSON:
        return json_incref(*(json_t *const *)at);
    case CODEC_ENUM:
        return json_string(field->names[*(const int *)at]);
    case CODEC_STRUCT:
        return codec_write(field->of(), at, all, json_object());
    case CODEC_POINTER:
        return *(void *const *)at ? codec_write(field->of(), *(void *const *)at, all, json_object())
                                  : NULL;
    case CODEC_ARRAY:
        return write_array(field->of(), *(void *const *)at, *(const size_t *)(value + field->size),
                           all);
    default:
        return NULL;
    }
}

/* A 0 or a false that is known is not zero, and neither is JSON that is only passed on. */
static bool is_zero(const struct codec_field *field, const json_t *json)
{
    if (!json || json_is_null(json))
        return true;
    if (field->kind == CODEC_MAYBE_BOOL || field->kind == CODEC_MAYBE_INT ||
        field->kind == CODEC_JSON)
        return false;
    return json_is_false(json) || (json_is_number(json) && json_number_value(json) == 0) ||
           (json_is_array(json) && !json_array_size(json));
}

json_t *codec_write(const struct codec *codec, const void *value, bool all, json_t *into)
{
    for (const struct codec_field *field = codec->fields; field->key; field++) {
        if (field->kind == CODEC_FLAT)
            codec_write(field->of(), (const char *)value + field->offset, all, into);
        if (!*field->key)
            continue;
        json_auto_t *json = write_field(field, value, all);
        bool zero = is_zero(field, json);
        if (zero && (!all || field->if_zero == CODEC_OMIT))
            json_object_del(into, field->key);
        else
            json_object_set(into, field->key,
                            !json || (zero && field->if_zero) ? json_null() : json);
    }
    return into;
}

static void free_field(const struct codec_field *field, char *value)
{
    void **at = (void **)(value + field->offset);
    size_t *count = (size_t *)(value + field->size);
    switch (field->kind) {
    case CODEC_DATA:
        buf_free((struct buf *)at);
        return;
    case CODEC_ERROR:
        error_clear((struct error *)at);
        return;
    case CODEC_LIST:
        strv_free((struct strv *)at);
        return;
    case CODEC_STRUCT:
    case CODEC_FLAT:
        codec_free(field->of(), at);
        return;
    case CODEC_JSON:
    case CODEC_SOURCE:
        json_decref(*at);
        *at = NULL;
        return;
    case CODEC_POINTER:
        if (*at)
            codec_free(field->of(), *at);
        break;
    case CODEC_ARRAY:
        while (*count)
            codec_free(field->of(), (char *)*at + --*count * field->of()->size);
        break;
    case CODEC_TEXT:
    case CODEC_BYTES:
        break;
    default:
        return;
    }
    free(*at);
    *at = NULL;
}

void codec_free(const struct codec *codec, void *value)
{
    for (const struct codec_field *field = codec->fields; field->key; field++)
        free_field(field, value);
}
