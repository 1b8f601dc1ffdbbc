// What waits in the buckets: that all of it will go, and that goods in transit are conserved.
#include "audit.h"

#include "store/keys.h"
#include "store/pieces.h"
#include "store/transit.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

// The sweep's backoff makes these about the same.
enum { STUCK_CLAIMS = 14, STUCK_MS = 5 * 60 * 1000 };
enum { AT_NOW, AT_IS_WANTED, AT_SCORE, AT_REASON }; // the reply of audit_entry.lua

static const char entry_script[] = {
#include "audit_entry.lua.inc"
};

static store_request request_standing(unsigned bucket, const char *index, um_text member,
                                      store_key source, um_text expected) {
    store_key keys[] = {key_of_bucket(bucket, index), key_of_bucket(bucket, KEY_PART_PARKED),
                        source};
    store_request request = {.script = entry_script, .key_count = UM_COUNT_OF(keys)};
    for (size_t i = 0; i < UM_COUNT_OF(keys); i++)
        store_arguments_add(&request.arguments, key_text(&keys[i]));
    store_arguments_add(&request.arguments, member);
    store_arguments_add(&request.arguments, expected);
    return request;
}

// Not a number if there is none.
static double score_of(um_arena *memory, const um_value *score) {
    return um_string(score).size > 0 ? strtod(um_arena_copy(memory, um_string(score)).data, NULL)
                                     : NAN;
}

static bool store_failed(const auditor *self, um_problem *why) {
    return um_problem_set(why, "%s", store_last_problem(self->redis));
}

// --- Timers

bool auditor_check_timers(auditor *self, um_arena *memory, const snapshot *players, size_t count) {
    size_t total = 0, at = 0;
    for (size_t i = 0; i < count; i++)
        total += players[i].record.timer_count;
    store_request *requests = um_arena_alloc(memory, total, sizeof *requests);
    for (const snapshot *each = players; each < players + count; each++) {
        for (size_t i = 0; i < each->record.timer_count; i++)
            requests[at++] =
                request_standing(key_bucket(each->id), KEY_PART_TIMERS,
                                 timer_entry_encode(memory, each->id, &each->record.timers[i]),
                                 key_of_player(KEY_RECORD, each->id), each->record.stamp);
    }
    if (!auditor_run(self, memory, requests, total))
        return false;
    for (const snapshot *each = players; each < players + count; each++) {
        for (size_t i = 0; i < each->record.timer_count; i++) {
            const um_value *reply = requests++->reply;
            double score = score_of(memory, um_at(reply, AT_SCORE));
            um_problem name = findings_quote_text(each->record.timers[i].name);
            if (isnan(score) && um_int(um_at(reply, AT_IS_WANTED), 0))
                findings_add(self->found, &each->id, "unindexed_timer",
                             "the timer %s is not in the index, and will never fire", name.text);
            else if (isinf(score))
                findings_add(self->found, &each->id, "parked_timer", "the timer %s is parked: %s",
                             name.text, findings_quote(um_at(reply, AT_REASON)).text);
        }
    }
    return true;
}

// --- Outboxes

typedef struct {
    auditor *owner;
    unsigned bucket;
    int64_t weight; // of the goods in all that are undelivered
} outbox_walk;

static um_problem describe(um_arena *memory, um_text entry) {
    record_message message;
    um_problem told = {"a score"};
    if (message_decode(memory, entry, &message))
        um_problem_describe(&told, "the message of %" PRId64 " to handler %" PRIu32 " of %s",
                            message.time_ms, message.handler_id,
                            message.to.name.size > 0 ? findings_quote_text(message.to.name).text
                                                     : player_id_format(message.to.id).string);
    return told;
}

static void check_standing(findings *found, um_arena *memory, um_text entry,
                           const um_value *reply) {
    player_id sender;
    if (!um_int(um_at(reply, AT_IS_WANTED), 0))
        return;
    if (outbox_entry_id(entry).size == 0 ||
        !player_id_read((um_text){entry.data, sizeof sender}, &sender)) {
        findings_add(found, NULL, "stuck_message", "an outbox holds %s, which is no entry",
                     findings_quote_text(entry).text);
        return;
    }
    double score = score_of(memory, um_at(reply, AT_SCORE));
    // outbox.h says how a score holds the time and the claims.
    double due_ms = score < 0 ? score + 0x1p42 : score, claims = (score - floor(score)) * 64;
    if (isnan(score))
        findings_add(found, &sender, "unswept_message",
                     "%s is not in `due`, so no sweep will find it", describe(memory, entry).text);
    else if (isinf(score))
        findings_add(found, &sender, "parked_message", "%s is parked: %s",
                     describe(memory, entry).text, findings_quote(um_at(reply, AT_REASON)).text);
    else if (claims >= STUCK_CLAIMS)
        findings_add(found, &sender, "stuck_message", "%s has been tried %d times",
                     describe(memory, entry).text, (int)claims);
    else if (due_ms + STUCK_MS < (double)um_int(um_at(reply, AT_NOW), 0))
        findings_add(found, &sender, "stuck_message",
                     "%s has long been due, and no gateway has swept it",
                     describe(memory, entry).text);
}

