/* A growable list of strings that it owns, always NULL-terminated, as exec wants. {0} is empty. */
#pragma once

#include "base/mem.h"

struct strv {
    char **items; /* NULL until something is added */
    size_t count;
};

#define AUTO_STRV __attribute__((cleanup(strv_free)))

/* A NULL-terminated list for the length of one statement or block. */
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define EACH_OF(text, ...) for (const char *const *text = LIST(__VA_ARGS__); *text; text++)
#define STRV_OF(...) strv_copy(LIST(__VA_ARGS__))
#define STRV_ADD(strv, ...) strv_extend(strv, LIST(__VA_ARGS__))

struct strv strv_copy(const char *const *list); /* `list` may be NULL */
void strv_add(struct strv *strv, const char *text);
void strv_printf(struct strv *strv, const char *format, ...) PRINTF(2, 3);
void strv_extend(struct strv *strv, const char *const *list); /* `list` may be NULL */
/* Adds the non-empty pieces between any of the separators. */
void strv_split(struct strv *strv, const char *text, const char *separators);
struct strv strv_pieces(const char *text, const char *separators); /* the same, as a new list */
void strv_remove(struct strv *strv, const char *text); /* its first occurrence, if any */
void strv_sort(struct strv *strv, size_t first);       /* from that item on, by bytes */
bool strv_contains(const struct strv *strv, const char *text);
const char *const *strv_list(const struct strv *strv); /* never NULL */
struct strv strv_borrow(const char *const *list);      /* only to read; `list` may be NULL */
char *strv_join(const struct strv *strv, const char *separator);
char *strv_name_some(const struct strv *names); /* for a message: "a, b and 3 more" */
void strv_free(struct strv *strv);
