// The trades of a run with client combat.
//
// The page sends all its towers. Each handler takes one kind of change from that list, and ignores
// every other, since the page keeps what was refused.
// A price in the payload is only what the page has already added to the gold that it shows, and
// `getGold` makes up the difference from the pack's.
#include "games/defense/combat.h"

#include <inttypes.h>

// --- A page's `towerInven`, set beside the towers that the run holds. Towers never move, so a
// position says which is which. Only `id`, `x` and `y` are read.

// More than a run may hold, since a page also lists towers that were refused.
enum { INVENTORY_TOWERS_MAX = 1024 };

typedef struct {
    int64_t type_id;
    const defense_tower_type *type; // NULL when the pack has none with that id
    grid_cell position;
    defense_tower *held; // NULL when the run has no such tower
} inventory_tower;

typedef struct {
    size_t count, held_count;
    inventory_tower *towers;
    bool is_listed[DEFENSE_RECORDS_MAX]; // for each of the run's towers
} inventory;

enum { POSITION_PIXELS_MAX = 1000000 };

static bool read_coordinate(const um_value *value, int32_t *out) {
    double pixels = um_number(value, 2.0 * POSITION_PIXELS_MAX);
    if (!(pixels >= -POSITION_PIXELS_MAX && pixels <= POSITION_PIXELS_MAX))
        return false;
    *out = (int32_t)(pixels * COMBAT_POSITION_SCALE + (pixels < 0 ? -0.5 : 0.5));
    return true;
}

// Each held tower is matched once, so that two in one place stay two.
static defense_tower *match(inventory *self, const defense_run *run, grid_cell position) {
    for (size_t i = 0; i < run->tower_count; i++) {
        if (!self->is_listed[i] && grid_cell_equal(run->towers[i].cell, position)) {
            self->is_listed[i] = true;
            self->held_count++;
            return &run->towers[i];
        }
    }
    return NULL;
}

static um_status inventory_read(um_call *call, const defense_run *run, inventory *out) {
    const um_value *listed = um_arg(call, "towerInven");
    *out = (inventory){.count = um_count(listed)};
    out->towers = um_alloc(call, out->count + 1, sizeof *out->towers);
    for (size_t i = 0; i < out->count; i++) {
        const um_value *fields = um_at(listed, i);
        inventory_tower *tower = &out->towers[i];
        if (!um_is_int(um_get(fields, "id")) ||
            !read_coordinate(um_get(fields, "x"), &tower->position.x) ||
            !read_coordinate(um_get(fields, "y"), &tower->position.y))
            return um_fail(call, CODE_INVALID_PAYLOAD,
                           "Tower %zu of 'towerInven' needs an integer 'id', and 'x' and 'y' "
                           "between -%d and %d",
                           i + 1, POSITION_PIXELS_MAX, POSITION_PIXELS_MAX);
        tower->type_id = um_int(um_get(fields, "id"), 0);
        tower->type = defense_rules_tower_type(run->rules, tower->type_id);
        tower->held = match(out, run, tower->position);
    }
    return UM_OK;
}

// --- A trade

#define SHOWN_PRICE_MAX INT64_C(1000000000000)

const um_field combat_trade_fields[] = {
    {.name = "towerInven", .type = UM_FIELD_ARRAY, .required = true, .max = INVENTORY_TOWERS_MAX},
    {.name = "towercost", .type = UM_FIELD_INT, .min = -SHOWN_PRICE_MAX, .max = SHOWN_PRICE_MAX},
    {0},
};

typedef struct {
    combat_run combat;
    inventory listed;
} trade;

static um_status open_trade(um_call *call, trade *out) {
    return combat_read(call, &out->combat) ? UM_STOP
                                           : inventory_read(call, &out->combat.run, &out->listed);
}

static um_status close_trade(um_call *call, const trade *self, int64_t unshown_gold) {
    combat_write(call, &self->combat);
    combat_push_gold(call, unshown_gold);
    um_put_int(um_reply(call), "gold", self->combat.run.gold);
    return UM_OK;
}

static int64_t price_of(const inventory_tower *tower) {
    return tower->type->levels[0].cost;
}

static um_status refuse_type(um_call *call, const inventory_tower *tower) {
    return um_fail(call, CODE_UNKNOWN_TOWER_TYPE, "There is no tower type %" PRId64,
                   tower->type_id);
}

// The run has room for it.
static void hold(um_call *call, defense_run *run, const inventory_tower *tower, int64_t paid) {
    run->towers[run->tower_count++] = (defense_tower){
        .id = ++run->last_tower_id,
        .type = tower->type,
        .cell = tower->position,
        .paid = paid,
        .built_at_ms = um_now(call),
        .retired_at_ms = DEFENSE_STANDING,
    };
}

// --- The free towers

static um_status hold_free_towers(um_call *call, trade *self) {
    defense_run *run = &self->combat.run;
    if ((int64_t)self->listed.count > run->free_towers)
        return um_fail(call, CODE_NO_FREE_TOWERS, "Only %" PRId64 " towers are free",
                       run->free_towers);
    run->towers = um_alloc(call, self->listed.count + 1, sizeof *run->towers);
    for (size_t i = 0; i < self->listed.count; i++) {
        const inventory_tower *tower = &self->listed.towers[i];
        if (!tower->type)
            return refuse_type(call, tower);
        if (!tower->type->starter)
            return um_fail(call, CODE_NOT_A_STARTER, "Tower type %" PRId64 " is never free",
                           tower->type_id);
        hold(call, run, tower, 0);
    }
    run->free_towers = 0;
    return UM_OK;
}

