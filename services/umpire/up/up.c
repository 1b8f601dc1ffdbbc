// `umpire up`: a whole cluster as child processes. All that can be checked is checked before the
// first of them starts.
#include "../board_changes.h"
#include "../commands.h"
#include "../seeding.h"
#include "auth/curve.h"
#include "base/clock.h"
#include "base/log.h"
#include "children.h"
#include "client/client.h"
#include "codec/decode.h"
#include "control.h"
#include "dev.h"
#include "private_redis.h"
#include "script.h"
#include "settings.h"
#include "settings/bootstrap.h"
#include "store/known_handlers.h"
#include "store/packs.h"
#include "systemd.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <unistd.h>

enum { READY_QUERY_MS = 250, READY_PAUSE_MS = 10, PACK_POLL_MS = 1000 };

typedef struct {
    port_claim http, zmq, workers;
    // Quicker than the port, for the workers that are sure to know of it. Empty if there is none.
    char worker_socket[sizeof((struct sockaddr_un){0}.sun_path)];
} gateway_ports;

typedef struct {
    um_arena *memory;
    up_settings settings;
    um_buffer pack;
    gateway_ports gateways[UP_GATEWAYS_MAX];
    private_redis redis;
    const char *redis_url; // its, or the one given
    store *store;
    pack_id followed; // the last pack whose workers were started
    children family;
    control_port control;
    dev_session dev;
    bool has_started;
} local_cluster;

// --- Checking

static bool find_program(const char *service, file_path *path, um_problem *why) {
    char name[64];
    snprintf(name, sizeof name, "umpire-%s", service);
    if (!paths_beside_program(path, name, why))
        return false;
    return access(path->string, X_OK) == 0 ||
           um_problem_set(why, "cannot run %s: %s. Build every program, as deploy/run does",
                          path->string, strerror(errno));
}

static bool check_own_program(const up_service *service, um_problem *why) {
    bool is_hosted = script_is(service->path);
    struct stat about;
    script_command script;
    if (stat(service->path, &about) != 0 || access(service->path, is_hosted ? R_OK : X_OK) != 0)
        return um_problem_set(why, "--worker: cannot run %s: %s", service->path, strerror(errno));
    if (!S_ISREG(about.st_mode))
        return um_problem_set(why, "--worker: %s is not a program, a .js file or a .ts file",
                              service->path);
    return !is_hosted || script_command_of(&script, service->path, NULL, why);
}

static bool check_programs(const up_settings *settings, um_problem *why) {
    file_path path;
    for (size_t i = 0; i < settings->service_count; i++) {
        const up_service *service = &settings->services[i];
        if (service->count > 0 && !(service->path ? check_own_program(service, why)
                                                  : find_program(service->name, &path, why)))
            return false;
    }
    return find_program("gateway", &path, why);
}

static bool claim_ports(local_cluster *self, um_problem *why) {
    const up_settings *settings = &self->settings;
    for (int64_t i = 0; i < settings->gateway_count; i++) {
        gateway_ports *ports = &self->gateways[i];
        if (!ports_claim(&ports->http, settings->bind, up_settings_port(settings->http_port, i),
                         "--port", why) ||
            !ports_claim(&ports->zmq, settings->zmq.client_host,
                         up_settings_port(settings->zmq_port, i), "--zmq-port", why) ||
            !ports_claim(&ports->workers, zmq_options_worker_host(&settings->zmq),
                         up_settings_port(settings->worker_port, i), "--worker-port", why))
            return false;
    }
    zmq_options resolved = settings->zmq;
    resolved.client_host = self->gateways[0].zmq.bind_address;
    resolved.worker_host = self->gateways[0].workers.bind_address;
    return (!settings->is_dev ||
            (dev_check_address(self->gateways[0].http.bind_address, "--bind", why) &&
             dev_check_address(resolved.client_host, "--zmq-bind", why) &&
             dev_check_address(resolved.worker_host, "--worker-bind", why))) &&
           zmq_options_check(&resolved, why);
}

// Our workers dial the one port, and we dial the other to learn when they serve.
static bool check_keys(const zmq_options *zmq, um_problem *why) {
    return (!zmq->worker_keys || curve_pairing_check(zmq->worker_keys, CURVE_WORKER, why)) &&
           (!zmq->client_keys || curve_pairing_check(zmq->client_keys, CURVE_CLIENT, why));
}

