#include "base/process.h"

#include "base/memory.h"

#include <czmq.h>
#include <signal.h>
#include <sodium.h>

void process_init(void) {
    ENSURE(sodium_init() >= 0);
    zsys_handler_set(NULL);
    signal(SIGPIPE, SIG_IGN);
    // libzmq draws routing ids from rand(). Unseeded, they repeat after a restart.
    srand(randombytes_random());
}
