#include "gateway.h"

#include "codec/decode.h"
#include "codec/json.h"
#include "codec/scan.h"
#include "proto/limits.h"
#include "proto/wire.h"
#include "umpire/base.h"
#include "umpire/codes.h"

#include <sodium.h>
#include <sys/param.h>

// --- The ids of a message that cannot be read whole: `handlerId`, `requestId` and `token`. Without
// them, a client with several requests in flight would wait for that reply for ever.

// No usable field is longer, even with every character escaped.
enum { FIELD_BYTES_MAX = 1024 };

typedef const um_value *field_reader(um_arena *memory, um_text message, const char *key);

static const um_value *read_json_field(um_arena *memory, um_text json, const char *key) {
    um_problem ignored;
    um_text field = json_skim_member(json, key);
    return field.size <= FIELD_BYTES_MAX ? um_json_parse(memory, field, &ignored) : NULL;
}

static const um_value *read_msgpack_field(um_arena *memory, um_text message, const char *key) {
    um_problem ignored;
    um_text field = scan_find_value(message, key);
    return field.size <= FIELD_BYTES_MAX ? decode(memory, field, &ignored) : NULL;
}

static const um_value *salvage_ids(um_arena *memory, um_text message, field_reader *read_field) {
    static const char *const keys[] = {"handlerId", "requestId", "token"};
    um_writer out = {0};
    um_open_map(&out, NULL);
    for (size_t i = 0; i < UM_COUNT_OF(keys); i++) {
        const um_value *field = read_field(memory, message, keys[i]);
        // A container is of no use, and could be too deep to fit inside another.
        if (um_type_of(field) != UM_ARRAY && um_type_of(field) != UM_MAP)
            um_put_value(&out, keys[i], field);
    }
    const um_value *label = um_writer_value(&out, memory);
    writer_fini(&out);
    return label;
}

// --- Events

enum { BUSY_TICK_MS = 25, IDLE_TICK_MS = LIMIT_HEARTBEAT_MS };

// Few enough that a worker whose numbers are doubles can repeat a batch id exactly.
#define FIRST_BATCH_IDS (UINT64_C(1) << 52)

void gateway_read_clock(gateway *self) {
    self->now = self->settings.read_clock(self->settings.clock_context);
    stall_see(&self->dispatch.stall, &self->now);
}

static void finished(void *owner, const gateway_request *request, const verdict *outcome) {
    if (request_is_delivery(request)) {
        deliveries_finish(owner, request, outcome);
        return;
    }
    address_charge(request->sender, (int64_t)(outcome->fields.size / ADDRESS_UNIT_BYTES_OF_REPLY));
    if (request->route->flags & UM_SIGNS_IN && outcome->code.size == 0)
        identity_sign_in(owner, request->reply_to.peer_id, outcome->fields);
    outcomes_note(owner, request, outcome);
    reply_send(owner, &request->reply_to, request->player ? &request->player->id : NULL, outcome);
}

void gateway_init(gateway *self, const gateway_settings *settings) {
    *self = (gateway){.settings = *settings, .memory = um_arena_new()};
    gateway_read_clock(self);
    self->started_ms = self->last_tick_ms = self->now.steady_ms;
    addresses_init(&self->addresses, settings->rate_limit, &self->now);
    budgets_init(&self->budgets, settings->address_storage_bytes, &self->now);
    peers_init(&self->peer_table);
    revoked_init(&self->revoked);
    self->dispatch = (dispatcher){
        .workers = settings->workers,
        .finished = finished,
        .has_posted = deliveries_follow,
        .owner = self,
        .peers = &self->peer_table,
        .budgets = &self->budgets,
        .now = &self->now,
        .redis_offset_ms = self->now.wall_ms - self->now.steady_ms,
        .stall.seen_ms = self->now.steady_ms,
    };
    randombytes_buf(&self->dispatch.boot, sizeof self->dispatch.boot);
    // A worker may yet send results that were meant for the last gateway at this address, and only
    // the batch id tells them from ours.
    self->dispatch.last_batch_id = (int64_t)((uint64_t)self->dispatch.boot % FIRST_BATCH_IDS);
    dispatch_init(&self->dispatch);
}

void gateway_fini(gateway *self) {
    dispatch_fini(&self->dispatch);
    peers_fini(&self->peer_table);
    pushes_fini(&self->pushes);
    backoff_fini(&self->backoff);
    outbox_list_fini(&self->for_sweep.delivered);
    outbox_list_fini(&self->for_sweep.failed);
    addresses_fini(&self->addresses);
    budgets_fini(&self->budgets);
    token_cache_fini(&self->token_cache);
    revoked_fini(&self->revoked);
    um_buffer_fini(&self->visits);
    um_arena_destroy(&self->memory);
    um_buffer_fini(&self->cluster_view);
    writer_fini(&self->reply);
    writer_fini(&self->scratch);
}

void gateway_refuse(gateway *self, gateway_peer *peer, uint64_t tag, const char *code,
                    const char *message) {
    admission_refuse(self, peer, tag, NULL, verdict_failure(code, message));
}

