// `umpire status` and `umpire maintenance`: what the cluster has, and what is switched off.
#include "base/clock.h"
#include "codec/decode.h"
#include "codec/writer.h"
#include "commands.h"
#include "pressure.h"
#include "proto/handlers.h"
#include "redis_target.h"
#include "remote.h"
#include "store/known_handlers.h"
#include "store/maintenance.h"
#include "umpire/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CLEAR_SCREEN "\033[H\033[J"

static int64_t number_at(const um_value *map, const char *key) {
    return um_int(um_get(map, key), 0);
}

static um_text text_at(const um_value *map, const char *key) {
    return um_string(um_get(map, key));
}

// --- `status --watch`: each service's rates, again and again, and which needs more workers

typedef struct {
    int64_t interval_ms;
    int64_t count; // of updates, or 0 for no end
    bool as_json;
} watch_settings;

static const char *const verdict_words[] = {
    [PRESSURE_IDLE] = "idle",
    [PRESSURE_FINE] = "ok",
    [PRESSURE_NEEDS_WORKERS] = "NEEDS MORE WORKERS",
    [PRESSURE_WAITS_FOR_REDIS] = "WAITS FOR REDIS",
    [PRESSURE_NO_WORKER] = "NO WORKER",
    [PRESSURE_RETIRED] = "retired",
};

static bool says_ready(const um_value *status) {
    return um_bool(um_get(status, "ready"), false);
}

static void print_percentile(int64_t top_us) {
    if (top_us > 0)
        printf(" %6g", (double)top_us / 1000);
    else
        printf(" %6s", top_us < 0 ? "more" : "-");
}

static void print_row(const um_value *service, const pressure *now) {
    printf("%-16.*s %7" PRId64 " %7.0f %7.0f %6.0f", UM_PRINT(text_at(service, "name")),
           now->workers, now->requests, now->refusals, now->faults);
    print_percentile(now->median_us);
    print_percentile(now->p99_us);
    printf(" %6" PRId64 " %6.1f %5.0f %3.0f%% %3.0f%%  %s\n", now->queued, now->wait_ms,
           now->batch_jobs, 100 * now->load, 100 * now->busy, verdict_words[now->verdict]);
}

static void print_table(const char *address, const um_value *earlier, const um_value *status) {
    printf("%s at %s, players %" PRId64 ". Counts are per second, and times in ms.\n",
           says_ready(status) ? "ready" : "not ready", address,
           number_at(um_get(status, "gateway"), "players"));
    puts("SERVICE          WORKERS REPLIES REFUSED FAULTS   P50<   P99< QUEUED   WAIT BATCH LOAD "
         "BUSY");
    const um_value *services = um_get(status, "services");
    for (size_t i = 0; i < um_count(services); i++) {
        pressure now = pressure_of(earlier, status, um_at(services, i));
        print_row(um_at(services, i), &now);
    }
}

// `status` is NULL if the gateway did not answer, for the reason given.
static void print_update(const char *address, const um_value *earlier, const um_value *status,
                         const um_problem *why) {
    fputs(isatty(STDOUT_FILENO) ? CLEAR_SCREEN : "", stdout);
    if (!status)
        printf("%s; still trying\n", why->text);
    else if (pressure_can_compare(earlier, status))
        print_table(address, earlier, status);
    else
        printf("a new gateway answers at %s; measuring afresh\n", address);
    putchar('\n');
}

// The cluster has been opened. Returns whether it was ready at the last update.
static bool status_watch(remote *cluster, const watch_settings *settings) {
    bool was_ready = false;
    um_arena *spare = um_arena_new();
    for (int64_t done = 0; settings->count == 0 || done < settings->count; done++) {
        clock_sleep_ms(settings->interval_ms);
        um_problem why;
        um_arena_clear(spare);
        const um_value *status =
            client_status(cluster->gateway, spare, REMOTE_STATUS_TIMEOUT_MS, &why);
        was_ready = says_ready(status);
        if (!settings->as_json)
            print_update(client_address(cluster->gateway), cluster->status, status, &why);
        else if (status)
            command_print_json(status);
        else
            um_command_say("%s; still trying", why.text);
        // Nobody is reading any more.
        if (fflush(stdout) != 0 || ferror(stdout))
            break;
        if (status) {
            um_arena *stale = cluster->memory;
            cluster->memory = spare;
            cluster->status = status;
            spare = stale;
        }
    }
    um_arena_destroy(&spare);
    return was_ready;
}

// --- `umpire status`: the gateway's account of the cluster. Its exit status is a health check.

