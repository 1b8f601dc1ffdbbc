// Routing by game, quick match, ratings' boards and the console's rooms, on real processes.
#include "fixtures/dare.h"
#include "proto/handlers.h"
#include "support/gamer.h"
#include "support/operator.h"
#include "support/post.h"

#include <stdio.h>
#include <stdlib.h>

#define DARE "{\"game\":\"dare\"}"
#define STAKED "{\"game\":\"dare\",\"stake\":{\"currencies\":{\"coins\":10}}}"
#define ROOM "{\"roomId\":\"%s\",\"move\":\"win\"}"

static subprocess *start(cluster *c, size_t gateways, const char *const *workers) {
    cluster_start(c, (cluster_plan){.content = SOURCE_DIR "/deploy/content/empty",
                                    .gateways = gateways,
                                    .workers = workers});
    subprocess *game = cluster_spawn(
        c, "dare",
        cluster_join(c,
                     WORDS((BINARY_DIR "/tests/fixtures_dare"), "--redis", c->redis_url,
                           "--gateway", cluster_worker_address(c, 0)),
                     gateways > 1 ? WORDS("--gateway", cluster_worker_address(c, 1)) : NULL));
    for (size_t i = 0; i < gateways; i++)
        wait_until(um_count(cluster_workers(c, i, "dare")) == 1);
    return game;
}

static const char *id_in(cluster *c, const um_value *map) {
    return cluster_text(c, "%.*s", UM_PRINT(um_string(um_get(map, "roomId"))));
}

static const char *start_staked(gamer *host, gamer *guest) {
    const char *id = id_in(host->cluster, gamer_call(host, HANDLER_CREATE_ROOM, STAKED));
    assert_success(gamer_call(guest, HANDLER_JOIN_ROOM, ROOM, id));
    wait_until(um_is(um_get(gamer_call(host, HANDLER_GET_ROOM, ROOM, id), "phase"), "playing"));
    return id;
}

static gamer *with_coins(cluster *c) {
    gamer *player = gamer_new(c, 0);
    assert_success(gamer_call(player, DARE_EARN, "{}"));
    return player;
}

static int64_t coins_of(gamer *player) {
    return gamer_int(um_get(gamer_call(player, HANDLER_GET_WALLET, "{}"), "balances"), "coins");
}

static const um_value *call_once(gamer *player, int handler_id, const char *payload) {
    gamer_send(player, NULL, handler_id, "%s", payload);
    return gamer_receive(player);
}

static void a_game_that_is_down_is_not_unknown(cluster *c) {
    subprocess *game = start(c, 1, WORDS("social"));
    gamer *ann = gamer_new(c, 0);
    const char *id = id_in(c, gamer_call(ann, HANDLER_CREATE_ROOM, DARE));
    wait_until(client_is_success(gamer_call(ann, HANDLER_GET_ROOM, ROOM, id)));
    assert_refused(gamer_call(ann, HANDLER_CREATE_ROOM, "{\"game\":\"chess\"}"), "not_found");
    assert_refused(gamer_call(ann, HANDLER_GET_ROOM, ROOM, "chess.0123456789"), "not_found");
    assert_refused(gamer_call(ann, HANDLER_GET_ROOM, "{\"roomId\":7}"), "invalid_payload");
    assert_refused(gamer_call_request(ann, "{\"handlerId\":%u,\"payload\":" ROOM "}",
                                      um_routed_id(HANDLER_GET_ROOM, "dare"), id),
                   "handler_not_found");

    operator_must(c, WORDS("maintenance", "disable", "getRoom", "--message", "Later"));
    wait_until(um_get(call_once(ann, HANDLER_GET_ROOM, cluster_text(c, ROOM, id)), "switchedOff"));

    subprocess_kill(game);
    wait_until(um_count(cluster_workers(c, 0, "dare")) == 0);
    gamer *bob = gamer_new(c, 0);
    gamer_send(bob, NULL, HANDLER_CREATE_ROOM, DARE);
    assert_refused(call_once(ann, HANDLER_LEAVE_ROOM, cluster_text(c, ROOM, id)), "unavailable");
    assert_refused(gamer_receive(bob), "unavailable");
}

static bool board_shows_rating(gamer *player, int64_t games) {
    const um_value *rated =
        um_get(um_get(gamer_call(player, HANDLER_LIST_ROOMS, "{}"), "ratings"), "dare");
    const um_value *board =
        gamer_call(player, HANDLER_GET_LEADERBOARD, "{\"board\":\"rating-dare\"}");
    return um_int(um_get(rated, "games"), 0) == games &&
           um_int(um_get(um_get(board, "own"), "score"), 0) == gamer_int(rated, "rating");
}

