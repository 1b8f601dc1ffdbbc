#include "first_record.h"

#include "store/keys.h"
#include "store/players.h"
#include "worker/call.h"

#include <sodium.h>

// It is empty. A record that has no document and no change expires with its receipts.
#define DOCUMENT "um:account"

enum { TRIES = 4 };

static commit_outcome add_document(player_store *players, um_call *call, player_id player) {
    um_arena *memory = call_host_of(call)->memory;
    um_text stored;
    record next;
    um_problem why;
    if (!players->load(players, memory, &player, &stored, 1))
        return COMMIT_NOT_DONE;
    // A load test's record is meant to expire.
    if (!record_decode(memory, stored, &next, &why) || next.expires_ms != 0)
        return COMMIT_DONE;
    commit_item item = {.player = player,
                        .expected_stamp = next.stamp,
                        .deadline_ms = um_now(call) + LIMIT_DEADLINE_MS};
    char stamp[RECORD_STAMP_BYTES];
    randombytes_buf(stamp, sizeof stamp);
    if (next.stamp.size == 0)
        next.created_ms = um_now(call);
    next.stamp = (um_text){stamp, sizeof stamp};
    next.time_ms = next.time_ms > um_now(call) ? next.time_ms : um_now(call);
    record_set_document(
        &next, memory,
        &(record_document){.name = um_text_of(DOCUMENT), .format = 1, .body = um_text_of("\x80")});
    um_writer out = {0};
    item.record = record_encode(&next, &out);
    players->commit(players, memory, &(commit_item *){&item}, 1);
    writer_fini(&out);
    return item.outcome;
}

bool first_record_ensure(um_call *call, player_id player) {
    const call_host *host = call_host_of(call);
    const um_value *life =
        store_command(host->redis, host->memory, "PTTL %s", key_of_player(KEY_RECORD, player).data);
    if (!life || um_int(life, 0) == TTL_OF_A_LASTING_KEY)
        return life != NULL;
    player_store *players = players_new(host->redis);
    commit_outcome outcome = COMMIT_STALE;
    for (int i = 0; i < TRIES && outcome == COMMIT_STALE; i++)
        outcome = add_document(players, call, player);
    players_destroy(&players);
    return outcome == COMMIT_DONE || outcome == COMMIT_FULL;
}
