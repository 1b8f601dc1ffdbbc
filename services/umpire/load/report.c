// Counting outcomes, and adding reports up.
#include "report.h"

#include "base/clock.h"
#include "scenarios.h"
#include "umpire/command.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const results_percentile results_percentiles[RESULTS_PERCENTILES] = {
    {"p50", 500}, {"p90", 900}, {"p99", 990}, {"p99.9", 999}, {"max", 1000}};

const char *const results_kind_names[RESULTS_KINDS] = {
    [REPORT_REFUSED] = "refusals", [REPORT_RETRIED] = "retries", [REPORT_FAILED] = "failures"};

// --- Latencies

enum { STEPS = 1 << LATENCY_STEP_BITS };

static int latencies_bucket_of(int64_t latency_us) {
    if (latency_us < STEPS)
        return latency_us < 0 ? 0 : (int)latency_us;
    if (latency_us >> LATENCY_BITS)
        return LATENCY_BUCKETS - 1;
    int shift = 63 - __builtin_clzll((uint64_t)latency_us) - LATENCY_STEP_BITS;
    return shift * STEPS + (int)(latency_us >> shift);
}

// The highest latency in the bucket.
static int64_t latencies_top_us(int bucket) {
    int shift = bucket < STEPS ? 0 : bucket / STEPS - 1;
    return ((int64_t)(bucket - shift * STEPS + 1) << shift) - 1;
}

void latencies_add(latencies *self, int64_t latency_us) {
    self->buckets[latencies_bucket_of(latency_us)]++;
    self->count++;
    if (latency_us > self->max_us)
        self->max_us = latency_us;
}

int64_t latencies_percentile_us(const latencies *self, int permille) {
    return latencies_ranked_us(self, (self->count * permille + 999) / 1000);
}

int64_t latencies_ranked_us(const latencies *self, int64_t rank) {
    int64_t seen = 0;
    for (int bucket = 0; bucket < LATENCY_BUCKETS - 1; bucket++) {
        seen += self->buckets[bucket];
        if (seen >= rank)
            return latencies_top_us(bucket) < self->max_us ? latencies_top_us(bucket)
                                                           : self->max_us;
    }
    return self->max_us;
}

// --- Counts

// The size of the printable character that the text starts with, or 0.
static size_t printable_size(um_text text) {
    uint8_t first = (uint8_t)text.data[0];
    if (first < 0x80)
        return first >= ' ' && first != 0x7f;
    size_t size = um_utf8_character_size(text);
    // U+0080 to U+009F steer some terminals.
    return size == 2 && first == 0xc2 && (uint8_t)text.data[1] < 0xa0 ? 0 : size;
}

void results_copy_text(char *to, size_t capacity, um_text text) {
    size_t at = 0;
    while (at < text.size) {
        size_t size = printable_size((um_text){text.data + at, text.size - at});
        um_text next = size ? (um_text){text.data + at, size} : um_text_of("?");
        if (at + next.size >= capacity)
            break;
        memcpy(to + at, next.data, next.size);
        at += next.size;
    }
    to[at] = '\0';
}

static size_t find_code(const results_tally *self, const char *code) {
    size_t row = 0;
    while (row < self->size && strcmp(code, self->rows[row].code) != 0)
        row++;
    return row;
}

void results_tally_add(results_tally *self, um_text code, int64_t count) {
    char label[RESULTS_LABEL_BYTES];
    results_copy_text(label, sizeof label, code.size ? code : um_text_of("no_code"));
    size_t row = find_code(self, label);
    if (row == self->size && row - (find_code(self, "other") < row) >= RESULTS_CODES_MAX - 1) {
        snprintf(label, sizeof label, "other");
        row = find_code(self, label);
    }
    if (row == self->size)
        memcpy(self->rows[self->size++].code, label, sizeof label);
    self->rows[row].count += count;
    self->total += count;
}

results_row *results_handler(report *self, int64_t id, const char *name) {
    size_t at = 0;
    while (at < self->handler_count && self->handlers[at]->id < id)
        at++;
    if (at < self->handler_count && self->handlers[at]->id == id)
        return self->handlers[at];
    size_t named = 0;
    for (size_t i = 0; i < self->handler_count; i++)
        named += self->handlers[i]->id != RESULTS_OTHER_ID;
    if (named >= RESULTS_HANDLERS_MAX - 1 && id != RESULTS_OTHER_ID)
        return results_handler(self, RESULTS_OTHER_ID, "other");
    results_row *row = um_memory_new(1, sizeof *row);
    row->id = id;
    um_text label = name ? um_text_of(name) : scenarios_handler_name(self->listed, id);
    if (label.size > 0)
        results_copy_text(row->name, sizeof row->name, label);
    else
        snprintf(row->name, sizeof row->name, "%" PRId64, id);
    for (size_t i = self->handler_count++; i > at; i--)
        self->handlers[i] = self->handlers[i - 1];
    return self->handlers[at] = row;
}

