// How `umpire scale` and `umpire clock` reach a running `umpire up` or `umpire dev`: one request
// and one answer on a local socket.
#ifndef UMPIRE_UP_CONTROL_H
#define UMPIRE_UP_CONTROL_H

#include "umpire/options.h"

// The first word of a request from `umpire clock`. No operand of `umpire scale` starts with dashes.
#define CONTROL_CLOCK "--clock"

// A cluster is known by its ZeroMQ port, and by its data folder if it has one.
enum { CONTROL_NAMES = 2 };

typedef struct {
    int listeners[CONTROL_NAMES];
    size_t count;
} control_port;

// `folder` may be NULL. A name that cannot be had costs a warning, since the cluster can serve.
void control_open(control_port *self, int zmq_port, const char *folder);
void control_close(control_port *self);
// Returns the exit status for whoever asked, and in `why` what to tell them.
typedef int control_handler(void *context, const um_option_list *words, um_problem *why);
// The words point into the request.
um_option_list control_words_of(um_text request);
// Answers a request on each socket that has one waiting.
void control_serve(const control_port *self, control_handler *handle, void *context);

#endif
