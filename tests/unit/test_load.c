// The parts of `umpire load` that need no cluster: its timetable, framing, ledger and scripts.
#include "codec/decode.h"
#include "codec/writer.h"
#include "games/ledger.h"
#include "services/umpire/load/script.h"
#include "services/umpire/load/timers.h"
#include "services/umpire/load/websocket.h"
#include "support/check.h"
#include "umpire/base.h"

#include <stdlib.h>

enum { SECOND_US = 1000 * 1000 };

static const um_value *parse(um_arena *memory, const char *json) {
    um_problem why;
    const um_value *value = um_json_parse(memory, um_text_of(json), &why);
    assert_non_null(value);
    return value;
}

// --- Time

static void a_steady_rate_does_not_drift(void **state) {
    (void)state;
    pace timetable;
    pace_init(&timetable, (pace_plan){3000, 0, 0, 10 * (int64_t)SECOND_US, INT64_MAX, 100000});
    assert_int_equal(pace_advance(&timetable, INT64_MAX - 1), 0);
    assert_int_equal(timetable.count, 30000);
    for (int i = 0; i < 27000; i++)
        pace_drop_oldest(&timetable);
    assert_int_equal(pace_oldest_us(&timetable), 9 * SECOND_US);
    pace_fini(&timetable);
}

static void a_ramp_sends_the_area_under_its_line(void **state) {
    (void)state;
    const struct {
        int64_t from, to, by_one_second, in_all;
    } ramps[] = {{0, 1000, 250, 2000}, {1000, 200, 800, 1400}, {500, 500, 500, 1500}};
    for (size_t i = 0; i < UM_COUNT_OF(ramps); i++) {
        pace timetable;
        pace_init(&timetable, (pace_plan){ramps[i].to, ramps[i].from, 2 * (int64_t)SECOND_US,
                                          3 * (int64_t)SECOND_US, INT64_MAX, 10000});
        pace_advance(&timetable, SECOND_US - 1);
        assert_int_equal(timetable.count, ramps[i].by_one_second);
        pace_advance(&timetable, INT64_MAX - 1);
        assert_int_equal(timetable.count, ramps[i].in_all);
        pace_fini(&timetable);
    }
}

static void a_full_backlog_drops_the_newest(void **state) {
    (void)state;
    pace timetable;
    pace_init(&timetable, (pace_plan){1000, 0, 0, SECOND_US, 100, 10});
    assert_int_equal(pace_advance(&timetable, SECOND_US), 90);
    assert_int_equal(pace_oldest_us(&timetable), 0);
    pace_fini(&timetable);
}

static void alarms_ring_in_order(void **state) {
    (void)state;
    alarms heap;
    uint64_t seed = 1;
    alarms_init(&heap, 1000);
    for (int i = 0; i < 1000; i++) {
        size_t due = check_random(&seed, 300);
        alarms_add(&heap, (int64_t)due, due);
    }
    assert_int_equal(heap.count, 1000);
    for (int64_t last_us = 0; heap.count > 0;) {
        assert_true(alarms_soonest_us(&heap) >= last_us);
        last_us = alarms_soonest_us(&heap);
        assert_int_equal(alarms_take(&heap), last_us);
    }
    alarms_fini(&heap);
}

// --- Frames

#define ACCEPTED "HTTP/1.1 101 Yes\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n"

// What is read from `bytes` when they come `step` at a time: a line for each message or ping, and
// then any problem.
static um_buffer read_in_steps(um_text bytes, size_t step) {
    um_buffer seen = {0};
    load_reader reader;
    load_reader_init(&reader);
    load_read result = LOAD_READ_SHORT;
    um_problem why;
    for (size_t at = 0; at < bytes.size && result != LOAD_READ_BROKEN; at += step) {
        reader.input = (um_text){bytes.data + at, bytes.size - at < step ? bytes.size - at : step};
        um_text payload;
        while ((result = load_reader_next(&reader, &payload, &why)) == LOAD_READ_MESSAGE ||
               result == LOAD_READ_PING)
            um_buffer_printf(&seen, "%s%.*s\n", result == LOAD_READ_PING ? "ping " : "",
                             UM_PRINT(payload));
    }
    if (result == LOAD_READ_BROKEN)
        um_buffer_append_string(&seen, why.text);
    load_reader_fini(&reader);
    return seen;
}

