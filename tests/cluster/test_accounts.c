// Accounts as a client and an operator meet them, through a gateway's ZeroMQ port.
#include "services/account/credentials.h"
#include "services/account/throttle.h"
#include "support/play.h"
#include "umpire/base.h"
#include "umpire/codes.h"

#define CREDENTIALS "{\"userId\":\"%s\",\"password\":\"%s\"}"
#define ANN "{\"userId\":\"ann01\",\"password\":\"first secret\"}"
#define CHANGE "{\"password\":\"first secret\",\"newPassword\":\"second secret\"}"
#define REFRESH "{\"refreshToken\":\"%s\"}"

static const char *field(cluster *c, const um_value *reply, const char *name) {
    assert_success(reply);
    assert_true(um_string(um_get(reply, name)).size > 0);
    return um_arena_copy(c->memory, um_string(um_get(reply, name))).data;
}

static gamer *nobody(cluster *c) {
    gamer *self = gamer_new(c, 0);
    self->token = "";
    return self;
}

static gamer *player_of(cluster *c, const um_value *reply) {
    gamer *self = gamer_new(c, 0);
    self->uuid = field(c, reply, "uuid");
    self->token = field(c, reply, "token");
    return self;
}

static gamer *start(cluster *c) {
    cluster_start(c, (cluster_plan){.workers = WORDS("account")});
    return nobody(c);
}

static const um_value *refresh(gamer *self, const um_value *session) {
    return gamer_call(self, HANDLER_REFRESH, REFRESH,
                      field(self->cluster, session, "refreshToken"));
}

static const um_value *call_once(gamer *self, const char *id, int handler, const char *payload) {
    gamer_send(self, id, handler, "%s", payload);
    return gamer_receive(self);
}

static void an_account_is_registered_once_and_needs_its_password(cluster *c) {
    gamer *door = start(c);
    int64_t before_ms = clock_wall_ms();
    const um_value *made = gamer_call(door, HANDLER_REGISTER, ANN);
    assert_in_range(gamer_int(made, "expiresAt"), before_ms + 3599000, clock_wall_ms() + 3601000);
    assert_refused(gamer_call(door, HANDLER_REGISTER, ANN), CODE_USER_ID_TAKEN);
    assert_refused(gamer_call(door, HANDLER_REGISTER, CREDENTIALS, "ANN01", "another one"),
                   CODE_USER_ID_TAKEN);
    assert_matches(gamer_call(door, HANDLER_LOGIN, CREDENTIALS, "Ann01", "first secret"),
                   "{\"uuid\":\"%s\",\"userId\":\"ann01\",\"best\":0}", field(c, made, "uuid"));

    const um_value *wrong = gamer_call(door, HANDLER_LOGIN, CREDENTIALS, "ann01", "First secret");
    const um_value *unknown = gamer_call(door, HANDLER_LOGIN, CREDENTIALS, "bob01", "first secret");
    assert_refused(wrong, CODE_INVALID_CREDENTIALS);
    assert_refused(unknown, CODE_INVALID_CREDENTIALS);
    assert_same(um_get(wrong, "message"), um_get(unknown, "message"));
    assert_refused(gamer_call(door, HANDLER_LOGIN, "{\"userId\":\"ann01\"}"), CODE_INVALID_PAYLOAD);
}

static void an_account_of_a_later_format_is_left_alone(cluster *c) {
    gamer *door = start(c);
    const um_value *made = gamer_call(door, HANDLER_REGISTER, ANN);
    const char *key = cluster_text(c, "um:{accounts}:account:%s", field(c, made, "uuid"));
    cluster_redis(c, "HSET %s format 2", key);
    const char *guess = cluster_text(c, CREDENTIALS, "ann01", "a guess");
    assert_refused(call_once(door, NULL, HANDLER_LOGIN, guess), CODE_UNAVAILABLE);
    assert_refused(call_once(player_of(c, made), NULL, HANDLER_LOGOUT, "{}"), CODE_UNAVAILABLE);
    cluster_redis(c, "HSET %s format 1", key);
    assert_success(refresh(door, made));
}

static void await_revoked(gamer *self) {
    wait_until(um_is(um_get(gamer_call(self, HANDLER_PING, "{}"), "code"), CODE_TOKEN_REVOKED));
}

