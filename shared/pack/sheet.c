#include "pack/sheet.h"

#include "codec/decode.h"
#include "codec/writer.h"
#include "pack/cells.h"
#include "proto/limits.h"

#include <csv.h>
#include <errno.h>
#include <iconv.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    um_text name;
    size_t position; // in the file, from 0
    cells_column cells;
    const char *first_type;
    bool is_mixed;
    double total; // of the cells so far, with 1 for each that is no number
    size_t filled;
} column;

// One part of the columns' dotted names.
typedef struct field {
    um_text key;
    column *column; // NULL if it only holds others
    struct field *first, *next;
    size_t count;
    bool is_list; // and then its fields are in order
} field;

typedef struct {
    um_arena *memory, *scratch;
    const char *file;
    um_buffer *warnings;
    um_problem *why;
    bool has_failed;
    column *columns;
    size_t column_count;
    field root;
    size_t width;      // of the row of names, or 0 until that has ended
    um_buffer cells;   // um_text: `column_count` for each row that is not blank
    um_buffer numbers; // size_t: those rows' numbers
    size_t row;        // as a spreadsheet numbers it
    size_t position, next_column;
    bool row_has_cells;
} reader;

// Keeps the first fault. A column with no name goes by its letters.
UM_PRINTF(3, 4) static void fail(reader *self, const column *at, const char *format, ...) {
    if (self->has_failed)
        return;
    self->has_failed = true;
    va_list arguments;
    va_start(arguments, format);
    um_problem_vdescribe(self->why, format, arguments);
    va_end(arguments);
    char place[UM_PLACE_BYTES_MAX], letters[16] = "", *start = letters + sizeof letters - 1;
    for (size_t rest = at ? at->position + 1 : 0; rest > 0; rest = (rest - 1) / 26)
        *--start = (char)('A' + (rest - 1) % 26);
    um_place_set(place, "%s, row %zu%s%s", self->file, self->row, at ? ", column " : "", start);
    if (at && at->name.size)
        um_problem_describe(self->why, "%s (%.*s): %s", place,
                            (int)(at->name.size < 64 ? at->name.size : 64), at->name.data,
                            self->why->text);
    else
        um_place_describe(place, self->why, "%s", self->why->text);
    um_utf8_mend(self->why->text);
}

// --- Bytes into text

// Terminated UTF-8 with no byte order mark, whose lines end in \n.
static bool decode_text(reader *self, um_text bytes, char **out) {
    bool is_wide = bytes.size >= 2 &&
                   (!memcmp(bytes.data, "\xFF\xFE", 2) || !memcmp(bytes.data, "\xFE\xFF", 2));
    iconv_t converter = iconv_open("UTF-8", is_wide ? "UTF-16" : "UTF-8");
    if ((intptr_t)converter == -1)
        return um_problem_set(self->why, "%s: iconv: %s", self->file, strerror(errno));
    size_t room = bytes.size * 2;
    char *text = um_arena_alloc(self->memory, room + 1, 1), *end = text, *in = (char *)bytes.data;
    bool is_text = iconv(converter, &in, &bytes.size, &end, &room) != (size_t)-1;
    iconv_close(converter);
    is_text = is_text && strlen(text) == (size_t)(end - text) && um_utf8_is_valid(um_text_of(text));

    size_t line = 1;
    *out = end = text;
    for (const char *at = text + (strncmp(text, "\xEF\xBB\xBF", 3) ? 0 : 3); *at; at++) {
        if (at[0] == '\r' && at[1] == '\n')
            continue;
        *end = (char)(*at == '\r' ? '\n' : *at);
        line += *end++ == '\n';
    }
    *end = '\0';
    return is_text || um_problem_set(self->why,
                                     "%s, line %zu: is not UTF-8 text: save the sheet as \"CSV "
                                     "UTF-8\", or with the character set UTF-8",
                                     self->file, line);
}

// That of Excel's `sep=;` line, which is taken off, or else of the first line that has one.
static char take_separator(char **text) {
    static const char separators[] = "\t;,|";
    char *start = *text + (**text == '"');
    if (strncasecmp(start, "sep=", 4) == 0 && start[4] && strchr(separators, start[4])) {
        *text += strcspn(*text, "\n");
        *text += **text == '\n';
        return start[4];
    }
    size_t counts[sizeof separators] = {0}, best = 0;
    bool is_quoted = false;
    for (const char *at = *text; *at && (is_quoted || *at != '\n' || !counts[best]); at++) {
        is_quoted ^= *at == '"';
        const char *found = is_quoted ? NULL : strchr(separators, *at);
        size_t which = found ? (size_t)(found - separators) : 0;
        if (found && ++counts[which] + (which < best) > counts[best])
            best = which;
    }
    return (char)(counts[best] ? separators[best] : ',');
}

