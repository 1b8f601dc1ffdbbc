#include "store/outbox.h"

#include "proto/limits.h"

#include <stdlib.h>
#include <sys/param.h>

// Lua's unpack fails at about 8,000 values, and Redis serves nobody else while a script runs.
enum { ITEMS_PER_CALL = 512 };

static const char probe_script[] = {
#include "outbox_probe.lua.inc"
};

static const char claim_script[] = {
#include "outbox_claim.lua.inc"
};

static const char settle_script[] = {
#include "outbox_settle.lua.inc"
};

static const char parked_script[] = {
#include "outbox_parked.lua.inc"
};

void outbox_list_add(outbox_list *self, const outbox_item *item) {
    if (!self->memory)
        self->memory = um_arena_new();
    if (self->count == self->capacity) {
        self->capacity = 2 * self->capacity + 16;
        self->each = um_memory_resize(self->each, self->capacity, sizeof *self->each);
    }
    outbox_item *added = &self->each[self->count++];
    *added = *item;
    added->bytes = um_arena_copy(self->memory, item->bytes);
    added->reason = item->reason.size ? um_arena_copy(self->memory, item->reason) : um_text_of("");
    self->bytes += sizeof *item + item->bytes.size + item->reason.size;
}

void outbox_list_fini(outbox_list *self) {
    free(self->each);
    um_arena_destroy(&self->memory);
    *self = (outbox_list){0};
}

// `parts` ends with NULL.
static store_request on_bucket(const char *script, unsigned bucket, const char *const *parts) {
    store_request request = {.script = script};
    for (; *parts; parts++, request.key_count++) {
        store_key key = key_of_bucket(bucket, *parts);
        store_arguments_add(&request.arguments, key_text(&key));
    }
    return request;
}

// --- One request for the items of each bucket

typedef struct {
    store_request *requests;
    size_t count;
    store_request *open[KEY_OUTBOXES];
} bucket_calls;

static bucket_calls calls_for(um_arena *memory, size_t items) {
    return (bucket_calls){.requests = um_arena_alloc(memory, KEY_OUTBOXES + items / ITEMS_PER_CALL,
                                                     sizeof(store_request))};
}

// It has no arguments yet if it is new.
static store_request *call_with_room(bucket_calls *self, unsigned bucket) {
    store_request *open = self->open[bucket];
    if (!open || open->arguments.count >= open->key_count + 2 + ITEMS_PER_CALL)
        self->open[bucket] = &self->requests[self->count++];
    return self->open[bucket];
}

// --- Claiming

enum { CLAIMED_AT_TIME, CLAIMED_AT_WAIT, CLAIMED_AT_ITEMS };
enum { STATE_TIMER = 1, STATE_GIVEN_UP = 2, STATE_CLAIM = 4 };

static unsigned mark_bucket_of(const outbox_item *item) {
    return item->is_timer ? OUTBOX_NO_MARK : outbox_entry_mark_bucket(item->bytes);
}

// A handler must not be run for a message that it has had, since it might fail and park it.
static bool sort_by_marks(store *redis, um_arena *memory, const outbox_item *items, size_t count,
                          outbox_list *due, outbox_list *delivered) {
    store_request *looks = um_arena_alloc(memory, count, sizeof *looks);
    size_t sent = 0;
    for (const outbox_item *each = items; each < items + count; each++) {
        if (mark_bucket_of(each) == OUTBOX_NO_MARK)
            continue;
        store_key marks = key_of_bucket(mark_bucket_of(each), KEY_PART_MARKS);
        looks[sent].command = "ZSCORE";
        store_arguments_add(&looks[sent].arguments, key_text(&marks));
        store_arguments_add(&looks[sent++].arguments, outbox_entry_id(each->bytes));
    }
    bool all_answered = store_send(redis, memory, looks, sent);
    for (const outbox_item *each = items; each < items + count; each++) {
        const store_request *look = mark_bucket_of(each) == OUTBOX_NO_MARK ? NULL : looks++;
        bool has_gone = !each->is_timer && each->bytes.size == OUTBOX_ID_BYTES;
        if (has_gone || (look && um_string(look->reply).size > 0))
            outbox_list_add(delivered, each);
        else if (!look || look->reply)
            outbox_list_add(due, each);
    }
    return all_answered;
}

