// Decides when requests start, in each phase of a run.
#include "../commands.h"
#include "base/clock.h"
#include "crowd.h"
#include "timers.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    // The longest sleep: how soon a signal or an overdue reply is noticed.
    TICK_US = 50 * 1000,
    FIRST_CONNECTION_US = 3 * UM_LOAD_SECOND_US,
    PATIENCE_AFTER_INTERRUPTION_US = 3 * UM_LOAD_SECOND_US,
};

static bool has_room(const crowd *players) {
    return players->in_flight < players->plan->in_flight_max;
}

static bool can_start(const crowd *players) {
    return has_room(players) && !list_is_empty(&players->ready);
}

// Sleeps until there is something to do, and returns the time.
static int64_t turn(crowd *players, int64_t now_us, int64_t until_us) {
    int64_t timer_us = crowd_next_timer_us(players);
    until_us = MIN(until_us, now_us + TICK_US);
    players->transport->wait(players->transport, MIN(until_us, timer_us));
    now_us = clock_steady_us();
    crowd_run_timers(players, now_us);
    return now_us;
}

// Each request has its own patience too. This spares a crowd from waiting it out in turn.
static bool is_hopeless(const crowd *players, int64_t now_us) {
    const load_plan *plan = players->plan;
    int64_t patience_us = plan->patience_seconds * UM_LOAD_SECOND_US;
    if (*plan->interruptions > 0)
        patience_us = MIN(patience_us, PATIENCE_AFTER_INTERRUPTION_US);
    return *plan->interruptions > 1 || now_us - players->progress_us > patience_us;
}

// --- Before the measured time

static bool is_idle(const crowd *players) {
    return players->in_flight == 0 && players->resting.count == 0;
}

static bool check_set_up(const crowd *players, int64_t now_us, um_problem *why) {
    const load_plan *plan = players->plan;
    if (*plan->interruptions > 0)
        return um_problem_set(why, "stopped before the players were set up");
    if (players->set_up_failure.text[0])
        return um_problem_set(why, "cannot set the players up: %s", players->set_up_failure.text);
    if (!players->has_connected && now_us - players->progress_us > FIRST_CONNECTION_US)
        return um_problem_set(why, "cannot reach a gateway at %s:%" PRId64 ": %s", plan->host,
                              plan->port, players->line_trouble.text);
    if (is_hopeless(players, now_us) && is_idle(players) && players->open_lines < plan->connections)
        return um_problem_set(why, "only %" PRId64 " of %" PRId64 " connections opened: %s",
                              players->open_lines, plan->connections, players->line_trouble.text);
    return true;
}

static bool set_up(crowd *players, um_problem *why) {
    crowd_enter(players, CROWD_SETS_UP);
    for (int64_t now_us = clock_steady_us(); check_set_up(players, now_us, why);
         now_us = turn(players, now_us, INT64_MAX)) {
        while (can_start(players))
            crowd_start_next(players, now_us, now_us);
        if (is_idle(players) && players->open_lines == players->plan->connections)
            return true;
    }
    return false;
}

// --- The measured time

typedef struct {
    crowd *players;
    int64_t stop_us, requests_left;
    pace timetable; // of an open loop
} measurement;

// These two start what they can, and return when to be called again, or 0 if they will start no
// more.

static int64_t feed_closed_loop(measurement *self, int64_t now_us) {
    if (now_us >= self->stop_us)
        return 0;
    while (self->requests_left > 0 && can_start(self->players)) {
        int64_t sent_us = clock_steady_us();
        self->requests_left -= crowd_start_next(self->players, sent_us, sent_us);
    }
    return self->requests_left > 0 ? self->stop_us : 0;
}

static void record_unsent(const crowd *players, int64_t count, const char *code,
                          const char *message, int64_t now_us) {
    report_outcome outcome = {.kind = REPORT_FAILED,
                              .handler_name = "(not sent)",
                              .code = um_text_of(code),
                              .message = um_text_of(message),
                              .at_us = now_us - players->began_us};
    while (count-- > 0)
        report_record(players->results, &outcome);
}

