// Each limit on an address, just under and just over, on a clock that stands still until moved.
#include "base/process.h"
#include "services/gateway/core/gateway.h"
#include "settings/networks.h"
#include "support/bank.h"
#include "support/check.h"
#include "support/fake_gateway.h"
#include "support/fake_store.h"

enum { RATE_LIMIT = 200, UNITS = 2000, BURST = 4000, GUESTS = 50, GUEST_BURST = 1000 };

typedef struct {
    fake_clock clock;
    fake_store store;
    fake_gateway *front;
    fake_worker *worker;
    fake_link *bank;
    fake_peer *client;
    address_book *book;
    client_address *school, *home;
} scene;

static struct in6_addr ip(const char *text) {
    network_range range;
    assert_true(network_parse(um_text_of(text), &range));
    return range.start;
}

static client_address *hold(scene *self, const char *text) {
    struct in6_addr address = ip(text);
    return addresses_hold(self->book, &address, HOLD_CONNECTION);
}

static int set_up(void **state) {
    scene *self = *state = test_calloc(1, sizeof *self);
    self->clock = FAKE_CLOCK_START;
    fake_store_init(&self->store, &self->clock);
    self->front = fake_gateway_new(&self->clock, 1);
    self->client = fake_peer_new(self->front);
    self->worker = fake_worker_new(&bank_service, &self->store.interface, &self->clock, 0);
    self->bank = fake_link_new(self->front, self->worker);
    self->book = &self->front->core.addresses;
    addresses_fini(self->book);
    addresses_init(self->book, RATE_LIMIT, &self->front->core.now);
    self->school = hold(self, "192.0.2.1");
    self->home = hold(self, "192.0.2.2");
    return 0;
}

static int tear_down(void **state) {
    scene *self = *state;
    fake_gateway_destroy(&self->front);
    fake_worker_destroy(&self->worker);
    fake_store_fini(&self->store);
    test_free(self);
    return 0;
}

// How many messages of this size are served before one is refused.
static int count_served(scene *self, client_address *sender, size_t bytes) {
    int count = 0;
    while (addresses_begin_message(self->book, sender, bytes) && !self->book->in_hand.refusal)
        count++;
    addresses_end_message(self->book);
    return count;
}

static int count_guests(scene *self, client_address *sender) {
    int count = 0;
    assert_true(addresses_begin_message(self->book, sender, 0));
    while (addresses_take_guest(self->book))
        count++;
    addresses_end_message(self->book);
    return count;
}

static void an_address_has_a_burst_and_then_a_rate_of_its_own(void **state) {
    scene *self = *state;
    assert_int_equal(count_served(self, self->school, ADDRESS_UNIT_BYTES_IN - 1), BURST);
    assert_int_equal(count_served(self, self->home, ADDRESS_UNIT_BYTES_IN), BURST / 2);
    fake_gateway_run_for(self->front, 1000);
    assert_int_equal(count_served(self, self->school, 0), UNITS);
}

static void an_address_that_is_refused_as_much_again_is_not_heard(void **state) {
    scene *self = *state;
    for (int i = 0; i < 2 * BURST; i++)
        assert_true(addresses_begin_message(self->book, self->school, 0));
    assert_false(addresses_begin_message(self->book, self->school, 0));
    assert_false(address_is_flooding(self->home));
    fake_gateway_run_for(self->front, 1);
    assert_false(address_is_flooding(self->school));
}

static void the_dearest_reply_silences_an_address_for_a_second(void **state) {
    scene *self = *state;
    address_charge(self->school, INT32_MAX);
    fake_gateway_run_for(self->front, 1000);
    assert_int_equal(count_served(self, self->school, 0), 0);
    fake_gateway_run_for(self->front, 1);
    assert_int_equal(count_served(self, self->school, 0), UNITS / 1000);
}

static void new_guests_have_a_burst_and_then_a_rate(void **state) {
    scene *self = *state;
    assert_int_equal(count_guests(self, self->school), GUEST_BURST);
    fake_gateway_run_for(self->front, 1000);
    assert_int_equal(count_guests(self, self->school), GUESTS);
    assert_int_equal(count_guests(self, self->home), GUEST_BURST);
}

static int count_guesses(scene *self, client_address *sender) {
    int count = 0;
    assert_true(addresses_begin_message(self->book, sender, 0));
    for (; count < BURST && addresses_may_guess(self->book); count++)
        addresses_count_wrong_guess(self->book);
    addresses_end_message(self->book);
    return count;
}

