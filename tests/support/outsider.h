// What a user does in a cluster test's folder, with a shell and their own toolchain.
#ifndef SUPPORT_OUTSIDER_H
#define SUPPORT_OUTSIDER_H

#include "support/cluster.h"

// Runs a script, which must succeed, and returns its stdout. $CFLAGS suit the library as it was
// built, npm is offline, and `umpire` is that of the folder "prefix", or else the build's.
um_text outsider_run(cluster *c, const char *script);
// Skips the test unless the program is on the path.
void outsider_needs(cluster *c, const char *program);
// Until a worker of the service serves at that gateway.
void outsider_await_service(cluster *c, size_t gateway, const char *service);

#endif
