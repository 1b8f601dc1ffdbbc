// The harness and tests/run must notice what goes wrong, or every other test proves less. This
// program runs itself with cases that are meant to fail, and reads what they print.
#include "support/cluster.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// --- Cases for the inner run

static void an_assertion_fails(cluster *c) {
    subprocess *child = cluster_spawn(
        c, "child", WORDS("sh", "-c", "echo last $0 >&2; echo up; exec sleep 60", "words"));
    subprocess_await_line(child, "up", WAIT_PATIENCE_MS);
    subprocess_freeze(child);
    printf("child %d\n", (int)child->pid);
    fail();
}

static void a_process_dies_unasked(cluster *c) {
    subprocess *child = cluster_spawn(c, "child", WORDS("true"));
    wait_until(!subprocess_is_running(child));
}

static void a_process_prints_a_report(cluster *c) {
    cluster_must_run(c, WAIT_PATIENCE_MS, WORDS("sh", "-c", "echo a.c:1: runtime error: x >&2"));
}

static void a_case_skips(cluster *c) {
    (void)c;
    print_message("no moon\n");
    skip();
}

static void a_case_passes(cluster *c) {
    assert_int_equal(cluster_run(c, WAIT_PATIENCE_MS, WORDS("false"))->status, 1);
}

// --- The tests

static void failures_and_skips_are_named_and_leave_no_process(cluster *c) {
    cluster_write_file(c, "CTestTestfile.cmake",
                       "add_test(inner \"" BINARY_DIR "/tests/cluster_harness\" inner)\n"
                       "add_test(absent sh -c \"echo no engine; exit 77\")\n"
                       "set_tests_properties(absent PROPERTIES SKIP_RETURN_CODE 77)\n"
                       "add_test(crashes sh -c \"kill -9 $$\")\n"
                       "add_test(plain true)\n");
    subprocess *ctest = cluster_run(c, WAIT_PATIENCE_MS,
                                    WORDS("sh", "-c", "ctest --output-on-failure >verdicts 2>&1"));
    assert_int_not_equal(ctest->status, 0);
    subprocess *summary = cluster_run(c, WAIT_PATIENCE_MS,
                                      WORDS("awk", "-f", (SOURCE_DIR "/tests/support/summary.awk"),
                                            "verdicts", "Testing/Temporary/LastTest.log"));
    assert_int_equal(summary->status, 1);
    assert_string_equal(subprocess_output(summary).data, "\n"
                                                         "skipped: inner a_case_skips (no moon)\n"
                                                         "skipped: absent (no engine)\n"
                                                         "failed: inner an_assertion_fails\n"
                                                         "failed: inner a_process_dies_unasked\n"
                                                         "failed: inner a_process_prints_a_report\n"
                                                         "failed: crashes\n"
                                                         "--no-skips was given, so this run fails\n"
                                                         "2 passed, 4 failed, 2 skipped\n");

    um_text log = cluster_must_run(c, WAIT_PATIENCE_MS, WORDS("cat", "verdicts"));
    assert_contains(log, "last words");
    assert_contains(log, "\nchild ");
    pid_t child = (pid_t)strtol(strstr(log.data, "\nchild ") + strlen("\nchild "), NULL, 10);
    assert_int_equal(kill(child, 0), -1);
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "inner") == 0) {
        const struct CMUnitTest inner[] = {
            cluster_test(an_assertion_fails),
            cluster_test(a_process_dies_unasked),
            cluster_test(a_process_prints_a_report),
            cluster_test(a_case_skips),
            cluster_test(a_case_passes),
        };
        return cmocka_run_group_tests(inner, NULL, NULL);
    }
    const struct CMUnitTest tests[] = {
        cluster_test(failures_and_skips_are_named_and_leave_no_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
