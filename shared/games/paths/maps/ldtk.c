// LDtk's projects. Each level is a map, made of its IntGrid layers.
#include "games/paths/maps/formats.h"

#include <inttypes.h>
#include <stdlib.h>

static void list_levels(um_arena *memory, const um_value *levels, um_text world, um_buffer *out) {
    for (size_t i = 0; i < um_count(levels); i++) {
        um_text own = um_string(um_get(um_at(levels, i), "identifier"));
        um_buffer name = {0};
        if (world.size > 0)
            um_buffer_printf(&name, "%.*s.", MAPS_PRINT(world));
        um_buffer_append(&name, own.data, own.size);
        maps_level level = {um_arena_copy(memory, um_text_of(um_buffer_string(&name))).data,
                            um_at(levels, i)};
        um_buffer_append(out, &level, sizeof level);
        um_buffer_fini(&name);
    }
}

bool maps_ldtk_levels(um_arena *memory, const um_value *project, const maps_level **out,
                      size_t *count, um_problem *why) {
    um_buffer found = {0};
    const um_value *worlds = um_get(project, "worlds");
    list_levels(memory, um_get(project, "levels"), um_text_of(""), &found);
    for (size_t i = 0; i < um_count(worlds); i++) {
        const um_value *world = um_at(worlds, i);
        list_levels(memory, um_get(world, "levels"),
                    um_count(worlds) > 1 ? um_string(um_get(world, "identifier")) : um_text_of(""),
                    &found);
    }
    *count = found.size / sizeof **out;
    if (*count > 0)
        *out = memcpy(um_arena_alloc(memory, *count, sizeof **out), found.data, found.size);
    um_buffer_fini(&found);
    return *count > 0 || um_problem_set(why, "not an LDtk project: it has no levels");
}

// --- One level

typedef struct {
    um_text name;
    const um_value *cells, *values; // the second is from its definition
    int64_t width, height;
    double cell_size, x, y; // in pixels
    bool is_wall;
    bool names_walls;    // some value is named as one
    maps_legend by_name; // what the values' names say
} int_grid;

typedef struct {
    const maps_job *job;
    const um_value *read_layers, *wall_layers;
    maps_legend by_settings;
    bool is_explicit; // the settings say what is a wall, so the usual names do not
    int_grid layers[MAPS_LDTK_LAYERS_MAX];
    size_t count;
} reading;

static const um_value *values_of(const um_value *project, um_text layer_name) {
    const um_value *layers = um_get(um_get(project, "defs"), "layers");
    for (size_t i = 0; i < um_count(layers); i++) {
        if (um_text_equal(um_string(um_get(um_at(layers, i), "identifier")), layer_name))
            return um_get(um_at(layers, i), "intGridValues");
    }
    return NULL;
}

// In early projects a value's number was its place in the list.
static int64_t value_at(const int_grid *layer, size_t index, um_text *name) {
    *name = um_string(um_get(um_at(layer->values, index), "identifier"));
    return um_int(um_get(um_at(layer->values, index), "value"), (int64_t)index + 1);
}

static bool read_names_of_values(int_grid *layer, um_problem *why) {
    for (size_t i = 0; i < um_count(layer->values); i++) {
        um_text name;
        int64_t value = value_at(layer, i, &name);
        bool is_wall = maps_name_means_wall(name);
        if (value < 1 || value > UINT32_MAX)
            return um_problem_set(why, "its values must be numbered from 1");
        if (is_wall || maps_name_is_among(name, NAMES("floor", "ladder", "ladders", "walkable")))
            maps_legend_add(&layer->by_name, value, is_wall ? MAPS_WALL : 1);
        layer->names_walls |= is_wall;
    }
    return maps_legend_seal(&layer->by_name, why);
}

