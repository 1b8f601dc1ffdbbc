// Takes requests to the servers that hold their keys, and brings back the replies. A request is
// sent again only when a server has said that it did not run it.
#include "store/store.h"

#include "base/clock.h"
#include "store/durability.h"
#include "store/node.h"
#include "store/slots.h"
#include "store/topology.h"
#include "umpire/base.h"

#include <sodium.h>
#include <stdlib.h>

enum {
    // Enough for MOVED, ASK and NOSCRIPT in a row. Any more means that a slot is in mid-move.
    ROUNDS_WITHOUT_PAUSE = 4,
    MOVE_PAUSE_MS = 10,
    // After these, the worker hands its requests back.
    MOVE_PAUSES_MAX = 100,
};

enum { SCRIPTS_MAX = 64, SHA1_DIGITS = 40 };

typedef struct {
    const char *text;
    char sha1[SHA1_DIGITS];
} known_script;

struct store {
    store_url url;
    topology servers;
    known_script scripts[SCRIPTS_MAX];
    size_t script_count;
    store_arguments header;
    store_fault fault; // of the last call that failed
};

// One node's share of a round.
typedef struct {
    redis_node *node;
    bool is_open, has_answered, is_failing;
    replica_wait wait; // its node is NULL if there is none
} node_batch;

// One request on its way.
typedef struct {
    store_request *request;
    store_request *unconfirmed; // if set, `request` stands in for it: see follow_for_replicas
    request_reach reach;
    um_text key;
    redis_node *redirected_to;
    bool is_asking, needs_script_text, is_settled;
    node_batch *batch; // NULL unless it is in this round
} pending_request;

typedef struct {
    store *owner;
    um_arena *memory;
    pending_request *pending;
    size_t count, unsettled_count;
    node_batch *batches;
    size_t batch_count;
    bool is_last_round, has_failed;
} pipeline;

static const known_script *find_script(const store *self, const char *text) {
    for (size_t i = 0; i < self->script_count; i++) {
        if (self->scripts[i].text == text)
            return &self->scripts[i];
    }
    return NULL;
}

static void queue(store *self, redis_node *node, const store_request *request,
                  bool with_script_text) {
    store_arguments *header = &self->header;
    size_t count = request->arguments.count;
    if (request->command) {
        arguments_begin_command(header, count + 1);
        store_arguments_add(header, um_text_of(request->command));
    } else if (request->script) {
        const known_script *known = with_script_text ? NULL : find_script(self, request->script);
        arguments_begin_command(header, count + 3);
        store_arguments_add(header, um_text_of(known ? "EVALSHA" : "EVAL"));
        store_arguments_add(header, known ? (um_text){known->sha1, SHA1_DIGITS}
                                          : um_text_of(request->script));
        store_arguments_add_int(header, (int64_t)request->key_count);
    } else {
        arguments_begin_command(header, count);
    }
    node_queue(node, um_buffer_text(&header->encoded));
    node_queue(node, um_buffer_text(&request->arguments.encoded));
}

// --- How a request ends

static void settle(pipeline *self, pending_request *each) {
    self->unsettled_count -= !each->is_settled;
    each->is_settled = true;
}

// Of several faults, the caller must hear of one that leaves an outcome unknown, and may go on only
// if all are of keys that are cut off.
static int gravity(store_failure failure) {
    return failure == STORE_UNSURE ? 2 : failure != STORE_CUT_OFF;
}

static void fail(pipeline *self, pending_request *each, const store_fault *fault) {
    store *owner = self->owner;
    store_request *request = each->unconfirmed ? each->unconfirmed : each->request;
    // A reply that is taken back was of a command that ran.
    request->failure = request->reply ? STORE_UNSURE : fault->failure;
    request->reply = NULL;
    settle(self, each);
    if (!self->has_failed || gravity(request->failure) >= gravity(owner->fault.failure))
        owner->fault = (store_fault){request->failure, fault->why};
    self->has_failed = true;
    if (owner->servers.shards &&
        (request->failure == STORE_UNREACHABLE || request->failure == STORE_UNSURE))
        shards_doubt(owner->servers.shards);
}

