// The document is {width, height, mines, seed, firstCell, firstOpenMs, lastOpenMs, covers}, and
// {moves, lastMoveMs} while the game may yet have a replay.
//
// Its size does not depend on whether a move hit a mine. If it did, a player who had filled their
// storage could have just the losing moves refused, and find the mines that way.
#include "document.h"

#include <limits.h>
#include <string.h>

enum { FORMAT = 1, COVER_BITS = 2, COVER_MASK = 3, COVERS_PER_BYTE = 4 };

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

// During a deploy, an old worker may meet a new one's document. `unavailable` has the client retry.
static bool read_document(um_call *call, const um_value **stored) {
    um_document document = um_read(call, MINESWEEPER_DOCUMENT);
    *stored = document.value;
    if (document.format > FORMAT)
        um_fail(call, "unavailable", "The board was written by a newer version");
    return document.format <= FORMAT;
}

bool minesweeper_load(um_call *call, minefield **board) {
    const um_value *stored;
    if (!read_document(call, &stored))
        return false;
    *board = stored ? um_alloc(call, 1, sizeof **board) : NULL;
    if (stored && !read_board(stored, *board)) {
        um_fail(call, "internal_error", "The stored board is damaged: start a new one");
        return false;
    }
    return true;
}

bool minesweeper_load_size(um_call *call, minefield_size *size) {
    const um_value *stored;
    if (!read_document(call, &stored))
        return false;
    if (minefield_size_is_valid(read_size(stored)))
        *size = read_size(stored);
    return true;
}

move_log *minesweeper_load_moves(um_call *call) {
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

void minesweeper_save(um_call *call, const minefield *board, const move_log *moves) {
    minefield_size size = board->size;
    uint8_t *packed = um_alloc(call, packed_bytes(size), 1);
    for (int cell = 0; cell < size.width * size.height; cell++)
        packed[cell / COVERS_PER_BYTE] |= (uint8_t)(board->covers[cell] << shift_of(cell));

    um_writer *out = um_write(call, MINESWEEPER_DOCUMENT, FORMAT, NULL);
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
