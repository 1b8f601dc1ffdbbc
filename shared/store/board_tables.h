// A table is the rows of one board, in one order and one period. Its name is in its keys:
//
//     BOARD[/lowest][/daily/DATE or /weekly/DATE]
//
// The order is part of it, so that scores which cannot be compared are never in one table.
#ifndef STORE_BOARD_TABLES_H
#define STORE_BOARD_TABLES_H

#include "store/board_periods.h"
#include "store/store.h"

enum { BOARD_NAME_BYTES_MAX = 64, BOARD_TABLE_KEYS = 4 };

// Letters, digits, '-', '_' and '.', so that a name cannot change a key's hash tag.
bool boards_is_name(um_text board);

typedef struct {
    um_text board;
    bool lowest_wins;
    board_period period;
} board_table;

typedef struct {
    char string[BOARD_NAME_BYTES_MAX + sizeof "/lowest/weekly/" + sizeof(board_date)];
} board_table_name;

board_table_name board_table_format(const board_table *table);
// The table points into the name, which does not say when it expires.
bool board_table_parse(um_text name, board_table *table) UM_MUST_USE;

// A call of the script on the table's ranks, members, removed and replays, to add arguments to.
store_request board_table_request(const board_table *table, const char *script);

#endif
