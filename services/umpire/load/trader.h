// One player of the trade scenario, without any I/O. It logs in, starts a defence run on the bench
// pack, and then buys a tower and sells it again for as long as it is asked to.
#ifndef UMPIRE_LOAD_TRADER_H
#define UMPIRE_LOAD_TRADER_H

#include "client/client.h"

typedef enum { TRADER_LOGS_IN, TRADER_STARTS, TRADER_BUYS, TRADER_SELLS } trader_step;

// Zeroed, it is about to log in.
typedef struct {
    trader_step step;
    char *token;
    size_t token_size;
    int64_t tower_id;
    unsigned purchases;
} trader;

void trader_fini(trader *self);
// The same request until the trader is advanced. Its payload lives in `scratch`.
client_request trader_request(const trader *self, um_writer *scratch);
// Takes in the success that answered the request.
void trader_advance(trader *self, const um_value *reply);
bool trader_is_set_up(const trader *self);

#endif
