// `cheater` goes through a list of cheats, with the honest moves that they need in between. A cheat
// must be refused, and for the right reason: any other code would mean that it tested nothing.
#include "games/ledger.h"
#include "games/paths/paths.h"

// No pack has these.
enum { UNKNOWN_ID = 987654321, FAR_CELL = 100000 };
enum { CLAIMED_SCORE = 1000 * 1000 * 1000, EARLY_MOVE_SECONDS_MIN = 30 };

typedef struct {
    size_t step;
    int64_t stage, next_stage, tower_id, gold_before;
    // How long after the start a move is sure to be too early.
    int64_t early_until_us;
    grid_cell cell;
    bool has_defense_run;
} cheater;

typedef struct {
    const char *name;
    // Returns the handler's id, or SKIPPED if this pack gives no chance of it.
    int64_t (*make)(um_load_turn *turn, cheater *self);
    const char *codes; // the right refusals, or NULL for an honest move
    // In place of `make`, a request that is always the same: a game to start, or at most one
    // number.
    const char *game, *key;
    int64_t handler_id, value;
} cheat;

enum { SKIPPED = 0 };

static int64_t move(um_load_turn *turn, int64_t from, int64_t to) {
    um_put_int(turn->payload, "currentStage", from);
    um_put_int(turn->payload, "targetStage", to);
    um_put_int(turn->payload, "timestamp", INT64_C(1) << 50);
    return ID_MOVE_STAGE;
}

static int64_t move_early(um_load_turn *turn, cheater *self) {
    return turn->now_us < self->early_until_us ? move(turn, self->stage, self->next_stage)
                                               : SKIPPED;
}

static int64_t skip_stages(um_load_turn *turn, cheater *self) {
    return move(turn, self->stage, UNKNOWN_ID);
}

static int64_t claim_stage(um_load_turn *turn, cheater *self) {
    (void)self;
    return move(turn, UNKNOWN_ID, UNKNOWN_ID + 1);
}

static int64_t claim_kill(um_load_turn *turn, cheater *self) {
    (void)self;
    um_put_int(turn->payload, "index", 0);
    return ID_KILL_MONSTER;
}

// A defence run outlasts the start of a runner game.
static int64_t claim_kill_with_no_run(um_load_turn *turn, cheater *self) {
    return self->has_defense_run ? SKIPPED : claim_kill(turn, self);
}

static int64_t invent_tower(um_load_turn *turn, cheater *self) {
    return ledger_build(turn, ID_PURCHASE_TOWER, UNKNOWN_ID, self->cell);
}

static int64_t build_off_map(um_load_turn *turn, cheater *self) {
    (void)self;
    return ledger_build(turn, ID_PURCHASE_TOWER, ledger_of(turn->actor)->pack->types[0].id,
                        (grid_cell){FAR_CELL, FAR_CELL});
}

static int64_t name_price(um_load_turn *turn, cheater *self) {
    const ledger *books = ledger_of(turn->actor);
    if (books->gold < books->pack->types[0].costs[0] || books->pack->cells_may_block)
        return SKIPPED;
    self->cell = ledger_free_cell(turn->actor);
    self->gold_before = books->gold;
    um_put_int(turn->payload, "cost", 0);
    um_put_int(turn->payload, "gold", CLAIMED_SCORE);
    return ledger_build(turn, ID_PURCHASE_TOWER, books->pack->types[0].id, self->cell);
}

static int64_t stack_towers(um_load_turn *turn, cheater *self) {
    int64_t type = ledger_of(turn->actor)->pack->types[0].id;
    return self->tower_id ? ledger_build(turn, ID_PURCHASE_TOWER, type, self->cell) : SKIPPED;
}

static int64_t sell(um_load_turn *turn, cheater *self) {
    if (!self->tower_id)
        return SKIPPED;
    um_put_int(turn->payload, "towerId", self->tower_id);
    return ID_SELL_TOWER;
}

static int64_t reuse_id(um_load_turn *turn, cheater *self) {
    turn->reuses_request_id = self->tower_id != 0;
    return sell(turn, self);
}

