#include "games/ledger.h"

#include <inttypes.h>
#include <stdlib.h>

const um_load_handler ledger_handlers[] = {
    {ID_GAME_START, "gameStart", .is_change = true},
    {ID_GAME_END, "gameEnd", .is_change = true},
    {.id = ID_GET_STATE, "getState"},
    {ID_MOVE_STAGE, "moveStage", .is_change = true},
    {ID_PICK_UP_ITEM, "pickUpItem", .is_change = true},
    {ID_INIT_TOWER, "initTower", .is_change = true},
    {ID_PURCHASE_TOWER, "purchaseTower", .is_change = true, .is_trade = true},
    {ID_UPGRADE_TOWER, "upgradeTower", .is_change = true, .is_trade = true},
    {ID_SELL_TOWER, "sellTower", .is_change = true, .is_trade = true},
    {.id = ID_GET_WAVE, "getWave"},
    {ID_KILL_MONSTER, "killMonster", .is_change = true},
    {.id = ID_GET_LEADERBOARD, "getLeaderboard"},
    {0},
};

// --- Catalogs

typedef struct {
    const catalog *items[CATALOGS_MAX];
    size_t count;
} catalog_cache;

typedef enum { SITE_BESIDE_WAY, SITE_WALL, SITE_OPEN, SITE_NONE } site_kind;

static void read_types(catalog *self, const um_value *types) {
    for (size_t i = 0; i < um_count(types) && i < DEFENSE_TOWER_TYPES_MAX; i++) {
        const um_value *row = um_at(types, i), *levels = um_get(row, "levels");
        catalog_type type = {.id = um_int(um_get(row, "type"), 0),
                             .is_starter = um_bool(um_get(row, "starter"), false)};
        for (size_t level = 0; level < um_count(levels) && level < DEFENSE_LEVELS_MAX; level++)
            type.costs[type.level_count++] = um_int(um_get(um_at(levels, level), "cost"), 0);
        size_t place = self->type_count++;
        for (; place > 0 && self->types[place - 1].costs[0] > type.costs[0]; place--)
            self->types[place] = self->types[place - 1];
        self->types[place] = type;
    }
}

// Coordinates that have wrapped round are off the map too.
static bool is_walkable(const um_value *rows, size_t x, size_t y) {
    um_text row = um_string(um_at(rows, y));
    return x < row.size && row.data[x] == '.';
}

static bool is_cell(const um_value *cell, size_t x, size_t y) {
    return um_int(um_at(cell, 0), -1) == (int64_t)x && um_int(um_at(cell, 1), -1) == (int64_t)y;
}

static site_kind site_at(const um_value *layout, size_t x, size_t y) {
    const um_value *rows = um_get(layout, "rows");
    if (is_walkable(rows, x, y)) {
        bool is_end =
            is_cell(um_get(layout, "start"), x, y) || is_cell(um_get(layout, "goal"), x, y);
        return um_is(um_get(layout, "kind"), "open") && !is_end ? SITE_OPEN : SITE_NONE;
    }
    bool is_beside = is_walkable(rows, x - 1, y) || is_walkable(rows, x + 1, y) ||
                     is_walkable(rows, x, y - 1) || is_walkable(rows, x, y + 1);
    return is_beside ? SITE_BESIDE_WAY : SITE_WALL;
}

static void add_sites(catalog *self, const um_value *layout, site_kind kind) {
    const um_value *rows = um_get(layout, "rows");
    for (size_t y = 0; y < um_count(rows); y++) {
        for (size_t x = 0; x < um_string(um_at(rows, y)).size; x++) {
            if (self->cell_count < CATALOG_CELLS_MAX && site_at(layout, x, y) == kind)
                self->cells[self->cell_count++] = (grid_cell){(int32_t)x, (int32_t)y};
        }
    }
}

// NULL if the run lists no towers or cells, or if the cache is full.
static const catalog *catalog_of_run(um_load_shared *shared, const um_value *run) {
    const um_value *types = um_get(run, "towerTypes"), *layout = um_get(run, "layout");
    if (um_count(types) == 0 || !layout)
        return NULL;
    size_t towers_max = (size_t)um_int(um_get(run, "maxTowers"), 1);
    uint64_t fingerprint =
        (um_load_fingerprint(types) * 31 + um_load_fingerprint(layout)) ^ towers_max;
    if (!shared->data)
        shared->data = um_arena_alloc(shared->memory, 1, sizeof(catalog_cache));
    catalog_cache *cache = shared->data;
    for (size_t i = 0; i < cache->count; i++) {
        if (cache->items[i]->fingerprint == fingerprint)
            return cache->items[i];
    }
    catalog made = {.fingerprint = fingerprint};
    read_types(&made, types);
    add_sites(&made, layout, SITE_BESIDE_WAY);
    add_sites(&made, layout, SITE_WALL);
    made.cells_may_block = made.cell_count == 0;
    if (made.cells_may_block)
        add_sites(&made, layout, SITE_OPEN);
    if (made.cell_count == 0 || cache->count == CATALOGS_MAX)
        return NULL;
    made.towers_max = towers_max < made.cell_count ? towers_max : made.cell_count;
    return cache->items[cache->count++] =
               memcpy(um_arena_alloc(shared->memory, 1, sizeof made), &made, sizeof made);
}

