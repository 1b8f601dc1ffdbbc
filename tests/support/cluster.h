// Real processes and a real Redis for one test, in a temporary folder and on free ports.
//
//     static void a_guest_can_start_a_run(cluster *c) {
//         cluster_start(c, (cluster_plan){.content = QUICK_PACK});
//         assert_success(gamer_call(gamer_new(c, 0), HANDLER_GAME_START, "{}"));
//     }
//
//     const struct CMUnitTest tests[] = {cluster_test(a_guest_can_start_a_run)};
//
// Nothing here returns an error: it fails the test. Everything that it returns belongs to the
// cluster and lasts until the test ends. Then every process is stopped, and the test fails if one
// had died unasked, does not stop cleanly, or printed a sanitizer's report. A failure shows the
// logs.
#ifndef SUPPORT_CLUSTER_H
#define SUPPORT_CLUSTER_H

#include "client/client.h"
#include "support/check.h"
#include "support/subprocess.h"
#include "support/wait.h"

#define PROGRAM(name) (BINARY_DIR "/bin/" name)
#define BENCH_PACK (SOURCE_DIR "/deploy/content/bench")
// The games, short enough to play through in seconds.
#define QUICK_PACK \
    (WITH_GAMES ? SOURCE_DIR "/tests/fixtures/quick-pack" : SOURCE_DIR "/deploy/content/empty")

enum { CLUSTER_GATEWAYS_MAX = 4, CLUSTER_ITEMS_MAX = 256, EXIT_SKIPPED = 77 };

typedef struct {
    int http_port, zmq_port, worker_port;
    subprocess *process; // NULL unless the test started it on its own
    client *monitor;     // for cluster_status
} cluster_gateway;

// Tests may read these fields.
typedef struct {
    um_arena *memory;
    const char *folder; // every process's working directory
    subprocess *redis;  // NULL under `umpire up`, which has its own
    const char *redis_url;
    cluster_gateway gateways[CLUSTER_GATEWAYS_MAX];
    size_t gateway_count;
    subprocess *processes[CLUSTER_ITEMS_MAX];
    size_t process_count;
    struct cluster_bookkeeping *bookkeeping;
} cluster;

// An entry for cmocka's table, from a `void test(cluster *)`.
#define cluster_test(test)                                                            \
    {                                                                                 \
#test, cluster_run_test, cluster_set_up, cluster_tear_down, &(cluster_case) { \
            test                                                                      \
        }                                                                             \
    }

// --- Starting a cluster

// The names of the workers, all but "social", ending with NULL.
extern const char *const cluster_services[];

// Runs `umpire up` and waits for `ready`. `options` is WORDS(...) or NULL, and may override the
// ports, the data folder, and the rate limit, which is off. Stopped, it can be run again on the
// same data and ports. Its gateway is number 0.
subprocess *cluster_up(cluster *self, const char *const *options);
// Likewise with another command that takes the same options, such as deploy/run.
subprocess *cluster_up_with(cluster *self, const char *const *command, const char *const *options,
                            int64_t timeout_ms);

typedef struct {
    const char *content;                // a pack's folder; by default the default pack
    size_t gateways;                    // by default one
    const char *const *workers;         // WORDS(...), a name per process; by default one of each
    const char *const *gateway_options; // WORDS(...); the rate limit is off unless set here
} cluster_plan;

// Starts Redis, gateways and workers as separate processes, and waits until all of them serve.
void cluster_start(cluster *self, cluster_plan plan);
// Its steps, for tests that need another order. A worker dials the gateways that exist by then.
void cluster_start_redis(cluster *self);
void cluster_seed(cluster *self, const char *content);
cluster_gateway *cluster_add_gateway(cluster *self, const char *const *options);
subprocess *cluster_add_worker(cluster *self, const char *service);
// Waits until every running gateway is ready and every running worker serves it.
void cluster_await_ready(cluster *self);
// Chooses ports for a gateway that something else will start, such as Compose.
cluster_gateway *cluster_reserve_gateway(cluster *self);
// Options for a gateway or an `umpire up` that should refuse to start. If it starts after all, it
// takes no default port and finds no Redis.
const char *const *cluster_harmless_options(cluster *self);

// --- Looking at it

// The service's worker number `index`, in the order they were added.
subprocess *cluster_worker(cluster *self, const char *service, size_t index);
// What a gateway says of the cluster, and the `workers` array of one service in that.
const um_value *cluster_status(cluster *self, size_t gateway);
const um_value *cluster_workers(cluster *self, size_t gateway, const char *service);
// The sum of one field, such as "served", over a service's workers.
int64_t cluster_count(cluster *self, size_t gateway, const char *service, const char *field);
// A new connection to a gateway's ZeroMQ port. support/gamer.h is the easy way to use one.
client *cluster_connect(cluster *self, size_t gateway);
// How a command is aimed at a gateway, "--zmq-port=N", and the address that a worker dials.
const char *cluster_zmq_option(cluster *self, size_t gateway);
const char *cluster_worker_address(cluster *self, size_t gateway);
// Runs a command on the Redis of cluster_start, with a format as for store_command.
const um_value *cluster_redis(cluster *self, const char *format, ...);
// A field of a reply to INFO or CLUSTER INFO, which must have it.
int64_t cluster_info_number(cluster *self, const um_value *info, const char *field);

// --- Other programs, files and ports

// Starts a program that should keep running until the test stops it or waits for it.
subprocess *cluster_spawn(cluster *self, const char *name, const char *const *arguments);
// Runs a program to its end. Its `status` and output can then be read.
subprocess *cluster_run(cluster *self, int64_t timeout_ms, const char *const *arguments);
// Likewise, but it must exit with 0. Returns its stdout.
um_text cluster_must_run(cluster *self, int64_t timeout_ms, const char *const *arguments);
// Likewise, but it must exit with this status, and give this reason on stderr.
void cluster_must_fail(cluster *self, const char *const *arguments, int status, const char *reason);
// Writes a file in the cluster's folder, making the folders on the way, and returns its full path.
const char *cluster_write_file(cluster *self, const char *path, const char *text);
// Copies a pack to "pack" in the cluster's folder, to be changed there, and returns its full path.
const char *cluster_copy_pack(cluster *self, const char *pack);
// A free TCP port that no other test will be given while this one runs.
int cluster_free_port(cluster *self);
const char *cluster_text(cluster *self, const char *format, ...) UM_PRINTF(2, 3);
const um_value *cluster_parse(cluster *self, um_text json);
// Both lists of words, one after the other. Either may be NULL.
const char *const *cluster_join(cluster *self, const char *const *first, const char *const *second);
// Runs a command when the test ends, passed or failed, to undo what lives outside its processes.
void cluster_finally(cluster *self, const char *const *arguments);

// --- For cluster_test

typedef struct {
    void (*test)(cluster *self);
} cluster_case;

int cluster_set_up(void **state);
void cluster_run_test(void **state);
int cluster_tear_down(void **state);

#endif
