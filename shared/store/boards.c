#include "store/boards.h"

#include "base/memory.h"
#include "proto/codes/core.h"
#include "store/keys.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { GUEST_NAME_DIGITS = 6 };

static const char submit_script[] = {
#include "boards_submit.lua.inc"
};

static const char names_script[] = "#!lua flags=no-writes\n"
                                   "return redis.call('HMGET', KEYS[1], unpack(ARGV))";

bool boards_is_name(um_text board) {
    for (size_t i = 0; i < board.size; i++) {
        char c = board.data[i];
        if (!isalnum((unsigned char)c) && c != '-' && c != '_' && c != '.')
            return false;
    }
    return board.size > 0 && board.size <= BOARD_NAME_BYTES_MAX;
}

bool boards_lowest_wins(const um_pack *pack, const char *board) {
    const um_value *boards = pack ? um_get(um_pack_content(pack), "boards") : NULL;
    return um_is(um_get(um_get(boards, board), "order"), "lowest");
}

static bool is_marked_lowest(um_text member) {
    return member.size > BOARD_TIME_DIGITS && member.data[BOARD_TIME_DIGITS] == BOARD_MARK_LOWEST;
}

double boards_score_of(um_text member, double stored) {
    return is_marked_lowest(member) ? stored : 0 - stored;
}

void boards_prepare_submit(store_request *request, um_text board, const board_row *row) {
    static const char *const parts[] = {"ranks", "members", "removed"};
    *request = (store_request){.script = submit_script, .key_count = COUNT_OF(parts)};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        store_key key = key_of_board(board, parts[i]);
        store_arguments_add(&request->arguments, key_text(&key));
    }
    player_uuid uuid = player_id_format(row->player);
    store_arguments_add(&request->arguments, um_text_of(uuid.string));
    store_arguments_add_int(&request->arguments, row->lowest_wins ? row->score : -row->score);
    store_arguments_add_int(&request->arguments, row->time_ms);
    char mark = row->lowest_wins ? BOARD_MARK_LOWEST : BOARD_MARK_HIGHEST;
    store_arguments_add(&request->arguments, (um_text){&mark, 1});
}

static double read_number(um_text text) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.*s", UM_PRINT(text));
    return strtod(digits, NULL);
}

static um_text uuid_in(um_text member) {
    size_t skipped = member.size > BOARD_TIME_DIGITS ? BOARD_TIME_DIGITS + 1 : member.size;
    return (um_text){member.data + skipped, member.size - skipped};
}

static um_text guest_name(um_call *call, um_text uuid) {
    size_t size = sizeof "Guest-" + GUEST_NAME_DIGITS;
    char *name = um_alloc(call, size, 1);
    snprintf(name, size, "Guest-%.*s", GUEST_NAME_DIGITS, uuid.data);
    return um_text_of(name);
}

// Names are looked up now and not kept in the rows, so that a new name shows on old scores.
static bool read_rows(um_call *call, const um_value *members_and_scores, board_page *page) {
    um_text *arguments = um_alloc(call, page->count + 1, sizeof *arguments);
    arguments[0] = um_text_of(KEY_NAMES);
    for (size_t i = 0; i < page->count; i++) {
        um_text member = um_string(um_at(members_and_scores, 2 * i));
        arguments[i + 1] = uuid_in(member);
        if (!player_id_parse(arguments[i + 1], &page->rows[i].player)) {
            um_fail(call, CODE_INTERNAL_ERROR, "The leaderboard holds a damaged row");
            return false;
        }
        page->rows[i].time_ms = (int64_t)read_number((um_text){member.data, BOARD_TIME_DIGITS});
        double stored = read_number(um_string(um_at(members_and_scores, 2 * i + 1)));
        page->rows[i].score = (int64_t)boards_score_of(member, stored);
        page->rows[i].lowest_wins = is_marked_lowest(member);
    }
    const um_value *names = um_redis_script(call, names_script, 1, arguments, page->count + 1);
    for (size_t i = 0; names && i < page->count; i++) {
        um_text name = um_string(um_at(names, i));
        page->rows[i].name = name.size > 0 ? name : guest_name(call, arguments[i + 1]);
    }
    return names != NULL;
}

bool boards_read(um_call *call, um_text board, size_t offset, size_t limit, board_page *page) {
    *page = (board_page){0};
    store_key ranks = key_of_board(board, "ranks");
    const um_value *total = um_redis(call, "ZCARD %s", ranks.data);
    page->total = um_int(total, 0);
    if (!total || limit == 0 || offset >= page->total)
        return total != NULL;

    const um_value *range = um_redis(call, "ZRANGE %s %lld %lld WITHSCORES", ranks.data,
                                     (long long)offset, (long long)(offset + limit - 1));
    page->count = um_count(range) / 2;
    page->rows = um_alloc(call, page->count, sizeof *page->rows);
    return range && (page->count == 0 || read_rows(call, range, page));
}