void gateway_refuse_json(gateway *self, gateway_peer *peer, uint64_t tag, um_text json,
                         const char *code, const char *message) {
    admission_refuse(self, peer, tag, salvage_ids(self->memory, json, read_json_field),
                     verdict_failure(code, message));
    um_arena_clear(self->memory);
}

static bool check_size(um_text message, um_problem *why) {
    return message.size <= LIMIT_REQUEST_BYTES ||
           um_problem_set(why, "A request may have at most %d bytes", LIMIT_REQUEST_BYTES);
}

bool gateway_check_size(gateway *self, gateway_peer *peer, uint64_t tag, um_text json) {
    um_problem why;
    if (check_size(json, &why))
        return true;
    gateway_refuse_json(self, peer, tag, json, CODE_TOO_LARGE, why.text);
    return false;
}

void gateway_hear_request(gateway *self, gateway_peer *peer, uint64_t tag,
                          const um_value *request) {
    gateway_read_clock(self);
    admission_consider(self, peer, tag, request);
    um_arena_clear(self->memory);
}

void gateway_hear_client(gateway *self, gateway_peer *peer, uint64_t tag, um_text message) {
    um_problem why;
    bool fits = check_size(message, &why);
    const um_value *request = fits ? decode(self->memory, message, &why) : NULL;
    if (request) {
        gateway_hear_request(self, peer, tag, request);
    } else {
        admission_refuse(self, peer, tag, salvage_ids(self->memory, message, read_msgpack_field),
                         verdict_failure(fits ? CODE_BAD_REQUEST : CODE_TOO_LARGE, why.text));
        um_arena_clear(self->memory);
    }
}

// It clears no memory, since it may be called from inside a reply.
void gateway_make_request(gateway *self, gateway_peer *peer, uint64_t tag, uint32_t handler_id,
                          const um_value *payload) {
    gateway_read_clock(self);
    admission_consider_own(self, peer, tag, handler_id, payload);
}

// A pack may reword one message, or every message with one code.
um_text gateway_wording(const gateway *self, const verdict *refusal) {
    const um_value *messages = registry_setting(&self->dispatch.registry, "messages");
    const um_value *reworded = um_find(messages, refusal->message);
    if (!reworded)
        reworded = um_find(messages, refusal->code);
    return reworded ? um_string(reworded) : refusal->message;
}

void gateway_hear_worker(gateway *self, um_text address, um_text message) {
    gateway_read_clock(self);
    um_problem why;
    const um_value *items = decode(self->memory, message, &why);
    self->dispatch.is_new = gateway_is_new(self);
    if (um_int(um_at(items, 0), 0) == WIRE_PUSHES)
        pushes_accept(&self->pushes, &self->peer_table, um_at(items, 1), self->now.steady_ms);
    else if (items)
        dispatch_hear_worker(&self->dispatch, address, items);
    um_arena_clear(self->memory);
}

static int64_t next_tick_ms(const gateway *self) {
    return self->last_tick_ms + (dispatch_is_idle(&self->dispatch) ? IDLE_TICK_MS : BUSY_TICK_MS);
}

int64_t gateway_work(gateway *self) {
    gateway_read_clock(self);
    int64_t now_ms = self->now.steady_ms;
    if (now_ms >= next_tick_ms(self)) {
        self->last_tick_ms = now_ms;
        dispatch_tick(&self->dispatch);
        peers_forget_idle(&self->peer_table, now_ms);
        budgets_tick(&self->budgets);
        revoked_forget_expired(&self->revoked, self->now.wall_ms);
    }
    addresses_forget_idle(&self->addresses);
    dispatch_send_batches(&self->dispatch);
    int64_t next_push_ms = pushes_deliver_due(&self->pushes, &self->peer_table, now_ms);
    int64_t next_reply_ms = reply_send_held(self);
    int64_t next_ms = MIN(MIN(next_push_ms, next_reply_ms), next_tick_ms(self));
    int64_t longest_ms =
        self->dispatch.stall.is_catching_up ? STALL_CATCH_UP_MS_MIN : STALL_SLEEP_MS_MAX;
    return MIN(next_ms - now_ms, longest_ms);
}

bool gateway_is_warm(const gateway *self) {
    return self->keys.key_count > 0 && self->dispatch.registry.content;
}

bool gateway_is_new(const gateway *self) {
    return !gateway_is_warm(self) || self->now.steady_ms - self->started_ms < LIMIT_SILENCE_MS;
}

// A service whose workers were all told to stop is not missed.
static bool is_lacking(const service *owner) {
    bool is_wanted = list_is_empty(&owner->workers) && !owner->is_retired;
    LIST_EACH (link, &owner->workers) {
        const registry_worker *worker = UM_CONTAINER_OF(link, registry_worker, in_service);
        if (worker->credit > 0 && !worker->is_draining)
            return false;
        is_wanted |= !worker->is_draining;
    }
    return is_wanted;
}

bool gateway_is_ready(const gateway *self) {
    const registry *known = &self->dispatch.registry;
    LIST_EACH (link, &known->services) {
        const service *each = UM_CONTAINER_OF(link, service, in_registry);
        if (each != known->unclaimed && is_lacking(each))
            return false;
    }
    return gateway_is_warm(self) && known->workers.count > 0 && !self->is_leaving;
}
