#include "pack/cells.h"

#include "codec/object.h"
#include "umpire/pack.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { NUMBER_BYTES_MAX = 64 };

#define NO_BREAK_SPACES "\xC2\xA0|\xE2\x80\xAF"

// Takes the first of the `|`-separated choices that the text starts with off its front.
static bool take(um_text *text, const char *choices) {
    if (text->size == 0 || !strchr(choices, text->data[0]))
        return false;
    for (size_t size; *choices; choices += size + (choices[size] == '|')) {
        size = strcspn(choices, "|");
        if (text->size >= size && memcmp(text->data, choices, size) == 0) {
            *text = (um_text){text->data + size, text->size - size};
            return true;
        }
    }
    return false;
}

// A choice must come before any that it starts with.
static bool is_one_of(um_text text, const char *choices) {
    return take(&text, choices) && text.size == 0;
}

um_text cell_trim(um_text cell) {
    static const char spaces[] = " |\t|\n|\xE2\x80\x8B|" NO_BREAK_SPACES;
    while (take(&cell, spaces))
        continue;
    for (size_t size = 1; size <= 3 && size <= cell.size; size++) {
        if (is_one_of((um_text){cell.data + cell.size - size, size}, spaces)) {
            cell.size -= size;
            size = 0;
        }
    }
    return cell;
}

size_t cell_count_digits(um_text text, size_t from) {
    size_t at = from;
    while (at < text.size && isdigit((unsigned char)text.data[at]))
        at++;
    return at - from;
}

// --- Numbers

typedef struct {
    char json[NUMBER_BYTES_MAX + 2];
    size_t size;
    bool could_be_list; // as 101,102,103 could
    bool is_rounded;
} number;

static size_t copy_digits(um_text *text, number *out) {
    size_t count = cell_count_digits(*text, 0);
    memcpy(out->json + out->size, text->data, count);
    out->size += count;
    *text = (um_text){text->data + count, text->size - count};
    return count;
}

// The digits before the decimal mark: in threes, or as in India's 12,34,567.
static bool copy_whole_part(um_text *text, char mark, number *out) {
    const char *separators = mark == '.' ? ",|'|’|" NO_BREAK_SPACES : ".|'|’|" NO_BREAK_SPACES;
    bool is_padded = text->size > 0 && text->data[0] == '0';
    size_t first = copy_digits(text, out), last = 3;
    bool is_listed = text->size > 0 && (text->data[0] == ',' || text->data[0] == '.');
    size_t groups = 0;
    for (; take(text, separators); groups++) {
        is_listed &= text->size > 0 && text->data[0] != '0';
        last = copy_digits(text, out);
        is_listed &= groups > 0 || last == first;
        if (last != 3 && (last != 2 || mark != '.'))
            return false;
    }
    out->could_be_list = is_listed && groups > 0 && text->size == 0;
    if (groups > 0)
        return first >= 1 && first <= 3 && !is_padded && last == 3;
    if (first == 0)
        out->json[out->size++] = '0';
    return first == 0 ? text->size > 0 && text->data[0] == mark : first == 1 || !is_padded;
}

// Whether it is a number where `mark` is the decimal mark. 007 and 12E3 are ids.
static bool spell_number(um_text text, char mark, number *out) {
    *out = (number){0};
    if (text.size > NUMBER_BYTES_MAX)
        return false;
    if (take(&text, "-|−"))
        out->json[out->size++] = '-';
    if (!copy_whole_part(&text, mark, out))
        return false;
    size_t decimals = 0;
    if (take(&text, mark == '.' ? "." : ",")) {
        out->json[out->size++] = '.';
        if ((decimals = copy_digits(&text, out)) == 0)
            return false;
    }
    const char *exponent = text.data;
    if (take(&text, "E+|E-|e+|e-")) {
        out->json[out->size++] = 'e';
        out->json[out->size++] = exponent[1];
        const char *power = out->json + out->size;
        if (copy_digits(&text, out) == 0)
            return false;
        // Excel saves a number of 12 digits or more as it shows it: 1.23457E+11.
        out->is_rounded = !memcmp(exponent, "E+", 2) && decimals == 5 && strtod(power, NULL) >= 11;
    }
    return text.size == 0;
}

typedef enum { NO_NUMBER, PLAIN, WITH_POINT, WITH_COMMA, DOUBTFUL } number_form;

static number_form form_of(um_text text) {
    if (text.size == 0 || isalpha((unsigned char)text.data[0]))
        return NO_NUMBER;
    number point, comma;
    bool has_point = spell_number(text, '.', &point), has_comma = spell_number(text, ',', &comma);
    if (has_point && has_comma)
        return strcmp(point.json, comma.json) == 0 ? PLAIN : DOUBTFUL;
    if (!has_point && !has_comma)
        return NO_NUMBER;
    if ((has_point ? &point : &comma)->could_be_list)
        return DOUBTFUL;
    return has_point ? WITH_POINT : WITH_COMMA;
}

// 0 if nothing settles it. Other columns do not, since 1.2 there may be a version, and 1,2 a list.
static char mark_for(const cells_column *column, um_text text, number_form form) {
    if (form != DOUBTFUL)
        return form == WITH_COMMA ? ',' : '.';
    if (column->kind == CELLS_WHOLE || column->kind == CELLS_DECIMAL)
        return (column->kind == CELLS_WHOLE) == !memchr(text.data, ',', text.size) ? ',' : '.';
    if (column->has_point == column->has_comma)
        return 0;
    return column->has_comma ? ',' : '.';
}

