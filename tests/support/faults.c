#include "support/faults.h"

#include "proto/limits.h"
#include "support/operator.h"
#include "support/outsider.h"
#include "support/redis_log.h"
#include "umpire/base.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { GATEWAYS = 2, WORKERS_EACH = 2, RIVALS = 12, VICTIMS_MAX = 16 };
enum {
    BRIEF_MS = 50,
    DOWN_MS = 500,
    // Some short faults outlast the gateway's patience with a silent worker, and some do not.
    SHORT_MS = LIMIT_SILENCE_MS + LIMIT_HEARTBEAT_MS,
    LONG_MS = LIMIT_DEADLINE_MS + LIMIT_CLOCK_SKEW_MS + 200,
    GLANCE_MS = 10,
    HASTY_MS = 150,
    HASTY_STEPS = 2,
    DISK_LEFT_BYTES_MAX = 512,
};

typedef enum { ON_WORKER, ON_GATEWAY, ON_REDIS, ON_CABLES } victim_kind;

// One fault being inflicted.
typedef struct {
    cluster *owner;
    rivals *players;
    fault_target *target;
    planned_fault plan;
    subprocess *victims[VICTIMS_MAX]; // ends with NULL
} blow;

// --- The cluster

#define HOSTED_SERVICE "tally"

// Each of cluster_services, and then one in JavaScript.
static size_t count_services(void) {
    size_t count = 0;
    while (cluster_services[count])
        count++;
    return count + 1;
}

static const char *service_at(size_t index) {
    return cluster_services[index] ? cluster_services[index] : HOSTED_SERVICE;
}

// It dials so many gateways, from the island if there is one.
static void add_worker(cluster *owner, const char *service, size_t gateways, const island *afar) {
    bool is_hosted = strcmp(service, HOSTED_SERVICE) == 0;
    const char *const *command =
        cluster_join(owner,
                     is_hosted ? WORDS(PROGRAM("umpire"), "host")
                               : WORDS(cluster_text(owner, "%s%s", PROGRAM("umpire-"), service)),
                     WORDS(cluster_text(owner, "--redis=redis://%s%s",
                                        afar ? island_shore(CABLE_TO_REDIS) : "127.0.0.1",
                                        strrchr(owner->redis_url, ':'))));
    for (size_t i = 0; i < gateways; i++) {
        const char *address =
            cluster_text(owner, "%s:%d", afar ? island_shore(CABLE_TO_GATEWAYS) : "127.0.0.1",
                         owner->gateways[i].worker_port);
        command = cluster_join(owner, command, WORDS("--gateway", address));
    }
    if (is_hosted)
        command = cluster_join(owner, command,
                               WORDS("--", "node", (SOURCE_DIR "/tests/fixtures/tally.mjs")));
    cluster_spawn(owner, service, afar ? island_command(afar, command) : command);
}

static bool is_redis_ready(subprocess *redis) {
    if (!subprocess_is_running(redis))
        fail_msg("Redis did not start: its status is %d", redis->status);
    return strstr(subprocess_output(redis).data, "Ready to accept connections") != NULL;
}

// As `umpire up` and Compose run it. With an island the test has a network of its own, so that
// nothing else is beyond loopback.
static void start_redis(cluster *owner, bool with_island) {
    cluster_start_redis(owner);
    subprocess *redis = owner->redis;
    assert_int_equal(subprocess_stop(redis), 0);
    redis->arguments = cluster_join(
        owner, cluster_join(owner, WORDS(PROGRAM("umpire"), "redis"), redis->arguments + 1),
        with_island ? WORDS("--bind", "0.0.0.0", "--protected-mode", "no") : NULL);
    // A short log is read back quickly, and faults then also meet its rewrites.
    redis->arguments =
        cluster_join(owner, redis->arguments, WORDS("--auto-aof-rewrite-min-size", "8mb"));
    subprocess_start(redis);
    wait_until(is_redis_ready(redis));
}

static bool is_serving(const um_value *status, const subprocess *worker) {
    const um_value *services = um_get(status, "services");
    for (size_t i = 0; i < um_count(services); i++) {
        const um_value *workers = um_get(um_at(services, i), "workers");
        for (size_t j = 0; j < um_count(workers); j++) {
            if (um_int(um_get(um_at(workers, j), "pid"), 0) == worker->pid)
                return um_is(um_get(um_at(workers, j), "state"), "serving");
        }
    }
    return false;
}

