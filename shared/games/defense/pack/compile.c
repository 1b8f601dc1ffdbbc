// The bounds here keep every sum in a run far below 2^53.
#include "games/defense/pack/compile.h"

#include "games/defense/rules.h"
#include "games/packs.h"
#include "games/paths/maps/maps.h"

#include <inttypes.h>

enum {
    ID_MAX = INT32_MAX,
    NAME_BYTES_MAX = 64,
    HP_PERCENT_MAX = 1000000,
    DEFENSE_FIGURE_MAX = 1000000000, // a cost, hit points or damage
    DEFENSE_REWARD_MAX = 1000000,
    DEFENSE_INTERVAL_MS_MAX = 60 * 1000,
    INTERVAL_MS_MIN = 10,
    RANGE_MILLICELLS_MAX = DEFENSE_RANGE_CELLS_MAX * 1000,
    SPEED_MIN = 10,
    SPEED_MAX = 1000 * 1000 / DEFENSE_TICK_MS,
    DELAY_MS_MAX = 24 * 60 * 60 * 1000,
};

#define STARTING_GOLD_MAX INT64_C(1000000000000)
#define SPAWN_INTERVAL "monsterSpawnInterval"

// No file may have more rows than that of the stages.
typedef struct {
    size_t count;
    int64_t ids[DEFENSE_STAGES_MAX];
} id_list;

typedef struct {
    const um_pack_source *from;
    const char *folder;
    bool client_fights;
    um_writer *out;
    um_table file; // that is being read
    um_table tower_file;
    id_list towers, monsters, stages;
    int64_t monster_hp[DEFENSE_MONSTER_TYPES_MAX];
    const um_value *grids; // the compiled maps, by name
    um_text map_names[DEFENSE_MAPS_MAX];
    size_t map_count;
    bool has_starter;
    int64_t least_damage;      // of any tower; 0 with client combat, which has no shots to limit
    int64_t spawn_interval_ms; // client combat has one for the whole game
    struct wave {
        int64_t hp_percent, monsters, shots;
    } wave; // of the stage that is being read
} compiler;

const char *defense_rules_file(const char *folder) {
    bool is_game = !um_file_exists(folder, "rules.json") && um_file_exists(folder, "game.json");
    return is_game ? "game.json" : "rules.json";
}

// --- Rows

// `count` when it is not there.
static size_t position_of(const id_list *list, int64_t id) {
    size_t position = 0;
    while (position < list->count && list->ids[position] != id)
        position++;
    return position;
}

static int64_t put_id(compiler *self, const um_row *row, const char *spellings, id_list *seen) {
    int64_t id = pack_copy_int(self->from, row, spellings, 0, ID_MAX, UM_NEEDED);
    size_t first = position_of(seen, id);
    if (first < seen->count)
        um_source_fail(self->from, row->place, "id %" PRId64 " is also that of row %zu", id,
                       um_table_row_number(&self->file, first));
    seen->ids[seen->count++] = id;
    return id;
}

static um_text put_name(compiler *self, const um_row *row) {
    um_text name =
        um_read_string(self->from, row, "name", UM_OPTIONAL, NAME_BYTES_MAX, um_text_of(""));
    um_put_text(self->out, "name", name);
    return name;
}

static void put_rows(compiler *self, const char *key, const um_table *rows,
                     void (*put_row)(compiler *, const um_row *)) {
    um_open_array(self->out, key);
    for (size_t i = 0; i < rows->count && um_source_ok(self->from); i++) {
        um_row row = um_table_row(rows, i);
        um_open_map(self->out, NULL);
        put_row(self, &row);
        um_close(self->out);
    }
    um_close(self->out);
}

static void put_file(compiler *self, const char *file, size_t rows_max, const char *key,
                     void (*put_row)(compiler *, const um_row *)) {
    um_table rows = pack_read_table(self->from, self->folder, file, rows_max);
    if (rows.count == 0)
        um_source_fail(self->from, rows.place, "it needs at least one row");
    self->file = rows;
    put_rows(self, key, &rows, put_row);
}

