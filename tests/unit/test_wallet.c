// The wallet as a handler uses it, the shop and cloud saves.
#include "content/compile.h"
#include "store/wallet.h"
#include "support/check.h"
#include "support/packs.h"
#include "umpire/base.h"
#include "umpire/rig.h"
#include "worker/wallet_service.h"

#include <inttypes.h>

// Takes `steps`, each [verb, name, amount], in turn.
static um_status trade(um_call *call) {
    const um_value *steps = um_arg(call, "steps");
    for (size_t i = 0; i < um_count(steps); i++) {
        const um_value *step = um_at(steps, i), *verb = um_at(step, 0);
        const char *name = um_copy_text(call, um_string(um_at(step, 1)));
        int64_t amount = um_int(um_at(step, 2), 0);
        // Statuses are ignored on purpose: a refusal must stand all the same.
        if (um_is(verb, "grant"))
            um_grant(call, name, amount, "test");
        else if (um_is(verb, "spend"))
            um_spend(call, name, amount, "test");
        else if (um_is(verb, "give"))
            um_grant_item(call, name, amount, "test");
        else if (um_is(verb, "journal"))
            um_journal(call, name, amount, amount, "test", 0);
        else
            um_write(call, name, 1, NULL);
    }
    um_put_int(um_reply(call), "coins", um_balance(call, "coins"));
    um_put_wallet(call, um_reply(call));
    return UM_OK;
}

static const um_handler handlers[] = {
    {.id = 1000, .name = "trade", .documents = UM_DOCUMENTS(WALLET_DOCUMENT), .run = trade},
    {.id = 1001, .name = "peek", .kind = UM_READ, .run = trade},
    {0},
};

static const um_service trader = {.name = "trader", .handlers = handlers};

static int set_up(void **state) {
    um_buffer pack = test_pack_named("default");
    *state = um_rig_new(um_buffer_text(&pack),
                        (const um_service *[]){&wallet_service, &trader, NULL}, 1);
    um_buffer_fini(&pack);
    return 0;
}

static int tear_down(void **state) {
    um_rig_destroy((um_rig **)state);
    return 0;
}

static void use_pack(um_rig *rig, const test_pack_file *files) {
    um_buffer pack = test_pack_of(files);
    um_rig_use_pack(rig, um_buffer_text(&pack));
    um_buffer_fini(&pack);
}

static const um_value *step(um_rig *rig, const char *verb, const char *name, int64_t amount) {
    return um_rig_call(rig, "trade", "{\"steps\":[[\"%s\",\"%s\",%" PRId64 "]]}", verb, name,
                       amount);
}

static void changes_add_up_within_a_call_and_are_journalled(void **state) {
    um_rig *rig = *state;
    assert_matches(um_rig_call(rig, "trade",
                               "{\"steps\":[[\"grant\",\"coins\",9],[\"spend\",\"coins\",4],"
                               "[\"give\",\"coins\",1],[\"grant\",\"gems\",0]]}"),
                   "{\"coins\":5,\"balances\":{\"coins\":5},\"items\":{\"coins\":1}}");
    assert_matches(
        um_rig_journal(rig),
        "[{\"currency\":\"wallet:coins\",\"change\":9,\"balance\":9,\"reason\":\"test\"},"
        "{\"change\":-4,\"balance\":5},{\"currency\":\"item:coins\",\"balance\":1}]");
    assert_int_equal(um_count(um_get(step(rig, "spend", "coins", 5), "balances")), 0);
    assert_matches(um_rig_call(rig, "getWallet", "{}"), "{\"balances\":{\"coins\":0,\"gems\":0}}");
}

static void a_refusal_undoes_the_whole_call(void **state) {
    um_rig *rig = *state;
    assert_refused(
        um_rig_call(rig, "trade", "{\"steps\":[[\"grant\",\"coins\",9],[\"spend\",\"coins\",10]]}"),
        "insufficient_funds");
    assert_matches(um_rig_call(rig, "peek", "{}"), "{\"coins\":0}");
}

