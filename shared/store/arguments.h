// The encoding of store_arguments, which is Redis's own.
#ifndef STORE_ARGUMENTS_H
#define STORE_ARGUMENTS_H

#include "store/store.h"

// Begins a command of `count` arguments, its name among them.
void arguments_begin_command(store_arguments *self, size_t count);
// Takes the first argument off encoded ones. Empty if there is none.
um_text arguments_take(um_text *encoded);

#endif
