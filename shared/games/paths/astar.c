#include "games/paths/astar.h"

#include "umpire/base.h"

#include <math.h>
#include <stdlib.h>

// Terrain costs can count for more moves than grid.h allows for, and then two paths may be
// misjudged if they differ by under a part in 10^15.
_Static_assert(ASTAR_STEPS_MAX + GRID_SIDE_MAX < LENGTH_STRAIGHT, "costs must compare exactly");

enum { STRAIGHT_MOVES = 4, FIRST_HEAP_ENTRIES = 256 };

// Diagonal move 4 + i passes between straight moves i and (i + 1) % 4.
static const grid_cell MOVES[ASTAR_NEIGHBOURS_MAX] = {{1, 0}, {0, 1},  {-1, 0},  {0, -1},
                                                      {1, 1}, {-1, 1}, {-1, -1}, {1, -1}};

typedef enum { NODE_OPEN, NODE_CLOSED, NODE_WALL } node_state;

// Both estimates are consistent, so a closed cell is final and only the heap needs costs.
typedef struct {
    uint32_t search;    // the rest is stale unless this is the current search's number
    unsigned slot : 27; // in the heap, while open
    unsigned state : 2;
    unsigned move : 3; // the one that led here
} node;
enum { SLOT_MASK = (1 << 27) - 1, MOVE_MASK = 7 };

typedef struct {
    uint64_t total; // cost so far, plus the estimate
    uint32_t cells_left;
    uint16_t x, y;
} heap_entry;

struct astar {
    node *nodes;
    size_t node_capacity;
    heap_entry *heap;
    size_t heap_count, heap_capacity;
    grid_cell *path;
    size_t path_capacity;
    uint32_t search;
    grid map;
    grid_cell goal;
    bool diagonal;
    bool is_flood; // spreading from the goal, against the direction of travel
};

astar *astar_new(void) {
    return um_memory_new(1, sizeof(astar));
}

void astar_destroy(astar **self) {
    if (!*self)
        return;
    free((*self)->nodes);
    free((*self)->heap);
    free((*self)->path);
    free(*self);
    *self = NULL;
}

static node *node_at(const astar *self, int32_t x, int32_t y) {
    return &self->nodes[(size_t)y * self->map.width + x];
}

// Of equal totals, the one nearer the goal goes first: open ground is then crossed, not flooded.
static bool precedes(const heap_entry *a, const heap_entry *b) {
    return a->total != b->total ? a->total < b->total : a->cells_left < b->cells_left;
}

static void heap_place(astar *self, size_t slot, heap_entry entry) {
    self->heap[slot] = entry;
    node_at(self, entry.x, entry.y)->slot = slot & SLOT_MASK;
}

static void heap_raise(astar *self, size_t slot, heap_entry entry) {
    for (; slot > 0 && precedes(&entry, &self->heap[(slot - 1) / 2]); slot = (slot - 1) / 2)
        heap_place(self, slot, self->heap[(slot - 1) / 2]);
    heap_place(self, slot, entry);
}

static void heap_push(astar *self, heap_entry entry) {
    if (self->heap_count == self->heap_capacity) {
        self->heap_capacity = self->heap_capacity ? 2 * self->heap_capacity : FIRST_HEAP_ENTRIES;
        self->heap = um_memory_resize(self->heap, self->heap_capacity, sizeof *self->heap);
    }
    heap_raise(self, self->heap_count++, entry);
}

static heap_entry heap_pop(astar *self) {
    heap_entry first = self->heap[0];
    heap_entry last = self->heap[--self->heap_count];
    size_t slot = 0;
    for (size_t child = 1; child < self->heap_count; child = 2 * slot + 1) {
        if (child + 1 < self->heap_count && precedes(&self->heap[child + 1], &self->heap[child]))
            child++;
        if (!precedes(&self->heap[child], &last))
            break;
        heap_place(self, slot, self->heap[child]);
        slot = child;
    }
    heap_place(self, slot, last);
    return first;
}

// Manhattan distance to the goal, or octile with diagonal moves.
static uint64_t estimate(const astar *self, grid_cell cell) {
    return self->is_flood ? 0 : length_between(cell, self->goal, self->diagonal);
}

static bool can_enter(const astar *self, grid_cell cell) {
    if (!grid_is_open(&self->map, cell.x, cell.y))
        return false;
    const node *known = node_at(self, cell.x, cell.y);
    return known->search != self->search || known->state != NODE_WALL;
}

// Notes a way to the cell, if it is the best so far. True when the cell is new to this search.
static bool reach(astar *self, grid_cell cell, uint64_t cost, unsigned move) {
    node *known = node_at(self, cell.x, cell.y);
    bool is_new = known->search != self->search;
    if (!is_new && known->state != NODE_OPEN)
        return false;
    heap_entry entry = {cost + estimate(self, cell),
                        abs(cell.x - self->goal.x) + abs(cell.y - self->goal.y), (uint16_t)cell.x,
                        (uint16_t)cell.y};
    if (is_new) {
        *known = (node){.search = self->search, .state = NODE_OPEN, .move = move & MOVE_MASK};
        heap_push(self, entry);
    } else if (entry.total < self->heap[known->slot].total) {
        known->move = move & MOVE_MASK;
        heap_raise(self, known->slot, entry);
    }
    return is_new;
}

