#include "accounts.h"

#include "auth/revocations.h"
#include "codec/base64.h"
#include "codec/decode.h"
#include "credentials.h"
#include "expiry.h"
#include "first_record.h"
#include "proto/handlers.h"
#include "proto/limits.h"
#include "store/growth.h"
#include "store/keys.h"
#include "store/oom.h"
#include "umpire/base.h"
#include "umpire/codes.h"
#include "worker/call.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>

um_text request_print(const account_request *self, const char *format, ...) {
    um_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    um_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    um_text copy = {um_copy_text(self->call, um_buffer_text(&text)), text.size};
    um_buffer_fini(&text);
    return copy;
}

// A hash of both texts, keyed by the cluster's secret. Each purpose gives unrelated results.
static void request_hash(const account_request *self, const char *purpose, um_text first,
                         um_text second, uint8_t out[REQUEST_DIGEST_BYTES]) {
    crypto_generichash_state state;
    crypto_generichash_init(&state, self->keys.random_secret, sizeof self->keys.random_secret,
                            REQUEST_DIGEST_BYTES);
    // With the first size, so that no other pair of texts makes the same bytes.
    const um_text parts[] = {request_print(self, "account %s %zu ", purpose, first.size), first,
                             second};
    for (size_t i = 0; i < UM_COUNT_OF(parts); i++)
        crypto_generichash_update(&state, (const uint8_t *)parts[i].data, parts[i].size);
    crypto_generichash_final(&state, out, REQUEST_DIGEST_BYTES);
}

um_text request_digest(const account_request *self, const char *purpose, um_text first,
                       um_text second) {
    uint8_t digest[REQUEST_DIGEST_BYTES];
    request_hash(self, purpose, first, second, digest);
    size_t size = 2 * sizeof digest + 1;
    return um_text_of(sodium_bin2hex(um_alloc(self->call, size, 1), size, digest, sizeof digest));
}

um_text request_number(const account_request *self, int64_t number) {
    return request_print(self, "%" PRId64, number);
}

um_text request_text(const account_request *self, const char *field) {
    return um_string(um_arg(self->call, field));
}

um_text request_key(const account_request *self, const char *prefix, player_id player) {
    return request_print(self, "%s", key_of_account(prefix, player).data);
}

bool request_begin(account_request *self) {
    if (!keyring_load_in(self->call, &self->keys))
        return false;
    um_random_bytes(self->call, self->seed, sizeof self->seed);
    um_text none = um_text_of("");
    self->run = request_digest(self, "run", (um_text){self->seed, sizeof self->seed}, none);
    self->attempt = self->run;
    const um_value *id = um_request_id(self->call);
    if (um_is_int(id))
        self->attempt = request_digest(self, "attempt", none, request_number(self, um_int(id, 0)));
    else if (decode_wide_int(id))
        self->attempt = request_digest(self, "wide attempt", none,
                                       request_number(self, (int64_t)decode_wide_int(id)));
    else if (um_string(id).size > 0)
        self->attempt = request_digest(self, "attempt", um_string(id), none);
    return true;
}

// --- Refresh tokens

enum { VARIANT = sodium_base64_VARIANT_URLSAFE_NO_PADDING };

_Static_assert(sodium_base64_ENCODED_LEN(sizeof(refresh_token), VARIANT) ==
                   REFRESH_TOKEN_CHARACTERS + 1,
               "a token is its struct's bytes");

static um_text bytes_before(const refresh_token *self, size_t offset) {
    return (um_text){(const char *)self, offset};
}

static void make_seal(const account_request *request, const refresh_token *self, uint8_t *seal) {
    request_hash(request, "seal", bytes_before(self, offsetof(refresh_token, seal)), um_text_of(""),
                 seal);
}

// The first of a new session.
static refresh_token refresh_token_first(const account_request *request, player_id player) {
    refresh_token first = {.player = player};
    // Not fresh draws, since a second run of the request may have drawn fewer by now.
    um_text seed = {request->seed, sizeof request->seed};
    request_hash(request, "first session", seed, um_text_of(""), first.session);
    request_hash(request, "first secret", seed, um_text_of(""), first.secret);
    make_seal(request, &first, first.seal);
    return first;
}

