#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

// Every program's first call. It starts libsodium, keeps czmq's hands off our signals, and ignores
// SIGPIPE, which hiredis does not suppress.
void process_init(void);

#endif