static bool check_pack(local_cluster *self, um_problem *why) {
    if (!seeding_compile(self->settings.content, &self->pack, why))
        return false;
    um_arena *memory = um_arena_new();
    up_settings likely = self->settings;
    up_settings_follow_pack(&likely, decode_own(memory, um_buffer_text(&self->pack)));
    um_arena_destroy(&memory);
    return check_programs(&likely, why);
}

static bool take_folder(local_cluster *self, um_problem *why) {
    const char *folder = self->redis.folder.string;
    return private_redis_prepare(&self->redis, self->settings.data, why) &&
           (self->settings.is_dev ? dev_take_folder(&self->dev, folder, why)
                                  : dev_give_up_folder(folder, why));
}

static bool prepare(local_cluster *self, um_problem *why) {
    up_settings *settings = &self->settings;
    return (!settings->is_dev || dev_begin(&self->dev, why)) && check_keys(&settings->zmq, why) &&
           check_pack(self, why) && (settings->redis_url || take_folder(self, why)) &&
           claim_ports(self, why);
}

// --- Starting

static bool pause_for_redis(void *family, int64_t pause_ms, um_problem *why) {
    return children_pause(family, pause_ms, why);
}

static bool start_redis(local_cluster *self, um_problem *why) {
    const char *url = self->settings.redis_url;
    seeding_patience patience = {SEEDING_REDIS_WAIT_SECONDS, pause_for_redis, &self->family};
    if (!url) {
        if (!private_redis_start(&self->redis, &self->family, self->settings.fsync,
                                 self->settings.redis_memory, why))
            return false;
        url = um_buffer_string(&self->redis.url);
        // Replaying a long log takes what it takes, and we hear of it if the server dies.
        patience.wait_seconds = INT64_MAX;
    }
    // Not an argument, since every user of the machine can read those and it may hold a password.
    UM_ENSURE(setenv("UMPIRE_REDIS", url, 1) == 0);
    self->redis_url = url;
    self->store = store_new(url, why);
    return self->store &&
           seeding_store(self->store, um_buffer_text(&self->pack), !self->settings.content,
                         patience, why) &&
           (!self->settings.is_dev ||
            dev_take_store(&self->dev, self->store, um_buffer_text(&self->pack), why));
}

typedef struct {
    char string[48];
} metrics_argument;

// The lowest port, from --metrics-port up, that no other child has. With 0, metrics are off.
static metrics_argument next_metrics_port(const local_cluster *self) {
    metrics_argument next;
    int64_t first = self->settings.monitor.metrics_port, port = first;
    do
        snprintf(next.string, sizeof next.string, "--metrics-port=%" PRId64, port++);
    while (first && children_have_argument(&self->family, next.string));
    return next;
}

static bool start_gateway(local_cluster *self, const gateway_ports *ports, um_problem *why) {
    file_path program;
    // By environment, which the workers inherit too.
    um_options_export((const um_option[]){WEB_OPTIONS(&self->settings.web),
                                          ACCOUNT_OPTIONS(&self->settings.accounts),
                                          MAIL_OPTIONS(&self->settings.mail),
                                          ZMQ_KEY_OPTIONS(&self->settings.zmq),
                                          MONITOR_OPTIONS(&self->settings.monitor),
                                          {"rate-limit", .integer = &self->settings.rate_limit},
                                          {0}});
    metrics_argument metrics = next_metrics_port(self);
    // clang-format off
    const char *const arguments[] = {
        program.string,
        metrics.string,
        "--bind", ports->http.bind_address,
        "--port", ports->http.port_text,
        "--zmq-bind", ports->zmq.bind_address,
        "--zmq-port", ports->zmq.port_text,
        "--worker-bind", ports->workers.bind_address,
        "--worker-port", ports->workers.port_text,
        ports->worker_socket[0] ? "--worker-socket" : NULL, ports->worker_socket,
        NULL,
    };
    // clang-format on
    return find_program("gateway", &program, why) &&
           children_start(&self->family, CHILD_GATEWAY, "gateway", arguments, NULL, why);
}

// --gateway takes a list, so it would split some paths.
static void choose_worker_socket(local_cluster *self, int index) {
    gateway_ports *ports = &self->gateways[index];
    if (self->settings.redis_url || self->settings.zmq.worker_keys ||
        strpbrk(self->redis.folder.string, ", \t\n\r") ||
        snprintf(ports->worker_socket, sizeof ports->worker_socket, "%s/gateway%d.sock",
                 self->redis.folder.string, index + 1) >= (int)sizeof ports->worker_socket)
        ports->worker_socket[0] = '\0';
}

