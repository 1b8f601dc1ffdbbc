// Gives each child a metrics port of its own: the lowest, from --metrics-port up, that no other
// has.
#ifndef UMPIRE_UP_METRICS_PORTS_H
#define UMPIRE_UP_METRICS_PORTS_H

#include "children.h"

typedef struct {
    char string[48];
} metrics_argument;

// For the next child to be started. With `first` 0, it turns the child's metrics off.
metrics_argument metrics_ports_next(const children *family, int64_t first);

#endif
