#include "support/play.h"

#include <inttypes.h>
#include <string.h>

static bool has_moved(gamer *player, int from) {
    return client_is_success(gamer_call(
        player, HANDLER_MOVE_STAGE, "{\"currentStage\":%d,\"targetStage\":%d}", from, from + 1));
}

// A score is ranked just after the reply to gameEnd, so this is waited for.
static bool is_ranked(gamer *player, const char *board, int64_t score) {
    const um_value *entries =
        um_get(gamer_call(player, HANDLER_GET_LEADERBOARD, "{\"board\":\"%s\"}", board), "entries");
    for (size_t i = 0; i < um_count(entries); i++) {
        if (um_is(um_get(um_at(entries, i), "uuid"), player->uuid))
            return gamer_int(um_at(entries, i), "score") == score;
    }
    return false;
}

void play_runner(gamer *player) {
    assert_matches(gamer_call(player, HANDLER_GAME_START, "{\"game\":\"runner\"}"),
                   "{\"status\":\"success\",\"stage\":1000,\"score\":0}");
    assert_success(gamer_call(player, HANDLER_PICK_UP_ITEM, "{\"itemId\":1}"));
    wait_until(has_moved(player, 1000));
    assert_success(gamer_call(player, HANDLER_PICK_UP_ITEM, "{\"itemId\":2}"));
    wait_until(has_moved(player, 1001));
    wait_until(gamer_int(gamer_run(player), "score") >= 700);
    assert_matches(gamer_run(player), "{\"stage\":1002}");

    assert_matches(gamer_call(player, HANDLER_GAME_END, "{\"score\":700.9}"),
                   "{\"status\":\"success\",\"message\":\"Game Ended\",\"score\":700}");
    assert_null(gamer_run(player));
    wait_until(is_ranked(player, "runner", 700));
}

static void build_towers(gamer *player) {
    assert_matches(gamer_call(player, HANDLER_INIT_TOWER, "{\"type\":1,\"x\":1,\"y\":6}"),
                   "{\"status\":\"success\",\"gold\":1000}");
    const um_value *bought =
        gamer_call(player, HANDLER_PURCHASE_TOWER, "{\"type\":1,\"x\":2,\"y\":6}");
    assert_matches(bought, "{\"status\":\"success\",\"gold\":900}");
    int64_t id = gamer_int(bought, "towerId");
    assert_matches(gamer_call(player, HANDLER_UPGRADE_TOWER, "{\"towerId\":%" PRId64 "}", id),
                   "{\"status\":\"success\",\"gold\":840}");
    assert_matches(gamer_call(player, HANDLER_SELL_TOWER, "{\"towerId\":%" PRId64 "}", id),
                   "{\"status\":\"success\",\"gold\":920}");
}

void play_defense(gamer *player) {
    assert_matches(gamer_call(player, HANDLER_GAME_START, "{\"game\":\"defense\"}"),
                   "{\"status\":\"success\",\"stage\":1,\"gold\":1000,\"towers\":[]}");
    build_towers(player);
    const um_value *wave = gamer_call(player, HANDLER_GET_WAVE, "{}");
    assert_matches(wave, "{\"outcome\":\"cleared\",\"kills\":[{},{},{}],\"leaks\":[]}");
    int64_t first = gamer_int(um_at(um_get(wave, "kills"), 0), "spawnId");
    wait_until(client_is_success(
        gamer_call(player, HANDLER_KILL_MONSTER, "{\"spawnId\":%" PRId64 "}", first)));
    assert_matches(gamer_await_push(player, "getGold"), "{\"gold\":7}");
    assert_matches(gamer_run(player), "{\"gold\":927}");

    // The move pays for the two kills that were not claimed.
    wait_until(has_moved(player, 1));
    assert_matches(gamer_run(player), "{\"stage\":2,\"gold\":941,\"baseHp\":100}");
    assert_matches(gamer_await_push(player, "moveStage"),
                   "{\"targetStage\":2,\"monsters\":[{},{}]}");
    wait_until(um_is(um_get(gamer_run(player), "state"), "won"));

    // Five kills at 10 points and 7 gold each, and stages worth 100 and 200 points.
    assert_matches(gamer_call(player, HANDLER_GAME_END, "{}"),
                   "{\"status\":\"success\",\"score\":350,\"earnedGold\":35}");
    assert_null(gamer_run(player));
    wait_until(is_ranked(player, "defense", 350));
}

void play_both_games(cluster *owner) {
    gamer *player = gamer_new(owner, 0);
    play_runner(player);
    assert_matches(gamer_await_push(player, "newHighScore"), "{\"uuid\":\"%s\",\"score\":700}",
                   player->uuid);
    play_defense(player);
    assert_success(gamer_call(player, HANDLER_NEW_BOARD, "{}"));
    assert_success(gamer_call(player, HANDLER_OPEN_CELL, "{\"x\":0,\"y\":0}"));
    assert_success(gamer_call(player, HANDLER_RACE, "{\"names\":\"ann,bo\",\"rounds\":3}"));
    assert_success(gamer_call(player, HANDLER_GET_WALLET, "{}"));
    // Last, since it revokes the guest's token.
    assert_success(gamer_call(player, HANDLER_REGISTER,
                              "{\"userId\":\"%s\",\"password\":\"secret\"}", player->uuid));
    for (const char *const *service = cluster_services; *service; service++) {
        // No player's request reaches the console's worker.
        if (strcmp(*service, "console") == 0)
            wait_until(um_count(cluster_workers(owner, 0, *service)) > 0);
        else
            wait_until(cluster_count(owner, 0, *service, "served") > 0);
    }
}
