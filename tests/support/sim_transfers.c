// The scenario of messages and timers: players and pots send each other coins, at once or by a
// timer, while a player is erased, a backup pauses deliveries, and an operator sees to what is
// parked.
#include "support/sim_parts.h"

#include "auth/personal.h"
#include "codec/decode.h"
#include "store/wallet.h"
#include "umpire/codes.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    OPERATIONS = 16,
    AMOUNT_MAX = 10,
    FIRST_COINS = 30,
    TIMER_MAX_MS = 4000,
    TENDING_MS = 600,
    MINUTE_MS = 60 * 1000,
    BURNT = PURSE_TARGETS,
};

_Static_assert((int)OPERATIONS <= SIM_TRANSFERS_MAX, "each is followed");

static bool one_in(simulation *self, int64_t odds) {
    return sim_between(self, 1, odds) == 1;
}

static void count(simulation *self, sim_count what, bool has_happened) {
    self->result.counts[what] += has_happened;
}

static sim_record *record_of(simulation *self, const void *id) {
    sim_record *each = self->economy.records;
    for (; memcmp(&each->id, id, sizeof each->id) != 0; each++)
        UM_ENSURE(each < &self->economy.records[BURNT]);
    return each;
}

static int64_t coins_in(simulation *self, um_text encoded, const char *pocket) {
    if (encoded.size == 0)
        return 0;
    return um_int(um_get(um_get(decode_own(self->memory, encoded), pocket), PURSE_COINS), 0);
}

// An erasure takes the player's receipts, so what they had under way may be done again.
static bool is_promised(const simulation *self, size_t operation) {
    return !self->economy.records[self->operations[operation].player].is_erased;
}

// --- Each write, as the store makes it

static void see_delivery(simulation *self, const commit_item *item) {
    fake_member *waiting = fake_set_find(&self->economy.undelivered, item->mark);
    sim_expect(self, waiting != NULL, "a message was delivered twice");
    if (!waiting)
        return;
    sim_record *target = record_of(self, &item->player);
    if (target == &self->economy.records[BURNT])
        self->economy.gone += waiting->score;
    count(self, SIM_BURNT, target == &self->economy.records[BURNT]);
    count(self, SIM_DELIVERED, true);
    fake_set_remove(&self->economy.undelivered, item->mark);
}

static void see_message(simulation *self, um_text entry) {
    record_message sent;
    UM_ENSURE(message_decode(self->memory, entry, &sent));
    fake_set_add(&self->economy.undelivered, outbox_entry_id(entry),
                 coins_in(self, sent.goods, "currencies"));
    count(self, SIM_SENT_BACK, message_is_return(&sent));
    count(self, SIM_WALLET_FULL, um_text_equal(sent.code, um_text_of(CODE_WALLET_FULL)));
    count(self, SIM_GIVEN_UP, um_text_equal(sent.code, um_text_of(CODE_SENT_BACK)));
    const um_value *payload = decode_own(self->memory, sent.payload);
    if (sent.handler_id != 0 && sent.on_refused != 0)
        self->economy.transfers[um_int(um_get(payload, "operation"), 0)]
            .watchers[um_int(um_get(payload, "leg"), 0)] = record_of(self, &sent.from.id);
}

static void see_write(void *context, const commit_item *item) {
    simulation *self = context;
    if (item->mark.size > 0)
        see_delivery(self, item);
    for (size_t i = 0; i < item->effect_count; i++)
        see_message(self, item->effects[i].bytes);
    for (size_t i = 0; i < item->timer_edit_count; i++)
        sim_forget_claims(self, item->timer_edits[i].entry);
    count(self, SIM_SEQUELS, item->is_sequel);
    count(self, SIM_EXPIRED, item->is_deletion);
    count(self, SIM_OLD_TIMERS, item->record.size == 0 && item->timer_edit_count > 0);
}

// --- The store after each commit

