// What a gateway's sweep does with store/outbox.h. Each step of it is a message to the store, which
// may be lost, repeated or late, as when the gateway freezes or dies between two.
#include "support/sim_parts.h"

#include <sys/param.h>

enum { PAUSE_MIN_MS = 50, PAUSE_MAX_MS = 500, BACKOFF_MS = 2000, BACKOFF_DOUBLINGS = 4 };

static outbox_item item_in(const sim_event *event) {
    outbox_item item;
    memcpy(&item, event->message.data, sizeof item);
    return item;
}

static void pass_on(simulation *self, const sim_event *after, sim_action *step, outbox_item item) {
    item.bytes = um_arena_copy(self->memory, item.bytes);
    sim_event next = {step, after->gateway, .address = after->address,
                      .message = {(const char *)&item, sizeof item}};
    if (!sim_strikes(self, self->fault_rates.cut_off))
        sim_send(self, next, true);
}

// Sweeps go on when the store is full.
static bool may_sweep(simulation *self) {
    sim_reach_store(self);
    return self->store.health != FAKE_STORE_DOWN && !self->store.is_paused;
}

static um_text member_of(const outbox_item *item) {
    return item->is_timer ? item->bytes : outbox_entry_id(item->bytes);
}

static void set_if_present(fake_set *set, um_text member, int64_t score) {
    if (fake_set_find(set, member))
        fake_set_add(set, member, score);
}

void sim_forget_claims(simulation *self, um_text member) {
    fake_set_remove(&self->claims, member);
    fake_set_remove(&self->given_up, member);
}

// --- Settling

static void forget_id(simulation *self, const sim_event *event) {
    outbox_item item = item_in(event);
    if (!may_sweep(self))
        return;
    fake_set_remove(&self->store.due, member_of(&item));
    sim_forget_claims(self, member_of(&item));
}

static void expire_mark(simulation *self, const sim_event *event) {
    outbox_item item = item_in(event);
    if (!may_sweep(self))
        return;
    set_if_present(&self->store.marks, member_of(&item), item.deadline_ms);
    pass_on(self, event, forget_id, item);
}

static void remove_entry(simulation *self, const sim_event *event) {
    outbox_item item = item_in(event);
    if (!may_sweep(self))
        return;
    fake_set_remove(&self->store.messages, item.bytes);
    fake_member *due = fake_set_find(&self->store.due, member_of(&item));
    if (due && due->score == FAKE_SET_NEVER)
        due->score = self->store_clock.wall_ms;
    self->scenario->check_store(self);
    item.deadline_ms = self->store_clock.wall_ms + OUTBOX_MARK_LIFE_MS;
    pass_on(self, event, expire_mark, item);
}

static void park(simulation *self, const sim_event *event) {
    outbox_item item = item_in(event);
    if (!may_sweep(self) ||
        !fake_set_find(item.is_timer ? &self->store.timers : &self->store.messages, item.bytes))
        return;
    fake_set_add(item.is_timer ? &self->store.timers : &self->store.due, member_of(&item),
                 FAKE_SET_NEVER);
    sim_forget_claims(self, member_of(&item));
    self->result.counts[SIM_PARKED]++;
}

// --- Claiming

static bool reach_own_gateway(simulation *self, const sim_event *event) {
    return (uint64_t)self->gateways[event->gateway].core.dispatch.boot == event->address &&
           sim_reach_gateway(self, event);
}

static void hand_over(simulation *self, const sim_event *event) {
    outbox_item item = item_in(event);
    if (!reach_own_gateway(self, event))
        return;
    deliveries_take(&self->gateways[event->gateway].core, &item, 1);
    sim_wake_gateway(self, event->gateway, 0);
}

static void look_at_mark(simulation *self, const sim_event *event) {
    outbox_item item = item_in(event);
    bool has_gone = item.bytes.size == OUTBOX_ID_BYTES;
    bool is_delivered = has_gone || fake_set_find(&self->store.marks, member_of(&item));
    self->result.counts[has_gone ? SIM_CUT_SHORT : is_delivered ? SIM_FOUND_MARKED : SIM_SWEPT]++;
    pass_on(self, event, is_delivered ? remove_entry : hand_over, item);
}

static void claim(simulation *self, const sim_event *event, fake_set *due, bool is_timer) {
    int64_t now_ms = self->store_clock.wall_ms;
    for (size_t i = 0; i < due->count; i++) {
        fake_member *each = &due->members[i];
        if (each->score > now_ms)
            continue;
        const fake_member *claims = fake_set_find(&self->claims, each->bytes);
        int earlier = claims ? (int)claims->score : 0;
        fake_set_add(&self->claims, each->bytes, earlier + 1);
        each->score = now_ms + (BACKOFF_MS << MIN(MAX(earlier - 1, 0), BACKOFF_DOUBLINGS));
        fake_set entry = fake_set_range(&self->store.messages, each->bytes);
        player_id owner;
        memcpy(&owner, each->bytes.data, sizeof owner);
        pass_on(self, event, is_timer ? hand_over : look_at_mark,
                (outbox_item){key_bucket(owner), is_timer,
                              .is_given_up = fake_set_find(&self->given_up, each->bytes) != NULL,
                              .tries = earlier + 1, .deadline_ms = now_ms + LIMIT_DEADLINE_MS,
                              .bytes = entry.count > 0 ? entry.members->bytes : each->bytes});
    }
}

static void drop_marks(simulation *self) {
    fake_set *marks = &self->store.marks;
    for (size_t i = marks->count; i-- > 0;) {
        if (marks->members[i].score < self->store_clock.wall_ms)
            fake_set_remove(marks, marks->members[i].bytes);
    }
}

static void take_list(simulation *self, const sim_event *event, outbox_list *items,
                      sim_action *step) {
    for (size_t i = 0; i < items->count; i++)
        pass_on(self, event, step, items->each[i]);
    outbox_list_fini(items);
}

void sim_sweep(simulation *self, const sim_event *event) {
    sim_after(self, sim_between(self, PAUSE_MIN_MS, PAUSE_MAX_MS), *event);
    sim_gateway *front = &self->gateways[event->gateway];
    if (!front->is_up || front->thaws_ms > self->now_ms)
        return;
    sim_event from = {.gateway = event->gateway, .address = (uint64_t)front->core.dispatch.boot};
    take_list(self, &from, &front->core.for_sweep.delivered, remove_entry);
    take_list(self, &from, &front->core.for_sweep.failed, park);
    if (!may_sweep(self))
        return;
    drop_marks(self);
    claim(self, &from, &self->store.timers, true);
    claim(self, &from, &self->store.due, false);
}
