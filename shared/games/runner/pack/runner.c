// Compiles a pack's runner files into the form that ../rules.h reads. docs/reference/packs.md
// describes them.
#include "games/packs.h"
#include "games/runner/pack/course.h"
#include "games/runner/rules.h"

#include <inttypes.h>

enum {
    ID_MAX = INT32_MAX,
    UNLOCK_ROWS_MAX = 4096,
    MINUTE_MS = 60 * 1000,
    HOUR_MS = 60 * MINUTE_MS,
    MILLIONTHS = 1000000,
    RATE_FACTOR_MAX = 1000 * 1000,
    ASSETS_BYTES_MAX = 32 * 1024, // every new connection is sent them
    PACE_ALLOWANCE_MS_MIN = 1000,
    PACE_ALLOWANCE_MS_MAX = MINUTE_MS,
    PACE_PAUSES_MAX = 100,
    PACE_PAUSED_MS_MAX = HOUR_MS,
};

#define SCORE "score|scoreLimit"
#define GOAL "goalScore"
#define RATE "scorePerSecond|upScore"
#define UNLOCKED_ITEMS "itemIds|itemId"

typedef struct {
    int64_t id, threshold, rate;
    bool starts_afresh; // its unlocks replace the previous stage's instead of adding to them
    bool unlocks[RUNNER_ITEMS_MAX];
} stage_row;

typedef struct {
    const char *folder;
    const um_pack_source *from;
    const um_row *settings;
    int64_t rate_factor; // in thousandths
    stage_row *stages;   // with room for the most
    size_t stage_count;
    runner_item items[RUNNER_ITEMS_MAX];
    size_t item_count;
} reader;

static stage_row *find_stage(const reader *self, int64_t id) {
    for (size_t i = 0; i < self->stage_count; i++) {
        if (self->stages[i].id == id)
            return &self->stages[i];
    }
    return NULL;
}

static const runner_item *find_item(const reader *self, int64_t id) {
    for (size_t i = 0; i < self->item_count; i++) {
        if (self->items[i].id == id)
            return &self->items[i];
    }
    return NULL;
}

static um_table read_rows(reader *self, const char *file, size_t rows_max,
                          void (*read_row)(reader *, const um_row *)) {
    um_table rows = pack_read_table(self->from, self->folder, file, rows_max);
    for (size_t i = 0; i < rows.count; i++) {
        um_row row = um_table_row(&rows, i);
        read_row(self, &row);
    }
    return rows;
}

// --- stage.json

static void read_stage(reader *self, const um_row *row) {
    stage_row *stage = &self->stages[self->stage_count];
    stage->id = um_read_int(self->from, row, "id|stageId", 0, ID_MAX, UM_NEEDED);
    int64_t rate = um_read_thousandths(self->from, row, RATE, 0, RUNNER_RATE_MAX, 1000);
    stage->rate = (rate * self->rate_factor + 500) / 1000;
    if (stage->rate > RUNNER_RATE_MAX)
        um_source_fail(self->from, row->place, "\"rateFactor\" takes the rate over %" PRId64,
                       RUNNER_RATE_MAX / 1000);
    if (find_stage(self, stage->id))
        um_source_fail(self->from, row->place, "the id %" PRId64 " is used twice", stage->id);
    if (self->stage_count > 0 && stage->rate < stage[-1].rate)
        um_source_warn(self->from, row, "pays less than the stage before, so moving late gains");
    self->stage_count++;
}

// What the number in a stage's row stands for. The first two are the words of "thresholds".
typedef enum { TO_ENTER, TO_LEAVE, SECONDS_TO_LAST } threshold_kind;