static void check_timer(simulation *self, sim_record *owner, purse_entry entry) {
    const sim_transfer *transfer = &self->economy.transfers[entry.operation];
    const sim_transfer **pending = &owner->timers[*transfer->timer - 'a'];
    if (entry.deed == PURSE_ASKED) {
        count(self, SIM_REPLACED, *pending != NULL);
        *pending = transfer->at_ms != 0 ? transfer : NULL;
        return;
    }
    sim_expect(self, *pending == transfer, "the timer of operation %d fired though it was not set",
               entry.operation);
    sim_expect(self, sim_clock(self, LIMIT_CLOCK_SKEW_MS / 2).wall_ms >= transfer->at_ms,
               "the timer of operation %d fired early by every clock", entry.operation);
    *pending = NULL;
    count(self, SIM_FIRED, true);
}

static void check_entry(simulation *self, sim_record *owner, purse_entry entry) {
    sim_transfer *transfer = &self->economy.transfers[entry.operation];
    sim_operation *operation = &self->operations[entry.operation];
    sim_trace(self, um_text_of(""), "record %td does deed %d of operation %d",
              owner - self->economy.records, entry.deed, entry.operation);
    sim_expect(self, !transfer->is_done[entry.deed] || !is_promised(self, entry.operation),
               "deed %d of operation %d was done twice", entry.deed, entry.operation);
    sim_expect(self, !operation->is_refused, "operation %d was refused for good, and then done",
               entry.operation);
    transfer->is_done[entry.deed] = true;
    operation->position = 1;
    count(self, SIM_CHANGES, entry.deed == PURSE_ASKED);
    count(self, SIM_ON_REFUSED, entry.is_return);
    if (transfer->timer && entry.deed <= PURSE_RUNG)
        check_timer(self, owner, entry);
}

// One whose handler refuses or faults leaves nothing in the log.
static void check_no_timer_is_lost(simulation *self, sim_record *owner) {
    for (size_t i = 0; i < UM_COUNT_OF(owner->timers); i++) {
        const sim_transfer *pending = owner->timers[i];
        if (pending && !owner->is_erased && !(pending->traits & (PURSE_REFUSES | PURSE_FAULTS)))
            sim_expect(self, false, "the timer of operation %td never fired",
                       pending - self->economy.transfers);
        owner->timers[i] = NULL;
    }
}

static um_text body_of(const record *stored, const char *name) {
    const record_document *document = record_find(stored, um_text_of(name));
    return document ? document->body : um_text_of("");
}

static void check_record(simulation *self, sim_record *each, um_text bytes) {
    count(self, SIM_MADE_ANEW, each->has_expired && each->bytes.size == 0);
    each->bytes = um_arena_copy(self->memory, bytes);
    record stored;
    um_problem why;
    UM_ENSURE(record_decode(self->memory, each->bytes, &stored, &why));
    each->coins = coins_in(self, body_of(&stored, WALLET_DOCUMENT), "balances");
    for (size_t i = 0; i < stored.timer_count; i++) {
        um_text entry = timer_entry_encode(self->memory, each->id, &stored.timers[i]);
        sim_expect(self, fake_set_find(&self->store.timers, entry), "a timer is not in the index");
    }
    um_text log = body_of(&stored, PURSE_LOG), before = each->log;
    each->log = log.size > 0 ? um_string(um_get(decode_own(self->memory, log), "entries")) : log;
    if (bytes.size == 0) {
        each->has_expired = !each->is_erased;
        check_no_timer_is_lost(self, each);
        return;
    }
    bool keeps_all = before.size == 0 || (each->log.size >= before.size &&
                                          memcmp(each->log.data, before.data, before.size) == 0);
    if (!sim_expect(self, keeps_all, "a change was overwritten"))
        return;
    for (size_t at = before.size; at < each->log.size; at += sizeof(purse_entry))
        check_entry(self, each, *(const purse_entry *)(each->log.data + at));
}

