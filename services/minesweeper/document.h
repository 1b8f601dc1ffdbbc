// Keeps a player's board between requests.
#ifndef MINESWEEPER_DOCUMENT_H
#define MINESWEEPER_DOCUMENT_H

#include "minefield.h"
#include "replay.h"

#include <umpire/umpire.h>

#define MINESWEEPER_DOCUMENT "minesweeper"

// Sets `board` to the player's, which lasts as long as the call, or to NULL if they have none.
// False means "return UM_STOP".
bool minesweeper_load(um_call *call, minefield **board) UM_MUST_USE;
// The size of the player's board, even if the rest is damaged. Without one, `size` is left alone.
bool minesweeper_load_size(um_call *call, minefield_size *size) UM_MUST_USE;
// The moves that led to the player's board. They last as long as the call.
move_log *minesweeper_load_moves(um_call *call);
void minesweeper_save(um_call *call, const minefield *board, const move_log *moves);

#endif
