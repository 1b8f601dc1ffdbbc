// Every request of the console's API as the ACL user of deploy/redis, on one Redis and on a
// Cluster. browser_console_api has the details of each.
#include "auth/personal.h"
#include "support/fleet.h"
#include "support/gamer.h"
#include "support/loopback.h"
#include "support/operator.h"

#include <stdio.h>
#include <sys/socket.h>

typedef struct {
    cluster *cluster;
    um_text key;
    int actions;
} desk;

static const um_value *post(const desk *self, const char *name, const char *body) {
    cluster *c = self->cluster;
    int fd = loopback_dial(c->gateways[0].http_port);
    struct timeval patience = {.tv_sec = WAIT_PATIENCE_MS / 1000};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    dprintf(fd,
            "POST /api/console/%s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %.*s\r\n"
            "Content-Length: %zu\r\n\r\n%s",
            name, UM_PRINT(self->key), strlen(body), body);

    // The reply is one line of JSON, after the headers.
    FILE *response = fdopen(fd, "r");
    enum { REPLY_BYTES_MAX = 65536 };
    char *line = um_arena_alloc(c->memory, REPLY_BYTES_MAX, 1);
    do
        assert_non_null(fgets(line, REPLY_BYTES_MAX, response));
    while (line[0] != '{');
    assert_int_equal(fclose(response), 0);
    return cluster_parse(c, um_text_of(line));
}

// `fields` are in JSON, without the braces.
static const um_value *ask(desk *self, const char *name, const char *fields) {
    const char *body = cluster_text(self->cluster, "{\"requestId\":\"%d\"%s%s}", self->actions++,
                                    fields[0] ? "," : "", fields);
    const um_value *reply = post(self, name, body);
    assert_success(reply);
    return reply;
}

// `more` is empty, or starts with a comma.
static const um_value *ask_of(desk *self, const char *name, const gamer *player, const char *more) {
    return ask(self, name, cluster_text(self->cluster, "\"uuid\":\"%s\"%s", player->uuid, more));
}

static gamer *ranked_player(cluster *c, const char *name) {
    gamer *player = gamer_new(c, 0);
    assert_success(gamer_call(player, HANDLER_GAME_START, "{\"game\":\"runner\"}"));
    assert_success(gamer_call(player, HANDLER_PICK_UP_ITEM, "{\"itemId\":1}"));
    assert_success(gamer_call(player, HANDLER_GAME_END, "{\"score\":10}"));
    assert_success(gamer_call(player, HANDLER_SET_NAME, "{\"name\":\"%s\"}", name));
    return player;
}

static size_t count_scores(desk *self, const gamer *player) {
    return um_count(um_get(ask_of(self, "scores", player, ""), "scores"));
}

static void check_the_wallet(desk *self, gamer *ann) {
    assert_matches(ask_of(self, "grant", ann, ",\"currency\":\"coins\",\"amount\":25"),
                   "{\"result\":{\"balances\":{\"coins\":25}}}");
    assert_success(gamer_call(ann, HANDLER_BUY_ITEM, "{\"offerId\":\"potion\"}"));
    const um_value *bought = um_at(um_get(ask_of(self, "player", ann, ""), "journal"), 0);
    const char *entry = cluster_text(self->cluster, ",\"entry\":\"%.*s\"",
                                     UM_PRINT(um_string(um_get(bought, "entry"))));
    assert_matches(ask_of(self, "refund", ann, entry),
                   "{\"result\":{\"balances\":{\"coins\":25}}}");
}

static void check_standing(desk *self, const gamer *ann, const gamer *bob) {
    assert_matches(ask(self, "find", "\"query\":\"bo\""), "{\"players\":[{\"name\":\"Bob\"}]}");
    assert_matches(ask_of(self, "resetName", bob, ""), "{\"result\":{\"changed\":true}}");
    wait_until(count_scores(self, ann) == 3 && count_scores(self, bob) == 3);
    assert_matches(ask_of(self, "scores", bob, ""),
                   "{\"scores\":[{\"table\":\"runner\",\"rank\":2},{},{}]}");
    assert_matches(ask_of(self, "removeScore", ann, ",\"board\":\"runner\""),
                   "{\"result\":{\"removed\":3}}");
    assert_matches(ask_of(self, "ban", bob, ""), "{\"result\":{\"changed\":true,\"removed\":3}}");
    assert_matches(ask_of(self, "unban", bob, ""),
                   "{\"result\":{\"changed\":true,\"restored\":3}}");
    assert_int_equal(count_scores(self, ann), 0);
    assert_matches(ask(self, "board", "\"board\":\"runner\",\"period\":\"weekly\""),
                   "{\"board\":{\"entries\":[{\"rank\":1,\"uuid\":\"%s\"}]}}", bob->uuid);
    const um_value *daily = um_at(um_get(ask_of(self, "scores", bob, ""), "scores"), 1);
    assert_matches(ask_of(self, "removeScore", bob,
                          cluster_text(self->cluster, ",\"board\":\"runner\",\"table\":\"%.*s\"",
                                       UM_PRINT(um_string(um_get(daily, "table"))))),
                   "{\"result\":{\"removed\":1}}");
    assert_int_equal(count_scores(self, bob), 2);
}

