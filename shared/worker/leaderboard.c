#include "worker/leaderboard.h"

#include "codec/writer.h"
#include "umpire/codes.h"
#include "worker/call.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { LIMIT_DEFAULT = 10 };
enum { GUEST_NAME_DIGITS = 6 };
enum { AT_TOTAL, AT_PAGE, AT_OWN_RANK, AT_AROUND_RANK, AT_AROUND };
enum { ROW_MEMBER, ROW_SCORE, ROW_HAS_REPLAY, ROW_ITEMS };

static const char read_script[] = {
#include "boards_read.lua.inc"
};

static const char among_script[] = {
#include "boards_among.lua.inc"
};

static const char names_script[] = "#!lua flags=no-writes\n"
                                   "return redis.call('HMGET', KEYS[1], unpack(ARGV))";

typedef struct {
    board_table table;
    size_t offset, limit;
    const char *uuid; // whose row to find, or NULL
    size_t around;    // how many to read on each side of it
    const um_text *among;
    size_t among_count;
} board_query;

typedef struct {
    board_row *rows; // in the arena
    size_t count;
    size_t first_rank; // counted from 1
} board_rows;

typedef struct {
    size_t total; // in the whole table
    board_rows page;
    size_t own_rank;   // or 0
    board_rows around; // with the player's own row, and empty if there is none
} board_view;

// --- Reading from Redis

typedef const um_value *script_reader(um_call *call, const char *script, size_t key_count,
                                      const um_text *arguments, size_t argument_count);

// A read that waits for others runs the handler again, which would look its players up again too.
static script_reader *reader_for(const um_call *call, const board_query *query) {
    bool is_alone = query->among && call_handler(call)->kind == UM_SHARED;
    return is_alone ? um_redis_script : call_read_together;
}

static um_text guest_name(um_call *call, const player_uuid *uuid) {
    size_t size = sizeof "Guest-" + GUEST_NAME_DIGITS;
    char *name = um_alloc(call, size, 1);
    (void)snprintf(name, size, "Guest-%.*s", GUEST_NAME_DIGITS, uuid->string);
    return um_text_of(name);
}

// Names are looked up now and not kept in the rows, so that a new name shows on old scores.
static bool read_names(um_call *call, script_reader *read, board_row *rows, size_t count) {
    player_uuid *uuids = um_alloc(call, count, sizeof *uuids);
    um_text *arguments = um_alloc(call, count + 1, sizeof *arguments);
    arguments[0] = um_text_of(KEY_NAMES);
    for (size_t i = 0; i < count; i++) {
        uuids[i] = player_id_format(rows[i].player);
        arguments[i + 1] = um_text_of(uuids[i].string);
    }
    const um_value *names = read(call, names_script, 1, arguments, count + 1);
    for (size_t i = 0; names && i < count; i++) {
        um_text name = um_string(um_at(names, i));
        rows[i].name = name.size > 0 ? name : guest_name(call, &uuids[i]);
    }
    return names != NULL;
}

static bool parse_rows(const um_value *items, const board_rows *out) {
    for (size_t i = 0; i < out->count; i++) {
        if (!boards_parse_row(um_string(um_at(items, ROW_ITEMS * i + ROW_MEMBER)),
                              um_string(um_at(items, ROW_ITEMS * i + ROW_SCORE)), &out->rows[i]))
            return false;
        out->rows[i].has_replay = um_int(um_at(items, ROW_ITEMS * i + ROW_HAS_REPLAY), 0) == 1;
    }
    return true;
}

static um_text text_of_size(um_call *call, size_t number) {
    enum { ROOM = sizeof "18446744073709551615" };
    char *digits = um_alloc(call, ROOM, 1);
    (void)snprintf(digits, ROOM, "%zu", number);
    return um_text_of(digits);
}

static const um_value *read_among(um_call *call, const board_query *query, size_t key_count,
                                  const um_text *arguments, size_t count) {
    um_text *all = um_alloc(call, count + query->among_count, sizeof *all);
    memcpy(all, arguments, count * sizeof *all);
    memcpy(all + count, query->among, query->among_count * sizeof *all);
    return reader_for(call, query)(call, among_script, key_count, all, count + query->among_count);
}

