#include "worker/engine.h"

#include "base/dev.h"
#include "base/log.h"
#include "base/table.h"
#include "store/keys.h"
#include "store/stats.h"
#include "umpire/base.h"
#include "umpire/codes.h"
#include "worker/cache.h"
#include "worker/delivery.h"

#include <sodium.h>
#include <stdlib.h>

enum {
    // A round closes after this much work, so that one slow job holds up few others.
    ROUND_WORK_US = 5000,
    ROUND_REPLY_BYTES_MAX = 16 * 1024 * 1024,
    // Of the large documents that one round trip reads.
    ROUND_BODY_BYTES_MAX = 4 * 1024 * 1024,
    ROUNDS_MAX = 4,
    // Each may have a book too.
    ROUND_TASKS_MAX = PLAYERS_PER_CALL_MAX / 2,
};

// The tasks of a round that share a record make a chain. Each is run on the record that the one
// before has made, and all are committed together, so a sync serves many.
typedef struct task {
    worker_job *job;
    bool is_open; // still to be run
    table_link claim, own_claim;
    um_text record;
    bool has_record, has_book;
    bool is_record_fresh; // read since the request arrived, so a reply made from it needs no check
    bool is_book_fresh;
    bool writes;
    commit_item commit;

    bool follows;
    struct task *next, *last; // in its chain; only the first knows the last
    commit_item *leader;      // of the chain so far
} task;

typedef struct {
    task **tasks;
    size_t count;
} task_list;

struct engine {
    engine_settings settings;
    job_context jobs;
    table claims; // the records, books and messages in this round

    um_buffer effects;
    engine_report report;
    int64_t work_us, round_began_us;
    size_t run_count, reply_bytes, body_bytes;
};

engine *engine_new(const engine_settings *settings) {
    engine *self = um_memory_new(1, sizeof *self);
    self->settings = *settings;
    self->jobs.memory = settings->host->memory;
    self->jobs.call = call_new(settings->host);
    self->jobs.players = settings->players;
    if (!settings->has_fixed_stamps)
        randombytes_buf(&self->jobs.last_stamp, sizeof self->jobs.last_stamp);
    self->jobs.cache = cache_new(settings->cache_bytes);
    table_init(&self->claims);
    return self;
}

void engine_destroy(engine **self) {
    if (!*self)
        return;
    call_destroy(&(*self)->jobs.call);
    writer_fini(&(*self)->jobs.scratch);
    cache_destroy(&(*self)->jobs.cache);
    table_fini(&(*self)->claims, NULL);
    um_buffer_fini(&(*self)->effects);
    free(*self);
    *self = NULL;
}

static task_list new_list(engine *self, size_t capacity) {
    return (task_list){.tasks = um_arena_alloc(self->jobs.memory, capacity, sizeof(task *))};
}

// Questions first, since another request waits on each. Then one job from each gateway in turn.
static task_list order_tasks(engine *self, const job_batch *batches, size_t batch_count) {
    size_t total = 0, longest = 0;
    for (size_t i = 0; i < batch_count; i++) {
        total += batches[i].count;
        longest = batches[i].count > longest ? batches[i].count : longest;
    }
    task *tasks = um_arena_alloc(self->jobs.memory, total, sizeof *tasks);
    task_list all = new_list(self, total);
    for (int wants_questions = 1; wants_questions >= 0; wants_questions--) {
        for (size_t at = 0; at < longest * batch_count; at++) {
            const job_batch *batch = &batches[at % batch_count];
            if (at / batch_count >= batch->count)
                continue;
            worker_job *job = &batch->jobs[at / batch_count];
            const um_handler *handler = job->input.handler;
            if ((handler && handler->kind == UM_QUESTION) != wants_questions)
                continue;
            tasks[all.count].job = job;
            tasks[all.count].is_open = true;
            all.tasks[all.count] = &tasks[all.count];
            all.count++;
        }
    }
    return all;
}

// A Cluster's primary that is out of service must hold up only its own players.
static void refuse_cut_off(const engine *self, const task_list *all) {
    store *redis = self->settings.host->redis;
    for (size_t i = 0; redis && store_has_outage(redis) && i < all->count; i++) {
        task *each = all->tasks[i];
        store_key key = key_of_player(KEY_RECORD, each->job->input.target.id);
        if (each->job->needs_record && store_is_cut_off(redis, self->jobs.memory, key_text(&key))) {
            job_refuse(each->job, CODE_UNAVAILABLE, CALL_CUT_OFF_MESSAGE);
            each->is_open = false;
        }
    }
}

