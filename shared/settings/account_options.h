// The account worker's settings, which `umpire up` also takes and hands on.
#ifndef SETTINGS_ACCOUNT_OPTIONS_H
#define SETTINGS_ACCOUNT_OPTIONS_H

#include "auth/token.h"
#include "base/options.h"

enum { ACCOUNT_HOUR_SECONDS = 60 * 60, ACCOUNT_DAY_SECONDS = 24 * ACCOUNT_HOUR_SECONDS };

typedef struct {
    int64_t token_seconds, refresh_seconds;
    const char *provider_keys, *provider_issuer, *provider_audience;
} account_options;

#define ACCOUNT_DEFAULTS                                      \
    ((account_options){.token_seconds = ACCOUNT_HOUR_SECONDS, \
                       .refresh_seconds = INT64_C(30) * ACCOUNT_DAY_SECONDS})

// clang-format off
#define ACCOUNT_OPTIONS(self)                                                                   \
    {"token-seconds", "N", "How long an account's access token lasts",                          \
     .integer = &(self)->token_seconds, .min = 1, .max = TOKEN_ACCOUNT_LIFE_MAX_MS / 1000},     \
    {"refresh-seconds", "N", "How long a refresh token lasts",                                  \
     .integer = &(self)->refresh_seconds, .min = 1, .max = INT64_C(365) * ACCOUNT_DAY_SECONDS}, \
    {"provider-keys", "FILE", "An identity provider's public keys: JWKS, certificates or PEM",  \
     .text = &(self)->provider_keys},                                                           \
    {"provider-issuer", "ISS", "The issuer that its tokens must name",                          \
     .text = &(self)->provider_issuer},                                                         \
    {"provider-audience", "AUD", "The audience that its tokens must name",                      \
     .text = &(self)->provider_audience}
// clang-format on

bool account_options_check(const account_options *self, problem *why) UM_MUST_USE;

#endif
