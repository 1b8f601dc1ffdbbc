// What a client reads on one connection, checked against what the server's owner was asked.
#ifndef FUZZ_ANSWERS_H
#define FUZZ_ANSWERS_H

#include "fuzz/common/fuzz.h"

// What the clients of one visit have learnt.
typedef struct {
    fuzz_run *run;
    um_text session_id, cookie;
    um_buffer record; // of all that was served and answered
} fuzz_browser;

typedef struct {
    bool is_head, is_call, is_socket_io, must_be_refused;
} served_request;

typedef struct {
    fuzz_browser *browser;
    um_buffer served;   // served_request, until it has been answered
    um_buffer received; // until it is a whole response or frame
    bool is_socket, is_socket_io, is_over;
    size_t refusal_bytes_left; // of the last response's body, for a slow reader
    size_t replies;            // on /ws
} answers;

// Checks and takes all that is whole in `received`.
void answers_read(answers *self);
bool answers_awaits_call(const answers *self);
// Whether only a part of the server's own refusal has come.
bool answers_is_in_refusal(const answers *self);

#endif
