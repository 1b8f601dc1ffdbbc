// The console's charts against made-up play: real engines on a fake clock, and a real Redis.
// STATS_CROWD multiplies the players of the month.
#include "base/process.h"
#include "proto/handlers.h"
#include "store/stats.h"
#include "support/fake_store.h"
#include "support/fake_worker.h"
#include "support/fleet.h"
#include "support/gamer.h"

#include <math.h>
#include <stdlib.h>

#define DAY_MS (INT64_C(24) * 60 * 60 * 1000)
// 2100-01-20, since Redis drops what has expired by its own clock.
#define FIRST_DAY_MS (INT64_C(47501) * DAY_MS)

enum { PAY = 1000, WORKERS = 2 };

static um_status pay(um_call *call) {
    int64_t amount = um_int(um_arg(call, "amount"), 0);
    const char *currency =
                   um_arg(call, "in") ? um_copy_text(call, um_string(um_arg(call, "in"))) : "gold",
               *reason = um_copy_text(call, um_string(um_arg(call, "for")));
    if (um_grant_item(call, "stamp", 1, reason))
        return UM_STOP;
    return amount > 0 ? um_grant(call, currency, amount, reason)
                      : um_spend(call, currency, -amount, reason);
}

static const um_handler handlers[] = {{.id = PAY, .name = "pay", .kind = UM_CHANGE, .run = pay},
                                      {0}};
static const um_service service = {.name = "till", .handlers = handlers};

typedef struct {
    cluster *owner;
    store *redis;
    fake_clock clock;
    fake_store records;
    fake_worker *workers[WORKERS];
    int64_t sequence;
} scene;

static scene *scene_new(cluster *owner, const char *url) {
    scene *self = um_arena_alloc(owner->memory, 1, sizeof *self);
    if (!url)
        cluster_start_redis(owner);
    self->owner = owner;
    self->redis = fleet_store(url ? url : owner->redis_url);
    self->clock.wall_ms = FIRST_DAY_MS;
    fake_store_init(&self->records, &self->clock);
    for (int i = 0; i < WORKERS; i++) {
        self->workers[i] = fake_worker_new(&service, &self->records.interface, &self->clock, i);
        self->workers[i]->host.stats = stats_new();
    }
    return self;
}

static void scene_fini(scene *self) {
    for (int i = 0; i < WORKERS; i++) {
        stats_destroy(&self->workers[i]->host.stats);
        fake_worker_destroy(&self->workers[i]);
    }
    fake_store_fini(&self->records);
    store_destroy(&self->redis);
}

static player_id numbered(int number) {
    uint8_t bytes[sizeof(player_id)] = {0};
    memcpy(bytes, &number, sizeof number);
    return player_id_from_random(bytes);
}

// The workers take turns, so one's cached record is often stale, and its handler runs twice.
static bool play(scene *self, int player, const char *request_id, unsigned flags,
                 const char *payload) {
    player_id id = numbered(player);
    fake_worker *worker = self->workers[++self->sequence % WORKERS];
    um_arena_clear(worker->host.memory);
    fake_job job = {PAY, {1, self->sequence}, .payload = payload, request_id, flags, .id = &id};
    return um_is(um_get(fake_worker_run(worker, job), "outcome"), "success");
}

static void flush(scene *self) {
    for (int i = 0; i < WORKERS; i++)
        stats_flush(self->workers[i]->host.stats, self->redis, self->owner->memory);
}

static const um_value *charts(scene *self) {
    flush(self);
    um_writer out = {0};
    um_open_map(&out, NULL);
    if (!stats_put(self->redis, self->owner->memory, self->clock.wall_ms, &out))
        fail_msg("%s", store_last_problem(self->redis));
    const um_value *read = um_writer_value(&out, self->owner->memory);
    writer_fini(&out);
    return read;
}

static const um_value *today(scene *self) {
    return um_at(um_get(charts(self), "days"), STATS_DAYS_PER_READ - 1);
}

static int64_t flow(const um_value *day, const char *currency, const char *reason, int sign) {
    const um_value *flows = um_get(day, "flows");
    for (size_t i = 0; i < um_count(flows); i++) {
        const um_value *each = um_at(flows, i);
        int64_t amount = (int64_t)um_number(um_at(each, 2), 0);
        if (um_is(um_at(each, 0), currency) && um_is(um_at(each, 1), reason) && amount * sign > 0)
            return amount;
    }
    return 0;
}

// The manual's error: 2 players and 1.5% of a count, or for retention of the geometric mean of two.
static void assert_near(const um_value *shown, int truth, double scale) {
    int64_t error = llabs(um_int(shown, -9) - truth);
    if ((double)error > 2 + 0.015 * scale)
        fail_msg("%d is shown as %d", truth, (int)um_int(shown, -9));
}