static void a_late_retry_succeeds_with_the_token_that_it_revoked(cluster *c) {
    start(c);
    gamer *guest = gamer_new(c, 0);
    assert_success(call_once(guest, "join", HANDLER_REGISTER, ANN));
    await_revoked(guest);
    gamer *ann = player_of(c, call_once(guest, "join", HANDLER_REGISTER, ANN));
    assert_string_equal(ann->uuid, guest->uuid);

    assert_success(call_once(ann, "change", HANDLER_CHANGE_PASSWORD, CHANGE));
    await_revoked(ann);
    assert_success(call_once(ann, "change", HANDLER_CHANGE_PASSWORD, CHANGE));
    assert_refused(call_once(ann, "another", HANDLER_CHANGE_PASSWORD, CHANGE),
                   CODE_INVALID_CREDENTIALS);
    assert_refused(call_once(ann, "leave", HANDLER_LOGOUT, "{}"), CODE_TOKEN_REVOKED);
}

static void any_visible_id_will_do_and_none_reaches_a_key_name(cluster *c) {
    gamer *door = start(c);
    const char *longest = cluster_text(c, "%0*d", USER_ID_BYTES_MAX, 7);
    const char *const *ids = WORDS("자동차", "a+b@example.com", "{planted}x", "%s %n", longest);
    for (; *ids; ids++) {
        assert_success(gamer_call(door, HANDLER_REGISTER, CREDENTIALS, *ids, "비밀번호 🔑"));
        assert_matches(gamer_call(door, HANDLER_LOGIN, CREDENTIALS, *ids, "비밀번호 🔑"),
                       "{\"userId\":\"%s\"}", *ids);
    }
    assert_int_equal(um_count(cluster_redis(c, "KEYS *planted*")), 0);
    ids = WORDS("", " ann", "a\\nb", "a\\u202Eb", "a\\u200Bb", cluster_text(c, "%s0", longest));
    for (; *ids; ids++)
        assert_refused(gamer_call(door, HANDLER_REGISTER, CREDENTIALS, *ids, "secret"),
                       CODE_INVALID_PAYLOAD);
    assert_refused(gamer_call(door, HANDLER_REGISTER, CREDENTIALS, "ann01", "12345"),
                   CODE_INVALID_PAYLOAD);
}

static void a_guest_who_registers_keeps_their_progress(cluster *c) {
    cluster_start(c, (cluster_plan){.content = QUICK_PACK});
    gamer *guest = gamer_new(c, 0);
    play_defense(guest);
    const um_value *saved = um_get(gamer_call(guest, HANDLER_GET_STATE, "{}"), "profile");
    long long best = gamer_int(saved, "defenseBest");
    assert_true(best > 0);
    gamer *ann = player_of(c, gamer_call(guest, HANDLER_REGISTER, ANN));
    assert_string_equal(ann->uuid, guest->uuid);
    assert_same(um_get(gamer_call(ann, HANDLER_GET_STATE, "{}"), "profile"), saved);
    assert_matches(gamer_call(nobody(c), HANDLER_LOGIN, ANN), "{\"best\":%lld}", best);
    assert_matches(gamer_call(ann, HANDLER_GET_LEADERBOARD, "{\"board\":\"defense\"}"),
                   "{\"entries\":[{\"name\":\"ann01\"}]}");
}

static const um_value *public_name(cluster *c, const um_value *reply) {
    return cluster_redis(c, "HGET um:{names} %s", field(c, reply, "uuid"));
}

static void an_email_address_is_never_the_public_name(cluster *c) {
    gamer *door = start(c);
    const um_value *made = gamer_call(door, HANDLER_REGISTER, CREDENTIALS, "a@b.org", "secret");
    assert_true(
        um_is(public_name(c, made), cluster_text(c, "Player-%.6s", field(c, made, "uuid"))));
#define NAMED "{\"userId\":\"c@b.org\",\"password\":\"secret\",\"name\":\"%s\"}"
    assert_refused(gamer_call(door, HANDLER_REGISTER, NAMED, "c@b.org"), CODE_INVALID_PAYLOAD);
    assert_true(um_is(public_name(c, gamer_call(door, HANDLER_REGISTER, NAMED, "Cy")), "Cy"));
}

