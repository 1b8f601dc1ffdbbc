// The promises, checked at the moment of each reply and each write.
#include "support/sim_parts.h"

#include "codec/decode.h"
#include "umpire/codes.h"

#include <inttypes.h>

// NULL if that gateway has restarted since.
static const sim_gateway *gateway_of(const simulation *self, const sim_request *request) {
    const sim_gateway *front = &self->gateways[request->gateway];
    return front->is_up && front->core.dispatch.boot == request->uid.boot ? front : NULL;
}

// --- Replies

static void check_success(simulation *self, size_t tag, const um_value *reply) {
    const sim_request *request = sim_request_at(self, tag);
    const sim_operation *operation = &self->operations[request->operation];
    const sim_player *player = &self->players[operation->player];
    size_t changes = um_int(um_get(reply, "changes"), 0);
    bool is_read = operation->handler == LEDGER_READ;
    sim_expect(self, um_int(um_get(reply, "operation"), -1) == (int64_t)request->operation,
               "request %zu got another request's reply", tag);
    sim_expect(self, is_read || (operation->position > 0 && operation->position == changes),
               "request %zu was acknowledged as change %zu, which the store does not hold", tag,
               changes);
    sim_expect(self, !is_read || changes >= request->changes_before,
               "request %zu read a state that was stale when it arrived", tag);
    sim_expect(self,
               changes <= player->changes &&
                   player->gold[changes] == um_int(um_get(reply, "gold"), -1),
               "request %zu was told a balance that the store never held", tag);
    self->result.counts[SIM_READS] += is_read;

    // A retry is told the time of the first reply.
    int64_t *last_ms = &self->gateways[request->gateway].players[operation->player].time_ms;
    if (is_read || request->has_changed) {
        int64_t time_ms = um_int(um_get(reply, "time"), 0);
        sim_expect(self, time_ms >= *last_ms, "time ran back at request %zu", tag);
        *last_ms = time_ms;
    }
}

void sim_check_final_change(simulation *self, size_t tag, const um_value *reply) {
    sim_operation *operation = &self->operations[sim_request_at(self, tag)->operation];
    uint64_t fingerprint = decode_fingerprint(reply);
    if (operation->is_acknowledged || operation->is_refused) {
        sim_expect(self, fingerprint == operation->first_reply,
                   "request %zu is a retry, and did not get the first reply", tag);
        self->result.counts[SIM_REPEATS]++;
    }
    operation->first_reply = fingerprint;
    operation->is_refused = um_get(reply, "code") != NULL;
    operation->is_acknowledged = !operation->is_refused;
    sim_expect(self, !operation->is_refused || operation->position == 0,
               "request %zu was refused for good, but its change was made", tag);
    self->result.counts[SIM_REFUSALS] += operation->is_refused;
}

// Without a stamp, a new request that meets a stalled gateway cannot be told from a late copy.
static void check_too_old(simulation *self, size_t tag) {
    const sim_operation *operation = &self->operations[sim_request_at(self, tag)->operation];
    sim_expect(self, operation->is_settled || operation->stamp_us == 0,
               "request %zu was called too old while its client waited for it", tag);
    sim_expect(self, self->players[operation->player].changes >= WATERMARKS_BLOCK / 2,
               "request %zu was called too old, though its player has done little", tag);
    self->result.counts[operation->stamp_us ? SIM_OLD_STAMPED : SIM_OLD_PLAIN] +=
        operation->position > 0;
}

void sim_check_reply(simulation *self, size_t tag, const um_value *reply) {
    UM_ENSURE(tag < sim_request_count(self));
    sim_request *request = sim_request_at(self, tag);
    sim_expect(self, !request->is_answered, "request %zu got a second reply", tag);
    request->is_answered = true;
    const um_value *code = um_get(reply, "code");
    if (code_is_retryable(um_string(code))) {
        bool is_timeout = um_is(code, CODE_TIMEOUT);
        sim_expect(self, is_timeout || !request->has_changed,
                   "request %zu was turned away, but its change was made", tag);
        self->result.counts[is_timeout ? SIM_TIMEOUTS : SIM_TURNED_AWAY]++;
    }
    self->scenario->check_reply(self, tag, reply);
}

static void check_reply(simulation *self, size_t tag, const um_value *reply) {
    const sim_request *request = sim_request_at(self, tag);
    const sim_operation *operation = &self->operations[request->operation];
    const um_value *code = um_get(reply, "code");
    if (code_is_retryable(um_string(code)))
        return;
    if (um_is(code, CODE_REQUEST_TOO_OLD))
        check_too_old(self, tag);
    else if (operation->handler != LEDGER_READ)
        sim_check_final_change(self, tag, reply);
    if (!code)
        check_success(self, tag, reply);
    if (request->uid.sequence == 0)
        return;
    int64_t *last = &self->gateways[request->gateway].players[operation->player].ruled_sequence;
    sim_expect(self, request->uid.sequence > *last, "request %zu was answered out of turn", tag);
    *last = request->uid.sequence;
}

