#include "base/log.h"

#include "base/text.h"

#include <stdio.h>
#include <time.h>

void log_line(const char *format, ...)
{
    AUTO_BUF struct buf line = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    AUTO_FREE char *safe = text_safe(buf_text(&line), TEXT_KEEP_NEWLINES);
    char date[32];
    strftime(date, sizeof date, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    fprintf(stderr, "%s %s\n", date, safe);
}
