#include "redis_sync.h"

#include "base/clock.h"
#include "base/log.h"
#include "redis_thread.h"
#include "store/keys.h"
#include "store/known_handlers.h"
#include "store/visits.h"

#include <sodium.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>

enum {
    ROUND_MS = 1000,
    RECONNECT_MS = 100,
    HEALTH_EVERY_MS = 5000,
    // How long the loop is given to write a report. One that comes later waits for the next round.
    REPORT_WAIT_MS = 50,
    // Gateways go on reporting for this long after a console last asked.
    WATCH_MS = 10000,
    // The reports go soon after the last is left, or the next console would find all gateways late.
    REPORTS_LIFE_MS = 3000,
    BUDGETS_PER_SCRIPT = 512,
};

static const char swap_script[] = {
#include "reports.lua.inc"
};

static const char budgets_script[] = {
#include "budgets.lua.inc"
};

static const char watch_script[] = "#!lua flags=allow-oom\n"
                                   "return redis.call('SET', KEYS[1], 1, 'PX', ARGV[1])";

// The time, and whether reports are wanted. Its key takes every gateway to the same primary.
static const char time_script[] = "#!lua flags=no-writes\n"
                                  "local time = redis.call('TIME')\n"
                                  "return {time[1] * 1000 + math.floor(time[2] / 1000),\n"
                                  "  redis.call('EXISTS', KEYS[1])}";

struct redis_sync {
    gateway *core;
    redis_thread thread;
    int64_t gateway_id;
    bool is_sharing; // the loop's own: it has yet to get the last budgets back

    // The thread's own.
    store *redis;
    um_arena *memory;
    revocation_cursor cursor;
    um_problem last_problem;
    int64_t next_tick_ms, next_health_ms;
    bool is_mid_round, has_started;
    bool has_redis; // so far in this round. Without it the round asks nothing more, and ends soon
    int64_t watched_until_ms; // at this gateway
    um_buffer others;         // the last reports read, as an encoded array
    um_buffer visits;         // that it has yet to store

    uv_mutex_t lock;
    um_problem refusal; // of a Redis that is unsafe at the start
    keyring keys;
    int64_t redis_offset_ms;
    health health;
    maintenance maintenance;
    um_buffer revocations, handlers; // that the loop has yet to take
    um_buffer visits_out;            // that the thread has yet to take
    bool wants_report, was_watched;
    um_buffer report, cluster_view;
    um_buffer budgets_out, budgets_back; // of budget_balance
};

static void replace(um_buffer *self, um_text text) {
    um_buffer_clear(self);
    um_buffer_append(self, text.data, text.size);
}

// --- On the loop

static void take_state(redis_sync *self, gateway *core) {
    core->keys = self->keys;
    core->dispatch.redis_offset_ms = self->redis_offset_ms;
    core->redis = self->health;
    if (core->maintenance.generation != self->maintenance.generation) {
        revoked_fini(&core->revoked);
        revoked_init(&core->revoked);
    }
    core->maintenance = self->maintenance;
    const revocation *each = (const revocation *)(const void *)self->revocations.data;
    for (size_t i = 0; i < self->revocations.size / sizeof *each; i++)
        identity_revoke(core, &each[i]);
    um_buffer_fini(&self->revocations);
    if (self->handlers.size > 0)
        registry_remember(&core->dispatch.registry, um_buffer_text(&self->handlers));
    um_buffer_clear(&self->handlers);
}

static void give_report(redis_sync *self, gateway *core) {
    self->was_watched |= core->is_watched;
    if (self->wants_report || core->is_watched) {
        um_writer report = {0};
        um_open_map(&report, NULL);
        overview_put_report(core, &report);
        replace(&self->report, writer_finish(&report));
        writer_fini(&report);
    }
    core->is_watched = self->wants_report = false;
    replace(&core->cluster_view, um_buffer_text(&self->cluster_view));
}

