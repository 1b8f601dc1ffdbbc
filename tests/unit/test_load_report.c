// What `umpire load` counts, and how it shows, judges, stores and merges it.
#include "codec/json.h"
#include "services/umpire/commands.h"
#include "services/umpire/load/report.h"
#include "support/check.h"
#include "umpire/base.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SECOND INT64_C(1000000)

static const report_settings no_thresholds;

static report *new_report(int64_t players) {
    report *self = report_new(&(report_setup){
        .scenario = "trade", .transport = "zmq", .players = players, .connections = players});
    self->started_at_ms = 1700000000000;
    return self;
}

static void serve(report *self, int64_t at_us, int64_t latency_us) {
    report_record(self, &(report_outcome){REPORT_SUCCEEDED, 22, "purchaseTower", .at_us = at_us,
                                          .latency_us = latency_us});
}

static void refuse(report *self, report_kind kind, const char *code, int64_t at_us) {
    report_record(self, &(report_outcome){kind, 24, "sellTower", um_text_of(code),
                                          um_text_of("No such tower"), at_us, 4000});
}

// 100 purchases that take 1 to 100 µs in the first second, then trouble and a stall.
static report *new_sample(void) {
    report *self = new_report(2);
    for (int64_t i = 1; i <= 100; i++)
        serve(self, i * 5000, i);
    refuse(self, REPORT_RETRIED, "busy", SECOND);
    refuse(self, REPORT_RETRIED, "busy", SECOND);
    refuse(self, REPORT_FAILED, "no_tower", SECOND);
    report_end(self, 2 * SECOND);
    return self;
}

static um_buffer shown(void (*write)(um_buffer *, const report *, const verdict *),
                       const report *self) {
    um_buffer out = {0};
    verdict judged = verdict_of(self, &no_thresholds);
    write(&out, self, &judged);
    um_buffer_string(&out);
    return out;
}

static report *through_json(report *self) {
    um_buffer json = shown(document_write, self);
    um_problem why;
    report *copy = document_read(um_buffer_text(&json), &why);
    assert_non_null(copy);
    um_buffer_fini(&json);
    report_destroy(&self);
    return copy;
}

static int compare_latencies(const void *a, const void *b) {
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static void percentiles_are_at_most_one_percent_high(void **state) {
    (void)state;
    enum { COUNT = 5000 };
    latencies histogram = {0};
    assert_int_equal(latencies_percentile_us(&histogram, 500), 0);
    int64_t samples[COUNT];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT; i++) {
        samples[i] = (int64_t)check_random(&seed, UINT64_C(2) << check_random(&seed, 30));
        latencies_add(&histogram, samples[i]);
    }
    qsort(samples, COUNT, sizeof *samples, compare_latencies);
    for (int permille = 1; permille <= 1000; permille++) {
        int64_t exact = samples[COUNT * permille / 1000 - 1];
        assert_in_range(latencies_percentile_us(&histogram, permille), exact, exact + exact / 100);
    }
    latencies_add(&histogram, INT64_MAX);
    assert_int_equal(latencies_percentile_us(&histogram, 1000), INT64_MAX);
}

static void codes_and_handlers_beyond_the_limits_are_counted_as_other(void **state) {
    (void)state;
    report *self = new_report(1);
    for (int i = 0; i < 200; i++) {
        char code[24];
        snprintf(code, sizeof code, "code_%d", i % 100);
        report_record(self, &(report_outcome){REPORT_FAILED, 1000 + i, .code = um_text_of(code)});
    }
    assert_int_equal(report_count(self, REPORT_FAILED, "code_0"), 2);
    assert_int_equal(report_count(self, REPORT_FAILED, "other"), 200 - 2 * (RESULTS_CODES_MAX - 1));
    self = through_json(self);
    assert_int_equal(self->all.codes[REPORT_FAILED].total, 200);
    assert_int_equal(self->handler_count, RESULTS_HANDLERS_MAX);
    assert_string_equal(self->handlers[0]->name, "other");
    assert_string_equal(self->handlers[1]->name, "1000");
    report_destroy(&self);
}

