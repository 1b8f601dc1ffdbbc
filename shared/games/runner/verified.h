// A verified run: the client says only when it jumped, and the server plays those ticks itself,
// holds them to real time, and ranks its own score. docs/reference/games/runner.md gives the rules
// in words.
#ifndef GAMES_RUNNER_VERIFIED_H
#define GAMES_RUNNER_VERIFIED_H

#include "games/runner/course.h"
#include "games/runner/runner.h"

#define VERIFIED_MODE "verified"
// The name of its board, and of the game in its replays.
#define VERIFIED_GAME "runner-verified"

enum {
    VERIFIED_PIECE_JUMPS_MAX = 1024,
    // At five bytes to a tick, this many fit in a replay.
    VERIFIED_RUN_JUMPS_MAX = 12000,
    VERIFIED_REPLAY_FORMAT = 1,
};

// Whether the player's runner run is a verified one.
bool verified_is_running(um_call *call);

um_status verified_start(um_call *call);
um_status verified_send_jumps(um_call *call);
um_status verified_resume(um_call *call);
um_status verified_end(um_call *call);
// Adds the whole run, and its rules, to the open map.
um_status verified_put_run(um_call *call, um_writer *out);
// Answers getReplay's question {pack} with the `rules` that a viewer needs.
um_status verified_answer_rules(um_call *call);

// Plays a replay's {version, seed, ticks, jumps}. False, with the reason, unless it could be
// played.
bool verified_recompute(const um_value *replay, const course_rules *rules, course *out,
                        um_problem *why) UM_MUST_USE;

#endif