static void read_claims(unsigned bucket, const um_value *reply, um_buffer *items) {
    for (size_t i = CLAIMED_AT_ITEMS; i < um_count(reply); i += 2) {
        int64_t state = um_int(um_at(reply, i + 1), 0);
        outbox_item item = {
            .bucket = bucket,
            .is_timer = state & STATE_TIMER,
            .is_given_up = state & STATE_GIVEN_UP,
            .tries = (int)(state / STATE_CLAIM),
            .deadline_ms = um_int(um_at(reply, CLAIMED_AT_TIME), 0) + LIMIT_DEADLINE_MS,
            .bytes = um_string(um_at(reply, i)),
        };
        um_buffer_append(items, &item, sizeof item);
    }
}

// Keeps the buckets that have something due, and gives the others their wait. One script for all
// costs an idle cluster a tenth of what their claims would, but a Cluster allows no such script.
static bool probe(store *redis, um_arena *memory, outbox_look *looks, unsigned *buckets,
                  size_t *count) {
    static const char *const parts[] = {KEY_PART_DUE, KEY_PART_MARKS, "outbox", KEY_PART_TIMERS};
    store_request request = {.script = probe_script, .key_count = *count * UM_COUNT_OF(parts)};
    for (size_t i = 0; i < request.key_count; i++) {
        store_key key =
            key_of_bucket(buckets[i / UM_COUNT_OF(parts)], parts[i % UM_COUNT_OF(parts)]);
        store_arguments_add(&request.arguments, key_text(&key));
    }
    // After a refusal, the claims find which bucket is damaged.
    bool is_reachable = store_send(redis, memory, &request, 1) || request.failure == STORE_REFUSED;
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        int64_t wait_ms = um_int(um_at(request.reply, i), 0);
        looks[buckets[i]].wait_ms = !is_reachable ? -1 : wait_ms < 0 ? INT64_MAX : wait_ms;
        if (is_reachable && wait_ms == 0)
            buckets[kept++] = buckets[i];
    }
    *count = kept;
    return is_reachable;
}

bool outbox_claim(store *redis, um_arena *memory, outbox_look looks[KEY_OUTBOXES], size_t room,
                  outbox_list *due, outbox_list *delivered) {
    static const char *const parts[] = {
        KEY_PART_MESSAGES, KEY_PART_DUE,  KEY_PART_TIMERS, KEY_PART_MARKS,
        KEY_PART_PARKED,   KEY_PART_HOLD, "outbox",        NULL};
    store_request requests[KEY_OUTBOXES];
    unsigned buckets[KEY_OUTBOXES];
    size_t count = 0;
    for (unsigned bucket = 0; bucket < KEY_OUTBOXES; bucket++) {
        if (looks[bucket].is_wanted)
            buckets[count++] = bucket;
    }
    if (count > KEY_BUCKETS / 2 && !store_is_cluster(redis) &&
        !probe(redis, memory, looks, buckets, &count))
        return false;
    for (size_t i = 0; i < count; i++) {
        requests[i] = on_bucket(claim_script, buckets[i], parts);
        store_arguments_add_int(&requests[i].arguments,
                                (int64_t)MIN((room + count - 1) / count, ITEMS_PER_CALL));
    }
    bool all_answered = store_send(redis, memory, requests, count);
    um_buffer items = {0};
    for (size_t i = 0; i < count; i++) {
        int64_t wait_ms = um_int(um_at(requests[i].reply, CLAIMED_AT_WAIT), -1);
        looks[buckets[i]].wait_ms = requests[i].reply && wait_ms < 0 ? INT64_MAX : wait_ms;
        read_claims(buckets[i], requests[i].reply, &items);
    }
    if (items.size > 0)
        all_answered &= sort_by_marks(redis, memory, (const outbox_item *)(const void *)items.data,
                                      items.size / sizeof(outbox_item), due, delivered);
    um_buffer_fini(&items);
    return all_answered;
}

