#include "games/runner/runner.h"

#include <string.h>
#include <sys/param.h>

// One pickup, in the millionths that item credit is kept in.
#define PICKUP INT64_C(1000000)

// Saved-up points are paid out a frame at a time, so a run that is older has none left of them.
enum { CARRY_SPENT_MS = 10000 };

// --- Time

static int64_t threshold_of(const runner_run *run, size_t stage) {
    return run->rules->stages[stage].threshold * RUNNER_POINT;
}

// What the score lacks of a stage's threshold; zero or less once it has reached it.
static int64_t shortfall(const runner_run *run, size_t stage) {
    return threshold_of(run, stage) - run->score;
}

// The run's stage, or an earlier one while the score catches up with an early move.
static size_t paying_stage(const runner_run *run) {
    size_t stage = run->stage;
    while (stage > 0 && shortfall(run, stage) > 0)
        stage--;
    return stage;
}

static bool has_leeway(const runner_run *run) {
    return run->rules->max_late_ms == RUNNER_NEVER;
}

static bool has_next_stage(const runner_run *run) {
    return run->stage + 1 < run->rules->stage_count;
}

// The last moment for the move that is due.
static int64_t move_deadline_ms(const runner_run *run) {
    if (run->due_ms == RUNNER_NEVER || run->rules->max_late_ms == RUNNER_NEVER)
        return INT64_MAX;
    return run->due_ms + run->rules->max_late_ms;
}

static int64_t stop_ms(const runner_run *run) {
    return MIN(move_deadline_ms(run), run->rules->longest_run_ms);
}

static void note_if_due(runner_run *run) {
    if (run->due_ms == RUNNER_NEVER && has_next_stage(run) && shortfall(run, run->stage + 1) <= 0)
        run->due_ms = run->now_ms;
}

// Adds to the score, which may make a move due.
static void earn(runner_run *run, int64_t millionths) {
    run->score = MIN(run->score + millionths, RUNNER_POINTS_MAX * RUNNER_POINT);
    note_if_due(run);
}

// Runs for `span_ms`, or until the next threshold, where the rate or the deadline may change.
static void run_one_stretch(runner_run *run, int64_t span_ms) {
    size_t paying = paying_stage(run);
    int64_t rate = run->rules->stages[paying].rate;
    int64_t missing = paying + 1 < run->rules->stage_count ? shortfall(run, paying + 1) : 0;
    if (missing > 0 && rate > 0)
        span_ms = MIN(span_ms, (missing + rate - 1) / rate);
    run->now_ms += span_ms;
    earn(run, span_ms * rate);
}

runner_run runner_begin(const runner_rules *rules) {
    return (runner_run){
        .rules = rules, .due_ms = RUNNER_NEVER, .item_credit = rules->item_burst * PICKUP};
}

static void run_until(runner_run *run, int64_t to_ms) {
    while (run->now_ms < MIN(to_ms, stop_ms(run)))
        run_one_stretch(run, MIN(to_ms, stop_ms(run)) - run->now_ms);
    run->now_ms = to_ms;
}

// The run of a client that is at the ceiling, and makes every move on time.
static runner_run at_ceiling(const runner_run *run) {
    return (runner_run){.rules = run->rules,
                        .now_ms = run->now_ms,
                        .stage = run->rules->stage_count - 1,
                        .score = run->ceiling,
                        .due_ms = RUNNER_NEVER};
}

void runner_advance(runner_run *run, int64_t to_ms) {
    const runner_rules *rules = run->rules;
    if (to_ms <= run->now_ms)
        return;
    if (run->ceiling > 0) {
        runner_run ahead = at_ceiling(run);
        run_until(&ahead, to_ms);
        run->ceiling = ahead.score;
    }
    int64_t refill = MIN(to_ms - run->now_ms, RUNNER_RUN_MS_MAX) * rules->item_rate;
    run->item_credit = MIN(run->item_credit + refill, rules->item_burst * PICKUP);
    run_until(run, to_ms);
    while (run->move_count && to_ms - run->moves_ms[run->move_count - 1] > rules->item_grace_ms)
        run->move_count--;
}

int64_t runner_points(const runner_run *run) {
    return run->score / RUNNER_POINT;
}

bool runner_has_stopped(const runner_run *run) {
    return run->now_ms > stop_ms(run);
}

// --- Moves

static bool was_made(const runner_run *run, int64_t current_id, int64_t target_id) {
    const runner_stage *stages = run->rules->stages;
    for (size_t i = run->stage; i > 0; i--) {
        if (stages[i].id == target_id)
            return stages[i - 1].id == current_id;
    }
    return false;
}

// Measured in time on the run as it really stands, so that early moves cannot add up: however many
// are made, the player is never more than the one tolerance ahead.
static bool is_nearly_due(const runner_run *run) {
    runner_run soon = *run;
    runner_advance(&soon, run->now_ms + run->rules->early_move_ms);
    return soon.due_ms != RUNNER_NEVER;
}

