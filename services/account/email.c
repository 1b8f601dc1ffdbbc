// Whether an address is known must not show, so an unknown one takes every step that a known one
// does, and the throttle counts what was typed and not whom it names.
#include "email.h"

#include "auth/codes.h"
#include "proto/limits.h"
#include "service.h"
#include "store/growth.h"
#include "store/keys.h"
#include "store/oom.h"
#include "throttle.h"
#include "umpire/codes.h"

#include <ctype.h>
#include <stdlib.h>

#define INVALID_CODE CODE_INVALID_CODE, "The code is wrong, used or expired"

enum { MINUTE_MS = 60 * 1000 };

// --- Addresses

static bool read_address(const account_request *request, um_text *out) {
    um_problem why;
    *out = request_text(request, "email");
    return mail_check_address(*out, &why) ||
           request_refuse(request, CODE_INVALID_PAYLOAD, "email %s", why.text);
}

static um_text login_of(const account_request *request, um_text address) {
    char *lower = um_alloc(request->call, address.size + 1, 1);
    for (size_t i = 0; i < address.size; i++)
        lower[i] = (char)tolower((unsigned char)address.data[i]);
    return request_print(request, "email:%s", lower);
}

// ann+1@ and ann+2@ fill one inbox.
static um_text inbox_of(const account_request *request, um_text address) {
    const char *login = login_of(request, address).data;
    return request_print(request, "%.*s%s", (int)strcspn(login, "+@"), login, strchr(login, '@'));
}

// --- Throttle

static throttle_count mails_from_address(void) {
    return (throttle_count){
        "mails", um_text_of(""), true, EMAIL_MAILS_PER_ADDRESS, THROTTLE_WINDOW_MS, false};
}

static bool allow_try(const account_request *request, um_text subject) {
    const throttle_count counts[] = {
        {"code-pair", subject, true, EMAIL_TRIES_PER_PAIR, THROTTLE_WINDOW_MS, false},
        {"code-account", subject, false, EMAIL_TRIES_PER_ACCOUNT, THROTTLE_WINDOW_MS, true},
        {"code-address", um_text_of(""), true, EMAIL_TRIES_PER_ADDRESS, THROTTLE_WINDOW_MS, false},
    };
    return throttle_allow(request, counts, UM_COUNT_OF(counts));
}

// --- Codes

static code_scope scope_of(const account *owner, code_purpose purpose) {
    return (code_scope){purpose, owner->player, owner->password_hash,
                        account_field(owner, "email")};
}

// A second run of the request makes the same code, unless that has been used.
static bool issue(const account_request *request, const code_scope *scope, um_text address,
                  code_text *out) {
    *out = code_make(&request->keys, scope, (um_text){request->seed, sizeof request->seed});
    code_digest digest = code_digest_of(&request->keys, scope, out);
    const um_text arguments[] = {
        request_key(request, KEY_CODES, scope->player), um_text_of(digest.string), address,
        request_number(request, um_now(request->call) + CODE_MAILED_LIFE_MS),
        request_number(request, CODES_PER_ACCOUNT_MAX)};
    return um_redis_script(request->call, code_store_script, 1, arguments, UM_COUNT_OF(arguments));
}

// The code that a request brings.
typedef struct {
    code_digest digest;
    // Stands in for the request's own, so that only someone with the code can pass for a retry.
    um_text attempt;
    um_text address; // that it was mailed to
} offered_code;

static offered_code read_code(const account_request *request, const code_scope *scope) {
    code_text code = code_parse(request_text(request, "code"));
    return (offered_code){
        .digest = code_digest_of(&request->keys, scope, &code),
        .attempt = request_digest(request, "code", um_text_of(code.string), request->attempt)};
}

static bool check_code(const account_request *request, player_id player, offered_code *code) {
    const um_value *stored = um_redis(request->call, "HGET %s %s",
                                      key_of_account(KEY_CODES, player).data, code->digest.string);
    char *rest;
    int64_t expiry_ms = strtoll(um_copy_text(request->call, um_string(stored)), &rest, 10);
    code->address = um_text_of(rest + (*rest == ':'));
    return stored && (um_now(request->call) < expiry_ms || request_refuse(request, INVALID_CODE));
}

// --- Verifying an address

static bool read_caller(const account_request *request, account *out) {
    if (!um_signed_in(request->call))
        return request_refuse(request, CODE_UNAUTHORIZED, "A guest has no address; register first");
    return accounts_read(request, accounts_caller(request), out) &&
           (out->exists ||
            request_refuse(request, CODE_UNAUTHORIZED, "The account has been deleted"));
}

