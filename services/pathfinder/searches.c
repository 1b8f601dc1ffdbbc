// The handlers that search.
#include "games/paths/finder.h"
#include "games/paths/maps/maps.h"
#include "games/paths/paths.h"
#include "service.h"
#include "umpire/codes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int64_t paths_client_work = PATHS_CLIENT_WORK_DEFAULT;

// What the searches of one request share: a map, the moves allowed, walls, and a limit on work.
typedef struct {
    const um_pack *pack;
    um_text name; // empty for a map that came with the request
    grid cells;
    search_map *sent; // made by the first fast search on such a map
    size_t work_left;
    bool diagonal, avoid_dangers;
    dangers zones;
    grid_cell *walls; // those of the payload, and the zones' cells
    size_t wall_count;
} terrain;

// A view is read-only, so the finder is behind a pointer.
typedef struct {
    finder *finder;
} finder_view;

static void *build_finder(const um_value *content) {
    (void)content;
    finder_view *view = um_memory_new(1, sizeof *view);
    view->finder = finder_new(PATHS_PREPARED_BYTES_MAX);
    return view;
}

static void destroy_finder(void *view) {
    finder_destroy(&((finder_view *)view)->finder);
    free(view);
}

static finder *finder_of(const terrain *self) {
    static const um_view view = {build_finder, destroy_finder};
    const finder_view *built = um_pack_view(self->pack, &view);
    return built->finder;
}

// --- Reading the payload. False means "return UM_STOP".

static const uint8_t *keep(um_call *call, const uint8_t *bytes, size_t size) {
    return bytes ? memcpy(um_alloc(call, size, 1), bytes, size) : NULL;
}

// Whatever reading took, such as an inflated layer, is freed before the search.
static bool read_sent_map(um_call *call, grid *out) {
    um_arena *memory = um_arena_new();
    um_problem why;
    bool is_read =
        maps_read_sent(memory, um_arg(call, "grid"), um_arg(call, "gridSettings"), out, &why);
    if (is_read) {
        out->open = keep(call, out->open, out->row_bytes * out->height);
        out->costs = keep(call, out->costs, (size_t)out->width * out->height);
    } else {
        um_fail(call, CODE_INVALID_MAP, "grid: %s", why.text);
    }
    um_arena_destroy(&memory);
    return is_read;
}

static bool read_map(um_call *call, terrain *out) {
    if (!um_arg(call, "grid") && !um_arg(call, "gridSettings")) {
        out->name = paths_map_asked(call);
        return paths_find_map(call, out->pack, out->name, &out->cells);
    }
    if (out->work_left > PATHS_SENT_WORK_MAX)
        out->work_left = PATHS_SENT_WORK_MAX;
    if (!um_arg(call, "grid"))
        um_fail(call, CODE_INVALID_PAYLOAD, "gridSettings needs a grid");
    else if (um_arg(call, "map"))
        um_fail(call, CODE_INVALID_PAYLOAD, "Name a map or send a grid, but not both");
    else
        return read_sent_map(call, &out->cells);
    return false;
}

static bool terrain_read_walls(um_call *call, terrain *self) {
    const um_value *listed = um_arg(call, "walls");
    size_t zone_cells = self->zones.count > 0 ? DANGERS_CELLS_MAX : 0;
    self->walls = um_alloc(call, um_count(listed) + zone_cells, sizeof *self->walls);
    self->wall_count = zone_cells > 0 ? dangers_list_cells(&self->zones, self->walls) : 0;
    for (size_t i = 0; i < um_count(listed); i++) {
        if (!grid_cell_read(um_at(listed, i), &self->walls[self->wall_count++])) {
            um_fail(call, CODE_INVALID_PAYLOAD, "walls[%zu] must be [x, y], two integers", i);
            return false;
        }
    }
    return true;
}

static bool terrain_read(um_call *call, terrain *out) {
    *out = (terrain){.pack = um_current_pack(call),
                     .work_left = (size_t)paths_client_work,
                     .diagonal = um_bool(um_arg(call, "diagonal"), false),
                     .avoid_dangers = um_bool(um_arg(call, "avoidDangers"), false)};
    if (!read_map(call, out))
        return false;
    bool has_zones = out->avoid_dangers && um_text_equal(out->name, um_text_of(PATHS_CITY));
    if (has_zones)
        dangers_read(call, &out->cells, &out->zones);
    return terrain_read_walls(call, out);
}

static bool is_wall(const terrain *self, grid_cell cell) {
    for (size_t i = 0; i < self->wall_count; i++) {
        if (grid_cell_equal(self->walls[i], cell))
            return true;
    }
    return !grid_is_open(&self->cells, cell.x, cell.y);
}

