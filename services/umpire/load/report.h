// What a load run measures, and how it is shown. A run goes:
//
//   report_settings_check, report_new, report_begin, (report_record | report_progress)...,
//   report_end, report_verified, report_publish, report_destroy
//
// Every `at_us` counts from report_begin, on the steady clock. Texts are copied.
#ifndef UMPIRE_LOAD_REPORT_H
#define UMPIRE_LOAD_REPORT_H

#include "umpire/base.h"
#include "umpire/options.h"

#include <stdint.h>

// Whatever happens later than this is charted in the last second.
enum { REPORT_SECONDS_MAX = 24 * 60 * 60 };

typedef struct report report;

typedef struct {
    const char *scenario, *transport;
    int64_t players, connections, seconds, seed;
    int64_t rate; // requests a second that an open loop aims at, at its top; 0 in a closed loop
    const um_value *listed; // the gateway's list of handlers, or NULL; borrowed
} report_setup;

typedef enum {
    REPORT_SUCCEEDED,
    REPORT_REFUSED, // as the scenario meant it to be, as a cheat is: it counts as served
    REPORT_RETRIED, // it will be sent again, and recorded again
    REPORT_FAILED,
} report_kind;

typedef struct {
    report_kind kind;
    int64_t handler_id;
    const char *handler_name; // NULL to look it up
    um_text code, message;    // unless it succeeded; the message may be empty
    int64_t at_us;
    int64_t latency_us; // from when it was first due to be sent; read only if it was served
} report_outcome;

// Thresholds that are NULL or 0 are not checked, except for failures. Start from {0}.
typedef struct {
    bool json;
    const char *html_path, *save_path;
    const char *max_p50_ms, *max_p99_ms, *max_p999_ms, *max_gap_ms, *max_retries;
    int64_t min_rate, max_failures;
} report_settings;

// clang-format off
#define REPORT_OPTIONS(settings) \
    {"json", NULL, "Print the report as JSON", .flag = &(settings)->json}, \
    {"html", "FILE", "Also write the report as a page with charts", \
     .text = &(settings)->html_path}, \
    {"save", "FILE|DIR", "Also write the JSON there, for `umpire load merge`", \
     .text = &(settings)->save_path}, \
    {"min-rate", "N", "Fail if fewer requests a second are served", \
     .integer = &(settings)->min_rate, .max = INT32_MAX}, \
    {"max-p50-ms", "MS", "Fail if the median latency is higher", .text = &(settings)->max_p50_ms}, \
    {"max-p99-ms", "MS", "Fail if p99 is higher", .text = &(settings)->max_p99_ms}, \
    {"max-p999-ms", "MS", "Fail if p99.9 is higher", .text = &(settings)->max_p999_ms}, \
    {"max-gap-ms", "MS", "Fail if nothing is served for longer", .text = &(settings)->max_gap_ms}, \
    {"max-retries", "N", "Fail if there are more retries", .text = &(settings)->max_retries}, \
    {"max-failures", "N", "Fail if more requests do (default 0)", \
     .integer = &(settings)->max_failures, .max = INT64_MAX}
// clang-format on

// Finds a bad threshold or a file that cannot be written, before a run is spent on it.
bool report_settings_check(const report_settings *settings, um_problem *why) UM_MUST_USE;

report *report_new(const report_setup *setup);
void report_destroy(report **self);
// The players are set up, and the measured time starts.
void report_begin(report *self);
void report_record(report *self, const report_outcome *outcome);
// Redraws a line on stderr, if that is a terminal. Cheap enough for every turn of a loop.
void report_progress(report *self, int64_t at_us);
// The measured time is over. Takes the progress line away.
void report_end(report *self, int64_t at_us);
// `first` describes the first player that differed, or is NULL.
void report_verified(report *self, int64_t checked, int64_t differing, const char *first);
// How many outcomes of this kind had this code.
int64_t report_count(const report *self, report_kind kind, const char *code);
// Prints the table or the JSON, writes the files, and says on stderr which checks failed, with the
// first failure's message. Returns the exit status.
int report_publish(const report *self, const report_settings *settings);

// --- A histogram of latencies in fixed memory. A percentile is never under the true one, and at
// most 1% over it.

// Each doubling has 2^7 buckets. From 2^40 µs, twelve days, all share the last.
enum {
    LATENCY_STEP_BITS = 7,
    LATENCY_BITS = 40,
    LATENCY_BUCKETS = (LATENCY_BITS - LATENCY_STEP_BITS + 1) << LATENCY_STEP_BITS,
};

// Zeroed, it is empty.
typedef struct {
    int64_t buckets[LATENCY_BUCKETS];
    int64_t count, max_us;
} latencies;

void latencies_add(latencies *self, int64_t latency_us);
// The latency that `permille` thousandths of all stay within, or 0 if there are none.
int64_t latencies_percentile_us(const latencies *self, int permille);
// Likewise the latency of that rank, where 1 is the lowest.
int64_t latencies_ranked_us(const latencies *self, int64_t rank);

