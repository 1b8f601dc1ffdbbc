#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include "umpire/value.h"

// The bytes in the character that `text` starts with, or 0 if that is not well-formed UTF-8.
size_t utf8_character_size(um_text text);
bool utf8_is_valid(um_text text);
// Replaces each ill-formed byte with '?', as where a message was cut in mid-character.
void utf8_mend(char *string);

#endif
