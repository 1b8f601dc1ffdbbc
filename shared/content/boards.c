#include "content/boards.h"

#include "content/table.h"
#include "game/run.h"
#include "store/boards.h"

#define BOARDS_FILE "boards.json"

static bool read_file(arena *memory, const char *folder, content_row *file, problem *why) {
    *file = (content_row){.place = BOARDS_FILE};
    if (content_exists(folder, BOARDS_FILE) &&
        !content_read_object(memory, folder, BOARDS_FILE, file, why))
        return false;
    if (um_count(file->fields) > PACK_BOARDS_MAX)
        return content_fail(file, why, "may have at most %d boards", PACK_BOARDS_MAX);
    return true;
}

static bool put_board(const content_row *file, size_t index, um_writer *out, buffer *warnings,
                      problem *why) {
    static const char *const orders[] = {"highest", "lowest", NULL};
    um_text name = um_key_at(file->fields, index);
    content_row board = {.fields = um_at(file->fields, index)};
    content_set_place(board.place, "%s, \"%.*s\"", file->place, UM_PRINT(name));
    if (!boards_is_name(name))
        return content_fail(&board, why, "a name must be 1 to %d letters, digits, '-', '_' or '.'",
                            BOARD_NAME_BYTES_MAX);
    if (um_type_of(board.fields) != UM_MAP)
        return content_fail(&board, why, "must be an object, such as {\"order\": \"lowest\"}");
    int order = 0;
    if (!content_choice(&board, "order", orders, &order, why))
        return false;
    if (order != 0 && game_named(name) != GAME_NONE)
        return content_fail(&board, why, "the highest score always wins this game");
    content_warn_unknown(&board, "order", warnings);
    um_put_key(out, name);
    um_open_map(out, NULL);
    um_put_string(out, "order", orders[order]);
    um_close(out);
    return true;
}

bool boards_compile(arena *memory, const char *folder, const char *default_folder, um_writer *out,
                    buffer *warnings, problem *why) {
    content_row own, defaults;
    if (!read_file(memory, folder, &own, why) || !read_file(memory, default_folder, &defaults, why))
        return false;
    size_t order[PACK_BOARDS_MAX] = {0};
    um_open_map(out, "boards");
    content_order_keys(&own, order);
    for (size_t i = 0; i < um_count(own.fields); i++) {
        if (!put_board(&own, order[i], out, warnings, why))
            return false;
    }
    content_order_keys(&defaults, order);
    for (size_t i = 0; i < um_count(defaults.fields); i++) {
        if (!um_find(own.fields, um_key_at(defaults.fields, order[i])) &&
            !put_board(&defaults, order[i], out, warnings, why))
            return false;
    }
    um_close(out);
    return true;
}
