#include "ui/core/desktop.h"

#include "base/base64.h"
#include "base/file.h"
#include "base/proc.h"
#include "base/text.h"

static bool start(struct app *app, const char *variable, const char *const *argv, const char *input,
                  size_t length)
{
    const char *value = getenv(variable);
    AUTO_FREE char *program = value && *value ? file_find_program(argv[0]) : NULL;
    return program && proc_detach(&app->loop,
                                  &(struct proc_spec){argv, .input = input, .input_length = length},
                                  NULL, NULL);
}

void desktop_copy(struct app *app, const char *bytes, size_t length)
{
    AUTO_BUF struct buf sequence = {0};
    buf_add_text(&sequence, "\033]52;c;");
    base64_encode(bytes, length, &sequence);
    buf_add_text(&sequence, "\033\\");
    if (app->tty.abilities.modern)
        tty_write(sequence.data, sequence.length);
    if (!start(app, "WAYLAND_DISPLAY", LIST("wl-copy", "--type", "text/plain"), bytes, length))
        start(app, "DISPLAY", LIST("xclip", "-selection", "clipboard"), bytes, length);
}

void desktop_open(struct app *app, const char *url)
{
    if (!text_starts(url, "http://") && !text_starts(url, "https://")) {
        app_say(app, ROLE_BAD, "Only http and https links are opened");
    } else if (start(app, "WAYLAND_DISPLAY", LIST("xdg-open", url), NULL, 0) ||
               start(app, "DISPLAY", LIST("xdg-open", url), NULL, 0)) {
        app_say(app, ROLE_GOOD, "Opened %s", url);
    } else {
        desktop_copy(app, url, strlen(url));
        app_say(app, ROLE_GOOD, "No browser here, so the link is copied");
    }
}

void desktop_notify(struct app *app, const char *source, const char *text)
{
    /* Starting with our own word keeps a guest's text from reading as one of OSC 9's commands. */
    AUTO_FREE char *line = mem_printf("Coppice: %s: %s", source, text_or(text, ""));
    AUTO_FREE char *safe = text_safe(line, TEXT_ONE_LINE);
    AUTO_FREE char *sequence = text && app->tty.abilities.modern && app->tty.abilities.utf8
                                   ? mem_printf("\033]9;%s\033\\\a", safe)
                                   : mem_strdup("\a");
    tty_write(sequence, strlen(sequence));
}
