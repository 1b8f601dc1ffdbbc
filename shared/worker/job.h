// Running one job: from its record to its outcome, and what must be committed or checked before
// that outcome may leave. Every promise about retries is kept here.
#ifndef WORKER_JOB_H
#define WORKER_JOB_H

#include "proto/wire.h"
#include "store/players.h"
#include "store/watermarks.h"
#include "worker/bodies.h"
#include "worker/call.h"

#define JOB_DAMAGED_MESSAGE "The player's stored data cannot be read"
#define JOB_CROWDED_MESSAGE "Too many of the record's messages have yet to be delivered"
#define JOB_NO_PLAYER_MESSAGE "There is no such player, or they have stored nothing yet"

// The receipts and fences of one caller of a record that is not their own, so that callers neither
// see nor push out each other's. It is committed together with that record.
typedef struct {
    player_id id;
    um_text stored; // as last seen
    commit_item commit;
} job_book;

typedef struct {
    call_input input;        // with no handler, if the service has none with this id
    const um_handler *named; // by the gateway, which for a delivery may be another
    int64_t sequence;
    unsigned flags;
    int64_t arrived_ms, deadline_ms;
    request_origin origin;
    int64_t request_sequence; // its own, or for a question its asker's
    bool needs_record;        // that of the input's target
    job_book *book;           // NULL if its receipt, if any, is in that record
    um_text entry;            // that it delivers
    job_bodies bodies;
    bool reads_ledger; // a commit has found it there, or could not look
    bool is_newcomer;  // its record is a player's, whose journal has never had an entry
    bool is_crowded;   // a commit has found that its record may send no more

    wire_outcome outcome; // OUTCOME_RETURNED until the job is settled
    call_result result;
    call_budget budget;
    outbox_entry *sent; // once they are committed
    size_t sent_count;
    int64_t next_timer_ms; // likewise
} worker_job;

// NULL if there is none.
const um_handler *job_find_handler(const um_service *service, int64_t id);
// Drops whatever the job had come to, and refuses it. The strings must outlive it.
void job_refuse(worker_job *self, const char *code, const char *message);

typedef struct {
    um_arena *memory;
    um_call *call;
    player_store *players;
    record_cache *cache;
    uint64_t last_stamp; // starts at random, so that stamps are unique across workers
    um_writer scratch;
} job_context;

typedef enum {
    JOB_IS_FINAL,       // the outcome stands as it is
    JOB_IS_PROVISIONAL, // it stands if the commit item, and its book's, go through
    JOB_IS_UNREACHABLE, // the store failed, and the job has no outcome
    JOB_IS_DEFERRED,    // to be run again once the executor has had the result's ticket
    JOB_LACKS_BODIES,   // to be run again once its large documents have been read
} job_step;

// `stored` is the record as last seen, if the job needs one. The job's texts and the item's live in
// the arena.
job_step job_run(job_context *context, worker_job *job, um_text stored, commit_item *item);
// Only the handler's part of that. False if the store failed.
bool job_run_handler(job_context *context, worker_job *job) UM_MUST_USE;
// For a job that has nothing to commit.
job_step job_final_unless_deferred(const worker_job *job);

#endif