static void the_board_follows_a_rating_down(cluster *c) {
    start(c, 1, WORDS("social", "boards", "account"));
    gamer *both[] = {with_coins(c), with_coins(c)};
    for (int game = 0; game < 2; game++) {
        assert_success(gamer_call(both[game], HANDLER_MOVE, ROOM, start_staked(both[0], both[1])));
        wait_until(board_shows_rating(both[0], game + 1) && board_shows_rating(both[1], game + 1));
    }

    const char *ann = both[0]->uuid, *bob = both[1]->uuid;
    assert_success(gamer_call(both[0], HANDLER_SET_NAME, "{\"name\":\"Ann\"}"));
    assert_matches(gamer_call(both[1], HANDLER_GET_NAMES, "{\"players\":[\"%s\",\"%s\",\"%s\"]}",
                              ann, bob, ann),
                   "{\"names\":{\"%s\":\"Ann\",\"%s\":\"Guest-%.6s\"}}", ann, bob, bob);
    assert_refused(gamer_call(both[1], HANDLER_GET_NAMES, "{\"players\":[1]}"), "invalid_payload");
}

static const um_value *ask_console(cluster *c, const char *name, const char *body) {
    um_text key = operator_must(c, WORDS("console-key"));
    post request = {0};
    const um_value *reply;
    post_send(&request, c->gateways[0].http_port, cluster_text(c, "/api/console/%s", name),
              cluster_text(c, "%.*s", (int)key.size - 1, key.data), body);
    wait_until((reply = post_take_reply(&request, c->memory)) != NULL);
    return reply;
}

static const um_value *end_room(cluster *c, const char *id, const char *request_id) {
    return ask_console(c, "endRoom",
                       cluster_text(c, "{\"roomId\":\"%s\",\"requestId\":\"%s\"}", id, request_id));
}

static void the_console_refunds_a_room_without_its_game(cluster *c) {
    subprocess *game = start(c, 1, WORDS("social", "wallet", "console"));
    gamer *ann = with_coins(c), *bob = with_coins(c);
    const char *id = start_staked(ann, bob);
    assert_int_equal(coins_of(bob), 90);
    subprocess_kill(game);
    assert_matches(
        ask_console(c, "room", cluster_text(c, ROOM, id)),
        "{\"table\":{\"stake\":{\"currencies\":{\"coins\":10}},\"seats\":[{\"player\":"
        "\"%s\"},{\"player\":\"%s\"}]},\"room\":{\"phase\":\"playing\"},\"state\":\"AA==\"}",
        ann->uuid, bob->uuid);

    assert_success(end_room(c, id, "first"));
    assert_success(end_room(c, id, "first"));
    wait_until(coins_of(ann) == 100 && coins_of(bob) == 100);
    assert_matches(gamer_call(bob, HANDLER_LIST_ROOMS, "{}"),
                   "{\"rooms\":[{\"result\":{\"reason\":\"operator\"}}]}");
    wait_until(um_is(
        um_get(um_at(um_get(ask_console(c, "actions", "{}"), "actions"), 0), "outcome"), "done"));
    assert_refused(end_room(c, id, "second"), "not_playing");
    assert_matches(ask_console(c, "actions", "{}"),
                   "{\"actions\":[{\"outcome\":\"refused\"},{\"action\":\"endRoom\",\"arguments\":"
                   "{\"roomId\":\"%s\"}}]}",
                   id);
    assert_refused(end_room(c, "dare.0123456789", "third"), "not_found");
    assert_refused(ask_console(c, "room", "{\"roomId\":\"nothing\"}"), "not_found");
    assert_refused(ask_console(c, "endRoom", "{\"requestId\":\"fourth\"}"), "invalid_payload");
}

// --- A crowd

enum { CROWD = 1000, CANCELLING_EVERY = 3 };

typedef struct {
    gamer player;
    const um_value *reply; // to its latest request
    bool has_cancelled;
} member;

typedef struct {
    int handler_id;
    const char *payload;
} crowd_request;

// All of them are sent before any reply is read, so each player's are in flight together.
static void send_crowd(member *crowd, const crowd_request *(*requests_of)(size_t index)) {
    static int round;
    size_t owed[2] = {0};
    round++;
    for (size_t i = 0; i < CROWD; i++) {
        for (const crowd_request *each = requests_of(i); each->payload; each++, owed[i % 2]++)
            gamer_send(&crowd[i].player,
                       cluster_text(crowd->player.cluster, "%zu %d %d", i, round, each->handler_id),
                       each->handler_id, "%s", each->payload);
    }
    for (size_t side = 0; side < 2; side++) {
        for (; owed[side] > 0; owed[side]--) {
            const um_value *reply = gamer_receive(&crowd[side].player);
            assert_success(reply);
            const char *id = cluster_text(crowd->player.cluster, "%.*s",
                                          UM_PRINT(um_string(um_get(reply, "requestId"))));
            member *asker = &crowd[strtoul(id, NULL, 10)];
            asker->reply = reply;
            asker->has_cancelled |= um_bool(um_get(reply, "cancelled"), false);
        }
    }
}

