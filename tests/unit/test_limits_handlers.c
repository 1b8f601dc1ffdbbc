// Both sides of each limit that a handler's author can meet.
#include "codec/writer.h"
#include "proto/limits.h"
#include "support/edges.h"
#include "support/packs.h"
#include "umpire/base.h"
#include "umpire/rig.h"
#include "worker/links.h"

#include <inttypes.h>

enum { ANSWERER = 100 };

static int64_t wanted(const um_call *call) {
    return um_int(um_arg(call, "value"), 0);
}

static const char *letters(um_call *call, int64_t count) {
    return memset(um_alloc(call, count + 1, 1), 'x', count);
}

// Makes the open map encode to this many bytes, of over 256.
static um_status fill(um_call *call, um_writer *map, int64_t bytes) {
    enum { SHORT_OVERHEAD = 6, LONG_OVERHEAD = 8 };
    int64_t overhead = bytes - SHORT_OVERHEAD <= UINT16_MAX ? SHORT_OVERHEAD : LONG_OVERHEAD;
    um_put_string(map, "a", letters(call, bytes - overhead));
    assert_int_equal(map->bytes.size, bytes);
    return UM_OK;
}

static um_status reply_bytes(um_call *call) {
    return fill(call, um_reply(call), wanted(call));
}

static um_status stored_bytes(um_call *call) {
    fill(call, um_write(call, "a", 1, NULL), 1000);
    return fill(call, um_write(call, "b", 1, NULL), wanted(call) - 1000);
}

// clang-format off
static const char *const documents[] = {
    "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p", "q",
    "r", "s", "t", "u", "v", "w", "x", "y", "z", "A", "B", "C", "D", "E", "F", "G", NULL};
// clang-format on

static um_status write_documents(um_call *call) {
    for (int64_t i = 0; i < wanted(call); i++)
        um_write(call, documents[i], 1, NULL);
    // The wallet is not one of them.
    return um_grant(call, "coins", 1, "test");
}

static um_status add_document(um_call *call) {
    um_write(call, documents[wanted(call) - 1], 1, NULL);
    return UM_OK;
}

// A handler that keeps each earlier state inside the next.
static um_status nest_document(um_call *call) {
    um_put_value(um_write(call, "a", 1, NULL), "before", um_read(call, "a").value);
    return UM_OK;
}

static um_status nest_reply(um_call *call) {
    for (int64_t level = 1; level < wanted(call); level++)
        um_open_map(um_reply(call), "inner");
    return UM_OK;
}

static um_status journal_bytes(um_call *call) {
    enum { OVERHEAD = 10 }; // two arrays, three small numbers, "g" and the reason's header
    um_journal(call, "g", 1, 1, letters(call, wanted(call) - OVERHEAD), 0);
    return UM_OK;
}

static um_status pushes(um_call *call) {
    for (int64_t i = 0; i < wanted(call); i++)
        um_push(call, "news", 0);
    return UM_OK;
}

static um_status push_bytes(um_call *call) {
    fill(call, um_push(call, "a", 0), 999);
    return fill(call, um_broadcast(call, "b", 0), wanted(call) - 1001);
}

static um_status push_delay(um_call *call) {
    um_push(call, "news", (uint32_t)wanted(call));
    return UM_OK;
}

static um_status scores(um_call *call) {
    for (int64_t i = 0; i < wanted(call); i++)
        um_submit_score(call, documents[i], 1, NULL);
    return UM_OK;
}

static um_status score(um_call *call) {
    um_submit_score(call, "board", wanted(call), NULL);
    return UM_OK;
}

static um_status board_name(um_call *call) {
    um_submit_score(call, letters(call, wanted(call)), 1, NULL);
    return UM_OK;
}

static um_status code_bytes(um_call *call) {
    return um_fail(call, letters(call, wanted(call)), "No");
}

static um_status answer(um_call *call) {
    return um_arg(call, "value") ? reply_bytes(call) : UM_OK;
}

static um_status questions(um_call *call) {
    for (int64_t i = 0; i < wanted(call); i++) {
        um_put_int(um_question(call, ANSWERER), "number", i);
        if (!um_ask(call))
            return UM_STOP;
    }
    return UM_OK;
}

static um_status question_bytes(um_call *call) {
    fill(call, um_question(call, ANSWERER), wanted(call));
    return um_ask(call) ? UM_OK : UM_STOP;
}

static um_status answer_bytes(um_call *call) {
    um_put_int(um_question(call, ANSWERER), "value", wanted(call));
    return um_ask(call) ? UM_OK : UM_STOP;
}

