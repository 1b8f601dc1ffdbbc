#include "provider.h"

#include "base/log.h"
#include "codec/base64.h"
#include "credentials.h"
#include "provider_fetch.h"
#include "store/keys.h"
#include "umpire/codes.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

// Zeroed for a file that is missing.
typedef struct {
    int64_t inode, size, changed_s, changed_ns;
} file_version;

typedef struct {
    const provider_settings *settings;
    char *source;         // a path or a URL
    key_fetcher *fetcher; // NULL for a file, which has those below
    file_version version;
    provider_keys keys;
    uint64_t unknown_keys;
} provider;

struct identity_provider {
    provider_list settings;
    provider providers[PROVIDERS_MAX];
    bool uses_names;
    um_arena *scratch;
};

// --- Keys

static file_version version_of(const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0)
        return (file_version){0};
    return (file_version){(int64_t)facts.st_ino, facts.st_size, facts.st_ctim.tv_sec,
                          facts.st_ctim.tv_nsec};
}

// On failure the old keys stay, so that a botched download signs nobody out.
static bool load_key_file(provider *self, um_problem *why) {
    self->version = version_of(self->source);
    provider_keys keys;
    if (!provider_keys_read(self->source, &keys, why))
        return false;
    provider_keys_fini(&self->keys);
    self->keys = keys;
    log_info("read the provider's keys from %s: %zu", self->source, keys.count);
    return true;
}

static bool open_keys(provider *self, um_problem *why) {
    bool is_discovered = self->settings->keys.size == 0;
    um_text source = is_discovered ? self->settings->url : self->settings->keys;
    self->source = um_memory_copy(source.data, source.size);
    if (!provider_is_url(source))
        return load_key_file(self, why);
    self->fetcher = key_fetcher_new(self->source, is_discovered, why);
    return self->fetcher || um_problem_set(why, "cannot fetch a provider's keys: %s", why->text);
}

static signature_verdict verify(provider *self, const token_signature *signature) {
    if (self->fetcher)
        return key_fetcher_verify(self->fetcher, signature);
    file_version now = version_of(self->source);
    um_problem why;
    if (memcmp(&now, &self->version, sizeof now) != 0 && !load_key_file(self, &why))
        log_warning("%s. Keeping the keys read before", why.text);
    signature_verdict verdict = provider_keys_verify(&self->keys, signature);
    if (verdict == SIGNATURE_KEY_UNKNOWN && log_is_due(&self->unknown_keys))
        log_warning("a token's key is not in %s. Has the provider changed its keys?", self->source);
    return verdict == SIGNATURE_GOOD ? SIGNATURE_GOOD : SIGNATURE_BAD;
}

identity_provider *provider_new(const account_options *options, um_problem *why) {
    identity_provider *self = um_memory_new(1, sizeof *self);
    self->uses_names = options->providers.uses_names;
    self->scratch = um_arena_new();
    bool is_ready = provider_options_sort(&options->providers, &self->settings, why);
    for (size_t i = 0; is_ready && i < self->settings.count; i++) {
        self->providers[i].settings = &self->settings.providers[i];
        is_ready = open_keys(&self->providers[i], why);
    }
    if (!is_ready)
        provider_destroy(&self);
    return self;
}

void provider_destroy(identity_provider **self) {
    if (!*self)
        return;
    for (size_t i = 0; i < (*self)->settings.count; i++) {
        provider *each = &(*self)->providers[i];
        key_fetcher_destroy(&each->fetcher);
        provider_keys_fini(&each->keys);
        free(each->source);
    }
    um_arena_destroy(&(*self)->scratch);
    free(*self);
    *self = NULL;
}

// --- Tokens

// Empty unless it is base64url.
static um_text decode_part(um_arena *memory, const char *start, const char *end) {
    um_text encoded = {start, (size_t)(end - start)};
    char *bytes = um_arena_alloc(memory, encoded.size + 1, 1);
    size_t size = 0;
    return (um_text){bytes, base64url_decode(encoded, bytes, encoded.size, &size) ? size : 0};
}

