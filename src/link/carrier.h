/*
 * Carries links over a virtual machine's serial port. A port has no connections, and a link must
 * begin and end at a known byte. So each end joins the port to a local socket, and the bytes cross
 * in frames whose stream id numbers the link. Both ends come from one build. Needs only libc.
 */
#pragma once

#include "link/frame.h"

#include <poll.h>

enum carrier_frame {
    CARRIER_DATA = 1,
    CARRIER_CLOSE,
    CARRIER_OPEN, /* host: a new link, which ends the last */
    /*
     * Guest: its end has started, perhaps in the middle of a frame of the host's. The host sends
     * the payload back in a CARRIER_ECHO, and the guest skips everything up to that.
     */
    CARRIER_HELLO,
    CARRIER_ECHO,
    CARRIER_POWER_OFF, /* host */
};

enum {
    CARRIER_FDS = 2,
    CARRIER_MAX_PAYLOAD = 32 * 1024 - FRAME_HEADER, /* a port takes this much in one piece */
    CARRIER_BACKLOG = 256 * 1024,                   /* no buffer grows far past this */
};

/* Set the first four, with -1 for `link`. The descriptors are non-blocking, and become its own. */
struct carrier {
    int port, link;
    void (*control)(struct carrier *carrier, const struct frame *frame); /* from OPEN onwards */
    void *user;
    uint32_t number;
    struct buf from_port, to_port, to_link;
    size_t unsent; /* of the first frame in `to_port` */
};

/* Ends the present link, and makes `fd` the next one. With -1 the other end is told of its end. */
void carrier_attach(struct carrier *carrier, int fd, uint32_t number);
/* Dropped while the other end has long stopped reading. */
void carrier_send(struct carrier *carrier, uint8_t type, const void *payload, size_t length);
void carrier_prepare(const struct carrier *carrier, struct pollfd fds[CARRIER_FDS]);
/* False once the port has closed. */
bool carrier_work(struct carrier *carrier, const struct pollfd fds[CARRIER_FDS]);
void carrier_close(struct carrier *carrier);