static void check_store(simulation *self) {
    int64_t total = self->economy.gone;
    for (sim_record *each = self->economy.records; each <= &self->economy.records[BURNT]; each++) {
        um_text bytes = fake_store_record(&self->store, each->id);
        if (!um_text_equal(bytes, each->bytes))
            check_record(self, each, bytes);
        total += each->coins;
    }
    const fake_set *undelivered = &self->economy.undelivered;
    for (size_t i = 0; i < undelivered->count; i++) {
        um_text id = undelivered->members[i].bytes;
        sim_expect(self,
                   fake_set_range(&self->store.messages, id).count == 1 &&
                       fake_set_find(&self->store.due, id),
                   "a message has left its outbox undelivered");
        total += undelivered->members[i].score;
    }
    sim_expect(self, total == self->economy.minted, "the coins are out by %" PRId64,
               total - self->economy.minted);
}

static void check_reply(simulation *self, size_t tag, const um_value *reply) {
    size_t number = sim_request_at(self, tag)->operation;
    const um_value *code = um_get(reply, "code");
    if (code_is_retryable(um_string(code)) || !is_promised(self, number))
        return;
    sim_check_final_change(self, tag, reply);
    sim_expect(self, code || self->operations[number].position > 0,
               "request %zu was acknowledged, but the store does not hold its change", tag);
}

// --- Erasures, backups and operators

static void delete_player(simulation *self, const sim_event *event) {
    sim_record *player = &self->economy.records[event->operation];
    sim_trace(self, um_text_of(""), "record %zu is deleted", event->operation);
    self->economy.gone += player->coins;
    fake_store_delete(&self->store, player->id);
    check_store(self);
}

static void tell_erasures(simulation *self, gateway *core) {
    for (size_t i = 0; i < PURSE_PLAYERS; i++) {
        if (self->economy.records[i].is_erased)
            identity_revoke(core, &(revocation){REVOKE_ERASED,
                                                revocations_digest(self->economy.records[i].id),
                                                .until_ms = INT64_MAX});
    }
}

static void end_erasure(simulation *self, const sim_event *event) {
    delete_player(self, event);
    self->economy.erasures_under_way--;
}

static void erase(simulation *self, const sim_event *event) {
    self->economy.records[event->operation].is_erased = true;
    self->economy.erasures_under_way++;
    count(self, SIM_ERASURES, true);
    for (size_t i = 0; i < SIM_GATEWAYS; i++) {
        if (self->gateways[i].is_up)
            tell_erasures(self, &self->gateways[i].core);
    }
    delete_player(self, event);
    sim_after(self, PERSONAL_SETTLE_MS, (sim_event){end_erasure, .operation = event->operation});
}

static void toggle_pause(simulation *self, const sim_event *event) {
    self->store.is_paused = !self->store.is_paused;
    if (self->store.is_paused)
        sim_after(self, sim_outage_ms(self) / 2, *event);
}

static void wait_a_minute(simulation *self, const sim_event *event) {
    (void)event;
    sim_leap(self, MINUTE_MS + LIMIT_CLOCK_SKEW_MS);
}

// The operator gives up on what faults. Coins that the rich player is owed and cannot hold are
// freed by erasing them.
static bool should_give_up(simulation *self, um_text id) {
    record_message parked;
    UM_ENSURE(message_decode(self->memory, fake_set_range(&self->store.messages, id).members->bytes,
                             &parked));
    const sim_record *rich = &self->economy.records[PURSE_RICH];
    if (record_of(self, &parked.to.id) == rich && !rich->is_erased &&
        coins_in(self, parked.goods, "currencies") > WALLET_AMOUNT_MAX - rich->coins) {
        count(self, SIM_OVERFLOWS, true);
        erase(self, &(sim_event){.operation = PURSE_RICH});
    }
    return !message_is_return(&parked) &&
           um_int(um_get(decode_own(self->memory, parked.payload), "traits"), 0) & PURSE_FAULTS;
}

// The expiry of a pot that holds coins stays in the index for good.
static bool is_lasting(const simulation *self, um_text member) {
    timer_entry entry;
    return timer_entry_decode(member, &entry) && entry.handler_id == 0 &&
           self->economy.records[PURSE_BRIEF_POT].coins > 0;
}

