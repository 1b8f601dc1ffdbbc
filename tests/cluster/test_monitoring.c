// Metrics, logs and `umpire status --watch` of real processes, and promtool's opinion of them.
#include "fixtures/unruly.h"
#include "metrics/metrics.h"
#include "support/gamer.h"
#include "support/loopback.h"
#include "umpire/base.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define UNRULY (BINARY_DIR "/tests/fixtures_unruly")
#define GET_METRICS "GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n"

static int dial(int port) {
    int fd = loopback_dial(port);
    struct timeval patience = {.tv_sec = WAIT_PATIENCE_MS / 1000};
    assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience), 0);
    return fd;
}

// Sends the text, reads until the server hangs up, and closes the connection.
static um_text exchange(cluster *c, int fd, const char *request) {
    assert_int_equal(send(fd, request, strlen(request), MSG_NOSIGNAL), strlen(request));
    um_buffer response = {0};
    ssize_t size;
    while ((size = read(fd, um_buffer_reserve(&response, BUFSIZ), BUFSIZ)) > 0)
        response.size += (size_t)size;
    close(fd);
    const char *text = cluster_text(c, "%s", um_buffer_string(&response));
    um_buffer_fini(&response);
    assert_int_equal(size, 0);
    return um_text_of(text);
}

static um_text scrape(cluster *c, int port) {
    um_text response = exchange(c, dial(port), GET_METRICS);
    assert_contains(response, "HTTP/1.1 200 OK\r\n");
    const char *body = strstr(response.data, "\r\n\r\n") + 4;
    assert_contains(response, cluster_text(c, "Content-Length: %zu\r\n", strlen(body)));
    return um_text_of(body);
}

typedef struct {
    int gateway, worker;
} metrics_ports;

// Only tower-economy, of the workers, serves metrics.
static metrics_ports start_and_trade(cluster *c) {
    metrics_ports ports = {cluster_free_port(c), cluster_free_port(c)};
    cluster_start(c, (cluster_plan){.content = QUICK_PACK,
                                    .workers = WORDS("stage-validator", "pathfinder"),
                                    .gateway_options = WORDS(
                                        cluster_text(c, "--metrics-port=%d", ports.gateway))});
    cluster_spawn(c, "tower-economy",
                  WORDS(PROGRAM("umpire-tower-economy"), "--redis", c->redis_url, "--gateway",
                        cluster_worker_address(c, 0),
                        cluster_text(c, "--metrics-port=%d", ports.worker)));
    cluster_await_ready(c);
    gamer *ann = gamer_new(c, 0);
    assert_success(gamer_call(ann, HANDLER_GAME_START, "{\"game\":\"defense\"}"));
    assert_success(gamer_call(ann, HANDLER_PURCHASE_TOWER, "{\"type\":1,\"x\":0,\"y\":0}"));
    assert_refused(gamer_call(ann, HANDLER_SELL_TOWER, "{}"), "invalid_payload");
    return ports;
}

static void gateway_and_worker_count_the_same_requests(cluster *c) {
    metrics_ports ports = start_and_trade(c);
    um_text page = scrape(c, ports.gateway);
    assert_contains(page, "\"purchaseTower\",handler_id=\"22\",code=\"ok\"} 1\n");
    assert_contains(page, "\"sellTower\",handler_id=\"24\",code=\"invalid_payload\"} 1\n");
    assert_contains(page, "umpire_gateway_ready 1\n");
    // Asking for the status, as the harness has, is not a request.
    assert_contains(page, "\"unknown\",handler_id=\"\",code=\"ok\"} 0\n");
    page = scrape(c, ports.worker);
    assert_contains(page, "handler=\"purchaseTower\",outcome=\"success\"} 1\n");
    assert_contains(page, "handler=\"sellTower\",outcome=\"refused\"} 1\n");
    assert_contains(page, "umpire_build_info{program=\"umpire-tower-economy\"");
    wait_until(strstr(scrape(c, ports.worker).data, "gateway_up{service=\"tower-economy\"} 1\n"));
    assert_contains(scrape(c, ports.worker), "redis_up{service=\"tower-economy\"} 1\n");
    subprocess_kill(c->redis);
    wait_until(strstr(scrape(c, ports.worker).data, "redis_up{service=\"tower-economy\"} 0\n"));
}

