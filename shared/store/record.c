#include "store/record.h"

#include "base/request_id.h"
#include "codec/decode.h"
#include "codec/scan.h"
#include "proto/limits.h"

#include <endian.h>
#include <fnmatch.h>
#include <sodium.h>

enum { RECORD_FORMAT = 2 };

// After the stamp comes one msgpack array with these items.
enum {
    AT_FORMAT,
    AT_TIME,
    AT_EXPIRES,
    AT_RECEIPTS, // a count and the tags, for each list
    AT_FENCES = AT_RECEIPTS + 2 * RECEIPT_LISTS,
    AT_DOCUMENTS,
    AT_WATERMARKS,
    AT_HISTORY, // the ledger's three figures, and then the bytes of each group of receipts
    AT_KEY_LOG, // nil, or [until, watermarks, hashes]
    AT_CREATED,
    AT_NAME, // from here on, they are left out while all that follow are empty
    AT_SENT,
    AT_TIMERS,
    AT_MIGRATIONS,
    AT_IDLE_SINCE,
};

enum { FENCE_ITEMS = 3, DOCUMENT_ITEMS = 4, TIMER_ITEMS = 5 };

// By then the deadline refuses whatever the fence would, however the clocks disagree.
enum { FENCE_LIFE_MS = LIMIT_DEADLINE_MS + 2 * LIMIT_CLOCK_SKEW_MS };

bool name_is_reserved(um_text name) {
    size_t size = strlen(RESERVED_PREFIX);
    return name.size >= size && memcmp(name.data, RESERVED_PREFIX, size) == 0;
}

// --- Format 1 has the same layout, but built-in documents share their names with users'. Only its
// shape tells whose a document is.

typedef struct shape_key {
    const char *pattern; // as for fnmatch
    um_type type;
    bool is_optional;
    const char *text;               // a string's value
    const struct shape_key *within; // all the keys of a map, or of each map in an array
    const char *tuple;              // each array in an array: i for an integer, s for a string
} shape_key;

#define KEYS(...) ((const shape_key[]){__VA_ARGS__, {0}})
#define KEY(name, of_type) \
    { .pattern = (name), .type = (of_type) }
#define OPTIONAL(name, of_type) \
    { .pattern = (name), .type = (of_type), .is_optional = true }

static const struct {
    const char *old_name, *new_name;
    const shape_key *keys;
} built_in[] = {
    {"console", "um:console", KEYS({"made", UM_ARRAY, .tuple = "ss"})},
    {"saves", "um:saves",
     KEYS({"*", UM_MAP, .is_optional = true,
           .within = KEYS(KEY("version", UM_INT), KEY("savedAt", UM_INT), KEY("data", UM_BYTES))})},
#include "games/format1_documents.inc"
};

static size_t count_fitting(const um_value *map, const shape_key *keys, um_writer *copy);

static bool is_exactly(const um_value *map, const shape_key *keys) {
    return um_count(map) > 0 && count_fitting(map, keys, NULL) == um_count(map);
}

static bool is_tuple(const um_value *value, const char *types) {
    bool fits = um_type_of(value) == UM_ARRAY && um_count(value) == strlen(types);
    for (size_t i = 0; fits && types[i]; i++)
        fits = um_type_of(um_at(value, i)) == (types[i] == 'i' ? UM_INT : UM_STRING);
    return fits;
}

static bool value_fits(const um_value *value, const shape_key *key) {
    um_type type = um_type_of(value);
    if (type != key->type)
        return key->type == UM_FLOAT ? type == UM_INT : key->type == UM_INT && um_is_int(value);
    if (type != UM_ARRAY)
        return key->within ? is_exactly(value, key->within) : !key->text || um_is(value, key->text);
    // No built-in wrote such a list empty.
    bool fits = um_count(value) > 0 || (!key->within && !key->tuple);
    for (size_t i = 0; fits && i < um_count(value); i++) {
        fits = key->within ? is_exactly(um_at(value, i), key->within)
                           : !key->tuple || is_tuple(um_at(value, i), key->tuple);
    }
    return fits;
}

