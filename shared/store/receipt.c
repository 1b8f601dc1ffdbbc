#include "store/receipt.h"

#include "codec/decode.h"
#include "codec/scan.h"

// One msgpack array with these items. Its format is that of the record that it belongs to.
enum { AT_KEY, AT_HANDLER, AT_FINGERPRINT, AT_TIME, AT_CODE, AT_REPLY, AT_JOURNAL, ITEMS };

um_text receipt_key(const um_value *request_id, request_uid uid, um_writer *out) {
    writer_clear(out);
    if (request_id) {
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
        um_open_array(out, NULL);
    return writer_finish(out);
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

bool receipt_decode(arena *memory, um_text encoded, receipt *out, problem *why) {
    const um_value *items = decode(memory, encoded, why);
    if (!items)
        return false;
    *out = (receipt){
        .handler_id = (uint32_t)um_int(um_at(items, AT_HANDLER), 0),
        .fingerprint = um_int(um_at(items, AT_FINGERPRINT), 0),
        .time_ms = um_int(um_at(items, AT_TIME), 0),
        .code = um_string(um_at(items, AT_CODE)),
        .reply = um_string(um_at(items, AT_REPLY)),
        .journal_lines = um_at(items, AT_JOURNAL),
    };
    return um_count(items) >= ITEMS || problem_set(why, "the receipt is cut short");
}
