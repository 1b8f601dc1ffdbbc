#include "store/boards.h"

#include "base/clock.h"
#include "base/decimal.h"
#include "codec/decode.h"
#include "codec/writer.h"
#include "store/keys.h"
#include "store/pieces.h"
#include "store/scan.h"
#include "store/scores.h"
#include "umpire/base.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// --- Periods

enum { DAY_S = 86400, WEEK_DAYS = 7, WEEKDAY_OF_DAY_0 = 3 };

const char *const board_period_names[BOARD_PERIOD_KINDS + 1] = {"allTime", "daily", "weekly", NULL};

board_rules board_rules_of(const um_value *content, um_text board) {
    const um_value *entry = um_find(um_get(content, "boards"), board);
    const um_value *tie = um_get(entry, "tieBreak");
    board_rules rules = {
        .terms = {um_is(tie, "lowest") ? TIE_LOWEST
                  : tie                ? TIE_HIGHEST
                                       : TIE_NONE,
                  um_bool(um_get(entry, "private"), false)},
        .decimals = (int32_t)(um_int(um_get(entry, "decimals"), 0) % (BOARD_DECIMALS_MAX + 1)),
        .lowest_wins = um_is(um_get(entry, "order"), "lowest"),
        .periods[BOARD_ALL_TIME].is_kept = true,
        .week_start = (int32_t)(um_int(um_get(entry, "weekStart"), 0) % WEEK_DAYS),
        .zone = um_find(um_get(content, "zones"), um_string(um_get(entry, "timeZone"))),
    };
    for (board_period_kind kind = BOARD_DAILY; kind < BOARD_PERIOD_KINDS; kind++) {
        const um_value *past = um_get(entry, board_period_names[kind]);
        rules.periods[kind].is_kept = past != NULL;
        rules.periods[kind].past = (int16_t)um_int(past, 0);
    }
    return rules;
}

// The first offset also holds before its time, and the last for ever after.
static int64_t offset_at(const um_value *zone, int64_t time_s) {
    size_t low = 0, high = um_count(zone) / 2;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (um_int(um_at(zone, 2 * middle), 0) <= time_s)
            low = middle;
        else
            high = middle;
    }
    return um_int(um_at(zone, 2 * low + 1), 0) % DAY_S;
}

int32_t board_day_at(const board_rules *rules, int64_t time_ms) {
    int64_t time_s = time_ms / 1000;
    return (int32_t)((time_s + offset_at(rules->zone, time_s)) / DAY_S);
}

// A search, since which offset applies at midnight depends on when midnight is.
int64_t board_day_start_ms(const board_rules *rules, int32_t day) {
    int64_t before_s = ((int64_t)day - 1) * DAY_S, within_s = ((int64_t)day + 1) * DAY_S;
    while (within_s - before_s > 1) {
        int64_t middle_s = (before_s + within_s) / 2;
        if (board_day_at(rules, middle_s * 1000) < day)
            before_s = middle_s;
        else
            within_s = middle_s;
    }
    return within_s * 1000;
}

int32_t board_period_days(board_period_kind kind) {
    return kind == BOARD_WEEKLY ? WEEK_DAYS : 1;
}

board_period board_period_of(const board_rules *rules, board_period_kind kind, int32_t day) {
    if (kind == BOARD_WEEKLY)
        day -= (day + WEEKDAY_OF_DAY_0 + WEEK_DAYS - rules->week_start) % WEEK_DAYS;
    int32_t dropped_on = day + (rules->periods[kind].past + 1) * board_period_days(kind);
    return (board_period){kind, day, board_day_start_ms(rules, dropped_on)};
}

board_periods board_periods_at(const board_rules *rules, int64_t time_ms) {
    board_periods periods = {0};
    for (board_period_kind kind = BOARD_DAILY; kind < BOARD_PERIOD_KINDS; kind++) {
        if (rules->periods[kind].is_kept)
            periods.each[periods.count++] =
                board_period_of(rules, kind, board_day_at(rules, time_ms));
    }
    return periods;
}

board_date board_date_format(int32_t day) {
    time_t time_s = (time_t)day * DAY_S;
    struct tm parts;
    board_date date;
    if (!gmtime_r(&time_s, &parts) || !strftime(date.string, sizeof date.string, "%F", &parts))
        date.string[0] = '\0';
    return date;
}

