#include "store/stats.h"

#include "base/log.h"
#include "store/keys.h"
#include "store/record.h"
#include "store/wallet.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#define DAY_MS (INT64_C(24) * 60 * 60 * 1000)
#define OTHER_REASON "um:other"

enum {
    // Retention is a difference of estimates, for which one HyperLogLog is too coarse.
    SHARDS = 4,
    LONGEST_RETENTION_DAYS = 30,
    DAYS_KEPT = STATS_DAYS_SHOWN + LONGEST_RETENTION_DAYS,
    MONTH_DAYS_KEPT = 31 * STATS_MONTHS_SHOWN,
    NAME_BYTES_MAX = 1 + WALLET_NAME_BYTES_MAX + 1 + STATS_REASON_BYTES_MAX,
    DAYS_HELD = 2,
    SUM_SLOTS = 512,
    SEEN_BITS = 15,
    // Of one list: what a script takes without holding up commits, and what may wait for Redis.
    SENT_BYTES_MAX = 256 * sizeof(player_id),
    HELD_BYTES_MAX = 65536 * sizeof(player_id),
};

_Static_assert((int)STATS_SUMS_MAX < SUM_SLOTS, "a search must end at an empty slot");

static const char add_script[] = {
#include "stats_add.lua.inc"
};
static const char read_script[] = {
#include "stats_read.lua.inc"
};

typedef struct {
    double amount;
    size_t size; // 0 in an empty slot
    char name[NAME_BYTES_MAX];
} sum;

// What has yet to be added to one day.
typedef struct {
    int64_t day;
    um_buffer ids[SHARDS][2]; // of its players, and of the new ones among them
    sum sums[SUM_SLOTS];
    size_t sum_count;
} tally;

struct stats {
    tally days[DAYS_HELD];
    // Spares Redis most repeats of a player within a day. One that gets through changes no count.
    uint64_t seen[1 << SEEN_BITS];
    uint64_t logged;
};

// --- Gathering

const stats_flow *stats_flow_add(const stats_flow *list, um_arena *memory, um_text currency,
                                 int64_t change, const char *reason) {
    if (name_is_reserved(um_text_of(reason)) && strcmp(reason, WALLET_REASON_BURNT) != 0)
        return list;
    size_t kept = strnlen(reason, STATS_REASON_BYTES_MAX);
    while (kept > 0 && (reason[kept] & 0xc0) == 0x80) // within a character
        kept--;
    size_t size = 1 + currency.size + 1 + kept;
    stats_flow *flow = um_arena_alloc(memory, 1, sizeof *flow + size);
    *flow = (stats_flow){list, change, size};
    flow->name[0] = change > 0 ? '+' : '-';
    memcpy(flow->name + 1, currency.data, currency.size);
    flow->name[1 + currency.size] = ' ';
    memcpy(flow->name + size - kept, reason, kept);
    return flow;
}

stats *stats_new(void) {
    return um_memory_new(1, sizeof(stats));
}

static void empty(tally *self) {
    for (size_t i = 0; i < 2 * SHARDS; i++)
        um_buffer_fini(&self->ids[i / 2][i % 2]);
    *self = (tally){0};
}

void stats_destroy(stats **self) {
    for (size_t i = 0; *self && i < DAYS_HELD; i++)
        empty(&(*self)->days[i]);
    free(*self);
    *self = NULL;
}

static tally *tally_of(stats *self, int64_t time_ms) {
    int64_t day = time_ms / DAY_MS;
    tally *held = &self->days[(uint64_t)day % DAYS_HELD];
    if (held->day != day) {
        empty(held);
        held->day = day;
    }
    return held;
}

void stats_count_player(stats *self, int64_t time_ms, player_id player, bool is_new) {
    uint64_t halves[2];
    memcpy(halves, player.bytes, sizeof halves);
    uint64_t spread = (halves[0] ^ halves[1]) * UINT64_C(0x9e3779b97f4a7c15);
    uint64_t *seen = &self->seen[spread >> (64 - SEEN_BITS)];
    uint64_t mark = spread + (uint64_t)(time_ms / DAY_MS);
    if (*seen == mark && !is_new)
        return;
    um_buffer *ids = tally_of(self, time_ms)->ids[player.bytes[0] % SHARDS];
    if (ids[0].size >= HELD_BYTES_MAX)
        return;
    *seen = mark;
    um_buffer_append(&ids[0], &player, sizeof player);
    if (is_new)
        um_buffer_append(&ids[1], &player, sizeof player);
}

