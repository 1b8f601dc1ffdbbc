// `defense` plays tower defence in real time. In each stage it builds, upgrades and sells as its
// gold allows, asks for the wave, claims kills as they happen, and moves on when the wave is over.
#include "scenario.h"

enum {
    TRADES_PER_STAGE = 5,
    // The server pays for the others at the stage's end.
    CLAIMS_MAX = 8,
    MOVE_PAUSE_US = 2 * SCENARIO_SECOND_US + 10 * 1000,
    // A wave that is further off than this is not waited for: the run ends after a pause.
    WAVE_WAIT_US_MAX = 60 * SCENARIO_SECOND_US,
    // One trade in so many is of that kind, where there is a tower for it.
    SALE_ODDS = 8,
    UPGRADE_ODDS = 3,
};

typedef enum { STARTS, TRADES, FIGHTS, LOOKS_BACK, ENDS, READS_BOARD } defender_step;

typedef struct {
    defender_step step;
    bool has_next_stage, is_last_wave;
    int trades_left;
    int64_t next_stage, move_us;
    struct {
        int64_t spawn_id, due_us;
    } claims[CLAIMS_MAX];
    size_t claim_count, claimed;
} commander;

static int64_t name_tower(scenario_turn *turn, int64_t handler_id, const ledger_tower *tower) {
    um_put_int(turn->payload, "towerId", tower->id);
    return handler_id;
}

static int64_t trade(scenario_turn *turn) {
    scenario_actor *actor = turn->actor;
    const ledger *books = &actor->books;
    const catalog *pack = books->pack;
    bool has_room = books->tower_count < pack->towers_max;
    for (size_t i = 0; has_room && books->free_towers > 0 && i < pack->type_count; i++) {
        if (pack->types[i].is_starter)
            return scenario_build(turn, HANDLER_INIT_TOWER, pack->types[i].id,
                                  scenario_free_cell(actor));
    }
    if (books->tower_count > 0) {
        const ledger_tower *tower = &books->towers[scenario_random(actor, books->tower_count)];
        if (books->tower_count > 1 && scenario_random(actor, SALE_ODDS) == 0)
            return name_tower(turn, HANDLER_SELL_TOWER, tower);
        if (tower->level < tower->type->level_count &&
            tower->type->costs[tower->level] <= books->gold &&
            scenario_random(actor, UPGRADE_ODDS) == 0)
            return name_tower(turn, HANDLER_UPGRADE_TOWER, tower);
    }
    size_t affordable = 0;
    while (affordable < pack->type_count && pack->types[affordable].costs[0] <= books->gold)
        affordable++;
    if (!has_room || affordable == 0)
        return HANDLER_GET_WAVE;
    int64_t type = pack->types[scenario_random(actor, affordable)].id;
    return scenario_build(turn, HANDLER_PURCHASE_TOWER, type, scenario_free_cell(actor));
}

static int64_t fight(commander *self, scenario_turn *turn) {
    bool has_claim = self->claimed < self->claim_count;
    int64_t due_us = has_claim ? self->claims[self->claimed].due_us : self->move_us;
    if (turn->now_us < due_us)
        return scenario_rest(turn, due_us);
    if (has_claim) {
        um_put_int(turn->payload, "spawnId", self->claims[self->claimed].spawn_id);
        return HANDLER_KILL_MONSTER;
    }
    if (self->is_last_wave)
        return HANDLER_GET_STATE;
    um_put_int(turn->payload, "currentStage", turn->actor->books.stage);
    um_put_int(turn->payload, "targetStage", self->next_stage);
    return HANDLER_MOVE_STAGE;
}

static int64_t next(scenario_turn *turn) {
    commander *self = turn->actor->state;
    switch (self->step) {
    case STARTS:
        return scenario_start(turn, "defense");
    case TRADES:
        return self->trades_left > 0 ? trade(turn) : HANDLER_GET_WAVE;
    case FIGHTS:
        return fight(self, turn);
    case LOOKS_BACK:
        return HANDLER_GET_STATE;
    case ENDS:
        return HANDLER_GAME_END;
    default:
        um_put_string(turn->payload, "board", "defense");
        return HANDLER_GET_LEADERBOARD;
    }
}

static void enter_stage(commander *self, const scenario_answer *answer) {
    *self = (commander){
        .step = TRADES,
        .has_next_stage = um_get(answer->reply, "nextStage") != NULL,
        .next_stage = scenario_int(answer, "nextStage"),
        .trades_left = TRADES_PER_STAGE,
        .move_us = answer->now_us + MOVE_PAUSE_US,
    };
}

// No trade follows, so the timeline stays true.
static void take_wave(commander *self, const scenario_answer *answer) {
    int64_t server_ms = scenario_int(answer, "serverTime");
    int64_t starts_us = scenario_time_of(answer, server_ms, scenario_int(answer, "startsAt"));
    int64_t ends_us = scenario_time_of(answer, server_ms, scenario_int(answer, "endsAt"));
    bool is_far_off = starts_us - answer->now_us > WAVE_WAIT_US_MAX;
    self->step = FIGHTS;
    self->is_last_wave =
        is_far_off || !self->has_next_stage || um_is(um_get(answer->reply, "outcome"), "lost");
    if (is_far_off)
        return;
    if (ends_us > self->move_us)
        self->move_us = ends_us;
    const um_value *kills = um_get(answer->reply, "kills");
    self->claim_count = um_count(kills) < CLAIMS_MAX ? um_count(kills) : CLAIMS_MAX;
    for (size_t i = 0; i < self->claim_count; i++) {
        const um_value *kill = um_at(kills, i);
        self->claims[i].spawn_id = um_int(um_get(kill, "spawnId"), 0);
        self->claims[i].due_us = scenario_time_of(answer, server_ms, um_int(um_get(kill, "at"), 0));
    }
}

static scenario_verdict take(scenario_answer *answer) {
    commander *self = answer->actor->state;
    // The base can fall while a player waits for its turn to build.
    if (self->step == TRADES && scenario_is_refused(answer, "run_lost")) {
        self->step = LOOKS_BACK;
        return SCENARIO_AS_PLANNED;
    }
    if (!answer->is_success && !scenario_is_in_the_way(answer))
        return SCENARIO_FAILED;
    if (self->step == STARTS && !answer->actor->books.pack)
        return scenario_fault(answer, "wrong_pack", "The run offers no tower, or no cell for one");
    if (self->step == STARTS || answer->handler_id == HANDLER_MOVE_STAGE)
        enter_stage(self, answer);
    else if (answer->handler_id == HANDLER_GET_WAVE)
        take_wave(self, answer);
    else if (answer->handler_id == HANDLER_KILL_MONSTER)
        self->claimed++;
    else if (answer->handler_id == HANDLER_GET_STATE)
        self->step = ENDS;
    else if (self->step == TRADES)
        self->trades_left--;
    else
        self->step = self->step == ENDS ? READS_BOARD : STARTS;
    return SCENARIO_AS_PLANNED;
}

const scenario scenario_defense = {
    .name = "defense", .state_size = sizeof(commander), .next = next, .take = take};
