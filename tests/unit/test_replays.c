// Games played through the real handlers leave replays that give the same score, after a trip
// through JSON; a replay that has been tampered with does not.
#include "codec/writer.h"
#include "games/defense/defense.h"
#include "proto/limits.h"
#include "services/minesweeper/service.h"
#include "support/defender.h"
#include "umpire/base.h"
#include "worker/pack.h"

static um_arena *memory;

// The last call's score and replay as getReplay would show them, with `from` replaced by `to`.
static const um_value *served(um_rig *rig, const char *from, const char *to) {
    const um_value *score = um_at(um_rig_scores(rig), 0);
    assert_non_null(um_get(score, "replay"));
    um_buffer json = {0}, changed = {0};
    um_json_print(&json, um_get(score, "replay"));
    const char *text = um_buffer_string(&json) + 1, *at = strstr(text, from);
    assert_non_null(at);
    um_buffer_printf(&changed, "{\"board\":\"%.*s\",\"score\":%lld,%.*s%s%s",
                     UM_PRINT(um_string(um_get(score, "board"))),
                     (long long)um_int(um_get(score, "score"), -1), (int)(at - text), text, to,
                     at + strlen(from));
    um_problem why;
    const um_value *replay = um_json_parse(memory, um_buffer_text(&changed), &why);
    assert_non_null(replay);
    um_buffer_fini(&json);
    um_buffer_fini(&changed);
    return replay;
}

// --- Defence

static um_pack *default_pack;

// "agrees", "differs", or the rule that it breaks.
static um_text defense_verdict(const um_value *replay) {
    um_problem why;
    int64_t score;
    if (!defense_replay_recompute(defense_rules_of(default_pack), um_get(replay, "run"), &score,
                                  &why))
        return um_arena_copy(memory, um_text_of(why.text));
    return um_text_of(score == um_int(um_get(replay, "score"), -1) ? "agrees" : "differs");
}

static void trade_at_random(defender *player, uint64_t *random) {
    const um_value *towers = um_get(defender_run(player), "towers");
    int id = defender_int(um_at(towers, check_random(random, um_count(towers) + 1)), "towerId");
    int x = (int)check_random(random, 16), y = (int)check_random(random, 9);
    uint64_t choice = check_random(random, 10);
    if (choice < 3)
        defender_call(player, choice ? "upgradeTower" : "sellTower", "{\"towerId\":%d}", id);
    else if (choice < 7)
        defender_place(player, choice == 3 ? "initTower" : "purchaseTower", 1 + x % 2, x, y);
    else
        defender_call(player, "killMonster", "{\"index\":%d}", y);
}

static void random_defense_games_recompute_to_their_scores(void **state) {
    (void)state;
    size_t stages = 0, bytes_max = 0;
    for (uint64_t seed = 1; seed <= 60; seed++) {
        uint64_t random = seed;
        defender player = defender_new(test_pack_named("default"), seed);
        defender_start(&player, seed % 2 ? "road" : "meadow");
        for (uint64_t step = 0; step < 8 * seed; step++) {
            // Many steps share a millisecond with the one before, or land on a tick.
            if (check_random(&random, 3) > 0)
                um_rig_advance(player.rig, 25 * (int64_t)check_random(&random, 60));
            trade_at_random(&player, &random);
            int stage = defender_int(defender_run(&player), "stage");
            if (check_random(&random, 3) == 0)
                defender_move(&player, stage, stage + 1);
        }
        assert_success(defender_call(&player, "gameEnd", "{}"));
        const um_value *replay = served(player.rig, "", "");
        assert_matches(replay, "{\"game\":\"defense\",\"pack\":\"%s\"}", um_pack_id(default_pack));
        assert_contains(defense_verdict(replay), "agrees");
        stages += um_count(um_get(um_get(replay, "run"), "stages"));
        um_writer encoded = {0};
        um_put_value(&encoded, NULL, replay);
        bytes_max = encoded.bytes.size > bytes_max ? encoded.bytes.size : bytes_max;
        writer_fini(&encoded);
        defender_fini(&player);
    }
    print_message("%zu stages; the longest replay has %zu bytes\n", stages, bytes_max);
    assert_true(stages > 150);
}

