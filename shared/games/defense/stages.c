// The handlers that take a run through its stages: its start, each wave and its kills, and its end.
#include "games/defense/combat.h"
#include "games/paths/paths.h"

#include <inttypes.h>
#include <string.h>

enum { MOVE_INTERVAL_MS = 2000 };

// --- The public view

static void put_layout(um_writer *out, const defense_map *map) {
    um_open_map(out, "layout");
    um_put_string(out, "kind", map->is_open ? "open" : "road");
    um_put_int(out, "width", map->cells.width);
    um_put_int(out, "height", map->cells.height);
    grid_cell_put(out, "start", map->start);
    grid_cell_put(out, "goal", map->goal);
    um_open_array(out, "rows");
    for (int32_t y = 0; y < map->cells.height; y++) {
        char row[DEFENSE_MAP_SIDE_MAX];
        for (int32_t x = 0; x < map->cells.width; x++)
            row[x] = grid_is_open(&map->cells, x, y) ? '.' : '#';
        um_put_text(out, NULL, (um_text){row, (size_t)map->cells.width});
    }
    um_close(out);
    um_close(out);
}

static void put_tower_type(um_writer *out, const defense_tower_type *type) {
    um_open_map(out, NULL);
    um_put_int(out, "type", type->id);
    um_put_text(out, "name", type->name);
    um_put_bool(out, "starter", type->starter);
    um_open_array(out, "levels");
    for (size_t i = 0; i < type->level_count; i++) {
        um_open_map(out, NULL);
        um_put_int(out, "cost", type->levels[i].cost);
        um_put_int(out, "damage", type->levels[i].damage);
        um_put_number(out, "range", (double)type->levels[i].range_millicells / 1000);
        um_put_int(out, "cooldownMs", type->levels[i].cooldown_ms);
        um_close(out);
    }
    um_close(out);
    um_close(out);
}

static void put_ground(um_writer *out, const defense_run *run) {
    put_layout(out, run->map);
    um_open_array(out, "towerTypes");
    for (size_t i = 0; i < run->rules->tower_type_count; i++)
        put_tower_type(out, &run->rules->tower_types[i]);
    um_close(out);
}

static void put_towers(um_writer *out, const defense_run *run, bool with_past) {
    um_open_array(out, "towers");
    for (size_t i = 0; i < run->tower_count; i++) {
        const defense_tower *tower = &run->towers[i];
        if (!with_past && !defense_is_standing(tower))
            continue;
        um_open_map(out, NULL);
        um_put_int(out, "towerId", tower->id);
        um_put_int(out, "type", tower->type->id);
        um_put_int(out, "level", (int64_t)tower->level + 1);
        um_put_int(out, "x", tower->cell.x);
        um_put_int(out, "y", tower->cell.y);
        um_put_int(out, "refund", defense_refund(run, tower));
        if (with_past)
            um_put_int(out, "builtAt", tower->built_at_ms);
        if (!defense_is_standing(tower))
            um_put_int(out, "retiredAt", tower->retired_at_ms);
        um_close(out);
    }
    um_close(out);
}

static void put_run(um_writer *out, const defense_run *run, int64_t now_ms) {
    static const char *const states[] = {[BATTLE_PREPARING] = "preparing",
                                         [BATTLE_FIGHTING] = "fighting",
                                         [BATTLE_CLEARED] = "cleared",
                                         [BATTLE_LOST] = "lost"};
    battle so_far;
    battle_fight(&so_far, run, now_ms, NULL);
    const defense_stage *next = defense_rules_next_stage(run->rules, run->stage);
    um_put_string(out, "game", game_name(GAME_DEFENSE));
    const char *state = so_far.state == BATTLE_CLEARED && !next ? "won" : states[so_far.state];
    um_put_string(out, "state", run->is_waiting ? "waiting" : state);
    um_put_int(out, "stage", run->stage->id);
    if (next)
        um_put_int(out, "nextStage", next->id);
    um_put_int(out, "startedAt", run->started_at_ms);
    um_put_int(out, "waveStartsAt", so_far.wave.starts_at_ms);
    um_put_int(out, "gold", run->gold);
    um_put_int(out, "earnedGold", run->earned_gold);
    um_put_int(out, "baseHp", so_far.base_hp);
    um_put_int(out, "score", so_far.score);
    um_put_int(out, "freeTowers", run->free_towers);
    um_put_int(out, "maxTowers", run->rules->max_towers);
    put_towers(out, run, false);
    um_put_text(out, "map", run->map->name);
    put_ground(out, run);
}

