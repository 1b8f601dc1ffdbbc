// A report as one HTML file: the values and charts that fill ../load_report.html.
#include "../commands.h"
#include "report.h"

#include <inttypes.h>
#include <math.h>

static const char page[] = {
#include "load_report.html.inc"
};

// --- The page's tags are a few of Mustache's. {{key}} is a value, escaped. {{#key}}...{{/key}} is
// shown for each item of an array, or once for anything else that is set; {{^key}} if it is not.

static void write_value(um_buffer *out, const um_value *value) {
    if (um_is_int(value)) {
        int64_t count = um_int(value, 0), unit = 1;
        while (count / unit >= 1000)
            unit *= 1000;
        um_buffer_append_int(out, count / unit);
        for (unit /= 1000; unit > 0; unit /= 1000)
            um_buffer_printf(out, ",%03" PRId64, count / unit % 1000);
    }
    um_text text = um_string(value);
    for (size_t i = 0; i < text.size; i++) {
        if (strchr("<>&\"'", text.data[i]))
            um_buffer_printf(out, "&#%d;", text.data[i]);
        else
            um_buffer_append_byte(out, text.data[i]);
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static void render(um_buffer *out, const char *at, const char *end, const um_value *scope) {
    for (const char *tag; (tag = memmem(at, (size_t)(end - at), "{{", 2));) {
        um_buffer_append(out, at, (size_t)(tag - at));
        bool is_section = tag[2] == '#' || tag[2] == '^';
        um_text key = {tag + 2 + is_section, strcspn(tag + 2 + is_section, "}")};
        const um_value *value = um_find(scope, key);
        at = key.data + key.size + 2;
        if (!is_section) {
            write_value(out, value);
            continue;
        }
        um_problem closing;
        um_problem_describe(&closing, "{{/%.*s}}", UM_PRINT(key));
        const char *stop = strstr(at, closing.text);
        UM_ENSURE(stop != NULL);
        bool is_set = um_bool(value, false) || um_int(value, 0) || um_string(value).size > 0;
        for (size_t i = 0; i < um_count(value); i++)
            render(out, at, stop, um_at(value, i));
        if (is_set == (tag[2] == '#'))
            render(out, at, stop, scope);
        at = stop + strlen(closing.text);
    }
    um_buffer_append(out, at, (size_t)(end - at));
}

UM_PRINTF(3, 4) static void put_format(um_writer *out, const char *key, const char *format, ...) {
    um_problem made;
    va_list arguments;
    va_start(arguments, format);
    um_problem_vdescribe(&made, format, arguments);
    va_end(arguments);
    um_put_string(out, key, made.text);
}

// Empties `text`, for the next.
static void put_buffer(um_writer *out, const char *key, um_buffer *text) {
    um_put_text(out, key, um_buffer_text(text));
    um_buffer_fini(text);
    *text = (um_buffer){0};
}

// --- Line charts

enum { CHART_POINTS_MAX = 240, CHART_LINES_MAX = 3, DOTS_MAX = 30 };
enum { TIME_MARKS = 8, NINES = 4, POINTS_PER_NINE = 40 };
// The plot's edges, as the page's grid has them.
enum { LEFT = 50, RIGHT = 496, TOP = 10, BOTTOM = 204 };

typedef struct {
    const char *name, *style;
    double y[CHART_POINTS_MAX]; // NAN leaves a hole
} chart_line;

// Across it are seconds, or else nines. One that is not logarithmic is filled.
typedef struct {
    const char *title, *note;
    bool is_logarithmic, counts_nines;
    double x_max, x[CHART_POINTS_MAX];
    size_t point_count;
    chart_line lines[CHART_LINES_MAX]; // those with no name are left out
} chart;

// On a logarithmic axis these are powers of ten.
typedef struct {
    double low, high, step;
} axis;

// The least of 1, 2 or 5 times a power of ten that is no less than `least`.
static double chart_round_step(double least) {
    double power = pow(10, floor(log10(least)));
    double factor = least / power;
    return power * (factor <= 1 ? 1 : factor <= 2 ? 2 : factor <= 5 ? 5 : 10);
}

static axis axis_of(const chart *self) {
    double low = INFINITY, high = 0;
    for (size_t line = 0; line < CHART_LINES_MAX && self->lines[line].name; line++) {
        for (size_t i = 0; i < self->point_count; i++) {
            double y = self->lines[line].y[i];
            low = y > 0 ? fmin(low, y) : low;
            high = fmax(high, y);
        }
    }
    if (high == 0)
        return (axis){0, 1, 1};
    if (self->is_logarithmic)
        return (axis){floor(log10(low)), floor(log10(high)) + 1, 1};
    double step = chart_round_step(high / 5);
    return (axis){0, step * ceil(high / step), step};
}

static double across(const chart *self, double x) {
    return LEFT + (RIGHT - LEFT) * x / self->x_max;
}

static double down(const axis *scale, double position) {
    return BOTTOM - (BOTTOM - TOP) * fmax(position - scale->low, 0) / (scale->high - scale->low);
}

static void put_point(um_writer *out, double x, double y, const char *label) {
    um_open_map(out, NULL);
    put_format(out, "x", "%.1f", x);
    put_format(out, "y", "%.1f", y);
    um_put_string(out, "label", label);
    um_close(out);
}

static void put_axes(um_writer *out, const chart *self, const axis *scale) {
    static const char *const shares[NINES + 1] = {"0%", "90%", "99%", "99.9%", "99.99%"};
    um_problem label;
    um_open_array(out, "grid");
    for (long i = 0; i <= lround((scale->high - scale->low) / scale->step); i++) {
        double position = scale->low + (double)i * scale->step;
        double value = self->is_logarithmic ? pow(10, position) : position;
        bool is_large = value >= 1000 && !self->is_logarithmic;
        um_problem_describe(&label, "%g%s", is_large ? value / 1000 : value, is_large ? "k" : "");
        put_point(out, LEFT, down(scale, position), label.text);
    }
    um_close(out);
    int unit = self->x_max > 600 ? 60 : 1;
    double step = chart_round_step(fmax(self->x_max / unit / TIME_MARKS, 1));
    um_open_array(out, "marks");
    for (int i = 0; i * step * unit <= self->x_max; i++) {
        um_problem_describe(&label, "%g %s", i * step, unit > 1 ? "min" : "s");
        put_point(out, across(self, i * step * unit), BOTTOM,
                  self->counts_nines && i <= NINES ? shares[i] : label.text);
    }
    um_close(out);
}

static void put_line(um_writer *out, const chart *self, const axis *scale, const chart_line *line) {
    um_buffer path = {0};
    um_open_map(out, NULL);
    um_put_string(out, "name", line->name);
    um_put_string(out, "style", line->style);
    if (!self->is_logarithmic && self->point_count > 1)
        put_format(out, "areaFrom", "%.1f", across(self, self->x[0]));
    um_open_array(out, "dots");
    for (size_t i = 0; i < self->point_count; i++) {
        if (isnan(line->y[i]))
            continue;
        double x = across(self, self->x[i]);
        double y = down(scale, self->is_logarithmic ? log10(fmax(line->y[i], 1e-9)) : line->y[i]);
        // A stroke of no length shows as a dot, so a point between two holes is not lost.
        bool is_first = i == 0 || isnan(line->y[i - 1]);
        um_buffer_printf(&path, is_first ? "M%.1f %.1fh0" : "L%.1f %.1f", x, y);
        um_problem label;
        um_problem_describe(&label, "%s: %.6g", line->name, line->y[i]);
        if (self->point_count <= DOTS_MAX)
            put_point(out, x, y, label.text);
    }
    um_close(out);
    put_buffer(out, "path", &path);
    um_close(out);
}

static void put_chart(um_writer *out, const chart *self) {
    axis scale = axis_of(self);
    um_open_map(out, NULL);
    um_put_string(out, "title", self->title);
    um_put_string(out, "note", self->note);
    put_axes(out, self, &scale);
    um_open_array(out, "lines");
    for (size_t i = 0; i < CHART_LINES_MAX && self->lines[i].name; i++)
        put_line(out, self, &scale, &self->lines[i]);
    um_close(out);
    um_close(out);
}

// The replies that trail in after the last whole second would look like a collapse of the rate.
static size_t seconds_to_chart(const report *results) {
    size_t whole = results->elapsed_us < 1000000 ? 1 : (size_t)(results->elapsed_us / 1000000);
    return whole < results->second_count ? whole : results->second_count;
}

static void plot_time(const report *results, chart *rate, chart *latency, chart *trouble) {
    static const int permilles[CHART_LINES_MAX] = {500, 990, 1000};
    size_t seconds = seconds_to_chart(results);
    size_t stride = (seconds + CHART_POINTS_MAX - 1) / CHART_POINTS_MAX;
    chart *charts[] = {rate, latency, trouble};
    for (size_t from = 0, point = 0; from < seconds; from += stride, point++) {
        size_t to = from + stride < seconds ? from + stride : seconds;
        results_second sum = {0};
        for (size_t i = from; i < to; i++)
            results_second_add(&sum, &results->timeline[i]);
        // The last point takes the trailing troubles, which are often the ones that matter.
        for (size_t i = to; to == seconds && i < results->second_count; i++) {
            sum.retried += results->timeline[i].retried;
            sum.failed += results->timeline[i].failed;
        }
        double span = (double)(to - from);
        for (size_t i = 0; i < UM_COUNT_OF(charts); i++)
            charts[i]->x[charts[i]->point_count++] = (double)from + span / 2;
        rate->lines[0].y[point] = (double)sum.served / span;
        trouble->lines[0].y[point] = (double)sum.retried / span;
        trouble->lines[1].y[point] = (double)sum.failed / span;
        for (size_t i = 0; i < CHART_LINES_MAX; i++)
            latency->lines[i].y[point] = sum.served ? fmin(results_second_ms(&sum, permilles[i]),
                                                           results_ms(&results->all, 1000))
                                                    : NAN;
    }
    for (size_t i = 0; i < UM_COUNT_OF(charts); i++)
        charts[i]->x_max = seconds ? (double)seconds : 1;
}

// Each step along the axis is one more nine, which gives the tail the room that it deserves.
static void plot_spread(const report *results, chart *self) {
    const latencies *served = &results->all.served;
    for (int i = 0; served->count > 0 && i <= NINES * POINTS_PER_NINE; i++) {
        double nines = (double)i / POINTS_PER_NINE;
        int64_t rank = (int64_t)fmax(ceil((double)served->count * (1 - pow(10, -nines))), 1);
        self->x[self->point_count] = nines;
        self->lines[0].y[self->point_count++] = (double)latencies_ranked_us(served, rank) / 1000;
    }
}

static void put_charts(um_writer *out, const report *results) {
    chart rate = {.title = "Throughput",
                  .note = "Requests served per second",
                  .lines = {{.name = "served", .style = "blue"}}};
    chart latency = {.title = "Latency over time",
                     .note = "Milliseconds, on a logarithmic scale",
                     .is_logarithmic = true,
                     .lines = {{.name = "p50", .style = "blue"},
                               {.name = "p99", .style = "violet"},
                               {.name = "max", .style = "grey"}}};
    chart trouble = {
        .title = "Retries and failures",
        .note = "Per second",
        .lines = {{.name = "retries", .style = "amber"}, {.name = "failures", .style = "red"}}};
    chart spread = {.title = "Latency by percentile",
                    .note = "Milliseconds within which that share of requests was served",
                    .is_logarithmic = true,
                    .counts_nines = true,
                    .x_max = NINES,
                    .lines = {{.name = "all handlers", .style = "violet"}}};
    plot_time(results, &rate, &latency, &trouble);
    plot_spread(results, &spread);
    put_chart(out, &rate);
    put_chart(out, &latency);
    put_chart(out, &trouble);
    put_chart(out, &spread);
}

// --- Page

static void put_latency(um_writer *out, const char *name, double ms, bool is_known) {
    um_open_map(out, NULL);
    um_put_string(out, "name", name);
    if (is_known)
        put_format(out, "ms", "%.*f", ms < 10 ? 2 : ms < 100 ? 1 : 0, ms);
    um_close(out);
}

static void put_row(um_writer *out, const report *results, const results_row *row) {
    um_open_map(out, NULL);
    um_put_string(out, "name", row->name);
    um_put_int(out, "served", row->served.count);
    um_put_int(out, "rate", llround(results_rate(results, row->served.count)));
    um_put_int(out, "retries", row->codes[REPORT_RETRIED].total);
    um_put_int(out, "failures", row->codes[REPORT_FAILED].total);
    um_open_array(out, "latencies");
    for (size_t i = 0; i < RESULTS_PERCENTILES; i++)
        put_latency(out, results_percentiles[i].name,
                    results_ms(row, results_percentiles[i].permille), row->served.count > 0);
    um_close(out);
    um_close(out);
}

static void put_figures(um_writer *out, const report *results) {
    um_open_array(out, "all");
    put_row(out, results, &results->all);
    um_close(out);
    um_open_array(out, "handlers");
    for (size_t i = 0; i < results->handler_count; i++)
        put_row(out, results, results->handlers[i]);
    um_close(out);
    um_open_array(out, "tiles");
    if (results->all.served.count > 0) {
        put_latency(out, "p50", results_ms(&results->all, 500), true);
        put_latency(out, "p99", results_ms(&results->all, 990), true);
        put_latency(out, "p99.9", results_ms(&results->all, 999), true);
    }
    put_latency(out, "Longest gap", (double)results->gap_us / 1000, true);
    um_close(out);
}

static void put_codes(um_writer *out, const report *results) {
    bool has_codes = false;
    for (size_t kind = REPORT_REFUSED; kind < RESULTS_KINDS; kind++) {
        um_open_array(out, results_kind_names[kind]);
        for (size_t i = 0; i < results->handler_count; i++) {
            const results_tally *tally = &results->handlers[i]->codes[kind];
            has_codes |= tally->size > 0;
            for (size_t row = 0; row < tally->size; row++) {
                um_open_map(out, NULL);
                um_put_string(out, "handler", results->handlers[i]->name);
                um_put_string(out, "code", tally->rows[row].code);
                um_put_int(out, "count", tally->rows[row].count);
                um_close(out);
            }
        }
        um_close(out);
    }
    um_put_bool(out, "hasCodes", has_codes);
}

static void put_sentences(um_writer *out, const report *results, const verdict *judged) {
    um_buffer text = {0};
    summary_describe_run(&text, results);
    put_buffer(out, "run", &text);
    um_put_bool(out, "passed", judged->has_passed);
    um_open_array(out, "checks");
    for (size_t i = 0; i < judged->count; i++) {
        um_open_map(out, NULL);
        um_put_bool(out, "passed", judged->checks[i].has_passed);
        summary_describe_check(&text, &judged->checks[i]);
        put_buffer(out, "text", &text);
        um_close(out);
    }
    um_close(out);
    if (results->verify.was_run)
        summary_describe_verify(&text, results);
    put_buffer(out, "verify", &text);
    um_put_string(out, "firstFailure", results->first_failure.text);
    utc_text started = command_format_utc(results->started_at_ms);
    put_format(out, "started", "%s %s", started.date, started.time);
    put_format(out, "seed", "%" PRId64, results->seed);
    um_put_string(out, "version", UMPIRE_VERSION);
}

void page_write(um_buffer *out, const report *results, const verdict *judged) {
    um_writer *values = um_writer_new();
    um_arena *memory = um_arena_new();
    um_open_map(values, NULL);
    put_sentences(values, results, judged);
    put_figures(values, results);
    put_codes(values, results);
    um_open_array(values, "charts");
    put_charts(values, results);
    render(out, page, page + strlen(page), um_writer_value(values, memory));
    um_arena_destroy(&memory);
    um_writer_destroy(&values);
}
