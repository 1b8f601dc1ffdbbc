// The names of the built-in handlers, which a command knows without asking a cluster.
#ifndef UMPIRE_HANDLER_NAMES_H
#define UMPIRE_HANDLER_NAMES_H

#include "umpire/value.h"

// NULL for a handler that is not built in, and -1 for such a name.
const char *handler_name_of(int64_t id);
int64_t handler_id_of(um_text name);

#endif
