// The map formats that list their rows. The first row sets the width, unless a header has.
#include "games/paths/maps/formats.h"

#include <ctype.h>

static const maps_defaults PLAIN_DEFAULTS = {".", "#", "23456789"};
static const maps_defaults NUMBER_DEFAULTS = {"0.", "1#", ""};

typedef struct {
    const maps_job *job;
    maps_legend legend;
    um_buffer cells;
    int32_t width, height;
    size_t column; // the cells so far in this row
} maps_rows;

// Call rows_close even if this fails.
static bool rows_open(maps_rows *self, const maps_job *job, const maps_defaults *defaults,
                      um_problem *why) {
    static const char *const SETTINGS[] = {"open", "walls", "costs", "others", NULL};
    *self = (maps_rows){.job = job, .legend.defaults = defaults};
    return maps_settings_check(job->settings, SETTINGS, why) &&
           maps_legend_read(&self->legend, job->settings, why);
}

static bool rows_add(maps_rows *self, maps_symbol symbol, um_problem *why) {
    // A row that is too long is only counted, for the message.
    if (++self->column > (size_t)(self->width ? self->width : GRID_SIDE_MAX))
        return true;
    int cell = maps_legend_find(&self->legend, symbol);
    if (cell == MAPS_UNKNOWN) {
        maps_legend_explain(&self->legend, symbol, self->column, why);
        return false;
    }
    um_buffer_append_byte(&self->cells, (char)cell);
    return true;
}

static bool rows_add_characters(maps_rows *self, um_text characters, um_problem *why) {
    for (size_t i = 0; i < characters.size; i++) {
        if (!rows_add(self, maps_symbol_of_character(characters.data[i]), why))
            return false;
    }
    return true;
}

static bool rows_end_row(maps_rows *self, um_problem *why) {
    if (self->width == 0 && self->column == 0)
        return um_problem_set(why, "the first row is empty");
    if (self->width > 0 && self->column != (size_t)self->width)
        return um_problem_set(why, "the row has %zu cells, but the map is %d wide", self->column,
                              self->width);
    if (self->height == GRID_SIDE_MAX)
        return um_problem_set(why, "more rows than the limit of %d", GRID_SIDE_MAX);
    if (!maps_job_check_size(self->job, (int64_t)self->column, self->height + 1, why))
        return false;
    self->width = (int32_t)self->column;
    self->height++;
    self->column = 0;
    return true;
}

static bool rows_close(maps_rows *self, bool ok, grid *out) {
    if (ok)
        *out = maps_job_finish(self->job, (uint8_t *)self->cells.data, self->width, self->height);
    maps_legend_fini(&self->legend);
    um_buffer_fini(&self->cells);
    return ok;
}

static bool add_row(maps_rows *self, const um_value *row, um_type type, um_problem *why) {
    if (um_type_of(row) != type)
        return um_problem_set(why, "the rows must be all strings or all arrays");
    for (size_t x = 0; x < um_count(row); x++) {
        maps_symbol symbol;
        if (!maps_symbol_read(um_at(row, x), &symbol))
            return um_problem_set(why, "column %zu is neither a whole number nor one character",
                                  x + 1);
        if (!rows_add(self, symbol, why))
            return false;
    }
    return rows_add_characters(self, um_string(row), why) && rows_end_row(self, why);
}

bool maps_rows_read(const maps_job *job, const um_value *rows, grid *out, um_problem *why) {
    if (um_count(rows) == 0)
        return um_problem_set(why, "the map has no rows");
    um_type type = um_type_of(um_at(rows, 0)) == UM_STRING ? UM_STRING : UM_ARRAY;
    maps_rows map;
    bool ok = rows_open(&map, job, type == UM_STRING ? &PLAIN_DEFAULTS : &NUMBER_DEFAULTS, why);
    for (size_t y = 0; ok && y < um_count(rows); y++) {
        ok = add_row(&map, um_at(rows, y), type, why) ||
             um_problem_set(why, "row %zu: %s", y + 1, why->text);
    }
    return rows_close(&map, ok, out);
}

// --- Lines of text