static void a_month_of_play_is_charted(cluster *c) {
    enum { DAYS = 36, DAYS_OF_JANUARY = 12 };
    const char *wanted = getenv("STATS_CROWD");
    int crowd = wanted ? (int)strtol(wanted, NULL, 10) : 1;
    scene *test = scene_new(c, NULL);
    int first[DAYS + 1] = {0}, active[DAYS] = {0}, returned[DAYS][DAYS] = {0}, monthly[2] = {0};
    int64_t earned[DAYS] = {0}, spent[DAYS] = {0};
    int *last_month = um_arena_alloc(c->memory, (size_t)crowd * DAYS * 120, sizeof(int));
    unsigned seed = 21;
    for (int day = 0; day < DAYS; day++) {
        first[day + 1] = first[day] + crowd * (60 + rand_r(&seed) % 60);
        int month = 1 + (day >= DAYS_OF_JANUARY);
        for (int player = 0, came = 0; player < first[day + 1]; player++) {
            came += player == first[came + 1];
            if (came < day && rand_r(&seed) % 100 >= 10 + 40 / (day - came))
                continue;
            test->clock.wall_ms = FIRST_DAY_MS + day * DAY_MS + player * DAY_MS / first[day + 1];
            active[day]++;
            returned[day][day - came]++;
            monthly[month - 1] += last_month[player] != month;
            last_month[player] = month;
            const char *id = cluster_text(c, "%d", day);
            for (int tries = 1 + rand_r(&seed) % 2; tries > 0; tries--)
                assert_true(play(test, player, id, 0, "{\"amount\":7,\"for\":\"a quest\"}"));
            earned[day] += 7;
            spent[day] -= play(test, player, NULL, 0, "{\"amount\":-10,\"for\":\"shop\"}") ? 10 : 0;
        }
        for (int i = 1; i <= 20; i++)
            assert_true(play(test, -(20 * day + i), NULL, JOB_TEST_PLAYER,
                             "{\"amount\":7,\"for\":\"a quest\"}"));
        flush(test);
    }

    const um_value *shown = charts(test), *months = um_get(shown, "months");
    for (int day = DAYS - STATS_DAYS_PER_READ, at = 0; day < DAYS; day++, at++) {
        const um_value *row = um_at(um_get(shown, "days"), (size_t)at);
        assert_near(um_get(row, "players"), active[day], active[day]);
        assert_near(um_get(row, "new"), returned[day][0], returned[day][0]);
        for (size_t i = 0; i < 3; i++) {
            const um_value *kept = um_at(um_get(row, "retention"), i);
            int after = (int[]){1, 7, 30}[i], size = after > day ? 0 : returned[day - after][0];
            assert_matches(kept, "{\"after\":%d}", after);
            assert_near(um_get(kept, "of"), size, size);
            assert_near(um_get(kept, "returned"), returned[day][after],
                        sqrt((double)size * active[day]));
        }
        assert_int_equal(um_count(um_get(row, "flows")), 2);
        assert_int_equal(flow(row, "gold", "a quest", 1), earned[day]);
        assert_int_equal(flow(row, "gold", "shop", -1), spent[day]);
    }
    assert_matches(um_at(months, 0), "{\"date\":\"2099-03\",\"players\":0}");
    assert_matches(um_at(months, 11), "{\"date\":\"2100-02\"}");
    for (size_t i = 0; i < 2; i++)
        assert_near(um_get(um_at(months, 10 + i), "players"), monthly[i], monthly[i]);
    const um_value *keys = cluster_redis(c, "KEYS *");
    for (size_t i = 0; i < um_count(keys); i++) {
        um_text key = um_string(um_at(keys, i));
        assert_true(um_int(cluster_redis(c, "PTTL %b", key.data, key.size), 0) > 0);
    }
    scene_fini(test);
}

