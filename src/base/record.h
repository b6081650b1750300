/* JSON objects: reading their fields, and keeping them on disk under a format version. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

#include <jansson.h>

/* jansson's loops over an array and an object. These declare their variables, in the current block.
 */
#define EACH_ITEM(item, array) \
    size_t item##_index;       \
    json_t *(item);            \
    json_array_foreach (array, item##_index, item)
#define EACH_MEMBER(key, value, object) \
    const char *key;                    \
    json_t *(value);                    \
    json_object_foreach (object, key, value)

/* A missing field, or one of another type, reads as NULL, 0 or false. `object` may be NULL. */
const char *record_text(const json_t *object, const char *key);
const char *record_text_or(const json_t *object, const char *key, const char *fallback);
int64_t record_int(const json_t *object, const char *key);
double record_number(const json_t *object, const char *key);
bool record_bool(const json_t *object, const char *key);

/*
 * JSON strings hold only UTF-8, and arguments and paths can be any bytes. These two store such a
 * value as a string if they can and as a list of byte values if not. NULL is JSON's null.
 */
json_t *record_pack_bytes(const char *text);
char *record_unpack_bytes(const json_t *value);
json_t *record_pack_data(const char *bytes, size_t length); /* which may include NUL */
void record_unpack_data(const json_t *value, struct buf *out);
json_t *record_pack_list(const char *const *list);
void record_unpack_list(const json_t *array, struct strv *list);

json_t *record_pack_error(const struct error *error);
bool record_unpack_error(const json_t *object, struct error *error); /* returns false */
void record_dump(const json_t *value, size_t flags, struct buf *out);

/* Refuses a file of a version above `version`. After a missing file errno is ENOENT. */
json_t *record_load(const char *path, int version, struct error *error);
/* For optional state: a missing file reads as {}, as does a damaged one, which is moved aside. */
json_t *record_load_or_reset(const char *path, int version, struct error *error);
/* Refuses anything but an object, such as the NULL of a json_pack() that failed. */
bool record_save(const char *path, int version, json_t *object, struct error *error);
bool record_put(const char *path, int version, json_t *object, struct error *error); /* no sync */
/* The text that record_save() would write. */
bool record_format(const char *path, int version, json_t *object, struct buf *text,
                   struct error *error);

char *record_new_id(void); /* 12 random hex digits */
