// A handler's use of Redis, outside its commit.
#include "worker/call.h"

#include "codec/decode.h"
#include "proto/wire.h"
#include "store/players.h"
#include "umpire/base.h"
#include "umpire/codes.h"
#include "worker/draft.h"
#include "worker/post.h"

static bool may_use_redis(um_call *call) {
    if (call_handler(call)->kind != UM_SHARED)
        call_fault(call, "uses Redis, but is not declared UM_SHARED");
    else if (!call_host_of(call)->redis)
        call_fault(call, "uses Redis, and there is none");
    return !call_has_stopped(call);
}

static void stop_for(um_call *call, store_failure failure) {
    if (failure == STORE_REFUSED)
        call_fault(call, "was refused by %s", store_last_problem(call_host_of(call)->redis));
    else if (failure == STORE_FULL)
        um_fail(call, CODE_UNAVAILABLE, "The store is full");
    else if (failure == STORE_CUT_OFF)
        um_fail(call, CODE_UNAVAILABLE, CALL_CUT_OFF_MESSAGE);
    else
        call_stop(call, CALL_UNREACHABLE);
}

// --- The address's budget

static bool charge(um_call *call, int64_t bytes, bool may_overdraw) {
    call_budget *budget = call_input_of(call)->budget;
    if (call_handler(call)->kind != UM_SHARED)
        call_fault(call, "calls um_will_store, but is not declared UM_SHARED");
    else if (budget && bytes > 0 && (may_overdraw ? budget->is_overdrawn : budget->is_spent))
        um_fail(call, CODE_RATE_LIMITED, WIRE_BUDGET_MESSAGE);
    else if (budget && !call_has_stopped(call))
        budget->growth += bytes;
    return !call_has_stopped(call);
}

bool um_will_store(um_call *call, int64_t bytes) {
    return charge(call, bytes, false);
}

bool call_will_overdraw(um_call *self, int64_t bytes) {
    return charge(self, bytes, true);
}

// --- One at a time

static const um_value *check_reply(um_call *call, const um_value *reply) {
    if (!reply)
        stop_for(call, store_last_failure(call_host_of(call)->redis));
    return reply;
}

const um_value *um_redis(um_call *call, const char *format, ...) {
    if (!may_use_redis(call))
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    const um_value *reply =
        store_vcommand(call_host_of(call)->redis, call_host_of(call)->memory, format, arguments);
    va_end(arguments);
    return check_reply(call, reply);
}

const um_value *um_redis_script(um_call *call, const char *script, size_t key_count,
                                const um_text *arguments, size_t argument_count) {
    if (!may_use_redis(call))
        return NULL;
    return check_reply(call, store_eval_texts(call_host_of(call)->redis, call_host_of(call)->memory,
                                              script, key_count, arguments, argument_count));
}

// --- Together

// A call's ticket is its latest read.
typedef struct shared_read {
    const struct shared_read *earlier;
    const char *script;
    size_t key_count, argument_count;
    um_text *arguments;
    const um_value *reply;
    store_failure failure;
} shared_read;

static bool is_same_read(const shared_read *read, const char *script, const um_text *arguments,
                         size_t argument_count) {
    bool is_same = read->script == script && read->argument_count == argument_count;
    for (size_t i = 0; is_same && i < argument_count; i++)
        is_same = um_text_equal(read->arguments[i], arguments[i]);
    return is_same;
}

// False if Redis did not answer, so that another trip would only wait as long again.
static bool make_trip(store *redis, um_arena *memory, void *const *tickets, size_t count) {
    store_request requests[CALL_READS_PER_TRIP];
    for (size_t i = 0; i < count; i++) {
        const shared_read *read = tickets[i];
        requests[i] = (store_request){.script = read->script, .key_count = read->key_count};
        for (size_t at = 0; at < read->argument_count; at++)
            store_arguments_add(&requests[i].arguments, read->arguments[at]);
    }
    bool has_all = store_send(redis, memory, requests, count), is_reachable = true;
    for (size_t i = 0; i < count; i++) {
        shared_read *read = tickets[i];
        read->reply = requests[i].reply;
        read->failure = requests[i].failure;
        is_reachable &=
            read->reply || read->failure == STORE_REFUSED || read->failure == STORE_CUT_OFF;
    }
    return has_all || is_reachable;
}

