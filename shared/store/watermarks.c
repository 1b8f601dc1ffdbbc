#include "store/watermarks.h"

#include "proto/limits.h"

#include <endian.h>

// The times of the block being filled, of the one before it, and of all earlier ones.
enum { FILLING, FULL, PASSED, LEVELS };

// A name's lowest bit is its kind. The kind alone names all the sources that were dropped.
enum { GATEWAYS, LINES, KINDS };

// Stored as four little-endian 64-bit integers.
typedef struct {
    uint64_t name;
    int64_t times_us[LEVELS];
} source;

// Longer than a deadline, and than any honest stamp lags.
#define QUIET_US INT64_C(60000000)

_Static_assert(2 * WATERMARKS_BLOCK < LIMIT_RECEIPTS,
               "a watermark must pass a receipt before it goes");

static source source_at(um_text watermarks, size_t index) {
    source found;
    memcpy(&found, watermarks.data + index * sizeof found, sizeof found);
    found.name = le64toh(found.name);
    for (size_t i = 0; i < LEVELS; i++)
        found.times_us[i] = (int64_t)le64toh((uint64_t)found.times_us[i]);
    return found;
}

static uint64_t name_of(uint64_t id, unsigned kind) {
    return id << 2 | KINDS | kind;
}

static int64_t later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static int64_t latest(const source *self) {
    return later(later(self->times_us[FILLING], self->times_us[FULL]), self->times_us[PASSED]);
}

// A line is compared only with itself, so its clock may be anything. Any other time that lies far
// ahead is from a server's clock that has been put right since, and would shut the player out.
static void drop_wrong_times(source *self, int64_t now_us) {
    bool is_line = self->name >= KINDS && self->name % KINDS == LINES;
    for (size_t i = 0; i < LEVELS && !is_line; i++)
        self->times_us[i] = self->times_us[i] > now_us + QUIET_US ? 0 : self->times_us[i];
}

// A gateway serves a player in order, so what it has read itself cannot have overtaken the request.
static bool concerns(const source *self, const request_origin *request) {
    if (request->stamp_us > 0)
        return self->name == LINES || self->name == name_of(request->line, LINES);
    return self->name % KINDS == GATEWAYS &&
           self->name != name_of((uint64_t)request->gateway, GATEWAYS);
}

static int64_t time_of(const request_origin *request) {
    return request->stamp_us > 0 ? request->stamp_us : request->earliest_ms * 1000;
}

static bool reach(um_text watermarks, const request_origin *request, bool at_any_level) {
    for (size_t i = 0; i < watermarks.size / sizeof(source); i++) {
        source each = source_at(watermarks, i);
        drop_wrong_times(&each, request->read_ms * 1000);
        if (concerns(&each, request) &&
            time_of(request) <= (at_any_level ? latest(&each) : each.times_us[PASSED]))
            return true;
    }
    return false;
}

// Receipts also go with age, however few have followed.
bool watermarks_cover(um_text watermarks, const request_origin *request) {
    int64_t aged_us = (request->read_ms - LIMIT_RECEIPT_AGE_MS) * 1000 + QUIET_US;
    return reach(watermarks, request, time_of(request) < aged_us);
}

bool watermarks_are_ahead_of(um_text watermarks, const request_origin *request) {
    return reach(watermarks, request, true);
}

// The first KINDS of them stand for the dropped.
typedef struct {
    source *each;
    size_t count;
    int64_t now_us;
} source_list;

// No client's clock may put the others' watermark ahead of the server's.
static void drop(source_list *self, const source *leaving) {
    int64_t limit_us = self->now_us + INT64_C(2000) * LIMIT_CLOCK_SKEW_MS;
    source *rest = &self->each[leaving->name % KINDS];
    for (size_t i = 0; i < LEVELS; i++) {
        if (leaving->times_us[i] <= limit_us)
            rest->times_us[i] = later(rest->times_us[i], leaving->times_us[i]);
    }
}

// Takes the source out of the list, to be put back last. So the first was heard from longest ago.
static source take(source_list *self, uint64_t name) {
    source found = {.name = name};
    size_t kept = KINDS;
    for (size_t i = KINDS; i < self->count; i++) {
        if (self->each[i].name == name)
            found = self->each[i];
        else
            self->each[kept++] = self->each[i];
    }
    self->count = kept;
    return found;
}

static void raise_time(source_list *self, uint64_t name, int64_t time_us) {
    source raised = take(self, name);
    raised.times_us[FILLING] = later(raised.times_us[FILLING], time_us);
    self->each[self->count++] = raised;
}

// `spared` sources at the end of the list stay, whatever their times.
static void drop_quiet(source_list *self, size_t spared) {
    size_t kept = KINDS;
    for (size_t i = KINDS; i < self->count; i++) {
        size_t left = self->count - i;
        bool is_quiet = latest(&self->each[i]) < self->now_us - QUIET_US;
        if (left > WATERMARKS_SOURCES_MAX || (left > spared && is_quiet))
            drop(self, &self->each[i]);
        else
            self->each[kept++] = self->each[i];
    }
    self->count = kept;
}

static um_text encode(source_list *self, bool ends_block) {
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        source each = self->each[i];
        if (latest(&each) == 0)
            continue;
        if (ends_block) {
            each.times_us[PASSED] = later(each.times_us[PASSED], each.times_us[FULL]);
            each.times_us[FULL] = each.times_us[FILLING];
        }
        each.name = htole64(each.name);
        for (size_t level = 0; level < LEVELS; level++)
            each.times_us[level] = (int64_t)htole64((uint64_t)each.times_us[level]);
        self->each[kept++] = each;
    }
    return (um_text){(const char *)self->each, kept * sizeof(source)};
}

um_text watermarks_add(um_text watermarks, um_arena *memory, const request_origin *request,
                       int64_t receipt_count) {
    size_t stored = watermarks.size / sizeof(source);
    source_list all = {um_arena_alloc(memory, KINDS + stored + KINDS, sizeof(source)), KINDS,
                       request->read_ms * 1000};
    all.each[LINES].name = LINES;
    for (size_t i = 0; i < stored; i++) {
        source each = source_at(watermarks, i);
        drop_wrong_times(&each, all.now_us);
        all.each[each.name < KINDS ? each.name : all.count++] = each;
    }
    raise_time(&all, name_of((uint64_t)request->gateway, GATEWAYS), all.now_us);
    if (request->stamp_us > 0)
        raise_time(&all, name_of(request->line, LINES), request->stamp_us);
    drop_quiet(&all, request->stamp_us > 0 ? 2 : 1);
    return encode(&all, receipt_count % WATERMARKS_BLOCK == 0);
}
