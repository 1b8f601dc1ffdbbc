// The handler ids to which the pack gives a meaning of its own. They are worked out whenever a
// worker announces itself, so that a request pays only for a binary search among a few integers.
#ifndef GATEWAY_ALIASES_H
#define GATEWAY_ALIASES_H

#include "umpire/value.h"

typedef struct {
    int64_t id;          // as a client sends it
    bool is_notice;      // it is answered with a bare success, and names no handler
    um_text name;        // borrowed from the settings
    struct route *route; // NULL until a worker announces a handler of that name
} handler_alias;

// Zeroed, it is empty.
typedef struct {
    handler_alias *entries; // by id
    size_t count;
} alias_list;

// Replaces the list with the `aliases` and `notices` of a pack's settings, with no routes yet.
// Entries that make no sense are left out, and an id that is both is an alias.
void aliases_read(alias_list *self, const um_value *settings);
void aliases_fini(alias_list *self);
// NULL when the id means what the contract says.
const handler_alias *aliases_find(const alias_list *self, int64_t id);

#endif
