#include "worker/job.h"

#include "base/dev.h"
#include "base/log.h"
#include "codec/decode.h"
#include "store/migrations.h"
#include "store/record.h"
#include "umpire/codes.h"
#include "worker/change.h"
#include "worker/declarations.h"
#include "worker/delivery.h"
#include "worker/history.h"
#include "worker/late_copies.h"

#define DAY_MS (INT64_C(24) * 60 * 60 * 1000)

const um_handler *job_find_handler(const um_service *service, int64_t id) {
    for (const um_handler *each = service->handlers; each->name; each++) {
        if (each->id == id)
            return each;
    }
    return NULL;
}

void job_refuse(worker_job *self, const char *code, const char *message) {
    self->result = (call_result){.outcome = CALL_REFUSED, .code = code, .message = message};
    self->outcome = code_is_retryable(um_text_of(code)) ? OUTCOME_TRANSIENT : OUTCOME_REFUSED;
}

// --- Running a job

// What is known about one job while it runs.
typedef struct {
    job_context *context;
    worker_job *job;
    const record *target; // what the handler works on
    record *stored;       // where the job's receipt belongs: that record, or the job's book
    player_id stored_id;
    um_text key;
    int64_t fingerprint;
    bool is_repeat;
    receipt first;   // the receipt that it repeats
    bool is_damaged; // a list that may have that receipt cannot be read
    history history;
} job_state;

static bool is_server_call(const worker_job *job) {
    return job->flags & JOB_SERVER_CALL;
}

bool job_run_handler(job_context *context, worker_job *job) {
    player_store *players = context->players;
    bool is_suspect = job->flags & JOB_SUSPECT;
    mark_outcome mark = is_suspect
                            ? players->mark_running(players, context->memory, job->input.uid, true)
                            : MARK_CHANGED;
    if (mark == MARK_FAILED)
        return false;
    if (job->flags & JOB_SETTLE || mark == MARK_WAS_SO) {
        job_refuse(job, CODE_INTERNAL_ERROR, "The request stopped each worker that tried it");
        return true;
    }
    call_result *result = &job->result;
    call_run(context->call, &job->input, result);
    if (is_suspect &&
        players->mark_running(players, context->memory, job->input.uid, false) == MARK_FAILED)
        return false;
    if (result->outcome == CALL_REFUSED)
        job_refuse(job, result->code, result->message);
    else if (result->outcome == CALL_SUCCEEDED)
        job->outcome = OUTCOME_SUCCESS;
    else if (result->outcome == CALL_ASKING)
        job->outcome = OUTCOME_ASK;
    return result->outcome != CALL_UNREACHABLE;
}

job_step job_final_unless_deferred(const worker_job *job) {
    return job->outcome == OUTCOME_RETURNED ? JOB_IS_DEFERRED : JOB_IS_FINAL;
}

static void search_receipts(job_state *self, const um_value *receipts) {
    for (size_t i = um_count(receipts); i-- > 0;) {
        um_text encoded = um_string(um_at(receipts, i));
        um_problem why;
        receipt found;
        if (receipt_has_key(encoded, self->key) &&
            receipt_decode(self->context->memory, encoded, &found, &why) &&
            // The first two kinds of id are never used for another request.
            (self->job->origin.stamp_us > 0 || is_server_call(self->job) ||
             self->job->arrived_ms - found.time_ms <= LIMIT_RECEIPT_AGE_MS)) {
            self->first = found;
            self->is_repeat = true;
            return;
        }
    }
}

// False if the store failed.
static bool find_in_ledger(job_state *self) {
    const call_input *input = &self->job->input;
    return !input->request_id || input->handler->kind != UM_CHANGE ||
           history_find(&self->history, self->job->arrived_ms, &self->first, &self->is_repeat);
}

// False if the store failed.
static bool find_receipt(job_state *self) {
    player_store *players = self->context->players;
    for (receipt_list list = 0; list < RECEIPT_LISTS && !self->is_repeat; list++) {
        if (!record_may_have_receipt(self->stored, list, self->key))
            continue;
        const um_value *receipts =
            players->receipts(players, self->context->memory, self->stored_id, list);
        if (!receipts)
            return false;
        self->is_damaged |= um_type_of(receipts) != UM_ARRAY;
        search_receipts(self, receipts);
    }
    // As a rule the commit looks in the ledger, which spares a new request a round trip.
    bool must_look = (self->job->reads_ledger && history_may_hold(&self->history)) ||
                     ledger_is_in_journal(self->stored);
    return self->is_repeat || !must_look || find_in_ledger(self);
}