static void only_what_is_committed_counts_and_no_transfer_does(cluster *c) {
    scene *test = scene_new(c, NULL);
    test->records.health = FAKE_STORE_LOSES_COMMIT;
    assert_false(play(test, 1, NULL, 0, "{\"amount\":5,\"for\":\"x\"}"));
    test->records.health = FAKE_STORE_WELL;
    assert_false(play(test, 1, "a", 0, "{\"amount\":-5,\"for\":\"x\"}"));
    assert_matches(today(test), "{\"players\":0,\"new\":0}");
    assert_int_equal(um_count(um_get(today(test), "flows")), 0);
    // The refusal has left a record, but they are still new.
    assert_true(play(test, 1, "b", 0, "{\"amount\":5,\"for\":\"x\"}"));
    assert_matches(today(test), "{\"players\":1,\"new\":1,\"flows\":[[\"gold\",\"x\",5]]}");

    const stats_flow *list = NULL;
    for (const char *const *each = WORDS("um:sent", "um:burnt", "um:returned"); *each; each++)
        list = stats_flow_add(list, c->memory, um_text_of("gold"), -3, *each);
    stats_count_flows(test->workers[0]->host.stats, test->clock.wall_ms, list);
    assert_int_equal(um_count(um_get(today(test), "flows")), 2);
    assert_int_equal(flow(today(test), "gold", "um:burnt", -1), -3);
    scene_fini(test);
}

static void reasons_and_currencies_are_capped(cluster *c) {
    scene *test = scene_new(c, NULL);
    assert_true(play(test, 1, NULL, 0, cluster_text(c, "{\"amount\":1,\"for\":\"%047dé\"}", 0)));
    assert_int_equal(flow(today(test), "gold", cluster_text(c, "%047d", 0), 1), 1);
    for (int i = 1; i < 1000; i++) {
        assert_true(play(test, 1, NULL, 0, cluster_text(c, "{\"amount\":1,\"for\":\"%d\"}", i)));
        if (i == STATS_NAMED_SUMS_MAX - 1)
            assert_int_equal(flow(today(test), "gold", "um:other", 1), 0);
    }
    assert_int_equal(flow(today(test), "gold", "um:other", 1), 1000 - STATS_NAMED_SUMS_MAX);
    for (int i = 0; i < 1000; i++)
        assert_true(play(test, i, NULL, 0, cluster_text(c, "{\"amount\":1,\"in\":\"c%d\"}", i)));
    assert_int_equal(um_count(um_get(today(test), "flows")), STATS_SUMS_MAX);
    scene_fini(test);
}

static void a_full_cluster_is_read_and_gets_the_counts_later(cluster *c) {
    enum { PLAYERS = 3000 };
    fleet_server **nodes = fleet_add_cluster(c, 2, 0);
    scene *test = scene_new(
        c, cluster_text(c, "redis+cluster://umpire:first@127.0.0.1:%d?wait=0", nodes[0]->port));
    for (int i = 0; i < 2; i++)
        fleet_ask(nodes[i], "CONFIG SET maxmemory 1");
    for (int i = 0; i < PLAYERS; i++)
        assert_true(play(test, i, NULL, 0, "{\"amount\":1,\"for\":\"x\"}"));
    assert_matches(today(test), "{\"players\":0}");
    for (int i = 0; i < 2; i++)
        fleet_ask(nodes[i], "CONFIG SET maxmemory 0");
    assert_near(um_get(today(test), "new"), PLAYERS, PLAYERS);
    assert_int_equal(flow(today(test), "gold", "x", 1), PLAYERS);
    scene_fini(test);
}

static void a_worker_counts_until_it_exits_and_a_backup_keeps_that(cluster *c) {
    cluster_start(c, (cluster_plan){.content = QUICK_PACK, .workers = WORDS("wallet")});
    scene *test = scene_new(c, c->redis_url);
    assert_success(
        gamer_call(gamer_new(c, 0), HANDLER_PUT_SAVE, "{\"slot\":\"a\",\"version\":0,\"data\":1}"));
    assert_int_equal(subprocess_stop(cluster_worker(c, "wallet", 0)), 0);
    cluster_must_run(c, WAIT_PATIENCE_MS,
                     WORDS(PROGRAM("umpire"), "backup", "--redis", c->redis_url, "copy"));
    cluster_redis(c, "FLUSHALL");
    cluster_must_run(c, WAIT_PATIENCE_MS,
                     WORDS(PROGRAM("umpire"), "restore", "--redis", c->redis_url, "copy"));
    test->clock.wall_ms = clock_wall_ms();
    const um_value *days = um_get(charts(test), "days");
    int64_t newcomers = 0;
    for (size_t i = 0; i < um_count(days); i++)
        newcomers += um_int(um_get(um_at(days, i), "new"), 0);
    assert_int_equal(newcomers, 1);
    scene_fini(test);
}

int main(void) {
    process_init();
    const struct CMUnitTest tests[] = {
        cluster_test(a_month_of_play_is_charted),
        cluster_test(only_what_is_committed_counts_and_no_transfer_does),
        cluster_test(reasons_and_currencies_are_capped),
        cluster_test(a_full_cluster_is_read_and_gets_the_counts_later),
        cluster_test(a_worker_counts_until_it_exits_and_a_backup_keeps_that),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