static bool start_gateways(local_cluster *self, um_problem *why) {
    for (int i = 0; i < self->settings.gateway_count; i++) {
        choose_worker_socket(self, i);
        if (!start_gateway(self, &self->gateways[i], why))
            return false;
    }
    return true;
}

// Each script has the port above the last one's.
static int inspect_port_of(const up_settings *settings, const up_service *service) {
    int64_t before = 0;
    for (const up_service *each = settings->services; each < service; each++)
        before += each->path && script_is(each->path);
    return up_settings_port(settings->inspect_port, before);
}

static bool start_worker(local_cluster *self, const up_service *service, um_problem *why) {
    file_path program;
    bool is_hosted = service->path && script_is(service->path);
    if (!(service->path ? paths_beside_program(&program, "umpire", why)
                        : find_program(service->name, &program, why)))
        return false;
    metrics_argument metrics = next_metrics_port(self);
    const char *arguments[2 * UP_GATEWAYS_MAX + SCRIPT_WORDS_MAX + 7] = {
        service->path && !is_hosted ? service->path : program.string};
    const char **next = arguments + 1;
    if (is_hosted)
        *next++ = "host";
    *next++ = metrics.string;
    for (int64_t i = 0; i < self->settings.gateway_count; i++) {
        const gateway_ports *ports = &self->gateways[i];
        *next++ = "--gateway";
        *next++ = ports->worker_socket[0] && (is_hosted || !service->path)
                      ? ports->worker_socket
                      : ports->workers.dial_address;
    }
    script_command script;
    if (is_hosted) {
        const char *option = self->settings.is_dev ? "--enable-source-maps" : NULL;
        if (!script_command_of(&script, service->path, option, why))
            return false;
        *next++ = "--";
        for (const char **word = script.words; *word; word++)
            *next++ = *word;
    }
    char inspect_port[16];
    if (is_hosted && self->settings.inspects) {
        snprintf(inspect_port, sizeof inspect_port, "%d",
                 inspect_port_of(&self->settings, service));
        *next++ = "--umpire-inspect";
        *next = inspect_port;
    }
    return children_start(&self->family, CHILD_WORKER, service->name, arguments, NULL, why);
}

static bool start_workers(local_cluster *self, um_problem *why) {
    for (size_t i = 0; i < self->settings.service_count; i++) {
        const up_service *service = &self->settings.services[i];
        while (children_count(&self->family, service->name) < (size_t)service->count) {
            if (!start_worker(self, service, why))
                return false;
        }
    }
    return true;
}

// --- Waiting until all can serve

static void note_announced(local_cluster *self, const child_process *child, um_text name) {
    for (size_t i = 0; i < self->settings.service_count; i++) {
        up_service *service = &self->settings.services[i];
        if (!service->announced && strcmp(service->name, child->name) == 0)
            service->announced = um_arena_copy(self->memory, name).data;
    }
}

// By pid, so that neither another cluster's gateway nor a worker from elsewhere stands in for ours.
static bool is_serving(local_cluster *self, const um_value *status, const child_process *child) {
    if (child->role == CHILD_GATEWAY)
        return um_int(um_get(um_get(status, "gateway"), "pid"), 0) == child->pid;
    const um_value *services = um_get(status, "services");
    for (size_t i = 0; i < um_count(services); i++) {
        const um_value *workers = um_get(um_at(services, i), "workers");
        for (size_t k = 0; k < um_count(workers); k++) {
            const um_value *worker = um_at(workers, k);
            if (um_int(um_get(worker, "pid"), 0) == child->pid &&
                um_is(um_get(worker, "state"), "serving")) {
                note_announced(self, child, um_string(um_get(um_at(services, i), "name")));
                return true;
            }
        }
    }
    return false;
}

static bool check_ready(local_cluster *self, const um_value *status, um_problem *why) {
    bool is_ours = false;
    LIST_EACH (link, &self->family.members) {
        const child_process *child = UM_CONTAINER_OF(link, child_process, link);
        if (child->role == CHILD_GATEWAY)
            is_ours |= is_serving(self, status, child);
        else if (child->role == CHILD_WORKER && child->standing == CHILD_KEPT &&
                 !is_serving(self, status, child))
            return um_problem_set(why, "%s (pid %d) is not serving", child->name, child->pid);
    }
    if (!is_ours)
        return um_problem_set(why, "another cluster's gateway answers on our port");
    // Later on, the loss of some worker that is not ours must not fail a change to those that are.
    return self->has_started || um_bool(um_get(status, "ready"), false) ||
           um_problem_set(why, "the gateway is not ready");
}