// --- The row of names

static cells_kind take_kind(um_text *name) {
    static const char *const words[] = {[CELLS_TEXT] = ":text",
                                        [CELLS_WHOLE] = ":whole",
                                        [CELLS_DECIMAL] = ":decimal",
                                        [CELLS_ANY] = ":any"};
    const char *colon = memrchr(name->data, ':', name->size);
    size_t size = colon ? (size_t)(colon - name->data) : 0;
    for (cells_kind kind = CELLS_TEXT; size > 0 && kind <= CELLS_ANY; kind++) {
        if (um_same_name((um_text){colon, name->size - size}, um_text_of(words[kind]))) {
            *name = cell_trim((um_text){name->data, size});
            return kind;
        }
    }
    return CELLS_UNSTATED;
}

// The size of the [12] at that position, or 0.
static size_t index_size(um_text name, size_t at) {
    if (name.data[at] != '[')
        return 0;
    size_t end = at + 1 + cell_count_digits(name, at + 1);
    return end > at + 1 && end < name.size && name.data[end] == ']' ? end + 1 - at : 0;
}

// The dots in "No." and "Max. speed" divide nothing.
static bool is_dividing_dot(um_text name, size_t at) {
    return name.data[at] == '.' && at + 1 < name.size && !strchr(". ", name.data[at + 1]);
}

// Takes the first part off a name such as a.0.b or a[0].b.
static um_text take_part(um_text *name) {
    size_t end = index_size(*name, 0);
    um_text part = {name->data + 1, end - 2};
    if (end == 0) {
        for (end = 1; end < name->size && !is_dividing_dot(*name, end) && !index_size(*name, end);)
            end++;
        part = (um_text){name->data, end};
    }
    end += end < name->size && is_dividing_dot(*name, end);
    *name = (um_text){name->data + end, name->size - end};
    return part;
}

static void add_column(reader *self, um_text name) {
    if (self->column_count == SHEET_COLUMNS_MAX) {
        fail(self, NULL, "has more than %d columns", SHEET_COLUMNS_MAX);
        return;
    }
    column *added = &self->columns[self->column_count++];
    added->cells.kind = take_kind(&name);
    added->name = name = um_arena_copy(self->memory, name);
    added->position = self->position;
    field *at = &self->root;
    for (size_t parts = 0; name.size > 0 && parts < SHEET_NAME_PARTS_MAX; parts++) {
        um_text key = take_part(&name);
        field **link = &at->first;
        while (*link && !um_text_equal((*link)->key, key))
            link = &(*link)->next;
        if (!*link) {
            *link = um_arena_alloc(self->memory, 1, sizeof **link);
            (*link)->key = key;
            at->count++;
        }
        at = *link;
    }
    if (name.size > 0)
        fail(self, added, "the name has more than %d parts", SHEET_NAME_PARTS_MAX);
    if (at->column)
        fail(self, added, "an earlier column has that name");
    at->column = added;
}

// Fields that are numbered from 0 or 1, with none left out, are a list.
// NOLINTNEXTLINE(misc-no-recursion): SHEET_NAME_PARTS_MAX bounds it.
static void find_lists(um_arena *memory, field *holder) {
    field **slots = um_arena_alloc(memory, holder->count + 1, sizeof(field *));
    size_t filled = 0;
    for (field *each = holder->first; each; each = each->next) {
        find_lists(memory, each);
        size_t index = strtoul(each->key.data, NULL, 10);
        if (cell_count_digits(each->key, 0) == each->key.size && index <= holder->count &&
            !slots[index]) {
            slots[index] = each;
            filled++;
        }
    }
    holder->is_list = filled > 0 && filled == holder->count && !(slots[0] && slots[filled]);
    if (!holder->is_list)
        return;
    slots += !slots[0];
    holder->first = slots[0];
    for (size_t i = 0; i < filled; i++)
        slots[i]->next = i + 1 < filled ? slots[i + 1] : NULL;
}

// --- Text into cells

static um_text *cells_of(const reader *self, size_t index) {
    return (um_text *)(void *)self->cells.data + index * self->column_count;
}

static size_t count_rows(const reader *self) {
    return self->numbers.size / sizeof(size_t);
}

