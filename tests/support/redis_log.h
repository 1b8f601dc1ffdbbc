// Redis's append-only log, for tests that damage it.
#ifndef SUPPORT_REDIS_LOG_H
#define SUPPORT_REDIS_LOG_H

#include "support/cluster.h"

// The key that a torn write would have set. It must never come to exist.
#define REDIS_LOG_TORN_KEY "torn-write"

typedef enum { TEAR_IN_COMMAND, TEAR_IN_TRANSACTION } redis_log_tear;

// The file being appended to, by the Redis whose `dir` is `folder`.
const char *redis_log_path(cluster *owner, const char *folder);
// The start of a write, as a crash in the middle of it leaves it. `choice` is any number, and picks
// where it is cut. A transaction is cut after at least one whole command.
um_text redis_log_torn_write(redis_log_tear tear, uint64_t choice);
// Adds that to the log. Cutting what is there instead would destroy acknowledged changes, which no
// crash does. Redis must be frozen or dead.
void redis_log_tear_end(cluster *owner, const char *folder, redis_log_tear tear, uint64_t choice);

#endif
