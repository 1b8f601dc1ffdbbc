// What a cluster says and does about a Redis that cannot keep its guarantees.
#include "store/health.h"
#include "support/cluster.h"
#include "support/fleet.h"
#include "support/gamer.h"

static const um_value *warnings(cluster *c) {
    return um_get(um_get(cluster_status(c, 0), "redis"), "warnings");
}

static um_text status_text(cluster *c) {
    const char *port = cluster_text(c, "%d", c->gateways[0].zmq_port);
    return cluster_must_run(c, WAIT_PATIENCE_MS,
                            WORDS(PROGRAM("umpire"), "status", "--zmq-port", port));
}

// Of a port that is ours and that nothing listens on.
static void make_replica(cluster *c) {
    cluster_redis(c, "REPLICAOF 127.0.0.1 %lld", (long long)cluster_free_port(c));
}

static void warnings_come_and_go_in_the_log_and_in_status(cluster *c) {
    cluster_start_redis(c);
    fleet_start_umpire(c, cluster_text(c, "%s?durability=none", c->redis_url),
                       (cluster_plan){.workers = WORDS("boards")});
    assert_matches(cluster_status(c, 0), "{\"redis\":{\"checked\":true,\"warnings\":[]}}");
    assert_contains(status_text(c), "warnings 0\n");

    cluster_redis(c, "CONFIG SET maxmemory 1gb maxmemory-policy allkeys-lru appendonly no");
    wait_until(um_count(warnings(c)) == 2);
    assert_matches(warnings(c), "[{\"code\":\"eviction\"},{\"code\":\"no_log\"}]");
    um_text text = status_text(c);
    assert_contains(text, "warning  Redis evicts keys (maxmemory-policy allkeys-lru).\n");
    assert_contains(text, "a retried one applied twice.\n");
    assert_contains(text, "Set maxmemory-policy noeviction.\n");

    cluster_redis(c, "CONFIG SET maxmemory-policy noeviction");
    wait_until(um_count(warnings(c)) == 1);
    um_text log = subprocess_errors(c->gateways[0].process);
    assert_contains(log, "no longer so: Redis evicts keys");
    assert_contains(log, "Redis keeps no log (appendonly no). Acknowledged changes are lost");
    assert_null(strstr(strstr(log.data, "keeps no log") + 1, "keeps no log"));
}

static void assert_all_refuse(cluster *c, const char *url, const char *reason) {
    const char *redis = cluster_text(c, "--redis=%s", url);
    const char *const *options = cluster_join(c, cluster_harmless_options(c), WORDS(redis));
    cluster_must_fail(c, cluster_join(c, WORDS(PROGRAM("umpire"), "up"), options), 1, reason);
    cluster_must_fail(c, cluster_join(c, WORDS(PROGRAM("umpire-gateway")), options), 1, reason);
    const char *nowhere = cluster_text(c, "--gateway=127.0.0.1:%d", cluster_free_port(c));
    cluster_must_fail(c, WORDS(PROGRAM("umpire-wallet"), redis, nowhere), 1, reason);
}

static void a_redis_that_would_lose_changes_is_refused_unless_that_is_accepted(cluster *c) {
    cluster_start_redis(c);
    cluster_redis(c, "CONFIG SET appendonly no appendfsync everysec");
    assert_all_refuse(c, c->redis_url, "Run CONFIG SET appendonly yes appendfsync always, and");
    cluster_write_file(c, "erased", "0b7e1c9a-5d0e-4c53-9a41-6f2f1f6f7a10\n");
    cluster_must_fail(
        c, WORDS(PROGRAM("umpire"), "erasures", "apply", "erased", "--redis", c->redis_url), 1,
        "SET appendonly yes");
    assert_int_equal(um_int(cluster_redis(c, "DBSIZE"), -1), 0);
    cluster_up(c, WORDS("--redis", cluster_text(c, "%s?durability=none", c->redis_url)));
    assert_matches(warnings(c), "[{\"code\":\"no_log\"}]");
}