// Whether the node's error says how to send the request again. If so, it is set up for it.
static bool prepare_retry(pipeline *self, pending_request *each, redis_node *node) {
    shards *map = self->owner->servers.shards;
    bool is_ask = node_error_starts(node, "ASK ");
    bool is_redirection = is_ask || node_error_starts(node, "MOVED ");
    if (node_error_starts(node, "NOSCRIPT") && each->request->script && !each->needs_script_text) {
        each->needs_script_text = true;
        return true;
    }
    if (!map && (is_redirection || node_error_starts(node, "CROSSSLOT")))
        return node_fail(node, STORE_DENIED,
                         "it is part of a Cluster, so its URL must start with redis+cluster://");
    if (!map || self->is_last_round)
        return false;
    each->is_asking = is_ask;
    each->redirected_to = is_redirection ? shards_follow(map, node) : NULL;
    return each->redirected_to || node_error_starts(node, "TRYAGAIN");
}

// --- A round: everything is sent before anything is read, so that the nodes work side by side

static node_batch *batch_for(pipeline *self, const pending_request *each) {
    topology *servers = &self->owner->servers;
    redis_node *node = each->redirected_to;
    if (!node && servers->shards)
        node = each->reach == REACH_ANY_NODE
                   ? shards_any(servers->shards)
                   : shards_owner(servers->shards, slots_of_key(each->key));
    else if (!node)
        node = &servers->primary;
    for (size_t i = 0; i < self->batch_count; i++) {
        if (self->batches[i].node == node)
            return &self->batches[i];
    }
    node_batch *added = &self->batches[self->batch_count++];
    *added = (node_batch){.node = node, .is_open = topology_admit(servers, self->memory, node)};
    return added;
}

static void send_request(pipeline *self, pending_request *each) {
    store *owner = self->owner;
    node_batch *batch = batch_for(self, each);
    if (!batch->is_open) {
        fail(self, each, &batch->node->fault);
        return;
    }
    each->batch = batch;
    if (each->is_asking)
        node_queue_command(batch->node, "ASKING");
    queue(owner, batch->node, each->request, each->needs_script_text);
    if (owner->url.wait_replicas > 0 && each->reach == REACH_ONE_SLOT)
        batch->wait = (replica_wait){batch->node, owner->servers.shards, each->key};
}

static void receive_request(pipeline *self, pending_request *each) {
    redis_node *node = each->batch->node;
    // If ASKING is refused, the command is redirected again, and the refusal is the better clue.
    bool is_admitted = !each->is_asking || node_receive(node, self->memory);
    store_fault *refusal = NULL;
    if (!is_admitted && node->connection) {
        refusal = um_arena_alloc(self->memory, 1, sizeof *refusal);
        *refusal = node_early_fault(node);
    }
    each->request->reply = node_receive(node, self->memory);
    if (each->request->reply) {
        each->batch->has_answered = true;
        settle(self, each);
    } else if (refusal && node_error_starts(node, "MOVED ")) {
        fail(self, each, refusal);
    } else if (!prepare_retry(self, each, node)) {
        each->batch->is_failing |= !node->connection || node_error_starts(node, "LOADING") ||
                                   node_error_starts(node, "BUSY ") ||
                                   node_error_starts(node, "CLUSTERDOWN The cluster");
        fail(self, each, &node->fault);
    }
}

