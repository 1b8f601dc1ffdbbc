#include "support/wait.h"

#include "support/check.h"

enum { PAUSE_MS = 10 };

void wait_pause(int64_t until_ms, const char *condition, const char *file, int line) {
    if (clock_steady_ms() > until_ms) {
        print_error("gave up waiting for %s\n", condition);
        _fail(file, line);
    }
    clock_sleep_ms(PAUSE_MS);
}