// For the tower whose id was just put. The first is a starter unless it says otherwise.
static bool put_starter(compiler *self, const um_row *row) {
    bool starter = um_read_bool(self->from, row, "starter", self->towers.count == 1);
    self->has_starter |= starter;
    um_put_bool(self->out, "starter", starter);
    return starter;
}

static void put_monster(compiler *self, const um_row *row) {
    const um_pack_source *from = self->from;
    put_id(self, row, DEFENSE_MONSTER_ID, &self->monsters);
    put_name(self, row);
    self->monster_hp[self->monsters.count - 1] =
        pack_copy_int(from, row, "hp", 1, DEFENSE_FIGURE_MAX, UM_NEEDED);
    const char *speed = "millicellsPerSecond";
    if (self->client_fights)
        pack_copy_thousandths(from, speed, row, "speed|moveSpeed", 0, DEFENSE_FIGURE_MAX, 1000);
    else
        pack_copy_thousandths(from, speed, row, "speed", SPEED_MIN, SPEED_MAX, UM_NEEDED);
    pack_copy_int(from, row, DEFENSE_GOLD, 0, DEFENSE_REWARD_MAX, UM_NEEDED);
    pack_copy_int(from, row, DEFENSE_ATTACK, 0, DEFENSE_FIGURE_MAX, 1);
    pack_copy_int(from, row, "score", 0, DEFENSE_REWARD_MAX, 0);
}

// --- Waves

static void put_group(compiler *self, const um_row *row) {
    const char *id_spellings = self->client_fights ? DEFENSE_MONSTER_ID : "id";
    um_source_warn_unknown(self->from, row,
                           self->client_fights ? DEFENSE_MONSTER_ID "|count" : "id|count");
    int64_t id = um_read_int(self->from, row, id_spellings, 0, ID_MAX, UM_NEEDED);
    size_t monster = position_of(&self->monsters, id);
    um_put_int(self->out, "monsterIndex", (int64_t)monster);
    int64_t count = pack_copy_int(self->from, row, "count", 1, DEFENSE_WAVE_MONSTERS_MAX, 1);
    if (monster == self->monsters.count) {
        um_source_fail(self->from, row->place, "the game has no monster %" PRId64, id);
        return;
    }
    int64_t hp = (self->monster_hp[monster] * self->wave.hp_percent + 99) / 100;
    self->wave.monsters += count;
    if (self->least_damage > 0)
        self->wave.shots += count * ((hp + self->least_damage - 1) / self->least_damage);
    um_put_int(self->out, "hp", hp);
}

static void put_groups(compiler *self, const um_row *stage) {
    self->wave = (struct wave){
        .hp_percent = um_read_int(self->from, stage, "hpPercent", 1, HP_PERCENT_MAX, 100)};
    um_table groups =
        um_read_table(self->from, stage, "monsters", UM_REQUIRED, DEFENSE_WAVE_MONSTERS_MAX);
    put_rows(self, "groups", &groups, put_group);
    if (self->wave.monsters == 0 || self->wave.monsters > DEFENSE_WAVE_MONSTERS_MAX)
        um_source_fail(self->from, stage->place, "a wave needs 1 to %d monsters, not %" PRId64,
                       DEFENSE_WAVE_MONSTERS_MAX, self->wave.monsters);
    if (self->wave.shots > DEFENSE_WAVE_SHOTS_MAX)
        um_source_fail(self->from, stage->place,
                       "the weakest tower needs %" PRId64 " shots for this wave, and the "
                       "limit is %d: lower the monsters' hp, or raise its damage",
                       self->wave.shots, DEFENSE_WAVE_SHOTS_MAX);
}

// --- A map that no monster could cross is refused here, so that no player finds that out.

