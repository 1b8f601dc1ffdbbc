// Each handler loads the board, applies the rules, saves it and replies. Umpire makes that one
// commit, and answers a retry with the first reply.
#include "service.h"

#include "difficulty.h"
#include "document.h"

// --- Replies

static void put_size(um_writer *reply, minefield_size size) {
    const difficulty *level = difficulty_of(size);
    um_put_string(reply, "difficulty", level ? level->name : "custom");
    um_put_int(reply, "width", size.width);
    um_put_int(reply, "height", size.height);
    um_put_int(reply, "mines", size.mines);
}

static void put_progress(um_writer *reply, const minefield *board, int64_t now_ms) {
    static const char *const states[] = {
        [MINEFIELD_PLAYING] = "playing", [MINEFIELD_WON] = "won", [MINEFIELD_LOST] = "lost"};
    um_put_string(reply, "state", states[board->state]);
    um_put_int(reply, "minesLeft", board->size.mines - board->flags);
    um_put_int(reply, "elapsedMs", minefield_elapsed_ms(board, now_ms));
}

// An array and not a map, so that a move which shows all of the largest board fits in a receipt.
static void put_cell(um_writer *reply, const minefield *board, int cell) {
    static const char *const words[] = {
        [FACE_HIDDEN] = "hidden", [FACE_FLAG] = "flag",         [FACE_QUESTION] = "question",
        [FACE_MINE] = "mine",     [FACE_EXPLODED] = "exploded",
    };
    minefield_face face = minefield_face_at(board, cell);
    um_open_array(reply, NULL);
    um_put_int(reply, NULL, cell % board->size.width);
    um_put_int(reply, NULL, cell / board->size.width);
    if (face < FACE_HIDDEN)
        um_put_int(reply, NULL, face);
    else
        um_put_string(reply, NULL, words[face]);
    um_close(reply);
}

static um_status reply_with_board(um_call *call, const minefield *board) {
    um_writer *reply = um_reply(call);
    put_size(reply, board->size);
    put_progress(reply, board, um_now(call));
    um_open_array(reply, "cells");
    for (int cell = 0; cell < board->size.width * board->size.height; cell++) {
        if (minefield_face_at(board, cell) != FACE_HIDDEN)
            put_cell(reply, board, cell);
    }
    um_close(reply);
    return UM_OK;
}

static um_status reply_with_changes(um_call *call, const minefield *board,
                                    const minefield_changes *changes) {
    um_writer *reply = um_reply(call);
    put_progress(reply, board, um_now(call));
    um_open_array(reply, "cells");
    for (int i = 0; i < changes->count; i++)
        put_cell(reply, board, changes->cells[i]);
    um_close(reply);
    return UM_OK;
}

// --- Handlers

// The table of handlers has bounded each integer field, so it fits.
static int int_arg(const um_call *call, const char *name) {
    return (int)um_int(um_arg(call, name), 0);
}

static um_status choose_custom_size(um_call *call, minefield_size *size) {
    if (!um_arg(call, "width") || !um_arg(call, "height") || !um_arg(call, "mines"))
        return um_fail(call, "invalid_payload",
                       "A custom board needs 'width', 'height' and 'mines'");
    *size =
        (minefield_size){int_arg(call, "width"), int_arg(call, "height"), int_arg(call, "mines")};
    if (!minefield_size_is_valid(*size))
        return um_fail(call, "invalid_payload",
                       "At most a third of the cells may be mines: %d on a board of %d by %d",
                       minefield_mines_max(size->width, size->height), size->width, size->height);
    return UM_OK;
}

// Leaves `size` as it is when the payload makes no choice.
static um_status choose_size(um_call *call, minefield_size *size) {
    const um_value *name = um_arg(call, "difficulty");
    bool has_numbers = um_arg(call, "width") || um_arg(call, "height") || um_arg(call, "mines");
    if (!name || um_is(name, "custom"))
        return name || has_numbers ? choose_custom_size(call, size) : UM_OK;
    const difficulty *level = difficulties;
    while (level->name && !um_is(name, level->name))
        level++;
    if (!level->name)
        return um_fail(call, "invalid_payload",
                       "'difficulty' must be beginner, intermediate, expert or custom");
    if (has_numbers)
        return um_fail(call, "invalid_payload",
                       "Give 'difficulty', or 'width', 'height' and 'mines', but not both");
    *size = level->size;
    return UM_OK;
}

