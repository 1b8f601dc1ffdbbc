// Compiles boards.json, and copies the time zones that it names from the system into the pack.
#include "content/compile.h"

#include "store/boards.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define ZONE_FOLDER "/usr/share/zoneinfo"
#define FIRST_S INT64_C(1577836800) // 2020-01-01
#define END_S INT64_C(4102444800)   // 2100-01-01

// No zone changes its offset twice within this.
enum { STEP_S = 3 * 86400 };
enum { ZONE_NAME_BYTES_MAX = 64 };

// The capital keeps out "localtime" and "right/...", and without dots no name leaves the folder.
static bool is_zone_name(um_text name) {
    for (size_t i = 0; i < name.size; i++) {
        char c = name.data[i];
        if (!isalnum((unsigned char)c) && c != '/' && c != '_' && c != '-' && c != '+')
            return false;
    }
    return name.size > 0 && name.size <= ZONE_NAME_BYTES_MAX && isupper((unsigned char)*name.data);
}

static um_path path_of(const char *prefix, um_text name) {
    um_path path;
    (void)snprintf(path.text, sizeof path.text, "%s" ZONE_FOLDER "/%.*s", prefix, UM_PRINT(name));
    return path;
}

// libc takes a zone that it cannot find for UTC, and does not say so.
static bool zone_exists(um_text name) {
    FILE *file = is_zone_name(name) ? fopen(path_of("", name).text, "rbe") : NULL;
    if (!file)
        return false;
    char magic[4];
    bool is_zone = fread(magic, sizeof magic, 1, file) == 1 && !memcmp(magic, "TZif", sizeof magic);
    (void)fclose(file);
    return is_zone;
}

static void set_zone(const char *value) {
    UM_ENSURE((value ? setenv("TZ", value, 1) : unsetenv("TZ")) == 0);
    tzset();
}

static int64_t offset_at(int64_t time_s) {
    struct tm parts;
    UM_ENSURE(localtime_r(&(time_t){time_s}, &parts));
    return parts.tm_gmtoff;
}

static int64_t find_change(int64_t before_s, int64_t after_s) {
    int64_t old_offset = offset_at(before_s);
    while (after_s - before_s > 1) {
        int64_t middle_s = (before_s + after_s) / 2;
        if (offset_at(middle_s) == old_offset)
            before_s = middle_s;
        else
            after_s = middle_s;
    }
    return after_s;
}

// Adds [from, offset, from, offset, ...], in seconds. It sets TZ meanwhile, so no other thread may
// be reading the environment.
static void zone_put_offsets(um_writer *out, um_text name) {
    const char *own_zone = getenv("TZ");
    char *saved = own_zone ? um_memory_copy(own_zone, strlen(own_zone)) : NULL;
    set_zone(path_of(":", name).text);
    um_open_array(out, NULL);
    int64_t offset = 0;
    for (int64_t time_s = FIRST_S; time_s < END_S; time_s += STEP_S) {
        if (time_s > FIRST_S && offset_at(time_s) == offset)
            continue;
        offset = offset_at(time_s);
        um_put_int(out, NULL, time_s > FIRST_S ? find_change(time_s - STEP_S, time_s) : time_s);
        um_put_int(out, NULL, offset);
    }
    um_close(out);
    set_zone(saved);
    free(saved);
}

// --- Boards

static const char *const orders[] = {"highest", "lowest", NULL};
static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday",    NULL};

static const struct {
    const char *field;
    int64_t usual, max;
} keeping[BOARD_PERIOD_KINDS] = {
    [BOARD_DAILY] = {"keepDays", 7, BOARD_KEPT_DAYS_MAX},
    [BOARD_WEEKLY] = {"keepWeeks", 4, BOARD_KEPT_WEEKS_MAX},
};

typedef struct {
    const um_game *const *games;
    um_writer *out;
    const um_pack_source *from;
    um_text zones[PACK_BOARDS_MAX]; // each that a board names, once
    size_t zone_count;
} compiler;

static const um_game_board *games_board(const compiler *self, um_text name) {
    for (const um_game *const *game = self->games; *game; game++) {
        for (const um_game_board *each = pack_part_of(*game)->boards; each && each->name; each++) {
            if (um_text_equal(name, um_text_of(each->name)))
                return each;
        }
    }
    return NULL;
}

