// The real gateway core, with the bank's two workers behind it.
#ifndef FUZZ_STAGE_H
#define FUZZ_STAGE_H

#include "support/fake_gateway.h"
#include "support/fake_store.h"

typedef struct {
    fake_clock clock;
    fake_store players;
    fake_gateway *gateway;
    fake_worker *bank, *assessor;
    fake_link *bank_link, *assessor_link;
} fuzz_stage;

// It must not move afterwards.
void stage_init(fuzz_stage *self);
void stage_fini(fuzz_stage *self);
// Moves the clock in one jump, through which the workers stay alive.
void stage_wait(fuzz_stage *self, int64_t ms);
// Waits until every request so far must have been answered.
void stage_settle(fuzz_stage *self);

#endif