// What no other task of the round may have besides its record: its book, or its message's id.
static um_text own_claim_of(const worker_job *job) {
    if (job->book)
        return (um_text){(const char *)&job->book->id, sizeof job->book->id};
    return job->input.message ? outbox_entry_id(job->entry) : (um_text){0};
}

// False if the task must wait for the next round, as a player's second request does.
static bool claim(engine *self, task *each) {
    const player_id *target = &each->job->input.target.id;
    bool may_follow = job_is_delivery(each->job) || player_id_kind(*target) == ID_OF_SHARED;
    um_text own = own_claim_of(each->job);
    table_link *taken = table_find(&self->claims, target, sizeof *target);
    if (taken && (!may_follow || (own.size > 0 && table_find(&self->claims, own.data, own.size))))
        return false;
    if (own.size > 0)
        table_insert(&self->claims, &each->own_claim, own.data, own.size);
    task *first = taken ? UM_CONTAINER_OF(taken, task, claim) : each;
    each->follows = taken != NULL;
    each->next = NULL;
    each->leader = NULL;
    if (taken) {
        first->last->next = each;
        each->has_record = false;
    } else {
        table_insert(&self->claims, &each->claim, target, sizeof *target);
    }
    first->last = each;
    return true;
}

static task_list choose_round(engine *self, const task_list *all) {
    task_list round = new_list(self, all->count);
    for (size_t i = 0; i < all->count && round.count < ROUND_TASKS_MAX; i++) {
        task *each = all->tasks[i];
        if (each->is_open && (!each->job->needs_record || claim(self, each)))
            round.tasks[round.count++] = each;
    }
    for (size_t i = 0; i < round.count; i++) {
        task *each = round.tasks[i];
        if (each->job->needs_record && !each->follows)
            table_remove(&self->claims, &each->claim);
        if (each->job->needs_record && own_claim_of(each->job).size > 0)
            table_remove(&self->claims, &each->own_claim);
    }
    return round;
}

static void take_fresh_record(engine *self, task *each, um_text stored) {
    each->record = stored;
    each->job->bodies = (job_bodies){0};
    each->has_record = each->is_record_fresh = true;
    cache_put(self->jobs.cache, each->job->input.target.id, stored);
}

static void take_fresh_book(engine *self, task *each, um_text stored) {
    each->job->book->stored = stored;
    each->has_book = each->is_book_fresh = true;
    cache_put(self->jobs.cache, each->job->book->id, stored);
}

static void forget_record(engine *self, task *each) {
    cache_put(self->jobs.cache, each->job->input.target.id, um_text_of(""));
    if (each->job->book)
        cache_put(self->jobs.cache, each->job->book->id, um_text_of(""));
    each->has_record = each->has_book = false;
}

static bool recall(engine *self, player_id id, um_text *stored) {
    *stored = um_arena_copy(self->jobs.memory, cache_get(self->jobs.cache, id));
    return stored->size > 0;
}

static bool find_records(engine *self, const task_list *round) {
    um_arena *memory = self->jobs.memory;
    task_list missing = new_list(self, 2 * round->count);
    player_id *ids = um_arena_alloc(memory, 2 * round->count, sizeof *ids);
    for (size_t i = 0; i < round->count; i++) {
        task *each = round->tasks[i];
        worker_job *job = each->job;
        player_id id = job->input.target.id;
        if (job->needs_record && !each->has_record && !each->follows) {
            bool is_cold = job->flags & JOB_COLD && player_id_kind(id) == ID_OF_PLAYER;
            each->has_record = !is_cold && recall(self, id, &each->record);
            each->is_record_fresh = false;
            job->bodies = (job_bodies){0};
            ids[missing.count] = id;
            missing.tasks[missing.count] = each;
            missing.count += !each->has_record;
        }
        if (job->book && !each->has_book) {
            each->has_book = recall(self, job->book->id, &job->book->stored);
            ids[missing.count] = job->book->id;
            missing.tasks[missing.count] = each;
            missing.count += !each->has_book;
        }
    }
    um_text *records = um_arena_alloc(memory, missing.count, sizeof *records);
    player_store *source = self->settings.players;
    if (missing.count > 0 && !source->load(source, memory, ids, records, missing.count))
        return false;
    for (size_t i = 0; i < missing.count; i++) {
        const job_book *book = missing.tasks[i]->job->book;
        if (book && memcmp(&book->id, &ids[i], sizeof book->id) == 0)
            take_fresh_book(self, missing.tasks[i], records[i]);
        else
            take_fresh_record(self, missing.tasks[i], records[i]);
    }
    return true;
}

