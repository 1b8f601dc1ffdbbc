// A handler is a pure function of its call: no I/O, no clock and no globals, since it may be run
// again. What it writes is committed as a whole, or not at all.
#include "rules.h"

enum { COUNTER_FORMAT = 1 };

static um_status count(um_call *call) {
    int64_t total = um_int(um_get(um_read(call, "__NAME__").value, "total"), 0);
    total += um_int(um_arg(call, "by"), 1);
    um_put_int(um_write(call, "__NAME__", COUNTER_FORMAT, NULL), "total", total);
    um_put_int(um_reply(call), "total", total);
    return UM_OK;
}

// Ids from 1000 up are yours, and each belongs to one service.
static const um_handler handlers[] = {
    {
        .id = 1000,
        .name = "count",
        .fields = UM_FIELDS({.name = "by", .type = UM_FIELD_INT, .min = 1, .max = 100}),
        .documents = UM_DOCUMENTS("__NAME__"),
        .run = count,
    },
    {0},
};

const um_service rules = {.name = "__NAME__", .handlers = handlers};