static um_text ask_with_size(cluster *c, int port, int size) {
    int padding = size - (int)strlen("GET /metrics HTTP/1.1\r\nX: \r\n\r\n");
    return exchange(c, dial(port),
                    cluster_text(c, "GET /metrics HTTP/1.1\r\nX: %0*d\r\n\r\n", padding, 0));
}

static void check_endpoint(cluster *c, int port) {
    assert_contains(exchange(c, dial(port), "GET /metricsx HTTP/1.1\r\n\r\n"), "HTTP/1.1 404");
    assert_contains(exchange(c, dial(port), "PUT /metrics HTTP/1.1\r\n\r\n"), "HTTP/1.1 405");
    assert_contains(exchange(c, dial(port), "hello\r\n\r\n"), "HTTP/1.1 400");
    assert_contains(exchange(c, dial(port), "\r\nGET /metrics HTTP/1.1\r\n\r\n"), "HTTP/1.1 200");
    um_text head = exchange(c, dial(port), "HEAD /metrics?a=b HTTP/1.0\r\n\r\n");
    assert_contains(head, "HTTP/1.1 200");
    assert_string_equal(strstr(head.data, "\r\n\r\n"), "\r\n\r\n");
    assert_contains(ask_with_size(c, port, METRICS_REQUEST_BYTES_MAX), "HTTP/1.1 200");
    assert_contains(ask_with_size(c, port, METRICS_REQUEST_BYTES_MAX + 1), "HTTP/1.1 431");

    int idle[METRICS_CONNECTIONS_MAX];
    for (size_t i = 0; i < UM_COUNT_OF(idle); i++)
        idle[i] = dial(port);
    assert_int_equal(write(idle[1], "GET /met", 8), 8);
    scrape(c, port);
    assert_int_equal(exchange(c, idle[0], "").size, 0);
    assert_contains(exchange(c, idle[1], "rics HTTP/1.1\r\n\r\n"), "HTTP/1.1 200");
    for (size_t i = 2; i < UM_COUNT_OF(idle); i++)
        close(idle[i]);
}

static void the_endpoint_outlasts_bad_and_idle_peers(cluster *c) {
    metrics_ports ports = start_and_trade(c);
    check_endpoint(c, ports.gateway);
    check_endpoint(c, ports.worker);
}

static void bad_settings_are_named(cluster *c) {
    const char *taken = cluster_text(c, "--metrics-port=%d", start_and_trade(c).gateway);
    const char *const mistakes[][2] = {
        {"--log-format=xml", "--log-format must be text or json, not 'xml'"},
        {"--log-requests=some", "--log-requests must be none, failed or all, not 'some'"},
        {"--metrics-bind=nowhere", "--metrics-bind must be an IP address, not 'nowhere'"},
        {taken, "Address already in use. Choose another --metrics-port"},
    };
    const char *gateway = cluster_worker_address(c, 0);
    for (size_t i = 0; i < UM_COUNT_OF(mistakes); i++) {
        subprocess *worker = cluster_run(c, WAIT_PATIENCE_MS,
                                         WORDS(PROGRAM("umpire-score"), "--redis", c->redis_url,
                                               "--gateway", gateway, taken, mistakes[i][0]));
        assert_int_not_equal(worker->status, 0);
        assert_contains(subprocess_errors(worker), mistakes[i][1]);
    }
}

static void promtool_accepts_the_metrics_and_the_alerts(cluster *c) {
    if (cluster_run(c, WAIT_PATIENCE_MS, WORDS("sh", "-c", "command -v promtool"))->status != 0) {
        print_message("needs promtool: deploy/install metrics\n");
        skip();
    }
    metrics_ports ports = start_and_trade(c);
    cluster_write_file(c, "gateway.txt", scrape(c, ports.gateway).data);
    cluster_write_file(c, "worker.txt", scrape(c, ports.worker).data);
    // The last command fails on a metric that an alert names and that neither program has.
    const char *script =
        "promtool check metrics <gateway.txt; promtool check metrics <worker.txt\n"
        "promtool check config \"$0/deploy/prometheus/prometheus.yaml\"\n"
        "promtool test rules \"$0/tests/fixtures/alerts-test.yaml\"\n"
        "names=$(grep -o 'umpire_[a-z_]*' \"$0/deploy/prometheus/alerts.yaml\")\n"
        "for name in $names; do\n"
        "  grep -q \"^$name[{ ]\" gateway.txt worker.txt || { echo \"no $name\" >&2; exit 1; }\n"
        "done";
    cluster_must_run(c, 4 * WAIT_PATIENCE_MS, WORDS("sh", "-ec", script, SOURCE_DIR));
}

