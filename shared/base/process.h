#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include <stdint.h>

// Every program's first call. It starts libsodium, keeps czmq's hands off our signals, and ignores
// SIGPIPE, which hiredis does not suppress.
void process_init(void);

// How long the main thread has run or has waited for a processor, as it does under a container's
// quota. This and the next are 0 where /proc does not say.
int64_t process_runnable_us(void);
int64_t process_resident_bytes(void);

#endif
