#include "template/port_spec.h"

#include "base/strv.h"
#include "base/tcp.h"
#include "base/text.h"

static bool read_number(const char *text, int *port)
{
    long number;
    if (!text_parse_int(text, 1, PORT_MAX, &number))
        return false;
    *port = (int)number;
    return true;
}

bool port_spec_parse(const char *text, struct port_spec *spec)
{
    *spec = (struct port_spec){0};
    AUTO_FREE char *plain = mem_strndup(text, strlen(text) - (text_ends(text, "/tcp") ? 4 : 0));
    AUTO_STRV struct strv parts = strv_pieces(plain, ":");
    if (!parts.count || parts.count > 3 || !read_number(parts.items[parts.count - 1], &spec->port))
        return false;
    spec->host_port = spec->port;
    if (parts.count == 1 || read_number(parts.items[parts.count - 2], &spec->host_port))
        return true;
    const char *name = parts.items[0];
    if (!text_equal(name, "localhost") && !text_equal(name, "127.0.0.1"))
        spec->service_length = strlen(name);
    return parts.count == 2 && *text != ':' && name[strspn(name, "0123456789-")];
}
