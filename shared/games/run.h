// What the games share: which run a request means, the profile, and stage rewards.
#ifndef GAMES_RUN_H
#define GAMES_RUN_H

#include "umpire/codes.h"
#include "umpire/umpire.h"

enum { ID_GAME_START = 2, ID_GAME_END = 3, ID_GET_STATE = 6, ID_MOVE_STAGE = 11 };

#define RUNNER_DOCUMENT "um:runner"
#define DEFENSE_DOCUMENT "um:defense"
// {game}: the one started last. Only a start while the other game has a run needs it.
#define LAST_GAME_DOCUMENT "um:lastGame"
#define PROFILE_DOCUMENT "um:profile"
// What run_choose_game and run_note_start use.
#define RUN_DOCUMENTS RUNNER_DOCUMENT, DEFENSE_DOCUMENT, LAST_GAME_DOCUMENT

typedef enum { GAME_NONE, GAME_RUNNER, GAME_DEFENSE } game_kind;

// "runner" or "defense".
const char *game_name(game_kind game);
// GAME_NONE for any other name.
game_kind game_named(um_text name);
// Whether the player has a run of that game which has not ended.
bool run_exists(um_call *call, game_kind game);
// The payload's `game`, or else the one that was started last, even if that run is over.
um_status run_choose_game(um_call *call, game_kind *out) UM_MUST_USE;
// Call it for every new run.
void run_note_start(um_call *call, game_kind game);
// The payload's id, which may come as the client's whole row from the data file. Nothing else of
// that row is believed. False means "return UM_STOP".
bool run_read_id(um_call *call, const char *field, int64_t *id) UM_MUST_USE;

// Beyond anything that play can reach, and low enough that the rules' sums cannot overflow.
#define RUN_TIME_MS_MAX (INT64_C(1) << 44)
#define RUN_AMOUNT_MAX (INT64_C(1) << 61)

// A document's number, which is 0 if absent. One out of range gives `min`, and clears `fits`.
int64_t run_stored_int(const um_value *value, int64_t min, int64_t max, bool *fits);
// Likewise, but one that is absent or no integer clears `fits` too.
int64_t run_required_int(const um_value *value, int64_t min, int64_t max, bool *fits);

typedef struct {
    int64_t runner_best;
    int64_t verified_best;
    int64_t defense_best;
    int64_t defense_stage; // the id of the stage last reached, or -1
    int64_t saved_gold;    // earned in finished defence runs; journalled as "savedGold"
} profile;

// False if it was written by a newer version.
bool profile_parse(um_document stored, profile *out) UM_MUST_USE;
// A new player's is all zero, with no stage. False means "return UM_STOP".
bool profile_read(um_call *call, profile *out) UM_MUST_USE;
void profile_write(um_call *call, const profile *self);
// Adds what a client may see of it.
void profile_put_view(um_writer *out, const char *key, const profile *self);

// --- The pack's rewards for cleared stages, which are paid into the wallet.
//
// The document is {"GAME:STAGE": when it last paid}, for rewards that pay once or have a cooldown.
// It belongs to the player and not to a run or a pack, so neither starting again nor new content
// makes such a reward due again.

#define REWARDS_DOCUMENT "um:rewards"

enum { REWARDS_REMEMBERED_MAX = 1024 };

typedef struct {
    int64_t id;
    int64_t leaks; // the monsters that got through, in defence
} cleared_stage;

bool rewards_exist(const um_pack *pack, game_kind game, int64_t stage);
// The caller reports each clearing once, and calls this at most once in a request. What is paid is
// added to the reply as `stageRewards`. What has no room is listed there as `unpaid`, and never
// holds a run up.
um_status rewards_pay(um_call *call, const um_pack *pack, game_kind game,
                      const cleared_stage *stages, size_t count) UM_MUST_USE;

// --- Refusals that both staged games give. Existing clients show these messages, so they are
// fixed.

#define REFUSAL_NO_RUN "no_run", "No Stages Found For User"
#define REFUSAL_STAGE_MISMATCH "stage_mismatch", "Current Stage Mismatch"
#define REFUSAL_STAGE_NOT_FOUND "stage_not_found", "Target Stage Not Found"
#define REFUSAL_ELAPSED_TIME "invalid_elapsed_time", "Invalid elapsed time"
#define REFUSAL_SCORE "score_rejected", "Score Verification failed"
#define REFUSAL_NO_DEFENSE_RUN "no_run", "User Not Found"
#define REFUSAL_NO_STAGE_INFO "stage_not_found", "Not Exist Stage Info"
#define REFUSAL_TOO_FAST "move_too_fast", "Stage move action too fast"

#define REFUSAL_UNKNOWN_GAME CODE_INVALID_PAYLOAD, "game must be \"runner\" or \"defense\""
#define MESSAGE_GAME_ENDED "Game Ended"

#endif
