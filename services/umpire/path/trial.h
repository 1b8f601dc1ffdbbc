// `umpire path --scen`: checks and times every row of a scenario file.
#ifndef UMPIRE_PATH_TRIAL_H
#define UMPIRE_PATH_TRIAL_H

#include "scen.h"

// Past this many, wrong rows are only counted.
enum { TRIAL_SHOWN_MAX = 20 };

// Prints the wrong rows and a summary, and returns whether every row was right.
bool trial_run(const grid *map, const scen *rows);

#endif
