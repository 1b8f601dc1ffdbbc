// Running the subcommands of `umpire` that work on the Redis of cluster_start.
#ifndef SUPPORT_OPERATOR_H
#define SUPPORT_OPERATOR_H

#include "support/cluster.h"

subprocess *operator_run(cluster *owner, const char *const *words);
// It must succeed. Returns its stdout.
um_text operator_must(cluster *owner, const char *const *words);
// It must fail, and give this reason.
void operator_cannot(cluster *owner, const char *const *words, const char *reason);

#endif
