// `umpire host` in a real cluster, with a child that uses no SDK.
#include "fixtures/puppet.h"
#include "proto/limits.h"
#include "support/gamer.h"
#include "support/outsider.h"
#include "umpire/codes.h"

#include <signal.h>

enum { MATES = 6 };
// Only a test of a hang needs the usual wait for a result, which a busy machine may use up.
enum { USUAL_MS = 500, PATIENT_MS = 5000 };

#define HANG "{\"act\":\"hang\"}"
#define CRASH "{\"act\":\"crash\"}"
#define COUNT_ONCE                                                            \
    "{\"say\":\"\\\"reply\\\":{},\\\"effects\\\":[{\\\"do\\\":\\\"grant\\\"," \
    "\\\"currency\\\":\\\"gems\\\",\\\"amount\\\":1,\\\"reason\\\":\\\"test\\\"}]\"}"
// Asks its own question handler, with a payload that has that one say this.
#define ASKING(answer) \
    "{\"until\":%d,\"say\":\"\\\"ask\\\":{\\\"handler\\\":1003,\\\"payload\\\":" answer "}\"}"

static const char *const *host_command(cluster *c, int call_timeout_ms, const char *const *child) {
    return cluster_join(c,
                        WORDS(PROGRAM("umpire"), "host", "--redis", c->redis_url, "--gateway",
                              cluster_worker_address(c, 0),
                              cluster_text(c, "--call-timeout-ms=%d", call_timeout_ms), "--"),
                        child);
}

static subprocess *start(cluster *c, int call_timeout_ms) {
    cluster_start(c, (cluster_plan){.workers = WORDS("wallet")});
    subprocess *host = cluster_spawn(
        c, "puppet", host_command(c, call_timeout_ms, WORDS(PUPPET_PROGRAM, "hello")));
    cluster_await_ready(c);
    return host;
}

static pid_t child_pid(gamer *player) {
    return (pid_t)gamer_int(gamer_call(player, PUPPET_READ, "{}"), "pid");
}

// On a busy machine a deadline may pass, and a client then sends the same request again.
static const um_value *final_reply(gamer *player, const char *payload) {
    const um_value *reply;
    while (code_is_retryable(um_string(um_get(reply = gamer_receive(player), "code"))))
        gamer_send(player, "a", PUPPET_CHANGE, "%s", payload);
    return reply;
}

static void a_hang_and_a_crash_fail_alone_and_the_rest_are_paid_once(cluster *c) {
    start(c, USUAL_MS);
    gamer *hanger = gamer_new(c, 0), *crasher = gamer_new(c, 0), *mates[MATES];
    for (size_t i = 0; i < MATES; i++)
        mates[i] = gamer_new(c, 0);
    gamer_send(hanger, "a", PUPPET_CHANGE, HANG);
    for (size_t i = 0; i < MATES; i++) {
        gamer_send(mates[i], "a", PUPPET_CHANGE, COUNT_ONCE);
        if (i == MATES / 2)
            gamer_send(crasher, "a", PUPPET_CHANGE, CRASH);
    }
    assert_refused(final_reply(hanger, HANG), "internal_error");
    assert_refused(final_reply(crasher, CRASH), "internal_error");
    for (size_t i = 0; i < MATES; i++) {
        assert_success(final_reply(mates[i], COUNT_ONCE));
        assert_matches(gamer_call(mates[i], PUPPET_READ, "{}"),
                       "{\"call\":{\"balances\":{\"gems\":1}}}");
    }
}

static void questions_are_answered_in_order_up_to_the_limit(cluster *c) {
    start(c, PATIENT_MS);
    gamer *player = gamer_new(c, 0);
    const um_value *reply =
        gamer_call(player, PUPPET_CHANGE, ASKING("{\\\"n\\\":7}"), LIMIT_QUESTIONS_PER_REQUEST);
    const um_value *answers = um_get(um_get(reply, "call"), "answers");
    assert_int_equal(um_count(answers), LIMIT_QUESTIONS_PER_REQUEST);
    assert_matches(um_at(answers, 0), "{\"call\":{\"handler\":1003,\"payload\":{\"n\":7}}}");
    assert_refused(gamer_call(player, PUPPET_CHANGE, ASKING("{}"), LIMIT_QUESTIONS_PER_REQUEST + 1),
                   "internal_error");
}

