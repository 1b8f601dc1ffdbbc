// Runs the cluster's simulation over many seeds. UMPIRE_SIM_SEEDS says how many, and
// UMPIRE_SIM_SEED the first. That one alone replays a run, with a trace.
#include "support/check.h"
#include "support/sim.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SEEDS_DEFAULT = 600, REPLAYED_SEEDS = 10 };

// Shared with the child that does the runs, so that a crash has its seed named too.
typedef struct {
    uint64_t seed;
    sim_result last;
    uint64_t counts[SIM_COUNT_KINDS];
} progress;

static uint64_t setting(const char *name, uint64_t fallback) {
    const char *text = getenv(name);
    if (!text)
        return fallback;
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    if (*text < '1' || *text > '9' || *end)
        fail_msg("%s must be a number from 1, not \"%s\"", name, text);
    return number;
}

static void run_in_child(progress *shared, uint64_t first, uint64_t count, bool with_trace) {
    // Only the servers' log goes: the sanitizers write to the descriptor.
    FILE *quiet = with_trace ? NULL : fopen("/dev/null", "we");
    if (quiet)
        stderr = quiet;
    for (uint64_t done = 0; done < count && !shared->last.has_failed; done++) {
        shared->seed = first + done;
        shared->last = sim_run(shared->seed, with_trace);
        for (size_t i = 0; i < SIM_COUNT_KINDS; i++)
            shared->counts[i] += shared->last.counts[i];
    }
    exit(EXIT_SUCCESS);
}

static progress run_seeds(uint64_t first, uint64_t count, bool with_trace) {
    progress *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(shared != MAP_FAILED);
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        // cmocka would catch these, and go on to the next test in the child.
        static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
        for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++)
            signal(crashes[i], SIG_DFL);
        run_in_child(shared, first, count, with_trace);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    progress made = *shared;
    munmap(shared, sizeof *shared);
    if (status != 0 || made.last.has_failed)
        fail_msg("%s. Replay it with UMPIRE_SIM_SEED=%" PRIu64,
                 made.last.has_failed ? made.last.why.text : "The run crashed", made.seed);
    return made;
}

static void every_promise_holds_through_storms_of_faults(void **state) {
    (void)state;
#define X(symbol, name) name,
    static const char *const names[] = {SIM_COUNTS(X)};
#undef X
    bool is_replay = getenv("UMPIRE_SIM_SEED") && !getenv("UMPIRE_SIM_SEEDS");
    uint64_t count = setting("UMPIRE_SIM_SEEDS", is_replay ? 1 : SEEDS_DEFAULT);
    progress made = run_seeds(setting("UMPIRE_SIM_SEED", 1), count, is_replay);
    for (size_t i = 0; i < SIM_COUNT_KINDS; i++) {
        print_message("%10" PRIu64 " %s\n", made.counts[i], names[i]);
        if (made.counts[i] == 0 && count >= SEEDS_DEFAULT)
            fail_msg("The runs no longer meet any %s", names[i]);
    }
}

static void a_seed_gives_the_same_run_alone_as_after_others(void **state) {
    (void)state;
    uint64_t previous = 0;
    for (uint64_t seed = 2; seed < 2 + REPLAYED_SEEDS; seed++) {
        uint64_t alone = run_seeds(seed, 1, false).last.digest;
        assert_int_equal(run_seeds(seed - 1, 2, false).last.digest, alone);
        assert_int_not_equal(alone, previous);
        previous = alone;
    }
}

int main(void) {
    sim_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_promise_holds_through_storms_of_faults),
        cmocka_unit_test(a_seed_gives_the_same_run_alone_as_after_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