static void messages_of_any_size_are_read_whole_however_they_come(void **state) {
    (void)state;
    static const char start[] = ACCEPTED "\x81\0\x01\x02xy\x89\x02hi\x8a\x01?\x80\x01z"
                                         "\x82\x7f\0\0\0\0\0\x01\0\0";
    um_buffer bytes = {0}, expected = {0};
    um_buffer_append(&bytes, start, sizeof start - 1);
    um_buffer_printf(&bytes, "%065536d\x81\x7e\x01\x01%0257d", 1, 2);
    um_buffer_printf(&expected, "\nping hi\nxyz\n%065536d\n%0257d\n", 1, 2);
    for (size_t step = 1; step < 3 * bytes.size; step *= 3) {
        um_buffer seen = read_in_steps(um_buffer_text(&bytes), step);
        assert_string_equal(um_buffer_string(&seen), um_buffer_string(&expected));
        um_buffer_fini(&seen);
    }
    um_buffer_fini(&bytes);
    um_buffer_fini(&expected);
}

static void a_refused_handshake_and_a_huge_frame_are_named(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"HTTP/1.1 403 Forbidden\r\nServer: x\r\n\r\n", "status 403"},
        {"-ERR unknown command\r\n", "is not HTTP"},
        {ACCEPTED "\x82\x7f\x7f\xff\xff\xff\xff\xff\xff\xffx", "a message of over"},
        {ACCEPTED "\x82\x7f\xff\xff\xff\xff\xff\xff\xff\xff", "malformed"},
        {ACCEPTED "\x88\x02\x03\xe9", "the server closed"},
    };
    for (size_t i = 0; i < UM_COUNT_OF(cases); i++) {
        um_buffer seen = read_in_steps(um_text_of(cases[i][0]), 7);
        assert_contains(um_buffer_text(&seen), cases[i][1]);
        um_buffer_fini(&seen);
    }
}

// --- The ledger

#define RUN "\"game\":\"defense\",\"startedAt\":7,\"stage\":1"
#define START                                                                              \
    {                                                                                      \
        2, "{}",                                                                           \
            "{\"run\":{" RUN ",\"gold\":500,\"maxTowers\":9,\"layout\":{\"rows\":"         \
            "[\"##\",\"..\"]},\"towerTypes\":[{\"type\":1,\"levels\":[{\"cost\":100}]}]}}" \
    }