static bool is_turned_away(const um_value *status, const child_process *child, um_problem *why) {
    const um_value *rejects = um_get(status, "turnedAway");
    for (size_t i = 0; i < um_count(rejects); i++) {
        if (um_int(um_get(um_at(rejects, i), "pid"), 0) != child->pid)
            continue;
        um_problem_describe(why, "the gateway will not use %s: %.*s", child->name,
                            UM_PRINT(um_string(um_get(um_at(rejects, i), "reason"))));
        return true;
    }
    return false;
}

// Waiting would not mend it.
static bool has_turned_ours_away(local_cluster *self, const um_value *status, um_problem *why) {
    LIST_EACH (link, &self->family.members) {
        if (is_turned_away(status, UM_CONTAINER_OF(link, child_process, link), why))
            return true;
    }
    return false;
}

static bool poll_until_ready(local_cluster *self, client *gateway, um_arena *memory,
                             um_problem *why) {
    int64_t seconds = self->settings.ready_seconds, until_ms = clock_steady_ms() + seconds * 1000;
    while (children_pause(&self->family, READY_PAUSE_MS, why)) {
        um_arena_clear(memory);
        const um_value *status = client_status(gateway, memory, READY_QUERY_MS, why);
        if (status && check_ready(self, status, why))
            return true;
        if (has_turned_ours_away(self, status, why))
            return false;
        if (clock_steady_ms() >= until_ms)
            return um_problem_set(why, "gave up after %" PRId64 " s: %s", seconds, why->text);
    }
    return false;
}

static client *dial_gateway(const local_cluster *self, int64_t index, um_problem *why) {
    const port_claim *port = &self->gateways[index].zmq;
    return client_new_with_keys(port->dial_host, port->port, self->settings.zmq.client_keys, why);
}

static bool await_ready(local_cluster *self, um_problem *why) {
    um_arena *memory = um_arena_new();
    bool is_ready = true;
    for (int64_t i = 0; is_ready && i < self->settings.gateway_count; i++) {
        client *gateway = dial_gateway(self, i, why);
        is_ready = gateway && poll_until_ready(self, gateway, memory, why);
        client_destroy(&gateway);
    }
    um_arena_destroy(&memory);
    return is_ready;
}

// --- Scaling

// Its handlers become `handler_not_found`. A worker of it that runs elsewhere still serves them.
static void forget_service(local_cluster *self, const up_service *service) {
    um_arena *memory = um_arena_new();
    if (!known_handlers_forget(self->store, memory,
                               service->announced ? service->announced : service->name))
        log_warning("requests for %s will wait for a worker, and not be refused at once: %s",
                    service->name, store_last_problem(self->store));
    um_arena_destroy(&memory);
}

static bool awaits_pack(const up_settings *settings) {
    for (size_t i = 0; i < settings->service_count; i++) {
        if (settings->services[i].awaits_pack)
            return true;
    }
    return false;
}

// Counts in the workers of the current pack. Those of an earlier one stay, for a rollback.
static bool follow_pack(local_cluster *self, um_problem *why) {
    um_arena *memory = um_arena_new();
    pack_activation current;
    const um_value *content = NULL;
    bool is_read = packs_current(self->store, memory, &current) &&
                   (strcmp(current.id.string, self->followed.string) == 0 ||
                    board_changes_read(self->store, memory, &content));
    if (content) {
        up_settings_follow_pack(&self->settings, content);
        self->followed = current.id;
    }
    um_arena_destroy(&memory);
    return is_read ||
           um_problem_set(why, "cannot read the current pack: %s", store_last_problem(self->store));
}

static bool choose_workers(local_cluster *self, um_problem *why) {
    if (!follow_pack(self, why))
        return false;
    for (size_t i = 0; i < self->settings.service_count; i++) {
        if (self->settings.services[i].count == 0)
            forget_service(self, &self->settings.services[i]);
    }
    return true;
}

