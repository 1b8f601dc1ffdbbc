// The trades of a run with client combat, where the page sends all its towers after each step.
#ifndef TOWER_ECONOMY_COMBAT_H
#define TOWER_ECONOMY_COMBAT_H

#include "umpire/umpire.h"

extern const um_field combat_trade_fields[];

um_status combat_init_towers(um_call *call);
um_status combat_purchase(um_call *call);
um_status combat_upgrade(um_call *call);
um_status combat_sell(um_call *call);

#endif