static void a_statement_accepts_only_what_it_names(cluster *c) {
    static const struct {
        const char *settings, *options, *remedy;
    } cases[] = {
        {"appendfsync everysec", "", "SET appendfsync always,"},
        {"appendfsync everysec", "?fsync=everysec", NULL},
        {"appendfsync no", "?fsync=everysec", "SET appendfsync always,"},
        {"appendfsync no", "?fsync=no", NULL},
        {"appendfsync always no-appendfsync-on-rewrite yes", "",
         "SET no-appendfsync-on-rewrite no"},
        {"appendonly no", "?fsync=no", "SET appendonly yes,"},
        {"maxmemory-policy volatile-lru", "?durability=provider", NULL},
        {"maxmemory 1gb", "?durability=provider", "it evicts keys"},
        {"maxmemory 1gb", "", " maxmemory-policy noeviction,"},
        {"maxmemory 1gb", "?durability=none", NULL},
    };
    cluster_start_redis(c);
    for (size_t i = 0; i < UM_COUNT_OF(cases); i++) {
        cluster_redis(c, cluster_text(c, "CONFIG SET %s", cases[i].settings));
        store *redis = fleet_store(cluster_text(c, "%s%s", c->redis_url, cases[i].options));
        store_require_durability(redis);
        assert_int_equal(!store_command(redis, c->memory, "INCR n"), cases[i].remedy != NULL);
        if (cases[i].remedy)
            assert_contains(um_text_of(store_last_problem(redis)), cases[i].remedy);
        store_destroy(&redis);
    }
    assert_true(um_is(cluster_redis(c, "GET n"), "4"));
}

static void no_change_is_acknowledged_once_redis_has_turned_unsafe(cluster *c) {
    cluster_start(c, (cluster_plan){.workers = WORDS("account", "wallet")});
    gamer *ann = gamer_new(c, 0);
    store *redis = fleet_store(c->redis_url);
    store_require_durability(redis);
    assert_non_null(store_command(redis, c->memory, "INCR n"));
    cluster_redis(c, "CONFIG SET appendfsync no");
    assert_null(store_command(redis, c->memory, "INCR n"));
    assert_int_equal(store_last_failure(redis), STORE_UNSURE);
    assert_null(store_command(redis, c->memory, "INCR n"));
    assert_int_equal(store_last_failure(redis), STORE_UNSAFE);
    store_destroy(&redis);

    const char *save = "{\"slot\":\"a\",\"version\":0,\"data\":{}}";
    gamer_send(ann, "once", HANDLER_PUT_SAVE, "%s", save);
    const um_value *code = um_get(gamer_receive(ann), "code");
    assert_true(um_is(code, "unavailable") || um_is(code, "timeout"));
    assert_contains(subprocess_errors(cluster_worker(c, "wallet", 0)), "SET appendfsync always");
    cluster_redis(c, "CONFIG SET appendfsync always");
    cluster_await_ready(c);
    gamer_send(ann, "once", HANDLER_PUT_SAVE, "%s", save);
    assert_success(gamer_receive(ann));
}

static void a_log_that_is_turned_on_counts_once_it_is_written(cluster *c) {
    cluster_start_redis(c);
    cluster_redis(c, "SET n 1");
    cluster_redis(c, "CONFIG SET appendonly no");
    store *redis = fleet_store(c->redis_url);
    store_require_durability(redis);
    assert_null(store_command(redis, c->memory, "INCR n"));
    cluster_redis(c, "CONFIG SET rdb-key-save-delay 60000000");
    cluster_redis(c, "CONFIG SET appendonly yes");
    assert_null(store_command(redis, c->memory, "INCR n"));
    assert_contains(um_text_of(store_last_problem(redis)), "its new log");
    cluster_redis(c, "CONFIG SET rdb-key-save-delay 0 appendonly no");
    cluster_redis(c, "CONFIG SET appendonly yes");
    wait_until(store_command(redis, c->memory, "INCR n"));
    subprocess_kill(c->redis);
    subprocess_start(c->redis);
    wait_until(um_is(store_command(redis, c->memory, "GET n"), "2"));
    store_destroy(&redis);
}

static void up_has_warned_of_a_lazy_log_by_the_time_it_is_ready(cluster *c) {
    subprocess *up = cluster_up(c, WORDS("--fsync", "everysec"));
    assert_contains(subprocess_errors(up), "Redis syncs its log lazily (appendfsync everysec)");
    assert_matches(warnings(c), "[{\"code\":\"lazy_log\"}]");
}

