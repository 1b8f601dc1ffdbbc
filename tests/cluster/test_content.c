// Content changes while players play: `umpire content` against a running cluster.
#include "store/keys.h"
#include "support/traffic.h"

#include <string.h>

enum { PACK_ID_BYTES = 16, PLAYERS = 32, ROUNDS = 10, PUSHES = 10, FILLER_KEYS = 5000 };

static const char *const *content(cluster *c, const char *const *words) {
    const char *const *command = cluster_join(c, WORDS(PROGRAM("umpire"), "content"), words);
    // Under `umpire up` it finds Redis through the data folder.
    return c->redis ? cluster_join(c, command, WORDS("--redis", c->redis_url)) : command;
}

static um_text must(cluster *c, const char *const *words) {
    return cluster_must_run(c, WAIT_PATIENCE_MS, content(c, words));
}

static void assert_fails(cluster *c, const char *const *words, const char *reason) {
    cluster_must_fail(c, content(c, words), 1, reason);
}

static const char *id_in(cluster *c, um_text output) {
    const char *word = strstr(output.data, "pack ");
    assert_non_null(word);
    return cluster_text(c, "%.*s", PACK_ID_BYTES, word + strlen("pack "));
}

// A flat runner, whose only item is worth `points`.
static const char *runner_paying(cluster *c, int points) {
    cluster_write_file(c, "flat/stage.json", "[{\"id\":1,\"scorePerSecond\":0}]");
    cluster_write_file(c, "flat/item_unlock.json", "[{\"stage_id\":1,\"item_id\":1}]");
    cluster_write_file(c, "flat/item.json", cluster_text(c, "[{\"id\":1,\"score\":%d}]", points));
    return cluster_text(c, "%s/flat", c->folder);
}

static const char *push(cluster *c, const char *folder) {
    return id_in(c, must(c, WORDS("push", folder)));
}

static size_t workers_serving(cluster *c, const char *id) {
    const char *line = cluster_text(c, "serving with pack %s", id);
    size_t count = 0;
    for (size_t i = 0; i < c->process_count; i++) {
        const char *log = subprocess_errors(c->processes[i]).data;
        for (; (log = strstr(log, line)); log++)
            count++;
    }
    return count;
}

// For a pack that is current for the first time.
static void await_every_worker(cluster *c, const char *id) {
    size_t workers = um_count(cluster_workers(c, 0, "social")); // which only `up` starts unasked
    for (const char *const *service = cluster_services; *service; service++)
        workers += um_count(cluster_workers(c, 0, *service));
    assert_true(workers > 0);
    wait_until(workers_serving(c, id) == workers);
}

static gamer *start_run(cluster *c) {
    gamer *player = gamer_new(c, 0);
    assert_success(gamer_call(player, HANDLER_GAME_START, "{}"));
    return player;
}

static int64_t pick_up(gamer *player) {
    return gamer_int(gamer_call(player, HANDLER_PICK_UP_ITEM, "{\"itemId\":1}"), "score");
}

static void a_push_reaches_every_worker_and_running_games_keep_their_pack(cluster *c) {
    cluster_start(c, (cluster_plan){.content = runner_paying(c, 5)});
    cluster_add_worker(c, "score");
    cluster_await_ready(c);
    gamer *early = start_run(c);
    const char *checked = id_in(
        c, cluster_must_run(c, WAIT_PATIENCE_MS,
                            WORDS(PROGRAM("umpire"), "content", "check", runner_paying(c, 70))));
    assert_string_equal(push(c, runner_paying(c, 70)), checked);
    await_every_worker(c, checked);
    assert_int_equal(pick_up(start_run(c)), 70);
    assert_int_equal(pick_up(early), 5);
    assert_matches(gamer_call(early, HANDLER_GAME_END, "{\"score\":5}"), "{\"score\":5}");
}

static void a_push_and_an_older_game_survive_a_restart(cluster *c) {
    subprocess *up = cluster_up(c, WORDS("--content", QUICK_PACK));
    await_every_worker(c, push(c, runner_paying(c, 5)));
    gamer *early = start_run(c);
    push(c, runner_paying(c, 70));
    assert_int_equal(subprocess_stop(up), 0);
    cluster_up(c, WORDS("--content", QUICK_PACK));
    assert_int_equal(pick_up(start_run(c)), 70);
    assert_int_equal(pick_up(gamer_reconnect(early, 0)), 5);
}

static void a_bad_pack_changes_nothing(cluster *c) {
    const char *folder = runner_paying(c, 5);
    cluster_start(c, (cluster_plan){.content = folder});
    um_text before = must(c, WORDS("list"));
    assert_fails(c, WORDS("push", runner_paying(c, -1)), "item.json, row 1: \"score\" must be");
    assert_fails(c, WORDS("rollback"), "no earlier pack");
    assert_fails(c, WORDS("rollback", "0123456789abcdef"), "is not stored");
    assert_contains(must(c, WORDS("push", runner_paying(c, 5))), "already current");
    assert_string_equal(must(c, WORDS("list")).data, before.data);
    assert_int_equal(pick_up(start_run(c)), 5);
}

