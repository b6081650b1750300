/*
 * Flow control between a stream and a socket on the host: neither is read faster than the other
 * takes its bytes. The functions below can be used as callbacks when the splice is the first
 * member of their `user`. It owns neither end.
 */
#pragma once

#include "base/wire.h"
#include "link/link.h"

struct splice {
    struct wire *wire;
    struct stream *stream;
    size_t owed; /* written to the wire, and not yet acknowledged to the guest */
};

/* For stream_events: data, eof and drained. What the guest writes to stderr is dropped. */
void splice_to_wire(void *user, bool is_stderr, const char *bytes, size_t length);
void splice_end_wire(void *user);
void splice_resume_wire(void *user);

/* For wire_events, in their order. */
size_t splice_to_stream(void *user, const char *bytes, size_t length);
void splice_end_stream(void *user);
void splice_acknowledge(void *user);
