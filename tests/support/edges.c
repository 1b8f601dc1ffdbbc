#include "support/edges.h"

#include <inttypes.h>

enum { EDGES_MAX = 64 };

static void try_both_sides(void **state) {
    const limit_edge *edge = *state;
    if (!edge->allows(edge->detail, edge->within))
        fail_msg("%" PRId64 " is within the limit, and was not allowed", edge->within);
    if (edge->allows(edge->detail, edge->beyond))
        fail_msg("%" PRId64 " is beyond the limit, and was allowed", edge->beyond);
}

int edges_run(const limit_edge *edges, size_t count) {
    struct CMUnitTest tests[EDGES_MAX];
    assert_in_range(count, 1, EDGES_MAX);
    for (size_t i = 0; i < count; i++)
        tests[i] = (struct CMUnitTest){
            .name = edges[i].name, .test_func = try_both_sides, .initial_state = (void *)&edges[i]};
    return _cmocka_run_group_tests("limits", tests, count, NULL, NULL);
}

bool edge_succeeds_or(const um_value *reply, const char *code) {
    if (um_is(um_get(reply, "status"), "success"))
        return true;
    assert_refused(reply, code);
    return false;
}
