// What one request did. The same entry answers a retry and is the journal's line for it.
#ifndef STORE_RECEIPT_H
#define STORE_RECEIPT_H

#include "store/record.h"

typedef struct {
    um_text key; // msgpack: the client's requestId, or [boot, sequence] when it gave none
    uint32_t handler_id;
    int64_t fingerprint; // of the payload
    int64_t time_ms;
    um_text code;    // empty for a success
    um_text reply;   // a refusal's message, or a success's encoded fields (empty if not kept)
    um_text journal; // to write: an encoded array of [currency, change, balance, reason, subject]
    const um_value *journal_lines; // the same, when read
} receipt;

// Each clears the writer first. `request_id` may be NULL.
um_text receipt_key(const um_value *request_id, request_uid uid, um_writer *out);
um_text receipt_encode(const receipt *self, um_writer *out);

bool receipt_has_key(um_text encoded, um_text key);
// The key of a receipt that decodes.
um_text receipt_key_in(um_text encoded);
// Leaves the key empty.
bool receipt_decode(arena *memory, um_text encoded, receipt *out, problem *why) UM_MUST_USE;

#endif
