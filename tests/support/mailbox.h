// Messages on their way, first in, first out: a socket's stand-in.
#ifndef SUPPORT_MAILBOX_H
#define SUPPORT_MAILBOX_H

#include "base/arena.h"
#include "base/buffer.h"

// Zeroed, it is empty.
typedef struct {
    buffer letters; // each is its size and its bytes
    size_t read_at, count;
} mailbox;

void mailbox_fini(mailbox *self);
void mailbox_put(mailbox *self, um_text message);
// A copy of the oldest message, or empty text when there is none.
um_text mailbox_take(mailbox *self, arena *memory);
// Likewise, decoded, or NULL.
const um_value *mailbox_take_value(mailbox *self, arena *memory);

#endif
