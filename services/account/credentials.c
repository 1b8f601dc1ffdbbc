#include "credentials.h"

#include "umpire/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

// The memory is mapped for one hash and then given back. A hash names its own costs, so raising
// these leaves the stored ones valid.
enum { ARGON2_PASSES = 2, ARGON2_MEMORY_BYTES = 19 * 1024 * 1024, ARGON2_HASH_BYTES = 32 };

enum { BLACK_FLAG = 0x1F3F4, BLANK_BRAILLE = 0x2800 };

// Controls, odd spaces, fillers and marks of direction. The joiners 200C and 200D are left out,
// since Persian and emoji need them.
static const struct {
    uint32_t first, last;
} hidden_ranges[] = {
    {0x0000, 0x001F}, {0x007F, 0x00A0}, {0x00AD, 0x00AD}, {0x061C, 0x061C},   {0x115F, 0x1160},
    {0x2000, 0x200B}, {0x200E, 0x200F}, {0x2028, 0x202F}, {0x205F, 0x206F},   {0x3164, 0x3164},
    {0xFEFF, 0xFEFF}, {0xFFA0, 0xFFA0}, {0xFFF9, 0xFFFB}, {0xE0000, 0xE007F},
};

// Takes the first character off the text, which is valid UTF-8.
static uint32_t take_character(um_text *text) {
    utf8proc_int32_t character;
    utf8proc_ssize_t size =
        utf8proc_iterate((const uint8_t *)text->data, (utf8proc_ssize_t)text->size, &character);
    UM_ENSURE(size > 0);
    *text = (um_text){text->data + size, text->size - (size_t)size};
    return (uint32_t)character;
}

// The flag of a region, such as Scotland, is a black flag and the region's code in invisible tags.
static void skip_region_tags(um_text *text) {
    enum { TAGS = 0xE0000, CANCEL_TAG = 0xE007F, CODE_LENGTH_MAX = 7 };
    um_text rest = *text;
    for (int length = 0; length <= CODE_LENGTH_MAX && rest.size > 0; length++) {
        uint32_t tag = take_character(&rest), letter = tag - TAGS;
        if (tag == CANCEL_TAG && length > 0)
            *text = rest;
        if (!(letter >= 'a' && letter <= 'z') && !(letter >= '0' && letter <= '9'))
            return;
    }
}

bool credentials_check_text(um_text text, um_problem *why) {
    if (text.size == 0 || !um_utf8_is_valid(text))
        return um_problem_set(why, "must be UTF-8 text, and not empty");
    if (text.data[0] == ' ' || text.data[text.size - 1] == ' ')
        return um_problem_set(why, "may not start or end with a space");
    while (text.size > 0) {
        uint32_t character = take_character(&text);
        for (size_t i = 0; i < UM_COUNT_OF(hidden_ranges); i++) {
            if (character >= hidden_ranges[i].first && character <= hidden_ranges[i].last)
                return um_problem_set(why, "may not hold the invisible character U+%04X",
                                      character);
        }
        if (character == BLACK_FLAG)
            skip_region_tags(&text);
    }
    return true;
}

static bool leaves_ink(uint32_t character) {
    const utf8proc_property_t *property = utf8proc_get_property((utf8proc_int32_t)character);
    return !property->ignorable && character != BLANK_BRAILLE &&
           property->category != UTF8PROC_CATEGORY_ZS && property->category != UTF8PROC_CATEGORY_CF;
}

bool credentials_check_name(um_text name, um_problem *why) {
    enum { SMALL_AT = 0xFE6B, FULL_WIDTH_AT = 0xFF20 };
    if (!credentials_check_text(name, why))
        return false;
    bool is_visible = false;
    for (size_t count = 1; name.size > 0; count++) {
        uint32_t character = take_character(&name);
        is_visible |= leaves_ink(character);
        if (character == '@' || character == SMALL_AT || character == FULL_WIDTH_AT)
            return um_problem_set(why, "is public, so it may not hold '@'");
        if (count > DISPLAY_NAME_CHARACTERS_MAX)
            return um_problem_set(why, "may have at most %d characters",
                                  DISPLAY_NAME_CHARACTERS_MAX);
    }
    return is_visible || um_problem_set(why, "must hold a visible character");
}

// --- Normal forms

static utf8proc_int32_t narrow_and_lower(utf8proc_int32_t character, void *unused) {
    (void)unused;
    enum { FINAL_SIGMA = 0x3C2, SIGMA = 0x3C3 };
    int type = utf8proc_get_property(character)->decomp_type;
    utf8proc_int32_t usual;
    if ((type == UTF8PROC_DECOMP_TYPE_WIDE || type == UTF8PROC_DECOMP_TYPE_NARROW) &&
        utf8proc_decompose_char(character, &usual, 1, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT,
                                &(int){0}) == 1)
        character = usual;
    // A capital sigma has two small forms, and utf8proc does not look at its place in the word.
    return character == FINAL_SIGMA ? SIGMA : utf8proc_tolower(character);
}

