// `paths` searches the city. No reply shows the map, so a player searches between cells that it
// knows to be open: the starts that getDangers gave it, and cells of the paths that it has found.
#include "scenario.h"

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
    load_cell known[KNOWN_CELLS_MAX], dangers[DANGERS_MAX];
    size_t known_count, danger_count;
    int64_t radius;
} wanderer;

static load_cell cell_of(const um_value *pair) {
    return (load_cell){(int32_t)um_int(um_at(pair, 0), -1), (int32_t)um_int(um_at(pair, 1), -1)};
}

static void put_cell(um_writer *out, const char *key, load_cell cell) {
    um_open_array(out, key);
    um_put_int(out, NULL, cell.x);
    um_put_int(out, NULL, cell.y);
    um_close(out);
}

static bool is_safe(const wanderer *self, load_cell cell) {
    for (size_t i = 0; i < self->danger_count; i++) {
        if (llabs((int64_t)cell.x - self->dangers[i].x) <= self->radius &&
            llabs((int64_t)cell.y - self->dangers[i].y) <= self->radius)
            return false;
    }
    return true;
}

static int64_t next(scenario_turn *turn) {
    scenario_actor *actor = turn->actor;
    const wanderer *self = actor->state;
    if (self->known_count < ROLLS_AT_FIRST || scenario_random(actor, REROLL_ODDS) == 0) {
        um_put_bool(turn->payload, "reroll", true);
        return HANDLER_GET_DANGERS;
    }
    if (scenario_random(actor, HISTORY_ODDS) == 0)
        return HANDLER_GET_PATH_HISTORY;
    size_t from = scenario_random(actor, self->known_count);
    size_t to = (from + 1 + scenario_random(actor, self->known_count - 1)) % self->known_count;
    put_cell(turn->payload, "start", self->known[from]);
    put_cell(turn->payload, "goal", self->known[to]);
    um_put_bool(turn->payload, "diagonal", scenario_random(actor, 2));
    um_put_bool(turn->payload, "trace", scenario_random(actor, TRACE_ODDS) == 0);
    um_put_bool(turn->payload, "avoidDangers",
                scenario_random(actor, AVOID_ODDS) == 0 && is_safe(self, self->known[from]) &&
                    is_safe(self, self->known[to]));
    return HANDLER_FIND_PATH;
}

static void take_dangers(wanderer *self, const scenario_answer *answer) {
    const um_value *dangers = um_get(answer->reply, "dangers");
    self->radius = scenario_int(answer, "radius");
    self->danger_count = um_count(dangers) < DANGERS_MAX ? um_count(dangers) : DANGERS_MAX;
    for (size_t i = 0; i < self->danger_count; i++)
        self->dangers[i] = cell_of(um_at(dangers, i));
    size_t place = self->known_count < KNOWN_CELLS_MAX
                       ? self->known_count++
                       : scenario_random(answer->actor, KNOWN_CELLS_MAX);
    self->known[place] = cell_of(um_get(answer->reply, "start"));
}

static bool is_same_cell(const um_value *first, const um_value *second) {
    load_cell a = cell_of(first), b = cell_of(second);
    return a.x == b.x && a.y == b.y;
}

static scenario_verdict take_path(wanderer *self, scenario_answer *answer) {
    const um_value *path = um_get(answer->reply, "path");
    if (!is_same_cell(um_at(path, 0), um_get(answer->payload, "start")) ||
        !is_same_cell(um_at(path, um_count(path) - 1), um_get(answer->payload, "goal")))
        return scenario_fault(answer, "bad_reply", "The path does not join the start to the goal");
    if (self->known_count < KNOWN_CELLS_MAX)
        self->known[self->known_count++] = cell_of(um_at(path, um_count(path) / 2));
    return SCENARIO_AS_PLANNED;
}

static scenario_verdict take(scenario_answer *answer) {
    wanderer *self = answer->actor->state;
    if (!answer->is_success)
        return scenario_is_refused(answer, "no_path search_too_large") ? SCENARIO_AS_PLANNED
                                                                       : SCENARIO_FAILED;
    if (answer->handler_id == HANDLER_GET_DANGERS)
        take_dangers(self, answer);
    return answer->handler_id == HANDLER_FIND_PATH ? take_path(self, answer) : SCENARIO_AS_PLANNED;
}

const scenario scenario_paths = {
    .name = "paths", .state_size = sizeof(wanderer), .next = next, .take = take};