results_second *results_second_at(report *self, int64_t second) {
    size_t at = second < 0 ? 0 : (size_t)second;
    if (at >= REPORT_SECONDS_MAX)
        at = REPORT_SECONDS_MAX - 1;
    if (at >= self->second_capacity) {
        self->second_capacity = 2 * at + 16;
        self->timeline =
            um_memory_resize(self->timeline, self->second_capacity, sizeof *self->timeline);
    }
    while (self->second_count <= at)
        self->timeline[self->second_count++] = (results_second){0};
    return &self->timeline[at];
}

static void progress_erase(report *self) {
    if (self->progress.is_live && self->progress.drawn_at_us > 0)
        um_terminal_show_progress("");
    self->progress.is_live = false;
}

report *report_new(const report_setup *setup) {
    report *self = um_memory_new(1, sizeof *self);
    results_copy_text(self->scenario, sizeof self->scenario,
                      um_text_of(setup->scenario ? setup->scenario : ""));
    results_copy_text(self->transport, sizeof self->transport,
                      um_text_of(setup->transport ? setup->transport : ""));
    snprintf(self->all.name, sizeof self->all.name, "all");
    self->listed = setup->listed;
    self->clients = 1;
    self->players = setup->players;
    self->connections = setup->connections;
    self->planned_seconds = setup->seconds;
    self->seed = setup->seed;
    self->target_rate = setup->rate;
    return self;
}

void report_destroy(report **self) {
    if (!*self)
        return;
    progress_erase(*self);
    for (size_t i = 0; i < (*self)->handler_count; i++)
        free((*self)->handlers[i]);
    free((*self)->timeline);
    free(*self);
    *self = NULL;
}

void report_begin(report *self) {
    self->started_at_ms = clock_wall_ms();
    self->progress.is_live = isatty(STDERR_FILENO);
}

static void close_gap(report *self, int64_t at_us) {
    if (at_us - self->last_served_us > self->gap_us) {
        self->gap_us = at_us - self->last_served_us;
        self->gap_from_us = self->last_served_us;
    }
    if (at_us > self->last_served_us)
        self->last_served_us = at_us;
}

static void keep_first_failure(report *self, const results_row *row, const report_outcome *failed) {
    um_problem said;
    um_problem_describe(&said, "%s: %.*s (%.*s)", row->name, UM_PRINT(failed->message),
                        UM_PRINT(failed->code));
    results_copy_text(self->first_failure.text, sizeof said.text, um_text_of(said.text));
}

void report_record(report *self, const report_outcome *outcome) {
    results_row *row = results_handler(self, outcome->handler_id, outcome->handler_name);
    results_second *second = results_second_at(self, outcome->at_us / 1000000);
    if (outcome->kind != REPORT_SUCCEEDED) {
        results_tally_add(&row->codes[outcome->kind], outcome->code, 1);
        results_tally_add(&self->all.codes[outcome->kind], outcome->code, 1);
    }
    if (outcome->kind == REPORT_RETRIED) {
        second->retried++;
    } else if (outcome->kind == REPORT_FAILED) {
        second->failed++;
        if (!self->first_failure.text[0])
            keep_first_failure(self, row, outcome);
    } else {
        second->served++;
        second->buckets[latencies_bucket_of(outcome->latency_us) >> RESULTS_COARSE_BITS]++;
        latencies_add(&row->served, outcome->latency_us);
        latencies_add(&self->all.served, outcome->latency_us);
        close_gap(self, outcome->at_us);
    }
}

void report_end(report *self, int64_t at_us) {
    self->elapsed_us = at_us;
    close_gap(self, at_us);
    // A run that ends in a stall has seconds in which nothing was recorded.
    results_second_at(self, (at_us - 1) / 1000000);
    progress_erase(self);
}

void report_verified(report *self, int64_t checked, int64_t differing, const char *first) {
    self->verify.was_run = true;
    self->verify.checked += checked;
    self->verify.differing += differing;
    if (first && !self->verify.first.text[0])
        results_copy_text(self->verify.first.text, sizeof self->verify.first.text,
                          um_text_of(first));
}

int64_t report_count(const report *self, report_kind kind, const char *code) {
    const results_tally *tally = &self->all.codes[kind];
    size_t row = find_code(tally, code);
    return row < tally->size ? tally->rows[row].count : 0;
}

double results_rate(const report *self, int64_t count) {
    return self->elapsed_us > 0 ? (double)count * 1e6 / (double)self->elapsed_us : 0;
}

double results_ms(const results_row *row, int permille) {
    return (double)latencies_percentile_us(&row->served, permille) / 1000;
}

double results_second_ms(const results_second *self, int permille) {
    int64_t rank = (self->served * permille + 999) / 1000;
    int bucket = 0;
    for (int64_t seen = self->buckets[0]; seen < rank && bucket < RESULTS_COARSE_BUCKETS - 1;)
        seen += self->buckets[++bucket];
    return (double)latencies_top_us(((bucket + 1) << RESULTS_COARSE_BITS) - 1) / 1000;
}

