#ifndef RULES_H
#define RULES_H

#include <umpire/umpire.h>

extern const um_service rules;

#endif
