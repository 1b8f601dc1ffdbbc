// The daily reward of docs/guide/first-game.md, with its files taken from that page.
#include "support/gamer.h"
#include "support/operator.h"
#include "support/outsider.h"
#include "support/tutorial.h"
#include "umpire/codes.h"

enum { CLAIMS = 50, FIRST_REWARD = 100 };

// Sends a claim again, as a client does, until its reply is final. True if that was a success.
static bool settle_a_claim(gamer *player) {
    for (;;) {
        const um_value *reply = gamer_receive(player);
        if (um_is(um_get(reply, "status"), "success")) {
            assert_matches(reply, "{\"reward\":%d,\"balance\":%d}", FIRST_REWARD, FIRST_REWARD);
            return true;
        }
        if (!code_is_retryable(um_string(um_get(reply, "code")))) {
            assert_refused(reply, "already_claimed");
            return false;
        }
        um_text id = um_string(um_get(reply, "requestId"));
        gamer_send(player, cluster_text(player->cluster, "%.*s", UM_PRINT(id)), CLAIM_DAILY, "{}");
    }
}

// `doomed` serves gateway 0. It is killed once that many of its claims are settled, and replaced.
static void claim_at_once(cluster *c, subprocess *doomed, int settled_first) {
    gamer *sides[2] = {gamer_new(c, 0)};
    sides[1] = gamer_reconnect(sides[0], 1);
    for (int i = 0; i < CLAIMS; i++)
        gamer_send(sides[i % 2], cluster_text(c, "claim-%d", i), CLAIM_DAILY, "{}");
    int paid = 0;
    for (int i = 0; i < CLAIMS; i++) {
        if (i == settled_first) {
            subprocess_kill(doomed);
            subprocess_start(doomed);
        }
        paid += settle_a_claim(sides[i >= CLAIMS / 2]);
    }
    assert_int_equal(paid, 1);
    um_text stored = operator_must(c, WORDS("player", "export", sides[0]->uuid));
    assert_contains(stored, cluster_text(c, "\"balances\":{\"coins\":%d}", FIRST_REWARD));
}

// A gateway sends one player's requests to one instance, in turn. So each instance gets a gateway
// of its own, and the two race.
static void check_that_it_pays_once(cluster *c, const char *const *before,
                                    const char *const *after) {
    cluster_start(
        c, (cluster_plan){.content = "daily/pack", .gateways = 2, .workers = WORDS("boards")});
    subprocess *instances[2];
    for (size_t i = 0; i < 2; i++) {
        const char *gateway = cluster_worker_address(c, i);
        const char *const *start =
            cluster_join(c, before, WORDS("--gateway", gateway, "--redis", c->redis_url));
        instances[i] = cluster_spawn(c, "daily", cluster_join(c, start, after));
    }
    outsider_await_service(c, 0, "daily");
    outsider_await_service(c, 1, "daily");
    claim_at_once(c, instances[0], 0);
    claim_at_once(c, instances[0], 1);
    operator_must(c, WORDS("audit"));
}

// On the same connection, which then stands for that new guest.
static int64_t reward_for_a_newcomer(gamer *player) {
    player->token = "";
    um_text token = um_string(um_get(gamer_call(player, HANDLER_GUEST_LOGIN, "{}"), "token"));
    player->token = cluster_text(player->cluster, "%.*s", UM_PRINT(token));
    return gamer_int(gamer_call(player, CLAIM_DAILY, "{}"), "reward");
}

static void the_tutorial_works_as_written(cluster *c) {
    tutorial_follow(c, "ts");
    outsider_run(c, "cd daily; npm test");
    subprocess *up = cluster_up(c, WORDS("--game", "daily"));
    tutorial_assert_alone(c);
    gamer *ann = gamer_new(c, 0);
    assert_matches(gamer_call(ann, CLAIM_DAILY, "{}"), "{\"reward\":100,\"streak\":1}");
    assert_refused(gamer_call(ann, CLAIM_DAILY, "{}"), "already_claimed");

    cluster_write_file(c, "daily/pack/custom/daily.json", "{\"rewards\":[]}");
    cluster_must_fail(c, WORDS(PROGRAM("umpire"), "content", "push", "daily/pack"), 1,
                      "daily refuses the pack: daily.json needs");
    cluster_write_file(c, "daily/pack/custom/daily.json", "{\"rewards\":[7]}");
    outsider_run(c, "umpire content push daily/pack; umpire scale rules=2 --data data");
    wait_until(reward_for_a_newcomer(ann) == 7);

    subprocess_stop(up);
    cluster_up(c, WORDS("--worker", "daily=daily/rules.ts"));
    ann = gamer_new(c, 0);
    assert_int_equal(reward_for_a_newcomer(ann), 7);
    outsider_run(c, "umpire scale daily=0 --data data");
    wait_until(um_is(um_get(gamer_call(ann, CLAIM_DAILY, "{}"), "code"), "handler_not_found"));
}

static void the_javascript_worker_pays_once(cluster *c) {
    tutorial_follow(c, "js");
    check_that_it_pays_once(c, WORDS(PROGRAM("umpire"), "host"),
                            WORDS("--", "node", "daily/rules.js"));
}

static void the_c_worker_pays_once(cluster *c) {
    outsider_run(c, "umpire new daily --lang c");
    tutorial_save_pack(c);
    assert_in_range(tutorial_save_block(c, TUTORIAL_PAGE, "c", "// rules.c", "daily/rules.c"), 1,
                    WORKER_LINES_MAX);
    tutorial_save_block(c, TUTORIAL_PAGE, "c", "// main.c", "daily/main.c");
    tutorial_save_block(c, TUTORIAL_PAGE, "c", "// test.c", "daily/test.c");
    outsider_run(c, "cd daily; cmake -B build; cmake --build build; build/daily-test");
    check_that_it_pays_once(c, WORDS("daily/build/daily"), NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(the_tutorial_works_as_written),
        cluster_test(the_javascript_worker_pays_once),
        cluster_test(the_c_worker_pays_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
