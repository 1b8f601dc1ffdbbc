// A run's history, the replay that is made of it, and the check of that replay. The history is one
// msgpack array of STAGE_ items for each stage that the run has left, end to end: a stored format.
#include "games/defense/battle.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STAGE_ID,
    STAGE_ENDED,      // ms since the run's start
    STAGE_TOWERS,     // each an array, or only the id of one that stood unchanged through the stage
    STAGE_STEP_COUNT, // this and the next are absent where the route cannot have changed
    STAGE_STEPS,
};

enum { MSGPACK_ARRAY_16 = 0xdc };

// Appends the run's history, and after it the stage that the run is in.
static void append_stages(um_buffer *all, const defense_run *run, int64_t now_ms) {
    um_writer *out = um_writer_new();
    um_open_array(out, NULL);
    um_put_int(out, NULL, run->stage->id);
    um_put_int(out, NULL, now_ms - run->started_at_ms);
    um_open_array(out, NULL);
    for (size_t i = 0; i < run->tower_count; i++) {
        const defense_tower *tower = &run->towers[i];
        if (defense_is_standing(tower) && tower->built_at_ms < run->entered_at_ms)
            um_put_int(out, NULL, tower->id);
        else
            defense_put_tower(out, run, tower, tower->type->id, (int64_t)tower->level + 1);
    }
    um_close(out);
    if (run->map->is_open || run->history.stage_count == 0) {
        um_put_int(out, NULL, (int64_t)run->route.step_count);
        um_put_bytes(out, NULL, run->route.steps, (run->route.step_count + 3) / 4);
    }
    um_text added = um_writer_bytes(out);
    um_buffer_append(all, run->history.stages.data, run->history.stages.size);
    um_buffer_append(all, added.data, added.size);
    um_writer_destroy(&out);
}

void defense_replay_note_stage(um_call *call, defense_run *run) {
    defense_history *history = &run->history;
    if (history->stage_count == DEFENSE_HISTORY_LOST)
        return;
    um_buffer all = {0};
    append_stages(&all, run, um_now(call));
    history->stages = (um_text){um_copy_text(call, um_buffer_text(&all)), all.size};
    history->stage_count++;
    if (all.size > DEFENSE_HISTORY_BYTES_MAX)
        *history = (defense_history){.stage_count = DEFENSE_HISTORY_LOST};
    um_buffer_fini(&all);
}

static void put_route(um_writer *out, um_arena *memory, const um_value *stage) {
    um_text steps = um_string(um_at(stage, STAGE_STEPS));
    size_t count = (size_t)um_int(um_at(stage, STAGE_STEP_COUNT), 0);
    if (count == 0 || count > steps.size * 4)
        return;
    char *letters = um_arena_alloc(memory, count, 1);
    for (size_t i = 0; i < count; i++)
        letters[i] = DEFENSE_STEP_LETTERS[(uint8_t)steps.data[i / 4] >> i % 4 * 2 & 3];
    um_put_text(out, "route", (um_text){letters, count});
}

static void put_replay(um_writer *out, um_arena *memory, const defense_run *run,
                       const um_value *stages) {
    char seed[2 * sizeof run->seed + 1];
    (void)snprintf(seed, sizeof seed, "%016" PRIx64, run->seed);
    um_put_string(out, "seed", seed);
    um_put_text(out, "map", run->map->name);
    um_put_int(out, "gold", run->history.opening_gold);
    um_open_array(out, "stages");
    for (size_t i = 0; i < um_count(stages); i++) {
        const um_value *stage = um_at(stages, i);
        um_open_map(out, NULL);
        um_put_int(out, "stage", um_int(um_at(stage, STAGE_ID), 0));
        um_put_int(out, "endedMs", um_int(um_at(stage, STAGE_ENDED), 0));
        put_route(out, memory, stage);
        if (um_at(stage, STAGE_TOWERS))
            um_put_value(out, "towers", um_at(stage, STAGE_TOWERS));
        um_close(out);
    }
    um_close(out);
}

void defense_replay_keep(um_call *call, const defense_run *run) {
    if (run->rules->client_fights || run->history.stage_count == DEFENSE_HISTORY_LOST)
        return;
    int64_t count = run->history.stage_count + 1;
    const uint8_t array_header[] = {MSGPACK_ARRAY_16, (uint8_t)(count >> 8), (uint8_t)count};
    um_buffer all = {0};
    um_buffer_append(&all, array_header, sizeof array_header);
    append_stages(&all, run, um_now(call));

    // A damaged history costs the replay, and not the score.
    um_arena *memory = um_arena_new();
    um_problem why;
    const um_value *stages = um_msgpack_parse(memory, um_buffer_text(&all), &why);
    if (stages)
        put_replay(um_keep_replay(call, game_name(GAME_DEFENSE), DEFENSE_REPLAY_FORMAT, run->pack),
                   memory, run, stages);
    um_arena_destroy(&memory);
    um_buffer_fini(&all);
}

