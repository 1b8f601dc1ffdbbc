// A player_store in memory that keeps the commit script's rules, and fails when told to. Nothing in
// it expires, and nothing sweeps it.
#ifndef SUPPORT_FAKE_STORE_H
#define SUPPORT_FAKE_STORE_H

#include "base/table.h"
#include "store/players.h"
#include "support/fake_clock.h"
#include "support/fake_set.h"

typedef enum {
    FAKE_STORE_WELL,
    FAKE_STORE_DOWN,         // every call fails, and changes nothing
    FAKE_STORE_FULL,         // reads work, and writes are refused
    FAKE_STORE_LOSES_COMMIT, // a commit is neither made nor answered
    FAKE_STORE_LOSES_ANSWER, // a commit is made, and not answered
} fake_store_health;

typedef struct {
    player_store interface;
    const fake_clock *clock;
    table players;
    um_buffer running; // the request_uid of each mark
    // Those of all buckets together. A member of `messages` is an entry's id and body.
    fake_set messages, due, marks, timers;

    // For tests to set. The first hook runs before each commit, and is where another worker gets
    // ahead.
    fake_store_health health;
    void (*before_commit)(void *context);
    void (*after_write)(void *context, const commit_item *item);
    void *context;
    bool is_paused; // as by a backup
    // Each leaves a check of deliveries out, to show what it is for.
    bool ignores_marks, ignores_delivery_deadlines;

    size_t loads, document_reads, commits; // calls
    size_t writes, effects;                // that were made
} fake_store;

// The clock is borrowed.
void fake_store_init(fake_store *self, const fake_clock *clock);
void fake_store_fini(fake_store *self);
// Empty for a player who has none. Valid until the next change.
um_text fake_store_record(const fake_store *self, player_id player);
void fake_store_set_record(fake_store *self, player_id player, um_text bytes);
// Of the record, its documents and its ledger.
void fake_store_delete(fake_store *self, player_id id);

#endif
