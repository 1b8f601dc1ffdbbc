// Replays on real processes: from play to getReplay and `umpire replay`, and what ends them.
#include "auth/personal.h"
#include "codec/decode.h"
#include "services/minesweeper/minefield.h"
#include "services/umpire/replay.h"
#include "store/boards.h"
#include "store/pieces.h"
#include "store/record.h"
#include "support/fleet.h"
#include "support/gamer.h"
#include "support/operator.h"

enum { PRIMARIES = 3 };

static const um_value *await_replay(gamer *player, const char *board) {
    const um_value *reply;
    wait_until(client_is_success(
        reply = gamer_call(player, HANDLER_GET_REPLAY, "{\"board\":\"%s\"}", board)));
    return reply;
}

static const char *save(cluster *c, const um_value *replay, const char *from, const char *to) {
    um_buffer json = {0};
    um_json_print(&json, replay);
    const char *text = cluster_text(c, "%s", um_buffer_string(&json)), *at = strstr(text, from);
    um_buffer_fini(&json);
    assert_non_null(at);
    return cluster_write_file(
        c, "replay.json",
        cluster_text(c, "%.*s%s%s", (int)(at - text), text, to, at + strlen(from)));
}

static gamer *clear_a_stage(cluster *c) {
    gamer *ann = gamer_new(c, 0);
    assert_success(gamer_call(ann, HANDLER_GAME_START, "{\"game\":\"defense\",\"wait\":true}"));
    assert_success(gamer_call(ann, HANDLER_INIT_TOWER, "{\"type\":1,\"x\":0,\"y\":0}"));
    long long due_ms = gamer_int(gamer_call(ann, HANDLER_GET_WAVE, "{}"), "endsAt");
    wait_until(gamer_int(gamer_call(ann, HANDLER_GET_WAVE, "{}"), "serverTime") > due_ms);
    assert_matches(gamer_run(ann), "{\"state\":\"waiting\",\"score\":0}");
    assert_refused(gamer_call(ann, HANDLER_MOVE_STAGE, "{\"currentStage\":1,\"targetStage\":2}"),
                   "wave_not_over");
    const char *begin = "{\"currentStage\":1,\"targetStage\":1}";
    assert_success(gamer_call(ann, HANDLER_MOVE_STAGE, "%s", begin));
    assert_refused(gamer_call(ann, HANDLER_MOVE_STAGE, "%s", begin), "stage_not_found");
    wait_until(um_is(um_get(gamer_run(ann), "state"), "cleared"));
    assert_refused(gamer_call(ann, HANDLER_GET_REPLAY, "{\"board\":\"defense\"}"),
                   "replay_not_found");
    assert_matches(gamer_call(ann, HANDLER_GAME_END, "{}"), "{\"score\":130}");
    await_replay(ann, "defense");
    return ann;
}

static const um_value *watch(gamer *viewer, const gamer *player, int part) {
    return gamer_call(viewer, HANDLER_GET_REPLAY,
                      "{\"board\":\"defense\",\"uuid\":\"%s\",\"withRules\":true,\"part\":%d}",
                      player->uuid, part);
}

