// `umpire audit` on real play, clean and then with each invariant broken by hand.
#include "base/clock.h"
#include "games/run.h"
#include "proto/limits.h"
#include "store/keys.h"
#include "store/ledger.h"
#include "store/record.h"
#include "store/scores.h"
#include "store/wallet.h"
#include "support/operator.h"
#include "support/play.h"
#include "support/traffic.h"

#define RANKS "um:{board:runner}:ranks"
#define MEMBERS "um:{board:runner}:members"
#define REMOVED "um:{board:runner}:removed"
#define DEFENSE_START "{\"game\":\"defense\"}"

enum { STARTING_GOLD = 1000 };

static subprocess *run_audit(cluster *c, const char *const *options) {
    return operator_run(c, cluster_join(c, WORDS("audit"), options));
}

static const um_value *assert_clean(cluster *c) {
    subprocess *audit = run_audit(c, WORDS("--json"));
    const um_value *report = cluster_parse(c, subprocess_output(audit));
    assert_matches(report, "{\"clean\":true,\"faults\":[]}");
    assert_int_equal(audit->status, 0);
    return report;
}

// The whole audit and the player's own must both name it.
static void assert_fault(const gamer *player, const char *fault_and_detail) {
    cluster *c = player->cluster;
    subprocess *audits[] = {run_audit(c, NULL), run_audit(c, WORDS("--player", player->uuid))};
    for (size_t i = 0; i < 2; i++) {
        assert_contains(subprocess_output(audits[i]),
                        cluster_text(c, "player %s: %s", player->uuid, fault_and_detail));
        assert_int_equal(audits[i]->status, 1);
    }
}

// --- Tampering

static const char *key_of(const gamer *player, player_key_kind kind) {
    return cluster_text(player->cluster, "%s", key_of_player(kind, gamer_id(player)).data);
}

static record load_record(const gamer *player) {
    cluster *c = player->cluster;
    um_text bytes = um_string(cluster_redis(c, "GET %s", key_of(player, KEY_RECORD)));
    record stored;
    um_problem why;
    assert_true(record_decode(c->memory, bytes, &stored, &why));
    return stored;
}

static void save_record(const gamer *player, const record *changed) {
    um_writer out = {0};
    um_text bytes = record_encode(changed, &out);
    cluster_redis(player->cluster, "SET %s %b", key_of(player, KEY_RECORD), bytes.data, bytes.size);
    writer_fini(&out);
}

static um_text encode_json(cluster *c, const char *json) {
    um_writer out = {0};
    um_put_value(&out, NULL, cluster_parse(c, um_text_of(json)));
    um_text encoded = um_arena_copy(c->memory, writer_finish(&out));
    writer_fini(&out);
    return encoded;
}

static void set_document(const gamer *player, const char *name, um_text body) {
    record stored = load_record(player);
    record_set_document(
        &stored, player->cluster->memory,
        &(record_document){
            .name = um_text_of(name), .format = 1, .pack_id = um_text_of(""), .body = body});
    save_record(player, &stored);
}

static void set_gold(const gamer *player, int gold) {
    cluster *c = player->cluster;
    const char *run = cluster_text(c, "{\"game\":\"defense\",\"r\":[0,0,0,0,0,%d]}", gold);
    set_document(player, DEFENSE_DOCUMENT, encode_json(c, run));
}

// As a commit would: in the list, and in the record's index.
static void add_receipt(const gamer *player, receipt_list list, const char *id, const char *lines) {
    cluster *c = player->cluster;
    record stored = load_record(player);
    receipt made = {.key = encode_json(c, cluster_text(c, "\"%s\"", id)),
                    .time_ms = stored.time_ms,
                    .code = um_text_of(""),
                    .reply = um_text_of(""),
                    .journal = encode_json(c, lines)};
    um_writer out = {0};
    um_text bytes = receipt_encode(&made, &out);
    cluster_redis(c, "RPUSH %s %b",
                  key_of(player, list == RECEIPTS_OF_CHANGES ? KEY_JOURNAL : KEY_REFUSALS),
                  bytes.data, bytes.size);
    writer_fini(&out);
    record_add_receipt(&stored, c->memory, list, made.key);
    save_record(player, &stored);
}

