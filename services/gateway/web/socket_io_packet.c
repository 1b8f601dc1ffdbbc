#include "socket_io_packet.h"

#include <string.h>

enum { NUMBER_DIGITS_MAX = 16, NAMESPACE_BYTES_MAX = 256 };

// Returns how many digits it took.
static size_t take_number(um_text *rest, uint64_t *number) {
    size_t digits = 0;
    for (*number = 0; digits < rest->size && digits < NUMBER_DIGITS_MAX; digits++) {
        char c = rest->data[digits];
        if (c < '0' || c > '9')
            break;
        *number = *number * 10 + (uint64_t)(c - '0');
    }
    *rest = (um_text){rest->data + digits, rest->size - digits};
    return digits;
}

static bool take_byte(um_text *rest, char wanted) {
    if (rest->size == 0 || rest->data[0] != wanted)
        return false;
    *rest = (um_text){rest->data + 1, rest->size - 1};
    return true;
}

static um_text take_namespace(um_text *rest) {
    if (rest->size == 0 || rest->data[0] != '/')
        return um_text_of("");
    const char *comma = memchr(rest->data, ',', rest->size);
    um_text space = {rest->data, comma ? (size_t)(comma - rest->data) : rest->size};
    *rest = (um_text){rest->data + space.size, rest->size - space.size};
    take_byte(rest, ',');
    return space.size == 1 ? um_text_of("") : space;
}

// A refusal repeats the namespace, so it must be safe to put in a packet.
static bool is_printable(um_text text) {
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < ' ' || text.data[i] > '~')
            return false;
    }
    return true;
}

bool socket_io_packet_parse(um_text text, socket_io_packet *packet) {
    if (text.size == 0 || text.data[0] < '0' || text.data[0] > '0' + SOCKET_IO_BINARY_ACK)
        return false;
    *packet = (socket_io_packet){.type = (socket_io_type)(text.data[0] - '0')};
    um_text rest = {text.data + 1, text.size - 1};
    uint64_t attachments;
    if (packet->type >= SOCKET_IO_BINARY_EVENT &&
        (take_number(&rest, &attachments) == 0 || !take_byte(&rest, '-')))
        return false;
    packet->space = take_namespace(&rest);
    packet->has_ack = take_number(&rest, &packet->ack) > 0;
    packet->json = rest;
    return packet->space.size <= NAMESPACE_BYTES_MAX && is_printable(packet->space);
}