static void a_forged_defense_replay_is_found_out(void **state) {
    (void)state;
    defender player = defender_new(test_pack_named("default"), 1);
    defender_start(&player, "road");
    assert_success(defender_place(&player, "initTower", 1, 6, 5));
    assert_success(defender_place(&player, "initTower", 1, 9, 5));
    um_rig_advance(player.rig, 60000);
    assert_success(defender_move(&player, 1, 2));
    um_rig_advance(player.rig, 60000);
    assert_success(defender_call(&player, "gameEnd", "{}"));
    static const char *const forgeries[][3] = {
        {"", "", "agrees"},
        {"[1,2]", "[]", "differs"},
        {"[1,2]", "[1,2,3]", "fits neither"},
        {"[1,2]", "[2,1]", "out of order"},
        {"[1,2]", "[1,2,[3,1,1,5,5,0,60000]]", "one free tower too many"},
        {"[1,2]", "[1,2,[3,1,1,5,5,1,60000]]", "tower 3 costs"},
        {"[1,2]", "[1,2,[3,1,1,5,5,0,5]]", "did not stand"},
        {"[1,2]", "[1,2,[3,1,9,5,5,0,60000]]", "fits neither"},
        {"[1,2]", "[1,2,[3,1,1,500,5,0,60000]]", "fits neither"},
        {"[2,1,1,9,5,", "[2,1,1,6,5,", "stands on another"},
        {"\"endedMs\":60000", "\"endedMs\":1000", "before its wave was cleared"},
        {"\"endedMs\":120000", "\"endedMs\":1", "before the stage began"},
        {"\"stage\":2", "\"stage\":3", "order"},
        {"\"route\":\"", "\"route\":\"LLLLLLLLLLLLLLLLLLLL", "cannot pass"},
        {"\"route\":\"", "\"route\":\"?", "none of"},
        {"\"route\":", "\"detour\":", "1 to"},
        {"\"gold\":", "\"gold\":1", "that gold"},
        {"\"seed\":\"", "\"seed\":\"0", "hex digits"},
        {"\"road\"", "\"moon\"", "no such map"},
    };
    for (size_t i = 0; i < UM_COUNT_OF(forgeries); i++)
        assert_contains(defense_verdict(served(player.rig, forgeries[i][0], forgeries[i][1])),
                        forgeries[i][2]);

    um_buffer spree = {0};
    int64_t cost = defense_rules_of(default_pack)->tower_types[0].levels[0].cost;
    um_buffer_append_string(&spree, "[1,2");
    for (int x = 0; x < 16; x++)
        um_buffer_printf(&spree, ",[%d,1,1,%d,0,%d,60000]", 3 + x, x, (int)cost);
    um_buffer_append_byte(&spree, ']');
    assert_contains(defense_verdict(served(player.rig, "[1,2]", um_buffer_string(&spree))),
                    "not enough gold");
    um_buffer_fini(&spree);
    defender_fini(&player);
}

static void trades_that_change_no_battle_are_not_recorded(void **state) {
    (void)state;
    defender player = defender_new(test_pack_named("bench"), 1);
    assert_success(defender_call(&player, "gameStart", "{\"game\":\"defense\"}"));
    for (int id = 1; id <= 2000; id++) {
        assert_success(defender_place(&player, "purchaseTower", 1, 0, 0));
        assert_success(defender_call(&player, "sellTower", "{\"towerId\":%d}", id));
    }
    assert_success(defender_call(&player, "gameEnd", "{}"));
    assert_matches(served(player.rig, "", ""), "{\"run\":{\"stages\":[{\"towers\":[]}]}}");
    defender_fini(&player);
}

// Each wave has the most monsters, and needs nearly the most shots.
static um_buffer pack_of_heavy_waves(int count) {
    um_buffer stages = {0};
    for (int id = 1; id <= count; id++)
        um_buffer_printf(
            &stages,
            "%c{\"id\":%d,\"spawnIntervalSeconds\":0,\"monsters\":[{\"id\":1,\"count\":256}]}",
            id > 1 ? ',' : '[', id);
    um_buffer_append_byte(&stages, ']');
    um_buffer pack = test_pack_of(TEST_PACK_FILES(
        {"defense/rules.json", NULL}, {"defense/stage.json", um_buffer_string(&stages)},
        {"defense/tower.json",
         "[{\"id\":1,\"cost\":1,\"damage\":1,\"range\":99,\"cooldownSeconds\":0.05}]"},
        {"defense/monster.json", "[{\"id\":1,\"hp\":195,\"speed\":0.01,\"gold\":1}]"}));
    um_buffer_fini(&stages);
    return pack;
}

