#ifndef UMPIRE_MAINTENANCE_H
#define UMPIRE_MAINTENANCE_H

#include "umpire/value.h"

// A line on stdout for each thing that is off, from what maintenance_put wrote.
void maintenance_print(const um_value *state);

#endif
