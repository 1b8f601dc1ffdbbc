// `paths` searches the city. A player does not fetch the map, but searches between cells that it
// knows to be open: the starts that getDangers gave it, and cells of the paths that it has found.
#include "umpire/load.h"
#include "games/paths/grid.h"
#include "games/paths/paths.h"

#include <stdlib.h>

enum {
    KNOWN_CELLS_MAX = 8,
    DANGERS_MAX = 7,
    ROLLS_AT_FIRST = 2,
    // One request, or one search, in so many is of that kind.
    REROLL_ODDS = 12,
    HISTORY_ODDS = 32,
    AVOID_ODDS = 4,
    TRACE_ODDS = 16,
};

typedef struct {
    grid_cell known[KNOWN_CELLS_MAX], dangers[DANGERS_MAX];
    size_t known_count, danger_count;
    int64_t radius;
} searcher;

static grid_cell cell_of(const um_value *pair) {
    return (grid_cell){(int32_t)um_int(um_at(pair, 0), -1), (int32_t)um_int(um_at(pair, 1), -1)};
}

static bool is_safe(const searcher *self, grid_cell cell) {
    for (size_t i = 0; i < self->danger_count; i++) {
        if (llabs((int64_t)cell.x - self->dangers[i].x) <= self->radius &&
            llabs((int64_t)cell.y - self->dangers[i].y) <= self->radius)
            return false;
    }
    return true;
}

static int64_t next(um_load_turn *turn) {
    um_load_player *actor = turn->actor;
    const searcher *self = actor->state;
    if (self->known_count < ROLLS_AT_FIRST || um_load_random(actor, REROLL_ODDS) == 0) {
        um_put_bool(turn->payload, "reroll", true);
        return ID_GET_DANGERS;
    }
    if (um_load_random(actor, HISTORY_ODDS) == 0)
        return ID_GET_PATH_HISTORY;
    size_t from = um_load_random(actor, self->known_count);
    size_t to = (from + 1 + um_load_random(actor, self->known_count - 1)) % self->known_count;
    grid_cell_put(turn->payload, "start", self->known[from]);
    grid_cell_put(turn->payload, "goal", self->known[to]);
    um_put_bool(turn->payload, "diagonal", um_load_random(actor, 2));
    um_put_bool(turn->payload, "trace", um_load_random(actor, TRACE_ODDS) == 0);
    um_put_bool(turn->payload, "avoidDangers",
                um_load_random(actor, AVOID_ODDS) == 0 && is_safe(self, self->known[from]) &&
                    is_safe(self, self->known[to]));
    return ID_FIND_PATH;
}

static void take_dangers(searcher *self, const um_load_answer *answer) {
    const um_value *dangers = um_get(answer->reply, "dangers");
    self->radius = um_load_int(answer, "radius");
    self->danger_count = um_count(dangers) < DANGERS_MAX ? um_count(dangers) : DANGERS_MAX;
    for (size_t i = 0; i < self->danger_count; i++)
        self->dangers[i] = cell_of(um_at(dangers, i));
    size_t place = self->known_count < KNOWN_CELLS_MAX
                       ? self->known_count++
                       : um_load_random(answer->actor, KNOWN_CELLS_MAX);
    self->known[place] = cell_of(um_get(answer->reply, "start"));
}

static bool is_same_cell(const um_value *first, const um_value *second) {
    return grid_cell_equal(cell_of(first), cell_of(second));
}

static um_load_verdict take_path(searcher *self, um_load_answer *answer) {
    const um_value *path = um_get(answer->reply, "path");
    if (!is_same_cell(um_at(path, 0), um_get(answer->payload, "start")) ||
        !is_same_cell(um_at(path, um_count(path) - 1), um_get(answer->payload, "goal")))
        return um_load_fault(answer, "bad_reply", "The path does not join the start to the goal");
    if (self->known_count < KNOWN_CELLS_MAX)
        self->known[self->known_count++] = cell_of(um_at(path, um_count(path) / 2));
    return UM_LOAD_AS_PLANNED;
}

static um_load_verdict take(um_load_answer *answer) {
    searcher *self = answer->actor->state;
    if (!answer->is_success)
        return um_load_is_refused(answer, "no_path search_too_large") ? UM_LOAD_AS_PLANNED
                                                                      : UM_LOAD_FAILED;
    if (answer->handler_id == ID_GET_DANGERS)
        take_dangers(self, answer);
    return answer->handler_id == ID_FIND_PATH ? take_path(self, answer) : UM_LOAD_AS_PLANNED;
}

static const um_load_handler handlers[] = {
    {.id = ID_FIND_PATH, "findPath"},
    {.id = ID_GET_DANGERS, "getDangers"},
    {.id = ID_GET_PATH_HISTORY, "getPathHistory"},
    {0},
};

const um_scenario paths_scenario = {
    .name = "paths",
    .is_mixed = true,
    .handlers = handlers,
    .state_size = sizeof(searcher),
    .next = next,
    .take = take,
};
