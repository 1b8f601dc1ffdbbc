// Refusals that both staged games give. Existing clients show these messages, so they are fixed.
#ifndef PROTO_CODES_RUN_H
#define PROTO_CODES_RUN_H

#define REFUSAL_NO_RUN "no_run", "No Stages Found For User"
#define REFUSAL_STAGE_MISMATCH "stage_mismatch", "Current Stage Mismatch"
#define REFUSAL_STAGE_NOT_FOUND "stage_not_found", "Target Stage Not Found"
#define REFUSAL_ELAPSED_TIME "invalid_elapsed_time", "Invalid elapsed time"
#define REFUSAL_SCORE "score_rejected", "Score Verification failed"
#define REFUSAL_NO_DEFENSE_RUN "no_run", "User Not Found"
#define REFUSAL_NO_STAGE_INFO "stage_not_found", "Not Exist Stage Info"
#define REFUSAL_TOO_FAST "move_too_fast", "Stage move action too fast"

#define MESSAGE_GAME_ENDED "Game Ended"

#endif
