#include "store/claims.h"

#include "proto/limits.h"
#include "store/keys.h"

#include <sodium.h>

static const char take_script[] = {
#include "claims_take.lua.inc"
};

typedef struct {
    commit_item *item;
    um_text rival; // the claim that another book holds, or empty
    bool has_lapsed;
} claimant;

// Each step fills in one request for each claimant that is left.
typedef struct {
    store *redis;
    um_arena *memory;
    claimant *each;
    store_request *requests;
    size_t count;
} contest;

static void add_claim_key(store_arguments *arguments, um_text request_id) {
    uint8_t digest[crypto_generichash_BYTES_MIN];
    crypto_generichash(digest, sizeof digest, (const uint8_t *)request_id.data, request_id.size,
                       NULL, 0);
    store_key key = key_of_bucket(digest[0] % KEY_BUCKETS, KEY_PART_CLAIM);
    sodium_bin2hex(key.data + key.size, sizeof key.data - key.size, digest, sizeof digest);
    store_arguments_add(arguments, um_text_of(key.data));
}

// A failure that is one claim's own must not hold up the rest of the batch.
static commit_outcome outcome_of(store_failure failure) {
    return failure == STORE_FULL      ? COMMIT_FULL
           : failure == STORE_CUT_OFF ? COMMIT_CUT_OFF
           : failure == STORE_REFUSED ? COMMIT_DAMAGED
                                      : COMMIT_NOT_DONE;
}

// Sends the requests, and keeps the claimants for which `goes_on` says so of the reply.
static bool run_step(contest *self, bool (*goes_on)(claimant *each, const um_value *reply)) {
    size_t count = self->count;
    bool is_whole = store_send(self->redis, self->memory, self->requests, count);
    bool is_reachable = true;
    self->count = 0;
    for (size_t i = 0; i < count; i++) {
        const store_request *request = &self->requests[i];
        claimant *each = &self->each[i];
        if (!request->reply) {
            each->item->outcome = outcome_of(request->failure);
            is_reachable &= each->item->outcome != COMMIT_NOT_DONE;
        } else if (goes_on(each, request->reply)) {
            self->each[self->count++] = *each;
        }
    }
    return is_whole || is_reachable;
}

static bool has_rival(claimant *each, const um_value *reply) {
    each->rival = um_string(um_at(reply, 0));
    each->has_lapsed = um_int(um_at(reply, 1), 0) == 1;
    each->item->outcome = each->rival.size > 0 ? COMMIT_CONTESTED : COMMIT_NOT_DONE;
    return each->rival.size > sizeof(player_id);
}

static bool take(contest *self) {
    for (size_t i = 0; i < self->count; i++) {
        const commit_item *item = self->each[i].item;
        self->requests[i] = (store_request){.script = take_script, .key_count = 1};
        store_arguments *arguments = &self->requests[i].arguments;
        add_claim_key(arguments, item->claim);
        store_arguments_add(arguments, (um_text){(const char *)&item->player, sizeof item->player});
        store_arguments_add_int(arguments, item->deadline_ms);
        store_arguments_add_int(arguments, item->record_expires_ms);
        store_arguments_add(arguments, self->each[i].rival);
        store_arguments_add_int(arguments, LIMIT_CLOCK_SKEW_MS);
    }
    return run_step(self, has_rival);
}

static bool may_take_over(claimant *each, const um_value *has_receipt) {
    if (um_int(has_receipt, 1) != 0)
        each->item->outcome = COMMIT_CLAIMED;
    return each->has_lapsed && each->item->outcome != COMMIT_CLAIMED;
}

// The time was read before this look, so a lapsed rival cannot commit after it. One that tries
// again changes its claim, and the second `take` then fails.
static bool look_at_rivals(contest *self) {
    for (size_t i = 0; i < self->count; i++) {
        player_id book;
        memcpy(&book, self->each[i].rival.data, sizeof book);
        store_key receipts = key_of_player(KEY_JOURNAL, book);
        self->requests[i] = store_request_of("EXISTS %s", receipts.data);
    }
    return run_step(self, may_take_over);
}

bool claims_take(store *redis, um_arena *memory, commit_item *const *items, size_t count) {
    size_t wanted = 0;
    for (size_t i = 0; i < count; i++)
        wanted += items[i]->claim.size > 0;
    if (wanted == 0)
        return true;
    contest self = {redis, memory, um_arena_alloc(memory, wanted, sizeof(claimant)),
                    um_arena_alloc(memory, wanted, sizeof(store_request)), 0};
    for (size_t i = 0; i < count; i++) {
        if (items[i]->claim.size > 0)
            self.each[self.count++] = (claimant){items[i], um_text_of(""), false};
    }
    return take(&self) && look_at_rivals(&self) && take(&self);
}