bool board_date_parse(um_text date, int32_t *day) {
    board_date given = {""};
    struct tm parts = {0};
    if (date.size != sizeof given.string - 1)
        return false;
    memcpy(given.string, date.data, date.size);
    if (!strptime(given.string, "%F", &parts))
        return false;
    *day = (int32_t)(timegm(&parts) / DAY_S);
    // Writing it out again refuses February 30, which timegm would take for a day in March.
    return *day >= 0 && um_text_equal(date, um_text_of(board_date_format(*day).string));
}

// --- Tables

bool boards_is_name(um_text board) {
    for (size_t i = 0; i < board.size; i++) {
        char c = board.data[i];
        if (!isalnum((unsigned char)c) && c != '-' && c != '_' && c != '.')
            return false;
    }
    return board.size > 0 && board.size <= BOARD_NAME_BYTES_MAX;
}

board_table board_table_of(um_text board, const board_rules *rules) {
    return (board_table){.board = board, .lowest_wins = rules->lowest_wins, .terms = rules->terms};
}

board_table_name board_table_format(const board_table *table) {
    static const char *const ties[TIE_ORDERS] = {"", "/tie-high", "/tie-low"};
    board_table_name name;
    int size = snprintf(name.string, sizeof name.string, "%.*s%s%s%s", UM_PRINT(table->board),
                        table->lowest_wins ? "/lowest" : "", ties[table->terms.tie],
                        table->terms.is_private ? "/private" : "");
    if (table->period.kind != BOARD_ALL_TIME)
        (void)snprintf(name.string + size, sizeof name.string - (size_t)size, "/%s/%s",
                       board_period_names[table->period.kind],
                       board_date_format(table->period.first_day).string);
    return name;
}

// Takes a slash and the word off the text, if it starts with them.
static bool take_part(um_text *rest, const char *word) {
    size_t size = strlen(word) + 1;
    if (rest->size < size || rest->data[0] != '/' || memcmp(rest->data + 1, word, size - 1) != 0)
        return false;
    *rest = (um_text){rest->data + size, rest->size - size};
    return true;
}

bool board_table_parse(um_text name, board_table *table) {
    const char *slash = name.size > 0 ? memchr(name.data, '/', name.size) : NULL;
    *table = (board_table){.board = {name.data, slash ? (size_t)(slash - name.data) : name.size}};
    if (!boards_is_name(table->board))
        return false;
    um_text rest = {name.data + table->board.size, name.size - table->board.size};
    table->lowest_wins = take_part(&rest, "lowest");
    if (take_part(&rest, "tie-high"))
        table->terms.tie = TIE_HIGHEST;
    else if (take_part(&rest, "tie-low"))
        table->terms.tie = TIE_LOWEST;
    table->terms.is_private = take_part(&rest, "private");
    for (board_period_kind kind = BOARD_DAILY; kind < BOARD_PERIOD_KINDS; kind++) {
        if (take_part(&rest, board_period_names[kind])) {
            table->period.kind = kind;
            return take_part(&rest, "") && board_date_parse(rest, &table->period.first_day);
        }
    }
    return rest.size == 0;
}

store_request board_table_request(const board_table *table, const char *script) {
    static const char *const parts[BOARD_TABLE_KEYS] = {"ranks", "members", "removed", "replays"};
    store_request request = {.script = script, .key_count = BOARD_TABLE_KEYS};
    board_table_name name = board_table_format(table);
    for (size_t i = 0; i < BOARD_TABLE_KEYS; i++) {
        store_key key = key_of_board(um_text_of(name.string), parts[i]);
        store_arguments_add(&request.arguments, key_text(&key));
    }
    return request;
}

// --- Rows

static const char submit_script[] = {
#include "boards_submit.lua.inc"
};

enum { TIE_DIGITS = 16, UUID_AT = BOARD_TIME_DIGITS + 1 };
enum { MEMBER_END_BYTES = UUID_AT + sizeof(player_uuid) - 1 };

#define SIGN_BIT (UINT64_C(1) << 63)

static bool is_in_range(double number) {
    return number >= (double)-BOARD_SCORE_MAX && number <= (double)BOARD_SCORE_MAX;
}

