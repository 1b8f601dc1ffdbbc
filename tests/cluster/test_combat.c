// Client combat through `umpire up`, by the contract's ids, which its pack sends to its handlers.
#include "support/gamer.h"

#define FREE_TOWER "{\"id\":1,\"x\":10.5,\"y\":20.25}"

static void a_page_plays_a_stage_by_the_contracts_ids_and_is_ranked(cluster *c) {
    const char *pack = cluster_copy_pack(c, SOURCE_DIR "/deploy/content/client-combat");
    cluster_write_file(c, "pack/rules.json",
                       "{\"startingGold\":600,\"baseHp\":9,\"freeTowers\":1,"
                       "\"monsterSpawnInterval\":10}");
    cluster_up(c, WORDS("--content", pack));
    gamer *ann = gamer_new(c, 0);
    assert_matches(gamer_call(ann, HANDLER_GAME_START, "{\"timeStamp\":1}"),
                   "{\"status\":\"success\",\"handlerId\":2}");
    assert_matches(um_at(gamer_await_push(ann, "allTowersData"), 0), "{\"id\":1,\"cost\":200}");
    assert_matches(gamer_await_push(ann, "gameStart"), "{\"userGold\":600,\"stage\":1}");
    assert_matches(gamer_call(ann, HANDLER_INIT_TOWER, "{\"towerInven\":[" FREE_TOWER "]}"),
                   "{\"inventory\":[" FREE_TOWER "]}");

    assert_success(gamer_call(ann, HANDLER_PURCHASE_TOWER,
                              "{\"towerInven\":[" FREE_TOWER ",{\"id\":1,\"x\":1,\"y\":2}]}"));
    assert_matches(gamer_await_push(ann, "getGold"), "{\"gold\":-200}");
    assert_matches(gamer_call(ann, HANDLER_UPGRADE_TOWER,
                              "{\"towerInven\":[" FREE_TOWER ",{\"id\":2,\"x\":1,\"y\":2}]}"),
                   "{\"gold\":150}");
    assert_matches(gamer_call(ann, HANDLER_SELL_TOWER, "{\"towerInven\":[" FREE_TOWER "]}"),
                   "{\"gold\":420}");
    wait_until(um_get(gamer_call(ann, HANDLER_KILL_MONSTER, "{\"spawnId\":6}"), "reward"));
    assert_success(gamer_call(ann, HANDLER_MOVE_STAGE, "{\"currentStage\":1,\"targetStage\":2}"));
    assert_matches(gamer_await_push(ann, "moveStage"), "{\"targetStage\":2}");

    gamer *back = gamer_reconnect(ann, 0);
    assert_success(gamer_call(back, HANDLER_GAME_START, "{\"timeStamp\":2}"));
    assert_matches(gamer_run(back), "{\"combat\":\"client\",\"stage\":2,\"gold\":440}");
    assert_refused(gamer_call(back, HANDLER_COMBAT_END, "{}"), "handler_not_found");
    assert_matches(gamer_call(back, HANDLER_GAME_END, "{}"), "{\"score\":1,\"savedGold\":20}");
    wait_until(gamer_int(gamer_call(back, HANDLER_GET_LEADERBOARD, "{}"), "total") == 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(a_page_plays_a_stage_by_the_contracts_ids_and_is_ranked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