static void read_periods(compiler *self, const um_row *board, bool has[BOARD_PERIOD_KINDS]) {
    const um_value *words = um_row_find(board, "periods");
    bool is_sound = um_type_of(words) == UM_NIL || um_type_of(words) == UM_ARRAY;
    for (size_t i = 0; is_sound && i < um_count(words); i++) {
        board_period_kind kind = BOARD_ALL_TIME;
        while (kind < BOARD_PERIOD_KINDS &&
               !um_same_name(um_string(um_at(words, i)), um_text_of(board_period_names[kind])))
            kind++;
        is_sound = kind < BOARD_PERIOD_KINDS;
        if (is_sound)
            has[kind] = true;
    }
    if (!is_sound)
        um_source_fail(self->from, board->place,
                       "\"periods\" must be a list of \"daily\" and \"weekly\"");
}

static void warn_if_given(const compiler *self, const um_row *board, const char *field,
                          const char *lacking) {
    if (um_row_find(board, field))
        um_source_warn(self->from, board, "\"%s\" does nothing, since \"periods\" has no %s", field,
                       lacking);
}

static void put_zone(compiler *self, const um_row *board, bool is_needed) {
    um_text zone = um_read_string(self->from, board, "timeZone", UM_OPTIONAL, ZONE_NAME_BYTES_MAX,
                                  um_text_of("UTC"));
    if (!is_needed)
        warn_if_given(self, board, "timeZone", "day or week");
    if (!is_needed || um_text_equal(zone, um_text_of("UTC")))
        return;
    if (!zone_exists(zone))
        um_source_fail(self->from, board->place,
                       "\"timeZone\" must be a name such as \"Europe/Paris\" that is in "
                       "/usr/share/zoneinfo, which the package tzdata fills");
    um_put_text(self->out, "timeZone", zone);
    for (size_t i = 0; i < self->zone_count; i++) {
        if (um_text_equal(self->zones[i], zone))
            return;
    }
    self->zones[self->zone_count++] = zone;
}

static void put_periods(compiler *self, const um_row *board) {
    bool has[BOARD_PERIOD_KINDS] = {false};
    read_periods(self, board, has);
    int week_start = um_read_choice(self->from, board, "weekStart", weekdays, 0);
    for (board_period_kind kind = BOARD_DAILY; kind < BOARD_PERIOD_KINDS; kind++) {
        int64_t past = um_read_int(self->from, board, keeping[kind].field, 0, keeping[kind].max,
                                   keeping[kind].usual);
        if (has[kind])
            um_put_int(self->out, board_period_names[kind], past);
        else
            warn_if_given(self, board, keeping[kind].field, board_period_names[kind]);
    }
    if (has[BOARD_WEEKLY])
        um_put_int(self->out, "weekStart", week_start);
    else
        warn_if_given(self, board, "weekStart", "weekly");
    put_zone(self, board, has[BOARD_DAILY] || has[BOARD_WEEKLY]);
}

// The audit holds the board of a game that fixes its order against every player's best.
static void put_terms(compiler *self, const um_row *board, bool is_fixed) {
    int64_t decimals = um_read_int(self->from, board, "decimals", 0, BOARD_DECIMALS_MAX, 0);
    bool has_tie_break = um_row_find(board, "tieBreak");
    bool is_private = um_read_bool(self->from, board, "private", false);
    if (is_fixed && (has_tie_break || is_private))
        um_source_fail(self->from, board->place,
                       "this game's board can have no tie-break, and cannot be private");
    if (decimals > 0)
        um_put_int(self->out, "decimals", decimals);
    if (has_tie_break)
        um_put_string(self->out, "tieBreak",
                      orders[um_read_choice(self->from, board, "tieBreak", orders, 0)]);
    if (is_private)
        um_put_bool(self->out, "private", true);
}

