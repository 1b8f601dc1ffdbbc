// Tells a late copy of a request, whose receipt has gone, from a new request.
//
// Watermarks decide, but they would also refuse a burst that one player sends through two gateways
// at once, whose requests wait while the other gateway's pass them. So from the first that is
// passed until the burst is over, the record also holds a key log: the watermarks as they were, and
// a hash of every receipt's key since.
#ifndef WORKER_LATE_COPIES_H
#define WORKER_LATE_COPIES_H

#include "store/players.h"
#include "store/record.h"
#include "store/watermarks.h"

// Above what the queues of three gateways hold for one player.
enum { KEY_LOG_KEYS_MAX = 1024 };

typedef enum { COPY_IS_NEW, COPY_MAY_BE_LATE, COPY_STORE_FAILED } copy_verdict;

// For a change with a requestId and no receipt. It may start or prolong the record's key log.
copy_verdict late_copies_judge(record *stored, player_store *players, um_arena *memory,
                               player_id player, const request_origin *origin, um_text key);
// Follows record_add_receipt.
void late_copies_note(record *next, um_arena *memory, const request_origin *origin, um_text key);

#endif
