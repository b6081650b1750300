#include "engine/local/vm/console.h"

#include "base/file.h"
#include "base/text.h"
#include "guest/vm.h"

#include <unistd.h>

#define PANIC_MARK "Kernel panic - not syncing"

enum { COMPLAINT_LIMIT = 200 };

void console_add(struct console *console, const char *bytes, size_t length)
{
    struct buf *text = &console->text;
    size_t written = text->length;
    for (size_t i = 0; i < length; i++)
        if (bytes[i] && bytes[i] != '\r')
            buf_add_char(text, bytes[i]);
    if (text->length > (size_t)2 * CONSOLE_KEPT) {
        size_t dropped = text->length - CONSOLE_KEPT;
        buf_drop_front(text, dropped);
        console->boot -= MIN(console->boot, dropped);
        written = 0;
        if (ftruncate(console->log, 0) < 0 || lseek(console->log, 0, SEEK_SET) < 0)
            file_close(&console->log);
    }
    if (console->log >= 0)
        file_write_fd(console->log, buf_text(text) + written, text->length - written);
}

static const char *find_last(const struct console *console, const char *mark)
{
    const char *last = NULL;
    for (const char *next = buf_text(&console->text) + console->boot; (next = strstr(next, mark));
         next++)
        last = next;
    return last;
}

enum console_fate console_fate(const struct console *console)
{
    static const struct {
        const char *mark;
        enum console_fate fate;
    } endings[] = {{"reboot: Power down", CONSOLE_OFF},
                   {"reboot: System halted", CONSOLE_OFF},
                   {"reboot: Restarting system", CONSOLE_REBOOTED},
                   {PANIC_MARK, CONSOLE_PANICKED}};
    enum console_fate fate = CONSOLE_RUNNING;
    const char *latest = NULL;
    EACH (ending, endings, COUNT(endings)) {
        const char *found = find_last(console, ending->mark);
        if (found && (!latest || found > latest)) {
            latest = found;
            fate = ending->fate;
        }
    }
    return fate;
}

char *console_complaint(const struct console *console)
{
    const char *line = find_last(console, VM_FAILURE_MARK);
    line = line ? line + strlen(VM_FAILURE_MARK) : find_last(console, PANIC_MARK);
    AUTO_BUF struct buf safe = {0};
    if (line)
        text_add_safe(&safe, line, MIN(strcspn(line, "\n"), COMPLAINT_LIMIT), TEXT_ONE_LINE);
    return buf_take(&safe);
}