// What is left to do for the tasks that have been run.
typedef struct {
    task_list committing, deferred, lacking;
} follow_up;

static void reopen(task *each) {
    each->job->outcome = OUTCOME_RETURNED;
    each->is_open = true;
}

// A sequel has no receipt, and cannot take back an expiry that the chain has set.
static bool fits_chain(const task *each) {
    const commit_item *item = &each->commit, *leader = each->leader;
    return !leader ||
           (item->receipt.size == 0 && (item->record.size == 0 || leader->record.size == 0 ||
                                        item->record_expires_ms == leader->record_expires_ms));
}

// Makes one group of the task's item, its book's, and those of its chain so far.
static void join_group(task *each) {
    commit_item *item = &each->commit, *book = each->job->book ? &each->job->book->commit : NULL;
    each->writes = commit_is_write(item) || (book && commit_is_write(book));
    if (!book && !each->leader && !each->next)
        return;
    item->is_sequel = each->leader != NULL;
    commit_item *leader = item->leader = each->leader = each->leader ? each->leader : item;
    if (book)
        book->leader = leader;
    if (item->record.size > 0) {
        leader->record = item->record;
        leader->record_expires_ms = item->record_expires_ms;
    }
    if (each->writes && !commit_is_write(leader))
        leader->deadline_ms = INT64_MAX;
}

static job_step run_task(engine *self, task *each, int64_t wall_ms, follow_up *next) {
    worker_job *job = each->job;
    // Under `umpire dev` the gateway waits for a request for as long as a worker holds it.
    if (wall_ms > job->deadline_ms && (!dev_is_on() || job_is_delivery(job))) {
        job_refuse(job, CODE_TIMEOUT, "The request's deadline has passed");
        return JOB_IS_FINAL;
    }
    log_about_request(job->origin.gateway, job->request_sequence);
    job_step step = job_run(&self->jobs, job, each->record, &each->commit);
    log_about_request(0, 0);
    const store *redis = self->settings.host->redis;
    if (step == JOB_IS_UNREACHABLE && redis && store_last_failure(redis) == STORE_CUT_OFF) {
        job_refuse(job, CODE_UNAVAILABLE, CALL_CUT_OFF_MESSAGE);
        return JOB_IS_FINAL;
    }
    // The store may have failed after the handler ran, and what is not committed must not leave.
    if (step == JOB_IS_UNREACHABLE)
        job->outcome = OUTCOME_RETURNED;
    if (step == JOB_LACKS_BODIES) {
        // The stored documents may not be those of the record that the chain has made.
        each->is_open = each->follows;
        if (!each->follows)
            next->lacking.tasks[next->lacking.count++] = each;
        self->body_bytes += job->bodies.lacking_bytes;
        return step;
    }
    if (step == JOB_IS_DEFERRED) {
        next->deferred.tasks[next->deferred.count++] = each;
        return step;
    }
    if (step == JOB_IS_PROVISIONAL && !fits_chain(each)) {
        reopen(each);
        return JOB_IS_DEFERRED;
    }
    if (step == JOB_IS_PROVISIONAL) {
        join_group(each);
        if (each->writes || each->leader || !each->is_record_fresh)
            next->committing.tasks[next->committing.count++] = each;
    }
    // No version check follows this outcome, so a retry must not meet the same cached record.
    if (job->outcome == OUTCOME_TRANSIENT && job->needs_record)
        forget_record(self, each);
    self->run_count++;
    const call_result *result = &job->result;
    self->reply_bytes += result->reply.size + result->question.size + call_push_bytes(result);
    for (size_t i = 0; step == JOB_IS_PROVISIONAL && i < each->commit.effect_count; i++)
        self->reply_bytes += each->commit.effects[i].bytes.size;
    return step;
}

