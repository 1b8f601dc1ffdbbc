// `umpire player export` and `erase`. Afterwards all of Redis is searched, so a new kind of key
// that this player's games write fails the test until auth/places.c knows of it.
#include "auth/personal.h"
#include "auth/places.h"
#include "base/uuid.h"
#include "store/keys.h"
#include "store/scores.h"
#include "support/operator.h"
#include "support/play.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define ANN "\"userId\":\"Ann@example.org\",\"password\":\"ann's password\""
// Gives the names of the keys that hold the text anywhere.
#define FIND_TEXT                                                                           \
    "local readers = {string = {'GET'}, list = {'LRANGE', 0, -1}, set = {'SMEMBERS'}, "     \
    "  hash = {'HGETALL'}, zset = {'ZRANGE', 0, -1}, stream = {'XRANGE', '-', '+'}} "       \
    "local found = '' "                                                                     \
    "for _, key in ipairs(redis.call('KEYS', '*')) do "                                     \
    "  local reader = readers[redis.call('TYPE', key).ok] "                                 \
    "  local all = key .. cmsgpack.pack(redis.call(reader[1], key, unpack(reader, 2))) "    \
    "  if all:lower():find(ARGV[1]:lower(), 1, true) then found = found .. key .. ' ' end " \
    "end return found"

static const char *keys_holding(cluster *c, um_text text) {
    const um_value *found = cluster_redis(c, "EVAL %s 0 %b", FIND_TEXT, text.data, text.size);
    return um_arena_copy(c->memory, um_string(found)).data;
}

static const um_value *sign_up(gamer *player, const char *fields) {
    const um_value *session = gamer_call(player, HANDLER_REGISTER, "{%s}", fields);
    assert_success(session);
    player->token =
        um_arena_copy(player->cluster->memory, um_string(um_get(session, "token"))).data;
    return session;
}

// What no request leaves behind: a score that is parked, a removed score, and a ban.
static void add_rarities(const gamer *player) {
    cluster *c = player->cluster;
    player_id id = gamer_id(player);
    um_writer out = {0};
    board_row row = {.player = id, .score = 77};
    um_text entry = outbox_entry_make(c->memory, id, um_text_of("12345678"), 0, OUTBOX_NO_MARK,
                                      scores_encode(um_text_of("slow"), &row, NULL, &out))
                        .bytes;
    writer_fini(&out);
    cluster_redis(c, "ZADD %s 0 %b", key_of_bucket(key_bucket(id), KEY_PART_MESSAGES).data,
                  entry.data, entry.size);
    cluster_redis(c, "ZADD %s inf %b", key_of_bucket(key_bucket(id), KEY_PART_DUE).data, entry.data,
                  (size_t)OUTBOX_ID_BYTES);
    cluster_redis(c, "HSET %s %b 0why", key_of_bucket(key_bucket(id), KEY_PART_PARKED).data,
                  entry.data, (size_t)OUTBOX_ID_BYTES);
    cluster_redis(c, "HSET um:{board:old}:removed %s 5", player->uuid);
    cluster_redis(c, "SET um:{later}:replay:%s:1 moves", player->uuid);
    cluster_redis(c, "SADD um:{accounts}:bans %s", player->uuid);
}

static void check_export(const gamer *ann, const gamer *other) {
    cluster *c = ann->cluster;
    um_text json = operator_must(c, WORDS("player", "export", "--user-id", "ann@EXAMPLE.org"));
    const um_value *all = cluster_parse(c, json);
    assert_matches(all, "{\"uuid\":\"%s\",\"documents\":{\"um:profile\":{}},\"mentionedIn\":[]}",
                   ann->uuid);
    assert_matches(um_at(um_get(all, "journal"), 0),
                   "{\"handlerId\":2,\"reply\":{},\"requestId\":\"first\"}");
    const char *const parts[] = {"Ann@example.org",         "Annabel",   "um:{board:defense}:ranks",
                                 "um:{accounts}:sessions:", "\"moves\"", "\"slow\""};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        assert_contains(json, parts[i]);
    assert_null(strstr(json.data, "$argon2"));
    assert_null(strstr(json.data, other->uuid));
}

