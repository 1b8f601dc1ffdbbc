// Guests who can no longer come back are deleted, and nobody else is. Years pass by rewriting the
// times that are stored.
#include "auth/token.h"
#include "base/clock.h"
#include "store/keys.h"
#include "store/scores.h"
#include "support/fleet.h"
#include "support/gamer.h"
#include "support/loopback.h"
#include "support/operator.h"

#include <sys/socket.h>
#include <unistd.h>

#define DAY_MS (INT64_C(24) * 60 * 60 * 1000)
#define REGISTRATION "{\"userId\":\"%s\",\"password\":\"a long password\"}"

enum { KEPT_DAYS = 732 };

// As cluster_redis, on any kind of Redis.
static const um_value *ask(cluster *c, const char *format, ...) {
    store *redis = fleet_store(c->redis_url);
    va_list arguments;
    va_start(arguments, format);
    const um_value *reply = store_vcommand(redis, c->memory, format, arguments);
    va_end(arguments);
    store_destroy(&redis);
    assert_non_null(reply);
    return reply;
}

static long long days_ago(int days) {
    return clock_wall_ms() - days * DAY_MS;
}

static const char *key_of(const gamer *player, player_key_kind kind) {
    return cluster_text(player->cluster, "%s", key_of_player(kind, gamer_id(player)).data);
}

static bool has_key(const gamer *player, player_key_kind kind) {
    return um_int(ask(player->cluster, "EXISTS %s", key_of(player, kind)), 0) == 1;
}

// A guest with a large save, a name, and a row with a replay, who was last seen so long ago.
static gamer *new_guest(cluster *c, int days) {
    gamer *self = gamer_new(c, 0);
    assert_success(gamer_call(self, HANDLER_PUT_SAVE,
                              "{\"slot\":\"a\",\"version\":0,\"data\":\"%05000d\"}", 0));
    assert_success(gamer_call(self, HANDLER_SET_NAME, "{\"name\":\"Guest\"}"));
    record stored;
    um_problem why;
    um_writer out = {0}, pushes = {0};
    const char *key = key_of(self, KEY_RECORD);
    assert_true(record_decode(c->memory, um_string(ask(c, "GET %s", key)), &stored, &why));
    stored.time_ms = days_ago(days);
    um_text bytes = record_encode(&stored, &out);
    ask(c, "SET %s %b", key, bytes.data, bytes.size);

    board_row row = {.player = gamer_id(self),
                     .score = 5,
                     .time_ms = stored.time_ms,
                     .replay = um_text_of("\x80")};
    outbox_entry entry = outbox_entry_make(c->memory, row.player, stored.stamp, 0, OUTBOX_NO_MARK,
                                           scores_encode(um_text_of("own"), &row, NULL, &out));
    entry.deadline_ms = days_ago(-1);
    um_open_array(&pushes, NULL);
    store *redis = fleet_store(c->redis_url);
    assert_true(scores_apply(redis, c->memory, &entry, 1, &pushes));
    store_destroy(&redis);
    writer_fini(&out);
    writer_fini(&pushes);
    return self;
}

// In how many keys the uuid is, leaving out the revocations and setName's short-lived mark.
static int64_t traces_of(const gamer *player) {
    static const char script[] =
        "local readers = {hash = {'HKEYS'}, set = {'SMEMBERS'}, zset = {'ZRANGE', 0, -1}} "
        "local count = 0 "
        "for _, key in ipairs(redis.call('KEYS', '*')) do "
        "  local reader = not key:find('revocations') and readers[redis.call('TYPE', key).ok] "
        "  local names = reader and redis.call(reader[1], key, unpack(reader, 2)) or {} "
        "  local is_there = (key .. table.concat(names)):find(ARGV[1], 1, true) "
        "  if is_there and not key:find('" KEY_NAMED_AT "', 1, true) then count = count + 1 end "
        "end return count";
    return um_int(ask(player->cluster, "EVAL %s 0 %s", script, player->uuid), -1);
}

static void start(cluster *c) {
    cluster_start(c, (cluster_plan){.content = QUICK_PACK, .workers = WORDS("wallet", "account")});
}