// It follows from the old token and the attempt, so a retry makes the same one without its being
// stored.
static refresh_token refresh_token_next(const account_request *request, const refresh_token *old,
                                        um_text attempt) {
    refresh_token next = *old;
    request_hash(request, "next", bytes_before(old, sizeof *old), attempt, next.secret);
    make_seal(request, &next, next.seal);
    return next;
}

um_text refresh_token_format(const account_request *request, const refresh_token *self) {
    char *text = um_alloc(request->call, REFRESH_TOKEN_CHARACTERS + 1, 1);
    return um_text_of(sodium_bin2base64(text, REFRESH_TOKEN_CHARACTERS + 1, (const uint8_t *)self,
                                        sizeof *self, VARIANT));
}

bool refresh_token_parse(const account_request *request, um_text text, refresh_token *out) {
    size_t size = 0;
    if (text.size != REFRESH_TOKEN_CHARACTERS || !base64url_decode(text, out, sizeof *out, &size) ||
        size != sizeof *out)
        return false;
    uint8_t seal[sizeof out->seal];
    make_seal(request, out, seal);
    return sodium_memcmp(seal, out->seal, sizeof seal) == 0;
}

static um_text refresh_token_session_hash(const account_request *request,
                                          const refresh_token *self) {
    return request_digest(request, "session", bytes_before(self, offsetof(refresh_token, secret)),
                          um_text_of(""));
}

static um_text refresh_token_secret_hash(const account_request *request,
                                         const refresh_token *self) {
    return request_digest(request, "secret", bytes_before(self, sizeof *self), um_text_of(""));
}

// --- Accounts

enum { KEY_COUNT = 10, DETAILS_MAX = 6, FIRST_ACCOUNT_EPOCH = 1, MADE_NAME_DIGITS = 6 };
// Of an account and its sessions. accounts.lua has the same number.
enum { ACCOUNT_FORMAT = 1 };
enum { AT_OUTCOME, AT_EPOCH, AT_FOLLOW_UPS, AT_USER_ID, AT_NAME, AT_WAS_GUEST, AT_GONE };
enum { AT_DETAIL = 1 };

#define NO_GUEST_MESSAGE "This guest has registered, logged out or been deleted"
#define NEWER_MESSAGE "The account was written by a newer version"

static const char script[] = {
#include "accounts.lua.inc"
};

static const struct {
    const char *outcome, *code, *message;
} refusals[] = {
    {"late", CODE_TIMEOUT, "The request's deadline has passed"},
    {"newer", CODE_UNAVAILABLE, NEWER_MESSAGE},
    {"overtaken", CODE_BUSY, "The account changed while the request was being served"},
    {"banned", CODE_BANNED, "This player is banned"},
    {"expired", CODE_TOKEN_EXPIRED, "The refresh token has expired"},
    {"ended", CODE_TOKEN_REVOKED, "The refresh token's session has ended"},
    {"replaced", CODE_TOKEN_REVOKED, "The refresh token has been replaced"},
    {"reused", CODE_TOKEN_REVOKED, "The refresh token was used before, so its session has ended"},
    {"deleted", CODE_TOKEN_REVOKED, "This player has been deleted"},
    {"no guest", CODE_TOKEN_REVOKED, NO_GUEST_MESSAGE},
    {"foreign", CODE_IDENTITY_TAKEN, IDENTITY_TAKEN_MESSAGE},
    {"id taken", CODE_USER_ID_TAKEN, "That userId is taken"},
    {"paused", CODE_PROOF_REQUIRED, PAUSED_MESSAGE},
    {"crowded", CODE_TOO_MANY_WAYS, "The account has as many providers as it may; unlink one"},
    {"last", CODE_LAST_WAY, "That is the only way into the account; link another first"},
};

// One call of an action in accounts.lua.
typedef struct {
    const char *action;
    player_id player;
    const refresh_token *session; // may be NULL
    um_text details[DETAILS_MAX]; // the action's own parameters
    um_text via;                  // the login by which the caller was known, if any
} change;

static um_text key_of_outbox_part(const account_request *request, const char *part) {
    return request_print(request, "%s", key_of_bucket(KEY_ACCOUNTS_BUCKET, part).data);
}