static void enter_next_stage(runner_run *run) {
    if (run->move_count < RUNNER_RECENT_MOVES_MAX)
        run->move_count++;
    memmove(run->moves_ms + 1, run->moves_ms, (run->move_count - 1) * sizeof *run->moves_ms);
    run->moves_ms[0] = run->now_ms;
    run->stage++;
    run->due_ms = RUNNER_NEVER;
    note_if_due(run);
}

runner_verdict runner_move(runner_run *run, int64_t current_id, int64_t target_id) {
    const runner_stage *stages = run->rules->stages;
    if (stages[run->stage].id != current_id)
        return was_made(run, current_id, target_id) ? RUNNER_NO_EFFECT : RUNNER_WRONG_STAGE;
    if (!has_next_stage(run) || stages[run->stage + 1].id != target_id)
        return RUNNER_WRONG_TARGET;
    if (run->now_ms > move_deadline_ms(run))
        return RUNNER_TOO_LATE;
    if (!is_nearly_due(run))
        return RUNNER_TOO_EARLY;
    enter_next_stage(run);
    return RUNNER_DONE;
}

// --- Items and the end

// An item that was on screen when the stage changed can still be picked up.
static bool is_unlocked(const runner_run *run, int64_t item_id) {
    for (size_t back = 0; back <= run->move_count && back <= run->stage; back++) {
        if (runner_stage_unlocks(&run->rules->stages[run->stage - back], item_id))
            return true;
    }
    return false;
}

// A pickup of that worth, if the score still grows and the pickup rate allows.
static runner_verdict count_pickup(runner_run *run, int64_t millionths) {
    if (runner_has_stopped(run))
        return RUNNER_NO_EFFECT;
    if (run->item_credit < PICKUP)
        return RUNNER_ITEMS_TOO_FAST;
    run->item_credit -= PICKUP;
    earn(run, millionths);
    if (run->ceiling > 0)
        run->ceiling = MIN(run->ceiling + millionths, RUNNER_POINTS_MAX * RUNNER_POINT);
    return RUNNER_DONE;
}

runner_verdict runner_pick_up(runner_run *run, int64_t item_id) {
    const runner_item *item = runner_rules_item(run->rules, item_id);
    if (!item)
        return RUNNER_UNKNOWN_ITEM;
    if (!is_unlocked(run, item_id))
        return RUNNER_LOCKED_ITEM;
    return count_pickup(run, item->points * RUNNER_POINT);
}

static bool settle(const runner_run *run, double claim, int64_t *points) {
    const runner_rules *rules = run->rules;
    int64_t rate = MAX(rules->stages[run->stage].rate, rules->stages[paying_stage(run)].rate);
    int64_t tolerance =
        MAX(rules->score_tolerance_points * RUNNER_POINT, rules->score_tolerance_ms * rate);
    if (claim > (double)(run->score + tolerance) / (double)RUNNER_POINT)
        return false;
    *points = MIN((int64_t)claim, runner_points(run));
    return true;
}

// --- Points that a restart carries over
//
// Some clients save points up, add them a second's worth at a time, and keep what is unspent when
// they restart. A second of a late stage can be minutes of the first.

int64_t runner_leeway_carry(const runner_run *run) {
    if (!has_leeway(run))
        return 0;
    const runner_stage *stages = run->rules->stages;
    int64_t fastest = 0, fastest_reached = 0;
    for (size_t i = 0; i < run->rules->stage_count; i++) {
        fastest = MAX(fastest, stages[i].rate);
        fastest_reached = i <= run->stage ? fastest : fastest_reached;
    }
    // The tolerances already cover a second of the first stage.
    int64_t saved = fastest_reached > stages[0].rate ? fastest_reached * 1000 : 0;
    int64_t unspent = run->now_ms < CARRY_SPENT_MS ? run->ceiling - run->score : 0;
    return MAX(saved, MIN(unspent, fastest * 1000));
}

runner_run runner_leeway_begin(const runner_rules *rules, int64_t carry) {
    runner_run run = runner_begin(rules);
    run.ceiling = has_leeway(&run) ? carry : 0;
    return run;
}

static bool ceiling_is_nearly_due(const runner_run *run) {
    runner_run soon = at_ceiling(run);
    run_until(&soon, run->now_ms + run->rules->early_move_ms);
    return run->ceiling > 0 && shortfall(&soon, run->stage + 1) <= 0;
}

// Only the tolerance in seconds applies, which is for the delays of messages.
static bool is_under_ceiling(const runner_run *run, double claim) {
    runner_run ahead = at_ceiling(run);
    int64_t tolerance =
        run->rules->score_tolerance_ms * run->rules->stages[paying_stage(&ahead)].rate;
    return run->ceiling > 0 && claim <= (double)(run->ceiling + tolerance) / (double)RUNNER_POINT;
}

// --- Moves that were held back

// When the move that `run` is about to make was due, had the earlier ones been on time.
static int64_t punctual_ms(const runner_leeway *self, const runner_run *run) {
    int64_t due_ms = run->due_ms == RUNNER_NEVER ? run->now_ms : run->due_ms;
    if (self->is_behind)
        return MIN(due_ms, self->due_ms);
    // The tolerances already cover a move that is only a little late.
    return run->now_ms - due_ms > run->rules->early_move_ms ? due_ms : run->now_ms;
}

