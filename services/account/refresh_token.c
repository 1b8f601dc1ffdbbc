#include "refresh_token.h"

#include "codec/base64.h"

#include <sodium.h>

enum { VARIANT = sodium_base64_VARIANT_URLSAFE_NO_PADDING };

_Static_assert(sodium_base64_ENCODED_LEN(sizeof(refresh_token), VARIANT) ==
                   REFRESH_TOKEN_CHARACTERS + 1,
               "a token is its struct's bytes");

static um_text bytes_before(const refresh_token *self, size_t offset) {
    return (um_text){(const char *)self, offset};
}

static void make_seal(const account_visit *visit, const refresh_token *self, uint8_t *seal) {
    visit_hash(visit, "seal", bytes_before(self, offsetof(refresh_token, seal)), um_text_of(""),
               seal);
}

refresh_token refresh_token_first(const account_visit *visit, player_id player) {
    refresh_token first = {.player = player};
    // Not fresh draws, since a second run of the request may have drawn fewer by now.
    um_text seed = {visit->seed, sizeof visit->seed};
    visit_hash(visit, "first session", seed, um_text_of(""), first.session);
    visit_hash(visit, "first secret", seed, um_text_of(""), first.secret);
    make_seal(visit, &first, first.seal);
    return first;
}

refresh_token refresh_token_next(const account_visit *visit, const refresh_token *old) {
    refresh_token next = *old;
    visit_hash(visit, "next", bytes_before(old, sizeof *old), visit->attempt, next.secret);
    make_seal(visit, &next, next.seal);
    return next;
}

um_text refresh_token_format(const account_visit *visit, const refresh_token *self) {
    char *text = um_alloc(visit->call, REFRESH_TOKEN_CHARACTERS + 1, 1);
    return um_text_of(sodium_bin2base64(text, REFRESH_TOKEN_CHARACTERS + 1, (const uint8_t *)self,
                                        sizeof *self, VARIANT));
}

bool refresh_token_parse(const account_visit *visit, um_text text, refresh_token *out) {
    size_t size = 0;
    if (text.size != REFRESH_TOKEN_CHARACTERS || !base64url_decode(text, out, sizeof *out, &size) ||
        size != sizeof *out)
        return false;
    uint8_t seal[sizeof out->seal];
    make_seal(visit, out, seal);
    return sodium_memcmp(seal, out->seal, sizeof seal) == 0;
}

um_text refresh_token_session_hash(const account_visit *visit, const refresh_token *self) {
    return visit_digest(visit, "session", bytes_before(self, offsetof(refresh_token, secret)),
                        um_text_of(""));
}

um_text refresh_token_secret_hash(const account_visit *visit, const refresh_token *self) {
    return visit_digest(visit, "secret", bytes_before(self, sizeof *self), um_text_of(""));
}