// --- Fighting a replay's stages again, with the battle that the workers use. A replay may come
// from any file, so nothing reaches the battle before it has been checked. It leaves out the trades
// that changed no battle, so the exact gold is for the audit to check. Its route must be one that
// can be walked, but need not be the shortest.

enum {
    STEPS_MAX = DEFENSE_MAP_SIDE_MAX * DEFENSE_MAP_SIDE_MAX - 1,
    // Anyone may ask for a stage, and all before it are fought again. A pack bounds only one wave.
    EARLIER_STAGES_WORK_MAX = 64 * 1024 * 1024,
};

// Its clock starts at 0.
typedef struct {
    defense_run run;
    battle fought;
    int64_t ended_ms;
    int64_t income; // the opening gold, and the kills of earlier stages
    int64_t last_free_id;
    size_t earlier_count;
    defense_tower towers[DEFENSE_RECORDS_MAX], earlier[DEFENSE_RECORDS_MAX];
    uint8_t steps[(STEPS_MAX + 3) / 4];
} rerun;

// --- Reading a stage

static bool read_route(rerun *self, um_text letters, um_problem *why) {
    defense_run *run = &self->run;
    if (letters.size == 0 || letters.size > STEPS_MAX)
        return um_problem_set(why, "the route must have 1 to %d steps", STEPS_MAX);
    memset(self->steps, 0, sizeof self->steps);
    run->route = (defense_route){letters.size, self->steps};
    grid_cell at = run->map->start;
    for (size_t i = 0; i < letters.size; i++) {
        static const char directions[] = DEFENSE_STEP_LETTERS;
        const char *direction = memchr(directions, letters.data[i], sizeof directions - 1);
        if (!direction)
            return um_problem_set(why, "a step of the route is none of " DEFENSE_STEP_LETTERS);
        self->steps[i / 4] |= (uint8_t)((direction - directions) << i % 4 * 2);
        at = defense_route_step(&run->route, i, at);
        if (!grid_contains(&run->map->cells, at.x, at.y) ||
            !grid_is_open(&run->map->cells, at.x, at.y))
            return um_problem_set(why, "the route cannot pass [%d, %d]", at.x, at.y);
    }
    return grid_cell_equal(at, run->map->goal) || um_problem_set(why, "the route misses the base");
}

static const defense_tower *find_earlier(const rerun *self, int64_t id) {
    for (size_t i = 0; i < self->earlier_count; i++) {
        if (self->earlier[i].id == id && defense_is_standing(&self->earlier[i]))
            return &self->earlier[i];
    }
    return NULL;
}

static bool read_tower(const rerun *self, const um_value *items, defense_tower *out) {
    if (um_is_int(items)) {
        const defense_tower *kept = find_earlier(self, um_int(items, 0));
        if (kept)
            *out = *kept;
        return kept != NULL;
    }
    const grid *cells = &self->run.map->cells;
    bool fits = true;
    *out = (defense_tower){
        .id = run_required_int(um_at(items, TOWER_ID), 1, RUN_AMOUNT_MAX, &fits),
        .type = defense_rules_tower_type(self->run.rules, um_int(um_at(items, TOWER_TYPE), -1)),
        .level =
            (size_t)run_required_int(um_at(items, TOWER_LEVEL), 1, DEFENSE_LEVELS_MAX, &fits) - 1,
        .cell = {(int32_t)run_required_int(um_at(items, TOWER_X), 0, cells->width - 1, &fits),
                 (int32_t)run_required_int(um_at(items, TOWER_Y), 0, cells->height - 1, &fits)},
        .paid = run_required_int(um_at(items, TOWER_PAID), 0, RUN_AMOUNT_MAX, &fits),
        .built_at_ms = run_required_int(um_at(items, TOWER_BUILT), 0, self->ended_ms, &fits),
        .retired_at_ms = DEFENSE_STANDING,
    };
    const um_value *retired = um_at(items, TOWER_RETIRED);
    if (retired)
        out->retired_at_ms = run_required_int(retired, out->built_at_ms, self->ended_ms, &fits);
    return fits && out->type && out->level < out->type->level_count;
}

// --- The rules that a tower must have kept

static int64_t price_of(const defense_tower *tower) {
    int64_t price = 0;
    for (size_t level = 0; level <= tower->level; level++)
        price += tower->type->levels[level].cost;
    return price;
}