static void wrong_console_keys_have_a_burst_and_then_a_rate(void **state) {
    scene *self = *state;
    assert_int_equal(count_guesses(self, self->school), 10);
    fake_gateway_run_for(self->front, 1000);
    assert_int_equal(count_guesses(self, self->school), 1);
    assert_int_equal(count_guesses(self, self->home), 10);
}

static void an_exempt_message_costs_nothing(void **state) {
    scene *self = *state;
    assert_true(addresses_begin_message(self->book, self->school, 100000));
    addresses_exempt(self->book);
    assert_true(addresses_end_message(self->book));
    assert_int_equal(count_served(self, self->school, 0), BURST);
}

static void an_ipv6_network_is_one_address(void **state) {
    scene *self = *state;
    assert_ptr_equal(hold(self, "2001:db8::1"), hold(self, "2001:db8::ffff:ffff:ffff:ffff"));
    assert_ptr_not_equal(hold(self, "2001:db8::1"), hold(self, "2001:db8:0:1::1"));
    assert_ptr_equal(hold(self, "::ffff:192.0.2.1"), self->school);
}

static void only_so_many_idle_addresses_are_remembered_and_not_for_long(void **state) {
    scene *self = *state;
    struct in6_addr next = ip("2001:db8::");
    for (uint32_t i = 1; i <= ADDRESSES_IDLE_MAX + 1; i++) {
        memcpy(&next.s6_addr[4], &i, sizeof i);
        address_release(&(client_address *){addresses_hold(self->book, &next, HOLD_SESSION)},
                        HOLD_SESSION);
        assert_int_equal(self->book->by_network.count,
                         2 + (i < ADDRESSES_IDLE_MAX ? i : ADDRESSES_IDLE_MAX));
    }
    fake_gateway_run_for(self->front, 21000);
    assert_int_equal(self->book->by_network.count, 2);
}

static void send_from(scene *self, client_address *sender, int player, const char *id) {
    self->book->in_hand = (address_message){.sender = sender};
    fake_peer_send(self->client, (uint8_t)player, BANK_ADD, id, "{\"amount\":1}");
    addresses_end_message(self->book);
}

// The worker takes one request at a time, as a slow one does.
static void serve_one(scene *self) {
    service *bank = registry_find_route(&self->front->core.dispatch.registry, BANK_ADD)->service;
    UM_CONTAINER_OF(bank->workers.next, registry_worker, in_service)->credit = 1;
    gateway_work(&self->front->core);
    assert_true(fake_link_step(self->bank));
}

static void a_flood_delays_another_address_by_only_a_few_requests(void **state) {
    scene *self = *state;
    service *bank = registry_find_route(&self->front->core.dispatch.registry, BANK_ADD)->service;
    UM_CONTAINER_OF(bank->workers.next, registry_worker, in_service)->credit = 1;
    for (int player = 1; player <= 200; player++)
        send_from(self, self->school, player, "flood");
    send_from(self, self->home, 0, "other");
    for (int i = 0; i < SHARE_IN_FRONT_MAX; i++) {
        serve_one(self);
        assert_matches(fake_peer_reply(self->client), "{\"requestId\":\"flood\"}");
    }
    while (self->store.writes <= SHARE_IN_FRONT_MAX)
        serve_one(self);
    assert_matches(fake_peer_reply(self->client), "{\"requestId\":\"other\"}");
    fake_gateway_run(self->front);
    assert_int_equal(self->store.writes, 201);
}

static void only_the_address_whose_requests_wait_too_long_is_busy(void **state) {
    scene *self = *state;
    for (int player = 1; player <= SHARE_IN_FRONT_MAX + 1; player++)
        send_from(self, self->school, player, NULL);
    self->bank->is_frozen = true;
    fake_gateway_run_for(self->front, 1000);
    send_from(self, self->school, 100, NULL);
    assert_null(fake_peer_reply(self->client));
    fake_gateway_run_for(self->front, 1);
    send_from(self, self->school, 101, NULL);
    assert_refused(fake_peer_reply(self->client), "busy");
    send_from(self, self->home, 102, NULL);
    assert_null(fake_peer_reply(self->client));
}

static void an_address_may_fill_only_its_share_of_a_service(void **state) {
    scene *self = *state;
    for (int i = 0; i < SHARE_REQUESTS_MAX; i++)
        send_from(self, self->school, i % 100, NULL);
    send_from(self, self->home, 101, NULL);
    assert_null(fake_peer_reply(self->client));
    send_from(self, self->school, 102, NULL);
    assert_refused(fake_peer_reply(self->client), "busy");
}