static bool entry_fits(um_text name, const um_value *value, const shape_key *keys) {
    char terminated[256] = "";
    if (name.size >= sizeof terminated)
        return false;
    memcpy(terminated, name.data, name.size);
    for (const shape_key *key = keys; key->pattern; key++) {
        if (fnmatch(key->pattern, terminated, 0) == 0)
            return value_fits(value, key);
    }
    return false;
}

// How many of the map's entries the shape has, or 0 if one that it requires is missing. They are
// added to `copy`, which may be NULL.
static size_t count_fitting(const um_value *map, const shape_key *keys, um_writer *copy) {
    for (const shape_key *key = keys; key->pattern; key++) {
        if (!key->is_optional && !value_fits(um_get(map, key->pattern), key))
            return 0;
    }
    size_t count = 0;
    for (size_t i = 0; um_type_of(map) == UM_MAP && i < um_count(map); i++) {
        if (!entry_fits(um_key_at(map, i), um_at(map, i), keys))
            continue;
        count++;
        if (copy) {
            um_put_key(copy, um_key_at(map, i));
            um_put_value(copy, NULL, um_at(map, i));
        }
    }
    return count;
}

// A document with the built-in's keys and others too was written by both, and goes to both.
static void migrate_documents(record *self, um_arena *memory) {
    um_writer copy = {0};
    for (size_t i = 0; i < UM_COUNT_OF(built_in); i++) {
        const record_document *old = record_find(self, um_text_of(built_in[i].old_name));
        um_problem why;
        const um_value *body = old ? decode(memory, old->body, &why) : NULL;
        writer_clear(&copy);
        um_open_map(&copy, NULL);
        size_t count = body ? count_fitting(body, built_in[i].keys, &copy) : 0;
        if (count == 0)
            continue;
        record_document moved = {.name = um_text_of(built_in[i].new_name),
                                 .format = 1,
                                 .pack_id = old->pack_id,
                                 .body = old->body};
        if (count == um_count(body) && old->format == 1)
            record_set_document(self, memory, &(record_document){.name = old->name});
        else
            moved.body = um_arena_copy(memory, writer_finish(&copy));
        record_set_document(self, memory, &moved);
    }
    writer_fini(&copy);
}

// --- Record

static void decode_fences(record *self, um_arena *memory, const um_value *items) {
    self->fence_count = um_count(items) / FENCE_ITEMS;
    self->fences = um_arena_alloc(memory, self->fence_count, sizeof *self->fences);
    for (size_t i = 0, at = 0; i < self->fence_count; i++, at += FENCE_ITEMS) {
        self->fences[i].last.boot = um_int(um_at(items, at), 0);
        self->fences[i].last.sequence = um_int(um_at(items, at + 1), 0);
        self->fences[i].time_ms = um_int(um_at(items, at + 2), 0);
    }
}

static void decode_documents(record *self, um_arena *memory, const um_value *items) {
    self->document_count = um_count(items) / DOCUMENT_ITEMS;
    self->documents = um_arena_alloc(memory, self->document_count, sizeof *self->documents);
    for (size_t i = 0, at = 0; i < self->document_count; i++, at += DOCUMENT_ITEMS) {
        self->documents[i].name = um_string(um_at(items, at));
        self->documents[i].format = (uint32_t)um_int(um_at(items, at + 1), 0);
        self->documents[i].pack_id = um_string(um_at(items, at + 2));
        const um_value *body = um_at(items, at + 3); // bytes, or [size, stamp]
        self->documents[i].body = um_string(body);
        if (um_type_of(body) == UM_ARRAY) {
            self->documents[i].outside_size = (uint32_t)um_int(um_at(body, 0), 0);
            self->documents[i].stamp = um_string(um_at(body, 1));
        }
    }
}

static void decode_timers(record *self, um_arena *memory, const um_value *items) {
    self->timer_count = um_count(items) / TIMER_ITEMS;
    self->timers = um_arena_alloc(memory, self->timer_count, sizeof *self->timers);
    for (size_t i = 0, at = 0; i < self->timer_count; i++, at += TIMER_ITEMS)
        self->timers[i] = (record_timer){
            um_string(um_at(items, at)), um_int(um_at(items, at + 1), 0),
            um_int(um_at(items, at + 2), 0), (uint32_t)um_int(um_at(items, at + 3), 0),
            um_string(um_at(items, at + 4))};
}