static void a_used_refresh_token_ends_its_own_session_only(cluster *c) {
    gamer *door = start(c);
    const um_value *first = gamer_call(door, HANDLER_REGISTER, ANN);
    const um_value *other = gamer_call(door, HANDLER_LOGIN, ANN);
    const um_value *third = refresh(door, refresh(door, first));
    assert_success(third);
    assert_refused(refresh(door, first), CODE_TOKEN_REVOKED);
    assert_refused(refresh(door, third), CODE_TOKEN_REVOKED);
    assert_success(refresh(door, other));
}

static void an_altered_refresh_token_is_refused_and_ends_nothing(cluster *c) {
    gamer *door = start(c);
    const um_value *made = gamer_call(door, HANDLER_REGISTER, ANN);
    const char *token = field(c, made, "refreshToken");
    for (int at = 0; token[at]; at++) {
        const char *altered =
            cluster_text(c, "%.*s%c%s", at, token, token[at] == 'A' ? 'B' : 'A', token + at + 1);
        assert_refused(gamer_call(door, HANDLER_REFRESH, REFRESH, altered), CODE_INVALID_TOKEN);
    }
    assert_success(refresh(door, made));
}

static void the_stalest_session_makes_way_for_one_too_many(cluster *c) {
    gamer *door = start(c);
    const um_value *first = gamer_call(door, HANDLER_REGISTER, ANN);
    const um_value *second = gamer_call(door, HANDLER_LOGIN, ANN);
    for (int i = 2; i < 10; i++)
        assert_success(gamer_call(door, HANDLER_LOGIN, ANN));
    first = refresh(door, first);
    assert_success(gamer_call(door, HANDLER_LOGIN, ANN));
    assert_refused(refresh(door, second), CODE_TOKEN_REVOKED);
    assert_success(refresh(door, first));
}

static void both_tokens_expire_when_the_settings_say(cluster *c) {
    cluster_up(c, WORDS("--token-seconds", "1", "--refresh-seconds", "1"));
    gamer *door = nobody(c);
    const um_value *made = gamer_call(door, HANDLER_REGISTER, ANN);
    gamer *ann = player_of(c, made);
    wait_until(um_is(um_get(gamer_call(ann, HANDLER_PING, "{}"), "code"), CODE_TOKEN_EXPIRED));
    assert_refused(refresh(door, made), CODE_TOKEN_EXPIRED);
}

static void a_retry_with_its_request_id_succeeds_again(cluster *c) {
    gamer *door = start(c);
    const um_value *lost = call_once(door, "join", HANDLER_REGISTER, ANN);
    const um_value *made = call_once(door, "join", HANDLER_REGISTER, ANN);
    assert_string_equal(field(c, made, "uuid"), field(c, lost, "uuid"));
    assert_refused(
        call_once(door, "join", HANDLER_REGISTER, cluster_text(c, CREDENTIALS, "ann01", "a guess")),
        CODE_USER_ID_TAKEN);

    const char *payload = cluster_text(c, REFRESH, field(c, made, "refreshToken"));
    lost = call_once(door, "renew", HANDLER_REFRESH, payload);
    made = call_once(door, "renew", HANDLER_REFRESH, payload);
    assert_string_equal(field(c, made, "refreshToken"), field(c, lost, "refreshToken"));
    assert_success(refresh(door, made));
}

static void a_new_password_ends_every_other_session(cluster *c) {
    gamer *door = start(c);
    const um_value *made = gamer_call(door, HANDLER_REGISTER, ANN);
    gamer *ann = player_of(c, made);
    assert_refused(gamer_call(gamer_new(c, 0), HANDLER_CHANGE_PASSWORD, CHANGE), CODE_UNAUTHORIZED);
    assert_refused(gamer_call(ann, HANDLER_CHANGE_PASSWORD,
                              "{\"password\":\"no\",\"newPassword\":\"secret\"}"),
                   CODE_INVALID_CREDENTIALS);
    const um_value *changed = gamer_call(ann, HANDLER_CHANGE_PASSWORD, CHANGE);
    assert_refused(refresh(door, made), CODE_TOKEN_REVOKED);
    assert_success(refresh(door, changed));
    assert_refused(gamer_call(door, HANDLER_LOGIN, ANN), CODE_INVALID_CREDENTIALS);
    assert_success(gamer_call(door, HANDLER_LOGIN, CREDENTIALS, "ann01", "second secret"));
}

