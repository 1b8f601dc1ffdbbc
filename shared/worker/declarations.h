// Checks a service's table of handlers before it serves, so that a mistake in it stops the worker
// and is not left for a player to find.
#ifndef WORKER_DECLARATIONS_H
#define WORKER_DECLARATIONS_H

#include "base/problem.h"

bool declarations_check(const um_service *service, problem *why) UM_MUST_USE;

#endif
