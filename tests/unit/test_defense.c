// The tower-defence rules, through the handlers, on a pack small enough to work out on paper.
#include "support/defender.h"

#include "games/defense/defense.h"

#include <inttypes.h>
#include <stdio.h>

// A tower of type 1 at [1, 0] of "lane" kills the first wave's monsters 1, 3 and 5 s into it.
enum { DELAY_MS = 5000 };

static um_buffer small_pack(const char *more_rules) {
    char rules[512];
    (void)snprintf(
        rules, sizeof rules,
        "{%s\"startingGold\":500,\"baseHp\":7,\"freeTowers\":1,\"maxTowers\":4,\"maps\":["
        "{\"name\":\"lane\",\"kind\":\"road\",\"start\":[0,1],\"goal\":[9,1]},"
        "{\"name\":\"yard\",\"kind\":\"open\",\"start\":[0,0],\"goal\":[4,0]}]}",
        more_rules);
    return test_pack_of(TEST_PACK_FILES(
        {"pack.json", "{\"defaultGame\":\"defense\"}"}, {"runner/stage.json", NULL},
        {"maps/lane.txt", "##########\n..........\n##########\n"},
        {"maps/yard.txt", ".....\n.....\n#####\n"}, {"defense/rules.json", rules},
        {"defense/tower.json",
         "[{\"id\":1,\"cost\":100,\"damage\":10,\"range\":2,\"cooldownSeconds\":1,"
         "\"upgrades\":[{\"cost\":50,\"damage\":20}]},"
         "{\"id\":2,\"cost\":450,\"damage\":99,\"range\":9,\"cooldownSeconds\":1},"
         "{\"id\":3,\"cost\":0,\"damage\":1,\"range\":9,\"cooldownSeconds\":0.05}]"},
        {"defense/monster.json",
         "[{\"id\":1,\"hp\":20,\"speed\":1,\"attack\":2,\"gold\":7,\"score\":3},"
         "{\"id\":2,\"hp\":9000,\"speed\":0.1,\"gold\":1}]"},
        {"defense/stage.json",
         "[{\"id\":1,\"spawnIntervalSeconds\":2,\"score\":100,\"monsters\":[{\"id\":1,\"count\":3}]"
         "},"
         "{\"id\":2,\"spawnIntervalSeconds\":2,\"monsters\":[{\"id\":1,\"count\":2}]},"
         "{\"id\":3,\"monsters\":[{\"id\":2}]}]"}));
}

static defender started_on(const char *map) {
    defender player = defender_new(small_pack(""), 1);
    defender_start(&player, map);
    return player;
}

static const um_value *buy(defender *player, int type, int x, int y) {
    return defender_place(player, "purchaseTower", type, x, y);
}

static const um_value *sell(defender *player, int id) {
    return defender_call(player, "sellTower", "{\"towerId\":%d}", id);
}

static const um_value *claim(defender *player, int spawn_id) {
    return defender_call(player, "killMonster", "{\"spawnId\":%d}", spawn_id);
}

static size_t route_cells(defender *player) {
    return um_count(um_get(defender_call(player, "getWave", "{}"), "route"));
}

static void a_run_starts_as_the_pack_says_and_hides_its_seed(void **state) {
    (void)state;
    defender player = defender_new(small_pack(""), 1);
    assert_refused(buy(&player, 1, 0, 0), "no_run");
    assert_refused(defender_call(&player, "gameStart", "{\"map\":\"city\"}"), "map_not_found");
    const um_value *reply = defender_call(&player, "gameStart", "{}");
    assert_matches(reply,
                   "{\"game\":\"defense\",\"map\":\"lane\",\"gold\":500,\"baseHp\":7,\"run\":"
                   "{\"stage\":1,\"state\":\"preparing\",\"freeTowers\":1,\"towers\":[]}}");
    assert_null(um_get(reply, "seed"));
    assert_null(um_get(defender_run(&player), "seed"));
    defender_fini(&player);
}

