// What the parts of `umpire audit` share.
#ifndef UMPIRE_AUDIT_AUDIT_H
#define UMPIRE_AUDIT_AUDIT_H

#include "../name_set.h"
#include "base/uuid.h"
#include "store/record.h"
#include "store/store.h"
#include "store/wallet.h"
#include "umpire/audit.h"

// --- What an audit has looked at, and what it has found wrong

// Faults past this many are only counted.
enum { FINDINGS_LISTED_MAX = 1000 };

typedef struct {
    const char *kind;
    player_uuid player; // empty for a fault that is no player's
    const char *detail;
    bool is_shared; // `player` is a shared record's id
} finding;

typedef enum { GOODS_OF_PLAYERS, GOODS_OF_SHARED, GOODS_IN_MESSAGES, GOODS_PLACES } goods_place;

// Of one currency or item.
typedef struct goods_total {
    table_link link; // by its name in the ledger
    int64_t amounts[GOODS_PLACES];
} goods_total;

typedef struct {
    int64_t players, shared_records, messages, receipts, board_rows, faults;
    table totals;
    um_buffer total_list; // pointers to the same
    name_set counted;     // the records and messages in the totals, since a scan may meet one twice
    bool were_goods_moving;
    finding *listed;
    size_t listed_count;
    um_arena *memory;
} findings;

// `player` may be NULL. Stored text goes into the detail by findings_quote.
void findings_add(findings *self, const player_id *player, const char *kind, const char *format,
                  ...) UM_PRINTF(4, 5);
void findings_count_goods(findings *self, goods_place place, const wallet *goods);
// A stored value as JSON, cut short, so that it cannot steer a terminal.
um_problem findings_quote(const um_value *value);
um_problem findings_quote_text(um_text text);

// --- One player's keys as they were at one instant, and the checks that need nothing else.

typedef struct {
    receipt *each; // oldest first, with their keys
    size_t count;
} receipt_array;

// What the games of the current pack have to check.
enum { AUDIT_RULES_MAX = 16 };
typedef struct {
    const um_audit_amount *each[AUDIT_RULES_MAX];
    size_t count;
} audit_amounts;

typedef struct {
    audit_amounts currencies, bests;
    const struct um_game_audit *games[AUDIT_RULES_MAX];
    size_t game_count;
} audit_rules;

// Its parts live in the arena.
typedef struct {
    findings *found;
    const audit_rules *rules;
    um_arena *memory;
    player_id id;
    record record;
    receipt_array lists[RECEIPT_LISTS];
    wallet wallet;
    int64_t currencies[AUDIT_RULES_MAX], bests[AUDIT_RULES_MAX]; // in the rules' order
} snapshot;

// Decodes the record and the documents. False, once it has noted the fault, if they are damaged.
// `large` is the hash of large documents, or NULL to pass over those.
bool snapshot_open(snapshot *self, um_text stored_record, const um_value *large);

// --- The parts of an audit that read Redis. They only read, a bounded page at a time, and each
// returns false when the store fails.

typedef struct {
    store *redis;
    findings *found;
    audit_rules rules;
    const player_id *only;    // the one player to look at, or NULL for all
    const um_value *pack_ids; // those that were stored when the audit began
} auditor;

// Sends the requests together, and releases their arguments.
bool auditor_run(auditor *self, um_arena *memory, store_request *requests,
                 size_t count) UM_MUST_USE;

// Everything that starts from a player's own keys. Those who have none are passed over.
bool auditor_check_players(auditor *self, const player_id *players, size_t count) UM_MUST_USE;
// That the leaderboards have the bests in these players' profiles.
bool auditor_check_bests(auditor *self, um_arena *memory, const snapshot *players,
                         size_t count) UM_MUST_USE;
// That the index has these records' timers.
bool auditor_check_timers(auditor *self, um_arena *memory, const snapshot *players,
                          size_t count) UM_MUST_USE;
// Every outbox and mark, and the conservation of goods.
bool auditor_check_outboxes(auditor *self, um_problem *why) UM_MUST_USE;
// Each row of a board's "ranks" or "members" against its other keys, and against the player.
bool auditor_check_board(auditor *self, um_text board, const char *part) UM_MUST_USE;

#endif