static void count_entry(outbox_walk *self, um_arena *memory, um_text entry) {
    findings *found = self->owner->found;
    record_message message;
    wallet goods;
    if (!message_decode(memory, entry, &message) ||
        !name_set_add(&found->counted, outbox_entry_id(entry)))
        return;
    found->messages++;
    self->weight += transit_weigh(memory, message.goods, &goods);
    findings_count_goods(found, GOODS_IN_MESSAGES, &goods);
}

static bool check_entries(void *context, um_arena *memory, const piece *page, um_problem *why) {
    outbox_walk *self = context;
    size_t count = um_count(page->items) / 2;
    outbox_entry *entries = um_arena_alloc(memory, count, sizeof *entries);
    store_request *requests = um_arena_alloc(memory, count, sizeof *requests);
    bool *is_undelivered = um_arena_alloc(memory, count, sizeof *is_undelivered);
    for (size_t i = 0; i < count; i++) {
        entries[i] = (outbox_entry){self->bucket, .bytes = um_string(um_at(page->items, 2 * i))};
        requests[i] =
            request_standing(self->bucket, KEY_PART_DUE, outbox_entry_id(entries[i].bytes),
                             key_of_bucket(self->bucket, KEY_PART_MESSAGES), entries[i].bytes);
    }
    if (!auditor_run(self->owner, memory, requests, count) ||
        !transit_find_undelivered(self->owner->redis, memory, entries, count, is_undelivered))
        return store_failed(self->owner, why);
    for (size_t i = 0; i < count; i++) {
        check_standing(self->owner->found, memory, entries[i].bytes, requests[i].reply);
        if (is_undelivered[i])
            count_entry(self, memory, entries[i].bytes);
    }
    return true;
}

// --- Marks. An id leaves `due` only once its mark has an expiry, so they are read in that order.

static bool check_marks(void *context, um_arena *memory, const piece *page, um_problem *why) {
    const outbox_walk *self = context;
    store *redis = self->owner->redis;
    for (size_t i = 0; i < um_count(page->items); i += 2) {
        um_text id = um_string(um_at(page->items, i));
        player_id sender = {0};
        if (!isinf(score_of(memory, um_at(page->items, i + 1))))
            continue;
        memcpy(&sender, id.data, id.size < sizeof sender ? id.size : sizeof sender);
        const um_value *due =
            store_command(redis, memory, "ZSCORE %s %b",
                          key_of_bucket(key_bucket(sender), KEY_PART_DUE).data, id.data, id.size);
        if (due && um_type_of(due) != UM_NIL)
            continue;
        const um_value *mark = !due ? NULL
                                    : store_command(redis, memory, "ZSCORE %b %b", page->key.data,
                                                    page->key.size, id.data, id.size);
        if (!mark)
            return store_failed(self->owner, why);
        if (isinf(score_of(memory, mark)))
            findings_add(self->owner->found, &sender, "lasting_mark",
                         "one of its messages has a mark in bucket %u that nothing will remove",
                         self->bucket);
    }
    return true;
}

// --- Conservation

static bool read_transit(auditor *self, transit *sum) {
    um_arena *memory = um_arena_new();
    store_request requests[KEY_BUCKETS];
    for (unsigned bucket = 0; bucket < KEY_BUCKETS; bucket++)
        requests[bucket] = store_request_of("HMGET %s " TRANSIT_SENT " " TRANSIT_RECEIVED,
                                            key_of_bucket(bucket, KEY_PART_TRANSIT).data);
    bool is_read = auditor_run(self, memory, requests, KEY_BUCKETS);
    *sum = (transit){0};
    for (unsigned bucket = 0; is_read && bucket < KEY_BUCKETS; bucket++) {
        const um_value *totals = requests[bucket].reply;
        sum->sent += strtoll(um_arena_copy(memory, um_string(um_at(totals, 0))).data, NULL, 10);
        sum->received += strtoll(um_arena_copy(memory, um_string(um_at(totals, 1))).data, NULL, 10);
    }
    um_arena_destroy(&memory);
    return is_read;
}

static bool walk_part(outbox_walk *self, const char *part, pieces_visitor *visit, um_problem *why) {
    for (self->bucket = 0; self->bucket < KEY_OUTBOXES; self->bucket++) {
        store_key key = key_of_bucket(self->bucket, part);
        if (!pieces_walk(self->owner->redis, key_text(&key), visit, self, why))
            return false;
    }
    return true;
}

// The totals only rise. If they are the same afterwards, the outboxes were read as of one instant.
bool auditor_check_outboxes(auditor *self, um_problem *why) {
    outbox_walk walk = {.owner = self};
    transit before, after;
    if (!read_transit(self, &before))
        return store_failed(self, why);
    if (!walk_part(&walk, KEY_PART_MESSAGES, check_entries, why))
        return false;
    if (!read_transit(self, &after))
        return store_failed(self, why);
    self->found->were_goods_moving = before.sent != after.sent || before.received != after.received;
    if (!self->found->were_goods_moving &&
        (after.sent - after.received - walk.weight) % TRANSIT_MODULUS != 0)
        findings_add(self->found, NULL, "goods_not_conserved",
                     "what was sent is not what was received, returned or is under way");
    return walk_part(&walk, KEY_PART_MARKS, check_marks, why);
}