// For a reply that was not kept: it is made again, and nothing else is. It leaves only if it is the
// first one to the byte. The handler may also refuse what it has already done, but a refusal would
// tell the client that nothing changed. False if the store failed.
static bool remake_reply(job_context *context, worker_job *job, const receipt *first) {
    static const char not_kept[] = "\x81\xac" FIELD_REPLY_NOT_KEPT "\xc3";
    int64_t now_ms = job->input.now_ms;
    job->input.now_ms = first->time_ms;
    bool was_run = first->digest == 0 || job_run_handler(context, job);
    job->input.now_ms = now_ms;
    if (first->digest == 0 || job->outcome == OUTCOME_REFUSED ||
        (job->outcome == OUTCOME_SUCCESS && receipt_digest(job->result.reply) != first->digest)) {
        job->result = (call_result){.reply = um_text_of(not_kept)};
        job->outcome = OUTCOME_SUCCESS;
    }
    call_result_drop_effects(&job->result);
    return was_run;
}

// False if the store failed.
static bool repeat_first_reply(job_state *self) {
    worker_job *job = self->job;
    const receipt *first = &self->first;
    um_arena *memory = self->context->memory;
    if (first->handler_id != job->input.handler->id || first->fingerprint != self->fingerprint) {
        job_refuse(job, CODE_REQUEST_ID_REUSED,
                   "This requestId was already used with another handler or payload");
    } else if (first->code.size > 0) {
        job_refuse(job, um_arena_copy(memory, first->code).data,
                   um_arena_copy(memory, first->reply).data);
    } else if (first->reply.size > 0) {
        job->result = (call_result){.reply = first->reply};
        job->outcome = OUTCOME_SUCCESS;
    } else {
        return remake_reply(self->context, job, first);
    }
    return true;
}

static um_text encode_receipt(const job_state *self) {
    const call_result *result = &self->job->result;
    const um_handler *handler = self->job->input.handler;
    receipt made = {
        .key = self->key,
        .handler_id = handler->id,
        .fingerprint = self->fingerprint,
        .time_ms = self->job->input.now_ms,
    };
    if (self->job->outcome == OUTCOME_REFUSED) {
        made.code = um_text_of(result->code);
        made.reply = um_text_of(result->message);
    } else {
        receipt_set_reply(&made, result->reply,
                          handler->flags & UM_LARGE_REPLY ? LIMIT_RECEIPT_LARGE_REPLY_BYTES
                                                          : LIMIT_RECEIPT_REPLY_BYTES);
        made.journal = self->job->book ? (um_text){0} : result->journal;
    }
    return um_arena_copy(self->context->memory, receipt_encode(&made, &self->context->scratch));
}

// A client's book outlasts its last receipt by a day, and a server call's by a year.
static void plan_book(const job_state *self, record *next, commit_item *item) {
    const worker_job *job = self->job;
    bool is_lasting =
        is_server_call(job) && !job->input.is_test && next->receipts[RECEIPTS_OF_CHANGES].count > 0;
    item->record_expires_ms =
        next->time_ms + (is_lasting ? LIMIT_SERVER_RECEIPT_DAYS * DAY_MS : LIMIT_RECEIPT_AGE_MS);
    item->list_expires_ms = item->receipt.size > 0 ? item->record_expires_ms : 0;
    if (is_lasting && item->receipt.size > 0)
        item->claim = um_string(job->input.request_id);
    change_encode(self->context, job, self->stored, next, item);
}

