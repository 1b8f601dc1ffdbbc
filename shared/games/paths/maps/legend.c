// What the map formats share: the cells, and the legend that gives symbols their meaning.
#include "games/paths/maps/formats.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

bool maps_job_check_size(const maps_job *self, int64_t width, int64_t height, um_problem *why) {
    if (width < 1 || height < 1)
        return um_problem_set(why, "the width and height must be whole numbers from 1");
    if (width > GRID_SIDE_MAX || height > GRID_SIDE_MAX)
        return um_problem_set(why, "the %s is over the limit of %d",
                              width > GRID_SIDE_MAX ? "width" : "height", GRID_SIDE_MAX);
    if (width * height > self->cells_max)
        return um_problem_set(why,
                              "%" PRId64 " by %" PRId64 " is over the limit of %" PRId64 " cells",
                              width, height, self->cells_max);
    return true;
}

bool maps_job_load(const maps_job *self, um_text source, const um_value **out, um_problem *why) {
    *out = NULL;
    return !self->load || self->load(self, source, out, why);
}

void maps_job_warn(const maps_job *self, const char *format, ...) {
    if (!self->warnings)
        return;
    um_problem line;
    va_list arguments;
    va_start(arguments, format);
    um_problem_vdescribe(&line, format, arguments);
    va_end(arguments);
    um_problem_describe(&line, "%s: %s", self->path, line.text);
    maps_refuse(&line);
    if (!strstr(um_buffer_string(self->warnings), line.text))
        um_buffer_printf(self->warnings, "%s\n", line.text);
}

grid maps_job_finish(const maps_job *self, const uint8_t *cells, int32_t width, int32_t height) {
    size_t row_bytes = grid_row_bytes(width);
    uint8_t *open = um_arena_alloc(self->memory, height, row_bytes);
    bool has_terrain = false;
    for (size_t y = 0; y < (size_t)height; y++) {
        for (size_t x = 0; x < (size_t)width; x++) {
            uint8_t cell = cells[y * width + x];
            open[y * row_bytes + x / 8] |= (uint8_t)((cell != MAPS_WALL) << x % 8);
            has_terrain |= cell > 1;
        }
    }
    uint8_t *costs = has_terrain ? um_arena_alloc(self->memory, height, width) : NULL;
    for (size_t i = 0; costs && i < (size_t)width * height; i++)
        costs[i] = cells[i] == MAPS_WALL ? 1 : cells[i];
    return (grid){width, height, row_bytes, open, costs};
}

bool maps_open_text(um_text *file, um_problem *why) {
    if (file->size >= 2 &&
        (!memcmp(file->data, "\xff\xfe", 2) || !memcmp(file->data, "\xfe\xff", 2)))
        return um_problem_set(why, "line 1: the file is UTF-16; save it as UTF-8");
    if (file->size >= 3 && !memcmp(file->data, "\xef\xbb\xbf", 3))
        *file = (um_text){file->data + 3, file->size - 3};
    return true;
}

const um_value *maps_parse_json(um_arena *memory, um_text file, um_problem *why) {
    return maps_open_text(&file, why) ? um_json_parse(memory, file, why) : NULL;
}

bool maps_refuse(um_problem *why) {
    for (char *at = why->text; *at; at++) {
        if (iscntrl((unsigned char)*at))
            *at = '?';
    }
    return false;
}

// --- The legend

// Characters are numbered from here, beyond any number that is accepted.
#define FIRST_CHARACTER ((maps_symbol)1 << 40)

typedef struct {
    maps_symbol symbol;
    uint8_t cell;
} entry;

maps_symbol maps_symbol_of_character(char character) {
    return isdigit((unsigned char)character) ? character - '0'
                                             : FIRST_CHARACTER + (unsigned char)character;
}

// As NumPy and spreadsheets write whole numbers: 1.000000000000000000e+00.
static bool parse_scientific(um_text text, maps_symbol *out) {
    char digits[32] = {0};
    if (text.size >= sizeof digits)
        return false;
    memcpy(digits, text.data, text.size);
    if (strspn(digits, "0123456789.+-eE") != text.size)
        return false;
    char *end;
    double number = strtod(digits, &end);
    if (*end || fabs(number) > UINT32_MAX || number != floor(number))
        return false;
    *out = (maps_symbol)number;
    return true;
}