// The timer is set only while a push could add a worker. The gateway reports a Redis that fails.
static void watch_pack(local_cluster *self, int timer) {
    uint64_t ticks;
    um_problem why;
    if (read(timer, &ticks, sizeof ticks) > 0) {
        pack_id before = self->followed;
        if (follow_pack(self, &why) && strcmp(before.string, self->followed.string) != 0 &&
            !start_workers(self, &why))
            log_warning("pack %s lacks a worker: %s", self->followed.string, why.text);
    }
    int64_t now_ms = clock_steady_ms();
    int64_t wait_ms = awaits_pack(&self->settings) ? clock_next_beat_ms(PACK_POLL_MS) - now_ms : 0;
    timerfd_settime(timer, 0, &(struct itimerspec){.it_value = clock_timespec(wait_ms)}, NULL);
}

static int rescale(local_cluster *self, const um_option_list *scales, um_problem *why) {
    up_settings wanted = self->settings;
    if (!up_settings_scale(&wanted, scales, "scale", why))
        return UM_COMMAND_MISUSED;
    if (!check_programs(&wanted, why))
        return UM_COMMAND_FAILED;
    bool grows = false;
    for (size_t i = 0; i < wanted.service_count; i++) {
        up_service *service = &self->settings.services[i];
        service->awaits_pack = wanted.services[i].awaits_pack;
        if (service->count == wanted.services[i].count)
            continue;
        log_info("scaling %s from %d to %d", service->name, service->count,
                 wanted.services[i].count);
        grows |= wanted.services[i].count > service->count;
        *service = wanted.services[i];
        children_trim(&self->family, service->name, (size_t)service->count);
        if (service->count == 0)
            forget_service(self, service);
    }
    if (start_workers(self, why) && (!grows || await_ready(self, why)))
        return UM_COMMAND_SUCCEEDED;
    um_problem_describe(why, "%s. The new numbers stand, and what dies is restarted", why->text);
    log_warning("%s", why->text);
    return UM_COMMAND_FAILED;
}

// --- Reloading: a new worker is tried beside the old ones, which go only once it serves.

static void retire_workers(local_cluster *self, const up_service *service) {
    LIST_EACH (link, &self->family.members) {
        child_process *child = UM_CONTAINER_OF(link, child_process, link);
        if (child->standing == CHILD_KEPT && strcmp(child->name, service->name) == 0)
            children_retire(child);
    }
}

// `old` is the service as it was before.
static bool poll_trial(local_cluster *self, client *gateway, const child_process *trial,
                       const up_service *old, um_arena *memory, um_problem *why) {
    int64_t seconds = self->settings.ready_seconds, until_ms = clock_steady_ms() + seconds * 1000;
    char own_claim[128];
    snprintf(own_claim, sizeof own_claim, "which is %s's ", old->announced ? old->announced : "");
    while (children_tend(&self->family, READY_PAUSE_MS) && trial->pid) {
        um_arena_clear(memory);
        const um_value *status = client_status(gateway, memory, READY_QUERY_MS, why);
        if (is_serving(self, status, trial))
            return true;
        if (is_turned_away(status, trial, why)) {
            if (!strstr(why->text, own_claim))
                return false;
            // The service has a new name, and can have its handlers only once the old one has gone.
            retire_workers(self, old);
        }
        if (clock_steady_ms() >= until_ms)
            return um_problem_set(why, "the new one did not serve within %" PRId64 " s", seconds);
    }
    return um_problem_set(why, "the new one did not start");
}

static bool replace_workers(void *cluster, up_service *service, um_problem *why) {
    local_cluster *self = cluster;
    if (service->count == 0)
        return true;
    size_t before = children_count(&self->family, service->name);
    bool serves = check_own_program(service, why) && start_worker(self, service, why);
    if (children_count(&self->family, service->name) == before)
        return false;
    child_process *trial = children_newest(&self->family);
    trial->standing = CHILD_ON_TRIAL;
    up_service old = *service;
    service->announced = NULL;
    um_arena *memory = um_arena_new();
    for (int64_t i = 0; serves && i < self->settings.gateway_count; i++) {
        client *gateway = dial_gateway(self, i, why);
        serves = gateway && poll_trial(self, gateway, trial, &old, memory, why);
        client_destroy(&gateway);
    }
    um_arena_destroy(&memory);
    if (serves) {
        retire_workers(self, service);
        trial->standing = CHILD_KEPT;
        if (old.announced && service->announced && strcmp(old.announced, service->announced) != 0)
            forget_service(self, &old);
    } else {
        children_retire(trial);
        *service = old;
    }
    um_problem other;
    if (!start_workers(self, &other))
        log_warning("%s", other.text);
    return serves;
}

