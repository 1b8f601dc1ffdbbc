// The sizes that have a name and a leaderboard.
#ifndef MINESWEEPER_DIFFICULTY_H
#define MINESWEEPER_DIFFICULTY_H

#include "minefield.h"

typedef struct {
    const char *name;
    const char *leaderboard; // the pack's boards.json says that the lowest time wins there
    minefield_size size;
} difficulty;

// The easiest is first, and the last has no name.
extern const difficulty difficulties[];

// NULL for a custom size.
const difficulty *difficulty_of(minefield_size size);

#endif