static threshold_kind identify_thresholds(reader *self, const um_table *rows) {
    static const char *const words[] = {"enter", "leave", NULL};
    um_row first = um_table_row(rows, 0);
    um_row second = um_table_row(rows, rows->count > 1);
    int stated = um_read_choice(self->from, self->settings, "thresholds", words, -1);
    if (stated >= 0)
        return (threshold_kind)stated;
    bool has_score = um_row_find(&first, SCORE) || um_row_find(&second, SCORE);
    if (!has_score && um_row_find(&first, GOAL))
        return TO_LEAVE;
    if (!has_score && um_row_find(&first, "elapsed")) {
        um_source_warn(self->from, &first,
                       "\"elapsed\" is read as the seconds that each stage lasts, so a move is due "
                       "at the score that this time earns");
        return SECONDS_TO_LAST;
    }
    if (um_type_of(um_row_find(&first, SCORE)) == UM_STRING) // refused, or it would pass for 0
        um_read_int(self->from, &first, SCORE, 0, RUNNER_POINTS_MAX, UM_NEEDED);
    if (um_number(um_row_find(&first, SCORE), 0) <= 0)
        return TO_ENTER;
    um_source_warn(self->from, &first,
                   "the first threshold is not 0, so each is read as the total to leave its "
                   "stage. In pack.json, {\"runner\": {\"thresholds\": \"leave\"}} confirms "
                   "that, and \"enter\" changes it");
    return TO_LEAVE;
}

static void read_lasting(reader *self, const um_row *row, stage_row *next) {
    int64_t lasts_ms =
        um_read_thousandths(self->from, row, "elapsed", 1, RUNNER_RUN_MS_MAX, UM_NEEDED);
    // Rounding down at each stage can only make a move due sooner.
    int64_t earned = lasts_ms * next[-1].rate / MILLIONTHS;
    if (earned == 0 || earned > RUNNER_POINTS_MAX - next[-1].threshold)
        um_source_fail(self->from, row->place,
                       "\"elapsed\" must earn at least a point, and at most %" PRId64 " in all",
                       RUNNER_POINTS_MAX);
    next->threshold = next[-1].threshold + earned;
}

static void read_threshold(reader *self, const um_row *row, const char *spellings,
                           stage_row *next) {
    if (!um_row_find(row, spellings))
        um_source_fail(self->from, row->place,
                       "\"score\" is missing. If it has another name, give that in pack.json: "
                       "{\"fields\": {\"stage.json\": {\"NAME\": \"score\"}}}");
    next->threshold = um_read_int(self->from, row, spellings, 0, RUNNER_POINTS_MAX, UM_NEEDED);
    if (next->threshold <= next[-1].threshold)
        um_source_fail(self->from, row->place,
                       "\"score\" must be above the previous stage's %" PRId64 ", not %" PRId64,
                       next[-1].threshold, next->threshold);
}

// A file may give both ends of each stage, and then they must meet.
static void check_goal(reader *self, const um_row *row, const stage_row *next) {
    int64_t goal = um_read_int(self->from, row, GOAL, 0, RUNNER_POINTS_MAX, next->threshold);
    if (goal != next->threshold)
        um_source_fail(self->from, row->place,
                       "\"goalScore\" ends the stage at %" PRId64 ", but \"score\" at %" PRId64
                       ": make them agree, or set \"thresholds\" in pack.json",
                       goal, next->threshold);
}

// The last stage is never left, so a number for leaving it is not read.
static void read_thresholds(reader *self, const um_table *rows) {
    threshold_kind kind = identify_thresholds(self, rows);
    if (kind == SECONDS_TO_LAST && um_row_find(self->settings, "maxLateSeconds"))
        um_source_fail(self->from, self->settings->place,
                       "\"maxLateSeconds\" cannot be used with \"elapsed\", since an item "
                       "would make a punctual move late");
    bool is_stated = um_row_find(self->settings, "thresholds") != NULL;
    const char *to_leave = is_stated ? GOAL "|" SCORE : SCORE "|" GOAL;
    for (size_t i = 1; i < rows->count && um_source_ok(self->from); i++) {
        um_row left = um_table_row(rows, i - 1);
        um_row entered = um_table_row(rows, i);
        stage_row *next = &self->stages[i];
        if (kind == SECONDS_TO_LAST)
            read_lasting(self, &left, next);
        else if (kind == TO_LEAVE)
            read_threshold(self, &left, to_leave, next);
        else
            read_threshold(self, &entered, SCORE "|" GOAL, next);
        if (!is_stated)
            check_goal(self, &left, next);
    }
}

