#include "broker/common/protocol.h"

#include "base/record.h"
#include "base/text.h"
#include "link/frame.h"

void broker_send(struct wire *wire, enum broker_message type, json_t *message, int fd)
{
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf out = {0};
    record_dump(message, JSON_COMPACT, &text);
    json_decref(message);
    frame_add(&out, 0, type, text.data, text.length);
    if (fd >= 0)
        wire_write_fd(wire, out.data, out.length, fd);
    else
        wire_write(wire, out.data, out.length);
}

size_t broker_receive(const char *bytes, size_t length, enum broker_message *type, json_t **message)
{
    struct frame frame;
    long size = frame_parse(bytes, length, FRAME_MAX_PAYLOAD, &frame);
    if (size <= 0)
        return 0;
    *type = frame.type;
    *message = json_loadb(frame.payload, frame.length, 0, NULL);
    return size;
}

void broker_make_safe(json_t *value, unsigned keep)
{
    AUTO_FREE char *safe = json_is_string(value) ? text_safe(json_string_value(value), keep) : NULL;
    if (safe)
        json_string_set(value, safe);
    EACH_ITEM (item, value) {
        broker_make_safe(item, keep);
    }
    EACH_MEMBER (key, member, value) {
        broker_make_safe(member, keep);
    }
}
