#include "store/board_tables.h"

#include "store/keys.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

bool boards_is_name(um_text board) {
    for (size_t i = 0; i < board.size; i++) {
        char c = board.data[i];
        if (!isalnum((unsigned char)c) && c != '-' && c != '_' && c != '.')
            return false;
    }
    return board.size > 0 && board.size <= BOARD_NAME_BYTES_MAX;
}

board_table_name board_table_format(const board_table *table) {
    board_table_name name;
    int size = snprintf(name.string, sizeof name.string, "%.*s%s", UM_PRINT(table->board),
                        table->lowest_wins ? "/lowest" : "");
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