// False if the store failed.
static bool plan_write(job_state *self, bool with_receipt, commit_item *of_target) {
    const worker_job *job = self->job;
    const call_result *result = &job->result;
    job_context *context = self->context;
    commit_item *item = job->book ? &job->book->commit : of_target;
    record next = result->has_changes && !job->book ? result->changed : *self->stored;
    change_begin(context, job, &next);
    record_raise_fence(&next, context->memory, job->input.uid, job->arrived_ms);
    if (with_receipt) {
        receipt_list list =
            result->has_changes || is_server_call(job) ? RECEIPTS_OF_CHANGES : RECEIPTS_OF_REFUSALS;
        history_add_receipt(&next, context->memory, list, self->key, encode_receipt(self), item);
        late_copies_note(&next, context->memory, &job->origin, self->key);
    }
    bool is_for_ledger = result->has_wallet_lines && !job->book;
    if (!history_plan(&self->history, self->is_repeat, is_for_ledger ? item->receipt : (um_text){0},
                      &next, item))
        return false;
    if (!job->book) {
        change_finish(context, job, self->stored, &next, item);
        return true;
    }
    plan_book(self, &next, item);
    return !result->has_changes ||
           change_plan(context, job, self->target, result->changed, of_target);
}

// Any outcome hangs on the versions, since a newer record might show the request to be a retry.
static job_step plan_check(const job_state *self, commit_item *item) {
    job_book *book = self->job->book;
    *item =
        (commit_item){.player = self->job->input.target.id, .expected_stamp = self->target->stamp};
    if (book)
        book->commit = (commit_item){.player = book->id, .expected_stamp = self->stored->stamp};
    return JOB_IS_PROVISIONAL;
}

// `may_be_forgotten` is for a refusal that should store nothing.
static job_step plan_commit(job_state *self, bool may_be_forgotten, commit_item *item) {
    const worker_job *job = self->job;
    if (job->outcome != OUTCOME_SUCCESS && job->outcome != OUTCOME_REFUSED)
        return job_final_unless_deferred(job);
    plan_check(self, item);
    if (job->input.handler->kind != UM_CHANGE)
        return JOB_IS_PROVISIONAL;
    // What the client can send again is recorded even if it changed nothing, so that it never does.
    bool may_be_retried = job->input.request_id != NULL && !may_be_forgotten;
    // A frozen worker may hold a copy, and the fence is what stops it when it wakes.
    bool needs_fence = job->flags & JOB_RESENT;
    // A payment that was refused may be tried again once its cause is mended.
    bool is_remembered = !is_server_call(job) || job->outcome == OUTCOME_SUCCESS;
    bool needs_receipt = !self->is_repeat && is_remembered &&
                         (job->result.has_changes || may_be_retried || needs_fence);
    if (needs_receipt || (needs_fence && !record_is_fenced(self->stored, job->input.uid)))
        return plan_write(self, needs_receipt, item) ? JOB_IS_PROVISIONAL : JOB_IS_UNREACHABLE;
    return JOB_IS_PROVISIONAL;
}

static job_step refuse_unrecorded(const job_state *self, const char *code, const char *message,
                                  commit_item *item) {
    job_refuse(self->job, code, message);
    return plan_check(self, item);
}

// For a new change from an address that has used its storage budget. If a move could be tried, and
// be refused only when its outcome would be stored, the player would learn that outcome for free.
static job_step run_without_growing(job_state *self, commit_item *item) {
    if (self->job->input.handler->flags & UM_NO_SECRETS) {
        job_step step = job_run_handler(self->context, self->job) ? plan_commit(self, false, item)
                                                                  : JOB_IS_UNREACHABLE;
        int64_t growth = item->growth + (self->job->book ? self->job->book->commit.growth : 0);
        if (step != JOB_IS_PROVISIONAL || (growth <= 0 && item->effect_count == 0))
            return step;
    }
    return refuse_unrecorded(self, CODE_RATE_LIMITED, WIRE_BUDGET_MESSAGE, item);
}

static job_step refuse_damaged(worker_job *job, const char *why) {
    log_error("cannot read %s %s: %s", job->input.target.name.size > 0 ? "record" : "player",
              player_id_format(job->input.target.id).string, why);
    job_refuse(job, CODE_UNAVAILABLE, JOB_DAMAGED_MESSAGE);
    return JOB_IS_FINAL;
}

