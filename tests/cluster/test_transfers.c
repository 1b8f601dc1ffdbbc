// Messages, shared records and timers under crowds and faults. See docs/internals/testing.md.
#include "fixtures/bank.h"
#include "store/keys.h"
#include "support/crowd.h"
#include "support/gamer.h"
#include "support/operator.h"
#include "support/post.h"
#include "support/storm.h"
#include "umpire/options.h"

#include <inttypes.h>

// cmocka has no other way to hand these to a test.
static struct {
    int64_t seed;
    bool is_full;
    const char *only;
} settings = {.seed = 1};

static size_t sized(size_t quick, size_t full) {
    return settings.is_full ? full : quick;
}

static storm *start_bank(cluster *c, bool on_cluster) {
    storm *faults = storm_new(
        c, (storm_plan){on_cluster, (uint64_t)settings.seed, .is_brief = !settings.is_full});
    storm_add_workers(faults, "bank", WORDS(BANK_PROGRAM));
    return faults;
}

static const um_value *audit(cluster *c) {
    const um_value *report = cluster_parse(c, operator_must(c, WORDS("audit", "--json")));
    assert_matches(report, "{\"clean\":true,\"goodsWereMoving\":false}");
    return report;
}

static int64_t coins_in(const um_value *report, const char *place) {
    return gamer_int(um_get(um_get(report, "goods"), "wallet:coins"), place);
}

static void check_coins(void *context, size_t player, const um_value *reply) {
    const int64_t *books = context;
    assert_matches(reply, "{\"status\":\"success\",\"coins\":%" PRId64 "}", books[player]);
}

// --- Payments

enum { START_COINS = 200, AMOUNT_MAX = 60, PAYMENTS_PER_SECOND = 200, ONE_ASTRAY_IN = 20 };
#define NOBODY "00000000-0000-4000-8000-000000000000"

typedef struct {
    size_t payee;
    int64_t amount; // that should stay there
} payment;

typedef struct {
    cluster *owner;
    crowd *players;
    size_t count;
    uint64_t random;
    int64_t *books;
    payment *open;
    bool is_closed;
    int64_t next_payment_ms, paid, returned, refused;
    subprocess *backup; // while one is wanted
    size_t backups;
} market;

static void on_paid(void *context, size_t payer, const um_value *reply) {
    market *self = context;
    if (!client_is_success(reply)) {
        assert_refused(reply, "insufficient_funds");
        self->refused++;
        return;
    }
    payment made = self->open[payer];
    self->books[payer] -= made.amount;
    self->books[made.payee] += made.amount;
    self->paid += made.amount > 0;
    self->returned += made.amount == 0;
}

static void pay_someone(market *self, size_t payer) {
    size_t payee = check_random(&self->random, self->count);
    int64_t amount = 1 + (int64_t)check_random(&self->random, AMOUNT_MAX);
    bool is_picky = check_random(&self->random, 4) == 0;
    bool is_astray = check_random(&self->random, ONE_ASTRAY_IN) == 0;
    self->open[payer] = (payment){payee, is_astray || (is_picky && amount % 2) ? 0 : amount};
    crowd_send(
        self->players, payer, BANK_PAY, "{\"to\":\"%s\",\"amount\":%" PRId64 ",\"picky\":%s}",
        is_astray ? NOBODY : crowd_uuid(self->players, payee), amount, is_picky ? "true" : "false");
}

static void begin_backup(market *self) {
    cluster *c = self->owner;
    if (!self->backup)
        self->backup = cluster_spawn(c, "backup",
                                     WORDS(PROGRAM("umpire"), "backup", "--redis", c->redis_url,
                                           cluster_text(c, "%zu.backup", self->backups)));
}

// It may fail on a Cluster whose slots move, or on a machine that is too busy.
static void tend_backup(market *self) {
    if (!self->backup || subprocess_is_running(self->backup))
        return;
    if (subprocess_wait(self->backup, 0) == 0) {
        print_message("      backup %zu is made\n", self->backups++);
        self->backup = NULL;
    } else {
        assert_int_equal(self->backup->status, 1);
        print_message("      the backup failed\n");
        subprocess_start(self->backup);
    }
}

static void trade(void *context) {
    market *self = context;
    for (; !self->is_closed && self->next_payment_ms < clock_steady_ms();
         self->next_payment_ms += 1000 / PAYMENTS_PER_SECOND) {
        size_t payer = check_random(&self->random, self->count);
        if (!crowd_is_waiting(self->players, payer))
            pay_someone(self, payer);
    }
    crowd_step(self->players);
    tend_backup(self);
}

static bool has_no_messages(cluster *c) {
    clock_sleep_ms(100);
    return um_count(cluster_redis(c, "KEYS " KEY_BUCKET_PATTERN KEY_PART_MESSAGES)) == 0;
}

