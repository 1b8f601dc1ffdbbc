// A real Redis that is over its maxmemory: what must go on working, what must not, and that what
// works does not make it grow. And the limit that `umpire redis` gives it.
#include "auth/personal.h"
#include "auth/revocations.h"
#include "store/keys.h"
#include "support/gamer.h"
#include "support/operator.h"

#include <unistd.h>

#define ANN "{\"userId\":\"ann\",\"password\":\"ann's password\"}"
#define BOB "{\"userId\":\"bob\",\"password\":\"bob's password\"}"
#define SAVE "{\"slot\":\"a\",\"data\":{\"level\":1},\"version\":0}"

static const char *text_in(cluster *c, const um_value *reply, const char *field) {
    assert_success(reply);
    return um_arena_copy(c->memory, um_string(um_get(reply, field))).data;
}

static const um_value *sign_in(gamer *player, int handler, const char *payload) {
    const um_value *session = gamer_call(player, handler, "%s", payload);
    player->token = text_in(player->cluster, session, "token");
    player->uuid = text_in(player->cluster, session, "uuid");
    return session;
}

// Once, since a careful client would go on trying.
static void assert_full(gamer *player, int handler, const char *payload) {
    gamer_send(player, "once", handler, "%s", payload);
    assert_matches(gamer_receive(player),
                   "{\"code\":\"unavailable\",\"message\":\"The store is full\"}");
}

static void fill(cluster *c) {
    cluster_redis(c, "SETRANGE ballast 8000000 x");
    cluster_redis(c, "CONFIG SET maxmemory 6mb");
}

static void check_sign_in(cluster *c) {
    gamer *ann = gamer_new(c, 0);
    const um_value *session = sign_in(ann, HANDLER_LOGIN, ANN);
    const char *token =
        cluster_text(c, "{\"refreshToken\":\"%s\"}", text_in(c, session, "refreshToken"));
    sign_in(ann, HANDLER_REFRESH, token);
    assert_success(gamer_call(ann, HANDLER_GET_WALLET, "{}"));
    assert_success(gamer_call(ann, HANDLER_LOGOUT, "{}"));
    wait_until(um_is(um_get(gamer_call(gamer_reconnect(ann, 0), HANDLER_GET_WALLET, "{}"), "code"),
                     "token_revoked"));
}

static void sign_in_reads_bans_and_erasure_work_and_add_little(cluster *c) {
    cluster_start(c, (cluster_plan){.workers = WORDS("account", "wallet", "boards")});
    gamer *bob = gamer_new(c, 0);
    sign_in(gamer_new(c, 0), HANDLER_REGISTER, ANN);
    sign_in(bob, HANDLER_REGISTER, BOB);
    assert_success(gamer_call(bob, HANDLER_PUT_SAVE, SAVE));
    fill(c);

    // Everything starts again on it, with a pack that it has not seen.
    for (size_t i = 0; i < c->process_count; i++) {
        if (c->processes[i] != c->redis && subprocess_is_running(c->processes[i])) {
            subprocess_stop(c->processes[i]);
            subprocess_start(c->processes[i]);
        }
    }
    cluster_seed(c, QUICK_PACK);
    cluster_await_ready(c);
    assert_matches(
        cluster_status(c, 0),
        "{\"redis\":{\"maxBytes\":6291456,\"warnings\":[{\"problem\":\"Redis is full\"}]}}");
    bob = gamer_reconnect(bob, 0);
    assert_matches(gamer_call(bob, HANDLER_GET_SAVE, "{\"slot\":\"a\"}"),
                   "{\"data\":{\"level\":1}}");
    assert_success(gamer_call(gamer_new(c, 0), HANDLER_GET_WALLET, "{}"));
    assert_success(gamer_call(bob, HANDLER_GET_LEADERBOARD, "{\"board\":\"any\"}"));
    assert_full(gamer_new(c, 0), HANDLER_PUT_SAVE, SAVE);
    assert_full(gamer_new(c, 0), HANDLER_REGISTER,
                "{\"userId\":\"cy\",\"password\":\"cy's password\"}");

    for (int i = 0; i < 2; i++)
        check_sign_in(c);
    assert_int_equal(um_int(cluster_redis(c, "XLEN " KEY_REVOCATIONS), 0), 1);

    operator_must(c, WORDS("ban", bob->uuid));
    assert_refused(gamer_call(gamer_new(c, 0), HANDLER_LOGIN, BOB), "banned");
    operator_must(c, WORDS("unban", bob->uuid));
    assert_contains(operator_must(c, WORDS("player", "export", bob->uuid)), "um:saves");
    operator_must(c, WORDS("audit"));
    operator_must(c, WORDS("backup", "saved"));
    um_problem why;
    store *redis = store_new(c->redis_url, &why);
    assert_true(personal_erase(redis, gamer_id(bob), &(erasure_tally){0}, &why));
    store_destroy(&redis);
    operator_cannot(c, WORDS("player", "export", bob->uuid), "nothing is stored");
}

