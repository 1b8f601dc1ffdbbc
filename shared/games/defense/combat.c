// The run's document is that of defense.c, with one more key, `page`: [PAGE_ fields]. This is
// a stored format: add fields only at the end.
#include "games/defense/combat.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum {
    PAGE_CHANGED, // ms since the run's start
    PAGE_REJOINS,
    PAGE_RESENT_FROM,
    PAGE_STRAY_SPAWN_ID,
    PAGE_AWAITS_TOWERS,
    PAGE_MAY_COUNT_AHEAD,
    PAGE_REPLACED_A_RUN,
};

// A spawn may be early by this share of the interval, since the page's clock is not ours.
enum { SPAWN_SLACK_PERCENT = 10 };

static const um_value *stored_page(um_call *call) {
    return um_get(um_read(call, DEFENSE_DOCUMENT).value, "page");
}

bool combat_is_running(um_call *call) {
    return stored_page(call) != NULL;
}

um_status combat_read(um_call *call, combat_run *out) {
    if (!combat_is_running(call)) {
        um_fail(call, REFUSAL_NO_DEFENSE_RUN);
        return UM_STOP;
    }
    if (defense_read_any(call, &out->run))
        return UM_STOP;
    const um_value *page = stored_page(call);
    bool fits = true;
    out->changed_at_ms =
        out->run.started_at_ms +
        run_stored_int(um_at(page, PAGE_CHANGED), -RUN_TIME_MS_MAX, RUN_TIME_MS_MAX, &fits);
    out->rejoins = run_stored_int(um_at(page, PAGE_REJOINS), 0, INT32_MAX, &fits);
    out->resent_from = run_stored_int(um_at(page, PAGE_RESENT_FROM), 0, INT32_MAX, &fits);
    out->stray_spawn_id = um_int(um_at(page, PAGE_STRAY_SPAWN_ID), 0);
    out->awaits_towers = um_bool(um_at(page, PAGE_AWAITS_TOWERS), false);
    out->may_count_ahead = um_bool(um_at(page, PAGE_MAY_COUNT_AHEAD), false);
    out->replaced_a_run = um_bool(um_at(page, PAGE_REPLACED_A_RUN), false);
    if (fits)
        return UM_OK;
    um_fail(call, CODE_INTERNAL_ERROR, "The stored run is damaged");
    return UM_STOP;
}

void combat_write(um_call *call, const combat_run *self) {
    um_writer *out = defense_write(call, &self->run);
    um_open_array(out, "page");
    um_put_int(out, NULL, um_now(call) - self->run.started_at_ms);
    um_put_int(out, NULL, self->rejoins);
    um_put_int(out, NULL, self->resent_from);
    um_put_int(out, NULL, self->stray_spawn_id);
    um_put_bool(out, NULL, self->awaits_towers);
    um_put_bool(out, NULL, self->may_count_ahead);
    um_put_bool(out, NULL, self->replaced_a_run);
    um_close(out);
}

um_status combat_begin(um_call *call, const um_pack *pack, combat_run *out) {
    const defense_rules *rules = defense_rules_of(pack);
    if (!rules || !rules->client_fights) {
        um_fail(call, CODE_CONTENT_MISSING, "The content pack has no game with client combat");
        return UM_STOP;
    }
    *out = (combat_run){.run = defense_begin(call, pack), .resent_from = DEFENSE_WAVE_MONSTERS_MAX};
    return UM_OK;
}

// The earliest that the page can have spawned the wave's monster `index`.
// The page starts a spawn timer for each stage and each rejoin, and stops none. The newest first
// fires a whole interval after the wave arrives; the others may fire at once.
static int64_t earliest_spawn_time(const combat_run *self, size_t index) {
    int64_t timers = 1 + combat_stages_cleared(self) + self->rejoins;
    int64_t interval_ms = self->run.stage->spawn_interval_ms;
    return self->run.entered_at_ms + ((int64_t)index + 1) / timers * interval_ms -
           interval_ms * SPAWN_SLACK_PERCENT / 100;
}

bool combat_wave_has_spawned(const combat_run *self, int64_t now_ms) {
    return now_ms >= earliest_spawn_time(self, self->run.stage->monster_count - 1);
}

// --- What the page is told

// The figures that only the page uses stay in the pack, as its compiler wrote them.
static const um_value *pack_section(const combat_run *self, const char *key) {
    return um_get(um_get(um_pack_content(self->run.pack), "defense"), key);
}

static void put_monsters(um_writer *out, const combat_run *self, size_t first) {
    const um_value *stage =
        um_at(pack_section(self, "stages"), (size_t)combat_stages_cleared(self));
    wave spawns;
    wave_init(&spawns, &self->run);
    um_open_array(out, "monsters");
    for (size_t i = first; i < spawns.count; i++) {
        um_open_map(out, NULL);
        um_put_int(out, "spawnId", wave_spawn_id(&spawns, i));
        um_open_map(out, "monster");
        wave_put_monster(out, spawns.monsters[i]);
        um_put_value(out, "level", um_get(stage, "monsterLevel"));
        um_close(out);
        um_close(out);
    }
    um_close(out);
}

