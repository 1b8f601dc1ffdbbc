#include "worker/change.h"

#include "store/growth.h"
#include "store/keys.h"
#include "store/scores.h"
#include "worker/history.h"

// Counting a record's undelivered messages costs a command, so it is done at only some of its
// sends.
enum { SENDS_BETWEEN_COUNTS = 64 };

_Static_assert(LIMIT_SENDS_PER_CALL + CALL_SCORES_MAX <= UINT8_MAX, "an entry's number is a byte");

um_text change_new_stamp(job_context *context) {
    uint64_t stamp = ++context->last_stamp;
    return um_arena_copy(context->memory, (um_text){(const char *)&stamp, sizeof stamp});
}

void change_begin(job_context *context, const worker_job *job, record *next) {
    if (next->stamp.size == 0)
        next->created_ms = job->input.now_ms;
    next->stamp = change_new_stamp(context);
    next->idle_since_ms = job->flags & JOB_MIGRATION ? record_active_ms(next) : 0;
    next->time_ms = job->input.now_ms;
    if (job->input.is_test && next->expires_ms == 0)
        next->expires_ms = next->time_ms + LIMIT_TEST_PLAYER_LIFE_MS;
}

void change_encode(job_context *context, const worker_job *job, const record *stored, record *next,
                   commit_item *item) {
    item->deadline_ms = job->deadline_ms;
    item->record = um_arena_copy(context->memory, record_encode(next, &context->scratch));
    item->growth = growth_of_commit(stored, stored->size, next, item->record.size);
}

outbox_entry change_entry_of(job_context *context, const record_message *message, um_text stamp,
                             uint8_t number) {
    return outbox_entry_make(context->memory, message->from.id, stamp, number,
                             key_bucket(message->to.id),
                             message_encode(message, &context->scratch));
}

static outbox_entry entry_of_score(job_context *context, const worker_job *job,
                                   const call_score *score, record *next, int64_t *latest_ms,
                                   uint8_t number) {
    // A board knows the latest score by its time, so no two of a player's may have the same.
    if (score->is_latest)
        next->time_ms = *latest_ms = next->time_ms > *latest_ms ? next->time_ms : *latest_ms + 1;
    board_row row = {.player = job->input.player,
                     .score = score->score,
                     .tie_break = score->tie_break,
                     .terms = score->terms,
                     .time_ms = score->is_latest ? *latest_ms : job->input.now_ms,
                     .lowest_wins = score->lowest_wins,
                     .is_latest = score->is_latest,
                     .periods = score->periods,
                     .replay = score->replay};
    return outbox_entry_make(
        context->memory, row.player, next->stamp, number, OUTBOX_NO_MARK,
        scores_encode(um_text_of(score->board), &row, score->best_event, &context->scratch));
}

static void add_effects(job_context *context, const worker_job *job, const record *stored,
                        record *next, commit_item *item) {
    const call_result *result = &job->result;
    size_t sent = result->message_count;
    item->effect_count = sent + (job->input.is_test ? 0 : result->score_count);
    if (item->effect_count == 0)
        return;
    int64_t latest_ms = stored->time_ms;
    item->effects = um_arena_alloc(context->memory, item->effect_count, sizeof *item->effects);
    for (size_t i = 0; i < item->effect_count; i++)
        item->effects[i] =
            i < sent ? change_entry_of(context, &result->messages[i], next->stamp, (uint8_t)i)
                     : entry_of_score(context, job, &result->scores[i - sent], next, &latest_ms,
                                      (uint8_t)i);
    if (next->sent_count % SENDS_BETWEEN_COUNTS + (int64_t)sent >= SENDS_BETWEEN_COUNTS)
        item->undelivered_max = LIMIT_UNDELIVERED;
    next->sent_count += (int64_t)sent;
}

// Removals come first, since a timer may be set again for the time at which it has just fired.
static void index_timers(um_arena *memory, const record *stored, record *next, commit_item *item) {
    if (stored->timer_count + next->timer_count == 0)
        return;
    timer_edit *edits =
        um_arena_alloc(memory, stored->timer_count + next->timer_count, sizeof *edits);
    item->timer_edits = edits;
    for (size_t i = 0; i < stored->timer_count; i++) {
        const record_timer *old = &stored->timers[i], *kept = record_find_timer(next, old->name);
        if (!kept || kept->indexed_ms == 0)
            edits[item->timer_edit_count++] =
                (timer_edit){timer_entry_encode(memory, item->player, old), 0};
    }
    for (size_t i = 0; i < next->timer_count; i++) {
        record_timer *timer = &next->timers[i];
        if (timer->indexed_ms != 0)
            continue;
        timer->indexed_ms = timer->at_ms;
        edits[item->timer_edit_count++] =
            (timer_edit){timer_entry_encode(memory, item->player, timer), timer->at_ms};
    }
}

void change_finish(job_context *context, const worker_job *job, const record *stored, record *next,
                   commit_item *item) {
    next->name = job->input.target.name;
    add_effects(context, job, stored, next, item);
    if (job->result.has_wallet_lines && (job->result.message_count > 0 || job->input.message))
        item->moved = transit_of_journal(context->memory, job->result.journal);
    index_timers(context->memory, stored, next, item);
    item->documents = documents_move_out(context->memory, stored, next);
    // A player who has changed nothing lasts only as long as their receipts.
    item->record_expires_ms = record_has_played(next) || item->effect_count > 0
                                  ? next->expires_ms
                                  : next->time_ms + LIMIT_RECEIPT_AGE_MS;
    change_encode(context, job, stored, next, item);
}

// It says where the change came from. No request has such a key, and no two changes have the same.
static um_text key_of_change(job_context *context, const worker_job *job, um_text stamp) {
    const call_input *input = &job->input;
    um_writer *out = &context->scratch;
    writer_clear(out);
    um_open_array(out, NULL);
    if (job->flags & JOB_SERVER_CALL)
        um_put_value(out, NULL, input->request_id);
    else
        um_put_text(out, NULL, input->message ? input->message->from.name : um_text_of(""));
    um_put_bytes(out, NULL, stamp.data, stamp.size);
    return um_arena_copy(context->memory, writer_finish(out));
}

bool change_plan(job_context *context, const worker_job *job, const record *stored, record next,
                 commit_item *item) {
    const call_result *result = &job->result;
    change_begin(context, job, &next);
    history past = {context->players, context->memory, item->player, .stored = stored};
    um_text entry = {0};
    if (result->has_wallet_lines || result->has_own_lines) {
        receipt made = {key_of_change(context, job, next.stamp), job->input.handler->id,
                        .time_ms = next.time_ms, .journal = result->journal};
        entry = um_arena_copy(context->memory, receipt_encode(&made, &context->scratch));
        // A balance that a player's rules keep themselves has its chain only in the journal.
        if (result->has_own_lines && job->input.target.name.size == 0) {
            history_add_receipt(&next, context->memory, RECEIPTS_OF_CHANGES, made.key, entry, item);
            next.watermarks = watermarks_add(next.watermarks, context->memory, &job->origin,
                                             record_receipt_count(&next));
        }
    }
    if (!history_plan(&past, false, result->has_wallet_lines ? entry : (um_text){0}, &next, item))
        return false;
    change_finish(context, job, stored, &next, item);
    return true;
}
