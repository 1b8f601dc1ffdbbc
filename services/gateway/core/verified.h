// Tokens whose signature has been checked lately. On ZeroMQ every request carries one, and checking
// it is a third of the gateway's work. Expiry and revocation are not remembered.
#ifndef GATEWAY_VERIFIED_H
#define GATEWAY_VERIFIED_H

#include "auth/token.h"

// Zeroed, it is empty.
typedef struct {
    struct verified_token *slots;
    signing_key checked_by[KEYRING_KEYS_MAX];
} verified_tokens;

void verified_fini(verified_tokens *self);
// As token_verify.
bool verified_check(verified_tokens *self, const keyring *keys, um_text token,
                    token_claims *claims) UM_MUST_USE;

#endif
