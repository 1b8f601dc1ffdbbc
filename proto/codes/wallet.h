// The failure codes of the wallet, the shop and cloud saves. All are final.
#ifndef PROTO_CODES_WALLET_H
#define PROTO_CODES_WALLET_H

#define CODE_INSUFFICIENT_FUNDS "insufficient_funds"
#define CODE_INSUFFICIENT_ITEMS "insufficient_items"
#define CODE_WALLET_FULL "wallet_full"
#define CODE_OFFER_NOT_FOUND "offer_not_found"
#define CODE_PRICE_CHANGED "price_changed"
#define CODE_ITEM_LIMIT "item_limit"
#define CODE_ITEM_NOT_USABLE "item_not_usable"
#define CODE_SAVE_CONFLICT "save_conflict"
#define CODE_SAVES_FULL "saves_full"

#endif