// --- The inside of a report, for the files that show, store and merge it. It holds only counts, so
// that merging loses nothing, and every text in it is valid UTF-8 with no control characters.

enum {
    // One row of either is kept for "other", which counts all that found no room.
    RESULTS_CODES_MAX = 32,
    RESULTS_HANDLERS_MAX = 64,
    RESULTS_OTHER_ID = -1,
    RESULTS_LABEL_BYTES = 64,
    RESULTS_KINDS = REPORT_FAILED + 1,
    // A second's histogram is 16 times coarser than a handler's, so that a day of them fits.
    RESULTS_COARSE_BITS = 4,
    RESULTS_COARSE_BUCKETS = LATENCY_BUCKETS >> RESULTS_COARSE_BITS,
};

typedef struct {
    struct {
        char code[RESULTS_LABEL_BYTES];
        int64_t count;
    } rows[RESULTS_CODES_MAX];
    size_t size;
    int64_t total;
} results_tally;

typedef struct {
    int64_t id;
    char name[RESULTS_LABEL_BYTES];
    latencies served;
    results_tally codes[RESULTS_KINDS]; // by kind; that of successes stays empty
} results_row;

typedef struct {
    int64_t served, retried, failed;
    uint32_t buckets[RESULTS_COARSE_BUCKETS];
} results_second;

struct report {
    char scenario[RESULTS_LABEL_BYTES], transport[RESULTS_LABEL_BYTES];
    int64_t clients, players, connections, planned_seconds, seed, target_rate;
    int64_t started_at_ms, elapsed_us;
    const um_value *listed;
    results_row all;
    results_row *handlers[RESULTS_HANDLERS_MAX]; // in order of id
    size_t handler_count;
    results_second *timeline;
    size_t second_count, second_capacity;
    int64_t last_served_us, gap_us, gap_from_us; // the longest time in which nothing was served
    um_problem first_failure;
    struct {
        bool was_run;
        int64_t checked, differing;
        um_problem first;
    } verify;
    struct {
        bool is_live;
        int64_t drawn_at_us, served_then;
    } progress;
};

typedef struct {
    const char *name;
    int permille;
} results_percentile;

enum { RESULTS_PERCENTILES = 5 };
extern const results_percentile results_percentiles[RESULTS_PERCENTILES];
// "refusals", "retries" and "failures", by kind.
extern const char *const results_kind_names[RESULTS_KINDS];

// Copies what fits. Control characters and broken UTF-8 become '?'.
void results_copy_text(char *to, size_t capacity, um_text text);
void results_tally_add(results_tally *self, um_text code, int64_t count);
// These two add the row or the second if it is missing.
results_row *results_handler(report *self, int64_t id, const char *name);
results_second *results_second_at(report *self, int64_t second);
void results_row_add(results_row *self, const results_row *other);
void results_second_add(results_second *self, const results_second *other);

double results_rate(const report *self, int64_t count);
double results_ms(const results_row *row, int permille);
// At most 13% over the true one, or 16 µs.
double results_second_ms(const results_second *self, int permille);

// One report of them all, over the time from the first start to the last end.
report *results_merge(report *const *parts, size_t count, um_problem *why) UM_MUST_USE;

// --- Holds a report to its thresholds.

enum { VERDICT_CHECKS_MAX = 9 };

typedef struct {
    const char *name, *unit;
    double measured, limit;
    bool is_minimum, has_passed;
} verdict_check;

typedef struct {
    verdict_check checks[VERDICT_CHECKS_MAX];
    size_t count;
    bool has_passed;
} verdict;

bool verdict_thresholds_check(const report_settings *settings, um_problem *why) UM_MUST_USE;
// The settings must have passed that check.
verdict verdict_of(const report *results, const report_settings *settings);

// --- A report as text, and the sentences that the page shares with it.

void summary_write(um_buffer *out, const report *results, const verdict *judged);
// Such as "script over zmq: 256 players on 1 connection, closed loop, 10.00 s".
void summary_describe_run(um_buffer *out, const report *results);
void summary_describe_verify(um_buffer *out, const report *results);
// Such as "p99: 12.5 ms, at most 10 ms".
void summary_describe_check(um_buffer *out, const verdict_check *check);

// --- A report as JSON. Beside the figures that people read, it holds every count that they were
// worked out from, so reading it back loses nothing.

// It changes whenever the meaning of a bucket does.
enum { DOCUMENT_FORMAT = 1 };

// Appends one line.
void document_write(um_buffer *out, const report *results, const verdict *judged);
// Safe on any text.
report *document_read(um_text json, um_problem *why) UM_MUST_USE;

// --- A report as one HTML file, with no script and nothing to load from elsewhere.

void page_write(um_buffer *out, const report *results, const verdict *judged);

#endif
