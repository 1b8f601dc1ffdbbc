// The `umpire content` commands that work on Redis: push, list, rollback, prune and seed.
#include "board_changes.h"
#include "commands.h"
#include "redis_target.h"
#include "seeding.h"
#include "store/packs.h"
#include "umpire/options.h"

#include <inttypes.h>
#include <stdio.h>

enum { KEEP_LATEST = 10, KEEP_LATEST_MAX = 100, KEEP_SECONDS = 600, KEEP_SECONDS_MAX = 31536000 };

typedef bool redis_task(store *redis, um_arena *memory, const void *input, um_problem *why);

static int run_on_redis(const redis_target *target, redis_task *task, const void *input) {
    um_problem why;
    store *redis = redis_target_open(target, &why);
    if (!redis)
        return um_command_end(UM_COMMAND_FAILED, &why);
    um_arena *memory = um_arena_new();
    bool is_done = task(redis, memory, input, &why);
    um_arena_destroy(&memory);
    store_destroy(&redis);
    return is_done ? UM_COMMAND_SUCCEEDED : um_command_end(UM_COMMAND_FAILED, &why);
}

static bool report_failure(const store *redis, um_problem *why) {
    bool is_unsure = store_last_failure(redis) == STORE_UNSURE;
    return um_problem_set(why, "%s%s", store_last_problem(redis),
                          is_unsure ? ". `umpire content list` tells whether it took effect" : "");
}

static bool report_change(const pack_change *change, const char *verb, um_problem *why) {
    if (change->outcome == PACK_NO_EARLIER)
        return um_problem_set(why, "the history has no earlier pack");
    if (change->outcome == PACK_NOT_STORED)
        return um_problem_set(why,
                              "pack %s is not stored: `umpire content list` shows those that are",
                              change->id.string);
    if (change->outcome == PACK_UNCHANGED)
        printf("pack %s is already current\n", change->id.string);
    else
        printf("%s pack %s\n", verb, change->id.string);
    return true;
}

static bool push(store *redis, um_arena *memory, const void *pack, um_problem *why) {
    store_require_durability(redis);
    pack_change change;
    const um_value *before = NULL;
    if (!board_changes_read(redis, memory, &before) ||
        !packs_push(redis, memory, um_buffer_text(pack), &change))
        return report_failure(redis, why);
    board_changes_say(redis, memory, before);
    return report_change(&change, "pushed", why);
}

int command_content_push(int argc, char **argv) {
    static const char usage[] = "umpire content push DIR [OPTIONS]";
    redis_target target = REDIS_TARGET_DEFAULTS;
    um_option_list operands = {0};
    const um_option options[] = {REDIS_TARGET_OPTIONS(&target), {0}};
    um_options_parse_or_exit(
        &(um_command_line){usage, "Checks a pack and makes it a running cluster's current one.",
                           options, &operands},
        argc, argv);
    if (operands.count != 1) {
        um_command_say("name one pack's folder: %s", usage);
        return UM_COMMAND_MISUSED;
    }
    um_problem why;
    um_buffer pack = {0};
    int status = seeding_compile(operands.values[0].data, &pack, &why)
                     ? run_on_redis(&target, push, &pack)
                     : um_command_end(UM_COMMAND_FAILED, &why);
    um_buffer_fini(&pack);
    return status;
}

static bool roll_back(store *redis, um_arena *memory, const void *id, um_problem *why) {
    store_require_durability(redis);
    pack_change change;
    const um_value *before = NULL;
    if (!board_changes_read(redis, memory, &before) || !packs_roll_back(redis, memory, id, &change))
        return report_failure(redis, why);
    board_changes_say(redis, memory, before);
    return report_change(&change, "rolled back to", why);
}

int command_content_rollback(int argc, char **argv) {
    static const char usage[] = "umpire content rollback [ID] [OPTIONS]";
    redis_target target = REDIS_TARGET_DEFAULTS;
    um_option_list operands = {0};
    const um_option options[] = {REDIS_TARGET_OPTIONS(&target), {0}};
    um_options_parse_or_exit(
        &(um_command_line){usage,
                           "Makes the previous pack current again, or the one named.\nRun again, "
                           "it goes further back, within the last 100 changes.",
                           options, &operands},
        argc, argv);
    pack_id id;
    if (operands.count > 1 || (operands.count == 1 && !pack_id_parse(operands.values[0], &id))) {
        um_command_say("name at most one pack, by the id that `umpire content list` shows: %s",
                       usage);
        return UM_COMMAND_MISUSED;
    }
    return run_on_redis(&target, roll_back, operands.count ? &id : NULL);
}

