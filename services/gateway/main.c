// The gateway's options, and the event loop that joins its ports to its core.
#include "base/clock.h"
#include "base/log.h"
#include "base/process.h"
#include "core/gateway.h"
#include "metrics/metrics.h"
#include "ports/client_port.h"
#include "ports/redis_sync.h"
#include "ports/sweeper.h"
#include "ports/zap.h"
#include "proto/wire.h"
#include "settings/options.h"
#include "shutdown.h"
#include "store/store.h"
#include "umpire/options.h"
#include "web/web.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <uv.h>

typedef struct {
    web_settings web;
    zmq_options zmq;
    int64_t zmq_port, worker_port;
    const char *worker_socket; // may be NULL
    const char *redis_url;
    int64_t rate_limit;
    int64_t stop_notice_ms;
    monitor_options monitor;
} server_settings;

enum {
    // Clients' first requests wait this long at most for the keys and the first worker.
    WARM_UP_MS = 2000,
    WORKER_QUEUED_MESSAGES_MAX = 1000,
    MEGABYTE = 1000 * 1000,
};

typedef struct {
    const server_settings *settings;
    uv_loop_t loop;
    uv_prepare_t before_sleep;
    uv_timer_t wake_up;
    uv_signal_t signals[2];

    gateway core;
    redis_sync *redis;
    sweeper *sweep;
    zap_handler *zap;
    zmq_router *workers;
    client_port *clients;
    web_port *web;
    metrics_endpoint *metrics; // on this loop, so that the counters need no lock
    uv_poll_t metrics_watcher;
    bool is_open;
    shutdown_state shutdown;
} server;

// libuv would tell of the signal only after the input that has waited meanwhile.
static atomic_bool was_continued;

static void on_continue(int number) {
    (void)number;
    was_continued = true;
}

// The flag is read last, or a stop in between would go unseen.
static gateway_time read_clock(void *unused) {
    (void)unused;
    int64_t steady_us = clock_steady_us();
    return (gateway_time){.steady_ms = steady_us / 1000,
                          .wall_ms = clock_wall_ms(),
                          .steady_us = steady_us,
                          .was_stopped = was_continued && atomic_exchange(&was_continued, false)};
}

static bool send_to_worker(void *context, um_text address, um_text message) {
    return router_send(((server *)context)->workers, address, message) == ROUTER_SENT;
}

static void hear_worker(void *context, um_text address, um_text message) {
    gateway_hear_worker(&((server *)context)->core, address, message);
}

static void on_wake_up(uv_timer_t *timer) {
    (void)timer;
}

static bool needs_work(const server *self) {
    return router_needs_read(self->workers) ||
           (self->is_open && client_port_needs_work(self->clients));
}

static void open_when_warm(server *self) {
    gateway *core = &self->core;
    if (self->is_open || core->is_stopping ||
        (!gateway_is_warm(core) && core->now.steady_ms - core->started_ms < WARM_UP_MS))
        return;
    self->is_open = true;
    stall_declare(&core->dispatch.stall, core->started_ms);
    web_open(self->web);
}

static void watch_catching_up(server *self) {
    stall_watch *stall = &self->core.dispatch.stall;
    struct pollfd input = {.fd = uv_backend_fd(&self->loop), .events = POLLIN};
    if (stall->is_catching_up && !needs_work(self) && poll(&input, 1, 0) == 0)
        stall_see_idle(stall);
}

// All ZeroMQ input is read here and not as it arrives, so that a batch holds all that is waiting.
static void before_sleep(uv_prepare_t *prepare) {
    server *self = UM_CONTAINER_OF(prepare, server, before_sleep);
    gateway *core = &self->core;
    router_read(self->workers);
    open_when_warm(self);
    if (self->is_open)
        client_port_work(self->clients);
    sweeper_work(self->sweep);
    int64_t sleep_ms = gateway_work(core);
    redis_sync_work(self->redis);
    int64_t web_sleep_ms = web_work(self->web);
    int64_t shutdown_ms = shutdown_work(&self->shutdown, core, self->web);
    sleep_ms = MIN(sleep_ms, MIN(web_sleep_ms, shutdown_ms));
    router_check(self->workers);
    watch_catching_up(self);
    uv_timer_start(&self->wake_up, on_wake_up, needs_work(self) ? 0 : sleep_ms, 0);
    if (self->shutdown.step == SHUTDOWN_OVER)
        uv_stop(&self->loop);
}