static void add_change(const gamer *player, const char *id, const char *lines) {
    add_receipt(player, RECEIPTS_OF_CHANGES, id, lines);
}

static gamer *new_defender(cluster *c) {
    gamer *player = gamer_new(c, 0);
    assert_success(gamer_call(player, HANDLER_GAME_START, DEFENSE_START));
    return player;
}

static gamer *start_with_defender(cluster *c) {
    cluster_start(c, (cluster_plan){.content = QUICK_PACK});
    return new_defender(c);
}

// Ranked with one point.
static gamer *start_with_ranked_runner(cluster *c) {
    cluster_start(c, (cluster_plan){.content = QUICK_PACK,
                                    .workers = WORDS("stage-validator", "score", "boards")});
    gamer *player = gamer_new(c, 0);
    assert_success(gamer_call(player, HANDLER_GAME_START, "{\"game\":\"runner\"}"));
    wait_until(gamer_int(gamer_run(player), "score") >= 1);
    assert_matches(gamer_call(player, HANDLER_GAME_END, "{\"score\":1}"), "{\"score\":1}");
    wait_until(um_int(cluster_redis(c, "ZCARD " RANKS), 0) == 1);
    assert_int_equal(subprocess_stop(cluster_worker(c, "stage-validator", 0)), 0);
    assert_int_equal(subprocess_stop(cluster_worker(c, "score", 0)), 0);
    assert_matches(assert_clean(c), "{\"boardRows\":1}");
    return player;
}

static const char *member_of(const gamer *player) {
    cluster *c = player->cluster;
    um_text member = um_string(cluster_redis(c, "HGET " MEMBERS " %s", player->uuid));
    return um_arena_copy(c->memory, member).data;
}

// --- Clean

static void whole_games_refusals_and_an_abandoned_run_are_clean(cluster *c) {
    gamer *ann = start_with_defender(c);
    play_defense(ann);
    play_defense(ann);
    play_runner(ann);
    assert_false(client_is_success(gamer_call(ann, HANDLER_GAME_END, "{}")));
    assert_false(client_is_success(gamer_call(gamer_new(c, 0), HANDLER_GAME_END, "{}")));
    assert_matches(assert_clean(c), "{\"players\":2,\"boardRows\":2}");
    cluster_redis(c, "DEL %s", key_of(ann, KEY_REFUSALS)); // as they expire
    assert_contains(subprocess_output(run_audit(c, WORDS("--player", ann->uuid))),
                    "clean: players 1,");
}

static void a_defence_runs_gold_is_followed_while_the_runner_is_played(cluster *c) {
    gamer *ann = start_with_defender(c);
    play_runner(ann);
    assert_clean(c);
    set_gold(ann, STARTING_GOLD + 1);
    assert_fault(ann, "wrong_balance: the journal ends at 1000 gold");
}

static void client_combat_is_clean_until_its_gold_is_changed(cluster *c) {
    cluster_start(c, (cluster_plan){.content = SOURCE_DIR "/deploy/content/client-combat"});
    gamer *ann = gamer_new(c, 0);
    assert_success(gamer_call(ann, HANDLER_GAME_START, "{\"timeStamp\":1}"));
    assert_success(
        gamer_call(ann, HANDLER_PURCHASE_TOWER, "{\"towerInven\":[{\"id\":1,\"x\":1,\"y\":2}]}"));
    assert_clean(c);
    add_change(ann, "gift", "[[\"gold\",0,1,\"sale\",1]]");
    assert_fault(ann, "wrong_balance: the journal ends at 1 gold");
}