// The request ran, and then its key may have moved. A read of that key follows it to its new
// primary, and is answered once that one's replicas have confirmed.
static void follow_for_replicas(pipeline *self, pending_request *each) {
    store_arguments *key = &self->owner->header;
    store_arguments_clear(key);
    store_arguments_add(key, each->key);
    um_text encoded = um_arena_copy(self->memory, um_buffer_text(&key->encoded));
    store_request *read = um_arena_alloc(self->memory, 1, sizeof *read);
    *read = (store_request){.command = "EXISTS",
                            .arguments = {{.data = (char *)encoded.data, .size = encoded.size}, 1}};
    *each = (pending_request){.request = read,
                              .unconfirmed = each->unconfirmed ? each->unconfirmed : each->request,
                              .reach = REACH_ONE_SLOT,
                              .key = each->key};
    self->unsettled_count++;
}

// Replies are taken back if the server has turned unsafe, or its replicas have not confirmed them.
static void conclude_batch(pipeline *self, const node_batch *batch) {
    redis_node *node = batch->node;
    bool is_safe =
        !self->owner->servers.requires_durability || durability_confirm(node, self->memory);
    replica_verdict verdict = is_safe ? REPLICAS_CONFIRMED : REPLICAS_FAILED;
    if (batch->wait.node && is_safe && batch->has_answered)
        verdict = replicas_confirm(&batch->wait, self->memory);
    else if (batch->wait.node)
        replicas_ignore(&batch->wait, self->memory);
    for (size_t i = 0; verdict != REPLICAS_CONFIRMED && i < self->count; i++) {
        pending_request *each = &self->pending[i];
        if (each->batch != batch || !each->request->reply)
            continue;
        if (verdict == REPLICAS_FAILED || self->is_last_round)
            fail(self, each, &node->fault);
        else if (each->reach == REACH_ONE_SLOT)
            follow_for_replicas(self, each);
    }
    if (self->owner->servers.shards && (batch->is_failing || verdict == REPLICAS_FAILED))
        shards_take_out(self->owner->servers.shards, node);
}

static void run_round(pipeline *self) {
    self->batch_count = 0;
    for (size_t i = 0; i < self->count; i++) {
        self->pending[i].batch = NULL;
        if (!self->pending[i].is_settled)
            send_request(self, &self->pending[i]);
    }
    for (size_t i = 0; i < self->batch_count; i++) {
        if (self->batches[i].is_open && self->owner->servers.requires_durability)
            durability_queue(self->batches[i].node);
        if (self->batches[i].wait.node)
            replicas_queue(&self->batches[i].wait);
        node_flush(self->batches[i].node);
    }
    for (size_t i = 0; i < self->count; i++) {
        if (self->pending[i].batch)
            receive_request(self, &self->pending[i]);
    }
    for (size_t i = 0; i < self->batch_count; i++) {
        if (self->batches[i].is_open)
            conclude_batch(self, &self->batches[i]);
    }
}

// --- A pipeline: rounds until every request has a reply or a failure

static void plan_request(pipeline *self, pending_request *each, store_request *request) {
    static const store_fault partial = {
        STORE_REFUSED, {"a command on all keys would reach only one node of a Redis Cluster"}};
    const store *owner = self->owner;
    *each = (pending_request){.request = request, .key = {"", 0}};
    request->reply = NULL;
    if (owner->servers.shards || owner->url.wait_replicas > 0)
        each->reach = slots_reach_of(request, &each->key);
    if (owner->servers.shards && each->reach == REACH_EVERY_KEY)
        fail(self, each, &partial);
}

static bool fail_unsent(const store *self, store_request *requests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        requests[i].reply = NULL;
        requests[i].failure = self->fault.failure;
    }
    return false;
}