static void prices_come_from_the_pack_and_refunds_from_what_was_paid(void **state) {
    (void)state;
    defender player = started_on("lane");
    assert_matches(defender_call(&player, "purchaseTower",
                                 "{\"type\":1,\"x\":0,\"y\":0,\"cost\":1,\"towerCost\":-9}"),
                   "{\"gold\":400,\"towerId\":1}");
    assert_refused(buy(&player, 2, 1, 0), "not_enough_gold");
    assert_matches(defender_call(&player, "upgradeTower", "{\"towerId\":1,\"cost\":0}"),
                   "{\"gold\":350,\"level\":2}");
    assert_refused(defender_call(&player, "upgradeTower", "{\"towerId\":1}"), "max_level");
    assert_matches(defender_call(&player, "sellTower", "{\"towerId\":1,\"gold\":999}"),
                   "{\"gold\":440}");
    assert_refused(sell(&player, 1), "tower_not_found");

    assert_refused(defender_place(&player, "initTower", 2, 0, 0), "not_a_starter");
    assert_matches(defender_place(&player, "initTower", 1, 0, 0), "{\"gold\":440,\"towerId\":2}");
    assert_matches(sell(&player, 2), "{\"gold\":440}");
    assert_refused(defender_place(&player, "initTower", 1, 0, 0), "no_free_towers");
    defender_fini(&player);
}

static void a_tower_needs_a_free_cell_off_the_road(void **state) {
    (void)state;
    defender player = started_on("lane");
    assert_refused(buy(&player, 9, 0, 0), "unknown_tower_type");
    assert_refused(buy(&player, 1, 3, 1), "invalid_cell");
    assert_refused(buy(&player, 1, -1, 0), "invalid_cell");
    assert_refused(buy(&player, 1, 10, 0), "invalid_cell");
    assert_refused(defender_call(&player, "purchaseTower", "{\"type\":1,\"x\":4294967296,\"y\":0}"),
                   "invalid_payload");
    for (int x = 0; x < 4; x++)
        assert_success(buy(&player, 1, x, 0));
    assert_refused(buy(&player, 1, 0, 0), "cell_occupied");
    assert_refused(buy(&player, 1, 4, 0), "too_many_towers");
    defender_fini(&player);
}

static void the_route_bends_round_towers_until_the_first_spawn(void **state) {
    (void)state;
    defender player = started_on("yard");
    assert_success(buy(&player, 1, 2, 0));
    assert_int_equal(route_cells(&player), 7);
    assert_success(sell(&player, 1));
    assert_int_equal(route_cells(&player), 5);
    um_rig_advance(player.rig, DELAY_MS - 1);
    assert_success(buy(&player, 1, 2, 0));
    um_rig_advance(player.rig, 1);
    assert_success(sell(&player, 2));
    assert_int_equal(route_cells(&player), 7);
    assert_refused(buy(&player, 1, 2, 1), "cell_on_route");

    defender_wait_out(&player);
    assert_success(defender_move(&player, 1, 2));
    assert_int_equal(route_cells(&player), 5);
    defender_fini(&player);
}

static void the_route_bends_while_a_run_waits_for_a_wave_with_no_delay(void **state) {
    (void)state;
    um_buffer pack = test_pack_of(TEST_PACK_FILES(
        {"defense/rules.json", NULL}, {"defense/tower.json", NULL}, {"defense/monster.json", NULL},
        {"defense/stage.json", "[{\"id\":1,\"delaySeconds\":0,\"monsters\":[{\"id\":1}]}]"}));
    defender player = defender_new(pack, 1);
    assert_success(defender_call(&player, "gameStart", "{\"map\":\"meadow\",\"wait\":true}"));
    assert_success(buy(&player, 1, 2, 4));
    assert_int_equal(route_cells(&player), 18);
    assert_success(sell(&player, 1));
    assert_int_equal(route_cells(&player), 16);
    assert_success(defender_move(&player, 1, 1));
    assert_refused(buy(&player, 1, 2, 4), "cell_on_route");
    defender_fini(&player);
}

static size_t next_route_cells(defender *player) {
    return um_count(um_get(defender_call(player, "getWave", "{\"nextRoute\":true}"), "nextRoute"));
}

