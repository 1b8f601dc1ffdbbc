#include "ways.h"

#include "service.h"
#include "store/keys.h"
#include "throttle.h"
#include "umpire/codes.h"

#include <stdlib.h>

// A provider's way is the account's field `login` or `login:N`, under the name of its kind.
#define PROVIDER_FIELD "login"
#define PROVIDER_WAY "provider"

static um_text after(um_text text, const char *prefix) {
    return (um_text){text.data + strlen(prefix), text.size - strlen(prefix)};
}

static void put_provider(const account_request *request, um_text field, um_text login,
                         bool is_paused) {
    um_writer *reply = um_reply(request->call);
    um_open_map(reply, NULL);
    um_put_text(
        reply, "way",
        request_print(request, PROVIDER_WAY "%.*s", UM_PRINT(after(field, PROVIDER_FIELD))));
    um_put_string(reply, "kind", "provider");
    if (key_has_prefix(login, "provider:")) {
        const char *issuer = um_copy_text(request->call, after(login, "provider:"));
        um_put_text(reply, "issuer", (um_text){issuer, strcspn(issuer, "\n")});
    }
    if (is_paused)
        um_put_bool(reply, "paused", true);
    um_close(reply);
}

// Redis gives a hash's fields in any order.
static int oldest_first(const void *one, const void *other) {
    const um_text *a = one, *b = other;
    return a->size != b->size ? (a->size < b->size ? -1 : 1) : memcmp(a->data, b->data, a->size);
}

static void put_ways(const account_request *request, const account *self) {
    um_call *call = request->call;
    um_writer *reply = um_reply(call);
    bool has_password = self->password_hash.size > 0;
    um_open_array(reply, "ways");
    if (has_password) {
        um_open_map(reply, NULL);
        um_put_string(reply, "way", "password");
        um_put_string(reply, "kind", "password");
        um_put_text(reply, "userId", self->user_id);
        um_close(reply);
    }
    um_text *fields = um_alloc(call, um_count(self->fields) + 1, sizeof *fields);
    size_t count = 0;
    for (size_t i = 0; i < um_count(self->fields); i += 2) {
        const um_value *name = um_at(self->fields, i);
        if (um_is(name, PROVIDER_FIELD) || key_has_prefix(um_string(name), PROVIDER_FIELD ":"))
            fields[count++] = um_string(name);
    }
    qsort(fields, count, sizeof *fields, oldest_first);
    for (size_t i = 0; i < count; i++) {
        um_text login = account_field(self, um_copy_text(call, fields[i]));
        put_provider(request, fields[i], login, account_is_paused(request, self, login));
    }
    // A provider's account may not name its login until it has signed in by it.
    if (self->exists && !has_password && count == 0)
        put_provider(request, um_text_of(PROVIDER_FIELD), um_text_of(""), false);
    um_close(reply);
}

static um_status reply_with_ways(const account_request *request) {
    account now;
    if (!accounts_read(request, accounts_caller(request), &now))
        return UM_STOP;
    put_ways(request, &now);
    return UM_OK;
}

um_status ways_get_account(um_call *call) {
    account_request request;
    account owner;
    const um_value *name;
    if (!account_begin(call, &request) ||
        !accounts_read(&request, accounts_caller(&request), &owner) ||
        !(name = um_redis(call, "HGET " KEY_NAMES " %s", um_player(call))))
        return UM_STOP;
    // A guest's token is honoured for a moment after the guest has registered.
    if (!um_signed_in(call))
        owner = (account){0};
    um_put_string(um_reply(call), "uuid", um_player(call));
    um_put_text(um_reply(call), "name", um_string(name));
    if (account_field(&owner, "email").size > 0)
        um_put_text(um_reply(call), "email", account_field(&owner, "email"));
    if (account_mailer())
        um_put_bool(um_reply(call), "sendsMail", true);
    put_ways(&request, &owner);
    return UM_OK;
}

// --- Linking

// Fills in the login, id and name of what the payload asks to link, and finds whose it is.
static bool read_identity(const account_request *request, account *wanted, account *holder) {
    um_text user_id = request_text(request, "userId"), token = request_text(request, "idToken");
    um_problem why;
    if (token.size > 0 && user_id.size == 0)
        return account_identify(request, token, wanted, holder);
    if (token.size > 0 || user_id.size == 0 ||
        request_text(request, "password").size < PASSWORD_BYTES_MIN)
        return request_refuse(request, CODE_INVALID_PAYLOAD,
                              "link needs userId and a password of %d bytes or more, or idToken",
                              PASSWORD_BYTES_MIN);
    if (!credentials_check_text(user_id, &why))
        return request_refuse(request, CODE_INVALID_PAYLOAD, "userId %s", why.text);
    *wanted = (account){.login = accounts_login_of_id(request, user_id),
                        .user_id = user_id,
                        .name = account_name_if_public(user_id)};
    return throttle_allow_registration(request) && accounts_find_id(request, user_id, holder);
}

