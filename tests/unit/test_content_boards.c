// A pack's boards.json.
#include "base/memory.h"
#include "content/boards.h"
#include "store/boards.h"
#include "support/check.h"
#include "support/packs.h"
#include "worker/pack.h"

static bool compile(test_pack_outcome *self, const char *boards) {
    buffer_clear(&self->pack);
    return test_pack_try(
        TEST_PACK_FILES({"pack.json", "{}"}, {"boards.json", test_pack_requote(self, boards)}),
        &self->pack, &self->warnings, &self->why);
}

static board_rules rules_in(const um_pack *pack, const char *board) {
    return board_rules_of(um_pack_content(pack), um_text_of(board));
}

static void a_packs_boards_join_and_override_the_default_ones(void **state) {
    test_pack_outcome *self = *state;
    assert_true(compile(self, "{'laps':{'order':'lowest'},'minesweeper-expert':{'oder':1}}"));
    assert_contains(buffer_text(&self->warnings), "oder");
    um_pack *pack = pack_new(buffer_text(&self->pack), &self->why);
    assert_true(rules_in(pack, "laps").lowest_wins);
    assert_true(rules_in(pack, "minesweeper-beginner").lowest_wins);
    assert_false(rules_in(pack, "minesweeper-expert").lowest_wins);
    assert_false(rules_in(pack, "unnamed").lowest_wins);
    pack_destroy(&pack);
}

static void a_bad_board_is_refused_with_the_reason(void **state) {
    test_pack_outcome *self = *state;
    static const char *const cases[][2] = {
        {"{'a}b':{}}", "a name must be"},
        {"{'laps':'lowest'}", "boards.json, \"laps\": must be an object"},
        {"{'laps':{'order':'least'}}", "lowest"},
        {"{'runner':{'order':'lowest'}}", "the highest score always wins"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(compile(self, cases[i][0]));
        assert_contains(um_text_of(self->why.text), cases[i][1]);
    }
}

static void boards_are_limited(void **state) {
    for (int count = PACK_BOARDS_MAX; count <= PACK_BOARDS_MAX + 1; count++) {
        buffer json = {0};
        for (int i = 0; i < count; i++)
            buffer_printf(&json, "%c'b%d':{}", i ? ',' : '{', i);
        buffer_append(&json, "}", sizeof "}");
        assert_int_equal(compile(*state, json.data), count == PACK_BOARDS_MAX);
        buffer_fini(&json);
    }
}

#define pack_test(test) cmocka_unit_test_setup_teardown(test, test_pack_set_up, test_pack_tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        pack_test(a_packs_boards_join_and_override_the_default_ones),
        pack_test(a_bad_board_is_refused_with_the_reason),
        pack_test(boards_are_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