static void the_next_route_is_told_on_request_once_the_wave_is_cleared(void **state) {
    (void)state;
    defender player = started_on("yard");
    assert_int_equal(next_route_cells(&player), 0);
    defender_wait_out(&player);
    assert_int_equal(next_route_cells(&player), 5);
    assert_success(buy(&player, 1, 2, 0));
    assert_int_equal(next_route_cells(&player), 7);
    const um_value *wave = defender_call(&player, "getWave", "{\"nextRoute\":true}");
    assert_int_equal(um_count(um_get(wave, "route")), 5);
    assert_null(um_get(defender_call(&player, "getWave", "{}"), "nextRoute"));
    defender_fini(&player);
}

static void no_tower_may_seal_the_way_before_or_after_a_wave(void **state) {
    (void)state;
    defender player = started_on("yard");
    assert_refused(buy(&player, 1, 0, 0), "path_blocked");
    assert_refused(buy(&player, 1, 4, 0), "path_blocked");
    assert_success(buy(&player, 1, 2, 1));
    assert_refused(buy(&player, 1, 2, 0), "path_blocked");
    assert_refused(defender_place(&player, "initTower", 1, 1, 0), "path_blocked");
    assert_success(sell(&player, 1));

    defender_wait_out(&player);
    assert_success(buy(&player, 1, 2, 0));
    assert_int_equal(route_cells(&player), 5);
    // Off the finished wave's route, but the only way that is left.
    assert_refused(buy(&player, 1, 2, 1), "path_blocked");
    assert_success(defender_move(&player, 1, 2));
    assert_int_equal(route_cells(&player), 7);
    defender_fini(&player);
}

static void a_kill_pays_once_and_not_before_its_time(void **state) {
    (void)state;
    defender player = started_on("lane");
    assert_success(buy(&player, 1, 1, 0));
    assert_refused(claim(&player, 1), "monster_not_dead");
    um_rig_advance(player.rig, DELAY_MS + 999);
    assert_refused(claim(&player, 1), "monster_not_dead");
    um_rig_advance(player.rig, 1);
    assert_matches(defender_call(&player, "killMonster", "{\"spawnId\":1,\"gold\":999}"),
                   "{\"gold\":407,\"reward\":7}");
    assert_matches(um_rig_pushes(player.rig), "[{\"event\":\"getGold\",\"data\":{\"gold\":7}}]");
    assert_refused(claim(&player, 1), "already_claimed");
    assert_refused(defender_call(&player, "killMonster", "{\"index\":0}"), "already_claimed");
    assert_refused(claim(&player, 4), "monster_not_found");
    assert_refused(defender_call(&player, "killMonster", "{\"index\":-1}"), "monster_not_found");
    assert_refused(defender_call(&player, "killMonster", "{}"), "invalid_payload");

    defender_wait_out(&player);
    assert_matches(defender_move(&player, 1, 2), "{\"gold\":421,\"reward\":14,\"score\":109}");
    assert_matches(um_at(um_rig_pushes(player.rig), 1),
                   "{\"event\":\"moveStage\",\"delayMs\":500,\"data\":{\"targetStage\":2,"
                   "\"monsters\":[{\"spawnId\":4},{\"spawnId\":5}]}}");
    assert_refused(claim(&player, 2), "monster_not_found");
    defender_fini(&player);
}

static void a_tower_acts_from_its_first_cooldown_until_it_is_sold(void **state) {
    (void)state;
    defender player = started_on("lane");
    um_rig_advance(player.rig, DELAY_MS + 10);
    int64_t bought_at = um_rig_now(player.rig);
    assert_success(buy(&player, 1, 2, 0));
    um_rig_advance(player.rig, 2040);
    assert_success(sell(&player, 1));
    assert_matches(defender_call(&player, "getWave", "{}"),
                   "{\"shots\":[{\"at\":%" PRId64 ",\"hp\":10},{\"at\":%" PRId64 ",\"hp\":0}],"
                   "\"kills\":[{\"spawnId\":1,\"towerId\":1}],"
                   "\"leaks\":[{\"spawnId\":2},{\"spawnId\":3}],\"baseHpAtEnd\":3}",
                   bought_at + 1040, bought_at + 2040);
    assert_matches(defender_run(&player), "{\"towers\":[],\"score\":3}");
    defender_fini(&player);
}

