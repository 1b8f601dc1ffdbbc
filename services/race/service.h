// The car race's handler. Like a worker of your own, it sees only Umpire's public headers.
#ifndef RACE_SERVICE_H
#define RACE_SERVICE_H

#include <umpire/umpire.h>

extern const um_service race_service;

#endif
