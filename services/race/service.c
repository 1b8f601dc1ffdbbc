// A whole race in one request. It keeps no document, and is a UM_CHANGE only for the receipt: a
// retry gets the same race, and not a second one.
#include "service.h"

#include "names.h"

enum {
    RACE_ROUNDS_MAX = 99,
    // A client that sends INT32_MAX has nearly always overflowed, or means "no limit".
    RACE_FUEL_MAX = INT32_MAX - 1,
    DRAW_BOUND = 10,
    DRAW_TO_MOVE = 4,
};

typedef struct {
    int64_t distance, fuel;
} car;

static const char *drive(um_call *call, car *self) {
    if (self->fuel == 0)
        return "NO_GAS";
    self->fuel--;
    if (um_random(call, DRAW_BOUND) < DRAW_TO_MOVE)
        return "IDLE";
    self->distance++;
    return "MOVE";
}

static void run_round(um_call *call, um_writer *reply, car *cars, size_t count) {
    um_open_array(reply, NULL);
    for (size_t i = 0; i < count; i++) {
        const char *outcome = drive(call, &cars[i]);
        um_open_map(reply, NULL);
        um_put_string(reply, "outcome", outcome);
        um_put_int(reply, "distance", cars[i].distance);
        um_put_int(reply, "fuel", cars[i].fuel);
        um_close(reply);
    }
    um_close(reply);
}

static void put_winners(um_writer *reply, const car *cars, const race_names *entrants) {
    int64_t lead = 0;
    for (size_t i = 0; i < entrants->count; i++)
        lead = cars[i].distance > lead ? cars[i].distance : lead;
    um_open_array(reply, "winners");
    for (size_t i = 0; i < entrants->count; i++) {
        if (cars[i].distance == lead)
            um_put_text(reply, NULL, entrants->names[i]);
    }
    um_close(reply);
}

static um_status race(um_call *call) {
    race_names entrants;
    if (race_names_read(call, um_string(um_arg(call, "names")), &entrants) != UM_OK)
        return UM_STOP;
    int64_t rounds = um_int(um_arg(call, "rounds"), 0);
    int64_t fuel = um_int(um_arg(call, "fuel"), rounds);

    um_writer *reply = um_reply(call);
    car cars[RACE_CARS_MAX];
    um_open_array(reply, "names");
    for (size_t i = 0; i < entrants.count; i++) {
        cars[i] = (car){.fuel = fuel};
        um_put_text(reply, NULL, entrants.names[i]);
    }
    um_close(reply);

    um_open_array(reply, "rounds");
    for (int64_t round = 0; round < rounds; round++)
        run_round(call, reply, cars, entrants.count);
    um_close(reply);
    put_winners(reply, cars, &entrants);
    return UM_OK;
}

static const um_field race_fields[] = {
    {.name = "names", .type = UM_FIELD_STRING, .required = true, .max = RACE_LIST_BYTES_MAX},
    {.name = "rounds", .type = UM_FIELD_INT, .required = true, .min = 1, .max = RACE_ROUNDS_MAX},
    {.name = "fuel", .type = UM_FIELD_INT, .min = 1, .max = RACE_FUEL_MAX},
    {0},
};

static const um_handler handlers[] = {
    {.id = 81, .name = "race", .kind = UM_CHANGE, .fields = race_fields, .run = race},
    {0},
};

const um_service race_service = {.name = "race", .handlers = handlers};