static void add_cell(reader *self, um_text cell) {
    while (self->next_column < self->column_count &&
           self->columns[self->next_column].position < self->position)
        self->next_column++;
    column *own = &self->columns[self->next_column];
    if (self->next_column == self->column_count || own->position != self->position) {
        fail(self, &(column){.position = self->position},
             "the column has no name. The first row must name them all, with no title above it");
        return;
    }
    if (!self->row_has_cells) {
        size_t size = self->column_count * sizeof(um_text);
        memset(um_buffer_reserve(&self->cells, size), 0, size);
        self->cells.size += size;
        um_buffer_append(&self->numbers, &self->row, sizeof self->row);
        self->row_has_cells = true;
    }
    if (count_rows(self) * self->column_count > SHEET_CELLS_MAX)
        fail(self, NULL, "the table has more than %d cells", SHEET_CELLS_MAX);
    cells_of(self, count_rows(self) - 1)[self->next_column] = um_arena_copy(self->memory, cell);
    cell_examine(&own->cells, cell);
}

static void on_cell(void *data, size_t size, void *context) {
    reader *self = context;
    um_text cell = {data ? data : "", size}, trimmed = cell_trim(cell);
    if (trimmed.size > 0 && self->width == 0)
        add_column(self, trimmed);
    else if (trimmed.size > 0)
        add_cell(self, cell);
    self->position++;
}

static void on_row_end(int terminator, void *context) {
    (void)terminator;
    reader *self = context;
    if (self->width == 0 && self->column_count > 0)
        self->width = self->position;
    // Even if the extra ones are empty, the others may have been pushed along.
    if (self->row_has_cells && self->position > self->width)
        fail(
            self, NULL,
            "has %zu cells, and the row of names %zu. A cell with the separator in it needs quotes",
            self->position, self->width);
    self->row++;
    self->position = self->next_column = 0;
    self->row_has_cells = false;
}

static void split(reader *self, const char *text, char separator) {
    struct csv_parser parser;
    UM_ENSURE(csv_init(&parser, 0) == 0);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_blk_size(&parser, strlen(text) + 1);
    bool is_sound = true;
    for (; *text && is_sound && !self->has_failed; text++) {
        // Google Sheets leaves quotes inside a TSV's cell as they are, which is harmless. Only a
        // quoted cell that goes wrong can swallow its neighbours.
        csv_set_opts(&parser, CSV_REPALL_NL | CSV_STRICT_FINI | (parser.quoted ? CSV_STRICT : 0));
        is_sound = csv_parse(&parser, text, 1, on_cell, on_row_end, self) == 1;
    }
    if (!is_sound || csv_fini(&parser, on_cell, on_row_end, self) != 0)
        fail(self, &(column){.position = self->position},
             "a cell that starts with a quote must end with one, and double those inside it");
    csv_free(&parser);
}

// --- Cells into rows

typedef struct {
    const um_text *cells;
    um_writer values, texts;
    bool has_total; // some cell of this row adds up those above it
} output;

static um_text own_cell(const reader *self, const output *out, const field *at) {
    return at->column ? out->cells[at->column - self->columns] : (um_text){0};
}

// The last of its fields that has anything in this row, or NULL.
// NOLINTNEXTLINE(misc-no-recursion): SHEET_NAME_PARTS_MAX bounds it.
static const field *last_filled(const reader *self, const output *out, const field *holder) {
    const field *last = NULL;
    for (const field *each = holder->first; each; each = each->next) {
        if (own_cell(self, out, each).size > 0 || last_filled(self, out, each))
            last = each;
    }
    return last;
}

static void warn_if_mixed(reader *self, column *own, const um_value *value) {
    const char *type = um_type_of(value) == UM_INT || um_type_of(value) == UM_FLOAT
                           ? "a number"
                           : decode_type_name(value);
    if (!own->first_type)
        own->first_type = type;
    if (!self->warnings || own->is_mixed || own->cells.kind == CELLS_ANY ||
        strcmp(type, own->first_type) == 0)
        return;
    own->is_mixed = true;
    um_buffer_printf(self->warnings, "%s, row %zu: ", self->file, self->row);
    um_json_print_string(self->warnings, own->name);
    um_buffer_printf(self->warnings,
                     " is %s here, and %s above. End the column's name with :text to keep all as "
                     "text, or with :any if that is meant\n",
                     type, own->first_type);
}

// Spreadsheets add numbers and count the rest, and save a sum as it is shown, which may be rounded.
static bool add_to_total(column *own, const um_value *value) {
    bool is_total = own->filled++ >= 2 && own->total != 0 &&
                    fabs(um_number(value, NAN) - own->total) <= fabs(own->total) / 100;
    own->total += um_number(value, 1);
    return is_total;
}

