// The run's document is {r: [RUN_ fields], t: [[TOWER_ fields], ...]}. It is
// rewritten by every trade, so fields go by position. This is a stored format: add fields only at
// the end, and raise DEFENSE_FORMAT when an older reader could not ignore them.
//
// The map, the stage and tower types are positions in the run's pack, which never changes. Times
// are in ms since the run's start.
#include "games/defense/defense.h"

#include "games/defense/battle.h"
#include "games/paths/paths.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { DEFENSE_FORMAT = 1 };

// A refund is a percentage of it, and a sale may add up every tower's.
#define PAID_MAX (RUN_AMOUNT_MAX / 100 / DEFENSE_TOWERS_MAX)

enum {
    RUN_SEED,
    RUN_STARTED_AT, // ms since 1970
    RUN_MAP,
    RUN_STAGE,
    RUN_ENTERED,
    RUN_GOLD,
    RUN_EARNED_GOLD,
    RUN_BASE_HP,
    RUN_SCORE,
    RUN_FREE_TOWERS,
    RUN_LAST_TOWER_ID,
    RUN_CLAIMED, // bytes, without the zeros at the end
    RUN_STEP_COUNT,
    RUN_STEPS, // bytes
    RUN_OPENING_GOLD,
    RUN_HISTORY_COUNT,
    RUN_HISTORY,    // bytes
    RUN_IS_WAITING, // absent once it is under way
};

static int64_t int_at(const um_value *array, size_t index) {
    return um_int(um_at(array, index), 0);
}

static int64_t time_at(const um_value *array, size_t index, bool *fits) {
    return run_stored_int(um_at(array, index), -RUN_TIME_MS_MAX, RUN_TIME_MS_MAX, fits);
}

static int64_t amount_at(const um_value *array, size_t index, bool *fits) {
    return run_stored_int(um_at(array, index), 0, RUN_AMOUNT_MAX, fits);
}

static bool read_tower(const defense_run *run, const um_value *fields, defense_tower *out) {
    size_t type = (size_t)int_at(fields, TOWER_TYPE);
    if (type >= run->rules->tower_type_count)
        return false;
    bool fits = true;
    *out = (defense_tower){
        .id = int_at(fields, TOWER_ID),
        .type = &run->rules->tower_types[type],
        .level = (size_t)int_at(fields, TOWER_LEVEL),
        .cell = {(int32_t)int_at(fields, TOWER_X), (int32_t)int_at(fields, TOWER_Y)},
        .paid = run_stored_int(um_at(fields, TOWER_PAID), 0, PAID_MAX, &fits),
        .built_at_ms = run->started_at_ms + time_at(fields, TOWER_BUILT, &fits),
        .retired_at_ms = DEFENSE_STANDING,
    };
    if (um_is_int(um_at(fields, TOWER_RETIRED)))
        out->retired_at_ms = run->started_at_ms + time_at(fields, TOWER_RETIRED, &fits);
    return fits && out->level < out->type->level_count &&
           (!run->map || grid_contains(&run->map->cells, out->cell.x, out->cell.y));
}

static bool read_towers(um_call *call, const um_value *records, defense_run *run) {
    run->tower_count = um_count(records);
    if (run->tower_count > DEFENSE_RECORDS_MAX)
        return false;
    run->towers = um_alloc(call, run->tower_count + 1, sizeof *run->towers);
    for (size_t i = 0; i < run->tower_count; i++) {
        if (!read_tower(run, um_at(records, i), &run->towers[i]))
            return false;
    }
    return true;
}