// The mail holds nothing that the player wrote, since it may go to anyone.
static bool set_address(const account_request *request, mailer *post) {
    um_text address;
    account owner;
    if (!read_address(request, &address) || !account_prove(request, &owner))
        return false;
    const throttle_count counts[] = {
        mails_from_address(),
        {"verify-inbox", inbox_of(request, address), false, EMAIL_MAILS_PER_MAILBOX,
         CODE_MAILED_LIFE_MS, false},
        {"verify-account", um_text_of(um_player(request->call)), false, EMAIL_MAILS_PER_ACCOUNT,
         CODE_MAILED_LIFE_MS, false},
    };
    code_scope scope = scope_of(&owner, PURPOSE_VERIFY);
    code_text code;
    if (!throttle_allow(request, counts, UM_COUNT_OF(counts)) ||
        !issue(request, &scope, address, &code))
        return false;
    mailer_post(post, address, "Confirm your e-mail address",
                request_print(request,
                              "Enter this code in %s to confirm your address:\r\n\r\n    %s\r\n\r\n"
                              "It works once, for %d minutes. If you did not ask for it, ignore "
                              "this mail, and give the code to nobody.\r\n",
                              mailer_name(post), code.string, CODE_MAILED_LIFE_MS / MINUTE_MS));
    return true;
}

static bool store_address(const account_request *request, const code_scope *scope,
                          const offered_code *code) {
    static const char script[] = {
#include "email.lua.inc"
    };
    um_call *call = request->call;
    const um_text logins = um_text_of(KEY_LOGINS);
    if (scope->email.size == 0 && (!um_redis_script(call, oom_check_script, 1, &logins, 1) ||
                                   !um_will_store(call, GROWTH_PER_EMAIL)))
        return false;
    const um_text arguments[] = {request_key(request, KEY_ACCOUNT, scope->player),
                                 request_key(request, KEY_CODES, scope->player),
                                 logins,
                                 um_text_of(um_player(call)),
                                 request_number(request, um_now(call) + LIMIT_DEADLINE_MS),
                                 um_text_of(code->digest.string),
                                 code->attempt,
                                 code->address,
                                 login_of(request, code->address),
                                 scope->password_hash};
    const um_value *outcome = um_redis_script(call, script, 3, arguments, UM_COUNT_OF(arguments));
    if (um_is(outcome, "late"))
        return request_refuse(request, CODE_TIMEOUT, "The request's deadline has passed");
    if (um_is(outcome, "taken"))
        return request_refuse(request, CODE_IDENTITY_TAKEN,
                              "That address belongs to another player");
    return um_is(outcome, "used") ? request_refuse(request, INVALID_CODE) : outcome != NULL;
}

static bool verify_address(const account_request *request, mailer *post) {
    account owner;
    if (!read_caller(request, &owner) || !allow_try(request, um_text_of(um_player(request->call))))
        return false;
    code_scope scope = scope_of(&owner, PURPOSE_VERIFY);
    offered_code code = read_code(request, &scope);
    if (um_text_equal(account_field(&owner, "emailAttempt"), code.attempt))
        code.address = scope.email;
    else if (!check_code(request, owner.player, &code) || !store_address(request, &scope, &code))
        return false;
    if (!um_text_equal(login_of(request, scope.email), login_of(request, code.address)))
        mailer_post(post, scope.email, "Your e-mail address was changed",
                    request_print(request,
                                  "Your account in %s has a new e-mail address. If you did not "
                                  "change it, contact the game's support.\r\n",
                                  mailer_name(post)));
    um_put_text(um_reply(request->call), "email", code.address);
    return true;
}

// --- Resetting a password

static um_text reset_mail(const account_request *request, const mailer *post, const account *owner,
                          const code_text *code) {
    if (owner->password_hash.size == 0)
        return request_print(request,
                             "Someone asked to reset your password in %s, but your account has "
                             "none. Sign in through the service that you linked to it.\r\n",
                             mailer_name(post));
    return request_print(request,
                         "Enter this code in %s to choose a new password:\r\n\r\n    %s\r\n\r\n"
                         "It works once, for %d minutes. If you did not ask for it, ignore this "
                         "mail, and give the code to nobody.\r\n\r\nYour username is: %.*s\r\n",
                         mailer_name(post), code->string, CODE_MAILED_LIFE_MS / MINUTE_MS,
                         UM_PRINT(owner->user_id));
}

