// The "pace" section of the runner's settings: how closely a verified run must follow real time.
#ifndef CONTENT_PACE_H
#define CONTENT_PACE_H

#include "content/table.h"

// Adds `pace` to the open map, in the form that game/pace.h reads.
bool pace_compile(const content_row *runner_settings, um_writer *out, buffer *warnings,
                  problem *why) UM_MUST_USE;

#endif