static void the_table_and_the_json_give_the_same_figures(void **state) {
    (void)state;
    report *self = new_sample();
    report_verified(self, 2, 1, "gold is 5, not 7");
    um_buffer text = shown(summary_write, self), json = shown(document_write, self);
    assert_contains(um_buffer_text(&text), "purchaseTower       100       50     0.05     0.09");
    assert_contains(um_buffer_text(&text), "sellTower: busy 2\n");
    assert_contains(um_buffer_text(&text), "sellTower: no_tower 1\n");
    assert_contains(um_buffer_text(&text), "1500.0 ms with nothing served, from 0.50 s");
    assert_contains(um_buffer_text(&text),
                    "FAILED for 1 of 2 players. The first: gold is 5, not 7");
    um_arena *memory = um_arena_new();
    um_problem why;
    assert_matches(
        um_json_parse(memory, um_buffer_text(&json), &why),
        "{\"players\":2,\"seconds\":2,\"trades\":100,\"tradesPerSecond\":50,"
        "\"latencyMs\":{\"p50\":0.05,\"p99\":0.099,\"max\":0.1},\"retries\":{\"busy\":2},"
        "\"failures\":{\"no_tower\":1},\"longestGapMs\":1500,\"passed\":false,"
        "\"verify\":{\"checked\":2,\"differing\":1},"
        "\"timeline\":[{\"served\":100},{\"served\":0,\"retried\":2,\"failed\":1}]}");
    um_arena_destroy(&memory);
    um_buffer_fini(&text);
    um_buffer_fini(&json);
    report_destroy(&self);
}

static void merged_reports_equal_one_that_saw_everything(void **state) {
    (void)state;
    report *whole = new_report(3), *parts[] = {new_report(1), new_report(1), new_report(1)};
    uint64_t seed = 7;
    for (int64_t at_us = 0; at_us < 3 * SECOND; at_us += 500) {
        report_outcome outcome = {
            .kind = (report_kind)check_random(&seed, RESULTS_KINDS),
            .handler_id = 21 + (int64_t)check_random(&seed, 4),
            .code = um_text_of("busy"),
            .at_us = at_us,
            .latency_us = (int64_t)check_random(&seed, UINT64_C(2) << check_random(&seed, 24))};
        report_record(whole, &outcome);
        report_record(parts[check_random(&seed, 3)], &outcome);
    }
    report_end(whole, 3 * SECOND);
    for (size_t i = 0; i < UM_COUNT_OF(parts); i++) {
        report_end(parts[i], 3 * SECOND);
        parts[i] = through_json(parts[i]);
    }
    um_problem why;
    report *merged = results_merge(parts, UM_COUNT_OF(parts), &why);
    assert_int_equal(merged->clients, 3);
    // These are what one client cannot have in common with three.
    whole->clients = 3;
    whole->gap_us = merged->gap_us;
    whole->gap_from_us = merged->gap_from_us;
    whole->first_failure = merged->first_failure;
    um_buffer expected = shown(document_write, whole), actual = shown(document_write, merged);
    assert_string_equal(actual.data, expected.data);
    for (size_t i = 0; i < UM_COUNT_OF(parts); i++)
        report_destroy(&parts[i]);
    report_destroy(&whole);
    report_destroy(&merged);
    um_buffer_fini(&expected);
    um_buffer_fini(&actual);
}

static void merging_lines_runs_up_by_their_start(void **state) {
    (void)state;
    report *parts[] = {new_sample(), new_sample()};
    parts[0]->started_at_ms += 990;
    report_verified(parts[0], 2, 1, "gold differs");
    um_problem why;
    report *merged = results_merge(parts, 2, &why);
    assert_int_equal(merged->elapsed_us, 2990000);
    assert_int_equal(merged->timeline[1].served, 100);
    assert_int_equal(merged->timeline[2].failed, 1);
    assert_int_equal(merged->gap_from_us, 1490000);
    assert_int_equal(merged->verify.differing, 1);
    parts[0]->started_at_ms += INT64_C(2000) * REPORT_SECONDS_MAX;
    assert_null(results_merge(parts, 2, &why));
    report_destroy(&merged);
    report_destroy(&parts[0]);
    report_destroy(&parts[1]);
}