static void print_gateway(const remote *cluster, bool is_ready) {
    const um_value *gateway = um_get(cluster->status, "gateway");
    int64_t seconds = number_at(gateway, "uptimeMs") / 1000;
    printf("%s at %s\n", is_ready ? "ready" : "not ready", client_address(cluster->gateway));
    printf("gateway  pid %" PRId64 " on %.*s, up %" PRId64 ":%02d:%02d\n",
           number_at(gateway, "pid"), UM_PRINT(text_at(gateway, "host")), seconds / 3600,
           (int)(seconds / 60 % 60), (int)(seconds % 60));
    printf("traffic  players %" PRId64 ", requests %" PRId64 ", re-sent %" PRId64 "\n",
           number_at(gateway, "players"), number_at(gateway, "requests"),
           number_at(gateway, "resends"));

    const um_value *content = um_get(cluster->status, "content");
    const um_value *versions = um_get(content, "clientVersions");
    um_text id = text_at(content, "id");
    printf("pack     %.*s", UM_PRINT(id.size ? id : um_text_of("none")));
    for (size_t i = 0; i < um_count(versions); i++)
        printf("%s %.*s", i ? "," : ", for clients", UM_PRINT(um_string(um_at(versions, i))));
    printf("\n");
}

static void print_redis(const um_value *redis) {
    const um_value *warnings = um_get(redis, "warnings");
    um_text version = text_at(redis, "version");
    if (!um_bool(um_get(redis, "checked"), false))
        printf("redis    not reached yet\n");
    else
        printf("redis    version %.*s, warnings %zu\n",
               UM_PRINT(version.size ? version : um_text_of("unknown")), um_count(warnings));
    int64_t used_mib = number_at(redis, "usedBytes") >> 20;
    int64_t max_bytes = number_at(redis, "maxBytes");
    if (max_bytes > 0)
        printf("memory   %" PRId64 " of %" PRId64 " MiB in Redis\n", used_mib, max_bytes >> 20);
    else if (number_at(redis, "usedBytes") > 0)
        printf("memory   %" PRId64 " MiB in Redis, which has no maxmemory\n", used_mib);
    for (size_t i = 0; i < um_count(warnings); i++) {
        const um_value *warning = um_at(warnings, i);
        printf("warning  %.*s.\n         %.*s.\n         %.*s.\n",
               UM_PRINT(text_at(warning, "problem")), UM_PRINT(text_at(warning, "guarantee")),
               UM_PRINT(text_at(warning, "remedy")));
    }
}

// A line for each thing that is off, from what maintenance_put wrote.
static void maintenance_print(const um_value *state) {
    if (um_bool(um_get(state, "restoring"), false))
        printf("disabled everything, until `umpire restore` finishes\n");
    const um_value *handlers = um_get(state, "handlers");
    for (size_t i = 0; i < um_count(handlers); i++) {
        const um_value *each = um_at(handlers, i);
        um_text name = text_at(each, "name");
        printf("disabled %" PRId64 "%s%.*s: %.*s\n", number_at(each, "id"), name.size ? " " : "",
               UM_PRINT(name), UM_PRINT(text_at(each, "message")));
    }
}

static void print_service(const um_value *service) {
    const um_value *workers = um_get(service, "workers");
    printf("%-18.*s %6" PRId64 "  ", UM_PRINT(text_at(service, "name")),
           number_at(service, "queued"));
    if (um_count(workers) == 0)
        printf("no worker\n");
    for (size_t i = 0; i < um_count(workers); i++) {
        const um_value *worker = um_at(workers, i);
        if (i > 0)
            printf("%-18s %6s  ", "", "");
        printf("%-8.*s %10" PRId64 " %9" PRId64 " %9" PRId64 " %8" PRId64 "  %.*s\n",
               UM_PRINT(text_at(worker, "state")), number_at(worker, "served"),
               number_at(worker, "batches"), number_at(worker, "conflicts"),
               number_at(worker, "pid"), UM_PRINT(text_at(worker, "host")));
    }
}

static void print_turned_away(const um_value *workers) {
    for (size_t i = 0; i < um_count(workers); i++) {
        const um_value *worker = um_at(workers, i);
        printf("error    %.*s (pid %" PRId64 " on %.*s) is turned away: %.*s\n",
               UM_PRINT(text_at(worker, "service")), number_at(worker, "pid"),
               UM_PRINT(text_at(worker, "host")), UM_PRINT(text_at(worker, "reason")));
    }
}

