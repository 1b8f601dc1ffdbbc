#include "auth/keyring.h"

#include "store/keys.h"
#include "store/oom.h"
#include "umpire/codes.h"

#include <sodium.h>

#define READ_SECRETS "HMGET " KEY_SECRETS " signing random operator console server"

static bool parse_shown_keys(const um_value *stored, shown_keys *out) {
    char *const keys[KEYRING_OPERATOR_KEYS_MAX] = {out->in_use, out->other};
    um_text bytes = um_string(stored);
    size_t count = bytes.size / KEYRING_KEY_BYTES;
    if (count == 0 || count > KEYRING_OPERATOR_KEYS_MAX || bytes.size % KEYRING_KEY_BYTES != 0)
        return false;
    for (size_t i = 0; i < count; i++)
        sodium_bin2hex(keys[i], sizeof out->in_use,
                       (const uint8_t *)bytes.data + i * KEYRING_KEY_BYTES, KEYRING_KEY_BYTES);
    return true;
}

static bool parse(const um_value *reply, keyring *out) {
    um_text signing = um_string(um_at(reply, 0)), random = um_string(um_at(reply, 1));
    *out = (keyring){.key_count = signing.size / KEYRING_STORED_KEY_BYTES};
    if (out->key_count == 0 || out->key_count > KEYRING_KEYS_MAX ||
        random.size != sizeof out->random_secret ||
        !parse_shown_keys(um_at(reply, 2), &out->operator_keys) ||
        !parse_shown_keys(um_at(reply, 3), &out->console_keys))
        return false;
    memcpy(out->random_secret, random.data, random.size);
    for (size_t i = 0; i < out->key_count; i++) {
        const uint8_t *stored = (const uint8_t *)signing.data + i * KEYRING_STORED_KEY_BYTES;
        for (size_t at = 0; at < KEYRING_ID_BYTES; at++)
            out->keys[i].id = out->keys[i].id << 8 | stored[at];
        memcpy(out->keys[i].bytes, stored + KEYRING_ID_BYTES, KEYRING_KEY_BYTES);
    }
    return true;
}

store_request keyring_request(void) {
    return store_request_of(READ_SECRETS);
}

// Format 1 has no server key.
bool keyring_parse(const um_value *reply, keyring *out) {
    return parse(reply, out) && parse_shown_keys(um_at(reply, 4), &out->server_keys);
}

static bool create(store *redis, um_arena *memory, const char *name, size_t size) {
    uint8_t secret[KEYRING_STORED_KEY_BYTES];
    randombytes_buf(secret, size);
    const um_text words[] = {um_text_of(KEY_SECRETS),
                             um_text_of("HSETNX"),
                             um_text_of(name),
                             {(const char *)secret, size}};
    return store_eval_texts(redis, memory, oom_allowed_script, 1, words, UM_COUNT_OF(words));
}

bool keyring_load(store *redis, um_arena *memory, keyring *out, um_problem *why) {
    const um_value *reply = store_command(redis, memory, READ_SECRETS);
    if (reply && !keyring_parse(reply, out)) {
        bool created = create(redis, memory, "signing", KEYRING_STORED_KEY_BYTES) &&
                       create(redis, memory, "random", KEYRING_KEY_BYTES) &&
                       create(redis, memory, "operator", KEYRING_KEY_BYTES) &&
                       create(redis, memory, "console", KEYRING_KEY_BYTES) &&
                       create(redis, memory, "server", KEYRING_KEY_BYTES);
        reply = created ? store_command(redis, memory, READ_SECRETS) : NULL;
    }
    if (!reply)
        return um_problem_set(why, "%s", store_last_problem(redis));
    return keyring_parse(reply, out) ||
           um_problem_set(why, "the Redis key %s is damaged", KEY_SECRETS);
}

bool keyring_load_in(um_call *call, keyring *out) {
    if (parse(um_redis(call, READ_SECRETS), out))
        return true;
    um_fail(call, CODE_UNAVAILABLE, "The signing key is not in the store");
    return false;
}

static bool matches(const char *known, um_text key) {
    return known[0] && key.size == strlen(known) && sodium_memcmp(key.data, known, key.size) == 0;
}

bool keyring_is_operator_key(const keyring *self, um_text key) {
    return matches(self->operator_keys.in_use, key) || matches(self->operator_keys.other, key);
}

bool keyring_is_console_key(const keyring *self, um_text key) {
    return matches(self->console_keys.in_use, key) || matches(self->console_keys.other, key);
}

bool keyring_is_server_key(const keyring *self, um_text key) {
    return matches(self->server_keys.in_use, key) || matches(self->server_keys.other, key);
}
