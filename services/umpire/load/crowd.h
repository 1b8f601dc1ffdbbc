// The players of a load run and their requests. The driver decides when a request starts; the
// crowd sees it through to its final answer, as a careful client would.
#ifndef UMPIRE_LOAD_CROWD_H
#define UMPIRE_LOAD_CROWD_H

#include "base/list.h"
#include "report.h"
#include "scenarios.h"
#include "timers.h"
#include "transport.h"

#include <signal.h>

enum { LOAD_PLAYERS_MAX = 1000 * 1000 };

typedef struct {
    load_transport_maker *make_transport;
    const char *host;
    int64_t port;
    const char *keys; // for ZeroMQ: a folder, or NULL
    // A connection comes with a guest, who can be the player when it has the connection to itself.
    bool connections_have_guests;
    const char *client_version, *operator_key;
    scenario_list roles;
    bool plays_script;
    int64_t players, connections, in_flight_max, seed;
    int64_t seconds, requests;                           // 0 is any number
    int64_t rate, start_rate, ramp_seconds, backlog_max; // a rate of 0 is a closed loop
    int64_t patience_seconds, resend_percent;
    bool verifies;
    // How often the user has asked to stop. Once ends the measured time, and twice all waiting.
    const volatile sig_atomic_t *interruptions;
} load_plan;

// Runs a load in one thread: sets the players up, measures, and then verifies.
// False means that the players could not be set up, and that there is nothing to report.
bool load_drive(const load_plan *plan, report *results, um_problem *why) UM_MUST_USE;

typedef enum { CROWD_SETS_UP, CROWD_MEASURES, CROWD_VERIFIES } crowd_phase;

typedef enum {
    TASK_NONE,
    TASK_LOGIN,
    TASK_MOVE,   // the scenario's
    TASK_LOOK,   // a reading of its state, or else a ping, of which the scenario is not told
    TASK_RESEND, // an answered request again, for --resend
} crowd_task;

typedef struct {
    int64_t handler_id;
    uint32_t number; // its requestId
    um_buffer payload;
} crowd_request;

// It is in `ready`, `resting`, or nowhere; or with a task, in `awaiting` or `pausing`.
typedef struct {
    list link;
    um_load_player actor;
    um_text token; // empty while it has none, or its connection speaks for it
    crowd_task task;
    crowd_request request;
    uint32_t request_count, attempts;
    int64_t intended_us, started_us, overdue_us;
    bool awaits_line, has_stopped, is_verified;
    struct crowd_resend *resend;
} crowd_player;

typedef struct {
    const load_plan *plan;
    report *results;
    load_transport *transport;
    crowd_phase phase;
    int64_t began_us;    // the measured time
    int64_t progress_us; // when a line last opened or a request ended
    crowd_player *players;
    list ready, awaiting; // `awaiting` is in order of `overdue_us`
    alarms resting, pausing;
    int64_t in_flight, playing, resend_count;
    bool logs_in, *line_is_open, has_connected;
    int64_t open_lines;
    um_problem line_trouble, set_up_failure; // empty until there is one
    uint32_t id_prefix;
    int64_t first_stamp_us;
    um_text client_version;
    um_load_shared shared[SCENARIOS_MAX]; // by role
    um_arena *run_memory;
    um_arena *memory;
    um_writer writer;
} crowd;

// Call crowd_fini whatever the result.
bool crowd_init(crowd *self, const load_plan *plan, report *results, um_problem *why) UM_MUST_USE;
void crowd_fini(crowd *self);
// Makes every player ready that has something to do in the phase. Nothing may be in flight.
void crowd_enter(crowd *self, crowd_phase phase);
// Starts the first ready player's next request, whose latency counts from `intended_us`. False if
// the player rests instead.
bool crowd_start_next(crowd *self, int64_t intended_us, int64_t now_us);
// Has a resting player make a request that changes nothing.
void crowd_start_look(crowd *self, int64_t intended_us, int64_t now_us);
// Wakes players, and sends again what is due.
void crowd_run_timers(crowd *self, int64_t now_us);
int64_t crowd_next_timer_us(const crowd *self);
// Fails every request that is in flight.
void crowd_abandon(crowd *self, int64_t now_us);

#endif