static void a_defense_run_is_recomputed_from_the_cluster_and_from_a_file(cluster *c) {
    cluster_start(c, (cluster_plan){.content = QUICK_PACK});
    gamer *ann = clear_a_stage(c), *bob = gamer_new(c, 0);
    assert_matches(gamer_call(bob, HANDLER_GET_LEADERBOARD, "{\"board\":\"defense\"}"),
                   "{\"entries\":[{\"uuid\":\"%s\",\"hasReplay\":true}]}", ann->uuid);
    const um_value *replay =
        gamer_call(bob, HANDLER_GET_REPLAY, "{\"board\":\"defense\",\"uuid\":\"%s\"}", ann->uuid);
    assert_matches(replay, "{\"game\":\"defense\",\"score\":130,\"run\":{\"map\":\"lane\"}}");
    assert_matches(
        watch(bob, ann, 0),
        "{\"rules\":{\"layout\":{\"width\":16}},\"wave\":{\"number\":1,"
        "\"outcome\":\"cleared\",\"scoreAtStart\":0,\"towers\":[{\"x\":0,\"level\":1}]}}");
    assert_refused(watch(bob, ann, 1), "invalid_payload");
    assert_refused(gamer_call(bob, HANDLER_GET_REPLAY, "{\"uuid\":\"ann\"}"), "invalid_payload");
    assert_contains(operator_must(c, WORDS("replay", "defense", ann->uuid)),
                    "agrees: ranked 130, recomputed 130");
    operator_cannot(c, WORDS("replay", "defense", bob->uuid), "no row");

    const char *file = save(c, replay, "", "");
    const char *const *offline =
        WORDS(PROGRAM("umpire"), "replay", "--file", file, "--pack", QUICK_PACK);
    assert_contains(cluster_must_run(c, WAIT_PATIENCE_MS, offline), "agrees: ranked 130");
    operator_cannot(c, WORDS("replay", "--file", file, "--pack", BENCH_PACK), "was played with");
    save(c, replay, "\"score\":130", "\"score\":131");
    assert_int_equal(cluster_run(c, WAIT_PATIENCE_MS, offline)->status, 3);
    save(c, replay, "\"game\":\"defense\"", "\"game\":\"chess\"");
    operator_cannot(c, WORDS("replay", "--file", file), "--program");
    operator_cannot(c, WORDS("replay", "--file", file, "--program", "true"), "gave no score");
    operator_cannot(c, WORDS("replay", "--file", file, "--program", "./none"), "cannot run");
    save(c, replay, "\"run\"", "\"ran\"");
    operator_cannot(c, WORDS("replay", "--file", file), "no successful reply");
}

// On a Redis Cluster, as the user with the least ACL.
static void a_replay_holds_its_pack_until_it_is_removed(cluster *c) {
    fleet_server **nodes = fleet_add_cluster(c, PRIMARIES, 0);
    fleet_start_umpire(
        c, cluster_text(c, "redis+cluster://umpire:first@127.0.0.1:%d?wait=0", nodes[0]->port),
        (cluster_plan){.content = QUICK_PACK});
    gamer *ann = clear_a_stage(c), *bob = clear_a_stage(c);
    const char *const *prune =
        WORDS("content", "prune", "--keep-packs", "1", "--keep-seconds", "0");
    operator_must(c, WORDS("content", "push", BENCH_PACK));
    assert_contains(operator_must(c, prune), "0 dropped");
    assert_contains(operator_must(c, WORDS("replay", "defense", ann->uuid)), "agrees: ranked");
    assert_contains(operator_must(c, WORDS("player", "export", ann->uuid)), "\"endedMs\"");

    operator_must(c, WORDS("score", "remove", "defense", ann->uuid));
    assert_refused(gamer_call(ann, HANDLER_GET_REPLAY, "{\"board\":\"defense\"}"),
                   "replay_not_found");
    assert_contains(operator_must(c, prune), "0 dropped");
    // What `umpire player erase` does, without its wait for requests that are on their way.
    um_problem why;
    store *redis = fleet_store(c->redis_url);
    assert_true(personal_erase(redis, gamer_id(bob), &(erasure_tally){0}, &why));
    store_destroy(&redis);
    for (size_t i = 0; i < PRIMARIES; i++)
        assert_int_equal(um_count(fleet_ask(nodes[i], "KEYS " KEY_REPLAYS_PATTERN)), 0);
    assert_contains(operator_must(c, prune), "1 dropped");
}