// It reads the rows at one instant. False means "return UM_STOP".
static bool read_stored(um_call *call, const board_query *query, board_view *view) {
    board_table_name name = board_table_format(&query->table);
    store_key ranks = key_of_board(um_text_of(name.string), "ranks");
    store_key members = key_of_board(um_text_of(name.string), "members");
    store_key replays = key_of_board(um_text_of(name.string), "replays");
    um_text arguments[] = {key_text(&ranks),
                           key_text(&members),
                           key_text(&replays),
                           text_of_size(call, query->offset),
                           text_of_size(call, query->limit),
                           um_text_of(query->uuid ? query->uuid : ""),
                           text_of_size(call, query->around)};
    const um_value *reply =
        query->among ? read_among(call, query, 3, arguments, UM_COUNT_OF(arguments))
                     : call_read_together(call, read_script, 3, arguments, UM_COUNT_OF(arguments));
    if (!reply)
        return false;

    size_t paged = um_count(um_at(reply, AT_PAGE)) / ROW_ITEMS;
    size_t count = paged + um_count(um_at(reply, AT_AROUND)) / ROW_ITEMS;
    board_row *rows = um_alloc(call, count + 1, sizeof *rows);
    *view = (board_view){
        .total = (size_t)um_int(um_at(reply, AT_TOTAL), 0),
        .page = {rows, paged, query->offset + 1},
        .own_rank = (size_t)um_int(um_at(reply, AT_OWN_RANK), 0),
        .around = {rows + paged, count - paged, (size_t)um_int(um_at(reply, AT_AROUND_RANK), 0)},
    };
    if (!parse_rows(um_at(reply, AT_PAGE), &view->page) ||
        !parse_rows(um_at(reply, AT_AROUND), &view->around)) {
        um_fail(call, CODE_INTERNAL_ERROR, "The leaderboard holds a damaged row");
        return false;
    }
    return count == 0 || read_names(call, reader_for(call, query), rows, count);
}

// --- A rig's boards, which hold each player's best in each table

typedef struct {
    board_table_name table;
    board_row row;
} rig_row;

static bool is_in_table(const rig_row *row, const board_table *table) {
    return strcmp(row->table.string, board_table_format(table).string) == 0;
}

static board_row *find_rig_row(const um_buffer *rows, const board_table *table, player_id player) {
    rig_row *all = (void *)rows->data;
    for (size_t i = 0; i < rows->size / sizeof *all; i++) {
        if (memcmp(&all[i].row.player, &player, sizeof player) == 0 && is_in_table(&all[i], table))
            return &all[i].row;
    }
    return NULL;
}

// As Redis orders them: the best, then by the tie-break, and then the earliest.
static int compare_rows(const void *left, const void *right) {
    const board_row *a = left, *b = right;
    if (a->score != b->score)
        return (a->score < b->score) == a->lowest_wins ? -1 : 1;
    if (a->tie_break != b->tie_break)
        return (a->tie_break < b->tie_break) == (a->terms.tie == TIE_LOWEST) ? -1 : 1;
    if (a->time_ms != b->time_ms)
        return a->time_ms < b->time_ms ? -1 : 1;
    return memcmp(&a->player, &b->player, sizeof a->player);
}

void leaderboard_rank_in_rig(um_buffer *rows, const call_input *input, const call_score *score) {
    if (score->terms.is_private && input->is_from_player && !input->is_signed_in)
        return;
    board_row row = {input->player,
                     score->score,
                     input->now_ms,
                     .lowest_wins = score->lowest_wins,
                     .tie_break = score->tie_break,
                     .terms = score->terms,
                     .periods = score->periods,
                     .has_replay = score->replay.size > 0};
    board_table tables[BOARD_PERIOD_KINDS];
    size_t count = boards_tables_of(um_text_of(score->board), &row, tables);
    for (size_t i = 0; i < count; i++) {
        board_row *best = find_rig_row(rows, &tables[i], row.player);
        if (!best)
            um_buffer_append(rows, &(rig_row){board_table_format(&tables[i]), row},
                             sizeof(rig_row));
        else if (score->is_latest || compare_rows(&row, best) < 0)
            *best = row;
    }
}

static board_rows rows_between(board_row *rows, size_t total, size_t from, size_t to) {
    return (board_rows){rows + MIN(from, total), MIN(to, total) - MIN(from, total), from + 1};
}

static bool is_among(const board_query *query, player_id player) {
    player_uuid uuid = player_id_format(player);
    bool is_found = !query->among || (query->uuid && strcmp(query->uuid, uuid.string) == 0);
    for (size_t i = 0; !is_found && i < query->among_count; i++)
        is_found = um_text_equal(query->among[i], um_text_of(uuid.string));
    return is_found;
}

