// The account service: registering, signing in and out, and keeping sessions alive.
#ifndef ACCOUNT_SERVICE_H
#define ACCOUNT_SERVICE_H

#include "umpire/umpire.h"

// The handlers, with every setting at its default.
const um_service *account_service(void);
// Serves until SIGINT or SIGTERM, and returns the exit status.
int account_main(int argc, char **argv);

#endif
