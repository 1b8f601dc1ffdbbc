// Turns JSON into msgpack in one pass, with no tree in between, which is several times cheaper than
// jansson. The tests hold it to what jansson accepts.
#include "codec/json.h"

#include "base/decimal.h"
#include "codec/decode.h"
#include "codec/object.h"
#include "proto/limits.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

// With more keys than this, sorting finds a repeated one sooner than comparing each pair.
enum { FEW_KEYS = 16, SHOWN_TOKEN_BYTES_MAX = 20 };

typedef struct {
    um_text text;
    const char *source;
} json_key;

// An object's keys. A request's are few, and then cost no allocation.
typedef struct {
    json_key few[FEW_KEYS];
    um_buffer many; // all of them, once there are more
    size_t count;
} key_list;

typedef struct {
    const char *start, *at, *end;
    um_writer *out;
    um_problem *why;
    um_buffer scratch;  // one string without its escapes, or one number
    um_arena *key_text; // for keys with escapes; NULL until there is one
} json_reader;

// --- Tokens, taken without judging them

static bool is_space(char c) {
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static bool is_mark(char c) {
    return c == '{' || c == '}' || c == '[' || c == ']' || c == ',' || c == ':';
}

// A mark, a string with its quotes, or a run of anything else. Empty at the end of the text.
static um_text take_token(um_text *rest) {
    const char *text = rest->data;
    size_t start = 0;
    while (start < rest->size && is_space(text[start]))
        start++;
    if (start == rest->size)
        return *rest = um_text_of("");
    size_t end = start + 1;
    if (text[start] == '"') {
        while (end < rest->size && text[end] != '"')
            end += text[end] == '\\' ? 2 : 1;
        end = end < rest->size ? end + 1 : rest->size;
    } else if (!is_mark(text[start])) {
        while (end < rest->size && !is_space(text[end]) && !is_mark(text[end]))
            end++;
    }
    *rest = (um_text){text + end, rest->size - end};
    return (um_text){text + start, end - start};
}

static bool is_number(um_text token) {
    return token.size > 0 && (*token.data == '-' || (*token.data >= '0' && *token.data <= '9'));
}

static bool is_quoted(um_text token, um_text word) {
    return token.size == word.size + 2 && *token.data == '"' &&
           memcmp(token.data + 1, word.data, word.size) == 0;
}

um_text json_skim_member(um_text json, const char *key) {
    um_text wanted = um_text_of(key);
    size_t depth = 0;
    bool follows_key = false;
    for (um_text token = take_token(&json); token.size > 0; token = take_token(&json)) {
        if (follows_key && *token.data == ':') {
            um_text value = take_token(&json);
            return is_number(value) || (value.size > 0 && *value.data == '"') ? value
                                                                              : um_text_of("");
        }
        if (*token.data == '{')
            depth++;
        else if (*token.data == '}' && depth-- <= 1)
            break;
        follows_key = depth == 1 && is_quoted(token, wanted);
    }
    return um_text_of("");
}

// --- Reading

// Describes a fault in the token that starts at `where`, and returns false.
static bool fail(const json_reader *self, const char *where, const char *fault) {
    um_text token = take_token(&(um_text){where, self->end - where});
    const char *until = token.size > 0 ? token.data + token.size : self->end;
    if (token.size > 0 && *token.data == '"' && self->at > token.data && self->at < until)
        token.size = (until = self->at) - token.data;
    size_t line = 1, column = 0;
    for (const char *each = self->start; each < until; each++) {
        line += *each == '\n';
        column = *each == '\n' ? 0 : column + ((*each & 0xc0) != 0x80);
    }
    um_problem *why = self->why;
    um_problem_describe(why, "not JSON: line %zu, column %zu: %s", line, column, fault);
    if (token.size == 0)
        um_problem_describe(why, "%s near end of file", why->text);
    else if (token.size <= SHOWN_TOKEN_BYTES_MAX && um_utf8_is_valid(token))
        um_problem_describe(why, "%s near '%.*s'", why->text, UM_PRINT(token));
    return false;
}

// The end of the text reads as a NUL, which is valid nowhere.
static char peek(const json_reader *self) {
    return self->at < self->end ? *self->at : '\0';
}

static bool take(json_reader *self, char wanted) {
    bool is_there = peek(self) == wanted;
    self->at += is_there;
    return is_there;
}

static char skip_space(json_reader *self) {
    while (is_space(peek(self)))
        self->at++;
    return peek(self);
}

static bool take_mark(json_reader *self, char wanted) {
    skip_space(self);
    return take(self, wanted);
}

static bool read_word(json_reader *self, const char *word) {
    const char *start = self->at;
    while (*word && take(self, *word))
        word++;
    return !*word || fail(self, start, "invalid token");
}

// The four digits of a \u, or -1.
static int32_t take_code_unit(json_reader *self) {
    int32_t unit = 0;
    for (int i = 0; i < 4; i++, self->at++) {
        char digit = peek(self);
        if (!isxdigit((uint8_t)digit))
            return -1;
        unit = unit * 16 + (digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10);
    }
    return unit;
}

static void append_utf8(um_buffer *out, int32_t point) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    um_buffer_append_byte(out, (char)(leads[more] | point >> 6 * more));
    while (more-- > 0)
        um_buffer_append_byte(out, (char)(0x80 | (point >> 6 * more & 0x3f)));
}

