// A late copy is always covered once its receipt may be gone, and an honest request is not.
#include "base/request_id.h"
#include "proto/limits.h"
#include "store/watermarks.h"
#include "support/check.h"

#define YEAR_MS (INT64_C(365) * LIMIT_RECEIPT_AGE_MS)

typedef struct {
    um_arena *memory;
    um_text watermarks;
    int64_t count, now_ms;
} history;

static int set_up(void **state) {
    history *self = *state = test_calloc(1, sizeof *self);
    *self = (history){.memory = um_arena_new(), .now_ms = 50 * YEAR_MS};
    return 0;
}

static int tear_down(void **state) {
    um_arena_destroy(&((history *)*state)->memory);
    test_free(*state);
    return 0;
}

static request_origin plain(history *self, int64_t gateway) {
    self->now_ms++;
    return (request_origin){gateway, self->now_ms, self->now_ms, 0, 0};
}

static request_origin stamped(history *self, uint64_t line, int64_t clock_error_ms) {
    request_origin made = plain(self, 1);
    made.line = line;
    made.stamp_us = (self->now_ms + clock_error_ms) * 1000;
    return made;
}

static bool is_covered(const history *self, request_origin request) {
    request.read_ms = self->now_ms;
    return watermarks_cover(self->watermarks, &request);
}

static request_origin apply(history *self, request_origin request) {
    assert_false(is_covered(self, request));
    self->watermarks = watermarks_add(self->watermarks, self->memory, &request, ++self->count);
    return request;
}

static void a_stamp_is_covered_before_its_receipt_goes_and_for_ever(void **state) {
    enum { REQUESTS = 1500 };
    history *self = *state;
    static request_origin made[REQUESTS];
    uint64_t random = 1;
    for (size_t i = 0; i < REQUESTS; i++) {
        uint64_t line = check_random(&random, 2) ? i : check_random(&random, 3);
        self->now_ms += check_random(&random, 200) ? 0 : 100000;
        made[i] = apply(self, stamped(self, line, 0));
        for (size_t old = 0; old + LIMIT_RECEIPTS <= i; old++)
            assert_true(is_covered(self, made[old]));
        assert_true(self->watermarks.size <= (size_t)(WATERMARKS_SOURCES_MAX + 2) * 32);
    }
    self->now_ms += 100000;
    apply(self, stamped(self, 0, 0));
    assert_int_equal(self->watermarks.size, 3 * 32);
}

static void a_request_that_was_lost_may_be_resumed_after_a_block_of_others(void **state) {
    history *self = *state;
    for (int round = 0; round < WATERMARKS_BLOCK; round++) {
        request_origin lost = stamped(self, 1, 0);
        for (int i = 0; i < WATERMARKS_BLOCK; i++)
            apply(self, stamped(self, 1, 0));
        apply(self, lost);
    }
}

static void no_clients_clock_shuts_out_another(void **state) {
    history *self = *state;
    for (int i = 0; i < 4 * LIMIT_RECEIPTS; i++) {
        apply(self, stamped(self, 1, YEAR_MS));
        apply(self, stamped(self, 2, 0));
        apply(self, stamped(self, 3, -10000));
    }
    for (uint64_t line = 4; line < 300; line++)
        apply(self, stamped(self, line, YEAR_MS));
    apply(self, stamped(self, 2, 0));
}

static void a_server_clock_that_is_put_right_shuts_nobody_out(void **state) {
    history *self = *state;
    for (uint64_t line = 0; line < 300; line++)
        apply(self, stamped(self, line, 0));
    self->now_ms -= YEAR_MS;
    apply(self, plain(self, 2));
    apply(self, stamped(self, 1000, 0));
}

static void age_covers_only_what_may_have_been_seen(void **state) {
    history *self = *state;
    request_origin seen = apply(self, stamped(self, 1, 0)), lost = stamped(self, 1, 0);
    self->now_ms += LIMIT_RECEIPT_AGE_MS;
    assert_true(is_covered(self, seen));
    apply(self, lost);
}

static void a_waiting_request_is_covered_by_other_gateways_and_not_its_own(void **state) {
    history *self = *state;
    request_origin queued = plain(self, 1), stalled = plain(self, 2);
    for (int i = 0; i < LIMIT_RECEIPTS; i++)
        apply(self, plain(self, 1));
    assert_true(is_covered(self, stalled));
    apply(self, queued);
    for (int i = 0; i < 4 * LIMIT_RECEIPTS; i++)
        apply(self, plain(self, i % 2));
}

static void only_ids_of_the_exact_form_have_a_stamp(void **state) {
    (void)state;
    request_id_text id = request_id_format(0xab, 70, 1234);
    assert_int_equal(id.size, 36);
    assert_memory_equal(id.data, "um1.0000000000ab.70@0000000000001234", id.size);
    stamped_id read;
    assert_true(request_id_parse((um_text){id.data, id.size}, &read));
    assert_true(read.line == 0xab && read.name_size == 19 && read.stamp_us == 1234);
    static const char *const others[] = {"",
                                         "um1.0000000000ab.70",
                                         "um2.0000000000ab.70@0000000000001234",
                                         "um1.0000000000aB.70@0000000000001234",
                                         "um1.0000000000ab.@0000000000001234",
                                         "um1.0000000000ab.70@000000000000123a",
                                         "um1.0000000000ab.700@000000000001234"};
    for (size_t i = 0; i < UM_COUNT_OF(others); i++)
        assert_false(request_id_parse(um_text_of(others[i]), &read));
}

#define history_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        history_test(a_stamp_is_covered_before_its_receipt_goes_and_for_ever),
        history_test(a_request_that_was_lost_may_be_resumed_after_a_block_of_others),
        history_test(no_clients_clock_shuts_out_another),
        history_test(a_server_clock_that_is_put_right_shuts_nobody_out),
        history_test(age_covers_only_what_may_have_been_seen),
        history_test(a_waiting_request_is_covered_by_other_gateways_and_not_its_own),
        cmocka_unit_test(only_ids_of_the_exact_form_have_a_stamp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