// Returns when the next of them is due.
static int64_t release_parked(simulation *self, fake_set *due) {
    bool are_timers = due == &self->store.timers;
    int64_t soonest_ms = FAKE_SET_NEVER;
    for (size_t i = 0; i < due->count; i++) {
        fake_member *each = &due->members[i];
        if (each->score == FAKE_SET_NEVER) {
            timer_entry timer;
            each->score = self->store_clock.wall_ms;
            if (are_timers ? timer_entry_decode(each->bytes, &timer) && timer.handler_id != 0 &&
                                 self->now_ms > SIM_STORM_MS
                           : should_give_up(self, each->bytes))
                fake_set_add(&self->given_up, each->bytes, 0);
        }
        if (!are_timers || !is_lasting(self, each->bytes))
            soonest_ms = MIN(soonest_ms, each->score);
    }
    return soonest_ms;
}

// After the storm, the clocks leap over the waits for a retry or an expiry.
static void tend(simulation *self, const sim_event *event) {
    sim_after(self, TENDING_MS, *event);
    sim_reach_store(self);
    int64_t message_ms = release_parked(self, &self->store.due);
    int64_t timer_ms = release_parked(self, &self->store.timers);
    int64_t wait_ms = MIN(message_ms, timer_ms) - self->store_clock.wall_ms;
    um_problem ignored;
    if (self->now_ms > SIM_STORM_MS && wait_ms > 0 && MIN(message_ms, timer_ms) != FAKE_SET_NEVER)
        sim_leap(self, sim_is_answered(self, &ignored) ? wait_ms : MIN(wait_ms, MINUTE_MS));
}

// --- The beginning and the end

static void give_record(simulation *self, sim_record *owner, um_text name, int64_t coins) {
    wallet held = {0};
    wallet_set(&held, self->memory, WALLET_CURRENCIES, um_text_of(PURSE_COINS), coins);
    writer_clear(&self->out);
    um_open_map(&self->out, NULL);
    wallet_put(&held, &self->out);
    record_document document = {um_text_of(WALLET_DOCUMENT), WALLET_FORMAT, um_text_of(""),
                                .body = um_arena_copy(self->memory, writer_finish(&self->out))};
    record made = {um_text_of("original"), .is_measured = true, .watermarks = um_text_of(""),
                   .name = name};
    record_set_document(&made, self->memory, &document);
    fake_store_set_record(&self->store, owner->id, record_encode(&made, &self->out));
    self->economy.minted += coins;
}

static void give_records(simulation *self) {
    sim_record *records = self->economy.records;
    um_text hot = um_text_of(PURSE_POT "/" PURSE_HOT_KEY), none = um_text_of("");
    for (size_t i = 0; i <= PURSE_STRANGER; i++)
        records[i].id = fake_player((uint8_t)i);
    records[PURSE_HOT_POT].id = player_id_of_shared(hot, false);
    records[PURSE_BRIEF_POT].id =
        player_id_of_shared(um_text_of(PURSE_POT "/" PURSE_BRIEF_KEY), false);
    records[BURNT].id = player_id_of_shared(um_text_of(MESSAGE_BURNT_RECORD), false);
    give_record(self, &records[PURSE_RICH], none, WALLET_AMOUNT_MAX - AMOUNT_MAX / 2);
    give_record(self, &records[PURSE_STEADY], none, FIRST_COINS);
    give_record(self, &records[PURSE_MORTAL], none, FIRST_COINS);
    give_record(self, &records[PURSE_HOT_POT], hot, FIRST_COINS);
}

static unsigned draw_traits(simulation *self) {
    static const int64_t odds[] = {4, 2, 4, 6, 30, 4}; // in the order of purse_trait
    unsigned traits = 0;
    for (size_t i = 0; i < UM_COUNT_OF(odds); i++)
        traits |= (unsigned)one_in(self, odds[i]) << i;
    return traits;
}

