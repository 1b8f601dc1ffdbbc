#include "identity.h"

#include "proto/codes/core.h"

static bool refuse(verdict *refusal, const char *code, const char *message) {
    *refusal = verdict_failure(code, message);
    return false;
}

static bool has_keys(const gateway *self, verdict *refusal) {
    return self->keys.key_count > 0 ||
           refuse(refusal, CODE_UNAVAILABLE, "The gateway has not yet reached Redis");
}

bool identity_still_holds(const gateway *self, const token_claims *claims, verdict *refusal) {
    return claims->expires_ms > self->now.wall_ms ||
           refuse(refusal, CODE_TOKEN_EXPIRED, "The token has expired");
}

bool identity_of_token(gateway *self, um_text token, token_claims *claims, verdict *refusal) {
    if (!has_keys(self, refusal))
        return false;
    if (!token_verify(&self->keys, token, claims))
        return refuse(refusal, CODE_INVALID_TOKEN, "The token was not signed by this cluster");
    return identity_still_holds(self, claims, refusal);
}

bool identity_new_guest(const gateway *self, token_claims *claims, verdict *refusal) {
    *claims = (token_claims){
        .player = player_id_new(),
        .expires_ms = self->now.wall_ms + TOKEN_GUEST_LIFE_MS,
    };
    return has_keys(self, refusal);
}
