// The way between a worker and the store. On either side of a call the worker may wait, freeze or
// die, and a commit that it has given up on may still arrive.
#include "support/sim_parts.h"

#include <inttypes.h>

enum { STALL_MAX_MS = 8 };

player_store *sim_reach_store(simulation *self) {
    self->store_clock = sim_clock(self, self->store_skew_ms);
    self->store.health = self->now_ms < self->store_heals_ms ? self->store_fault : FAKE_STORE_WELL;
    return &self->store.interface;
}

// False if the worker is dead by the end of it.
static bool meet_faults(sim_worker *worker, const char *moment) {
    simulation *self = worker->owner;
    if (worker->is_dead)
        return false;
    if (sim_strikes(self, self->fault_rates.die)) {
        sim_kill_worker(self, worker);
    } else if (sim_strikes(self, self->fault_rates.freeze)) {
        int64_t ms = sim_outage_ms(self);
        // Otherwise it is the store that is slow, and the heartbeats go on.
        bool is_frozen = sim_between(self, 0, 3) > 0;
        sim_trace(self, um_text_of(""), "worker %td %s %s for %" PRId64 " ms",
                  worker - self->workers, is_frozen ? "freezes" : "waits", moment, ms);
        if (is_frozen)
            worker->thaws_ms = self->now_ms + ms;
        sim_pass(self, ms);
    } else if (sim_between(self, 1, 1000) <= self->fault_rates.stall &&
               self->now_ms < SIM_STORM_MS) {
        sim_pass(self, sim_between(self, 1, STALL_MAX_MS));
    }
    worker->clock = sim_clock(self, worker->skew_ms);
    return !worker->is_dead;
}

// A worker that has lost its store grants no credit until it has found it again.
static bool note_answer(sim_worker *worker, bool is_answered) {
    if (!is_answered)
        worker->process->credit = 0;
    return is_answered;
}

static bool load(player_store *interface, um_arena *memory, const player_id *players,
                 um_text *records, size_t count) {
    sim_worker *worker = UM_CONTAINER_OF(interface, sim_worker, store);
    if (!meet_faults(worker, "before a read"))
        return false;
    player_store *target = sim_reach_store(worker->owner);
    return note_answer(worker, target->load(target, memory, players, records, count)) &&
           meet_faults(worker, "after a read");
}

static bool load_documents(player_store *interface, um_arena *memory, document_read *reads,
                           size_t count) {
    sim_worker *worker = UM_CONTAINER_OF(interface, sim_worker, store);
    if (!meet_faults(worker, "before reading documents"))
        return false;
    player_store *target = sim_reach_store(worker->owner);
    return note_answer(worker, target->load_documents(target, memory, reads, count)) &&
           meet_faults(worker, "after reading documents");
}

static const um_value *receipts(player_store *interface, um_arena *memory, player_id player,
                                receipt_list which) {
    sim_worker *worker = UM_CONTAINER_OF(interface, sim_worker, store);
    if (!meet_faults(worker, "before reading receipts"))
        return NULL;
    player_store *target = sim_reach_store(worker->owner);
    const um_value *found = target->receipts(target, memory, player, which);
    return note_answer(worker, found != NULL) ? found : NULL;
}

static const um_value *ledger(player_store *interface, um_arena *memory, player_id player,
                              um_text field) {
    sim_worker *worker = UM_CONTAINER_OF(interface, sim_worker, store);
    if (!meet_faults(worker, "before reading a ledger"))
        return NULL;
    player_store *target = sim_reach_store(worker->owner);
    const um_value *found = target->ledger(target, memory, player, field);
    return note_answer(worker, found != NULL) ? found : NULL;
}

static bool apply(simulation *self, um_arena *memory, commit_item *const *items, size_t count) {
    player_store *target = sim_reach_store(self);
    bool is_answered = target->commit(target, memory, items, count);
    uint64_t *counts = self->result.counts;
    for (size_t i = 0; i < count; i++) {
        commit_outcome outcome = items[i]->outcome;
        counts[SIM_STALE] += outcome == COMMIT_STALE;
        counts[items[i]->mark.size > 0 ? SIM_LATE_DELIVERIES : SIM_LATE] += outcome == COMMIT_LATE;
        counts[SIM_MARKED] += outcome == COMMIT_MARKED;
        counts[SIM_PAUSED] += outcome == COMMIT_PAUSED;
        counts[SIM_KEPT] += outcome == COMMIT_CROWDED;
        counts[SIM_FALLEN] += outcome == COMMIT_AGAIN;
    }
    self->scenario->check_store(self);
    return is_answered;
}

