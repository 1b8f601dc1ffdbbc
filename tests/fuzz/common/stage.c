#include "stage.h"

#include "support/bank.h"

void stage_init(fuzz_stage *self) {
    self->clock = FAKE_CLOCK_START;
    fake_store_init(&self->players, &self->clock);
    self->gateway = fake_gateway_new(&self->clock, 1);
    self->bank = fake_worker_new(&bank_service, &self->players.interface, &self->clock, 1);
    self->assessor = fake_worker_new(&assessor_service, &self->players.interface, &self->clock, 2);
    self->bank_link = fake_link_new(self->gateway, self->bank);
    self->assessor_link = fake_link_new(self->gateway, self->assessor);
}

void stage_fini(fuzz_stage *self) {
    fake_gateway_destroy(&self->gateway);
    fake_worker_destroy(&self->bank);
    fake_worker_destroy(&self->assessor);
    fake_store_fini(&self->players);
}

void stage_wait(fuzz_stage *self, int64_t ms) {
    fake_clock_advance(&self->clock, ms);
    fake_link_send(self->bank_link, fake_worker_heartbeat(self->bank));
    fake_link_send(self->assessor_link, fake_worker_heartbeat(self->assessor));
    fake_gateway_run(self->gateway);
}

void stage_settle(fuzz_stage *self) {
    for (int ms = 0; ms < 3 * LIMIT_DEADLINE_MS; ms += LIMIT_SILENCE_MS - 1)
        stage_wait(self, LIMIT_SILENCE_MS - 1);
}