static void each_threshold_passes_at_its_limit_and_fails_beyond(void **state) {
    (void)state;
    static const report_settings pairs[][2] = {
        {{.min_rate = 50}, {.min_rate = 51}},
        {{.max_p50_ms = "0.05"}, {.max_p50_ms = "0.049"}},
        {{.max_p99_ms = "0.099"}, {.max_p99_ms = "0.098"}},
        {{.max_p999_ms = "0.1"}, {.max_p999_ms = "0.099"}},
        {{.max_gap_ms = "1500"}, {.max_gap_ms = "1499.9"}},
        {{.max_retries = "2"}, {.max_retries = "0"}},
    };
    report *self = new_sample();
    for (size_t i = 0; i < 2 * UM_COUNT_OF(pairs); i++) {
        report_settings settings = pairs[i / 2][i % 2];
        settings.max_failures = 1;
        assert_int_equal(verdict_of(self, &settings).has_passed, i % 2 == 0);
    }
    assert_false(verdict_of(self, &no_thresholds).has_passed);
    report_verified(self, 2, 1, NULL);
    assert_false(verdict_of(self, &(report_settings){.max_failures = 1}).has_passed);
    report_destroy(&self);
}

static void a_run_fails_until_something_is_served_if_only_an_expected_refusal(void **state) {
    (void)state;
    report *self = new_report(1);
    assert_false(verdict_of(self, &no_thresholds).has_passed);
    um_buffer page = shown(page_write, self);
    assert_null(strstr(page.data, "nan"));
    refuse(self, REPORT_REFUSED, "no_tower", 0);
    assert_true(verdict_of(self, &no_thresholds).has_passed);
    um_buffer_fini(&page);
    report_destroy(&self);
}

static void bad_settings_are_found_before_the_run(void **state) {
    (void)state;
    static const report_settings bad[] = {
        {.max_p99_ms = "5ms"}, {.max_p50_ms = "-1"}, {.max_gap_ms = "nan"},
        {.max_retries = ""},   {.html_path = "."},   {.save_path = SOURCE_DIR "/none/a.json"}};
    um_problem why;
    for (size_t i = 0; i < UM_COUNT_OF(bad); i++)
        assert_false(report_settings_check(&bad[i], &why));
    assert_contains(um_text_of(why.text), "/none/a.json': No such file");
}

static void text_from_a_server_stays_text(void **state) {
    (void)state;
    const char *text = "<script>\"&\033[2J\xff탑";
    report *self = report_new(&(report_setup){.scenario = text, .transport = text});
    report_record(self, &(report_outcome){REPORT_FAILED, 1000, text, um_text_of(text),
                                          .message = um_text_of(text)});
    report_verified(self, 1, 1, text);
    report_end(self, SECOND);
    um_buffer page = shown(page_write, self), table = shown(summary_write, self);
    assert_contains(um_buffer_text(&page), "&#60;script&#62;&#34;&#38;?[2J?탑");
    assert_null(strstr(page.data, "<script"));
    assert_null(strstr(page.data, "//"));
    assert_null(strchr(table.data, '\033'));
    um_buffer_fini(&page);
    um_buffer_fini(&table);
    report_destroy(&self);
}

static void a_damaged_report_is_refused_or_still_shows(void **state) {
    (void)state;
    report *self = new_sample();
    um_buffer json = shown(document_write, self);
    report_destroy(&self);
    um_problem why;
    uint64_t seed = 3;
    for (int round = 0; round < 1000; round++) {
        char *at = json.data + check_random(&seed, json.size), before = *at;
        *at = "0199-e,x"[check_random(&seed, 8)];
        self = document_read(um_buffer_text(&json), &why);
        um_buffer page = self ? shown(page_write, self) : (um_buffer){0};
        assert_true(self ? page.size > 0 : why.text[0] != '\0');
        um_buffer_fini(&page);
        report_destroy(&self);
        *at = before;
    }
    strstr(json.data, "\"histogram\":[1,1")[15] = '2';
    assert_null(document_read(um_buffer_text(&json), &why));
    assert_string_equal(why.text, "its 'requests' is missing or wrong");
    um_buffer_fini(&json);
}

