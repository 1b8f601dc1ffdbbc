#include "seeding.h"

#include "auth/places.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/paths.h"
#include "board_changes.h"
#include "commands.h"
#include "content/compile.h"
#include "store/health.h"
#include "store/packs.h"
#include "umpire/game.h"

#define PACKS_FOLDER "../share/umpire/content/"

enum { ATTEMPT_PAUSE_MS = 20, FIRST_NOTICE_MS = 1000, NOTICE_EVERY_MS = 10000 };

bool seeding_compile(const char *folder, um_buffer *pack, um_problem *why) {
    file_path standard;
    if (!paths_beside_program(&standard,
                              um_games[0] ? PACKS_FOLDER "default" : PACKS_FOLDER "empty", why))
        return false;
    folder = folder ? folder : standard.string;
    um_buffer warnings = {0};
    bool is_compiled = pack_compile(folder, pack, &warnings, why);
    for (const char *line = um_buffer_string(&warnings); *(line += strspn(line, "\n"));) {
        um_text warning = {line, strcspn(line, "\n")};
        um_command_say("warning: %.*s", UM_PRINT(warning));
        line += warning.size;
    }
    um_buffer_fini(&warnings);
    return is_compiled || um_problem_set(why, "cannot use the pack: %s", why->text);
}

static bool is_worth_waiting(const store *redis) {
    store_failure failure = store_last_failure(redis);
    return failure == STORE_UNREACHABLE || failure == STORE_UNSURE || failure == STORE_CUT_OFF;
}

// The gateway gives these warnings, but a Redis that cannot take the pack never meets one.
static void explain_redis(store *redis, um_arena *memory, health *said) {
    health now;
    if (health_check(redis, memory, clock_wall_ms, &now)) {
        health_log_changes(said, &now);
        *said = now;
    }
}

static bool seed(store *redis, um_arena *memory, um_text pack, bool is_default) {
    pack_activation current;
    const um_value *before = NULL;
    if (!board_changes_read(redis, memory, &before) ||
        !packs_seed(redis, memory, pack, is_default) || !packs_current(redis, memory, &current))
        return false;
    board_changes_say(redis, memory, before);
    if (strcmp(current.id.string, pack_id_of(pack).string) != 0)
        log_info("keeping pack %s, since %s. `umpire content push DIR` replaces it",
                 current.id.string,
                 is_default ? "the default pack never replaces yours"
                            : "it came after the last start with this --content");
    return true;
}

static bool seed_patiently(store *redis, um_arena *memory, um_text pack, bool is_default,
                           seeding_patience patience, um_problem *why) {
    int64_t started_ms = clock_steady_ms();
    int64_t notice_ms = FIRST_NOTICE_MS;
    health said = {0};
    while (!seed(redis, memory, pack, is_default)) {
        int64_t waited_ms = clock_steady_ms() - started_ms;
        if (!is_worth_waiting(redis) || waited_ms / 1000 >= patience.wait_seconds) {
            if (store_last_failure(redis) == STORE_UNSAFE)
                return um_problem_set(why, "%s", store_last_problem(redis));
            um_problem_describe(why, "cannot store the pack: %s", store_last_problem(redis));
            explain_redis(redis, memory, &said);
            return false;
        }
        if (waited_ms >= notice_ms) {
            log_info("waiting for Redis: %s", store_last_problem(redis));
            explain_redis(redis, memory, &said);
            notice_ms += NOTICE_EVERY_MS;
        }
        if (!patience.pause)
            clock_sleep_ms(ATTEMPT_PAUSE_MS);
        else if (!patience.pause(patience.context, ATTEMPT_PAUSE_MS, why))
            return false;
        um_arena_clear(memory);
    }
    return true;
}

bool seeding_store(store *redis, um_text pack, bool is_default, seeding_patience patience,
                   um_problem *why) {
    store_require_durability(redis);
    um_arena *memory = um_arena_new();
    bool is_stored = seed_patiently(redis, memory, pack, is_default, patience, why);
    um_arena_destroy(&memory);
    um_problem problem;
    if (is_stored && !places_scan_once(redis, &problem))
        log_warning("the next export or erasure will walk all keys: %s", problem.text);
    return is_stored;
}