static void send_payload_from(scene *self, client_address *sender, int player, int bytes) {
    // What msgpack needs for {"p": ...} around a long string.
    enum { WRAPPING_BYTES = 8 };
    um_buffer json = {0};
    um_buffer_printf(&json, "{\"p\":\"%*s\"}", bytes - WRAPPING_BYTES, "");
    self->book->in_hand = (address_message){.sender = sender};
    fake_peer_send(self->client, (uint8_t)player, BANK_BALANCE, NULL, um_buffer_string(&json));
    addresses_end_message(self->book);
    um_buffer_fini(&json);
}

static void an_address_may_have_16_mib_of_payloads_at_a_service(void **state) {
    scene *self = *state;
    enum { PAYLOAD_BYTES = 128 * 1024 };
    for (int player = 1; player < 128; player++)
        send_payload_from(self, self->school, player, PAYLOAD_BYTES);
    assert_null(fake_peer_reply(self->client));
    send_payload_from(self, self->school, 128, PAYLOAD_BYTES + 1);
    assert_refused(fake_peer_reply(self->client), "busy");
    send_payload_from(self, self->school, 128, PAYLOAD_BYTES);
    send_payload_from(self, self->home, 129, PAYLOAD_BYTES);
    assert_null(fake_peer_reply(self->client));
}

static void a_push_reaches_only_a_players_newest_connections(void **state) {
    scene *self = *state;
    fake_peer *peers[33];
    for (size_t i = 0; i < UM_COUNT_OF(peers); i++) {
        peers[i] = fake_peer_new(self->front);
        peers_identify(&self->front->core.peer_table, &peers[i]->peer,
                       &(token_claims){.player = fake_player(0)}, 0);
    }
    send_from(self, self->school, 0, NULL);
    fake_gateway_run(self->front);
    for (size_t i = 0; i < UM_COUNT_OF(peers); i++)
        assert_int_equal(fake_peer_push(peers[i]) != NULL, i > 0);
}

static void the_client_is_the_rightmost_forwarded_address_that_is_not_trusted(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"192.0.2.9", "198.51.100.1", "192.0.2.9"},
        {"10.0.0.1", "", "10.0.0.1"},
        {"10.0.0.1", "203.0.113.5, 198.51.100.1", "198.51.100.1"},
        {"10.0.0.1", "203.0.113.5,198.51.100.1 , 10.127.0.2", "198.51.100.1"},
        {"10.0.0.1", "198.51.100.1, 10.128.0.2", "10.128.0.2"},
        {"10.0.0.1", "198.51.100.1, unknown, 10.0.0.2", "10.0.0.2"},
        {"::1", "198.51.100.1:4711", "198.51.100.1"},
        {"::1", "[2001:db8::1]:4711", "2001:db8::1"},
        {"::1", "2001:db8::1,", "2001:db8::1"},
    };
    network_list proxies = {.count = 2};
    assert_true(network_parse(um_text_of("10.0.0.0/9"), &proxies.ranges[0]));
    assert_true(network_parse(um_text_of("::1"), &proxies.ranges[1]));
    for (size_t i = 0; i < UM_COUNT_OF(cases); i++) {
        struct in6_addr found = network_find_client(&proxies, ip(cases[i][0]), cases[i][1]);
        struct in6_addr expected = ip(cases[i][2]);
        assert_memory_equal(&found, &expected, sizeof found);
    }
    static const char *const bad[] = {"", "proxy", "10.0.0.0/", "10.0.0.0/33", "::/129", "::/-1"};
    for (size_t i = 0; i < UM_COUNT_OF(bad); i++)
        assert_false(network_parse(um_text_of(bad[i]), proxies.ranges));
}

#define scene_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    process_init();
    const struct CMUnitTest tests[] = {
        scene_test(an_address_has_a_burst_and_then_a_rate_of_its_own),
        scene_test(an_address_that_is_refused_as_much_again_is_not_heard),
        scene_test(the_dearest_reply_silences_an_address_for_a_second),
        scene_test(new_guests_have_a_burst_and_then_a_rate),
        scene_test(wrong_console_keys_have_a_burst_and_then_a_rate),
        scene_test(an_exempt_message_costs_nothing),
        scene_test(an_ipv6_network_is_one_address),
        scene_test(only_so_many_idle_addresses_are_remembered_and_not_for_long),
        scene_test(a_flood_delays_another_address_by_only_a_few_requests),
        scene_test(only_the_address_whose_requests_wait_too_long_is_busy),
        scene_test(an_address_may_fill_only_its_share_of_a_service),
        scene_test(an_address_may_have_16_mib_of_payloads_at_a_service),
        scene_test(a_push_reaches_only_a_players_newest_connections),
        cmocka_unit_test(the_client_is_the_rightmost_forwarded_address_that_is_not_trusted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