// Opens a WebSocket with a token that was issued so long ago, and is given a new one.
static void visit(const gamer *player, int days) {
    cluster *c = player->cluster;
    keyring keys;
    um_problem why;
    store *redis = fleet_store(c->redis_url);
    assert_true(keyring_load(redis, c->memory, &keys, &why));
    store_destroy(&redis);
    token_claims claims = {gamer_id(player), .expires_ms = days_ago(days) + TOKEN_GUEST_LIFE_MS};
    const char *request = cluster_text(
        c,
        "GET /ws?token=%s HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n",
        token_sign(&keys, &claims).string);
    int socket = loopback_dial(c->gateways[0].http_port);
    assert_int_equal(send(socket, request, strlen(request), 0), strlen(request));
    wait_until(has_key(player, KEY_VISIT));
    close(socket);
}

static void await_whole_walk(cluster *c) {
    ask(c, "HSET " KEY_GUESTS_SWEEP " primary 0 cursor 0");
    wait_until(um_is(ask(c, "HGET " KEY_GUESTS_SWEEP " primary"), "1"));
}

static void only_a_guest_whose_tokens_have_run_out_is_deleted(cluster *c) {
    start(c);
    gamer *lapsed = new_guest(c, KEPT_DAYS + 1), *banned = new_guest(c, KEPT_DAYS + 1);
    gamer *kept[] = {new_guest(c, KEPT_DAYS - 1), new_guest(c, 2000), new_guest(c, 2000)};
    visit(kept[1], 300);
    um_text exported = operator_must(c, WORDS("player", "export", kept[1]->uuid));
    assert_in_range(gamer_int(cluster_parse(c, exported), "lastVisit"), days_ago(1), days_ago(0));
    assert_success(gamer_call(kept[2], HANDLER_REGISTER, REGISTRATION, "ann"));
    ask(c, "SET %s %lld", key_of(lapsed, KEY_VISIT), days_ago(KEPT_DAYS + 1));
    ask(c, "SADD " KEY_BANS " %s", banned->uuid);
    // That is no sign of life.
    operator_must(c, WORDS("migrate", "serverGrant", "{\"goods\":{\"currencies\":{\"coins\":1}}}",
                           "--name", "gift", cluster_zmq_option(c, 0)));
    int64_t traces[UM_COUNT_OF(kept)];
    for (size_t i = 0; i < UM_COUNT_OF(kept); i++)
        traces[i] = traces_of(kept[i]);

    // After a long stop nobody's visits are known, however long ago the sweep began.
    ask(c, "HSET " KEY_GUESTS_SWEEP " since 1 at %lld", days_ago(31));
    wait_until(!um_is(ask(c, "HGET " KEY_GUESTS_SWEEP " since"), "1"));
    assert_int_equal(um_int(ask(c, "EXISTS " KEY_GUESTS_LEAVING), 1), 0);
    assert_true(has_key(lapsed, KEY_RECORD));

    ask(c, "HSET " KEY_GUESTS_SWEEP " since %lld", days_ago(KEPT_DAYS + 1));
    wait_until(traces_of(lapsed) == 0 && traces_of(banned) == 0);
    await_whole_walk(c);
    for (size_t i = 0; i < UM_COUNT_OF(kept); i++)
        assert_int_equal(traces_of(kept[i]), traces[i]);
    operator_must(c, WORDS("audit"));
}

static void a_guest_who_logs_out_is_deleted_a_day_later_and_an_account_is_not(cluster *c) {
    start(c);
    gamer *guest = new_guest(c, 0), *ann = new_guest(c, 0), *idle = gamer_new(c, 0);
    assert_success(gamer_call(guest, HANDLER_LOGOUT, "{}"));
    assert_success(gamer_call(idle, HANDLER_LOGOUT, "{}"));
    const um_value *queue = ask(c, "ZRANGE " KEY_GUESTS_LEAVING " %lld %lld BYSCORE",
                                days_ago(-1) - 60000, days_ago(-1));
    assert_int_equal(um_count(queue), 1);
    assert_true(um_is(um_at(queue, 0), guest->uuid));

    // As when a guest's logout commits just after they have registered.
    assert_success(gamer_call(ann, HANDLER_REGISTER, REGISTRATION, "ann"));
    int64_t traces = traces_of(ann);
    ask(c, "DEL " KEY_ACCOUNT "%s", guest->uuid); // the mark that lasts ten minutes
    ask(c, "ZADD " KEY_GUESTS_LEAVING " 1 %s 1 %s", guest->uuid, ann->uuid);
    wait_until(traces_of(guest) == 0);
    assert_int_equal(traces_of(ann), traces);
    operator_must(c, WORDS("audit"));
}

