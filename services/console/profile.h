// Who a player is, and finding one.
#ifndef CONSOLE_PROFILE_H
#define CONSOLE_PROFILE_H

#include "task.h"

enum {
    PROFILE_QUERY_BYTES_MAX = 256,
    PROFILE_CURSOR_BYTES_MAX = 48,
    PROFILE_MATCHES_MAX = 20,
    // One search reads about this many names, and then hands back a cursor.
    PROFILE_NAMES_SEARCHED = 100000,
};

typedef struct {
    player_uuid uuid;
    um_text name, user_id; // empty for none
    bool is_banned;
    bool is_known; // something is stored
} profile;

// Of the task's player, who must be known.
bool profile_require(task *self, profile *out) UM_MUST_USE;
// Adds its fields to the open map.
void profile_put(const profile *self, um_writer *out);

// The operation `find`.
bool profile_find(task *self);

#endif