static void each_rollback_goes_further_back_or_to_the_pack_named(cluster *c) {
    cluster_start(c, (cluster_plan){.content = runner_paying(c, 1)});
    const char *second = push(c, runner_paying(c, 2));
    const char *third = push(c, runner_paying(c, 3));
    await_every_worker(c, third);
    assert_string_equal(id_in(c, must(c, WORDS("rollback"))), second);
    const char *first = id_in(c, must(c, WORDS("rollback")));
    wait_until(pick_up(start_run(c)) == 1);
    assert_fails(c, WORDS("rollback"), "no earlier pack");
    must(c, WORDS("rollback", third));
    assert_contains(must(c, WORDS("list")), cluster_text(c, "BYTES\n%s  current", third));
    assert_string_equal(id_in(c, must(c, WORDS("rollback"))), first);
}

static void pruning_drops_only_old_packs_that_no_player_needs(cluster *c) {
    cluster_start(c, (cluster_plan){.content = runner_paying(c, 5)});
    gamer *early = start_run(c);
    const char *unused = push(c, runner_paying(c, 6));
    push(c, runner_paying(c, 7));
    push(c, runner_paying(c, 8));
    // So that the scan takes many steps to find the player.
    cluster_redis(c, "EVAL %s 0 %lld", "for i = 1, ARGV[1] do redis.call('SET', i, i) end return 1",
                  (long long)FILLER_KEYS);
    assert_contains(must(c, WORDS("prune", "--keep-packs", "1")), "0 dropped, 4 kept");

    const char *const *prune = WORDS("prune", "--keep-packs", "2", "--keep-seconds", "0");
    store_key damaged = key_of_player(KEY_RECORD, (player_id){{1}});
    cluster_redis(c, "SET %b %s", damaged.data, damaged.size, "this is no record");
    assert_fails(c, prune, "cannot tell which packs player");
    cluster_redis(c, "DEL %b", damaged.data, damaged.size);

    assert_string_equal(must(c, prune).data,
                        cluster_text(c, "dropped pack %s\n1 dropped, 3 kept\n", unused));
    assert_fails(c, WORDS("rollback", unused), "is not stored");
    // A worker that has started afresh has only Redis to get the old pack from.
    subprocess *score = cluster_worker(c, "score", 0);
    assert_int_equal(subprocess_stop(score), 0);
    subprocess_start(score);
    assert_int_equal(pick_up(early), 5);
}

static void pushes_under_load_fail_no_request(cluster *c) {
    cluster_start(c, (cluster_plan){.content = BENCH_PACK});
    traffic *load = traffic_start(c, PLAYERS);
    const char *folder = cluster_copy_pack(c, BENCH_PACK);
    // More packs than a worker keeps in memory, though the players need the first throughout.
    for (int i = 0; i < PUSHES; i++) {
        cluster_write_file(c, "pack/pack.json", cluster_text(c, "{\"notices\":[%d]}", 200 + i));
        subprocess *pusher = cluster_spawn(c, "push", content(c, WORDS("push", folder)));
        while (subprocess_is_running(pusher))
            traffic_run(load, 1);
        assert_int_equal(subprocess_wait(pusher, WAIT_PATIENCE_MS), 0);
        const char *line = cluster_text(c, "pack %s", id_in(c, subprocess_output(pusher)));
        subprocess *worker = cluster_worker(c, "tower-economy", 0);
        wait_until((traffic_run(load, ROUNDS), strstr(subprocess_errors(worker).data, line)));
        assert_success(gamer_call(gamer_new(c, 0), HANDLER_GAME_START, "{}"));
    }
    traffic_finish(load);
}

static void a_check_shows_how_a_users_table_was_read(cluster *c) {
    const char *pack = cluster_copy_pack(c, QUICK_PACK);
    cluster_must_run(c, WAIT_PATIENCE_MS, WORDS("mkdir", "-p", "pack/custom"));
    cluster_write_file(c, "pack/custom/words.csv", "word,daily\napple,TRUE\npaper,FALSE\n");
    assert_contains(must(c, WORDS("check", pack)),
                    "\"words\": row 1 of 2 is {\"word\":\"apple\",\"daily\":true}\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(a_push_reaches_every_worker_and_running_games_keep_their_pack),
        cluster_test(a_push_and_an_older_game_survive_a_restart),
        cluster_test(a_bad_pack_changes_nothing),
        cluster_test(a_check_shows_how_a_users_table_was_read),
        cluster_test(each_rollback_goes_further_back_or_to_the_pack_named),
        cluster_test(pruning_drops_only_old_packs_that_no_player_needs),
        cluster_test(pushes_under_load_fail_no_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