// --- Settling

typedef struct {
    bool has_failed;
    const store_request *call; // of the step in hand, or NULL
} settling;

// `latest_ms` is the latest time at which a step ran, by any bucket's clock.
static bool take_step(store *redis, um_arena *memory, const outbox_list *items, settling *states,
                      outbox_step step, int64_t *latest_ms) {
    static const char *const parts[][5] = {
        [OUTBOX_REMOVE_ENTRY] = {KEY_PART_HOLD, KEY_PART_MESSAGES, KEY_PART_DUE, KEY_PART_PARKED},
        [OUTBOX_EXPIRE_MARK] = {KEY_PART_HOLD, KEY_PART_MARKS},
        [OUTBOX_FORGET_ID] = {KEY_PART_HOLD, KEY_PART_DUE},
    };
    bucket_calls calls = calls_for(memory, items->count);
    for (size_t i = 0; i < items->count; i++) {
        const outbox_item *each = &items->each[i];
        unsigned bucket = step == OUTBOX_EXPIRE_MARK ? mark_bucket_of(each) : each->bucket;
        states[i].call = NULL;
        if (states[i].has_failed || bucket == OUTBOX_NO_MARK)
            continue;
        store_request *call = call_with_room(&calls, bucket);
        if (call->arguments.count == 0) {
            *call = on_bucket(settle_script, bucket, parts[step]);
            store_arguments_add_int(&call->arguments, step);
            store_arguments_add_int(&call->arguments, *latest_ms + OUTBOX_MARK_LIFE_MS);
        }
        bool is_whole = step == OUTBOX_REMOVE_ENTRY || each->bytes.size < OUTBOX_ID_BYTES;
        store_arguments_add(&call->arguments,
                            is_whole ? each->bytes : outbox_entry_id(each->bytes));
        states[i].call = call;
    }
    bool all_answered = store_send(redis, memory, calls.requests, calls.count);
    for (size_t i = 0; i < items->count; i++) {
        int64_t time_ms = states[i].call ? um_int(states[i].call->reply, 0) : 0;
        states[i].has_failed |= states[i].call && time_ms == 0;
        *latest_ms = MAX(*latest_ms, time_ms);
    }
    return all_answered;
}

bool outbox_settle(store *redis, um_arena *memory, const outbox_list *delivered, outbox_step last) {
    settling *states = um_arena_alloc(memory, delivered->count, sizeof *states);
    int64_t latest_ms = 0;
    bool all_answered = true;
    for (outbox_step step = OUTBOX_REMOVE_ENTRY; step <= last; step++)
        all_answered &= take_step(redis, memory, delivered, states, step, &latest_ms);
    return all_answered;
}

// --- Parking, and the census

static store_request operation(const char *name, unsigned bucket, const outbox_item *item) {
    static const char *const parts[] = {KEY_PART_MESSAGES, KEY_PART_DUE, KEY_PART_TIMERS,
                                        KEY_PART_PARKED, NULL};
    store_request request = on_bucket(parked_script, bucket, parts);
    store_arguments_add(&request.arguments, um_text_of(name));
    if (item) {
        store_arguments_add_int(&request.arguments, item->is_timer);
        store_arguments_add(&request.arguments, item->bytes);
    }
    return request;
}

bool outbox_park(store *redis, um_arena *memory, const outbox_list *failed) {
    store_request *requests = um_arena_alloc(memory, failed->count, sizeof *requests);
    for (size_t i = 0; i < failed->count; i++) {
        requests[i] = operation("park", failed->each[i].bucket, &failed->each[i]);
        store_arguments_add(&requests[i].arguments, failed->each[i].reason);
    }
    return store_send(redis, memory, requests, failed->count);
}