static void expand(astar *self, grid_cell from, uint64_t cost, astar_step *step) {
    bool is_clear[ASTAR_NEIGHBOURS_MAX] = {false};
    unsigned moves = self->diagonal ? ASTAR_NEIGHBOURS_MAX : STRAIGHT_MOVES;
    for (unsigned move = 0; move < moves; move++) {
        bool is_straight = move < STRAIGHT_MOVES;
        if (!is_straight &&
            !(is_clear[move % STRAIGHT_MOVES] && is_clear[(move + 1) % STRAIGHT_MOVES]))
            continue;
        grid_cell to = {from.x + MOVES[move].x, from.y + MOVES[move].y};
        is_clear[move] = can_enter(self, to);
        if (!is_clear[move])
            continue;
        grid_cell entered = self->is_flood ? from : to;
        uint64_t terrain = grid_cost(&self->map, entered.x, entered.y);
        uint64_t cost_there = cost + terrain * (is_straight ? LENGTH_STRAIGHT : LENGTH_DIAGONAL);
        if (reach(self, to, cost_there, move) && step)
            step->opened[step->opened_count++] = to;
    }
}

static void begin_search(astar *self, const astar_query *query, bool is_flood) {
    size_t cells = (size_t)query->map->width * query->map->height;
    if (cells > self->node_capacity || self->search == UINT32_MAX) {
        free(self->nodes);
        self->nodes = um_memory_new(cells, sizeof *self->nodes);
        self->node_capacity = cells;
        self->search = 0;
    }
    self->search++;
    self->heap_count = 0;
    self->map = *query->map;
    self->goal = query->goal;
    self->diagonal = query->diagonal;
    self->is_flood = is_flood;
    for (size_t i = 0; i < query->wall_count; i++) {
        grid_cell wall = query->walls[i];
        if (grid_contains(&self->map, wall.x, wall.y))
            *node_at(self, wall.x, wall.y) = (node){.search = self->search, .state = NODE_WALL};
    }
}

static grid_cell cell_before(const astar *self, grid_cell cell) {
    grid_cell move = MOVES[node_at(self, cell.x, cell.y)->move];
    return (grid_cell){cell.x - move.x, cell.y - move.y};
}

static astar_result collect_path(astar *self, grid_cell start, size_t steps) {
    size_t count = 1;
    size_t straights = 0, diagonals = 0;
    for (grid_cell at = self->goal; !grid_cell_equal(at, start); at = cell_before(self, at)) {
        count++;
        bool is_straight = node_at(self, at.x, at.y)->move < STRAIGHT_MOVES;
        *(is_straight ? &straights : &diagonals) += grid_cost(&self->map, at.x, at.y);
    }
    if (count > self->path_capacity) {
        self->path_capacity = 2 * count;
        self->path = um_memory_resize(self->path, self->path_capacity, sizeof *self->path);
    }
    self->path[count - 1] = self->goal;
    for (size_t i = count - 1; i > 0; i--)
        self->path[i - 1] = cell_before(self, self->path[i]);
    double length = (double)straights + (double)diagonals * M_SQRT2;
    return (astar_result){ASTAR_FOUND, self->path, count, length, steps};
}

astar_result astar_find(astar *self, const astar_query *query) {
    begin_search(self, query, false);
    if (can_enter(self, query->start) && can_enter(self, query->goal))
        reach(self, query->start, 0, 0);
    size_t steps = 0;
    bool has_own_limit = query->steps_max > 0 && query->steps_max < ASTAR_STEPS_MAX;
    size_t steps_max = has_own_limit ? query->steps_max : ASTAR_STEPS_MAX;
    while (self->heap_count > 0 && steps < steps_max) {
        heap_entry best = heap_pop(self);
        grid_cell current = {best.x, best.y};
        node_at(self, current.x, current.y)->state = NODE_CLOSED;
        uint64_t remaining = estimate(self, current);
        uint64_t cost = best.total - remaining;
        astar_step *step = steps < query->trace_capacity ? &query->trace[steps] : NULL;
        if (step) {
            *step = (astar_step){.current = current,
                                 .cost = (double)cost / LENGTH_STRAIGHT,
                                 .estimate = (double)remaining / LENGTH_STRAIGHT};
        }
        steps++;
        if (grid_cell_equal(current, self->goal))
            return collect_path(self, query->start, steps);
        expand(self, current, cost, step);
    }
    return (astar_result){.outcome = self->heap_count > 0 ? ASTAR_GAVE_UP : ASTAR_NO_PATH,
                          .steps = steps};
}

void astar_flood(astar *self, const astar_query *query,
                 bool (*visit)(void *context, const astar_way *way), void *context) {
    begin_search(self, query, true);
    if (can_enter(self, query->goal))
        reach(self, query->goal, 0, 0);
    while (self->heap_count > 0) {
        heap_entry best = heap_pop(self);
        grid_cell current = {best.x, best.y};
        node_at(self, current.x, current.y)->state = NODE_CLOSED;
        astar_way way = {current, best.total > 0 ? cell_before(self, current) : current,
                         (double)best.total / LENGTH_STRAIGHT};
        if (!visit(context, &way))
            return;
        expand(self, current, best.total, NULL);
    }
}
