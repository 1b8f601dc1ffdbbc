// The handlers. None has a receipt, so each works out for itself whether it has been run before.
#include "service.h"

#include "accounts.h"
#include "auth/revocations.h"
#include "credentials.h"
#include "deletions.h"
#include "email.h"
#include "expiry.h"
#include "first_record.h"
#include "games/data.h"
#include "proto/handlers.h"
#include "proto/limits.h"
#include "provider.h"
#include "store/boards.h"
#include "store/growth.h"
#include "store/keys.h"
#include "throttle.h"
#include "umpire/codes.h"
#include "ways.h"
#include "worker/worker_main.h"

// Set before the first request. A handler is given nothing but its call, so it finds them here.
static struct {
    account_options options;
    int64_t rate_limit;
    identity_provider *provider;
    mail_options mail;
    mailer *post; // NULL when there is no mail server
} configured;

mailer *account_mailer(void) {
    return configured.post;
}

bool account_begin(um_call *call, account_request *request) {
    *request = (account_request){
        .call = call, .options = &configured.options, .is_throttled = configured.rate_limit > 0};
    return request_begin(request);
}

// --- Replies

static um_status reply_with_token(const account_request *request, const account *owner) {
    token_claims claims = {
        .player = owner->player,
        .epoch = owner->epoch,
        .expires_ms = um_now(request->call) + request->options->token_seconds * 1000,
        .is_signed_in = true,
    };
    player_uuid uuid = player_id_format(owner->player);
    token_text token = token_sign(&request->keys, &claims);
    um_writer *reply = um_reply(request->call);
    um_put_string(reply, "uuid", uuid.string);
    um_put_string(reply, "token", token.string);
    um_put_text(reply, "userId", owner->user_id);
    um_put_int(reply, "expiresAt", claims.expires_ms);
    return UM_OK;
}

// Whether the caller has a record that lasts. False means "return UM_STOP".
static bool check_has_played(const account_request *request, bool *has_played) {
    const um_value *life = um_redis(request->call, "PTTL %s",
                                    key_of_player(KEY_RECORD, accounts_caller(request)).data);
    *has_played = um_int(life, 0) == TTL_OF_A_LASTING_KEY;
    return life != NULL;
}

// Names the calling guest, if they are another player and have progress to go back to.
static bool note_left_guest(const account_request *request, const account *owner) {
    um_call *call = request->call;
    if (!um_player(call) || um_signed_in(call) ||
        strcmp(um_player(call), player_id_format(owner->player).string) == 0)
        return true;
    bool has_played, is_read = check_has_played(request, &has_played);
    if (has_played)
        um_put_string(um_reply(call), "leftGuest", um_player(call));
    return is_read;
}

um_status account_reply_with_session(const account_request *request, const account *owner) {
    // `owner->name` is the one that the account began with, which setName may have replaced.
    const um_value *name =
        um_redis(request->call, "HGET " KEY_NAMES " %s", player_id_format(owner->player).string);
    if (!name || !note_left_guest(request, owner))
        return UM_STOP;
    um_put_text(um_reply(request->call), "name", um_string(name));
    um_put_text(um_reply(request->call), "refreshToken",
                refresh_token_format(request, &owner->session));
    return reply_with_token(request, owner);
}

// The reply's `best` is the player's score on the board that the pack names for it, if any.
static um_status reply_to_login(const account_request *request, const account *owner) {
    const um_value *content = um_pack_content(um_current_pack(request->call));
    const um_value *settings = um_get(content, "settings");
    um_text board = um_get(settings, "games") ? um_string(um_get(settings, "bestBoard"))
                                              : um_text_of(GAMES_OLD_BEST_BOARD);
    if (boards_is_name(board)) {
        board_rules rules = board_rules_of(content, board);
        board_table table = board_table_of(board, &rules);
        replay_lookup lookup;
        replays_prepare_lookup(&lookup, &table, owner->player);
        const um_value *found =
            um_redis_script(request->call, lookup.script, UM_COUNT_OF(lookup.keys),
                            lookup.arguments, UM_COUNT_OF(lookup.arguments));
        if (!found)
            return UM_STOP;
        board_row row;
        bool is_ranked =
            boards_parse_row(um_string(um_at(found, 0)), um_string(um_at(found, 1)), &row);
        boards_put_number(um_reply(request->call), "best", is_ranked ? row.score : 0);
    }
    return account_reply_with_session(request, owner);
}

