// Seeded runs on random rules, against a client that keeps its own score frame by frame.
#include "base/memory.h"
#include "codec/json.h"
#include "game/runner.h"
#include "support/check.h"

#include <math.h>

enum { STAGES = 8, RUNS = 2000, FRAME_MS = 20, JITTER_MS = 400 };

typedef struct {
    arena *memory;
    uint64_t random;
    runner_stage stages[STAGES];
    runner_item item;
    runner_rules rules;
} world;

static int64_t draw(world *self, int64_t bound) {
    return (int64_t)check_random(&self->random, (uint64_t)bound);
}

static void world_init(world *self, uint64_t seed) {
    *self = (world){.memory = arena_new(), .random = seed};
    problem why;
    const um_value *items = json_parse(self->memory, um_text_of("[1]"), &why);
    int64_t threshold = 0;
    int64_t rate = 1000 + draw(self, 3000);
    for (int i = 0; i < STAGES; i++) {
        self->stages[i] = (runner_stage){i, threshold, rate, items};
        threshold += 1 + draw(self, rate * 12 / 1000);
        rate += draw(self, rate * 3 / 2);
    }
    self->item = (runner_item){1, draw(self, 200)};
    self->rules = (runner_rules){
        .stages = self->stages,
        .stage_count = STAGES,
        .items = &self->item,
        .item_count = 1,
        .early_move_ms = 2000,
        .max_late_ms = 5000,
        .longest_run_ms = 3600000,
        .score_tolerance_points = 5,
        .score_tolerance_ms = 2000,
        .item_grace_ms = 5000,
        .item_rate = 1000,
        .item_burst = 5,
    };
}

// Plays one run, and returns the client's score. Each message is delayed, but none overtakes.
static double play_honestly(world *self, runner_run *run, bool scores_by_the_second) {
    int64_t start_delay_ms = draw(self, JITTER_MS + 1);
    int64_t length_ms = 1000 + draw(self, 60000);
    int64_t next_item_ms = draw(self, 12000);
    double score = 0;
    int stage = 0;
    for (int64_t now_ms = FRAME_MS; now_ms <= length_ms; now_ms += FRAME_MS) {
        double rate = (double)self->stages[stage].rate / 1000;
        if (!scores_by_the_second)
            score += rate * FRAME_MS / 1000;
        else if (now_ms % 1000 == 0)
            score += rate;
        if (now_ms >= next_item_ms) {
            score += (double)self->item.points;
            next_item_ms = now_ms + 700 + draw(self, 12000);
            runner_advance(run, now_ms + draw(self, JITTER_MS + 1) - start_delay_ms);
            assert_int_equal(runner_pick_up(run, 1), RUNNER_DONE);
        }
        if (stage + 1 < STAGES && score >= (double)self->stages[stage + 1].threshold) {
            runner_advance(run, now_ms + draw(self, JITTER_MS + 1) - start_delay_ms);
            assert_int_equal(runner_move(run, stage, stage + 1), RUNNER_DONE);
            assert_int_equal(runner_move(run, stage, stage + 1), RUNNER_NO_EFFECT);
            stage++;
        }
    }
    runner_advance(run, length_ms + draw(self, JITTER_MS + 1) - start_delay_ms);
    return score;
}

static void honest_runs_are_never_refused_and_inflated_ones_always(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        world game;
        world_init(&game, seed);
        runner_run run = runner_begin(&game.rules);
        double score = play_honestly(&game, &run, seed % 2);
        int64_t points = 0;
        if (!runner_settle(&run, score, &points))
            fail_msg("seed %d: %f was refused", (int)seed, score);
        assert_true((double)points <= score && points <= runner_points(&run));
        double tolerance = fmax(5, (double)game.stages[run.stage].rate * 2 / 1000);
        assert_false(runner_settle(&run, (double)runner_points(&run) + 1 + tolerance, &points));
        arena_destroy(&game.memory);
    }
}

static void moving_as_early_as_allowed_scores_the_same_as_on_time(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        world game;
        world_init(&game, seed);
        runner_rules strict = game.rules;
        strict.early_move_ms = 0;
        runner_run runs[] = {runner_begin(&game.rules), runner_begin(&strict)};
        for (int64_t now_ms = 0; runs[1].stage + 1 < STAGES; now_ms++) {
            for (runner_run *run = runs; run < runs + COUNT_OF(runs); run++) {
                runner_advance(run, now_ms);
                while (runner_move(run, (int64_t)run->stage, (int64_t)run->stage + 1) ==
                       RUNNER_DONE)
                    continue;
            }
            assert_int_equal(runs[0].score, runs[1].score);
        }
        arena_destroy(&game.memory);
    }
}

static void many_small_steps_come_to_the_same_as_one(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        world game;
        world_init(&game, seed);
        runner_run stepped = runner_begin(&game.rules);
        stepped.stage = (size_t)draw(&game, STAGES);
        runner_run whole = stepped;
        for (int i = 0; i < 200; i++)
            runner_advance(&stepped, stepped.now_ms + draw(&game, 700));
        runner_advance(&whole, stepped.now_ms);
        assert_int_equal(whole.score, stepped.score);
        assert_int_equal(whole.due_ms, stepped.due_ms);
        arena_destroy(&game.memory);
    }
}

static void the_largest_rates_and_items_do_not_overflow(void **state) {
    (void)state;
    world game;
    world_init(&game, 0);
    game.rules.stage_count = 1;
    game.rules.longest_run_ms = RUNNER_RUN_MS_MAX;
    game.stages[0].rate = RUNNER_RATE_MAX;
    game.item.points = RUNNER_POINTS_MAX;
    runner_run run = runner_begin(&game.rules);
    for (int64_t i = 1; i <= 20; i++) {
        runner_advance(&run, RUNNER_RUN_MS_MAX / 20 * i);
        assert_int_equal(runner_pick_up(&run, 1), RUNNER_DONE);
    }
    assert_int_equal(runner_points(&run), RUNNER_POINTS_MAX);
    arena_destroy(&game.memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(honest_runs_are_never_refused_and_inflated_ones_always),
        cmocka_unit_test(moving_as_early_as_allowed_scores_the_same_as_on_time),
        cmocka_unit_test(many_small_steps_come_to_the_same_as_one),
        cmocka_unit_test(the_largest_rates_and_items_do_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