static bool is_whole(cluster *owner) {
    for (size_t i = 0; i < owner->process_count; i++) {
        subprocess *each = owner->processes[i];
        if (each->should_serve && !subprocess_is_running(each))
            fail_msg("%s ended unasked, with status %d", each->name, each->status);
    }
    for (size_t gateway = 0; gateway < GATEWAYS; gateway++) {
        const um_value *status = cluster_status(owner, gateway);
        for (size_t i = 0; i < count_services() * WORKERS_EACH; i++) {
            const char *service = service_at(i / WORKERS_EACH);
            if (!is_serving(status, cluster_worker(owner, service, i % WORKERS_EACH)))
                return false;
        }
    }
    return true;
}

fault_target faults_start_cluster(cluster *owner, bool with_island) {
    outsider_needs(owner, "node");
    // Redis inherits this, and then meets a file-size limit as it would a full disk: a write fails.
    signal(SIGXFSZ, SIG_IGN);
    fault_target self = {.owner = owner, .island = with_island ? island_new(owner) : NULL};
    start_redis(owner, with_island);
    const char *pack = cluster_copy_pack(owner, BENCH_PACK);
    cluster_write_file(owner, "pack/pack.json",
                       "{\"defaultGame\":\"defense\",\"runner\":{\"maxLateSeconds\":5},"
                       "\"games\":[\"minesweeper\",\"race\"]}");
    cluster_seed(owner, pack);
    for (size_t i = 0; i < GATEWAYS; i++)
        cluster_add_gateway(owner,
                            with_island ? WORDS("--zmq-bind=0.0.0.0", "--trust-network") : NULL);
    for (size_t i = 0; i < count_services(); i++) {
        add_worker(owner, service_at(i), GATEWAYS, NULL);
        add_worker(owner, service_at(i), GATEWAYS, self.island);
    }
    // Gateways that know the same workers prefer the same one for a player. These are known to the
    // first alone, so that some players are on two workers at once.
    add_worker(owner, "tower-economy", 1, NULL);
    add_worker(owner, "wallet", 1, NULL);
    cluster_await_ready(owner);
    wait_until(is_whole(owner));
    um_text printed = operator_must(owner, WORDS("console-key"));
    const char *console_key = cluster_text(owner, "%.*s", (int)printed.size - 1, printed.data);
    self.players = rivals_start(owner, console_key, RIVALS);
    self.stragglers = stragglers_start(owner, console_key);
    return self;
}

// --- The faults. Each returns how long service took to resume.

static int64_t time_a_lap(const blow *self) {
    int64_t started_ms = clock_steady_ms();
    if (self->plan.is_hasty)
        rivals_play_steps(self->players, HASTY_STEPS);
    else
        rivals_play_a_lap(self->players);
    return clock_steady_ms() - started_ms;
}

static void hold(const blow *self) {
    rivals_play_for(self->players, self->plan.hold_ms);
}

static void do_to_victims(const blow *self, void (*act)(subprocess *victim)) {
    for (subprocess *const *victim = self->victims; *victim; victim++)
        act(*victim);
}

static int64_t kill_worker(const blow *self) {
    do_to_victims(self, subprocess_kill);
    int64_t resumed_ms = time_a_lap(self);
    hold(self);
    do_to_victims(self, subprocess_start);
    return resumed_ms;
}

static int64_t kill_gateway(const blow *self) {
    do_to_victims(self, subprocess_kill);
    hold(self);
    do_to_victims(self, subprocess_start);
    return time_a_lap(self);
}

static int64_t bring_redis_back(const blow *self) {
    hold(self);
    subprocess_start(self->owner->redis);
    wait_until(is_redis_ready(self->owner->redis));
    // After every restart, since a tear that is badly mended shows only at a later one.
    assert_matches(cluster_redis(self->owner, "EXISTS " REDIS_LOG_TORN_KEY), "0");
    return time_a_lap(self);
}

static int64_t kill_redis(const blow *self) {
    do_to_victims(self, subprocess_kill);
    return bring_redis_back(self);
}

static int64_t freeze(const blow *self) {
    do_to_victims(self, subprocess_freeze);
    hold(self);
    do_to_victims(self, subprocess_thaw);
    return time_a_lap(self);
}

// The gateway stays frozen until the stragglers have played on, however long a busy machine takes.
static int64_t strand(const blow *self) {
    fault_target *target = self->target;
    do_to_victims(self, subprocess_freeze);
    rivals_play_for(self->players, GLANCE_MS);
    int64_t left_ms = clock_steady_ms();
    stragglers_leave_and_play_on(target->stragglers, self->plan.choice % GATEWAYS,
                                 self->plan.hold_ms);
    do_to_victims(self, subprocess_thaw);
    target->early_thaws += clock_steady_ms() - left_ms < LIMIT_DEADLINE_MS;
    int64_t resumed_ms = time_a_lap(self);
    stragglers_settle(target->stragglers);
    return resumed_ms;
}

