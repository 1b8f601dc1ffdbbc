// One compiled map: its size, and which cells can be walked. x is the column, from the top left.
//
// This is a stored format: {width, height, open: bytes}. `open` holds the rows from the top, each
// padded with zeros to whole 64-bit words. Cell x is bit x % 8 of its row's byte x / 8, so a row
// also reads as little-endian words. A map with terrain also has `costs`: a byte for each cell, in
// reading order with no padding, which multiplies the length of a move into that cell. A wall's
// is 1. Readers ignore other keys.
#ifndef GAMES_PATHS_GRID_H
#define GAMES_PATHS_GRID_H

#include "umpire/umpire.h"

#include <stdlib.h>

enum { GRID_SIDE_MAX = 4096, GRID_COST_MAX = 255 };

typedef struct {
    int32_t x, y;
} grid_cell;

typedef struct {
    int32_t width, height;
    size_t row_bytes;
    const uint8_t *open;  // borrowed, and not aligned
    const uint8_t *costs; // borrowed; none is 0, and NULL means that all are 1
} grid;

// `compiled` is an entry of a pack's "maps". False when it is NULL or not a well-formed map.
bool grid_read(const um_value *compiled, grid *out) UM_MUST_USE;
void grid_put(um_writer *out, const char *key, const grid *self);

uint32_t grid_count_open(const grid *self);
// The open cell that has `index` others before it in reading order. There must be one.
grid_cell grid_open_cell_at(const grid *self, uint32_t index);

// False unless the value is [x, y], two integers that fit.
bool grid_cell_read(const um_value *value, grid_cell *out) UM_MUST_USE;
void grid_cell_put(um_writer *out, const char *key, grid_cell cell);

static inline size_t grid_row_bytes(int32_t width) {
    return ((size_t)width + 63) / 64 * 8;
}

static inline bool grid_contains(const grid *self, int64_t x, int64_t y) {
    return x >= 0 && y >= 0 && x < self->width && y < self->height;
}

// False for a wall, and outside the map.
static inline bool grid_is_open(const grid *self, int64_t x, int64_t y) {
    return grid_contains(self, x, y) && (self->open[y * self->row_bytes + x / 8] >> x % 8 & 1);
}

// From 1 to GRID_COST_MAX. The cell must be on the map.
static inline uint8_t grid_cost(const grid *self, int64_t x, int64_t y) {
    return self->costs ? self->costs[y * self->width + x] : 1;
}

static inline bool grid_cell_equal(grid_cell a, grid_cell b) {
    return a.x == b.x && a.y == b.y;
}

// --- Lengths of paths over open ground, as integers that compare exactly.

// Their ratio is a convergent of the square root of 2, so no fraction with a smaller denominator
// lies between the two. A path has fewer diagonal moves than that denominator, and so these
// integers order any two paths exactly as their true lengths do.
enum { LENGTH_STRAIGHT = 38613965, LENGTH_DIAGONAL = 54608393 };
_Static_assert((GRID_SIDE_MAX + 1) * GRID_SIDE_MAX < LENGTH_STRAIGHT,
               "lengths must compare exactly");

// Manhattan distance, or octile with diagonal moves.
static inline uint64_t length_between(grid_cell a, grid_cell b, bool diagonal) {
    uint64_t across = abs(a.x - b.x);
    uint64_t down = abs(a.y - b.y);
    uint64_t saved_by_diagonal = diagonal ? 2 * LENGTH_STRAIGHT - LENGTH_DIAGONAL : 0;
    return (across + down) * LENGTH_STRAIGHT - (across < down ? across : down) * saved_by_diagonal;
}

// East, south, west and north. A defence run stores its route as positions in this.
static const grid_cell GRID_STEPS[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};

// The single move, straight or diagonal, that leads from one cell towards another.
static inline grid_cell step_towards(grid_cell from, grid_cell to) {
    return (grid_cell){(to.x > from.x) - (to.x < from.x), (to.y > from.y) - (to.y < from.y)};
}

static inline grid_cell cell_after(grid_cell from, grid_cell step, int32_t count) {
    return (grid_cell){from.x + step.x * count, from.y + step.y * count};
}

static inline int32_t moves_between(grid_cell a, grid_cell b) {
    int32_t across = abs(a.x - b.x);
    int32_t down = abs(a.y - b.y);
    return across > down ? across : down;
}

// Where the way between two cells turns, if it makes its diagonal moves first.
static inline grid_cell bend_between(grid_cell from, grid_cell to) {
    int32_t across = abs(from.x - to.x);
    int32_t down = abs(from.y - to.y);
    return cell_after(from, step_towards(from, to), across < down ? across : down);
}

#endif