static bool is_connected(const defense_map *map) {
    bool seen[DEFENSE_MAP_SIDE_MAX][DEFENSE_MAP_SIDE_MAX] = {0};
    grid_cell pending[DEFENSE_MAP_SIDE_MAX * DEFENSE_MAP_SIDE_MAX];
    size_t count = 0;
    pending[count++] = map->start;
    seen[map->start.y][map->start.x] = true;
    while (count > 0) {
        grid_cell at = pending[--count];
        for (size_t i = 0; i < UM_COUNT_OF(GRID_STEPS); i++) {
            grid_cell next = cell_after(at, GRID_STEPS[i], 1);
            if (grid_is_open(&map->cells, next.x, next.y) && !seen[next.y][next.x]) {
                seen[next.y][next.x] = true;
                pending[count++] = next;
            }
        }
    }
    return seen[map->goal.y][map->goal.x];
}

static grid_cell read_end(const um_pack_source *from, const um_row *row, const char *name,
                          const grid *cells) {
    grid_cell end = {0};
    if (!grid_cell_read(um_row_find(row, name), &end))
        um_source_fail(from, row->place, "\"%s\" must be [x, y]", name);
    if (!grid_is_open(cells, end.x, end.y))
        um_source_fail(from, row->place, "\"%s\" [%d, %d] is not a cell that monsters can walk",
                       name, end.x, end.y);
    return end;
}

static void put_map(compiler *self, const um_row *row) {
    const um_pack_source *from = self->from;
    defense_map map = {0};
    map.name = um_read_string(from, row, "name", UM_REQUIRED, MAPS_NAME_BYTES_MAX, map.name);
    if (!grid_read(um_find(self->grids, map.name), &map.cells)) {
        um_source_fail(from, row->place, "the maps folder has no map \"%.*s\"", UM_PRINT(map.name));
        return;
    }
    if (map.cells.width > DEFENSE_MAP_SIDE_MAX || map.cells.height > DEFENSE_MAP_SIDE_MAX)
        um_source_fail(from, row->place, "the map is %d by %d, and a side may be at most %d",
                       map.cells.width, map.cells.height, DEFENSE_MAP_SIDE_MAX);
    const um_value *kind = um_row_find(row, "kind");
    if (!um_is(kind, "open") && !um_is(kind, "road"))
        um_source_fail(from, row->place, "\"kind\" must be \"road\" or \"open\"");
    map.start = read_end(from, row, "start", &map.cells);
    map.goal = read_end(from, row, "goal", &map.cells);
    if (grid_cell_equal(map.start, map.goal))
        um_source_fail(from, row->place, "\"start\" and \"goal\" are the same cell");
    if (um_source_ok(from) && !is_connected(&map))
        um_source_fail(from, row->place, "no way leads from \"start\" to \"goal\"");
    for (size_t i = 0; i < self->map_count; i++) {
        if (um_text_equal(self->map_names[i], map.name))
            um_source_fail(from, row->place, "\"%.*s\" is listed twice", UM_PRINT(map.name));
    }
    self->map_names[self->map_count++] = map.name;
    um_put_text(self->out, "name", map.name);
    um_put_value(self->out, "kind", kind);
    grid_cell_put(self->out, "start", map.start);
    grid_cell_put(self->out, "goal", map.goal);
}

// --- Server combat

// `level` is the level before, whose figures an upgrade keeps unless it gives its own.
static defense_level put_level(compiler *self, const um_row *row, defense_level level) {
    const um_pack_source *from = self->from;
    um_open_map(self->out, NULL);
    pack_copy_int(from, row, "cost", 0, DEFENSE_FIGURE_MAX, UM_NEEDED);
    level.damage = pack_copy_int(from, row, DEFENSE_DAMAGE, 1, DEFENSE_FIGURE_MAX, level.damage);
    level.range_millicells = pack_copy_thousandths(from, "rangeMillicells", row, "range", 1000,
                                                   RANGE_MILLICELLS_MAX, level.range_millicells);
    level.cooldown_ms = um_read_thousandths(from, row, "cooldownSeconds", DEFENSE_TICK_MS,
                                            DEFENSE_INTERVAL_MS_MAX, level.cooldown_ms);
    if (level.cooldown_ms % DEFENSE_TICK_MS != 0) {
        level.cooldown_ms += DEFENSE_TICK_MS - level.cooldown_ms % DEFENSE_TICK_MS;
        um_source_warn(from, row, "the cooldown is rounded up to whole ticks: %" PRId64 " ms",
                       level.cooldown_ms);
    }
    if (level.damage < self->least_damage)
        self->least_damage = level.damage;
    um_put_int(self->out, "cooldownMs", level.cooldown_ms);
    um_close(self->out);
    return level;
}

