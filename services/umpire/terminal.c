#include "terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_COLUMNS = 80 };

int terminal_columns(int descriptor) {
    struct winsize window = {0};
    bool is_known = ioctl(descriptor, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    return is_known ? window.ws_col : USUAL_COLUMNS;
}

bool terminal_has_colour(int descriptor) {
    const char *refusal = getenv("NO_COLOR");
    const char *kind = getenv("TERM");
    return isatty(descriptor) && !(refusal && *refusal) && kind && strcmp(kind, "dumb") != 0;
}

void terminal_show_progress(const char *text) {
    // A line that wrapped could not be drawn over.
    fprintf(stderr, "\r\033[K%.*s", terminal_columns(STDERR_FILENO) - 1, text);
}
