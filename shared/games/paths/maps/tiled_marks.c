#include "games/paths/maps/tiled_marks.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TILESET_KEYS_MAX = 128 };

// A tileset under its first id, or a tile that its tileset says something about.
typedef struct {
    int64_t id;
    maps_tile parts;
    bool is_solid; // by its class or its collision shapes
    bool fits_cell;
} tile_entry;

struct tiled_marks {
    const maps_job *job;
    maps_legend by_settings, by_properties;
    maps_canvas *canvas;
    um_buffer tilesets, tiles; // each in order of id
    um_buffer objects;         // those that are walls
    const um_value *wall_layers, *wall_properties, *wall_classes, *cost_properties;
    bool is_explicit; // the settings say what is a wall, so the usual names do not
    bool takes_shapes;
    bool has_wall_property, has_solid_tile;
    bool is_found[MAPS_TILED_NAMES_MAX]; // each of `wall_properties`
    bool is_class_found[MAPS_TILED_NAMES_MAX];
    maps_listing properties, classes, unread_tilesets, unread_templates;
    maps_listing unused_hints; // names that hint at walls, but do not count
    // Where some of a wall layer's objects are called walls, the others may be spawn points.
    bool names_wall_objects;
    maps_listing other_objects;
};

tiled_marks *tiled_marks_new(const maps_job *job, maps_canvas *canvas) {
    tiled_marks *self = um_memory_new(1, sizeof *self);
    self->job = job;
    self->canvas = canvas;
    return self;
}

void tiled_marks_destroy(tiled_marks **marks) {
    tiled_marks *self = *marks;
    if (!self)
        return;
    maps_legend_fini(&self->by_settings);
    maps_legend_fini(&self->by_properties);
    um_buffer_fini(&self->tilesets);
    um_buffer_fini(&self->tiles);
    um_buffer_fini(&self->objects);
    free(self);
    *marks = NULL;
}

// --- Layers and tiles

// Properties are a list of {name, value}, or before Tiled 1.2 an object.
static const um_value *property_at(const um_value *properties, size_t index, um_text *name) {
    const um_value *item = um_at(properties, index);
    bool is_old = um_type_of(properties) == UM_MAP;
    *name = is_old ? um_key_at(properties, index) : um_string(um_get(item, "name"));
    return is_old ? item : um_get(item, "value");
}

static bool is_true(const um_value *value) {
    return um_bool(value, false) || um_int(value, 0) != 0 ||
           maps_name_is_among(um_string(value), NAMES("true", "yes", "1"));
}

typedef enum { SAYS_NOTHING, SAYS_OPEN, SAYS_WALL } verdict;

static void note_hint(tiled_marks *self, um_text name) {
    if (!self->is_explicit && maps_name_hints_at_walls(name))
        maps_listing_add(&self->unused_hints, name);
}

static verdict judge_property(tiled_marks *self, um_text name, const um_value *value) {
    int index = maps_name_index(name, self->wall_properties);
    if (index >= 0)
        self->is_found[index] = true;
    if (self->is_explicit ? index >= 0 : maps_name_means_wall(name))
        return is_true(value) ? SAYS_WALL : SAYS_OPEN;
    if (!self->is_explicit && maps_name_is_among(name, NAMES("walkable", "passable")))
        return is_true(value) ? SAYS_OPEN : SAYS_WALL;
    if (is_true(value))
        note_hint(self, name);
    return SAYS_NOTHING;
}

static verdict judge_properties(tiled_marks *self, const um_value *properties) {
    verdict all = SAYS_NOTHING;
    for (size_t i = 0; i < um_count(properties); i++) {
        um_text name;
        const um_value *value = property_at(properties, i, &name);
        verdict each = judge_property(self, name, value);
        all = each > all ? each : all;
    }
    return all;
}

static bool is_wall_class(tiled_marks *self, um_text name) {
    int index = maps_name_index(name, self->wall_classes);
    if (index >= 0)
        self->is_class_found[index] = true;
    if (self->is_explicit ? index >= 0 : maps_name_means_wall(name))
        return true;
    note_hint(self, name);
    return false;
}

