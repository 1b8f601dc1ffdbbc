#include "store/board_removal.h"

#include "auth/bans.h"
#include "base/clock.h"
#include "base/memory.h"
#include "store/board_index.h"
#include "store/keys.h"
#include "store/pieces.h"

#include <stdio.h>
#include <stdlib.h>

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

// --- By an operator

typedef struct {
    store *redis;
    player_id player;
    int64_t now_ms;
    board_removals *removed;
} removal;

static bool remove_from(void *context, arena *memory, const board_table *tables, size_t count,
                        problem *why) {
    const removal *self = context;
    store_request *requests = arena_alloc(memory, count, sizeof *requests);
    for (size_t i = 0; i < count; i++)
        requests[i] = remove_request(&tables[i], self->player, self->now_ms, true);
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

// All time goes first, since taking its row is what leaves the mark.
static bool remove_from_all_time(removal *self, um_text board, problem *why) {
    board_table orders[] = {{.board = board}, {.board = board, .lowest_wins = true}};
    arena *memory = arena_new();
    bool is_done = remove_from(self, memory, orders, COUNT_OF(orders), why);
    arena_destroy(&memory);
    return is_done;
}

bool board_removal_run(store *redis, um_text board, player_id player, board_removals *removed,
                       problem *why) {
    removal self = {redis, player, clock_wall_ms(), removed};
    if (board.size > 0 && !boards_is_name(board))
        return problem_set(why, "a board's name is 1 to %d letters, digits, '-', '_' or '.'",
                           BOARD_NAME_BYTES_MAX);
    return (board.size == 0 || remove_from_all_time(&self, board, why)) &&
           board_index_walk(redis, board, remove_from, &self, why);
}

// --- By the outbox

void board_removal_prepare_checks(store_request checks[BOARD_REMOVAL_CHECKS], um_text board,
                                  const board_row *row) {
    board_table_name all_time =
        board_table_format(&(board_table){.board = board, .lowest_wins = row->lowest_wins});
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
    return um_int(checks[0].reply, 0) == 1 ||
           (digits[0] && row->time_ms <= strtoll(digits, NULL, 10));
}

bool board_removal_withdraw(store *redis, arena *memory, um_text board, const board_row *row) {
    board_table tables[BOARD_PERIOD_KINDS];
    store_request requests[BOARD_PERIOD_KINDS];
    size_t count = boards_tables_of(board, row, tables);
    for (size_t i = 0; i < count; i++)
        requests[i] = remove_request(&tables[i], row->player, row->time_ms, false);
    problem why;
    return pieces_run(redis, memory, requests, count, &why);
}