static void a_handler_cannot_go_round_the_wallet(void **state) {
    um_rig *rig = *state;
    assert_refused(step(rig, "spend", "coins", -1), "internal_error");
    assert_refused(step(rig, "grant", "coins", INT64_MIN), "internal_error");
    assert_refused(step(rig, "grant", "two words", 1), "internal_error");
    assert_refused(step(rig, "journal", "wallet:coins", 1), "internal_error");
    assert_refused(step(rig, "write", WALLET_DOCUMENT, 0), "internal_error");
    assert_refused(um_rig_call(rig, "peek", "{\"steps\":[[\"grant\",\"coins\",1]]}"),
                   "internal_error");
}

static void the_wallet_is_bounded(void **state) {
    um_rig *rig = *state;
    assert_success(step(rig, "give", "a2345678901234567890123456789012", 1));
    assert_refused(step(rig, "give", "a23456789012345678901234567890123", 1), "internal_error");
    assert_success(step(rig, "grant", "coins", WALLET_AMOUNT_MAX));
    assert_refused(step(rig, "grant", "coins", 1), "wallet_full");
    assert_refused(step(rig, "grant", "coins", INT64_MAX), "wallet_full");
    for (int i = 1; i < WALLET_NAMES_MAX; i++)
        assert_success(um_rig_call(rig, "trade", "{\"steps\":[[\"grant\",\"c%d\",1]]}", i));
    assert_refused(step(rig, "grant", "another", 1), "wallet_full");
    assert_success(step(rig, "spend", "c7", 1));
    assert_matches(step(rig, "grant", "another", 1), "{\"balances\":{\"c8\":1,\"another\":1}}");
}

static void the_pack_sets_the_price(void **state) {
    um_rig *rig = *state;
    step(rig, "grant", "coins", 290);
    assert_matches(um_at(um_get(um_rig_call(rig, "getShop", "{}"), "offers"), 1),
                   "{\"id\":\"potion-pack\",\"count\":5,\"price\":{\"coins\":40}}");
    assert_refused(um_rig_call(rig, "buyItem", "{\"offerId\":\"potion\",\"price\":{\"coins\":1}}"),
                   "price_changed");
    assert_matches(
        um_rig_call(rig, "buyItem",
                    "{\"offerId\":\"potion-pack\",\"quantity\":2,\"price\":{\"coins\":40}}"),
        "{\"balances\":{\"coins\":210},\"items\":{\"potion\":10}}");
    assert_refused(um_rig_call(rig, "buyItem", "{\"offerId\":\"crown\"}"), "insufficient_funds");
    step(rig, "grant", "gems", 3);
    assert_matches(um_rig_call(rig, "buyItem", "{\"offerId\":\"crown\"}"),
                   "{\"balances\":{\"coins\":10,\"gems\":0},\"items\":{\"crown\":1}}");
    assert_refused(um_rig_call(rig, "buyItem", "{\"offerId\":\"crown\"}"), "item_limit");
    assert_refused(um_rig_call(rig, "buyItem", "{\"offerId\":\"sword\"}"), "offer_not_found");
    static const int64_t quantities[] = {0, -1, 1000001};
    for (size_t i = 0; i < UM_COUNT_OF(quantities); i++)
        assert_refused(um_rig_call(rig, "buyItem",
                                   "{\"offerId\":\"potion\",\"quantity\":%" PRId64 "}",
                                   quantities[i]),
                       "invalid_payload");
    assert_refused(um_rig_call(rig, "buyItem", "{\"offerId\":\"potion\",\"quantity\":1000000}"),
                   "item_limit");
}

static void items_are_used_up(void **state) {
    um_rig *rig = *state;
    step(rig, "give", "potion", 3);
    step(rig, "give", "crown", 1);
    assert_matches(um_rig_call(rig, "useItem", "{\"itemId\":\"potion\"}"),
                   "{\"items\":{\"potion\":2}}");
    assert_refused(um_rig_call(rig, "useItem", "{\"itemId\":\"potion\",\"quantity\":3}"),
                   "insufficient_items");
    assert_refused(um_rig_call(rig, "useItem", "{\"itemId\":\"crown\"}"), "item_not_usable");
    assert_refused(um_rig_call(rig, "useItem", "{\"itemId\":\"a b\"}"), "item_not_found");
}

