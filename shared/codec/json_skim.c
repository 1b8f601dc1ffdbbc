#include "codec/json_skim.h"

#include <string.h>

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

um_text json_skim_number(um_text *rest) {
    um_text token = take_token(rest);
    while (token.size > 0 && !is_number(token))
        token = take_token(rest);
    return token;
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