// A tile's or an object's. Only Tiled 1.9 wrote it as "class".
static bool has_wall_class(tiled_marks *self, maps_object owner) {
    um_text name = um_string(maps_object_get(owner, "class"));
    if (name.size == 0)
        name = um_string(maps_object_get(owner, "type"));
    if (name.size > 0)
        maps_listing_add(&self->classes, name);
    return is_wall_class(self, name);
}

static int compare_ids(const void *a, const void *b) {
    int64_t first = ((const tile_entry *)a)->id, second = ((const tile_entry *)b)->id;
    return (first > second) - (first < second);
}

static void sort_entries(um_buffer *entries) {
    if (entries->size > 0)
        qsort(entries->data, entries->size / sizeof(tile_entry), sizeof(tile_entry), compare_ids);
}

// The last whose id is not above this one, or NULL.
static const tile_entry *entry_up_to(const um_buffer *entries, int64_t id) {
    const tile_entry *all = (const void *)entries->data;
    size_t low = 0, high = entries->size / sizeof *all;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (all[middle].id <= id)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &all[low - 1] : NULL;
}

static const tile_entry *find_tile(const tiled_marks *self, int64_t id) {
    const tile_entry *found = entry_up_to(&self->tiles, id);
    return found && found->id == id ? found : NULL;
}

// MAPS_WALL, a cost, or MAPS_UNKNOWN. This comes before the tile's class and shapes.
static int meaning_of(const tiled_marks *self, int64_t id) {
    int cell = maps_legend_find(&self->by_settings, id);
    return cell == MAPS_UNKNOWN ? maps_legend_find(&self->by_properties, id) : cell;
}

static bool marks_cost(const tiled_marks *self, um_text name) {
    return self->cost_properties ? maps_name_index(name, self->cost_properties) >= 0
                                 : maps_name_is_among(name, NAMES("cost", "ge_cost"));
}

static bool read_tile(tiled_marks *self, int64_t first, int64_t id, const um_value *properties,
                      um_problem *why) {
    if (id < 0 || id > UINT32_MAX)
        return um_problem_set(why, "a tile's id must be a whole number from 0");
    bool is_wall = judge_properties(self, properties) == SAYS_WALL, has_cost = false;
    maps_symbol cost = 0;
    for (size_t i = 0; i < um_count(properties); i++) {
        um_text name;
        const um_value *value = property_at(properties, i, &name);
        maps_listing_add(&self->properties, name);
        if (marks_cost(self, name)) {
            has_cost = true;
            cost = maps_symbol_read(value, &cost) ? cost : 0;
        }
    }
    if (!is_wall && has_cost && (cost < 1 || cost > GRID_COST_MAX))
        return um_problem_set(
            why,
            "tile %" PRId64 ": its cost must be a whole number from 1 to %d; if it "
            "is not about terrain, give the map the setting \"costProperties\": []",
            id, GRID_COST_MAX);
    if (is_wall || has_cost)
        maps_legend_add(&self->by_properties, first + id, is_wall ? MAPS_WALL : (uint8_t)cost);
    self->has_wall_property |= is_wall;
    return true;
}

static void read_solidity(tiled_marks *self, const tile_entry *tileset, int64_t id,
                          const um_value *tile) {
    tile_entry entry = {.id = tileset->id + id,
                        .parts = {tileset->parts.tileset, tile, 0, maps_tile_has_shapes(tile)}};
    entry.is_solid = (has_wall_class(self, (maps_object){tile, NULL}) ||
                      (entry.parts.has_shapes && self->takes_shapes)) &&
                     judge_properties(self, um_get(tile, "properties")) != SAYS_OPEN;
    entry.fits_cell = !entry.parts.has_shapes || maps_tile_fits_cell(self->canvas, &entry.parts);
    self->has_solid_tile |= entry.is_solid;
    um_buffer_append(&self->tiles, &entry, sizeof entry);
}

