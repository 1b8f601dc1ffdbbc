#include "support/operator.h"

static const char *const *command_of(cluster *owner, const char *const *words) {
    return cluster_join(owner, cluster_join(owner, WORDS(PROGRAM("umpire")), words),
                        WORDS("--redis", owner->redis_url));
}

subprocess *operator_run(cluster *owner, const char *const *words) {
    return cluster_run(owner, WAIT_PATIENCE_MS, command_of(owner, words));
}

um_text operator_must(cluster *owner, const char *const *words) {
    return cluster_must_run(owner, WAIT_PATIENCE_MS, command_of(owner, words));
}

void operator_cannot(cluster *owner, const char *const *words, const char *reason) {
    subprocess *run = operator_run(owner, words);
    assert_contains(subprocess_errors(run), reason);
    assert_int_not_equal(run->status, 0);
}
