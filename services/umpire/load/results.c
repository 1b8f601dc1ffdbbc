#include "results.h"

#include "../commands.h"
#include "base/memory.h"
#include "codec/decode.h"
#include "codec/writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const struct {
    const char *name;
    int permille;
} percentiles[] = {{"p50", 500}, {"p90", 900}, {"p99", 990}, {"p99.9", 999}, {"max", 1000}};

static size_t find_row(const load_tally *self, um_text code) {
    size_t row = 0;
    while (row < self->size && !um_text_equal(code, um_text_of(self->rows[row].code)))
        row++;
    return row;
}

void load_tally_add(load_tally *self, um_text code) {
    size_t row = find_row(self, code);
    if (row == self->size && (row >= LOAD_CODES_MAX - 1 || code.size >= sizeof self->rows[0].code ||
                              memchr(code.data, '\0', code.size))) {
        code = um_text_of("other");
        row = find_row(self, code);
    }
    if (row == self->size)
        snprintf(self->rows[self->size++].code, sizeof self->rows[0].code, "%.*s", UM_PRINT(code));
    self->rows[row].count++;
    self->total++;
}

int64_t load_tally_count(const load_tally *self, const char *code) {
    size_t row = find_row(self, um_text_of(code));
    return row < self->size ? self->rows[row].count : 0;
}

static double seconds_of(const load_results *self) {
    return round((double)self->elapsed_us / 1000) / 1000;
}

static int64_t rate_of(const load_results *self) {
    return self->elapsed_us ? llround((double)self->trades.count * 1e6 / (double)self->elapsed_us)
                            : 0;
}

static double percentile_ms(const load_results *self, size_t index) {
    return (double)latencies_percentile_us(&self->trades, percentiles[index].permille) / 1000;
}

static void print_tally(const char *label, const load_tally *tally) {
    printf("%-9s %" PRId64, label, tally->total);
    for (size_t i = 0; i < tally->size; i++)
        printf("%s%s %" PRId64, i ? ", " : ": ", tally->rows[i].code, tally->rows[i].count);
    printf("\n");
}

void load_results_print(const load_results *self) {
    printf("players   %" PRId64 " on %" PRId64 " connection%s\n", self->players, self->connections,
           self->connections == 1 ? "" : "s");
    printf("trades    %" PRId64 " in %.2f s\n", self->trades.count, seconds_of(self));
    printf("rate      %" PRId64 " trades/s\nlatency   ", rate_of(self));
    for (size_t i = 0; i < COUNT_OF(percentiles); i++)
        printf("%s%s %.2f ms", i ? ", " : "", percentiles[i].name, percentile_ms(self, i));
    printf("\n");
    print_tally("retries", &self->retries);
    print_tally("failures", &self->failures);
}

static void put_tally(um_writer *out, const char *key, const load_tally *tally) {
    um_open_map(out, key);
    for (size_t i = 0; i < tally->size; i++)
        um_put_int(out, tally->rows[i].code, tally->rows[i].count);
    um_close(out);
}

void load_results_print_json(const load_results *self) {
    um_writer out = {0};
    um_open_map(&out, NULL);
    um_put_int(&out, "players", self->players);
    um_put_int(&out, "connections", self->connections);
    um_put_number(&out, "seconds", seconds_of(self));
    um_put_int(&out, "trades", self->trades.count);
    um_put_int(&out, "tradesPerSecond", rate_of(self));
    um_open_map(&out, "latencyMs");
    for (size_t i = 0; i < COUNT_OF(percentiles); i++)
        um_put_number(&out, percentiles[i].name, percentile_ms(self, i));
    um_close(&out);
    put_tally(&out, "retries", &self->retries);
    put_tally(&out, "failures", &self->failures);
    arena *memory = arena_new();
    command_print_json(decode_own(memory, writer_finish(&out)));
    arena_destroy(&memory);
    writer_fini(&out);
}
