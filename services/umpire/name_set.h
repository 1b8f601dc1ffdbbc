// A set of names, for not doing a thing twice. It keeps a digest of each, in about 64 bytes.
#ifndef UMPIRE_NAME_SET_H
#define UMPIRE_NAME_SET_H

#include "base/table.h"
#include "umpire/base.h"

typedef struct {
    table digests;
    um_arena *memory;
} name_set;

void name_set_init(name_set *self);
void name_set_fini(name_set *self);
bool name_set_has(const name_set *self, um_text name);
// False if it was there already.
bool name_set_add(name_set *self, um_text name);

#endif