static bool read_tileset(tiled_marks *self, const um_value *tileset, um_problem *why) {
    int64_t first = um_int(um_get(tileset, "firstgid"), 0);
    if (first < 1 || first > UINT32_MAX)
        return um_problem_set(why, "firstgid must be a whole number from 1");
    um_text source = um_string(um_get(tileset, "source"));
    if (source.size > 0) {
        if (!maps_job_load(self->job, source, &tileset, why))
            return false;
        if (!tileset)
            maps_listing_add(&self->unread_tilesets, source);
    }
    // Each of its tiles looks up some of its keys.
    if (um_count(tileset) + um_count(um_get(tileset, "tileoffset")) > TILESET_KEYS_MAX)
        return um_problem_set(why, "not a tileset: it has over %d fields", TILESET_KEYS_MAX);
    tile_entry entry = {.id = first, .parts.tileset = tileset};
    um_buffer_append(&self->tilesets, &entry, sizeof entry);
    // Before Tiled 1.2 they were an object, with the ids as keys.
    const um_value *tiles = um_get(tileset, "tiles");
    for (size_t i = 0; i < um_count(tiles); i++) {
        const um_value *tile = um_at(tiles, i);
        maps_symbol id = um_int(um_get(tile, "id"), -1);
        if (um_type_of(tiles) == UM_MAP && !maps_symbol_parse(um_key_at(tiles, i), &id))
            id = -1;
        if (!read_tile(self, first, id, um_get(tile, "properties"), why))
            return false;
        read_solidity(self, &entry, id, tile);
    }
    const um_value *old_tiles = um_get(tileset, "tileproperties");
    for (size_t i = 0; i < um_count(old_tiles); i++) {
        maps_symbol id;
        bool has_id = maps_symbol_parse(um_key_at(old_tiles, i), &id);
        if (!read_tile(self, first, has_id ? id : -1, um_at(old_tiles, i), why))
            return false;
    }
    return true;
}

static bool read_tilesets(tiled_marks *self, const um_value *tilesets, um_problem *why) {
    for (size_t i = 0; i < um_count(tilesets); i++) {
        if (!read_tileset(self, um_at(tilesets, i), why))
            return um_problem_set(why, "tileset %zu: %s", i + 1, why->text);
    }
    sort_entries(&self->tilesets);
    sort_entries(&self->tiles);
    return maps_legend_seal(&self->by_properties, why) ||
           um_problem_set(why, "the tilesets overlap: tile %s", why->text);
}

// Returns whether there are any. A group passes it on to all that it holds.
static bool mark_layers(tiled_marks *self, tiled_layer *layers, size_t count,
                        const char *const *usual) {
    size_t marked_end = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_named = self->is_explicit ? maps_name_index(layers[i].name, self->wall_layers) >= 0
                                          : maps_name_is_among(layers[i].name, usual);
        bool has_property =
            judge_properties(self, um_get(layers[i].value, "properties")) == SAYS_WALL;
        bool has_class = is_wall_class(self, um_string(um_get(layers[i].value, "class")));
        if ((is_named || has_property || has_class) && layers[i].end > marked_end)
            marked_end = layers[i].end;
        layers[i].is_wall = i < marked_end;
    }
    return marked_end > 0;
}

// --- Objects

// A template numbers tiles by a tileset of its own, which the map also has, under another first id.
static bool renumber(const tiled_marks *self, um_text source, const um_value *template,
                     uint32_t *gid, um_problem *why) {
    const um_value *named = um_get(template, "tileset"), *tileset;
    um_text relative = um_string(um_get(named, "source"));
    const char *slash = memrchr(source.data, '/', source.size);
    um_buffer path = {0};
    um_buffer_printf(&path, "%.*s%.*s", slash ? (int)(slash + 1 - source.data) : 0, source.data,
                     UM_PRINT(relative));
    bool ok = maps_job_load(self->job, um_buffer_text(&path), &tileset, why);
    um_buffer_fini(&path);
    const tile_entry *all = (const void *)self->tilesets.data;
    uint32_t id = (*gid & TILE_ID_MASK) - (uint32_t)um_int(um_get(named, "firstgid"), 1);
    *gid |= TILE_ID_MASK; // a tile of which nothing is known
    for (size_t i = 0; ok && tileset && i < self->tilesets.size / sizeof *all; i++) {
        if (all[i].parts.tileset == tileset)
            *gid = (*gid & ~(uint32_t)TILE_ID_MASK) | (((uint32_t)all[i].id + id) & TILE_ID_MASK);
    }
    return ok;
}

