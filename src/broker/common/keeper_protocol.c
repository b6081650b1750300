#include "broker/common/keeper_protocol.h"

#include "base/file.h"
#include "base/record.h"
#include "broker/common/protocol.h"
#include "link/frame.h"

#include <sys/prctl.h>
#include <sys/resource.h>

void keeper_send(struct wire *wire, enum keeper_message type, json_t *message, int fd)
{
    broker_send(wire, (enum broker_message)type, message, fd);
}

size_t keeper_receive(const char *bytes, size_t length, enum keeper_message *type, json_t **message)
{
    enum broker_message number = 0;
    size_t used = broker_receive(bytes, length, &number, message);
    *type = (enum keeper_message)number;
    return used;
}

bool keeper_write(int socket, enum keeper_message type, json_t *message)
{
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf out = {0};
    record_dump(message, JSON_COMPACT, &text);
    json_decref(message);
    frame_add(&out, 0, type, text.data, text.length);
    return file_write_fd(socket, out.data, out.length);
}

void keeper_hide_memory(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
}