static void it_is_clean_while_players_trade_and_finish_runs(cluster *c) {
    enum { PLAYERS = 40, AUDITS = 8 };
    cluster_start(c, (cluster_plan){.content = BENCH_PACK});
    traffic *load = traffic_start(c, PLAYERS);
    traffic_run(load, LIMIT_RECEIPTS); // so that journals are trimmed during the audits
    for (int i = 0; i < AUDITS; i++) {
        subprocess *audit =
            cluster_spawn(c, "audit", WORDS(PROGRAM("umpire"), "audit", "--redis", c->redis_url));
        gamer *finisher = new_defender(c);
        do {
            assert_success(gamer_call(finisher, HANDLER_GAME_END, "{}"));
            assert_success(gamer_call(finisher, HANDLER_GAME_START, DEFENSE_START));
            traffic_run(load, 2);
        } while (subprocess_is_running(audit));
        assert_contains(subprocess_output(audit), "faults 0\n");
        assert_int_equal(subprocess_wait(audit, WAIT_PATIENCE_MS), 0);
    }
    traffic_finish(load);
    assert_matches(assert_clean(c), "{\"players\":%d}", PLAYERS + AUDITS);
}

// --- Players

static void damaged_and_missing_keys_are_named(cluster *c) {
    gamer *sound = start_with_defender(c), *ann = new_defender(c);
    cluster_redis(c, "RPUSH %s %s", key_of(ann, KEY_JOURNAL), "\xc1");
    assert_fault(ann, "damaged_receipt: entry 1 of the journal");
    cluster_redis(c, "SET %s text", key_of(ann, KEY_JOURNAL));
    assert_fault(ann, "damaged_receipt: the key of the journal holds another type");
    set_document(ann, "notes", um_text_of("\xc1"));
    assert_fault(ann, "damaged_record: a document does not decode");
    cluster_redis(c, "SET %s short", key_of(ann, KEY_RECORD));
    assert_fault(ann, "damaged_record: the record is cut short");

    gamer *bob = new_defender(c);
    cluster_redis(c, "DEL %s", key_of(bob, KEY_RECORD));
    assert_fault(bob, "damaged_record: there is a journal, and no record");
    cluster_redis(c, "SADD %s member", key_of(bob, KEY_RECORD));
    assert_fault(bob, "damaged_record: the record's key is empty or holds another type");
    assert_int_equal(run_audit(c, WORDS("--player", sound->uuid))->status, 0);
}

static void a_list_that_is_not_the_one_the_record_indexes_is_named(cluster *c) {
    gamer *ann = start_with_defender(c);
    add_change(ann, "second", "[]");
    const char *journal = key_of(ann, KEY_JOURNAL);
    cluster_redis(c, "LMOVE %s %s LEFT RIGHT", journal, journal);
    assert_fault(ann, "receipt_index: the record's tags are not those of the journal");
    cluster_redis(c, "LMOVE %s %s LEFT RIGHT", journal, key_of(ann, KEY_REFUSALS));
    assert_fault(ann, "receipt_index: the record counts 2 receipts, and the journal holds 1");
    assert_fault(ann, "receipt_index: the record counts 0 receipts, and the list of refusals");
}

static void a_request_id_with_two_receipts_is_named_while_it_had_to_be_remembered(cluster *c) {
    gamer *ann = start_with_defender(c);
    add_change(ann, "forgotten", "[]");
    add_change(ann, "\\u001b[2J", "[]");
    for (int i = 1; i < LIMIT_RECEIPTS; i++)
        add_change(ann, cluster_text(c, "%d", i), "[]");
    gamer *bob = new_defender(c);
    add_change(bob, "old", "[]");
    record later = load_record(bob);
    later.time_ms += LIMIT_RECEIPT_AGE_MS + 1;
    save_record(bob, &later);
    add_change(bob, "old", "[]");
    add_receipt(ann, RECEIPTS_OF_REFUSALS, "forgotten", "[]");
    assert_clean(c);

    add_change(ann, "\\u001b[2J", "[]");
    assert_fault(ann, "duplicate_receipt: request \"\\u001b[2J\" has two receipts");
    add_receipt(bob, RECEIPTS_OF_REFUSALS, "old", "[]");
    assert_fault(bob, "duplicate_receipt: request \"old\"");
}

