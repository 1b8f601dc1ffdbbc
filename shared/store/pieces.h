// Any key's contents, whatever its type, as pieces that can be written to any Redis. Unlike DUMP
// they do not depend on Redis's version, and a large key is read a page at a time.
#ifndef STORE_PIECES_H
#define STORE_PIECES_H

#include "base/uuid.h"
#include "store/store.h"

typedef enum {
    PIECE_STRING, // the items are: its value
    PIECE_LIST,   // all its elements
    PIECE_SET,    // members
    PIECE_HASH,   // field, value, ...
    PIECE_ZSET,   // member, score, ...
    PIECE_STREAM, // [id, [field, value, ...]], ...
    PIECE_TYPES,
} piece_type;

// Some of one key. As a value it is [key, Redis's name for the type, expiry, items].
typedef struct {
    um_text key;
    piece_type type;
    int64_t expires_ms; // 0 for never
    const um_value *items;
} piece;

bool piece_parse(const um_value *value, piece *out) UM_MUST_USE;
// How many items make one element.
size_t piece_stride(const piece *self);

// Requests for pieces_run. Each reads at one instant, and leaves out what does not exist.

// Keys under one hash tag, each whole.
store_request pieces_of_keys(const um_text *keys, size_t count);
// A player's or a shared record's own keys, the entries that it has in the outbox, and its members
// of KEY_PART_BOOKED.
store_request pieces_of_player(player_id player);
// Likewise for an account and its sessions.
store_request pieces_of_account(player_id player);
// The players' rows, from all three keys of the board.
store_request pieces_of_rows(um_text board, const player_id *players, size_t count);
store_request pieces_of_rows_and_replays(um_text board, const player_id *players, size_t count);
// One field of a hash, or one member of a set or a sorted set.
store_request pieces_of_member(um_text key, um_text name);
store_request pieces_of_first_page(um_text key);
// Adds the piece to its key, after emptying that if `replaces`.
store_request pieces_write(const piece *self, bool replaces);

// As store_send, with the reason for a failure.
bool pieces_run(store *redis, um_arena *memory, store_request *requests, size_t count,
                um_problem *why) UM_MUST_USE;
// The array of pieces that a request has read.
const um_value *pieces_in(const store_request *request);
// Whether a first page was the whole key.
bool pieces_are_all(const store_request *request);

// The piece lives in `memory`, which is cleared when the visitor returns. False stops the walk.
typedef bool pieces_visitor(void *context, um_arena *memory, const piece *page, um_problem *why);
// Visits at least once each element that the key holds from start to end.
bool pieces_walk(store *redis, um_text key, pieces_visitor *visit, void *context,
                 um_problem *why) UM_MUST_USE;

// Adds the piece as a value.
void piece_put(um_writer *out, const piece *self);

#endif
