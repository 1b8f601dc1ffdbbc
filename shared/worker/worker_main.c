// A worker's life: read the options, connect, then serve batches, and between them look after the
// store.
#include "worker/worker_main.h"

#include "auth/keyring.h"
#include "auth/places.h"
#include "base/clock.h"
#include "base/dev.h"
#include "base/log.h"
#include "base/process.h"
#include "codec/json.h"
#include "settings/bootstrap.h"
#include "settings/options.h"
#include "store/keys.h"
#include "store/known_handlers.h"
#include "store/outbox.h"
#include "store/scores.h"
#include "store/stats.h"
#include "store/store.h"
#include "umpire/base.h"
#include "worker/call.h"
#include "worker/crash_stack.h"
#include "worker/declarations.h"
#include "worker/delivery.h"
#include "worker/engine.h"
#include "worker/links.h"
#include "worker/monitor.h"
#include "worker/pack.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    RECONNECT_MS = 100,
    // Redis is looked at on every second heartbeat, so that an idle worker wakes no more often.
    UPKEEP_MS = 2 * LIMIT_HEARTBEAT_MS,
    DRAIN_MS = 3000,
    // So that a pack which is saved is checked and served within a second.
    DEV_HEARTBEAT_MS = 100,
};

typedef struct {
    const um_service *service;
    void (*upkeep)(store *redis, um_arena *memory); // may be NULL
    store *redis;
    gateway_links *links;
    worker_monitor *monitor;
    const char *health_file; // may be NULL
    int stop_fd;             // turns readable when it is time to stop

    call_host host;
    call_reader reader;
    pack_cache *packs;
    engine *engine;
    um_writer pushes, results;

    bool has_store, owes_pack_message;
    um_problem last_problem;
    int64_t next_heartbeat_ms, next_upkeep_ms, next_renewal_ms, drain_until_ms, looked_ms;
} worker;

static int64_t step_us(void *context) {
    links_note_step(((worker *)context)->links);
    return clock_steady_us();
}

static int64_t wall_ms(void *context) {
    (void)context;
    return clock_wall_ms();
}

static void begin_work(worker *self) {
    writer_clear(&self->pushes);
    um_open_array(&self->pushes, NULL);
    um_put_int(&self->pushes, NULL, WIRE_PUSHES);
    um_open_array(&self->pushes, NULL);
    links_begin_work(self->links);
}

// To every gateway, since the player may be connected to any.
static void send_pushes(worker *self) {
    if (writer_count(&self->pushes) > 0)
        links_send_to_all(self->links, writer_finish(&self->pushes));
}

static void lose_store(worker *self, const char *reason) {
    if (strcmp(reason, self->last_problem.text) != 0)
        log_warning("waiting: %s", reason);
    um_problem_describe(&self->last_problem, "%s", reason);
    self->has_store = false;
    self->next_upkeep_ms = clock_steady_ms() + RECONNECT_MS;
    links_status(self->links)->credit = 0;
}

// A full store holds up the outbox, as does a board whose primary is out. Others can be served.
static bool is_only_outbox_stuck(const worker *self) {
    store_failure failure = store_last_failure(self->redis);
    return failure == STORE_FULL || failure == STORE_REFUSED || failure == STORE_CUT_OFF;
}

static bool read_shared_state(worker *self, um_problem *why) {
    store *redis = self->redis;
    // The keys too, since a restore replaces the secret, and all workers must draw the same
    // numbers.
    store_request reads[] = {keyring_request(), packs_current_request()};
    if (!store_send(redis, self->host.memory, reads, UM_COUNT_OF(reads)))
        return um_problem_set(why, "%s", store_last_problem(redis));
    keyring keys;
    if (!keyring_parse(reads[0].reply, &keys) &&
        !keyring_load(redis, self->host.memory, &keys, why))
        return false;
    memcpy(self->host.secret, keys.random_secret, sizeof self->host.secret);
    bool must_renew = clock_steady_ms() >= self->next_renewal_ms;
    if (must_renew && !places_note_service(redis, self->host.memory, self->service))
        return um_problem_set(why, "%s", store_last_problem(redis));
    // A failure is left for the next upkeep to mend: a full store can still serve reads.
    if (must_renew && known_handlers_renew(redis, self->host.memory, self->service))
        self->next_renewal_ms = clock_steady_ms() + KNOWN_HANDLERS_RENEW_MS;
    return pack_cache_refresh(self->packs, packs_current_parse(self->host.memory, reads[1].reply),
                              why);
}

static bool look_at_store(worker *self, um_problem *why) {
    store *redis = self->redis;
    // While the primary of that state is out, the worker goes on with what it last read.
    return (pack_cache_current(self->packs) &&
            store_is_cut_off(redis, self->host.memory, um_text_of(KEY_META))) ||
           read_shared_state(self, why);
}