static um_text follow_up_entry(const account_request *request, player_id player) {
    record_message message = {.to.id = player,
                              .handler_id = HANDLER_FOLLOW_UP,
                              .payload = um_text_of("\x80"),
                              .time_ms = um_now(request->call),
                              .hops = 1};
    um_writer body = {0};
    outbox_entry entry =
        outbox_entry_make(call_host_of(request->call)->memory, player, request->run, 0,
                          OUTBOX_NO_MARK, message_encode(&message, &body));
    writer_fini(&body);
    return entry.bytes;
}

// NULL if the call has stopped.
static const um_value *run_script(const account_request *request, const change *wanted) {
    player_uuid uuid = player_id_format(wanted->player);
    int64_t now_ms = um_now(request->call);
    um_text none = um_text_of("");
    um_text secret = wanted->session ? refresh_token_secret_hash(request, wanted->session) : none;
    const um_text common[] = {
        request_key(request, KEY_ACCOUNT, wanted->player),
        request_key(request, KEY_SESSIONS, wanted->player),
        um_text_of(KEY_LOGINS),
        um_text_of(KEY_BANS),
        um_text_of(KEY_DELETIONS),
        request_print(request, KEY_REPLACED "%s", secret.data),
        request_key(request, KEY_CODES, wanted->player),
        key_of_outbox_part(request, KEY_PART_MESSAGES),
        key_of_outbox_part(request, KEY_PART_DUE),
        key_of_outbox_part(request, KEY_PART_PARKED),
        um_text_of(wanted->action),
        um_text_of(uuid.string),
        request->run,
        request->attempt,
        request_number(request, now_ms),
        request_number(request, now_ms + LIMIT_DEADLINE_MS),
        request_number(request, now_ms + request->options->refresh_seconds * 1000),
        request_number(request, ACCOUNT_SESSIONS_MAX),
        wanted->session ? refresh_token_session_hash(request, wanted->session) : none,
        secret,
        wanted->via.size > 0 ? wanted->via : none,
        follow_up_entry(request, wanted->player),
        request_number(request, now_ms + OUTBOX_FIRST_SWEEP_MS),
    };
    um_text arguments[UM_COUNT_OF(common) + DETAILS_MAX];
    memcpy(arguments, common, sizeof common);
    for (size_t i = 0; i < DETAILS_MAX; i++)
        arguments[UM_COUNT_OF(common) + i] =
            wanted->details[i].size > 0 ? wanted->details[i] : none;
    const um_value *reply =
        um_redis_script(request->call, script, KEY_COUNT, arguments, UM_COUNT_OF(arguments));
    for (size_t i = 0; i < UM_COUNT_OF(refusals); i++) {
        if (um_is(um_at(reply, AT_OUTCOME), refusals[i].outcome)) {
            um_fail(request->call, refusals[i].code, "%s", refusals[i].message);
            return NULL;
        }
    }
    return reply;
}

static bool void_tokens(const account_request *request, const account *self, bool of_guest) {
    revocation news = {.kind = of_guest ? REVOKE_GUEST_TOKENS : REVOKE_ACCOUNT_TOKENS,
                       .player = self->player,
                       .epoch = of_guest ? FIRST_ACCOUNT_EPOCH : self->epoch};
    return revocations_publish_in(request->call, &news);
}

static bool follow_up_account(const account_request *request, const account *self) {
    player_uuid uuid = player_id_format(self->player);
    const um_text naming[] = {um_text_of(KEY_NAMES), um_text_of("HSETNX"), um_text_of(uuid.string),
                              self->name};
    if (!um_redis_script(request->call, oom_allowed_script, 1, naming, UM_COUNT_OF(naming)) ||
        (self->was_guest && !void_tokens(request, self, true)))
        return false;
    if (self->epoch > FIRST_ACCOUNT_EPOCH)
        return void_tokens(request, self, false);
    return first_record_ensure(request->call, self->player) ||
           request_refuse(request, CODE_UNAVAILABLE, "The player's record cannot be stored");
}