static bool has_room(const engine *self, int64_t spent_us) {
    return spent_us <= ROUND_WORK_US && self->reply_bytes <= ROUND_REPLY_BYTES_MAX;
}

// Runs the task, and then its chain as far as that can go for now. False if the store failed.
static bool run_chain(engine *self, task *each, int64_t wall_ms, follow_up *next) {
    for (;; each = each->next) {
        each->is_open = false;
        job_step step = run_task(self, each, wall_ms, next);
        bool is_planned = step == JOB_IS_PROVISIONAL;
        task *follower = each->next;
        if (!follower || (!is_planned && step != JOB_IS_FINAL) ||
            (is_planned && each->commit.is_deletion) ||
            !has_room(self, self->settings.step_us(self->settings.context) - self->round_began_us))
            return step != JOB_IS_UNREACHABLE;
        // A body is found by the stamp of its write, so one that is never committed is never used.
        if (is_planned)
            bodies_remember(self->jobs.cache, each->commit.player, each->commit.documents);
        follower->record =
            is_planned && each->commit.record.size > 0 ? each->commit.record : each->record;
        follower->is_record_fresh = each->is_record_fresh;
        follower->leader = each->leader;
        follower->job->bodies = (job_bodies){0};
    }
}

// False if the store failed.
static bool run_round(engine *self, const task_list *round, follow_up *next) {
    const engine_settings *settings = &self->settings;
    int64_t wall_ms = settings->wall_ms(settings->context), spent_us = 0;
    bool is_reachable = true;
    self->round_began_us = settings->step_us(settings->context);
    self->body_bytes = 0;
    for (size_t i = 0; i < round->count && is_reachable; i++) {
        if (self->body_bytes > ROUND_BODY_BYTES_MAX)
            break;
        if (round->tasks[i]->follows)
            continue;
        round->tasks[i]->is_open = false;
        if (!has_room(self, spent_us))
            continue;
        is_reachable = run_chain(self, round->tasks[i], wall_ms, next);
        spent_us = settings->step_us(settings->context) - self->round_began_us;
    }
    self->work_us += spent_us;
    return is_reachable;
}

// Reads the large documents that tasks lack, and runs those again. False if the store failed.
static bool resume_lacking(engine *self, follow_up *next) {
    task_list waiting = next->lacking;
    document_read *reads = um_arena_alloc(self->jobs.memory, waiting.count, sizeof *reads);
    for (size_t i = 0; i < waiting.count; i++) {
        const worker_job *job = waiting.tasks[i]->job;
        reads[i] = (document_read){.player = job->input.target.id,
                                   .names = job->input.handler->documents,
                                   .bodies = job->bodies.each};
    }
    player_store *source = self->settings.players;
    if (!source->load_documents(source, self->jobs.memory, reads, waiting.count))
        return false;
    for (size_t i = 0; i < waiting.count; i++) {
        take_fresh_record(self, waiting.tasks[i], reads[i].record);
        waiting.tasks[i]->job->bodies = (job_bodies){.each = reads[i].bodies, .were_read = true};
    }
    return run_round(self, &waiting, next);
}

// Has the executor work on the deferred tasks, and runs them again. False if the store failed.
static bool resume_deferred(engine *self, follow_up *next) {
    const engine_settings *settings = &self->settings;
    int64_t started_us = settings->step_us(settings->context);
    task_list waiting = next->deferred;
    next->deferred = new_list(self, waiting.count);
    void **tickets = um_arena_alloc(self->jobs.memory, waiting.count, sizeof *tickets);
    for (size_t i = 0; i < waiting.count; i++)
        tickets[i] = waiting.tasks[i]->job->result.ticket;
    call_executor *executor = settings->host->executor;
    bool ran_all = executor->run(executor, self->jobs.memory, tickets, waiting.count,
                                 &(call_progress){settings->step_us, settings->context});
    if (executor->only_waits)
        started_us = settings->step_us(settings->context);

    // What a debugger has held up was in time when it began.
    int64_t wall_ms = dev_is_on() ? 0 : settings->wall_ms(settings->context);
    bool is_reachable = true;
    for (size_t i = 0; i < waiting.count && is_reachable; i++) {
        if (self->reply_bytes > ROUND_REPLY_BYTES_MAX)
            break;
        call_input *input = &waiting.tasks[i]->job->input;
        input->ticket = tickets[i];
        is_reachable = run_chain(self, waiting.tasks[i], wall_ms, next);
        input->ticket = NULL;
    }
    if (!ran_all)
        next->deferred.count = 0;
    self->work_us += settings->step_us(settings->context) - started_us;
    return is_reachable;
}