// Each must hold the total as it is restored, and again once its messages have been delivered.
static void check_backups(cluster *c, size_t count, int64_t total) {
    for (size_t i = c->process_count; i-- > 0;) {
        if (c->processes[i]->should_serve)
            assert_int_equal(subprocess_stop(c->processes[i]), 0);
    }
    cluster_start_redis(c);
    subprocess *gateway = NULL, *worker = NULL;
    for (size_t i = 0; i < count; i++) {
        cluster_redis(c, "FLUSHALL");
        operator_must(c, WORDS("restore", cluster_text(c, "%zu.backup", i)));
        const um_value *report = audit(c);
        print_message("backup %zu: %" PRId64 " coins in wallets, %" PRId64 " in messages\n", i,
                      coins_in(report, "players"), coins_in(report, "messages"));
        assert_int_equal(coins_in(report, "players") + coins_in(report, "messages"), total);
        if (gateway) {
            subprocess_start(gateway);
            subprocess_start(worker);
        } else {
            gateway = cluster_add_gateway(c, NULL)->process;
            worker = cluster_spawn(c, "bank",
                                   WORDS(BANK_PROGRAM, "--redis", c->redis_url, "--gateway",
                                         cluster_worker_address(c, c->gateway_count - 1)));
        }
        cluster_await_ready(c);
        wait_until_within(3 * WAIT_PATIENCE_MS, has_no_messages(c));
        assert_int_equal(coins_in(audit(c), "players"), total);
        assert_int_equal(subprocess_stop(worker), 0);
        assert_int_equal(subprocess_stop(gateway), 0);
    }
}

static market *open_market(cluster *c, size_t count) {
    market *self = um_arena_alloc(c->memory, 1, sizeof *self);
    *self = (market){.owner = c,
                     .players = crowd_new(c, count),
                     .count = count,
                     .random = (uint64_t)settings.seed,
                     .books = um_arena_alloc(c->memory, count, sizeof *self->books),
                     .open = um_arena_alloc(c->memory, count, sizeof *self->open)};
    crowd_ask_all(self->players, BANK_MINT, cluster_text(c, "{\"amount\":%d}", START_COINS));
    for (size_t i = 0; i < count; i++)
        self->books[i] = START_COINS;
    crowd_listen(self->players, on_paid, self);
    self->next_payment_ms = clock_steady_ms();
    return self;
}

static void pay_through_faults(cluster *c, bool on_cluster) {
    enum { FAULTS_PER_BACKUP = 110 };
    storm *faults = start_bank(c, on_cluster);
    market *self = open_market(c, sized(100, 1000));
    storm_set_load(faults, trade, self);
    size_t fault_count = sized(8, 300);
    for (size_t i = 0; i < fault_count; i++) {
        if (on_cluster && i == fault_count / 3)
            storm_fail_over(faults);
        if (on_cluster && i == fault_count / 2)
            storm_reshard(faults, (unsigned)sized(2, 16));
        if (i % FAULTS_PER_BACKUP == sized(6, 20)) {
            storm_calm(faults);
            begin_backup(self);
        }
        // A backup fails when Redis does.
        storm_spare_redis(faults, self->backup != NULL);
        storm_strike(faults);
    }
    storm_calm(faults);
    wait_until_within(4 * WAIT_PATIENCE_MS, (trade(self), !self->backup));
    self->is_closed = true;
    crowd_finish(self->players);
    print_message("%" PRId64 " payments stayed, %" PRId64 " came back, %" PRId64
                  " were refused; %" PRId64 " retries\n",
                  self->paid, self->returned, self->refused, crowd_count_retries(self->players));
    assert_true(self->paid > 0 && self->returned > 0);

    storm_await_settled(faults);
    crowd_listen(self->players, check_coins, self->books);
    crowd_ask_all(self->players, BANK_COINS, "{}");
    int64_t total = START_COINS * (int64_t)self->count;
    const um_value *report = audit(c);
    assert_matches(report, "{\"players\":%zu,\"messages\":0}", self->count);
    assert_int_equal(coins_in(report, "players"), total);
    check_backups(c, self->backups, total);
}

static void payments_on_one_redis(cluster *c) {
    pay_through_faults(c, false);
}

static void payments_on_a_cluster(cluster *c) {
    pay_through_faults(c, true);
}

// --- A promotion

static void on_redeemed(void *context, size_t player, const um_value *reply) {
    int64_t *books = context;
    if (client_is_success(reply))
        books[player] += BANK_PRIZE_COINS;
    else
        assert_refused(reply, "used_up");
}

static void open_promotion(cluster *c) {
    um_text key = operator_must(c, WORDS("server-key"));
    post call = {0};
    post_send(&call, c->gateways[0].http_port, "/api/server/call",
              cluster_text(c, "%.*s", (int)key.size - 1, key.data),
              "{\"handler\":\"openPromo\",\"payload\":{\"code\":\"SPRING\"},\"requestId\":\"1\"}");
    const um_value *reply;
    wait_until((reply = post_take_reply(&call, c->memory)) != NULL);
    assert_success(reply);
}

