// Turns everyday JSON into msgpack in one pass, with no tree in between, which is several times
// cheaper than jansson. It declines whatever is rare or wrong, and jansson then has the last word.
#ifndef CODEC_JSON_QUICK_H
#define CODEC_JSON_QUICK_H

#include "codec/writer.h"

// Adds the value, or returns false and leaves the writer as it was.
bool json_quick_convert(um_text json, um_writer *out, const char *key);

#endif
