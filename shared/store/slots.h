// Which of Redis Cluster's hash slots a key or a command belongs to, and where a node sends it.
#ifndef STORE_SLOTS_H
#define STORE_SLOTS_H

#include "store/store.h"
#include "store/url.h"

enum { SLOT_COUNT = 16384 };

// The part of a key that is hashed: its hash tag, or else all of it.
um_text slots_tag_of(um_text key);
unsigned slots_of_key(um_text key);

typedef enum {
    REACH_ANY_NODE,  // it has no key
    REACH_ONE_SLOT,  // that of its first key
    REACH_EVERY_KEY, // such as SCAN, which one node would answer only in part
} request_reach;

// For a command that it does not know, the first argument is taken as the key. If that is wrong, a
// redirection puts it right.
request_reach slots_reach_of(const store_request *request, um_text *key);

// Reads "MOVED SLOT HOST:PORT", or the same after ASK. No host means that of `sender`.
bool slots_parse_redirection(const char *error, const store_address *sender, unsigned *slot,
                             store_address *target) UM_MUST_USE;

typedef struct {
    unsigned first, last;
    store_address primary;
} slot_range;

// Reads one row of the reply to CLUSTER SLOTS, with the same rule for the host.
bool slots_parse_range(const um_value *row, const store_address *sender,
                       slot_range *out) UM_MUST_USE;

#endif