// What a quarter of a second of progress writes to the stream, followed by '!'.
static void assert_progress_writes(int write_end, int read_end, const char *expected) {
    int saved = dup(STDERR_FILENO);
    dup2(write_end, STDERR_FILENO);
    report *self = report_new(&(report_setup){.seconds = 1});
    report_begin(self);
    serve(self, 0, 1000);
    report_progress(self, SECOND / 4);
    report_progress(self, SECOND / 4 + 1);
    report_destroy(&self);
    fputc('!', stderr);
    dup2(saved, STDERR_FILENO);
    char seen[200] = "";
    for (size_t i = 0; !strchr(seen, '!') && i + 1 < sizeof seen; i++)
        assert_int_equal(read(read_end, seen + i, 1), 1);
    assert_string_equal(seen, expected);
    close(saved);
    close(write_end);
    close(read_end);
}

static void progress_shows_on_a_terminal_and_not_in_a_pipe(void **state) {
    (void)state;
    int ends[2], terminal = posix_openpt(O_RDWR | O_NOCTTY);
    assert_int_equal(pipe(ends), 0);
    assert_progress_writes(ends[1], ends[0], "!");
    if (terminal < 0 || unlockpt(terminal) != 0) {
        print_message("needs a pseudo-terminal\n");
        skip();
    }
    assert_progress_writes(
        open(ptsname(terminal), O_WRONLY | O_NOCTTY), terminal,
        "\r\033[K[###.........] 0 s  4/s  p50 1.0  p99 1.0 ms  0 retried  0 failed\r\033[K!");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

#define MERGE(...) \
    command_load_merge((int)UM_COUNT_OF(((char *[]){"", __VA_ARGS__})), (char *[]){"", __VA_ARGS__})

static void merge_reads_a_folder_of_saved_reports_and_counts_each_once(void **state) {
    (void)state;
    char folder[] = BINARY_DIR "/reports-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(MERGE(folder), UM_COMMAND_FAILED);
    for (int i = 0; i < 2; i++) {
        report *self = new_sample();
        self->started_at_ms += i;
        assert_int_equal(
            report_publish(self, &(report_settings){.save_path = folder, .max_failures = 1}),
            UM_COMMAND_SUCCEEDED);
        report_destroy(&self);
    }
    assert_int_equal(MERGE(folder, "--max-failures=2", "--min-rate=99"), UM_COMMAND_SUCCEEDED);
    assert_int_equal(MERGE(folder, "--max-failures=1"), UM_COMMAND_FAILED);
    assert_int_equal(MERGE(folder, folder, "--max-failures=9"), UM_COMMAND_FAILED);
    assert_int_equal(MERGE("--json"), UM_COMMAND_MISUSED);
    assert_int_equal(nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_are_at_most_one_percent_high),
        cmocka_unit_test(codes_and_handlers_beyond_the_limits_are_counted_as_other),
        cmocka_unit_test(the_table_and_the_json_give_the_same_figures),
        cmocka_unit_test(merged_reports_equal_one_that_saw_everything),
        cmocka_unit_test(merging_lines_runs_up_by_their_start),
        cmocka_unit_test(each_threshold_passes_at_its_limit_and_fails_beyond),
        cmocka_unit_test(a_run_fails_until_something_is_served_if_only_an_expected_refusal),
        cmocka_unit_test(bad_settings_are_found_before_the_run),
        cmocka_unit_test(text_from_a_server_stays_text),
        cmocka_unit_test(a_damaged_report_is_refused_or_still_shows),
        cmocka_unit_test(progress_shows_on_a_terminal_and_not_in_a_pipe),
        cmocka_unit_test(merge_reads_a_folder_of_saved_reports_and_counts_each_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
