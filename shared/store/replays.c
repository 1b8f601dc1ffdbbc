#include "store/replays.h"

#include "base/memory.h"
#include "codec/decode.h"
#include "codec/writer.h"
#include "store/outbox.h"
#include "store/pieces.h"
#include "store/scan.h"

enum { AT_MEMBER, AT_SCORE, AT_REPLAY };

static const char lookup_script[] =
    "#!lua flags=no-writes\n"
    "local member = redis.call('HGET', KEYS[2], ARGV[1])\n"
    "return member and {member, redis.call('ZSCORE', KEYS[1], member),\n"
    "  redis.call('HGET', KEYS[3], member)} or {}";

void replays_prepare_lookup(replay_lookup *self, const board_table *table, player_id player) {
    static const char *const parts[COUNT_OF(self->keys)] = {"ranks", "members", "replays"};
    board_table_name name = board_table_format(table);
    self->script = lookup_script;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        self->keys[i] = key_of_board(um_text_of(name.string), parts[i]);
        self->arguments[i] = key_text(&self->keys[i]);
    }
    self->uuid = player_id_format(player);
    self->arguments[COUNT_OF(parts)] = um_text_of(self->uuid.string);
}

bool replays_put(um_writer *open_map, um_text board, const um_value *reply, problem *why) {
    board_row row;
    um_text replay = um_string(um_at(reply, AT_REPLAY));
    if (!boards_parse_row(um_string(um_at(reply, AT_MEMBER)), um_string(um_at(reply, AT_SCORE)),
                          &row))
        return problem_set(why, "That player has no row on this board");
    if (replay.size == 0)
        return problem_set(why, "That row has no replay");
    arena *memory = arena_new();
    bool is_sound = um_type_of(decode(memory, replay, why)) == UM_MAP;
    arena_destroy(&memory);
    if (!is_sound)
        return problem_set(why, "That row's replay is damaged");
    um_put_text(open_map, "board", board);
    um_put_string(open_map, "uuid", player_id_format(row.player).string);
    um_put_int(open_map, "score", row.score);
    um_put_int(open_map, "time", row.time_ms);
    writer_put_entries(open_map, replay);
    return true;
}

const um_value *replays_decode(arena *memory, const um_value *reply) {
    problem unused;
    return decode(memory, um_string(um_at(reply, AT_REPLAY)), &unused);
}

// --- The packs that replays need

typedef struct {
    store *redis;
    void (*visit)(void *context, um_text pack_id);
    void *context;
    bool is_in_outbox;
} pack_search;

// What does not decode cannot be played again, and so needs no pack.
static bool search_page(void *context, arena *memory, const piece *page, problem *why) {
    (void)why;
    const pack_search *self = context;
    for (size_t i = 1; i < um_count(page->items); i += 2) {
        um_text replay = um_string(um_at(page->items, i)), board;
        board_row row;
        if (self->is_in_outbox)
            replay = outbox_decode_score(memory, replay, &board, &row) ? row.replay : (um_text){0};
        problem unused;
        if (replay.size > 0)
            self->visit(self->context, um_string(um_get(decode(memory, replay, &unused), "pack")));
    }
    return true;
}

static bool search_keys(void *context, arena *memory, const um_value *keys, problem *why) {
    (void)memory;
    pack_search *self = context;
    for (size_t i = 0; i < um_count(keys); i++) {
        if (!pieces_walk(self->redis, um_string(um_at(keys, i)), search_page, self, why))
            return false;
    }
    return true;
}

bool replays_visit_packs(store *redis, void (*visit)(void *context, um_text pack_id), void *context,
                         problem *why) {
    pack_search waiting = {redis, visit, context, true}, stored = {redis, visit, context, false};
    return scan_keys(redis, KEY_OUTBOX_PATTERN, search_keys, &waiting, why) &&
           scan_keys(redis, KEY_REPLAYS_PATTERN, search_keys, &stored, why);
}
