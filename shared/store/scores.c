#include "store/scores.h"

#include "codec/decode.h"
#include "store/boards.h"
#include "store/growth.h"
#include "store/keys.h"

#include <math.h>

enum {
    AT_KIND,
    AT_BOARD,
    AT_PLAYER,
    AT_SCORE,
    AT_TIME,
    AT_BEST_EVENT,
    AT_LOWEST_WINS,
    AT_PERIODS,
    AT_REPLAY,
    AT_IS_LATEST,
    AT_IS_PRIVATE,
    AT_TIE_ORDER,
    AT_TIE_BREAK
};
enum { PERIOD_KIND, PERIOD_FIRST_DAY, PERIOD_EXPIRES };
// The reply of boards_submit.lua.
enum { RANKED_LEADS, RANKED_HIDDEN, RANKED_ROWS, RANKED_REPLAY, RANKED_DROPPED };

um_text scores_encode(um_text board, const board_row *row, const char *best_event, um_writer *out) {
    writer_clear(out);
    um_open_array(out, NULL);
    um_put_string(out, NULL, "score");
    um_put_text(out, NULL, board);
    um_put_bytes(out, NULL, row->player.bytes, sizeof row->player.bytes);
    boards_put_number(out, NULL, row->score);
    um_put_int(out, NULL, row->time_ms);
    um_put_string(out, NULL, best_event ? best_event : "");
    um_put_bool(out, NULL, row->lowest_wins);
    um_open_array(out, NULL);
    for (size_t i = 0; i < row->periods.count; i++) {
        um_open_array(out, NULL);
        um_put_int(out, NULL, row->periods.each[i].kind);
        um_put_int(out, NULL, row->periods.each[i].first_day);
        um_put_int(out, NULL, row->periods.each[i].expires_ms);
        um_close(out);
    }
    um_close(out);
    bool has_more = row->is_latest || row->terms.is_private || row->terms.tie != TIE_NONE;
    if (row->replay.size > 0 || has_more)
        um_put_bytes(out, NULL, row->replay.size > 0 ? row->replay.data : "", row->replay.size);
    if (has_more) {
        um_put_bool(out, NULL, row->is_latest);
        um_put_bool(out, NULL, row->terms.is_private);
        um_put_int(out, NULL, row->terms.tie);
        boards_put_number(out, NULL, row->tie_break);
    }
    return writer_finish(out);
}

typedef struct {
    const outbox_entry *entry;
    um_text board, best_event;
    board_row row;
    bool is_on_course; // every step so far has succeeded
    bool leads, is_hidden;
} score_effect;

static bool decode_periods(const um_value *items, board_periods *out) {
    if (um_count(items) >= BOARD_PERIOD_KINDS)
        return false;
    for (size_t i = 0; i < um_count(items); i++) {
        int64_t kind = um_int(um_at(um_at(items, i), PERIOD_KIND), 0);
        int64_t day = um_int(um_at(um_at(items, i), PERIOD_FIRST_DAY), -1);
        if (kind <= BOARD_ALL_TIME || kind >= BOARD_PERIOD_KINDS || day < 0 || day > BOARD_DAY_MAX)
            return false;
        out->each[out->count++] = (board_period){(board_period_kind)kind, (int32_t)day,
                                                 um_int(um_at(um_at(items, i), PERIOD_EXPIRES), 0)};
    }
    return true;
}