static void a_stage_is_shown_only_if_those_before_it_are_within_a_limit_on_work(void **state) {
    (void)state;
    enum { LAST_SHOWN = 10, STAGES = LAST_SHOWN + 2 };
    um_buffer pack = pack_of_heavy_waves(STAGES);
    static const um_handler handlers[] = {
        {.id = 1000, .name = "watch", .kind = UM_READ, .run = defense_replay_answer}, {0}};
    const um_service own = {.name = "own", .handlers = handlers};
    um_rig *viewer = um_rig_new(um_buffer_text(&pack), (const um_service *[]){&own, NULL}, 1);
    defender player = defender_new(pack, 1);
    defender_start(&player, "road");
    assert_success(defender_place(&player, "initTower", 1, 0, 0));
    for (int stage = 1; stage < STAGES; stage++) {
        um_rig_advance(player.rig, 3600 * 1000);
        assert_success(um_rig_call(player.rig, "moveStage",
                                   "{\"currentStage\":%d,\"targetStage\":%d}", stage, stage + 1));
    }
    assert_success(um_rig_call(player.rig, "gameEnd", "{}"));
    um_buffer replay = {0};
    um_json_print(&replay, served(player.rig, "", ""));
    const char *fields = um_buffer_string(&replay) + 1;
    assert_success(um_rig_call(viewer, "watch", "{\"part\":%d,%s", LAST_SHOWN, fields));
    const um_value *reply = um_rig_call(viewer, "watch", "{\"part\":%d,%s", LAST_SHOWN + 1, fields);
    assert_refused(reply, "replay_not_found");
    assert_contains(um_string(um_get(reply, "message")), "over the limit on work");
    um_buffer_fini(&replay);
    um_rig_destroy(&viewer);
    defender_fini(&player);
}

// Adds stages of a known size to a history until it is given up.
static um_status fill_history(um_call *call) {
    defense_run run = {.map = &(defense_map){0}, .stage = &(defense_stage){0}};
    size_t longest = 0;
    for (int i = 0; i <= DEFENSE_HISTORY_BYTES_MAX; i++) {
        defense_replay_note_stage(call, &run);
        longest = run.history.stages.size > longest ? run.history.stages.size : longest;
    }
    assert_in_range(longest, DEFENSE_HISTORY_BYTES_MAX - 32, DEFENSE_HISTORY_BYTES_MAX);
    assert_int_equal(run.history.stages.size, 0);
    run.rules = &(defense_rules){0};
    um_submit_score(call, "defense", 1, NULL);
    defense_replay_keep(call, &run);
    return UM_OK;
}

// --- Minesweeper

static minefield truth;

static um_status peek(um_call *call) {
    minefield *board;
    if (!minesweeper_load(call, &board) || !board)
        return UM_STOP;
    truth = *board;
    return UM_OK;
}

static um_status keep_padded(um_call *call) {
    size_t size = (size_t)um_int(um_arg(call, "padding"), 0);
    if (size > 0)
        um_submit_score(call, "padded", 1, NULL);
    char *padding = memset(um_alloc(call, size + 1, 1), 'x', size);
    um_put_string(um_keep_replay(call, "g", 1, NULL), "p", padding);
    um_submit_score(call, "plain", 2, NULL);
    return UM_OK;
}

static const um_handler spy_handlers[] = {
    {.id = 990, .name = "peek", .documents = UM_DOCUMENTS(MINESWEEPER_DOCUMENT), .run = peek},
    {.id = 991, .name = "keep", .run = keep_padded},
    {.id = 1002, .name = "fill", .run = fill_history},
    {0},
};

static um_rig *new_rig(uint64_t seed) {
    static const um_service spy = {.name = "spy", .handlers = spy_handlers};
    return um_rig_new(um_text_of(""), (const um_service *[]){&minesweeper_service, &spy, NULL},
                      seed);
}

static bool is_playing_after(um_rig *rig, const char *handler, int cell) {
    const um_value *reply = um_rig_call(rig, handler, "{\"x\":%d,\"y\":%d}",
                                        cell % truth.size.width, cell / truth.size.width);
    assert_success(reply);
    return um_is(um_get(reply, "state"), "playing");
}

// After `marks` marks of the first cell, opens and marks safe cells at random until it wins.
static um_rig *win_minesweeper(const char *level, uint64_t seed, int marks) {
    um_rig *rig = new_rig(seed);
    assert_success(um_rig_call(rig, "newBoard", "{\"difficulty\":\"%s\"}", level));
    assert_success(um_rig_call(rig, "peek", "{}"));
    for (int i = 0; i < marks; i++)
        is_playing_after(rig, "markCell", 0);
    for (bool is_playing = true; is_playing;) {
        assert_success(um_rig_call(rig, "peek", "{}"));
        int cell;
        do
            cell = (int)check_random(&seed, (uint64_t)truth.size.width * truth.size.height);
        while (truth.is_mine[cell] || truth.covers[cell] == COVER_OPEN);
        um_rig_advance(rig, (int64_t)check_random(&seed, 3000));
        bool should_mark = truth.covers[cell] != COVER_PLAIN || check_random(&seed, 8) == 0;
        is_playing = is_playing_after(rig, should_mark ? "markCell" : "openCell", cell);
    }
    return rig;
}

static um_text minesweeper_verdict(const um_value *replay) {
    int64_t score = -2;
    const char *fault = minesweeper_recompute(replay, &score);
    bool agrees = score == um_int(um_get(replay, "score"), -1);
    return um_text_of(fault ? fault : agrees ? "agrees" : "differs");
}

