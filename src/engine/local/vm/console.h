/* The tail of a virtual machine's console output, and how it says that the machine ended. */
#pragma once

#include "base/buf.h"

enum { CONSOLE_KEPT = 128 * 1024 }; /* a log has between this much and twice as much */

struct console {
    int log; /* a file that mirrors `text`, or -1 */
    struct buf text;
    size_t boot; /* where in `text` the present boot begins */
};

enum console_fate { CONSOLE_RUNNING, CONSOLE_OFF, CONSOLE_REBOOTED, CONSOLE_PANICKED };

void console_add(struct console *console, const char *bytes, size_t length);
/* Read from the kernel's last messages. A guest that forges them fools only itself. */
enum console_fate console_fate(const struct console *console);
/* The line that best says why a boot failed, made safe; or "". The caller frees it. */
char *console_complaint(const struct console *console);