static bool parse_token(um_arena *memory, um_text token, token_signature *signature,
                        const um_value **claims, um_problem *why) {
    if (token.size > PROVIDER_TOKEN_BYTES_MAX)
        return um_problem_set(why, "is over %d bytes", PROVIDER_TOKEN_BYTES_MAX);
    const char *first = memchr(token.data, '.', token.size);
    const char *last = memrchr(token.data, '.', token.size);
    if (!first || first == last)
        return um_problem_set(why, "is not a JWT");
    const um_value *header = um_json_parse(memory, decode_part(memory, token.data, first), why);
    const um_value *algorithm = um_get(header, "alg");
    *claims = um_json_parse(memory, decode_part(memory, first + 1, last), why);
    *signature = (token_signature){
        .algorithm = um_string(algorithm),
        .key_id = um_string(um_get(header, "kid")),
        .signed_part = {token.data, (size_t)(last - token.data)},
        .bytes = decode_part(memory, last + 1, token.data + token.size),
    };
    bool is_plain = *claims && signature->bytes.size > 0 && !um_get(header, "crit");
    return (is_plain && (um_is(algorithm, "RS256") || um_is(algorithm, "ES256"))) ||
           um_problem_set(why, "is not a plain JWT signed with RS256 or ES256");
}

static bool find_provider(identity_provider *self, const um_value *claims, provider **out,
                          um_problem *why) {
    for (size_t i = 0; i < self->settings.count; i++) {
        *out = &self->providers[i];
        if (provider_has_issuer((*out)->settings, um_string(um_get(claims, "iss"))))
            return true;
    }
    return um_problem_set(why, self->settings.count > 0
                                   ? "is from another issuer"
                                   : "is of no use: this server has no identity provider");
}

static bool is_among(const um_option_list *audiences, const um_value *audience) {
    for (size_t i = 0; i < audiences->count; i++) {
        if (um_text_equal(um_string(audience), audiences->values[i]))
            return true;
    }
    return false;
}

static bool names_audience(const um_option_list *ours, const um_value *claim) {
    for (size_t i = 0; um_type_of(claim) == UM_ARRAY && i < um_count(claim); i++) {
        if (is_among(ours, um_at(claim, i)))
            return true;
    }
    return is_among(ours, claim);
}

static bool has_come(const um_value *time_s, double now_s) {
    double latest_s = now_s + PROVIDER_CLOCK_LEAD_SECONDS;
    return !time_s || um_number(time_s, latest_s + 1) <= latest_s;
}

// Such a text has no line break, which is what parts a login's fields.
static bool is_identifier(const um_value *claim) {
    um_problem why;
    return um_string(claim).size <= PROVIDER_SUBJECT_BYTES_MAX &&
           credentials_check_text(um_string(claim), &why);
}

static bool check_claims(const provider *from, const um_value *claims, double now_s,
                         um_problem *why) {
    const um_value *tenant = um_get(um_get(claims, "firebase"), "tenant");
    if (!names_audience(&from->settings->audiences, um_get(claims, "aud")))
        return um_problem_set(why, "is for another audience");
    if (!is_identifier(um_get(claims, "sub")))
        return um_problem_set(why, "has no usable subject");
    if (tenant && !is_identifier(tenant))
        return um_problem_set(why, "has no usable tenant");
    if (um_number(um_get(claims, "exp"), 0) <= 0)
        return um_problem_set(why, "has no expiry");
    return (has_come(um_get(claims, "nbf"), now_s) && has_come(um_get(claims, "iat"), now_s)) ||
           um_problem_set(why, "is not valid yet");
}