static int64_t flush_scripts(const blow *self) {
    for (int64_t held_ms = 0; held_ms < self->plan.hold_ms; held_ms += BRIEF_MS) {
        rivals_play_for(self->players, BRIEF_MS);
        cluster_redis(self->owner, "SCRIPT FLUSH");
    }
    return time_a_lap(self);
}

static int64_t fill_memory(const blow *self) {
    cluster_redis(self->owner, "CONFIG SET maxmemory 1");
    hold(self);
    cluster_redis(self->owner, "CONFIG SET maxmemory 0");
    return time_a_lap(self);
}

// The log may have grown or been replaced since it was measured, so this is tried again and again.
static bool dies_of_a_full_disk(const blow *self) {
    subprocess *redis = self->owner->redis;
    struct stat log;
    if (stat(redis_log_path(self->owner, self->owner->folder), &log) == 0) {
        struct rlimit limit;
        assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
        limit.rlim_cur = (rlim_t)log.st_size + self->plan.choice % DISK_LEFT_BYTES_MAX;
        assert_int_equal(prlimit(redis->pid, RLIMIT_FSIZE, &limit, NULL), 0);
    }
    rivals_play_for(self->players, BRIEF_MS);
    return !subprocess_is_running(redis);
}

// With `appendfsync always`, Redis exits rather than answer a write that is not on disk.
static int64_t fill_disk(const blow *self) {
    wait_until(dies_of_a_full_disk(self));
    assert_int_equal(self->owner->redis->status, 1);
    return bring_redis_back(self);
}

// Frozen first, so that the kill cannot itself cut a write short, in front of ours.
static int64_t tear_log(const blow *self) {
    cluster *owner = self->owner;
    subprocess_freeze(owner->redis);
    subprocess_kill(owner->redis);
    redis_log_tear_end(owner, owner->folder,
                       self->plan.kind == FAULT_TEAR_COMMAND ? TEAR_IN_COMMAND
                                                             : TEAR_IN_TRANSACTION,
                       self->plan.choice);
    return bring_redis_back(self);
}

// CABLES stands for all of them.
static island_cable cable_chosen(planned_fault plan) {
    return (island_cable)(plan.choice % (CABLES + 1));
}

static void set_cables(const blow *self, bool are_whole) {
    island_cable chosen = cable_chosen(self->plan);
    for (island_cable cable = 0; cable < CABLES; cable++) {
        if (chosen == cable || chosen == CABLES)
            island_set_cable(self->target->island, cable, are_whole);
    }
}

static int64_t partition(const blow *self) {
    set_cables(self, false);
    hold(self);
    set_cables(self, true);
    return time_a_lap(self);
}

static const struct {
    const char *name;
    victim_kind victim;
    int64_t least_ms, most_ms;
    int64_t (*inflict)(const blow *self);
} kinds[FAULT_KINDS] = {
    [FAULT_KILL_WORKER] = {"kill a worker", ON_WORKER, BRIEF_MS, DOWN_MS, kill_worker},
    [FAULT_KILL_GATEWAY] = {"kill a gateway", ON_GATEWAY, BRIEF_MS, DOWN_MS, kill_gateway},
    [FAULT_KILL_REDIS] = {"kill Redis", ON_REDIS, BRIEF_MS, DOWN_MS, kill_redis},
    [FAULT_FREEZE_WORKER] = {"freeze a worker", ON_WORKER, BRIEF_MS, SHORT_MS, freeze},
    [FAULT_FREEZE_GATEWAY] = {"freeze a gateway", ON_GATEWAY, BRIEF_MS, SHORT_MS, freeze},
    [FAULT_FREEZE_REDIS] = {"freeze Redis", ON_REDIS, BRIEF_MS, SHORT_MS, freeze},
    [FAULT_FREEZE_WORKER_LONG] = {"freeze a worker, long", ON_WORKER, LONG_MS, LONG_MS, freeze},
    [FAULT_FREEZE_REDIS_LONG] = {"freeze Redis, long", ON_REDIS, LONG_MS, LONG_MS, freeze},
    [FAULT_STRAND] = {"strand changes", ON_GATEWAY, BRIEF_MS, DOWN_MS, strand},
    [FAULT_STRAND_LONG] = {"strand changes, long", ON_GATEWAY, LONG_MS, LONG_MS, strand},
    [FAULT_FLUSH_SCRIPTS] = {"flush scripts", ON_REDIS, BRIEF_MS, DOWN_MS, flush_scripts},
    [FAULT_FILL_MEMORY] = {"fill Redis's memory", ON_REDIS, BRIEF_MS, DOWN_MS, fill_memory},
    [FAULT_FILL_DISK] = {"fill Redis's disk", ON_REDIS, BRIEF_MS, DOWN_MS, fill_disk},
    [FAULT_TEAR_COMMAND] = {"tear the log", ON_REDIS, BRIEF_MS, DOWN_MS, tear_log},
    [FAULT_TEAR_TRANSACTION] = {"tear the log in a MULTI", ON_REDIS, BRIEF_MS, DOWN_MS, tear_log},
    [FAULT_PARTITION] = {"partition", ON_CABLES, BRIEF_MS, SHORT_MS, partition},
    [FAULT_PARTITION_LONG] = {"partition, long", ON_CABLES, LONG_MS, LONG_MS, partition},
};

