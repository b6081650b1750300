/* Decodes any bytes whole and in pieces, encodes the events, and insists on the same result. */
#include "term/encode.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct run {
    struct input_modes modes;
    struct buf out;
};

static void check_name(struct key key)
{
    AUTO_BUF struct buf name = {0};
    struct key parsed;
    key_format(key, &name);
    if (key.code < KEYCODE_BYTE && !(key_parse(name.data, &parsed) && key_equal(key, parsed)))
        abort();
}

static void on_event(void *user, const struct input_event *event)
{
    struct run *run = user;
    size_t start = run->out.length;
    encode_event(&run->modes, event, &run->out);
    if (event->kind == INPUT_KEY)
        check_name(event->key);
    if (event->kind == INPUT_PASTE && run->modes.bracketed_paste) {
        const char *end = run->out.data + run->out.length;
        if (memmem(run->out.data + start, run->out.length - start, "\033[201~", 6) != end - 6)
            abort();
    }
    buf_printf(&run->out, "|%d %u|", event->kind, event->rgb);
}

static struct buf decode(struct input_modes modes, const uint8_t *data, size_t size, size_t piece)
{
    struct run run = {modes};
    struct input *input = input_new(on_event, &run);
    for (size_t at = 0; at < size; at += piece)
        input_feed(input, (const char *)data + at, MIN(piece, size - at));
    input_flush(input);
    if (input_patience(input) != -1)
        abort();
    input_free(input);
    return run.out;
}

/* The first three bytes choose the modes and the size of the pieces. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 3)
        return 0;
    struct input_modes modes = {
        .kitty_flags = data[0] & 31,
        .application_cursor = data[0] & 32,
        .newline = data[0] & 64,
        .bracketed_paste = data[0] & 128,
        .focus_events = true,
        .modify_other_keys = data[1] % 3,
        .mouse_tracking = data[1] % 5,
        .mouse_format = data[1] % 4,
    };
    AUTO_BUF struct buf whole = decode(modes, data + 3, size - 3, size);
    AUTO_BUF struct buf split = decode(modes, data + 3, size - 3, data[2] % 8 + 1);
    if (whole.length != split.length ||
        memcmp(buf_text(&whole), buf_text(&split), whole.length) != 0)
        abort();
    return 0;
}