static bool is_named_like_a_rate(um_text key) {
    static const char *const parts[] = {"persec", "per_sec", "rate", "multipl"};
    char name[UM_PLACE_BYTES_MAX];
    um_place_set(name, "%.*s", UM_PRINT(key));
    for (size_t i = 0; i < UM_COUNT_OF(parts); i++) {
        if (strcasestr(name, parts[i]))
            return true;
    }
    return false;
}

// A rate of 1 is usual when no row has one, and otherwise more likely a mistake.
static void warn_of_missing_rates(reader *self, const um_table *rows) {
    bool has_rates = false;
    for (size_t i = 0; i < rows->count && !has_rates; i++) {
        um_row row = um_table_row(rows, i);
        has_rates = um_row_find(&row, RATE) != NULL;
    }
    for (size_t i = 0; has_rates && i < rows->count; i++) {
        um_row row = um_table_row(rows, i);
        if (!um_row_find(&row, RATE))
            um_source_warn(self->from, &row, "has no \"scorePerSecond\", so its rate is 1");
    }
    um_row first = um_table_row(rows, 0);
    for (size_t i = 0; !has_rates && i < um_count(first.fields); i++) {
        um_text key = um_key_at(first.fields, i);
        if (is_named_like_a_rate(key))
            um_source_warn(
                self->from, &first,
                "every rate is 1. If \"%.*s\" is the rate, rename it to \"scorePerSecond\" "
                "under \"fields\" in pack.json",
                UM_PRINT(key));
    }
}

static void read_stages(reader *self) {
    self->rate_factor =
        um_read_thousandths(self->from, self->settings, "rateFactor", 1, RATE_FACTOR_MAX, 1000);
    self->stages = um_arena_alloc(self->from->memory, RUNNER_STAGES_MAX, sizeof *self->stages);
    um_table rows = read_rows(self, "stage.json", RUNNER_STAGES_MAX, read_stage);
    if (rows.count == 0)
        um_source_fail(self->from, rows.place, "needs at least one stage");
    warn_of_missing_rates(self, &rows);
    read_thresholds(self, &rows);
}

// --- item.json

static void read_item(reader *self, const um_row *row) {
    runner_item item = {.id = um_read_int(self->from, row, "id|itemId", 0, ID_MAX, UM_NEEDED)};
    item.points = um_read_int(self->from, row, "score", 0, RUNNER_POINTS_MAX, UM_NEEDED);
    const runner_item *earlier = find_item(self, item.id);
    if (earlier && earlier->points != item.points)
        um_source_fail(self->from, row->place, "the id %" PRId64 " is used twice, with two scores",
                       item.id);
    if (earlier)
        um_source_warn(self->from, row, "repeats the item %" PRId64, item.id);
    else
        self->items[self->item_count++] = item;
}

// --- item_unlock.json

static void unlock(reader *self, const um_row *row, stage_row *stage, int64_t id) {
    const runner_item *item = find_item(self, id);
    if (item)
        stage->unlocks[item - self->items] = true;
    else
        um_source_warn(self->from, row, "the runner has no item %" PRId64, id);
}

