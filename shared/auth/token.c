#include "auth/token.h"

#include "codec/base64.h"

#include <sodium.h>

enum { TOKEN_FORMAT = 1, BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING };
enum { FLAG_SIGNED_IN = 1 << 0, FLAG_TEST_PLAYER = 1 << 1 };

// Numbers have their high byte first.
typedef struct {
    uint8_t format, flags;
    uint8_t key_id[4];
    player_id player;
    uint8_t epoch[4];
    uint8_t expires_ms[8];
    uint8_t signature[crypto_generichash_BYTES];
} token_bytes;

_Static_assert(sizeof(token_bytes) * 4 == (size_t)TOKEN_CHARACTERS * 3,
               "base64 with no spare bits");

static void write_number(uint8_t *bytes, size_t size, uint64_t number) {
    for (; size > 0; number >>= 8)
        bytes[--size] = (uint8_t)number;
}

static uint64_t read_number(const uint8_t *bytes, size_t size) {
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

static void sign(const token_bytes *token, const signing_key *key, uint8_t *signature) {
    crypto_generichash(signature, sizeof token->signature, (const uint8_t *)token,
                       offsetof(token_bytes, signature), key->bytes, sizeof key->bytes);
}

token_text token_sign(const keyring *keys, const token_claims *claims) {
    token_bytes token = {
        .format = TOKEN_FORMAT,
        .flags = (claims->is_signed_in ? FLAG_SIGNED_IN : 0) |
                 (claims->is_test_player ? FLAG_TEST_PLAYER : 0),
        .player = claims->player,
    };
    write_number(token.key_id, sizeof token.key_id, keys->keys[0].id);
    write_number(token.epoch, sizeof token.epoch, claims->epoch);
    write_number(token.expires_ms, sizeof token.expires_ms, claims->expires_ms);
    sign(&token, &keys->keys[0], token.signature);
    token_text text;
    sodium_bin2base64(text.string, sizeof text.string, (const uint8_t *)&token, sizeof token,
                      BASE64);
    return text;
}

static bool is_signed(const keyring *keys, const token_bytes *token) {
    for (size_t i = 0; i < keys->key_count; i++) {
        if (keys->keys[i].id != read_number(token->key_id, sizeof token->key_id))
            continue;
        uint8_t expected[sizeof token->signature];
        sign(token, &keys->keys[i], expected);
        return crypto_verify_32(expected, token->signature) == 0;
    }
    return false;
}

bool token_verify(const keyring *keys, um_text token, token_claims *claims) {
    token_bytes bytes;
    size_t size;
    if (token.size != TOKEN_CHARACTERS || !base64url_decode(token, &bytes, sizeof bytes, &size) ||
        bytes.format != TOKEN_FORMAT || !is_signed(keys, &bytes))
        return false;
    *claims = (token_claims){
        .player = bytes.player,
        .epoch = (uint32_t)read_number(bytes.epoch, sizeof bytes.epoch),
        .expires_ms = (int64_t)read_number(bytes.expires_ms, sizeof bytes.expires_ms),
        .is_signed_in = bytes.flags & FLAG_SIGNED_IN,
        .is_test_player = bytes.flags & FLAG_TEST_PLAYER,
    };
    return true;
}