um_status defense_put_run(um_call *call, um_writer *open_map) {
    if (combat_is_running(call)) {
        combat_run combat;
        if (combat_read(call, &combat))
            return UM_STOP;
        combat_put_run(open_map, &combat);
        return UM_OK;
    }
    defense_run run;
    if (defense_read(call, &run))
        return UM_STOP;
    put_run(open_map, &run, um_now(call));
    return UM_OK;
}

// --- gameStart

// Moves the saved stage and gold from the profile into the run, so that they are used only once.
static um_status resume(um_call *call, defense_run *run) {
    profile saved;
    if (!profile_read(call, &saved))
        return UM_STOP;
    if (saved.defense_stage < 0 && saved.saved_gold == 0)
        return UM_OK;
    const defense_stage *stage = defense_rules_stage(run->rules, saved.defense_stage);
    if (stage)
        run->stage = stage;
    if (saved.saved_gold > 0)
        um_journal(call, "savedGold", -saved.saved_gold, 0, "resume", 0);
    defense_change_gold(call, run, saved.saved_gold, "resume", 0);
    saved.defense_stage = -1;
    saved.saved_gold = 0;
    profile_write(call, &saved);
    return UM_OK;
}

um_status defense_start(um_call *call) {
    const um_pack *pack = um_current_pack(call);
    const defense_rules *rules = defense_rules_of(pack);
    if (!rules)
        return um_fail(call, CODE_CONTENT_MISSING, "The content pack has no defense game");
    if (rules->client_fights)
        return um_fail(call, REFUSAL_CLIENT_COMBAT);
    um_text first_map = rules->maps[0].name;
    const um_value *name = um_arg(call, "map");
    if (defense_abandon(call))
        return UM_STOP;
    defense_run run = defense_begin(call, pack);
    run.map = defense_rules_map(rules, name ? um_string(name) : first_map);
    if (!run.map)
        return um_fail(call, CODE_MAP_NOT_FOUND,
                       "\"map\" must name one of the defense game's maps, such as \"%.*s\"",
                       UM_PRINT(first_map));
    if (defense_route_find(call, &run, &run.route) || (rules->resume && resume(call, &run)))
        return UM_STOP;
    run.history.opening_gold = run.gold;
    run.is_waiting = um_bool(um_arg(call, "wait"), false);
    defense_write(call, &run);

    um_writer *reply = um_reply(call);
    put_run(reply, &run, um_now(call));
    um_open_map(reply, "run");
    put_run(reply, &run, um_now(call));
    um_close(reply);
    return UM_OK;
}

// --- moveStage

static void enter_stage(defense_run *run, const defense_stage *stage, const battle *fought,
                        int64_t now_ms) {
    run->stage = stage;
    run->entered_at_ms = now_ms;
    run->base_hp = fought->base_hp;
    run->score = fought->score;
    memset(run->claimed, 0, sizeof run->claimed);
    size_t standing = 0;
    for (size_t i = 0; i < run->tower_count; i++) {
        if (defense_is_standing(&run->towers[i]))
            run->towers[standing++] = run->towers[i];
    }
    run->tower_count = standing;
}

static void announce_stage(um_call *call, const defense_run *run, int64_t reward) {
    wave coming;
    wave_init(&coming, run);
    combat_push_gold(call, reward);
    um_writer *push = um_push(call, "moveStage", NEXT_WAVE_PUSH_DELAY_MS);
    um_put_int(push, "targetStage", run->stage->id);
    wave_put_spawns(push, "monsters", &coming, coming.count);

    um_writer *reply = um_reply(call);
    const defense_stage *next = defense_rules_next_stage(run->rules, run->stage);
    um_put_int(reply, "stage", run->stage->id);
    if (next)
        um_put_int(reply, "nextStage", next->id);
    um_put_int(reply, "waveStartsAt", coming.starts_at_ms);
    um_put_int(reply, "gold", run->gold);
    um_put_int(reply, "reward", reward);
    um_put_int(reply, "baseHp", run->base_hp);
    um_put_int(reply, "score", run->score);
}

