/* Any bytes from a virtual machine's port and console, and as a kernel's tables of modules. */
#include "engine/local/vm/console.h"
#include "guest/modules.h"
#include "link/carrier.h"

#include <stdint.h>
#include <sys/socket.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void echo(struct carrier *carrier, const struct frame *frame)
{
    carrier_send(carrier, CARRIER_ECHO, frame->payload, frame->length);
}

/* The link never gets more than the port did, and no whole frame is left waiting. */
static void feed_port(const uint8_t *data, size_t size)
{
    int port[2], link[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, port) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, link) < 0)
        abort();
    struct carrier carrier = {port[0], link[0], echo};
    for (size_t at = 0, piece; at < size; at += piece) {
        piece = MIN(size - at, (size_t)data[at] + 1);
        if (write(port[1], data + at, piece) != (ssize_t)piece ||
            !carrier_work(&carrier, (struct pollfd[]){{.revents = POLLIN}, {0}}))
            abort();
    }
    AUTO_FREE char *got = mem_alloc(size + 1);
    struct frame frame;
    if (read(link[1], got, size + 1) > (ssize_t)size ||
        frame_parse(carrier.from_port.data, carrier.from_port.length, CARRIER_MAX_PAYLOAD, &frame))
        abort();
    carrier_close(&carrier);
    close(port[1]);
    close(link[1]);
}

static void feed_console(const char *bytes, size_t size)
{
    static const char panic[] = "Kernel panic - not syncing";
    struct console console = {-1};
    console_add(&console, panic, strlen(panic));
    console_add(&console, bytes, size);
    AUTO_FREE char *complaint = console_complaint(&console);
    for (const char *letter = complaint; *letter; letter++)
        if ((unsigned char)*letter < ' ')
            abort();
    if (size < CONSOLE_KEPT && console_fate(&console) == CONSOLE_RUNNING)
        abort();
    buf_free(&console.text);
}

static void feed_tables(const char *bytes, size_t size)
{
    AUTO_FREE char *text = mem_strndup(bytes, size);
    AUTO_STRV struct strv files = {0};
    if (modules_resolve(text, text, "a", &files) != (files.count > 0))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    feed_port(data, size);
    feed_console((const char *)data, size);
    feed_tables((const char *)data, size);
    return 0;
}