// A free tower counts once, however many stages and levels it appears in.
static bool check_price(rerun *self, const defense_tower *tower, um_problem *why) {
    int64_t price = price_of(tower);
    if (tower->paid == price)
        return true;
    if (!tower->type->starter || tower->paid != price - tower->type->levels[0].cost)
        return um_problem_set(why, "tower %" PRId64 " costs %" PRId64 ", not %" PRId64, tower->id,
                              price, tower->paid);
    const defense_tower *was = find_earlier(self, tower->id);
    if (tower->id == self->last_free_id || (was && was->paid < price_of(was)))
        return true;
    self->last_free_id = tower->id;
    return self->run.free_towers-- > 0 ||
           um_problem_set(why, "tower %" PRId64 " is one free tower too many", tower->id);
}

static bool check_past(const rerun *self, const defense_tower *tower, um_problem *why) {
    if (tower->built_at_ms >= self->run.entered_at_ms)
        return true;
    const defense_tower *was = find_earlier(self, tower->id);
    return (was && was->type == tower->type && was->level == tower->level &&
            was->built_at_ms == tower->built_at_ms && grid_cell_equal(was->cell, tower->cell)) ||
           um_problem_set(why, "tower %" PRId64 " did not stand in the stage before", tower->id);
}

static bool read_towers(rerun *self, const um_value *records, um_problem *why) {
    defense_run *run = &self->run;
    memcpy(self->earlier, self->towers, sizeof self->earlier);
    self->earlier_count = run->tower_count;
    if (um_count(records) > DEFENSE_RECORDS_MAX)
        return um_problem_set(why, "it has over %d towers", DEFENSE_RECORDS_MAX);
    run->tower_count = um_count(records);
    for (size_t i = 0; i < run->tower_count; i++) {
        defense_tower *tower = &self->towers[i];
        if (!read_tower(self, um_at(records, i), tower))
            return um_problem_set(why, "entry %zu of its towers fits neither the pack nor the run",
                                  i);
        if (i > 0 && (tower[-1].id > tower->id ||
                      (tower[-1].id == tower->id && tower[-1].retired_at_ms > tower->built_at_ms)))
            return um_problem_set(why, "tower %" PRId64 " is out of order", tower->id);
        if (!check_past(self, tower, why) || !check_price(self, tower, why))
            return false;
    }
    return true;
}

static int64_t income_by(const rerun *self, int64_t time_ms) {
    const battle *fought = &self->fought;
    int64_t income = self->income;
    for (size_t i = 0; i < fought->wave.count; i++) {
        if (fought->monsters[i].fate == BATTLE_KILLED &&
            wave_time_of(&fought->wave, fought->monsters[i].tick) <= time_ms)
            income += fought->wave.monsters[i]->type->gold;
    }
    return income;
}

// A refund is never above the price, so the towers that stand cannot have cost more than came in.
static bool check_purchase(const rerun *self, const defense_tower *tower, um_problem *why) {
    const defense_run *run = &self->run;
    int64_t standing = 0, paid = 0, now_ms = tower->built_at_ms;
    for (const defense_tower *other = run->towers; other < run->towers + run->tower_count;
         other++) {
        if (other->built_at_ms > now_ms || other->retired_at_ms <= now_ms)
            continue;
        if (other->id != tower->id && grid_cell_equal(other->cell, tower->cell))
            return um_problem_set(why, "tower %" PRId64 " stands on another", tower->id);
        standing++;
        paid += other->paid;
    }
    if (standing > run->rules->max_towers)
        return um_problem_set(why, "tower %" PRId64 " is one too many", tower->id);
    return paid <= income_by(self, now_ms) ||
           um_problem_set(why, "there was not enough gold for tower %" PRId64, tower->id);
}

static bool check_place(const rerun *self, const defense_tower *tower, um_problem *why) {
    const defense_run *run = &self->run;
    const battle *fought = &self->fought;
    bool is_in_way = grid_is_open(&run->map->cells, tower->cell.x, tower->cell.y);
    if (run->map->is_open) {
        // Once the wave is over, its route may be built on.
        bool is_over = fought->state == BATTLE_CLEARED || fought->state == BATTLE_LOST;
        is_in_way =
            defense_route_crosses(run, tower->cell) &&
            !(is_over && tower->built_at_ms >= wave_time_of(&fought->wave, fought->end_tick));
    }
    return !is_in_way || um_problem_set(why, "tower %" PRId64 " stands in the way", tower->id);
}

// --- The run

static bool read_stage(rerun *self, const um_value *stage, um_problem *why) {
    defense_run *run = &self->run;
    bool fits = true;
    self->ended_ms =
        run_required_int(um_get(stage, "endedMs"), run->entered_at_ms, RUN_TIME_MS_MAX, &fits);
    if (!fits)
        return um_problem_set(why, "\"endedMs\" is missing, or before the stage began");
    const um_value *route = um_get(stage, "route");
    if ((route || run->route.step_count == 0) && !read_route(self, um_string(route), why))
        return false;
    return read_towers(self, um_get(stage, "towers"), why);
}

