#include "auth/account_options.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int count_set(const char *text) {
    return text && *text;
}

bool account_options_check(const account_options *self, problem *why) {
    int set = count_set(self->provider_keys) + count_set(self->provider_issuer) +
              count_set(self->provider_audience);
    return set == 0 || set == 3 ||
           problem_set(why, "--provider-keys, --provider-issuer and --provider-audience go "
                            "together: give all three, or none");
}

static void export_text(const char *name, const char *text) {
    ENSURE(setenv(name, text ? text : "", 1) == 0);
}

static void export_number(const char *name, int64_t number) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, number);
    export_text(name, digits);
}

void account_options_export(const account_options *self, int64_t rate_limit) {
    export_number("UMPIRE_RATE_LIMIT", rate_limit);
    export_number("UMPIRE_TOKEN_SECONDS", self->token_seconds);
    export_number("UMPIRE_REFRESH_SECONDS", self->refresh_seconds);
    export_text("UMPIRE_PROVIDER_KEYS", self->provider_keys);
    export_text("UMPIRE_PROVIDER_ISSUER", self->provider_issuer);
    export_text("UMPIRE_PROVIDER_AUDIENCE", self->provider_audience);
}