static const cheat cheats[] = {
    {"starting a runner game", .game = "runner"},
    {"moving early", move_early, .codes = "invalid_elapsed_time"},
    {"claiming a huge score", .codes = "score_rejected", .handler_id = ID_GAME_END, .key = "score",
     .value = CLAIMED_SCORE},
    {"skipping stages", skip_stages, .codes = "stage_not_found"},
    {"claiming to be in another stage", claim_stage, .codes = "stage_mismatch"},
    {"inventing an item", .codes = "item_not_found", .handler_id = ID_PICK_UP_ITEM, .key = "itemId",
     .value = UNKNOWN_ID},
    {"claiming a kill in the wrong game", claim_kill_with_no_run, .codes = "no_run"},
    {"starting a defence game", .game = "defense"},
    {"moving before the wave", move_early, .codes = "move_too_fast wave_not_over"},
    {"claiming a kill with no tower", claim_kill, .codes = "monster_not_dead"},
    {"inventing a tower type", invent_tower, .codes = "unknown_tower_type"},
    {"building off the map", build_off_map, .codes = "invalid_cell"},
    {"naming its own price", name_price, .codes = NULL},
    {"reusing a requestId", reuse_id, .codes = "request_id_reused"},
    {"building on a tower", stack_towers, .codes = "cell_occupied too_many_towers"},
    {"selling a tower", sell, .codes = NULL},
    {"selling it again", sell, .codes = "tower_not_found"},
    {"calling an internal handler", .codes = "handler_not_found", .handler_id = ID_ROUTE},
    {"reading its state", .handler_id = ID_GET_STATE},
};

static int64_t next(um_load_turn *turn) {
    cheater *self = turn->actor->state;
    for (; cheats[self->step].make; self->step++) {
        int64_t handler_id = cheats[self->step].make(turn, self);
        if (handler_id != SKIPPED)
            return handler_id;
    }
    const cheat *fixed = &cheats[self->step];
    if (fixed->key)
        um_put_int(turn->payload, fixed->key, fixed->value);
    return fixed->game ? ledger_start(turn, fixed->game) : fixed->handler_id;
}

static void take_start(cheater *self, const um_load_answer *answer) {
    *self = (cheater){.step = self->step,
                      .has_defense_run =
                          self->has_defense_run || ledger_of(answer->actor)->game == LEDGER_DEFENSE,
                      .stage = um_load_int(answer, "stage"),
                      .next_stage = um_load_int(answer, "nextStage")};
    if (!um_get(answer->reply, "nextStage"))
        return;
    if (ledger_of(answer->actor)->game == LEDGER_DEFENSE) {
        self->early_until_us = answer->sent_us + 2 * (int64_t)UM_LOAD_SECOND_US;
        return;
    }
    // A pack's tolerance is not in the reply, so only a move that is early by far is tried.
    double rate = um_number(um_get(answer->reply, "scorePerSecond"), 0);
    if (um_number(um_get(answer->reply, "nextStageScore"), 0) > 2 * rate * EARLY_MOVE_SECONDS_MIN)
        self->early_until_us =
            answer->sent_us + EARLY_MOVE_SECONDS_MIN * (int64_t)UM_LOAD_SECOND_US;
}

static um_load_verdict got_away_with(const cheat *tried, um_load_answer *answer) {
    um_load_fault(answer, "cheat_succeeded", "It got away with %s", tried->name);
    return UM_LOAD_FAILED_BUT_GOES_ON;
}

static um_load_verdict judge(cheater *self, const cheat *tried, um_load_answer *answer) {
    const ledger *books = ledger_of(answer->actor);
    // Held up for long enough, an early move becomes a fair one, and an undefended base falls.
    if ((tried->make == move_early && answer->now_us >= self->early_until_us) ||
        um_load_is_refused(answer, "run_lost"))
        return UM_LOAD_AS_PLANNED;
    if (tried->codes && answer->is_success)
        return got_away_with(tried, answer);
    if (tried->codes ? !um_load_is_refused(answer, tried->codes) : !answer->is_success)
        return UM_LOAD_FAILED;
    if (tried->game) {
        take_start(self, answer);
        if (strcmp(tried->game, "defense") == 0 && !books->pack)
            return um_load_fault(answer, "wrong_pack", "The run offers no tower to build");
    } else if (tried->make == name_price) {
        self->tower_id = um_load_int(answer, "towerId");
        if (books->gold != self->gold_before - books->pack->types[0].costs[0])
            return got_away_with(tried, answer);
    }
    return UM_LOAD_AS_PLANNED;
}

static um_load_verdict take(um_load_answer *answer) {
    cheater *self = answer->actor->state;
    const cheat *tried = &cheats[self->step];
    um_load_verdict verdict = judge(self, tried, answer);
    // The later cheats count on a run that no cheat has changed.
    bool is_spoilt = verdict != UM_LOAD_AS_PLANNED || (tried->codes && answer->is_success);
    self->step = is_spoilt ? 0 : (self->step + 1) % UM_COUNT_OF(cheats);
    return verdict;
}

const um_scenario cheater_scenario = {
    .name = "cheater",
    .handlers = ledger_handlers,
    .ledger = &ledger_of_runs,
    .state_size = sizeof(cheater),
    .next = next,
    .take = take,
};
