// A player's record: all their documents and timers under one version, in one Redis string. It only
// names the large documents: see documents.h. Shared records and receipt books have the same form.
//
// It also indexes the player's receipts, two bytes each, so that telling a new request from a retry
// takes no further read, and holds a fence for each gateway that has lately served the player.
#ifndef STORE_RECORD_H
#define STORE_RECORD_H

#include "codec/writer.h"
#include "proto/limits.h"
#include "umpire/base.h"

enum { RECORD_STAMP_BYTES = 8, RECORD_TAG_BYTES = 2 };

// Of the documents, kinds of record, timers and reasons that are Umpire's own, and so no user's.
#define RESERVED_PREFIX "um:"

bool name_is_reserved(um_text name);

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

    // For a large one, whose body lies outside the record and is empty until it has been read.
    size_t outside_size;
    um_text stamp; // of the commit that wrote it
} record_document;

static inline bool record_is_outside(const record_document *document) {
    return document->outside_size > 0;
}

// The last request from one gateway that left a receipt. A gateway runs a player's requests in
// order, so every earlier one has been answered, and must never commit now.
typedef struct {
    request_uid last;
    int64_t time_ms;
} record_fence;

// Refusals, and successes that changed nothing, are kept apart so that they push out no change.
typedef enum { RECEIPTS_OF_CHANGES, RECEIPTS_OF_REFUSALS, RECEIPT_LISTS } receipt_list;

// Trimming now and then, and not with every receipt, saves a command per request.
enum { RECEIPTS_BETWEEN_TRIMS = 16, RECEIPT_GROUPS = LIMIT_RECEIPTS / RECEIPTS_BETWEEN_TRIMS + 1 };

typedef struct {
    int64_t count;                 // ever written
    um_text tags;                  // of the newest, oldest first
    int64_t bytes[RECEIPT_GROUPS]; // a ring, of the groups that a trim drops together
} record_index;

// See ledger.h.
typedef struct {
    int64_t count;    // ever written
    int64_t bytes;    // that it takes in Redis
    int64_t handlers; // a bit for each that has an entry, so that others' requests need not look
} record_ledger;

// See worker/late_copies.h. Zeroed, there is none.
typedef struct {
    int64_t until_ms;
    um_text watermarks, hashes;
} record_key_log;

typedef struct {
    um_text name;
    int64_t at_ms;
    // The time under which the index has it, or 0 until it is committed. A timer that is put off
    // keeps this, and is moved when that time comes, so most changes leave the index alone.
    int64_t indexed_ms;
    uint32_t handler_id; // 0 for a shared record's expiry
    um_text payload;
} record_timer;

// Zeroed, it is a player with nothing stored. Its parts are borrowed, or live in an arena.
typedef struct {
    um_text stamp; // the version
    size_t size;   // as it was read
    int64_t time_ms;
    int64_t created_ms; // 0 if it is from format 1
    int64_t expires_ms; // 0 for never
    record_index receipts[RECEIPT_LISTS];
    record_ledger ledger;
    bool is_measured; // the ledger and the receipts' bytes are known, which format 1 lacks
    record_fence *fences;
    size_t fence_count;
    um_text watermarks; // see watermarks.h
    record_key_log key_log;
    record_document *documents;
    size_t document_count;
    um_text name;       // a shared record's KIND/KEY
    int64_t sent_count; // of all the messages that it has ever sent
    record_timer *timers;
    size_t timer_count;
    um_text migrations;    // see migrations.h
    int64_t idle_since_ms; // if only migrations have changed it since this time; otherwise 0
} record;

// Empty bytes are an empty record. One of format 1 is migrated, and stored so by its next change.
bool record_decode(um_arena *memory, um_text bytes, record *out, um_problem *why) UM_MUST_USE;
// Clears the writer first.
um_text record_encode(const record *self, um_writer *out);

const record_document *record_find(const record *self, um_text name);
const record_timer *record_find_timer(const record *self, um_text name);
// One that has not lasts only as long as its receipts.
bool record_has_played(const record *self);
// Of its last change, other than by a migration.
int64_t record_active_ms(const record *self);
// Built-in documents have an allowance of their own, so that neither kind crowds out the other.
bool record_is_within_limits(const record *self);
bool record_may_have_receipt(const record *self, receipt_list which, um_text key);
// Each is of both lists. The count is of all that were ever written.
int64_t record_receipt_count(const record *self);
int64_t record_receipt_bytes(const record *self);
bool record_is_fenced(const record *self, request_uid request);

// These replace the record's parts and leave the old ones intact, so a copy made before stays true.
void record_set_document(record *self, um_arena *memory, const record_document *document);
// A timer with a time of 0 is removed.
void record_set_timer(record *self, um_arena *memory, const record_timer *timer);
void record_add_receipt(record *self, um_arena *memory, receipt_list which, um_text key);
// `time_ms` is when the request arrived.
void record_raise_fence(record *self, um_arena *memory, request_uid request, int64_t time_ms);

// --- What one request did. The same entry answers a retry and is the journal's line for it.

typedef struct {
    um_text key; // msgpack: the client's requestId, or [boot, sequence] when it gave none
    uint32_t handler_id;
    int64_t fingerprint; // of the payload
    int64_t time_ms;
    um_text code;    // empty for a success
    um_text reply;   // a refusal's message, or a success's encoded fields (empty if not kept)
    int64_t digest;  // of a reply that was not kept; 0 if nothing is known of it
    um_text journal; // to write: an encoded array of [currency, change, balance, reason, subject]
    const um_value *journal_lines; // the same, when read
} receipt;

// Each clears the writer first. `request_id` may be NULL.
um_text receipt_key(const um_value *request_id, request_uid uid, um_writer *out);
um_text receipt_encode(const receipt *self, um_writer *out);

// Keeps a success's encoded fields, or only their digest if they are longer than this.
void receipt_set_reply(receipt *self, um_text reply, size_t kept_bytes_max);
// Never 0.
int64_t receipt_digest(um_text reply);

bool receipt_has_key(um_text encoded, um_text key);
// The key of a receipt that decodes.
um_text receipt_key_in(um_text encoded);
// Leaves the key empty.
bool receipt_decode(um_arena *memory, um_text encoded, receipt *out, um_problem *why) UM_MUST_USE;

#endif
