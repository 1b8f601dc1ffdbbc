// What a load run measured, and its report.
#ifndef UMPIRE_LOAD_RESULTS_H
#define UMPIRE_LOAD_RESULTS_H

#include "base/problem.h"
#include "report/latencies.h"

// Codes beyond these many are counted together, as "other".
enum { LOAD_CODES_MAX = 16 };

typedef struct {
    struct {
        char code[48];
        int64_t count;
    } rows[LOAD_CODES_MAX];
    size_t size;
    int64_t total;
} load_tally;

typedef struct {
    int64_t players, connections, elapsed_us;
    latencies trades; // each from its first sending to its success
    load_tally retries, failures;
    problem first_failure;
} load_results;

void load_tally_add(load_tally *self, um_text code);
int64_t load_tally_count(const load_tally *self, const char *code);
void load_results_print(const load_results *self);
void load_results_print_json(const load_results *self);

#endif