static void on_stop_signal(uv_signal_t *signal, int number) {
    (void)number;
    server *self = signal->data;
    shutdown_begin(&self->shutdown, &self->core, self->settings->stop_notice_ms);
}

static void write_metrics(void *core, metrics_page *page) {
    gateway_put_metrics(core, page);
}

static void on_metrics_readable(uv_poll_t *watcher, int status, int events) {
    (void)status, (void)events;
    metrics_endpoint_work(UM_CONTAINER_OF(watcher, server, metrics_watcher)->metrics);
}

static bool open_metrics(server *self, um_problem *why) {
    const monitor_options *options = &self->settings->monitor;
    metrics_endpoint_settings endpoint = {options->metrics_bind, (int)options->metrics_port,
                                          write_metrics, &self->core};
    self->metrics = metrics_endpoint_new(&endpoint, why);
    if (!self->metrics)
        return false;
    uv_poll_t *watcher = &self->metrics_watcher;
    UM_ENSURE(uv_poll_init(&self->loop, watcher, metrics_endpoint_fd(self->metrics)) == 0 &&
              uv_poll_start(watcher, UV_READABLE, on_metrics_readable) == 0);
    return true;
}

static bool open_ports(server *self, um_problem *why) {
    const server_settings *settings = self->settings;
    self->zap = zap_handler_new(&self->loop, &settings->zmq, why);
    if (!self->zap)
        return false;
    router_settings workers = {
        .host = zmq_options_worker_host(&settings->zmq),
        .port = (int)settings->worker_port,
        .frame_bytes_max = WIRE_FRAME_BYTES_MAX,
        .queued_messages_max = WORKER_QUEUED_MESSAGES_MAX,
        .hear = hear_worker,
        .context = self,
        .lock = zap_handler_lock(self->zap, CURVE_WORKER),
        .path = settings->worker_socket,
    };
    self->workers = router_new(&self->loop, &workers, why);
    if (self->workers)
        self->clients = client_port_new(&self->loop, &self->core, settings->zmq.client_host,
                                        (int)settings->zmq_port,
                                        zap_handler_lock(self->zap, CURVE_CLIENT), why);
    if (self->clients)
        self->web = web_new(&self->loop, &self->core, &settings->web, why);
    if (self->web)
        self->redis = redis_sync_new(&self->loop, &self->core, settings->redis_url, why);
    if (self->redis)
        self->sweep = sweeper_new(&self->loop, &self->core, settings->redis_url, why);
    return self->sweep && (settings->monitor.metrics_port == 0 || open_metrics(self, why));
}

static void start_watchers(server *self) {
    static const int stop_signals[UM_COUNT_OF(self->signals)] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < UM_COUNT_OF(self->signals); i++) {
        UM_ENSURE(uv_signal_init(&self->loop, &self->signals[i]) == 0);
        self->signals[i].data = self;
        uv_signal_start(&self->signals[i], on_stop_signal, stop_signals[i]);
    }
    struct sigaction action = {.sa_handler = on_continue, .sa_flags = SA_RESTART};
    UM_ENSURE(sigaction(SIGCONT, &action, NULL) == 0);
    uv_timer_init(&self->loop, &self->wake_up);
    uv_prepare_init(&self->loop, &self->before_sleep);
}

static void close_all(server *self) {
    if (self->metrics)
        uv_close((uv_handle_t *)&self->metrics_watcher, NULL);
    sweeper_destroy(&self->sweep);
    redis_sync_destroy(&self->redis);
    web_close(self->web);
    client_port_destroy(&self->clients);
    router_destroy(&self->workers);
    zap_handler_destroy(&self->zap);
    for (size_t i = 0; i < UM_COUNT_OF(self->signals); i++)
        uv_close((uv_handle_t *)&self->signals[i], NULL);
    uv_close((uv_handle_t *)&self->wake_up, NULL);
    uv_close((uv_handle_t *)&self->before_sleep, NULL);
    uv_run(&self->loop, UV_RUN_DEFAULT);
    metrics_endpoint_destroy(&self->metrics);
    web_destroy(&self->web);
    uv_loop_close(&self->loop);
    gateway_fini(&self->core);
}

