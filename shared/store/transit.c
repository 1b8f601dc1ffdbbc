#include "store/transit.h"

#include "codec/decode.h"
#include "store/keys.h"
#include "umpire/audit.h"

// From 1 to the modulus.
static int64_t weight_of(um_text account, int64_t amount) {
    int64_t unit = (int64_t)((uint64_t)receipt_digest(account) % (TRANSIT_MODULUS - 1)) + 1;
    int64_t weight = amount % TRANSIT_MODULUS * unit % TRANSIT_MODULUS;
    return weight != 0 ? weight : TRANSIT_MODULUS;
}

transit transit_of_journal(um_arena *memory, um_text journal) {
    const um_value *lines = decode_own(memory, journal);
    transit moved = {0};
    for (size_t i = 0; i < um_count(lines); i++) {
        const um_value *line = um_at(lines, i), *reason = um_at(line, UM_LINE_REASON);
        um_text account = um_string(um_at(line, UM_LINE_CURRENCY)), name;
        int64_t change = um_int(um_at(line, UM_LINE_CHANGE), 0);
        wallet_pocket pocket;
        if (!wallet_account_parse(account, &pocket, &name))
            continue;
        if (um_is(reason, WALLET_REASON_SENT))
            moved.sent += weight_of(account, -change);
        else if (um_is(reason, WALLET_REASON_RECEIVED) || um_is(reason, WALLET_REASON_RETURNED))
            moved.received += weight_of(account, change);
    }
    return moved;
}

int64_t transit_weigh(um_arena *memory, um_text encoded, wallet *goods) {
    um_problem ignored;
    if (encoded.size == 0 || !goods_parse(memory, decode(memory, encoded, &ignored), goods))
        *goods = (wallet){0};
    int64_t weight = 0;
    for (wallet_pocket pocket = 0; pocket < WALLET_POCKETS; pocket++) {
        for (size_t i = 0; i < goods->count[pocket]; i++) {
            const wallet_holding *each = &goods->held[pocket][i];
            weight +=
                weight_of(um_text_of(wallet_account_of(pocket, each->name).string), each->amount);
        }
    }
    return weight;
}

static store_request request_score(unsigned bucket, const char *part, um_text member) {
    return store_request_of("ZSCORE %s %b", key_of_bucket(bucket, part).data, member.data,
                            member.size);
}

// A mark goes only after its entry. So one with no mark, that is still there afterwards, had not
// been delivered.
bool transit_find_undelivered(store *redis, um_arena *memory, const outbox_entry *entries,
                              size_t count, bool *is_undelivered) {
    store_request *marks = um_arena_alloc(memory, count, sizeof *marks);
    store_request *again = um_arena_alloc(memory, count, sizeof *again);
    size_t *places = um_arena_alloc(memory, count, sizeof *places), asked = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned bucket = outbox_entry_mark_bucket(entries[i].bytes);
        is_undelivered[i] = true;
        if (bucket == OUTBOX_NO_MARK)
            continue;
        marks[asked] = request_score(bucket, KEY_PART_MARKS, outbox_entry_id(entries[i].bytes));
        places[asked++] = i;
    }
    if (!store_send(redis, memory, marks, asked))
        return false;
    for (size_t i = 0; i < asked; i++)
        again[i] =
            request_score(entries[places[i]].bucket, KEY_PART_MESSAGES, entries[places[i]].bytes);
    bool is_read = store_send(redis, memory, again, asked);
    for (size_t i = 0; i < asked; i++)
        is_undelivered[places[i]] =
            um_type_of(marks[i].reply) == UM_NIL && um_type_of(again[i].reply) != UM_NIL;
    return is_read;
}
