// `umpire operator-key`.
#include "auth/keyring.h"
#include "base/options.h"
#include "commands.h"
#include "redis_target.h"

#include <stdio.h>

int command_operator_key(int argc, char **argv) {
    redis_target target = REDIS_TARGET_DEFAULTS;
    const option options[] = {REDIS_TARGET_OPTIONS(&target), {0}};
    options_parse_or_exit(
        &(command_line){"umpire operator-key [OPTIONS]",
                        "Prints the cluster's operator key, with which a load test's players are "
                        "test players.",
                        options, NULL},
        argc, argv);
    problem why;
    keyring keys;
    arena *memory = arena_new();
    store *redis = redis_target_open(&target, &why);
    bool is_loaded = redis && keyring_load(redis, memory, &keys, &why);
    store_destroy(&redis);
    arena_destroy(&memory);
    if (!is_loaded)
        return command_end(COMMAND_FAILED, &why);
    puts(keys.operator_key);
    return COMMAND_SUCCEEDED;
}
