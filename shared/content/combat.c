// Writes the section that game/defense_rules.c reads, with no maps. What only the page uses is
// passed on in the page's own units. The bounds keep every sum in a run far below 2^53.
#include "content/combat.h"

#include "game/defense_rules.h"
#include "proto/handlers.h"

#include <inttypes.h>

enum {
    ID_MAX = INT32_MAX,
    NAME_BYTES_MAX = 64,
    FIGURE_MAX = 1000000000,
    REWARD_MAX = 1000000,
    HP_PERCENT_MAX = 1000000,
    INTERVAL_MS_MIN = 10,
    INTERVAL_MS_MAX = 60 * 1000,
};

#define STARTING_GOLD "startingGold|userGold"
#define FREE_TOWERS "freeTowers|numOfInitialTowers"
#define SPAWN_INTERVAL "monsterSpawnInterval"

const dialect_alias combat_aliases[] = {
    {HANDLER_GAME_START, "combatStart"},
    {HANDLER_GAME_END, "combatEnd"},
    {HANDLER_MOVE_STAGE, "combatMove"},
    {HANDLER_INIT_TOWER, "combatInitTowers"},
    {HANDLER_PURCHASE_TOWER, "combatPurchase"},
    {HANDLER_UPGRADE_TOWER, "combatUpgrade"},
    {HANDLER_SELL_TOWER, "combatSell"},
    {HANDLER_KILL_MONSTER, "combatKill"},
    {0},
};

typedef struct {
    size_t count;
    int64_t ids[DEFENSE_STAGES_MAX];
} id_list;

typedef struct {
    arena *memory;
    const char *folder;
    const content_row *fields;
    um_writer *out;
    buffer *warnings;
    problem *why;
    id_list towers, monsters, stages;
    int64_t monster_hp[DEFENSE_MONSTER_TYPES_MAX];
    int64_t interval_ms;
    bool has_starter;
} compiler;

// `count` when it is not there.
static size_t position_of(const id_list *list, int64_t id) {
    size_t position = 0;
    while (position < list->count && list->ids[position] != id)
        position++;
    return position;
}

static bool read_id(compiler *self, const content_row *row, const char *spellings, id_list *seen,
                    int64_t *out) {
    if (!content_int(row, spellings, CONTENT_REQUIRED, 0, ID_MAX, out, self->why))
        return false;
    size_t first = position_of(seen, *out);
    if (first < seen->count)
        return content_fail(row, self->why, "id %" PRId64 " is also that of row %zu", *out,
                            first + 1);
    seen->ids[seen->count++] = *out;
    return true;
}

// Copies an optional whole number.
static bool put_int(compiler *self, const char *key, const content_row *row, const char *spellings,
                    int64_t min, int64_t max, int64_t fallback) {
    if (!content_int(row, spellings, CONTENT_OPTIONAL, min, max, &fallback, self->why))
        return false;
    um_put_int(self->out, key, fallback);
    return true;
}

// Copies a number that may have a fraction.
static bool put_figure(compiler *self, const char *key, const content_row *row,
                       const char *spellings) {
    int64_t thousandths = 0;
    if (!content_thousandths(row, spellings, CONTENT_REQUIRED, 0, FIGURE_MAX * INT64_C(1000),
                             &thousandths, self->why))
        return false;
    um_put_number(self->out, key, (double)thousandths / 1000);
    return true;
}

static bool put_table(compiler *self, const char *file, size_t rows_max, const char *key,
                      bool (*put_row)(compiler *, const content_row *)) {
    content_table rows;
    if (!content_read_table(self->memory, self->folder, file, rows_max, &rows, self->why) ||
        !content_rename(self->memory, self->fields, file, &rows, self->why))
        return false;
    if (rows.count == 0)
        return content_fail(&rows, self->why, "it needs at least one row");
    um_open_array(self->out, key);
    for (size_t i = 0; i < rows.count; i++) {
        content_row row = content_row_at(&rows, i);
        um_open_map(self->out, NULL);
        if (!put_row(self, &row))
            return false;
        um_close(self->out);
    }
    um_close(self->out);
    return true;
}