// The first line of JSON that has both texts, or NULL. Redis's own lines are not JSON.
static const um_value *find_line(cluster *c, um_text log, const char *one, const char *other) {
    for (const char *line = log.data, *end; (end = strchr(line, '\n')); line = end + 1) {
        size_t size = (size_t)(end - line);
        if (memmem(line, size, one, strlen(one)) && memmem(line, size, other, strlen(other)))
            return cluster_parse(c, (um_text){line, size});
    }
    return NULL;
}

// A process may log a request after its reply has left.
static const um_value *await_line(cluster *c, const subprocess *up, const char *one,
                                  const char *other) {
    const um_value *line;
    wait_until((line = find_line(c, subprocess_errors(up), one, other)) != NULL);
    return line;
}

static void one_id_follows_a_request_through_its_question(cluster *c) {
    subprocess *up =
        cluster_up(c, WORDS("--content", QUICK_PACK, "--log-format=json", "--log-requests=all"));
    gamer *ann = gamer_new(c, 0);
    assert_success(gamer_call_request(
        ann, "{\"handlerId\":%d,\"requestId\":\"a\\\"b\",\"payload\":{\"game\":\"defense\"}}",
        HANDLER_GAME_START));
    const um_value *answered = await_line(c, up, "\"answered\"", "\"gameStart\"");
    assert_matches(answered,
                   "{\"program\":\"umpire-gateway\",\"code\":\"ok\",\"requestId\":\"a\\\"b\","
                   "\"player\":\"%s\"}",
                   ann->uuid);
    const char *id =
        cluster_text(c, "\"request\":\"%.*s\"", UM_PRINT(um_string(um_get(answered, "request"))));
    assert_matches(await_line(c, up, id, "\"asked\""), "{\"program\":\"umpire-stage-validator\"}");
    assert_matches(await_line(c, up, id, "umpire-pathfinder"), "{\"outcome\":\"success\"}");
    assert_matches(await_line(c, up, id, "\"gameStart\",\"outcome\":\"success\""),
                   "{\"player\":\"%s\"}", ann->uuid);
    assert_null(strstr(subprocess_errors(up).data, ann->token));
}

static subprocess *watch(cluster *c) {
    return cluster_spawn(c, "watch",
                         WORDS(PROGRAM("umpire"), "status", "--watch", "--interval-ms=100",
                               cluster_zmq_option(c, 0)));
}

static bool has_row(const subprocess *watcher, const char *service, const char *verdict) {
    const char *row = subprocess_output(watcher).data;
    for (; (row = strstr(row, service)); row++) {
        if (memmem(row, strcspn(row, "\n"), verdict, strlen(verdict)))
            return true;
    }
    return false;
}

static bool dawdle(gamer *player) {
    gamer_call(player, UNRULY_DAWDLE, "{\"ms\":200}");
    return true;
}

static void watch_names_the_service_that_needs_workers(cluster *c) {
    cluster_start(c, (cluster_plan){.content = QUICK_PACK, .workers = WORDS("boards")});
    cluster_spawn(
        c, "unruly",
        WORDS(UNRULY, "--redis", c->redis_url, "--gateway", cluster_worker_address(c, 0)));
    cluster_await_ready(c);
    subprocess *watcher = watch(c);
    gamer *ann = gamer_new(c, 0);
    wait_until(dawdle(ann) && has_row(watcher, "unruly", "NEEDS MORE WORKERS"));
    assert_true(has_row(watcher, "boards", "idle"));
    assert_false(has_row(watcher, "boards", "NEEDS"));

    subprocess_kill(c->gateways[0].process);
    subprocess_start(c->gateways[0].process);
    wait_until(strstr(subprocess_output(watcher).data, "a new gateway answers"));
    subprocess_kill(watcher);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(gateway_and_worker_count_the_same_requests),
        cluster_test(the_endpoint_outlasts_bad_and_idle_peers),
        cluster_test(bad_settings_are_named),
        cluster_test(promtool_accepts_the_metrics_and_the_alerts),
        cluster_test(one_id_follows_a_request_through_its_question),
        cluster_test(watch_names_the_service_that_needs_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