// Reads the "start" or "goal" of `query`. Returns NULL if a path may end there, or else a code.
static const char *terrain_check_end(const terrain *self, const um_value *query, const char *name,
                                     grid_cell *out, um_problem *why) {
    const grid *map = &self->cells;
    if (!grid_cell_read(um_get(query, name), out) || !grid_contains(map, out->x, out->y)) {
        um_problem_describe(why, "The %s is outside the map, which runs from [0, 0] to [%d, %d]",
                            name, map->width - 1, map->height - 1);
        return CODE_OUTSIDE_MAP;
    }
    if (dangers_cover(&self->zones, *out)) {
        um_problem_describe(why, "The %s [%d, %d] is in a danger zone", name, out->x, out->y);
        return CODE_IN_DANGER;
    }
    if (is_wall(self, *out)) {
        um_problem_describe(why, "The %s [%d, %d] is a wall", name, out->x, out->y);
        return CODE_CELL_BLOCKED;
    }
    return NULL;
}

static astar_query terrain_query(const terrain *self, grid_cell start, grid_cell goal) {
    return (astar_query){.map = &self->cells,
                         .start = start,
                         .goal = goal,
                         .diagonal = self->diagonal,
                         .walls = self->walls,
                         .wall_count = self->wall_count};
}

static void terrain_put_dangers(um_writer *out, const terrain *self) {
    if (self->avoid_dangers)
        dangers_put_centres(out, &self->zones);
}

// --- Paths

typedef struct {
    terrain ground;
    bool turns_only, traced, nearest;
    size_t cells_listed;
    grid_cell goal;    // as asked; with `nearest`, the query's is where the path ends
    astar_query query; // the latest, and what it found
    astar_result found;
} path_request;

static void put_cells(um_writer *out, const char *key, const grid_cell *cells, size_t count) {
    um_open_array(out, key);
    for (size_t i = 0; i < count; i++)
        grid_cell_put(out, NULL, cells[i]);
    um_close(out);
}

static void put_trace(um_writer *out, const astar_query *query, size_t steps) {
    um_open_array(out, "trace");
    for (size_t i = 0; i < steps && i < query->trace_capacity; i++) {
        const astar_step *step = &query->trace[i];
        um_open_map(out, NULL);
        grid_cell_put(out, "current", step->current);
        um_put_number(out, "cost", step->cost);
        um_put_number(out, "estimate", step->estimate);
        put_cells(out, "opened", step->opened, step->opened_count);
        put_cells(out, "closed", &step->current, 1);
        um_close(out);
    }
    um_close(out);
    um_put_bool(out, "traceTruncated", steps > query->trace_capacity);
}

static void add_trace(um_call *call, astar_query *query) {
    size_t cells = (size_t)query->map->width * query->map->height;
    query->trace_capacity = cells < PATHS_TRACE_STEPS_MAX ? cells : PATHS_TRACE_STEPS_MAX;
    query->trace = um_alloc(call, query->trace_capacity, sizeof *query->trace);
}

static bool is_listed(const path_request *self, size_t index) {
    if (!self->turns_only || index == 0 || index + 1 == self->found.path_count)
        return true;
    const grid_cell *at = &self->found.path[index];
    return at[-1].x + at[1].x != 2 * at->x || at[-1].y + at[1].y != 2 * at->y;
}

// Returns NULL after adding to `out`, or else a code.
static const char *put_path(path_request *self, um_writer *out, um_problem *why) {
    size_t count = 0;
    for (size_t i = 0; i < self->found.path_count; i++)
        count += is_listed(self, i);
    if (count > PATHS_REPLY_CELLS_MAX - self->cells_listed) {
        um_problem_describe(why, "A path of %zu cells would take the reply past its limit of %d",
                            count, PATHS_REPLY_CELLS_MAX);
        return CODE_SEARCH_TOO_LARGE;
    }
    self->cells_listed += count;
    um_open_array(out, "path");
    for (size_t i = 0; i < self->found.path_count; i++) {
        if (is_listed(self, i))
            grid_cell_put(out, NULL, self->found.path[i]);
    }
    um_close(out);
    um_put_number(out, "length", self->found.length);
    if (self->nearest && self->found.path_count > 0) {
        grid_cell_put(out, "end", self->query.goal);
        um_put_bool(out, "reached", grid_cell_equal(self->query.goal, self->goal));
    }
    return NULL;
}