static void give_budgets(redis_sync *self, gateway *core) {
    budgets_take_unshared(&core->budgets, &self->budgets_out);
    self->is_sharing = self->budgets_out.size > 0;
    if (self->is_sharing)
        eventfd_write(self->thread.wake_fd, 1);
}

// Never both in one turn, or a busy gateway would do nothing else with Redis.
static void swap_budgets(redis_sync *self, gateway *core) {
    const budget_balance *each = (const budget_balance *)(const void *)self->budgets_back.data;
    for (size_t i = 0; i < self->budgets_back.size / sizeof *each; i++)
        budgets_learn(&core->budgets, &each[i]);
    if (self->budgets_back.size > 0)
        self->is_sharing = false;
    else if (!self->is_sharing)
        give_budgets(self, core);
    um_buffer_fini(&self->budgets_back);
}

void redis_sync_work(redis_sync *self) {
    if (!self->core->budgets.is_urgent || self->is_sharing)
        return;
    uv_mutex_lock(&self->lock);
    give_budgets(self, self->core);
    uv_mutex_unlock(&self->lock);
}

// Only into an empty buffer, so that what Redis does not take piles up where it is limited.
static void pass_on(um_buffer *from, um_buffer *to) {
    if (to->size > 0)
        return;
    um_buffer empty = *to;
    *to = *from;
    *from = empty;
}

static void on_turn(uv_async_t *turn) {
    redis_sync *self = UM_CONTAINER_OF(turn, redis_sync, thread.turn);
    gateway_read_clock(self->core);
    uv_mutex_lock(&self->lock);
    take_state(self, self->core);
    give_report(self, self->core);
    pass_on(&self->core->visits, &self->visits_out);
    swap_budgets(self, self->core);
    if (self->refusal.text[0])
        uv_stop(turn->loop);
    uv_mutex_unlock(&self->lock);
}

bool redis_sync_is_refused(redis_sync *self, um_problem *why) {
    uv_mutex_lock(&self->lock);
    *why = self->refusal;
    uv_mutex_unlock(&self->lock);
    return why->text[0] != '\0';
}

// --- On the thread: the cluster's state

static void check_health(redis_sync *self) {
    health now;
    if (clock_steady_ms() < self->next_health_ms ||
        !health_check(self->redis, self->memory, clock_wall_ms, &now))
        return;
    self->next_health_ms = clock_next_beat_ms(HEALTH_EVERY_MS);
    health_log_changes(&self->health, &now);
    uv_mutex_lock(&self->lock);
    self->health = now;
    uv_mutex_unlock(&self->lock);
}

// Redis read its clock between the question and the answer. The offset moves no further than that
// proves, so a slow answer does no harm.
static void follow_clock(redis_sync *self, int64_t asked_ms, int64_t redis_ms) {
    int64_t least_ms = redis_ms - clock_steady_ms(), most_ms = redis_ms - asked_ms;
    uv_mutex_lock(&self->lock);
    self->redis_offset_ms = MIN(MAX(self->redis_offset_ms, least_ms), most_ms);
    uv_mutex_unlock(&self->lock);
}

// Keys are handed over only with every revocation so far, so no voided token is ever accepted, and
// with the known handlers, so none is taken for unknown.
static bool read_state(redis_sync *self, um_problem *why) {
    // First, so that the end of a restore never comes with the keys from before it.
    maintenance switches;
    if (!maintenance_read(self->redis, self->memory, &switches))
        return um_problem_set(why, "%s", store_last_problem(self->redis));
    keyring keys;
    if (!keyring_load(self->redis, self->memory, &keys, why))
        return false;
    bool is_restored = switches.generation != self->maintenance.generation;
    revocation_cursor cursor = is_restored ? (revocation_cursor){0} : self->cursor;
    um_buffer revocations = {0};
    const um_value *handlers = revocations_read(self->redis, self->memory, &cursor, &revocations)
                                   ? known_handlers_read(self->redis, self->memory)
                                   : NULL;
    if (handlers) {
        um_writer encoded = {0};
        um_put_value(&encoded, NULL, handlers);
        self->cursor = cursor;
        uv_mutex_lock(&self->lock);
        self->keys = keys;
        self->maintenance = switches;
        if (is_restored)
            um_buffer_clear(&self->revocations);
        um_buffer_append(&self->revocations, revocations.data, revocations.size);
        replace(&self->handlers, writer_finish(&encoded));
        uv_mutex_unlock(&self->lock);
        writer_fini(&encoded);
    }
    um_buffer_fini(&revocations);
    return handlers || um_problem_set(why, "%s", store_last_problem(self->redis));
}