static bool fight_stage(rerun *self, const um_value *stage, bool is_last, um_problem *why) {
    defense_run *run = &self->run;
    if (!read_stage(self, stage, why))
        return false;
    battle_fight(&self->fought, run, self->ended_ms, NULL);
    for (const defense_tower *tower = run->towers; tower < run->towers + run->tower_count;
         tower++) {
        if (!check_place(self, tower, why) ||
            (tower->built_at_ms >= run->entered_at_ms && !check_purchase(self, tower, why)))
            return false;
    }
    if (!is_last && self->fought.state != BATTLE_CLEARED)
        return um_problem_set(why, "it was left before its wave was cleared");
    self->income = income_by(self, self->ended_ms);
    run->entered_at_ms = self->ended_ms;
    run->base_hp = self->fought.base_hp;
    run->score = self->fought.score;
    return true;
}

static bool read_seed(um_text hex, uint64_t *seed) {
    uint8_t bytes[sizeof *seed];
    if (hex.size != 2 * sizeof bytes ||
        sodium_hex2bin(bytes, sizeof bytes, hex.data, hex.size, NULL, NULL, NULL) != 0)
        return false;
    for (size_t i = 0; i < sizeof bytes; i++)
        *seed = *seed << 8 | bytes[i];
    return true;
}

static bool start(rerun *self, const defense_rules *rules, const um_value *replayed,
                  um_problem *why) {
    if (!rules || rules->client_fights)
        return um_problem_set(why, "its pack has no defense game that the server fights");
    const um_value *first = um_get(um_at(um_get(replayed, "stages"), 0), "stage");
    self->run = (defense_run){
        .rules = rules,
        .map = defense_rules_map(rules, um_string(um_get(replayed, "map"))),
        .stage = rules->resume ? defense_rules_stage(rules, um_int(first, -1)) : rules->stages,
        .base_hp = rules->base_hp,
        .free_towers = rules->free_towers,
        .towers = self->towers,
    };
    bool fits = true;
    self->income = run_required_int(um_get(replayed, "gold"), rules->starting_gold,
                                    rules->resume ? RUN_AMOUNT_MAX : rules->starting_gold, &fits);
    if (!read_seed(um_string(um_get(replayed, "seed")), &self->run.seed))
        return um_problem_set(why, "\"seed\" must be 16 hex digits");
    if (!self->run.map)
        return um_problem_set(why, "its pack has no such map");
    if (!fits)
        return um_problem_set(why, "a run cannot start with that gold");
    return first || um_problem_set(why, "it has no stages");
}

static bool fight_stages(rerun *self, const um_value *stages, size_t count, size_t work_max,
                         um_problem *why) {
    for (size_t i = 0, work = 0; i < count; i++) {
        const defense_stage *due = self->run.stage;
        if (!due || um_int(um_get(um_at(stages, i), "stage"), -1) != due->id)
            return um_problem_set(why, "its stages are not in the pack's order");
        if (!fight_stage(self, um_at(stages, i), i + 1 == um_count(stages), why))
            return um_problem_set(why, "in stage %" PRId64 ", %s", due->id, why->text);
        work += self->fought.work;
        if (work > work_max)
            return um_problem_set(why, "the stages before that one are over the limit on work");
        self->run.stage = defense_rules_next_stage(self->run.rules, due);
    }
    return true;
}

bool defense_replay_recompute(const defense_rules *rules, const um_value *replayed, int64_t *score,
                              um_problem *why) {
    rerun *self = um_memory_new(1, sizeof *self);
    const um_value *stages = um_get(replayed, "stages");
    bool is_legal = start(self, rules, replayed, why) &&
                    fight_stages(self, stages, um_count(stages), SIZE_MAX, why);
    *score = self->run.score;
    free(self);
    return is_legal;
}

um_status defense_replay_answer(um_call *call) {
    const um_value *replayed = um_arg(call, "run"), *stages = um_get(replayed, "stages");
    if (!um_arg(call, "part"))
        return UM_OK;
    size_t part = (size_t)um_int(um_arg(call, "part"), 0);
    if (part >= um_count(stages))
        return um_fail(call, CODE_INVALID_PAYLOAD, "\"part\" must be below %zu", um_count(stages));
    const um_pack *pack = um_pack_named(call, um_string(um_arg(call, "pack")));
    if (!pack)
        return UM_STOP;
    rerun *self = um_alloc(call, 1, sizeof *self);
    um_problem why = {.text = "it has more stages than its pack"};
    if (!start(self, defense_rules_of(pack), replayed, &why) ||
        !fight_stages(self, stages, part, EARLIER_STAGES_WORK_MAX, &why) || !self->run.stage ||
        !read_stage(self, um_at(stages, part), &why))
        return um_fail(call, CODE_REPLAY_NOT_FOUND, "The replay cannot be fought: %s", why.text);
    defense_put_replayed(um_reply(call), &self->run);
    return UM_OK;
}
