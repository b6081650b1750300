#include "link/personal_order.h"

#include "base/file.h"

#include <fcntl.h>
#include <unistd.h>

void order_add(struct buf *orders, const char *verb, const char *name, const void *data,
               size_t length)
{
    buf_printf(orders, "%s%c%s%c%zu%c", verb, 0, name, 0, length, 0);
    buf_add(orders, data ? data : "", length);
    buf_add_char(orders, '\0');
}

bool order_next(const struct buf *orders, size_t *at, struct order *order)
{
    const char *fields[3];
    for (size_t i = 0; i < COUNT(fields); i++) {
        if (*at >= orders->length)
            return false;
        fields[i] = orders->data + *at;
        *at += strlen(fields[i]) + 1;
    }
    size_t length = strtoul(fields[2], NULL, 10);
    if (*at >= orders->length || length >= orders->length - *at || orders->data[*at + length])
        return false;
    *order = (struct order){fields[0], fields[1], orders->data + *at, length};
    *at += length + 1;
    return true;
}

bool order_find(const struct buf *orders, const char *verb, const char *name, struct order *order)
{
    for (size_t at = 0; order_next(orders, &at, order);)
        if (strcmp(order->verb, verb) == 0 && strcmp(order->name, name) == 0)
            return true;
    return false;
}

bool order_read_place(const char *place, const char *folder, const char *mount, struct buf *out)
{
    char *rest;
    off_t offset = strtol(place, &rest, 10);
    size_t length = strtoul(rest, &rest, 10);
    if (*rest++ != ' ' || strncmp(rest, folder, strlen(folder)) != 0)
        return false;
    AUTO_FREE char *path = mem_printf("%s%s", mount, rest + strlen(folder));
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (pread(fd, buf_reserve(out, length), length, offset) != (ssize_t)length)
        return false;
    buf_commit(out, length);
    return true;
}