// Those that fail are tried again in the next round.
static void store_visits(redis_sync *self) {
    uv_mutex_lock(&self->lock);
    pass_on(&self->visits_out, &self->visits);
    uv_mutex_unlock(&self->lock);
    visits_store(self->redis, self->memory, &self->visits);
}

static void refresh(redis_sync *self) {
    // First, so that a gateway has given its warnings by the time that it is ready.
    check_health(self);
    um_problem why = {""};
    bool is_fresh = read_state(self, &why);
    self->has_started |= is_fresh;
    bool is_refused = !self->has_started && store_last_failure(self->redis) == STORE_UNSAFE;
    if (!is_fresh && !is_refused && strcmp(why.text, self->last_problem.text) != 0)
        log_warning("waiting: %s", why.text);
    self->last_problem = why;
    um_text key = um_text_of(KEY_REPORTS_WANTED);
    int64_t asked_ms = clock_steady_ms();
    const um_value *now =
        is_fresh ? store_eval_texts(self->redis, self->memory, time_script, 1, &key, 1) : NULL;
    self->has_redis = now != NULL;
    if (self->has_redis) {
        follow_clock(self, asked_ms, um_int(um_at(now, 0), 0));
        store_visits(self);
    }
    uv_mutex_lock(&self->lock);
    self->wants_report = um_int(um_at(now, 1), 0) == 1;
    if (is_refused)
        self->refusal = why;
    uv_mutex_unlock(&self->lock);
}

// --- On the thread: reports for consoles

static bool put_primary(redis_sync *self, store_primary primary, um_writer *out) {
    static const char *const figures[][2] = {
        {"usedBytes", "used_memory"},
        {"maxBytes", "maxmemory"},
        {"clients", "connected_clients"},
        {"commandsPerSecond", "instantaneous_ops_per_sec"},
    };
    int64_t asked_us = clock_steady_us();
    bool has_answered = store_ask_primary(self->redis, self->memory, primary, "TIME") != NULL;
    int64_t ping_us = clock_steady_us() - asked_us;
    // A Redis that forbids these has answered all the same.
    if (!has_answered && store_last_failure(self->redis) != STORE_REFUSED)
        return false;
    const um_value *info = store_ask_primary(self->redis, self->memory, primary, "INFO");
    um_open_map(out, NULL);
    um_put_string(out, "name", primary.name);
    um_put_int(out, "pingUs", ping_us);
    for (size_t i = 0; i < UM_COUNT_OF(figures); i++)
        um_put_int(out, figures[i][0], health_info_number(um_string(info), figures[i][1]));
    um_close(out);
    return true;
}

static void put_redis(redis_sync *self, um_writer *out) {
    store_primaries primaries = {0};
    bool is_reachable =
        self->has_redis && store_list_primaries(self->redis, self->memory, &primaries);
    um_open_array(out, "primaries");
    for (size_t i = 0; i < primaries.count; i++)
        is_reachable &= put_primary(self, primaries.each[i], out);
    um_close(out);
    um_put_bool(out, "reachable", is_reachable);
}