static void read_rig(um_call *call, const board_query *query, board_view *view) {
    const um_buffer *stored = call_host_of(call)->rig_rows;
    const rig_row *all = (const void *)stored->data;
    size_t count = stored->size / sizeof *all, total = 0;
    board_row *rows = um_alloc(call, count + 1, sizeof *rows);
    for (size_t i = 0; i < count; i++) {
        if (is_in_table(&all[i], &query->table) && is_among(query, all[i].row.player))
            rows[total++] = all[i].row;
    }
    qsort(rows, total, sizeof *rows, compare_rows);
    *view = (board_view){
        total, .page = rows_between(rows, total, query->offset, query->offset + query->limit)};
    for (size_t i = 0; i < total; i++) {
        player_uuid uuid = player_id_format(rows[i].player);
        rows[i].name = guest_name(call, &uuid);
        if (!query->uuid || strcmp(query->uuid, uuid.string) != 0)
            continue;
        view->own_rank = i + 1;
        view->around = rows_between(rows, total, i - MIN(i, query->around), i + 1 + query->around);
    }
}

// --- Which table

static um_status choose_dates(um_call *call, const um_board_query *query, const board_rules *rules,
                              board_period *period) {
    board_period_kind kind = period->kind;
    int32_t today = board_day_at(rules, um_now(call)), day = today;
    if (query->date && !board_date_parse(um_text_of(query->date), &day))
        return um_fail(call, CODE_INVALID_PAYLOAD, "date must be a day such as 2026-12-25");
    day -= (int32_t)query->ago * board_period_days(kind);

    int32_t latest = board_period_of(rules, kind, today).first_day;
    int32_t earliest = latest - rules->periods[kind].past * board_period_days(kind);
    if (day < earliest || day >= latest + board_period_days(kind))
        return um_fail(call, CODE_PERIOD_NOT_FOUND, "The %s periods are those of %s to %s",
                       board_period_names[kind], board_date_format(earliest).string,
                       board_date_format(latest).string);
    *period = board_period_of(rules, kind, day);
    return UM_OK;
}

static um_status choose_period(um_call *call, const um_board_query *query, const board_rules *rules,
                               board_period *period) {
    const char *name = query->period;
    board_period_kind kind = BOARD_ALL_TIME;
    while (name && kind < BOARD_PERIOD_KINDS && strcmp(name, board_period_names[kind]) != 0)
        kind++;
    if (kind == BOARD_PERIOD_KINDS)
        return um_fail(call, CODE_INVALID_PAYLOAD, "period must be allTime, daily or weekly");
    if (!rules->periods[kind].is_kept)
        return um_fail(call, CODE_PERIOD_NOT_FOUND, "This board has no %s periods",
                       board_period_names[kind]);
    *period = (board_period){.kind = kind};
    if (kind != BOARD_ALL_TIME)
        return choose_dates(call, query, rules, period);
    if (query->date || query->ago != 0)
        return um_fail(call, CODE_INVALID_PAYLOAD, "date and ago need a daily or weekly period");
    return UM_OK;
}

um_status leaderboard_choose_table(um_call *call, const um_board_query *query, board_rules *rules,
                                   board_table *table) {
    const um_value *content = um_pack_content(um_current_pack(call));
    const um_value *boards = um_get(content, "boards");
    um_text board = um_string(um_get(um_get(content, "settings"), "defaultGame"));
    if (query->board)
        board = um_text_of(query->board);
    else if (board.size == 0 && um_count(boards) == 1)
        board = um_key_at(boards, 0);
    else if (board.size == 0)
        return um_fail(call, CODE_INVALID_PAYLOAD, "board is required");
    if (!boards_is_name(board))
        return um_fail(call, CODE_INVALID_PAYLOAD,
                       "board must be 1 to %d letters, digits, '-', '_' or '.'",
                       BOARD_NAME_BYTES_MAX);
    *rules = board_rules_of(content, board);
    *table = board_table_of(board, rules);
    const call_input *input = call_input_of(call);
    if (rules->terms.is_private && !input->is_signed_in &&
        (input->is_from_player || input->is_anonymous))
        return um_fail(call, CODE_SIGN_IN_REQUIRED, "This board is for signed-in players");
    return choose_period(call, query, rules, &table->period);
}

// --- The reply

static void put_table(um_writer *reply, const board_rules *rules, const board_table *table) {
    const board_period *period = &table->period;
    um_put_text(reply, "board", table->board);
    um_put_string(reply, "order", table->lowest_wins ? "lowest" : "highest");
    if (rules->decimals > 0)
        um_put_int(reply, "decimals", rules->decimals);
    um_open_array(reply, "periods");
    for (board_period_kind kind = BOARD_ALL_TIME; kind < BOARD_PERIOD_KINDS; kind++) {
        if (rules->periods[kind].is_kept)
            um_put_string(reply, NULL, board_period_names[kind]);
    }
    um_close(reply);
    um_put_string(reply, "period", board_period_names[period->kind]);
    if (period->kind == BOARD_ALL_TIME)
        return;
    um_put_string(reply, "date", board_date_format(period->first_day).string);
    um_put_int(reply, "startsAt", board_day_start_ms(rules, period->first_day));
    um_put_int(reply, "endsAt",
               board_day_start_ms(rules, period->first_day + board_period_days(period->kind)));
}

