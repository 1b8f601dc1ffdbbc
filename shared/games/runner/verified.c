#include "games/runner/verified.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

typedef struct {
    int64_t ahead_ms, behind_ms; // how far play may be from the clock
    int64_t pauses, paused_ms;   // how many a run may take, and their length in all
    int64_t countdown_ms;        // added to a pause, for the player to get ready
} pace_rules;

static pace_rules pace_rules_of(const um_pack *pack) {
    const um_value *rules = um_get(um_get(um_pack_content(pack), "runner"), "pace");
    return (pace_rules){
        .ahead_ms = um_int(um_get(rules, "aheadMs"), 0),
        .behind_ms = um_int(um_get(rules, "behindMs"), 0),
        .pauses = um_int(um_get(rules, "pauses"), 0),
        .paused_ms = um_int(um_get(rules, "pausedMs"), 0),
        .countdown_ms = um_int(um_get(rules, "countdownMs"), 0),
    };
}

// --- The document
//
// It holds the simulation's state, so that a piece costs only its own ticks, and every jump so far,
// for the replay. It only ever holds a run that is still going.

enum {
    DOCUMENT_FORMAT = 1,
    GAP_BITS = 7,
    GAP_CONTINUES = 1 << GAP_BITS,
    GAP_BYTES_MAX = 4,
};

_Static_assert(RUNNER_RUN_MS_MAX / COURSE_TICK_MS < 1 << (GAP_BITS * GAP_BYTES_MAX),
               "the longest run is a gap that can be stored");

typedef struct {
    const um_pack *pack; // the one that the run started with
    const course_rules *rules;
    pace_rules pace_rules;
    course course;
    int64_t started_at_ms;
    int64_t pauses, paused_ms; // taken so far
    um_text jumps;             // the ticks from each jump to the next, seven bits to a byte
    size_t jump_count;
    int32_t last_jump;
} verified_run;

bool verified_is_running(um_call *call) {
    return um_is(um_get(um_read(call, RUNNER_DOCUMENT).value, "mode"), VERIFIED_MODE);
}

static bool begin_with(um_call *call, const um_pack *pack, verified_run *out) {
    *out = (verified_run){
        .pack = pack, .rules = course_rules_of(pack), .pace_rules = pace_rules_of(pack)};
    if (!out->rules)
        um_fail(call, CODE_CONTENT_MISSING, "The content pack has no verified runner");
    return out->rules != NULL;
}

static bool parse(const um_value *stored, verified_run *self) {
    bool fits = um_int(um_get(stored, "version"), 0) == COURSE_VERSION &&
                course_read(um_get(stored, "course"), self->rules, &self->course) &&
                self->course.status == COURSE_RUNNING;
    self->started_at_ms = run_stored_int(um_get(stored, "startedAt"), 0, RUN_TIME_MS_MAX, &fits);
    self->pauses = run_stored_int(um_get(stored, "pauses"), 0, self->pace_rules.pauses, &fits);
    self->paused_ms =
        run_stored_int(um_get(stored, "paused"), 0, self->pace_rules.paused_ms, &fits);
    self->jumps = um_string(um_get(stored, "jumps"));
    self->jump_count =
        (size_t)run_stored_int(um_get(stored, "jumpCount"), 0, VERIFIED_RUN_JUMPS_MAX, &fits);
    self->last_jump =
        (int32_t)run_stored_int(um_get(stored, "lastJump"), 0, self->course.tick, &fits);
    return fits;
}

static bool refuse_as_damaged(um_call *call) {
    um_fail(call, CODE_INTERNAL_ERROR, "The stored run does not fit its content pack");
    return false;
}

static bool read_run(um_call *call, verified_run *out) {
    um_document stored = um_read(call, RUNNER_DOCUMENT);
    if (!run_exists(call, GAME_RUNNER)) {
        um_fail(call, REFUSAL_NO_RUN);
    } else if (!verified_is_running(call)) {
        um_fail(call, CODE_WRONG_MODE, "This run is not a verified one");
    } else if (um_int(um_get(stored.value, "version"), 0) > COURSE_VERSION) {
        um_fail(call, CODE_UNAVAILABLE, "The run was written by a newer version");
    } else {
        const um_pack *pack = um_pack_named(call, stored.pack_id);
        return pack && begin_with(call, pack, out) &&
               (parse(stored.value, out) || refuse_as_damaged(call));
    }
    return false;
}