static void promotion(cluster *c) {
    storm *faults = start_bank(c, false);
    size_t count = sized(500, 10000), winners = 0;
    crowd *players = crowd_new(c, count);
    open_promotion(c);
    int64_t *books = um_arena_alloc(c->memory, count, sizeof *books);
    int64_t started_ms = clock_steady_ms();
    crowd_listen(players, on_redeemed, books);
    crowd_ask_all(players, BANK_REDEEM, "{\"code\":\"SPRING\"}");
    for (size_t i = 0; i < count; i++)
        winners += books[i] > 0;
    print_message("%zu of %zu won, in %" PRId64 " ms, with %" PRId64 " retries\n", winners, count,
                  clock_steady_ms() - started_ms, crowd_count_retries(players));
    assert_int_equal(winners, BANK_PRIZES);

    storm_await_delivered(faults);
    assert_int_equal(coins_in(audit(c), "players"), BANK_PRIZES * BANK_PRIZE_COINS);
    crowd_listen(players, check_coins, books);
    crowd_ask_all(players, BANK_COINS, "{}");
}

// --- Timers

enum { TIMERS_EACH = 10 };

static void check_rings(void *context, size_t player, const um_value *reply) {
    (void)context, (void)player;
    assert_matches(reply, "{\"early\":0,\"rings\":[1,1,1,1,1,1,1,1,1,1]}");
}

// -1 while Redis is away.
static int64_t count_timers(cluster *c, store *redis) {
    return um_int(store_command(redis, c->memory, "EVAL %s 0",
                                "local sum = 0 for i = 0, 63 do "
                                "sum = sum + redis.call('ZCARD', ('um:{%02d}:timers'):format(i)) "
                                "end return sum"),
                  -1);
}

static void arm_all(cluster *c, crowd *players, int64_t at_ms) {
    crowd_ask_all(players, BANK_ARM,
                  cluster_text(c, "{\"count\":%d,\"at\":%" PRId64 "}", TIMERS_EACH, at_ms));
}

static void timers(cluster *c) {
    enum { DAY_MS = 24 * 60 * 60 * 1000 };
    start_bank(c, false);
    size_t count = sized(200, 10000);
    int64_t all = (int64_t)count * TIMERS_EACH, left;
    crowd *players = crowd_new(c, count);
    // Setting them for tomorrow shows how far ahead the real second must be.
    int64_t started_ms = clock_wall_ms();
    arm_all(c, players, started_ms + DAY_MS);
    int64_t due_ms = clock_wall_ms() + 2 * (clock_wall_ms() - started_ms);
    arm_all(c, players, due_ms);

    store *redis =
        fleet_store(cluster_text(c, "redis://:" FLEET_PASSWORD "%s", strrchr(c->redis_url, '@')));
    wait_until_within(due_ms - clock_wall_ms() + 2 * WAIT_PATIENCE_MS,
                      (left = count_timers(c, redis)) >= 0 && left < all - all / 10);
    subprocess *victims[] = {c->gateways[0].process, cluster_worker(c, "bank", 0),
                             cluster_worker(c, "redis", 0)};
    for (size_t i = 0; i < UM_COUNT_OF(victims); i++)
        subprocess_kill(victims[i]);
    for (size_t i = 0; i < UM_COUNT_OF(victims); i++)
        subprocess_start(victims[i]);
    wait_until_within(6 * WAIT_PATIENCE_MS, count_timers(c, redis) == 0);
    store_destroy(&redis);
    print_message("%" PRId64 " of %" PRId64 " were left at the kill, and none %" PRId64
                  " ms after the first was due\n",
                  left, all, clock_wall_ms() - due_ms);

    cluster_await_ready(c);
    crowd_listen(players, check_rings, NULL);
    crowd_ask_all(players, BANK_RINGS, "{}");
    audit(c);
}

int main(int argc, char **argv) {
    const um_option options[] = {
        {"full", NULL, "Run at full size, for minutes", .flag = &settings.is_full},
        {"only", "PATTERN", "Run the cases whose names match", .text = &settings.only},
        {"seed", "N", "Decides the faults", .integer = &settings.seed, .max = INT64_MAX},
        {0},
    };
    um_options_parse_or_exit(&(um_command_line){"cluster_transfers [OPTIONS]",
                                                "Pays, claims and sets timers through faults.",
                                                options, NULL},
                             argc, argv);
    if (settings.only)
        cmocka_set_test_filter(settings.only);
    const struct CMUnitTest tests[] = {
        cluster_test(payments_on_one_redis),
        cluster_test(payments_on_a_cluster),
        cluster_test(promotion),
        cluster_test(timers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
