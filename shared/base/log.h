// One line on stderr per event, as text or JSON. Users' text is escaped, so that it can forge
// neither a line nor a field.
#ifndef BASE_LOG_H
#define BASE_LOG_H

#include "umpire/umpire.h"

void log_line(const char *level, const char *format, ...) UM_PRINTF(2, 3);

#define log_info(...) log_line("info", __VA_ARGS__)
#define log_warning(...) log_line("warning", __VA_ARGS__)
#define log_error(...) log_line("error", __VA_ARGS__)

enum { LOG_FIELDS_MAX = 12, LOG_FIELD_BYTES_MAX = 64 };

// A text is cut to LOG_FIELD_BYTES_MAX, and an empty one is left out.
typedef struct {
    const char *name;
    um_text text;
    bool is_number;
    int64_t number;
} log_field;

#define LOG_NUMBER(field_name, value) \
    { field_name, .is_number = true, .number = (value) }

// An informative line with fields, for programs to read.
void log_event(const char *message, const log_field *fields, size_t count);
// Call it before any thread starts.
void log_use_json(bool is_json);
// Until the next call, this thread's lines name this request. Sequence 0 is none.
void log_about_request(int64_t gateway_boot, int64_t sequence);

// Counts an event that could flood the log, and is true the 1st, 2nd, 4th, 8th... time.
static inline bool log_is_due(uint64_t *count) {
    ++*count;
    return (*count & (*count - 1)) == 0;
}

#endif