static const maps_defaults MOVING_AI_DEFAULTS = {".G", "@OTSW", ""};

typedef struct {
    um_text rest;
    size_t number; // of the line last taken
    char line_end;
    char separator; // between cells, or 0 where each is a character
} lines;

static um_text skip(um_text text, size_t size) {
    return (um_text){text.data + size, text.size - size};
}

static um_text trim_end(um_text text) {
    while (text.size > 0 && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    return text;
}

static bool starts_with(um_text text, const char *prefix) {
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static um_text trim(um_text text) {
    while (text.size > 0 && isspace((unsigned char)text.data[0]))
        text = skip(text, 1);
    return trim_end(text);
}

static bool open_lines(um_text file, lines *out, um_problem *why) {
    if (!maps_open_text(&file, why))
        return false;
    *out = (lines){.rest = trim_end(file)};
    out->line_end = memchr(out->rest.data, '\n', out->rest.size) ? '\n' : '\r';
    return out->rest.size > 0 || um_problem_set(why, "line 1: the file is empty");
}

static um_text take_until(um_text *text, char end) {
    const char *found = memchr(text->data, end, text->size);
    um_text taken = {text->data, found ? (size_t)(found - text->data) : text->size};
    *text = skip(*text, taken.size + (found != NULL));
    return taken;
}

static um_text take_line(lines *self) {
    self->number++;
    return trim_end(take_until(&self->rest, self->line_end));
}

static um_text peek_line(lines self) {
    return take_line(&self);
}

static um_text take_word(um_text *line) {
    while (line->size > 0 && isblank((unsigned char)line->data[0]))
        *line = skip(*line, 1);
    um_text word = {line->data, 0};
    while (word.size < line->size && !isblank((unsigned char)line->data[word.size]))
        word.size++;
    *line = skip(*line, word.size);
    return word;
}

// Spreadsheets end rows with empty cells, and files with empty rows.
static um_text trim_empty_cells(um_text text, char separator) {
    for (text = trim_end(text); text.size > 0 && text.data[text.size - 1] == separator;)
        text = trim_end((um_text){text.data, text.size - 1});
    return text;
}

static um_text unquote(um_text cell) {
    bool is_quoted = cell.size >= 2 && cell.data[0] == '"' && cell.data[cell.size - 1] == '"';
    return is_quoted ? trim((um_text){cell.data + 1, cell.size - 2}) : cell;
}

static bool add_cell(maps_rows *map, um_text cell, um_problem *why) {
    maps_symbol symbol;
    if (cell.size == 0)
        return um_problem_set(why, "column %zu is empty", map->column + 1);
    if (!maps_symbol_parse(cell, &symbol))
        return um_problem_set(why, "\"%.*s\" in column %zu is not a whole number%s",
                              MAPS_PRINT(cell), map->column + 1,
                              map->height == 0 ? "; a map has no title or header row" : "");
    return rows_add(map, symbol, why);
}

static bool add_separated(maps_rows *map, um_text line, char separator, um_problem *why) {
    for (line = trim_empty_cells(line, separator); line.size > 0;) {
        um_text cell = separator == ' ' ? take_word(&line) : trim(take_until(&line, separator));
        if (!add_cell(map, unquote(cell), why))
            return false;
    }
    return true;
}

// Reads the rest of the file. A `height` of 0 means as many rows as there are.
static bool add_lines(maps_rows *map, lines *file, int32_t height, um_problem *why) {
    while (file->rest.size > 0) {
        um_text line = take_line(file);
        if (height > 0 && map->height == height)
            return um_problem_set(why, "more rows than the header's height of %d", height);
        bool ok = file->separator ? add_separated(map, line, file->separator, why)
                                  : rows_add_characters(map, line, why);
        if (!ok || !rows_end_row(map, why))
            return false;
    }
    if (map->height < height)
        return um_problem_set(why, "the file ends after %d of %d rows", map->height, height);
    return map->height > 0 || um_problem_set(why, "the map has no rows");
}

static bool read_side(um_text line, const char *name, int32_t *side, um_problem *why) {
    if (*side != 0)
        return um_problem_set(why, "the %s is given twice", name);
    um_text digits = take_word(&line);
    for (size_t i = 0; i < digits.size && *side <= GRID_SIDE_MAX; i++) {
        if (!isdigit((unsigned char)digits.data[i]))
            return um_problem_set(why, "the %s must be a whole number from 1", name);
        *side = *side * 10 + (digits.data[i] - '0');
    }
    if (*side > GRID_SIDE_MAX)
        return um_problem_set(why, "the %s is over the limit of %d", name, GRID_SIDE_MAX);
    if (*side == 0 || line.size > 0)
        return um_problem_set(why, "the %s must be a whole number from 1", name);
    return true;
}

static bool read_header(lines *file, int32_t *width, int32_t *height, um_problem *why) {
    while (file->rest.size > 0) {
        um_text line = take_line(file);
        um_text word = take_word(&line);
        bool ok = true;
        if (um_text_equal(word, um_text_of("map"))) {
            return (*width > 0 && *height > 0) ||
                   um_problem_set(why, "the header gives no %s", *width > 0 ? "height" : "width");
        }
        if (um_text_equal(word, um_text_of("width")))
            ok = read_side(line, "width", width, why);
        else if (um_text_equal(word, um_text_of("height")))
            ok = read_side(line, "height", height, why);
        else if (word.size > 0 && !um_text_equal(word, um_text_of("type")))
            ok = um_problem_set(why, "expected a Moving AI header: type, height, width, then map");
        if (!ok)
            return false;
    }
    return um_problem_set(why, "the file ends before the line \"map\"");
}

bool maps_text_moving_ai(const maps_job *job, um_text file, grid *out, um_problem *why) {
    lines text;
    maps_rows map;
    bool ok = rows_open(&map, job, &MOVING_AI_DEFAULTS, why) && open_lines(file, &text, why);
    int32_t height = 0;
    if (ok &&
        !(read_header(&text, &map.width, &height, why) &&
          maps_job_check_size(job, map.width, height, why) && add_lines(&map, &text, height, why)))
        ok = um_problem_set(why, "line %zu: %s", text.number, why->text);
    return rows_close(&map, ok, out);
}

static bool read_headless(const maps_job *job, lines *text, const maps_defaults *defaults,
                          grid *out, um_problem *why) {
    maps_rows map;
    bool ok = rows_open(&map, job, defaults, why);
    if (ok && !add_lines(&map, text, 0, why))
        ok = um_problem_set(why, "line %zu: %s", text->number ? text->number : 1, why->text);
    return rows_close(&map, ok, out);
}

bool maps_text_plain(const maps_job *job, um_text file, grid *out, um_problem *why) {
    lines text;
    return open_lines(file, &text, why) && read_headless(job, &text, &PLAIN_DEFAULTS, out, why);
}

// 0 if the line has none. A semicolon comes first, since where it is used a comma is a decimal
// point.
static char separator_in(um_text line) {
    for (const char *each = ";\t, "; *each; each++) {
        if (memchr(line.data, *each, line.size))
            return *each;
    }
    return 0;
}

// --- CSV that does not spell out its cells as 0 and 1

typedef struct {
    bool has_minus_one, has_zero, has_open, has_wall;
} cell_kinds;

static cell_kinds find_cell_kinds(const maps_job *job, lines text) {
    cell_kinds found = {0};
    um_problem unused;
    maps_rows map;
    for (bool ok = rows_open(&map, job, &NUMBER_DEFAULTS, &unused); ok && text.rest.size > 0;) {
        for (um_text line = take_line(&text); line.size > 0;) {
            maps_symbol symbol;
            if (!maps_symbol_parse(unquote(trim(take_until(&line, text.separator))), &symbol))
                continue;
            found.has_minus_one |= symbol == -1;
            found.has_zero |= symbol == 0;
            found.has_open |= maps_legend_find(&map.legend, symbol) == 1;
            found.has_wall |= maps_legend_find(&map.legend, symbol) == MAPS_WALL;
        }
    }
    rows_close(&map, false, NULL);
    return found;
}

// Tiled exports a layer with -1 where it has no tile. Beside zeros, -1 may as well be the wall.
static bool read_exported_layer(const maps_job *job, lines text, bool has_zero, grid *out,
                                um_problem *why) {
    static const char SETTINGS[] = "{\"open\": [-1], \"others\": \"wall\"}";
    if (!job->path || has_zero)
        return um_problem_set(why, "%s; a layer that Tiled exported needs %s", why->text, SETTINGS);
    maps_job told = *job;
    told.settings = um_json_parse(job->memory, um_text_of(SETTINGS), why);
    if (!read_headless(&told, &text, &NUMBER_DEFAULTS, out, why))
        return false;
    maps_job_warn(job,
                  "read as a layer that Tiled exported, where every tile is a wall; to confirm "
                  "it, give the map the settings %s",
                  SETTINGS);
    return true;
}

static bool add_sparse_row(maps_rows *map, um_text line, char separator, um_problem *why) {
    for (bool has_more = true; has_more;) {
        has_more = memchr(line.data, separator, line.size) != NULL;
        um_text cell = unquote(trim(take_until(&line, separator)));
        if (cell.size == 0) {
            map->column++;
            um_buffer_append_byte(&map->cells, 1);
        } else if (!add_cell(map, cell, why)) {
            return false;
        }
    }
    return rows_end_row(map, why);
}

// A sheet in which only the walls are filled in. Here the empty cells at the ends count too.
static bool read_sparse(const maps_job *job, lines text, grid *out, um_problem *why) {
    maps_rows map;
    bool ok = rows_open(&map, job, &NUMBER_DEFAULTS, why);
    while (ok && text.rest.size > 0) {
        text.number++;
        ok = add_sparse_row(&map, take_until(&text.rest, text.line_end), text.separator, why) ||
             um_problem_set(why, "line %zu: %s", text.number, why->text);
    }
    if (ok && memchr(map.cells.data, 1, map.cells.size))
        maps_job_warn(job, "its empty cells are taken as open, which makes it %d by %d", map.width,
                      map.height);
    return rows_close(&map, ok, out);
}

// With the tabs at its edges, which are cells.
static lines untrimmed(lines text, um_text file) {
    text.rest.size = (size_t)(file.data + file.size - text.rest.data);
    while (text.rest.size > 0 && strchr("\r\n ", text.rest.data[text.rest.size - 1]))
        text.rest.size--;
    text.separator =
        separator_in(take_until(&(um_text){text.rest.data, text.rest.size}, text.line_end));
    return text;
}

bool maps_text_csv(const maps_job *job, um_text file, grid *out, um_problem *why) {
    lines text;
    if (!open_lines(file, &text, why))
        return false;
    // Excel's note of the separator.
    if (starts_with(text.rest, "sep="))
        take_line(&text);
    text.separator = separator_in(trim(peek_line(text)));
    if (!text.separator)
        text.separator = ',';
    text.rest = trim_empty_cells(text.rest, text.separator);
    lines whole = text;
    bool ok = read_headless(job, &text, &NUMBER_DEFAULTS, out, why);
    if (ok && grid_count_open(out) > 0)
        return true;
    lines sheet = untrimmed(whole, file);
    cell_kinds found = find_cell_kinds(job, whole);
    if (found.has_minus_one && !job->settings)
        return read_exported_layer(job, whole, found.has_zero, out, why);
    // Where open cells are spelled out, an empty one is more likely a slip.
    if (found.has_open || !found.has_wall || !sheet.separator || sheet.separator == ' ')
        return ok;
    return read_sparse(job, sheet, out, why) || ok;
}

bool maps_text_any(const maps_job *job, um_text file, grid *out, um_problem *why) {
    lines text;
    if (!open_lines(file, &text, why))
        return false;
    um_text line = peek_line(text);
    if (starts_with(line, "type") || starts_with(line, "height") || starts_with(line, "width"))
        return maps_text_moving_ai(job, file, out, why);
    return (separator_in(line) ? maps_text_csv : maps_text_plain)(job, file, out, why);
}