static bool list_packs(store *redis, um_arena *memory, const void *input, um_problem *why) {
    (void)input;
    pack_list list;
    if (!packs_list(redis, memory, &list, why))
        return false;
    printf("%-16s  %-7s  %-20s  %-8s  %s\n", "PACK", "STATE", "ACTIVATED", "BY", "BYTES");
    for (const stored_pack *pack = list.packs; pack < list.packs + list.count; pack++) {
        utc_text activated = command_format_utc(pack->activated_ms);
        char when[48] = "-";
        if (pack->activated_ms)
            (void)snprintf(when, sizeof when, "%sT%sZ", activated.date, activated.time);
        um_text how = pack->how.size ? pack->how : um_text_of("-");
        printf("%s  %-7s  %-20s  %-8.*s  %" PRId64 "\n", pack->id.string,
               pack->is_current ? "current" : "stored", when, UM_PRINT(how), pack->bytes);
    }
    return true;
}

int command_content_list(int argc, char **argv) {
    redis_target target = REDIS_TARGET_DEFAULTS;
    const um_option options[] = {REDIS_TARGET_OPTIONS(&target), {0}};
    um_options_parse_or_exit(&(um_command_line){"umpire content list [OPTIONS]",
                                                "Lists the stored packs, the latest first.",
                                                options, NULL},
                             argc, argv);
    return run_on_redis(&target, list_packs, NULL);
}

static bool prune(store *redis, um_arena *memory, const void *keep, um_problem *why) {
    pack_list list;
    if (!packs_prune(redis, memory, *(const pack_retention *)keep, &list, why))
        return false;
    size_t dropped = 0;
    for (const stored_pack *pack = list.packs; pack < list.packs + list.count; pack++) {
        if (pack->is_dropped)
            printf("dropped pack %s\n", pack->id.string);
        dropped += pack->is_dropped;
    }
    printf("%zu dropped, %zu kept\n", dropped, list.count - dropped);
    return true;
}

int command_content_prune(int argc, char **argv) {
    redis_target target = REDIS_TARGET_DEFAULTS;
    pack_retention keep = {KEEP_LATEST, KEEP_SECONDS};
    const um_option options[] = {
        {"keep-packs", "N", "Keep this many of the latest packs", .integer = &keep.latest, .min = 1,
         .max = KEEP_LATEST_MAX},
        {"keep-seconds", "N",
         "Keep any pack that was current this recently; 0 is safe only when idle",
         .integer = &keep.seconds, .min = 0, .max = KEEP_SECONDS_MAX},
        REDIS_TARGET_OPTIONS(&target),
        {0},
    };
    um_options_parse_or_exit(
        &(um_command_line){"umpire content prune [OPTIONS]",
                           "Drops the old packs that no player's document or replay names.",
                           options, NULL},
        argc, argv);
    return run_on_redis(&target, prune, &keep);
}

// --- `umpire content seed`: the pack that a cluster starts with.

enum { WAIT_SECONDS_MAX = 3600 };

int command_content_seed(int argc, char **argv) {
    const char *folder = NULL, *default_folder = NULL;
    const char *redis_url = NULL;
    seeding_patience patience = {.wait_seconds = SEEDING_REDIS_WAIT_SECONDS};
    const um_option options[] = {
        {"content", "DIR", "The pack's folder, instead of the default pack", .text = &folder},
        {"default-content", "DIR", "Where the default pack is, if not beside the program",
         .text = &default_folder},
        {"redis", "URL", "redis://, redis+sentinel://, redis+cluster:// or unix://",
         .text = &redis_url},
        {"wait-seconds", "N", "How long to wait for Redis", .integer = &patience.wait_seconds,
         .min = 0, .max = WAIT_SECONDS_MAX},
        {0},
    };
    um_options_parse_or_exit(
        &(um_command_line){"umpire content seed --redis URL [OPTIONS]",
                           "Checks a pack and makes it the cluster's current one, "
                           "unless it was also the last one seeded.\nThe default pack never "
                           "replaces one of yours.",
                           options, NULL},
        argc, argv);
    if (!redis_url) {
        um_command_say("say which Redis, with --redis URL or UMPIRE_REDIS");
        return UM_COMMAND_MISUSED;
    }
    um_problem why;
    um_buffer pack = {0};
    store *redis = seeding_compile(folder ? folder : default_folder, &pack, &why)
                       ? store_new(redis_url, &why)
                       : NULL;
    um_arena *memory = um_arena_new();
    pack_activation current;
    bool is_seeded = redis &&
                     seeding_store(redis, um_buffer_text(&pack), !folder, patience, &why) &&
                     (packs_current(redis, memory, &current) || report_failure(redis, &why));
    if (is_seeded) {
        bool is_ours = strcmp(current.id.string, pack_id_of(um_buffer_text(&pack)).string) == 0;
        printf("%s pack %s\n", is_ours ? "seeded" : "kept", current.id.string);
    }
    um_arena_destroy(&memory);
    store_destroy(&redis);
    um_buffer_fini(&pack);
    return is_seeded ? UM_COMMAND_SUCCEEDED : um_command_end(UM_COMMAND_FAILED, &why);
}