static bool put_tower(compiler *self, const content_row *row) {
    bool is_first = self->towers.count == 0;
    bool starter = is_first;
    int64_t id = 0;
    int64_t cost = 0;
    um_text name = um_text_of("");
    if (!read_id(self, row, "id|towerId", &self->towers, &id) ||
        !content_string(row, "name", CONTENT_OPTIONAL, NAME_BYTES_MAX, &name, self->why) ||
        !content_int(row, "cost", CONTENT_REQUIRED, 0, FIGURE_MAX, &cost, self->why) ||
        !content_bool(row, "starter", CONTENT_OPTIONAL, &starter, self->why))
        return false;
    if (starter && name.size == 0)
        content_warn(row, self->warnings, "it has no \"name\", which a page may look it up by");
    if (is_first && content_find(row, "upgradeCost|upgrades"))
        content_warn(row, self->warnings,
                     "upgrade prices are ignored: an upgrade costs the \"cost\" of the new type");
    self->has_starter |= starter;
    um_put_int(self->out, "id", id);
    um_put_text(self->out, "name", name);
    um_put_bool(self->out, "starter", starter);
    um_open_array(self->out, "levels");
    um_open_map(self->out, NULL);
    um_put_int(self->out, "cost", cost);
    um_close(self->out);
    um_close(self->out);

    um_open_map(self->out, "shown");
    um_put_int(self->out, "id", id);
    um_put_text(self->out, "name", name);
    um_put_int(self->out, "cost", cost);
    if (!put_figure(self, "damage", row, "damage|attackPower") ||
        !put_figure(self, "attackSpeed", row, "cooldown|attackSpeed") ||
        !put_figure(self, "attackRange", row, "range|attackRange"))
        return false;
    um_close(self->out);
    return true;
}

static bool put_monster(compiler *self, const content_row *row) {
    int64_t *hp = &self->monster_hp[self->monsters.count];
    int64_t id = 0;
    int64_t gold = 0;
    int64_t speed = 1000;
    um_text name = um_text_of("");
    if (!read_id(self, row, "id|monsterId", &self->monsters, &id) ||
        !content_string(row, "name", CONTENT_OPTIONAL, NAME_BYTES_MAX, &name, self->why) ||
        !content_int(row, "hp", CONTENT_REQUIRED, 1, FIGURE_MAX, hp, self->why) ||
        !content_thousandths(row, "speed|moveSpeed", CONTENT_OPTIONAL, 0, FIGURE_MAX, &speed,
                             self->why) ||
        !content_int(row, "gold|goldReward", CONTENT_REQUIRED, 0, REWARD_MAX, &gold, self->why))
        return false;
    um_put_int(self->out, "id", id);
    um_put_text(self->out, "name", name);
    um_put_int(self->out, "hp", *hp);
    um_put_int(self->out, "millicellsPerSecond", speed);
    um_put_int(self->out, "gold", gold);
    return put_int(self, "attack", row, "attack|attackPower", 0, FIGURE_MAX, 1) &&
           put_int(self, "score", row, "score", 0, REWARD_MAX, 0);
}

static bool put_group(compiler *self, const content_row *row, int64_t hp_percent, int64_t *total) {
    int64_t id = 0;
    int64_t count = 1;
    content_warn_unknown(row, "id|monsterId|count", self->warnings);
    if (!content_int(row, "id|monsterId", CONTENT_REQUIRED, 0, ID_MAX, &id, self->why) ||
        !content_int(row, "count", CONTENT_OPTIONAL, 1, DEFENSE_WAVE_MONSTERS_MAX, &count,
                     self->why))
        return false;
    size_t monster = position_of(&self->monsters, id);
    if (monster == self->monsters.count)
        return content_fail(row, self->why, "monster.json has no monster %" PRId64, id);
    *total += count;
    um_open_map(self->out, NULL);
    um_put_int(self->out, "monsterIndex", (int64_t)monster);
    um_put_int(self->out, "count", count);
    um_put_int(self->out, "hp", (self->monster_hp[monster] * hp_percent + 99) / 100);
    um_close(self->out);
    return true;
}

static bool put_groups(compiler *self, const content_row *stage) {
    int64_t hp_percent = 100;
    int64_t total = 0;
    content_table groups;
    if (!content_int(stage, "hpPercent", CONTENT_OPTIONAL, 1, HP_PERCENT_MAX, &hp_percent,
                     self->why) ||
        !content_rows(stage, "monsters", CONTENT_REQUIRED, DEFENSE_WAVE_MONSTERS_MAX, &groups,
                      self->why))
        return false;
    um_open_array(self->out, "groups");
    for (size_t i = 0; i < groups.count; i++) {
        content_row group = content_row_at(&groups, i);
        if (!put_group(self, &group, hp_percent, &total))
            return false;
    }
    um_close(self->out);
    if (total == 0 || total > DEFENSE_WAVE_MONSTERS_MAX)
        return content_fail(stage, self->why, "a wave needs 1 to %d monsters, not %" PRId64,
                            DEFENSE_WAVE_MONSTERS_MAX, total);
    return true;
}

