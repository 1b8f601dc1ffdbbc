// Whole games through `umpire up`, touching every worker.
#include "support/play.h"

static void a_runner_game_and_a_defense_game_are_played_through(cluster *c) {
    cluster_up(c, WORDS("--content", QUICK_PACK));
    play_both_games(c);
}

static void the_default_pack_serves_every_game(cluster *c) {
    cluster_up(c, NULL);
    gamer *ann = gamer_new(c, 0);
    assert_matches(gamer_call(ann, HANDLER_GAME_START, "{}"),
                   "{\"game\":\"runner\",\"stage\":1000}");
    assert_success(gamer_call(ann, HANDLER_GAME_START, "{\"game\":\"defense\"}"));
    assert_matches(gamer_call(ann, HANDLER_GET_WAVE, "{}"),
                   "{\"status\":\"success\",\"kills\":[]}");
    assert_matches(
        gamer_call(ann, HANDLER_FIND_PATH, "{\"map\":\"city\",\"start\":[0,0],\"goal\":[0,0]}"),
        "{\"path\":[[0,0]],\"length\":0}");
}

static void a_run_keeps_its_pack_when_the_cluster_restarts_with_another(cluster *c) {
    subprocess *up = cluster_up(c, WORDS("--content", QUICK_PACK));
    gamer *ann = gamer_new(c, 0);
    assert_success(gamer_call(ann, HANDLER_GAME_START, "{\"game\":\"defense\"}"));
    assert_int_equal(subprocess_stop(up), 0);

    const char *pack = cluster_copy_pack(c, QUICK_PACK);
    cluster_write_file(c, "pack/defense/tower.json",
                       "[{\"id\":1,\"starter\":true,\"cost\":333,\"damage\":10,\"range\":2,"
                       "\"cooldownSeconds\":1}]");
    cluster_up(c, WORDS("--content", pack));
    assert_matches(gamer_call(ann, HANDLER_PURCHASE_TOWER, "{\"type\":1,\"x\":0,\"y\":0}"),
                   "{\"gold\":900}");
    assert_success(gamer_call(ann, HANDLER_GAME_START, "{\"game\":\"defense\"}"));
    assert_matches(gamer_call(ann, HANDLER_PURCHASE_TOWER, "{\"type\":1,\"x\":0,\"y\":0}"),
                   "{\"gold\":667}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(a_runner_game_and_a_defense_game_are_played_through),
        cluster_test(the_default_pack_serves_every_game),
        cluster_test(a_run_keeps_its_pack_when_the_cluster_restarts_with_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
