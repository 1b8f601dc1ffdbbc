// Whole games on the quick pack, played as an honest client would, checking each step.
#ifndef SUPPORT_PLAY_H
#define SUPPORT_PLAY_H

#include "support/gamer.h"

// Each plays from gameStart to gameEnd, and finds the score on the leaderboard.
void play_runner(gamer *player);
void play_defense(gamer *player);
// Plays both, and checks that each service took part.
void play_both_games(cluster *owner);

#endif
