#include "store/documents.h"

#include "store/keys.h"
#include "store/wallet.h"

// Any handler may use the wallet without declaring it, so that stays in the record.
static bool must_move(const record_document *document) {
    return document->body.size > DOCUMENT_INLINE_BYTES_MAX && !record_is_outside(document) &&
           !um_text_equal(document->name, um_text_of(WALLET_DOCUMENT));
}

static void add_write(document_writes *writes, um_arena *memory, size_t capacity,
                      record_document document) {
    if (!writes->each)
        writes->each = um_arena_alloc(memory, capacity, sizeof *writes->each);
    writes->each[writes->count++] = document;
}

document_writes documents_move_out(um_arena *memory, const record *stored, record *next) {
    document_writes writes = {0};
    size_t capacity = stored->document_count + next->document_count;
    for (size_t i = 0; i < next->document_count; i++) {
        if (must_move(&next->documents[i]))
            add_write(&writes, memory, capacity, next->documents[i]);
    }
    for (size_t i = 0; i < writes.count; i++) {
        writes.each[i].outside_size = writes.each[i].body.size;
        writes.each[i].stamp = um_arena_copy(memory, next->stamp);
        record_set_document(next, memory, &writes.each[i]);
    }
    for (size_t i = 0; i < stored->document_count; i++) {
        const record_document *old = &stored->documents[i];
        if (!record_is_outside(old))
            continue;
        const record_document *kept = record_find(next, old->name);
        if (!kept || !record_is_outside(kept))
            add_write(&writes, memory, capacity, (record_document){.name = old->name});
    }
    return writes;
}

// A key of the wrong type reads as empty, and so stops only its own player.
static const char read_script[] =
    "#!lua flags=no-writes\n"
    "local bodies = redis.pcall('HMGET', KEYS[2], unpack(ARGV))\n"
    "if bodies.err and not bodies.err:find('^WRONGTYPE') then return bodies end\n"
    "return {redis.call('MGET', KEYS[1])[1], bodies.err and {} or bodies}";

bool documents_read(store *redis, um_arena *memory, document_read *reads, size_t count) {
    static const player_key_kind kinds[] = {KEY_RECORD, KEY_DOCUMENTS};
    store_request *requests = um_arena_alloc(memory, count, sizeof *requests);
    for (size_t i = 0; i < count; i++) {
        requests[i] = (store_request){.script = read_script, .key_count = UM_COUNT_OF(kinds)};
        for (size_t k = 0; k < UM_COUNT_OF(kinds); k++) {
            store_key key = key_of_player(kinds[k], reads[i].player);
            store_arguments_add(&requests[i].arguments, key_text(&key));
        }
        for (const char *const *name = reads[i].names; *name; name++)
            store_arguments_add(&requests[i].arguments, um_text_of(*name));
    }
    bool is_read = store_send(redis, memory, requests, count);
    for (size_t i = 0; i < count; i++) {
        reads[i].record = um_string(um_at(requests[i].reply, 0));
        for (size_t k = 0; reads[i].names[k]; k++)
            reads[i].bodies[k] = um_string(um_at(um_at(requests[i].reply, 1), k));
    }
    return is_read;
}

bool documents_attach_all(record *player, const um_value *pairs, um_problem *why) {
    bool is_whole = true;
    for (size_t i = 0; i < player->document_count; i++) {
        record_document *document = &player->documents[i];
        if (!record_is_outside(document))
            continue;
        for (size_t at = 0; at < um_count(pairs); at += 2) {
            if (um_text_equal(um_string(um_at(pairs, at)), document->name))
                document->body = um_string(um_at(pairs, at + 1));
        }
        if (document->body.size != document->outside_size)
            is_whole = um_problem_set(why, "a large document has %zu of its %zu bytes",
                                      document->body.size, document->outside_size);
    }
    return is_whole;
}