// An entry that this version cannot read is left for one that can.
static bool decode_score(um_arena *memory, const outbox_entry *entry, um_text body,
                         score_effect *out) {
    um_problem why;
    const um_value *items = decode(memory, body, &why);
    uint64_t tie = (uint64_t)um_int(um_at(items, AT_TIE_ORDER), TIE_NONE);
    *out = (score_effect){
        .entry = entry,
        .board = um_string(um_at(items, AT_BOARD)),
        .best_event = um_string(um_at(items, AT_BEST_EVENT)),
        .row.score = um_number(um_at(items, AT_SCORE), 0),
        .row.tie_break = um_number(um_at(items, AT_TIE_BREAK), 0),
        .row.terms = {(tie_order)(tie % TIE_ORDERS), um_bool(um_at(items, AT_IS_PRIVATE), false)},
        .row.time_ms = um_int(um_at(items, AT_TIME), 0),
        .row.lowest_wins = um_bool(um_at(items, AT_LOWEST_WINS), false),
        .row.is_latest = um_bool(um_at(items, AT_IS_LATEST), false),
        .row.deadline_ms = entry->deadline_ms,
        .row.replay = um_string(um_at(items, AT_REPLAY)),
    };
    return um_is(um_at(items, AT_KIND), "score") && boards_is_name(out->board) &&
           tie < TIE_ORDERS && isfinite(out->row.score) && isfinite(out->row.tie_break) &&
           decode_periods(um_at(items, AT_PERIODS), &out->row.periods) &&
           player_id_read(um_string(um_at(items, AT_PLAYER)), &out->row.player);
}

bool scores_decode(um_arena *memory, um_text body, um_text *board, board_row *row) {
    score_effect effect;
    bool is_score = decode_score(memory, &(outbox_entry){0}, body, &effect);
    *board = effect.board;
    *row = effect.row;
    return is_score;
}

static void put_best_broadcast(um_writer *pushes, const score_effect *effect) {
    um_writer data = {0};
    player_uuid uuid = player_id_format(effect->row.player);
    um_open_map(&data, NULL);
    um_put_string(&data, "uuid", uuid.string);
    boards_put_score(&data, &effect->row);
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

static store_request removal(const outbox_entry *entry, const char *part, um_text member) {
    store_request request = {.command = "ZREM"};
    store_key key = key_of_bucket(entry->bucket, part);
    store_arguments_add(&request.arguments, key_text(&key));
    store_arguments_add(&request.arguments, member);
    return request;
}

static bool are_answered(const store_request *requests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!requests[i].reply)
            return false;
    }
    return true;
}

static int64_t growth_of_ranking(const um_value *reply) {
    int64_t bytes = um_int(um_at(reply, RANKED_ROWS), 0) * GROWTH_PER_BOARD_ROW +
                    growth_of_field((size_t)um_int(um_at(reply, RANKED_REPLAY), 0));
    for (size_t i = RANKED_DROPPED; i < um_count(reply); i++)
        bytes -= growth_of_field((size_t)um_int(um_at(reply, i), 0));
    return bytes;
}

// Each step is one round trip for the whole batch, and passes over an effect that has failed.

// The account is asked, since a score may come of a message or a timer, which has no token. It
// moves the effects to rank to the front, and returns how many they are.
static size_t drop_guests(store *redis, um_arena *memory, score_effect *effects, size_t count,
                          bool *all_answered) {
    store_request *requests = um_arena_alloc(memory, count, sizeof *requests);
    size_t sent = 0, kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!effects[i].row.terms.is_private)
            continue;
        store_key account = key_of_account(KEY_ACCOUNT, effects[i].row.player);
        requests[sent++] = store_request_of("EXISTS %s", account.data);
    }
    *all_answered = store_send(redis, memory, requests, sent);
    for (size_t i = 0; i < count; i++) {
        score_effect each = effects[i];
        const um_value *found = each.row.terms.is_private ? requests++->reply : NULL;
        if (each.row.terms.is_private && um_int(found, 0) == 0) {
            effects[i].is_on_course = found != NULL;
            continue;
        }
        effects[i] = effects[kept];
        effects[kept++] = each;
    }
    return kept;
}

