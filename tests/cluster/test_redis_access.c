// Passwords, and the ACL user of deploy/redis/umpire.rules, on a real Redis.
#include "store/url.h"
#include "support/fleet.h"

#include <ctype.h>

static void assert_denied(cluster *c, store *redis, const char *reason) {
    assert_null(store_command(redis, c->memory, "GET um:key"));
    assert_int_equal(store_last_failure(redis), STORE_DENIED);
    assert_contains(um_text_of(store_last_problem(redis)), reason);
}

static void a_password_file_is_read_for_each_connection(cluster *c) {
    fleet_server *server = fleet_add(c, NULL);
    store *redis = fleet_store(cluster_text(
        c, "redis://127.0.0.1:%d/3?user=umpire&password-file=%s/secret", server->port, c->folder));
    assert_denied(c, redis, "cannot read the password file");
    cluster_write_file(c, "secret", "\n");
    assert_denied(c, redis, "must be a password");
    cluster_write_file(c, "secret", "first\r\n");
    assert_non_null(store_command(redis, c->memory, "SET um:key kept"));
    assert_true(fleet_says(server, "INFO keyspace", "db3:keys=1"));

    const char *longest = cluster_text(c, "%0*d", URL_PASSWORD_BYTES_MAX, 7);
    fleet_ask(server, "ACL SETUSER umpire resetpass >%s", longest);
    fleet_ask(server, "CLIENT KILL USER umpire");
    assert_denied(c, redis, "WRONGPASS");
    assert_null(strstr(store_last_problem(redis), "first"));
    cluster_write_file(c, "secret", cluster_text(c, "%s0", longest));
    assert_denied(c, redis, "must be a password");
    cluster_write_file(c, "secret", cluster_text(c, "%s\n", longest));
    assert_true(um_is(store_command(redis, c->memory, "GET um:key"), "kept"));
    store_destroy(&redis);
}

static void a_url_of_the_wrong_kind_stops_the_seeding_and_says_why(cluster *c) {
    const char *url =
        cluster_text(c, "redis+cluster://umpire:first@127.0.0.1:%d", fleet_add(c, NULL)->port);
    subprocess *seed = cluster_run(c, WAIT_PATIENCE_MS,
                                   WORDS(PROGRAM("umpire"), "content", "seed", "--redis", url));
    assert_int_equal(seed->status, 1);
    assert_contains(subprocess_errors(seed), "cluster support disabled");
}

// Other tests play as this user. This one also covers commands that only a rare path sends.
// Changing a password, and trying it on a fresh connection, is left to an administrator.
static void the_rules_allow_each_command_in_the_source_and_nothing_dangerous(cluster *c) {
    const char *pattern =
        "(call|try)\\('\\K[A-Z]+|"
        "(store_command|store_request_of|um_redis)\\((?!fresh,)[^\"]*\"\\K(?!ACL SETUSER)[A-Z]+|"
        "\\.command = \"\\K(?!SCRIPT)[A-Z]+";
    um_text sent = cluster_must_run(c, WAIT_PATIENCE_MS,
                                    WORDS("grep", "-rhoP", "--include=*.c", "--include=*.lua",
                                          pattern, (SOURCE_DIR "/proto"), (SOURCE_DIR "/shared"),
                                          (SOURCE_DIR "/services")));
    const char *rules = cluster_text(
        c, "%s ", cluster_must_run(c, WAIT_PATIENCE_MS, WORDS("xargs", "-a", FLEET_RULES)).data);
    assert_contains(sent, "MSET");
    for (const char *line = sent.data; *line; line += strcspn(line, "\n") + 1) {
        char *rule = (char *)cluster_text(c, "+%.*s ", (int)strcspn(line, "\n"), line);
        for (char *at = rule; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        if (!strstr(rules, rule))
            fail_msg("%s lacks %s", FLEET_RULES, rule);
    }

    store *redis =
        fleet_store(cluster_text(c, "redis://umpire:first@127.0.0.1:%d", fleet_add(c, NULL)->port));
    for (const char *const *each = WORDS("GET other", "FLUSHALL", "CONFIG SET appendonly no");
         *each; each++) {
        assert_null(store_command(redis, c->memory, *each));
        assert_contains(um_text_of(store_last_problem(redis)), "NOPERM");
    }
    store_destroy(&redis);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(a_password_file_is_read_for_each_connection),
        cluster_test(a_url_of_the_wrong_kind_stops_the_seeding_and_says_why),
        cluster_test(the_rules_allow_each_command_in_the_source_and_nothing_dangerous),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