static void put_tower(compiler *self, const um_row *row) {
    put_id(self, row, DEFENSE_TOWER_ID, &self->towers);
    put_name(self, row);
    put_starter(self, row);
    um_table upgrades =
        um_read_table(self->from, row, "upgrades", UM_OPTIONAL, DEFENSE_LEVELS_MAX - 1);
    if (um_row_find(row, "upgradeCost"))
        um_source_warn(
            self->from, row,
            "\"upgradeCost\" is ignored: give \"upgrades\", with what each costs and changes");
    um_open_array(self->out, "levels");
    defense_level level =
        put_level(self, row, (defense_level){UM_NEEDED, UM_NEEDED, UM_NEEDED, UM_NEEDED});
    for (size_t i = 0; i < upgrades.count; i++) {
        um_row upgrade = um_table_row(&upgrades, i);
        um_source_warn_unknown(self->from, &upgrade, "cost|range|cooldownSeconds|" DEFENSE_DAMAGE);
        level = put_level(self, &upgrade, level);
    }
    um_close(self->out);
}

static void put_stage(compiler *self, const um_row *row) {
    const um_pack_source *from = self->from;
    int64_t interval_ms = um_read_int(from, row, SPAWN_INTERVAL, 0, DEFENSE_INTERVAL_MS_MAX, 1000);
    put_id(self, row, DEFENSE_STAGE_ID, &self->stages);
    pack_copy_thousandths(from, "delayMs", row, "delaySeconds", 0, DELAY_MS_MAX, 5000);
    pack_copy_thousandths(from, "spawnIntervalMs", row, "spawnIntervalSeconds", 0,
                          DEFENSE_INTERVAL_MS_MAX, interval_ms);
    pack_copy_int(from, row, "score", 0, DEFENSE_REWARD_MAX, 0);
    put_groups(self, row);
}

// --- Client combat has no maps. What only the page uses is passed on in the page's own units.

// Copies a number that may have a fraction.
static void put_figure(compiler *self, const char *key, const um_row *row, const char *spellings) {
    int64_t thousandths = um_read_thousandths(self->from, row, spellings, 0,
                                              DEFENSE_FIGURE_MAX * INT64_C(1000), UM_NEEDED);
    um_put_number(self->out, key, (double)thousandths / 1000);
}

static void put_client_tower(compiler *self, const um_row *row) {
    int64_t id = put_id(self, row, DEFENSE_TOWER_ID, &self->towers);
    um_text name = put_name(self, row);
    int64_t cost = um_read_int(self->from, row, "cost", 0, DEFENSE_FIGURE_MAX, UM_NEEDED);
    if (put_starter(self, row) && name.size == 0)
        um_source_warn(self->from, row, "it has no \"name\", which a page may look it up by");
    if (self->towers.count == 1 && um_row_find(row, "upgradeCost|upgrades"))
        um_source_warn(self->from, row,
                       "upgrade prices are ignored: an upgrade costs the \"cost\" of the new type");
    um_open_array(self->out, "levels");
    um_open_map(self->out, NULL);
    um_put_int(self->out, "cost", cost);
    um_close(self->out);
    um_close(self->out);

    um_open_map(self->out, "shown");
    um_put_int(self->out, "id", id);
    um_put_text(self->out, "name", name);
    um_put_int(self->out, "cost", cost);
    put_figure(self, "damage", row, DEFENSE_DAMAGE);
    put_figure(self, "attackSpeed", row, "cooldown|attackSpeed");
    put_figure(self, "attackRange", row, "range|attackRange");
    um_close(self->out);
}