// An array is the stage's whole set, one id adds to the set, and a limit is the set's highest id.
static void read_unlocked_items(reader *self, const um_row *row, stage_row *stage) {
    const um_value *ids = um_row_find(row, UNLOCKED_ITEMS);
    if (um_type_of(ids) == UM_ARRAY) {
        if (!um_source_ok(self->from) ||
            !um_row_ints(row, UNLOCKED_ITEMS, UM_REQUIRED, RUNNER_ITEMS_MAX, 0, ID_MAX, &ids,
                         self->from->why))
            return;
        stage->starts_afresh = true;
        for (size_t i = 0; i < um_count(ids); i++)
            unlock(self, row, stage, um_int(um_at(ids, i), 0));
    } else if (!ids && um_row_find(row, "itemLimitId")) {
        int64_t id = um_read_int(self->from, row, "itemLimitId", 0, ID_MAX, UM_NEEDED);
        stage->starts_afresh = true;
        for (size_t i = 0; i < self->item_count; i++)
            stage->unlocks[i] |= self->items[i].id <= id;
    } else {
        unlock(self, row, stage,
               um_read_int(self->from, row, UNLOCKED_ITEMS, 0, ID_MAX, UM_NEEDED));
    }
}

static void read_unlock(reader *self, const um_row *row) {
    int64_t id = um_read_int(self->from, row, "stageId", 0, ID_MAX, UM_NEEDED);
    stage_row *stage = find_stage(self, id);
    if (stage)
        read_unlocked_items(self, row, stage);
    else
        um_source_warn(self->from, row, "the runner has no stage %" PRId64, id);
}

static void read_items(reader *self) {
    if (um_table_exists(self->folder, "item.json"))
        read_rows(self, "item.json", RUNNER_ITEMS_MAX, read_item);
    if (self->item_count > 0 || um_table_exists(self->folder, "item_unlock.json"))
        read_rows(self, "item_unlock.json", UNLOCK_ROWS_MAX, read_unlock);
    for (size_t i = 1; i < self->stage_count; i++) {
        for (size_t item = 0; !self->stages[i].starts_afresh && item < self->item_count; item++)
            self->stages[i].unlocks[item] |= self->stages[i - 1].unlocks[item];
    }
}

// --- The compiled form

static void put_settings(const um_pack_source *from, const um_row *row) {
    um_source_warn_unknown(from, row,
                           "thresholds|rateFactor|course|pace|earlyMoveSeconds|maxLateSeconds|"
                           "longestRunSeconds|scoreTolerancePoints|scoreToleranceSeconds|"
                           "itemGraceSeconds|itemsPerSecond|itemBurst");
    pack_copy_thousandths(from, "earlyMoveMs", row, "earlyMoveSeconds", 0, MINUTE_MS, 2000);
    pack_copy_thousandths(from, "maxLateMs", row, "maxLateSeconds", 0, RUNNER_RUN_MS_MAX,
                          RUNNER_NEVER);
    pack_copy_thousandths(from, "longestRunMs", row, "longestRunSeconds", 1000, RUNNER_RUN_MS_MAX,
                          HOUR_MS);
    pack_copy_int(from, row, "scoreTolerancePoints", 0, RUNNER_POINTS_MAX, 5);
    pack_copy_thousandths(from, "scoreToleranceMs", row, "scoreToleranceSeconds", 0, MINUTE_MS,
                          2000);
    pack_copy_thousandths(from, "itemGraceMs", row, "itemGraceSeconds", 0, MINUTE_MS, 5000);
    pack_copy_thousandths(from, "itemRate", row, "itemsPerSecond", 1, 1000000, 1000);
    pack_copy_int(from, row, "itemBurst", 1, 1000, 5);
}

// How closely a verified run must follow real time.
static void put_pace(const um_pack_source *from, const um_row *settings) {
    um_row row = um_read_section(from, settings, "pace");
    um_open_map(from->out, "pace");
    pack_copy_thousandths(from, "aheadMs", &row, "aheadSeconds", 0, PACE_ALLOWANCE_MS_MAX, 1500);
    pack_copy_thousandths(from, "behindMs", &row, "behindSeconds", PACE_ALLOWANCE_MS_MIN,
                          PACE_ALLOWANCE_MS_MAX, 4000);
    int64_t pauses = pack_copy_int(from, &row, "pauses", 0, PACE_PAUSES_MAX, 3);
    int64_t paused_ms = pack_copy_thousandths(from, "pausedMs", &row, "pausedSeconds", 0,
                                              PACE_PAUSED_MS_MAX, 30000);
    int64_t countdown_ms = pack_copy_thousandths(from, "countdownMs", &row, "countdownSeconds", 0,
                                                 PACE_ALLOWANCE_MS_MAX, 2000);
    um_close(from->out);
    if (pauses > 0 && countdown_ms >= paused_ms)
        um_source_fail(from, row.place,
                       "\"pausedSeconds\" must be above \"countdownSeconds\", which is part "
                       "of each pause. To allow none, set \"pauses\" to 0");
    um_source_warn_unknown(from, &row,
                           "aheadSeconds|behindSeconds|pauses|pausedSeconds|countdownSeconds");
}

