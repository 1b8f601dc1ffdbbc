#include "name_set.h"

#include <sodium.h>

typedef struct {
    uint8_t bytes[crypto_generichash_BYTES_MIN];
} name_digest;

typedef struct {
    table_link link;
    name_digest digest;
} known_name;

static name_digest digest_of(um_text name) {
    name_digest made;
    crypto_generichash(made.bytes, sizeof made.bytes, (const uint8_t *)name.data, name.size, NULL,
                       0);
    return made;
}

void name_set_init(name_set *self) {
    table_init(&self->digests);
    self->memory = um_arena_new();
}

void name_set_fini(name_set *self) {
    table_fini(&self->digests, NULL);
    um_arena_destroy(&self->memory);
}

bool name_set_has(const name_set *self, um_text name) {
    name_digest digest = digest_of(name);
    return table_find(&self->digests, &digest, sizeof digest) != NULL;
}

bool name_set_add(name_set *self, um_text name) {
    name_digest digest = digest_of(name);
    if (table_find(&self->digests, &digest, sizeof digest))
        return false;
    known_name *added = um_arena_alloc(self->memory, 1, sizeof *added);
    added->digest = digest;
    table_insert(&self->digests, &added->link, &added->digest, sizeof added->digest);
    return true;
}
