// Which pack a cluster starts with, and which workers `umpire up` runs for it.
#include "store/keys.h"
#include "support/gamer.h"
#include "support/operator.h"
#include "support/outsider.h"

#include <string.h>

#define DEFAULT_PACK (SOURCE_DIR "/deploy/content/default")

static const char *make_pack(cluster *c, const char *name) {
    cluster_write_file(c, cluster_text(c, "%s/custom/name.json", name),
                       cluster_text(c, "\"%s\"", name));
    return name;
}

static um_text current(cluster *c) {
    return um_string(cluster_redis(c, "HGET " KEY_CONTENT " current"));
}

// Seeds as `up` does. True if that pack is then current.
static bool seeds(cluster *c, const char *option, const char *folder) {
    um_text before = current(c);
    subprocess *seed = operator_run(c, WORDS("content", "seed", option, folder));
    assert_int_equal(seed->status, 0);
    if (strstr(subprocess_output(seed).data, "seeded pack"))
        return true;
    assert_true(um_text_equal(before, current(c)));
    assert_contains(subprocess_errors(seed),
                    cluster_text(c, "keeping pack %.*s", UM_PRINT(before)));
    return false;
}

static void the_default_pack_replaces_only_a_default(cluster *c) {
    cluster_start_redis(c);
    assert_true(seeds(c, "--default-content", make_pack(c, "first")));
    assert_true(seeds(c, "--default-content", make_pack(c, "second")));
    operator_must(c, WORDS("content", "push", make_pack(c, "pushed")));
    assert_false(seeds(c, "--default-content", "second"));
    assert_false(seeds(c, "--default-content", make_pack(c, "third")));
    assert_true(seeds(c, "--content", "second"));
    assert_true(seeds(c, "--default-content", "third"));

    assert_true(seeds(c, "--content", make_pack(c, "named")));
    assert_false(seeds(c, NULL, NULL));
    operator_must(c, WORDS("content", "push", "pushed"));
    assert_false(seeds(c, "--content", "named"));
    assert_true(seeds(c, "--content", DEFAULT_PACK));
}

static void a_restored_pack_stays(cluster *c) {
    cluster_start(c, (cluster_plan){.content = make_pack(c, "mine"), .workers = WORDS("wallet")});
    operator_must(c, WORDS("backup", "saved"));
    cluster_redis(c, "FLUSHALL");
    operator_must(c, WORDS("restore", "saved"));
    assert_false(seeds(c, NULL, NULL));
}

// Version 0.1.0 noted only which pack it had seeded, whether that was its default or a user's.
static void unmarked_data_is_told_apart_by_the_released_defaults_id(cluster *c) {
    cluster_start_redis(c);
    assert_true(seeds(c, "--content", make_pack(c, "mine")));
    assert_false(seeds(c, NULL, NULL));
    const char *released = "1cd1eb2a9a9d6ff8";
    cluster_redis(c, "HSET " KEY_CONTENT " current %s seeded %s", released, released);
    assert_true(seeds(c, NULL, NULL));
}

static bool is_unknown(gamer *player, int handler) {
    return um_is(um_get(gamer_call(player, handler, "{}"), "code"), "handler_not_found");
}

static bool succeeds(gamer *player, int handler) {
    return um_is(um_get(gamer_call(player, handler, "{}"), "status"), "success");
}

static void the_workers_are_those_of_the_current_pack(cluster *c) {
    subprocess_stop(cluster_up(c, NULL));
    subprocess_stop(cluster_up(c, WORDS("--content", make_pack(c, "mine"))));
    subprocess *up = cluster_up(c, WORDS("--scale", "race=0"));
    assert_contains(subprocess_errors(up), "keeping pack");
    assert_int_equal(um_count(um_get(cluster_status(c, 0), "services")), 5);
    gamer *ann = gamer_new(c, 0);
    assert_true(is_unknown(ann, HANDLER_GET_STATE) && is_unknown(ann, HANDLER_NEW_BOARD));

    cluster_write_file(c, "mine/pack.json", "{\"games\":[\"minesweeper\",\"race\"]}");
    outsider_run(c, "umpire content push mine");
    wait_until(succeeds(ann, HANDLER_NEW_BOARD));
    assert_true(is_unknown(ann, HANDLER_GET_STATE) && is_unknown(ann, HANDLER_RACE));
    outsider_run(c, "umpire scale race=1 score=2 --data data");
    assert_int_equal(um_count(cluster_workers(c, 0, "score")), 2);
    assert_false(is_unknown(ann, HANDLER_RACE));
}

