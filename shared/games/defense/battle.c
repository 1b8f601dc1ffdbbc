#include "games/defense/battle.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// SplitMix64, which needs only 64-bit arithmetic and so is the same in any language.
static uint64_t next_random(uint64_t *state) {
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

// Stored runs depend on this shuffle: the same seed must give the same wave in every version.
void wave_init(wave *self, const defense_run *run) {
    const defense_stage *stage = run->stage;
    self->stage = stage;
    self->starts_at_ms = defense_wave_starts_at(run);
    self->count = 0;
    uint64_t state = run->seed ^ (uint64_t)stage->id << 32;
    for (size_t i = 0; i < stage->group_count; i++) {
        for (int64_t copy = 0; copy < stage->groups[i].count; copy++) {
            size_t last = self->count++;
            size_t place = next_random(&state) % self->count;
            UM_ENSURE(place <= last);
            if (place != last)
                self->monsters[last] = self->monsters[place];
            self->monsters[place] = &stage->groups[i];
        }
    }
}

void wave_put_monster(um_writer *out, const defense_group *monster) {
    um_put_int(out, "id", monster->type->id);
    um_put_text(out, "name", monster->type->name);
    um_put_int(out, "hp", monster->hp);
    um_put_number(out, "moveSpeed", (double)monster->type->speed / 1000);
    um_put_int(out, "attack", monster->type->attack);
    um_put_int(out, "gold", monster->type->gold);
}

void wave_put_spawns(um_writer *out, const char *key, const wave *self, size_t count) {
    um_open_array(out, key);
    for (size_t i = 0; i < count; i++) {
        um_open_map(out, NULL);
        um_put_int(out, "at", wave_time_of(self, wave_spawn_tick(self, i)));
        um_put_int(out, "spawnId", wave_spawn_id(self, i));
        um_put_int(out, "index", (int64_t)i);
        um_open_map(out, "monster");
        wave_put_monster(out, self->monsters[i]);
        um_close(out);
        um_close(out);
    }
    um_close(out);
}

// --- In each tick, monsters that reach the goal leak, and then each ready tower shoots the monster
// in range that is furthest along. Stored runs depend on these rules, to the tick.
//
// Monsters keep a steady speed, so where one is follows from the tick alone. A tower with no target
// therefore sleeps until the tick when one could next be in range, and idle ticks cost nothing.

// Distance along the route is in units of which a monster covers its `speed` each tick.
enum { UNITS_PER_CELL = 1000 * (1000 / DEFENSE_TICK_MS), OUT_OF_RANGE = UINT16_MAX };

#define NEVER INT64_MAX

typedef struct {
    int64_t spawn_tick, leak_tick, speed, hp;
    size_t index;
} monster_state;

typedef struct {
    int64_t wake_tick, last_tick;
    // For each place on the route, the first place from there on that is in range.
    const uint16_t *next_in_range;
} tower_state;

typedef struct {
    battle *result;
    const defense_run *run;
    const battle_watcher *watcher;
    int64_t next_leak_tick;
    size_t monster_count;
    monster_state monsters[DEFENSE_WAVE_MONSTERS_MAX]; // alive or yet to spawn, in spawning order
    tower_state towers[DEFENSE_RECORDS_MAX];
} field;

static int64_t divide_up(int64_t dividend, int64_t divisor) {
    return (dividend + divisor - 1) / divisor;
}

// --- Setting up

static void find_next_leak(field *self) {
    self->next_leak_tick = NEVER;
    for (size_t i = 0;
         i < self->monster_count && self->monsters[i].spawn_tick < self->next_leak_tick; i++)
        self->next_leak_tick = MIN(self->next_leak_tick, self->monsters[i].leak_tick);
}

static void set_up_monsters(field *self) {
    const wave *spawns = &self->result->wave;
    int64_t length = (int64_t)self->run->route.step_count * UNITS_PER_CELL;
    self->monster_count = spawns->count;
    for (size_t i = 0; i < spawns->count; i++) {
        int64_t spawn_tick = wave_spawn_tick(spawns, i);
        int64_t speed = spawns->monsters[i]->type->speed;
        self->monsters[i] = (monster_state){.spawn_tick = spawn_tick,
                                            .leak_tick = spawn_tick + divide_up(length, speed),
                                            .speed = speed,
                                            .hp = spawns->monsters[i]->hp,
                                            .index = i};
    }
    find_next_leak(self);
}

static void mark_range(const defense_tower *tower, const grid_cell *places, size_t place_count,
                       uint16_t *next_in_range) {
    int64_t range = defense_level_of(tower)->range_millicells;
    int64_t cells_squared_max = range * range / 1000000;
    uint16_t next = OUT_OF_RANGE;
    for (size_t place = place_count; place-- > 0;) {
        int64_t across = places[place].x - tower->cell.x;
        int64_t down = places[place].y - tower->cell.y;
        if (across * across + down * down <= cells_squared_max)
            next = (uint16_t)place;
        next_in_range[place] = next;
    }
}

// Returns the one allocation, which the tower states point into. Release it with free().
static void *set_up_towers(field *self) {
    const defense_run *run = self->run;
    const wave *spawns = &self->result->wave;
    size_t place_count = run->route.step_count + 1;
    grid_cell *places =
        um_memory_new(place_count, sizeof(grid_cell) + run->tower_count * sizeof(uint16_t));
    places[0] = run->map->start;
    for (size_t i = 1; i < place_count; i++)
        places[i] = defense_route_step(&run->route, i - 1, places[i - 1]);

    uint16_t *ranges = (void *)(places + place_count);
    for (size_t i = 0; i < run->tower_count; i++, ranges += place_count) {
        const defense_tower *tower = &run->towers[i];
        int64_t ready_at_ms = tower->built_at_ms + defense_level_of(tower)->cooldown_ms;
        mark_range(tower, places, place_count, ranges);
        self->towers[i] = (tower_state){.wake_tick = wave_tick_at(spawns, ready_at_ms - 1) + 1,
                                        .last_tick = wave_tick_at(spawns, tower->retired_at_ms),
                                        .next_in_range = ranges};
    }
    self->result->work += run->tower_count * place_count;
    return places;
}

// --- One tick

static void remove_monster(field *self, monster_state *gone, battle_monster end) {
    battle *result = self->result;
    result->monsters[gone->index] = end;
    result->gone[result->gone_count++] = (uint16_t)gone->index;
    result->end_tick = end.tick;
    size_t later = --self->monster_count - (size_t)(gone - self->monsters);
    memmove(gone, gone + 1, later * sizeof *gone);
    find_next_leak(self);
}

static void leak(field *self, int64_t tick) {
    battle *result = self->result;
    for (size_t i = 0; self->next_leak_tick == tick && result->base_hp > 0;) {
        monster_state *monster = &self->monsters[i];
        if (monster->leak_tick != tick) {
            i++;
            continue;
        }
        int64_t attack = result->wave.monsters[monster->index]->type->attack;
        result->base_hp -= MIN(attack, result->base_hp);
        remove_monster(self, monster, (battle_monster){BATTLE_LEAKED, tick, 0});
    }
}

// A monster counts as being at the place on the route that it is nearest to.
static size_t place_of(int64_t distance) {
    return (size_t)(distance + UNITS_PER_CELL / 2) / UNITS_PER_CELL;
}

static monster_state *choose_target(field *self, const tower_state *state, int64_t tick) {
    monster_state *target = NULL;
    int64_t furthest = -1;
    size_t i = 0;
    for (; i < self->monster_count && self->monsters[i].spawn_tick <= tick; i++) {
        monster_state *monster = &self->monsters[i];
        int64_t distance = (tick - monster->spawn_tick) * monster->speed;
        size_t place = place_of(distance);
        if (distance > furthest && state->next_in_range[place] == place) {
            furthest = distance;
            target = monster;
        }
    }
    self->result->work += i;
    return target;
}

// For a tower that has no target at `tick`: when the first of the monsters left comes in range.
static int64_t next_chance(field *self, const tower_state *state, int64_t tick) {
    int64_t chance = NEVER;
    size_t i = 0;
    for (; i < self->monster_count && self->monsters[i].spawn_tick < chance; i++) {
        const monster_state *monster = &self->monsters[i];
        int64_t walked_ticks = tick > monster->spawn_tick ? tick - monster->spawn_tick : 0;
        int64_t place = state->next_in_range[place_of(walked_ticks * monster->speed)];
        if (place == OUT_OF_RANGE)
            continue;
        int64_t distance = place == 0 ? 0 : place * UNITS_PER_CELL - UNITS_PER_CELL / 2;
        // Division is the slow part, so it is kept for a monster that does come sooner.
        if (chance == NEVER || (chance - 1 - monster->spawn_tick) * monster->speed >= distance)
            chance = monster->spawn_tick + divide_up(distance, monster->speed);
    }
    self->result->work += i;
    return chance;
}

static void shoot(field *self, size_t record, monster_state *target, int64_t tick) {
    battle *result = self->result;
    const defense_tower *tower = &self->run->towers[record];
    int64_t damage = defense_level_of(tower)->damage;
    target->hp = target->hp > damage ? target->hp - damage : 0;
    result->fired[record] = true;
    if (self->watcher) {
        battle_shot shot = {wave_time_of(&result->wave, tick), tower->id,
                            wave_spawn_id(&result->wave, target->index), damage, target->hp};
        self->watcher->on_shot(self->watcher->context, &shot);
    }
    if (target->hp > 0)
        return;
    result->score += result->wave.monsters[target->index]->type->score;
    remove_monster(self, target, (battle_monster){BATTLE_KILLED, tick, tower->id});
}

// Returns the tick on which the tower should next look for a target.
static int64_t take_turn(field *self, size_t record, int64_t tick) {
    const tower_state *state = &self->towers[record];
    if (tick > state->last_tick)
        return NEVER;
    monster_state *target = choose_target(self, state, tick);
    if (!target)
        return next_chance(self, state, tick);
    shoot(self, record, target, tick);
    return tick + defense_level_of(&self->run->towers[record])->cooldown_ms / DEFENSE_TICK_MS;
}

// Returns the next tick on which anything can happen, or NEVER once the battle is decided.
static int64_t play_tick(field *self, int64_t tick) {
    leak(self, tick);
    if (self->result->base_hp == 0)
        return NEVER;
    int64_t next = NEVER;
    for (size_t i = 0; i < self->run->tower_count; i++) {
        tower_state *state = &self->towers[i];
        if (state->wake_tick == tick)
            state->wake_tick = take_turn(self, i, tick);
        next = MIN(next, state->wake_tick);
    }
    self->result->work += self->run->tower_count;
    return self->monster_count == 0 ? NEVER : MIN(next, self->next_leak_tick);
}

// --- The whole battle

void battle_fight(battle *self, const defense_run *run, int64_t until_ms,
                  const battle_watcher *watcher) {
    *self = (battle){.state = BATTLE_PREPARING, .base_hp = run->base_hp, .score = run->score};
    wave_init(&self->wave, run);
    int64_t last_tick = wave_tick_at(&self->wave, until_ms);
    if (last_tick < 0)
        return;

    field ground = {.result = self, .run = run, .watcher = watcher};
    set_up_monsters(&ground);
    void *ranges = set_up_towers(&ground);
    for (int64_t tick = 0; tick <= last_tick;)
        tick = play_tick(&ground, tick);
    free(ranges);

    if (self->base_hp == 0) {
        self->state = BATTLE_LOST;
    } else if (ground.monster_count > 0) {
        self->state = BATTLE_FIGHTING;
    } else {
        self->state = BATTLE_CLEARED;
        self->score += run->stage->score;
    }
}

int64_t battle_pay_unclaimed(const battle *self, um_call *call, defense_run *run) {
    int64_t gold_before = run->gold;
    for (size_t i = 0; i < self->gone_count; i++) {
        size_t index = self->gone[i];
        if (self->monsters[index].fate == BATTLE_KILLED && !defense_is_claimed(run, index))
            defense_claim(call, run, index, self->wave.monsters[index]->type->gold);
    }
    return run->gold - gold_before;
}

um_status battle_require_base(um_call *call, const defense_run *run) {
    if (um_now(call) < defense_wave_starts_at(run) || run->stage->total_attack < run->base_hp)
        return UM_OK;
    battle so_far;
    battle_fight(&so_far, run, um_now(call), NULL);
    return so_far.state == BATTLE_LOST ? um_fail(call, REFUSAL_RUN_LOST) : UM_OK;
}

um_status battle_pay_stage(const battle *self, um_call *call, const defense_run *run) {
    if (self->state != BATTLE_CLEARED)
        return UM_OK;
    cleared_stage stage = {.id = run->stage->id};
    for (size_t i = 0; i < self->gone_count; i++)
        stage.leaks += self->monsters[self->gone[i]].fate == BATTLE_LEAKED;
    return rewards_pay(call, run->pack, GAME_DEFENSE, &stage, 1);
}
