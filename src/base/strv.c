#include "base/strv.h"

#include "base/buf.h"

static void add_owned(struct strv *strv, char *text)
{
    strv->items = mem_resize(strv->items, strv->count + 2, sizeof *strv->items);
    strv->items[strv->count++] = text;
    strv->items[strv->count] = NULL;
}

void strv_add(struct strv *strv, const char *text)
{
    add_owned(strv, mem_strdup(text));
}

void strv_printf(struct strv *strv, const char *format, ...)
{
    struct buf text = {0};
    BUF_ADD_FORMATTED(&text, format);
    add_owned(strv, buf_take(&text));
}

void strv_extend(struct strv *strv, const char *const *list)
{
    for (; list && *list; list++)
        strv_add(strv, *list);
}

void strv_split(struct strv *strv, const char *text, const char *separators)
{
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        add_owned(strv, mem_strndup(text, length));
        text += length;
    }
}

struct strv strv_copy(const char *const *list)
{
    struct strv copy = {0};
    strv_extend(&copy, list);
    return copy;
}

struct strv strv_pieces(const char *text, const char *separators)
{
    struct strv pieces = {0};
    strv_split(&pieces, text, separators);
    return pieces;
}

void strv_remove(struct strv *strv, const char *text)
{
    for (size_t i = 0; text && i < strv->count; i++) {
        if (strcmp(strv->items[i], text) == 0) {
            free(strv->items[i]);
            ARRAY_REMOVE(strv->items, strv->count, i);
            strv->items[strv->count] = NULL;
            return;
        }
    }
}

bool strv_contains(const struct strv *strv, const char *text)
{
    for (size_t i = 0; i < strv->count; i++)
        if (strcmp(strv->items[i], text) == 0)
            return true;
    return false;
}

const char *const *strv_list(const struct strv *strv)
{
    static const char *const empty[] = {NULL};
    return strv->items ? (const char *const *)strv->items : empty;
}

struct strv strv_borrow(const char *const *list)
{
    struct strv view = {(char **)list};
    while (list && list[view.count])
        view.count++;
    return view;
}

char *strv_join(const struct strv *strv, const char *separator)
{
    struct buf joined = {0};
    for (size_t i = 0; i < strv->count; i++)
        buf_printf(&joined, "%s%s", i ? separator : "", strv->items[i]);
    return buf_take(&joined);
}

void strv_free(struct strv *strv)
{
    for (size_t i = 0; i < strv->count; i++)
        free(strv->items[i]);
    free(strv->items);
    *strv = (struct strv){0};
}

static int compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strv_sort(struct strv *strv, size_t first)
{
    if (strv->count > first)
        qsort(strv->items + first, strv->count - first, sizeof *strv->items, compare);
}

char *strv_name_some(const struct strv *names)
{
    enum { SHOWN = 5 };
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < MIN(names->count, SHOWN); i++)
        buf_printf(&text, "%s%.300s", i ? ", " : "", names->items[i]);
    if (names->count > SHOWN)
        buf_printf(&text, " and %zu more", names->count - SHOWN);
    return buf_take(&text);
}