static void workers_scaled_to_none_are_gone_unless_one_runs_by_hand(cluster *c) {
    cluster_up(c, NULL);
    gamer *ann = gamer_new(c, 0);
    cluster_spawn(c, "minesweeper",
                  WORDS(PROGRAM("umpire-minesweeper"), "--gateway", cluster_worker_address(c, 0),
                        "--redis", outsider_run(c, "cat data/redis.url").data));
    wait_until(um_count(cluster_workers(c, 0, "minesweeper")) == 2);
    outsider_run(c, "umpire scale minesweeper=0 stage-validator=0 score=0 --data data");
    wait_until(is_unknown(ann, HANDLER_GET_STATE));
    for (int handler = 11; handler <= 14; handler++)
        wait_until(is_unknown(ann, handler));
    assert_true(succeeds(ann, HANDLER_NEW_BOARD));
    assert_matches(cluster_status(c, 0), "{\"ready\":true}");

    outsider_run(c, "umpire scale stage-validator=1 score=1 --data data");
    assert_true(succeeds(ann, HANDLER_GET_STATE));
}

static void workers_may_join_by_the_socket_in_the_data_folder(cluster *c) {
    subprocess *up = cluster_up(c, NULL);
    const char *path = cluster_text(c, "%s/data/gateway1.sock", c->folder);
    subprocess *wallet = cluster_spawn(c, "wallet",
                                       WORDS(PROGRAM("umpire-wallet"), "--gateway", path, "--redis",
                                             outsider_run(c, "cat data/redis.url").data));
    wait_until(um_count(cluster_workers(c, 0, "wallet")) == 2);
    subprocess_stop(wallet);
    subprocess_stop(up);
    outsider_run(c, "test ! -e data/gateway1.sock");
}

static void a_data_folder_may_have_any_name(cluster *c) {
    const char *pack = make_pack(c, "mine");
    subprocess_stop(cluster_up(c, WORDS("--content", pack, "--data", "my data")));
    subprocess_stop(cluster_up(c, WORDS("--content", pack, "--data", "my[old]*data")));
    cluster_up(c, WORDS("--content", pack, "--data", "my,data"));
    assert_matches(cluster_status(c, 0), "{\"ready\":true}");
}

static void assert_gateway_refuses(cluster *c, const char *const *options, int status,
                                   const char *reason) {
    const char *const *command =
        cluster_join(c, WORDS(PROGRAM("umpire-gateway")), cluster_harmless_options(c));
    cluster_must_fail(c, cluster_join(c, command, options), status, reason);
}

static void a_worker_socket_replaces_no_file_and_gets_round_no_key(cluster *c) {
    const char *file = cluster_write_file(c, "mine", "kept");
    assert_gateway_refuses(c, WORDS("--worker-socket", file), 1, "is not a socket");
    assert_string_equal(outsider_run(c, "cat mine").data, "kept");
    assert_gateway_refuses(c, WORDS("--worker-socket=@open"), 2, "absolute path");
    assert_gateway_refuses(c, WORDS("--worker-socket", file, "--worker-keys=keys"), 2,
                           "cannot go with --worker-keys");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(the_default_pack_replaces_only_a_default),
        cluster_test(a_restored_pack_stays),
        cluster_test(unmarked_data_is_told_apart_by_the_released_defaults_id),
        cluster_test(the_workers_are_those_of_the_current_pack),
        cluster_test(workers_scaled_to_none_are_gone_unless_one_runs_by_hand),
        cluster_test(workers_may_join_by_the_socket_in_the_data_folder),
        cluster_test(a_data_folder_may_have_any_name),
        cluster_test(a_worker_socket_replaces_no_file_and_gets_round_no_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
