// A storm of `busy` is slowed, and every request in it is still answered once.
#include "base/process.h"
#include "proto/handlers.h"
#include "support/bank.h"
#include "support/check.h"
#include "support/fake_gateway.h"
#include "support/fake_store.h"

#include <stdio.h>
#include <stdlib.h>

enum { PLAYER = 1, PLAYER_ROOM = 256, PROMPT = 2000, HELD = 65536, HOLD_MS = 500 };

typedef struct {
    fake_clock clock;
    fake_store store;
    fake_gateway *front;
    fake_peer *client;
    fake_worker *worker;
} scene;

static void send_numbered(scene *self, int count) {
    for (int i = 0; i < count; i++) {
        char id[16];
        snprintf(id, sizeof id, "%d", i);
        fake_peer_send(self->client, PLAYER, BANK_ADD, id, "{}");
    }
}

static int take_refusals(scene *self) {
    int count = 0;
    for (const um_value *reply; (reply = fake_peer_reply(self->client)); count++) {
        assert_refused(reply, "busy");
        assert_non_null(um_get(reply, "player"));
        assert_matches(reply, "{\"requestId\":\"%d\"}", count);
        um_arena_clear(self->front->memory);
    }
    return count;
}

static int refusals_after(scene *self, int64_t ms) {
    fake_clock_advance(&self->clock, ms);
    gateway_work(&self->front->core);
    return take_refusals(self);
}

// The player's queue is full, and every prompt refusal has been spent.
static int start_storm(void **state) {
    scene *self = *state = um_memory_new(1, sizeof *self);
    self->clock = FAKE_CLOCK_START;
    fake_store_init(&self->store, &self->clock);
    self->front = fake_gateway_new(&self->clock, 1);
    self->client = fake_peer_new(self->front);
    self->worker = fake_worker_new(&bank_service, &self->store.interface, &self->clock, 1);
    fake_link_new(self->front, self->worker);
    send_numbered(self, PLAYER_ROOM);
    send_numbered(self, PROMPT);
    assert_int_equal(take_refusals(self), PROMPT);
    return 0;
}

static int end_storm(void **state) {
    scene *self = *state;
    fake_gateway_destroy(&self->front);
    fake_worker_destroy(&self->worker);
    fake_store_fini(&self->store);
    free(self);
    return 0;
}

static void further_refusals_come_late_and_in_order(void **state) {
    send_numbered(*state, 3);
    assert_int_equal(refusals_after(*state, HOLD_MS - 1), 0);
    assert_int_equal(refusals_after(*state, 1), 3);
    send_numbered(*state, 1);
    assert_int_equal(take_refusals(*state), 1);
}

static void a_wave_of_refusals_is_spread_out(void **state) {
    send_numbered(*state, 1000);
    assert_int_equal(refusals_after(*state, HOLD_MS), 100);
    scene *self = *state;
    fake_clock_advance(&self->clock, 9);
    gateway_work(&self->front->core);
    assert_int_equal(self->client->replies.count, 900);
}

static void a_full_backoff_refuses_at_once(void **state) {
    send_numbered(*state, HELD);
    assert_int_equal(take_refusals(*state), 0);
    send_numbered(*state, 1);
    assert_int_equal(take_refusals(*state), 1);
}

static void other_answers_are_not_held(void **state) {
    scene *self = *state;
    fake_peer_send(self->client, PLAYER, HANDLER_PING, NULL, "{}");
    assert_success(fake_peer_reply(self->client));
}

static void a_stopping_gateway_holds_nothing(void **state) {
    scene *self = *state;
    send_numbered(self, 2);
    self->front->core.is_stopping = true;
    assert_int_equal(refusals_after(self, 0), 2);
}

#define storm_test(test) cmocka_unit_test_setup_teardown(test, start_storm, end_storm)

int main(void) {
    process_init();
    const struct CMUnitTest tests[] = {
        storm_test(further_refusals_come_late_and_in_order),
        storm_test(a_wave_of_refusals_is_spread_out),
        storm_test(a_full_backoff_refuses_at_once),
        storm_test(other_answers_are_not_held),
        storm_test(a_stopping_gateway_holds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