static void nothing_is_left_of_an_erased_player(cluster *c) {
    cluster_start(c, (cluster_plan){.content = QUICK_PACK});
    gamer *ann = gamer_new(c, 0), *bob = gamer_new(c, 0);
    assert_success(gamer_call_request(ann, "{\"handlerId\":2,\"requestId\":\"first\"}"));
    play_defense(ann);
    play_defense(bob);
    gamer *as_guest = gamer_reconnect(ann, 0);
    const um_value *session = sign_up(ann, ANN ",\"name\":\"Annabel\"");
    sign_up(bob, "\"userId\":\"bob\",\"password\":\"bob's password\"");
    add_rarities(ann);
    check_export(ann, bob);

    player_id id = gamer_id(ann);
    const um_text traces[] = {um_text_of(ann->uuid),
                              um_text_of("Annabel"),
                              um_text_of("ann@example.org"),
                              {(const char *)id.bytes, sizeof id.bytes}};
    for (size_t i = 0; i < sizeof traces / sizeof *traces; i++)
        assert_string_not_equal(keys_holding(c, traces[i]), "");
    const char *bob_before = keys_holding(c, um_text_of(bob->uuid));

    // She plays on until she is shut out, and so stores more after the first sweep.
    subprocess *erase = cluster_spawn(
        c, "erase",
        WORDS(PROGRAM("umpire"), "player", "erase", ann->uuid, "--redis", c->redis_url));
    wait_until(um_is(um_get(gamer_call(ann, HANDLER_GAME_START, "{}"), "code"), "token_revoked"));
    assert_int_equal(subprocess_wait(erase, WAIT_PATIENCE_MS), 0);
    for (size_t i = 0; i < sizeof traces / sizeof *traces; i++)
        assert_string_equal(keys_holding(c, traces[i]), "");
    assert_int_equal(strlen(keys_holding(c, um_text_of(bob->uuid))), strlen(bob_before));
    operator_must(c, WORDS("audit"));
    operator_cannot(c, WORDS("player", "export", ann->uuid), "nothing is stored");

    // A new gateway has only the digest to go by.
    subprocess_stop(c->gateways[0].process);
    subprocess_start(c->gateways[0].process);
    cluster_await_ready(c);
    assert_refused(gamer_call(gamer_reconnect(ann, 0), HANDLER_GAME_START, "{}"), "token_revoked");
    assert_refused(gamer_call(gamer_reconnect(as_guest, 0), HANDLER_GAME_START, "{}"),
                   "token_revoked");
    gamer *newcomer = gamer_new(c, 0);
    assert_refused(gamer_call(newcomer, HANDLER_REFRESH, "{\"refreshToken\":\"%.*s\"}",
                              UM_PRINT(um_string(um_get(session, "refreshToken")))),
                   "token_revoked");
    assert_refused(gamer_call(newcomer, HANDLER_LOGIN, "{" ANN "}"), "invalid_credentials");
    sign_up(newcomer, ANN);
    assert_matches(
        gamer_call(gamer_reconnect(bob, 0), HANDLER_GET_LEADERBOARD, "{\"board\":\"defense\"}"),
        "{\"entries\":[{\"name\":\"bob\"}]}");
}

static void a_key_with_no_rule_is_named_and_left(cluster *c) {
    cluster_start_redis(c);
    const char *uuid = "0b7e1c9a-5d0e-4c53-9a41-6f2f1f6f7a10";
    cluster_redis(c, "HSET um:{guilds} red bob,%s", uuid);
    cluster_redis(c, "HSET " KEY_NAMES " %s Ann", uuid);
    assert_matches(cluster_parse(c, operator_must(c, WORDS("player", "export", uuid))),
                   "{\"mentionedIn\":[\"um:{guilds}\"]}");
    um_problem why;
    erasure_tally tally = {0};
    store *redis = store_new(c->redis_url, &why);
    assert_true(personal_erase(redis, gamer_id(&(gamer){.uuid = uuid}), &tally, &why));
    store_destroy(&redis);
    assert_string_equal(tally.left_in, "um:{guilds}");
    assert_string_equal(keys_holding(c, um_text_of(uuid)), "um:{guilds} ");

    operator_cannot(c, WORDS("player", "erase", "ann"), "name one player");
    operator_cannot(c, WORDS("player", "erase", uuid, "--user-id", "ann"), "name one player");
    operator_cannot(c, WORDS("player", "erase", "--user-id", "ann"), "no account has the id 'ann'");
}

