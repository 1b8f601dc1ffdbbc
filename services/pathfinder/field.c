#include "services/pathfinder/field.h"

#include "proto/codes/routes.h"
#include "services/pathfinder/terrain.h"

#include <math.h>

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

um_status field_get(um_call *call) {
    terrain ground;
    grid_cell goal;
    if (!terrain_read(call, &ground) || !terrain_read_end(call, &ground, "goal", &goal))
        return UM_STOP;
    field found = frame(&ground.map.cells, goal, um_arg(call, "range"));
    size_t cells = (size_t)found.width * found.height;
    if (cells > FIELD_CELLS_MAX)
        return um_fail(call, CODE_SEARCH_TOO_LARGE,
                       "A field of %d by %d is over the limit of %d cells. Give a %srange",
                       found.width, found.height, FIELD_CELLS_MAX,
                       um_arg(call, "range") ? "smaller " : "");
    found.distances = um_alloc(call, cells, sizeof *found.distances);
    found.directions = um_alloc(call, cells, 1);
    astar_query query = terrain_query(&ground, goal, goal);
    astar_flood(atlas_astar(&ground.map), &query, note_way, &found);

    um_writer *reply = um_reply(call);
    grid_cell_put(reply, "origin", found.origin);
    um_put_int(reply, "width", found.width);
    um_put_int(reply, "height", found.height);
    put_distances(reply, &found);
    put_directions(reply, &found);
    terrain_put_dangers(reply, &ground);
    return UM_OK;
}
