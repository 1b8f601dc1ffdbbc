// The trades. Every price comes from the run's pack. A refusal drops whatever the handler did, so
// a tower may be added to the run before the way round it is checked.
#include "games/defense/battle.h"

#include <inttypes.h>
#include <string.h>

static um_status open_trade(um_call *call, defense_run *run) {
    return defense_read(call, run) ? UM_STOP : battle_require_base(call, run);
}

static um_status close_trade(um_call *call, const defense_run *run, int64_t tower_id) {
    defense_write(call, run);
    um_put_int(um_reply(call), "gold", run->gold);
    um_put_int(um_reply(call), "towerId", tower_id);
    return UM_OK;
}

// --- Placement
//
// Until a wave's first spawn, the run's route is kept a shortest way round the standing towers.
// From then on it is fixed. While no tower stands on it, it proves that the way is not sealed, so
// most placements need no question.

// A waiting run's clock stands at 0, which is also when a wave with no delay starts.
static bool is_before_wave(const defense_run *run, int64_t now_ms) {
    return run->is_waiting || now_ms < defense_wave_starts_at(run);
}

static bool is_walkable(const defense_run *run, grid_cell cell) {
    return grid_is_open(&run->map->cells, cell.x, cell.y);
}

static um_status check_placement(um_call *call, const defense_run *run, grid_cell cell) {
    const defense_map *map = run->map;
    if (!grid_contains(&map->cells, cell.x, cell.y))
        return um_fail(call, CODE_INVALID_CELL, "[%d, %d] is outside the map, which is %d by %d",
                       cell.x, cell.y, map->cells.width, map->cells.height);
    if (!map->is_open && is_walkable(run, cell))
        return um_fail(call, CODE_INVALID_CELL, "[%d, %d] is on the road", cell.x, cell.y);
    if (grid_cell_equal(cell, map->start) || grid_cell_equal(cell, map->goal))
        return um_fail(call, CODE_PATH_BLOCKED, "A tower on the start or the base seals the way");

    int64_t standing = 0;
    for (size_t i = 0; i < run->tower_count; i++) {
        if (!defense_is_standing(&run->towers[i]))
            continue;
        if (grid_cell_equal(run->towers[i].cell, cell))
            return um_fail(call, CODE_CELL_OCCUPIED, "A tower already stands on [%d, %d]", cell.x,
                           cell.y);
        standing++;
    }
    if (standing >= run->rules->max_towers)
        return um_fail(call, CODE_TOO_MANY_TOWERS, "At most %" PRId64 " towers may stand at once",
                       run->rules->max_towers);
    return UM_OK;
}

static bool is_route_built_on(const defense_run *run) {
    for (size_t i = 0; i < run->tower_count; i++) {
        const defense_tower *tower = &run->towers[i];
        if (defense_is_standing(tower) && defense_route_crosses(run, tower->cell))
            return true;
    }
    return false;
}

// For a tower just added to the run: refuses it if it is in the way, or else finds a way round.
static um_status route_round_tower(um_call *call, defense_run *run, grid_cell cell) {
    if (!is_walkable(run, cell) || !is_route_built_on(run))
        return UM_OK;
    if (is_before_wave(run, um_now(call)))
        return defense_route_find(call, run, &run->route);

    battle so_far;
    battle_fight(&so_far, run, um_now(call), NULL);
    if (so_far.state == BATTLE_FIGHTING)
        return um_fail(call, CODE_CELL_ON_ROUTE, "[%d, %d] is on the running wave's route", cell.x,
                       cell.y);
    // The finished wave keeps the route that it walked. moveStage finds the next one's.
    defense_route unused;
    return defense_route_find(call, run, &unused);
}

// --- The run's tower records

// The standing tower that the payload names, or NULL after refusing the call.
static defense_tower *named_tower(um_call *call, const defense_run *run) {
    int64_t id = um_int(um_arg(call, "towerId"), 0);
    for (size_t i = 0; i < run->tower_count; i++) {
        if (run->towers[i].id == id && defense_is_standing(&run->towers[i]))
            return &run->towers[i];
    }
    um_fail(call, CODE_TOWER_NOT_FOUND, "No tower %" PRId64 " stands in this run", id);
    return NULL;
}

static um_status insert_record(um_call *call, defense_run *run, size_t position,
                               const defense_tower *tower) {
    if (run->tower_count == DEFENSE_RECORDS_MAX)
        return um_fail(
            call, CODE_TOO_MANY_TRADES,
            "Too many towers were sold or upgraded in this wave: move to the next stage");
    memmove(&run->towers[position + 1], &run->towers[position],
            (run->tower_count++ - position) * sizeof *tower);
    run->towers[position] = *tower;
    return UM_OK;
}