static bool add_layer(reading *self, const um_value *project, const um_value *value, um_text name,
                      um_problem *why) {
    if (self->count == MAPS_LDTK_LAYERS_MAX)
        return um_problem_set(why, "over the limit of %d IntGrid layers", MAPS_LDTK_LAYERS_MAX);
    int_grid *layer = &self->layers[self->count++];
    *layer = (int_grid){.name = name,
                        .cells = um_get(value, "intGridCsv"),
                        .values = values_of(project, name),
                        .width = um_int(um_get(value, "__cWid"), 0),
                        .height = um_int(um_get(value, "__cHei"), 0),
                        .cell_size = um_number(um_get(value, "__gridSize"), 1),
                        .x = um_number(um_get(value, "__pxTotalOffsetX"), 0),
                        .y = um_number(um_get(value, "__pxTotalOffsetY"), 0),
                        .is_wall = self->is_explicit ? maps_name_index(name, self->wall_layers) >= 0
                                                     : maps_name_means_wall(name)};
    if (!maps_job_check_size(self->job, layer->width, layer->height, why))
        return false;
    if (!(layer->cell_size >= 1))
        return um_problem_set(why, "__gridSize must be 1 or more");
    if (um_count(layer->values) > MAPS_LDTK_VALUES_MAX)
        return um_problem_set(why, "over the limit of %d values", MAPS_LDTK_VALUES_MAX);
    if (um_type_of(layer->cells) != UM_ARRAY)
        return um_problem_set(why, "it has no intGridCsv: save the project with LDtk 0.8 or later");
    if (um_count(layer->cells) != (size_t)(layer->width * layer->height))
        return um_problem_set(why, "intGridCsv has %zu cells, but its size calls for %" PRId64,
                              um_count(layer->cells), layer->width * layer->height);
    for (size_t i = 0; i < um_count(layer->cells); i++) {
        int64_t cell = um_int(um_at(layer->cells, i), -1);
        if (cell < 0 || cell > UINT32_MAX)
            return um_problem_set(why, "item %zu of intGridCsv is not a value's number", i + 1);
    }
    return self->is_explicit || read_names_of_values(layer, why);
}

static bool check_are_layers(const reading *self, const um_value *names, um_problem *why) {
    for (size_t i = 0; i < um_count(names); i++) {
        um_text name = um_string(um_at(names, i));
        size_t at = 0;
        while (at < self->count && !um_text_equal(self->layers[at].name, name))
            at++;
        if (at == self->count)
            return um_problem_set(why, "settings: there is no IntGrid layer \"%.*s\"",
                                  MAPS_PRINT(name));
    }
    return true;
}

static bool read_layers(reading *self, const um_value *project, const um_value *layers,
                        um_problem *why) {
    const maps_job *job = self->job;
    if (!maps_settings_check(job->settings, NAMES("layers", "wallLayers", "walls", "open", "costs"),
                             why) ||
        !maps_settings_names(job->settings, "layers", &self->read_layers, why) ||
        !maps_settings_names(job->settings, "wallLayers", &self->wall_layers, why) ||
        !maps_legend_read(&self->by_settings, job->settings, why))
        return false;
    if (um_type_of(um_get(job->settings, "walls")) == UM_STRING ||
        um_type_of(um_get(job->settings, "open")) == UM_STRING)
        return um_problem_set(why, "settings: walls and open must be lists of values' numbers");
    self->is_explicit = self->wall_layers || um_get(job->settings, "walls");
    for (size_t i = 0; i < um_count(layers); i++) {
        const um_value *layer = um_at(layers, i);
        um_text name = um_string(um_get(layer, "__identifier"));
        if (self->read_layers && maps_name_index(name, self->read_layers) < 0)
            continue;
        if (um_is(um_get(layer, "__type"), "IntGrid")) {
            if (!add_layer(self, project, layer, name, why))
                return um_problem_set(why, "layer \"%.*s\": %s", MAPS_PRINT(name), why->text);
        } else if (!self->is_explicit && maps_name_means_wall(name) &&
                   um_count(um_get(layer, "gridTiles")) +
                       um_count(um_get(layer, "entityInstances"))) {
            maps_job_warn(job, "walls may be missing: only IntGrid layers are read, not \"%.*s\"",
                          MAPS_PRINT(name));
        }
    }
    if (self->count == 0 && !self->read_layers)
        return um_problem_set(why,
                              "it has no IntGrid layer, and walls are read from no other kind");
    return check_are_layers(self, self->read_layers, why) &&
           check_are_layers(self, self->wall_layers, why);
}

static int meaning_of(const reading *self, const int_grid *layer, int64_t value) {
    int cell = maps_legend_find(&self->by_settings, value);
    if (cell == MAPS_UNKNOWN)
        cell = maps_legend_find(&layer->by_name, value);
    return cell == MAPS_UNKNOWN && layer->is_wall && value != 0 ? MAPS_WALL : cell;
}

// The map takes the cells of the finest layer that has walls. With none, it is NULL.
static const int_grid *choose_grid(const reading *self) {
    const int_grid *best = NULL;
    for (const int_grid *each = self->layers; each < self->layers + self->count; each++) {
        bool counts = each->is_wall || each->names_walls ||
                      (self->is_explicit && um_count(self->wall_layers) == 0);
        if (counts && (!best || each->cell_size < best->cell_size))
            best = each;
    }
    return best;
}