bool maps_symbol_parse(um_text text, maps_symbol *out) {
    if (text.size == 1) {
        *out = maps_symbol_of_character(text.data[0]);
        return isgraph((unsigned char)text.data[0]);
    }
    if (memchr(text.data, 'e', text.size) || memchr(text.data, 'E', text.size))
        return parse_scientific(text, out);
    size_t first = text.size > 0 && text.data[0] == '-';
    size_t at = first;
    int64_t number = 0;
    for (; at < text.size && isdigit((unsigned char)text.data[at]) && number <= UINT32_MAX; at++)
        number = number * 10 + (text.data[at] - '0');
    if (at == first || number > UINT32_MAX)
        return false;
    // "1.000" is left alone, since it is a thousand in much of the world.
    um_text fraction = {text.data + at, text.size - at};
    *out = first ? -number : number;
    return fraction.size == 0 || um_text_equal(fraction, um_text_of(".0")) ||
           um_text_equal(fraction, um_text_of(".00"));
}

bool maps_symbol_read(const um_value *value, maps_symbol *out) {
    if (!um_is_int(value))
        return maps_symbol_parse(um_string(value), out);
    *out = um_int(value, 0);
    return *out >= -(int64_t)UINT32_MAX && *out <= UINT32_MAX;
}

static void describe_symbol(maps_symbol symbol, um_problem *why) {
    if (symbol < FIRST_CHARACTER)
        um_problem_describe(why, "%" PRId64, symbol);
    else if (isprint((int)(symbol - FIRST_CHARACTER)))
        um_problem_describe(why, "'%c'", (int)(symbol - FIRST_CHARACTER));
    else
        um_problem_describe(why, "byte 0x%02x", (unsigned)(symbol - FIRST_CHARACTER));
}

bool maps_settings_check(const um_value *settings, const char *const *known, um_problem *why) {
    if (settings && um_type_of(settings) != UM_MAP)
        return um_problem_set(why, "settings: must be an object");
    for (size_t i = 0; i < um_count(settings); i++) {
        um_text key = um_key_at(settings, i);
        const char *const *match = known;
        while (*match && !um_text_equal(key, um_text_of(*match)))
            match++;
        if (!*match) {
            um_problem_describe(why, "settings: \"%.*s\" is unknown; this format has",
                                MAPS_PRINT(key));
            for (match = known; *match; match++)
                um_problem_describe(why, "%s%s %s", why->text, match == known ? "" : ",", *match);
            return false;
        }
        const um_value *value = um_at(settings, i);
        if (um_count(value) + um_string(value).size > MAPS_SETTING_ITEMS_MAX)
            return um_problem_set(why, "settings: %s is over the limit of %d items", *match,
                                  MAPS_SETTING_ITEMS_MAX);
    }
    return true;
}

void maps_legend_add(maps_legend *self, maps_symbol symbol, uint8_t cell) {
    um_buffer_append(&self->entries, &(entry){symbol, cell}, sizeof(entry));
}

static bool add_list(maps_legend *self, const um_value *settings, const char *key, uint8_t cell,
                     um_problem *why) {
    const um_value *list = um_get(settings, key);
    bool is_text = um_type_of(list) == UM_STRING;
    bool ok = !list || is_text || um_type_of(list) == UM_ARRAY;
    um_text text = um_string(list);
    for (size_t i = 0; ok && i < (is_text ? text.size : um_count(list)); i++) {
        maps_symbol symbol;
        ok = is_text ? maps_symbol_parse((um_text){text.data + i, 1}, &symbol)
                     : maps_symbol_read(um_at(list, i), &symbol);
        if (ok)
            maps_legend_add(self, symbol, cell);
    }
    return ok ||
           um_problem_set(why, "%s must be a string of visible ASCII, or a list of numbers", key);
}