void boards_put_number(um_writer *out, const char *key, double number) {
    if (is_in_range(number) && number == (double)(int64_t)number)
        um_put_int(out, key, (int64_t)number);
    else
        um_put_number(out, key, number);
}

void boards_put_score(um_writer *open_map, const board_row *row) {
    boards_put_number(open_map, "score", row->score);
    if (row->terms.tie != TIE_NONE)
        boards_put_number(open_map, "tieBreak", row->tie_break);
}

um_text boards_plain_member(um_text member) {
    const char *sign = member.size > 0 ? memchr(member.data, '=', member.size) : NULL;
    return sign ? (um_text){sign + 1, member.size - (size_t)(sign + 1 - member.data)} : member;
}

um_text boards_member_end(um_text member) {
    member = boards_plain_member(member);
    return member.size == TIE_DIGITS + 1 + MEMBER_END_BYTES
               ? (um_text){member.data + TIE_DIGITS + 1, MEMBER_END_BYTES}
               : member;
}

static bool is_marked_lowest(um_text member) {
    member = boards_member_end(member);
    return member.size > BOARD_TIME_DIGITS && member.data[BOARD_TIME_DIGITS] == BOARD_MARK_LOWEST;
}

// A double's bits sort as it does, once the sign is flipped, and the rest too if it is negative.
static void add_tie_break(store_arguments *out, const board_row *row) {
    bool is_lowest = row->terms.tie == TIE_LOWEST;
    double stored = is_lowest ? row->tie_break + 0 : 0 - row->tie_break; // never -0
    uint64_t bits;
    memcpy(&bits, &stored, sizeof bits);
    char text[TIE_DIGITS + 2];
    (void)snprintf(text, sizeof text, "%016" PRIx64 "%c", bits & SIGN_BIT ? ~bits : bits | SIGN_BIT,
                   is_lowest ? BOARD_MARK_LOWEST : BOARD_MARK_HIGHEST);
    store_arguments_add(out, um_text_of(row->terms.tie == TIE_NONE ? "" : text));
}

static void read_tie_break(const char *member, board_row *row) {
    char digits[TIE_DIGITS + 1] = "";
    memcpy(digits, member, TIE_DIGITS);
    uint64_t bits = strtoull(digits, NULL, 16);
    bits = bits & SIGN_BIT ? bits ^ SIGN_BIT : ~bits;
    memcpy(&row->tie_break, &bits, sizeof bits);
    row->terms.tie = member[TIE_DIGITS] == BOARD_MARK_LOWEST ? TIE_LOWEST : TIE_HIGHEST;
    if (row->terms.tie == TIE_HIGHEST)
        row->tie_break = 0 - row->tie_break;
}

double boards_score_of(um_text member, double stored) {
    return is_marked_lowest(member) ? stored : 0 - stored;
}

static bool read_number(um_text text, double *out) {
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%.*s", UM_PRINT(text));
    *out = decimal_parse(digits);
    return text.size > 0 && is_in_range(*out);
}

bool boards_parse_row(um_text member, um_text stored, board_row *row) {
    um_text plain = boards_plain_member(member), end = boards_member_end(member);
    *row = (board_row){.lowest_wins = is_marked_lowest(member)};
    double time_ms;
    if (end.size < UUID_AT || !read_number(stored, &row->score) ||
        !read_number((um_text){end.data, BOARD_TIME_DIGITS}, &time_ms))
        return false;
    row->score = boards_score_of(member, row->score);
    row->time_ms = (int64_t)time_ms;
    if (plain.size > end.size)
        read_tie_break(plain.data, row);
    return player_id_parse((um_text){end.data + UUID_AT, end.size - UUID_AT}, &row->player);
}

size_t boards_tables_of(um_text board, const board_row *row,
                        board_table tables[BOARD_PERIOD_KINDS]) {
    tables[0] = (board_table){.board = board, .lowest_wins = row->lowest_wins, .terms = row->terms};
    for (size_t i = 0; i < row->periods.count; i++)
        tables[i + 1] = (board_table){board, row->lowest_wins, row->periods.each[i], row->terms};
    return row->periods.count + 1;
}

