#include "request_id.h"

enum { PREFIX_SIZE = 8, PLAYER_SIZE = 5, NUMBER_SIZE = 8 };

_Static_assert(PREFIX_SIZE + PLAYER_SIZE + NUMBER_SIZE == LOAD_ID_SIZE, "the parts fill an id");
_Static_assert(LOAD_ID_PLAYERS_MAX == 1 << 4 * PLAYER_SIZE, "every player fits its part");

static void write_hex(char *out, size_t size, uint32_t number) {
    for (; size > 0; number >>= 4)
        out[--size] = "0123456789abcdef"[number & 15];
}

load_id load_id_make(uint32_t prefix, size_t player, uint32_t number) {
    load_id id;
    write_hex(id.data, PREFIX_SIZE, prefix);
    write_hex(id.data + PREFIX_SIZE, PLAYER_SIZE, (uint32_t)player);
    write_hex(id.data + PREFIX_SIZE + PLAYER_SIZE, NUMBER_SIZE, number);
    return id;
}

int64_t load_id_player(um_text id) {
    if (id.size != LOAD_ID_SIZE)
        return -1;
    int64_t player = 0;
    for (size_t i = PREFIX_SIZE; i < PREFIX_SIZE + PLAYER_SIZE; i++)
        player = player * 16 + (id.data[i] >= 'a' ? id.data[i] - 'a' + 10 : id.data[i] - '0');
    return player < 0 ? -1 : player;
}
