#include "deletions.h"

#include "auth/personal.h"
#include "base/log.h"
#include "base/process.h"
#include "store/keys.h"

#include <stdatomic.h>
#include <stdio.h>

// After this, an erasure that has not finished is taken up again. Two at once do no harm.
enum { CLAIM_MS = 30 * 1000 };

static const char script[] = {
#include "deletions.lua.inc"
};

// While `is_busy`, the store and the entry are the thread's.
static struct {
    pthread_t thread;
    store *redis; // NULL when there is no thread to join
    char entry[sizeof(player_uuid) + sizeof ":last"];
    atomic_bool is_busy, is_stopping;
} eraser;

// Reports the entry in hand as finished, and replaces it. False if none is due.
static bool claim_next(store *redis, um_arena *memory) {
    store_arguments arguments = {0};
    store_arguments_add(&arguments, um_text_of(KEY_DELETIONS));
    store_arguments_add_int(&arguments, eraser.is_stopping ? 0 : CLAIM_MS);
    store_arguments_add_int(&arguments, PERSONAL_SETTLE_MS);
    store_arguments_add(&arguments, um_text_of(eraser.entry));
    um_text due = um_string(store_eval(redis, memory, script, 1, &arguments));
    store_arguments_fini(&arguments);
    (void)snprintf(eraser.entry, sizeof eraser.entry, "%.*s", UM_PRINT(due));
    return due.size > 0;
}

static bool erase_entry(void) {
    player_id player;
    erasure_tally tally = {0};
    um_problem why;
    if (!player_id_parse((um_text){eraser.entry, strcspn(eraser.entry, ":")}, &player))
        return true;
    if (!personal_erase(eraser.redis, player, &tally, &why)) {
        log_warning("cannot yet erase a deleted player: %s", why.text);
        return false;
    }
    if (tally.left_in[0] && strchr(eraser.entry, ':'))
        log_warning("the key %s mentions the deleted player %s, and has no rule for erasure",
                    tally.left_in, player_id_format(player).string);
    return true;
}

static void *erase_all_due(void *unused) {
    um_arena *memory = um_arena_new();
    while (erase_entry() && claim_next(eraser.redis, memory) && !eraser.is_stopping)
        um_arena_clear(memory);
    um_arena_destroy(&memory);
    eraser.is_busy = false;
    return unused;
}

static void join(void) {
    if (eraser.redis)
        pthread_join(eraser.thread, NULL);
    store_destroy(&eraser.redis);
    eraser.entry[0] = '\0';
}

void deletions_step(store *redis, um_arena *memory) {
    if (eraser.is_busy)
        return;
    join();
    if (!claim_next(redis, memory))
        return;
    eraser.redis = store_new_like(redis);
    store_require_durability(eraser.redis);
    eraser.is_busy = true;
    eraser.thread = thread_start(erase_all_due, NULL);
}

void deletions_stop(void) {
    eraser.is_stopping = true;
    join();
}