static void put_client_stage(compiler *self, const um_row *row) {
    int64_t position = (int64_t)self->stages.count;
    int64_t id = put_id(self, row, DEFENSE_STAGE_ID, &self->stages);
    if (id != self->stages.ids[0] + position)
        um_source_fail(self->from, row->place,
                       "the id must be %" PRId64 ", since the page counts stages by adding 1",
                       self->stages.ids[0] + position);
    if (position == 0 && um_row_find(row, SPAWN_INTERVAL "|spawnIntervalSeconds"))
        um_source_warn(self->from, row,
                       "a stage's own spawn interval is ignored: the page takes one for the game");
    um_put_int(self->out, "spawnIntervalMs", self->spawn_interval_ms);
    pack_copy_int(self->from, row, "monsterLevel", 0, DEFENSE_FIGURE_MAX, position + 1);
    pack_copy_int(self->from, row, "score", 0, DEFENSE_REWARD_MAX, 1);
    put_groups(self, row);
}

// --- The rules file

#define RULES_FIELDS "baseHp|maxTowers|refundPercent|" DEFENSE_STARTING_GOLD "|" DEFENSE_FREE_TOWERS

static void put_rules(compiler *self) {
    const um_pack_source *from = self->from;
    bool is_client = self->client_fights;
    um_row rules = um_read_file(from, self->folder, defense_rules_file(self->folder), UM_REQUIRED);
    int64_t gold_max = is_client ? DEFENSE_FIGURE_MAX : STARTING_GOLD_MAX;
    pack_copy_int(from, &rules, DEFENSE_STARTING_GOLD, 0, gold_max, UM_NEEDED);
    pack_copy_int(from, &rules, "baseHp", 1, DEFENSE_FIGURE_MAX, UM_NEEDED);
    int64_t free_towers =
        pack_copy_int(from, &rules, DEFENSE_FREE_TOWERS, 0, DEFENSE_TOWERS_MAX, 0);
    if (is_client)
        self->spawn_interval_ms = um_read_int(from, &rules, SPAWN_INTERVAL, INTERVAL_MS_MIN,
                                              DEFENSE_INTERVAL_MS_MAX, UM_NEEDED);
    else
        um_put_bool(self->out, "resume", um_read_bool(from, &rules, "resume", false));
    if (free_towers > 0 && !self->has_starter)
        um_source_fail(from, rules.place, "it gives free towers, but no row of %s is a \"starter\"",
                       self->tower_file.place);
    um_source_warn_unknown(
        from, &rules, is_client ? RULES_FIELDS "|" SPAWN_INTERVAL : RULES_FIELDS "|resume|maps");
    int64_t towers_min = is_client && free_towers > 0 ? free_towers : 1;
    pack_copy_int(from, &rules, "maxTowers", towers_min, DEFENSE_TOWERS_MAX, DEFENSE_TOWERS_MAX);
    pack_copy_int(from, &rules, "refundPercent", 0, 100, 60);
    if (is_client)
        return;
    um_table maps = um_read_table(from, &rules, "maps", UM_REQUIRED, DEFENSE_MAPS_MAX);
    if (maps.count == 0)
        um_source_fail(from, rules.place, "\"maps\" needs at least one map");
    put_rows(self, "maps", &maps, put_map);
}

bool defense_compile(const um_pack_source *from, const char *folder, bool client_fights,
                     const um_value *maps) {
    compiler self = {from,          folder,
                     client_fights, from->out,
                     .grids = maps, .least_damage = client_fights ? 0 : DEFENSE_FIGURE_MAX};
    um_open_map(self.out, "defense");
    if (client_fights)
        um_put_string(self.out, "combat", "client");
    put_file(&self, "tower.json", DEFENSE_TOWER_TYPES_MAX, "towers",
             client_fights ? put_client_tower : put_tower);
    self.tower_file = self.file;
    put_file(&self, "monster.json", DEFENSE_MONSTER_TYPES_MAX, "monsters", put_monster);
    if (client_fights) {
        // Its stages need the interval that is among its rules.
        put_rules(&self);
        put_file(&self, "stage.json", DEFENSE_STAGES_MAX, "stages", put_client_stage);
    } else {
        put_file(&self, "stage.json", DEFENSE_STAGES_MAX, "stages", put_stage);
        put_rules(&self);
    }
    um_close(self.out);
    return um_source_ok(from);
}