// Enough keys that a walk is not free.
static void crowd(cluster *c) {
    cluster_redis(c, "EVAL %s 0",
                  "for i = 1, 5000 do redis.call('SET', 'um:{throttle}:known:' .. i, '') end");
}

// Sorted, since a walk meets keys in another order.
static const char *exported_keys(cluster *c, const char *uuid) {
    const um_value *all = cluster_parse(c, operator_must(c, WORDS("player", "export", uuid)));
    um_buffer lines = {0};
    for (size_t i = 0; i < um_count(um_get(all, "keys")); i++) {
        um_json_print(&lines, um_at(um_get(all, "keys"), i));
        um_buffer_append_string(&lines, "\n");
    }
    um_json_print(&lines, um_get(all, "mentionedIn"));
    const char *path = cluster_write_file(c, "lines", um_buffer_string(&lines));
    um_buffer_fini(&lines);
    return cluster_must_run(c, WAIT_PATIENCE_MS, WORDS("sort", path)).data;
}

static int64_t scans_since_reset(cluster *c) {
    const char *stats =
        um_arena_copy(c->memory, um_string(cluster_redis(c, "INFO commandstats"))).data;
    const char *line = strstr(stats, "cmdstat_scan:calls=");
    cluster_redis(c, "CONFIG RESETSTAT");
    return line ? strtol(strchr(line, '=') + 1, NULL, 10) : 0;
}

static void erase_once(cluster *c, const gamer *player) {
    um_problem why;
    store *redis = store_new(c->redis_url, &why);
    assert_true(personal_erase(redis, gamer_id(player), &(erasure_tally){0}, &why));
    store_destroy(&redis);
}

static void looking_up_finds_all_that_a_walk_does(cluster *c) {
    // With every worker of ours, since none may pass for a user's.
    cluster_start(c, (cluster_plan){.content = QUICK_PACK,
                                    .workers = cluster_join(c, cluster_services, WORDS("social"))});
    gamer *ann = gamer_new(c, 0);
    play_defense(ann);
    sign_up(ann, ANN);
    assert_success(gamer_call(ann, HANDLER_LOGOUT, "{}"));
    // As the first release stores a provider's login, and a revocation.
    const char *old = "0b7e1c9a-5d0e-4c53-9a41-6f2f1f6f7a10";
    cluster_redis(c, "HSET " KEY_ACCOUNT "%s userId sub", old);
    cluster_redis(c, "HSET " KEY_LOGINS " %s %s", "provider:issuer\nsub", old);
    cluster_redis(c, "XADD " KEY_LASTING_REVOCATIONS " * player %s kind guest epoch 1", old);
    const char *walked[] = {exported_keys(c, ann->uuid), exported_keys(c, old)};
    assert_contains(um_text_of(walked[0]), KEY_REVOCATIONS);
    assert_contains(um_text_of(walked[1]), KEY_LASTING_REVOCATIONS);

    // Each asks one step of a scan whether the store is small.
    crowd(c);
    scans_since_reset(c);
    assert_string_equal(exported_keys(c, ann->uuid), walked[0]);
    assert_string_equal(exported_keys(c, old), walked[1]);
    operator_must(c, WORDS("audit", "--player", ann->uuid));
    erase_once(c, ann);
    assert_int_equal(scans_since_reset(c), 3);
    player_id id = gamer_id(ann);
    assert_string_equal(keys_holding(c, um_text_of(ann->uuid)), "");
    assert_string_equal(keys_holding(c, (um_text){(const char *)id.bytes, sizeof id.bytes}), "");
}

