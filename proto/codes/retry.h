// Tells the codes that invite a retry from the final ones.
#ifndef PROTO_CODES_RETRY_H
#define PROTO_CODES_RETRY_H

#include "proto/codes/core.h"
#include "umpire/value.h"

// Whether the code means "send it again with the same requestId".
static inline bool code_is_retryable(um_text code) {
    return um_text_equal(code, um_text_of(CODE_BUSY)) ||
           um_text_equal(code, um_text_of(CODE_RATE_LIMITED)) ||
           um_text_equal(code, um_text_of(CODE_TIMEOUT)) ||
           um_text_equal(code, um_text_of(CODE_UNAVAILABLE));
}

#endif