static void random_minesweeper_wins_recompute_to_their_times(void **state) {
    (void)state;
    static const char *const levels[] = {"beginner", "intermediate", "expert"};
    for (uint64_t seed = 1; seed <= 30; seed++) {
        um_rig *rig = win_minesweeper(levels[seed % 3], seed, 0);
        assert_contains(minesweeper_verdict(served(rig, "", "")), "agrees");
        um_rig_destroy(&rig);
    }
}

static void a_forged_minesweeper_replay_is_found_out(void **state) {
    (void)state;
    um_rig *rig = win_minesweeper("intermediate", 1, 0);
    static const char *const forgeries[][3] = {
        {"\"moves\":", "\"was\":", "do not clear"},
        {"\"moves\":[", "\"moves\":[[\"open\",99,0,0],", "ignore"},
        {"\"moves\":[", "\"moves\":[[\"dig\",0,0,0],", "a move is not"},
        {"\"moves\":[", "\"moves\":[[\"mark\",0,0,999999],", "in order of time"},
        {"]]", "],[\"open\",0,0,99999999]]", "ignore"},
        {"\"mines\":40", "\"mines\":1", "not ranked"},
        {"\"seed\":\"", "\"seed\":\"00", "hex digits"},
        {"\"seed\":",
         "\"seed\":\"0000000000000000000000000000000000000000000000000000000000000000\",\"was\":",
         "a move "},
        {"\"format\":1", "\"format\":2", "format"},
    };
    for (size_t i = 0; i < UM_COUNT_OF(forgeries); i++)
        assert_contains(minesweeper_verdict(served(rig, forgeries[i][0], forgeries[i][1])),
                        forgeries[i][2]);
    um_rig_destroy(&rig);
}

// --- Limits

static void assert_ranked_without_replay(um_rig *rig) {
    assert_non_null(um_at(um_rig_scores(rig), 0));
    assert_null(um_get(um_at(um_rig_scores(rig), 0), "replay"));
}

static void a_game_that_outgrows_its_log_is_ranked_without_a_replay(void **state) {
    (void)state;
    // Each of these marks takes two bytes.
    um_rig *rig = win_minesweeper("beginner", 1, MOVE_LOG_BYTES_MAX / 2 - 256);
    assert_contains(minesweeper_verdict(served(rig, "", "")), "agrees");
    um_rig_destroy(&rig);
    rig = win_minesweeper("beginner", 1, MOVE_LOG_BYTES_MAX / 2);
    assert_ranked_without_replay(rig);
    assert_success(um_rig_call(rig, "fill", "{}"));
    assert_ranked_without_replay(rig);
    um_rig_destroy(&rig);
}

static void a_replay_goes_with_the_score_before_it_up_to_a_size(void **state) {
    (void)state;
    enum { FRAME_BYTES = 26 }; // of {"game": "g", "format": 1, "run": {"p": ...}}
    um_rig *rig = new_rig(1);
    assert_success(um_rig_call(rig, "keep", "{\"padding\":%d}", LIMIT_REPLAY_BYTES - FRAME_BYTES));
    assert_matches(um_rig_scores(rig), "[{\"replay\":{\"game\":\"g\"}},{\"board\":\"plain\"}]");
    assert_null(um_get(um_at(um_rig_scores(rig), 1), "replay"));
    assert_success(
        um_rig_call(rig, "keep", "{\"padding\":%d}", LIMIT_REPLAY_BYTES - FRAME_BYTES + 1));
    assert_ranked_without_replay(rig);
    assert_refused(um_rig_call(rig, "keep", "{}"), "internal_error");
    um_rig_destroy(&rig);
}

static int set_up(void **state) {
    (void)state;
    um_problem why;
    um_buffer compiled = test_pack_named("default");
    default_pack = pack_new(um_buffer_text(&compiled), &why);
    um_buffer_fini(&compiled);
    memory = um_arena_new();
    return default_pack ? 0 : 1;
}

static int tear_down(void **state) {
    (void)state;
    pack_destroy(&default_pack);
    um_arena_destroy(&memory);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_defense_games_recompute_to_their_scores),
        cmocka_unit_test(a_forged_defense_replay_is_found_out),
        cmocka_unit_test(trades_that_change_no_battle_are_not_recorded),
        cmocka_unit_test(a_stage_is_shown_only_if_those_before_it_are_within_a_limit_on_work),
        cmocka_unit_test(random_minesweeper_wins_recompute_to_their_times),
        cmocka_unit_test(a_forged_minesweeper_replay_is_found_out),
        cmocka_unit_test(a_game_that_outgrows_its_log_is_ranked_without_a_replay),
        cmocka_unit_test(a_replay_goes_with_the_score_before_it_up_to_a_size),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
