// The worker behind the operator's console. The gateway has checked the console key.
#ifndef CONSOLE_SERVICE_H
#define CONSOLE_SERVICE_H

#include "umpire/umpire.h"

extern const um_service console_service;

#endif