static const catalog_type *catalog_find_type(const catalog *self, int64_t id) {
    for (size_t i = 0; i < self->type_count; i++) {
        if (self->types[i].id == id)
            return &self->types[i];
    }
    return NULL;
}

// --- Adding replies up

// More than any run has. A server that acknowledges more is wrong.
enum { TOWERS_MAX = 1024 };

// Far over any pack's amounts, and small enough that no sum of a faulty server's can overflow.
#define AMOUNT_MAX (INT64_C(1) << 54)

static int64_t field(const um_value *map, const char *key) {
    int64_t value = um_int(um_get(map, key), 0);
    return value < -AMOUNT_MAX ? -AMOUNT_MAX : value > AMOUNT_MAX ? AMOUNT_MAX : value;
}

// Returns the server's figure, so that the player can play on.
static int64_t compare(ledger *self, const char *source, const um_value *map, const char *key,
                       int64_t expected) {
    int64_t found = field(map, key);
    if (found != expected)
        um_load_differs(self->owner, "%s gave %s %" PRId64 ", but the replies add up to %" PRId64,
                        source, key, found, expected);
    return found;
}

static void change_gold(ledger *self, const char *source, const um_value *reply, int64_t change) {
    self->gold = compare(self, source, reply, "gold", self->gold + change);
}

static void check_refund(ledger *self, const ledger_tower *tower, int64_t refund) {
    int64_t least = self->refund_percent_min, most = self->refund_percent_max;
    if (tower->paid > 0 && refund >= 0 && refund <= tower->paid) {
        // A refund is paid * percent / 100, rounded down.
        int64_t from = (refund * 100 + tower->paid - 1) / tower->paid;
        int64_t to = (refund * 100 + 99) / tower->paid;
        least = from > least ? from : least;
        most = to < most ? to : most;
    }
    if (refund < 0 || refund > tower->paid || least > most) {
        um_load_differs(self->owner,
                        "tower %" PRId64 " cost %" PRId64 " gold and sells for %" PRId64
                        ", which is not the run's share of it",
                        tower->id, tower->paid, refund);
        return;
    }
    self->refund_percent_min = least;
    self->refund_percent_max = most;
}

static ledger_game game_of(const um_value *run) {
    if (!run)
        return LEDGER_NO_RUN;
    return um_is(um_get(run, "game"), "defense") ? LEDGER_DEFENSE : LEDGER_RUNNER;
}

static void enter_run(ledger *self, const um_value *run) {
    self->game = game_of(run);
    self->pack = catalog_of_run(self->owner->shared, run);
    self->started_at_ms = field(run, "startedAt");
    self->stage = field(run, "stage");
    self->gold = field(run, "gold");
    self->free_towers = field(run, "freeTowers");
    self->last_tower_id = 0;
    self->refund_percent_min = 0;
    self->refund_percent_max = 100;
    self->tower_count = 0;
}

static void enter_building(ledger *self, bool is_free, const um_value *payload,
                           const um_value *reply) {
    const char *source = is_free ? "initTower" : "purchaseTower";
    const catalog_type *type = catalog_find_type(self->pack, field(payload, "type"));
    if (!type || self->tower_count == TOWERS_MAX) {
        um_load_differs(self->owner, "%s built a tower that the run does not allow", source);
        return;
    }
    self->last_tower_id = compare(self, source, reply, "towerId", self->last_tower_id + 1);
    if (self->tower_count == self->tower_capacity) {
        self->tower_capacity = 2 * self->tower_capacity + 1;
        self->towers = um_memory_resize(self->towers, self->tower_capacity, sizeof *self->towers);
    }
    ledger_tower *tower = &self->towers[self->tower_count++];
    *tower = (ledger_tower){self->last_tower_id,
                            is_free ? 0 : type->costs[0],
                            type,
                            1,
                            {(int32_t)field(payload, "x"), (int32_t)field(payload, "y")}};
    change_gold(self, source, reply, -tower->paid);
    if (is_free)
        self->free_towers = compare(self, source, reply, "freeTowers", self->free_towers - 1);
}

static ledger_tower *named_tower(ledger *self, const char *source, const um_value *map) {
    int64_t id = field(map, "towerId");
    for (size_t i = self->tower_count; i-- > 0;) {
        if (self->towers[i].id == id)
            return &self->towers[i];
    }
    um_load_differs(self->owner, "%s found tower %" PRId64 ", which should not be standing", source,
                    id);
    return NULL;
}

static void enter_upgrade(ledger *self, const um_value *payload, const um_value *reply) {
    ledger_tower *tower = named_tower(self, "upgradeTower", payload);
    if (!tower)
        return;
    int64_t cost = tower->level < tower->type->level_count ? tower->type->costs[tower->level] : 0;
    tower->paid += cost;
    compare(self, "upgradeTower", reply, "level", (int64_t)++tower->level);
    change_gold(self, "upgradeTower", reply, -cost);
}

