// Waiting for a condition, so that no test sleeps for a guessed time.
#ifndef SUPPORT_WAIT_H
#define SUPPORT_WAIT_H

#include "base/clock.h"

// Long enough for a busy machine under the sanitizers. Only a failing test waits it out.
enum { WAIT_PATIENCE_MS = 30 * 1000 };

// Evaluates the condition until it holds, and fails the test, quoting it, when time is up.
#define wait_until(condition) wait_until_within(WAIT_PATIENCE_MS, condition)
#define wait_until_within(timeout_ms, condition)                                  \
    for (int64_t wait_until_ms = clock_steady_ms() + (timeout_ms); !(condition);) \
    wait_pause(wait_until_ms, #condition, __FILE__, __LINE__)

// Fails if fewer than `ms` have passed on the steady clock. A busy machine can only add to them.
#define assert_lasted(start_ms, ms) \
    assert_in_range(clock_steady_ms() - (start_ms), (ms)-WAIT_ROUNDING_MS, INT64_MAX)
// The kernel counts a socket's timeout in ticks.
enum { WAIT_ROUNDING_MS = 20 };

void wait_pause(int64_t until_ms, const char *condition, const char *file, int line);

#endif
