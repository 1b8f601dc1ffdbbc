#include "worker/late_copies.h"

#include "proto/limits.h"

#include <endian.h>

// By then every request that was waiting is past its deadline.
enum { KEY_LOG_LIFE_MS = LIMIT_DEADLINE_MS + LIMIT_CLOCK_SKEW_MS };

typedef uint32_t key_hash;

static key_hash hash_of(um_text key) {
    return htole32((uint32_t)((uint64_t)receipt_digest(key) >> 32));
}

static bool is_logged(const record_key_log *log, um_text key) {
    key_hash hash = hash_of(key);
    for (size_t at = 0; at + sizeof hash <= log->hashes.size; at += sizeof hash) {
        if (memcmp(log->hashes.data + at, &hash, sizeof hash) == 0)
            return true;
    }
    return false;
}

// The receipts that are still there may go while it lasts. A damaged list takes no receipt, so its
// tags stay, and stop the copies of its requests. False if the store failed.
static bool start_log(record *stored, player_store *players, um_arena *memory, player_id player) {
    const um_value *lists[RECEIPT_LISTS];
    size_t total = 0, count = 0;
    for (receipt_list list = 0; list < RECEIPT_LISTS; list++) {
        lists[list] = players->receipts(players, memory, player, list);
        if (!lists[list])
            return false;
        total += um_count(lists[list]);
    }
    key_hash *hashes = um_arena_alloc(memory, total, sizeof *hashes);
    for (receipt_list list = 0; list < RECEIPT_LISTS; list++) {
        for (size_t i = 0; i < um_count(lists[list]); i++) {
            um_text encoded = um_string(um_at(lists[list], i));
            receipt found;
            um_problem why;
            if (receipt_decode(memory, encoded, &found, &why))
                hashes[count++] = hash_of(receipt_key_in(encoded));
        }
    }
    stored->key_log.watermarks = stored->watermarks;
    stored->key_log.hashes = (um_text){(const char *)hashes, count * sizeof *hashes};
    return true;
}

copy_verdict late_copies_judge(record *stored, player_store *players, um_arena *memory,
                               player_id player, const request_origin *origin, um_text key) {
    record_key_log *log = &stored->key_log;
    bool uses_log = origin->stamp_us == 0, has_log = log->until_ms > 0;
    if (watermarks_cover(stored->watermarks, origin) &&
        (!uses_log || !has_log || watermarks_cover(log->watermarks, origin) || is_logged(log, key)))
        return COPY_MAY_BE_LATE;
    if (!uses_log || !watermarks_are_ahead_of(stored->watermarks, origin))
        return COPY_IS_NEW;
    if (!has_log && !start_log(stored, players, memory, player))
        return COPY_STORE_FAILED;
    if (log->until_ms < origin->read_ms + KEY_LOG_LIFE_MS)
        log->until_ms = origin->read_ms + KEY_LOG_LIFE_MS;
    return COPY_IS_NEW;
}

void late_copies_note(record *next, um_arena *memory, const request_origin *origin, um_text key) {
    next->watermarks = watermarks_add(next->watermarks, memory, origin, record_receipt_count(next));

    um_text before = next->key_log.hashes;
    if (next->key_log.until_ms < origin->read_ms ||
        before.size >= KEY_LOG_KEYS_MAX * sizeof(key_hash)) {
        next->key_log = (record_key_log){0};
        return;
    }
    key_hash hash = hash_of(key);
    char *hashes = um_arena_alloc(memory, before.size + sizeof hash, 1);
    if (before.size > 0)
        memcpy(hashes, before.data, before.size);
    memcpy(hashes + before.size, &hash, sizeof hash);
    next->key_log.hashes = (um_text){hashes, before.size + sizeof hash};
}