static void a_move_must_be_the_next_one_and_wait_for_the_wave(void **state) {
    (void)state;
    defender player = started_on("lane");
    assert_success(buy(&player, 1, 1, 0));
    assert_refused(defender_move(&player, 1, 2), "move_too_fast");
    um_rig_advance(player.rig, DELAY_MS + 4999);
    assert_refused(defender_move(&player, 1, 2), "wave_not_over");
    um_rig_advance(player.rig, 1);
    assert_refused(defender_move(&player, 1, 3), "stage_not_found");
    assert_refused(defender_move(&player, 2, 3), "stage_mismatch");
    assert_success(defender_call(&player, "moveStage",
                                 "{\"currentStage\":{\"id\":1},\"targetStage\":{\"id\":2}}"));
    assert_refused(defender_move(&player, 1, 2), "stage_mismatch");
    assert_matches(defender_call(&player, "getState", "{}"), "{\"profile\":{\"defenseStage\":2}}");
    defender_fini(&player);
}

static void leaks_fell_the_base_though_nobody_reports_them(void **state) {
    (void)state;
    defender player = started_on("lane");
    defender_wait_out(&player);
    assert_refused(claim(&player, 1), "monster_not_dead");
    assert_matches(defender_move(&player, 1, 2), "{\"baseHp\":1,\"gold\":500}");
    um_rig_advance(player.rig, DELAY_MS + 8999);
    assert_matches(defender_run(&player), "{\"state\":\"fighting\",\"baseHp\":1}");
    um_rig_advance(player.rig, 1);
    assert_matches(defender_run(&player), "{\"state\":\"lost\",\"baseHp\":0}");
    assert_refused(buy(&player, 1, 0, 0), "run_lost");
    assert_refused(defender_move(&player, 2, 3), "run_lost");
    assert_matches(defender_call(&player, "gameEnd", "{}"), "{\"score\":100,\"won\":false}");
    defender_fini(&player);
}

static void the_end_ranks_the_servers_score_and_saves_only_earned_gold(void **state) {
    (void)state;
    defender player = started_on("lane");
    assert_success(buy(&player, 1, 1, 0));
    um_rig_advance(player.rig, DELAY_MS + 3000);
    assert_matches(defender_call(&player, "gameEnd", "{\"score\":99999}"),
                   "{\"message\":\"Game Ended\",\"score\":6,\"savedGold\":14}");
    assert_matches(um_rig_scores(player.rig), "[{\"board\":\"defense\",\"score\":6}]");
    assert_int_equal(player.gold, 0);
    assert_null(defender_run(&player));
    assert_refused(defender_call(&player, "gameEnd", "{\"score\":6}"), "no_run");

    assert_matches(defender_start(&player, "lane"), "{\"gold\":500}");
    assert_matches(defender_start(&player, "yard"), "{\"gold\":500}");
    assert_int_equal(player.gold, 500);
    assert_int_equal(um_count(um_rig_scores(player.rig)), 0);
    defender_fini(&player);
}

// A tab that still holds a verified run sends this when its player gives up.
static void the_end_of_an_abandoned_verified_run_leaves_this_one_alone(void **state) {
    (void)state;
    defender player = started_on("lane");
    assert_refused(defender_call(&player, "gameEnd", "{\"seed\":7}"), "no_run");
    assert_matches(defender_run(&player), "{\"game\":\"defense\",\"gold\":500}");
    defender_fini(&player);
}

static void resuming_takes_the_stage_and_gold_out_of_the_profile(void **state) {
    (void)state;
    defender player = defender_new(small_pack("\"resume\":true,"), 1);
    defender_start(&player, "lane");
    assert_success(buy(&player, 1, 1, 0));
    defender_wait_out(&player);
    assert_success(defender_move(&player, 1, 2));
    assert_matches(defender_call(&player, "gameEnd", "{}"), "{\"savedGold\":21}");
    assert_matches(defender_start(&player, "lane"), "{\"stage\":2,\"gold\":521,\"score\":0}");
    assert_matches(defender_call(&player, "gameEnd", "{}"), "{\"savedGold\":0}");
    assert_matches(defender_start(&player, "lane"), "{\"stage\":1,\"gold\":500}");
    defender_fini(&player);
}

