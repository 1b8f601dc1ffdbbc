// The inside of a call, for the files that implement the public header.
#ifndef WORKER_CALL_STATE_H
#define WORKER_CALL_STATE_H

#include "store/wallet.h"
#include "worker/call.h"

enum { CALL_RANDOM_BLOCK_BYTES = 64 };

typedef struct {
    record_document document;
    um_writer body;
} call_write;

struct um_call {
    const call_host *host;
    const call_input *input;
    call_result *result;
    bool has_stopped;
    player_uuid uuid;

    um_writer reply, journal, push_data, question, replay;
    call_score *replayed_score; // the one whose replay is being written
    call_write writes[LIMIT_PLAYER_DOCUMENTS];
    size_t write_count;
    const um_value **decoded; // the stored documents, each once it has been read
    wallet wallet;
    bool has_read_wallet, has_changed_wallet;

    struct {
        uint8_t key[CALL_SECRET_BYTES];
        uint8_t block[CALL_RANDOM_BLOCK_BYTES];
        uint64_t bytes_drawn;
    } random;
};

// Records why the call cannot go on. False if it had stopped already: the first reason stands.
bool call_stop(um_call *self, call_outcome outcome);
// Refuses the request for a fault in the handler itself, and logs it.
void call_fault(um_call *self, const char *format, ...) UM_PRINTF(2, 3);
// Clears the writer and opens a map in it.
um_writer *call_open(um_writer *writer);
// Finishes the writer, and copies its bytes to the arena.
um_text call_keep(um_call *self, um_writer *writer);
const char *call_keep_string(um_call *self, const char *string);

// As um_write and um_journal, for the runtime itself, which may use the wallet's names.
um_writer *call_write_document(um_call *self, const char *name, uint32_t format);
void call_journal(um_call *self, const char *currency, int64_t change, int64_t balance,
                  const char *reason, int64_t subject);

// Puts what the handler wrote into the result.
void call_collect_wallet(um_call *self);
void call_collect_documents(um_call *self);
void call_collect_push(um_call *self);
void call_collect_replay(um_call *self);

#endif