// Saves a string of that many characters, which takes three bytes more once it is over 255.
static const um_value *save(um_rig *rig, const char *slot, int64_t version, int characters) {
    return um_rig_call(rig, "putSave",
                       "{\"slot\":\"%s\",\"version\":%" PRId64 ",\"data\":\"%0*d\"}", slot, version,
                       characters, 0);
}

static int64_t version_in(const um_value *reply) {
    assert_success(reply);
    return um_int(um_get(reply, "version"), -1);
}

static const um_value *delete_save(um_rig *rig, const char *slot, int64_t version) {
    return um_rig_call(rig, "deleteSave", "{\"slot\":\"%s\",\"version\":%" PRId64 "}", slot,
                       version);
}

static void a_save_needs_the_version_that_it_replaces(void **state) {
    static const char data[] = "{\"hero\":\"용사\",\"at\":[1.5,-2],\"done\":false}";
    um_rig *rig = *state;
    assert_int_equal(version_in(um_rig_call(rig, "getSave", "{\"slot\":\"a\"}")), 0);
    int64_t first =
        version_in(um_rig_call(rig, "putSave", "{\"slot\":\"a\",\"version\":0,\"data\":%s}", data));
    assert_success(save(rig, "b", 0, 1));
    assert_refused(save(rig, "a", 0, 1), "save_conflict");
    assert_matches(um_rig_call(rig, "getSave", "{\"slot\":\"a\"}"),
                   "{\"version\":%" PRId64 ",\"data\":%s}", first, data);
    int64_t second = version_in(save(rig, "a", first, 1));
    assert_refused(save(rig, "a", first, 1), "save_conflict");
    assert_refused(delete_save(rig, "a", first), "save_conflict");
    assert_int_equal(version_in(delete_save(rig, "a", second)), 0);
    assert_matches(um_rig_call(rig, "listSaves", "{}"),
                   "{\"saves\":[{\"slot\":\"b\",\"bytes\":2}]}");
    assert_success(save(rig, "a", 0, 1));
    assert_refused(save(rig, "a", first, 1), "save_conflict");
    assert_refused(save(rig, "../a", 0, 1), "invalid_payload");
    assert_success(save(rig, "a2345678901234567890123456789012", 0, 1));
    assert_refused(save(rig, "a23456789012345678901234567890123", 0, 1), "invalid_payload");
    assert_refused(um_rig_call(rig, "putSave", "{\"slot\":\"c\",\"data\":1}"), "invalid_payload");
}

static void saves_are_bounded_and_can_always_shrink(void **state) {
    um_rig *rig = *state;
    for (char slot[] = "1"; slot[0] < '0' + WALLET_SAVE_SLOTS_DEFAULT; slot[0]++)
        assert_success(save(rig, slot, 0, 1));
    int fitting = WALLET_SAVE_BYTES_DEFAULT - 2 * (WALLET_SAVE_SLOTS_DEFAULT - 1) - 5;
    assert_refused(save(rig, "big", 0, fitting + 1), "saves_full");
    int64_t version = version_in(save(rig, "big", 0, fitting));
    use_pack(rig, TEST_PACK_FILES({"wallet/saves.json", "{\"bytes\":100000}"}));
    assert_refused(save(rig, "ninth", 0, 1), "saves_full");
    version = version_in(save(rig, "big", version, 90000));
    use_pack(rig, TEST_PACK_FILES({"wallet/saves.json", "{\"slots\":1,\"bytes\":10}"}));
    version = version_in(save(rig, "big", version, 1000));
    assert_refused(save(rig, "big", version, 1001), "saves_full");
}

#define rig_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(changes_add_up_within_a_call_and_are_journalled),
        rig_test(a_refusal_undoes_the_whole_call),
        rig_test(a_handler_cannot_go_round_the_wallet),
        rig_test(the_wallet_is_bounded),
        rig_test(the_pack_sets_the_price),
        rig_test(items_are_used_up),
        rig_test(a_save_needs_the_version_that_it_replaces),
        rig_test(saves_are_bounded_and_can_always_shrink),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