static void encode_timers(const record *self, um_writer *out) {
    um_open_array(out, NULL);
    for (size_t i = 0; i < self->timer_count; i++) {
        const record_timer *timer = &self->timers[i];
        um_put_text(out, NULL, timer->name);
        um_put_int(out, NULL, timer->at_ms);
        um_put_int(out, NULL, timer->indexed_ms);
        um_put_int(out, NULL, timer->handler_id);
        um_put_bytes(out, NULL, timer->payload.data, timer->payload.size);
    }
    um_close(out);
}

static void decode_history(record *self, const um_value *items) {
    size_t at = 0;
    self->is_measured = um_count(items) > 0;
    self->ledger.count = um_int(um_at(items, at++), 0);
    self->ledger.bytes = um_int(um_at(items, at++), 0);
    self->ledger.handlers = um_int(um_at(items, at++), 0);
    for (size_t list = 0; list < RECEIPT_LISTS; list++) {
        for (size_t i = 0; i < RECEIPT_GROUPS; i++)
            self->receipts[list].bytes[i] = (uint32_t)um_int(um_at(items, at++), 0);
    }
}

static void encode_history(const record *self, um_writer *out) {
    um_open_array(out, NULL);
    if (self->is_measured) {
        um_put_int(out, NULL, self->ledger.count);
        um_put_int(out, NULL, self->ledger.bytes);
        um_put_int(out, NULL, self->ledger.handlers);
        for (size_t list = 0; list < RECEIPT_LISTS; list++) {
            for (size_t i = 0; i < RECEIPT_GROUPS; i++)
                um_put_int(out, NULL, self->receipts[list].bytes[i]);
        }
    }
    um_close(out);
}

bool record_decode(um_arena *memory, um_text bytes, record *out, um_problem *why) {
    *out = (record){0};
    if (bytes.size == 0)
        return true;
    if (bytes.size <= RECORD_STAMP_BYTES)
        return um_problem_set(why, "the record is cut short");
    um_text body = {bytes.data + RECORD_STAMP_BYTES, bytes.size - RECORD_STAMP_BYTES};
    const um_value *items = decode(memory, body, why);
    if (!items)
        return false;
    int64_t format = um_int(um_at(items, AT_FORMAT), 0);
    if (format < 1 || format > RECORD_FORMAT || um_count(items) <= AT_DOCUMENTS)
        return um_problem_set(why, "the record is not of format 1 to %d", RECORD_FORMAT);

    out->stamp = (um_text){bytes.data, RECORD_STAMP_BYTES};
    out->size = bytes.size;
    out->time_ms = um_int(um_at(items, AT_TIME), 0);
    out->expires_ms = um_int(um_at(items, AT_EXPIRES), 0);
    for (size_t i = 0; i < RECEIPT_LISTS; i++) {
        out->receipts[i].count = um_int(um_at(items, AT_RECEIPTS + 2 * i), 0);
        out->receipts[i].tags = um_string(um_at(items, AT_RECEIPTS + 2 * i + 1));
    }
    decode_fences(out, memory, um_at(items, AT_FENCES));
    decode_documents(out, memory, um_at(items, AT_DOCUMENTS));
    out->watermarks = um_string(um_at(items, AT_WATERMARKS));
    decode_history(out, um_at(items, AT_HISTORY));
    const um_value *log = um_at(items, AT_KEY_LOG);
    out->key_log = (record_key_log){um_int(um_at(log, 0), 0), um_string(um_at(log, 1)),
                                    um_string(um_at(log, 2))};
    out->created_ms = um_int(um_at(items, AT_CREATED), 0);
    if (um_count(items) > AT_TIMERS) {
        out->name = um_string(um_at(items, AT_NAME));
        out->sent_count = um_int(um_at(items, AT_SENT), 0);
        decode_timers(out, memory, um_at(items, AT_TIMERS));
    }
    if (um_count(items) > AT_IDLE_SINCE) {
        out->migrations = um_string(um_at(items, AT_MIGRATIONS));
        out->idle_since_ms = um_int(um_at(items, AT_IDLE_SINCE), 0);
    }
    if (format == 1)
        migrate_documents(out, memory);
    return true;
}