static void put_row(um_writer *reply, const char *key, const board_rows *rows, size_t index) {
    const board_row *row = &rows->rows[index];
    um_open_map(reply, key);
    um_put_int(reply, "rank", (int64_t)(rows->first_rank + index));
    um_put_string(reply, "uuid", player_id_format(row->player).string);
    um_put_text(reply, "name", row->name);
    boards_put_score(reply, row);
    um_put_int(reply, "time", row->time_ms);
    um_put_bool(reply, "hasReplay", row->has_replay);
    um_close(reply);
}

static void put_rows(um_writer *reply, const char *key, const board_rows *rows) {
    um_open_array(reply, key);
    for (size_t i = 0; i < rows->count; i++)
        put_row(reply, NULL, rows, i);
    um_close(reply);
}

static bool check_range(um_call *call, const char *name, int64_t value, int max) {
    if (value < 0 || value > max)
        um_fail(call, CODE_INVALID_PAYLOAD, "%s must be from 0 to %d", name, max);
    return value >= 0 && value <= max;
}

static const um_value *keep_value(um_call *call, um_writer *out) {
    const um_value *value = um_writer_value(out, call_host_of(call)->memory);
    writer_fini(out);
    return value;
}

const um_value *um_names(um_call *call, const um_value *players) {
    size_t count = um_count(players);
    if (call_has_stopped(call) ||
        !check_range(call, "The number of players", (int64_t)count, UM_NAMES_MAX))
        return NULL;
    board_row *rows = um_alloc(call, count + 1, sizeof *rows);
    for (size_t i = 0; i < count; i++) {
        um_text given =
            um_type_of(players) == UM_MAP ? um_key_at(players, i) : um_string(um_at(players, i));
        if (!player_id_parse_player(given, &rows[i].player)) {
            um_fail(call, CODE_INVALID_PAYLOAD, "Item %zu is not a player's uuid", i);
            return NULL;
        }
        player_uuid uuid = player_id_format(rows[i].player);
        rows[i].name = guest_name(call, &uuid);
    }
    if (count > 0 && !call_host_of(call)->rig_rows &&
        !read_names(call, call_read_together, rows, count))
        return NULL;
    um_writer out = {0};
    um_open_array(&out, NULL);
    for (size_t i = 0; i < count; i++)
        um_put_text(&out, NULL, rows[i].name);
    return keep_value(call, &out);
}

const um_value *um_leaderboard(um_call *call, const um_board_query *query) {
    if (call_has_stopped(call) || !check_range(call, "ago", query->ago, INT16_MAX) ||
        !check_range(call, "offset", query->offset, INT32_MAX) ||
        !check_range(call, "limit", query->limit, UM_BOARD_LIMIT_MAX) ||
        !check_range(call, "among_count", (int64_t)query->among_count, UM_BOARD_AMONG_MAX) ||
        !check_range(call, "around", query->around, UM_BOARD_AROUND_MAX))
        return NULL;
    board_query wanted = {
        .offset = (size_t)query->offset,
        .limit = query->limit > 0 ? (size_t)query->limit
                 : query->among   ? query->among_count + 1
                                  : LIMIT_DEFAULT,
        .among = query->among,
        .among_count = query->among_count,
        .uuid = query->uuid ? query->uuid : um_player(call),
        .around = (size_t)query->around,
    };
    board_rules rules = {0};
    board_view view;
    if (leaderboard_choose_table(call, query, &rules, &wanted.table))
        return NULL;
    if (call_host_of(call)->rig_rows)
        read_rig(call, &wanted, &view);
    else if (!read_stored(call, &wanted, &view))
        return NULL;

    um_writer out = {0};
    um_open_map(&out, NULL);
    put_table(&out, &rules, &wanted.table);
    um_put_int(&out, "total", (int64_t)view.total);
    put_rows(&out, "entries", &view.page);
    if (view.own_rank > 0)
        put_row(&out, "own", &view.around, view.own_rank - view.around.first_rank);
    if (query->around > 0)
        put_rows(&out, "around", &view.around);
    return keep_value(call, &out);
}
