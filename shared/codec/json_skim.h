// Walks JSON without judging it, to pick a few things out of a text that jansson has refused or is
// not to read. Safe on any bytes, and what it returns points into them.
#ifndef CODEC_JSON_SKIM_H
#define CODEC_JSON_SKIM_H

#include "umpire/umpire.h"

// Takes the next number, as it is written, off the front of `rest`. Empty if there is none.
um_text json_skim_number(um_text *rest);
// The string or number that the first object has under this key, as it is written, or empty.
um_text json_skim_member(um_text json, const char *key);

#endif
