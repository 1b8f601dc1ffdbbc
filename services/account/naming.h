// setName: the name that leaderboards show for a guest or an account.
#ifndef ACCOUNT_NAMING_H
#define ACCOUNT_NAMING_H

#include "umpire/umpire.h"

um_status naming_set(um_call *call);

#endif