provider_verdict provider_check(identity_provider *self, um_text token, int64_t now_ms,
                                provider_identity *out, um_problem *why) {
    um_arena_clear(self->scratch);
    double now_s = (double)now_ms / 1000;
    token_signature signature;
    const um_value *claims = NULL;
    provider *from = NULL;
    // The claims come before the signature, so that a token of no use starts no fetch.
    if (!parse_token(self->scratch, token, &signature, &claims, why) ||
        !find_provider(self, claims, &from, why) || !check_claims(from, claims, now_s, why)) {
        um_problem_describe(why, "The ID token %s", why->text);
        return PROVIDER_INVALID;
    }
    signature_verdict verdict = verify(from, &signature);
    if (verdict == SIGNATURE_BAD) {
        um_problem_describe(why, "The ID token was not signed by any of the provider's keys");
        return PROVIDER_INVALID;
    }
    if (um_number(um_get(claims, "exp"), 0) <= now_s) {
        um_problem_describe(why, "The ID token has expired");
        return PROVIDER_EXPIRED;
    }
    if (verdict == SIGNATURE_KEY_UNKNOWN) {
        um_problem_describe(why, "The provider's keys are being fetched; try again");
        return PROVIDER_UNAVAILABLE;
    }
    // Some providers renew a token unasked, so a new one need not mean that its user was there.
    double signed_in_s =
        um_number(um_get(claims, "auth_time"), um_number(um_get(claims, "iat"), 0));
    *out = (provider_identity){
        .issuer = from->settings->issuer,
        .subject = um_string(um_get(claims, "sub")),
        .name = um_string(self->uses_names ? um_get(claims, "name") : NULL),
        .has_tenants = um_get(claims, "firebase") != NULL,
        .tenant = um_string(um_get(um_get(claims, "firebase"), "tenant")),
        .signed_in_ms = signed_in_s > 0 ? (int64_t)(MIN(signed_in_s, now_s) * 1000) : 0,
    };
    return PROVIDER_ACCEPTED;
}

// --- Logins

static um_text login_of(um_call *call, const char *scheme, um_text issuer,
                        const provider_identity *who, bool has_tenant) {
    um_buffer text = {0};
    um_buffer_printf(&text, "provider:%s%.*s\n%.*s", scheme, UM_PRINT(issuer),
                     UM_PRINT(who->subject));
    if (has_tenant)
        um_buffer_printf(&text, "\n%.*s", UM_PRINT(who->tenant));
    um_text login = {um_copy_text(call, um_buffer_text(&text)), text.size};
    um_buffer_fini(&text);
    return login;
}

// False means "return UM_STOP".
static bool look_up(um_call *call, um_text login, const um_text *tenant_to_claim, bool *is_theirs) {
    static const char claim_script[] = {
#include "claim_tenant.lua.inc"
    };
    const um_value *uuid = um_redis(call, "HGET " KEY_LOGINS " %b", login.data, login.size);
    player_id player;
    *is_theirs = player_id_parse(um_string(uuid), &player);
    if (!*is_theirs || !tenant_to_claim)
        return uuid != NULL;
    store_key account = key_of_account(KEY_ACCOUNT, player);
    const um_text arguments[] = {um_text_of(account.data), *tenant_to_claim};
    const um_value *claim =
        um_redis_script(call, claim_script, 1, arguments, UM_COUNT_OF(arguments));
    *is_theirs = um_int(claim, 0) == 1;
    return claim != NULL;
}

// The first is for a new user. An old one may be under the issuer's other spelling, or, since
// format 1 knew no tenants, under no tenant.
static bool find_login(um_call *call, provider_identity *who) {
    um_text bare = provider_bare_issuer(who->issuer);
    const char *other_scheme = bare.size == who->issuer.size ? "https://" : "";
    const um_text logins[] = {
        login_of(call, "", who->issuer, who, who->has_tenants),
        login_of(call, other_scheme, bare, who, who->has_tenants),
        login_of(call, "", who->issuer, who, false),
        login_of(call, other_scheme, bare, who, false),
    };
    who->login = logins[0];
    for (size_t i = 0; i < (who->has_tenants ? 4U : 2U); i++) {
        bool is_theirs;
        if (!look_up(call, logins[i], i >= 2 ? &who->tenant : NULL, &is_theirs))
            return false;
        if (is_theirs) {
            who->login = logins[i];
            break;
        }
    }
    return true;
}

bool provider_identify(identity_provider *self, um_call *call, um_text token,
                       provider_identity *out) {
    static const char *const codes[] = {[PROVIDER_EXPIRED] = CODE_TOKEN_EXPIRED,
                                        [PROVIDER_INVALID] = CODE_INVALID_TOKEN,
                                        [PROVIDER_UNAVAILABLE] = CODE_UNAVAILABLE};
    um_problem why;
    provider_verdict verdict = provider_check(self, token, um_now(call), out, &why);
    if (verdict == PROVIDER_ACCEPTED)
        return find_login(call, out);
    um_fail(call, codes[verdict], "%s", why.text);
    return false;
}
