// A load run's requestIds: its random prefix, then the player and the request's number, all in hex.
// So a reply finds its player without a table.
#ifndef UMPIRE_LOAD_REQUEST_ID_H
#define UMPIRE_LOAD_REQUEST_ID_H

#include "umpire/value.h"

enum { LOAD_ID_SIZE = 21, LOAD_ID_PLAYERS_MAX = 1 << 20 };

typedef struct {
    char data[LOAD_ID_SIZE];
} load_id;

load_id load_id_make(uint32_t prefix, size_t player, uint32_t number);
// The player that the id would be of, if it were ours, or -1. Compare the whole id to be sure.
int64_t load_id_player(um_text id);

#endif