static bool read_fields(const um_value *fields, int64_t now_ms, defense_run *run) {
    size_t map = (size_t)int_at(fields, RUN_MAP);
    size_t stage = (size_t)int_at(fields, RUN_STAGE);
    size_t step_count = (size_t)int_at(fields, RUN_STEP_COUNT);
    um_text claimed = um_string(um_at(fields, RUN_CLAIMED));
    um_text steps = um_string(um_at(fields, RUN_STEPS));
    if (stage >= run->rules->stage_count || claimed.size > sizeof run->claimed)
        return false;
    if (!run->rules->client_fights) {
        if (map >= run->rules->map_count || step_count == 0 || step_count > steps.size * 4 ||
            step_count >= (size_t)DEFENSE_MAP_SIDE_MAX * DEFENSE_MAP_SIDE_MAX)
            return false;
        run->map = &run->rules->maps[map];
    }
    bool fits = true;
    run->stage = &run->rules->stages[stage];
    run->seed = (uint64_t)int_at(fields, RUN_SEED);
    run->is_waiting = um_bool(um_at(fields, RUN_IS_WAITING), false);
    run->started_at_ms = run->is_waiting ? now_ms : time_at(fields, RUN_STARTED_AT, &fits);
    run->entered_at_ms = run->started_at_ms + time_at(fields, RUN_ENTERED, &fits);
    run->gold = amount_at(fields, RUN_GOLD, &fits);
    run->earned_gold = amount_at(fields, RUN_EARNED_GOLD, &fits);
    run->base_hp = amount_at(fields, RUN_BASE_HP, &fits);
    run->score = amount_at(fields, RUN_SCORE, &fits);
    run->free_towers = amount_at(fields, RUN_FREE_TOWERS, &fits);
    run->last_tower_id = amount_at(fields, RUN_LAST_TOWER_ID, &fits);
    memcpy(run->claimed, claimed.data, claimed.size);
    run->route = (defense_route){step_count, (const uint8_t *)steps.data};
    run->history = (defense_history){
        amount_at(fields, RUN_OPENING_GOLD, &fits),
        run_stored_int(um_at(fields, RUN_HISTORY_COUNT), DEFENSE_HISTORY_LOST, DEFENSE_STAGES_MAX,
                       &fits),
        um_string(um_at(fields, RUN_HISTORY)),
    };
    return fits;
}

static bool parse(um_call *call, const um_value *stored, const um_pack *pack, defense_run *out) {
    *out = (defense_run){.pack = pack, .rules = defense_rules_of(pack)};
    return out->rules && read_fields(um_get(stored, "r"), um_now(call), out) &&
           read_towers(call, um_get(stored, "t"), out);
}

static bool find_run(um_call *call, defense_run *out) {
    um_document stored = um_read(call, DEFENSE_DOCUMENT);
    const um_pack *pack = stored.value ? um_find_pack(call, stored.pack_id) : NULL;
    return pack && parse(call, stored.value, pack, out);
}

um_status defense_read_any(um_call *call, defense_run *out) {
    um_document stored = um_read(call, DEFENSE_DOCUMENT);
    if (!stored.value) {
        um_fail(call, REFUSAL_NO_DEFENSE_RUN);
        return UM_STOP;
    }
    const um_pack *pack = um_pack_named(call, stored.pack_id);
    if (!pack)
        return UM_STOP;
    if (parse(call, stored.value, pack, out))
        return UM_OK;
    um_fail(call, CODE_INTERNAL_ERROR, "The run does not fit its content pack: start a new one");
    return UM_STOP;
}

um_status defense_read(um_call *call, defense_run *out) {
    if (defense_read_any(call, out))
        return UM_STOP;
    return out->rules->client_fights ? um_fail(call, REFUSAL_CLIENT_COMBAT) : UM_OK;
}

bool defense_parse_gold(um_document stored, int64_t *gold) {
    const um_value *field = um_at(um_get(stored.value, "r"), RUN_GOLD);
    *gold = um_int(field, 0);
    return stored.format <= DEFENSE_FORMAT && um_is_int(field);
}

static void write_fields(um_writer *out, const defense_run *run) {
    size_t claimed_bytes = sizeof run->claimed;
    while (claimed_bytes > 0 && run->claimed[claimed_bytes - 1] == 0)
        claimed_bytes--;
    um_put_int(out, NULL, (int64_t)run->seed);
    um_put_int(out, NULL, run->started_at_ms);
    um_put_int(out, NULL, run->map ? run->map - run->rules->maps : 0);
    um_put_int(out, NULL, run->stage - run->rules->stages);
    um_put_int(out, NULL, run->entered_at_ms - run->started_at_ms);
    um_put_int(out, NULL, run->gold);
    um_put_int(out, NULL, run->earned_gold);
    um_put_int(out, NULL, run->base_hp);
    um_put_int(out, NULL, run->score);
    um_put_int(out, NULL, run->free_towers);
    um_put_int(out, NULL, run->last_tower_id);
    um_put_bytes(out, NULL, run->claimed, claimed_bytes);
    um_put_int(out, NULL, (int64_t)run->route.step_count);
    um_put_bytes(out, NULL, run->route.steps, (run->route.step_count + 3) / 4);
    um_put_int(out, NULL, run->history.opening_gold);
    um_put_int(out, NULL, run->history.stage_count);
    um_put_bytes(out, NULL, run->history.stages.data, run->history.stages.size);
    if (run->is_waiting)
        um_put_bool(out, NULL, true);
}