// Whether it has yet to serve, and what stops it needs an operator.
static bool cannot_start(const worker *self) {
    return pack_cache_is_refused(self->packs) ||
           (!pack_cache_current(self->packs) && store_last_failure(self->redis) == STORE_UNSAFE);
}

static void adopt_current_pack(worker *self) {
    worker_status *status = links_status(self->links);
    const um_pack *pack = pack_cache_current(self->packs);
    int64_t activated_ms = pack_cache_activated_ms(self->packs);
    if (pack == status->pack && activated_ms == status->pack_activated_ms)
        return;
    status->pack = self->host.current_pack = pack;
    status->pack_activated_ms = activated_ms;
    self->owes_pack_message = true;
    links_announce(self->links);
    log_info("serving with pack %s", um_pack_id(pack));
}

static void send_pack_message(worker *self) {
    uint64_t stamp;
    randombytes_buf(&stamp, sizeof stamp);
    outbox_entry entry = delivery_of_pack(self->host.memory, self->service, self->host.current_pack,
                                          stamp, clock_wall_ms());
    self->owes_pack_message =
        entry.bytes.size > 0 && !outbox_post(self->redis, self->host.memory, &entry);
}

static void do_upkeep(worker *self) {
    um_problem why;
    begin_work(self);
    bool is_reachable = look_at_store(self, &why);
    if (is_reachable && self->owes_pack_message)
        send_pack_message(self);
    if (is_reachable)
        stats_flush(self->host.stats, self->redis, self->host.memory);
    if (is_reachable && self->upkeep)
        self->upkeep(self->redis, self->host.memory);
    links_end_work(self->links);
    adopt_current_pack(self);
    if (cannot_start(self)) {
        log_error("%s", why.text);
        return;
    }
    if (!is_reachable) {
        lose_store(self, why.text);
        return;
    }
    self->next_upkeep_ms = clock_next_beat_ms(UPKEEP_MS);
    if (self->has_store)
        return;
    if (self->last_problem.text[0])
        log_info("Redis is ready");
    self->has_store = true;
    self->last_problem.text[0] = '\0';
    links_status(self->links)->credit = LIMIT_BATCH_JOBS;
}

static void touch(const char *path) {
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd >= 0) {
        futimens(fd, NULL);
        close(fd);
    }
}

static void do_heartbeat(worker *self) {
    bool has_gateway = links_heartbeat(self->links);
    monitor_note_reach(self->monitor, self->has_store && !store_has_outage(self->redis),
                       has_gateway);
    if (has_gateway && self->has_store && self->health_file)
        touch(self->health_file);
    self->next_heartbeat_ms =
        clock_next_beat_ms(dev_is_on() ? DEV_HEARTBEAT_MS : LIMIT_HEARTBEAT_MS);
    links_promise_heartbeat(self->links, self->next_heartbeat_ms);
}

// Effects are applied before the replies leave, so that a score is on its board when the player
// hears that it counted.
static void work_on(worker *self, const job_batch *batches, size_t count) {
    store *redis = self->redis;
    int64_t started_us = clock_steady_us();
    begin_work(self);
    engine_report report = engine_serve(self->engine, batches, count);
    for (size_t i = 0; i < count; i++)
        job_batch_put_pushes(&batches[i], &self->pushes);
    bool is_reachable =
        !report.store_failed && (scores_apply(redis, self->host.memory, report.effects,
                                              report.effect_count, &self->pushes) ||
                                 is_only_outbox_stuck(self));
    int64_t took_us = clock_steady_us() - started_us;
    monitor_note_batches(self->monitor, batches, count, &report, took_us);
    links_end_work(self->links);

    worker_status *status = links_status(self->links);
    status->credit = report.credit;
    status->served += report.served;
    status->conflicts += report.conflicts;
    status->batches++;
    status->handler_us += report.handler_us;
    status->busy_us += took_us;
    if (!is_reachable)
        lose_store(self, store_last_problem(redis));
}

static void serve(worker *self, const link_batch *received, size_t count) {
    gateway_links *links = self->links;
    job_batch batches[LINKS_MAX];
    for (size_t i = 0; i < count; i++)
        batches[i] = job_batch_read(self->host.memory, self->service, received[i].message);
    bool is_served = self->has_store;
    if (is_served)
        work_on(self, batches, count);
    size_t credit = links_status(links)->credit;
    for (size_t i = 0; i < count; i++)
        links_send(links, received[i].link, job_batch_results(&batches[i], credit, &self->results));
    if (is_served)
        send_pushes(self);
}

