// Compiles rules.json, tower.json, monster.json and stage.json into the section that
// game/defense_rules.c reads. The bounds here keep every sum in a run far below 2^53.
#include "content/defense.h"

#include "content/defense_files.h"
#include "content/defense_maps.h"
#include "content/table.h"
#include "game/defense_rules.h"

#include <inttypes.h>

enum {
    ID_MAX = INT32_MAX,
    NAME_BYTES_MAX = 64,
    COST_MAX = 1000000000,
    HP_MAX = 1000000000,
    REWARD_MAX = 1000000,
    RANGE_MILLICELLS_MAX = DEFENSE_RANGE_CELLS_MAX * 1000,
    SPEED_MIN = 10,
    SPEED_MAX = 1000 * 1000 / DEFENSE_TICK_MS,
    INTERVAL_MS_MAX = 60 * 1000,
    DELAY_MS_MAX = 24 * 60 * 60 * 1000,
    HP_PERCENT_MAX = 1000000,
};

#define STARTING_GOLD_MAX INT64_C(1000000000000)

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
    id_list tower_ids, monster_ids, stage_ids;
    int64_t monster_hp[DEFENSE_MONSTER_TYPES_MAX];
    int64_t least_damage;
    bool has_starter;
} compiler;

// `count` when it is not there.
static size_t position_of(const id_list *list, int64_t id) {
    size_t position = 0;
    while (position < list->count && list->ids[position] != id)
        position++;
    return position;
}

static bool put_id(compiler *self, const content_row *row, const char *spellings, id_list *seen) {
    int64_t id = 0;
    if (!content_int(row, spellings, CONTENT_REQUIRED, 0, ID_MAX, &id, self->why))
        return false;
    size_t first = position_of(seen, id);
    if (first < seen->count)
        return content_fail(row, self->why, "id %" PRId64 " is also that of row %zu", id,
                            first + 1);
    seen->ids[seen->count++] = id;
    um_put_int(self->out, "id", id);
    return true;
}

static bool put_name(compiler *self, const content_row *row) {
    um_text name = um_text_of("");
    if (!content_string(row, "name", CONTENT_OPTIONAL, NAME_BYTES_MAX, &name, self->why))
        return false;
    um_put_text(self->out, "name", name);
    return true;
}