um_status defense_move_stage(um_call *call, int64_t current_id, int64_t target_id) {
    defense_run run;
    profile saved;
    if (defense_read(call, &run) || !profile_read(call, &saved))
        return UM_STOP;
    const defense_stage *next = defense_rules_next_stage(run.rules, run.stage);
    if (current_id != run.stage->id)
        return um_fail(call, REFUSAL_STAGE_MISMATCH);
    if (run.is_waiting && target_id == current_id) {
        run.is_waiting = false;
        defense_write(call, &run);
        announce_stage(call, &run, 0);
        return UM_OK;
    }
    if (!next || target_id != next->id)
        return um_fail(call, REFUSAL_NO_STAGE_INFO);
    // Starting a run counts as a move, so that starting again is no way round this.
    if (!run.is_waiting && um_now(call) - run.entered_at_ms < MOVE_INTERVAL_MS)
        return um_fail(call, REFUSAL_TOO_FAST);
    battle fought;
    battle_fight(&fought, &run, um_now(call), NULL);
    if (fought.state == BATTLE_LOST)
        return um_fail(call, REFUSAL_RUN_LOST);
    if (fought.state != BATTLE_CLEARED)
        return um_fail(call, CODE_WAVE_NOT_OVER, "The wave is not over yet");
    defense_replay_note_stage(call, &run);
    // No tower stands on a road, so its route never changes.
    if (run.map->is_open && defense_route_find(call, &run, &run.route))
        return UM_STOP;

    int64_t reward = battle_pay_unclaimed(&fought, call, &run);
    if (battle_pay_stage(&fought, call, &run))
        return UM_STOP;
    enter_stage(&run, next, &fought, um_now(call));
    defense_write(call, &run);
    saved.defense_stage = next->id;
    profile_write(call, &saved);
    announce_stage(call, &run, reward);
    return UM_OK;
}

// --- gameEnd, of the run as it stands. The score is the server's own: the payload has no say.

um_status defense_end(um_call *call) {
    defense_run run;
    if (defense_read_any(call, &run))
        return UM_STOP;
    if (run.rules->client_fights)
        return defense_settle(call, &run, false, um_reply(call));
    battle fought;
    battle_fight(&fought, &run, um_now(call), NULL);
    battle_pay_unclaimed(&fought, call, &run);
    if (battle_pay_stage(&fought, call, &run))
        return UM_STOP;
    run.score = fought.score;
    bool won = fought.state == BATTLE_CLEARED && !defense_rules_next_stage(run.rules, run.stage);
    return defense_settle(call, &run, won, um_reply(call));
}

// --- getWave

static void put_shot(void *writer, const battle_shot *shot) {
    um_open_map(writer, NULL);
    um_put_int(writer, "at", shot->at_ms);
    um_put_int(writer, "spawnId", shot->spawn_id);
    um_put_int(writer, "towerId", shot->tower_id);
    um_put_int(writer, "damage", shot->damage);
    um_put_int(writer, "hp", shot->hp);
    um_close(writer);
}

static void put_gone(um_writer *out, const char *key, const battle *fought, battle_fate fate) {
    um_open_array(out, key);
    for (size_t i = 0; i < fought->gone_count; i++) {
        size_t index = fought->gone[i];
        const battle_monster *monster = &fought->monsters[index];
        const defense_monster_type *type = fought->wave.monsters[index]->type;
        if (monster->fate != fate)
            continue;
        um_open_map(out, NULL);
        um_put_int(out, "at", wave_time_of(&fought->wave, monster->tick));
        um_put_int(out, "spawnId", wave_spawn_id(&fought->wave, index));
        um_put_int(out, "index", (int64_t)index);
        if (fate == BATTLE_KILLED) {
            um_put_int(out, "towerId", monster->tower_id);
            um_put_int(out, "gold", type->gold);
            um_put_int(out, "score", type->score);
        } else {
            um_put_int(out, "damage", type->attack);
        }
        um_close(out);
    }
    um_close(out);
}

static void put_claimed(um_writer *out, const defense_run *run, const wave *spawns) {
    um_open_array(out, "claimed");
    for (size_t i = 0; i < spawns->count; i++) {
        if (defense_is_claimed(run, i))
            um_put_int(out, NULL, wave_spawn_id(spawns, i));
    }
    um_close(out);
}

// No monster spawns after the base has fallen.
static size_t count_spawned(const battle *fought) {
    size_t count = fought->wave.count;
    while (wave_spawn_tick(&fought->wave, count - 1) > fought->end_tick)
        count--;
    return count;
}

// A finished wave keeps the route that it walked, whatever has been built or sold since.
static um_status put_next_route(um_call *call, defense_run run, const battle *whole) {
    bool is_over = um_now(call) >= wave_time_of(&whole->wave, whole->end_tick);
    if (!run.map->is_open || whole->state != BATTLE_CLEARED || !is_over)
        return UM_OK;
    if (defense_route_find(call, &run, &run.route))
        return UM_STOP;
    defense_route_put(um_reply(call), "nextRoute", &run);
    return UM_OK;
}