// Returns NULL when there is a path, or else a code.
static const char *search_between(um_call *call, path_request *self, const um_value *ends,
                                  um_problem *why) {
    grid_cell start, goal;
    const char *code = terrain_check_end(&self->ground, ends, "start", &start, why);
    if (code)
        return code;
    code = terrain_check_end(&self->ground, ends, "goal", &goal, why);
    if (code && (!self->nearest || strcmp(code, CODE_OUTSIDE_MAP) == 0))
        return code;
    self->goal = goal;
    self->query = terrain_query(&self->ground, start, goal);
    if (self->traced)
        add_trace(call, &self->query);
    terrain *ground = &self->ground;
    search_map **own = ground->name.size ? NULL : &ground->sent;
    self->found =
        self->nearest
            ? finder_find_nearest(finder_of(ground), &self->query, own, &ground->work_left)
            : finder_find(finder_of(ground), &self->query, own, &ground->work_left);
    if (self->found.outcome == ASTAR_GAVE_UP) {
        um_problem_describe(why,
                            "The request reached its limit on searching before the goal was found");
        return CODE_SEARCH_TOO_LARGE;
    }
    if (self->found.outcome == ASTAR_NO_PATH) {
        um_problem_describe(why, "There is no path from [%d, %d] to [%d, %d]%s", start.x, start.y,
                            goal.x, goal.y,
                            self->ground.zones.count > 0 ? " that avoids the danger zones" : "");
        return CODE_NO_PATH;
    }
    return NULL;
}

static const char *answer(um_call *call, path_request *self, const um_value *ends,
                          um_problem *why) {
    const char *code = search_between(call, self, ends, why);
    return code ? code : put_path(self, um_reply(call), why);
}

// An entry must be enough to repeat its search, and has no room for a grid or walls.
static void remember(um_call *call, const path_request *self) {
    if (um_arg(call, "grid") || um_count(um_arg(call, "walls")) > 0)
        return;
    history_search asked = {self->ground.name, self->query.start, self->query.goal,
                            self->ground.diagonal, self->ground.avoid_dangers};
    history_record(call, &asked, self->found.length);
}

um_status paths_find(um_call *call) {
    path_request self = {.turns_only = um_bool(um_arg(call, "turnsOnly"), false),
                         .traced = um_bool(um_arg(call, "trace"), false),
                         .nearest = um_bool(um_arg(call, "nearest"), false)};
    if (!terrain_read(call, &self.ground))
        return UM_STOP;
    um_problem why;
    const char *code = answer(call, &self, um_payload(call), &why);
    search_map_destroy(&self.ground.sent);
    if (code)
        return um_fail(call, code, "%s", why.text);
    terrain_put_dangers(um_reply(call), &self.ground);
    if (self.traced)
        put_trace(um_reply(call), &self.query, self.found.steps);
    remember(call, &self);
    return UM_OK;
}

static bool is_cell(const um_value *value) {
    return um_type_of(value) == UM_ARRAY && um_count(value) == 2 && um_is_int(um_at(value, 0)) &&
           um_is_int(um_at(value, 1));
}

// As the gateway rewords a refusal: by its message, or else by its code.
static um_text wording_of(const um_call *call, const char *code, const char *message) {
    um_text by_message = um_wording(call, message), by_code = um_wording(call, code);
    bool has_own = !um_text_equal(by_message, um_text_of(message));
    return has_own || um_text_equal(by_code, um_text_of(code)) ? by_message : by_code;
}

um_status paths_find_many(um_call *call) {
    const um_value *queries = um_arg(call, "queries");
    for (size_t i = 0; i < um_count(queries); i++) {
        const um_value *ends = um_at(queries, i);
        if (!is_cell(um_get(ends, "start")) || !is_cell(um_get(ends, "goal")))
            return um_fail(call, CODE_INVALID_PAYLOAD,
                           "queries[%zu] needs a start and a goal, each [x, y], two integers", i);
    }
    path_request self = {.turns_only = um_bool(um_arg(call, "turnsOnly"), false),
                         .nearest = um_bool(um_arg(call, "nearest"), false)};
    if (!terrain_read(call, &self.ground))
        return UM_STOP;
    um_writer *reply = um_reply(call);
    um_open_array(reply, "results");
    for (size_t i = 0; i < um_count(queries); i++) {
        um_problem why;
        um_open_map(reply, NULL);
        const char *code = answer(call, &self, um_at(queries, i), &why);
        if (code) {
            um_put_string(reply, "code", code);
            um_put_text(reply, "message", wording_of(call, code, why.text));
        }
        um_close(reply);
    }
    um_close(reply);
    search_map_destroy(&self.ground.sent);
    terrain_put_dangers(reply, &self.ground);
    return UM_OK;
}