static bool run_pipeline(store *owner, um_arena *memory, store_request *requests, size_t count) {
    shards *map = owner->servers.shards;
    if (!topology_prepare(&owner->servers, memory, &owner->fault))
        return fail_unsent(owner, requests, count);
    pipeline self = {
        .owner = owner,
        .memory = memory,
        .pending = um_arena_alloc(memory, count, sizeof(pending_request)),
        .count = count,
        .unsettled_count = count,
        .batches = um_arena_alloc(memory, map ? count : 1, sizeof(node_batch)),
    };
    for (size_t i = 0; i < count; i++)
        plan_request(&self, &self.pending[i], &requests[i]);
    for (int round = 1; self.unsettled_count > 0; round++) {
        if (round > ROUNDS_WITHOUT_PAUSE)
            clock_sleep_ms(MOVE_PAUSE_MS);
        self.is_last_round = round >= ROUNDS_WITHOUT_PAUSE + MOVE_PAUSES_MAX;
        run_round(&self);
    }
    return !self.has_failed;
}

// Redis is asked for the SHA-1, which none of our libraries computes.
static bool learn_script(store *self, um_arena *memory, const char *text) {
    if (find_script(self, text) || self->script_count == SCRIPTS_MAX)
        return true;
    store_request load = {.command = "SCRIPT"};
    store_arguments_add(&load.arguments, um_text_of("LOAD"));
    store_arguments_add(&load.arguments, um_text_of(text));
    bool is_loaded = run_pipeline(self, memory, &load, 1);
    store_arguments_fini(&load.arguments);
    if (!is_loaded && self->fault.failure == STORE_UNSURE)
        self->fault.failure = STORE_UNREACHABLE;
    if (um_string(load.reply).size == SHA1_DIGITS) {
        known_script *script = &self->scripts[self->script_count++];
        script->text = text;
        memcpy(script->sha1, um_string(load.reply).data, SHA1_DIGITS);
    }
    return is_loaded;
}

bool store_pipeline(store *self, um_arena *memory, store_request *requests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const store_request *each = &requests[i];
        if (!each->command && each->script && !learn_script(self, memory, each->script))
            return fail_unsent(self, requests, count);
    }
    return run_pipeline(self, memory, requests, count);
}

bool store_send(store *self, um_arena *memory, store_request *requests, size_t count) {
    bool all_answered = count == 0 || store_pipeline(self, memory, requests, count);
    for (size_t i = 0; i < count; i++)
        store_arguments_fini(&requests[i].arguments);
    return all_answered;
}

static const um_value *run_on(store *self, um_arena *memory, store_primary primary,
                              const store_request *request) {
    redis_node *node = topology_find(&self->servers, primary);
    if (!node) {
        self->fault.failure = STORE_UNREACHABLE;
        um_problem_describe(&self->fault.why, "Redis at %s: the connection was lost", primary.name);
        return NULL;
    }
    queue(self, node, request, true);
    const um_value *reply = node_receive(node, memory);
    if (!reply)
        self->fault = node->fault;
    return reply;
}

// --- The interface

store *store_new(const char *url, um_problem *why) {
    store *self = um_memory_new(1, sizeof *self);
    if (store_url_parse(url, &self->url, why) && node_check_tls(&self->url, why))
        topology_init(&self->servers, &self->url);
    else
        store_destroy(&self);
    return self;
}

store *store_new_like(const store *other) {
    store *self = um_memory_new(1, sizeof *self);
    self->url = other->url;
    topology_init(&self->servers, &self->url);
    return self;
}

void store_destroy(store **self) {
    if (!*self)
        return;
    topology_fini(&(*self)->servers);
    store_arguments_fini(&(*self)->header);
    sodium_memzero(&(*self)->url, sizeof(store_url));
    free(*self);
    *self = NULL;
}

void store_require_durability(store *self) {
    self->servers.requires_durability = true;
}

void store_isolate_failures(store *self) {
    if (self->servers.shards)
        shards_isolate_failures(self->servers.shards);
}

bool store_has_outage(const store *self) {
    return self->servers.shards && shards_have_outage(self->servers.shards);
}

bool store_is_cut_off(store *self, um_arena *memory, um_text key) {
    shards *map = self->servers.shards;
    return store_has_outage(self) && !shards_any(map)->probe &&
           shards_refresh(map, memory, &self->fault) && shards_owner(map, slots_of_key(key))->probe;
}