store_request boards_submit_request(const board_table *table, const board_row *row) {
    store_request request = board_table_request(table, submit_script);
    store_arguments_add(&request.arguments, um_text_of(player_id_format(row->player).string));
    decimal_text stored = decimal_format(table->lowest_wins ? row->score : 0 - row->score, 17);
    store_arguments_add(&request.arguments, um_text_of(stored.string));
    store_arguments_add_int(&request.arguments, row->time_ms);
    char mark = table->lowest_wins ? BOARD_MARK_LOWEST : BOARD_MARK_HIGHEST;
    store_arguments_add(&request.arguments, (um_text){&mark, 1});
    store_arguments_add_int(&request.arguments, table->period.expires_ms);
    store_arguments_add(&request.arguments, row->replay.size > 0 ? row->replay : um_text_of(""));
    store_arguments_add_int(&request.arguments, REPLAY_ROWS_MAX);
    store_arguments_add_int(&request.arguments, row->deadline_ms);
    store_arguments_add_int(&request.arguments, row->is_latest);
    add_tie_break(&request.arguments, row);
    return request;
}

// --- The list of tables

static const char index_script[] = {
#include "board_index.lua.inc"
};

store_request board_index_request(void) {
    store_request request = {.script = index_script, .key_count = 1};
    store_arguments_add(&request.arguments, um_text_of(KEY_BOARD_INDEX));
    return request;
}

void board_index_add(store_request *request, const board_table *table) {
    store_arguments_add_int(&request->arguments, table->period.expires_ms);
    store_arguments_add(&request->arguments, um_text_of(board_table_format(table).string));
}

typedef struct {
    um_text board;
    board_index_visitor *visit;
    void *context;
} index_walk;

static bool visit_page(void *context, um_arena *memory, const piece *page, um_problem *why) {
    const index_walk *self = context;
    board_table *tables = um_arena_alloc(memory, um_count(page->items), sizeof *tables);
    size_t count = 0;
    for (size_t i = 0; i < um_count(page->items); i += piece_stride(page)) {
        if (board_table_parse(um_string(um_at(page->items, i)), &tables[count]) &&
            (self->board.size == 0 || um_text_equal(tables[count].board, self->board)))
            count++;
    }
    return count == 0 || self->visit(self->context, memory, tables, count, why);
}

bool board_index_walk(store *redis, um_text board, board_index_visitor *visit, void *context,
                      um_problem *why) {
    index_walk self = {board, visit, context};
    return pieces_walk(redis, um_text_of(KEY_BOARD_INDEX), visit_page, &self, why);
}

// --- Removal and hiding

static const char remove_script[] = {
#include "boards_remove.lua.inc"
};

static store_request remove_request(const board_table *table, player_id player, int64_t until_ms,
                                    bool takes_any) {
    store_request request = board_table_request(table, remove_script);
    store_arguments_add(&request.arguments, um_text_of(player_id_format(player).string));
    store_arguments_add_int(&request.arguments, until_ms);
    store_arguments_add_int(&request.arguments, takes_any);
    return request;
}

static const char hide_script[] = {
#include "boards_hide.lua.inc"
};

static store_request hide_request(const board_table *table, player_id player, bool hides) {
    store_request request = board_table_request(table, hide_script);
    store_arguments_add(&request.arguments, um_text_of(player_id_format(player).string));
    store_arguments_add_int(&request.arguments, hides);
    store_arguments_add_int(&request.arguments, REPLAY_ROWS_MAX);
    return request;
}

typedef struct {
    enum { ROWS_GO, ROWS_HIDE, ROWS_SHOW } how;
    store *redis;
    player_id player;
    int64_t now_ms;
    board_removals *removed;
} removal;

static bool move_rows(void *context, um_arena *memory, const board_table *tables, size_t count,
                      um_problem *why) {
    const removal *self = context;
    store_request *requests = um_arena_alloc(memory, count, sizeof *requests);
    for (size_t i = 0; i < count; i++)
        requests[i] = self->how == ROWS_GO
                          ? remove_request(&tables[i], self->player, self->now_ms, true)
                          : hide_request(&tables[i], self->player, self->how == ROWS_HIDE);
    bool is_done = pieces_run(self->redis, memory, requests, count, why);
    for (size_t i = 0; i < count; i++) {
        const um_value *taken = requests[i].reply;
        board_row row;
        self->removed->count += um_count(taken) > 0;
        if (self->removed->note &&
            boards_parse_row(um_string(um_at(taken, 0)), um_string(um_at(taken, 1)), &row))
            self->removed->note(self->removed->context, &tables[i], &row);
    }
    return is_done;
}