static void a_managed_redis_serves_without_a_warning_once_it_is_vouched_for(cluster *c) {
    cluster_start_redis(c);
    cluster_redis(c, "CONFIG SET appendonly no");
    cluster_redis(c, "ACL SETUSER default -config");
    assert_all_refuse(c, c->redis_url, "durability=provider");
    for (size_t i = 0; i < c->process_count; i++)
        assert_null(strstr(subprocess_errors(c->processes[i]).data, "CONFIG SET"));
    cluster_up(c, WORDS("--redis", cluster_text(c, "%s?durability=provider", c->redis_url)));
    assert_matches(cluster_status(c, 0), "{\"redis\":{\"checked\":true,\"warnings\":[]}}");
}

static void a_replica_that_cannot_take_the_pack_is_explained(cluster *c) {
    cluster_start_redis(c);
    make_replica(c);
    subprocess *seed = cluster_run(
        c, WAIT_PATIENCE_MS,
        WORDS(PROGRAM("umpire"), "content", "seed", "--redis", c->redis_url, "--wait-seconds=1"));
    assert_int_equal(seed->status, 1);
    assert_contains(subprocess_errors(seed), "Redis is a replica. ");
    assert_contains(subprocess_errors(seed), "READONLY");
}

static int64_t an_hour_fast_ms(void) {
    return clock_wall_ms() + INT64_C(3600) * 1000;
}

static void skew_is_measured_against_the_real_servers_clock(cluster *c) {
    cluster_start_redis(c);
    store *redis = fleet_store(c->redis_url);
    health seen;
    assert_true(health_check(redis, c->memory, an_hour_fast_ms, &seen));
    assert_contains(um_text_of(seen.problems[HEALTH_CLOCK_SKEW]), " s behind the gateway's");
    subprocess_kill(c->redis);
    assert_false(health_check(redis, c->memory, clock_wall_ms, &seen));
    store_destroy(&redis);
}

static void the_store_connects_again_after_readonly(cluster *c) {
    cluster_start_redis(c);
    store *redis = fleet_store(c->redis_url);
    int64_t first = um_int(store_command(redis, c->memory, "CLIENT ID"), 0);
    make_replica(c);
    store_request requests[] = {{.command = "DEL"}, {.command = "PING"}};
    store_arguments_add(&requests[0].arguments, um_text_of("key"));
    assert_false(store_pipeline(redis, c->memory, requests, 2));
    store_arguments_fini(&requests[0].arguments);
    assert_int_equal(store_last_failure(redis), STORE_UNREACHABLE);
    assert_non_null(requests[1].reply);
    int64_t second = um_int(store_command(redis, c->memory, "CLIENT ID"), 0);
    assert_true(second > first);
    assert_int_equal(um_int(store_command(redis, c->memory, "CLIENT ID"), 0), second);
    store_destroy(&redis);
}

static void a_wrong_or_missing_password_is_a_failure_of_its_own(cluster *c) {
    cluster_start_redis(c);
    cluster_redis(c, "CONFIG SET requirepass right");
    const char *urls[] = {c->redis_url,
                          cluster_text(c, "redis://:wrong@%s", c->redis_url + strlen("redis://"))};
    for (size_t i = 0; i < 2; i++) {
        store *redis = fleet_store(urls[i]);
        assert_null(store_command(redis, c->memory, "PING"));
        assert_int_equal(store_last_failure(redis), STORE_DENIED);
        store_destroy(&redis);
        subprocess *seed = cluster_run(
            c, WAIT_PATIENCE_MS,
            WORDS(PROGRAM("umpire"), "content", "seed", "--redis", urls[i], "--wait-seconds=600"));
        assert_int_equal(seed->status, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(warnings_come_and_go_in_the_log_and_in_status),
        cluster_test(up_has_warned_of_a_lazy_log_by_the_time_it_is_ready),
        cluster_test(a_redis_that_would_lose_changes_is_refused_unless_that_is_accepted),
        cluster_test(a_statement_accepts_only_what_it_names),
        cluster_test(no_change_is_acknowledged_once_redis_has_turned_unsafe),
        cluster_test(a_log_that_is_turned_on_counts_once_it_is_written),
        cluster_test(a_managed_redis_serves_without_a_warning_once_it_is_vouched_for),
        cluster_test(a_replica_that_cannot_take_the_pack_is_explained),
        cluster_test(skew_is_measured_against_the_real_servers_clock),
        cluster_test(the_store_connects_again_after_readonly),
        cluster_test(a_wrong_or_missing_password_is_a_failure_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