static void gold_that_the_journal_does_not_explain_is_named(cluster *c) {
    gamer *ann = start_with_defender(c);
    set_gold(ann, STARTING_GOLD + 1);
    assert_fault(ann, "wrong_balance: the journal ends at 1000 gold, and the documents hold 1001");
    assert_matches(cluster_parse(c, subprocess_output(run_audit(c, WORDS("--json")))),
                   "{\"clean\":false,\"faultCount\":1,"
                   "\"faults\":[{\"player\":\"%s\",\"fault\":\"wrong_balance\"}]}",
                   ann->uuid);
    add_change(ann, "a", "[[\"gold\",-100,1001,\"purchase\",1]]");
    assert_fault(ann, "broken_chain: \"gold\" was 1000, and entry 1 of the journal changes it");
    add_change(ann, "b", "[[\"gold\",-1002,-1,\"purchase\",2]]");
    assert_fault(ann, "negative_gold: entry 2 of the journal leaves \"gold\" at -1");
    set_gold(ann, -1);
    assert_fault(ann, "negative_gold: the documents hold -1 gold");
    set_document(ann, PROFILE_DOCUMENT, encode_json(c, "{\"savedGold\":5}"));
    assert_fault(ann, "wrong_balance: the journal ends at 0 savedGold, and the documents hold 5");
    add_change(ann, "c", "[[\"gems\",1,8,\"gift\",0],[\"gems\",1,10,\"gift\",0],[1]]");
    assert_fault(ann, "broken_chain: \"gems\" was 8");
    assert_fault(ann, "damaged_receipt: entry 3 of the journal has the line [1]");
}

// As a delivery would: in the ledger alone.
static void add_to_ledger(const gamer *player, const char *id, const char *lines) {
    cluster *c = player->cluster;
    record stored = load_record(player);
    receipt made = {.key = encode_json(c, cluster_text(c, "\"%s\"", id)),
                    .code = um_text_of(""),
                    .reply = um_text_of(""),
                    .journal = encode_json(c, lines)};
    um_writer out = {0};
    ledger_entry entry;
    assert_true(
        ledger_entry_make(c->memory, receipt_encode(&made, &out), ++stored.ledger.count, &entry));
    cluster_redis(c, "HSET %s %b %b", key_of(player, KEY_LEDGER), entry.field.data,
                  entry.field.size, entry.value.data, entry.value.size);
    writer_fini(&out);
    save_record(player, &stored);
}

static void a_wallet_that_the_ledger_does_not_explain_is_named(cluster *c) {
    gamer *ann = start_with_defender(c);
    set_document(ann, WALLET_DOCUMENT, encode_json(c, "{\"balances\":{\"gold\":5},\"items\":{}}"));
    assert_fault(ann, "wrong_balance: the ledger ends at 0 wallet:gold, and the documents hold 5");
    add_to_ledger(ann, "a", "[[\"wallet:gold\",5,5,\"gift\",0]]");
    assert_clean(c);
    add_to_ledger(ann, "b", "[[\"item:hat\",1,2,\"gift\",0]]");
    assert_fault(ann, "broken_chain");
    assert_fault(ann, "wrong_balance: the ledger ends at 2 item:hat, and the documents hold 0");
    set_document(ann, WALLET_DOCUMENT, encode_json(c, "{\"balances\":{\"gold\":-5},\"items\":{}}"));
    assert_fault(ann, "damaged_record");
}

