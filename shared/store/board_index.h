// The list of leaderboard tables, so that a player's rows are found without a walk over all keys.
// It is a sorted set of tables' names, by when their rows expire, or 0 for never.
#ifndef STORE_BOARD_INDEX_H
#define STORE_BOARD_INDEX_H

#include "store/board_tables.h"

// The script call that lists the tables added to it. It is idempotent.
store_request board_index_request(void);
void board_index_add(store_request *request, const board_table *table);

// The tables live in `memory`, which is cleared when the visitor returns. False stops the walk.
typedef bool board_index_visitor(void *context, arena *memory, const board_table *tables,
                                 size_t count, problem *why);
// Visits at least once each listed table of the board, or of every board if `board` is empty, a
// page at a time and in no order. A table may have no rows.
bool board_index_walk(store *redis, um_text board, board_index_visitor *visit, void *context,
                      problem *why) UM_MUST_USE;

#endif