// --- Passwords. False means "return UM_STOP".

static bool refuse_for_memory(const account_request *request) {
    return request_refuse(request, CODE_UNAVAILABLE, "The worker has no memory to hash a password");
}

static bool try_password(const account_request *request, const account *owner, um_text password,
                         bool *is_right) {
    um_text login = accounts_throttle_login(request, owner, request_text(request, "userId"));
    return throttle_allow_guess(request, login) &&
           (password_check(password, owner->password_hash, is_right) ||
            refuse_for_memory(request)) &&
           throttle_note_guess(request, login, *is_right);
}

bool account_try_repeat(const account_request *request, const account *owner, const char *field,
                        bool *is_repeat) {
    *is_repeat = false;
    return !um_text_equal(owner->password_attempt, request->attempt) ||
           try_password(request, owner, request_text(request, field), is_repeat);
}

bool account_hash_field(const account_request *request, const char *field, password_hash *out) {
    return password_make_hash(request_text(request, field), out) || refuse_for_memory(request);
}

static bool require_password(const account_request *request, const account *owner,
                             um_text password) {
    bool is_right = false;
    return try_password(request, owner, password, &is_right) &&
           (is_right || request_refuse(request, CODE_INVALID_CREDENTIALS, "Wrong password"));
}

// --- ID tokens and proof

static bool read_id_token(const account_request *request, um_text token, provider_identity *person,
                          account *holder) {
    return provider_identify(configured.provider, request->call, token, person) &&
           accounts_find(request, person->login, holder);
}

bool account_identify(const account_request *request, um_text token, account *person,
                      account *holder) {
    provider_identity read;
    if (!read_id_token(request, token, &read, holder))
        return false;
    // Copies, since the next token's check ends the life of this one's texts.
    *person = (account){
        .login = um_text_of(um_copy_text(request->call, holder->login)),
        .user_id = um_text_of(um_copy_text(request->call, read.subject)),
        .name = um_text_of(um_copy_text(request->call, account_name_if_public(read.name)))};
    return true;
}

static um_status prove_by_provider(const account_request *request, um_text token, account *out) {
    provider_identity person;
    if (!read_id_token(request, token, &person, out))
        return UM_STOP;
    if (!out->exists || strcmp(player_id_format(out->player).string, um_player(request->call)) != 0)
        return um_fail(request->call, CODE_INVALID_CREDENTIALS,
                       "That ID token is not of a provider that is linked to this account");
    if (account_is_paused(request, out, out->login))
        return um_fail(request->call, CODE_PROOF_REQUIRED, PAUSED_MESSAGE);
    if (um_now(request->call) - person.signed_in_ms > PROOF_FRESH_MS)
        return um_fail(request->call, CODE_PROOF_REQUIRED,
                       "That sign-in is over %d minutes old; sign in with the provider again",
                       PROOF_FRESH_MS / 60000);
    return UM_OK;
}

