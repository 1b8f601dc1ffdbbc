#include "store/boards.h"

#include "base/memory.h"
#include "proto/codes/core.h"
#include "store/keys.h"
#include "store/replays.h"
#include "worker/call_redis.h"

#include <stdio.h>
#include <stdlib.h>

enum { GUEST_NAME_DIGITS = 6 };
enum { AT_TOTAL, AT_PAGE, AT_OWN_RANK, AT_AROUND_RANK, AT_AROUND };
enum { ROW_MEMBER, ROW_SCORE, ROW_HAS_REPLAY, ROW_ITEMS };

static const char submit_script[] = {
#include "boards_submit.lua.inc"
};

static const char read_script[] = {
#include "boards_read.lua.inc"
};

static const char names_script[] = "#!lua flags=no-writes\n"
                                   "return redis.call('HMGET', KEYS[1], unpack(ARGV))";

static bool is_marked_lowest(um_text member) {
    return member.size > BOARD_TIME_DIGITS && member.data[BOARD_TIME_DIGITS] == BOARD_MARK_LOWEST;
}

double boards_score_of(um_text member, double stored) {
    return is_marked_lowest(member) ? stored : 0 - stored;
}

static bool read_integer(um_text text, int64_t *out) {
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%.*s", UM_PRINT(text));
    double number = strtod(digits, NULL);
    if (!(number >= (double)-BOARD_SCORE_MAX && number <= (double)BOARD_SCORE_MAX))
        return false;
    *out = (int64_t)number;
    return true;
}

bool boards_parse_row(um_text member, um_text stored, board_row *row) {
    enum { UUID_AT = BOARD_TIME_DIGITS + 1 };
    *row = (board_row){.lowest_wins = is_marked_lowest(member)};
    if (member.size < UUID_AT || !read_integer(stored, &row->score))
        return false;
    row->score = (int64_t)boards_score_of(member, (double)row->score);
    return read_integer((um_text){member.data, BOARD_TIME_DIGITS}, &row->time_ms) &&
           player_id_parse((um_text){member.data + UUID_AT, member.size - UUID_AT}, &row->player);
}

size_t boards_tables_of(um_text board, const board_row *row,
                        board_table tables[BOARD_PERIOD_KINDS]) {
    tables[0] = (board_table){.board = board, .lowest_wins = row->lowest_wins};
    for (size_t i = 0; i < row->periods.count; i++)
        tables[i + 1] = (board_table){board, row->lowest_wins, row->periods.each[i]};
    return row->periods.count + 1;
}

store_request boards_submit_request(const board_table *table, const board_row *row) {
    store_request request = board_table_request(table, submit_script);
    store_arguments_add(&request.arguments, um_text_of(player_id_format(row->player).string));
    store_arguments_add_int(&request.arguments, table->lowest_wins ? row->score : -row->score);
    store_arguments_add_int(&request.arguments, row->time_ms);
    char mark = table->lowest_wins ? BOARD_MARK_LOWEST : BOARD_MARK_HIGHEST;
    store_arguments_add(&request.arguments, (um_text){&mark, 1});
    store_arguments_add_int(&request.arguments, table->period.expires_ms);
    store_arguments_add(&request.arguments, row->replay.size > 0 ? row->replay : um_text_of(""));
    store_arguments_add_int(&request.arguments, REPLAY_ROWS_MAX);
    return request;
}

// --- Reading

static um_text guest_name(um_call *call, const player_uuid *uuid) {
    size_t size = sizeof "Guest-" + GUEST_NAME_DIGITS;
    char *name = um_alloc(call, size, 1);
    (void)snprintf(name, size, "Guest-%.*s", GUEST_NAME_DIGITS, uuid->string);
    return um_text_of(name);
}

// Names are looked up now and not kept in the rows, so that a new name shows on old scores.
static bool read_names(um_call *call, board_row *rows, size_t count) {
    player_uuid *uuids = um_alloc(call, count, sizeof *uuids);
    um_text *arguments = um_alloc(call, count + 1, sizeof *arguments);
    arguments[0] = um_text_of(KEY_NAMES);
    for (size_t i = 0; i < count; i++) {
        uuids[i] = player_id_format(rows[i].player);
        arguments[i + 1] = um_text_of(uuids[i].string);
    }
    const um_value *names = call_read_together(call, names_script, 1, arguments, count + 1);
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

bool boards_read(um_call *call, const board_query *query, board_view *view) {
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
        call_read_together(call, read_script, 3, arguments, COUNT_OF(arguments));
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
    return count == 0 || read_names(call, rows, count);
}