static void only_so_many_guests_who_stored_nothing_can_log_out(cluster *c) {
    cluster_start(c, (cluster_plan){.workers = WORDS("account", "wallet")});
    gamer *ann = gamer_new(c, 0);
    assert_success(gamer_call(ann, HANDLER_PUT_SAVE, SAVE));
    // In slices, since the gateway gives up on a Redis that one long script keeps busy.
    enum { SLICE = 2000 };
    for (int last = REVOCATIONS_WHEN_FULL_MAX; last >= 3; last -= SLICE)
        cluster_redis(c, "EVAL %s 1 %s %d %d",
                      "for i = math.max(3, ARGV[1]), ARGV[2] + 0 do "
                      "redis.call('ZADD', KEYS[1], 0, i) end",
                      KEY_LASTING_REVOCATIONS KEY_INDEX, last - SLICE + 1, last);
    fill(c);
    assert_success(gamer_call(gamer_new(c, 0), HANDLER_LOGOUT, "{}"));
    assert_full(gamer_new(c, 0), HANDLER_LOGOUT, "{}");
    assert_success(gamer_call(ann, HANDLER_LOGOUT, "{}"));
}

static int64_t max_bytes(cluster *c) {
    return gamer_int(um_get(cluster_status(c, 0), "redis"), "maxBytes");
}

static void up_limits_its_redis_and_opens_data_that_is_over_the_limit(cluster *c) {
    subprocess *up = cluster_up(c, NULL);
    assert_in_range(max_bytes(c), 1, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 5 * 2);
    gamer *ann = gamer_new(c, 0);
    assert_success(gamer_call(ann, HANDLER_PUT_SAVE, SAVE));
    subprocess_stop(up);

    cluster_up(c, WORDS("--redis-memory", "100kb"));
    assert_int_equal(max_bytes(c), 100 * 1024);
    assert_matches(gamer_call(gamer_reconnect(ann, 0), HANDLER_GET_SAVE, "{\"slot\":\"a\"}"),
                   "{\"data\":{\"level\":1}}");
    const char *const *status = WORDS(PROGRAM("umpire"), "status", cluster_zmq_option(c, 0));
    assert_contains(cluster_must_run(c, WAIT_PATIENCE_MS, status), "warning  Redis is full.");

    const char *const wrong[] = {"lots", "-1", "101%", "0%", "4tb", "99999999999gb"};
    for (size_t i = 0; i < UM_COUNT_OF(wrong); i++) {
        const char *setting = cluster_text(c, "UMPIRE_REDIS_MEMORY=%s", wrong[i]);
        cluster_must_fail(c, WORDS("env", setting, PROGRAM("umpire"), "redis", "--port", "0"), 1,
                          "a share such as 40%");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(sign_in_reads_bans_and_erasure_work_and_add_little),
        cluster_test(only_so_many_guests_who_stored_nothing_can_log_out),
        cluster_test(up_limits_its_redis_and_opens_data_that_is_over_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