// --- Writes

// A write puts its own fence last.
static size_t find_writer(const simulation *self, const record *written) {
    UM_ENSURE(written->fence_count > 0);
    request_uid uid = written->fences[written->fence_count - 1].last;
    size_t tag = sim_request_count(self);
    do
        UM_ENSURE(tag-- > 0);
    while (memcmp(&sim_request_at(self, tag)->uid, &uid, sizeof uid) != 0);
    return tag;
}

static void check_change(simulation *self, size_t tag, const um_value *ledger) {
    sim_request *request = sim_request_at(self, tag);
    sim_operation *operation = &self->operations[request->operation];
    sim_player *player = &self->players[operation->player];
    um_text entries = um_string(um_get(ledger, "operations"));
    ledger_entry last;
    memcpy(&last, entries.data + entries.size - sizeof last, sizeof last);
    sim_expect(self,
               last == request->operation && entries.size == player->entries.size + sizeof last,
               "request %zu wrote a change that is not its own", tag);
    sim_expect(self, !operation->is_refused, "request %zu made a change that had been refused",
               tag);
    if (!sim_expect(self, operation->position == 0, "request %zu applied operation %zu again", tag,
                    request->operation))
        return;

    int64_t before = player->gold[player->changes], gold = um_int(um_get(ledger, "gold"), 0);
    int64_t time_ms = um_int(um_get(ledger, "time"), 0);
    int64_t due =
        operation->handler == LEDGER_TAX ? -before / LEDGER_TAX_DIVISOR : operation->amount;
    sim_expect(self, operation->handler == LEDGER_GAMBLE || gold == before + due,
               "request %zu took the gold from %" PRId64 " to %" PRId64, tag, before, gold);
    sim_expect(self, time_ms >= player->time_ms, "stored time ran back at request %zu", tag);
    request->has_changed = true;
    operation->position = ++player->changes;
    player->gold[player->changes] = gold;
    player->time_ms = time_ms;
    player->entries = entries;
    self->result.counts[SIM_CHANGES]++;
    self->result.counts[SIM_TAXES] += operation->handler == LEDGER_TAX;
}

static void check_write(simulation *self, size_t number) {
    sim_player *player = &self->players[number];
    record written;
    um_problem why;
    UM_ENSURE(record_decode(self->memory, player->record, &written, &why));
    size_t tag = find_writer(self, &written);
    const sim_request *request = sim_request_at(self, tag);
    const record_document *document = record_find(&written, um_text_of(LEDGER_DOCUMENT));
    um_text body = document ? document->body : um_text_of("");
    sim_trace(self, body, "request %zu commits", tag);
    sim_expect(self, !request->is_answered, "request %zu committed after it was answered", tag);
    if (gateway_of(self, request)) {
        int64_t *last = &self->gateways[request->gateway].players[number].written_sequence;
        sim_expect(self, request->uid.sequence >= *last, "request %zu committed out of turn", tag);
        *last = request->uid.sequence;
    }

    const um_value *ledger = document ? decode_own(self->memory, body) : NULL;
    um_text entries = um_string(um_get(ledger, "operations")), before = player->entries;
    bool keeps_all = before.size == 0 || (entries.size >= before.size &&
                                          memcmp(entries.data, before.data, before.size) == 0);
    if (sim_expect(self, keeps_all, "request %zu overwrote a change", tag) &&
        entries.size > before.size)
        check_change(self, tag, ledger);
}

static void check_store(simulation *self) {
    for (size_t i = 0; i < SIM_PLAYERS; i++) {
        um_text stored = fake_store_record(&self->store, fake_player((uint8_t)i));
        if (um_text_equal(stored, self->players[i].record))
            continue;
        self->players[i].record = um_arena_copy(self->memory, stored);
        check_write(self, i);
    }
}

// --- The end

bool sim_is_answered(const simulation *self, um_problem *why) {
    for (size_t tag = 0; tag < sim_request_count(self); tag++) {
        const sim_request *request = sim_request_at(self, tag);
        if (!request->is_answered && gateway_of(self, request))
            return um_problem_set(why, "request %zu got no reply", tag);
    }
    for (size_t i = 0; i < self->operation_count; i++) {
        if (self->operations[i].has_id && !self->operations[i].is_settled)
            return um_problem_set(why, "no retry of operation %zu got a final reply", i);
    }
    return true;
}

const sim_scenario sim_requests = {
    .services = {&ledger_service, &ledger_service, &ledger_service, &ledger_tax_service,
                 &ledger_tax_service},
    .worker_count = SIM_WORKERS,
    .start = sim_plan_requests,
    .check_reply = check_reply,
    .check_store = check_store,
};