static bool request_reset(const account_request *request, mailer *post) {
    um_text address;
    if (!read_address(request, &address))
        return false;
    // By the whole address and not the inbox, or requests that send nothing could use up its mails.
    um_text login = login_of(request, address);
    const throttle_count counts[] = {
        mails_from_address(),
        {"reset-mailbox", login, false, EMAIL_MAILS_PER_MAILBOX, CODE_MAILED_LIFE_MS, false},
    };
    account owner;
    if (!throttle_allow(request, counts, UM_COUNT_OF(counts)) ||
        !accounts_find(request, login, &owner))
        return false;
    code_scope scope = scope_of(&owner, PURPOSE_RESET);
    // With no account or password, the code is stored for a player who does not exist.
    um_text nobody = request_digest(request, "nobody", login, um_text_of(""));
    if (owner.password_hash.size == 0)
        memcpy(scope.player.bytes, nobody.data, sizeof scope.player.bytes);
    code_text code;
    if (!issue(request, &scope, scope.email, &code))
        return false;
    mailer_post(post, scope.email, "Reset your password", reset_mail(request, post, &owner, &code));
    return true;
}

// An account with no password has no id to be found by, so `userId` is the one that it is to have.
static bool find_by_uuid(const account_request *request, account *out) {
    player_id player;
    um_problem why;
    if (!player_id_parse(request_text(request, "uuid"), &player))
        return request_refuse(request, CODE_INVALID_PAYLOAD, "uuid is not a player's");
    if (!credentials_check_text(request_text(request, "userId"), &why))
        return request_refuse(request, CODE_INVALID_PAYLOAD, "userId %s", why.text);
    return allow_try(request, request_print(request, "uuid:%s", player_id_format(player).string)) &&
           accounts_read(request, player, out);
}

static bool find_named(const account_request *request, account *out) {
    um_text user_id = request_text(request, "userId"), address;
    if (request_text(request, "uuid").size > 0)
        return find_by_uuid(request, out);
    if ((user_id.size > 0) == (request_text(request, "email").size > 0))
        return request_refuse(request, CODE_INVALID_PAYLOAD,
                              "resetPassword needs either email or userId");
    if (user_id.size > 0)
        return accounts_find_id(request, user_id, out) &&
               allow_try(request, accounts_throttle_login(request, out, user_id));
    return read_address(request, &address) && allow_try(request, login_of(request, address)) &&
           accounts_find(request, login_of(request, address), out);
}

static bool reset_password(const account_request *request, account *owner) {
    if (!find_named(request, owner))
        return false;
    code_scope scope = scope_of(owner, PURPOSE_RESET);
    offered_code code = read_code(request, &scope);
    account_request with_code = *request;
    with_code.attempt = code.attempt;
    // The password's own throttle is left out, since strangers can fill it.
    with_code.is_throttled = false;
    bool is_repeat;
    if (!account_try_repeat(&with_code, owner, "newPassword", &is_repeat))
        return false;
    if (is_repeat)
        return accounts_open_session(request, owner);
    password_hash hash;
    if (!check_code(request, owner->player, &code) ||
        !account_hash_field(request, "newPassword", &hash))
        return false;
    // With an operator's code, an address that the player does not name may be a thief's.
    um_text kept_email = key_has_prefix(owner->login, "email:") ? scope.email : code.address;
    // Of two requests with one code, the second finds the password changed. The owner's address
    // then counts as one that has signed in, or their earlier guesses could shut them out.
    return accounts_reset(&with_code, owner, um_text_of(hash.string),
                          request_text(request, "userId"), kept_email) &&
           throttle_note_guess(request, accounts_throttle_login(request, owner, owner->user_id),
                               true);
}

// --- Handlers

static um_status serve(um_call *call, bool (*work)(const account_request *, mailer *)) {
    mailer *post = account_mailer();
    if (!post)
        return um_fail(call, CODE_NO_MAIL_SERVER,
                       "This server sends no mail. Its operator can issue a reset code");
    account_request request;
    return account_begin(call, &request) && work(&request, post) ? UM_OK : UM_STOP;
}

um_status email_set(um_call *call) {
    return serve(call, set_address);
}

um_status email_verify(um_call *call) {
    return serve(call, verify_address);
}

um_status email_request_reset(um_call *call) {
    return serve(call, request_reset);
}

um_status email_reset_password(um_call *call) {
    account_request request;
    account owner;
    return account_begin(call, &request) && reset_password(&request, &owner)
               ? account_reply_with_session(&request, &owner)
               : UM_STOP;
}