static copy_verdict judge_copy(job_state *self) {
    const worker_job *job = self->job;
    if (self->is_repeat || !job->input.request_id || job->input.handler->kind != UM_CHANGE ||
        is_server_call(job))
        return COPY_IS_NEW;
    // A book's watermarks expire with it, so a stamp that old may have had a receipt. But after
    // `umpire clock`, every client's stamps are that old until it next asks for the time.
    enum { STAMP_LEAD_MS = 60 * 1000 };
    if (job->book && job->origin.stamp_us > 0 && !dev_is_on() &&
        job->origin.stamp_us / 1000 < job->origin.read_ms - LIMIT_RECEIPT_AGE_MS + STAMP_LEAD_MS)
        return COPY_MAY_BE_LATE;
    return late_copies_judge(self->stored, self->context->players, self->context->memory,
                             self->stored_id, &job->origin, self->key);
}

// A client proves its own player by its token. Any other record must have been stored.
static bool has_target(const job_state *self) {
    const call_input *input = &self->job->input;
    return self->target->stamp.size > 0 || input->handler->record.create ||
           (!input->handler->record.kind && input->is_from_player);
}

static job_step refuse_missing(job_state *self, commit_item *item) {
    const char *kind = self->job->input.handler->record.kind;
    const char *word = kind ? kind : "";
    um_problem why;
    // The platform's own kinds have a prefix, which means nothing to a player.
    um_problem_describe(&why, "There is no such %s", strncmp(word, "um.", 3) ? word : word + 3);
    job_refuse(self->job, CODE_NOT_FOUND,
               kind ? um_arena_copy(self->context->memory, um_text_of(why.text)).data
                    : JOB_NO_PLAYER_MESSAGE);
    return plan_commit(self, true, item);
}

static job_step run_request(job_state *self, commit_item *item) {
    worker_job *job = self->job;
    job_context *context = self->context;
    self->key = um_arena_copy(
        context->memory, receipt_key(job->input.request_id, job->input.uid, &context->scratch));
    self->fingerprint = (int64_t)decode_fingerprint(job->input.payload);
    if (is_server_call(job))
        self->fingerprint ^=
            receipt_digest((um_text){(const char *)&job->input.player, sizeof(player_id)});
    self->history =
        (history){context->players,       context->memory,       self->stored_id, self->stored,
                  job->input.handler->id, job->input.request_id, .key = self->key};
    if (!find_receipt(self))
        return JOB_IS_UNREACHABLE;
    if (self->is_damaged && !self->is_repeat)
        return refuse_damaged(job, "the key of their receipts holds something else");

    copy_verdict copy = judge_copy(self);
    if (copy == COPY_STORE_FAILED)
        return JOB_IS_UNREACHABLE;
    bool is_too_old = copy == COPY_MAY_BE_LATE;
    bool may_not_grow =
        !self->is_repeat && job->budget.is_spent && job->input.handler->kind == UM_CHANGE;
    if ((is_too_old || may_not_grow) && history_may_hold(&self->history) && !find_in_ledger(self))
        return JOB_IS_UNREACHABLE;
    if (self->is_repeat)
        return repeat_first_reply(self) ? plan_commit(self, false, item) : JOB_IS_UNREACHABLE;
    // The code is final, since a retry might pass for a new request.
    if (is_too_old)
        return refuse_unrecorded(
            self, CODE_REQUEST_TOO_OLD,
            "The request came too late to be answered, and may have been applied before", item);
    if (record_is_fenced(self->stored, job->input.uid)) {
        job_refuse(job, CODE_TIMEOUT, "The request was overtaken by a later one");
        return JOB_IS_FINAL;
    }
    if (!has_target(self))
        return refuse_missing(self, item);
    if (may_not_grow)
        return run_without_growing(self, item);
    if (!job_run_handler(context, job))
        return JOB_IS_UNREACHABLE;
    bool forgets = job->input.handler->flags & UM_FORGETS_REFUSALS;
    return plan_commit(self, forgets && job->outcome == OUTCOME_REFUSED, item);
}