static int64_t feed_open_loop(measurement *self, int64_t now_us) {
    crowd *players = self->players;
    pace *timetable = &self->timetable;
    record_unsent(players, pace_advance(timetable, now_us - players->began_us), "backlog_full",
                  "More requests were overdue than --backlog allows", now_us);
    while (timetable->count > 0 && has_room(players)) {
        int64_t intended_us = players->began_us + pace_oldest_us(timetable);
        if (!list_is_empty(&players->ready)) {
            if (!crowd_start_next(players, intended_us, now_us))
                continue;
        } else if (players->resting.count > 0) {
            // The rate must be kept, and the rules give nobody a move.
            crowd_start_look(players, intended_us, now_us);
        } else {
            break;
        }
        pace_drop_oldest(timetable);
    }
    if (timetable->count > 0)
        return INT64_MAX; // only a reply can make room
    return timetable->next_us == INT64_MAX ? 0 : players->began_us + timetable->next_us;
}

// The time includes the wait for the last replies, so that a stall at the end is not hidden.
static void measure(crowd *players) {
    const load_plan *plan = players->plan;
    measurement self = {players, .requests_left = plan->requests ? plan->requests : INT64_MAX};
    int64_t duration_us = (plan->seconds ? plan->seconds : REPORT_SECONDS_MAX) * UM_LOAD_SECOND_US;
    if (plan->rate > 0)
        pace_init(&self.timetable,
                  (pace_plan){plan->rate, plan->start_rate, plan->ramp_seconds * UM_LOAD_SECOND_US,
                              duration_us, self.requests_left, plan->backlog_max});
    crowd_enter(players, CROWD_MEASURES);
    report_begin(players->results);
    int64_t now_us = players->began_us = clock_steady_us();
    self.stop_us = now_us + duration_us;
    for (;;) {
        if (players->in_flight == 0)
            players->progress_us = now_us;
        int64_t next_us = 0;
        if (*plan->interruptions == 0 && players->playing > 0)
            next_us = (plan->rate > 0 ? feed_open_loop : feed_closed_loop)(&self, now_us);
        if ((next_us == 0 && players->in_flight == 0) || is_hopeless(players, now_us))
            break;
        now_us = turn(players, now_us, next_us ? next_us : INT64_MAX);
        report_progress(players->results, now_us - players->began_us);
    }
    crowd_abandon(players, now_us);
    if (*plan->interruptions == 0)
        record_unsent(players, (int64_t)self.timetable.count, "not_sent",
                      "The run ended before they could be sent", now_us);
    report_end(players->results, now_us - players->began_us);
    pace_fini(&self.timetable);
}

// --- After it

static void verify(crowd *players) {
    crowd_enter(players, CROWD_VERIFIES);
    int64_t now_us = clock_steady_us();
    for (; !is_hopeless(players, now_us); now_us = turn(players, now_us, INT64_MAX)) {
        while (can_start(players))
            crowd_start_next(players, now_us, now_us);
        if (players->in_flight == 0)
            break;
    }
    crowd_abandon(players, now_us);

    int64_t differing = 0;
    um_problem first;
    for (int64_t i = 0; i < players->plan->players; i++) {
        um_load_player *actor = &players->players[i].actor;
        if (!players->players[i].is_verified)
            um_load_differs(actor, "the run ended before it was checked");
        if (actor->difference && differing++ == 0)
            um_problem_describe(&first, "player %s: %s", actor->uuid, actor->difference);
    }
    report_verified(players->results, players->plan->players, differing,
                    differing ? first.text : NULL);
}

bool load_drive(const load_plan *plan, report *results, um_problem *why) {
    crowd players;
    bool is_set_up = crowd_init(&players, plan, results, why) && set_up(&players, why);
    if (is_set_up)
        measure(&players);
    if (is_set_up && plan->verifies)
        verify(&players);
    if (is_set_up && plan->resend_percent > 0)
        um_command_say("sent %" PRId64 " answered requests again", players.resend_count);
    crowd_fini(&players);
    return is_set_up;
}
