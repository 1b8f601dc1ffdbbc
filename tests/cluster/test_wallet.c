// The wallet on real processes: one player on two gateways, with two wallet workers.
#include "support/gamer.h"
#include "support/operator.h"

enum { BUYERS = 12, POTIONS_AFFORDED = 5 };

// Returns a player who has cleared the runner's first stage, and so has 50 coins.
static gamer *start_with_earner(cluster *c) {
    const char *pack = cluster_copy_pack(c, QUICK_PACK);
    cluster_write_file(c, "pack/wallet/currency.json", "[{\"id\":\"coins\"}]");
    cluster_write_file(c, "pack/wallet/item.json", "[{\"id\":\"potion\"}]");
    cluster_write_file(c, "pack/wallet/shop.json",
                       "[{\"id\":\"potion\",\"price\":{\"coins\":10}}]");
    cluster_write_file(c, "pack/wallet/reward.json",
                       "[{\"game\":\"runner\",\"stage\":1000,\"currencies\":{\"coins\":50}}]");
    cluster_write_file(
        c, "pack/runner/stage.json",
        "[{\"id\":1000,\"score\":0,\"scorePerSecond\":100},{\"id\":1001,\"score\":5}]");
    cluster_start(c, (cluster_plan){.content = pack,
                                    .gateways = 2,
                                    .workers = WORDS("stage-validator", "wallet", "wallet")});
    gamer *ann = gamer_new(c, 0);
    assert_success(gamer_call(ann, HANDLER_GAME_START, "{\"game\":\"runner\"}"));
    wait_until(gamer_int(gamer_run(ann), "score") >= 5);
    assert_matches(
        gamer_call(ann, HANDLER_MOVE_STAGE, "{\"currentStage\":1000,\"targetStage\":1001}"),
        "{\"stageRewards\":[{\"currencies\":{\"coins\":50}}]}");
    return ann;
}

// Sends one request from many connections at once, and counts the successes.
static int race(gamer *player, int handler_id, const char *payload, const char *refusal) {
    cluster *c = player->cluster;
    gamer *devices[BUYERS];
    for (size_t i = 0; i < BUYERS; i++)
        devices[i] = gamer_reconnect(player, i % 2);
    for (size_t i = 0; i < BUYERS; i++)
        gamer_send(devices[i], cluster_text(c, "%d-%zu", handler_id, i), handler_id, "%s", payload);
    int successes = 0;
    for (size_t i = 0; i < BUYERS; i++) {
        const um_value *reply = gamer_receive(devices[i]);
        if (um_is(um_get(reply, "status"), "success"))
            successes++;
        else
            assert_refused(reply, refusal);
    }
    return successes;
}

static void coins_are_spent_once_and_one_save_wins(cluster *c) {
    gamer *ann = start_with_earner(c);
    assert_int_equal(race(ann, HANDLER_BUY_ITEM, "{\"offerId\":\"potion\"}", "insufficient_funds"),
                     POTIONS_AFFORDED);
    assert_int_equal(race(ann, HANDLER_PUT_SAVE,
                          "{\"slot\":\"a\",\"version\":0,\"data\":{\"level\":3}}", "save_conflict"),
                     1);

    subprocess_kill(cluster_worker(c, "wallet", 0));
    subprocess_kill(cluster_worker(c, "wallet", 1));
    cluster_add_worker(c, "wallet");
    assert_matches(gamer_call(ann, HANDLER_GET_WALLET, "{}"),
                   "{\"balances\":{\"coins\":0},\"items\":{\"potion\":5}}");
    assert_matches(gamer_call(ann, HANDLER_GET_SAVE, "{\"slot\":\"a\"}"),
                   "{\"data\":{\"level\":3}}");
    operator_must(c, WORDS("audit"));
}

int main(void) {
    const struct CMUnitTest tests[] = {cluster_test(coins_are_spent_once_and_one_save_wins)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
