// `umpire up`: a whole cluster as child processes. All that can be checked is checked before the
// first of them starts.
#include "../commands.h"
#include "../seeding.h"
#include "base/clock.h"
#include "base/log.h"
#include "children.h"
#include "client/client.h"
#include "private_redis.h"
#include "settings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { READY_TIMEOUT_MS = 60000, READY_QUERY_MS = 250, READY_PAUSE_MS = 10 };

typedef struct {
    up_settings settings;
    buffer pack;
    port_claim http, zmq, workers;
    private_redis redis;
    children family;
} local_cluster;

// --- Checking

static bool find_program(const char *service, file_path *path, problem *why) {
    char name[64];
    snprintf(name, sizeof name, "umpire-%s", service);
    if (!paths_beside_program(path, name, why))
        return false;
    return access(path->string, X_OK) == 0 ||
           problem_set(why, "cannot run %s: %s. Build every program, as deploy/run does",
                       path->string, strerror(errno));
}

static bool check_programs(const up_settings *settings, problem *why) {
    file_path path;
    for (size_t i = 0; i < settings->service_count; i++) {
        const up_service *service = &settings->services[i];
        if (service->count > 0 && !find_program(service->name, &path, why))
            return false;
    }
    return find_program("gateway", &path, why);
}

static bool claim_ports(local_cluster *self, problem *why) {
    const up_settings *settings = &self->settings;
    if (!ports_claim(&self->http, settings->bind, (int)settings->http_port, "--port", why) ||
        !ports_claim(&self->zmq, settings->zmq_bind, (int)settings->zmq_port, "--zmq-port", why) ||
        !ports_claim(&self->workers, settings->zmq_bind, (int)settings->worker_port,
                     "--worker-port", why))
        return false;
    return self->zmq.is_loopback || settings->trusts_network ||
           problem_set(why,
                       "the ZeroMQ ports are for trusted peers only. If every machine that can "
                       "reach %s is one, add --trust-network",
                       settings->zmq_bind);
}

static bool prepare(local_cluster *self, problem *why) {
    up_settings *settings = &self->settings;
    return web_options_check(&settings->web, why) &&
           seeding_compile(settings->content, &self->pack, why) && check_programs(settings, why) &&
           (settings->redis_url || private_redis_prepare(&self->redis, settings->data, why)) &&
           claim_ports(self, why);
}

// --- Starting

static bool pause_for_redis(void *family, int64_t pause_ms, problem *why) {
    return children_pause(family, pause_ms, why);
}

static bool start_redis(local_cluster *self, problem *why) {
    const char *url = self->settings.redis_url;
    seeding_patience patience = {SEEDING_REDIS_WAIT_SECONDS, pause_for_redis, &self->family};
    if (!url) {
        if (!private_redis_start(&self->redis, &self->family, self->settings.fsync, why))
            return false;
        url = buffer_string(&self->redis.url);
        // Replaying a long log takes what it takes, and we hear of it if the server dies.
        patience.wait_seconds = INT64_MAX;
    }
    // Not an argument, since every user of the machine can read those and it may hold a password.
    ENSURE(setenv("UMPIRE_REDIS", url, 1) == 0);
    return seeding_store(url, buffer_text(&self->pack), patience, why);
}

static bool start_gateway(local_cluster *self, problem *why) {
    file_path program;
    // By environment, which the workers inherit too.
    options_export((const option[]){WEB_OPTIONS(&self->settings.web),
                                    ACCOUNT_OPTIONS(&self->settings.accounts),
                                    {"rate-limit", .integer = &self->settings.rate_limit},
                                    {0}});
    // clang-format off
    const char *const arguments[] = {
        program.string,
        "--bind", self->http.bind_address,
        "--port", self->http.port_text,
        "--zmq-bind", self->zmq.bind_address,
        "--zmq-port", self->zmq.port_text,
        "--worker-port", self->workers.port_text,
        self->settings.trusts_network ? "--trust-network" : NULL,
        NULL,
    };
    // clang-format on
    return find_program("gateway", &program, why) &&
           children_start(&self->family, CHILD_GATEWAY, "gateway", arguments, NULL, why);
}