// Its own start, a freeze and a long wait for Redis all show as a gap since the last look.
static void look_for_outage(worker *self) {
    int64_t now_ms = clock_steady_ms();
    if (now_ms - self->looked_ms > LIMIT_SILENCE_MS || !self->has_store ||
        store_has_outage(self->redis))
        self->host.outage_ms = clock_wall_ms();
    self->looked_ms = now_ms;
    if (links_outage_ms(self->links) > self->host.outage_ms)
        self->host.outage_ms = links_outage_ms(self->links);
}

static void take_turn(worker *self) {
    gateway_links *links = self->links;
    if (clock_steady_ms() >= self->next_heartbeat_ms || !self->has_store) {
        if (clock_steady_ms() >= self->next_upkeep_ms ||
            (dev_is_on() && self->has_store && clock_steady_ms() < dev_shared->hurry_until_ms))
            do_upkeep(self);
        do_heartbeat(self);
    }
    int64_t wait_ms =
        (self->has_store ? self->next_heartbeat_ms : self->next_upkeep_ms) - clock_steady_ms();
    int stop_fd = self->drain_until_ms ? -1 : self->stop_fd;
    link_batch received[LINKS_MAX];
    size_t count =
        links_receive(links, self->host.memory, stop_fd, wait_ms > 0 ? wait_ms : 0, received);
    look_for_outage(self);
    if (count > 0)
        serve(self, received, count);
    um_arena_clear(self->host.memory);
    if (links_were_woken(links)) {
        self->drain_until_ms = clock_steady_ms() + DRAIN_MS;
        links_drain(links);
    }
}

static bool is_finished(const worker *self) {
    return cannot_start(self) ||
           (self->drain_until_ms &&
            (links_are_released(self->links) || clock_steady_ms() >= self->drain_until_ms));
}

// Returns once it has been told to stop and has drained; or false, if it cannot start.
static bool run(worker *self, call_executor *executor, size_t cache_bytes) {
    store_require_durability(self->redis);
    store_isolate_failures(self->redis);
    self->reader = call_reader_of(self->redis);
    um_arena *memory = um_arena_new();
    self->packs = pack_cache_new(self->redis, memory, self->service);
    self->host = (call_host){
        .memory = memory,
        .find_pack = pack_cache_find,
        .packs = self->packs,
        .redis = self->redis,
        .stats = stats_new(),
        .executor = executor ? executor : &self->reader.executor,
    };
    self->host.players = players_new(self->redis);
    self->engine = engine_new(&(engine_settings){
        .host = &self->host,
        .players = self->host.players,
        .cache_bytes = cache_bytes,
        .step_us = step_us,
        .wall_ms = wall_ms,
        .context = self,
    });
    links_status(self->links)->service = self->service;

    while (!is_finished(self))
        take_turn(self);
    bool has_served = !cannot_start(self);

    if (self->has_store)
        stats_flush(self->host.stats, self->redis, memory);
    stats_destroy(&self->host.stats);
    engine_destroy(&self->engine);
    players_destroy(&self->host.players);
    pack_cache_destroy(&self->packs);
    writer_fini(&self->pushes);
    writer_fini(&self->results);
    um_arena_destroy(&memory);
    return has_served;
}

// --- Starting

static bool join_nearby(bootstrap_info *place, int zmq_port, um_arena *memory, um_problem *why) {
    bootstrap_info found;
    if (!bootstrap_ask(zmq_port, memory, &found, why))
        return false;
    // Serving one cluster's players from another's data would split their progress.
    if (place->redis_url && strcmp(place->redis_url, found.redis_url) != 0)
        return um_problem_set(why, "the 'umpire up' with the ZeroMQ port %d uses another Redis",
                              zmq_port);
    if (place->keys)
        found.keys = place->keys;
    *place = found;
    log_info("joining the 'umpire up' with the ZeroMQ port %d", zmq_port);
    return true;
}

// Fills in what the options left empty, from the `umpire up` on this machine or the defaults.
static bool find_cluster(bootstrap_info *place, int zmq_port, um_arena *memory, um_problem *why) {
    if (place->gateways.count == 0 &&
        !join_nearby(place, zmq_port ? zmq_port : DEFAULT_ZMQ_PORT, memory, why)) {
        if (zmq_port)
            return false;
        log_info("%s, so dialling the default --gateway", why->text);
        place->gateways.values[place->gateways.count++] = um_text_of("127.0.0.1");
    }
    if (!place->redis_url)
        place->redis_url = STORE_DEFAULT_URL;
    return true;
}

enum { OPTIONS_MAX = 64 };