static void users_keys_are_found_in_a_large_store(cluster *c) {
    cluster_start(c, (cluster_plan){.workers = WORDS("boards")});
    const char *uuid = "0b7e1c9a-5d0e-4c53-9a41-6f2f1f6f7a10";
    crowd(c);
    cluster_redis(c, "SADD um:own:guild %s", uuid);

    // In data that was never scanned, and after that.
    cluster_redis(c, "DEL " KEY_OWN_KEYS);
    for (int i = 0; i < 2; i++)
        assert_contains(um_text_of(exported_keys(c, uuid)), "um:own:guild");
    // After a backup has met them.
    cluster_redis(c, "HSET " KEY_OWN_KEYS " seen 0");
    operator_must(c, WORDS("backup", "saved"));
    assert_contains(um_text_of(exported_keys(c, uuid)), "um:own:guild");
    // Once a worker that could write them has started.
    cluster_redis(c, "HSET " KEY_OWN_KEYS " seen 0");
    um_problem why;
    store *redis = store_new(c->redis_url, &why);
    const um_handler handlers[] = {{.id = 1000, .name = "join", .kind = UM_SHARED}, {0}};
    assert_true(places_note_service(redis, c->memory,
                                    &(um_service){.name = "guilds", .handlers = handlers}));
    store_destroy(&redis);
    assert_contains(um_text_of(exported_keys(c, uuid)), "um:own:guild");
}

static void erasures_are_carried_over_a_restore(cluster *c) {
    cluster_start(c, (cluster_plan){.content = QUICK_PACK});
    gamer *ann = gamer_new(c, 0), *bob = gamer_new(c, 0), *later = gamer_new(c, 0);
    play_defense(ann);
    sign_up(ann, ANN);
    assert_success(gamer_call(bob, HANDLER_GAME_START, "{}"));
    const char *to_file = "umask 022; \"$0\" backup - --redis \"$1\" >before";
    cluster_must_run(c, WAIT_PATIENCE_MS,
                     WORDS("sh", "-c", to_file, PROGRAM("umpire"), c->redis_url));
    struct stat facts;
    assert_int_equal(stat(cluster_text(c, "%s/before", c->folder), &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0600);

    erase_once(c, ann);
    erase_once(c, later);
    const char *list = um_arena_copy(c->memory, operator_must(c, WORDS("erasures", "list"))).data;
    assert_null(strstr(list, ann->uuid));
    operator_must(c, WORDS("backup", "after"));
    assert_string_equal(operator_must(c, WORDS("erasures", "list", "--from-backup", "after")).data,
                        list);
    cluster_redis(c, "FLUSHALL");
    operator_must(c, WORDS("restore", "before"));
    assert_success(gamer_call(gamer_reconnect(ann, 0), HANDLER_GET_STATE, "{}"));

    cluster_write_file(c, "list", cluster_text(c, "%s\nann\n", list));
    operator_cannot(c, WORDS("erasures", "apply", "list"), "line 4 is not");
    cluster_write_file(c, "list", list);
    assert_contains(operator_must(c, WORDS("erasures", "apply", "list")), "2 erasures: 1 of those");
    assert_string_equal(keys_holding(c, um_text_of(ann->uuid)), "");
    assert_refused(gamer_call(gamer_reconnect(ann, 0), HANDLER_GET_STATE, "{}"), "token_revoked");
    assert_refused(gamer_call(gamer_reconnect(later, 0), HANDLER_GET_STATE, "{}"), "token_revoked");
    assert_non_null(gamer_run(gamer_reconnect(bob, 0)));
    operator_must(c, WORDS("audit"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(nothing_is_left_of_an_erased_player),
        cluster_test(a_key_with_no_rule_is_named_and_left),
        cluster_test(looking_up_finds_all_that_a_walk_does),
        cluster_test(users_keys_are_found_in_a_large_store),
        cluster_test(erasures_are_carried_over_a_restore),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