typedef struct {
    um_status (*run)(um_call *call);
    const char *code;
    unsigned flags;
    bool counts_up; // the handler is first called with every smaller value
} trial;

static bool on_a_new_rig(const void *detail, int64_t value) {
    const trial *self = detail;
    const um_handler handlers[] = {
        {.id = 1, .name = "try", .flags = self->flags, .documents = documents, .run = self->run},
        {.id = ANSWERER, .name = "answer", .kind = UM_QUESTION, .run = answer},
        {0},
    };
    um_buffer pack = test_pack_named("empty");
    const um_service service = {.name = "test", .handlers = handlers};
    um_rig *rig = um_rig_new(um_buffer_text(&pack), (const um_service *[]){&service, NULL}, 1);
    for (int64_t earlier = 1; self->counts_up && earlier < value; earlier++)
        assert_success(um_rig_call(rig, "try", "{\"value\":%" PRId64 "}", earlier));
    bool is_allowed =
        edge_succeeds_or(um_rig_call(rig, "try", "{\"value\":%" PRId64 "}", value), self->code);
    assert_true(is_allowed || (!um_rig_changed(rig) && um_count(um_rig_pushes(rig)) == 0));
    um_rig_destroy(&rig);
    um_buffer_fini(&pack);
    return is_allowed;
}

static bool keeps_its_code(const void *detail, int64_t bytes) {
    (void)detail;
    const um_handler handlers[] = {{.id = 1, .name = "try", .run = code_bytes}, {0}};
    const um_service service = {.name = "test", .handlers = handlers};
    um_rig *rig = um_rig_of(&service);
    const um_value *code =
        um_get(um_rig_call(rig, "try", "{\"value\":%" PRId64 "}", bytes), "code");
    bool is_kept = um_string(code).size == (size_t)bytes;
    assert_true(is_kept || um_is(code, "internal_error"));
    um_rig_destroy(&rig);
    return is_kept;
}

// A step starts the count again, so only the second stretch of this length is judged.
static bool runs_for_ms(const void *state_past_it, int64_t ms) {
    watchdog watch = {0};
    watchdog_state state = WATCHDOG_ALIVE;
    for (uint64_t steps = 1; steps <= 2; steps++) {
        for (int64_t at_ms = 0; at_ms <= ms; at_ms += LIMIT_HEARTBEAT_MS)
            state = watchdog_beat(&watch, steps);
    }
    return state < *(const watchdog_state *)state_past_it;
}

#define EDGE(name, within, beyond, ...) \
    { name, on_a_new_rig, &(trial){.run = __VA_ARGS__}, within, beyond }

int main(void) {
    const limit_edge edges[] = {
        EDGE("bytes of a change's reply", 65536, 65537, reply_bytes, "too_large"),
        EDGE("bytes of a large reply", 8388608, 8388609, reply_bytes, "too_large", UM_LARGE_REPLY),
        EDGE("bytes stored", 524288, 524289, stored_bytes, "too_large"),
        EDGE("documents stored", 32, 33, add_document, "too_large", .counts_up = true),
        EDGE("documents written at once", 32, 33, write_documents, "internal_error"),
        EDGE("levels of a document", 24, 25, nest_document, "too_large", .counts_up = true),
        EDGE("levels of a reply", 24, 25, nest_reply, "too_large"),
        EDGE("bytes of a journal entry", 65536, 65537, journal_bytes, "too_large"),
        EDGE("pushes", 64, 65, pushes, "internal_error"),
        EDGE("bytes of pushes", 1048576, 1048577, push_bytes, "too_large"),
        EDGE("a push's delay", 3600000, 3600001, push_delay, "internal_error"),
        EDGE("scores", 8, 9, scores, "internal_error"),
        EDGE("highest score", 9007199254740992, 9007199254740993, score, "internal_error"),
        EDGE("lowest score", -9007199254740992, -9007199254740993, score, "internal_error"),
        EDGE("bytes of a board's name", 64, 65, board_name, "internal_error"),
        EDGE("questions", 8, 9, questions, "internal_error"),
        EDGE("bytes of a question", 262144, 262145, question_bytes, "too_large"),
        EDGE("bytes of an answer", 4194304, 4194305, answer_bytes, "too_large"),
        {"bytes of a code", keeps_its_code, NULL, 64, 65},
        {"ms until silent", runs_for_ms, &(watchdog_state){WATCHDOG_SILENT}, 1999, 2000},
        {"ms until stuck", runs_for_ms, &(watchdog_state){WATCHDOG_STUCK}, 9999, 10000},
    };
    return edges_run(edges, UM_COUNT_OF(edges));
}
