// `umpire messages`: what is parked, and trying it again or giving it up.
#include "base/clock.h"
#include "codec/decode.h"
#include "codec/writer.h"
#include "commands.h"
#include "redis_target.h"
#include "store/parked.h"
#include "umpire/options.h"

#include <inttypes.h>
#include <stdio.h>

#define USAGE "umpire messages [list] | retry ID... | retry --all | send-back ID... [OPTIONS]"

// --- Listing

// Players choose keys, so no control character may reach the terminal.
static void print_text(const char *before, const um_value *value) {
    um_text text = um_string(value);
    bool is_utf8 = um_utf8_is_valid(text);
    fputs(before, stdout);
    for (size_t i = 0; i < text.size; i++) {
        const unsigned char *at = (const unsigned char *)text.data + i;
        if (is_utf8 && at[0] == 0xc2 && at[1] < 0xa0)
            printf("\\u%04x", (unsigned char)text.data[++i]);
        else if (*at < ' ' || *at == 0x7f || (!is_utf8 && *at > 0x7f))
            printf("\\x%02x", *at);
        else
            putchar(*at);
    }
}

static void print_age(int64_t time_ms) {
    int64_t minutes = (clock_wall_ms() - time_ms) / 60000;
    if (minutes < 120)
        printf(", %" PRId64 " min old", minutes < 0 ? 0 : minutes);
    else
        printf(", %" PRId64 " h old", minutes / 60);
}

static void print_goods(const um_value *goods) {
    const char *before = "\n  goods    ";
    for (size_t kind = 0; kind < um_count(goods); kind++) {
        const um_value *amounts = um_at(goods, kind);
        for (size_t i = 0; i < um_count(amounts); i++, before = ", ")
            printf("%s%" PRId64 " %.*s", before, um_int(um_at(amounts, i), 0),
                   UM_PRINT(um_key_at(amounts, i)));
    }
}

static void print_item(const um_value *item) {
    print_text("\n", um_get(item, "id"));
    print_text("  ", um_get(item, "kind"));
    if (um_get(item, "name"))
        print_text(" ", um_get(item, "name"));
    if (um_get(item, "time"))
        print_age(um_int(um_get(item, "time"), 0));
    if (um_get(item, "test"))
        printf(", of a load test");
    if (um_get(item, "from"))
        print_text("\n  from     ", um_at(um_get(item, "from"), 0));
    if (um_get(item, "to"))
        print_text("\n  to       ", um_at(um_get(item, "to"), 0));
    if (um_get(item, "handlerId"))
        printf("\n  handler  %" PRId64, um_int(um_get(item, "handlerId"), 0));
    if (um_get(item, "handler"))
        print_text(" ", um_get(item, "handler"));
    print_goods(um_get(item, "goods"));
    print_text("\n  reason   ", um_get(item, "reason"));
    putchar('\n');
}

// Returns how many are parked.
static int64_t print_counts(const um_value *report, const char *key) {
    const um_value *counts = um_get(report, key);
    int64_t parked = um_int(um_get(counts, "parked"), 0);
    printf("%-8s  waiting %" PRId64 ", overdue %" PRId64 ", parked %" PRId64 "\n", key,
           um_int(um_get(counts, "waiting"), 0), um_int(um_get(counts, "overdue"), 0), parked);
    return parked;
}

static void print_report(const um_value *report) {
    const um_value *items = um_get(report, "parked");
    int64_t unlisted = print_counts(report, "messages") - (int64_t)um_count(items);
    unlisted += print_counts(report, "timers");
    for (size_t i = 0; i < um_count(items); i++)
        print_item(um_at(items, i));
    if (unlisted > 0)
        printf("\nand %" PRId64 " more, which a higher --limit lists\n", unlisted);
}

static bool list(store *redis, um_arena *memory, int64_t limit, bool as_json, um_problem *why) {
    um_writer out = {0};
    um_open_map(&out, NULL);
    bool is_read = parked_list(redis, memory, (size_t)limit, &out);
    if (is_read)
        (as_json ? command_print_json : print_report)(decode_own(memory, writer_finish(&out)));
    writer_fini(&out);
    return is_read || um_problem_set(why, "%s", store_last_problem(redis));
}

// --- Acting

static bool act(store *redis, um_arena *memory, parked_order order, um_problem *why) {
    store_require_durability(redis);
    if (!parked_carry_out(redis, memory, &order))
        return um_problem_set(why, "%s. Run the command again", store_last_problem(redis));
    if (order.id.size == 0)
        printf("retrying %" PRId64 "\n", order.changed);
    else if (order.is_refused)
        return um_problem_set(why, "%.*s: " PARKED_REFUSAL, UM_PRINT(order.id));
    else if (order.changed == 0)
        return um_problem_set(why, "nothing with the id %.*s is parked", UM_PRINT(order.id));
    else
        printf("%s %.*s\n", order.sends_back ? "giving up" : "retrying", UM_PRINT(order.id));
    return true;
}

// An empty id is refused, since a parked_order takes it to mean all.
static bool is_well_formed(const um_option_list *words, const char *verb, bool is_for_all) {
    for (size_t i = 1; i < words->count; i++) {
        if (words->values[i].size == 0)
            return false;
    }
    bool has_ids = words->count > 1;
    if (strcmp(verb, "retry") == 0)
        return has_ids != is_for_all;
    return !is_for_all && strcmp(verb, has_ids ? "send-back" : "list") == 0;
}

int command_messages(int argc, char **argv) {
    redis_target target = REDIS_TARGET_DEFAULTS;
    bool is_for_all = false, as_json = false;
    int64_t limit = 100;
    um_option_list words = {0};
    const um_option options[] = {
        REDIS_TARGET_OPTIONS(&target),
        {"all", NULL, "Retry all that are parked", .flag = &is_for_all},
        {"limit", "N", "List at most this many", .integer = &limit, .max = INT32_MAX},
        {"json", NULL, "Print the list as JSON", .flag = &as_json},
        {0},
    };
    um_options_parse_or_exit(
        &(um_command_line){USAGE,
                           "Lists the messages and timers that are parked after a fault, and has "
                           "them tried again. send-back returns a message and its goods to the "
                           "sender, or drops a timer.",
                           options, &words},
        argc, argv);
    const char *verb = words.count > 0 ? words.values[0].data : "list";
    if (!is_well_formed(&words, verb, is_for_all)) {
        um_command_say("usage: " USAGE);
        return UM_COMMAND_MISUSED;
    }
    um_problem why;
    store *redis = redis_target_open(&target, &why);
    um_arena *memory = um_arena_new();
    bool is_done = redis != NULL;
    if (is_done && words.count < 2)
        is_done = is_for_all ? act(redis, memory, (parked_order){0}, &why)
                             : list(redis, memory, limit, as_json, &why);
    for (size_t i = 1; is_done && i < words.count; i++, um_arena_clear(memory)) {
        parked_order order = {words.values[i], .sends_back = strcmp(verb, "send-back") == 0};
        is_done = act(redis, memory, order, &why);
    }
    um_arena_destroy(&memory);
    store_destroy(&redis);
    return is_done ? UM_COMMAND_SUCCEEDED : um_command_end(UM_COMMAND_FAILED, &why);
}
