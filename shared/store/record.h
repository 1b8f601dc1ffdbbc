// A player's record: all their documents under one version, in one Redis string.
//
// It also indexes the player's receipts, two bytes each, so that telling a new request from a retry
// takes no further read, and holds a fence for each gateway that has lately served the player.
#ifndef STORE_RECORD_H
#define STORE_RECORD_H

#include "base/arena.h"
#include "base/problem.h"
#include "codec/writer.h"

enum { RECORD_STAMP_BYTES = 8, RECORD_TAG_BYTES = 2 };

// Which request a gateway means: unique across gateways and restarts.
typedef struct {
    int64_t boot;
    int64_t sequence;
} request_uid;

typedef struct {
    um_text name;
    uint32_t format;
    um_text pack_id;
    um_text body; // msgpack; empty for one that is being erased
} record_document;

// The last request from one gateway that left a receipt. A gateway runs a player's requests in
// order, so every earlier one has been answered, and must never commit now.
typedef struct {
    request_uid last;
    int64_t time_ms;
} record_fence;

// Refusals, and successes that changed nothing, are kept apart so that they push out no change.
typedef enum { RECEIPTS_OF_CHANGES, RECEIPTS_OF_REFUSALS, RECEIPT_LISTS } receipt_list;

typedef struct {
    int64_t count; // ever written
    um_text tags;  // of the newest, oldest first
} record_index;

// Zeroed, it is a player with nothing stored. Its parts are borrowed, or live in an arena.
typedef struct {
    um_text stamp; // the version
    int64_t time_ms;
    int64_t expires_ms; // 0 for never
    record_index receipts[RECEIPT_LISTS];
    record_fence *fences;
    size_t fence_count;
    record_document *documents;
    size_t document_count;
} record;

// Empty bytes are an empty record.
bool record_decode(arena *memory, um_text bytes, record *out, problem *why) UM_MUST_USE;
// Clears the writer first.
um_text record_encode(const record *self, um_writer *out);

const record_document *record_find(const record *self, um_text name);
bool record_may_have_receipt(const record *self, receipt_list which, um_text key);
bool record_is_fenced(const record *self, request_uid request);

// These replace the record's parts and leave the old ones intact, so a copy made before stays true.
void record_set_document(record *self, arena *memory, const record_document *document);
void record_add_receipt(record *self, arena *memory, receipt_list which, um_text key);
// `time_ms` is when the request arrived.
void record_raise_fence(record *self, arena *memory, request_uid request, int64_t time_ms);

#endif