void defense_put_tower(um_writer *out, const defense_run *run, const defense_tower *tower,
                       int64_t type, int64_t level) {
    um_open_array(out, NULL);
    um_put_int(out, NULL, tower->id);
    um_put_int(out, NULL, type);
    um_put_int(out, NULL, level);
    um_put_int(out, NULL, tower->cell.x);
    um_put_int(out, NULL, tower->cell.y);
    um_put_int(out, NULL, tower->paid);
    um_put_int(out, NULL, tower->built_at_ms - run->started_at_ms);
    if (!defense_is_standing(tower))
        um_put_int(out, NULL, tower->retired_at_ms - run->started_at_ms);
    um_close(out);
}

um_writer *defense_write(um_call *call, const defense_run *run) {
    um_writer *out = um_write(call, DEFENSE_DOCUMENT, DEFENSE_FORMAT, run->pack);
    um_open_array(out, "r");
    write_fields(out, run);
    um_close(out);
    um_open_array(out, "t");
    for (size_t i = 0; i < run->tower_count; i++) {
        const defense_tower *tower = &run->towers[i];
        defense_put_tower(out, run, tower, tower->type - run->rules->tower_types,
                          (int64_t)tower->level);
    }
    um_close(out);
    return out;
}

defense_run defense_begin(um_call *call, const um_pack *pack) {
    const defense_rules *rules = defense_rules_of(pack);
    defense_run run = {.pack = pack,
                       .rules = rules,
                       .stage = rules->stages,
                       .started_at_ms = um_now(call),
                       .entered_at_ms = um_now(call),
                       .base_hp = rules->base_hp,
                       .free_towers = rules->free_towers};
    um_random_bytes(call, &run.seed, sizeof run.seed);
    run_note_start(call, GAME_DEFENSE);
    defense_change_gold(call, &run, rules->starting_gold, "start", 0);
    return run;
}

// Needs no pack, so that a player whose run has lost its own can still start again.
um_status defense_abandon(um_call *call) {
    int64_t gold = int_at(um_get(um_read(call, DEFENSE_DOCUMENT).value, "r"), RUN_GOLD);
    if (gold != 0)
        um_journal(call, "gold", -gold, 0, "abandon", 0);
    defense_run run;
    if (!find_run(call, &run) || run.rules->client_fights ||
        !rewards_exist(run.pack, GAME_DEFENSE, run.stage->id))
        return UM_OK;
    battle fought;
    battle_fight(&fought, &run, um_now(call), NULL);
    return battle_pay_stage(&fought, call, &run);
}

um_status defense_settle(um_call *call, defense_run *run, bool won, um_writer *reply) {
    profile saved;
    if (!profile_read(call, &saved))
        return UM_STOP;
    defense_change_gold(call, run, -run->gold, "end", 0);
    saved.saved_gold += run->earned_gold;
    if (run->earned_gold > 0)
        um_journal(call, "savedGold", run->earned_gold, saved.saved_gold, "end", 0);
    saved.defense_best = MAX(saved.defense_best, run->score);
    profile_write(call, &saved);
    um_erase(call, DEFENSE_DOCUMENT);
    um_submit_score(call, game_name(GAME_DEFENSE), run->score, NULL);
    defense_replay_keep(call, run);
    if (!reply)
        return UM_OK;

    um_put_text(reply, "message", um_wording(call, MESSAGE_GAME_ENDED));
    um_put_int(reply, "score", run->score);
    um_put_int(reply, "best", saved.defense_best);
    um_put_int(reply, "stage", run->stage->id);
    um_put_bool(reply, "won", won);
    um_put_int(reply, "earnedGold", run->earned_gold);
    um_put_int(reply, "savedGold", saved.saved_gold);
    return UM_OK;
}