// --- The whole run

static int answer_control(void *cluster, const um_option_list *words, um_problem *why) {
    local_cluster *self = cluster;
    if (words->count == 0 || !um_text_equal(words->values[0], um_text_of(CONTROL_CLOCK)))
        return rescale(self, words, why);
    bool is_moved = self->settings.is_dev
                        ? dev_move_clock(&self->dev, words->values[1], why)
                        : um_problem_set(why, "only the clock of `umpire dev` can be moved");
    return is_moved ? UM_COMMAND_SUCCEEDED : UM_COMMAND_FAILED;
}

static void say_ready(const local_cluster *self) {
    const gateway_ports *ports = self->gateways;
    printf("ready http=%s zmq=%s workers=%s", ports->http.dial_address, ports->zmq.dial_address,
           ports->workers.dial_address);
    for (int number = 2; number <= self->settings.gateway_count; number++) {
        ports++;
        printf(" http%d=%s zmq%d=%s workers%d=%s", number, ports->http.dial_address, number,
               ports->zmq.dial_address, number, ports->workers.dial_address);
    }
    printf("\n");
    fflush(stdout);
    systemd_say_ready();
    log_info("open http://%s/ in a browser", self->gateways->http.dial_address);
}

static void supervise(local_cluster *self) {
    const up_settings *settings = &self->settings;
    bootstrap_info offered = {
        .redis_url = self->redis_url,
        .keys = settings->zmq.worker_keys,
    };
    for (int64_t i = 0; i < settings->gateway_count; i++)
        offered.gateways.values[offered.gateways.count++] =
            um_text_of(self->gateways[i].workers.dial_address);
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    UM_ENSURE(timer >= 0);
    watch_pack(self, timer);
    int listeners[3 + CONTROL_NAMES] = {bootstrap_listen(self->gateways[0].zmq.port), timer,
                                        self->dev.watch};
    memcpy(listeners + 3, self->control.listeners, sizeof self->control.listeners);
    say_ready(self);
    while (children_supervise(&self->family, listeners, 3 + self->control.count)) {
        bootstrap_give(listeners[0], &offered);
        control_serve(&self->control, answer_control, self);
        if (settings->is_dev)
            dev_reload(&self->dev);
        watch_pack(self, timer);
    }
    close(timer);
    if (listeners[0] >= 0)
        close(listeners[0]);
}

static bool run_cluster(local_cluster *self, um_problem *why) {
    if (!prepare(self, why) || !start_redis(self, why) || !choose_workers(self, why) ||
        !start_gateways(self, why) || !start_workers(self, why) || !await_ready(self, why))
        return self->family.is_asked_to_stop;
    um_buffer_fini(&self->pack);
    self->has_started = true;
    control_open(&self->control, self->gateways[0].zmq.port,
                 self->settings.redis_url ? NULL : self->settings.data);
    supervise(self);
    control_close(&self->control);
    log_info("stopping");
    return true;
}

static int run_command(bool is_dev, int argc, char **argv) {
    local_cluster self = {.memory = um_arena_new()};
    self.dev =
        (dev_session){&self.settings, .watch = -1, .replace = replace_workers, .context = &self};
    um_problem why;
    if (!up_settings_read(&self.settings, is_dev, self.memory, argc, argv, &why) ||
        (is_dev && !dev_check_settings(&self.settings, &why))) {
        um_arena_destroy(&self.memory);
        return um_command_end(UM_COMMAND_MISUSED, &why);
    }
    children_init(&self.family);
    bool has_run = run_cluster(&self, &why);
    children_fini(&self.family);
    for (size_t i = 0; i < UM_COUNT_OF(self.gateways); i++) {
        ports_release(&self.gateways[i].http);
        ports_release(&self.gateways[i].zmq);
        ports_release(&self.gateways[i].workers);
    }
    if (self.dev.watch >= 0)
        close(self.dev.watch);
    store_destroy(&self.store);
    private_redis_fini(&self.redis);
    um_buffer_fini(&self.pack);
    um_arena_destroy(&self.memory);
    // Said last, so that the children's last messages do not bury it.
    return has_run ? UM_COMMAND_SUCCEEDED : um_command_end(UM_COMMAND_FAILED, &why);
}

int command_up(int argc, char **argv) {
    return run_command(false, argc, argv);
}

int command_dev(int argc, char **argv) {
    return run_command(true, argc, argv);
}
