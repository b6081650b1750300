#include "control/protocol.h"

#include "base/record.h"

char *control_socket_path(const struct paths *paths)
{
    return mem_printf("%s/control", paths->run);
}

void control_write(struct wire *wire, const json_t *message)
{
    AUTO_BUF struct buf line = {0};
    record_dump(message, JSON_COMPACT, &line);
    buf_add_char(&line, '\n');
    wire_write(wire, line.data, line.length);
}
