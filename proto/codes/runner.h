// The runner's own failure codes. Those it shares with tower defence are in run.h.
#ifndef PROTO_CODES_RUNNER_H
#define PROTO_CODES_RUNNER_H

#define CODE_ITEM_NOT_FOUND "item_not_found"
#define CODE_ITEM_LOCKED "item_locked"
// Final, unlike rate_limited: the pickup is not to be sent again.
#define CODE_ITEM_TOO_FAST "item_too_fast"

// Verified runs.
#define CODE_WRONG_MODE "wrong_mode"
#define CODE_RUN_MISMATCH "run_mismatch"
#define CODE_TICK_MISMATCH "tick_mismatch"
#define CODE_PLAY_TOO_FAST "play_too_fast"
#define CODE_PLAY_TOO_SLOW "play_too_slow"
#define CODE_NO_PAUSE_LEFT "no_pause_left"

#endif
