/*
 * Structs that travel as JSON: requests, listings and stored records. Both ends use the struct, so
 * a misspelt name does not compile. CODEC() follows a struct, and lists the members that travel,
 * each under its own name:
 *
 *     struct rename_request { char *branch, *name; };
 *     CODEC(rename_request, FIELD(branch), FIELD(name));
 *
 * That defines, for the struct X:
 *
 *     X_read(json)      what is missing, or has another type, reads as zero; the result owns copies
 *     X_write(&x)       a new object, without the members that are zero
 *     X_write_all(&x)   with them, as null, 0, false or [], for listings that scripts read
 *     X_copy(&x), X_free(&x)
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

#include <jansson.h>
#include <stddef.h>
#include <stdint.h>

/* For where it matters whether a value was given at all. Null in JSON if it was not. */
struct maybe_int {
    bool known;
    int64_t value;
};

struct maybe_bool {
    bool known, value;
};

#define KNOWN(value) {true, value}

/* A member of any type that CODEC_KIND names. Text must be UTF-8; a list may hold any bytes. */
#define FIELD(member) FIELD_AS(#member, member)
#define FIELD_AS(key, member) {key, offsetof(Self, member), CODEC_KIND(member)}
/* For X_write_all(): while it is zero, the first writes null, and the second leaves it out. */
#define OR_NULL(member) {#member, offsetof(Self, member), CODEC_KIND(member), CODEC_NULL}
#define IF_SET(member) {#member, offsetof(Self, member), CODEC_KIND(member), CODEC_OMIT}
/* A string of any bytes, such as a path. */
#define BYTES(member) {#member, offsetof(Self, member), CODEC_BYTES}
/* `words` is an array of the values' names. An unknown word reads as 0. */
#define ENUM(member, words) ENUM_AS(#member, member, words)
#define ENUM_AS(key, member, words) \
    {key, offsetof(Self, member), CODEC_ENUM, .names = (words), .size = COUNT(words)}
/* Another struct: as an object, behind a pointer that may be NULL, or among our own members. */
#define STRUCT(member, type) {#member, offsetof(Self, member), CODEC_STRUCT, .of = type##_codec}
#define POINTER(member, type) {#member, offsetof(Self, member), CODEC_POINTER, .of = type##_codec}
#define FLAT(member, type) {"", offsetof(Self, member), CODEC_FLAT, .of = type##_codec}
/* A pointer to structs, and the size_t that counts them. */
#define ARRAY(member, count, type) ARRAY_AS(#member, member, count, type)
#define ARRAY_AS(key, member, count, type) \
    {key, offsetof(Self, member), CODEC_ARRAY, .of = type##_codec, .size = offsetof(Self, count)}
/* A json_t * for the whole object that was read. It is never written. */
#define SOURCE(member) {"", offsetof(Self, member), CODEC_SOURCE}

/* Each declares a variable, which is freed when its scope ends. */
#define AUTO_STRUCT(type) __attribute__((cleanup(type##_free))) struct type
#define PARSED(type, name, json) AUTO_STRUCT(type)(name) = type##_read(json)
/* A new object: PACK(rename_request, .branch = "old", .name = "new"). */
#define PACK(type, ...) type##_write(&(struct type){__VA_ARGS__})

#define CODEC(type, ...)                                                    \
    static inline const struct codec *type##_codec(void)                    \
    {                                                                       \
        typedef struct type Self;                                           \
        static const struct codec_field fields[] = {__VA_ARGS__, {0}};      \
        static const struct codec codec = {sizeof(Self), fields};           \
        return &codec;                                                      \
    }                                                                       \
    UNUSED static inline struct type type##_read(const json_t *json)        \
    {                                                                       \
        struct type value = {0};                                            \
        codec_read(type##_codec(), json, &value);                           \
        return value;                                                       \
    }                                                                       \
    UNUSED static inline json_t *type##_write(const struct type *value)     \
    {                                                                       \
        return codec_write(type##_codec(), value, false, json_object());    \
    }                                                                       \
    UNUSED static inline json_t *type##_write_all(const struct type *value) \
    {                                                                       \
        return codec_write(type##_codec(), value, true, json_object());     \
    }                                                                       \
    UNUSED static inline struct type type##_copy(const struct type *value)  \
    {                                                                       \
        json_auto_t *json = type##_write(value);                            \
        return type##_read(json);                                           \
    }                                                                       \
    UNUSED static inline void type##_free(struct type *value)               \
    {                                                                       \
        codec_free(type##_codec(), value);                                  \
    }                                                                       \
    struct type

enum codec_kind {
    CODEC_BOOL,
    CODEC_MAYBE_BOOL,
    CODEC_INT,
    CODEC_INT64,
    CODEC_MAYBE_INT,
    CODEC_DOUBLE,
    CODEC_TEXT,
    CODEC_BYTES,
    CODEC_DATA,
    CODEC_LIST,
    CODEC_JSON,
    CODEC_ERROR, /* only freed */
    CODEC_ENUM,
    CODEC_STRUCT,
    CODEC_POINTER,
    CODEC_FLAT,
    CODEC_ARRAY,
    CODEC_SOURCE
};

/* clang-format off */
#define CODEC_KIND(member) _Generic(((Self *)0)->member, \
    bool: CODEC_BOOL, struct maybe_bool: CODEC_MAYBE_BOOL, double: CODEC_DOUBLE, int: CODEC_INT, \
    int64_t: CODEC_INT64, uint64_t: CODEC_INT64, struct maybe_int: CODEC_MAYBE_INT, \
    char *: CODEC_TEXT, const char *: CODEC_TEXT, struct buf: CODEC_DATA, struct strv: CODEC_LIST, \
    json_t *: CODEC_JSON, struct error: CODEC_ERROR)
/* clang-format on */

struct codec_field {
    const char *key;
    size_t offset;
    enum codec_kind kind;
    enum { CODEC_KEEP, CODEC_NULL, CODEC_OMIT } if_zero;
    const struct codec *(*of)(void);
    const char *const *names;
    size_t size; /* of `names`; for an array, the offset of its count */
};

struct codec {
    size_t size;
    const struct codec_field *fields;
};

/* Text that is not UTF-8 is sent as it would be shown, so that an error can still name it. */
json_t *codec_text(const char *text);

/* What the macros call. They touch only the listed members, which a read expects to be zero. */
void codec_read(const struct codec *codec, const json_t *json, void *value);
json_t *codec_write(const struct codec *codec, const void *value, bool all, json_t *into);
void codec_free(const struct codec *codec, void *value);