// NULL if Redis failed.
static const um_value *swap_reports(redis_sync *self, um_text report) {
    store_arguments arguments = {0};
    store_arguments_add(&arguments, um_text_of(KEY_REPORTS));
    store_arguments_add_int(&arguments, self->gateway_id);
    store_arguments_add(&arguments, report);
    store_arguments_add_int(&arguments, OVERVIEW_SILENT_MS_MAX);
    store_arguments_add_int(&arguments, REPORTS_LIFE_MS);
    const um_value *others = store_eval(self->redis, self->memory, swap_script, 1, &arguments);
    store_arguments_fini(&arguments);
    return others;
}

static bool announce_watch(redis_sync *self) {
    store_arguments arguments = {0};
    store_arguments_add(&arguments, um_text_of(KEY_REPORTS_WANTED));
    store_arguments_add_int(&arguments, WATCH_MS);
    bool is_done = store_eval(self->redis, self->memory, watch_script, 1, &arguments) != NULL;
    store_arguments_fini(&arguments);
    return is_done;
}

// While Redis is away the others' last reports stay, and age.
static void put_cluster_view(redis_sync *self, const um_value *others, um_writer *out) {
    if (others) {
        um_put_value(out, NULL, others);
        replace(&self->others, writer_finish(out));
        writer_clear(out);
    }
    um_open_map(out, NULL);
    if (self->others.size > 0)
        writer_put_encoded(out, "reports", um_buffer_text(&self->others));
    put_redis(self, out);
}

static void report_to_consoles(redis_sync *self) {
    uv_mutex_lock(&self->lock);
    bool was_watched = self->was_watched;
    um_text report = um_arena_copy(self->memory, um_buffer_text(&self->report));
    self->was_watched = false;
    um_buffer_fini(&self->report);
    uv_mutex_unlock(&self->lock);

    if (was_watched)
        self->watched_until_ms = clock_steady_ms() + WATCH_MS;
    bool may_swap = self->has_redis && (was_watched ? announce_watch(self) : report.size > 0);
    const um_value *others = may_swap ? swap_reports(self, report) : NULL;
    um_writer cluster_view = {0};
    if (clock_steady_ms() < self->watched_until_ms)
        put_cluster_view(self, others, &cluster_view);
    else
        um_buffer_fini(&self->others);

    uv_mutex_lock(&self->lock);
    replace(&self->cluster_view, writer_finish(&cluster_view));
    uv_mutex_unlock(&self->lock);
    writer_fini(&cluster_view);
}

// --- On the thread: storage budgets

// By a keyed digest, so that Redis holds no address.
static void add_budget_key(const redis_sync *self, const budget_id *id, store_arguments *to) {
    uint8_t digest[crypto_generichash_BYTES_MIN];
    crypto_generichash(digest, sizeof digest, id->network.s6_addr, sizeof id->network,
                       self->keys.random_secret, sizeof self->keys.random_secret);
    char hex[2 * sizeof digest + 1];
    store_key key;
    snprintf(key.data, sizeof key.data, KEY_THROTTLE "%s:%s", id->is_site ? "site" : "stored",
             sodium_bin2hex(hex, sizeof hex, digest, sizeof digest));
    store_arguments_add(to, um_text_of(key.data));
}

// Changes that fail are not sent again: they may have counted, and little is stored without Redis.
static void share_some_budgets(redis_sync *self, budget_balance *each, size_t count) {
    store_arguments arguments = {0};
    for (size_t i = 0; i < count; i++)
        add_budget_key(self, &each[i].id, &arguments);
    for (size_t i = 0; i < count; i++)
        store_arguments_add_int(&arguments, each[i].ms);
    const um_value *totals =
        self->has_redis ? store_eval(self->redis, self->memory, budgets_script, count, &arguments)
                        : NULL;
    for (size_t i = 0; i < count; i++)
        each[i].ms = um_int(um_at(totals, i), -1);
    store_arguments_fini(&arguments);
}

