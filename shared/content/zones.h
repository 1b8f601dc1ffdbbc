// Copies a time zone's offsets from the system's zone data into a pack.
#ifndef CONTENT_ZONES_H
#define CONTENT_ZONES_H

#include "umpire/value.h"

enum { ZONE_NAME_BYTES_MAX = 64 };

// Whether the system has data for a name such as "Europe/Paris".
bool zone_exists(um_text name);
// Adds [from, offset, from, offset, ...], in seconds, for the years 2020 to 2099. The zone must
// exist. It sets TZ meanwhile, so no other thread may be reading the environment.
void zone_put_offsets(um_writer *out, um_text name);

#endif
