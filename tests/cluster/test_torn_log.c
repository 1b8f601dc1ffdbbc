// Redis dies in the middle of a write to its log, and `umpire up` comes back with nobody's help.
#include "store/store.h"
#include "support/gamer.h"
#include "support/redis_log.h"

#include <signal.h>

enum { START_GOLD = 1000000000, TOWER_PRICE = 100, CUT_AFTER_BYTES = 9 };

static const um_value *ask_private_redis(cluster *c, const char *command) {
    um_problem why;
    const char *url = cluster_must_run(c, WAIT_PATIENCE_MS, WORDS("cat", "data/redis.url")).data;
    store *redis = store_new(url, &why);
    assert_non_null(redis);
    const um_value *reply = store_command(redis, c->memory, command);
    store_destroy(&redis);
    assert_non_null(reply);
    return reply;
}

static pid_t private_redis_pid(cluster *c) {
    pid_t pid = (pid_t)cluster_info_number(c, ask_private_redis(c, "INFO server"), "process_id");
    assert_true(pid > 1);
    return pid;
}

static void buy_tower_number(gamer *ann, int number) {
    assert_matches(gamer_call(ann, HANDLER_PURCHASE_TOWER, "{\"type\":1,\"x\":%d,\"y\":0}", number),
                   "{\"status\":\"success\",\"gold\":%d}", START_GOLD - number * TOWER_PRICE);
}

static gamer *start_with_a_tower(cluster *c) {
    gamer *ann = gamer_new(c, 0);
    assert_success(gamer_call(ann, HANDLER_GAME_START, "{\"game\":\"defense\"}"));
    buy_tower_number(ann, 1);
    return ann;
}

// Redis alone comes back from a transaction cut inside its second command, but with the first still
// in the log, where the next restart finds and applies it.
static void umpire_up_restarts_a_redis_whose_log_is_torn(cluster *c) {
    cluster_up(c, WORDS("--content", BENCH_PACK));
    gamer *ann = start_with_a_tower(c);
    const redis_log_tear tears[] = {TEAR_IN_TRANSACTION, TEAR_IN_COMMAND};
    for (int i = 0; i < (int)(sizeof tears / sizeof *tears); i++) {
        pid_t redis = private_redis_pid(c);
        assert_int_equal(kill(redis, SIGSTOP), 0);
        redis_log_tear_end(c, cluster_text(c, "%s/data", c->folder), tears[i], CUT_AFTER_BYTES);
        assert_int_equal(kill(redis, SIGKILL), 0);
        buy_tower_number(ann, i + 2);
        assert_matches(ask_private_redis(c, "EXISTS " REDIS_LOG_TORN_KEY), "0");
    }
}

static void umpire_up_starts_on_a_log_that_ends_in_half_a_transaction_and_zeros(cluster *c) {
    subprocess *up = cluster_up(c, WORDS("--content", BENCH_PACK));
    gamer *ann = start_with_a_tower(c);
    assert_int_equal(subprocess_stop(up), 0);
    redis_log_tear_end(c, cluster_text(c, "%s/data", c->folder), TEAR_IN_TRANSACTION, 0);
    const char *log = redis_log_path(c, cluster_text(c, "%s/data", c->folder));
    cluster_must_run(c, WAIT_PATIENCE_MS, WORDS("truncate", "--size=+4096", log));
    cluster_must_run(c, WAIT_PATIENCE_MS, WORDS("cp", log, "before"));
    cluster_up(c, WORDS("--content", BENCH_PACK));
    // All that was cut off is kept.
    size_t cut_bytes = redis_log_torn_write(TEAR_IN_TRANSACTION, 0).size + 4096;
    const char *compare = cluster_text(c, "tail -c %zu before | cmp - data/torn-*.aof", cut_bytes);
    cluster_must_run(c, WAIT_PATIENCE_MS, WORDS("sh", "-c", compare));
    buy_tower_number(ann, 2);
    assert_matches(ask_private_redis(c, "EXISTS " REDIS_LOG_TORN_KEY), "0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(umpire_up_restarts_a_redis_whose_log_is_torn),
        cluster_test(umpire_up_starts_on_a_log_that_ends_in_half_a_transaction_and_zeros),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