// It leaves no receipt or fence: the record's own note of the run stops every later copy.
static job_step run_migration(job_state *self, commit_item *item) {
    worker_job *job = self->job;
    migration run;
    if (!migration_parse(um_string(job->input.request_id), &run))
        return refuse_unrecorded(self, CODE_BAD_REQUEST, "The requestId names no migration", item);
    switch (migration_judge(run, self->target)) {
    case MIGRATION_PASSES_OVER:
        return refuse_unrecorded(self, CODE_NOT_FOUND, JOB_NO_PLAYER_MESSAGE, item);
    case MIGRATION_MAY_BE_FORGOTTEN:
        return refuse_unrecorded(self, CODE_REQUEST_TOO_OLD,
                                 "The player has had too many later migrations to tell", item);
    case MIGRATION_IS_DONE:
        job->result = (call_result){.reply = um_text_of("\x80")};
        job->outcome = OUTCOME_SUCCESS;
        return plan_check(self, item);
    case MIGRATION_IS_DUE:
        break;
    }
    if (!job_run_handler(self->context, job))
        return JOB_IS_UNREACHABLE;
    if (job->outcome != OUTCOME_SUCCESS)
        return job->outcome == OUTCOME_REFUSED ? plan_check(self, item)
                                               : job_final_unless_deferred(job);
    plan_check(self, item);
    record next = job->result.has_changes ? job->result.changed : *self->target;
    migration_note(run, &next, self->context->memory);
    return change_plan(self->context, job, self->target, next, item) ? JOB_IS_PROVISIONAL
                                                                     : JOB_IS_UNREACHABLE;
}

static job_step run_on_record(job_context *context, worker_job *job, um_text stored,
                              commit_item *item) {
    call_input *input = &job->input;
    record target, book = {0};
    um_problem why;
    bool is_sound = record_decode(context->memory, stored, &target, &why) &&
                    (!job->book || record_decode(context->memory, job->book->stored, &book, &why));
    if (is_sound && !bodies_attach(&job->bodies, context->cache, context->memory, input->target.id,
                                   input->handler->documents, &target)) {
        if (!job->bodies.were_read)
            return JOB_LACKS_BODIES;
        is_sound = um_problem_set(&why, "a large document is missing or damaged");
    }
    if (!is_sound)
        return refuse_damaged(job, why.text);
    input->stored = &target;
    input->now_ms = job->arrived_ms > target.time_ms ? job->arrived_ms : target.time_ms;
    // A timer or a server call learns it only from the record.
    input->is_test |= !input->message && target.expires_ms != 0;
    job->is_newcomer = target.receipts[RECEIPTS_OF_CHANGES].count == 0 &&
                       player_id_kind(input->target.id) == ID_OF_PLAYER;
    bool is_own = !job->book && !input->handler->record.kind;
    job_state self = {context, job, &target, is_own ? &target : &book,
                      .stored_id = job->book ? job->book->id : input->target.id};
    job_step step = job_is_delivery(job)         ? delivery_run(context, job, &target, item)
                    : job->flags & JOB_MIGRATION ? run_migration(&self, item)
                                                 : run_request(&self, item);
    input->stored = NULL;
    return step;
}

// The worker has the last word on access, whatever the gateway has checked.
static bool may_call(const worker_job *job) {
    if (job->flags & JOB_MIGRATION &&
        (job->input.handler->kind != UM_CHANGE || job->input.handler->record.kind))
        return false;
    return job->input.handler->access == (job_is_delivery(job)  ? UM_INTERNAL
                                          : is_server_call(job) ? UM_FOR_SERVER
                                                                : UM_FOR_CLIENTS);
}

static void refuse_key(job_context *context, worker_job *job) {
    um_problem why;
    if (schema_check(job->input.handler->fields, job->input.payload, &why))
        um_problem_describe(&why, "'%s' must be an integer, or a string of 1 to %d bytes",
                            job->input.handler->record.key, LIMIT_RECORD_KEY_BYTES);
    job_refuse(job, CODE_INVALID_PAYLOAD,
               um_arena_copy(context->memory, um_text_of(why.text)).data);
}

job_step job_run(job_context *context, worker_job *job, um_text stored, commit_item *item) {
    const um_handler *handler = job->input.handler;
    if (!handler)
        job_refuse(job, CODE_UNAVAILABLE, "The worker does not have this handler");
    else if (!may_call(job))
        job_refuse(job, REFUSAL_HANDLER_NOT_FOUND);
    else if (job->needs_record)
        return run_on_record(context, job, stored, item);
    else if (job_is_delivery(job))
        return delivery_run(context, job, NULL, item);
    else if (handler->record.kind)
        refuse_key(context, job);
    else
        return job_run_handler(context, job) ? job_final_unless_deferred(job) : JOB_IS_UNREACHABLE;
    return JOB_IS_FINAL;
}