static void share_budgets(redis_sync *self) {
    eventfd_read(self->thread.wake_fd, &(eventfd_t){0});
    uv_mutex_lock(&self->lock);
    um_buffer balances = self->budgets_out;
    self->budgets_out = (um_buffer){0};
    uv_mutex_unlock(&self->lock);
    if (balances.size == 0)
        return;

    budget_balance *each = (budget_balance *)(void *)balances.data;
    size_t count = balances.size / sizeof *each;
    for (size_t done = 0; done < count; done += BUDGETS_PER_SCRIPT)
        share_some_budgets(self, each + done, MIN(count - done, BUDGETS_PER_SCRIPT));
    uv_mutex_lock(&self->lock);
    self->budgets_back = balances;
    uv_mutex_unlock(&self->lock);
}

// --- Its life

// Each round has two ticks, with a turn of the loop after each. Returns when the next is due.
static int64_t do_half_round(redis_sync *self) {
    (self->is_mid_round ? report_to_consoles : refresh)(self);
    self->is_mid_round = !self->is_mid_round;
    if (self->is_mid_round)
        return clock_steady_ms() + REPORT_WAIT_MS;
    return self->has_redis ? clock_next_beat_ms(ROUND_MS)
                           : clock_steady_ms() + RECONNECT_MS - REPORT_WAIT_MS;
}

static int64_t tick(void *context) {
    redis_sync *self = context;
    share_budgets(self);
    if (clock_steady_ms() >= self->next_tick_ms)
        self->next_tick_ms = do_half_round(self);
    um_arena_clear(self->memory);
    uv_async_send(&self->thread.turn);
    int64_t left_ms = self->next_tick_ms - clock_steady_ms();
    return left_ms > 0 ? left_ms : 0;
}

redis_sync *redis_sync_new(uv_loop_t *loop, gateway *core, const char *redis_url, um_problem *why) {
    store *redis = redis_thread_connect(redis_url, why);
    if (!redis)
        return NULL;
    redis_sync *self = um_memory_new(1, sizeof *self);
    self->core = core;
    self->gateway_id = core->dispatch.boot;
    self->redis_offset_ms = core->dispatch.redis_offset_ms;
    self->redis = redis;
    self->memory = um_arena_new();
    UM_ENSURE(uv_mutex_init(&self->lock) == 0);
    redis_thread_start(&self->thread, loop, on_turn, tick, self);
    return self;
}

static void on_closed(uv_handle_t *turn) {
    free(UM_CONTAINER_OF(turn, redis_sync, thread.turn));
}

static void store_last_visits(redis_sync *self) {
    um_buffer *waiting[] = {&self->visits, &self->visits_out, &self->core->visits};
    for (size_t i = 0; i < UM_COUNT_OF(waiting); i++) {
        while (self->has_redis && waiting[i]->size > 0)
            self->has_redis = visits_store(self->redis, self->memory, waiting[i]);
        um_buffer_fini(waiting[i]);
    }
}

void redis_sync_destroy(redis_sync **self) {
    redis_sync *ending = *self;
    if (!ending)
        return;
    ticker_stop(&ending->thread.ticker);
    store_last_visits(ending);
    // What was charged last, or a restart would forgive it.
    budgets_take_unshared(&ending->core->budgets, &ending->budgets_out);
    um_buffer_fini(&ending->budgets_back);
    share_budgets(ending);
    um_buffer_fini(&ending->budgets_back);
    store_destroy(&ending->redis);
    um_arena_destroy(&ending->memory);
    um_buffer_fini(&ending->revocations);
    um_buffer_fini(&ending->handlers);
    um_buffer_fini(&ending->others);
    um_buffer_fini(&ending->report);
    um_buffer_fini(&ending->cluster_view);
    uv_mutex_destroy(&ending->lock);
    redis_thread_close(&ending->thread, on_closed);
    *self = NULL;
}