// Before any thread starts, so that all of them inherit the mask.
static int watch_stop_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    int fd = signalfd(-1, &signals, SFD_CLOEXEC);
    UM_ENSURE(fd >= 0);
    return fd;
}

// `options` has room for OPTIONS_MAX, and is zeroed past its last.
static void add_options(um_option *options, const um_option *more) {
    for (size_t at = 0; more && more->name; at++) {
        UM_ENSURE(at + 1 < OPTIONS_MAX);
        if (options[at].name)
            continue;
        for (size_t i = 0; i < at; i++) {
            if (strcmp(options[i].name, more->name) != 0)
                continue;
            log_error("the option --%s is declared twice: give yours another name", more->name);
            exit(1);
        }
        options[at] = *more++;
    }
}

int um_worker_main(const um_service *service, int argc, char **argv) {
    return worker_main(service, &(worker_extras){0}, argc, argv);
}

int worker_main(const um_service *service, const worker_extras *extras, int argc, char **argv) {
    worker self = {.service = service, .upkeep = extras->upkeep, .stop_fd = watch_stop_signals()};
    bootstrap_info place = {0};
    int64_t cache_mib = 64, zmq_port = 0;
    monitor_options monitoring = MONITOR_DEFAULTS;
    um_option options[OPTIONS_MAX] = {
        {"zmq-port", "PORT",
         "Without --gateway, join the 'umpire up' with this port (default 5555)",
         .integer = &zmq_port, .max = UINT16_MAX},
        {"gateway", "HOST:PORT",
         "The worker port of every gateway of that name, or the path of one's --worker-socket; "
         "may repeat (default 127.0.0.1:5556)",
         .list = &place.gateways},
        {"worker-keys", "DIR", "The folder of keys, if that port asks for one",
         .text = &place.keys},
        {"redis", "URL", "Where the state is kept (default " STORE_DEFAULT_URL ")",
         .text = &place.redis_url},
        {"cache-mib", "N", "Memory for players' records", .integer = &cache_mib, .max = 1 << 20},
        {"health-file", "PATH", "A file to touch while the worker can serve",
         .text = &self.health_file},
        MONITOR_OPTIONS(&monitoring),
    };
    add_options(options, service->options);
    add_options(options, extras->options);
    char usage[128], summary[128];
    snprintf(usage, sizeof usage, "%s [OPTIONS]", program_invocation_short_name);
    snprintf(summary, sizeof summary, "Runs one worker of the %s service.", service->name);
    um_command_line line = {extras->usage ? extras->usage : usage,
                            extras->summary ? extras->summary : summary, options, NULL};
    um_options_parse_or_exit(&line, argc, argv);
    monitor_options_apply_or_exit(&monitoring);

    process_init();
    if (dev_is_on())
        crash_stack_enable();
    um_arena *memory = um_arena_new();
    um_problem why;
    if (find_cluster(&place, (int)zmq_port, memory, &why) &&
        (!extras->prepare || extras->prepare(&why)) && declarations_check(service, &why))
        self.redis = store_new(place.redis_url, &why);
    if (self.redis)
        self.links = links_new(&place.gateways, &name_service_of_system, place.keys, &why);
    if (self.links)
        self.monitor = monitor_new(service, &monitoring, &why);
    bool can_run = self.monitor != NULL;
    if (can_run)
        can_run = run(&self, extras->executor, (size_t)cache_mib << 20);
    else
        log_error("%s", why.text);
    monitor_destroy(&self.monitor);
    links_destroy(&self.links);
    store_destroy(&self.redis);
    um_arena_destroy(&memory);
    close(self.stop_fd);
    return can_run ? 0 : 1;
}

// --- A game's side of `umpire replay`: the replay comes on stdin, and the verdict goes to stdout.

enum { RECOMPUTED = 0, ILLEGAL = 1, UNREADABLE = 2, READ_BYTES = 64 * 1024 };

int um_recompute_main(const char *(*recompute)(const um_value *replay, int64_t *score)) {
    um_buffer json = {0};
    while (!feof(stdin) && !ferror(stdin))
        json.size += fread(um_buffer_reserve(&json, READ_BYTES), 1, READ_BYTES, stdin);
    um_arena *memory = um_arena_new();
    um_problem why;
    int64_t score = 0;
    const um_value *replay = um_json_parse(memory, um_buffer_text(&json), &why);
    const char *fault = replay ? recompute(replay, &score) : why.text;
    if (fault)
        printf("%s\n", fault);
    else
        printf("%" PRId64 "\n", score);
    int status = !replay ? UNREADABLE : fault ? ILLEGAL : RECOMPUTED;
    um_arena_destroy(&memory);
    um_buffer_fini(&json);
    return status;
}