static void print_waiting(const um_value *status, const char *kind) {
    const um_value *counts = um_get(status, kind);
    if (number_at(counts, "waiting") + number_at(counts, "parked") > 0)
        printf("%-8s waiting %" PRId64 ", overdue %" PRId64 ", parked %" PRId64 "\n", kind,
               number_at(counts, "waiting"), number_at(counts, "overdue"),
               number_at(counts, "parked"));
    if (number_at(counts, "parked") > 0)
        printf("warning  parked %s wait for you: see `umpire messages`\n", kind);
}

static void print_budget(const um_value *budget) {
    if (number_at(budget, "addressesAtBudget") == 0)
        return;
    printf("warning  addresses at their storage budget: %" PRId64
           ". Their changes are refused; see --address-storage-mb%s\n",
           number_at(budget, "addressesAtBudget"),
           um_bool(um_get(budget, "mayBeProxy"), false) ? ", and behind a proxy, --trusted-proxy"
                                                        : "");
}

static void print_untrusted_proxy(um_text address) {
    if (address.size > 0)
        printf("warning  %.*s forwards requests, and its clients share one address's limits. If it "
               "is your proxy, add --trusted-proxy %.*s\n",
               UM_PRINT(address), UM_PRINT(address));
}

static void print_tables(const um_value *status) {
    printf("\n%-18s %6s  %-8s %10s %9s %9s %8s  %s\n", "SERVICE", "QUEUED", "STATE", "SERVED",
           "BATCHES", "CONFLICTS", "PID", "HOST");
    const um_value *services = um_get(status, "services");
    for (size_t i = 0; i < um_count(services); i++)
        print_service(um_at(services, i));

    printf("\n%4s  %-20s %s\n", "ID", "HANDLER", "SERVICE");
    const um_value *handlers = um_get(status, "handlers");
    for (size_t i = 0; i < um_count(handlers); i++) {
        const um_value *handler = um_at(handlers, i);
        printf("%4" PRId64 "  %-20.*s %.*s\n", number_at(handler, "id"),
               UM_PRINT(text_at(handler, "name")), UM_PRINT(text_at(handler, "service")));
    }
}

static int show_status(remote *cluster, bool is_watched, const watch_settings *settings) {
    um_problem why;
    if (!remote_open(cluster, &why))
        return um_command_end(UM_COMMAND_FAILED, &why);
    bool is_ready = says_ready(cluster->status);
    if (is_watched) {
        is_ready = status_watch(cluster, settings);
    } else if (settings->as_json) {
        command_print_json(cluster->status);
    } else {
        print_gateway(cluster, is_ready);
        print_redis(um_get(cluster->status, "redis"));
        print_waiting(cluster->status, "messages");
        print_waiting(cluster->status, "timers");
        maintenance_print(um_get(cluster->status, "maintenance"));
        print_turned_away(um_get(cluster->status, "turnedAway"));
        print_budget(um_get(cluster->status, "storageBudget"));
        print_untrusted_proxy(text_at(cluster->status, "untrustedProxy"));
        print_tables(cluster->status);
    }
    return is_ready ? UM_COMMAND_SUCCEEDED : UM_COMMAND_FAILED;
}

int command_status(int argc, char **argv) {
    remote cluster = REMOTE_DEFAULTS;
    bool is_watched = false;
    watch_settings settings = {.interval_ms = 2000};
    const um_option options[] = {
        REMOTE_OPTIONS(&cluster),
        {"json", NULL, "Print the gateway's reply as JSON", .flag = &settings.as_json},
        {"watch", NULL, "Keep showing each service's rates, and which needs more workers",
         .flag = &is_watched},
        {"interval-ms", "MS", "The time between updates of --watch",
         .integer = &settings.interval_ms, .min = 100, .max = 3600000},
        {"updates", "N", "End --watch after this many", .integer = &settings.count,
         .max = INT32_MAX},
        {0},
    };
    um_options_parse_or_exit(
        &(um_command_line){"umpire status [OPTIONS]",
                           "Shows a cluster's processes, queues and handlers. Exits "
                           "with 1 unless it is ready.",
                           options, NULL},
        argc, argv);
    int status = show_status(&cluster, is_watched, &settings);
    remote_close(&cluster);
    return status;
}

// --- `umpire maintenance disable`, `enable` and `list`.

#define USAGE "umpire maintenance disable HANDLER... | enable HANDLER... | list [OPTIONS]"

typedef struct {
    int64_t ids[UM_OPTION_VALUES_MAX];
    size_t count;
    bool is_disabling, as_json;
    const char *message;
} switch_order;

