/* Allocation that cannot fail, and the scope-bound cleanup that the whole tree uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CLAMP(value, low, high) MAX(low, MIN(value, high))
#define PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#define UNUSED __attribute__((unused))
#define AUTO_FREE __attribute__((cleanup(mem_cleanup)))

/* Grows `items` by one zeroed element, and is that element. */
#define ARRAY_PUSH(items, count) \
    (*((items) = mem_grow(items, count, sizeof *(items)), &(items)[(count)++]))
/* Declares `item`, a pointer to each of the items in turn. */
#define EACH(item, items, count) \
    for (__typeof__(*(items)) *(item) = (items); (item) && (item) < (items) + (count); (item)++)
#define ARRAY_REMOVE(items, count, index) mem_remove(items, &(count), index, sizeof *(items))
/* Removes every element that equals `value`. */
#define ARRAY_REMOVE_VALUE(items, count, value) \
    for (size_t at_ = (count); at_-- > 0;)      \
        if ((items)[at_] == (value))            \
    ARRAY_REMOVE(items, count, at_)

/* Each of these aborts when memory runs out. The caller frees the result. */
void *mem_alloc(size_t size) __attribute__((returns_nonnull)); /* zeroed */
void *mem_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *mem_strdup(const char *text); /* NULL stays NULL */
char *mem_strndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *mem_printf(const char *format, ...) PRINTF(1, 2) __attribute__((returns_nonnull));

/* Frees *slot and stores a copy of `text`, which may be NULL or *slot itself. */
void mem_replace(char **slot, const char *text);

void *mem_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
void mem_remove(void *items, size_t *count, size_t index, size_t size);
void mem_cleanup(void *pointer_to_pointer);