bool account_prove(const account_request *request, account *out) {
    um_call *call = request->call;
    const um_value *proof = um_arg(call, "proof");
    um_text password =
        proof ? um_string(um_get(proof, "password")) : request_text(request, "password");
    um_text token = proof ? um_string(um_get(proof, "idToken")) : request_text(request, "idToken");
    if (!um_signed_in(call))
        um_fail(call, CODE_UNAUTHORIZED, "A guest has no account; register or link gives one");
    else if (token.size > 0)
        return prove_by_provider(request, token, out) == UM_OK;
    else if (password.size == 0)
        um_fail(call, CODE_PROOF_REQUIRED, "This needs the account's password, or a fresh idToken");
    else if (password.size > PASSWORD_BYTES_MAX)
        um_fail(call, CODE_INVALID_PAYLOAD, "A password has at most %d bytes", PASSWORD_BYTES_MAX);
    else
        return accounts_read(request, accounts_caller(request), out) &&
               require_password(request, out, password);
    return false;
}

// --- Handlers

um_text account_name_if_public(um_text name) {
    um_problem why;
    return credentials_check_name(name, &why) ? name : um_text_of("");
}

static um_status refuse_second_player(um_call *call) {
    return um_fail(
        call, CODE_ALREADY_SIGNED_IN,
        "That would make a new, empty player. To add a way into this account, call link");
}

static um_status register_again(const account_request *request, account *owner) {
    bool is_repeat;
    if (!account_try_repeat(request, owner, "password", &is_repeat))
        return UM_STOP;
    if (!is_repeat)
        return um_fail(request->call, CODE_USER_ID_TAKEN, "That userId is taken");
    return accounts_open_session(request, owner) ? account_reply_with_session(request, owner)
                                                 : UM_STOP;
}

static um_status register_account(um_call *call) {
    um_text user_id = um_string(um_arg(call, "userId")), name = um_string(um_arg(call, "name"));
    um_problem why;
    if (!credentials_check_text(user_id, &why))
        return um_fail(call, CODE_INVALID_PAYLOAD, "userId %s", why.text);
    if (name.size > 0 && !credentials_check_name(name, &why))
        return um_fail(call, CODE_INVALID_PAYLOAD, "name %s", why.text);
    account_request request;
    if (!account_begin(call, &request) || !throttle_allow_registration(&request))
        return UM_STOP;
    um_text login = accounts_login_of_id(&request, user_id);
    account owner;
    if (!accounts_find_id(&request, user_id, &owner))
        return UM_STOP;
    if (owner.exists)
        return register_again(&request, &owner);
    if (um_signed_in(call))
        return refuse_second_player(call);

    password_hash hash;
    if (!account_hash_field(&request, "password", &hash))
        return UM_STOP;
    owner = (account){.user_id = user_id,
                      .name = name.size > 0 ? name : account_name_if_public(user_id),
                      .password_hash = um_text_of(hash.string)};
    if (!accounts_create(&request, login, &owner))
        return UM_STOP;
    if (!owner.exists)
        return accounts_find_id(&request, user_id, &owner) ? register_again(&request, &owner)
                                                           : UM_STOP;
    return throttle_note_guess(&request, login, true) ? account_reply_with_session(&request, &owner)
                                                      : UM_STOP;
}

static um_status log_in_by_provider(const account_request *request) {
    account person, owner;
    if (!account_identify(request, request_text(request, "idToken"), &person, &owner))
        return UM_STOP;
    if (!owner.exists) {
        um_text login = person.login;
        if (um_signed_in(request->call))
            return refuse_second_player(request->call);
        if (!accounts_create(request, login, &person))
            return UM_STOP;
        if (person.exists)
            return reply_to_login(request, &person);
        if (!accounts_find(request, login, &owner))
            return UM_STOP;
    }
    return accounts_open_session(request, &owner) ? reply_to_login(request, &owner) : UM_STOP;
}

static um_status log_in(um_call *call) {
    account_request request;
    if (!account_begin(call, &request))
        return UM_STOP;
    if (request_text(&request, "idToken").size > 0)
        return log_in_by_provider(&request);
    if (request_text(&request, "userId").size == 0 || request_text(&request, "password").size == 0)
        return um_fail(call, CODE_INVALID_PAYLOAD, "login needs userId and password, or idToken");
    account owner;
    bool is_right;
    if (!accounts_find_id(&request, request_text(&request, "userId"), &owner) ||
        !try_password(&request, &owner, request_text(&request, "password"), &is_right))
        return UM_STOP;
    if (!is_right)
        return um_fail(call, CODE_INVALID_CREDENTIALS, "Wrong userId or password");
    return accounts_open_session(&request, &owner) ? reply_to_login(&request, &owner) : UM_STOP;
}