bool store_is_kept_by_provider(const store *self) {
    return self->url.durability == DURABILITY_PROVIDER;
}

bool store_is_cluster(const store *self) {
    return self->url.kind == URL_CLUSTER;
}

store_request store_request_of(const char *format, ...) {
    store_request request = {0};
    va_list arguments;
    va_start(arguments, format);
    node_encode(&request.arguments, format, arguments);
    va_end(arguments);
    return request;
}

const um_value *store_vcommand(store *self, um_arena *memory, const char *format,
                               va_list arguments) {
    store_request request = {0};
    node_encode(&request.arguments, format, arguments);
    return store_send(self, memory, &request, 1) ? request.reply : NULL;
}

const um_value *store_command(store *self, um_arena *memory, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const um_value *reply = store_vcommand(self, memory, format, arguments);
    va_end(arguments);
    return reply;
}

const um_value *store_eval(store *self, um_arena *memory, const char *script, size_t key_count,
                           const store_arguments *arguments) {
    store_request request = {.script = script, .key_count = key_count, .arguments = *arguments};
    return store_pipeline(self, memory, &request, 1) ? request.reply : NULL;
}

const um_value *store_eval_texts(store *self, um_arena *memory, const char *script,
                                 size_t key_count, const um_text *arguments,
                                 size_t argument_count) {
    store_arguments encoded = {0};
    for (size_t i = 0; i < argument_count; i++)
        store_arguments_add(&encoded, arguments[i]);
    const um_value *reply = store_eval(self, memory, script, key_count, &encoded);
    store_arguments_fini(&encoded);
    return reply;
}

// A command for each key, since even keys of one slot are refused together while it moves. MGET
// and not GET, so that a key of another type reads as missing here too.
static bool get_each(store *self, um_arena *memory, const store_arguments *keys, um_text *values) {
    store_request *requests = um_arena_alloc(memory, keys->count, sizeof *requests);
    um_text rest = um_buffer_text(&keys->encoded);
    for (size_t i = 0; i < keys->count; i++) {
        const char *start = rest.data;
        arguments_take(&rest);
        um_buffer borrowed = {.data = (char *)start, .size = rest.data - start};
        requests[i] = (store_request){.command = "MGET", .arguments = {borrowed, 1}};
    }
    bool all_answered = store_pipeline(self, memory, requests, keys->count);
    for (size_t i = 0; i < keys->count; i++)
        values[i] = um_string(um_at(requests[i].reply, 0));
    return all_answered;
}

bool store_get(store *self, um_arena *memory, const store_arguments *keys, um_text *values) {
    if (store_is_cluster(self))
        return get_each(self, memory, keys, values);
    store_request request = {.command = "MGET", .arguments = *keys};
    bool is_answered = store_pipeline(self, memory, &request, 1);
    for (size_t i = 0; i < keys->count; i++)
        values[i] = um_string(um_at(request.reply, i));
    return is_answered;
}

bool store_list_primaries(store *self, um_arena *memory, store_primaries *out) {
    return topology_list(&self->servers, memory, out, &self->fault);
}

const um_value *store_ask_primary(store *self, um_arena *memory, store_primary primary,
                                  const char *format, ...) {
    store_request request = {0};
    va_list arguments;
    va_start(arguments, format);
    node_encode(&request.arguments, format, arguments);
    va_end(arguments);
    const um_value *reply = run_on(self, memory, primary, &request);
    store_arguments_fini(&request.arguments);
    return reply;
}

bool store_refuse(store *self, const char *format, ...) {
    self->fault.failure = STORE_REFUSED;
    va_list arguments;
    va_start(arguments, format);
    um_problem_vdescribe(&self->fault.why, format, arguments);
    va_end(arguments);
    return false;
}

store_failure store_last_failure(const store *self) {
    return self->fault.failure;
}

const char *store_last_problem(const store *self) {
    return self->fault.why.text;
}