static bool start_workers(local_cluster *self, problem *why) {
    file_path program;
    const char *const arguments[] = {program.string, "--gateway", self->workers.dial_address, NULL};
    for (size_t i = 0; i < self->settings.service_count; i++) {
        const up_service *service = &self->settings.services[i];
        for (int copy = 0; copy < service->count; copy++) {
            if (!find_program(service->name, &program, why) ||
                !children_start(&self->family, CHILD_WORKER, service->name, arguments, NULL, why))
                return false;
        }
    }
    return true;
}

// --- Waiting until all can serve

// By pid, so that neither another cluster's gateway nor a worker from elsewhere stands in for ours.
static bool is_serving(const um_value *status, const child_process *child) {
    if (child->role == CHILD_GATEWAY)
        return um_int(um_get(um_get(status, "gateway"), "pid"), 0) == child->pid;
    const um_value *services = um_get(status, "services");
    for (size_t i = 0; i < um_count(services); i++) {
        const um_value *workers = um_get(um_at(services, i), "workers");
        for (size_t k = 0; k < um_count(workers); k++) {
            const um_value *worker = um_at(workers, k);
            if (um_int(um_get(worker, "pid"), 0) == child->pid &&
                um_is(um_get(worker, "state"), "serving"))
                return true;
        }
    }
    return false;
}

static bool check_ready(children *family, const um_value *status, problem *why) {
    LIST_EACH (link, &family->members) {
        const child_process *child = CONTAINER_OF(link, child_process, link);
        if (child->role != CHILD_REDIS && !is_serving(status, child))
            return problem_set(why, "%s (pid %d) is not serving", child->name, child->pid);
    }
    return um_bool(um_get(status, "ready"), false) || problem_set(why, "the gateway is not ready");
}

static bool poll_until_ready(children *family, client *gateway, arena *memory, problem *why) {
    int64_t until_ms = clock_steady_ms() + READY_TIMEOUT_MS;
    while (children_pause(family, READY_PAUSE_MS, why)) {
        arena_clear(memory);
        const um_value *status = client_status(gateway, memory, READY_QUERY_MS, why);
        if (status && check_ready(family, status, why))
            return true;
        if (clock_steady_ms() >= until_ms)
            return problem_set(why, "gave up after %d s: %s", READY_TIMEOUT_MS / 1000, why->text);
    }
    return false;
}

static bool await_ready(local_cluster *self, problem *why) {
    client *gateway = client_new(self->zmq.dial_host, self->zmq.port, why);
    arena *memory = arena_new();
    bool is_ready = gateway && poll_until_ready(&self->family, gateway, memory, why);
    arena_destroy(&memory);
    client_destroy(&gateway);
    return is_ready;
}

// --- The whole run

static bool run_cluster(local_cluster *self, problem *why) {
    if (!prepare(self, why) || !start_redis(self, why) || !start_gateway(self, why) ||
        !start_workers(self, why) || !await_ready(self, why))
        return self->family.is_asked_to_stop;
    buffer_fini(&self->pack);
    printf("ready http=%s zmq=%s workers=%s\n", self->http.dial_address, self->zmq.dial_address,
           self->workers.dial_address);
    fflush(stdout);
    children_supervise(&self->family);
    log_info("stopping");
    return true;
}

int command_up(int argc, char **argv) {
    local_cluster self = {0};
    problem why;
    if (!up_settings_read(&self.settings, argc, argv, &why))
        return command_end(COMMAND_MISUSED, &why);
    children_init(&self.family);
    bool has_run = run_cluster(&self, &why);
    children_fini(&self.family);
    ports_release(&self.http);
    ports_release(&self.zmq);
    ports_release(&self.workers);
    private_redis_fini(&self.redis);
    buffer_fini(&self.pack);
    // Said last, so that the children's farewells do not bury it.
    return has_run ? COMMAND_SUCCEEDED : command_end(COMMAND_FAILED, &why);
}