static void check_controls(desk *self) {
    cluster *c = self->cluster;
    operator_must(c, WORDS("content", "push", BENCH_PACK));
    const um_value *earlier = um_at(um_get(ask(self, "content", ""), "packs"), 1);
    const char *pack =
        cluster_text(c, "\"pack\":\"%.*s\"", UM_PRINT(um_string(um_get(earlier, "id"))));
    assert_matches(ask(self, "rollback", pack), "{\"result\":{\"changed\":true}}");
    ask(self, "disable", "\"handlerId\":81,\"message\":\"Soon\"");
    assert_matches(ask(self, "maintenance", ""), "{\"maintenance\":{\"handlers\":[{\"id\":81}]}}");
    ask(self, "enable", "\"handlerId\":81");
    assert_matches(ask(self, "maintenance", ""), "{\"maintenance\":{\"handlers\":[]}}");
}

static void check_erasure(desk *self, const gamer *ann) {
    cluster *c = self->cluster;
    ask_of(self, "resetName", ann, ",\"note\":\"lives in Oslo\"");
    assert_contains(operator_must(c, WORDS("player", "export", ann->uuid)), "lives in Oslo");
    um_problem why;
    store *redis = fleet_store(c->redis_url);
    assert_true(personal_erase(redis, gamer_id(ann), &(erasure_tally){0}, &why));
    store_destroy(&redis);
    assert_matches(ask(self, "actions", ""),
                   "{\"actions\":[{\"action\":\"enable\"},{\"action\":\"disable\"},"
                   "{\"action\":\"rollback\"},{\"action\":\"removeScore\"},"
                   "{\"action\":\"unban\"},{\"action\":\"ban\"},"
                   "{\"action\":\"resetName\"}]}");
}

static void check_all(cluster *c, const char *scheme, fleet_server **primaries, size_t count) {
    const char *pack = cluster_copy_pack(c, QUICK_PACK);
    cluster_write_file(c, "pack/boards.json", "{\"runner\":{\"periods\":[\"daily\",\"weekly\"]}}");
    fleet_start_umpire(
        c, cluster_text(c, "%s://umpire:first@127.0.0.1:%d?wait=0", scheme, primaries[0]->port),
        (cluster_plan){.content = pack,
                       .workers = WORDS("stage-validator", "score", "boards", "wallet", "account",
                                        "console")});
    desk self = {c, operator_must(c, WORDS("console-key")), 0};
    self.key.size--; // the newline
    ask(&self, "status", "");
    gamer *ann = ranked_player(c, "Ann"), *bob = ranked_player(c, "Bob");

    // A walk over all keys would outlast a request in a large game.
    for (size_t i = 0; i < count; i++)
        fleet_ask(primaries[i], "ACL SETUSER umpire -scan");
    check_the_wallet(&self, ann);
    // All the rest must work on a Redis that is full.
    for (size_t i = 0; i < count; i++)
        fleet_ask(primaries[i], "CONFIG SET maxmemory 1");
    check_standing(&self, ann, bob);
    check_controls(&self);
    wait_until(um_count(um_get(um_get(ask(&self, "status", ""), "redis"), "primaries")) == count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(um_count(fleet_ask(primaries[i], "ACL LOG")), 0);
        fleet_ask(primaries[i], "ACL SETUSER umpire +scan");
    }
    check_erasure(&self, ann);
}

static void every_request_works_with_the_least_rights(cluster *c) {
    check_all(c, "redis", (fleet_server *[]){fleet_add(c, NULL)}, 1);
}

static void every_request_works_on_a_redis_cluster(cluster *c) {
    check_all(c, "redis+cluster", fleet_add_cluster(c, 3, 0), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(every_request_works_with_the_least_rights),
        cluster_test(every_request_works_on_a_redis_cluster),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
