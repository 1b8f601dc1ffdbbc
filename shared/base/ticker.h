// A thread that does one thing again and again, with signals blocked.
#ifndef BASE_TICKER_H
#define BASE_TICKER_H

#include <stdint.h>

typedef struct ticker ticker;

// `tick` runs at once, and returns how many ms to wait before it runs again.
ticker *ticker_start(int64_t (*tick)(void *context), void *context);
// Likewise, but `tick` also runs whenever `fd` is readable, and may return -1 to wait for just
// that.
ticker *ticker_start_watching(int fd, int64_t (*tick)(void *context), void *context);
// Waits for a tick that is under way, but not for the next.
void ticker_stop(ticker **self);

#endif