static void note_move(runner_leeway *self, const runner_run *before) {
    const runner_rules *rules = before->rules;
    const runner_stage *left = &rules->stages[before->stage], *entered = left + 1;
    int64_t due_ms = punctual_ms(self, before);
    int64_t scored_until_ms = MIN(before->now_ms, rules->longest_run_ms);
    int64_t missed = MAX(0, scored_until_ms - due_ms) * (entered->rate - left->rate);
    self->arrears = MIN(MAX(0, self->arrears + missed), RUNNER_POINTS_MAX * RUNNER_POINT);
    self->is_behind =
        due_ms < before->now_ms && before->stage + 2 < rules->stage_count && entered->rate > 0;
    if (!self->is_behind)
        return;
    int64_t shortfall = threshold_of(before, before->stage + 2) - before->score - self->arrears;
    self->due_ms = MAX(due_ms, scored_until_ms + shortfall / entered->rate);
}

static void pay_arrears(runner_leeway *self, runner_run *run) {
    earn(run, self->arrears);
    self->arrears = 0;
}

// Makes the next move, if the arrears or the ceiling show that the client may have earned it.
static bool move_on(runner_leeway *self, runner_run *run) {
    if (!has_next_stage(run))
        return false;
    if (!is_nearly_due(run)) {
        runner_run paid = *run;
        earn(&paid, self->arrears);
        if (!is_nearly_due(&paid) && !ceiling_is_nearly_due(run))
            return false;
        pay_arrears(self, run);
    }
    note_move(self, run);
    enter_next_stage(run);
    return true;
}

runner_verdict runner_leeway_move(runner_leeway *self, runner_run *run, int64_t current_id,
                                  int64_t target_id) {
    const runner_stage *stage = &run->rules->stages[run->stage];
    if (has_leeway(run) && has_next_stage(run) && stage[0].id == current_id &&
        stage[1].id == target_id && move_on(self, run))
        return RUNNER_DONE;
    return runner_move(run, current_id, target_id);
}

// --- Moves that never came
//
// Clients play on after a refused move, and after one that was lost. When a pickup or the end shows
// that, the run makes the moves itself, each as if it had been held back until now.

// Several may be made at once, so even a little lateness would add up.
static runner_leeway without_tolerance(runner_leeway leeway, const runner_run *run) {
    return leeway.is_behind ? leeway : (runner_leeway){leeway.arrears, true, run->now_ms};
}

bool runner_leeway_settle(runner_leeway *self, runner_run *run, double claim, int64_t *points) {
    if (settle(run, claim, points))
        return true;
    if (!has_leeway(run))
        return false;
    runner_leeway leeway = *self;
    runner_run paid = *run;
    // A move that has only just come due is none that the client has missed.
    while (has_next_stage(&paid) && claim >= (double)paid.rules->stages[paid.stage + 1].threshold &&
           punctual_ms(&leeway, &paid) < paid.now_ms && move_on(&leeway, &paid))
        continue;
    pay_arrears(&leeway, &paid);
    if (!settle(&paid, claim, points) && !is_under_ceiling(run, claim))
        return false;
    *self = leeway;
    *run = paid;
    *points = MIN((int64_t)claim, runner_points(run));
    return true;
}

// --- A client that has been reset
//
// Its moves are repeats until it is back at the run's stage, and its score is the lower, so the
// rules take all that as it is. What they refuse is an item of a stage that the run has left.

static runner_verdict pick_up_old_item(runner_run *run, int64_t item_id) {
    size_t locked_from = run->stage;
    while (locked_from > 0 && !runner_stage_unlocks(&run->rules->stages[locked_from - 1], item_id))
        locked_from--;
    if (locked_from == 0)
        return RUNNER_LOCKED_ITEM;
    // A client that still has the item is short of the stage that locks it. The run need only stay
    // level with that, so claiming the item again and again adds nothing.
    int64_t reach = MIN(run->score, threshold_of(run, locked_from)) +
                    runner_rules_item(run->rules, item_id)->points * RUNNER_POINT;
    return reach > run->score ? count_pickup(run, reach - run->score) : RUNNER_NO_EFFECT;
}

runner_verdict runner_leeway_pick_up(runner_leeway *self, runner_run *run, int64_t item_id) {
    runner_verdict verdict = runner_pick_up(run, item_id);
    if (verdict != RUNNER_LOCKED_ITEM || !has_leeway(run))
        return verdict;
    size_t stage = run->stage + 1;
    while (stage < run->rules->stage_count &&
           !runner_stage_unlocks(&run->rules->stages[stage], item_id))
        stage++;
    runner_leeway leeway = without_tolerance(*self, run);
    runner_run moved = *run;
    while (stage < run->rules->stage_count && moved.stage < stage && move_on(&leeway, &moved))
        continue;
    if (moved.stage < stage)
        return pick_up_old_item(run, item_id);
    verdict = runner_pick_up(&moved, item_id);
    if (verdict == RUNNER_DONE) {
        *self = leeway;
        *run = moved;
    }
    return verdict;
}
