// One line on stderr per event. Control characters are escaped, so users' text cannot forge a line.
#ifndef BASE_LOG_H
#define BASE_LOG_H

#include "umpire/umpire.h"

void log_line(const char *level, const char *format, ...) UM_PRINTF(2, 3);

#define log_info(...) log_line("info", __VA_ARGS__)
#define log_warning(...) log_line("warning", __VA_ARGS__)
#define log_error(...) log_line("error", __VA_ARGS__)

// Counts an event that could flood the log, and is true the 1st, 2nd, 4th, 8th... time.
static inline bool log_is_due(uint64_t *count) {
    ++*count;
    return (*count & (*count - 1)) == 0;
}

#endif
