// The names of our keys in Redis. They are part of the stored format; see docs/storage.md.
#ifndef STORE_KEYS_H
#define STORE_KEYS_H

#include "base/uuid.h"

// Keys that one script touches share the hash tag in braces, as Redis Cluster requires.
#define KEY_SECRETS "um:{meta}:secrets"
#define KEY_CONTENT "um:{meta}:content"
#define KEY_PACKS "um:{meta}:packs"
#define KEY_CONTENT_HISTORY "um:{meta}:content-history"
#define KEY_REVOCATIONS "um:{meta}:revocations"
#define KEY_LASTING_REVOCATIONS "um:{meta}:lasting-revocations"
#define KEY_HANDLERS "um:{meta}:handlers"
#define KEY_RUNNING "um:{meta}:running:"
#define KEY_NAMES "um:{names}"
#define KEY_BOARD_PREFIX "um:{board:"
// For SCAN: every player's record.
#define KEY_RECORD_PATTERN "um:{[0-9][0-9]}:p:*"

enum { KEY_BUCKETS = 64 };

typedef struct {
    char data[128];
    size_t size;
} store_key;

typedef enum { KEY_RECORD = 'p', KEY_JOURNAL = 'j', KEY_REFUSALS = 'r' } player_key_kind;

unsigned key_bucket(player_id player);
// um:{BUCKET}:KIND:UUID
store_key key_of_player(player_key_kind kind, player_id player);
// Whose key of that kind it is. False if it is no such key.
bool key_parse_player(um_text key, player_key_kind kind, player_id *owner);
store_key key_of_outbox(unsigned bucket);
// `board` must pass boards_is_name.
store_key key_of_board(um_text board, const char *part);

static inline um_text key_text(const store_key *key) {
    return (um_text){key->data, key->size};
}

#endif