// From behind the backslash, into the scratch buffer. `string` is where its string starts.
static bool read_escape(json_reader *self, const char *string) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(letters, peek(self), sizeof letters - 1);
    if (letter) {
        self->at++;
        um_buffer_append_byte(&self->scratch, meanings[letter - letters]);
        return true;
    }
    int32_t point = take(self, 'u') ? take_code_unit(self) : -1;
    if (point < 0) {
        self->at += self->at < self->end;
        return fail(self, string, "invalid escape");
    }
    if (point >= 0xd800 && point < 0xe000) {
        int32_t low = take(self, '\\') && take(self, 'u') ? take_code_unit(self) : -1;
        if (point >= 0xdc00 || low < 0xdc00 || low >= 0xe000) {
            um_problem fault;
            um_problem_describe(&fault, "invalid Unicode '\\u%04X'", (unsigned)point);
            return fail(self, string, fault.text);
        }
        point = 0x10000 + ((point - 0xd800) << 10) + (low - 0xdc00);
    }
    append_utf8(&self->scratch, point);
    return true;
}

// Passes over the characters of a string that stand for themselves.
static um_text take_literal(json_reader *self) {
    const char *start = self->at, *at = start;
    for (size_t size = 1; size > 0; at += size) {
        at += json_plain_size(at, self->end - at);
        bool is_wide = at < self->end && (int8_t)*at < 0;
        size = is_wide ? um_utf8_character_size((um_text){at, self->end - at}) : 0;
    }
    self->at = at;
    return (um_text){start, at - start};
}

static bool fail_in_string(const json_reader *self, const char *string) {
    uint8_t byte = (uint8_t)peek(self);
    if (self->at == self->end || byte == '\n')
        return fail(self, string, byte ? "unexpected newline" : "premature end of input");
    um_problem fault;
    um_problem_describe(&fault, "%s 0x%x",
                        byte < ' ' ? "control character" : "unable to decode byte", byte);
    return fail(self, string, fault.text);
}

// From its opening quote. One with escapes is left in the scratch buffer.
static bool read_string(json_reader *self, um_text *text) {
    const char *string = self->at++;
    *text = take_literal(self);
    if (peek(self) == '\\') {
        um_buffer_clear(&self->scratch);
        for (;; *text = take_literal(self)) {
            um_buffer_append(&self->scratch, text->data, text->size);
            if (!take(self, '\\'))
                break;
            if (!read_escape(self, string))
                return false;
        }
        *text = um_buffer_text(&self->scratch);
    }
    return take(self, '"') || fail_in_string(self, string);
}

static size_t take_digits(json_reader *self) {
    const char *start = self->at;
    while (peek(self) >= '0' && peek(self) <= '9')
        self->at++;
    return self->at - start;
}

// False if no 64-bit integer holds it.
static bool put_integer(um_writer *out, um_text digits, bool is_negative) {
    uint64_t size = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (__builtin_mul_overflow(size, 10, &size) ||
            __builtin_add_overflow(size, digits.data[i] - '0', &size))
            return false;
    }
    if (is_negative && size > (uint64_t)INT64_MAX + 1)
        return false;
    if (is_negative || size <= INT64_MAX)
        um_put_int(out, NULL, (int64_t)(is_negative ? -size : size));
    else
        um_put_value(out, NULL, &(um_value){{MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = size}});
    return true;
}

static bool put_float(json_reader *self, const char *start) {
    um_buffer_clear(&self->scratch);
    um_buffer_append(&self->scratch, start, self->at - start);
    double number = decimal_parse(um_buffer_string(&self->scratch));
    um_put_number(self->out, NULL, number);
    return isfinite(number) || fail(self, start, "real number overflow");
}

static bool read_number(json_reader *self) {
    const char *start = self->at;
    bool is_negative = take(self, '-');
    um_text whole = {.data = self->at};
    whole.size = take_digits(self);
    bool is_valid = whole.size == 1 || (whole.size > 1 && *whole.data != '0');
    if (take(self, '.'))
        is_valid &= take_digits(self) > 0;
    if (take(self, 'e') || take(self, 'E')) {
        if (!take(self, '+'))
            take(self, '-');
        is_valid &= take_digits(self) > 0;
    }
    if (!is_valid)
        return fail(self, start, "invalid token");
    return (self->at == whole.data + whole.size && put_integer(self->out, whole, is_negative)) ||
           put_float(self, start);
}