static void a_kill_may_be_paid_once_in_each_run(cluster *c) {
    gamer *ann = start_with_defender(c);
    add_change(ann, "a", "[[\"gold\",7,1007,\"kill\",3],[\"gold\",-1007,0,\"purchase\",1]]");
    add_change(ann, "a start with no gold", "[]");
    add_change(ann, "b", "[[\"gold\",7,7,\"kill\",3]]");
    set_gold(ann, 7);
    assert_clean(c);
    add_change(ann, "c", "[[\"gold\",7,14,\"kill\",3]]");
    set_gold(ann, 14);
    assert_fault(ann, "kill_paid_twice: monster 3 ");
}

static void a_run_whose_pack_is_gone_is_named(cluster *c) {
    gamer *ann = start_with_defender(c);
    cluster_redis(c, "DEL " KEY_PACKS);
    assert_fault(ann, "missing_pack: the document \"um:defense\" names the pack");
}

// --- Boards

static void a_board_whose_keys_disagree_is_named(cluster *c) {
    gamer *ann = start_with_ranked_runner(c);
    const char *member = member_of(ann);
    const char *fault = cluster_text(c, "damaged_board: on the board runner, \"%s\"", member);
    cluster_redis(c, "HSET " REMOVED " %s 999999999999999", ann->uuid);
    assert_fault(ann, cluster_text(c, "%s was removed, and still has a rank", fault));
    cluster_redis(c, "RENAME " MEMBERS " aside");
    assert_fault(ann, cluster_text(c, "%s has a rank, and is not the player's member", fault));
    cluster_redis(c, "RENAME aside " MEMBERS);
    cluster_redis(c, "DEL " RANKS);
    assert_fault(ann, cluster_text(c, "%s is among the members, and has no rank", fault));
    cluster_redis(c, "ZADD " RANKS " -5 junk");
    assert_contains(subprocess_output(run_audit(c, NULL)), "\"junk\" names no player");
    cluster_redis(c, "SET " RANKS " text");
    assert_contains(subprocess_output(run_audit(c, NULL)), RANKS "\" holds another type");
}

static void a_score_that_no_run_earned_is_named(cluster *c) {
    gamer *ann = start_with_ranked_runner(c);
    cluster_redis(c, "ZADD " RANKS " -2 %s", member_of(ann));
    assert_fault(ann, "unearned_score: the board runner has a score of 2, and the profile's best");
    record stored = load_record(ann);
    stored.expires_ms = stored.time_ms + LIMIT_TEST_PLAYER_LIFE_MS;
    save_record(ann, &stored);
    assert_fault(ann, "unearned_score: the board runner has a score of 2, and a test player");
    cluster_redis(c, "DEL %s %s", key_of(ann, KEY_RECORD), key_of(ann, KEY_JOURNAL));
    assert_fault(ann, "unearned_score: the board runner has a score of 2, and the player has no");
}

static void without_the_games_their_names_are_free_for_a_users_own(cluster *c) {
    gamer *ann = start_with_ranked_runner(c);
    set_document(ann, "profile", encode_json(c, "{\"savedGold\":9,\"defenseBest\":9}"));
    set_document(ann, "run", encode_json(c, "{\"game\":\"defense\"}"));
    assert_clean(c);
    add_change(ann, "a", "[[\"gold\",-5,-5,\"kill\",3],[\"gold\",1,-4,\"kill\",3]]");
    cluster_redis(c, "ZADD " RANKS " -2 %s", member_of(ann));
    assert_fault(ann, "kill_paid_twice");
    assert_fault(ann, "unearned_score");
    cluster_write_file(c, "own/pack.json", "{}");
    cluster_seed(c, cluster_text(c, "%s/own", c->folder));
    assert_clean(c);
    add_change(ann, "b", "[[\"gold\",1,7,\"gift\",0]]");
    assert_fault(ann, "broken_chain");
}

static const char *part_of(cluster *c, player_id owner, const char *part) {
    return cluster_text(c, "%s", key_of_bucket(key_bucket(owner), part).data);
}