static void land(simulation *self, const sim_event *event) {
    size_t count = event->message.size / sizeof(commit_item *);
    commit_item **items = um_arena_alloc(self->memory, count, sizeof(commit_item *));
    memcpy(items, event->message.data, event->message.size);
    apply(self, self->memory, items, count);
    for (size_t i = 0; i < count; i++)
        self->result.counts[SIM_ORPHANS] +=
            items[i]->outcome == COMMIT_DONE && commit_is_write(items[i]);
}

static void *copy_of(um_arena *memory, const void *parts, size_t count, size_t size) {
    return count > 0 ? memcpy(um_arena_alloc(memory, count, size), parts, count * size) : NULL;
}

static void keep(um_arena *memory, um_text *text) {
    if (text->size > 0)
        *text = um_arena_copy(memory, *text);
}

static commit_item *copy_item(um_arena *memory, const commit_item *item) {
    commit_item *copy = copy_of(memory, item, 1, sizeof *item);
    um_text *texts[] = {&copy->expected_stamp, &copy->record, &copy->receipt,
                        &copy->unless_in_ledger, &copy->mark};
    for (size_t i = 0; i < UM_COUNT_OF(texts); i++)
        keep(memory, texts[i]);
    copy->documents.each =
        copy_of(memory, item->documents.each, item->documents.count, sizeof(record_document));
    for (size_t i = 0; i < item->documents.count; i++) {
        keep(memory, &copy->documents.each[i].name);
        keep(memory, &copy->documents.each[i].body);
    }
    ledger_edit *entries =
        copy_of(memory, item->ledger_edits, item->ledger_edit_count, sizeof *entries);
    for (size_t i = 0; i < item->ledger_edit_count; i++) {
        keep(memory, &entries[i].field);
        keep(memory, &entries[i].value);
    }
    timer_edit *timers = copy_of(memory, item->timer_edits, item->timer_edit_count, sizeof *timers);
    for (size_t i = 0; i < item->timer_edit_count; i++)
        keep(memory, &timers[i].entry);
    copy->effects = copy_of(memory, item->effects, item->effect_count, sizeof *item->effects);
    for (size_t i = 0; i < item->effect_count; i++)
        keep(memory, &copy->effects[i].bytes);
    UM_ENSURE(item->receipt_edit_count == 0);
    copy->ledger_edits = entries;
    copy->timer_edits = timers;
    return copy;
}

// The connection has failed with this commit on its way.
static void cut_off_commit(simulation *self, commit_item *const *items, size_t count) {
    int64_t ms = sim_between(self, 0, 1) ? sim_outage_ms(self) : sim_between(self, 0, STALL_MAX_MS);
    sim_trace(self, um_text_of(""), "a commit is cut off, and lands in %" PRId64 " ms", ms);
    commit_item **copies = um_arena_alloc(self->memory, count, sizeof(commit_item *));
    for (size_t i = 0; i < count; i++) {
        copies[i] = copy_item(self->memory, items[i]);
        items[i]->position = i;
        if (items[i]->leader)
            copies[i]->leader = copies[items[i]->leader->position];
        if (commit_is_write(items[i]))
            items[i]->outcome = COMMIT_UNSURE;
    }
    commit_spread_failures(items, count);
    sim_after(self, ms,
              (sim_event){land, .message = {(const char *)copies, count * sizeof(commit_item *)}});
}

static bool commit(player_store *interface, um_arena *memory, commit_item *const *items,
                   size_t count) {
    sim_worker *worker = UM_CONTAINER_OF(interface, sim_worker, store);
    simulation *self = worker->owner;
    for (size_t i = 0; i < count; i++)
        items[i]->outcome = COMMIT_NOT_DONE;
    if (!meet_faults(worker, "before a commit"))
        return false;
    if (sim_strikes(self, self->fault_rates.cut_off)) {
        cut_off_commit(self, items, count);
        return note_answer(worker, false);
    }
    return note_answer(worker, apply(self, memory, items, count)) &&
           meet_faults(worker, "after a commit");
}

static mark_outcome mark_running(player_store *interface, um_arena *memory, request_uid request,
                                 bool is_running) {
    sim_worker *worker = UM_CONTAINER_OF(interface, sim_worker, store);
    if (!meet_faults(worker, "before a mark"))
        return MARK_FAILED;
    player_store *target = sim_reach_store(worker->owner);
    mark_outcome outcome = target->mark_running(target, memory, request, is_running);
    note_answer(worker, outcome != MARK_FAILED);
    return outcome;
}

player_store sim_store_interface(void) {
    return (player_store){.load = load,
                          .load_documents = load_documents,
                          .receipts = receipts,
                          .ledger = ledger,
                          .commit = commit,
                          .mark_running = mark_running};
}