bool board_removal_run_in(store *redis, const board_table *table, player_id player,
                          board_removals *removed, um_problem *why) {
    removal self = {ROWS_GO, redis, player, clock_wall_ms(), removed};
    um_arena *memory = um_arena_new();
    bool is_done = move_rows(&self, memory, table, 1, why);
    um_arena_destroy(&memory);
    return is_done;
}

bool board_removal_run(store *redis, um_text board, player_id player, board_removals *removed,
                       um_problem *why) {
    removal self = {ROWS_GO, redis, player, clock_wall_ms(), removed};
    if (!boards_is_name(board))
        return um_problem_set(why, "a board's name is 1 to %d letters, digits, '-', '_' or '.'",
                              BOARD_NAME_BYTES_MAX);
    // All time goes first, under every order and terms, since taking its row leaves the mark.
    board_table all_time[4 * TIE_ORDERS];
    for (size_t i = 0; i < UM_COUNT_OF(all_time); i++)
        all_time[i] = (board_table){board, i & 1, .terms = {(tie_order)(i / 4), i & 2}};
    um_arena *memory = um_arena_new();
    bool is_marked = move_rows(&self, memory, all_time, UM_COUNT_OF(all_time), why);
    um_arena_destroy(&memory);
    return is_marked && board_index_walk(redis, board, move_rows, &self, why);
}

bool board_hiding_run(store *redis, player_id player, bool hides, board_removals *moved,
                      um_problem *why) {
    removal self = {hides ? ROWS_HIDE : ROWS_SHOW, redis, player, 0, moved};
    return board_index_walk(redis, (um_text){0}, move_rows, &self, why);
}

// --- Removal and hiding of a row that the outbox has just ranked

void board_removal_prepare_checks(store_request checks[BOARD_REMOVAL_CHECKS], um_text board,
                                  const board_row *row) {
    board_table_name all_time = board_table_format(
        &(board_table){.board = board, .lowest_wins = row->lowest_wins, .terms = row->terms});
    store_key removed = key_of_board(um_text_of(all_time.string), "removed");
    checks[0] = (store_request){.command = "SISMEMBER"};
    store_arguments_add(&checks[0].arguments, um_text_of(KEY_BANS));
    checks[1] = (store_request){.command = "HGET"};
    store_arguments_add(&checks[1].arguments, key_text(&removed));
    for (size_t i = 0; i < BOARD_REMOVAL_CHECKS; i++)
        store_arguments_add(&checks[i].arguments, um_text_of(player_id_format(row->player).string));
}

bool board_removal_covers(const store_request checks[BOARD_REMOVAL_CHECKS], const board_row *row) {
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%.*s", UM_PRINT(um_string(checks[1].reply)));
    return digits[0] && row->time_ms <= strtoll(digits, NULL, 10);
}

bool board_removal_finds_ban(const store_request checks[BOARD_REMOVAL_CHECKS]) {
    return um_int(checks[0].reply, 0) == 1;
}

bool board_hiding_settle(store *redis, um_arena *memory, um_text board, const board_row *row,
                         bool is_banned) {
    board_table tables[BOARD_PERIOD_KINDS];
    size_t count = boards_tables_of(board, row, tables);
    for (;; is_banned = !is_banned) {
        removal self = {is_banned ? ROWS_HIDE : ROWS_SHOW, redis, row->player, 0,
                        &(board_removals){0}};
        um_problem why;
        if (!move_rows(&self, memory, tables, count, &why))
            return false;
        const um_value *ban = store_command(redis, memory, "SISMEMBER " KEY_BANS " %s",
                                            player_id_format(row->player).string);
        if (!ban || (um_int(ban, 0) == 1) == is_banned)
            return ban != NULL;
    }
}