static void write_run(um_call *call, const verified_run *self) {
    um_writer *out = um_write(call, RUNNER_DOCUMENT, DOCUMENT_FORMAT, self->pack);
    um_put_string(out, "game", game_name(GAME_RUNNER));
    um_put_string(out, "mode", VERIFIED_MODE);
    um_put_int(out, "version", COURSE_VERSION);
    um_put_int(out, "startedAt", self->started_at_ms);
    um_put_int(out, "pauses", self->pauses);
    um_put_int(out, "paused", self->paused_ms);
    course_put(&self->course, out, "course");
    um_put_int(out, "jumpCount", (int64_t)self->jump_count);
    um_put_int(out, "lastJump", self->last_jump);
    um_put_bytes(out, "jumps", self->jumps.size > 0 ? self->jumps.data : "", self->jumps.size);
}

// --- Play

static void record(um_call *call, verified_run *self, const int32_t *jumps, size_t count) {
    if (count == 0)
        return;
    size_t size = self->jumps.size;
    uint8_t *bytes = um_alloc(call, size + count * GAP_BYTES_MAX, 1);
    if (size > 0)
        memcpy(bytes, self->jumps.data, size);
    for (size_t i = 0; i < count; i++) {
        uint32_t gap = (uint32_t)(jumps[i] - self->last_jump);
        for (; gap >= GAP_CONTINUES; gap >>= GAP_BITS)
            bytes[size++] = (uint8_t)(gap | GAP_CONTINUES);
        bytes[size++] = (uint8_t)gap;
        self->last_jump = jumps[i];
    }
    self->jumps = (um_text){(const char *)bytes, size};
    self->jump_count += count;
}

// Plays jumps that course_check_jumps has passed, and records those that were made. The first that
// a replay has no room for finishes the run.
static void play(um_call *call, verified_run *self, const int32_t *jumps, size_t count,
                 int32_t until) {
    size_t room = VERIFIED_RUN_JUMPS_MAX - self->jump_count;
    bool is_full = count > room;
    course_advance(&self->course, self->rules, jumps, count, is_full ? jumps[room] : until);
    if (is_full && self->course.status == COURSE_RUNNING)
        self->course.status = COURSE_FINISHED;
    while (count > 0 && jumps[count - 1] >= self->course.tick)
        count--;
    record(call, self, jumps, count);
}

// A run has a clock: the real time since its start, less its pauses. Play is measured against that
// clock as a whole and not from piece to piece, so small leads and lags cannot add up. It is
// negative during a countdown at the very start.
static int64_t clock_ms(const verified_run *self, int64_t now_ms) {
    return now_ms - self->started_at_ms - self->paused_ms;
}

// How far the ticks played so far are behind the clock.
static int64_t lag_ms(const verified_run *self, int64_t now_ms) {
    return clock_ms(self, now_ms) - (int64_t)self->course.tick * COURSE_TICK_MS;
}

// --- What clients see

static void put_progress(um_writer *out, const verified_run *self, int64_t now_ms) {
    um_put_string(out, "state", course_status_name(self->course.status));
    um_put_int(out, "tick", self->course.tick);
    um_put_int(out, "score", self->course.score);
    um_put_int(out, "stage", self->rules->runner->stages[self->course.stage].id);
    um_put_int(out, "clockMs", clock_ms(self, now_ms));
}

// Without the rules: a large pack's would not fit in a receipt.
static void put_view(um_writer *out, const verified_run *self, int64_t now_ms) {
    const pace_rules *rules = &self->pace_rules;
    um_put_string(out, "game", game_name(GAME_RUNNER));
    um_put_string(out, "mode", VERIFIED_MODE);
    um_put_int(out, "seed", self->course.seed);
    um_put_int(out, "startedAt", self->started_at_ms);
    put_progress(out, self, now_ms);
    um_put_bool(out, "behind", lag_ms(self, now_ms) > rules->behind_ms);
    um_put_int(out, "aheadMs", rules->ahead_ms);
    um_put_int(out, "behindMs", rules->behind_ms);
    um_put_int(out, "pausesLeft", rules->pauses - self->pauses);
    um_put_int(out, "pauseMsLeft", rules->paused_ms - self->paused_ms);
    course_put(&self->course, out, "course");
}

// --- The replay

// Takes one gap from the front. False if the bytes end within it, or it is too long.
static bool take_gap(um_text *bytes, int64_t *gap) {
    *gap = 0;
    for (size_t i = 0; i < GAP_BYTES_MAX && i < bytes->size; i++) {
        uint8_t byte = (uint8_t)bytes->data[i];
        *gap |= (int64_t)(byte % GAP_CONTINUES) << (i * GAP_BITS);
        if (byte < GAP_CONTINUES) {
            *bytes = (um_text){bytes->data + i + 1, bytes->size - i - 1};
            return true;
        }
    }
    return false;
}

