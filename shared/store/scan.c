#include "store/scan.h"

#include "store/keys.h"

#include <stdio.h>

enum { KEYS_PER_STEP = 512, CURSOR_BYTES_MAX = 24 };

typedef struct {
    store *redis;
    arena *memory;
    scan_visitor *visit;
    void *context;
    char cursor[CURSOR_BYTES_MAX];
} scan;

static bool visit_keys(scan *self, const um_value *keys, problem *why) {
    store_arguments arguments = {0};
    for (size_t i = 0; i < um_count(keys); i++)
        store_arguments_add(&arguments, um_string(um_at(keys, i)));
    const um_value *values = store_run(self->redis, self->memory, "MGET", &arguments);
    store_arguments_fini(&arguments);
    if (!values)
        return problem_set(why, "%s", store_last_problem(self->redis));
    for (size_t i = 0; i < um_count(keys); i++) {
        scanned_player player = {.bytes = um_string(um_at(values, i))};
        // A guest's record may have expired since its key was listed.
        if (player.bytes.size == 0 ||
            !key_parse_player(um_string(um_at(keys, i)), KEY_RECORD, &player.id))
            continue;
        problem fault;
        if (!record_decode(self->memory, player.bytes, &player.record, &fault)) {
            player.record = (record){0};
            player.fault = fault.text;
        }
        if (!self->visit(self->context, &player, why))
            return false;
    }
    return true;
}

static bool step(scan *self, problem *why) {
    arena_clear(self->memory);
    const um_value *reply =
        store_command(self->redis, self->memory, "SCAN %s MATCH %s COUNT %lld", self->cursor,
                      KEY_RECORD_PATTERN, (long long)KEYS_PER_STEP);
    if (!reply)
        return problem_set(why, "%s", store_last_problem(self->redis));
    (void)snprintf(self->cursor, sizeof self->cursor, "%.*s", UM_PRINT(um_string(um_at(reply, 0))));
    const um_value *keys = um_at(reply, 1);
    return um_count(keys) == 0 || visit_keys(self, keys, why);
}

bool scan_players(store *redis, scan_visitor *visit, void *context, problem *why) {
    scan self = {redis, arena_new(), visit, context, "0"};
    bool is_sound = step(&self, why);
    while (is_sound && strcmp(self.cursor, "0") != 0)
        is_sound = step(&self, why);
    arena_destroy(&self.memory);
    return is_sound;
}
