#include "shutdown.h"

#include "base/log.h"

// With a notice of 3 s, all of it fits the 10 s that Compose allows.
enum { DRAIN_MS = 3000, DELIVER_MS = 500, CLOSE_MS = 500 };

void shutdown_begin(shutdown_state *self, gateway *core, int64_t notice_ms) {
    gateway_read_clock(core);
    if (self->step == SHUTDOWN_NOTICE)
        self->until_ms = core->now.steady_ms;
    if (self->step != SHUTDOWN_NOT_BEGUN)
        return;
    if (notice_ms > 0)
        log_info("no longer ready, and stopping in %d ms", (int)notice_ms);
    core->is_leaving = true;
    *self = (shutdown_state){SHUTDOWN_NOTICE, core->now.steady_ms + notice_ms};
}

static bool is_done(shutdown_step step, const gateway *core, const web_port *web) {
    switch (step) {
    case SHUTDOWN_FINISHING:
        return dispatch_is_idle(&core->dispatch) && !peers_is_broadcasting(&core->peer_table) &&
               core->pushes.topics.count == 0;
    case SHUTDOWN_DELIVERING:
        return !web_has_unfetched(web);
    case SHUTDOWN_CLOSING:
        return !web_has_connections(web);
    default:
        return false;
    }
}

int64_t shutdown_work(shutdown_state *self, gateway *core, web_port *web) {
    static const int64_t step_ms[SHUTDOWN_OVER + 1] = {[SHUTDOWN_FINISHING] = DRAIN_MS,
                                                       [SHUTDOWN_DELIVERING] = DELIVER_MS,
                                                       [SHUTDOWN_CLOSING] = CLOSE_MS};
    if (self->step == SHUTDOWN_NOT_BEGUN)
        return INT64_MAX;
    int64_t now_ms = core->now.steady_ms;
    while (self->step != SHUTDOWN_OVER &&
           (now_ms >= self->until_ms || is_done(self->step, core, web))) {
        self->step++;
        self->until_ms = now_ms + step_ms[self->step];
        core->is_stopping = true;
        // Now, since the remaining steps may all be due before the core next works.
        reply_send_held(core);
        if (self->step == SHUTDOWN_CLOSING)
            web_dismiss(web);
    }
    return self->until_ms - now_ms;
}
