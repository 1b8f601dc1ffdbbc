#include "content/maps_text.h"

#include "base/buffer.h"
#include "game/grid.h"

#include <ctype.h>

typedef struct {
    const char *open, *walls;
} legend;

static const legend MOVING_AI_LEGEND = {".G", "@OTSW"};
static const legend PLAIN_LEGEND = {".", "#"};

typedef struct {
    um_text rest;
    size_t number; // of the line last taken
    char line_end;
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

static bool open_lines(um_text file, lines *out, problem *why) {
    if (starts_with(file, "\xff\xfe") || starts_with(file, "\xfe\xff"))
        return problem_set(why, "line 1: the file is UTF-16; save it as UTF-8");
    *out = (lines){.rest = trim_end(starts_with(file, "\xef\xbb\xbf") ? skip(file, 3) : file)};
    out->line_end = memchr(out->rest.data, '\n', out->rest.size) ? '\n' : '\r';
    return out->rest.size > 0 || problem_set(why, "line 1: the file is empty");
}

static um_text take_line(lines *self) {
    um_text line = {self->rest.data, 0};
    while (line.size < self->rest.size && line.data[line.size] != self->line_end)
        line.size++;
    self->rest = skip(self->rest, line.size + (line.size < self->rest.size));
    self->number++;
    return trim_end(line);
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

static bool refuse_cell(const legend *cells, char cell, size_t column, problem *why) {
    if (isprint((unsigned char)cell))
        problem_describe(why, "'%c'", cell);
    else
        problem_describe(why, "byte 0x%02x", (unsigned char)cell);
    return problem_set(why, "%s in column %zu is neither open (%s) nor a wall (%s)", why->text,
                       column, cells->open, cells->walls);
}

static bool append_row(buffer *bits, um_text line, int32_t width, const legend *cells,
                       problem *why) {
    uint8_t row[GRID_SIDE_MAX / 8] = {0};
    for (size_t x = 0; x < line.size && x < (size_t)width; x++) {
        char cell = line.data[x];
        if (cell && strchr(cells->open, cell))
            row[x / 8] |= (uint8_t)(1U << x % 8);
        else if (!cell || !strchr(cells->walls, cell))
            return refuse_cell(cells, cell, x + 1, why);
    }
    if (line.size != (size_t)width)
        return problem_set(why, "the row has %zu cells, but the map is %d wide", line.size, width);
    buffer_append(bits, row, grid_row_bytes(width));
    return true;
}

// Reads the rest of the file. A `height` of 0 means as many rows as there are.
static bool read_rows(lines *file, int32_t width, int32_t height, const legend *cells,
                      um_writer *out, problem *why) {
    grid map = {.width = width, .row_bytes = grid_row_bytes(width)};
    buffer bits = {0};
    bool ok = true;
    for (; ok && file->rest.size > 0; map.height++) {
        um_text line = take_line(file);
        if (height > 0 && map.height == height)
            ok = problem_set(why, "more rows than the header's height of %d", height);
        else if (map.height == GRID_SIDE_MAX)
            ok = problem_set(why, "more rows than the limit of %d", GRID_SIDE_MAX);
        else
            ok = append_row(&bits, line, width, cells, why);
    }
    if (ok && map.height < height)
        ok = problem_set(why, "the file ends after %d of %d rows", map.height, height);
    map.open = (const uint8_t *)bits.data;
    if (ok)
        grid_put(out, NULL, &map);
    buffer_fini(&bits);
    return ok || problem_set(why, "line %zu: %s", file->number, why->text);
}

static bool read_side(um_text line, const char *name, int32_t *side, problem *why) {
    if (*side != 0)
        return problem_set(why, "the %s is given twice", name);
    um_text digits = take_word(&line);
    for (size_t i = 0; i < digits.size && *side <= GRID_SIDE_MAX; i++) {
        if (!isdigit((unsigned char)digits.data[i]))
            return problem_set(why, "the %s must be a whole number from 1", name);
        *side = *side * 10 + (digits.data[i] - '0');
    }
    if (*side > GRID_SIDE_MAX)
        return problem_set(why, "the %s is over the limit of %d", name, GRID_SIDE_MAX);
    if (*side == 0 || line.size > 0)
        return problem_set(why, "the %s must be a whole number from 1", name);
    return true;
}

static bool read_header(lines *file, int32_t *width, int32_t *height, problem *why) {
    while (file->rest.size > 0) {
        um_text line = take_line(file);
        um_text word = take_word(&line);
        bool ok = true;
        if (um_text_equal(word, um_text_of("map"))) {
            return (*width > 0 && *height > 0) ||
                   problem_set(why, "the header gives no %s", *width > 0 ? "height" : "width");
        }
        if (um_text_equal(word, um_text_of("width")))
            ok = read_side(line, "width", width, why);
        else if (um_text_equal(word, um_text_of("height")))
            ok = read_side(line, "height", height, why);
        else if (word.size > 0 && !um_text_equal(word, um_text_of("type")))
            ok = problem_set(why, "expected a Moving AI header: type, height, width, then map");
        if (!ok)
            return false;
    }
    return problem_set(why, "the file ends before the line \"map\"");
}

bool maps_read_moving_ai(um_text file, um_writer *out, problem *why) {
    lines text;
    if (!open_lines(file, &text, why))
        return false;
    int32_t width = 0;
    int32_t height = 0;
    if (!read_header(&text, &width, &height, why))
        return problem_set(why, "line %zu: %s", text.number, why->text);
    return read_rows(&text, width, height, &MOVING_AI_LEGEND, out, why);
}

bool maps_read_plain(um_text file, um_writer *out, problem *why) {
    lines text;
    if (!open_lines(file, &text, why))
        return false;
    lines ahead = text;
    size_t width = take_line(&ahead).size;
    if (width == 0)
        return problem_set(why, "line 1: the first row is empty");
    if (width > GRID_SIDE_MAX)
        return problem_set(why, "line 1: the width is over the limit of %d", GRID_SIDE_MAX);
    return read_rows(&text, (int32_t)width, 0, &PLAIN_LEGEND, out, why);
}