// Serves until SIGINT or SIGTERM, then answers what is in flight. False if it could not start.
static bool server_run(const server_settings *settings, um_problem *why) {
    server self = {.settings = settings};
    UM_ENSURE(uv_loop_init(&self.loop) == 0);
    gateway_init(
        &self.core,
        &(gateway_settings){
            .rate_limit = settings->rate_limit,
            .address_storage_bytes =
                settings->rate_limit > 0 ? settings->web.options.address_storage_mb * MEGABYTE : 0,
            .logged = settings->monitor.logged,
            .workers = {send_to_worker, &self},
            .read_clock = read_clock,
        });
    start_watchers(&self);
    bool has_started = open_ports(&self, why);
    if (has_started) {
        log_info("HTTP on %s:%d, ZeroMQ clients on %s:%d, workers on %s:%d", settings->web.host,
                 (int)settings->web.port, settings->zmq.client_host, (int)settings->zmq_port,
                 zmq_options_worker_host(&settings->zmq), (int)settings->worker_port);
        // Last, so that it runs ahead of the HTTP server's hook, which writes its replies.
        uv_prepare_start(&self.before_sleep, before_sleep);
        uv_run(&self.loop, UV_RUN_DEFAULT);
        has_started = !redis_sync_is_refused(self.redis, why);
    }
    close_all(&self);
    return has_started;
}

static bool check_worker_socket(const server_settings *settings, um_problem *why) {
    const char *path = settings->worker_socket;
    if (path && path[0] != '/')
        return um_problem_set(why, "--worker-socket must be an absolute path");
    return !path || !settings->zmq.worker_keys ||
           um_problem_set(why,
                          "--worker-socket asks for no key, so it cannot go with --worker-keys");
}

enum { PORT_MAX = 65535, STOP_NOTICE_MS_MAX = 600000 };

int main(int argc, char **argv) {
    server_settings settings = {
        .web = {.host = "127.0.0.1", .port = DEFAULT_HTTP_PORT, .options = WEB_DEFAULTS},
        .zmq = ZMQ_OPTIONS_DEFAULTS,
        .zmq_port = DEFAULT_ZMQ_PORT,
        .worker_port = WIRE_DEFAULT_PORT,
        .redis_url = STORE_DEFAULT_URL,
        .rate_limit = DEFAULT_RATE_LIMIT,
        .monitor = MONITOR_DEFAULTS,
    };
    const um_option options[] = {
        {"port", "N", "The public HTTP port", .integer = &settings.web.port, .min = 1,
         .max = PORT_MAX},
        {"bind", "ADDRESS", "Where the HTTP port listens", .text = &settings.web.host},
        WEB_OPTIONS(&settings.web.options),
        {"zmq-port", "N", "The ZeroMQ port for clients", .integer = &settings.zmq_port, .min = 1,
         .max = PORT_MAX},
        {"worker-port", "N", "The ZeroMQ port for workers", .integer = &settings.worker_port,
         .min = 1, .max = PORT_MAX},
        {"worker-socket", "PATH", "A Unix socket at which workers may join too",
         .text = &settings.worker_socket},
        ZMQ_OPTIONS(&settings.zmq),
        {"stop-notice-ms", "N",
         "How long to go on serving after a stop signal, with /readyz failing",
         .integer = &settings.stop_notice_ms, .max = STOP_NOTICE_MS_MAX},
        {"redis", "URL", "Where the keys, logouts and bans are kept", .text = &settings.redis_url},
        {"rate-limit", "N", "Requests a second for each player; 0 turns off every rate limit",
         .integer = &settings.rate_limit, .max = RATE_LIMIT_MAX},
        MONITOR_OPTIONS(&settings.monitor),
        {0},
    };
    um_options_parse_or_exit(
        &(um_command_line){"umpire-gateway [OPTIONS]",
                           "Takes clients' requests to the workers that dial in.", options, NULL},
        argc, argv);
    monitor_options_apply_or_exit(&settings.monitor);
    um_problem why;
    if (!zmq_options_check(&settings.zmq, &why) || !check_worker_socket(&settings, &why) ||
        !web_options_check(&settings.web.options, &why)) {
        log_error("%s", why.text);
        return 2;
    }
    process_init();
    if (server_run(&settings, &why))
        return 0;
    log_error("%s", why.text);
    return 1;
}
