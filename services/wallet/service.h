// The wallet worker: balances and inventory, the shop, and cloud saves.
#ifndef WALLET_SERVICE_H
#define WALLET_SERVICE_H

#include "umpire/umpire.h"

extern const um_service wallet_service;

#endif