static bool add_costs(maps_legend *self, const um_value *costs, um_problem *why) {
    if (costs && um_type_of(costs) != UM_MAP)
        return um_problem_set(why, "costs must be an object, such as {\"~\": 3}");
    for (size_t i = 0; i < um_count(costs); i++) {
        um_text key = um_key_at(costs, i);
        int64_t cost = um_int(um_at(costs, i), 0);
        maps_symbol symbol;
        if (!maps_symbol_parse(key, &symbol))
            return um_problem_set(why,
                                  "costs: \"%.*s\" is neither one character nor a whole number",
                                  MAPS_PRINT(key));
        if (cost < 1 || cost > GRID_COST_MAX)
            return um_problem_set(why, "costs: \"%.*s\" must cost a whole number from 1 to %d",
                                  MAPS_PRINT(key), GRID_COST_MAX);
        maps_legend_add(self, symbol, (uint8_t)cost);
    }
    return true;
}

static bool read_others(maps_legend *self, const um_value *others, um_problem *why) {
    if (um_is(others, "open"))
        self->others = MAPS_OTHERS_OPEN;
    else if (um_is(others, "wall"))
        self->others = MAPS_OTHERS_WALL;
    else if (um_is(others, "cost"))
        self->others = MAPS_OTHERS_COST;
    else if (others)
        return um_problem_set(why, "others must be \"open\", \"wall\" or \"cost\"");
    return true;
}

bool maps_legend_read(maps_legend *self, const um_value *settings, um_problem *why) {
    bool ok = add_list(self, settings, "open", 1, why) &&
              add_list(self, settings, "walls", MAPS_WALL, why) &&
              add_costs(self, um_get(settings, "costs"), why) &&
              read_others(self, um_get(settings, "others"), why) && maps_legend_seal(self, why);
    return ok || um_problem_set(why, "settings: %s", why->text);
}

static int compare_entries(const void *a, const void *b) {
    maps_symbol first = ((const entry *)a)->symbol, second = ((const entry *)b)->symbol;
    return (first > second) - (first < second);
}

bool maps_legend_seal(maps_legend *self, um_problem *why) {
    entry *entries = (void *)self->entries.data;
    size_t count = self->entries.size / sizeof *entries;
    if (count > 1)
        qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 1; i < count; i++) {
        if (entries[i].symbol == entries[i - 1].symbol && entries[i].cell != entries[i - 1].cell) {
            describe_symbol(entries[i].symbol, why);
            return um_problem_set(why, "%s is given two meanings", why->text);
        }
    }
    return true;
}

void maps_legend_fini(maps_legend *self) {
    um_buffer_fini(&self->entries);
}

static bool is_among(const char *characters, maps_symbol symbol) {
    while (*characters && maps_symbol_of_character(*characters) != symbol)
        characters++;
    return *characters != '\0';
}

int maps_legend_find(const maps_legend *self, maps_symbol symbol) {
    if (self->entries.size > 0) {
        const entry *found =
            bsearch(&(entry){.symbol = symbol}, self->entries.data,
                    self->entries.size / sizeof *found, sizeof *found, compare_entries);
        if (found)
            return found->cell;
    }
    if (self->others == MAPS_OTHERS_COST)
        return symbol >= 0 && symbol <= GRID_COST_MAX ? (int)symbol : MAPS_UNKNOWN;
    if (self->others != MAPS_OTHERS_USUAL)
        return self->others == MAPS_OTHERS_OPEN ? 1 : MAPS_WALL;
    if (!self->defaults)
        return MAPS_UNKNOWN;
    if (is_among(self->defaults->open, symbol))
        return 1;
    if (is_among(self->defaults->walls, symbol))
        return MAPS_WALL;
    return is_among(self->defaults->costs, symbol) ? (int)symbol : MAPS_UNKNOWN;
}

void maps_legend_explain(const maps_legend *self, maps_symbol symbol, size_t column,
                         um_problem *why) {
    describe_symbol(symbol, why);
    if (self->others == MAPS_OTHERS_COST)
        um_problem_describe(why, "%s in column %zu is neither a wall (0) nor a cost up to %d",
                            why->text, column, GRID_COST_MAX);
    else
        um_problem_describe(why,
                            "%s in column %zu is neither open (%s) nor a wall (%s); the map's "
                            "settings can list it under open, walls or costs",
                            why->text, column, self->defaults->open, self->defaults->walls);
}