static bool read_refresh_token(const account_request *request, refresh_token *out) {
    return refresh_token_parse(request, request_text(request, "refreshToken"), out) ||
           request_refuse(request, CODE_INVALID_TOKEN,
                          "The refresh token was not made by this cluster");
}

static um_status refresh(um_call *call) {
    account_request request;
    account owner;
    bool is_done = account_begin(call, &request) && read_refresh_token(&request, &owner.session) &&
                   accounts_rotate(&request, &owner);
    return is_done ? account_reply_with_session(&request, &owner) : UM_STOP;
}

static um_status resume(um_call *call) {
    account_request request;
    account owner;
    bool is_done = account_begin(call, &request) && read_refresh_token(&request, &owner.session) &&
                   accounts_resume(&request, &owner);
    return is_done ? reply_with_token(&request, &owner) : UM_STOP;
}

static um_status log_out(um_call *call) {
    account_request request;
    return account_begin(call, &request) && accounts_log_out(&request) ? UM_OK : UM_STOP;
}

static um_status follow_up(um_call *call) {
    account_request request;
    return account_begin(call, &request) && accounts_follow_up(&request) ? UM_OK : UM_STOP;
}

static bool replace_password(const account_request *request, account *owner) {
    password_hash hash;
    return require_password(request, owner, request_text(request, "password")) &&
           account_hash_field(request, "newPassword", &hash) &&
           accounts_set_password(request, owner, um_text_of(hash.string));
}

static um_status change_password(um_call *call) {
    account_request request;
    account owner;
    if (!um_signed_in(call))
        return um_fail(call, CODE_UNAUTHORIZED, "A guest has no password; register gives one");
    if (!account_begin(call, &request) ||
        !accounts_read(&request, accounts_caller(&request), &owner))
        return UM_STOP;
    if (owner.password_hash.size == 0)
        return um_fail(call, CODE_UNAUTHORIZED, "This account has no password; link gives one");
    bool is_repeat;
    bool is_done =
        account_try_repeat(&request, &owner, "newPassword", &is_repeat) &&
        (is_repeat ? accounts_open_session(&request, &owner) : replace_password(&request, &owner));
    return is_done ? account_reply_with_session(&request, &owner) : UM_STOP;
}

// Anyone can make guests without end, and one who never played must leave nothing behind.
static bool may_take_name(const account_request *request) {
    bool has_played;
    return um_signed_in(request->call) ||
           (check_has_played(request, &has_played) &&
            (has_played || request_refuse(request, CODE_NOT_PLAYED_YET,
                                          "A guest may take a name after starting a game")));
}

// With no receipt to meet, a copy of a request that a frozen worker held would undo a later name,
// or an erasure. So a name is refused past its deadline, and after one that arrived no earlier.
static bool store_name(const account_request *request, um_text name) {
    static const char script[] = {
#include "set_name.lua.inc"
    };
    um_call *call = request->call;
    const um_text arguments[] = {um_text_of(KEY_NAMES),
                                 request_print(request, KEY_NAMED_AT "%s", um_player(call)),
                                 um_text_of(um_player(call)),
                                 name,
                                 request_number(request, um_now(call)),
                                 request_number(request, um_now(call) + LIMIT_DEADLINE_MS)};
    const um_value *is_set = um_redis_script(call, script, 2, arguments, UM_COUNT_OF(arguments));
    return is_set &&
           (um_int(is_set, 0) == 1 ||
            request_refuse(request, CODE_TIMEOUT, "The request came too late to set the name"));
}