static void put_record(cluster *c, player_id id, const record *stored) {
    um_writer out = {0};
    um_text bytes = record_encode(stored, &out);
    ask(c, "SET %s %b", key_of_player(KEY_RECORD, id).data, bytes.data, bytes.size);
    writer_fini(&out);
}

static void a_guests_timers_go_with_them_and_their_messages_are_waited_for(cluster *c) {
    start(c);
    gamer *sender = new_guest(c, 2000), *sleeper = new_guest(c, 0);
    player_id from = gamer_id(sender), owner = gamer_id(sleeper);
    store_key outbox = key_of_bucket(key_bucket(from), KEY_PART_MESSAGES);
    um_text stamp = um_text_of("12345678");
    um_text entry = outbox_entry_make(c->memory, from, stamp, 0, 0, um_text_of("x")).bytes;
    ask(c, "ZADD %s 0 %b", outbox.data, entry.data, entry.size);

    // Its timer has changed it today, but its last request is long ago.
    record stored;
    um_problem why;
    const um_value *bytes = ask(c, "GET %s", key_of(sleeper, KEY_RECORD));
    assert_true(record_decode(c->memory, um_string(bytes), &stored, &why));
    record_timer timer = {um_text_of("daily"), days_ago(-1), days_ago(-1), 1000,
                          um_text_of("\x80")};
    record_set_timer(&stored, c->memory, &timer);
    stored.fences[0].time_ms = days_ago(2000);
    put_record(c, owner, &stored);
    store_key timers = key_of_bucket(key_bucket(owner), KEY_PART_TIMERS);
    um_text indexed = timer_entry_encode(c->memory, owner, &timer);
    ask(c, "ZADD %s %lld %b", timers.data, days_ago(-1), indexed.data, indexed.size);

    player_id guild = player_id_of_shared(um_text_of("guild/a"), false);
    const player_id others[] = {guild, player_id_of_book(guild, um_text_of("caller"))};
    for (size_t i = 0; i < UM_COUNT_OF(others); i++)
        put_record(c, others[i], &(record){stamp, .time_ms = days_ago(2000)});

    ask(c, "HSET " KEY_GUESTS_SWEEP " since 1 at %lld", days_ago(0));
    wait_until(traces_of(sleeper) == 0 &&
               um_count(ask(c, "ZRANGE " KEY_GUESTS_LEAVING " 1 inf BYSCORE")) == 1);
    assert_int_equal(um_int(ask(c, "EXISTS %s", timers.data), 1), 0);
    assert_true(has_key(sender, KEY_RECORD));

    ask(c, "ZREM %s %b", outbox.data, entry.data, entry.size);
    ask(c, "ZADD " KEY_GUESTS_LEAVING " 1 %s", sender->uuid);
    wait_until(traces_of(sender) == 0);
    await_whole_walk(c);
    for (size_t i = 0; i < UM_COUNT_OF(others); i++)
        assert_int_equal(um_int(ask(c, "EXISTS %s", key_of_player(KEY_RECORD, others[i]).data), 0),
                         1);
}

static void every_primary_of_a_redis_cluster_is_walked_under_the_least_rules(cluster *c) {
    fleet_server **primaries = fleet_add_cluster(c, 3, 0);
    fleet_start_umpire(
        c, cluster_text(c, "redis+cluster://umpire:first@127.0.0.1:%d?wait=0", primaries[0]->port),
        (cluster_plan){.content = QUICK_PACK, .workers = WORDS("wallet", "account")});
    gamer *visitor = new_guest(c, 2000), *lapsed[8];
    visit(visitor, 1);
    for (size_t i = 0; i < UM_COUNT_OF(lapsed); i++)
        lapsed[i] = new_guest(c, 2000);
    ask(c, "HSET " KEY_GUESTS_SWEEP " since 1");
    for (size_t i = 0; i < UM_COUNT_OF(lapsed); i++)
        wait_until(!um_int(ask(c, "HEXISTS " KEY_NAMES " %s", lapsed[i]->uuid), 1));
    assert_matches(cluster_parse(c, operator_must(c, WORDS("audit", "--json"))),
                   "{\"clean\":true,\"players\":1}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(only_a_guest_whose_tokens_have_run_out_is_deleted),
        cluster_test(a_guest_who_logs_out_is_deleted_a_day_later_and_an_account_is_not),
        cluster_test(a_guests_timers_go_with_them_and_their_messages_are_waited_for),
        cluster_test(every_primary_of_a_redis_cluster_is_walked_under_the_least_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
