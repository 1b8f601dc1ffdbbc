#include "site.h"

#include "codec/decode.h"
#include "codec/json.h"
#include "origins.h"
#include "proto/handlers.h"
#include "umpire/base.h"
#include "umpire/codes.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

void site_init(web_site *self, gateway *core, const web_options *settings) {
    *self = (web_site){core, settings, .in_memory = um_arena_new(), .out_memory = um_arena_new()};
}

void site_fini(web_site *self) {
    um_arena_destroy(&self->in_memory);
    um_arena_destroy(&self->out_memory);
    writer_fini(&self->in_writer);
    writer_fini(&self->out_writer);
    um_buffer_fini(&self->text);
}

const um_value *site_parse(web_site *self, um_text json, um_problem *why) {
    // .NET and Windows editors put one before UTF-8.
    um_text mark = um_text_of("\xEF\xBB\xBF");
    if (json.size >= mark.size && um_text_equal((um_text){json.data, mark.size}, mark))
        json = (um_text){json.data + mark.size, json.size - mark.size};
    um_arena_clear(self->in_memory);
    writer_clear(&self->in_writer);
    if (!json_to_msgpack(json, &self->in_writer, NULL, why))
        return NULL;
    return decode_own(self->in_memory, writer_finish(&self->in_writer));
}

void site_submit_json(web_site *self, gateway_peer *peer, uint64_t tag, um_text json) {
    if (!gateway_check_size(self->core, peer, tag, json))
        return;
    um_problem why;
    const um_value *request = site_parse(self, json, &why);
    if (request)
        gateway_hear_request(self->core, peer, tag, request);
    else
        gateway_refuse_json(self->core, peer, tag, json, CODE_BAD_REQUEST, why.text);
}

const um_value *site_decode(web_site *self, um_text encoded) {
    um_problem why;
    um_arena_clear(self->out_memory);
    return decode(self->out_memory, encoded, &why);
}

void site_print(um_buffer *text, um_text encoded) {
    size_t size_before = text->size;
    if (json_print_encoded(text, encoded))
        return;
    text->size = size_before;
    um_buffer_append_string(text, "null");
}

um_buffer *site_text(web_site *self) {
    um_buffer_clear(&self->text);
    return &self->text;
}

void site_respond_json(http_connection *connection, int status, um_buffer *text) {
    um_buffer_append_byte(text, '\n');
    http_add_header(connection, "Cache-Control", "no-store");
    http_respond(connection, status, JSON_TYPE, um_buffer_text(text));
}

void site_refuse_address(http_connection *connection, const char *reason) {
    http_add_header(connection, "Retry-After", "1");
    http_respond_text(connection, 429, reason);
}

void site_add_peer(web_site *self, gateway_peer *peer, const peer_transport *transport,
                   const http_request *request) {
    peers_add_peer(&self->core->peer_table, peer, transport);
    snprintf(peer->client_version, sizeof peer->client_version, "%s",
             http_argument(request, "clientVersion"));
    peer->wants_served_by = strcmp(http_argument(request, "servedBy"), "1") == 0;
    network_print(&request->address, peer->address, sizeof peer->address);
}

void site_remove_peer(web_site *self, gateway_peer *peer) {
    peers_remove_peer(&self->core->peer_table, peer, self->core->now.steady_ms);
}

// --- Credentials

// A guest is kept in two cookies. Browsers withhold the first from other sites and from their
// frames. They keep the second apart for each site in the address bar, and so allow it even where
// third-party cookies are blocked.
typedef enum { COOKIE_SAME_SITE, COOKIE_PARTITIONED, COOKIE_KINDS } cookie_kind;

typedef struct {
    char string[sizeof "umpire_00000000_p="];
} cookie_start;

um_text credentials_bearer(const http_request *request) {
    static const char scheme[] = "Bearer ";
    const char *header = http_header(request, "Authorization");
    if (strncasecmp(header, scheme, strlen(scheme)) != 0)
        return um_text_of("");
    header += strlen(scheme);
    return um_text_of(header + strspn(header, " "));
}

// Cookies ignore ports, so two clusters on one host would otherwise overwrite each other's.
static cookie_start cookie_start_of(const keyring *keys, cookie_kind kind) {
    uint8_t hash[crypto_generichash_BYTES_MIN];
    crypto_generichash(hash, sizeof hash, (const uint8_t *)"cookie", strlen("cookie"),
                       keys->random_secret, sizeof keys->random_secret);
    cookie_start start;
    snprintf(start.string, sizeof start.string, "umpire_%02x%02x%02x%02x%s=", hash[0], hash[1],
             hash[2], hash[3], kind == COOKIE_PARTITIONED ? "_p" : "");
    return start;
}

// A browser sends the partitioned cookie for any page at all, so it counts only for those we know.
static bool may_use_cookie(const web_site *site, const http_request *request, cookie_kind kind) {
    const um_option_list *allowed = &site->settings->allowed_origins;
    if (kind == COOKIE_SAME_SITE)
        return origins_classify(allowed, request) != ORIGIN_OPAQUE;
    if (origins_allow_any(allowed))
        return false;
    if (!*http_header(request, "Origin"))
        return strcmp(http_header(request, "Sec-Fetch-Site"), "same-origin") == 0;
    origin_kind page = origins_classify(allowed, request);
    return page == ORIGIN_OWN || page == ORIGIN_NAMED;
}

