// Looking at the wallet, buying and using up items. Prices are the current pack's.
#ifndef WALLET_SHOP_H
#define WALLET_SHOP_H

#include "umpire/umpire.h"

enum { SHOP_QUANTITY_MAX = 1000 * 1000 };

um_status shop_get_wallet(um_call *call);
um_status shop_list(um_call *call);
um_status shop_buy(um_call *call);
um_status shop_use_item(um_call *call);

#endif