// An erased player is neither an account nor a guest who has left.
static bool follow_up(const account_request *request, const account *self, bool has_left) {
    return (self->user_id.size == 0 || follow_up_account(request, self)) &&
           (!has_left || (void_tokens(request, self, true) && expiry_note_logout(request->call))) &&
           run_script(request, &(change){.action = "followed",
                                         .player = self->player,
                                         .details = {request_number(request, self->epoch)}});
}

// Leaves the account in `out` as it is after the change.
static bool take_reply(const account_request *request, const change *wanted, const um_value *reply,
                       account *out) {
    *out = (account){
        .exists = um_is(um_at(reply, AT_OUTCOME), "ok"),
        .player = wanted->player,
        .user_id = um_string(um_at(reply, AT_USER_ID)),
        .name = um_string(um_at(reply, AT_NAME)),
        .was_guest = um_is(um_at(reply, AT_WAS_GUEST), "1"),
        .epoch = (uint32_t)um_int(um_at(reply, AT_EPOCH), 0),
        .session = out->session,
    };
    return reply && (um_int(um_at(reply, AT_FOLLOW_UPS), 0) == 0 ||
                     follow_up(request, out, um_is(um_at(reply, AT_GONE), "1")));
}

static bool apply(const account_request *request, const change *wanted, account *out) {
    return take_reply(request, wanted, run_script(request, wanted), out);
}

// --- Finding

um_text accounts_login_of_id(const account_request *request, um_text user_id) {
    return key_login_of_id(user_id, um_alloc(request->call, user_id.size + KEY_LOGIN_EXTRA, 1));
}

static um_text normal_login(const account_request *request, um_text user_id) {
    um_buffer normal = {0};
    credentials_append_normal_id(&normal, user_id);
    um_text login = accounts_login_of_id(request, um_buffer_text(&normal));
    um_buffer_fini(&normal);
    return login;
}

// Empty for an account that has no password.
static um_text normal_login_of(const account_request *request, const account *self) {
    return self->password_hash.size > 0 ? normal_login(request, self->user_id) : um_text_of("");
}

um_text accounts_throttle_login(const account_request *request, const account *found,
                                um_text user_id) {
    return found->exists ? accounts_login_of_id(request, found->user_id)
                         : normal_login(request, user_id);
}

um_text account_field(const account *self, const char *name) {
    for (size_t i = 0; i < um_count(self->fields); i += 2) {
        if (um_is(um_at(self->fields, i), name))
            return um_string(um_at(self->fields, i + 1));
    }
    return um_text_of("");
}

bool account_is_paused(const account_request *request, const account *self, um_text login) {
    return account_field(self, request_print(request, "paused:%.*s", UM_PRINT(login)).data).size >
           0;
}

bool accounts_read(const account_request *request, player_id player, account *out) {
    const um_value *fields =
        um_redis(request->call, "HGETALL %s", request_key(request, KEY_ACCOUNT, player).data);
    *out = (account){.player = player, .fields = fields};
    out->user_id = account_field(out, "userId");
    out->exists = out->user_id.size > 0 && account_field(out, "deleted").size == 0;
    out->password_hash = account_field(out, "password");
    out->password_attempt = account_field(out, "passwordAttempt");
    const char *format = um_copy_text(request->call, account_field(out, "format"));
    if (strtol(format, NULL, 10) > ACCOUNT_FORMAT)
        return request_refuse(request, CODE_UNAVAILABLE, NEWER_MESSAGE);
    return fields != NULL;
}

// An unknown login reads the account of the nil uuid, which nobody has, so that both take as long.
bool accounts_find(const account_request *request, um_text login, account *out) {
    const um_value *uuid =
        um_redis(request->call, "HGET " KEY_LOGINS " %b", login.data, login.size);
    player_id player;
    if (!player_id_parse(um_string(uuid), &player))
        player = (player_id){0};
    if (!uuid || !accounts_read(request, player, out))
        return false;
    out->login = login;
    return true;
}

bool accounts_find_id(const account_request *request, um_text user_id, account *out) {
    um_text spelt = accounts_login_of_id(request, user_id), normal = normal_login(request, user_id);
    return accounts_find(request, spelt, out) &&
           (out->exists || um_text_equal(spelt, normal) || accounts_find(request, normal, out));
}