bool outbox_each_parked(store *redis, um_arena *memory,
                        bool (*visit)(void *context, const outbox_item *item), void *context) {
    enum { AT_KIND, AT_ENTRY, AT_REASON };
    bool all_answered = true;
    for (unsigned bucket = 0; bucket < KEY_OUTBOXES; bucket++) {
        um_text first = um_text_of("0"), cursor = first;
        do {
            store_request page = operation("list", bucket, NULL);
            store_arguments_add(&page.arguments, cursor);
            all_answered &= store_send(redis, memory, &page, 1);
            if (!page.reply && page.failure != STORE_CUT_OFF && page.failure != STORE_REFUSED)
                return false;
            cursor = page.reply ? um_string(um_at(page.reply, 0)) : first;
            for (size_t i = 1; i < um_count(page.reply); i++) {
                const um_value *found = um_at(page.reply, i);
                outbox_item item = {bucket, .is_timer = um_int(um_at(found, AT_KIND), 0),
                                    .bytes = um_string(um_at(found, AT_ENTRY)),
                                    .reason = um_string(um_at(found, AT_REASON))};
                if (!visit(context, &item))
                    return all_answered;
            }
        } while (!um_text_equal(cursor, first));
    }
    return all_answered;
}

static bool release(store *redis, um_arena *memory, const outbox_item *item, bool gives_up,
                    bool *was_parked) {
    store_request request = operation("release", item->bucket, item);
    store_arguments_add_int(&request.arguments, gives_up);
    bool is_answered = store_send(redis, memory, &request, 1);
    *was_parked = um_int(request.reply, 0) == 1;
    return is_answered;
}

bool outbox_retry(store *redis, um_arena *memory, const outbox_item *item, bool *was_parked) {
    return release(redis, memory, item, false, was_parked);
}

bool outbox_give_up(store *redis, um_arena *memory, const outbox_item *item, bool *was_parked) {
    return release(redis, memory, item, true, was_parked);
}

// `figures` is NULL if the bucket has not answered.
static void add_up(const um_value *figures, outbox_counts *of_bucket, outbox_counts *total) {
    if (figures)
        *of_bucket = (outbox_counts){um_int(um_at(figures, 0), 0), um_int(um_at(figures, 1), 0),
                                     um_int(um_at(figures, 2), 0)};
    total->waiting += of_bucket->waiting;
    total->overdue += of_bucket->overdue;
    total->parked += of_bucket->parked;
}

bool outbox_count(store *redis, um_arena *memory, outbox_census *census) {
    store_request requests[KEY_OUTBOXES];
    for (unsigned bucket = 0; bucket < KEY_OUTBOXES; bucket++)
        requests[bucket] = operation("count", bucket, NULL);
    bool all_answered = store_send(redis, memory, requests, KEY_OUTBOXES);
    census->messages = census->timers = (outbox_counts){0};
    for (unsigned i = 0; i < KEY_OUTBOXES; i++) {
        add_up(um_at(requests[i].reply, 0), &census->buckets[i].messages, &census->messages);
        add_up(um_at(requests[i].reply, 1), &census->buckets[i].timers, &census->timers);
    }
    return all_answered;
}

bool outbox_post(store *redis, um_arena *memory, const outbox_entry *entry) {
    static const char script[] =
        "#!lua\n"
        "if redis.call('EXISTS', KEYS[1]) == 1 then return 0 end\n"
        "redis.call('ZADD', KEYS[2], 0, ARGV[1])\n"
        "redis.call('ZADD', KEYS[3], redis.call('TIME')[1] .. '000', ARGV[2])\n"
        "return 1";
    store_key hold = key_of_bucket(entry->bucket, KEY_PART_HOLD);
    store_key messages = key_of_bucket(entry->bucket, KEY_PART_MESSAGES);
    store_key due = key_of_bucket(entry->bucket, KEY_PART_DUE);
    um_text arguments[] = {key_text(&hold), key_text(&messages), key_text(&due), entry->bytes,
                           outbox_entry_id(entry->bytes)};
    return um_int(store_eval_texts(redis, memory, script, 3, arguments, UM_COUNT_OF(arguments)), 0);
}
