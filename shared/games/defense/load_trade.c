// `trade` buys the cheapest tower and sells it again. `midwave` does so among standing towers, and
// only while a wave runs, when every trade makes the server fight the battle so far. Both start a
// new run when the old one can take no more.
//
// `trade` needs nothing of a server but gameStart, purchaseTower and sellTower, so that it can also
// drive the baseline, which tells no prices and names its towers with strings.
#include "games/ledger.h"

enum {
    MIDWAVE_STANDING_TOWERS = 10,
    MIDWAVE_WAIT_US_MAX = 60 * UM_LOAD_SECOND_US,
    TOWER_NAME_BYTES_MAX = 24,
    // What is bought from a server that tells no prices.
    PLAIN_TYPE = 1,
    PLAIN_COLUMNS = 16,
    PLAIN_ROWS = 4,
};

extern const um_scenario trade_scenario;

typedef enum { STARTS, FORTIFIES, WATCHES, BUYS, SELLS, LOOKS_BACK } trade_step;

typedef struct {
    trade_step step;
    bool is_set_up;
    int64_t wave_starts_us, wave_ends_us;
    int64_t tower_id;
    char tower_name[TOWER_NAME_BYTES_MAX]; // instead of the id, if it has a size
    size_t tower_name_size;
} trader;

static bool can_buy(const ledger *books, size_t count) {
    return !books->pack || (books->gold >= (int64_t)count * books->pack->types[0].costs[0] &&
                            books->tower_count + count <= books->pack->towers_max);
}

static int64_t buy(um_load_turn *turn) {
    um_load_player *actor = turn->actor;
    if (ledger_of(actor)->pack)
        return ledger_build(turn, ID_PURCHASE_TOWER, ledger_of(actor)->pack->types[0].id,
                            ledger_free_cell(actor));
    grid_cell cell = {(int32_t)um_load_random(actor, PLAIN_COLUMNS),
                      (int32_t)um_load_random(actor, PLAIN_ROWS)};
    return ledger_build(turn, ID_PURCHASE_TOWER, PLAIN_TYPE, cell);
}

static int64_t next(um_load_turn *turn) {
    trader *self = turn->actor->state;
    switch (self->step) {
    case STARTS:
        return ledger_start(turn, "defense");
    case WATCHES:
        return ID_GET_WAVE;
    case FORTIFIES:
        return buy(turn);
    case BUYS:
        if (turn->now_us < self->wave_starts_us)
            return um_load_rest(turn, self->wave_starts_us);
        if (self->wave_ends_us == 0 || turn->now_us < self->wave_ends_us)
            return buy(turn);
        self->step = LOOKS_BACK;
        return ID_GET_STATE;
    case SELLS:
        if (self->tower_name_size > 0)
            um_put_text(turn->payload, "towerId",
                        (um_text){self->tower_name, self->tower_name_size});
        else
            um_put_int(turn->payload, "towerId", self->tower_id);
        return ID_SELL_TOWER;
    default:
        // So that the ledger is checked before the run is gone.
        return ID_GET_STATE;
    }
}

static um_load_verdict take_purchase(trader *self, um_load_answer *answer) {
    const um_value *id = um_get(answer->reply, "towerId");
    um_text name = um_string(id);
    if (!um_is_int(id) && (name.size == 0 || name.size > sizeof self->tower_name))
        return um_load_fault(answer, "bad_reply", "The purchase has no usable towerId");
    self->tower_id = um_int(id, 0);
    self->tower_name_size = name.size;
    if (name.size > 0)
        memcpy(self->tower_name, name.data, name.size);
    self->step = SELLS;
    return UM_LOAD_AS_PLANNED;
}

static um_load_verdict take_wave(trader *self, um_load_answer *answer) {
    int64_t server_ms = um_load_int(answer, "serverTime");
    self->wave_starts_us = um_load_time_of(answer, server_ms, um_load_int(answer, "startsAt"));
    self->wave_ends_us = um_load_time_of(answer, server_ms, um_load_int(answer, "endsAt"));
    if (self->wave_starts_us - answer->now_us > MIDWAVE_WAIT_US_MAX)
        return um_load_fault(answer, "wrong_pack",
                             "The first wave is over a minute away. Start the cluster with "
                             "--content deploy/content/midwave");
    self->step = BUYS;
    self->is_set_up = true;
    return UM_LOAD_AS_PLANNED;
}

static trade_step step_before_wave(const ledger *books) {
    return books->tower_count < MIDWAVE_STANDING_TOWERS && can_buy(books, 2) ? FORTIFIES : WATCHES;
}

static um_load_verdict take_refusal(trader *self, const um_load_answer *answer) {
    if (ledger_is_in_the_way(answer))
        self->step = self->step == FORTIFIES ? WATCHES : BUYS;
    else if (um_load_is_refused(answer, "run_lost too_many_trades"))
        self->step = LOOKS_BACK;
    else
        return UM_LOAD_FAILED;
    return UM_LOAD_AS_PLANNED;
}

static um_load_verdict take(um_load_answer *answer) {
    trader *self = answer->actor->state;
    const ledger *books = ledger_of(answer->actor);
    if (!answer->is_success)
        return take_refusal(self, answer);
    switch (self->step) {
    case STARTS:
        if (!can_buy(books, 1))
            return um_load_fault(answer, "wrong_pack", "The starting gold buys no tower");
        self->is_set_up |= answer->actor->role == &trade_scenario;
        self->step = answer->actor->role == &trade_scenario ? BUYS : step_before_wave(books);
        break;
    case FORTIFIES:
        self->step = step_before_wave(books);
        break;
    case WATCHES:
        return take_wave(self, answer);
    case BUYS:
        return take_purchase(self, answer);
    case SELLS:
        self->step = can_buy(books, 1) ? BUYS : LOOKS_BACK;
        break;
    case LOOKS_BACK:
        self->step = STARTS;
        break;
    }
    return UM_LOAD_AS_PLANNED;
}

static bool is_setting_up(const um_load_player *actor) {
    return !((const trader *)actor->state)->is_set_up;
}

// After a sale the run looks as it did before the purchase. The id of one more tower tells how many
// there really were.
static bool has_closing_move(const um_load_player *actor) {
    const catalog *pack = ledger_of(actor)->pack;
    return ((const trader *)actor->state)->step == BUYS && ledger_of(actor)->last_tower_id > 0 &&
           pack && !pack->cells_may_block;
}

const um_scenario trade_scenario = {
    .name = "trade",
    .is_default = true,
    .is_mixed = true,
    .handlers = ledger_handlers,
    .ledger = &ledger_of_runs,
    .state_size = sizeof(trader),
    .next = next,
    .take = take,
    .is_setting_up = is_setting_up,
    .has_closing_move = has_closing_move,
};

const um_scenario midwave_scenario = {
    .name = "midwave",
    .handlers = ledger_handlers,
    .ledger = &ledger_of_runs,
    .state_size = sizeof(trader),
    .next = next,
    .take = take,
    .is_setting_up = is_setting_up,
    .has_closing_move = has_closing_move,
};