// NULL if it is new, and there are `cap` already. That cap bounds a search, so FNV-1a will do.
static sum *find_sum(tally *self, const char *name, size_t size, size_t cap) {
    uint32_t at = 2166136261;
    for (size_t i = 0; i < size; i++)
        at = (at ^ (uint8_t)name[i]) * 16777619;
    for (; self->sums[at %= SUM_SLOTS].size > 0; at++) {
        if (self->sums[at].size == size && memcmp(self->sums[at].name, name, size) == 0)
            return &self->sums[at];
    }
    if (self->sum_count >= cap)
        return NULL;
    self->sum_count++;
    self->sums[at].size = size;
    memcpy(self->sums[at].name, name, size);
    return &self->sums[at];
}

static sum *find_other(tally *self, const stats_flow *flow) {
    char name[NAME_BYTES_MAX];
    size_t start = (size_t)((const char *)memchr(flow->name, ' ', flow->size) + 1 - flow->name);
    memcpy(name, flow->name, start);
    memcpy(name + start, OTHER_REASON, sizeof OTHER_REASON);
    return find_sum(self, name, start + strlen(OTHER_REASON), STATS_SUMS_MAX);
}

void stats_count_flows(stats *self, int64_t time_ms, const stats_flow *list) {
    tally *held = tally_of(self, time_ms);
    for (const stats_flow *flow = list; flow; flow = flow->next) {
        sum *total = find_sum(held, flow->name, flow->size, STATS_NAMED_SUMS_MAX);
        if (total || (total = find_other(held, flow)) != NULL)
            total->amount += (double)flow->change;
    }
}

// --- Keys

typedef struct {
    char string[sizeof "2000-01-01"];
} period;

static struct tm calendar_of(int64_t day) {
    struct tm parts;
    gmtime_r(&(time_t){day * (DAY_MS / 1000)}, &parts);
    return parts;
}

static period date_of(int64_t day) {
    period date = {0};
    struct tm parts = calendar_of(day);
    strftime(date.string, sizeof date.string, "%Y-%m-%d", &parts);
    return date;
}

static period month_of(int64_t day) {
    period month = date_of(day);
    month.string[strlen("2000-01")] = '\0';
    return month;
}

static void add_key(store_request *request, period when, const char *part, int shard) {
    store_key key;
    snprintf(key.data, sizeof key.data, KEY_STATS "%s:%s:%d", when.string, part, shard);
    store_arguments_add(&request->arguments, um_text_of(key.data));
    request->key_count++;
}

// --- Adding to Redis

static bool is_empty(const tally *self) {
    size_t held = self->sum_count;
    for (size_t i = 0; i < 2 * SHARDS; i++)
        held += self->ids[i / 2][i % 2].size;
    return held == 0;
}

static store_request request_to_add(const tally *self) {
    store_request request = {.script = add_script};
    store_arguments *arguments = &request.arguments;
    period date = date_of(self->day), month = month_of(self->day);
    add_key(&request, date, "sums", 0);
    for (int shard = 0; shard < SHARDS; shard++) {
        add_key(&request, date, "players", shard);
        add_key(&request, date, "new", shard);
        add_key(&request, month, "players", shard);
    }
    store_arguments_add_int(arguments, (self->day + DAYS_KEPT) * DAY_MS);
    store_arguments_add_int(arguments, (self->day + MONTH_DAYS_KEPT) * DAY_MS);
    store_arguments_add_int(arguments, STATS_NAMED_SUMS_MAX);
    store_arguments_add_int(arguments, STATS_SUMS_MAX);
    for (size_t i = 0; i < 2 * SHARDS; i++) {
        const um_buffer *ids = &self->ids[i / 2][i % 2];
        size_t size = MIN(ids->size, SENT_BYTES_MAX);
        store_arguments_add(arguments, (um_text){size ? ids->data + ids->size - size : "", size});
    }
    for (const sum *each = self->sums; each < self->sums + SUM_SLOTS; each++) {
        if (each->size == 0)
            continue;
        char amount[64];
        snprintf(amount, sizeof amount, "%.0f", each->amount);
        store_arguments_add(arguments, (um_text){each->name, each->size});
        store_arguments_add(arguments, um_text_of(amount));
    }
    return request;
}

