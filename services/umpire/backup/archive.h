// A backup file: a line that names the format, then frames. A frame is its size (four bytes, high
// first), that much msgpack, and a BLAKE2b of those and of the frame before's. The last is empty.
// So a change, a missing frame and a missing end are all noticed.
#ifndef UMPIRE_BACKUP_ARCHIVE_H
#define UMPIRE_BACKUP_ARCHIVE_H

#include "store/pieces.h"
#include "umpire/base.h"

#include <stdio.h>

enum { ARCHIVE_CHECKSUM_BYTES = 16 };

// What a file holds.
typedef struct {
    int64_t made_ms, players, pieces, bytes;
    int64_t redis_ms; // as made_ms, by Redis's clock; 0 if the file does not say
} archive_summary;

// The file is borrowed, and must be seekable.
typedef struct {
    FILE *file;
    uint8_t checksum[ARCHIVE_CHECKSUM_BYTES];
    archive_summary summary;
} archive;

// Whether the file starts as a backup of any format does.
bool archive_is_backup(FILE *file);

// The file must be empty.
bool archive_begin(archive *self, FILE *file, int64_t redis_ms, um_problem *why) UM_MUST_USE;
bool archive_add(archive *self, const piece *added, um_problem *why) UM_MUST_USE;
// Goes through the pieces so far. The filter returns false to drop one, and may shorten it.
typedef bool archive_filter(void *context, um_arena *memory, piece *each);
bool archive_rewrite(archive *self, archive_filter *filter, void *context,
                     um_problem *why) UM_MUST_USE;
bool archive_end(archive *self, um_problem *why) UM_MUST_USE;

// Reads the file from its start, visiting each piece once its checksum is right. `visit` may be
// NULL.
bool archive_read(FILE *file, pieces_visitor *visit, void *context, archive_summary *summary,
                  um_problem *why) UM_MUST_USE;

#endif