// --- Changing

player_id accounts_caller(const account_request *request) {
    player_id player;
    UM_ENSURE(player_id_parse(um_text_of(um_player(request->call)), &player));
    return player;
}

static bool is_revoked_guest(const piece found[REVOCATION_STREAMS]) {
    for (size_t stream = 0; stream < REVOCATION_STREAMS; stream++) {
        for (size_t i = 0; i < um_count(found[stream].items); i++) {
            const um_value *kind = um_at(um_at(um_at(found[stream].items, i), 1), 3);
            if (um_is(kind, "guest") || um_is(kind, "erased"))
                return true;
        }
    }
    return false;
}

// A revoked token reaches a handler that signs in, long after the account's key has gone.
bool accounts_require_guest(const account_request *request) {
    const call_host *host = call_host_of(request->call);
    player_id guest = accounts_caller(request);
    piece own[REVOCATION_STREAMS], erased[REVOCATION_STREAMS];
    const um_value *used =
        um_redis(request->call, "EXISTS %s", request_key(request, KEY_ACCOUNT, guest).data);
    if (!used)
        return false;
    if (!revocations_find(host->redis, host->memory, guest, own) ||
        !revocations_find(host->redis, host->memory, revocations_digest(guest), erased))
        return request_refuse(request, CODE_UNAVAILABLE, "The revocations cannot be read");
    if (um_int(used, 1) == 1 || is_revoked_guest(own) || is_revoked_guest(erased))
        return request_refuse(request, CODE_TOKEN_REVOKED, NO_GUEST_MESSAGE);
    return true;
}

// A guest who has just registered or logged out is a guest no more, whatever their token says.
static bool choose_player(const account_request *request, account *self) {
    um_call *call = request->call;
    if (um_player(call) && !um_signed_in(call)) {
        self->player = accounts_caller(request);
        if (self->was_guest)
            return true;
        const um_value *used =
            um_redis(call, "EXISTS %s", request_key(request, KEY_ACCOUNT, self->player).data);
        self->was_guest = um_int(used, 1) == 0;
        if (!used || self->was_guest)
            return used != NULL;
    }
    uint8_t random[sizeof self->player.bytes];
    um_random_bytes(call, random, sizeof random);
    self->player = player_id_from_random(random);
    return true;
}

// Refuses the request if the server that holds the key is full.
static bool require_memory(const account_request *request, const char *key) {
    um_text keys[] = {um_text_of(key)};
    return um_redis_script(request->call, oom_check_script, 1, keys, 1);
}

bool accounts_create(const account_request *request, um_text login, account *self) {
    if (!require_memory(request, KEY_LOGINS) || !choose_player(request, self) ||
        !um_will_store(request->call, GROWTH_PER_ACCOUNT))
        return false;
    player_uuid uuid = player_id_format(self->player);
    if (self->name.size == 0)
        self->name = request_print(request, "Player-%.*s", MADE_NAME_DIGITS, uuid.string);
    self->session = refresh_token_first(request, self->player);
    change wanted = {"create", self->player, &self->session,
                     .details = {login, self->user_id, self->name, self->password_hash,
                                 request_number(request, self->was_guest),
                                 normal_login_of(request, self)}};
    return apply(request, &wanted, self);
}

bool accounts_open_session(const account_request *request, account *self) {
    self->session = refresh_token_first(request, self->player);
    change wanted = {"open",
                     self->player,
                     &self->session,
                     {self->password_hash, normal_login_of(request, self)},
                     self->login};
    if (!apply(request, &wanted, self))
        return false;
    // For an account that was made without one. Signing in does not depend on it.
    first_record_ensure(request->call, self->player);
    return true;
}

bool accounts_set_password(const account_request *request, account *self, um_text hash) {
    self->session = refresh_token_first(request, self->player);
    return call_will_overdraw(request->call, GROWTH_PER_REVOCATION) &&
           apply(request,
                 &(change){"password",
                           self->player,
                           &self->session,
                           {self->password_hash, hash},
                           self->login},
                 self);
}