// Any id of a user's may be switched off ahead of its worker, and any id on again.
static bool parse_handler(const um_value *known, const char *word, const switch_order *order,
                          int64_t *id, um_problem *why) {
    char *end = NULL;
    *id = strtoll(word, &end, 10);
    if (*word && !*end)
        return !order->is_disabling || *id >= HANDLER_INTERNAL_FIRST ||
               known_handlers_name(known, *id).size > 0 ||
               um_problem_set(why, "this cluster has no handler %s", word);
    *id = known_handlers_id(known, word);
    if (*id < 0)
        return um_problem_set(why, "several handlers are called '%s'; give the id", word);
    return *id > 0 ||
           um_problem_set(why, "'%s' is not a handler of this cluster. `umpire status` lists them",
                          word);
}

// Operands are whole arguments, so each has a terminator.
static bool parse_order(const um_option_list *words, switch_order *order, um_problem *why) {
    const char *verb = words->count > 0 ? words->values[0].data : "list";
    order->is_disabling = strcmp(verb, "disable") == 0;
    bool is_switch = order->is_disabling || strcmp(verb, "enable") == 0;
    bool is_wrong = is_switch ? words->count < 2 : strcmp(verb, "list") != 0 || words->count > 1;
    return !is_wrong || um_problem_set(why, "usage: " USAGE);
}

static bool parse_handlers(const um_value *known, const um_option_list *words, switch_order *order,
                           um_problem *why) {
    for (size_t i = 1; i < words->count; i++) {
        int64_t *id = &order->ids[order->count++];
        if (!parse_handler(known, words->values[i].data, order, id, why) ||
            !maintenance_check(*id, order->message, why))
            return false;
    }
    return true;
}

static bool carry_out(store *redis, um_arena *memory, const switch_order *order, um_problem *why) {
    if (order->count > 0)
        store_require_durability(redis);
    for (size_t i = 0; i < order->count; i++) {
        bool has_room = true;
        if (order->is_disabling
                ? !maintenance_disable(redis, memory, order->ids[i], order->message, &has_room)
                : !maintenance_enable(redis, memory, order->ids[i]))
            return um_problem_set(why, "%s", store_last_problem(redis));
        if (!has_room)
            return um_problem_set(why, "cannot disable %" PRId64 ": %d handlers are off already",
                                  order->ids[i], MAINTENANCE_HANDLERS_MAX);
    }
    return true;
}

static bool show(store *redis, um_arena *memory, bool as_json, um_problem *why) {
    maintenance now;
    if (!maintenance_read(redis, memory, &now))
        return um_problem_set(why, "%s", store_last_problem(redis));
    um_writer out = {0};
    maintenance_put(&out, NULL, &now);
    const um_value *state = decode_own(memory, writer_finish(&out));
    if (as_json)
        command_print_json(state);
    else if (now.count > 0 || now.restore != RESTORE_NONE)
        maintenance_print(state);
    else
        printf("every handler is enabled\n");
    writer_fini(&out);
    return true;
}

int command_maintenance(int argc, char **argv) {
    redis_target target = REDIS_TARGET_DEFAULTS;
    switch_order order = {.message = "Down for maintenance"};
    um_option_list words = {0};
    const um_option options[] = {
        REDIS_TARGET_OPTIONS(&target),
        {"message", "TEXT", "What a refused player is told", .text = &order.message},
        {"json", NULL, "Print the list as JSON", .flag = &order.as_json},
        {0},
    };
    um_options_parse_or_exit(
        &(um_command_line){USAGE,
                           "Switches handlers off or on at every gateway, and lists "
                           "those that are off.",
                           options, &words},
        argc, argv);
    um_problem why;
    if (!parse_order(&words, &order, &why))
        return um_command_end(UM_COMMAND_MISUSED, &why);
    store *redis = redis_target_open(&target, &why);
    if (!redis)
        return um_command_end(UM_COMMAND_FAILED, &why);
    um_arena *memory = um_arena_new();
    const um_value *known = known_handlers_read(redis, memory);
    int status = UM_COMMAND_SUCCEEDED;
    if (!known)
        um_problem_describe(&why, "%s", store_last_problem(redis));
    if (known && !parse_handlers(known, &words, &order, &why))
        status = UM_COMMAND_MISUSED;
    else if (!known || !carry_out(redis, memory, &order, &why) ||
             !show(redis, memory, order.as_json, &why))
        status = UM_COMMAND_FAILED;
    um_arena_destroy(&memory);
    store_destroy(&redis);
    return status == UM_COMMAND_SUCCEEDED ? status : um_command_end(status, &why);
}
