// A player's run as the acknowledged replies add it up, kept on the client from the pack's prices.
//
// A purchase and a sale can cancel out in gold, so totals would prove little. Instead every reply
// must carry on from the one before: its balance by the price, and a new tower's id by one. The
// server never gives an id twice in a run, so a pair of trades that was lost or doubled shows in
// the next purchase.
#ifndef UMPIRE_LOAD_LEDGER_H
#define UMPIRE_LOAD_LEDGER_H

#include "catalog.h"

typedef struct {
    int64_t id, paid;
    const catalog_type *type;
    size_t level; // from 1
    load_cell cell;
} ledger_tower;

typedef enum { LEDGER_NO_RUN, LEDGER_RUNNER, LEDGER_DEFENSE } ledger_game;

// Zeroed, it is a new player's.
typedef struct {
    ledger_game game;
    const catalog *pack; // NULL if the run did not tell its prices: then no gold is followed
    int64_t started_at_ms, stage, gold, free_towers, last_tower_id;
    // No reply names the pack's refund. These are the percentages that fit all that was seen.
    int64_t refund_percent_min, refund_percent_max;
    ledger_tower *towers; // oldest first
    size_t tower_count, tower_capacity;
    char *difference; // the first thing that did not add up, or NULL
} ledger;

void ledger_fini(ledger *self);
// Takes in a success. One of getState is compared with the whole ledger.
void ledger_enter(ledger *self, catalog_shelf *shelf, int64_t handler_id, const um_value *payload,
                  const um_value *reply);
// Keeps only the first.
void ledger_note_difference(ledger *self, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool ledger_is_free(const ledger *self, load_cell cell);

#endif
