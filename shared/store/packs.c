#include "store/packs.h"

#include "base/memory.h"
#include "store/keys.h"

#include <sodium.h>
#include <stdlib.h>

static const char push_script[] = {
#include "packs_push.lua.inc"
};

pack_id pack_id_of(um_text pack) {
    uint8_t hash[crypto_generichash_BYTES];
    crypto_generichash(hash, sizeof hash, (const uint8_t *)pack.data, pack.size, NULL, 0);
    pack_id id;
    sodium_bin2hex(id.string, sizeof id.string, hash, sizeof id.string / 2);
    return id;
}

bool pack_id_parse(um_text text, pack_id *out) {
    *out = (pack_id){0};
    if (text.size != sizeof out->string - 1)
        return false;
    memcpy(out->string, text.data, text.size);
    return strspn(out->string, "0123456789abcdef") == text.size;
}

static bool activate(store *redis, arena *memory, pack_id id, um_text pack, const char *how,
                     pack_change *change) {
    um_text arguments[] = {
        um_text_of(KEY_CONTENT),
        um_text_of(KEY_PACKS),
        um_text_of(KEY_CONTENT_HISTORY),
        um_text_of(id.string),
        pack,
        um_text_of(how),
    };
    const um_value *reply =
        store_eval_texts(redis, memory, push_script, 3, arguments, COUNT_OF(arguments));
    change->outcome = (pack_outcome)um_int(um_at(reply, 0), 0);
    if (!pack_id_parse(um_string(um_at(reply, 1)), &change->id))
        change->id = (pack_id){0};
    return reply != NULL;
}

bool packs_push(store *redis, arena *memory, um_text pack, pack_change *change) {
    return activate(redis, memory, pack_id_of(pack), pack, "push", change);
}

bool packs_roll_back(store *redis, arena *memory, const pack_id *id, pack_change *change) {
    return activate(redis, memory, id ? *id : (pack_id){0}, um_text_of(""),
                    id ? "restore" : "rollback", change);
}

bool packs_seed(store *redis, arena *memory, um_text pack) {
    // Looking first lets a cluster start, and serve reads, on a Redis that is out of memory.
    const um_value *seeded = store_command(redis, memory, "HGET " KEY_CONTENT " seeded");
    pack_id id = pack_id_of(pack);
    pack_change change;
    return seeded &&
           (um_is(seeded, id.string) || activate(redis, memory, id, pack, "seed", &change));
}

bool packs_current(store *redis, arena *memory, pack_activation *current) {
    const um_value *reply =
        store_command(redis, memory, "HMGET " KEY_CONTENT " current activatedMs");
    if (!reply)
        return false;
    *current = (pack_activation){0};
    um_text id = um_string(um_at(reply, 0));
    if (id.size == sizeof current->id.string - 1) {
        memcpy(current->id.string, id.data, id.size);
        current->activated_ms =
            strtoll(arena_copy(memory, um_string(um_at(reply, 1))).data, NULL, 10);
    }
    return true;
}

const um_value *packs_fetch(store *redis, arena *memory, um_text id) {
    return store_command(redis, memory, "HGET " KEY_PACKS " %b", id.data, id.size);
}
