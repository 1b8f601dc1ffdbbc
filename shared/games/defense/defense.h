// A tower-defence run: its document, gold, route and replay, and the handlers that play it.
#ifndef GAMES_DEFENSE_DEFENSE_H
#define GAMES_DEFENSE_DEFENSE_H

#include "games/defense/rules.h"
#include "games/run.h"
#include "umpire/base.h"

enum {
    ID_INIT_TOWER = 21,
    ID_PURCHASE_TOWER = 22,
    ID_UPGRADE_TOWER = 23,
    ID_SELL_TOWER = 24,
    ID_GET_WAVE = 31,
    ID_KILL_MONSTER = 32,

    // Client combat's versions of 2, 3, 11, 21 to 24 and 32, which its packs alias to them.
    ID_COMBAT_START = 902,
    ID_COMBAT_END = 903,
    ID_COMBAT_MOVE = 911,
    ID_COMBAT_INIT_TOWERS = 921,
    ID_COMBAT_PURCHASE = 922,
    ID_COMBAT_UPGRADE = 923,
    ID_COMBAT_SELL = 924,
    ID_COMBAT_KILL = 932,
};

// Standing towers plus the retired ones. At the limit only sales are allowed until the next stage.
enum { DEFENSE_RECORDS_MAX = 256 };

#define DEFENSE_STANDING INT64_MAX

// One tower at one level. A sale or an upgrade retires the record. If it has fired in this wave it
// is kept until the stage ends, since the battle is always fought again from its start.
typedef struct {
    int64_t id;
    const defense_tower_type *type;
    size_t level; // from 0
    grid_cell cell;
    int64_t paid; // for the tower and all its upgrades
    int64_t built_at_ms;
    int64_t retired_at_ms; // or DEFENSE_STANDING
} defense_tower;

// The stored items of a tower. Times are in ms since the run's start.
enum {
    TOWER_ID,
    TOWER_TYPE,  // its position in the pack, or in a replay its id
    TOWER_LEVEL, // from 0, or in a replay from 1
    TOWER_X,
    TOWER_Y,
    TOWER_PAID,
    TOWER_BUILT,
    TOWER_RETIRED, // absent while it stands
};

// Steps from the map's start, four to a byte from its low bits: 0 is +x, 1 +y, 2 -x and 3 -y.
typedef struct {
    size_t step_count;
    const uint8_t *steps;
} defense_route;

enum { DEFENSE_HISTORY_LOST = -1 };

// What the run's replay needs of the stages that it has left. Only history.c reads `stages`.
typedef struct {
    int64_t opening_gold;
    int64_t stage_count; // or DEFENSE_HISTORY_LOST
    um_text stages;
} defense_history;

typedef struct {
    const um_pack *pack;
    const defense_rules *rules;
    const defense_map *map;
    const defense_stage *stage;
    uint64_t seed; // shown only in the replay
    int64_t started_at_ms, entered_at_ms;
    bool is_waiting; // for the player. Its clock stands at 0, so it has always just started
    int64_t gold;
    int64_t earned_gold;    // all the rewards paid in this run
    int64_t base_hp, score; // as they were on entering the stage
    int64_t free_towers;
    int64_t last_tower_id;
    uint8_t claimed[DEFENSE_WAVE_MONSTERS_MAX / 8]; // a bit for each monster of the wave
    defense_route route;
    defense_history history;
    // In order of id and then of level, which is the order they fire in. After defense_read there
    // is room for one more.
    size_t tower_count;
    defense_tower *towers;
} defense_run;

// Refuses the call unless the player has a defence run that the server fights.
um_status defense_read(um_call *call, defense_run *out) UM_MUST_USE;
// Likewise whoever fights it. With client combat a run has no map and no route.
um_status defense_read_any(um_call *call, defense_run *out) UM_MUST_USE;
// The gold in a run's document, which needs no pack. False if this version cannot tell.
bool defense_parse_gold(um_document stored, int64_t *gold) UM_MUST_USE;
// Returns the document's open map.
um_writer *defense_write(um_call *call, const defense_run *run);
// Adds a tower as an array of TOWER_ items. The document and a replay number types and levels
// differently.
void defense_put_tower(um_writer *out, const defense_run *run, const defense_tower *tower,
                       int64_t type, int64_t level);
// A run at the pack's first stage, with its starting gold and no map. The caller has settled or
// abandoned the one before.
defense_run defense_begin(um_call *call, const um_pack *pack);
// Pays the reward for a wave that is over, and journals the loss of the run's gold. The caller then
// replaces the run.
um_status defense_abandon(um_call *call) UM_MUST_USE;
// Ranks the run's score, saves the gold that it earned, and clears it. `reply` gets the outcome,
// and may be NULL.
um_status defense_settle(um_call *call, defense_run *run, bool won, um_writer *reply) UM_MUST_USE;

// The only way that a run's gold changes. The caller has checked that there is enough.
void defense_change_gold(um_call *call, defense_run *run, int64_t change, const char *reason,
                         int64_t subject);