typedef struct {
    maps_object object;
    maps_tile tile; // its `gid` is 0 unless this is a tile object
    maps_point offset;
} wall_object;

static bool read_object(tiled_marks *self, const tiled_layer *layer, wall_object *out,
                        um_problem *why) {
    const um_value *template = NULL;
    um_text source = um_string(um_get(out->object.own, "template"));
    if (source.size > 0 && !maps_job_load(self->job, source, &template, why))
        return false;
    if (source.size > 0 && !template && layer->is_wall)
        return um_problem_set(why,
                              "its template \"%.*s\" is not there: add it, or export the map with "
                              "\"Detach templates\"",
                              MAPS_PRINT(source));
    if (source.size > 0 && !template)
        maps_listing_add(&self->unread_templates, source);
    out->object.inherited = um_get(template, "object");
    uint32_t gid = (uint32_t)um_int(maps_object_get(out->object, "gid"), 0);
    if (gid && !um_get(out->object.own, "gid") && !renumber(self, source, template, &gid, why))
        return false;
    const tile_entry *entry = find_tile(self, gid & TILE_ID_MASK);
    if (!entry)
        entry = entry_up_to(&self->tilesets, gid & TILE_ID_MASK);
    if (entry)
        out->tile = entry->parts;
    out->tile.gid = gid;
    return true;
}

// Its own properties come first, then its template's, then all else.
static bool is_wall_object(tiled_marks *self, const tiled_layer *layer, const wall_object *found) {
    maps_object object = found->object;
    if (!found->tile.gid && !maps_object_is_shape(object))
        return false;
    bool has_class = has_wall_class(self, object);
    verdict said = judge_properties(self, um_get(object.own, "properties"));
    if (said == SAYS_NOTHING)
        said = judge_properties(self, um_get(object.inherited, "properties"));
    if (said != SAYS_NOTHING)
        return said == SAYS_WALL;
    um_text name = um_string(maps_object_get(object, "name"));
    bool is_named = has_class || is_wall_class(self, name);
    if (layer->is_wall && is_named)
        self->names_wall_objects = true;
    else if (layer->is_wall && name.size > 0)
        maps_listing_add(&self->other_objects, name);
    if (layer->is_wall || is_named)
        return true;
    int64_t id = found->tile.gid & TILE_ID_MASK;
    const tile_entry *tile = find_tile(self, id);
    int cell = meaning_of(self, id);
    return id > 0 && (cell == MAPS_WALL || (cell == MAPS_UNKNOWN && tile && tile->is_solid));
}

static bool blame_object(const um_value *object, um_problem *why) {
    return um_problem_set(why, "object %" PRId64 ": %s", um_int(um_get(object, "id"), 0),
                          why->text);
}

static bool find_wall_objects(tiled_marks *self, const tiled_layer *layers, size_t count,
                              um_problem *why) {
    for (size_t at = 0; at < count; at++) {
        const um_value *objects = um_get(layers[at].value, "objects");
        for (size_t i = 0; i < um_count(objects); i++) {
            wall_object found = {.object.own = um_at(objects, i), .offset = layers[at].offset};
            if (!read_object(self, &layers[at], &found, why))
                return blame_object(found.object.own, why);
            if (is_wall_object(self, &layers[at], &found))
                um_buffer_append(&self->objects, &found, sizeof found);
        }
    }
    return true;
}

// --- The choice of walls