static bool put_stage(compiler *self, const content_row *row) {
    int64_t position = (int64_t)self->stages.count;
    int64_t id = 0;
    if (!read_id(self, row, "id|stageId", &self->stages, &id))
        return false;
    if (id != self->stages.ids[0] + position)
        return content_fail(row, self->why,
                            "the id must be %" PRId64 ", since the page counts stages by adding 1",
                            self->stages.ids[0] + position);
    if (position == 0 && content_find(row, SPAWN_INTERVAL "|spawnIntervalSeconds"))
        content_warn(row, self->warnings,
                     "a stage's own spawn interval is ignored: the page takes one for the game");
    um_put_int(self->out, "id", id);
    um_put_int(self->out, "spawnIntervalMs", self->interval_ms);
    return put_int(self, "monsterLevel", row, "monsterLevel", 0, FIGURE_MAX, position + 1) &&
           put_int(self, "score", row, "score", 0, REWARD_MAX, 1) && put_groups(self, row);
}

static bool put_rules(compiler *self, const char *file) {
    content_row rules;
    int64_t gold = 0;
    int64_t base_hp = 0;
    int64_t free_towers = 0;
    if (!content_read_object(self->memory, self->folder, file, &rules, self->why) ||
        !content_int(&rules, STARTING_GOLD, CONTENT_REQUIRED, 0, FIGURE_MAX, &gold, self->why) ||
        !content_int(&rules, "baseHp", CONTENT_REQUIRED, 1, FIGURE_MAX, &base_hp, self->why) ||
        !content_int(&rules, FREE_TOWERS, CONTENT_OPTIONAL, 0, DEFENSE_TOWERS_MAX, &free_towers,
                     self->why) ||
        !content_int(&rules, SPAWN_INTERVAL, CONTENT_REQUIRED, INTERVAL_MS_MIN, INTERVAL_MS_MAX,
                     &self->interval_ms, self->why))
        return false;
    if (free_towers > 0 && !self->has_starter)
        return content_fail(&rules, self->why,
                            "it gives free towers, but no row of tower.json is a \"starter\"");
    content_warn_unknown(
        &rules, STARTING_GOLD "|" FREE_TOWERS "|" SPAWN_INTERVAL "|baseHp|maxTowers|refundPercent",
        self->warnings);
    um_put_int(self->out, "startingGold", gold);
    um_put_int(self->out, "baseHp", base_hp);
    um_put_int(self->out, "freeTowers", free_towers);
    return put_int(self, "maxTowers", &rules, "maxTowers", free_towers > 0 ? free_towers : 1,
                   DEFENSE_TOWERS_MAX, DEFENSE_TOWERS_MAX) &&
           put_int(self, "refundPercent", &rules, "refundPercent", 0, 100, 60);
}

// Names all that are missing at once.
static bool check_files(const char *folder, const char *rules_file, problem *why) {
    const char *const files[] = {rules_file, "tower.json", "monster.json", "stage.json"};
    buffer missing = {0};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        if (!content_exists(folder, files[i]))
            buffer_printf(&missing, "%s%s", missing.size > 0 ? ", " : "", files[i]);
    }
    bool is_whole = missing.size == 0 ||
                    problem_set(why, "client combat also needs %s", buffer_string(&missing));
    buffer_fini(&missing);
    return is_whole;
}

bool combat_compile(const char *folder, const content_row *fields, um_writer *out, buffer *warnings,
                    problem *why) {
    bool has_only_game =
        content_exists(folder, "game.json") && !content_exists(folder, "rules.json");
    const char *rules_file = has_only_game ? "game.json" : "rules.json";
    if (!check_files(folder, rules_file, why))
        return false;
    compiler self = {.memory = arena_new(),
                     .folder = folder,
                     .fields = fields,
                     .out = out,
                     .warnings = warnings,
                     .why = why};
    um_open_map(out, "defense");
    um_put_string(out, "combat", "client");
    bool compiled =
        put_table(&self, "tower.json", DEFENSE_TOWER_TYPES_MAX, "towers", put_tower) &&
        put_table(&self, "monster.json", DEFENSE_MONSTER_TYPES_MAX, "monsters", put_monster) &&
        put_rules(&self, rules_file) &&
        put_table(&self, "stage.json", DEFENSE_STAGES_MAX, "stages", put_stage);
    if (compiled)
        um_close(out);
    arena_destroy(&self.memory);
    return compiled;
}