static bool has_fired(const defense_run *run, size_t position, int64_t now_ms) {
    const defense_tower *tower = &run->towers[position];
    if (is_before_wave(run, now_ms) ||
        now_ms < tower->built_at_ms + defense_level_of(tower)->cooldown_ms)
        return false;
    battle so_far;
    battle_fight(&so_far, run, now_ms, NULL);
    return so_far.fired[position];
}

// A record that never fired is no part of the past, and is dropped. Returns where the next is.
static size_t retire_record(defense_run *run, defense_tower *tower, int64_t now_ms) {
    size_t position = (size_t)(tower - run->towers);
    if (has_fired(run, position, now_ms)) {
        tower->retired_at_ms = now_ms;
        return position + 1;
    }
    memmove(tower, tower + 1, (--run->tower_count - position) * sizeof *tower);
    return position;
}

// --- Handlers

static um_status use_free_tower(um_call *call, defense_run *run, const defense_tower_type *type) {
    if (run->free_towers == 0)
        return um_fail(call, CODE_NO_FREE_TOWERS, "No free towers are left");
    if (!type->starter)
        return um_fail(call, CODE_NOT_A_STARTER, "Tower type %" PRId64 " is never free", type->id);
    um_put_int(um_reply(call), "freeTowers", --run->free_towers);
    return UM_OK;
}

static um_status build(um_call *call, bool is_free) {
    defense_run run;
    if (open_trade(call, &run))
        return UM_STOP;
    int64_t type_id = um_int(um_arg(call, "type"), 0);
    const defense_tower_type *type = defense_rules_tower_type(run.rules, type_id);
    if (!type)
        return um_fail(call, CODE_UNKNOWN_TOWER_TYPE, "There is no tower type %" PRId64, type_id);
    defense_tower tower = {
        .id = ++run.last_tower_id,
        .type = type,
        .cell = {(int32_t)um_int(um_arg(call, "x"), 0), (int32_t)um_int(um_arg(call, "y"), 0)},
        .paid = is_free ? 0 : type->levels[0].cost,
        .built_at_ms = um_now(call),
        .retired_at_ms = DEFENSE_STANDING,
    };
    if (check_placement(call, &run, tower.cell) || (is_free && use_free_tower(call, &run, type)) ||
        defense_pay(call, &run, tower.paid, "purchase", tower.id) ||
        insert_record(call, &run, run.tower_count, &tower) ||
        route_round_tower(call, &run, tower.cell))
        return UM_STOP;
    return close_trade(call, &run, tower.id);
}

um_status defense_init_tower(um_call *call) {
    return build(call, true);
}

um_status defense_purchase_tower(um_call *call) {
    return build(call, false);
}

um_status defense_upgrade_tower(um_call *call) {
    defense_run run;
    defense_tower *tower = open_trade(call, &run) ? NULL : named_tower(call, &run);
    if (!tower)
        return UM_STOP;
    defense_tower upgraded = *tower;
    if (++upgraded.level == tower->type->level_count)
        return um_fail(call, CODE_MAX_LEVEL, "Tower %" PRId64 " is at its highest level",
                       tower->id);
    int64_t cost = defense_level_of(&upgraded)->cost;
    upgraded.paid += cost;
    upgraded.built_at_ms = um_now(call);
    if (defense_pay(call, &run, cost, "upgrade", upgraded.id))
        return UM_STOP;
    size_t position = retire_record(&run, tower, um_now(call));
    if (insert_record(call, &run, position, &upgraded))
        return UM_STOP;
    um_put_int(um_reply(call), "level", (int64_t)upgraded.level + 1);
    return close_trade(call, &run, upgraded.id);
}

um_status defense_sell_tower(um_call *call) {
    defense_run run;
    defense_tower *tower = open_trade(call, &run) ? NULL : named_tower(call, &run);
    if (!tower)
        return UM_STOP;
    defense_tower sold = *tower;
    retire_record(&run, tower, um_now(call));
    // A wave that has not started may take a shorter way.
    if (is_walkable(&run, sold.cell) && is_before_wave(&run, um_now(call)) &&
        defense_route_find(call, &run, &run.route))
        return UM_STOP;
    defense_change_gold(call, &run, defense_refund(&run, &sold), "sale", sold.id);
    return close_trade(call, &run, sold.id);
}