void results_row_add(results_row *self, const results_row *other) {
    for (int bucket = 0; bucket < LATENCY_BUCKETS; bucket++)
        self->served.buckets[bucket] += other->served.buckets[bucket];
    self->served.count += other->served.count;
    if (other->served.max_us > self->served.max_us)
        self->served.max_us = other->served.max_us;
    for (size_t kind = 0; kind < RESULTS_KINDS; kind++) {
        const results_tally *tally = &other->codes[kind];
        for (size_t i = 0; i < tally->size; i++)
            results_tally_add(&self->codes[kind], um_text_of(tally->rows[i].code),
                              tally->rows[i].count);
    }
}

void results_second_add(results_second *self, const results_second *other) {
    self->served += other->served;
    self->retried += other->retried;
    self->failed += other->failed;
    for (size_t i = 0; i < RESULTS_COARSE_BUCKETS; i++)
        self->buckets[i] += other->buckets[i];
}

static void merge_label(char label[RESULTS_LABEL_BYTES], const char *other) {
    if (strcmp(label, other) != 0)
        snprintf(label, RESULTS_LABEL_BYTES, "several");
}

static void add_part(report *self, const report *part) {
    int64_t later_us = (part->started_at_ms - self->started_at_ms) * 1000;
    merge_label(self->scenario, part->scenario);
    merge_label(self->transport, part->transport);
    self->clients += part->clients;
    self->players += part->players;
    self->connections += part->connections;
    self->target_rate += part->target_rate;
    if (later_us + part->elapsed_us > self->elapsed_us)
        self->elapsed_us = later_us + part->elapsed_us;
    if (part->gap_us > self->gap_us) {
        self->gap_us = part->gap_us;
        self->gap_from_us = later_us + part->gap_from_us;
    }
    results_row_add(&self->all, &part->all);
    for (size_t i = 0; i < part->handler_count; i++) {
        const results_row *row = part->handlers[i];
        results_row_add(results_handler(self, row->id, row->name), row);
    }
    int64_t later_seconds = (later_us + 500000) / 1000000;
    for (size_t i = 0; i < part->second_count; i++)
        results_second_add(results_second_at(self, later_seconds + (int64_t)i), &part->timeline[i]);
    if (!self->first_failure.text[0])
        self->first_failure = part->first_failure;
    if (part->verify.was_run)
        report_verified(self, part->verify.checked, part->verify.differing,
                        part->verify.first.text);
}

report *results_merge(report *const *parts, size_t count, um_problem *why) {
    UM_ENSURE(count > 0);
    const report *first = parts[0];
    int64_t last_start_ms = 0;
    for (size_t i = 0; i < count; i++) {
        if (parts[i]->started_at_ms < first->started_at_ms)
            first = parts[i];
        if (parts[i]->started_at_ms > last_start_ms)
            last_start_ms = parts[i]->started_at_ms;
    }
    if ((last_start_ms - first->started_at_ms) / 1000 > REPORT_SECONDS_MAX) {
        um_problem_describe(why, "these runs started more than a day apart");
        return NULL;
    }
    report *self = report_new(&(report_setup){
        .scenario = first->scenario, .transport = first->transport, .seed = first->seed});
    self->clients = 0;
    self->started_at_ms = first->started_at_ms;
    for (size_t i = 0; i < count; i++)
        add_part(self, parts[i]);
    return self;
}

// --- Progress

enum { REDRAW_US = 250 * 1000, BAR_CELLS = 12 };

static void describe(um_buffer *line, report *self, int64_t at_us) {
    int64_t second = at_us / 1000000;
    if (self->planned_seconds > 0) {
        int64_t done = at_us * BAR_CELLS / (self->planned_seconds * 1000000);
        um_buffer_append_byte(line, '[');
        for (int cell = 0; cell < BAR_CELLS; cell++)
            um_buffer_append_byte(line, cell < done ? '#' : '.');
        um_buffer_append_string(line, "] ");
    }
    um_buffer_printf(line, "%" PRId64 " s  %" PRId64 "/s", second,
                     (self->all.served.count - self->progress.served_then) * 1000000 /
                         (at_us - self->progress.drawn_at_us));
    const results_second *last = results_second_at(self, second - 1);
    if (last->served > 0)
        um_buffer_printf(line, "  p50 %.1f  p99 %.1f ms", results_second_ms(last, 500),
                         results_second_ms(last, 990));
    um_buffer_printf(line, "  %" PRId64 " retried  %" PRId64 " failed",
                     self->all.codes[REPORT_RETRIED].total, self->all.codes[REPORT_FAILED].total);
}

void report_progress(report *self, int64_t at_us) {
    if (!self->progress.is_live || at_us - self->progress.drawn_at_us < REDRAW_US)
        return;
    um_buffer line = {0};
    describe(&line, self, at_us);
    um_terminal_show_progress(um_buffer_string(&line));
    um_buffer_fini(&line);
    self->progress.drawn_at_us = at_us;
    self->progress.served_then = self->all.served.count;
}