static void a_run_keeps_the_prices_it_started_with(void **state) {
    (void)state;
    defender player = started_on("yard");
    um_buffer other = test_pack_named("default");
    um_rig_use_pack(player.rig, um_buffer_text(&other));
    assert_matches(buy(&player, 1, 2, 0), "{\"gold\":400}");
    um_buffer_fini(&other);
    defender_fini(&player);
}

static void only_towers_that_fired_count_towards_a_waves_trade_limit(void **state) {
    (void)state;
    defender player = started_on("lane");
    assert_success(buy(&player, 1, 1, 0));
    for (int stage = 1; stage < 3; stage++) {
        defender_wait_out(&player);
        assert_success(defender_move(&player, stage, stage + 1));
    }
    um_rig_advance(player.rig, DELAY_MS);
    for (int i = 0; i < 4 * DEFENSE_RECORDS_MAX; i++) {
        int id = defender_int(buy(&player, 3, 0, 0), "towerId");
        um_rig_advance(player.rig, 1);
        assert_success(sell(&player, id));
    }
    for (int i = 1; i < 256; i++) {
        int id = defender_int(buy(&player, 3, 0, 0), "towerId");
        um_rig_advance(player.rig, 2 * (int64_t)DEFENSE_TICK_MS);
        assert_success(sell(&player, id));
    }
    assert_refused(buy(&player, 3, 0, 0), "too_many_trades");
    assert_refused(defender_call(&player, "upgradeTower", "{\"towerId\":1}"), "too_many_trades");
    assert_success(sell(&player, 1));
    defender_fini(&player);
}

static void the_bench_pack_trades_at_par_on_its_four_rows_for_ever(void **state) {
    (void)state;
    defender player = defender_new(test_pack_named("bench"), 1);
    assert_matches(defender_call(&player, "gameStart", "{\"game\":\"defense\"}"),
                   "{\"gold\":1000000000,\"waveStartsAt\":%" PRId64 "}",
                   um_rig_now(player.rig) + 3600000);
    for (int round = 0; round < 2; round++) {
        for (int cell = 0; cell < 64; cell++)
            assert_success(buy(&player, 1, cell % 16, cell / 16));
        assert_int_equal(player.gold, 1000000000 - 6400);
        for (int cell = 0; cell < 64; cell++)
            assert_success(sell(&player, round * 64 + cell + 1));
        assert_int_equal(player.gold, 1000000000);
        defender_wait_out(&player);
    }
    defender_fini(&player);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_starts_as_the_pack_says_and_hides_its_seed),
        cmocka_unit_test(prices_come_from_the_pack_and_refunds_from_what_was_paid),
        cmocka_unit_test(a_tower_needs_a_free_cell_off_the_road),
        cmocka_unit_test(the_route_bends_round_towers_until_the_first_spawn),
        cmocka_unit_test(the_route_bends_while_a_run_waits_for_a_wave_with_no_delay),
        cmocka_unit_test(the_next_route_is_told_on_request_once_the_wave_is_cleared),
        cmocka_unit_test(no_tower_may_seal_the_way_before_or_after_a_wave),
        cmocka_unit_test(a_kill_pays_once_and_not_before_its_time),
        cmocka_unit_test(a_tower_acts_from_its_first_cooldown_until_it_is_sold),
        cmocka_unit_test(a_move_must_be_the_next_one_and_wait_for_the_wave),
        cmocka_unit_test(leaks_fell_the_base_though_nobody_reports_them),
        cmocka_unit_test(the_end_ranks_the_servers_score_and_saves_only_earned_gold),
        cmocka_unit_test(the_end_of_an_abandoned_verified_run_leaves_this_one_alone),
        cmocka_unit_test(resuming_takes_the_stage_and_gold_out_of_the_profile),
        cmocka_unit_test(a_run_keeps_the_prices_it_started_with),
        cmocka_unit_test(only_towers_that_fired_count_towards_a_waves_trade_limit),
        cmocka_unit_test(the_bench_pack_trades_at_par_on_its_four_rows_for_ever),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
