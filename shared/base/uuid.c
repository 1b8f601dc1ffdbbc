#include "base/uuid.h"

#include <sodium.h>
#include <string.h>

player_id player_id_from_random(const uint8_t random[16]) {
    player_id id;
    memcpy(id.bytes, random, sizeof id.bytes);
    id.bytes[6] = (id.bytes[6] & 0x0f) | 0x40;
    id.bytes[8] = (id.bytes[8] & 0x3f) | 0x80;
    return id;
}

player_id player_id_new(void) {
    uint8_t random[16];
    randombytes_buf(random, sizeof random);
    return player_id_from_random(random);
}

player_uuid player_id_format(player_id id) {
    static const char digits[] = "0123456789abcdef";
    static const uint8_t places[] = {0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34};
    player_uuid uuid = {"00000000-0000-0000-0000-000000000000"};
    for (size_t i = 0; i < sizeof id.bytes; i++) {
        uuid.string[places[i]] = digits[id.bytes[i] >> 4];
        uuid.string[places[i] + 1] = digits[id.bytes[i] & 0x0f];
    }
    return uuid;
}

bool player_id_parse(um_text uuid, player_id *id) {
    size_t size = 0;
    // libsodium would skip a dash between any two bytes.
    return uuid.size == sizeof(player_uuid) - 1 && uuid.data[8] == '-' && uuid.data[13] == '-' &&
           uuid.data[18] == '-' && uuid.data[23] == '-' &&
           sodium_hex2bin(id->bytes, sizeof id->bytes, uuid.data, uuid.size, "-", &size, NULL) ==
               0 &&
           size == sizeof id->bytes;
}

bool player_id_read(um_text bytes, player_id *id) {
    if (bytes.size != sizeof id->bytes)
        return false;
    memcpy(id->bytes, bytes.data, bytes.size);
    return true;
}