static um_text draw_payload(simulation *self, sim_transfer *transfer, int64_t player,
                            int64_t at_ms) {
    um_writer *out = &self->out;
    writer_clear(out);
    um_open_map(out, NULL);
    um_put_string(out, "key", one_in(self, 3) ? PURSE_BRIEF_KEY : PURSE_HOT_KEY);
    int64_t to = one_in(self, 5) ? PURSE_HOT_POT : sim_between(self, 0, PURSE_TARGETS - 1);
    um_put_int(out, "to", one_in(self, 5) ? player : to);
    um_put_int(out, "traits", transfer->traits = draw_traits(self));
    if (one_in(self, 4)) {
        transfer->timer = one_in(self, 4) ? "b" : "a";
        if (!one_in(self, 6))
            transfer->at_ms =
                sim_clock(self, 0).wall_ms + at_ms + sim_between(self, 0, TIMER_MAX_MS);
        um_put_string(out, "timer", transfer->timer);
        um_put_int(out, "at", transfer->at_ms);
    }
    return um_arena_copy(self->memory, writer_finish(out));
}

// Operations come in clumps, so that they meet in a worker's round and in the store.
static void plan_operations(simulation *self) {
    int64_t at_ms = 0;
    for (size_t i = 0; i < OPERATIONS; i++) {
        if (i == 0 || one_in(self, 3))
            at_ms = sim_between(self, 0, SIM_STORM_MS);
        sim_operation operation = {.player = (uint8_t)sim_between(self, 0, PURSE_PLAYERS - 1)};
        operation.handler = one_in(self, 2) ? PURSE_PAY : PURSE_DRAW;
        operation.amount = sim_between(self, 0, AMOUNT_MAX);
        operation.gateway = sim_between(self, 0, SIM_GATEWAYS - 1);
        operation.has_id = !one_in(self, 4);
        operation.more = draw_payload(self, &self->economy.transfers[i], operation.player, at_ms);
        sim_begin(self, operation, at_ms);
    }
}

static void start(simulation *self) {
    static const sim_event mishaps[] = {
        {.act = erase, .operation = PURSE_MORTAL}, {.act = toggle_pause}, {.act = wait_a_minute}};
    self->store.after_write = see_write;
    self->store.context = self;
    give_records(self);
    check_store(self);
    plan_operations(self);
    for (size_t i = 0; i < UM_COUNT_OF(mishaps); i++) {
        if (one_in(self, 3))
            sim_after(self, sim_between(self, 0, SIM_STORM_MS), mishaps[i]);
    }
    for (size_t i = 0; i < SIM_GATEWAYS; i++)
        sim_after(self, 0, (sim_event){sim_sweep, .gateway = i});
    sim_after(self, SIM_STORM_MS / 2, (sim_event){.act = tend});
}

static bool is_settled(const simulation *self, um_problem *why) {
    if (self->store.messages.count + self->store.due.count > 0)
        return um_problem_set(why, "a message was never settled");
    if (self->store.marks.count > 0)
        return um_problem_set(why, "a mark was never dropped");
    for (size_t i = 0; i < self->store.timers.count; i++) {
        if (i > 0 || !is_lasting(self, self->store.timers.members[i].bytes))
            return um_problem_set(why, "a timer never left the index");
    }
    return self->economy.erasures_under_way == 0 || um_problem_set(why, "an erasure never ended");
}

static void check_end(simulation *self) {
    for (sim_record *each = self->economy.records; each < &self->economy.records[BURNT]; each++) {
        check_no_timer_is_lost(self, each);
        bool must_be_gone = each->is_erased || each == &self->economy.records[PURSE_STRANGER];
        sim_expect(self, !must_be_gone || each->bytes.size == 0, "record %td should not exist",
                   each - self->economy.records);
    }
    for (size_t i = 0; i < OPERATIONS; i++) {
        const sim_transfer *each = &self->economy.transfers[i];
        for (purse_deed leg = PURSE_FIRST_LEG; leg < PURSE_DEEDS; leg++)
            sim_expect(self,
                       !each->watchers[leg] || each->is_done[leg] ||
                           each->watchers[leg]->is_erased || each->traits & PURSE_REFUSES_RETURN,
                       "neither handler ran for a message of operation %zu", i);
    }
}

const sim_scenario sim_transfers = {
    .services = {&purse_service, &purse_service, &purse_service},
    .worker_count = 3,
    .start = start,
    .brief_gateway = tell_erasures,
    .check_reply = check_reply,
    .check_store = check_store,
    .is_settled = is_settled,
    .check_end = check_end,
};
