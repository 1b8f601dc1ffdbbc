// Each handler loads the board, applies the rules, saves it and replies. Umpire makes that one
// commit, and answers a retry with the first reply.
#include "service.h"

#include <limits.h>
#include <string.h>

// --- The document is {width, height, mines, seed, firstCell, firstOpenMs, lastOpenMs, covers}, and
// {moves, lastMoveMs} while the game may yet have a replay. `covers` has two bits for each cell,
// lowest first, and `firstCell` is -1 until one is opened.
//
// Its size does not depend on whether a move hit a mine. If it did, a player who had filled their
// storage could have just the losing moves refused, and find the mines that way.

enum { DOCUMENT_FORMAT = 1, COVER_BITS = 2, COVER_MASK = 3, COVERS_PER_BYTE = 4 };

static size_t packed_bytes(minefield_size size) {
    return (size_t)(size.width * size.height + COVERS_PER_BYTE - 1) / COVERS_PER_BYTE;
}

static int shift_of(int cell) {
    return cell % COVERS_PER_BYTE * COVER_BITS;
}

// INT_MIN, which no field may hold, if it is missing or does not fit.
static int read_int(const um_value *stored, const char *key) {
    int64_t value = um_int(um_get(stored, key), INT_MIN);
    return value >= INT_MIN && value <= INT_MAX ? (int)value : INT_MIN;
}

static minefield_size read_size(const um_value *stored) {
    return (minefield_size){read_int(stored, "width"), read_int(stored, "height"),
                            read_int(stored, "mines")};
}

static bool read_board(const um_value *stored, minefield *board) {
    minefield_size size = read_size(stored);
    um_text seed = um_string(um_get(stored, "seed")), covers = um_string(um_get(stored, "covers"));
    if (!minefield_size_is_valid(size) || seed.size != MINEFIELD_SEED_BYTES ||
        covers.size != packed_bytes(size))
        return false;
    minefield_init(board, size, (const uint8_t *)seed.data);
    board->first_cell = read_int(stored, "firstCell");
    board->first_open_ms = um_int(um_get(stored, "firstOpenMs"), -1);
    board->last_open_ms = um_int(um_get(stored, "lastOpenMs"), -1);
    const uint8_t *packed = (const uint8_t *)covers.data;
    for (int cell = 0; cell < size.width * size.height; cell++)
        board->covers[cell] = packed[cell / COVERS_PER_BYTE] >> shift_of(cell) & COVER_MASK;
    return minefield_resume(board);
}

bool minesweeper_load(um_call *call, minefield **board) {
    const um_value *stored = um_read(call, MINESWEEPER_DOCUMENT).value;
    *board = stored ? um_alloc(call, 1, sizeof **board) : NULL;
    if (stored && !read_board(stored, *board)) {
        um_fail(call, "internal_error", "The stored board is damaged: start a new one");
        return false;
    }
    return true;
}

static move_log *load_moves(um_call *call) {
    const um_value *stored = um_read(call, MINESWEEPER_DOCUMENT).value;
    um_text bytes = um_string(um_get(stored, "moves"));
    move_log *moves = um_alloc(call, 1, sizeof *moves);
    moves->is_given_up = !um_get(stored, "moves") || bytes.size > sizeof moves->bytes;
    if (!moves->is_given_up && bytes.size > 0) {
        memcpy(moves->bytes, bytes.data, bytes.size);
        moves->size = bytes.size;
        moves->last_move_ms = um_int(um_get(stored, "lastMoveMs"), 0);
    }
    return moves;
}

static void save(um_call *call, const minefield *board, const move_log *moves) {
    minefield_size size = board->size;
    uint8_t *packed = um_alloc(call, packed_bytes(size), 1);
    for (int cell = 0; cell < size.width * size.height; cell++)
        packed[cell / COVERS_PER_BYTE] |= (uint8_t)(board->covers[cell] << shift_of(cell));

    um_writer *out = um_write(call, MINESWEEPER_DOCUMENT, DOCUMENT_FORMAT, NULL);
    um_put_int(out, "width", size.width);
    um_put_int(out, "height", size.height);
    um_put_int(out, "mines", size.mines);
    um_put_bytes(out, "seed", board->seed, sizeof board->seed);
    um_put_int(out, "firstCell", board->first_cell);
    um_put_int(out, "firstOpenMs", board->first_open_ms);
    um_put_int(out, "lastOpenMs", board->last_open_ms);
    um_put_bytes(out, "covers", packed, packed_bytes(size));
    if (!moves->is_given_up) {
        um_put_bytes(out, "moves", moves->bytes, moves->size);
        um_put_int(out, "lastMoveMs", moves->last_move_ms);
    }
}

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
    // The size of the player's last board, even if the rest of it is damaged.
    minefield_size size = read_size(um_read(call, MINESWEEPER_DOCUMENT).value);
    if (!minefield_size_is_valid(size))
        size = difficulties[0].size;
    if (choose_size(call, &size) != UM_OK)
        return UM_STOP;
    uint8_t seed[MINEFIELD_SEED_BYTES];
    um_random_bytes(call, seed, sizeof seed);
    minefield *board = um_alloc(call, 1, sizeof *board);
    minefield_init(board, size, seed);
    save(call, board, &(move_log){.is_given_up = !difficulty_of(size)});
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
    move_log *moves = load_moves(call);
    if (changes->count > 0) {
        move_log_add(moves, board, move);
        save(call, board, moves);
    }
    const difficulty *level = difficulty_of(board->size);
    if (board->state == MINEFIELD_WON && level) {
        um_submit_score(call, level->leaderboard, minefield_elapsed_ms(board, move.time_ms), NULL);
        minesweeper_keep_replay(call, board, moves);
    }
    put_progress(um_reply(call), board, um_now(call));
    um_open_array(um_reply(call), "cells");
    for (int i = 0; i < changes->count; i++)
        put_cell(um_reply(call), board, changes->cells[i]);
    um_close(um_reply(call));
    return UM_OK;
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
        .games = UM_GAMES("minesweeper"),
        .run = new_board,
    },
    {
        .id = 72,
        .name = "openCell",
        .kind = UM_CHANGE,
        .fields = cell_fields,
        .documents = UM_DOCUMENTS(MINESWEEPER_DOCUMENT),
        .games = UM_GAMES("minesweeper"),
        .run = open_cell,
    },
    {
        .id = 73,
        .name = "markCell",
        .kind = UM_CHANGE,
        .fields = cell_fields,
        .documents = UM_DOCUMENTS(MINESWEEPER_DOCUMENT),
        .games = UM_GAMES("minesweeper"),
        .run = mark_cell,
    },
    {
        .id = 74,
        .name = "getBoard",
        .kind = UM_READ,
        .documents = UM_DOCUMENTS(MINESWEEPER_DOCUMENT),
        .games = UM_GAMES("minesweeper"),
        .run = get_board,
    },
    {0},
};

const um_service minesweeper_service = {.name = "minesweeper", .handlers = handlers};