static bool keep_replay(um_call *call, const verified_run *self) {
    um_writer *out = um_keep_replay(call, VERIFIED_GAME, VERIFIED_REPLAY_FORMAT, self->pack);
    um_put_int(out, "version", COURSE_VERSION);
    um_put_int(out, "seed", self->course.seed);
    um_put_int(out, "ticks", self->course.tick);
    um_open_array(out, "jumps");
    um_text rest = self->jumps;
    int64_t tick = 0, gap = 0;
    size_t count = 0;
    for (; count < self->jump_count && take_gap(&rest, &gap); count++) {
        tick += gap;
        um_put_int(out, NULL, tick);
    }
    um_close(out);
    return (count == self->jump_count && rest.size == 0 && tick == self->last_jump) ||
           refuse_as_damaged(call);
}

static bool read_ticks(const um_value *array, int32_t *out, um_problem *why) {
    for (size_t i = 0; i < um_count(array); i++) {
        int64_t tick = um_int(um_at(array, i), -1);
        if (tick < 0 || tick > INT32_MAX)
            return um_problem_set(why, "Entry %zu of \"jumps\" must be an integer from 0 to %d",
                                  i + 1, INT32_MAX);
        out[i] = (int32_t)tick;
    }
    return true;
}

bool verified_recompute(const um_value *replay, const course_rules *rules, course *out,
                        um_problem *why) {
    int64_t seed = um_int(um_get(replay, "seed"), -1);
    int64_t ticks = um_int(um_get(replay, "ticks"), -1);
    const um_value *listed = um_get(replay, "jumps");
    size_t count = um_count(listed);
    if (um_int(um_get(replay, "version"), 0) != COURSE_VERSION)
        return um_problem_set(why, "\"version\" is not %d, that of this simulation",
                              COURSE_VERSION);
    if (seed < 0 || seed > UINT32_MAX)
        return um_problem_set(why, "\"seed\" must be an integer of 32 bits");
    if (ticks < 0 || ticks > rules->last_tick)
        return um_problem_set(why, "\"ticks\" must be an integer from 0 to %d", rules->last_tick);
    if (um_type_of(listed) != UM_ARRAY || count > VERIFIED_RUN_JUMPS_MAX)
        return um_problem_set(why, "\"jumps\" must be an array of at most %d ticks",
                              VERIFIED_RUN_JUMPS_MAX);

    int32_t *jumps = um_memory_new(count, sizeof *jumps);
    *out = course_start((uint32_t)seed);
    bool is_playable = read_ticks(listed, jumps, why) &&
                       course_check_jumps(out, rules, jumps, count, (int32_t)ticks, why);
    if (is_playable)
        course_advance(out, rules, jumps, count, (int32_t)ticks);
    free(jumps);
    if (is_playable && out->tick < ticks)
        return um_problem_set(why, "the run crashes at tick %d, before its end", out->tick);
    return is_playable;
}

// --- Handlers

um_status verified_start(um_call *call) {
    verified_run run;
    if (!begin_with(call, um_current_pack(call), &run))
        return UM_STOP;
    run.course = course_start(um_random(call, UINT32_MAX));
    run.started_at_ms = um_now(call);
    run_note_start(call, GAME_RUNNER);
    write_run(call, &run);
    um_writer *reply = um_reply(call);
    put_view(reply, &run, um_now(call));
    um_open_map(reply, "run");
    put_view(reply, &run, um_now(call));
    um_close(reply);
    return UM_OK;
}

um_status verified_put_run(um_call *call, um_writer *out) {
    verified_run run;
    if (!read_run(call, &run))
        return UM_STOP;
    put_view(out, &run, um_now(call));
    course_rules_put(run.rules, out, "rules");
    return UM_OK;
}

typedef struct {
    int32_t to;
    int32_t *jumps;
    size_t count;
} piece;

// The seed keeps a page that is still playing an abandoned run from spoiling the current one.
static um_status read_named_run(um_call *call, verified_run *run) {
    if (!read_run(call, run))
        return UM_STOP;
    const um_value *seed = um_arg(call, "seed");
    if (seed && um_int(seed, -1) != run->course.seed)
        return um_fail(call, CODE_RUN_MISMATCH, "The seed is not that of the current run");
    return UM_OK;
}

