#include "base/log.h"

#include "base/clock.h"
#include "base/problem.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static void escape_controls(const char *text, char *out) {
    for (; *text; text++) {
        uint8_t byte = (uint8_t)*text;
        if (byte < ' ' || byte == 0x7f)
            out += snprintf(out, sizeof "\\x00", "\\x%02x", byte);
        else
            *out++ = *text;
    }
    *out = '\0';
}

// Allocates nothing, since it also reports that memory has run out.
void log_line(const char *level, const char *format, ...) {
    problem message;
    va_list arguments;
    va_start(arguments, format);
    problem_vdescribe(&message, format, arguments);
    va_end(arguments);
    char escaped[4 * sizeof message.text];
    escape_controls(message.text, escaped);

    int64_t now_ms = clock_wall_ms();
    time_t seconds = now_ms / 1000;
    struct tm parts;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    fprintf(stderr, "%s.%03dZ %s[%d] %s: %s\n", stamp, (int)(now_ms % 1000),
            program_invocation_short_name, (int)getpid(), level, escaped);
}