// Copies an optional whole number under its first spelling.
static bool put_int(compiler *self, const content_row *row, const char *spellings, int64_t min,
                    int64_t max, int64_t fallback) {
    if (!content_int(row, spellings, CONTENT_OPTIONAL, min, max, &fallback, self->why))
        return false;
    um_put_key(self->out, (um_text){spellings, strcspn(spellings, "|")});
    um_put_int(self->out, NULL, fallback);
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

// --- tower.json

// `level` holds the level before, whose figures an upgrade keeps unless it gives its own.
static bool put_level(compiler *self, const content_row *row, content_need need,
                      defense_level *level) {
    if (!content_int(row, "cost", CONTENT_REQUIRED, 0, COST_MAX, &level->cost, self->why) ||
        !content_int(row, DEFENSE_DAMAGE, need, 1, HP_MAX, &level->damage, self->why) ||
        !content_thousandths(row, "range", need, 1000, RANGE_MILLICELLS_MAX,
                             &level->range_millicells, self->why) ||
        !content_thousandths(row, "cooldownSeconds", need, DEFENSE_TICK_MS, INTERVAL_MS_MAX,
                             &level->cooldown_ms, self->why))
        return false;
    if (level->cooldown_ms % DEFENSE_TICK_MS != 0) {
        level->cooldown_ms += DEFENSE_TICK_MS - level->cooldown_ms % DEFENSE_TICK_MS;
        content_warn(row, self->warnings,
                     "the cooldown is rounded up to whole ticks: %" PRId64 " ms",
                     level->cooldown_ms);
    }
    if (level->damage < self->least_damage)
        self->least_damage = level->damage;
    um_open_map(self->out, NULL);
    um_put_int(self->out, "cost", level->cost);
    um_put_int(self->out, "damage", level->damage);
    um_put_int(self->out, "rangeMillicells", level->range_millicells);
    um_put_int(self->out, "cooldownMs", level->cooldown_ms);
    um_close(self->out);
    return true;
}

static bool put_tower(compiler *self, const content_row *row) {
    bool starter = self->tower_ids.count == 0;
    content_table upgrades;
    if (!put_id(self, row, DEFENSE_TOWER_ID, &self->tower_ids) || !put_name(self, row) ||
        !content_bool(row, "starter", CONTENT_OPTIONAL, &starter, self->why) ||
        !content_rows(row, "upgrades", CONTENT_OPTIONAL, DEFENSE_LEVELS_MAX - 1, &upgrades,
                      self->why))
        return false;
    if (content_find(row, "upgradeCost"))
        content_warn(
            row, self->warnings,
            "\"upgradeCost\" is ignored: give \"upgrades\", with what each costs and changes");
    self->has_starter |= starter;
    um_put_bool(self->out, "starter", starter);
    um_open_array(self->out, "levels");
    defense_level level = {0};
    if (!put_level(self, row, CONTENT_REQUIRED, &level))
        return false;
    for (size_t i = 0; i < upgrades.count; i++) {
        content_row upgrade = content_row_at(&upgrades, i);
        content_warn_unknown(&upgrade, "cost|range|cooldownSeconds|" DEFENSE_DAMAGE,
                             self->warnings);
        if (!put_level(self, &upgrade, CONTENT_OPTIONAL, &level))
            return false;
    }
    um_close(self->out);
    return true;
}

// --- monster.json

static bool put_monster(compiler *self, const content_row *row) {
    int64_t *hp = &self->monster_hp[self->monster_ids.count];
    int64_t speed = 0;
    int64_t gold = 0;
    if (!put_id(self, row, DEFENSE_MONSTER_ID, &self->monster_ids) || !put_name(self, row) ||
        !content_int(row, "hp", CONTENT_REQUIRED, 1, HP_MAX, hp, self->why) ||
        !content_thousandths(row, "speed", CONTENT_REQUIRED, SPEED_MIN, SPEED_MAX, &speed,
                             self->why) ||
        !content_int(row, DEFENSE_GOLD, CONTENT_REQUIRED, 0, REWARD_MAX, &gold, self->why))
        return false;
    um_put_int(self->out, "hp", *hp);
    um_put_int(self->out, "millicellsPerSecond", speed);
    um_put_int(self->out, "gold", gold);
    return put_int(self, row, DEFENSE_ATTACK, 0, HP_MAX, 1) &&
           put_int(self, row, "score", 0, REWARD_MAX, 0);
}

// --- stage.json

typedef struct {
    int64_t hp_percent;
    int64_t monsters, shots;
} wave_totals;

static bool put_group(compiler *self, const content_row *row, wave_totals *totals) {
    int64_t id = 0;
    int64_t count = 1;
    content_warn_unknown(row, "id|count", self->warnings);
    if (!content_int(row, "id", CONTENT_REQUIRED, 0, ID_MAX, &id, self->why) ||
        !content_int(row, "count", CONTENT_OPTIONAL, 1, DEFENSE_WAVE_MONSTERS_MAX, &count,
                     self->why))
        return false;
    size_t monster = position_of(&self->monster_ids, id);
    if (monster == self->monster_ids.count)
        return content_fail(row, self->why, "monster.json has no monster %" PRId64, id);
    int64_t hp = (self->monster_hp[monster] * totals->hp_percent + 99) / 100;
    totals->monsters += count;
    totals->shots += count * ((hp + self->least_damage - 1) / self->least_damage);
    um_open_map(self->out, NULL);
    um_put_int(self->out, "monsterIndex", (int64_t)monster);
    um_put_int(self->out, "count", count);
    um_put_int(self->out, "hp", hp);
    um_close(self->out);
    return true;
}

static bool put_groups(compiler *self, const content_row *stage) {
    wave_totals totals = {.hp_percent = 100};
    content_table groups;
    if (!content_int(stage, "hpPercent", CONTENT_OPTIONAL, 1, HP_PERCENT_MAX, &totals.hp_percent,
                     self->why) ||
        !content_rows(stage, "monsters", CONTENT_REQUIRED, DEFENSE_WAVE_MONSTERS_MAX, &groups,
                      self->why))
        return false;
    um_open_array(self->out, "groups");
    for (size_t i = 0; i < groups.count; i++) {
        content_row group = content_row_at(&groups, i);
        if (!put_group(self, &group, &totals))
            return false;
    }
    um_close(self->out);
    if (totals.monsters == 0 || totals.monsters > DEFENSE_WAVE_MONSTERS_MAX)
        return content_fail(stage, self->why, "a wave needs 1 to %d monsters, not %" PRId64,
                            DEFENSE_WAVE_MONSTERS_MAX, totals.monsters);
    if (totals.shots > DEFENSE_WAVE_SHOTS_MAX)
        return content_fail(stage, self->why,
                            "the weakest tower needs %" PRId64 " shots for this wave, and the "
                            "limit is %d: lower the monsters' hp, or raise its damage",
                            totals.shots, DEFENSE_WAVE_SHOTS_MAX);
    return true;
}

static bool put_stage(compiler *self, const content_row *row) {
    int64_t delay_ms = 5000;
    int64_t interval_ms = 1000;
    if (!content_int(row, "monsterSpawnInterval", CONTENT_OPTIONAL, 0, INTERVAL_MS_MAX,
                     &interval_ms, self->why) ||
        !put_id(self, row, DEFENSE_STAGE_ID, &self->stage_ids) ||
        !content_thousandths(row, "delaySeconds", CONTENT_OPTIONAL, 0, DELAY_MS_MAX, &delay_ms,
                             self->why) ||
        !content_thousandths(row, "spawnIntervalSeconds", CONTENT_OPTIONAL, 0, INTERVAL_MS_MAX,
                             &interval_ms, self->why))
        return false;
    um_put_int(self->out, "delayMs", delay_ms);
    um_put_int(self->out, "spawnIntervalMs", interval_ms);
    return put_int(self, row, "score", 0, REWARD_MAX, 0) && put_groups(self, row);
}

// --- rules.json

static bool put_rules(compiler *self, const um_value *maps) {
    content_row rules;
    int64_t gold = 0;
    int64_t base_hp = 0;
    int64_t free_towers = 0;
    bool resume = false;
    if (!content_read_object(self->memory, self->folder, defense_rules_file(self->folder), &rules,
                             self->why) ||
        !content_int(&rules, DEFENSE_STARTING_GOLD, CONTENT_REQUIRED, 0, STARTING_GOLD_MAX, &gold,
                     self->why) ||
        !content_int(&rules, "baseHp", CONTENT_REQUIRED, 1, HP_MAX, &base_hp, self->why) ||
        !content_int(&rules, DEFENSE_FREE_TOWERS, CONTENT_OPTIONAL, 0, DEFENSE_TOWERS_MAX,
                     &free_towers, self->why) ||
        !content_bool(&rules, "resume", CONTENT_OPTIONAL, &resume, self->why))
        return false;
    if (free_towers > 0 && !self->has_starter)
        return content_fail(&rules, self->why,
                            "it gives free towers, but no row of tower.json is a \"starter\"");
    content_warn_unknown(&rules,
                         "baseHp|maxTowers|refundPercent|resume|maps|" DEFENSE_STARTING_GOLD
                         "|" DEFENSE_FREE_TOWERS,
                         self->warnings);
    um_put_int(self->out, "startingGold", gold);
    um_put_int(self->out, "baseHp", base_hp);
    um_put_int(self->out, "freeTowers", free_towers);
    um_put_bool(self->out, "resume", resume);
    return put_int(self, &rules, "maxTowers", 1, DEFENSE_TOWERS_MAX, DEFENSE_TOWERS_MAX) &&
           put_int(self, &rules, "refundPercent", 0, 100, 60) &&
           defense_maps_compile(&rules, maps, self->out, self->why);
}

bool defense_compile(const char *folder, const content_row *fields, const um_value *maps,
                     um_writer *out, buffer *warnings, problem *why) {
    compiler self = {.memory = arena_new(),
                     .folder = folder,
                     .fields = fields,
                     .out = out,
                     .warnings = warnings,
                     .why = why,
                     .least_damage = HP_MAX};
    um_open_map(out, "defense");
    bool compiled =

        put_table(&self, "tower.json", DEFENSE_TOWER_TYPES_MAX, "towers", put_tower) &&
        put_table(&self, "monster.json", DEFENSE_MONSTER_TYPES_MAX, "monsters", put_monster) &&
        put_table(&self, "stage.json", DEFENSE_STAGES_MAX, "stages", put_stage) &&
        put_rules(&self, maps);
    if (compiled)
        um_close(out);
    arena_destroy(&self.memory);
    return compiled;
}