static void printing_is_logged_and_the_child_ends_with_its_host(cluster *c) {
    subprocess *host = start(c, PATIENT_MS);
    const um_value *reply = gamer_call(gamer_new(c, 0), PUPPET_READ, "{\"act\":\"print\"}");
    assert_success(reply);
    assert_int_equal(subprocess_stop(host), 0);
    um_text log = subprocess_errors(host);
    assert_contains(log, "info: child: {\"id\":1,\"reply\":{}} on stdout\n");
    assert_contains(log, cluster_text(c, "child: %0480d\n", 0));
    assert_contains(log, cluster_text(c, "child: %040d\n", 0));
    assert_contains(log, "warning: child: on \\x1b stderr\n");
    assert_int_equal(kill((pid_t)gamer_int(reply, "pid"), 0), -1);
}

static void a_replacement_with_other_handlers_ends_the_host(cluster *c) {
    subprocess *host = start(c, PATIENT_MS);
    gamer *player = gamer_new(c, 0);
    pid_t first = child_pid(player);
    cluster_write_file(
        c, "hello",
        "{\"protocol\":1,\"service\":\"puppet\",\"handlers\":[{\"id\":1000,\"name\":\"x\"}]}\n");
    assert_int_equal(kill(first, SIGKILL), 0);
    gamer_send(player, "a", PUPPET_CHANGE, "{}");
    assert_int_equal(subprocess_wait(host, WAIT_PATIENCE_MS), 1);
    assert_contains(subprocess_errors(host), "declares other handlers");
}

// Its source is the page's one Python example.
static void the_manuals_child_works(cluster *c) {
    outsider_needs(c, "python3");
    um_text source = cluster_must_run(
        c, WAIT_PATIENCE_MS,
        WORDS("sed", "-n", "/^```python/,/^```$/{//!p}", (SOURCE_DIR "/docs/reference/host.md")));
    cluster_start(c, (cluster_plan){.workers = WORDS("wallet")});
    const char *path = cluster_write_file(c, "counter.py", source.data);
    cluster_spawn(c, "counter", host_command(c, PATIENT_MS, WORDS("python3", path)));
    cluster_await_ready(c);
    gamer *player = gamer_new(c, 0);
    for (int total = 1; total <= 2; total++)
        assert_matches(gamer_call(player, 1000, "{}"), "{\"total\":%d}", total);
}

static void check_refuses(cluster *c, const char *const *child, int status, const char *reason) {
    cluster_must_fail(c, host_command(c, PATIENT_MS, child), status, reason);
}

static void a_child_that_cannot_serve_is_refused_with_the_reason(cluster *c) {
    cluster_start_redis(c);
    cluster_reserve_gateway(c);
    check_refuses(c, NULL, 2, "name the program to run");
    check_refuses(c, WORDS("./absent"), 1, "cannot start ./absent: No such file");
    check_refuses(c, WORDS("sh", "-c", "exit 3"), 1, "wrote no hello to descriptor 4");
    check_refuses(c, WORDS("sh", "-c", "printf 'last words' >&2"), 1, "child: last words");
    check_refuses(c, WORDS("sh", "-c", "echo '{}' >&4"), 1, "'protocol' must be 1");
    cluster_write_file(c, "twice",
                       "{\"protocol\":1,\"service\":\"s\",\"handlers\":["
                       "{\"id\":1000,\"name\":\"a\"},{\"id\":1000,\"name\":\"b\"}]}\n");
    check_refuses(c, WORDS(PUPPET_PROGRAM, "twice"), 1, "a and b share an id");
}

static void a_node_child_gets_a_small_young_heap_ahead_of_its_own_options(cluster *c) {
    cluster_start_redis(c);
    cluster_reserve_gateway(c);
    const char *const *host = host_command(c, PATIENT_MS, WORDS("printenv", "NODE_OPTIONS"));
    cluster_must_fail(c, cluster_join(c, WORDS("env", "NODE_OPTIONS=--own"), host), 1,
                      "child: --max-semi-space-size=2 --own\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(a_hang_and_a_crash_fail_alone_and_the_rest_are_paid_once),
        cluster_test(questions_are_answered_in_order_up_to_the_limit),
        cluster_test(printing_is_logged_and_the_child_ends_with_its_host),
        cluster_test(a_replacement_with_other_handlers_ends_the_host),
        cluster_test(the_manuals_child_works),
        cluster_test(a_child_that_cannot_serve_is_refused_with_the_reason),
        cluster_test(a_node_child_gets_a_small_young_heap_ahead_of_its_own_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
