#include "store/visits.h"

#include "store/keys.h"

#include <sys/param.h>

enum { VISITS_PER_TRIP = 4096 };

// A full Redis takes it too: there is at most one for each record, and a guest's life hangs on it.
static const char script[] = "#!lua flags=allow-oom\n"
                             "if redis.call('PTTL', KEYS[1]) == -1 then\n"
                             "  redis.call('SET', KEYS[2], redis.call('TIME')[1] .. '000')\n"
                             "end\n"
                             "return 1";

bool visits_store(store *redis, um_arena *memory, um_buffer *players) {
    static const player_key_kind kinds[] = {KEY_RECORD, KEY_VISIT};
    size_t total = players->size / sizeof(player_id), count = MIN(total, VISITS_PER_TRIP);
    if (count == 0)
        return true;
    player_id *each = um_arena_alloc(memory, total, sizeof *each);
    memcpy(each, players->data, players->size);
    store_request *requests = um_arena_alloc(memory, count, sizeof *requests);
    for (size_t i = 0; i < count; i++) {
        requests[i] = (store_request){.script = script, .key_count = UM_COUNT_OF(kinds)};
        for (size_t k = 0; k < UM_COUNT_OF(kinds); k++) {
            store_key key = key_of_player(kinds[k], each[i]);
            store_arguments_add(&requests[i].arguments, key_text(&key));
        }
    }
    bool are_stored = store_send(redis, memory, requests, count);
    um_buffer_clear(players);
    um_buffer_append(players, each + count, (total - count) * sizeof *each);
    for (size_t i = 0; i < count; i++) {
        if (!requests[i].reply)
            um_buffer_append(players, &each[i], sizeof *each);
    }
    return are_stored;
}