static void a_verified_run_is_recomputed(cluster *c) {
    cluster_start(c, (cluster_plan){.content = QUICK_PACK});
    gamer *ann = gamer_new(c, 0);
    long long seed = gamer_int(
        gamer_call(ann, HANDLER_GAME_START, "{\"game\":\"runner\",\"mode\":\"verified\"}"), "seed");
    wait_until(client_is_success(gamer_call(
        ann, HANDLER_SEND_JUMPS, "{\"seed\":%lld,\"from\":0,\"to\":60,\"jumps\":[3]}", seed)));
    assert_success(gamer_call(ann, HANDLER_GAME_END, "{}"));
    const um_value *replay = await_replay(ann, "runner-verified");
    assert_matches(replay, "{\"run\":{\"seed\":%lld,\"ticks\":60,\"jumps\":[3]}}", seed);
    assert_contains(operator_must(c, WORDS("replay", "runner-verified", ann->uuid)),
                    "agrees: ranked");
    const char *file = save(c, replay, "\"ticks\":", "\"ticks\":99999999,\"was\":");
    assert_int_equal(operator_run(c, WORDS("replay", "--file", file))->status, 3);

    // The rules are the run's own, whatever has been pushed since.
    assert_null(um_get(replay, "rules"));
    operator_must(c, WORDS("content", "push", BENCH_PACK));
    gamer *bob = gamer_new(c, 0);
    const um_value *watched =
        gamer_call(bob, HANDLER_GET_REPLAY,
                   "{\"board\":\"runner-verified\",\"uuid\":\"%s\",\"withRules\":true}", ann->uuid);
    const um_value *stages = um_get(um_get(watched, "rules"), "stages");
    assert_int_equal(um_count(stages), 3);
    assert_int_equal(gamer_int(um_at(stages, 1), "threshold"), 250);
}

// The mines follow from the seed, which the test reads from Redis.
static void minesweeper_is_recomputed_by_its_own_program(cluster *c) {
    cluster_start(c, (cluster_plan){0});
    gamer *ann = gamer_new(c, 0);
    assert_success(gamer_call(ann, HANDLER_NEW_BOARD, "{\"difficulty\":\"beginner\"}"));
    const um_value *reply = gamer_call(ann, HANDLER_OPEN_CELL, "{\"x\":0,\"y\":0}");
    record stored;
    um_problem why;
    const um_value *bytes =
        cluster_redis(c, "GET %s", key_of_player(KEY_RECORD, gamer_id(ann)).data);
    assert_true(record_decode(c->memory, um_string(bytes), &stored, &why));
    um_text body = record_find(&stored, um_text_of("um:minesweeper"))->body;
    minefield *twin = um_arena_alloc(c->memory, 1, sizeof *twin);
    minefield_init(twin, (minefield_size){8, 8, 10},
                   (const uint8_t *)um_string(um_get(decode_own(c->memory, body), "seed")).data);
    minefield_play(twin, (minefield_move){0},
                   um_arena_alloc(c->memory, 1, sizeof(minefield_changes)));
    for (int cell = 1; um_is(um_get(reply, "state"), "playing"); cell++) {
        if (!twin->is_mine[cell])
            reply = gamer_call(ann, HANDLER_OPEN_CELL, "{\"x\":%d,\"y\":%d}", cell % 8, cell / 8);
    }
    const um_value *replay = await_replay(ann, "minesweeper-beginner");
    assert_int_equal(gamer_int(replay, "score"), gamer_int(reply, "elapsedMs"));
    assert_contains(operator_must(c, WORDS("replay", "minesweeper-beginner", ann->uuid)),
                    "agrees: ranked");
    const char *file = save(c, replay, "\"moves\"", "\"was\"");
    assert_int_equal(operator_run(c, WORDS("replay", "--file", file))->status, 3);
}

