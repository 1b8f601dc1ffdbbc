#include "store/outbox.h"

#include "codec/decode.h"
#include "store/keys.h"

enum { SWEPT_PER_BUCKET = 16 };
enum { AT_KIND, AT_BOARD, AT_PLAYER, AT_SCORE, AT_TIME, AT_BEST_EVENT, AT_LOWEST_WINS };

um_text outbox_encode_score(um_text board, const board_row *row, const char *best_event,
                            um_writer *out) {
    writer_clear(out);
    um_open_array(out, NULL);
    um_put_string(out, NULL, "score");
    um_put_text(out, NULL, board);
    um_put_bytes(out, NULL, row->player.bytes, sizeof row->player.bytes);
    um_put_int(out, NULL, row->score);
    um_put_int(out, NULL, row->time_ms);
    um_put_string(out, NULL, best_event ? best_event : "");
    um_put_bool(out, NULL, row->lowest_wins);
    return writer_finish(out);
}

typedef struct {
    const outbox_entry *entry;
    um_text board, best_event;
    board_row row;
} score_effect;

// An entry that this version cannot read is left for one that can.
static bool decode_score(arena *memory, const outbox_entry *entry, score_effect *out) {
    problem why;
    const um_value *items = decode(memory, entry->body, &why);
    *out = (score_effect){
        .entry = entry,
        .board = um_string(um_at(items, AT_BOARD)),
        .best_event = um_string(um_at(items, AT_BEST_EVENT)),
        .row.score = um_int(um_at(items, AT_SCORE), 0),
        .row.time_ms = um_int(um_at(items, AT_TIME), 0),
        .row.lowest_wins = um_bool(um_at(items, AT_LOWEST_WINS), false),
    };
    return um_is(um_at(items, AT_KIND), "score") && boards_is_name(out->board) &&
           player_id_read(um_string(um_at(items, AT_PLAYER)), &out->row.player);
}

bool outbox_decode_score(arena *memory, um_text body, um_text *board, board_row *row) {
    score_effect effect;
    bool is_score = decode_score(memory, &(outbox_entry){.body = body}, &effect);
    *board = effect.board;
    *row = effect.row;
    return is_score;
}

static void put_best_broadcast(um_writer *pushes, const score_effect *effect) {
    um_writer data = {0};
    player_uuid uuid = player_id_format(effect->row.player);
    um_open_map(&data, NULL);
    um_put_string(&data, "uuid", uuid.string);
    um_put_int(&data, "score", effect->row.score);
    um_put_text(&data, "board", effect->board);
    um_text encoded = writer_finish(&data);

    um_open_array(pushes, NULL);
    um_put_nil(pushes, NULL);
    um_put_text(pushes, NULL, effect->best_event);
    um_put_int(pushes, NULL, 0);
    um_put_bytes(pushes, NULL, encoded.data, encoded.size);
    um_put_text(pushes, NULL, effect->board);
    um_close(pushes);
    writer_fini(&data);
}

static store_request outbox_request(const char *command, unsigned bucket) {
    store_request request = {.command = command};
    store_key key = key_of_outbox(bucket);
    store_arguments_add(&request.arguments, key_text(&key));
    return request;
}

static bool run_and_release(store *redis, arena *memory, store_request *requests, size_t count) {
    bool all_answered = count == 0 || store_pipeline(redis, memory, requests, count);
    for (size_t i = 0; i < count; i++)
        store_arguments_fini(&requests[i].arguments);
    return all_answered;
}

bool outbox_apply(store *redis, arena *memory, const outbox_entry *entries, size_t count,
                  um_writer *pushes) {
    score_effect *effects = arena_alloc(memory, count, sizeof *effects);
    store_request *requests = arena_alloc(memory, count, sizeof *requests);
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        score_effect *effect = &effects[known];
        if (decode_score(memory, &entries[i], effect))
            boards_prepare_submit(&requests[known++], effect->board, &effect->row);
    }
    bool all_applied = run_and_release(redis, memory, requests, known);

    size_t applied = 0;
    for (size_t i = 0; i < known; i++) {
        if (!requests[i].reply)
            continue;
        if (um_int(requests[i].reply, 0) == 1 && effects[i].best_event.size > 0)
            put_best_broadcast(pushes, &effects[i]);
        requests[applied] = outbox_request("HDEL", effects[i].entry->bucket);
        store_arguments_add(&requests[applied++].arguments, effects[i].entry->id);
    }
    return run_and_release(redis, memory, requests, applied) && all_applied;
}

// One command, since every idle worker asks it again and again. A Cluster allows no such command.
static const um_value *count_busy_buckets(store *redis, arena *memory) {
    store_request request = {.command = "EXISTS"};
    for (unsigned bucket = 0; bucket < KEY_BUCKETS; bucket++) {
        store_key key = key_of_outbox(bucket);
        store_arguments_add(&request.arguments, key_text(&key));
    }
    return run_and_release(redis, memory, &request, 1) ? request.reply : NULL;
}

bool outbox_sweep(store *redis, arena *memory, um_writer *pushes) {
    if (!store_is_cluster(redis)) {
        const um_value *busy = count_busy_buckets(redis, memory);
        if (um_int(busy, 0) == 0)
            return busy != NULL;
    }

    store_request requests[KEY_BUCKETS];
    for (unsigned bucket = 0; bucket < KEY_BUCKETS; bucket++) {
        requests[bucket] = outbox_request("HRANDFIELD", bucket);
        store_arguments_add_int(&requests[bucket].arguments, SWEPT_PER_BUCKET);
        store_arguments_add(&requests[bucket].arguments, um_text_of("WITHVALUES"));
    }
    if (!run_and_release(redis, memory, requests, KEY_BUCKETS))
        return false;

    outbox_entry *entries = arena_alloc(memory, KEY_BUCKETS, SWEPT_PER_BUCKET * sizeof *entries);
    size_t count = 0;
    for (unsigned bucket = 0; bucket < KEY_BUCKETS; bucket++) {
        const um_value *found = requests[bucket].reply;
        for (size_t i = 0; i < um_count(found) / 2 && i < SWEPT_PER_BUCKET; i++)
            entries[count++] = (outbox_entry){bucket, um_string(um_at(found, 2 * i)),
                                              um_string(um_at(found, 2 * i + 1))};
    }
    return outbox_apply(redis, memory, entries, count, pushes);
}