// It takes both signs, since "total" may be in a list of words, and ids go 1, 2, 3.
static void check_is_no_total(reader *self, const output *out) {
    for (size_t i = 0; out->has_total && i < self->column_count; i++) {
        if (cell_says_total(out->cells[i]))
            fail(self, NULL,
                 "adds up the rows above it: delete it or, if it is data, move it to the top");
    }
}

static void put_cell(reader *self, output *out, column *own, um_text cell) {
    um_problem why;
    const um_value *value = cell_read(self->scratch, &own->cells, cell, &why);
    if (value)
        warn_if_mixed(self, own, value);
    else
        fail(self, own, "%s", why.text);
    out->has_total |= add_to_total(own, value);
    um_put_value(&out->values, NULL, value);
    um_put_text(&out->texts, NULL, cell);
}

// NOLINTNEXTLINE(misc-no-recursion): SHEET_NAME_PARTS_MAX bounds it.
static void put_field(reader *self, output *out, const field *at) {
    um_text cell = own_cell(self, out, at);
    const field *last = last_filled(self, out, at);
    if (cell.size > 0 && last)
        fail(self, at->column, "is filled in, and so is a column for a part of it: keep one");
    if (cell.size > 0) {
        put_cell(self, out, at->column, cell);
        return;
    }
    if (!last) {
        um_put_value(&out->values, NULL, NULL);
        um_put_value(&out->texts, NULL, NULL);
        return;
    }
    (at->is_list ? um_open_array : um_open_map)(&out->values, NULL);
    (at->is_list ? um_open_array : um_open_map)(&out->texts, NULL);
    for (const field *each = at->first; each && each != last->next; each = each->next) {
        // A gap in a list is a null, so that what follows keeps its position.
        if (!at->is_list) {
            if (own_cell(self, out, each).size == 0 && !last_filled(self, out, each))
                continue;
            um_put_key(&out->values, each->key);
            um_put_key(&out->texts, each->key);
        }
        put_field(self, out, each);
    }
    um_close(&out->values);
    um_close(&out->texts);
}

static void put_rows(reader *self, um_table *table) {
    for (field *each = self->root.first; each; each = each->next)
        find_lists(self->memory, each);
    for (size_t i = 0; self->warnings && i < self->column_count; i++) {
        cells_column *cells = &self->columns[i].cells;
        if (cells->has_padded && cells->kind == CELLS_UNSTATED)
            cells->kind = CELLS_TEXT;
    }
    table->count = count_rows(self);
    size_t *numbers = um_arena_alloc(self->memory, table->count + 1, sizeof *numbers);
    output out = {0};
    um_open_array(&out.values, NULL);
    um_open_array(&out.texts, NULL);
    for (size_t i = 0; i < table->count && !self->has_failed; i++) {
        self->row = numbers[i] = ((const size_t *)(void *)self->numbers.data)[i];
        out.cells = cells_of(self, i);
        out.has_total = false;
        put_field(self, &out, &self->root);
        check_is_no_total(self, &out);
        um_arena_clear(self->scratch);
        if (out.values.deepest > LIMIT_JSON_DEPTH)
            fail(self, NULL, "is nested more than %d deep", LIMIT_JSON_DEPTH);
        if (out.values.bytes.size > UM_FILE_BYTES_MAX)
            fail(self, NULL, "with their fields' names, the rows are over the limit of %d bytes",
                 UM_FILE_BYTES_MAX);
    }
    if (!self->has_failed) {
        table->rows = um_writer_value(&out.values, self->memory);
        table->texts = um_writer_value(&out.texts, self->memory);
        table->numbers = numbers;
    }
    writer_fini(&out.values);
    writer_fini(&out.texts);
}

bool sheet_parse(um_arena *memory, um_text bytes, um_table *table, um_buffer *warnings,
                 um_problem *why) {
    reader self = {
        .memory = memory, .file = table->place, .warnings = warnings, .why = why, .row = 1};
    char *text;
    if (!decode_text(&self, bytes, &text))
        return false;
    self.columns = um_arena_alloc(memory, SHEET_COLUMNS_MAX, sizeof *self.columns);
    self.scratch = um_arena_new();
    char separator = take_separator(&text);
    split(&self, text, separator);
    if (!self.has_failed && self.column_count == 0)
        self.has_failed = !um_fail_at(table, why, "is empty");
    if (!self.has_failed)
        put_rows(&self, table);
    um_arena_destroy(&self.scratch);
    um_buffer_fini(&self.cells);
    um_buffer_fini(&self.numbers);
    return !self.has_failed;
}