static const um_value *keep(um_arena *memory, msgpack_object object) {
    um_value *value = um_arena_alloc(memory, 1, sizeof *value);
    value->object = object;
    return value;
}

static const um_value *keep_text(um_arena *memory, um_text text) {
    return keep(memory,
                (msgpack_object){MSGPACK_OBJECT_STR, .via.str = {(uint32_t)text.size, text.data}});
}

static const um_value *read_number(um_arena *memory, const cells_column *column, um_text text,
                                   number_form form, um_problem *why) {
    char mark = mark_for(column, text, form);
    number spelled;
    if (!mark || !spell_number(text, mark, &spelled)) {
        um_problem_describe(why,
                            "%.*s can be read in two ways. End the column's name with :whole if it "
                            "has thousands separators, or else with :decimal or :text. A list goes "
                            "in [brackets]",
                            UM_PRINT(text));
        return NULL;
    }
    if (spelled.is_rounded) {
        um_problem_describe(why, "%.*s has lost digits: format the column to show them all",
                            UM_PRINT(text));
        return NULL;
    }
    const um_value *value = um_json_parse(memory, um_text_of(spelled.json), why);
    // As a float, a long id would lose its last digits.
    if (value && (um_is_int(value) || strpbrk(spelled.json, ".e")))
        return value;
    um_problem_describe(why, "%.*s is too large. If it is text, end the column's name with :text",
                        UM_PRINT(text));
    return NULL;
}

// --- The rest

static bool is_word(um_text text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

static bool says_true(um_text text) {
    return is_word(text, "true") ||
           is_one_of(text, "WAHR|VRAI|VERDADERO|VERDADEIRO|VERO|WAAR|PRAWDA|PRAVDA|SANT|SANN|SAND|"
                           "TOSI|IGAZ|DOĞRU|ИСТИНА|ІСТИНА");
}

static bool says_false(um_text text) {
    return is_word(text, "false") ||
           is_one_of(text, "FALSCH|FAUX|FALSO|ONWAAR|FAŁSZ|NEPRAVDA|FALSKT|USANN|FALSK|EPÄTOSI|"
                           "HAMIS|YANLIŞ|ЛОЖЬ|ХИБНІСТЬ");
}

// Among other words, another language's is only a word. So is Danish's SAND by itself.
static bool is_truth(const cells_column *column, um_text text) {
    if (is_word(text, "true") || is_word(text, "false"))
        return true;
    return !column->has_other_than_truths && (column->has_false || !is_word(text, "sand"));
}

static bool is_failed_formula(um_text text) {
    if (take(&text, "Err:|Fehler:"))
        return text.size == 3 && text.data[0] == '5';
    return take(&text, "#") &&
           is_one_of(text, "REF!|N/A|DIV/0!|VALUE!|NAME?|NUM!|NULL!|SPILL!|ERROR!|BEZUG!|NV|WERT!|"
                           "ZAHL!|VALEUR!|NOM?|N/D|¡REF!|¡VALOR!|¡DIV/0!|VALOR!");
}

bool cell_says_total(um_text cell) {
    static const char *const words[] = {
        "total",  "totals", "grand total", "subtotal", "sum",   "summe", "gesamt", "ergebnis",
        "totale", "totaal", "suma",        "summa",    "razem", "Итого", "Итог",   "合計",
        "合计",   "总计",   "集計",        "汇总",     "합계",  "요약"};
    um_text text = cell_trim(cell);
    if (text.size > 0 && text.data[text.size - 1] == ':')
        text = cell_trim((um_text){text.data, text.size - 1});
    for (size_t i = 0; i < UM_COUNT_OF(words); i++) {
        if (is_word(text, words[i]))
            return true;
    }
    return false;
}

void cell_examine(cells_column *column, um_text cell) {
    um_text text = cell_trim(cell);
    number_form form = form_of(text);
    column->has_point |= form == WITH_POINT;
    column->has_comma |= form == WITH_COMMA;
    column->has_padded |= form == NO_NUMBER && text.size > 1 && text.data[0] == '0' &&
                          cell_count_digits(text, 0) == text.size;
    if (column->has_other_than_truths)
        return;
    column->has_false |= says_false(text);
    column->has_other_than_truths = !says_true(text) && !says_false(text);
}

const um_value *cell_read(um_arena *memory, const cells_column *column, um_text cell,
                          um_problem *why) {
    if (column->kind == CELLS_TEXT)
        return keep_text(memory, cell);
    um_text text = cell_trim(cell), rest = text;
    number_form form = form_of(text);
    if (form != NO_NUMBER)
        return read_number(memory, column, text, form, why);
    if (is_truth(column, text))
        return keep(memory,
                    (msgpack_object){MSGPACK_OBJECT_BOOLEAN, .via.boolean = says_true(text)});
    if (is_failed_formula(text)) {
        um_problem_describe(why, "%.*s is a formula's error", UM_PRINT(text));
        return NULL;
    }
    if (!take(&rest, "[|{"))
        return keep_text(memory, cell);
    const um_value *value = um_json_parse(memory, text, why);
    rest = cell_trim(rest);
    // "[Boss] Dragon" and "{name} wins" were never meant as JSON.
    if (!value && !take(&rest, "\"|“|„|'|[|{"))
        return keep_text(memory, cell);
    if (!value) {
        um_json_explain(text, why);
        um_problem_describe(why, "%s. If it is text, end the column's name with :text", why->text);
    }
    return value;
}