// Takes the cost from the run's gold, or refuses the call.
um_status defense_pay(um_call *call, defense_run *run, int64_t cost, const char *reason,
                      int64_t tower_id) UM_MUST_USE;
// Pays for the kill of the wave's monster `index`, which must not have been claimed.
void defense_claim(um_call *call, defense_run *run, size_t index, int64_t reward);

static inline bool defense_is_claimed(const defense_run *run, size_t index) {
    return run->claimed[index / 8] >> index % 8 & 1;
}

static inline bool defense_is_standing(const defense_tower *tower) {
    return tower->retired_at_ms == DEFENSE_STANDING;
}

static inline const defense_level *defense_level_of(const defense_tower *tower) {
    return &tower->type->levels[tower->level];
}

static inline int64_t defense_refund(const defense_run *run, const defense_tower *tower) {
    return tower->paid * run->rules->refund_percent / 100;
}

// When the first monster spawns, and the route is fixed.
static inline int64_t defense_wave_starts_at(const defense_run *run) {
    return run->entered_at_ms + run->stage->delay_ms;
}

// --- The way that a run's monsters walk: asking the pathfinder for it, and reading it back.

// The shortest way round the standing towers. Refuses the call if they leave none.
um_status defense_route_find(um_call *call, const defense_run *run, defense_route *out) UM_MUST_USE;
// The cell that step `index` leads to from `from`.
grid_cell defense_route_step(const defense_route *route, size_t index, grid_cell from);
// Whether the run's route passes through the cell.
bool defense_route_crosses(const defense_run *run, grid_cell cell);
// Adds the run's route as an array of every cell, with both ends.
void defense_route_put(um_writer *out, const char *key, const defense_run *run);

// --- The replay of a defence run: for each stage its times, its route and the towers that took
// part.
//
// It is taken from the run as each stage ends, so a trade writes nothing to it. A tower that was
// sold or upgraded before it fired had no part in the battle, and is not in it.

enum {
    DEFENSE_REPLAY_FORMAT = 1,
    // Every commit rewrites the history, so it is kept short. A run that outgrows it has no replay.
    DEFENSE_HISTORY_BYTES_MAX = 8 * 1024,
};

// A route in a replay has a letter for each step, in the order of defense_route's numbers.
#define DEFENSE_STEP_LETTERS "RDLU"

// Adds the stage that the run is about to leave to its history.
void defense_replay_note_stage(um_call *call, defense_run *run);
// Keeps the run's replay with the score that has just been submitted.
void defense_replay_keep(um_call *call, const defense_run *run);

// Fights every stage again. Safe on any value: false, with the reason, if it breaks a rule.
bool defense_replay_recompute(const defense_rules *rules, const um_value *replayed, int64_t *score,
                              um_problem *why) UM_MUST_USE;

// Answers getReplay's question {pack, run, part} with what a viewer needs for one of its stages.
um_status defense_replay_answer(um_call *call);
// Adds `rules` and `wave` for a replay's run, which has just entered a stage.
void defense_put_replayed(um_writer *open_map, const defense_run *run);

// --- Handlers, and the defence halves of those that the games share

// On the payload's optional `map`, and `wait`.
um_status defense_start(um_call *call);
um_status defense_move_stage(um_call *call, int64_t current_id, int64_t target_id);
um_status defense_end(um_call *call);
// Adds the run's public fields to the open map.
um_status defense_put_run(um_call *call, um_writer *open_map);
um_status defense_get_wave(um_call *call);
um_status defense_kill_monster(um_call *call);
um_status defense_init_tower(um_call *call);
um_status defense_purchase_tower(um_call *call);
um_status defense_upgrade_tower(um_call *call);
um_status defense_sell_tower(um_call *call);

// --- The tower-defence game's own failure codes. All are final.

#define REFUSAL_RUN_LOST "run_lost", "The base has fallen"
#define REFUSAL_CLIENT_COMBAT "client_combat", "In this game the client fights the battle"
#define CODE_WAVE_NOT_OVER "wave_not_over"

#define CODE_UNKNOWN_TOWER_TYPE "unknown_tower_type"
#define CODE_TOWER_NOT_FOUND "tower_not_found"
#define CODE_NOT_ENOUGH_GOLD "not_enough_gold"
#define CODE_NO_FREE_TOWERS "no_free_towers"
#define CODE_NOT_A_STARTER "not_a_starter"
#define CODE_MAX_LEVEL "max_level"
#define CODE_TOO_MANY_TOWERS "too_many_towers"
#define CODE_TOO_MANY_TRADES "too_many_trades"

#define CODE_INVALID_CELL "invalid_cell"
#define CODE_CELL_OCCUPIED "cell_occupied"
#define CODE_CELL_ON_ROUTE "cell_on_route"
#define CODE_PATH_BLOCKED "path_blocked"

#define CODE_MONSTER_NOT_FOUND "monster_not_found"
#define CODE_MONSTER_NOT_DEAD "monster_not_dead"
#define CODE_MONSTER_NOT_SPAWNED "monster_not_spawned"
#define CODE_ALREADY_CLAIMED "already_claimed"

#endif
