#include "services/pathfinder/paths.h"

#include "proto/codes/core.h"
#include "proto/codes/routes.h"
#include "proto/limits.h"
#include "services/pathfinder/atlas.h"
#include "services/pathfinder/dangers.h"
#include "services/pathfinder/history.h"

// As msgpack, at most. A path has no more cells than its search had steps.
enum {
    PATH_BYTES_MAX = 7 * ASTAR_STEPS_MAX,
    TRACE_BYTES_MAX = 160 * PATHS_TRACE_STEPS_MAX,
};
_Static_assert(PATH_BYTES_MAX + TRACE_BYTES_MAX < LIMIT_REPLY_BYTES, "a path must fit in a reply");

// Reads "start" or "goal". False means "return UM_STOP", here and below.
static bool read_end(um_call *call, const char *name, const grid *map, grid_cell *out) {
    if (grid_cell_read(um_arg(call, name), out) && grid_contains(map, out->x, out->y))
        return true;
    um_fail(call, CODE_OUTSIDE_MAP, "The %s is outside the map, which runs from [0, 0] to [%d, %d]",
            name, map->width - 1, map->height - 1);
    return false;
}

static bool read_safe_end(um_call *call, const char *name, const grid *map, const dangers *zones,
                          grid_cell *out) {
    if (!read_end(call, name, map, out))
        return false;
    if (dangers_cover(zones, *out))
        um_fail(call, CODE_IN_DANGER, "The %s [%d, %d] is in a danger zone", name, out->x, out->y);
    else if (!grid_is_open(map, out->x, out->y))
        um_fail(call, CODE_CELL_BLOCKED, "The %s [%d, %d] is a wall", name, out->x, out->y);
    else
        return true;
    return false;
}

static bool read_search(um_call *call, history_search *asked, grid *map, dangers *zones) {
    um_text city = um_text_of(ATLAS_CITY);
    *asked = (history_search){
        .map = um_arg(call, "map") ? um_string(um_arg(call, "map")) : city,
        .diagonal = um_bool(um_arg(call, "diagonal"), false),
        .avoid_dangers = um_bool(um_arg(call, "avoidDangers"), false),
    };
    *zones = (dangers){0};
    if (!atlas_find_map(call, um_current_pack(call), asked->map, map))
        return false;
    if (asked->avoid_dangers && um_text_equal(asked->map, city) && !dangers_read(call, map, zones))
        return false;
    return read_safe_end(call, "start", map, zones, &asked->start) &&
           read_safe_end(call, "goal", map, zones, &asked->goal);
}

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

um_status paths_find(um_call *call) {
    history_search asked;
    grid map;
    dangers zones;
    if (!read_search(call, &asked, &map, &zones))
        return UM_STOP;
    grid_cell walls[DANGERS_CELLS_MAX];
    astar_query query = {.map = &map,
                         .start = asked.start,
                         .goal = asked.goal,
                         .diagonal = asked.diagonal,
                         .walls = walls,
                         .wall_count = dangers_list_cells(&zones, walls)};
    if (um_bool(um_arg(call, "trace"), false))
        add_trace(call, &query);

    astar_result found;
    if (!atlas_search(call, um_current_pack(call), &query, &found))
        return UM_STOP;
    if (found.outcome == ASTAR_NO_PATH)
        return um_fail(call, CODE_NO_PATH, "There is no path from [%d, %d] to [%d, %d]%s",
                       asked.start.x, asked.start.y, asked.goal.x, asked.goal.y,
                       zones.count > 0 ? " that avoids the danger zones" : "");

    um_writer *reply = um_reply(call);
    put_cells(reply, "path", found.path, found.path_count);
    um_put_number(reply, "length", found.length);
    if (asked.avoid_dangers)
        dangers_put_centres(reply, &zones);
    if (query.trace)
        put_trace(reply, &query, found.steps);
    return history_record(call, &asked, found.length);
}

static bool read_walls(um_call *call, astar_query *query) {
    const um_value *listed = um_arg(call, "walls");
    grid_cell *walls = um_alloc(call, um_count(listed), sizeof *walls);
    for (size_t i = 0; i < um_count(listed); i++) {
        if (!grid_cell_read(um_at(listed, i), &walls[i])) {
            um_fail(call, CODE_INVALID_PAYLOAD, "walls[%zu] must be [x, y], two integers", i);
            return false;
        }
    }
    query->walls = walls;
    query->wall_count = um_count(listed);
    return true;
}

um_status paths_answer_route(um_call *call) {
    const um_pack *pack = um_pack_named(call, um_string(um_arg(call, "pack")));
    grid map;
    astar_query query = {.map = &map};
    astar_result found;
    if (!pack || !atlas_find_map(call, pack, um_string(um_arg(call, "map")), &map) ||
        !read_end(call, "start", &map, &query.start) ||
        !read_end(call, "goal", &map, &query.goal) || !read_walls(call, &query) ||
        !atlas_search(call, pack, &query, &found))
        return UM_STOP;
    um_writer *reply = um_reply(call);
    um_put_bool(reply, "found", found.outcome == ASTAR_FOUND);
    put_cells(reply, "path", found.path, found.path_count);
    return UM_OK;
}