static void encode_key_log(const record_key_log *log, um_writer *out) {
    if (log->until_ms <= 0) {
        um_put_nil(out, NULL);
        return;
    }
    um_open_array(out, NULL);
    um_put_int(out, NULL, log->until_ms);
    um_put_bytes(out, NULL, log->watermarks.data, log->watermarks.size);
    um_put_bytes(out, NULL, log->hashes.data, log->hashes.size);
    um_close(out);
}

um_text record_encode(const record *self, um_writer *out) {
    writer_clear(out);
    um_buffer_append(&out->bytes, self->stamp.data, RECORD_STAMP_BYTES);
    um_open_array(out, NULL);
    um_put_int(out, NULL, RECORD_FORMAT);
    um_put_int(out, NULL, self->time_ms);
    um_put_int(out, NULL, self->expires_ms);
    for (size_t i = 0; i < RECEIPT_LISTS; i++) {
        um_put_int(out, NULL, self->receipts[i].count);
        um_put_bytes(out, NULL, self->receipts[i].tags.data, self->receipts[i].tags.size);
    }
    um_open_array(out, NULL);
    for (size_t i = 0; i < self->fence_count; i++) {
        um_put_int(out, NULL, self->fences[i].last.boot);
        um_put_int(out, NULL, self->fences[i].last.sequence);
        um_put_int(out, NULL, self->fences[i].time_ms);
    }
    um_close(out);
    um_open_array(out, NULL);
    for (size_t i = 0; i < self->document_count; i++) {
        const record_document *document = &self->documents[i];
        um_put_text(out, NULL, document->name);
        um_put_int(out, NULL, document->format);
        um_put_text(out, NULL, document->pack_id);
        if (record_is_outside(document)) {
            um_open_array(out, NULL);
            um_put_int(out, NULL, (int64_t)document->outside_size);
            um_put_bytes(out, NULL, document->stamp.data, document->stamp.size);
            um_close(out);
        } else {
            um_put_bytes(out, NULL, document->body.data, document->body.size);
        }
    }
    um_close(out);
    um_put_bytes(out, NULL, self->watermarks.data, self->watermarks.size);
    encode_history(self, out);
    encode_key_log(&self->key_log, out);
    um_put_int(out, NULL, self->created_ms);
    if (self->name.size > 0 || self->sent_count > 0 || self->timer_count > 0 ||
        self->migrations.size > 0) {
        um_put_text(out, NULL, self->name);
        um_put_int(out, NULL, self->sent_count);
        encode_timers(self, out);
    }
    if (self->migrations.size > 0) {
        um_put_bytes(out, NULL, self->migrations.data, self->migrations.size);
        um_put_int(out, NULL, self->idle_since_ms);
    }
    return writer_finish(out);
}

const record_document *record_find(const record *self, um_text name) {
    for (size_t i = 0; i < self->document_count; i++) {
        if (um_text_equal(self->documents[i].name, name))
            return &self->documents[i];
    }
    return NULL;
}

void record_set_document(record *self, um_arena *memory, const record_document *document) {
    record_document *kept = um_arena_alloc(memory, self->document_count + 1, sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; i < self->document_count; i++) {
        if (!um_text_equal(self->documents[i].name, document->name))
            kept[count++] = self->documents[i];
    }
    if (document->body.size > 0)
        kept[count++] = *document;
    self->documents = kept;
    self->document_count = count;
}

const record_timer *record_find_timer(const record *self, um_text name) {
    for (size_t i = 0; i < self->timer_count; i++) {
        if (um_text_equal(self->timers[i].name, name))
            return &self->timers[i];
    }
    return NULL;
}

void record_set_timer(record *self, um_arena *memory, const record_timer *timer) {
    record_timer *kept = um_arena_alloc(memory, self->timer_count + 1, sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; i < self->timer_count; i++) {
        if (!um_text_equal(self->timers[i].name, timer->name))
            kept[count++] = self->timers[i];
    }
    if (timer->at_ms != 0)
        kept[count++] = *timer;
    self->timers = kept;
    self->timer_count = count;
}

