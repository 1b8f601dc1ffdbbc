#include "store/scan.h"

#include "store/keys.h"

#include <stdio.h>

enum { KEYS_PER_STEP = 512, CURSOR_BYTES_MAX = 24 };

typedef struct {
    store *redis;
    arena *memory;
    const char *pattern;
    scan_keys_visitor *visit;
    void *context;
} key_scan;

static bool walk(key_scan *self, problem *why) {
    char cursor[CURSOR_BYTES_MAX] = "0";
    do {
        arena_clear(self->memory);
        const um_value *reply =
            store_command(self->redis, self->memory, "SCAN %s MATCH %s COUNT %lld", cursor,
                          self->pattern, (long long)KEYS_PER_STEP);
        if (!reply)
            return problem_set(why, "%s", store_last_problem(self->redis));
        (void)snprintf(cursor, sizeof cursor, "%.*s", UM_PRINT(um_string(um_at(reply, 0))));
        const um_value *keys = um_at(reply, 1);
        if (um_count(keys) > 0 && !self->visit(self->context, self->memory, keys, why))
            return false;
    } while (strcmp(cursor, "0") != 0);
    return true;
}

bool scan_keys(store *redis, const char *pattern, scan_keys_visitor *visit, void *context,
               problem *why) {
    key_scan self = {redis, arena_new(), pattern, visit, context};
    bool is_sound = walk(&self, why);
    arena_destroy(&self.memory);
    return is_sound;
}

typedef struct {
    store *redis;
    scan_visitor *visit;
    void *context;
} player_scan;

static bool visit_records(void *context, arena *memory, const um_value *keys, problem *why) {
    const player_scan *self = context;
    store_arguments arguments = {0};
    for (size_t i = 0; i < um_count(keys); i++)
        store_arguments_add(&arguments, um_string(um_at(keys, i)));
    const um_value *values = store_run(self->redis, memory, "MGET", &arguments);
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
        if (!record_decode(memory, player.bytes, &player.record, &fault)) {
            player.record = (record){0};
            player.fault = fault.text;
        }
        if (!self->visit(self->context, &player, why))
            return false;
    }
    return true;
}

bool scan_players(store *redis, scan_visitor *visit, void *context, problem *why) {
    player_scan self = {redis, visit, context};
    return scan_keys(redis, KEY_RECORD_PATTERN, visit_records, &self, why);
}