void defense_change_gold(um_call *call, defense_run *run, int64_t change, const char *reason,
                         int64_t subject) {
    if (change == 0)
        return;
    run->gold += change;
    UM_ENSURE(run->gold >= 0);
    um_journal(call, "gold", change, run->gold, reason, subject);
}

um_status defense_pay(um_call *call, defense_run *run, int64_t cost, const char *reason,
                      int64_t tower_id) {
    if (cost > run->gold)
        return um_fail(call, CODE_NOT_ENOUGH_GOLD,
                       "That costs %" PRId64 " gold, and there is only %" PRId64, cost, run->gold);
    defense_change_gold(call, run, -cost, reason, tower_id);
    return UM_OK;
}

void defense_claim(um_call *call, defense_run *run, size_t index, int64_t reward) {
    UM_ENSURE(!defense_is_claimed(run, index));
    run->claimed[index / 8] |= (uint8_t)(1U << index % 8);
    run->earned_gold += reward;
    defense_change_gold(call, run, reward, "kill", run->stage->first_spawn_id + (int64_t)index);
}

// --- The route, between the pathfinder's cells and a run's packed steps

grid_cell defense_route_step(const defense_route *route, size_t index, grid_cell from) {
    return cell_after(from, GRID_STEPS[route->steps[index / 4] >> index % 4 * 2 & 3], 1);
}

// False unless the path leads from the map's start to its goal by single steps.
static bool pack_path(um_call *call, const defense_map *map, const um_value *path,
                      defense_route *out) {
    size_t cell_count = um_count(path);
    if (cell_count < 2 || cell_count > (size_t)DEFENSE_MAP_SIDE_MAX * DEFENSE_MAP_SIDE_MAX)
        return false;
    uint8_t *steps = um_alloc(call, (cell_count + 2) / 4, 1);
    grid_cell at = map->start;
    for (size_t i = 0; i + 1 < cell_count; i++) {
        grid_cell next;
        if (!grid_cell_read(um_at(path, i + 1), &next))
            return false;
        size_t direction = 0;
        while (direction < UM_COUNT_OF(GRID_STEPS) &&
               !grid_cell_equal(cell_after(at, GRID_STEPS[direction], 1), next))
            direction++;
        if (direction == UM_COUNT_OF(GRID_STEPS))
            return false;
        steps[i / 4] |= (uint8_t)(direction << i % 4 * 2);
        at = next;
    }
    *out = (defense_route){cell_count - 1, steps};
    return grid_cell_equal(at, map->goal);
}

um_status defense_route_find(um_call *call, const defense_run *run, defense_route *out) {
    um_writer *question = um_question(call, ID_ROUTE);
    um_put_string(question, "pack", um_pack_id(run->pack));
    um_put_text(question, "map", run->map->name);
    grid_cell_put(question, "start", run->map->start);
    grid_cell_put(question, "goal", run->map->goal);
    um_open_array(question, "walls");
    for (size_t i = 0; i < run->tower_count; i++) {
        const defense_tower *tower = &run->towers[i];
        if (defense_is_standing(tower) &&
            grid_is_open(&run->map->cells, tower->cell.x, tower->cell.y))
            grid_cell_put(question, NULL, tower->cell);
    }
    um_close(question);

    const um_value *answer = um_ask(call);
    if (!answer)
        return UM_STOP;
    if (!um_bool(um_get(answer, "found"), false))
        return um_fail(call, CODE_PATH_BLOCKED, "A tower there would seal the way to the base");
    if (!pack_path(call, run->map, um_get(answer, "path"), out))
        return um_fail(call, CODE_INTERNAL_ERROR, "The pathfinder's route cannot be walked");
    return UM_OK;
}

bool defense_route_crosses(const defense_run *run, grid_cell cell) {
    grid_cell at = run->map->start;
    for (size_t i = 0; i < run->route.step_count && !grid_cell_equal(at, cell); i++)
        at = defense_route_step(&run->route, i, at);
    return grid_cell_equal(at, cell);
}

void defense_route_put(um_writer *out, const char *key, const defense_run *run) {
    grid_cell at = run->map->start;
    um_open_array(out, key);
    grid_cell_put(out, NULL, at);
    for (size_t i = 0; i < run->route.step_count; i++) {
        at = defense_route_step(&run->route, i, at);
        grid_cell_put(out, NULL, at);
    }
    um_close(out);
}
