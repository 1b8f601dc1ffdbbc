// Tiled's JSON maps, finite or in chunks.
#ifndef CONTENT_MAPS_TILED_H
#define CONTENT_MAPS_TILED_H

#include "content/maps_job.h"

maps_format maps_tiled_text;
bool maps_tiled_read(const maps_job *job, const um_value *map, grid *out, problem *why) UM_MUST_USE;

#endif
