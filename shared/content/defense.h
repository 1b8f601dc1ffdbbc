// Validates a pack's tower-defence files and normalises them. docs/defense.md describes them.
#ifndef CONTENT_DEFENSE_H
#define CONTENT_DEFENSE_H

#include "base/buffer.h"
#include "base/problem.h"

// Adds the key "defense" to the open map. `folder` holds the defence files, and `maps` is the
// pack's compiled maps by name. On failure, clear the writer.
bool defense_compile(const char *folder, const um_value *maps, um_writer *out, buffer *warnings,
                     problem *why) UM_MUST_USE;

#endif