// A shorter name earns no credit, since it may yet be refused.
static bool charge_for_name(um_call *call, um_text name) {
    const um_value *old_size = um_redis(call, "HSTRLEN " KEY_NAMES " %s", um_player(call));
    int64_t bytes = growth_of_field(name.size) - growth_of_field((size_t)um_int(old_size, 0));
    return old_size && (bytes <= 0 || um_will_store(call, bytes));
}

static um_status set_name(um_call *call) {
    um_text name = um_string(um_arg(call, "name"));
    um_problem why;
    if (!credentials_check_name(name, &why))
        return um_fail(call, CODE_INVALID_PAYLOAD, "name %s", why.text);
    account_request request = {.call = call}; // it needs no secrets
    if (!may_take_name(&request) || !charge_for_name(call, name) || !store_name(&request, name))
        return UM_STOP;
    um_put_text(um_reply(call), "name", name);
    return UM_OK;
}

// clang-format off
#define TEXT_FIELD(name, required, min, max) {name, UM_FIELD_STRING, required, min, max}
#define NEW_PASSWORD_FIELD(name) TEXT_FIELD(name, true, PASSWORD_BYTES_MIN, PASSWORD_BYTES_MAX)
#define PROOF_FIELDS TEXT_FIELD("password", false, 0, PASSWORD_BYTES_MAX), TEXT_FIELD("idToken", false, 0, 0)
// clang-format on