bool record_has_played(const record *self) {
    return self->receipts[RECEIPTS_OF_CHANGES].count > 0 || self->document_count > 0 ||
           self->ledger.count > 0 || self->sent_count > 0 || self->timer_count > 0 ||
           self->name.size > 0 || self->migrations.size > 0;
}

int64_t record_active_ms(const record *self) {
    return self->idle_since_ms != 0 ? self->idle_since_ms : self->time_ms;
}

bool record_is_within_limits(const record *self) {
    size_t own_count = 0, own_bytes = 0, built_in_bytes = 0;
    for (size_t i = 0; i < self->document_count; i++) {
        const record_document *document = &self->documents[i];
        bool is_built_in = name_is_reserved(document->name);
        own_count += !is_built_in;
        *(is_built_in ? &built_in_bytes : &own_bytes) +=
            record_is_outside(document) ? document->outside_size : document->body.size;
    }
    return own_count <= LIMIT_PLAYER_DOCUMENTS && own_bytes <= LIMIT_PLAYER_BYTES &&
           built_in_bytes <= LIMIT_PLAYER_BYTES;
}

// A clash of tags only costs one look at the real receipts, and a forged digest gains nothing.
static const uint8_t no_secret[crypto_shorthash_KEYBYTES];

static void make_tag(um_text key, char tag[RECORD_TAG_BYTES]) {
    uint8_t hash[crypto_shorthash_BYTES];
    crypto_shorthash(hash, (const uint8_t *)key.data, key.size, no_secret);
    memcpy(tag, hash, RECORD_TAG_BYTES);
}

bool record_may_have_receipt(const record *self, receipt_list which, um_text key) {
    um_text tags = self->receipts[which].tags;
    if (tags.size == 0)
        return false;
    char tag[RECORD_TAG_BYTES];
    make_tag(key, tag);
    const char *end = tags.data + tags.size - tags.size % sizeof tag;
    for (const char *at = tags.data; (at = memchr(at, tag[0], end - at)) != NULL; at++) {
        if ((at - tags.data) % sizeof tag == 0 && at[1] == tag[1])
            return true;
    }
    return false;
}

void record_add_receipt(record *self, um_arena *memory, receipt_list which, um_text key) {
    enum { KEPT_BYTES_MAX = (LIMIT_RECEIPTS - 1) * RECORD_TAG_BYTES };
    record_index *index = &self->receipts[which];
    size_t kept = index->tags.size < KEPT_BYTES_MAX ? index->tags.size : KEPT_BYTES_MAX;
    char *tags = um_arena_alloc(memory, kept + RECORD_TAG_BYTES, 1);
    if (kept > 0)
        memcpy(tags, index->tags.data + index->tags.size - kept, kept);
    make_tag(key, tags + kept);
    index->tags = (um_text){tags, kept + RECORD_TAG_BYTES};
    index->count++;
}

int64_t record_receipt_count(const record *self) {
    return self->receipts[RECEIPTS_OF_CHANGES].count + self->receipts[RECEIPTS_OF_REFUSALS].count;
}

int64_t record_receipt_bytes(const record *self) {
    int64_t sum = 0;
    for (size_t list = 0; list < RECEIPT_LISTS; list++) {
        for (size_t i = 0; i < RECEIPT_GROUPS; i++)
            sum += self->receipts[list].bytes[i];
    }
    return sum;
}

bool record_is_fenced(const record *self, request_uid request) {
    for (size_t i = 0; i < self->fence_count; i++) {
        if (self->fences[i].last.boot == request.boot)
            return request.sequence <= self->fences[i].last.sequence;
    }
    return false;
}

void record_raise_fence(record *self, um_arena *memory, request_uid request, int64_t time_ms) {
    record_fence *kept = um_arena_alloc(memory, self->fence_count + 1, sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; i < self->fence_count; i++) {
        const record_fence *fence = &self->fences[i];
        if (fence->last.boot != request.boot && fence->time_ms > time_ms - FENCE_LIFE_MS)
            kept[count++] = *fence;
    }
    kept[count++] = (record_fence){request, time_ms};
    self->fences = kept;
    self->fence_count = count;
}