// No sweep takes it for a minute.
static void plant_entry(cluster *c, outbox_entry entry) {
    cluster_redis(c, "ZADD %s %lld %b", key_of_bucket(entry.bucket, KEY_PART_DUE).data,
                  (long long)clock_wall_ms() + 60000, entry.bytes.data, (size_t)OUTBOX_ID_BYTES);
    cluster_redis(c, "ZADD %s 0 %b", key_of_bucket(entry.bucket, KEY_PART_MESSAGES).data,
                  entry.bytes.data, entry.bytes.size);
}

static void put_in_outbox(const gamer *player, int64_t score) {
    um_writer out = {0};
    board_row row = {.player = gamer_id(player), .score = (double)score};
    um_text body = scores_encode(um_text_of("runner"), &row, NULL, &out);
    cluster *c = player->cluster;
    cluster_redis(c, "DEL %s %s", part_of(c, row.player, KEY_PART_MESSAGES),
                  part_of(c, row.player, KEY_PART_DUE));
    plant_entry(c, outbox_entry_make(c->memory, row.player, um_text_of("12345678"), 0,
                                     OUTBOX_NO_MARK, body));
    writer_fini(&out);
}

static void a_best_must_be_ranked_unless_it_is_on_its_way_removed_or_a_tests(cluster *c) {
    gamer *ann = start_with_ranked_runner(c);
    cluster_redis(c, "DEL " RANKS " " MEMBERS);
    put_in_outbox(ann, 1);
    assert_clean(c);
    put_in_outbox(ann, 0);
    assert_fault(ann, "unranked_score: the profile's best of 1 is not on the board runner");
    cluster_redis(c, "HSET " REMOVED " %s 999999999999999", ann->uuid);
    assert_clean(c);
    cluster_redis(c, "DEL " REMOVED);
    record stored = load_record(ann);
    stored.expires_ms = stored.time_ms + LIMIT_TEST_PLAYER_LIFE_MS;
    save_record(ann, &stored);
    assert_clean(c);
}

static void an_audit_of_nothing_is_not_called_clean(cluster *c) {
    cluster_start_redis(c);
    subprocess *audit = run_audit(c, NULL);
    assert_contains(subprocess_errors(audit), "holds no pack and no player");
    assert_int_equal(audit->status, 1);
    audit = run_audit(c, WORDS("--player", player_id_format(player_id_new()).string));
    assert_contains(subprocess_errors(audit), "nothing is stored for player");
    assert_int_equal(audit->status, 1);
    assert_int_equal(run_audit(c, WORDS("--player", "ann"))->status, 2);
    subprocess_kill(c->redis);
    audit = run_audit(c, NULL);
    assert_contains(subprocess_errors(audit), "the audit did not finish");
    assert_int_equal(audit->status, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cluster_test(whole_games_refusals_and_an_abandoned_run_are_clean),
        cluster_test(a_defence_runs_gold_is_followed_while_the_runner_is_played),
        cluster_test(client_combat_is_clean_until_its_gold_is_changed),
        cluster_test(it_is_clean_while_players_trade_and_finish_runs),
        cluster_test(damaged_and_missing_keys_are_named),
        cluster_test(a_list_that_is_not_the_one_the_record_indexes_is_named),
        cluster_test(a_request_id_with_two_receipts_is_named_while_it_had_to_be_remembered),
        cluster_test(gold_that_the_journal_does_not_explain_is_named),
        cluster_test(a_wallet_that_the_ledger_does_not_explain_is_named),
        cluster_test(a_kill_may_be_paid_once_in_each_run),
        cluster_test(a_run_whose_pack_is_gone_is_named),
        cluster_test(a_board_whose_keys_disagree_is_named),
        cluster_test(a_score_that_no_run_earned_is_named),
        cluster_test(without_the_games_their_names_are_free_for_a_users_own),
        cluster_test(a_best_must_be_ranked_unless_it_is_on_its_way_removed_or_a_tests),
        cluster_test(an_audit_of_nothing_is_not_called_clean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