static bool check_settings_are_met(const tiled_marks *self, const tiled_layer *layers, size_t count,
                                   um_problem *why) {
    for (size_t i = 0; i < um_count(self->wall_layers); i++) {
        um_text name = um_string(um_at(self->wall_layers, i));
        size_t at = 0;
        while (at < count && !um_text_equal(layers[at].name, name))
            at++;
        if (at == count)
            return um_problem_set(why, "settings: there is no layer \"%.*s\"", MAPS_PRINT(name));
    }
    for (size_t i = 0; i < um_count(self->wall_properties); i++) {
        um_text name = um_string(um_at(self->wall_properties, i));
        if (!self->is_found[maps_name_index(name, self->wall_properties)])
            return um_problem_set(why, "settings: nothing has the property \"%.*s\"",
                                  MAPS_PRINT(name));
    }
    for (size_t i = 0; i < um_count(self->wall_classes); i++) {
        um_text name = um_string(um_at(self->wall_classes, i));
        if (!self->is_class_found[maps_name_index(name, self->wall_classes)])
            return um_problem_set(why, "settings: nothing has the class \"%.*s\"",
                                  MAPS_PRINT(name));
    }
    return true;
}

static bool choose_walls(tiled_marks *self, tiled_layer *layers, size_t count, um_problem *why) {
    bool has_layer = mark_layers(self, layers, count, MAPS_USUAL_MARKS);
    bool needs_tilesets = um_count(self->wall_properties) + um_count(self->cost_properties) > 0 ||
                          (!self->is_explicit && !has_layer && self->has_wall_property);
    // A layer named "walls" is often mere scenery, so it counts only when no other does.
    if (!has_layer && !self->has_wall_property)
        has_layer = mark_layers(self, layers, count, MAPS_WALL_WORDS);
    needs_tilesets |= !has_layer && self->has_solid_tile;
    if (needs_tilesets && self->unread_tilesets.count > 0)
        return um_problem_set(why, "tile properties are needed, so embed every tileset in the map, "
                                   "with the export option \"Embed tilesets\"");
    if (!find_wall_objects(self, layers, count, why))
        return false;
    if (self->is_explicit)
        return check_settings_are_met(self, layers, count, why);
    return has_layer || self->has_wall_property || self->has_solid_tile || self->objects.size > 0 ||
           um_problem_set(why, "nothing marks walls: name a layer \"collisions\", give tiles the "
                               "property \"collides\", or use the setting wallLayers");
}

static void warn_of(const tiled_marks *self, const char *remedy, const char *title,
                    const maps_listing *names) {
    um_problem line;
    um_problem_describe(&line, "walls may be missing: %s", remedy);
    maps_listing_append(names, title, &line);
    if (names->count > 0)
        maps_job_warn(self->job, "%s", line.text);
}

void tiled_marks_warn(tiled_marks *self, const tiled_layer *layers, size_t count) {
    maps_point cell = self->canvas->cell_size;
    maps_listing moved = {0};
    for (const tiled_layer *each = layers; each < layers + count; each++) {
        if (!each->is_wall)
            note_hint(self, each->name);
        else if (um_is(um_get(each->value, "type"), "tilelayer") &&
                 (fabs(each->offset.x) > cell.x / 2 || fabs(each->offset.y) > cell.y / 2))
            maps_listing_add(&moved, each->name);
    }
    warn_of(self, "add the files, or use the export option \"Embed tilesets\"",
            "tilesets not found", &self->unread_tilesets);
    warn_of(self, "add the files, or use the export option \"Detach templates\"",
            "templates not found", &self->unread_templates);
    warn_of(self, "say what counts with the setting wallLayers, wallProperties or wallClasses",
            "names that were not taken to mean walls", &self->unused_hints);
    warn_of(self, "a tile layer's offset is not applied", "layers with one", &moved);
    if (self->names_wall_objects && self->other_objects.count > 0 && !self->is_explicit) {
        um_problem line = {"every object on a wall layer is a wall, unless the setting wallClasses "
                           "chooses among them"};
        maps_listing_append(&self->other_objects, "these are too", &line);
        maps_job_warn(self->job, "%s", line.text);
    }
    size_t cell_count = (size_t)(self->canvas->width * self->canvas->height);
    if (!self->is_explicit && !memchr(self->canvas->cells, MAPS_WALL, cell_count))
        maps_job_warn(self->job, "walls may be missing: no cell is one; if that is right, give "
                                 "the map the setting \"wallLayers\": []");
}

