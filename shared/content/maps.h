// Compiles a pack's maps: the file maps/NAME.ENDING is the map NAME. game/grid.h reads the result.
#ifndef CONTENT_MAPS_H
#define CONTENT_MAPS_H

#include "base/problem.h"

// A pack that goes past one of these is refused.
enum {
    MAPS_COUNT_MAX = 1024,
    MAPS_NAME_BYTES_MAX = 64,
    MAPS_COMPILED_BYTES_MAX = 32 * 1024 * 1024,
};

// Adds the key "maps" to the open map: {NAME: compiled map}, in order of name. Maps that `folder`
// has no file for come from `default_folder`, which may be NULL. Neither needs a maps folder.
// On failure, clear the writer.
bool maps_compile(const char *folder, const char *default_folder, um_writer *out,
                  problem *why) UM_MUST_USE;
// Whether the pack's maps folder has a file with the ending of a map format.
bool maps_are_in(const char *folder);

#endif