static um_status new_board(um_call *call) {
    minefield_size size = difficulties[0].size;
    if (!minesweeper_load_size(call, &size) || choose_size(call, &size) != UM_OK)
        return UM_STOP;
    uint8_t seed[MINEFIELD_SEED_BYTES];
    um_random_bytes(call, seed, sizeof seed);
    minefield *board = um_alloc(call, 1, sizeof *board);
    minefield_init(board, size, seed);
    minesweeper_save(call, board, &(move_log){.is_given_up = !difficulty_of(size)});
    return reply_with_board(call, board);
}

// NULL means "return UM_STOP".
static minefield *require_board(um_call *call) {
    minefield *board;
    if (!minesweeper_load(call, &board))
        return NULL;
    if (!board)
        um_fail(call, "no_board", "There is no board yet: call newBoard");
    return board;
}

static um_status get_board(um_call *call) {
    const minefield *board = require_board(call);
    return board ? reply_with_board(call, board) : UM_STOP;
}

static um_status play(um_call *call, minefield_move_kind kind) {
    minefield *board = require_board(call);
    if (!board)
        return UM_STOP;
    minefield_move move = {kind, int_arg(call, "x"), int_arg(call, "y"), um_now(call)};
    if (board->state != MINEFIELD_PLAYING)
        return um_fail(call, "board_finished", "This game is over: call newBoard");
    if (!minefield_contains(board, move.x, move.y))
        return um_fail(call, "invalid_payload", "(%d, %d) is outside this board of %d by %d",
                       move.x, move.y, board->size.width, board->size.height);

    minefield_changes *changes = um_alloc(call, 1, sizeof *changes);
    minefield_play(board, move, changes);
    move_log *moves = minesweeper_load_moves(call);
    if (changes->count > 0) {
        move_log_add(moves, board, move);
        minesweeper_save(call, board, moves);
    }
    const difficulty *level = difficulty_of(board->size);
    if (board->state == MINEFIELD_WON && level) {
        um_submit_score(call, level->leaderboard, minefield_elapsed_ms(board, move.time_ms), NULL);
        minesweeper_keep_replay(call, board, moves);
    }
    return reply_with_changes(call, board, changes);
}

static um_status open_cell(um_call *call) {
    return play(call, MINEFIELD_OPEN);
}

static um_status mark_cell(um_call *call) {
    return play(call, MINEFIELD_MARK);
}

static const um_field size_fields[] = {
    {.name = "difficulty", .type = UM_FIELD_STRING},
    {.name = "width", .type = UM_FIELD_INT, .min = 1, .max = MINEFIELD_SIDE_MAX},
    {.name = "height", .type = UM_FIELD_INT, .min = 1, .max = MINEFIELD_SIDE_MAX},
    {.name = "mines", .type = UM_FIELD_INT, .min = 1, .max = MINEFIELD_CELLS_MAX / 3},
    {0},
};

static const um_field cell_fields[] = {
    {.name = "x", .type = UM_FIELD_INT, .required = true, .max = MINEFIELD_SIDE_MAX - 1},
    {.name = "y", .type = UM_FIELD_INT, .required = true, .max = MINEFIELD_SIDE_MAX - 1},
    {0},
};

static const um_handler handlers[] = {
    {
        .id = 71,
        .name = "newBoard",
        .kind = UM_CHANGE,
        .fields = size_fields,
        .documents = UM_DOCUMENTS(MINESWEEPER_DOCUMENT),
        .run = new_board,
    },
    {
        .id = 72,
        .name = "openCell",
        .kind = UM_CHANGE,
        .fields = cell_fields,
        .documents = UM_DOCUMENTS(MINESWEEPER_DOCUMENT),
        .run = open_cell,
    },
    {
        .id = 73,
        .name = "markCell",
        .kind = UM_CHANGE,
        .fields = cell_fields,
        .documents = UM_DOCUMENTS(MINESWEEPER_DOCUMENT),
        .run = mark_cell,
    },
    {
        .id = 74,
        .name = "getBoard",
        .kind = UM_READ,
        .documents = UM_DOCUMENTS(MINESWEEPER_DOCUMENT),
        .run = get_board,
    },
    {0},
};

const um_service minesweeper_service = {.name = "minesweeper", .handlers = handlers};