static void put_stages(const reader *self, um_writer *out) {
    um_open_array(out, "stages");
    for (const stage_row *stage = self->stages; stage < self->stages + self->stage_count; stage++) {
        um_open_map(out, NULL);
        um_put_int(out, "id", stage->id);
        um_put_int(out, "threshold", stage->threshold);
        um_put_int(out, "rate", stage->rate);
        um_open_array(out, "items");
        for (size_t i = 0; i < self->item_count; i++) {
            if (stage->unlocks[i])
                um_put_int(out, NULL, self->items[i].id);
        }
        um_close(out);
        um_close(out);
    }
    um_close(out);
}

static void put_course(const reader *self) {
    int64_t ids[RUNNER_STAGES_MAX];
    for (size_t i = 0; i < self->stage_count; i++)
        ids[i] = self->stages[i].id;
    course_compile(self->from, self->settings, ids, self->stage_count);
}

// The files as they were written, if the `connection` event carries them.
static bool put_assets(const um_pack_source *source, const char *folder) {
    um_writer *out = source->out;
    static const char *const files[][2] = {
        {"stages", "stage.json"}, {"items", "item.json"}, {"itemUnlocks", "item_unlock.json"}};
    um_row connection = um_read_section(source, &source->settings, "connection");
    if (!um_row_find(&connection, "assets"))
        return true;
    size_t size_before = um_writer_size(out);
    um_open_map(out, "assets");
    for (size_t i = 0; i < UM_COUNT_OF(files); i++) {
        um_row file;
        if (!um_file_exists(folder, files[i][1]))
            continue;
        if (!um_file_json(source->memory, folder, files[i][1], &file, source->why))
            return false;
        um_put_value(out, files[i][0], file.fields);
    }
    um_close(out);
    if (um_writer_size(out) - size_before > ASSETS_BYTES_MAX)
        return um_fail_at(&connection, source->why,
                          "the runner's files are over the %d bytes that \"assets\" may carry",
                          ASSETS_BYTES_MAX);
    return true;
}

static bool compile(const um_pack_source *source) {
    pack_layout layout;
    um_row settings = um_read_section(source, &source->settings, "runner");
    if (!um_source_ok(source) || !pack_find_layout(source, &layout))
        return false;
    reader self = {.folder = layout.runner_folder.text, .from = source, .settings = &settings};
    um_open_map(source->out, "runner");
    read_stages(&self);
    read_items(&self);
    put_settings(source, &settings);
    if (um_source_ok(source))
        put_course(&self);
    put_pace(source, &settings);
    put_stages(&self, source->out);
    runner_items_put(self.items, self.item_count, source->out);
    um_close(source->out);
    return um_source_ok(source) ? put_assets(source, self.folder)
                                : um_problem_set(source->why, "runner: %s", source->why->text);
}

// --- The rest of the pack

static bool find(const um_pack_source *source, bool *is_there) {
    pack_layout layout;
    if (!pack_find_layout(source, &layout))
        return false;
    *is_there = layout.has_runner;
    if (!layout.has_runner && um_row_find(&source->settings, "runner"))
        um_row_warn(&source->settings, source->warnings,
                    "\"runner\" is ignored, since the pack has no runner");
    return true;
}

