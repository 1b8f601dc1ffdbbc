// A stage's wave, and the battle between it and the run's towers.
#ifndef GAMES_DEFENSE_BATTLE_H
#define GAMES_DEFENSE_BATTLE_H

#include "games/defense/defense.h"

enum { NEXT_WAVE_PUSH_DELAY_MS = 500 };

// The monsters in the order they spawn, which follows from the stage and the run's seed.
typedef struct {
    const defense_stage *stage;
    int64_t starts_at_ms; // the time of tick 0
    size_t count;
    const defense_group *monsters[DEFENSE_WAVE_MONSTERS_MAX];
} wave;

void wave_init(wave *self, const defense_run *run);
// Adds a monster's figures to the open map.
void wave_put_monster(um_writer *out, const defense_group *monster);
// Adds the first `count` spawns as an array.
void wave_put_spawns(um_writer *out, const char *key, const wave *self, size_t count);

static inline int64_t wave_spawn_id(const wave *self, size_t index) {
    return self->stage->first_spawn_id + (int64_t)index;
}

static inline int64_t wave_spawn_tick(const wave *self, size_t index) {
    return (int64_t)index * self->stage->spawn_interval_ms / DEFENSE_TICK_MS;
}

static inline int64_t wave_time_of(const wave *self, int64_t tick) {
    return self->starts_at_ms + tick * DEFENSE_TICK_MS;
}

// The last tick at or before that time, or -1 before the wave.
static inline int64_t wave_tick_at(const wave *self, int64_t time_ms) {
    return time_ms < self->starts_at_ms ? -1 : (time_ms - self->starts_at_ms) / DEFENSE_TICK_MS;
}

// --- Fights a run's current wave from its first tick, in integers. Nothing of a battle is stored:
// the same run always gives the same one, and a trade affects only the ticks after it.

#define BATTLE_TO_THE_END INT64_MAX

typedef enum { BATTLE_PREPARING, BATTLE_FIGHTING, BATTLE_CLEARED, BATTLE_LOST } battle_state;
typedef enum { BATTLE_ALIVE, BATTLE_KILLED, BATTLE_LEAKED } battle_fate;

typedef struct {
    battle_fate fate;
    int64_t tick;     // when it was killed or leaked
    int64_t tower_id; // its killer
} battle_monster;

typedef struct {
    int64_t at_ms, tower_id, spawn_id, damage;
    int64_t hp; // what the monster has left
} battle_shot;

typedef struct {
    void (*on_shot)(void *context, const battle_shot *shot);
    void *context;
} battle_watcher;

typedef struct {
    wave wave;
    battle_state state;
    int64_t base_hp;
    int64_t score;    // the run's, with this wave's kills and, once it is cleared, its stage
    int64_t end_tick; // once cleared or lost
    battle_monster monsters[DEFENSE_WAVE_MONSTERS_MAX];
    // The monsters killed or leaked, in the order it happened.
    size_t gone_count;
    uint16_t gone[DEFENSE_WAVE_MONSTERS_MAX];
    bool fired[DEFENSE_RECORDS_MAX]; // by position in the run's towers
    size_t work; // how often a monster, a tower or a cell of the route was looked at
} battle;

// Fights every tick up to and including `until_ms`. `watcher` may be NULL.
void battle_fight(battle *self, const defense_run *run, int64_t until_ms,
                  const battle_watcher *watcher);
// Pays for every kill so far that has not been claimed, and returns the sum.
int64_t battle_pay_unclaimed(const battle *self, um_call *call, defense_run *run);
// Pays the stage's reward if the battle cleared it. The run must leave the stage in the same call.
um_status battle_pay_stage(const battle *self, um_call *call, const defense_run *run) UM_MUST_USE;
// Refuses the call if the base has fallen by now. Fights only if the wave is able to fell it.
um_status battle_require_base(um_call *call, const defense_run *run) UM_MUST_USE;

#endif