static bool rank_scores(store *redis, um_arena *memory, score_effect *effects, size_t count) {
    if (count == 0)
        return true;
    store_request *requests =
        um_arena_alloc(memory, 1 + count * BOARD_PERIOD_KINDS, sizeof *requests);
    store_request *listing = requests++;
    *listing = board_index_request();
    size_t sent = 0;
    for (size_t i = 0; i < count; i++) {
        board_table tables[BOARD_PERIOD_KINDS];
        size_t table_count = boards_tables_of(effects[i].board, &effects[i].row, tables);
        for (size_t table = 0; table < table_count; table++) {
            board_index_add(listing, &tables[table]);
            requests[sent++] = boards_submit_request(&tables[table], &effects[i].row);
        }
    }
    bool all_ranked = store_send(redis, memory, listing, 1 + sent);
    for (size_t i = 0; i < count; i++) {
        size_t table_count = effects[i].row.periods.count + 1;
        effects[i].is_on_course = listing->reply && are_answered(requests, table_count);
        for (size_t table = 0; table < table_count; table++) {
            effects[i].is_on_course &= um_int(requests[table].reply, 0) != BOARD_TOO_LATE;
            effects[i].is_hidden |= um_int(um_at(requests[table].reply, RANKED_HIDDEN), 0) == 1;
        }
        effects[i].leads = um_int(um_at(requests->reply, RANKED_LEADS), 0) == 1;
        for (size_t table = 0; table < table_count && effects[i].entry->growth; table++)
            *effects[i].entry->growth += growth_of_ranking(requests[table].reply);
        requests += table_count;
    }
    return all_ranked;
}

// boards.h says why this comes after the ranking.
static bool withdraw_removed(store *redis, um_arena *memory, score_effect *effects, size_t count) {
    store_request *checks = um_arena_alloc(memory, count, BOARD_REMOVAL_CHECKS * sizeof *checks);
    for (size_t i = 0; i < count; i++)
        board_removal_prepare_checks(&checks[i * BOARD_REMOVAL_CHECKS], effects[i].board,
                                     &effects[i].row);
    bool all_settled = store_send(redis, memory, checks, count * BOARD_REMOVAL_CHECKS);
    for (size_t i = 0; i < count; i++, checks += BOARD_REMOVAL_CHECKS) {
        score_effect *effect = &effects[i];
        effect->is_on_course &= are_answered(checks, BOARD_REMOVAL_CHECKS);
        bool is_removed = board_removal_covers(checks, &effect->row);
        bool is_banned = board_removal_finds_ban(checks);
        if (!is_removed && !is_banned && !effect->is_hidden)
            continue;
        effect->leads = false;
        effect->is_on_course =
            effect->is_on_course &&
            (!is_removed || board_removal_withdraw(redis, memory, effect->board, &effect->row)) &&
            board_hiding_settle(redis, memory, effect->board, &effect->row, is_banned);
        all_settled &= effect->is_on_course;
    }
    return all_settled;
}

static bool delete_entries(store *redis, um_arena *memory, const score_effect *effects,
                           size_t count) {
    store_request *requests = um_arena_alloc(memory, 2 * count, sizeof *requests);
    size_t sent = 0;
    for (size_t i = 0; i < count; i++) {
        const outbox_entry *entry = effects[i].entry;
        if (!effects[i].is_on_course)
            continue;
        requests[sent++] = removal(entry, KEY_PART_MESSAGES, entry->bytes);
        requests[sent++] = removal(entry, KEY_PART_DUE, outbox_entry_id(entry->bytes));
    }
    return store_send(redis, memory, requests, sent);
}

bool scores_apply(store *redis, um_arena *memory, const outbox_entry *entries, size_t count,
                  um_writer *pushes) {
    score_effect *effects = um_arena_alloc(memory, count, sizeof *effects);
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        known +=
            decode_score(memory, &entries[i], outbox_entry_body(entries[i].bytes), &effects[known]);
    bool all_applied;
    size_t ranked = drop_guests(redis, memory, effects, known, &all_applied);
    all_applied &= rank_scores(redis, memory, effects, ranked);
    all_applied &= withdraw_removed(redis, memory, effects, ranked);
    for (size_t i = 0; i < ranked; i++) {
        // A broadcast would reach guests.
        if (effects[i].leads && effects[i].best_event.size > 0 && !effects[i].row.terms.is_private)
            put_best_broadcast(pushes, &effects[i]);
    }
    return delete_entries(redis, memory, effects, known) && all_applied;
}