static um_text find_cookie(const web_site *site, const http_request *request, cookie_kind kind) {
    const char *each = http_header(request, "Cookie");
    if (!*each || !may_use_cookie(site, request, kind))
        return um_text_of("");
    cookie_start start = cookie_start_of(&site->core->keys, kind);
    for (; *each; each += strcspn(each, ";")) {
        each += strspn(each, "; ");
        if (strncmp(each, start.string, strlen(start.string)) == 0) {
            each += strlen(start.string);
            return (um_text){each, strcspn(each, "; ")};
        }
    }
    return um_text_of("");
}

// A banned guest keeps their cookie, to be refused when they connect and let back in later.
static bool find_guest(web_site *site, const http_request *request, token_claims *guest) {
    for (cookie_kind kind = 0; kind < COOKIE_KINDS; kind++) {
        token_claims found;
        if (identity_is_genuine(site->core, find_cookie(site, request, kind), &found) &&
            !found.is_signed_in && !identity_is_revoked(site->core, &found)) {
            *guest = found;
            return true;
        }
    }
    return false;
}

static void renew_cookies(web_site *site, http_connection *connection, const http_request *request,
                          token_claims *guest) {
    if (!identity_renew(site->core, guest))
        return;
    token_text token = token_sign(&site->core->keys, guest);
    bool is_secure = strcasecmp(http_header(request, "X-Forwarded-Proto"), "https") == 0;
    const char *attributes[] = {
        [COOKIE_SAME_SITE] = is_secure ? "SameSite=Lax; Secure" : "SameSite=Lax",
        [COOKIE_PARTITIONED] = "Secure; SameSite=None; Partitioned",
    };
    for (cookie_kind kind = 0; kind < COOKIE_KINDS; kind++) {
        if (!may_use_cookie(site, request, kind))
            continue;
        cookie_start start = cookie_start_of(&site->core->keys, kind);
        um_buffer *cookie = site_text(site);
        um_buffer_printf(cookie, "%s%s; Max-Age=%lld; Path=/; HttpOnly; %s", start.string,
                         token.string, (long long)(TOKEN_GUEST_LIFE_MS / 1000), attributes[kind]);
        http_add_header(connection, "Set-Cookie", um_buffer_string(cookie));
    }
}

bool credentials_cookie_guest(web_site *site, const http_request *request, token_claims *guest) {
    verdict refusal;
    for (cookie_kind kind = 0; kind < COOKIE_KINDS; kind++) {
        if (identity_of_token(site->core, find_cookie(site, request, kind), guest, &refusal) &&
            !guest->is_signed_in)
            return true;
    }
    return false;
}

bool credentials_keep_guest(web_site *site, http_connection *connection,
                            const http_request *request, token_claims *guest, verdict *refusal) {
    // A load test says so in its handshake, where the limits on an address apply.
    if (identity_is_genuine(site->core, credentials_bearer(request), guest) &&
        guest->is_test_player)
        return true;
    if (!find_guest(site, request, guest) && !identity_new_guest(site->core, guest, refusal))
        return false;
    renew_cookies(site, connection, request, guest);
    return true;
}

bool credentials_may_follow(web_site *site, const http_request *request) {
    token_claims guest;
    return origins_classify(&site->settings->allowed_origins, request) == ORIGIN_NAMED &&
           !find_guest(site, request, &guest);
}

bool credentials_follow(web_site *site, http_connection *connection, const http_request *request,
                        token_claims *guest, bool has_guest) {
    if (!find_guest(site, request, guest) && !has_guest)
        return false;
    renew_cookies(site, connection, request, guest);
    return true;
}

// --- The `connection` event

void greeting_begin(web_site *site, gateway_peer *peer, const token_claims *claims) {
    gateway *core = site->core;
    token_claims renewed = *claims;
    identity_renew(core, &renewed);
    peers_identify(&core->peer_table, peer, &renewed, core->now.steady_ms);
    gateway_make_request(core, peer, GREETING_TAG, HANDLER_GREETING, NULL);
}

void greeting_finish(web_site *site, gateway_peer *peer, um_text reply) {
    if (!peer->player)
        return;
    player_uuid uuid = player_id_format(peer->claims.player);
    token_text token = token_sign(&site->core->keys, &peer->claims);
    um_writer data = {0};
    um_open_map(&data, NULL);
    um_put_string(&data, "uuid", uuid.string);
    um_put_string(&data, "token", token.string);
    const um_value *fields = um_get(site_decode(site, reply), "greeting");
    for (size_t i = 0; i < um_count(fields); i++) {
        um_put_key(&data, um_key_at(fields, i));
        um_put_value(&data, NULL, um_at(fields, i));
    }
    gateway_push event = {.event = um_text_of("connection"), .data = writer_finish(&data)};
    peer->transport->push(peer, &event, peer->claims.player);
    writer_fini(&data);
}