#define BUY(gold, id) \
    { 22, "{\"type\":1,\"x\":0,\"y\":0}", "{\"gold\":" #gold ",\"towerId\":" #id "}" }
#define SELL(gold, id) \
    { 24, "{\"towerId\":" #id "}", "{\"gold\":" #gold "}" }
#define STATE(gold, towers) \
    { 6, "{}", "{\"run\":{" RUN ",\"gold\":" #gold ",\"towers\":[" towers "]}}" }
#define TOWER(id, refund) \
    "{\"towerId\":" #id ",\"type\":1,\"level\":1,\"x\":0,\"y\":0,\"refund\":" #refund "}"

static void the_ledger_finds_each_way_in_which_replies_do_not_add_up(void **state) {
    (void)state;
    const struct {
        const char *difference;
        struct {
            int64_t handler_id;
            const char *payload, *reply;
        } steps[6];
    } cases[] = {
        {NULL, {START, BUY(400, 1), SELL(460, 1), BUY(360, 2), STATE(360, TOWER(2, 60))}},
        {NULL,
         {START,
          {3, "{\"game\":\"runner\"}", "{}"},
          {6, "{\"game\":\"runner\"}", "{}"},
          STATE(500, "")}},
        // A purchase and its sale that were lost, and then that were applied twice.
        {"towerId 1, but the replies add up to 2", {START, BUY(400, 1), SELL(500, 1), BUY(400, 1)}},
        {"towerId 3, but the replies add up to 2", {START, BUY(400, 1), SELL(500, 1), BUY(400, 3)}},
        {"gold 300, but the replies add up to 400", {START, BUY(300, 1)}},
        {"sells for 200", {START, BUY(400, 1), SELL(600, 1)}},
        {"sells for 61", {START, BUY(400, 1), SELL(460, 1), BUY(360, 2), SELL(421, 2)}},
        {"sells for 60", {START, BUY(400, 1), SELL(470, 1), BUY(370, 2), STATE(370, TOWER(2, 60))}},
        {"getState gave gold 401", {START, BUY(400, 1), STATE(401, TOWER(1, 60))}},
        {"0 towers, but the replies add up to 1", {START, BUY(400, 1), STATE(400, "")}},
        {"getState gave no run", {START, {6, "{}", "{}"}}},
    };
    um_arena *memory = um_arena_new();
    um_load_shared shared = {.memory = memory};
    const catalog *first = NULL;
    for (size_t i = 0; i < UM_COUNT_OF(cases); i++) {
        ledger books = {0};
        um_load_player actor = {.ledger = &books, .shared = &shared};
        for (size_t s = 0; cases[i].steps[s].reply; s++)
            ledger_of_runs.enter(
                &(um_load_answer){.actor = &actor,
                                  .handler_id = cases[i].steps[s].handler_id,
                                  .payload = parse(memory, cases[i].steps[s].payload),
                                  .reply = parse(memory, cases[i].steps[s].reply)});
        assert_int_equal(actor.difference != NULL, cases[i].difference != NULL);
        if (actor.difference)
            assert_contains(um_text_of(actor.difference), cases[i].difference);
        first = first ? first : books.pack;
        assert_non_null(first);
        assert_ptr_equal(books.pack, first);
        ledger_of_runs.release(&actor);
        free(actor.difference);
    }
    um_arena_destroy(&memory);
}

// --- Scripts

static void a_scripts_mistakes_are_named_by_line(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"# nothing\n\n", "it has no requests"},
        {"{\"handlerId\":1}\r\n\r\n{\"handlerId\":}", "line 3: not JSON: column"},
        {"[{\"handlerId\":1}]", "line 1: each line must be one JSON object, not an array"},
        {"{\"handler\":1}", "line 1: unknown key 'handler'"},
        {"{\"payload\":{}}", "line 1: handlerId must be"},
        {"{\"handlerId\":1,\"payload\":[]}", "payload must be an object"},
        {"{\"handlerId\":1,\"waitMs\":\"5\"}", "waitMs must be a number"},
        {"{\"handlerId\":1,\"expect\":\"busy\"}", "'busy' cannot be expected"},
        {"{\"handlerId\":1,\"once\":true}", "needs a line without \"once\""},
        {"{\"handlerId\":1}\n{\"handlerId\":1,\"once\":true}", "line 2: lines with \"once\""},
        {"{\"handlerId\":1,\"as\":\"a\",\"payload\":{\"x\":\"${a.x}\"}}", "needs an earlier line"},
        {"{\"handlerId\":1,\"payload\":{\"x\":[\"${a}\"]}}", "must name a reply and a field"},
        {"{\"handlerId\":1,\"payload\":{\"x\":\"${a.x\"}}", "no closing brace"},
        {"{\"handlerId\":1,\"payload\":{\"x\":\"${player.name}\"}}", "and no 'name'"},
    };
    for (size_t i = 0; i < UM_COUNT_OF(cases); i++) {
        um_problem why;
        assert_null(script_parse(um_text_of(cases[i][0]), &why));
        assert_contains(um_text_of(why.text), cases[i][1]);
    }
}

static void a_scripts_names_are_the_clusters_and_an_unknown_one_is_named_by_line(void **state) {
    (void)state;
    um_problem why;
    um_arena *memory = um_arena_new();
    load_script *script =
        script_parse(um_text_of("{\"handlerId\":\"sellTower\"}\n{\"handlerId\":\"buy\"}"), &why);
    assert_false(script_bind(script, NULL, &why));
    assert_string_equal(why.text, "line 2: the cluster has no handler named 'buy'");
    const char *own = "[{\"id\":1001,\"name\":\"buy\"},{\"id\":1002,\"name\":\"sellTower\"}]";
    assert_true(script_bind(script, parse(memory, own), &why));
    assert_int_equal(script->lines[0].handler_id, 1002);
    assert_int_equal(script->lines[1].handler_id, 1001);
    assert_null(script->role.ledger);
    script_destroy(&script);
    um_arena_destroy(&memory);
}

static um_load_verdict answer_with(um_load_player *actor, const um_value *reply,
                                   um_problem *detail) {
    return actor->role->take(
        &(um_load_answer){.actor = actor, .reply = reply, .is_success = true, .detail = detail});
}

static void a_reference_keeps_its_type_alone_and_is_spelled_out_in_text(void **state) {
    (void)state;
    um_problem why;
    load_script *script = script_parse(
        um_text_of("\xef\xbb\xbf{\"handlerId\":41,\"as\":\"a\"}\r// then\r"
                   "{\"handlerId\":\"findPath\",\"payload\":{\"start\":\"${a.path.1}\",\"more\":"
                   "[null,\"${a.name}-${player.index}-${a.path.0} $${a.b} $5\"]}}"),
        &why);
    assert_non_null(script);
    assert_true(script_bind(script, NULL, &why));
    um_arena *memory = um_arena_new();
    um_load_player actor = {.role = &script->role, .index = 7};
    actor.state = um_arena_alloc(memory, 1, script->role.state_size);
    assert_int_equal(answer_with(&actor, parse(memory, "{\"path\":[[0,1]]}"), &why),
                     UM_LOAD_FAILED_BUT_GOES_ON);
    assert_string_equal(why.text, "line 1: ${a.path.1} is not in the reply");
    assert_int_equal(
        answer_with(&actor, parse(memory, "{\"path\":[[0,1],[2,3]],\"name\":\"n\"}"), &why),
        UM_LOAD_AS_PLANNED);
    um_writer payload = {0};
    um_open_map(&payload, NULL);
    assert_int_equal(
        actor.role->next(&(um_load_turn){&actor, 1, memory, &payload, 0, false, false}), 41);
    assert_matches(decode_own(memory, writer_finish(&payload)), "%s",
                   "{\"start\":[2,3],\"more\":[null,\"n-7-[0,1] ${a.b} $5\"]}");
    actor.role->release(&actor);
    writer_fini(&payload);
    um_arena_destroy(&memory);
    script_destroy(&script);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_rate_does_not_drift),
        cmocka_unit_test(a_ramp_sends_the_area_under_its_line),
        cmocka_unit_test(a_full_backlog_drops_the_newest),
        cmocka_unit_test(alarms_ring_in_order),
        cmocka_unit_test(messages_of_any_size_are_read_whole_however_they_come),
        cmocka_unit_test(a_refused_handshake_and_a_huge_frame_are_named),
        cmocka_unit_test(the_ledger_finds_each_way_in_which_replies_do_not_add_up),
        cmocka_unit_test(a_scripts_mistakes_are_named_by_line),
        cmocka_unit_test(a_scripts_names_are_the_clusters_and_an_unknown_one_is_named_by_line),
        cmocka_unit_test(a_reference_keeps_its_type_alone_and_is_spelled_out_in_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