static um_status read_piece(um_call *call, const verified_run *run, piece *out) {
    const um_value *listed = um_arg(call, "jumps");
    *out = (piece){.to = (int32_t)um_int(um_arg(call, "to"), 0),
                   .jumps = um_alloc(call, um_count(listed), sizeof *out->jumps),
                   .count = um_count(listed)};
    if (um_int(um_arg(call, "from"), -1) != run->course.tick)
        return um_fail(call, CODE_TICK_MISMATCH, "The next piece must be from tick %" PRId32,
                       run->course.tick);
    if (out->to <= run->course.tick)
        return um_fail(call, CODE_INVALID_PAYLOAD, "\"to\" must be above \"from\"");
    um_problem why;
    if (!read_ticks(listed, out->jumps, &why) ||
        !course_check_jumps(&run->course, run->rules, out->jumps, out->count, out->to, &why))
        return um_fail(call, CODE_INVALID_PAYLOAD, "%s", why.text);
    return UM_OK;
}

static um_status check_pace(um_call *call, const verified_run *run, int32_t to) {
    // By its first tick: by its last, one long piece could hide any amount of slow play.
    int64_t behind_ms = lag_ms(run, um_now(call));
    if (behind_ms > run->pace_rules.behind_ms)
        return um_fail(call, CODE_PLAY_TOO_SLOW, "The piece starts %" PRId64 " ms behind real time",
                       behind_ms);
    int64_t ahead_ms = (int64_t)to * COURSE_TICK_MS - clock_ms(run, um_now(call));
    if (ahead_ms > run->pace_rules.ahead_ms)
        return um_fail(call, CODE_PLAY_TOO_FAST, "The piece ends %" PRId64 " ms ahead of real time",
                       ahead_ms);
    return UM_OK;
}

static um_status pay_stages_since(um_call *call, const verified_run *run, size_t first) {
    size_t count = run->course.stage - first;
    if (count == 0)
        return UM_OK;
    cleared_stage *cleared = um_alloc(call, count, sizeof *cleared);
    for (size_t i = 0; i < count; i++)
        cleared[i].id = run->rules->runner->stages[first + i].id;
    return rewards_pay(call, run->pack, GAME_RUNNER, cleared, count);
}

static um_status rank(um_call *call, const verified_run *run) {
    profile player;
    if (!profile_read(call, &player))
        return UM_STOP;
    um_erase(call, RUNNER_DOCUMENT);
    if (run->course.score > player.verified_best) {
        player.verified_best = run->course.score;
        profile_write(call, &player);
    }
    um_submit_score(call, VERIFIED_GAME, run->course.score, "newVerifiedHighScore");
    if (!keep_replay(call, run))
        return UM_STOP;
    um_put_text(um_reply(call), "message", um_wording(call, MESSAGE_GAME_ENDED));
    um_put_int(um_reply(call), "best", player.verified_best);
    return UM_OK;
}

um_status verified_send_jumps(um_call *call) {
    verified_run run;
    piece sent;
    if (read_named_run(call, &run) || read_piece(call, &run, &sent) ||
        check_pace(call, &run, sent.to))
        return UM_STOP;
    size_t stage_before = run.course.stage;
    play(call, &run, sent.jumps, sent.count, sent.to);
    if (pay_stages_since(call, &run, stage_before))
        return UM_STOP;
    put_progress(um_reply(call), &run, um_now(call));
    if (run.course.status != COURSE_RUNNING)
        return rank(call, &run);
    write_run(call, &run);
    return UM_OK;
}

um_status verified_resume(um_call *call) {
    verified_run run;
    if (read_named_run(call, &run))
        return UM_STOP;
    // The clock goes back to a countdown before the last tick played, and all of that is a pause.
    int64_t length_ms = MAX(lag_ms(&run, um_now(call)) + run.pace_rules.countdown_ms, 0);
    if (run.pauses >= run.pace_rules.pauses || length_ms > run.pace_rules.paused_ms - run.paused_ms)
        return um_fail(call, CODE_NO_PAUSE_LEFT, "The run has no pause of this length left");
    run.pauses++;
    run.paused_ms += length_ms;
    write_run(call, &run);
    put_view(um_reply(call), &run, um_now(call));
    return UM_OK;
}

um_status verified_end(um_call *call) {
    verified_run run;
    if (read_named_run(call, &run))
        return UM_STOP;
    run.course.status = COURSE_FINISHED;
    put_progress(um_reply(call), &run, um_now(call));
    return rank(call, &run);
}

um_status verified_answer_rules(um_call *call) {
    const um_pack *pack = um_pack_named(call, um_string(um_arg(call, "pack")));
    if (!pack)
        return UM_STOP;
    const course_rules *rules = course_rules_of(pack);
    if (rules)
        course_rules_put(rules, um_reply(call), "rules");
    return UM_OK;
}
