#include "store/board_index.h"

#include "store/keys.h"
#include "store/pieces.h"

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

static bool visit_page(void *context, arena *memory, const piece *page, problem *why) {
    const index_walk *self = context;
    board_table *tables = arena_alloc(memory, um_count(page->items), sizeof *tables);
    size_t count = 0;
    for (size_t i = 0; i < um_count(page->items); i += piece_stride(page)) {
        if (board_table_parse(um_string(um_at(page->items, i)), &tables[count]) &&
            (self->board.size == 0 || um_text_equal(tables[count].board, self->board)))
            count++;
    }
    return count == 0 || self->visit(self->context, memory, tables, count, why);
}

bool board_index_walk(store *redis, um_text board, board_index_visitor *visit, void *context,
                      problem *why) {
    index_walk self = {board, visit, context};
    return pieces_walk(redis, um_text_of(KEY_BOARD_INDEX), visit_page, &self, why);
}