// --- Planning and inflicting

const char *fault_name(fault_kind kind) {
    return kinds[kind].name;
}

bool fault_is_long(fault_kind kind) {
    return kinds[kind].least_ms > LIMIT_DEADLINE_MS;
}

bool fault_is_brief(fault_kind kind) {
    return kinds[kind].most_ms <= DOWN_MS && kind != FAULT_STRAND;
}

bool fault_needs_island(fault_kind kind) {
    return kinds[kind].victim == ON_CABLES;
}

planned_fault fault_plan(fault_kind kind, uint64_t *random) {
    planned_fault plan = {.kind = kind, .hold_ms = kinds[kind].least_ms};
    plan.hold_ms +=
        (int64_t)check_random(random, (uint64_t)(kinds[kind].most_ms - plan.hold_ms) + 1);
    plan.choice = check_random(random, UINT32_MAX);
    return plan;
}

planned_fault fault_hasten(planned_fault plan) {
    plan.hold_ms = BRIEF_MS + plan.hold_ms % (HASTY_MS - BRIEF_MS);
    plan.is_hasty = true;
    return plan;
}

static const char *service_chosen(planned_fault plan) {
    return service_at(plan.choice / WORKERS_EACH % count_services());
}

const char *fault_describe(cluster *owner, planned_fault fault) {
    static const char *const cut_off[] = {[CABLE_TO_GATEWAYS] = " (workers from gateways)",
                                          [CABLE_TO_REDIS] = " (workers from Redis)",
                                          [CABLES] = " (workers from everything)"};
    victim_kind victim = kinds[fault.kind].victim;
    const char *detail = "";
    if (victim == ON_WORKER && fault.choice == 0)
        detail = " (one of every service)";
    else if (victim == ON_WORKER)
        detail = cluster_text(owner, " (%s %d)", service_chosen(fault),
                              (int)(fault.choice % WORKERS_EACH));
    else if (victim == ON_GATEWAY)
        detail = cluster_text(owner, " (%d)", (int)(fault.choice % GATEWAYS));
    else if (victim == ON_CABLES)
        detail = cut_off[cable_chosen(fault)];
    return cluster_text(owner, "%s%s for %" PRId64 " ms", fault_name(fault.kind), detail,
                        fault.hold_ms);
}

static void choose_victims(blow *self) {
    cluster *owner = self->owner;
    uint64_t choice = self->plan.choice;
    victim_kind victim = kinds[self->plan.kind].victim;
    if (victim == ON_WORKER && choice == 0) {
        assert_true(count_services() < VICTIMS_MAX);
        for (size_t i = 0; i < count_services(); i++)
            self->victims[i] = cluster_worker(owner, service_at(i), 0);
    } else if (victim == ON_WORKER) {
        self->victims[0] = cluster_worker(owner, service_chosen(self->plan), choice % WORKERS_EACH);
    } else if (victim == ON_GATEWAY) {
        self->victims[0] = owner->gateways[choice % GATEWAYS].process;
    } else if (victim == ON_REDIS) {
        self->victims[0] = owner->redis;
    }
}

static bool plays_on_and_is_whole(const blow *self) {
    rivals_play_for(self->players, GLANCE_MS);
    return is_whole(self->owner);
}

int64_t fault_inflict(fault_target *target, planned_fault fault) {
    blow self = {target->owner, target->players, target, fault, {0}};
    choose_victims(&self);
    rivals_play_for(self.players, BRIEF_MS);
    int64_t resumed_ms = kinds[fault.kind].inflict(&self);
    wait_until(plays_on_and_is_whole(&self));
    return resumed_ms;
}