static const um_handler handlers[] = {
    {
        .id = HANDLER_REGISTER,
        .name = "register",
        .kind = UM_SHARED,
        .flags = UM_ANONYMOUS | UM_SIGNS_IN,
        .fields = UM_FIELDS(TEXT_FIELD("userId", true, 1, USER_ID_BYTES_MAX),
                            NEW_PASSWORD_FIELD("password"), TEXT_FIELD("name", false, 0, 0)),
        .run = register_account,
    },
    {
        .id = HANDLER_LOGIN,
        .name = "login",
        .kind = UM_SHARED,
        .flags = UM_ANONYMOUS | UM_SIGNS_IN,
        .fields = UM_FIELDS(TEXT_FIELD("userId", false, 0, USER_ID_BYTES_MAX),
                            TEXT_FIELD("password", false, 0, PASSWORD_BYTES_MAX),
                            TEXT_FIELD("idToken", false, 0, 0)),
        .run = log_in,
    },
    {
        .id = HANDLER_REFRESH,
        .name = "refresh",
        .kind = UM_SHARED,
        .flags = UM_ANONYMOUS | UM_SIGNS_IN,
        .fields = UM_FIELDS(TEXT_FIELD("refreshToken", true, 0, 0)),
        .run = refresh,
    },
    {.id = HANDLER_LOGOUT, .name = "logout", .kind = UM_SHARED, .run = log_out},
    {
        .id = HANDLER_CHANGE_PASSWORD,
        .name = "changePassword",
        .kind = UM_SHARED,
        .flags = UM_SIGNS_IN,
        .fields = UM_FIELDS(TEXT_FIELD("password", true, 1, PASSWORD_BYTES_MAX),
                            NEW_PASSWORD_FIELD("newPassword")),
        .run = change_password,
    },
    {
        .id = HANDLER_LINK,
        .name = "link",
        .kind = UM_SHARED,
        .flags = UM_SIGNS_IN,
        .fields =
            UM_FIELDS(TEXT_FIELD("userId", false, 0, USER_ID_BYTES_MAX),
                      TEXT_FIELD("password", false, 0, PASSWORD_BYTES_MAX),
                      TEXT_FIELD("idToken", false, 0, 0), {"proof", UM_FIELD_MAP, false, 0, 0}),
        .run = ways_link,
    },
    {
        .id = HANDLER_UNLINK,
        .name = "unlink",
        .kind = UM_SHARED,
        .fields = UM_FIELDS(TEXT_FIELD("way", true, 0, 0), PROOF_FIELDS),
        .run = ways_unlink,
    },
    {.id = HANDLER_GET_ACCOUNT, .name = "getAccount", .kind = UM_SHARED, .run = ways_get_account},
    {
        .id = HANDLER_DELETE_ACCOUNT,
        .name = "deleteAccount",
        .kind = UM_SHARED,
        .fields = UM_FIELDS(PROOF_FIELDS),
        .run = ways_delete_account,
    },
    {
        .id = HANDLER_SET_EMAIL,
        .name = "setEmail",
        .kind = UM_SHARED,
        .fields = UM_FIELDS(TEXT_FIELD("email", true, 0, 0), PROOF_FIELDS),
        .run = email_set,
    },
    {
        .id = HANDLER_VERIFY_EMAIL,
        .name = "verifyEmail",
        .kind = UM_SHARED,
        .fields = UM_FIELDS(TEXT_FIELD("code", true, 0, 0)),
        .run = email_verify,
    },
    {
        .id = HANDLER_REQUEST_RESET,
        .name = "requestReset",
        .kind = UM_SHARED,
        .flags = UM_ANONYMOUS,
        .fields = UM_FIELDS(TEXT_FIELD("email", true, 0, 0)),
        .run = email_request_reset,
    },
    {
        .id = HANDLER_RESET_PASSWORD,
        .name = "resetPassword",
        .kind = UM_SHARED,
        .flags = UM_ANONYMOUS | UM_SIGNS_IN,
        .fields = UM_FIELDS(TEXT_FIELD("code", true, 0, 0), NEW_PASSWORD_FIELD("newPassword"),
                            TEXT_FIELD("email", false, 0, 0), TEXT_FIELD("uuid", false, 0, 0),
                            TEXT_FIELD("userId", false, 0, USER_ID_BYTES_MAX)),
        .run = email_reset_password,
    },
    {
        .id = HANDLER_SET_NAME,
        .name = "setName",
        .kind = UM_SHARED,
        .fields = UM_FIELDS(TEXT_FIELD("name", true, 0, 0)),
        .run = set_name,
    },
    {
        .id = HANDLER_RESUME,
        .name = "resume",
        .kind = UM_SHARED,
        .flags = UM_ANONYMOUS,
        .fields = UM_FIELDS(TEXT_FIELD("refreshToken", true, 0, 0)),
        .run = resume,
    },
    {
        .id = HANDLER_FOLLOW_UP,
        .name = "accountFollowUp",
        .kind = UM_SHARED,
        .access = UM_INTERNAL,
        .run = follow_up,
    },
    {0},
};

static bool prepare(um_problem *why) {
    account_options *options = &configured.options;
    if (!account_options_check(options, why) ||
        !mailer_new(&configured.mail, &configured.post, why))
        return false;
    configured.provider = provider_new(options, why);
    return configured.provider != NULL;
}

static void do_upkeep(store *redis, um_arena *memory) {
    deletions_step(redis, memory);
    expiry_step(redis, memory);
    bans_finish(redis, memory);
}

const um_service *account_service(void) {
    static const um_service service = {.name = "account", .handlers = handlers};
    configured.options = ACCOUNT_DEFAULTS;
    configured.rate_limit = 1;
    return &service;
}

int account_main(int argc, char **argv) {
    const um_service *service = account_service();
    const um_option options[] = {
        ACCOUNT_OPTIONS(&configured.options),
        MAIL_OPTIONS(&configured.mail),
        {"rate-limit", "N", "0 turns off the throttle on logins; any other number leaves it on",
         .integer = &configured.rate_limit, .max = INT32_MAX},
        {0},
    };
    worker_extras extras = {.options = options, .prepare = prepare, .upkeep = do_upkeep};
    int status = worker_main(service, &extras, argc, argv);
    deletions_stop();
    mailer_destroy(&configured.post);
    provider_destroy(&configured.provider);
    return status;
}
