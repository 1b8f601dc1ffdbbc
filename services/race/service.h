// The car race's handler. Like a worker of your own, it sees only Umpire's public headers.
#ifndef RACE_SERVICE_H
#define RACE_SERVICE_H

#include <umpire/umpire.h>

extern const um_service race_service;

// --- The cars' names, which come as a list with commas between them.

enum {
    // With these, the reply to the longest race still fits in a receipt.
    RACE_CARS_MAX = 16,
    RACE_NAME_BYTES_MAX = 128,
    // As a reader counts them: a syllable, an accented letter or a flag is one, however it is
    // encoded.
    RACE_NAME_CHARACTERS_MAX = 5,
    RACE_LIST_BYTES_MAX = 4096,
};

typedef struct {
    size_t count;
    um_text names[RACE_CARS_MAX]; // parts of the list, without the spaces around them
} race_names;

// Refuses the request, with the reason, unless every name is sound and none is repeated.
um_status race_names_read(um_call *call, um_text list, race_names *out) UM_MUST_USE;

#endif
