// The C side of tests/bench/hosted. counter.js is the same handler.
#include "umpire/umpire.h"

static um_status count(um_call *call) {
    int64_t total = um_int(um_get(um_read(call, "counter").value, "total"), 0) + 1;
    um_put_int(um_write(call, "counter", 1, NULL), "total", total);
    um_put_int(um_reply(call), "total", total);
    return UM_OK;
}

static const um_handler handlers[] = {
    {.id = 1000, .name = "count", .documents = UM_DOCUMENTS("counter"), .run = count},
    {0},
};

int main(int argc, char **argv) {
    return um_worker_main(&(um_service){.name = "counter", .handlers = handlers}, argc, argv);
}