static void a_file_and_a_program_have_their_limits(cluster *c) {
    enum { FILE_BYTES_MAX = 4 << 20, SHORT_MS = 100 };
    const char *replay = "{\"game\":\"dice\",\"score\":7,\"run\":{}}";
    cluster_write_file(c, "slow", "#!/bin/sh\nsleep 0.1; echo 7\n");
    const char *stuck = cluster_write_file(c, "stuck", "#!/bin/sh\nexec sleep 600\n");
    cluster_must_run(c, WAIT_PATIENCE_MS, WORDS("chmod", "+x", "slow", "stuck"));
    const char *const *command =
        WORDS(PROGRAM("umpire"), "replay", "--file=run", "--program=./slow");
    cluster_write_file(c, "run", cluster_text(c, "%*s", FILE_BYTES_MAX, replay));
    assert_contains(cluster_must_run(c, WAIT_PATIENCE_MS, command), "agrees: ranked 7");
    cluster_write_file(c, "run", cluster_text(c, "%*s", FILE_BYTES_MAX + 1, replay));
    assert_contains(subprocess_errors(cluster_run(c, WAIT_PATIENCE_MS, command)), "over 4 MiB");

    um_problem why;
    int64_t score = 0, start_ms = clock_steady_ms();
    assert_int_equal(recompute_by_program(cluster_parse(c, um_text_of(replay)), NULL, stuck,
                                          SHORT_MS, &score, &why),
                     RECOMPUTE_FAILED);
    assert_in_range(clock_steady_ms() - start_ms, SHORT_MS, WAIT_PATIENCE_MS);
    assert_contains(um_text_of(why.text), "took over 0.1 s");
}

// --- The cap

static void submit(cluster *c, store *redis, const board_table *table, int player, int64_t score,
                   const char *replay) {
    board_row row = {.player.bytes = {(uint8_t)player, (uint8_t)(player >> 8)},
                     .score = (double)score,
                     .time_ms = score,
                     .replay = um_text_of(replay)};
    store_request request = boards_submit_request(table, &row);
    um_problem why;
    assert_true(pieces_run(redis, c->memory, &request, 1, &why));
}

static void only_the_best_rows_keep_a_replay(cluster *c) {
    cluster_start_redis(c);
    cluster_redis(c, "CONFIG SET appendfsync no");
    um_problem why;
    store *redis = store_new(c->redis_url, &why);
    int64_t expires_ms = clock_wall_ms() + 3600000;
    board_table table = {um_text_of("b"), false, .period = {BOARD_DAILY, 0, expires_ms}};
    const char *key = "um:{board:b/daily/1970-01-01}:replays";
    for (int player = 0; player < REPLAY_ROWS_MAX; player++)
        submit(c, redis, &table, player, 10 + player, player == 0 ? "last" : "other");
    assert_int_equal(um_int(cluster_redis(c, "HLEN %s", key), 0), REPLAY_ROWS_MAX);
    assert_int_equal(um_int(cluster_redis(c, "PEXPIRETIME %s", key), 0), expires_ms);

    submit(c, redis, &table, 2000, 5, "too low");
    submit(c, redis, &table, 2001, 5000, "other"); // pushes out the last
    submit(c, redis, &table, 5, 1, "no better");
    submit(c, redis, &table, 6, 6000, "other");
    submit(c, redis, &table, 7, 7000, ""); // a better run, with none
    store_destroy(&redis);
    const um_value *kept = cluster_redis(c, "HVALS %s", key);
    assert_int_equal(um_count(kept), REPLAY_ROWS_MAX - 1);
    for (size_t i = 0; i < um_count(kept); i++)
        assert_contains(um_string(um_at(kept, i)), "other");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(a_defense_run_is_recomputed_from_the_cluster_and_from_a_file),
        cluster_test(a_replay_holds_its_pack_until_it_is_removed),
        cluster_test(a_verified_run_is_recomputed),
        cluster_test(minesweeper_is_recomputed_by_its_own_program),
        cluster_test(a_file_and_a_program_have_their_limits),
        cluster_test(only_the_best_rows_keep_a_replay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