static utf8proc_int32_t plain_space(utf8proc_int32_t character, void *unused) {
    (void)unused;
    return utf8proc_category(character) == UTF8PROC_CATEGORY_ZS ? ' ' : character;
}

// What is not UTF-8 is left as it is.
static void append_mapped(um_buffer *out, um_text text, utf8proc_option_t form,
                          utf8proc_custom_func map) {
    utf8proc_uint8_t *mapped = NULL;
    utf8proc_ssize_t size =
        utf8proc_map_custom((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.size,
                            &mapped, (utf8proc_option_t)(UTF8PROC_STABLE | form), map, NULL);
    UM_ENSURE(size != UTF8PROC_ERROR_NOMEM);
    if (size < 0)
        um_buffer_append(out, text.data, text.size);
    else
        um_buffer_append(out, mapped, (size_t)size);
    free(mapped);
}

void credentials_append_normal_id(um_buffer *out, um_text user_id) {
    // Decomposed first, so that a letter's case is mapped alike however it was spelt.
    um_buffer apart = {0};
    append_mapped(&apart, user_id, UTF8PROC_DECOMPOSE, NULL);
    append_mapped(out, um_buffer_text(&apart), UTF8PROC_COMPOSE, narrow_and_lower);
    um_buffer_fini(&apart);
}

// --- Passwords

static bool hash_bytes(um_text password, password_hash *out) {
    return crypto_pwhash_str_alg(out->string, password.data, password.size, ARGON2_PASSES,
                                 ARGON2_MEMORY_BYTES, crypto_pwhash_ALG_ARGON2ID13) == 0;
}

bool password_make_hash(um_text password, password_hash *out) {
    um_buffer normal = {0};
    append_mapped(&normal, password, UTF8PROC_COMPOSE, plain_space);
    bool is_made = hash_bytes(um_buffer_text(&normal), out);
    um_buffer_fini(&normal);
    return is_made;
}

// Reads the base64 that follows `before`, and moves past it.
static bool take_bytes(const char **text, const char *before, uint8_t *out, size_t size) {
    size_t taken;
    if (strncmp(*text, before, strlen(before)) != 0)
        return false;
    *text += strlen(before);
    return sodium_base642bin(out, size, *text, strlen(*text), NULL, &taken, text,
                             sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0 &&
           taken == size;
}

// 0 if `before` does not come next.
static size_t take_number(const char **text, const char *before) {
    if (strncmp(*text, before, strlen(before)) != 0)
        return 0;
    char *end;
    size_t number = strtoul(*text + strlen(before), &end, 10);
    *text = end;
    return number;
}

// Not crypto_pwhash_str_verify, which reports a lack of memory as a mismatch, even in errno.
static bool check_bytes(um_text password, um_text hash, bool *is_right) {
    password_hash stored;
    snprintf(stored.string, sizeof stored.string, "%.*s", UM_PRINT(hash));
    const char *rest = stored.string;
    size_t kib = take_number(&rest, "$argon2id$v=19$m="), passes = take_number(&rest, ",t=");
    uint8_t salt[crypto_pwhash_SALTBYTES], wanted[ARGON2_HASH_BYTES], made[sizeof wanted];
    if (!take_bytes(&rest, ",p=1$", salt, sizeof salt) ||
        !take_bytes(&rest, "$", wanted, sizeof wanted))
        return hash_bytes(password, &stored); // so that having no password takes as long
    if (crypto_pwhash(made, sizeof made, password.data, password.size, salt, passes, kib * 1024,
                      crypto_pwhash_ALG_ARGON2ID13) != 0)
        return false;
    *is_right = sodium_memcmp(made, wanted, sizeof made) == 0;
    return true;
}

// A stored hash may be of the password as it was typed, which nothing can tell from the hash.
bool password_check(um_text password, um_text hash, bool *is_right) {
    um_buffer composed = {0}, decomposed = {0};
    append_mapped(&composed, password, UTF8PROC_COMPOSE, plain_space);
    append_mapped(&decomposed, password, UTF8PROC_DECOMPOSE, NULL);
    const um_text forms[] = {um_buffer_text(&composed), password, um_buffer_text(&decomposed)};
    bool is_checked = true;
    *is_right = false;
    for (size_t i = 0; i < UM_COUNT_OF(forms) && is_checked && !*is_right; i++) {
        if (i == 0 || !(um_text_equal(forms[i], forms[0]) || um_text_equal(forms[i], forms[i - 1])))
            is_checked = check_bytes(forms[i], hash, is_right);
    }
    um_buffer_fini(&composed);
    um_buffer_fini(&decomposed);
    return is_checked;
}