static void enter_sale(ledger *self, const um_value *payload, const um_value *reply) {
    ledger_tower *tower = named_tower(self, "sellTower", payload);
    if (!tower)
        return;
    int64_t gold = field(reply, "gold");
    check_refund(self, tower, gold - self->gold);
    self->gold = gold;
    size_t later = --self->tower_count - (size_t)(tower - self->towers);
    memmove(tower, tower + 1, later * sizeof *tower);
}

static void audit_towers(ledger *self, const um_value *towers) {
    if (um_count(towers) != self->tower_count)
        um_load_differs(self->owner, "getState gave %zu towers, but the replies add up to %zu",
                        um_count(towers), self->tower_count);
    for (size_t i = 0; i < um_count(towers); i++) {
        const um_value *found = um_at(towers, i);
        const ledger_tower *tower = named_tower(self, "getState", found);
        if (!tower)
            return;
        compare(self, "getState", found, "type", tower->type->id);
        compare(self, "getState", found, "level", (int64_t)tower->level);
        compare(self, "getState", found, "x", tower->cell.x);
        compare(self, "getState", found, "y", tower->cell.y);
        check_refund(self, tower, field(found, "refund"));
    }
}

static void audit(ledger *self, const um_value *run) {
    static const char *const games[] = {"no run", "a runner game", "a defence game"};
    if (game_of(run) != self->game)
        um_load_differs(self->owner, "getState gave %s, but the replies add up to %s",
                        games[game_of(run)], games[self->game]);
    compare(self, "getState", run, "startedAt", self->started_at_ms);
    compare(self, "getState", run, "stage", self->stage);
    if (self->game != LEDGER_DEFENSE)
        return;
    if (!self->pack) {
        um_load_differs(self->owner, "the run's prices are not known");
        return;
    }
    compare(self, "getState", run, "gold", self->gold);
    compare(self, "getState", run, "freeTowers", self->free_towers);
    audit_towers(self, um_get(run, "towers"));
}

static void enter(const um_load_answer *answer) {
    ledger *self = answer->actor->ledger;
    self->owner = answer->actor;
    int64_t handler_id = answer->handler_id;
    const um_value *payload = answer->payload, *reply = answer->reply;
    // The other game's run is not followed.
    if (handler_id != ID_GAME_START && um_get(payload, "game") && game_of(payload) != self->game)
        return;
    if (handler_id == ID_GAME_START || handler_id == ID_GAME_END)
        enter_run(self, handler_id == ID_GAME_START ? um_get(reply, "run") : NULL);
    else if (handler_id == ID_GET_STATE)
        audit(self, um_get(reply, "run"));
    else if (handler_id == ID_MOVE_STAGE)
        self->stage = field(reply, "stage");
    if (!self->pack)
        return;
    if (handler_id == ID_PURCHASE_TOWER || handler_id == ID_INIT_TOWER)
        enter_building(self, handler_id == ID_INIT_TOWER, payload, reply);
    else if (handler_id == ID_SELL_TOWER)
        enter_sale(self, payload, reply);
    else if (handler_id == ID_UPGRADE_TOWER)
        enter_upgrade(self, payload, reply);
    else if (handler_id == ID_KILL_MONSTER)
        change_gold(self, "killMonster", reply, field(reply, "reward"));
    else if (handler_id == ID_MOVE_STAGE)
        change_gold(self, "moveStage", reply, field(reply, "reward"));
}

static void release(um_load_player *actor) {
    free(ledger_of(actor)->towers);
}

const um_load_ledger ledger_of_runs = {sizeof(ledger), ID_GET_STATE, enter, release};

// --- For scenarios

static bool is_free_cell(const ledger *self, grid_cell cell) {
    for (size_t i = 0; i < self->tower_count; i++) {
        if (grid_cell_equal(self->towers[i].cell, cell))
            return false;
    }
    return true;
}

int64_t ledger_start(um_load_turn *turn, const char *game) {
    um_put_string(turn->payload, "game", game);
    return ID_GAME_START;
}

int64_t ledger_build(um_load_turn *turn, int64_t handler_id, int64_t type, grid_cell cell) {
    um_put_int(turn->payload, "type", type);
    um_put_int(turn->payload, "x", cell.x);
    um_put_int(turn->payload, "y", cell.y);
    return handler_id;
}

grid_cell ledger_free_cell(um_load_player *actor) {
    enum { BEST_CELLS = 16 };
    const catalog *pack = ledger_of(actor)->pack;
    size_t place = um_load_random(actor, BEST_CELLS) % pack->cell_count;
    for (size_t i = 0; i < pack->cell_count && !is_free_cell(ledger_of(actor), pack->cells[place]);
         i++)
        place = (place + 1) % pack->cell_count;
    return pack->cells[place];
}

bool ledger_is_in_the_way(const um_load_answer *answer) {
    const catalog *pack = ledger_of(answer->actor)->pack;
    return pack && pack->cells_may_block &&
           um_load_is_refused(answer, "path_blocked cell_on_route");
}
