// The runner's own failure codes. Those it shares with tower defence are in run.h.
#ifndef PROTO_CODES_RUNNER_H
#define PROTO_CODES_RUNNER_H

#define CODE_ITEM_NOT_FOUND "item_not_found"
#define CODE_ITEM_LOCKED "item_locked"
// Final, unlike rate_limited: the pickup is not to be sent again.
#define CODE_ITEM_TOO_FAST "item_too_fast"

#endif