// A full store runs no script, so neither the version nor the ledger was checked. The request may
// be a retry, which needs no room, so it is run again on what plain reads give.
static void settle_full(engine *self, task *each) {
    bool is_fresh = each->is_record_fresh && (!each->job->book || each->is_book_fresh);
    if (is_fresh && each->writes && each->commit.unless_in_ledger.size == 0) {
        job_refuse(each->job, CODE_UNAVAILABLE, "The store is full");
        return;
    }
    if (!is_fresh)
        forget_record(self, each);
    each->job->reads_ledger = true;
    reopen(each);
}

// Records whose messages all make each other send would wait for each other for ever.
static void settle_crowded(task *each) {
    worker_job *job = each->job;
    const record_message *message = job->input.message;
    job->is_crowded = message && job->arrived_ms - message->time_ms >= LIMIT_CROWDED_WAIT_MS;
    if (job->is_crowded)
        reopen(each);
    else
        job_refuse(job, CODE_BUSY, JOB_CROWDED_MESSAGE);
}

// A retry has only its reply, so nothing counts twice.
static void count_committed(stats *counts, const worker_job *job) {
    const call_input *input = &job->input;
    if (!counts || input->is_test || !job->result.has_changes)
        return;
    // The journal gets its first entry only once, which spares storing when a player came.
    bool is_new = job->is_newcomer && (input->is_from_player || job->result.has_own_lines);
    if ((input->is_from_player || is_new) && !(job->flags & JOB_MIGRATION))
        stats_count_player(counts, input->now_ms, input->player, is_new);
    if (job->result.flows)
        stats_count_flows(counts, input->now_ms, job->result.flows);
}

static void settle_done(engine *self, task *each) {
    commit_item *item = &each->commit;
    worker_job *job = each->job;
    job->budget.growth = item->growth + (job->book ? job->book->commit.growth : 0);
    if (item->is_deletion || (item->record.size > 0 && !item->is_sequel))
        cache_put(self->jobs.cache, item->player,
                  item->is_deletion ? um_text_of("") : item->record);
    if (job->book && job->book->commit.record.size > 0)
        cache_put(self->jobs.cache, job->book->id, job->book->commit.record);
    bodies_remember(self->jobs.cache, item->player, item->documents);
    count_committed(self->settings.host->stats, job);
    job->sent = item->effects;
    job->sent_count = item->effect_count;
    for (size_t i = 0; i < item->effect_count; i++) {
        item->effects[i].deadline_ms = item->committed_ms + LIMIT_DEADLINE_MS;
        item->effects[i].growth = &job->budget.growth;
    }
    for (size_t i = 0; i < item->timer_edit_count; i++) {
        int64_t due_ms = item->timer_edits[i].due_ms;
        if (due_ms != 0 && (job->next_timer_ms == 0 || due_ms < job->next_timer_ms))
            job->next_timer_ms = due_ms;
    }
}

// Of the task's two items, that of the one which has failed by itself, if either has.
static commit_outcome outcome_of(const task *each) {
    commit_outcome own = each->commit.outcome;
    return each->job->book && own == COMMIT_AGAIN ? each->job->book->commit.outcome : own;
}