// Appends the layer's name and values. With `is_all` false, only those that nothing gives a
// meaning.
static size_t describe_values(const reading *self, const int_grid *layer, bool is_all,
                              um_problem *out) {
    size_t count = 0;
    um_problem_describe(out, "%s \"%.*s\"", out->text, MAPS_PRINT(layer->name));
    for (size_t i = 0; i < um_count(layer->values) && strlen(out->text) < 400; i++) {
        um_text name;
        int64_t value = value_at(layer, i, &name);
        if (is_all || meaning_of(self, layer, value) == MAPS_UNKNOWN)
            um_problem_describe(out, "%s%s%" PRId64 "%s%.*s", out->text, count++ ? ", " : " (",
                                value, name.size ? " " : "", MAPS_PRINT(name));
    }
    if (count > 0)
        um_problem_describe(out, "%s)", out->text);
    return count;
}

static bool explain_no_walls(const reading *self, um_problem *why) {
    um_problem_describe(why, "nothing marks walls: name an IntGrid layer \"Collisions\" or a value "
                             "\"wall\", or use the setting wallLayers or walls; IntGrid layers:");
    for (size_t i = 0; i < self->count; i++)
        describe_values(self, &self->layers[i], true, why);
    return false;
}

static void warn_of_open_values(const reading *self) {
    for (const int_grid *each = self->layers; each < self->layers + self->count; each++) {
        um_problem values = {""};
        if (!self->is_explicit && (each->names_walls || maps_name_hints_at_walls(each->name)) &&
            describe_values(self, each, false, &values) > 0)
            maps_job_warn(self->job,
                          "walls may be missing: these values are taken as open until the setting "
                          "walls or open lists them:%s",
                          values.text);
    }
}

// A cell takes what lies under its centre. The first layer is the top one, whose cost stands.
static void paint(const reading *self, const int_grid *base, uint8_t *cells) {
    for (size_t i = self->count; i-- > 0;) {
        const int_grid *layer = &self->layers[i];
        for (int64_t at = 0; at < base->width * base->height; at++) {
            lldiv_t place = lldiv(at, base->width);
            double x = (base->x - layer->x + ((double)place.rem + 0.5) * base->cell_size) /
                       layer->cell_size;
            double y = (base->y - layer->y + ((double)place.quot + 0.5) * base->cell_size) /
                       layer->cell_size;
            if (cells[at] == MAPS_WALL ||
                !(x >= 0 && x < (double)layer->width && y >= 0 && y < (double)layer->height))
                continue;
            size_t index = (size_t)y * (size_t)layer->width + (size_t)x;
            int cell = meaning_of(self, layer, um_int(um_at(layer->cells, index), 0));
            if (cell != MAPS_UNKNOWN)
                cells[at] = (uint8_t)cell;
        }
    }
}

static bool read_level(reading *self, const um_value *project, const um_value *level, grid *out,
                       um_problem *why) {
    const maps_job *job = self->job;
    um_text source = um_string(um_get(level, "externalRelPath"));
    if (!um_get(level, "layerInstances") && source.size > 0) {
        if (!maps_job_load(job, source, &level, why))
            return false;
        if (!level)
            return um_problem_set(why, "its file \"%.*s\" is not there", MAPS_PRINT(source));
    }
    if (!read_layers(self, project, um_get(level, "layerInstances"), why))
        return false;
    const int_grid *base = choose_grid(self);
    if (!base)
        return explain_no_walls(self, why);
    size_t cell_count = (size_t)(base->width * base->height);
    if ((int64_t)(cell_count * self->count) > job->tiles_max)
        return um_problem_set(why, "the layers are over the limit of %" PRId64 " tiles in all",
                              job->tiles_max);
    warn_of_open_values(self);
    uint8_t *cells = memset(um_memory_new(cell_count, 1), 1, cell_count);
    paint(self, base, cells);
    *out = maps_job_finish(job, cells, (int32_t)base->width, (int32_t)base->height);
    free(cells);
    return true;
}

bool maps_ldtk_read_level(const maps_job *job, const um_value *project, const maps_level *level,
                          grid *out, um_problem *why) {
    reading self = {.job = job};
    bool ok = read_level(&self, project, level->value, out, why);
    for (size_t i = 0; i < self.count; i++)
        maps_legend_fini(&self.layers[i].by_name);
    maps_legend_fini(&self.by_settings);
    return ok || um_problem_set(why, "level \"%.48s\": %s", level->name, why->text);
}

bool maps_ldtk_read(const maps_job *job, const um_value *project, const char *name, grid *out,
                    um_problem *why) {
    const maps_level *levels;
    size_t count;
    if (!maps_ldtk_levels(job->memory, project, &levels, &count, why))
        return false;
    maps_listing names = {0};
    for (size_t i = 0; i < count; i++) {
        if (name ? strcmp(levels[i].name, name) == 0 : count == 1)
            return maps_ldtk_read_level(job, project, &levels[i], out, why);
        maps_listing_add(&names, um_text_of(levels[i].name));
    }
    um_problem_describe(why, job->path ? "name one of its levels with --level"
                                       : "send a project with only one level");
    maps_listing_append(&names, "levels", why);
    return false;
}