void combat_put_towers(um_writer *out, const char *key, const combat_run *self) {
    um_open_array(out, key);
    for (size_t i = 0; i < self->run.tower_count; i++) {
        const defense_tower *tower = &self->run.towers[i];
        um_open_map(out, NULL);
        um_put_int(out, "towerId", tower->id);
        um_put_int(out, "id", tower->type->id);
        um_put_text(out, "name", tower->type->name);
        um_put_int(out, "level", 1);
        um_put_number(out, "x", (double)tower->cell.x / COMBAT_POSITION_SCALE);
        um_put_number(out, "y", (double)tower->cell.y / COMBAT_POSITION_SCALE);
        um_put_int(out, "refund", defense_refund(&self->run, tower));
        um_close(out);
    }
    um_close(out);
}

void combat_push_game(um_call *call, const combat_run *self, size_t first) {
    const defense_run *run = &self->run;
    um_writer *out = um_push(call, "gameStart", 0);
    um_put_string(out, "status", "success");
    um_put_int(out, "userGold", run->gold);
    um_put_int(out, "baseHp", run->base_hp);
    um_put_int(out, "numOfInitialTowers", run->rules->free_towers);
    um_put_int(out, "monsterSpawnInterval", run->stage->spawn_interval_ms);
    um_put_int(out, "stage", run->stage->id);
    combat_put_towers(out, "towers", self);
    put_monsters(out, self, first);
}

void combat_push_gold(um_call *call, int64_t change) {
    if (change != 0)
        um_put_int(um_push(call, "getGold", 0), "gold", change);
}

void combat_put_run(um_writer *out, const combat_run *self) {
    const defense_run *run = &self->run;
    const defense_stage *next = defense_rules_next_stage(run->rules, run->stage);
    um_put_string(out, "game", game_name(GAME_DEFENSE));
    um_put_string(out, "combat", "client");
    um_put_int(out, "stage", run->stage->id);
    if (next)
        um_put_int(out, "nextStage", next->id);
    um_put_int(out, "startedAt", run->started_at_ms);
    um_put_int(out, "gold", run->gold);
    um_put_int(out, "earnedGold", run->earned_gold);
    um_put_int(out, "score", run->score);
    um_put_int(out, "freeTowers", run->free_towers);
    um_put_int(out, "maxTowers", run->rules->max_towers);
    combat_put_towers(out, "towers", self);
}

// --- Starting and moving
//
// A page sends the same start when it opens and when it reconnects, so a start continues the run.
// Only the towers that follow show that the page is a new one: see combat_trades.c.

enum {
    // The page shows a loading screen for a second after a wave's push, and then counts the stage.
    LOADING_MS = NEXT_WAVE_PUSH_DELAY_MS + 1000,
    LOADING_MS_MAX = 10 * 1000,
    // After this long a run gives way to a newer pack.
    IDLE_MS_MAX = 60 * 60 * 1000,
};

// The page replaces its queue with what it is sent, and keeps the monsters on its field. All up to
// the last one claimed have surely spawned. One is always sent: a new page would take an empty wave
// for a cleared stage.
static size_t first_to_resend(const defense_run *run) {
    size_t first = run->stage->monster_count - 1;
    if (defense_is_claimed(run, first))
        return first;
    while (first > 0 && !defense_is_claimed(run, first - 1))
        first--;
    return first;
}

static um_status send_game(um_call *call, combat_run *self, size_t first) {
    self->awaits_towers = true;
    combat_write(call, self);
    const um_value *towers = pack_section(self, "towers");
    um_writer *types = um_push_array(call, "allTowersData", 0);
    for (size_t i = 0; i < um_count(towers); i++)
        um_put_value(types, NULL, um_get(um_at(towers, i), "shown"));
    combat_push_game(call, self, first);
    combat_put_run(um_reply(call), self);
    return UM_OK;
}

static um_status rejoin(um_call *call, combat_run *self) {
    size_t first = first_to_resend(&self->run);
    self->resent_from = MIN(self->resent_from, (int64_t)first);
    // Told the new stage while it is still loading, the page adds one to it afterwards.
    self->may_count_ahead =
        combat_stages_cleared(self) > 0 && um_now(call) - self->run.entered_at_ms < LOADING_MS_MAX;
    return send_game(call, self, first);
}

static bool is_outdated(um_call *call, const combat_run *self) {
    return um_now(call) - self->changed_at_ms > IDLE_MS_MAX &&
           strcmp(um_pack_id(self->run.pack), um_pack_id(um_current_pack(call))) != 0;
}

um_status combat_start(um_call *call) {
    combat_run self;
    if (combat_is_running(call)) {
        if (combat_read(call, &self))
            return UM_STOP;
        if (!is_outdated(call, &self))
            return rejoin(call, &self);
        if (defense_settle(call, &self.run, false, NULL))
            return UM_STOP;
    } else if (defense_abandon(call)) {
        return UM_STOP;
    }
    return combat_begin(call, um_current_pack(call), &self) ? UM_STOP : send_game(call, &self, 0);
}

