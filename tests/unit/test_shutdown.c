// A stopping gateway's steps, on a fake clock, with a public port that stands in for the real one.
#include "base/process.h"
#include "services/gateway/shutdown.h"
#include "support/bank.h"
#include "support/check.h"
#include "support/edges.h"
#include "support/fake_gateway.h"
#include "support/fake_store.h"

struct web_port {
    bool is_slow, is_dismissed;
};

bool web_has_unfetched(const web_port *self) {
    return self->is_slow;
}

bool web_has_connections(const web_port *self) {
    return self->is_slow;
}

void web_dismiss(web_port *self) {
    self->is_dismissed = true;
}

typedef struct {
    fake_clock clock;
    fake_gateway *gateway;
    web_port web;
    shutdown_state shutdown_state;
} scene;

static shutdown_step step_after(scene *self, int64_t ms) {
    fake_gateway_run_for(self->gateway, ms);
    shutdown_work(&self->shutdown_state, &self->gateway->core, &self->web);
    return self->shutdown_state.step;
}

static void slow_clients_hold_each_step_only_for_its_time(void **state) {
    (void)state;
    scene test = {.clock = FAKE_CLOCK_START, .web.is_slow = true};
    test.gateway = fake_gateway_new(&test.clock, 1);
    shutdown_begin(&test.shutdown_state, &test.gateway->core, 1000);
    assert_int_equal(step_after(&test, 999), SHUTDOWN_NOTICE);
    assert_false(test.gateway->core.is_stopping);
    assert_int_equal(step_after(&test, 1), SHUTDOWN_DELIVERING);
    assert_true(test.gateway->core.is_stopping);
    assert_int_equal(step_after(&test, 499), SHUTDOWN_DELIVERING);
    assert_false(test.web.is_dismissed);
    assert_int_equal(step_after(&test, 1), SHUTDOWN_CLOSING);
    assert_true(test.web.is_dismissed);
    assert_int_equal(step_after(&test, 499), SHUTDOWN_CLOSING);
    assert_int_equal(step_after(&test, 1), SHUTDOWN_OVER);
    fake_gateway_destroy(&test.gateway);
}

static void an_idle_gateway_with_no_notice_goes_at_once(void **state) {
    (void)state;
    scene test = {.clock = FAKE_CLOCK_START};
    test.gateway = fake_gateway_new(&test.clock, 1);
    assert_int_equal(step_after(&test, 1), SHUTDOWN_NOT_BEGUN);
    shutdown_begin(&test.shutdown_state, &test.gateway->core, 0);
    assert_int_equal(step_after(&test, 0), SHUTDOWN_OVER);
    fake_gateway_destroy(&test.gateway);
}

static void refusals_that_the_backoff_holds_leave_before_the_gateway_does(void **state) {
    (void)state;
    scene test = {.clock = FAKE_CLOCK_START};
    test.gateway = fake_gateway_new(&test.clock, 1);
    fake_peer *client = fake_peer_new(test.gateway);
    verdict busy = verdict_failure("busy", "Full");
    for (int i = 0; i <= BACKOFF_PROMPT_PER_SECOND; i++)
        reply_send_or_hold(&test.gateway->core, &(reply_address){.peer_id = client->peer.id}, NULL,
                           &busy);
    assert_int_equal(client->replies.count, BACKOFF_PROMPT_PER_SECOND);
    shutdown_begin(&test.shutdown_state, &test.gateway->core, 0);
    assert_int_equal(step_after(&test, 0), SHUTDOWN_OVER);
    assert_int_equal(client->replies.count, BACKOFF_PROMPT_PER_SECOND + 1);
    fake_gateway_destroy(&test.gateway);
}

static void a_broadcast_under_way_reaches_everyone_first(void **state) {
    (void)state;
    scene test = {.clock = FAKE_CLOCK_START};
    test.gateway = fake_gateway_new(&test.clock, 1);
    gateway *core = &test.gateway->core;
    fake_peer *last = NULL;
    for (int i = 0; i < 4 * BROADCAST_SLICE_UNITS; i++) {
        last = fake_peer_new(test.gateway);
        peers_identify(&core->peer_table, &last->peer, &(token_claims){.player = fake_player(1)},
                       0);
    }
    peers_broadcast(&core->peer_table,
                    &(gateway_push){.event = um_text_of("news"), .data = um_text_of("\x01")}, NULL);
    shutdown_begin(&test.shutdown_state, core, 0);
    while (step_after(&test, 0) != SHUTDOWN_OVER)
        assert_false(test.web.is_dismissed);
    assert_int_equal(last->pushes.count, 1);
    fake_gateway_destroy(&test.gateway);
}

// The worker holds the request for that long, and keeps up its heartbeats.
static bool ms_that_a_result_takes(const void *unused, int64_t ms) {
    (void)unused;
    fake_clock clock = FAKE_CLOCK_START;
    fake_store players;
    fake_store_init(&players, &clock);
    fake_gateway *front = fake_gateway_new(&clock, 1);
    fake_worker *worker = fake_worker_new(&bank_service, &players.interface, &clock, 0);
    fake_link *bank = fake_link_new(front, worker);
    fake_peer *client = fake_peer_new(front);
    fake_peer_send(client, 1, BANK_ADD, NULL, "{\"amount\":1}");
    gateway_work(&front->core);

    web_port web = {0};
    shutdown_state leaving = {0};
    shutdown_begin(&leaving, &front->core, 0);
    shutdown_work(&leaving, &front->core, &web);
    for (; ms > 0; ms--) {
        fake_clock_advance(&clock, 1);
        fake_link_send(bank, fake_worker_heartbeat(worker));
        gateway_work(&front->core);
        shutdown_work(&leaving, &front->core, &web);
    }
    bool has_waited = leaving.step != SHUTDOWN_OVER;
    if (has_waited) {
        fake_gateway_run(front);
        assert_success(fake_peer_reply(client));
        shutdown_work(&leaving, &front->core, &web);
        assert_int_equal(leaving.step, SHUTDOWN_OVER);
    }
    fake_gateway_destroy(&front);
    fake_worker_destroy(&worker);
    fake_store_fini(&players);
    return has_waited;
}

int main(void) {
    process_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slow_clients_hold_each_step_only_for_its_time),
        cmocka_unit_test(a_broadcast_under_way_reaches_everyone_first),
        cmocka_unit_test(an_idle_gateway_with_no_notice_goes_at_once),
        cmocka_unit_test(refusals_that_the_backoff_holds_leave_before_the_gateway_does),
    };
    const limit_edge edges[] = {
        {"ms that a result takes", ms_that_a_result_takes, NULL, 2999, 3000}};
    return edges_run(edges, UM_COUNT_OF(edges)) + cmocka_run_group_tests(tests, NULL, NULL);
}