// Most existing runners send a pickup as 21, which is free unless the pack has a defence game.
static const um_alias *usual_aliases(const um_pack_source *source) {
    static const um_alias alone[] = {{21, "pickUpItem"}, {0}};
    pack_layout layout;
    return pack_find_layout(source, &layout) && !layout.has_defense ? alone : NULL;
}

static bool put_reward(const um_pack_source *source, const um_row *row, int64_t stage) {
    size_t position;
    if (!pack_find_stage(source, row, "runner", stage, &position))
        return false;
    if (position + 1 == um_count(um_get(um_get(source->compiled, "runner"), "stages")))
        return um_fail_at(row, source->why,
                          "stage %" PRId64 " is the runner's last, which is never cleared", stage);
    return !um_row_find(row, "maxLeaks") ||
           um_fail_at(row, source->why, "\"maxLeaks\" is for defense, not the runner");
}

static double thousandths_at(const um_value *map, const char *key) {
    return (double)pack_int(map, key) / 1000;
}

static void describe_tolerances(um_buffer *out, const um_value *runner) {
    um_buffer_printf(out, "  A move may be %.15g s early, and ",
                     thousandths_at(runner, "earlyMoveMs"));
    if (pack_int(runner, "maxLateMs") < 0)
        um_buffer_append_string(out, "is never too late.\n");
    else
        um_buffer_printf(out, "%.15g s late.\n", thousandths_at(runner, "maxLateMs"));
    um_buffer_printf(out, "  A final score may be over by %" PRId64 " points or %.15g s of play.\n",
                     pack_int(runner, "scoreTolerancePoints"),
                     thousandths_at(runner, "scoreToleranceMs"));
    um_buffer_printf(out, "  Pickups: %.15g a second, %" PRId64 " at once, up to %.15g s late.\n",
                     thousandths_at(runner, "itemRate"), pack_int(runner, "itemBurst"),
                     thousandths_at(runner, "itemGraceMs"));
    um_buffer_printf(out, "  The score stops after %.15g s.\n",
                     thousandths_at(runner, "longestRunMs"));
}

static void describe(const um_value *content, um_buffer *out) {
    const um_value *runner = um_get(content, "runner");
    const um_value *stages = um_get(runner, "stages");
    um_buffer_printf(out, "\nrunner\n  %-8s %-10s %-11s %s\n", "STAGE", "ENTER AT", "PER SECOND",
                     "ITEMS");
    for (size_t i = 0; i < um_count(stages); i++) {
        const um_value *stage = um_at(stages, i);
        const um_value *ids = um_get(stage, "items");
        um_buffer_printf(out, "  %-8" PRId64 " %-10" PRId64 " %-11.15g", pack_int(stage, "id"),
                         pack_int(stage, "threshold"), thousandths_at(stage, "rate"));
        for (size_t j = 0; j < um_count(ids); j++)
            um_buffer_printf(out, " %" PRId64, um_int(um_at(ids, j), 0));
        um_buffer_append_string(out, um_count(ids) ? "\n" : " none\n");
    }
    const um_value *items = um_get(runner, "items");
    if (um_count(items))
        um_buffer_printf(out, "\n  %-8s %s\n", "ITEM", "POINTS");
    for (size_t i = 0; i < um_count(items); i++)
        um_buffer_printf(out, "  %-8" PRId64 " %" PRId64 "\n", pack_int(um_at(items, i), "id"),
                         pack_int(um_at(items, i), "points"));
    um_buffer_append_byte(out, '\n');
    describe_tolerances(out, runner);
}

const struct um_game_pack runner_pack = {
    .settings = "runner",
    .row_files = "stage.json|item.json|item_unlock.json",
    .handlers = "gameStart|gameEnd|getState|moveStage|pickUpItem|sendJumps|resumeRun",
    .boards = (const um_game_board[]){{"runner", .has_periods = true},
                                      {"runner-verified", .has_periods = true},
                                      {0}},
    .can_be_default = true,
    .find = find,
    .put_settings = usual_aliases,
    .compile = compile,
    .put_reward = put_reward,
    .describe = describe,
};
