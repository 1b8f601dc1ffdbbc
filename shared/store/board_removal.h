// Taking a player off the leaderboards, for good: what was removed does not come back.
//
// A score on its way may reach a table after the removal has passed it. So the removal first
// leaves a mark (the ban, or the time in all time's `removed`) and then walks the tables, while
// the outbox first ranks a score and lists its tables, and then looks for a mark. One of the two
// sees the other.
#ifndef STORE_BOARD_REMOVAL_H
#define STORE_BOARD_REMOVAL_H

#include "store/boards.h"

// Told of each row that has gone. Both last until it returns.
typedef struct {
    void (*note)(void *context, const board_table *table, const board_row *row); // or NULL
    void *context;
    size_t count;
} board_removals;

// Removes the player's rows in every period of the board, or of every board if `board` is empty.
// Later scores are ranked as usual. It blocks, so call it off any event loop. False if the
// store failed, perhaps half way; calling it again finishes the job.
bool board_removal_run(store *redis, um_text board, player_id player, board_removals *removed,
                       problem *why) UM_MUST_USE;

// For the outbox, once it has ranked a row: the questions that find a mark, and what they mean.
enum { BOARD_REMOVAL_CHECKS = 2 };
void board_removal_prepare_checks(store_request checks[BOARD_REMOVAL_CHECKS], um_text board,
                                  const board_row *row);
bool board_removal_covers(const store_request checks[BOARD_REMOVAL_CHECKS], const board_row *row);
// Takes that row out of its tables again, and leaves any later one.
bool board_removal_withdraw(store *redis, arena *memory, um_text board,
                            const board_row *row) UM_MUST_USE;

#endif
