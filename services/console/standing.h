// A player's standing among the others: their scores, their name, and whether they are banned.
#ifndef CONSOLE_STANDING_H
#define CONSOLE_STANDING_H

#include "task.h"

bool standing_show_scores(task *self);
bool standing_check_board(task *self);
bool standing_remove_score(task *self);
bool standing_ban(task *self);
bool standing_unban(task *self);
bool standing_reset_name(task *self);

#endif