um_status paths_answer_route(um_call *call) {
    path_request self = {.nearest = um_bool(um_arg(call, "nearest"), false)};
    terrain *map = &self.ground;
    map->name = um_string(um_arg(call, "map"));
    map->work_left = SEARCH_WORK_MAX;
    map->pack = um_pack_named(call, um_string(um_arg(call, "pack")));
    if (!map->pack || !paths_find_map(call, map->pack, map->name, &map->cells) ||
        !terrain_read_walls(call, &self.ground))
        return UM_STOP;
    um_problem why;
    const char *code = search_between(call, &self, um_payload(call), &why);
    if (code && strcmp(code, CODE_NO_PATH) != 0 && strcmp(code, CODE_CELL_BLOCKED) != 0)
        return um_fail(call, code, "%s", why.text);
    um_put_bool(um_reply(call), "found", !code);
    if (!code)
        finder_straighten(finder_of(map), call, &self.query, &self.found);
    code = put_path(&self, um_reply(call), &why);
    return code ? um_fail(call, code, "%s", why.text) : UM_OK;
}

// --- The distance from every cell to one goal, and the way to step: one search for a crowd

typedef struct {
    grid_cell origin; // the top left cell
    int32_t width, height;
    double range;
    double *distances;
    char *directions; // zero where the goal is out of reach
} field;

static int32_t clamp(int64_t number, int32_t side) {
    return (int32_t)(number < 0 ? 0 : number > side ? side : number);
}

// No step costs less than 1, so a path within the range stays within the square.
static field frame(const grid *map, grid_cell goal, const um_value *range) {
    int64_t reach = um_int(range, GRID_SIDE_MAX);
    grid_cell origin = {clamp(goal.x - reach, map->width), clamp(goal.y - reach, map->height)};
    return (field){.origin = origin,
                   .width = clamp(goal.x + reach + 1, map->width) - origin.x,
                   .height = clamp(goal.y + reach + 1, map->height) - origin.y,
                   .range = um_number(range, INFINITY)};
}

static bool note_way(void *context, const astar_way *way) {
    static const char KEYPAD[3][4] = {"789", "456", "123"};
    field *self = context;
    if (way->length > self->range)
        return false;
    size_t index =
        (size_t)(way->cell.y - self->origin.y) * self->width + (way->cell.x - self->origin.x);
    self->distances[index] = way->length;
    self->directions[index] = KEYPAD[way->next.y - way->cell.y + 1][way->next.x - way->cell.x + 1];
    return true;
}

static void put_distances(um_writer *out, const field *self) {
    um_open_array(out, "distances");
    for (size_t y = 0, index = 0; y < (size_t)self->height; y++) {
        um_open_array(out, NULL);
        for (int32_t x = 0; x < self->width; x++, index++) {
            if (self->directions[index])
                um_put_number(out, NULL, round(self->distances[index] * 1000) / 1000);
            else
                um_put_nil(out, NULL);
        }
        um_close(out);
    }
    um_close(out);
}

static void put_directions(um_writer *out, const field *self) {
    char row[GRID_SIDE_MAX];
    um_open_array(out, "directions");
    for (size_t y = 0, index = 0; y < (size_t)self->height; y++) {
        for (int32_t x = 0; x < self->width; x++, index++)
            row[x] = (char)(self->directions[index] ? self->directions[index] : '0');
        um_put_text(out, NULL, (um_text){row, (size_t)self->width});
    }
    um_close(out);
}

um_status paths_get_field(um_call *call) {
    terrain ground;
    grid_cell goal;
    if (!terrain_read(call, &ground))
        return UM_STOP;
    um_problem why;
    const char *code = terrain_check_end(&ground, um_payload(call), "goal", &goal, &why);
    if (code)
        return um_fail(call, code, "%s", why.text);
    field found = frame(&ground.cells, goal, um_arg(call, "range"));
    size_t cells = (size_t)found.width * found.height;
    if (cells > PATHS_FIELD_CELLS_MAX)
        return um_fail(call, CODE_SEARCH_TOO_LARGE,
                       "A field of %d by %d is over the limit of %d cells. Give a %srange",
                       found.width, found.height, PATHS_FIELD_CELLS_MAX,
                       um_arg(call, "range") ? "smaller " : "");
    found.distances = um_alloc(call, cells, sizeof *found.distances);
    found.directions = um_alloc(call, cells, 1);
    astar_query query = terrain_query(&ground, goal, goal);
    astar_flood(finder_astar(finder_of(&ground)), &query, note_way, &found);

    um_writer *reply = um_reply(call);
    grid_cell_put(reply, "origin", found.origin);
    um_put_int(reply, "width", found.width);
    um_put_int(reply, "height", found.height);
    put_distances(reply, &found);
    put_directions(reply, &found);
    terrain_put_dangers(reply, &ground);
    return UM_OK;
}
