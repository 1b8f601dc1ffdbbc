// For a struct that is allocated with room behind it for the texts that it points to.
#ifndef GATEWAY_TRAILING_TEXT_H
#define GATEWAY_TRAILING_TEXT_H

#include "umpire/value.h"

#include <string.h>

// Copies the text into the room, and moves the room on past it.
static inline um_text trailing_text_keep(char **room, um_text text) {
    um_text kept = {*room, text.size};
    if (text.size > 0)
        memcpy(*room, text.data, text.size);
    *room += text.size;
    return kept;
}

#endif
