#include "trader.h"

#include "base/memory.h"
#include "codec/writer.h"
#include "proto/handlers.h"

#include <stdlib.h>

// What the bench pack promises: this tower sells for what it costs, and may stand on these cells.
enum { BENCH_TOWER_TYPE = 1, BENCH_COLUMNS = 16, BENCH_ROWS = 4 };

void trader_fini(trader *self) {
    free(self->token);
    *self = (trader){0};
}

client_request trader_request(const trader *self, um_writer *scratch) {
    client_request request = {.token = {self->token, self->token_size}};
    writer_clear(scratch);
    um_open_map(scratch, NULL);
    switch (self->step) {
    case TRADER_LOGS_IN:
        request.handler_id = HANDLER_GUEST_LOGIN;
        break;
    case TRADER_STARTS:
        request.handler_id = HANDLER_GAME_START;
        um_put_string(scratch, "game", "defense");
        break;
    case TRADER_BUYS:
        request.handler_id = HANDLER_PURCHASE_TOWER;
        um_put_int(scratch, "type", BENCH_TOWER_TYPE);
        um_put_int(scratch, "x", self->purchases % BENCH_COLUMNS);
        um_put_int(scratch, "y", self->purchases / BENCH_COLUMNS % BENCH_ROWS);
        break;
    case TRADER_SELLS:
        request.handler_id = HANDLER_SELL_TOWER;
        um_put_int(scratch, "towerId", self->tower_id);
        break;
    }
    request.payload = writer_finish(scratch);
    return request;
}

void trader_advance(trader *self, const um_value *reply) {
    if (self->step == TRADER_LOGS_IN) {
        um_text token = um_string(um_get(reply, "token"));
        self->token = memory_copy(token.data, token.size);
        self->token_size = token.size;
        self->step = TRADER_STARTS;
    } else if (self->step == TRADER_BUYS) {
        self->tower_id = um_int(um_get(reply, "towerId"), 0);
        self->purchases++;
        self->step = TRADER_SELLS;
    } else {
        self->step = TRADER_BUYS;
    }
}

bool trader_is_set_up(const trader *self) {
    return self->step >= TRADER_BUYS;
}