static um_text operate(cluster *c, const char *command, const char *uuid) {
    return cluster_must_run(c, WAIT_PATIENCE_MS,
                            WORDS(PROGRAM("umpire"), command, uuid,
                                  c->redis_url ? "--redis" : "--data",
                                  c->redis_url ? c->redis_url : "data"));
}

static void a_banned_account_gets_no_token_until_the_ban_is_lifted(cluster *c) {
    cluster_up(c, NULL);
    gamer *door = nobody(c);
    const um_value *made = gamer_call(door, HANDLER_REGISTER, ANN);
    const char *uuid = field(c, made, "uuid");
    operate(c, "ban", uuid);
    assert_contains(operate(c, "ban", uuid), "already banned");
    assert_refused(gamer_call(door, HANDLER_LOGIN, ANN), CODE_BANNED);
    assert_refused(refresh(door, made), CODE_BANNED);
    assert_contains(operate(c, "unban", uuid), "unbanned");
    assert_success(refresh(door, made));

    subprocess *ban = cluster_run(c, WAIT_PATIENCE_MS, WORDS(PROGRAM("umpire"), "ban", "ann01"));
    assert_int_equal(ban->status, 2);
    ban = cluster_run(c, WAIT_PATIENCE_MS, WORDS(PROGRAM("umpire"), "ban", uuid, "--data", "none"));
    assert_int_equal(ban->status, 1);
    assert_contains(subprocess_errors(ban), "none/redis.url");
}

// Waits until both gateways give the player this code, or serve them if it is NULL.
static void await_everywhere(const gamer *player, const char *code) {
    for (size_t gateway = 0; gateway < 2; gateway++) {
        gamer *there = gamer_reconnect(player, gateway);
        wait_until(um_is(um_get(gamer_call(there, HANDLER_PING, "{}"), code ? "code" : "status"),
                         code ? code : "success"));
    }
}

static void voided_tokens_are_refused_by_every_gateway(cluster *c) {
    cluster_start(c, (cluster_plan){.gateways = 2, .workers = WORDS("account")});
    gamer *guest = gamer_new(c, 0), *leaver = gamer_new(c, 0);
    assert_success(gamer_call(leaver, HANDLER_LOGOUT, "{}"));
    gamer *before = player_of(c, gamer_call(guest, HANDLER_REGISTER, ANN));
    await_everywhere(leaver, CODE_TOKEN_REVOKED);
    await_everywhere(guest, CODE_TOKEN_REVOKED);
    await_everywhere(before, NULL);

    const um_value *changed = gamer_call(before, HANDLER_CHANGE_PASSWORD, CHANGE);
    gamer *after = player_of(c, changed);
    await_everywhere(before, CODE_TOKEN_REVOKED);
    await_everywhere(after, NULL);

    assert_success(gamer_call(after, HANDLER_LOGOUT, "{}"));
    await_everywhere(after, CODE_TOKEN_REVOKED);
    assert_refused(refresh(nobody(c), changed), CODE_TOKEN_REVOKED);
    await_everywhere(
        player_of(c, gamer_call(nobody(c), HANDLER_LOGIN, CREDENTIALS, "ann01", "second secret")),
        NULL);
}

static void a_ban_holds_on_every_gateway_for_guests_and_accounts(cluster *c) {
    cluster_start(c, (cluster_plan){.gateways = 2, .workers = WORDS("account")});
    gamer *players[] = {gamer_new(c, 0),
                        player_of(c, gamer_call(nobody(c), HANDLER_REGISTER, ANN))};
    for (size_t i = 0; i < 2; i++) {
        operate(c, "ban", players[i]->uuid);
        await_everywhere(players[i], CODE_BANNED);
        await_everywhere(players[1 - i], NULL);
        operate(c, "unban", players[i]->uuid);
        await_everywhere(players[i], NULL);
    }
}

