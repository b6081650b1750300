#include "base/log.h"

#include "base/text.h"

#include <stdio.h>
#include <time.h>

void log_line(const char *format, ...)
{
    AUTO_BUF struct buf line = {0};
    BUF_ADD_FORMATTED(&line, format);
    AUTO_FREE char *safe = text_safe(buf_text(&line), TEXT_KEEP_NEWLINES);
    fprintf(stderr, "%s %s\n", text_format_time(time(NULL)).text, safe);
}