bool accounts_reset(const account_request *request, account *self, um_text hash, um_text user_id,
                    um_text kept_email) {
    self->session = refresh_token_first(request, self->player);
    change wanted = {"reset", self->player, &self->session, .via = self->login,
                     .details = {self->password_hash, hash, kept_email,
                                 accounts_login_of_id(request, user_id), user_id,
                                 normal_login(request, user_id)}};
    return call_will_overdraw(request->call, GROWTH_PER_REVOCATION) &&
           apply(request, &wanted, self);
}

bool accounts_link(const account_request *request, const account *self, const account *added) {
    change wanted = {"link", self->player, .via = self->login,
                     .details = {self->password_hash, added->login, added->user_id,
                                 added->password_hash, normal_login_of(request, added),
                                 request_number(request, ACCOUNT_PROVIDERS_MAX)}};
    return require_memory(request, KEY_LOGINS) && um_will_store(request->call, GROWTH_PER_WAY) &&
           apply(request, &wanted, &(account){0});
}

bool accounts_unlink(const account_request *request, const account *self, um_text field) {
    change wanted = {"unlink", self->player, NULL, {self->password_hash, field}, self->login};
    return apply(request, &wanted, &(account){0});
}

// The loser of a race between two tabs is given the winner's token, so the session never forks.
bool accounts_rotate(const account_request *request, account *self) {
    refresh_token old = self->session;
    um_text attempt = request->attempt;
    for (bool is_first = true;; is_first = false) {
        self->session = refresh_token_next(request, &old, attempt);
        change wanted = {"rotate", old.player, &old,
                         .details = {refresh_token_secret_hash(request, &self->session)}};
        const um_value *reply = run_script(request, &wanted);
        if (!um_is(um_at(reply, AT_OUTCOME), "raced"))
            return take_reply(request, &wanted, reply, self);
        if (!is_first)
            return request_refuse(request, CODE_BUSY,
                                  "The session changed while it was being refreshed");
        attempt = um_string(um_at(reply, AT_DETAIL));
    }
}

bool accounts_resume(const account_request *request, account *self) {
    change wanted = {"resume", self->session.player, .session = &self->session};
    return apply(request, &wanted, self);
}

// Anyone can make guests without end, so on a full Redis those who never played have a cap.
static bool may_guest_leave(const account_request *request, player_id player) {
    const um_value *count = um_redis(request->call, "ZCARD " KEY_LASTING_REVOCATIONS KEY_INDEX);
    if (um_int(count, 0) < REVOCATIONS_WHEN_FULL_MAX)
        return count != NULL;
    const um_value *played =
        um_redis(request->call, "EXISTS %s", key_of_player(KEY_RECORD, player).data);
    return played && (um_int(played, 0) == 1 || (require_memory(request, KEY_LOGINS) &&
                                                 require_memory(request, KEY_LASTING_REVOCATIONS)));
}

bool accounts_log_out(const account_request *request) {
    player_id player = accounts_caller(request);
    account after = {0};
    if (um_signed_in(request->call))
        return call_will_overdraw(request->call, GROWTH_PER_REVOCATION) &&
               apply(request, &(change){.action = "logout", .player = player}, &after);
    return may_guest_leave(request, player) &&
           um_will_store(request->call, GROWTH_PER_REVOCATION + GROWTH_PER_GONE_GUEST) &&
           apply(request, &(change){.action = "leave", .player = player}, &after);
}

bool accounts_follow_up(const account_request *request) {
    return apply(request, &(change){.action = "look", .player = accounts_caller(request)},
                 &(account){0});
}

bool accounts_delete(const account_request *request, const account *self) {
    um_call *call = request->call;
    bool is_guest = !um_signed_in(call);
    change wanted = {"delete",
                     self->player,
                     NULL,
                     {self->password_hash, request_number(request, is_guest)},
                     self->login};
    revocation news = {.kind = REVOKE_ERASED, .player = revocations_digest(self->player)};
    bool has_room = is_guest ? may_guest_leave(request, self->player) &&
                                   um_will_store(call, GROWTH_PER_REVOCATION)
                             : call_will_overdraw(call, GROWTH_PER_REVOCATION);
    return has_room && run_script(request, &wanted) && revocations_publish_in(call, &news);
}
