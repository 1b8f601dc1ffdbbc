#include "settings/account_options.h"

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