// --- Receipt

// One msgpack array with these items. Its format is that of the record that it belongs to.
enum {
    RECEIPT_AT_KEY,
    RECEIPT_AT_HANDLER,
    RECEIPT_AT_FINGERPRINT,
    RECEIPT_AT_TIME,
    RECEIPT_AT_CODE,
    RECEIPT_AT_REPLY,
    RECEIPT_AT_JOURNAL,
    ITEMS,
    RECEIPT_AT_DIGEST = ITEMS, // only in place of a reply
};

um_text receipt_key(const um_value *request_id, request_uid uid, um_writer *out) {
    writer_clear(out);
    stamped_id stamped;
    if (request_id_parse(um_string(request_id), &stamped)) {
        um_put_text(out, NULL, (um_text){um_string(request_id).data, stamped.name_size});
    } else if (request_id) {
        um_put_value(out, NULL, request_id);
    } else {
        um_open_array(out, NULL);
        um_put_int(out, NULL, uid.boot);
        um_put_int(out, NULL, uid.sequence);
    }
    return writer_finish(out);
}

um_text receipt_encode(const receipt *self, um_writer *out) {
    writer_clear(out);
    um_open_array(out, NULL);
    writer_put_encoded(out, NULL, self->key);
    um_put_int(out, NULL, self->handler_id);
    um_put_int(out, NULL, self->fingerprint);
    um_put_int(out, NULL, self->time_ms);
    um_put_text(out, NULL, self->code);
    um_put_bytes(out, NULL, self->reply.data, self->reply.size);
    if (self->journal.size > 0)
        writer_put_encoded(out, NULL, self->journal);
    else
        writer_put_encoded(out, NULL, um_text_of("\x90"));
    if (self->digest != 0)
        um_put_int(out, NULL, self->digest);
    return writer_finish(out);
}

int64_t receipt_digest(um_text reply) {
    uint64_t hash;
    crypto_shorthash((uint8_t *)&hash, (const uint8_t *)reply.data, reply.size, no_secret);
    return (int64_t)(le64toh(hash) | 1);
}

void receipt_set_reply(receipt *self, um_text reply, size_t kept_bytes_max) {
    bool is_kept = reply.size <= kept_bytes_max;
    self->reply = is_kept ? reply : um_text_of("");
    self->digest = is_kept ? 0 : receipt_digest(reply);
}

// The key comes straight after the array's one-byte header, and no encoded value starts another.
bool receipt_has_key(um_text encoded, um_text key) {
    return encoded.size > key.size && memcmp(encoded.data + 1, key.data, key.size) == 0;
}

um_text receipt_key_in(um_text encoded) {
    size_t end = 1;
    scan_header header;
    for (uint64_t left = 1; left > 0 && end < encoded.size; left += header.children - 1) {
        if (!scan_read_header((um_text){encoded.data + end, encoded.size - end}, &header))
            break;
        end += header.size;
    }
    return (um_text){encoded.data + 1, end - 1};
}

bool receipt_decode(um_arena *memory, um_text encoded, receipt *out, um_problem *why) {
    const um_value *items = decode(memory, encoded, why);
    if (!items)
        return false;
    *out = (receipt){
        .handler_id = (uint32_t)um_int(um_at(items, RECEIPT_AT_HANDLER), 0),
        .fingerprint = um_int(um_at(items, RECEIPT_AT_FINGERPRINT), 0),
        .time_ms = um_int(um_at(items, RECEIPT_AT_TIME), 0),
        .code = um_string(um_at(items, RECEIPT_AT_CODE)),
        .reply = um_string(um_at(items, RECEIPT_AT_REPLY)),
        .digest = um_int(um_at(items, RECEIPT_AT_DIGEST), 0),
        .journal_lines = um_at(items, RECEIPT_AT_JOURNAL),
    };
    return um_count(items) >= ITEMS || um_problem_set(why, "the receipt is cut short");
}
