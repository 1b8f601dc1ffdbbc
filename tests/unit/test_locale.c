// A user's worker may set a locale that writes a half as 0,5. What programs read must not follow.
#include "metrics/metrics.h"
#include "store/boards.h"
#include "support/check.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#define FOLDER BINARY_DIR "/tests/locale"

// It is compiled here, since a machine may have none. localedef exits with 1 for what it lacks.
static int use_decimal_comma(void **state) {
    (void)state;
    static const char command[] =
        "mkdir -p '" FOLDER "' && cd '" FOLDER "' && "
        "printf '%s\\n' CHARMAP '<U002C> \\x2c' 'END CHARMAP' >map && "
        "printf '%s\\n' LC_NUMERIC 'decimal_point \",\"' 'thousands_sep \"\"' 'grouping -1' "
        "'END LC_NUMERIC' >source && localedef --quiet -c -f ./map -i ./source ./comma";
    // NOLINTNEXTLINE(cert-env33-c): the command is a constant.
    assert_int_not_equal(system(command), -1);
    assert_int_equal(setenv("LOCPATH", FOLDER, 1), 0);
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    return 0;
}

static int check_locale_is_kept(void **state) {
    (void)state;
    char half[8];
    snprintf(half, sizeof half, "%g", 0.5);
    return strcmp(half, "0,5");
}

static void json_has_a_point(void **state) {
    (void)state;
    static const char json[] = "[0.123456,1.5e+300]";
    um_arena *memory = um_arena_new();
    um_problem why;
    um_buffer text = {0};
    um_json_print(&text, um_json_parse(memory, um_text_of(json), &why));
    assert_string_equal(um_buffer_string(&text), json);
    um_buffer_fini(&text);
    um_arena_destroy(&memory);
}

static void metrics_have_a_point(void **state) {
    (void)state;
    metrics_page page = {.family = "h"};
    metrics_put_histogram(&page, NULL, &(histogram){.sum = 1500000}, &histogram_microseconds);
    assert_contains(um_buffer_text(&page.text), "le=\"0.00025\"");
    assert_contains(um_buffer_text(&page.text), "h_sum 1.5\n");
    um_buffer_fini(&page.text);
}

static void a_score_goes_to_redis_and_back_with_a_point(void **state) {
    (void)state;
    board_row row = {.score = 12.5};
    store_request request =
        boards_submit_request(&(board_table){.board = um_text_of("b"), .lowest_wins = true}, &row);
    assert_contains(um_buffer_text(&request.arguments.encoded), "\r\n12.5\r\n");
    store_arguments_fini(&request.arguments);
    um_text member = um_text_of("000000000000001<0f9fad5b-d9cb-469f-a165-70867728950e");
    assert_true(boards_parse_row(member, um_text_of("7.25"), &row));
    assert_true(row.score == 7.25);
}

#define locale_test(test) cmocka_unit_test_teardown(test, check_locale_is_kept)

int main(void) {
    const struct CMUnitTest tests[] = {
        locale_test(json_has_a_point),
        locale_test(metrics_have_a_point),
        locale_test(a_score_goes_to_redis_and_back_with_a_point),
    };
    return cmocka_run_group_tests(tests, use_decimal_comma, NULL);
}
