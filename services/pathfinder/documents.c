// What the pathfinder keeps for a player: danger zones, and the latest searches.
#include "games/paths/paths.h"
#include "service.h"

#include <stdlib.h>

// The draws run out only on a city that is hardly larger than one zone.
enum { DANGERS_FORMAT = 1, CENTRE_DRAWS_MAX = 1024 };

void dangers_read(um_call *call, const grid *city, dangers *out) {
    um_document stored = um_read(call, DANGERS_DOCUMENT);
    const um_value *centres = um_get(stored.value, "dangers");
    *out = (dangers){.count = um_count(centres)};
    bool fits = out->count <= DANGERS_MAX &&
                grid_cell_read(um_get(stored.value, "start"), &out->start) &&
                grid_is_open(city, out->start.x, out->start.y);
    for (size_t i = 0; fits && i < out->count; i++) {
        grid_cell *centre = &out->centres[i];
        fits =
            grid_cell_read(um_at(centres, i), centre) && grid_contains(city, centre->x, centre->y);
    }
    if (!fits)
        *out = (dangers){0};
}

static bool zone_covers(grid_cell centre, grid_cell cell) {
    return abs(cell.x - centre.x) <= DANGER_RADIUS && abs(cell.y - centre.y) <= DANGER_RADIUS;
}

bool dangers_cover(const dangers *self, grid_cell cell) {
    for (size_t i = 0; i < self->count; i++) {
        if (zone_covers(self->centres[i], cell))
            return true;
    }
    return false;
}

size_t dangers_list_cells(const dangers *self, grid_cell out[DANGERS_CELLS_MAX]) {
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++) {
        for (int32_t down = -DANGER_RADIUS; down <= DANGER_RADIUS; down++) {
            for (int32_t across = -DANGER_RADIUS; across <= DANGER_RADIUS; across++)
                out[count++] = (grid_cell){self->centres[i].x + across, self->centres[i].y + down};
        }
    }
    return count;
}

void dangers_put_centres(um_writer *out, const dangers *self) {
    um_open_array(out, "dangers");
    for (size_t i = 0; i < self->count; i++)
        grid_cell_put(out, NULL, self->centres[i]);
    um_close(out);
}

static void put_dangers(um_writer *out, const dangers *self) {
    dangers_put_centres(out, self);
    grid_cell_put(out, "start", self->start);
}

static bool is_centre(const dangers *self, grid_cell cell) {
    for (size_t i = 0; i < self->count; i++) {
        if (grid_cell_equal(self->centres[i], cell))
            return true;
    }
    return false;
}

// The start is drawn first and the zones around it, so that they can never cover every street.
static bool roll(um_call *call, const grid *city, dangers *out) {
    uint32_t open_cells = grid_count_open(city);
    if (open_cells == 0)
        return false;
    *out = (dangers){.start = grid_open_cell_at(city, um_random(call, open_cells))};
    size_t wanted = DANGERS_MIN + um_random(call, DANGERS_MAX - DANGERS_MIN + 1);
    for (size_t draw = 0; draw < CENTRE_DRAWS_MAX && out->count < wanted; draw++) {
        int32_t index = (int32_t)um_random(call, city->width * city->height);
        grid_cell centre = {index % city->width, index / city->width};
        if (!zone_covers(centre, out->start) && !is_centre(out, centre))
            out->centres[out->count++] = centre;
    }
    return out->count >= DANGERS_MIN;
}

um_status dangers_get(um_call *call) {
    grid city;
    dangers zones;
    if (!paths_find_map(call, um_current_pack(call), um_text_of(PATHS_CITY), &city))
        return UM_STOP;
    dangers_read(call, &city, &zones);
    if (zones.count == 0 || um_bool(um_arg(call, "reroll"), false)) {
        if (!roll(call, &city, &zones))
            return um_fail(call, CODE_MAP_TOO_SMALL,
                           "The city has no room for %d danger zones and a start outside them",
                           DANGERS_MIN);
        put_dangers(um_write(call, DANGERS_DOCUMENT, DANGERS_FORMAT, NULL), &zones);
    }
    um_writer *reply = um_reply(call);
    um_put_string(reply, "map", PATHS_CITY);
    um_put_int(reply, "width", city.width);
    um_put_int(reply, "height", city.height);
    um_put_int(reply, "radius", DANGER_RADIUS);
    put_dangers(reply, &zones);
    return UM_OK;
}

// --- History

enum { HISTORY_FORMAT = 1 };

static const um_value *read_searches(um_call *call) {
    return um_get(um_read(call, HISTORY_DOCUMENT).value, "searches");
}

static bool is_cell(const um_value *value, grid_cell cell) {
    grid_cell stored;
    return grid_cell_read(value, &stored) && grid_cell_equal(stored, cell);
}

static bool is_same_search(const um_value *entry, const history_search *search) {
    return um_text_equal(um_string(um_get(entry, "map")), search->map) &&
           is_cell(um_get(entry, "start"), search->start) &&
           is_cell(um_get(entry, "goal"), search->goal) &&
           um_bool(um_get(entry, "diagonal"), false) == search->diagonal &&
           um_bool(um_get(entry, "avoidDangers"), false) == search->avoid_dangers;
}

void history_record(um_call *call, const history_search *search, double length) {
    if (!um_signed_in(call))
        return;
    const um_value *earlier = read_searches(call);
    um_writer *out = um_write(call, HISTORY_DOCUMENT, HISTORY_FORMAT, NULL);
    um_open_array(out, "searches");
    um_open_map(out, NULL);
    um_put_text(out, "map", search->map);
    grid_cell_put(out, "start", search->start);
    grid_cell_put(out, "goal", search->goal);
    um_put_bool(out, "diagonal", search->diagonal);
    um_put_bool(out, "avoidDangers", search->avoid_dangers);
    um_put_number(out, "length", length);
    um_put_int(out, "searchedAt", um_now(call));
    um_close(out);
    for (size_t i = 0, kept = 1; i < um_count(earlier) && kept < HISTORY_SEARCHES_MAX; i++) {
        if (is_same_search(um_at(earlier, i), search))
            continue;
        um_put_value(out, NULL, um_at(earlier, i));
        kept++;
    }
    um_close(out);
}

um_status history_get(um_call *call) {
    const um_value *searches = um_signed_in(call) ? read_searches(call) : NULL;
    um_writer *reply = um_reply(call);
    um_open_array(reply, "history");
    for (size_t i = 0; i < um_count(searches); i++)
        um_put_value(reply, NULL, um_at(searches, i));
    um_close(reply);
    return UM_OK;
}