static um_status check_move(um_call *call, const combat_run *self) {
    int64_t stage = self->run.stage->id;
    int64_t current = um_int(um_arg(call, "currentStage"), -1);
    if (current != stage && !(self->may_count_ahead && current == stage + 1))
        return um_fail(call, REFUSAL_STAGE_MISMATCH);
    if (um_int(um_arg(call, "targetStage"), -1) != current + 1)
        return um_fail(call, REFUSAL_NO_STAGE_INFO);
    bool is_loading =
        combat_stages_cleared(self) > 0 && um_now(call) - self->run.entered_at_ms < LOADING_MS;
    if (is_loading || !combat_wave_has_spawned(self, um_now(call)))
        return um_fail(call, REFUSAL_TOO_FAST);
    return UM_OK;
}

static void enter_stage(combat_run *self, const defense_stage *next, int64_t now_ms) {
    bool was_resent = self->resent_from < DEFENSE_WAVE_MONSTERS_MAX;
    self->stray_spawn_id = was_resent ? next->first_spawn_id - 1 : 0;
    self->resent_from = DEFENSE_WAVE_MONSTERS_MAX;
    self->run.stage = next;
    self->run.entered_at_ms = now_ms;
    memset(self->run.claimed, 0, sizeof self->run.claimed);
}

um_status combat_move_stage(um_call *call) {
    combat_run self;
    profile saved;
    if (combat_read(call, &self) || !profile_read(call, &saved) || check_move(call, &self))
        return UM_STOP;
    self.run.score += self.run.stage->score;
    const defense_stage *next = defense_rules_next_stage(self.run.rules, self.run.stage);
    // The page knows of no last stage, and asks for the one after it.
    if (!next)
        return defense_settle(call, &self.run, true, um_reply(call));

    enter_stage(&self, next, um_now(call));
    combat_write(call, &self);
    saved.defense_stage = next->id;
    profile_write(call, &saved);

    um_writer *push = um_push(call, "moveStage", NEXT_WAVE_PUSH_DELAY_MS);
    um_put_int(push, "targetStage", next->id);
    put_monsters(push, &self, 0);
    um_put_int(um_reply(call), "stage", next->id);
    um_put_int(um_reply(call), "gold", self.run.gold);
    um_put_int(um_reply(call), "score", self.run.score);
    return UM_OK;
}

// --- Kills

static um_status reply_with_reward(um_call *call, const combat_run *self, int64_t reward) {
    combat_push_gold(call, reward);
    um_put_int(um_reply(call), "gold", self->run.gold);
    um_put_int(um_reply(call), "reward", reward);
    um_put_value(um_reply(call), "spawnId", um_arg(call, "spawnId"));
    return UM_OK;
}

um_status combat_kill(um_call *call) {
    combat_run self;
    if (combat_read(call, &self))
        return UM_STOP;
    wave spawns;
    wave_init(&spawns, &self.run);
    int64_t spawn_id = um_int(um_arg(call, "spawnId"), 0);
    if (spawn_id > 0 && spawn_id == self.stray_spawn_id)
        return reply_with_reward(call, &self, 0);
    if (spawn_id < wave_spawn_id(&spawns, 0) || spawn_id >= wave_spawn_id(&spawns, spawns.count))
        return um_fail(call, CODE_MONSTER_NOT_FOUND, "Monster %" PRId64 " is not in this wave",
                       spawn_id);

    size_t index = (size_t)(spawn_id - wave_spawn_id(&spawns, 0));
    if (defense_is_claimed(&self.run, index)) {
        // A monster that was sent twice is honestly killed twice.
        if ((int64_t)index >= self.resent_from)
            return reply_with_reward(call, &self, 0);
        return um_fail(call, CODE_ALREADY_CLAIMED, "That kill has been paid already");
    }
    if (um_now(call) < earliest_spawn_time(&self, index))
        return um_fail(call, CODE_MONSTER_NOT_SPAWNED, "That monster cannot have spawned yet");

    const defense_monster_type *type = spawns.monsters[index]->type;
    defense_claim(call, &self.run, index, type->gold);
    self.run.score += type->score;
    combat_write(call, &self);
    return reply_with_reward(call, &self, type->gold);
}

// --- The end. The page reloads as it sends this, so it may come after the next page has started.

um_status combat_report_end(um_call *call) {
    if (combat_is_running(call)) {
        combat_run self;
        if (combat_read(call, &self))
            return UM_STOP;
        // No base falls before the first spawn, so an end before it is of the run that was
        // replaced.
        if (!self.replaced_a_run || combat_stages_cleared(&self) > 0 ||
            um_now(call) >= earliest_spawn_time(&self, 0))
            return defense_settle(call, &self.run, false, um_reply(call));
    }
    um_put_text(um_reply(call), "message", um_wording(call, MESSAGE_GAME_ENDED));
    return UM_OK;
}