static void add_key(key_list *keys, json_key key) {
    if (keys->count == FEW_KEYS)
        um_buffer_append(&keys->many, keys->few, sizeof keys->few);
    if (keys->count < FEW_KEYS)
        keys->few[keys->count] = key;
    else
        um_buffer_append(&keys->many, &key, sizeof key);
    keys->count++;
}

static bool read_key(json_reader *self, key_list *keys) {
    if (skip_space(self) != '"')
        return fail(self, self->at, "string or '}' expected");
    json_key key = {.source = self->at};
    if (!read_string(self, &key.text))
        return false;
    if (key.text.data != key.source + 1) {
        if (memchr(key.text.data, '\0', key.text.size))
            return fail(self, key.source, "NUL byte in object key not supported");
        self->key_text = self->key_text ? self->key_text : um_arena_new();
        key.text = um_arena_copy(self->key_text, key.text);
    }
    add_key(keys, key);
    um_put_key(self->out, key.text);
    return take_mark(self, ':') || fail(self, self->at, "':' expected");
}

static int compare_keys(const void *first, const void *second) {
    const json_key *a = first, *b = second;
    if (a->text.size != b->text.size)
        return a->text.size < b->text.size ? -1 : 1;
    int order = memcmp(a->text.data, b->text.data, a->text.size);
    return order ? order : (a->source > b->source) - (a->source < b->source);
}

static bool check_keys(const json_reader *self, key_list *list) {
    size_t count = list->count;
    json_key *keys = count > FEW_KEYS ? (json_key *)(void *)list->many.data : list->few;
    if (count > FEW_KEYS)
        qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 1; i < count; i++) {
        for (size_t earlier = count > FEW_KEYS ? i - 1 : 0; earlier < i; earlier++) {
            if (um_text_equal(keys[earlier].text, keys[i].text))
                return fail(self, keys[i].source, "duplicate object key");
        }
    }
    return true;
}

static bool read_value(json_reader *self, int depth);

static bool read_container(json_reader *self, int depth) {
    bool is_map = *self->at++ == '{';
    char closer = is_map ? '}' : ']';
    if (depth == LIMIT_JSON_DEPTH)
        return um_problem_set(self->why, "values are nested more than %d deep", LIMIT_JSON_DEPTH);
    (is_map ? um_open_map : um_open_array)(self->out, NULL);
    if (skip_space(self) != closer) {
        key_list keys;
        keys.many = (um_buffer){0};
        keys.count = 0;
        bool is_read;
        do
            is_read = (!is_map || read_key(self, &keys)) && read_value(self, depth + 1);
        while (is_read && take_mark(self, ','));
        is_read = is_read && check_keys(self, &keys);
        if (keys.count > FEW_KEYS)
            um_buffer_fini(&keys.many);
        if (!is_read)
            return false;
    }
    um_close(self->out);
    return take(self, closer) || fail(self, self->at, is_map ? "'}' expected" : "']' expected");
}

static bool read_value(json_reader *self, int depth) {
    um_text text;
    char first = skip_space(self);
    switch (first) {
    case '{':
    case '[':
        return read_container(self, depth);
    case '"':
        if (!read_string(self, &text))
            return false;
        um_put_text(self->out, NULL, text);
        return true;
    case 't':
    case 'f':
        um_put_bool(self->out, NULL, first == 't');
        return read_word(self, first == 't' ? "true" : "false");
    case 'n':
        um_put_nil(self->out, NULL);
        return read_word(self, "null");
    default:
        return self->at == self->end || is_mark(first) ? fail(self, self->at, "unexpected token")
                                                       : read_number(self);
    }
}

bool json_to_msgpack(um_text json, um_writer *out, const char *key, um_problem *why) {
    const char *start = json.size > 0 ? json.data : "";
    json_reader self = {start, start, start + json.size, .out = out, .why = why};
    if (key)
        um_put_key(out, um_text_of(key));
    bool is_read = read_value(&self, 0);
    skip_space(&self);
    is_read = is_read && (self.at == self.end || fail(&self, self.at, "end of file expected"));
    um_buffer_fini(&self.scratch);
    um_arena_destroy(&self.key_text);
    return is_read;
}

const um_value *um_json_parse(um_arena *memory, um_text json, um_problem *why) {
    um_writer writer = {0};
    const um_value *value =
        json_to_msgpack(json, &writer, NULL, why) ? um_writer_value(&writer, memory) : NULL;
    writer_fini(&writer);
    return value;
}
