// The replays of a table's best rows. Each lies beside the table under its row's member, so the
// scripts that replace or remove a row take its replay in the same step, and none can ever be
// shown for another run.
#ifndef STORE_REPLAYS_H
#define STORE_REPLAYS_H

#include "store/boards.h"
#include "store/keys.h"

// Only this many rows from the top of a table keep theirs.
enum { REPLAY_ROWS_MAX = 1000 };

// A script call that reads one player's row and replay. `arguments` points into the struct.
typedef struct {
    const char *script;
    store_key keys[3];
    player_uuid uuid;
    um_text arguments[4];
} replay_lookup;

void replays_prepare_lookup(replay_lookup *self, const board_table *table, player_id player);
// Adds board, uuid, score and time, and then game, format, pack and run, from that call's reply.
// False, with the reason, if there is no replay.
bool replays_put(um_writer *open_map, um_text board, const um_value *reply,
                 problem *why) UM_MUST_USE;
// The replay in that call's reply, as a map of game, format, pack and run. NULL if it has none.
const um_value *replays_decode(arena *memory, const um_value *reply);

// Visits the pack of each replay that is stored or on its way, perhaps more than once. Call it
// after looking at the players, since that is the way a run travels.
bool replays_visit_packs(store *redis, void (*visit)(void *context, um_text pack_id), void *context,
                         problem *why) UM_MUST_USE;

#endif
