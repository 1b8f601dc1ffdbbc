// For the load scenarios of the runner and of tower defence: a player's latest run as the
// acknowledged replies add it up, kept on the client from the pack's prices.
//
// A purchase and a sale can cancel out in gold, so totals would prove little. Instead every reply
// must carry on from the one before: its balance by the price, and a new tower's id by one. The
// server never gives an id twice in a run, so a pair of trades that was lost or doubled shows in
// the next purchase.
#ifndef GAMES_LEDGER_H
#define GAMES_LEDGER_H

#include "games/defense/defense.h"
#include "games/run.h"
#include "games/runner/runner.h"
#include "umpire/load.h"

enum { ID_GET_LEADERBOARD = 51 };
enum { CATALOG_CELLS_MAX = 64, CATALOGS_MAX = 256 };

typedef struct {
    int64_t id, costs[DEFENSE_LEVELS_MAX];
    size_t level_count;
    bool is_starter;
} catalog_type;

// What a defence run tells of its pack: prices, and where to build. Players on one pack share it.
typedef struct {
    uint64_t fingerprint;
    catalog_type types[DEFENSE_TOWER_TYPES_MAX]; // the cheapest first
    size_t type_count, towers_max;
    grid_cell cells[CATALOG_CELLS_MAX]; // the best first: beside the monsters' way
    size_t cell_count;
    bool cells_may_block; // the map has no wall to build on, so towers stand in the way
} catalog;

typedef struct {
    int64_t id, paid;
    const catalog_type *type;
    size_t level; // from 1
    grid_cell cell;
} ledger_tower;

typedef enum { LEDGER_NO_RUN, LEDGER_RUNNER, LEDGER_DEFENSE } ledger_game;

// Zeroed, it is a new player's.
typedef struct {
    um_load_player *owner;
    ledger_game game;
    const catalog *pack; // NULL if the run did not tell its prices: then no gold is followed
    int64_t started_at_ms, stage, gold, free_towers, last_tower_id;
    // No reply names the pack's refund. These are the percentages that fit all that was seen.
    int64_t refund_percent_min, refund_percent_max;
    ledger_tower *towers; // oldest first
    size_t tower_count, tower_capacity;
} ledger;

extern const um_load_ledger ledger_of_runs;
extern const um_load_handler ledger_handlers[];

static inline const ledger *ledger_of(const um_load_player *actor) {
    return actor->ledger;
}

// These two write a request's payload, and return its handler's id.
int64_t ledger_start(um_load_turn *turn, const char *game);
int64_t ledger_build(um_load_turn *turn, int64_t handler_id, int64_t type, grid_cell cell);
// One of the pack's cells on which no tower of the player's stands. There must be one.
grid_cell ledger_free_cell(um_load_player *actor);
// Whether a tower was refused only because the map leaves no choice but to build in the way.
bool ledger_is_in_the_way(const um_load_answer *answer);

#endif
