// A game's side of `umpire replay`: the replay comes on stdin, and the verdict goes to stdout.
#include "codec/json.h"

#include <inttypes.h>
#include <stdio.h>

enum { RECOMPUTED = 0, ILLEGAL = 1, UNREADABLE = 2, READ_BYTES = 64 * 1024 };

int um_recompute_main(const char *(*recompute)(const um_value *replay, int64_t *score)) {
    buffer json = {0};
    while (!feof(stdin) && !ferror(stdin))
        json.size += fread(buffer_reserve(&json, READ_BYTES), 1, READ_BYTES, stdin);
    arena *memory = arena_new();
    problem why;
    int64_t score = 0;
    const um_value *replay = json_parse(memory, buffer_text(&json), &why);
    const char *fault = replay ? recompute(replay, &score) : why.text;
    if (fault)
        printf("%s\n", fault);
    else
        printf("%" PRId64 "\n", score);
    int status = !replay ? UNREADABLE : fault ? ILLEGAL : RECOMPUTED;
    arena_destroy(&memory);
    buffer_fini(&json);
    return status;
}
