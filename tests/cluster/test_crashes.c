// Processes are killed, frozen and restarted, and nothing that a player did is lost or done twice.
#include "support/traffic.h"

#include <signal.h>

enum { PLAYERS = 32, ROUNDS = 15 };

static void start_with_two_tower_workers(cluster *c) {
    cluster_start(c, (cluster_plan){.content = BENCH_PACK});
    cluster_add_worker(c, "tower-economy");
    cluster_await_ready(c);
}

static int64_t resends(cluster *c) {
    return gamer_int(um_get(cluster_status(c, 0), "gateway"), "resends");
}

static void killing_a_worker_under_load_loses_no_request(cluster *c) {
    start_with_two_tower_workers(c);
    traffic *load = traffic_start(c, PLAYERS);
    // Until a kill has caught a worker with requests in hand, and each worker has had its turn.
    for (size_t kills = 0; kills < 2 || resends(c) == 0; kills++) {
        assert_true(kills < 20);
        subprocess *worker = cluster_worker(c, "tower-economy", kills % 2);
        traffic_run(load, ROUNDS);
        subprocess_kill(worker);
        traffic_run(load, ROUNDS);
        subprocess_start(worker);
        cluster_await_ready(c);
    }
    traffic_finish(load);
}

static void umpire_up_replaces_a_killed_worker_and_loses_no_request(cluster *c) {
    cluster_up(c, WORDS("--content", BENCH_PACK));
    traffic *load = traffic_start(c, PLAYERS);
    pid_t pid = (pid_t)gamer_int(um_at(cluster_workers(c, 0, "tower-economy"), 0), "pid");
    assert_true(pid > 1);
    traffic_run(load, ROUNDS);
    assert_int_equal(kill(pid, SIGKILL), 0);
    traffic_run(load, ROUNDS);
    traffic_finish(load);
    wait_until(um_int(um_get(um_at(cluster_workers(c, 0, "tower-economy"), 0), "pid"), pid) != pid);
}

static void a_frozen_worker_that_wakes_repeats_nothing(cluster *c) {
    start_with_two_tower_workers(c);
    traffic *load = traffic_start(c, PLAYERS);
    traffic_run(load, ROUNDS);
    subprocess *worker = cluster_worker(c, "tower-economy", 0);
    subprocess_freeze(worker);
    traffic_run(load, ROUNDS);
    assert_true(resends(c) > 0);
    subprocess_thaw(worker);
    cluster_await_ready(c);
    traffic_run(load, ROUNDS);
    traffic_finish(load);
}

static void a_worker_that_is_told_to_stop_finishes_its_work_first(cluster *c) {
    start_with_two_tower_workers(c);
    traffic *load = traffic_start(c, PLAYERS);
    traffic_run(load, ROUNDS);
    subprocess *worker = cluster_worker(c, "tower-economy", 0);
    subprocess_ask_to_stop(worker);
    traffic_run(load, ROUNDS);
    assert_int_equal(subprocess_wait(worker, WAIT_PATIENCE_MS), 0);
    traffic_finish(load);
}

static const um_value *buy_once(gamer *ann) {
    return gamer_call_request(ann, "{\"handlerId\":%d,\"requestId\":\"buy\",\"payload\":%s}",
                              HANDLER_PURCHASE_TOWER, "{\"type\":1,\"x\":3,\"y\":2}");
}

typedef struct {
    gamer *player;
    const um_value *purchase, *run;
} saved_game;

static saved_game play_a_little(cluster *c) {
    gamer *ann = gamer_new(c, 0);
    assert_success(gamer_call(ann, HANDLER_GAME_START, "{\"game\":\"defense\"}"));
    assert_success(gamer_call(ann, HANDLER_PURCHASE_TOWER, "{\"type\":1,\"x\":7,\"y\":1}"));
    const um_value *purchase = buy_once(ann);
    assert_matches(purchase, "{\"status\":\"success\",\"gold\":999999800}");
    return (saved_game){ann, purchase, gamer_run(ann)};
}

// The token, the run and the receipt all have to survive.
static void assert_as_it_was(saved_game saved) {
    gamer *ann = gamer_reconnect(saved.player, 0);
    const um_value *run = gamer_run(ann);
    assert_matches(run, "{\"gold\":999999800,\"towers\":[{\"x\":7,\"y\":1},{\"x\":3,\"y\":2}]}");
    assert_same(run, saved.run);
    assert_same(buy_once(ann), saved.purchase);
}

static void the_run_is_as_it_was_after_stopping_and_starting_the_cluster(cluster *c) {
    subprocess *up = cluster_up(c, WORDS("--content", BENCH_PACK));
    saved_game saved = play_a_little(c);
    assert_int_equal(subprocess_stop(up), 0);
    cluster_up(c, WORDS("--content", BENCH_PACK));
    assert_as_it_was(saved);
}

static void the_run_is_as_it_was_after_every_process_is_killed(cluster *c) {
    cluster_start(c, (cluster_plan){.content = BENCH_PACK});
    saved_game saved = play_a_little(c);
    bool was_serving[CLUSTER_ITEMS_MAX] = {0};
    for (size_t i = 0; i < c->process_count; i++) {
        was_serving[i] = c->processes[i]->should_serve;
        subprocess_kill(c->processes[i]);
    }
    for (size_t i = 0; i < c->process_count; i++) {
        if (was_serving[i])
            subprocess_start(c->processes[i]);
    }
    cluster_await_ready(c);
    assert_as_it_was(saved);
}

static void workers_go_on_after_redis_and_the_gateway_restart(cluster *c) {
    cluster_start(c, (cluster_plan){.content = BENCH_PACK});
    saved_game saved = play_a_little(c);
    subprocess_kill(c->redis);
    subprocess_start(c->redis);
    assert_success(gamer_call(saved.player, HANDLER_GET_STATE, "{}"));
    subprocess_kill(c->gateways[0].process);
    subprocess_start(c->gateways[0].process);
    cluster_await_ready(c);
    assert_as_it_was(saved);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(killing_a_worker_under_load_loses_no_request),
        cluster_test(umpire_up_replaces_a_killed_worker_and_loses_no_request),
        cluster_test(a_frozen_worker_that_wakes_repeats_nothing),
        cluster_test(a_worker_that_is_told_to_stop_finishes_its_work_first),
        cluster_test(the_run_is_as_it_was_after_stopping_and_starting_the_cluster),
        cluster_test(the_run_is_as_it_was_after_every_process_is_killed),
        cluster_test(workers_go_on_after_redis_and_the_gateway_restart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