static void settle(engine *self, task *each) {
    worker_job *job = each->job;
    if (each->commit.outcome == COMMIT_STALE)
        take_fresh_record(self, each, each->commit.stored);
    if (job->book && job->book->commit.outcome == COMMIT_STALE)
        take_fresh_book(self, each, job->book->commit.stored);
    switch (outcome_of(each)) {
    case COMMIT_DONE:
        settle_done(self, each);
        break;
    case COMMIT_STALE:
        self->report.conflicts++;
        reopen(each);
        break;
    case COMMIT_AGAIN:
        reopen(each);
        break;
    case COMMIT_IN_LEDGER:
        job->reads_ledger = true;
        reopen(each);
        break;
    case COMMIT_MARKED:
        job->result = (call_result){0};
        break;
    case COMMIT_LATE:
        job_refuse(job, CODE_TIMEOUT, "The request's deadline has passed");
        break;
    case COMMIT_FULL:
        settle_full(self, each);
        break;
    case COMMIT_DAMAGED:
        log_error("cannot add to %s's receipts or documents: the key holds something else",
                  player_id_format(each->commit.player).string);
        job_refuse(job, CODE_UNAVAILABLE, JOB_DAMAGED_MESSAGE);
        break;
    case COMMIT_PAUSED:
        job_refuse(job, CODE_BUSY, "Deliveries are paused for a backup or a restore");
        break;
    case COMMIT_CROWDED:
        settle_crowded(each);
        break;
    case COMMIT_CLAIMED:
        job_refuse(job, CODE_REQUEST_ID_REUSED,
                   "This requestId was already used for another player or record");
        break;
    case COMMIT_CONTESTED:
        job_refuse(job, CODE_BUSY, "Another call with this requestId is under way");
        break;
    case COMMIT_CUT_OFF:
        job_refuse(job, CODE_UNAVAILABLE, CALL_CUT_OFF_MESSAGE);
        break;
    case COMMIT_UNSURE:
        job->outcome = OUTCOME_UNSURE;
        break;
    case COMMIT_NOT_DONE:
        job->outcome = OUTCOME_RETURNED;
        break;
    }
}

// False if the store failed.
static bool serve_round(engine *self, const task_list *round) {
    follow_up next = {new_list(self, round->count), new_list(self, round->count),
                      new_list(self, round->count)};
    bool is_reachable = find_records(self, round) && run_round(self, round, &next);
    if (is_reachable && next.lacking.count > 0)
        is_reachable = resume_lacking(self, &next);
    while (is_reachable && next.deferred.count > 0)
        is_reachable = resume_deferred(self, &next);

    task_list committing = next.committing;
    commit_item **items =
        um_arena_alloc(self->jobs.memory, 2 * committing.count, sizeof(commit_item *));
    size_t count = 0;
    for (size_t i = 0; i < committing.count; i++) {
        items[count++] = &committing.tasks[i]->commit;
        if (committing.tasks[i]->job->book)
            items[count++] = &committing.tasks[i]->job->book->commit;
    }
    player_store *players = self->settings.players;
    if (is_reachable && count > 0)
        is_reachable = players->commit(players, self->jobs.memory, items, count);
    for (size_t i = 0; i < committing.count; i++)
        settle(self, committing.tasks[i]);
    return is_reachable;
}

// Twice what a round has time for: a job sent back costs less than a round trip wasted.
static size_t estimate_credit(const engine *self) {
    int64_t credit = (int64_t)self->run_count * 2 * ROUND_WORK_US / (self->work_us + 1);
    return credit < 1 ? 1 : credit > LIMIT_BATCH_JOBS ? LIMIT_BATCH_JOBS : (size_t)credit;
}

engine_report engine_serve(engine *self, const job_batch *batches, size_t batch_count) {
    self->report = (engine_report){0};
    self->work_us = 0;
    self->run_count = self->reply_bytes = 0;
    um_buffer_clear(&self->effects);

    task_list all = order_tasks(self, batches, batch_count);
    refuse_cut_off(self, &all);
    for (int i = 0; i < ROUNDS_MAX && !self->report.store_failed; i++) {
        task_list round = choose_round(self, &all);
        if (round.count == 0)
            break;
        self->report.store_failed = !serve_round(self, &round);
    }
    for (size_t i = 0; i < all.count; i++) {
        const worker_job *job = all.tasks[i]->job;
        self->report.served += job->outcome != OUTCOME_RETURNED;
        for (size_t k = 0; k < job->sent_count; k++) {
            if (outbox_entry_mark_bucket(job->sent[k].bytes) == OUTBOX_NO_MARK)
                um_buffer_append(&self->effects, &job->sent[k], sizeof *job->sent);
        }
    }
    self->report.credit = estimate_credit(self);
    self->report.handler_us = self->work_us;
    self->report.effects = (const outbox_entry *)(const void *)self->effects.data;
    self->report.effect_count = self->effects.size / sizeof(outbox_entry);
    return self->report;
}