bool board_removal_withdraw(store *redis, um_arena *memory, um_text board, const board_row *row) {
    board_table tables[BOARD_PERIOD_KINDS];
    store_request requests[BOARD_PERIOD_KINDS];
    size_t count = boards_tables_of(board, row, tables);
    for (size_t i = 0; i < count; i++)
        requests[i] = remove_request(&tables[i], row->player, row->time_ms, false);
    return store_send(redis, memory, requests, count);
}

// --- Replays

enum { AT_MEMBER, AT_SCORE, AT_REPLAY };

static const char lookup_script[] =
    "#!lua flags=no-writes\n"
    "local member = redis.call('HGET', KEYS[2], ARGV[1])\n"
    "local score = member and redis.call('ZSCORE', KEYS[1], member)\n"
    "return score and {member, score, redis.call('HGET', KEYS[3], member)} or {}";

void replays_prepare_lookup(replay_lookup *self, const board_table *table, player_id player) {
    static const char *const parts[UM_COUNT_OF(self->keys)] = {"ranks", "members", "replays"};
    board_table_name name = board_table_format(table);
    self->script = lookup_script;
    for (size_t i = 0; i < UM_COUNT_OF(parts); i++) {
        self->keys[i] = key_of_board(um_text_of(name.string), parts[i]);
        self->arguments[i] = key_text(&self->keys[i]);
    }
    self->uuid = player_id_format(player);
    self->arguments[UM_COUNT_OF(parts)] = um_text_of(self->uuid.string);
}

bool replays_put(um_writer *open_map, um_text board, const um_value *reply, um_problem *why) {
    board_row row;
    um_text replay = um_string(um_at(reply, AT_REPLAY));
    if (!boards_parse_row(um_string(um_at(reply, AT_MEMBER)), um_string(um_at(reply, AT_SCORE)),
                          &row))
        return um_problem_set(why, "That player has no row on this board");
    if (replay.size == 0)
        return um_problem_set(why, "That row has no replay");
    um_arena *memory = um_arena_new();
    bool is_sound = um_type_of(decode(memory, replay, why)) == UM_MAP;
    um_arena_destroy(&memory);
    if (!is_sound)
        return um_problem_set(why, "That row's replay is damaged");
    um_put_text(open_map, "board", board);
    um_put_string(open_map, "uuid", player_id_format(row.player).string);
    boards_put_score(open_map, &row);
    um_put_int(open_map, "time", row.time_ms);
    writer_put_entries(open_map, replay);
    return true;
}

const um_value *replays_decode(um_arena *memory, const um_value *reply) {
    um_problem unused;
    return decode(memory, um_string(um_at(reply, AT_REPLAY)), &unused);
}

// --- The packs that replays need

typedef struct {
    store *redis;
    void (*visit)(void *context, um_text pack_id);
    void *context;
    bool is_in_outbox;
} pack_search;

// What does not decode cannot be played again, and so needs no pack.
static bool search_page(void *context, um_arena *memory, const piece *page, um_problem *why) {
    (void)why;
    const pack_search *self = context;
    for (size_t i = self->is_in_outbox ? 0 : 1; i < um_count(page->items); i += 2) {
        um_text replay = um_string(um_at(page->items, i)), board;
        board_row row;
        if (self->is_in_outbox)
            replay = scores_decode(memory, outbox_entry_body(replay), &board, &row) ? row.replay
                                                                                    : (um_text){0};
        um_problem unused;
        if (replay.size > 0)
            self->visit(self->context, um_string(um_get(decode(memory, replay, &unused), "pack")));
    }
    return true;
}

static bool search_keys(void *context, um_arena *memory, const um_value *keys, um_problem *why) {
    (void)memory;
    pack_search *self = context;
    for (size_t i = 0; i < um_count(keys); i++) {
        if (!pieces_walk(self->redis, um_string(um_at(keys, i)), search_page, self, why))
            return false;
    }
    return true;
}

bool replays_visit_packs(store *redis, void (*visit)(void *context, um_text pack_id), void *context,
                         um_problem *why) {
    pack_search waiting = {redis, visit, context, true}, stored = {redis, visit, context, false};
    return scan_keys(redis, KEY_BUCKET_PATTERN KEY_PART_MESSAGES, search_keys, &waiting, why) &&
           scan_keys(redis, KEY_REPLAYS_PATTERN, search_keys, &stored, why);
}