// The page has been told the old run, or one that has ended since, and is now told the new one.
static um_status start_over(um_call *call, trade *self, const um_pack *pack) {
    if (combat_begin(call, pack, &self->combat) ||
        inventory_read(call, &self->combat.run, &self->listed) || hold_free_towers(call, self))
        return UM_STOP;
    combat_push_game(call, &self->combat, 0);
    return UM_OK;
}

// The last page was closed without a word, or its gameEnd was lost in the reload. The new run keeps
// the pack, since the page does not take tower types or a spawn interval twice.
static um_status replace_run(um_call *call, trade *self) {
    if (defense_settle(call, &self->combat.run, false, NULL) ||
        start_over(call, self, self->combat.run.pack))
        return UM_STOP;
    self->combat.replaced_a_run = true;
    return UM_OK;
}

// A page that reconnects sets itself up again, at most once for each stage that it has cleared. The
// run does not take the extra towers that it then gives itself.
static void count_rejoin(um_call *call, combat_run *combat) {
    int64_t cleared = combat_stages_cleared(combat) + combat_wave_has_spawned(combat, um_now(call));
    if (combat->rejoins < cleared)
        combat->rejoins++;
}

static um_status take_first_list(um_call *call, trade *self) {
    if (!combat_is_running(call))
        return defense_abandon(call) ? UM_STOP : start_over(call, self, um_current_pack(call));
    if (open_trade(call, self))
        return UM_STOP;
    const defense_run *run = &self->combat.run;
    if (!self->combat.awaits_towers)
        return self->listed.held_count == self->listed.count
                   ? UM_OK
                   : um_fail(call, CODE_NO_FREE_TOWERS, "No free towers are left");
    self->combat.awaits_towers = false;
    if (run->last_tower_id == 0 && combat_stages_cleared(&self->combat) == 0)
        return hold_free_towers(call, self);
    // A page that kept its game lists more than its new free towers, unless it had no others.
    if (self->listed.held_count == 0 && run->tower_count > 0 &&
        (int64_t)self->listed.count <= run->rules->free_towers)
        return replace_run(call, self);
    count_rejoin(call, &self->combat);
    return UM_OK;
}

um_status combat_init_towers(um_call *call) {
    trade self;
    if (take_first_list(call, &self))
        return UM_STOP;
    combat_put_towers(um_reply(call), "inventory", &self.combat);
    return close_trade(call, &self, 0);
}

// --- Buying, upgrading and selling

um_status combat_purchase(um_call *call) {
    trade self;
    if (open_trade(call, &self))
        return UM_STOP;
    defense_run *run = &self.combat.run;
    const inventory_tower *newest = NULL;
    for (size_t i = 0; i < self.listed.count; i++) {
        if (!self.listed.towers[i].held)
            newest = &self.listed.towers[i];
    }
    if (!newest)
        return um_fail(call, CODE_TOWER_NOT_FOUND, "'towerInven' has no new tower");
    if (!newest->type)
        return refuse_type(call, newest);
    if ((int64_t)run->tower_count >= run->rules->max_towers)
        return um_fail(call, CODE_TOO_MANY_TOWERS, "At most %" PRId64 " towers may stand",
                       run->rules->max_towers);
    hold(call, run, newest, price_of(newest));
    if (defense_pay(call, run, price_of(newest), "purchase", run->last_tower_id))
        return UM_STOP;
    return close_trade(call, &self, -price_of(newest));
}

// How well the tower explains an upgrade at the price shown, or 0 if it does not. A swap for the
// same type changes nothing in the list, and a refused swap stays in it, so the price helps.
static int upgrade_likelihood(const inventory_tower *tower, int64_t shown_price) {
    bool has_changed = tower->held && tower->held->type != tower->type;
    bool is_at_price = tower->type && price_of(tower) == shown_price;
    if (!is_at_price)
        return has_changed ? 3 : 0;
    if (has_changed)
        return 5;
    if (tower->type->starter)
        return 1;
    return tower->held ? 4 : 2;
}

um_status combat_upgrade(um_call *call) {
    trade self;
    if (open_trade(call, &self))
        return UM_STOP;
    int64_t shown_price = um_int(um_arg(call, "towercost"), 0);
    const inventory_tower *tower = NULL;
    int best = 0;
    for (size_t i = 0; i < self.listed.count; i++) {
        int likelihood = upgrade_likelihood(&self.listed.towers[i], shown_price);
        if (likelihood > best) {
            best = likelihood;
            tower = &self.listed.towers[i];
        }
    }
    if (!tower)
        return um_fail(call, CODE_TOWER_NOT_FOUND, "'towerInven' has no upgraded tower");
    if (!tower->type)
        return refuse_type(call, tower);
    // A tower that the run does not hold costs the same to upgrade, and still refunds nothing.
    if (defense_pay(call, &self.combat.run, price_of(tower), "upgrade",
                    tower->held ? tower->held->id : 0))
        return UM_STOP;
    if (tower->held) {
        tower->held->type = tower->type;
        tower->held->paid += price_of(tower);
    }
    return close_trade(call, &self, shown_price - price_of(tower));
}

// Sells every held tower that is gone: none if the page sold one that was refused, and several if
// an earlier sale was lost with its connection.
um_status combat_sell(um_call *call) {
    trade self;
    if (open_trade(call, &self))
        return UM_STOP;
    defense_run *run = &self.combat.run;
    int64_t gold_before = run->gold;
    size_t kept = 0;
    for (size_t i = 0; i < run->tower_count; i++) {
        const defense_tower *tower = &run->towers[i];
        if (self.listed.is_listed[i])
            run->towers[kept++] = *tower;
        else
            defense_change_gold(call, run, defense_refund(run, tower), "sale", tower->id);
    }
    run->tower_count = kept;
    return close_trade(call, &self, run->gold - gold_before - um_int(um_arg(call, "towercost"), 0));
}