static void append_contents(const tiled_marks *self, const tiled_layer *layers, size_t count,
                            um_problem *why) {
    maps_listing names = {0};
    for (size_t i = 0; i < count; i++)
        maps_listing_add(&names, layers[i].name);
    maps_listing_append(&names, "layers", why);
    maps_listing_append(&self->properties, "tile properties", why);
    if (self->unread_tilesets.count > 0)
        maps_listing_append(&self->unread_tilesets, "external tilesets not read", why);
    if (self->classes.count > 0)
        maps_listing_append(&self->classes, "classes", why);
}

bool tiled_marks_read(tiled_marks *self, const um_value *map, tiled_layer *layers,
                      size_t layer_count, um_problem *why) {
    const maps_job *job = self->job;
    if (!maps_settings_check(job->settings,
                             NAMES("wallLayers", "wallProperties", "wallClasses", "tileShapes",
                                   "costProperties", "walls", "costs"),
                             why) ||
        !maps_settings_names(job->settings, "wallLayers", &self->wall_layers, why) ||
        !maps_settings_names(job->settings, "wallProperties", &self->wall_properties, why) ||
        !maps_settings_names(job->settings, "wallClasses", &self->wall_classes, why) ||
        !maps_settings_names(job->settings, "costProperties", &self->cost_properties, why) ||
        !maps_legend_read(&self->by_settings, job->settings, why))
        return false;
    const um_value *wall_tiles = um_get(job->settings, "walls");
    if (wall_tiles && um_type_of(wall_tiles) != UM_ARRAY)
        return um_problem_set(why, "settings: walls must be a list of tile ids");
    self->is_explicit =
        self->wall_layers || self->wall_properties || self->wall_classes || wall_tiles;
    const um_value *shapes = um_get(job->settings, "tileShapes");
    if (shapes && um_type_of(shapes) != UM_BOOL)
        return um_problem_set(why, "settings: tileShapes must be true or false");
    self->takes_shapes = um_bool(shapes, !self->is_explicit);
    if (!read_tilesets(self, um_get(map, "tilesets"), why))
        return false;
    if (choose_walls(self, layers, layer_count, why))
        return true;
    append_contents(self, layers, layer_count, why);
    return false;
}

// --- Painting

// A wall on any layer stands. Otherwise the top tile that has a cost sets it, as a bridge does.
bool tiled_marks_paint_tile(tiled_marks *self, const tiled_layer *layer, uint32_t gid, int64_t x,
                            int64_t y, um_problem *why) {
    uint8_t *painted = &self->canvas->cells[y * self->canvas->width + x];
    int cell = layer->is_wall ? MAPS_WALL : meaning_of(self, gid & TILE_ID_MASK);
    const tile_entry *tile = find_tile(self, gid & TILE_ID_MASK);
    if (tile && tile->is_solid && (cell == MAPS_UNKNOWN || cell == MAPS_WALL)) {
        maps_tile placed = tile->parts;
        placed.gid = gid;
        if (tile->fits_cell)
            cell = MAPS_WALL;
        else if (!maps_canvas_draw_tile(self->canvas, &placed, x, y, why))
            return false;
    }
    if (cell != MAPS_UNKNOWN && *painted != MAPS_WALL)
        *painted = (uint8_t)cell;
    return true;
}

bool tiled_marks_paint_objects(tiled_marks *self, um_problem *why) {
    const wall_object *all = (const void *)self->objects.data;
    for (size_t i = 0; i < self->objects.size / sizeof *all; i++) {
        if (!maps_canvas_draw_object(self->canvas, all[i].object,
                                     all[i].tile.gid ? &all[i].tile : NULL, all[i].offset, why))
            return blame_object(all[i].object.own, why);
    }
    return true;
}