static bool links_password(const account_request *request) {
    return request_text(request, "userId").size > 0;
}

static bool add_hash(const account_request *request, account *wanted) {
    password_hash *hash = um_alloc(request->call, 1, sizeof *hash);
    if (links_password(request) && !account_hash_field(request, "password", hash))
        return false;
    wanted->password_hash = um_text_of(hash->string);
    return true;
}

static um_status refuse_second_password(um_call *call) {
    return um_fail(call, CODE_ALREADY_LINKED, "The account has a password; changePassword sets it");
}

static um_status link_again(const account_request *request, account *own) {
    bool is_repeat = true;
    if (links_password(request) && !account_try_repeat(request, own, "password", &is_repeat))
        return UM_STOP;
    if (!is_repeat)
        return refuse_second_password(request->call);
    if (!um_signed_in(request->call) &&
        (!accounts_open_session(request, own) || account_reply_with_session(request, own) != UM_OK))
        return UM_STOP;
    return reply_with_ways(request);
}

static um_status link_to_guest(const account_request *request, account *wanted) {
    wanted->was_guest = true;
    if (!accounts_require_guest(request) || !add_hash(request, wanted) ||
        !accounts_create(request, wanted->login, wanted))
        return UM_STOP;
    if (!wanted->exists)
        return um_fail(request->call, CODE_BUSY, "That identity was taken just now");
    return account_reply_with_session(request, wanted) == UM_OK ? reply_with_ways(request)
                                                                : UM_STOP;
}

um_status ways_link(um_call *call) {
    account_request request;
    account wanted, holder, owner;
    if (!account_begin(call, &request) || !read_identity(&request, &wanted, &holder))
        return UM_STOP;
    if (holder.exists && strcmp(player_id_format(holder.player).string, um_player(call)) != 0)
        return um_fail(call, CODE_IDENTITY_TAKEN, IDENTITY_TAKEN_MESSAGE);
    if (holder.exists && !account_is_paused(&request, &holder, holder.login))
        return link_again(&request, &holder);
    if (!um_signed_in(call))
        return link_to_guest(&request, &wanted);
    if (!um_arg(call, "proof"))
        return um_fail(
            call, CODE_PROOF_REQUIRED,
            "link needs `proof`: {password} or {idToken}, of a way that the account has");
    if (!account_prove(&request, &owner))
        return UM_STOP;
    if (links_password(&request) && owner.password_hash.size > 0)
        return refuse_second_password(call);
    return add_hash(&request, &wanted) && accounts_link(&request, &owner, &wanted)
               ? reply_with_ways(&request)
               : UM_STOP;
}

// --- Unlinking and deleting. A retry needs no proof, which the first try may have taken away.

// Empty if no way can have that name.
static um_text field_of_way(const account_request *request, um_text way) {
    if (um_text_equal(way, um_text_of("password")))
        return way;
    if (um_text_equal(way, um_text_of(PROVIDER_WAY)) || key_has_prefix(way, PROVIDER_WAY ":"))
        return request_print(request, PROVIDER_FIELD "%.*s", UM_PRINT(after(way, PROVIDER_WAY)));
    return um_text_of("");
}

static bool has_way(const account_request *request, const account *self, um_text field) {
    bool is_unnamed = um_text_equal(field, um_text_of(PROVIDER_FIELD)) &&
                      self->password_hash.size == 0 && account_field(self, "linked").size == 0;
    return is_unnamed || account_field(self, um_copy_text(request->call, field)).size > 0;
}

um_status ways_unlink(um_call *call) {
    account_request request = {.call = call};
    account owner;
    um_text field = field_of_way(&request, request_text(&request, "way"));
    if (!um_signed_in(call))
        return um_fail(call, CODE_UNAUTHORIZED, "A guest has no way in to unlink");
    if (field.size == 0)
        return um_fail(call, CODE_INVALID_PAYLOAD, "way must be one that getAccount lists");
    if (!account_begin(call, &request) ||
        !accounts_read(&request, accounts_caller(&request), &owner))
        return UM_STOP;
    if (has_way(&request, &owner, field) &&
        !(account_prove(&request, &owner) && accounts_unlink(&request, &owner, field)))
        return UM_STOP;
    return reply_with_ways(&request);
}

um_status ways_delete_account(um_call *call) {
    account_request request;
    account owner;
    if (!account_begin(call, &request) ||
        !accounts_read(&request, accounts_caller(&request), &owner))
        return UM_STOP;
    // Guests cost nothing to make, and each erasure is work.
    bool is_allowed = um_signed_in(call) ? !owner.exists || account_prove(&request, &owner)
                                         : throttle_allow_registration(&request);
    return is_allowed && accounts_delete(&request, &owner) ? UM_OK : UM_STOP;
}
