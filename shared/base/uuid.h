// A player's identity: 16 bytes inside the cluster, and the usual 36 characters outside it.
#ifndef BASE_UUID_H
#define BASE_UUID_H

#include "umpire/value.h"

typedef struct {
    uint8_t bytes[16];
} player_id;

typedef struct {
    char string[37];
} player_uuid;

// Marks 16 random bytes as a version 4 UUID.
player_id player_id_from_random(const uint8_t random[16]);
player_id player_id_new(void);
player_uuid player_id_format(player_id id);
bool player_id_parse(um_text uuid, player_id *id);
// From its 16 bytes. False for any other size.
bool player_id_read(um_text bytes, player_id *id);

#endif