static bool make_reads(call_executor *executor, um_arena *memory, void *const *tickets,
                       size_t count, const call_progress *progress) {
    store *redis = UM_CONTAINER_OF(executor, call_reader, executor)->redis;
    for (size_t done = 0; done < count; done += CALL_READS_PER_TRIP) {
        size_t left = count - done;
        if (!make_trip(redis, memory, tickets + done,
                       left < CALL_READS_PER_TRIP ? left : CALL_READS_PER_TRIP))
            return false;
        progress->step_us(progress->context);
    }
    return true;
}

call_reader call_reader_of(store *redis) {
    return (call_reader){{.run = make_reads, .only_waits = true}, redis};
}

const um_value *call_read_together(um_call *call, const char *script, size_t key_count,
                                   const um_text *arguments, size_t argument_count) {
    const call_host *host = call_host_of(call);
    if (!host->redis)
        call_fault(call, "uses Redis, and there is none");
    if (call_has_stopped(call))
        return NULL;
    // A host with an executor of its own keeps the tickets for itself.
    if (!host->executor || host->executor->run != make_reads)
        return check_reply(call, store_eval_texts(host->redis, host->memory, script, key_count,
                                                  arguments, argument_count));
    for (const shared_read *made = call_input_of(call)->ticket; made; made = made->earlier) {
        if (!is_same_read(made, script, arguments, argument_count))
            continue;
        if (!made->reply)
            stop_for(call, made->failure);
        return made->reply;
    }
    shared_read *read = um_alloc(call, 1, sizeof *read);
    *read = (shared_read){.earlier = call_input_of(call)->ticket,
                          .script = script,
                          .key_count = key_count,
                          .argument_count = argument_count,
                          .arguments = um_alloc(call, argument_count, sizeof *arguments),
                          .failure = STORE_UNREACHABLE};
    for (size_t i = 0; i < argument_count; i++)
        read->arguments[i] = um_arena_copy(host->memory, arguments[i]);
    call_defer(call, read);
    return NULL;
}

// --- Other records

static void put_peeked(um_call *call, const document_read *read, um_writer *out) {
    um_arena *memory = call_host_of(call)->memory;
    um_problem why;
    record stored;
    if (read->record.size == 0) {
        um_put_nil(out, NULL);
        return;
    }
    if (!record_decode(memory, read->record, &stored, &why)) {
        call_fault(call, "cannot read another record: %s", why.text);
        return;
    }
    um_open_map(out, NULL);
    for (size_t i = 0; read->names[i]; i++) {
        const record_document *found = record_find(&stored, um_text_of(read->names[i]));
        if (!found || !draft_knows_format(call, read->names[i], found))
            continue;
        const um_value *value =
            decode(memory, record_is_outside(found) ? read->bodies[i] : found->body, &why);
        if (!value)
            call_fault(call, "cannot read another record's '%s': %s", read->names[i], why.text);
        um_put_value(out, read->names[i],
                     draft_upgrade(call, read->names[i], found->format, value));
    }
    um_close(out);
}

const um_value *um_peek(um_call *call, const um_target *records, size_t count,
                        const char *const *documents) {
    const call_host *host = call_host_of(call);
    size_t name_count = 0;
    while (documents[name_count])
        draft_may_name(call, documents[name_count++]);
    if (!host->players || name_count == 0)
        call_fault(call, "looks at other records, with no store or no document");
    if (count > UM_PEEK_MAX)
        um_fail(call, CODE_TOO_LARGE, "A call may look at %d records at once", UM_PEEK_MAX);
    if (!host->players || call_has_stopped(call))
        return NULL;
    document_read *reads = um_alloc(call, count + 1, sizeof *reads);
    for (size_t i = 0; i < count; i++) {
        record_name named = {0};
        post_address(call, records[i], &named);
        reads[i] = (document_read){named.id, documents,
                                   .bodies = um_alloc(call, name_count, sizeof(um_text))};
    }
    if (!call_has_stopped(call) && count > 0 &&
        !host->players->load_documents(host->players, host->memory, reads, count))
        stop_for(call, host->redis ? store_last_failure(host->redis) : STORE_UNREACHABLE);

    um_writer out = {0};
    um_open_array(&out, NULL);
    for (size_t i = 0; i < count && !call_has_stopped(call); i++)
        put_peeked(call, &reads[i], &out);
    const um_value *found = call_has_stopped(call) ? NULL : um_writer_value(&out, host->memory);
    writer_fini(&out);
    return found;
}