static const um_value *log_in_after_many_guesses(cluster *c) {
    gamer *door = nobody(c);
    assert_success(gamer_call(door, HANDLER_REGISTER, ANN));
    for (int i = 0; i < THROTTLE_ACCOUNT_FAILURES; i++)
        assert_refused(gamer_call(door, HANDLER_LOGIN, CREDENTIALS, "ann01", "a guess"),
                       CODE_INVALID_CREDENTIALS);
    return call_once(door, NULL, HANDLER_LOGIN, ANN);
}

static void guessing_is_throttled_unless_rate_limits_are_off(cluster *c) {
    subprocess *up = cluster_up(c, WORDS("--rate-limit", "200"));
    assert_refused(log_in_after_many_guesses(c), CODE_RATE_LIMITED);
    assert_int_equal(subprocess_stop(up), 0);
    cluster_up(c, WORDS("--rate-limit", "0", "--data", "other"));
    assert_success(log_in_after_many_guesses(c));
}

// Every log, and Redis's append-only file, is under the cluster's folder.
static bool is_on_disk(cluster *c, const char *text) {
    int status = cluster_run(c, WAIT_PATIENCE_MS, WORDS("grep", "-rqF", "-e", text, "."))->status;
    assert_in_range(status, 0, 1);
    return status == 0;
}

static void no_password_or_token_reaches_a_log_or_the_store(cluster *c) {
    subprocess *up = cluster_up(c, WORDS("--rate-limit", "200"));
    gamer *guest = gamer_new(c, 0), *door = nobody(c);
    const um_value *replies[4] = {gamer_call(guest, HANDLER_REGISTER, ANN)};
    replies[1] = gamer_call(door, HANDLER_LOGIN, ANN);
    replies[2] = refresh(door, replies[1]);
    assert_success(refresh(door, replies[2]));
    assert_refused(refresh(door, replies[1]), CODE_TOKEN_REVOKED);
    assert_refused(gamer_call(door, HANDLER_LOGIN, CREDENTIALS, "misplaced secret", "wrong secret"),
                   CODE_INVALID_CREDENTIALS);
    replies[3] = gamer_call(player_of(c, replies[2]), HANDLER_CHANGE_PASSWORD, CHANGE);
    gamer *ann = player_of(c, replies[3]);
    assert_success(gamer_call(ann, HANDLER_GAME_START, "{\"game\":\"defense\"}"));
    assert_success(gamer_call(ann, HANDLER_LOGOUT, "{}"));
    assert_int_equal(subprocess_stop(up), 0);

    assert_true(is_on_disk(c, "$argon2id$") && is_on_disk(c, "serving with pack"));
    const char *const *secrets =
        WORDS("first secret", "second secret", "wrong secret", "misplaced secret", guest->token);
    for (size_t i = 0; i < UM_COUNT_OF(replies); i++)
        secrets = cluster_join(
            c, secrets, WORDS(field(c, replies[i], "token"), field(c, replies[i], "refreshToken")));
    for (; *secrets; secrets++)
        assert_false(is_on_disk(c, *secrets));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(an_account_is_registered_once_and_needs_its_password),
        cluster_test(an_account_of_a_later_format_is_left_alone),
        cluster_test(a_late_retry_succeeds_with_the_token_that_it_revoked),
        cluster_test(any_visible_id_will_do_and_none_reaches_a_key_name),
        cluster_test(a_guest_who_registers_keeps_their_progress),
        cluster_test(an_email_address_is_never_the_public_name),
        cluster_test(a_used_refresh_token_ends_its_own_session_only),
        cluster_test(an_altered_refresh_token_is_refused_and_ends_nothing),
        cluster_test(the_stalest_session_makes_way_for_one_too_many),
        cluster_test(both_tokens_expire_when_the_settings_say),
        cluster_test(a_retry_with_its_request_id_succeeds_again),
        cluster_test(a_new_password_ends_every_other_session),
        cluster_test(a_banned_account_gets_no_token_until_the_ban_is_lifted),
        cluster_test(voided_tokens_are_refused_by_every_gateway),
        cluster_test(a_ban_holds_on_every_gateway_for_guests_and_accounts),
        cluster_test(guessing_is_throttled_unless_rate_limits_are_off),
        cluster_test(no_password_or_token_reaches_a_log_or_the_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
