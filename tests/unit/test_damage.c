// Stored data that is not as we wrote it is refused, and takes no worker with it.
#include "games/defense/rules.h"
#include "games/run.h"
#include "games/services.h"
#include "store/packs.h"
#include "support/check.h"
#include "support/packs.h"
#include "umpire/base.h"
#include "umpire/rig.h"
#include "worker/pack.h"

// {document, value}: stores the value as that document, under the current pack.
static um_status plant(um_call *call) {
    const char *name = um_copy_text(call, um_string(um_arg(call, "document")));
    const um_value *value = um_arg(call, "value");
    um_writer *out = um_write(call, name, 1, um_current_pack(call));
    for (size_t i = 0; i < um_count(value); i++) {
        um_put_key(out, um_key_at(value, i));
        um_put_value(out, NULL, um_at(value, i));
    }
    return UM_OK;
}

// The document is read with 1 in place of its `#`, and refused with a huge number there.
static void check_range(const char *pack_name, const char *name, const char *document) {
    const um_handler handlers[] = {{.id = 990,
                                    .name = "plant",
                                    .documents = UM_DOCUMENTS(RUN_DOCUMENTS, PROFILE_DOCUMENT),
                                    .run = plant},
                                   {0}};
    const um_service planter = {.name = "planter", .handlers = handlers};
    const um_service *services[] = {&stage_validator_service, &planter, NULL};
    const char *numbers[] = {"1", "9223372036854775807", "-9223372036854775807"};
    const char *mark = strchr(document, '#');
    um_buffer pack = test_pack_named(pack_name);
    um_rig *rig = um_rig_new(um_buffer_text(&pack), services, 1);
    for (size_t i = 0; i < UM_COUNT_OF(numbers); i++) {
        assert_success(um_rig_call(rig, "plant", "{\"document\":\"%s\",\"value\":{%.*s%s%s}}", name,
                                   (int)(mark - document), document, numbers[i], mark + 1));
        if (i == 0)
            assert_success(um_rig_call(rig, "getState", "{}"));
        else
            assert_refused(um_rig_call(rig, "getState", "{}"), "internal_error");
    }
    um_rig_destroy(&rig);
    um_buffer_fini(&pack);
}

#define RUNNER "\"game\":\"runner\","
#define DEFENSE "\"game\":\"defense\",\"r\":[0,1700000000000,0,0,0,5,0,9,0,0,1,\"\",1,\"a\"],"
#define COMBAT "\"game\":\"defense\",\"page\":[],"

static void a_number_that_would_overflow_the_rules_is_refused(void **state) {
    (void)state;
    check_range("default", PROFILE_DOCUMENT, "\"savedGold\":#");
    check_range("default", RUNNER_DOCUMENT, RUNNER "\"startedAt\":#");
    check_range("default", RUNNER_DOCUMENT, RUNNER "\"now\":#");
    check_range("default", RUNNER_DOCUMENT, RUNNER "\"score\":#");
    check_range("default", RUNNER_DOCUMENT, RUNNER "\"due\":#");
    check_range("default", RUNNER_DOCUMENT, RUNNER "\"itemCredit\":#");
    check_range("default", RUNNER_DOCUMENT, RUNNER "\"moves\":[#]");
    check_range("default", RUNNER_DOCUMENT, RUNNER "\"leeway\":{\"arrears\":#}");
    check_range("default", DEFENSE_DOCUMENT, DEFENSE "\"t\":[[1,0,0,0,0,#,0]]");
    check_range("default", DEFENSE_DOCUMENT, DEFENSE "\"t\":[[1,0,0,0,0,0,#]]");
    check_range("client-combat", DEFENSE_DOCUMENT, COMBAT "\"r\":[0,#]");
    check_range("client-combat", DEFENSE_DOCUMENT, COMBAT "\"r\":[0,0,0,0,0,#]");
    check_range("client-combat", DEFENSE_DOCUMENT, "\"game\":\"defense\",\"page\":[0,#]");
}

static void a_pack_that_does_not_match_its_hash_is_refused(void **state) {
    (void)state;
    um_buffer bytes = test_pack_named("default");
    pack_id id = pack_id_of(um_buffer_text(&bytes));
    um_problem why;
    um_pack *pack = pack_new_stored(um_text_of(id.string), um_buffer_text(&bytes), &why);
    assert_non_null(pack);
    pack_destroy(&pack);
    bytes.data[bytes.size - 1] ^= 1;
    assert_null(pack_new_stored(um_text_of(id.string), um_buffer_text(&bytes), &why));
    assert_contains(um_text_of(why.text), "does not match its hash");
    um_buffer_fini(&bytes);
}

static bool reads_with_count(int count) {
    um_arena *memory = um_arena_new();
    um_buffer json = {0};
    um_buffer_printf(&json,
                     "{\"defense\":{\"combat\":\"client\",\"monsters\":[{}],"
                     "\"stages\":[{\"groups\":[{\"count\":%d},{\"count\":%d}]}]}}",
                     count, 2 - count);
    um_problem why;
    defense_rules *rules = defense_rules_new(um_json_parse(memory, um_buffer_text(&json), &why));
    bool is_read = rules != NULL;
    defense_rules_destroy(&rules);
    um_buffer_fini(&json);
    um_arena_destroy(&memory);
    return is_read;
}

static void a_negative_group_cannot_hide_an_oversized_one(void **state) {
    (void)state;
    assert_true(reads_with_count(1));
    assert_false(reads_with_count(1000));
}

static void the_padding_of_a_map_is_not_counted_as_cells(void **state) {
    (void)state;
    const uint8_t row[8] = {0xfd, 0xff, 0, 0, 0, 0, 0, 0x80};
    const grid map = {.width = 3, .height = 1, .row_bytes = sizeof row, .open = row};
    assert_int_equal(grid_count_open(&map), 2);
    assert_int_equal(grid_open_cell_at(&map, 1).x, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_number_that_would_overflow_the_rules_is_refused),
        cmocka_unit_test(a_pack_that_does_not_match_its_hash_is_refused),
        cmocka_unit_test(a_negative_group_cannot_hide_an_oversized_one),
        cmocka_unit_test(the_padding_of_a_map_is_not_counted_as_cells),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