static bool send_part(stats *self, tally *held, store *redis, um_arena *memory) {
    store_request request = request_to_add(held);
    bool is_added = store_send(redis, memory, &request, 1);
    if (!is_added && request.failure == STORE_REFUSED && log_is_due(&self->logged))
        log_warning("cannot count for the console's charts: %s", store_last_problem(redis));
    if (is_added || request.failure == STORE_UNSURE || request.failure == STORE_REFUSED) {
        memset(held->sums, 0, sizeof held->sums);
        held->sum_count = 0;
    }
    // Unlike a sum, a player may safely be added twice.
    for (size_t i = 0; is_added && i < 2 * SHARDS; i++) {
        um_buffer *ids = &held->ids[i / 2][i % 2];
        ids->size -= MIN(ids->size, SENT_BYTES_MAX);
    }
    return is_added;
}

void stats_flush(stats *self, store *redis, um_arena *memory) {
    for (tally *held = self->days; held < self->days + DAYS_HELD; held++) {
        while (!is_empty(held) && send_part(self, held, redis, memory))
            continue;
    }
}

// --- Reading

// By their age in days.
static const int cohorts[] = {0, 1, 7, LONGEST_RETENTION_DAYS};
enum { READ_SUMS, READ_PLAYERS, READ_COHORTS };

static store_request request_to_read(period when, int64_t day, size_t cohort_count) {
    store_request request = {.script = read_script};
    add_key(&request, when, "sums", 0);
    for (int shard = 0; shard < SHARDS; shard++)
        add_key(&request, when, "players", shard);
    for (size_t i = 0; i < cohort_count * SHARDS; i++)
        add_key(&request, date_of(day - cohorts[i / SHARDS]), "new", (int)(i % SHARDS));
    store_arguments_add_int(&request.arguments, SHARDS);
    return request;
}

static void put_sums(um_writer *out, um_arena *memory, const um_value *sums) {
    um_open_array(out, "flows");
    for (size_t i = 0; i < um_count(sums); i += 2) {
        um_text name = um_string(um_at(sums, i));
        const char *space = memchr(name.data, ' ', name.size), *end = name.data + name.size;
        if (!space || space == name.data)
            continue;
        um_open_array(out, NULL);
        um_put_text(out, NULL, (um_text){name.data + 1, (size_t)(space - name.data - 1)});
        um_put_text(out, NULL, (um_text){space + 1, (size_t)(end - space - 1)});
        um_put_number(out, NULL,
                      strtod(um_arena_copy(memory, um_string(um_at(sums, i + 1))).data, NULL));
        um_close(out);
    }
    um_close(out);
}

static void put_day(um_writer *out, um_arena *memory, const um_value *read) {
    um_put_value(out, "new", um_at(um_at(read, READ_COHORTS), 0));
    um_open_array(out, "retention");
    for (size_t i = 1; i < UM_COUNT_OF(cohorts); i++) {
        um_open_map(out, NULL);
        um_put_int(out, "after", cohorts[i]);
        um_put_value(out, "of", um_at(um_at(read, READ_COHORTS + i), 0));
        um_put_value(out, "returned", um_at(um_at(read, READ_COHORTS + i), 1));
        um_close(out);
    }
    um_close(out);
    put_sums(out, memory, um_at(read, READ_SUMS));
}

bool stats_put(store *redis, um_arena *memory, int64_t time_ms, um_writer *out) {
    enum { DAYS = STATS_DAYS_PER_READ, COUNT = DAYS + STATS_MONTHS_SHOWN };
    store_request reads[COUNT];
    period periods[COUNT];
    int64_t last = time_ms / DAY_MS;
    for (int64_t i = 0, day = last - DAYS + 1; i < DAYS; i++, day++) {
        periods[i] = date_of(day);
        reads[i] = request_to_read(periods[i], day, UM_COUNT_OF(cohorts));
    }
    for (int64_t i = COUNT - 1, day = last; i >= DAYS; i--, day -= calendar_of(day).tm_mday) {
        periods[i] = month_of(day);
        reads[i] = request_to_read(periods[i], day, 0);
    }
    if (!store_send(redis, memory, reads, COUNT))
        return false;
    um_open_array(out, "days");
    for (size_t i = 0; i < COUNT; i++) {
        if (i == DAYS) {
            um_close(out);
            um_open_array(out, "months");
        }
        um_open_map(out, NULL);
        um_put_string(out, "date", periods[i].string);
        um_put_value(out, "players", um_at(reads[i].reply, READ_PLAYERS));
        if (i < DAYS)
            put_day(out, memory, reads[i].reply);
        um_close(out);
    }
    um_close(out);
    return true;
}
