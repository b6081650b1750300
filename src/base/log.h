/* Diagnostics of background processes: dated, safe lines on stderr, which is their log file. */
#pragma once

#include "base/mem.h"

void log_line(const char *format, ...) PRINTF(1, 2);
