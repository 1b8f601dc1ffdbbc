// The wallet's ledger: a player's latest wallet changes, which other play does not evict.
//
// It is one hash. A field is a handler's id and a receipt's key, so that a commit finds a retry in
// one look. A value is the entry's number, and the receipt with only the wallet's lines.
#ifndef STORE_LEDGER_H
#define STORE_LEDGER_H

#include "store/record.h"

enum {
    LEDGER_ENTRIES = 1024,
    // A trim reads the whole ledger, so it is rare.
    LEDGER_ENTRIES_BETWEEN_TRIMS = 128,
    LEDGER_ENTRIES_MAX = LEDGER_ENTRIES + LEDGER_ENTRIES_BETWEEN_TRIMS,
    // What a receipt keeps in the ledger, and once its player's receipts have passed their cap.
    SMALL_RECEIPT_REPLY_BYTES = 1024,
    SMALL_RECEIPT_LINES_BYTES = 512,
};

typedef struct {
    um_text field, value;
    int64_t number; // from 1, or 0 if the value is damaged
    um_text receipt;
} ledger_entry;

// Oldest first.
typedef struct {
    ledger_entry *each;
    size_t count;
} ledger_entries;

// All that these return lives in the arena, or points into their arguments.

um_text ledger_field(um_arena *memory, uint32_t handler_id, um_text key);
ledger_entry ledger_entry_parse(um_text field, um_text value);
// The entry for an encoded receipt. False if that did not change the wallet.
bool ledger_entry_make(um_arena *memory, um_text encoded, int64_t number, ledger_entry *out);
// The same entry under a field that answers no retry, for when its requestId is used anew.
ledger_entry ledger_entry_retire(um_arena *memory, ledger_entry entry);

// `pairs` is the hash: field, value, ...
ledger_entries ledger_parse(um_arena *memory, const um_value *pairs);
// Whether the player has receipts, and a record that is still of format 1, which has no ledger.
bool ledger_is_in_journal(const record *player);
// The ledger of such a player, from their encoded receipts.
ledger_entries ledger_from_journal(um_arena *memory, const record *player, const um_value *journal);

// The encoded receipt without a large reply, and with long lines summed by currency.
um_text receipt_make_small(um_arena *memory, um_text encoded);

#endif