static void put_monsters(um_writer *out, const char *key, const defense_stage *stage) {
    um_open_array(out, key);
    for (size_t i = 0; stage && i < stage->group_count; i++) {
        um_open_map(out, NULL);
        wave_put_monster(out, &stage->groups[i]);
        um_put_int(out, "count", stage->groups[i].count);
        um_close(out);
    }
    um_close(out);
}

static void put_timeline(um_writer *out, const defense_run *run, battle *whole) {
    um_open_array(out, "shots");
    battle_fight(whole, run, BATTLE_TO_THE_END, &(battle_watcher){put_shot, out});
    um_close(out);
    wave_put_spawns(out, "spawns", &whole->wave, count_spawned(whole));
    put_gone(out, "kills", whole, BATTLE_KILLED);
    put_gone(out, "leaks", whole, BATTLE_LEAKED);
    defense_route_put(out, "route", run);
    um_put_int(out, "stage", run->stage->id);
    um_put_int(out, "number", run->stage - run->rules->stages + 1);
    um_put_int(out, "total", (int64_t)run->rules->stage_count);
    put_monsters(out, "monsters", run->stage);
    put_monsters(out, "nextMonsters", defense_rules_next_stage(run->rules, run->stage));
    um_put_int(out, "startsAt", whole->wave.starts_at_ms);
    um_put_int(out, "endsAt", wave_time_of(&whole->wave, whole->end_tick));
    um_put_string(out, "outcome", whole->state == BATTLE_LOST ? "lost" : "cleared");
    um_put_int(out, "baseHpAtEnd", whole->base_hp);
}

um_status defense_get_wave(um_call *call) {
    defense_run run;
    if (defense_read(call, &run))
        return UM_STOP;
    um_writer *out = um_reply(call);
    battle whole;
    put_timeline(out, &run, &whole);
    put_claimed(out, &run, &whole.wave);
    um_put_int(out, "serverTime", um_now(call));
    return um_bool(um_arg(call, "nextRoute"), false) ? put_next_route(call, run, &whole) : UM_OK;
}

void defense_put_replayed(um_writer *open_map, const defense_run *run) {
    um_open_map(open_map, "rules");
    put_ground(open_map, run);
    um_close(open_map);
    um_open_map(open_map, "wave");
    battle whole;
    put_timeline(open_map, run, &whole);
    put_towers(open_map, run, true);
    um_put_int(open_map, "baseHpAtStart", run->base_hp);
    um_put_int(open_map, "scoreAtStart", run->score);
    um_close(open_map);
}

// --- killMonster

// Where in the wave the payload's monster is. The spawn id decides when both are given.
static um_status find_monster(um_call *call, const defense_stage *stage, size_t *out) {
    const um_value *spawn_id = um_arg(call, "spawnId");
    const um_value *given = spawn_id ? spawn_id : um_arg(call, "index");
    if (!given)
        return um_fail(call, CODE_INVALID_PAYLOAD, "\"spawnId\" or \"index\" is required");
    int64_t first = spawn_id ? stage->first_spawn_id : 0;
    int64_t last = first + (int64_t)stage->monster_count - 1;
    int64_t number = um_int(given, 0);
    if (number < first || number > last)
        return um_fail(call, CODE_MONSTER_NOT_FOUND,
                       "In this wave \"%s\" is from %" PRId64 " to %" PRId64 ", not %" PRId64,
                       spawn_id ? "spawnId" : "index", first, last, number);
    *out = (size_t)(number - first);
    return UM_OK;
}

um_status defense_kill_monster(um_call *call) {
    defense_run run;
    size_t index = 0;
    if (defense_read(call, &run) || find_monster(call, run.stage, &index))
        return UM_STOP;
    if (defense_is_claimed(&run, index))
        return um_fail(call, CODE_ALREADY_CLAIMED, "That kill has been paid already");
    battle so_far;
    battle_fight(&so_far, &run, um_now(call), NULL);
    if (so_far.monsters[index].fate == BATTLE_LEAKED)
        return um_fail(call, CODE_MONSTER_NOT_DEAD, "That monster reached the base");
    if (so_far.monsters[index].fate != BATTLE_KILLED)
        return um_fail(call, CODE_MONSTER_NOT_DEAD, "That monster has not been killed");

    int64_t reward = so_far.wave.monsters[index]->type->gold;
    defense_claim(call, &run, index, reward);
    defense_write(call, &run);
    um_put_int(um_push(call, "getGold", 0), "gold", reward);
    um_put_int(um_reply(call), "gold", run.gold);
    um_put_int(um_reply(call), "reward", reward);
    um_put_int(um_reply(call), "spawnId", wave_spawn_id(&so_far.wave, index));
    return UM_OK;
}