static const crowd_request *earning(size_t index) {
    static const crowd_request requests[] = {{DARE_EARN, "{}"}, {0}};
    (void)index;
    return requests;
}

static const crowd_request *asking(size_t index) {
    static const crowd_request stays[] = {{HANDLER_FIND_MATCH, STAKED}, {0}};
    static const crowd_request cancels[] = {
        {HANDLER_FIND_MATCH, STAKED}, {HANDLER_CANCEL_MATCH, DARE}, {0}};
    return index % CANCELLING_EVERY == 0 ? cancels : stays;
}

static const crowd_request *listing(size_t index) {
    static const crowd_request requests[] = {{HANDLER_LIST_ROOMS, "{}"}, {0}};
    (void)index;
    return requests;
}

static const crowd_request *counting(size_t index) {
    static const crowd_request requests[] = {{HANDLER_GET_WALLET, "{}"}, {0}};
    (void)index;
    return requests;
}

static bool has_settled(member *crowd) {
    send_crowd(crowd, listing);
    size_t waiting = 0;
    for (size_t i = 0; i < CROWD; i++)
        waiting += um_count(um_get(crowd[i].reply, "tickets"));
    return waiting <= 1;
}

static bool have_paid(member *crowd, size_t seated) {
    send_crowd(crowd, counting);
    int64_t coins = 0;
    for (size_t i = 0; i < CROWD; i++)
        coins += gamer_int(um_get(crowd[i].reply, "balances"), "coins");
    return coins == 100 * CROWD - 10 * (int64_t)seated;
}

static int compare_strings(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void print_time_to_match(cluster *c) {
    enum { TRIES = 10 };
    int64_t total_us = 0, worst_us = 0;
    gamer *ann = gamer_new(c, 0), *bob = gamer_new(c, 1);
    for (int i = 0; i < TRIES; i++) {
        assert_success(gamer_call(ann, HANDLER_FIND_MATCH, DARE));
        int64_t start_us = clock_steady_us();
        gamer_send(bob, NULL, HANDLER_FIND_MATCH, DARE);
        assert_matches(gamer_await_push(ann, "room"), "{\"phase\":\"playing\"}");
        int64_t took_us = clock_steady_us() - start_us;
        assert_success(gamer_receive(bob));
        total_us += took_us;
        worst_us = took_us > worst_us ? took_us : worst_us;
    }
    printf("from the second findMatch to the game's start: %.1f ms on average, %.1f at worst\n",
           (double)total_us / TRIES / 1000, (double)worst_us / 1000);
}

static void a_crowd_is_each_in_one_room_or_none(cluster *c) {
    start(c, 2, WORDS("social", "social", "wallet"));
    print_time_to_match(c);
    member *crowd = um_arena_alloc(c->memory, CROWD, sizeof *crowd);
    for (size_t i = 0; i < CROWD; i++) {
        gamer *player = &crowd[i].player;
        *player = i < 2 ? *gamer_new(c, i) : crowd[i % 2].player;
        const um_value *login = gamer_call(player, HANDLER_GUEST_LOGIN, "{}");
        player->token = cluster_text(c, "%.*s", UM_PRINT(um_string(um_get(login, "token"))));
    }
    send_crowd(crowd, earning);
    send_crowd(crowd, asking);
    wait_until(has_settled(crowd));
    // That look was not at one instant, and this one finds no match still under way.
    wait_until(has_settled(crowd));

    const char *seats[CROWD];
    size_t seated = 0, cancelled = 0;
    for (size_t i = 0; i < CROWD; i++) {
        const um_value *rooms = um_get(crowd[i].reply, "rooms");
        size_t places = um_count(rooms) + um_count(um_get(crowd[i].reply, "tickets"));
        if (crowd[i].has_cancelled)
            assert_int_equal(places, 0);
        else
            assert_in_range(places, i % CANCELLING_EVERY == 0 ? 0 : 1, 1);
        cancelled += crowd[i].has_cancelled;
        if (um_count(rooms) > 0)
            seats[seated++] = id_in(c, um_at(rooms, 0));
    }
    printf("%zu are seated, and %zu cancelled in time\n", seated, cancelled);
    qsort(seats, seated, sizeof *seats, compare_strings);
    assert_int_equal(seated % 2, 0);
    for (size_t i = 1; i < seated; i++)
        assert_int_equal(strcmp(seats[i - 1], seats[i]) == 0, i % 2);
    wait_until(have_paid(crowd, seated));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(a_game_that_is_down_is_not_unknown),
        cluster_test(the_board_follows_a_rating_down),
        cluster_test(the_console_refunds_a_room_without_its_game),
        cluster_test(a_crowd_is_each_in_one_room_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
