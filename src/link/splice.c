#include "link/splice.h"

void splice_to_wire(void *user, bool is_stderr, const char *bytes, size_t length)
{
    struct splice *splice = user;
    if (!is_stderr)
        wire_write(splice->wire, bytes, length);
    splice->owed += length;
    if (!wire_backlog(splice->wire))
        splice_acknowledge(splice);
}

void splice_end_wire(void *user)
{
    wire_shutdown(((struct splice *)user)->wire);
}

void splice_resume_wire(void *user)
{
    wire_pause(((struct splice *)user)->wire, false);
}

size_t splice_to_stream(void *user, const char *bytes, size_t length)
{
    struct splice *splice = user;
    if (splice->stream) {
        stream_write(splice->stream, bytes, length);
        wire_pause(splice->wire, stream_backlog(splice->stream));
    }
    return length;
}

void splice_end_stream(void *user)
{
    stream_end(((struct splice *)user)->stream);
}

void splice_acknowledge(void *user)
{
    struct splice *splice = user;
    stream_consumed(splice->stream, splice->owed);
    splice->owed = 0;
}