static void put_board(compiler *self, const um_row *file, size_t index) {
    um_text name = um_key_at(file->fields, index);
    um_row board = {.fields = um_at(file->fields, index)};
    um_place_set(board.place, "%s, \"%.*s\"", file->place, UM_PRINT(name));
    if (!boards_is_name(name))
        um_source_fail(self->from, board.place,
                       "a name must be 1 to %d letters, digits, '-', '_' or '.'",
                       BOARD_NAME_BYTES_MAX);
    if (um_type_of(board.fields) != UM_MAP)
        um_source_fail(self->from, board.place,
                       "must be an object, such as {\"order\": \"lowest\"}");
    const um_game_board *usual = games_board(self, name);
    int order = um_read_choice(self->from, &board, "order", orders, usual && usual->lowest_wins);
    if (order != 0 && usual && !usual->lowest_wins)
        um_source_fail(self->from, board.place, "the highest score always wins this game");
    um_source_warn_unknown(
        self->from, &board,
        "order|periods|timeZone|weekStart|keepDays|keepWeeks|decimals|tieBreak|private");
    um_put_key(self->out, name);
    um_open_map(self->out, NULL);
    um_put_string(self->out, "order", orders[order]);
    put_terms(self, &board, usual && !usual->lowest_wins);
    put_periods(self, &board);
    um_close(self->out);
}

static void put_usual_board(um_writer *out, const um_game_board *board) {
    um_open_map(out, board->name);
    um_put_string(out, "order", orders[board->lowest_wins]);
    if (board->has_periods) {
        for (board_period_kind kind = BOARD_DAILY; kind < BOARD_PERIOD_KINDS; kind++)
            um_put_int(out, board_period_names[kind], keeping[kind].usual);
        um_put_int(out, "weekStart", 0);
    }
    um_close(out);
}

bool boards_compile(const um_pack_source *from, const um_game *const *games) {
    um_writer *out = from->out;
    um_row file = um_read_file(from, from->folder, "boards.json", UM_OPTIONAL);
    if (um_count(file.fields) > PACK_BOARDS_MAX)
        return um_fail_at(&file, from->why, "may have at most %d boards", PACK_BOARDS_MAX);
    compiler self = {.games = games, .out = out, .from = from};
    const size_t *order = pack_order_keys(from, &file, PACK_BOARDS_MAX);
    um_open_map(out, "boards");
    for (size_t i = 0; i < um_count(file.fields); i++)
        put_board(&self, &file, order[i]);
    if (!um_source_ok(from))
        return false;
    for (; *games; games++) {
        for (const um_game_board *each = pack_part_of(*games)->boards; each && each->name; each++) {
            if (!um_get(file.fields, each->name))
                put_usual_board(out, each);
        }
    }
    um_close(out);

    um_open_map(out, "zones");
    for (size_t i = 0; i < self.zone_count; i++) {
        um_put_key(out, self.zones[i]);
        zone_put_offsets(out, self.zones[i]);
    }
    um_close(out);
    return true;
}

void boards_describe(um_buffer *out, const um_value *content) {
    const um_value *boards = um_get(content, "boards");
    um_buffer_append_string(out, um_count(boards) ? "\nboards\n" : "");
    for (size_t i = 0; i < um_count(boards); i++) {
        board_rules rules = board_rules_of(content, um_key_at(boards, i));
        um_buffer_printf(out, "  %.*s: %s wins; all time", UM_PRINT(um_key_at(boards, i)),
                         orders[rules.lowest_wins]);
        if (rules.periods[BOARD_DAILY].is_kept)
            um_buffer_printf(out, "; daily, and %d past", rules.periods[BOARD_DAILY].past);
        if (rules.periods[BOARD_WEEKLY].is_kept)
            um_buffer_printf(out, "; weekly from %s, and %d past", weekdays[rules.week_start],
                             rules.periods[BOARD_WEEKLY].past);
        um_text zone = um_string(um_get(um_at(boards, i), "timeZone"));
        if (rules.periods[BOARD_DAILY].is_kept || rules.periods[BOARD_WEEKLY].is_kept)
            um_buffer_printf(out, "; in %.*s", UM_PRINT(zone.size > 0 ? zone : um_text_of("UTC")));
        if (rules.decimals > 0)
            um_buffer_printf(out, "; %d decimals", rules.decimals);
        if (rules.terms.tie != TIE_NONE)
            um_buffer_printf(out, "; %s tie-break wins", orders[rules.terms.tie == TIE_LOWEST]);
        um_buffer_append_string(out, rules.terms.is_private ? "; private\n" : "\n");
    }
}
