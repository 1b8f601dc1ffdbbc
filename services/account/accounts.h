// Accounts and their sessions in Redis. Every function that returns false has stopped the call.
//
// All their keys share one hash tag, so each change is one script: an id is never taken without
// its account, nor a password changed with a session left over. What must also reach other keys
// (the display name, revocations) is marked as owed by that script, and whichever request next
// touches the account delivers it. That is normally the same one.
#ifndef ACCOUNT_ACCOUNTS_H
#define ACCOUNT_ACCOUNTS_H

#include "refresh_token.h"

// The one that has gone longest without a refresh makes way for a new one.
enum { ACCOUNT_SESSIONS_MAX = 10 };

typedef struct {
    bool exists;
    player_id player;
    um_text user_id, name;
    um_text password_hash;    // empty for a provider's account
    um_text password_attempt; // the attempt that set it
    bool was_guest;
    uint32_t epoch; // set by a change, for the tokens that follow it
} account;

// An account's entry in the index. Ids are the same whatever the case of their ASCII letters.
um_text accounts_login_of_id(const account_visit *visit, um_text user_id);
um_text accounts_login_of_subject(const account_visit *visit, um_text subject);

bool accounts_find(const account_visit *visit, um_text login, account *out) UM_MUST_USE;
bool accounts_read(const account_visit *visit, player_id player, account *out) UM_MUST_USE;

// `self` brings an id, and may bring a name and a password hash. A calling guest becomes the
// account. Afterwards `exists` is false if another request took the login first.
bool accounts_create(const account_visit *visit, um_text login, account *self,
                     refresh_token *session) UM_MUST_USE;
// These two are refused, retryably, if the password has changed since `self` was read.
bool accounts_open_session(const account_visit *visit, account *self,
                           refresh_token *session) UM_MUST_USE;
bool accounts_set_password(const account_visit *visit, account *self, um_text hash,
                           refresh_token *session) UM_MUST_USE;

// Replaces the token with its successor.
bool accounts_rotate(const account_visit *visit, refresh_token *session, account *out) UM_MUST_USE;
// Checks the token and leaves it as it is.
bool accounts_resume(const account_visit *visit, const refresh_token *session,
                     account *out) UM_MUST_USE;
// Voids every token of the calling player, a guest or not.
bool accounts_log_out(const account_visit *visit) UM_MUST_USE;

#endif
