// For handlers whose work is done elsewhere, a batch at a time.
#include "worker/call_state.h"

const um_handler *call_handler(const um_call *self) {
    return self->input->handler;
}

um_status call_defer(um_call *self, void *ticket) {
    if (call_stop(self, CALL_DEFERRED))
        self->result->ticket = ticket;
    return UM_STOP;
}
