// The steps of the account service's handlers: tokens, accounts and sessions.
#ifndef ACCOUNT_ACCOUNTS_H
#define ACCOUNT_ACCOUNTS_H

#include "settings/options.h"

enum { REQUEST_DIGEST_BYTES = 16 };

// One request: the call, and what every step of it needs.
typedef struct {
    um_call *call;
    const account_options *options;
    bool is_throttled;
    keyring keys;
    char seed[2 * REQUEST_DIGEST_BYTES]; // random, and never stored
    um_text run;     // the same when the gateway has this very request run again
    um_text attempt; // also the same when the client retries with its requestId
} account_request;

// Completes a request whose first three fields are set. False means "return UM_STOP".
bool request_begin(account_request *self) UM_MUST_USE;
// Terminated text that lasts as long as the call.
um_text request_print(const account_request *self, const char *format, ...) UM_PRINTF(2, 3);
um_text request_number(const account_request *self, int64_t number);
// A keyed hash in hexadecimal, which is safe inside a key's name whatever the texts were.
um_text request_digest(const account_request *self, const char *purpose, um_text first,
                       um_text second);
// The payload's field, or empty.
um_text request_text(const account_request *self, const char *field);
// As key_of_account, but it lasts as long as the call.
um_text request_key(const account_request *self, const char *prefix, player_id player);
// As um_fail, but it yields false.
#define request_refuse(self, ...) (um_fail((self)->call, __VA_ARGS__), false)

// --- Refresh tokens. One names its player and its session, and has a secret that every refresh
// replaces. Redis keeps only a hash of the session's name and of the current secret.

enum { REFRESH_TOKEN_CHARACTERS = 86 };

typedef struct {
    player_id player;
    uint8_t session[REQUEST_DIGEST_BYTES], secret[REQUEST_DIGEST_BYTES];
    // Tells a mangled token from a used one, so that only the second ends its session.
    uint8_t seal[REQUEST_DIGEST_BYTES];
} refresh_token;

um_text refresh_token_format(const account_request *request, const refresh_token *self);
bool refresh_token_parse(const account_request *request, um_text text,
                         refresh_token *out) UM_MUST_USE;

// --- Accounts and their sessions in Redis. Every function that returns false has stopped the call.
//
// All their keys share one hash tag, so each change is one script: an id is never taken without
// its account, nor a password changed with a session left over. What must also reach other keys
// (the display name, revocations, a first record) is a follow-up, which that script puts in the
// accounts' outbox. The request applies it before it replies, or else a gateway's sweep has it
// done.

// The one that has gone longest without a refresh makes way for a new one.
enum { ACCOUNT_SESSIONS_MAX = 10 };
enum { ACCOUNT_PROVIDERS_MAX = 32 };

typedef struct {
    bool exists;
    player_id player;
    um_text user_id, name;
    um_text password_hash;    // empty if only providers lead to it
    um_text password_attempt; // the attempt that set it
    um_text login;          // by which it was found or proved; a change checks that it still holds
    const um_value *fields; // all that were read: names and values by turns
    bool was_guest;
    uint32_t epoch;        // set by a change, for the tokens that follow it
    refresh_token session; // the one that a change opened or refreshed
} account;

// An account's entry in the index. Ids are the same whatever the case of their ASCII letters.
um_text accounts_login_of_id(const account_request *request, um_text user_id);

bool accounts_find(const account_request *request, um_text login, account *out) UM_MUST_USE;
// By the id as it is spelt, or else by its normal form. Two accounts may share the second.
bool accounts_find_id(const account_request *request, um_text user_id, account *out) UM_MUST_USE;
bool accounts_read(const account_request *request, player_id player, account *out) UM_MUST_USE;
// What guesses at an account are counted under: one name, however its id was spelt.
um_text accounts_throttle_login(const account_request *request, const account *found,
                                um_text user_id);
// Empty if there is none.
um_text account_field(const account *self, const char *name);
// Whether a reset has shut that provider's login until it is linked again.
bool account_is_paused(const account_request *request, const account *self, um_text login);
player_id accounts_caller(const account_request *request);
// Stops the call unless the caller is a guest who has not registered, logged out or been erased.
bool accounts_require_guest(const account_request *request) UM_MUST_USE;

// `self` brings an id, and may bring a name and a password hash. A calling guest becomes the
// account, and with `was_guest` set, no one else will do. Afterwards `exists` is false if another
// request took the login first.
bool accounts_create(const account_request *request, um_text login, account *self) UM_MUST_USE;
// These three are refused, retryably, if the password has changed since `self` was read.
bool accounts_open_session(const account_request *request, account *self) UM_MUST_USE;
bool accounts_set_password(const account_request *request, account *self, um_text hash) UM_MUST_USE;
// Also pauses every provider, and drops any address but `kept_email`. `user_id` is for an account
// that has no password.
bool accounts_reset(const account_request *request, account *self, um_text hash, um_text user_id,
                    um_text kept_email) UM_MUST_USE;

#define PAUSED_MESSAGE "The password was reset. Sign in with it, and link this provider again"
#define IDENTITY_TAKEN_MESSAGE "That identity belongs to another player"

// These three take an account that account_prove has filled in.
// `added` brings a login, and with a password, its hash and id.
bool accounts_link(const account_request *request, const account *self,
                   const account *added) UM_MUST_USE;
// `field` is the one that holds the way.
bool accounts_unlink(const account_request *request, const account *self,
                     um_text field) UM_MUST_USE;
// Voids the player's tokens, frees their logins, and queues the erasure. They may be a guest.
bool accounts_delete(const account_request *request, const account *self) UM_MUST_USE;

// Replaces `session`, which is all that need be set, with its successor.
bool accounts_rotate(const account_request *request, account *self) UM_MUST_USE;
// Checks it and leaves it as it is.
bool accounts_resume(const account_request *request, account *self) UM_MUST_USE;
// Voids every token of the calling player, a guest or not.
bool accounts_log_out(const account_request *request) UM_MUST_USE;
// Applies the follow-ups that wait for the call's player.
bool accounts_follow_up(const account_request *request) UM_MUST_USE;

#endif
