// What a record still knows of the receipts that it forgets, so that a late copy of a request is
// never taken for a new one.
//
// Each source of requests has a watermark: the latest time among its receipts that may be gone. A
// source is a gateway, whose times are when it read its requests, or a client's line, whose times
// are the stamps in its requestIds. A source that is dropped leaves its watermark to all of its
// kind.
#ifndef STORE_WATERMARKS_H
#define STORE_WATERMARKS_H

#include "umpire/base.h"

enum {
    // Watermarks move on after this many receipts. They pass a receipt once one to two such blocks
    // have followed it, which is before it is forgotten.
    WATERMARKS_BLOCK = 28,
    // Past this many, the oldest shares a watermark with those that have gone quiet.
    WATERMARKS_SOURCES_MAX = 64,
};

// Where a request comes from. The gateway's times are by Redis's clock.
typedef struct {
    int64_t gateway;
    int64_t read_ms;
    int64_t earliest_ms; // it may have lain unread since then
    uint64_t line;
    int64_t stamp_us; // 0 if its requestId has none
} request_origin;

// For a request with a requestId and no receipt: whether it may have had one.
bool watermarks_cover(um_text watermarks, const request_origin *request);
// Whether a request that might have been a copy of this one has left a receipt, gone or not.
bool watermarks_are_ahead_of(um_text watermarks, const request_origin *request);
// The watermarks after the request's receipt, which is the record's `receipt_count`th of any kind.
um_text watermarks_add(um_text watermarks, um_arena *memory, const request_origin *request,
                       int64_t receipt_count);

#endif
