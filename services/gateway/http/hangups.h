// Notices when a client hangs up or talks while libwebsockets is not reading from it, as during a
// held GET. Version 4.1 would spin on the readable socket for ever (its issue 2455).
#ifndef GATEWAY_HTTP_HANGUPS_H
#define GATEWAY_HTTP_HANGUPS_H

#include <uv.h>

typedef struct hangup_watch hangup_watch;

hangup_watch *hangups_new(uv_loop_t *loop, void (*noticed)(void *subject));
// The loop must run once more, to release it.
void hangups_destroy(hangup_watch **self);
// `noticed` is called at most once for it.
void hangups_add(hangup_watch *self, int fd, void *subject);
// Closing the descriptor does the same.
void hangups_remove(hangup_watch *self, int fd);

#endif
