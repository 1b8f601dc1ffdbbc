// The failure codes of the operator's console. All are final.
#ifndef PROTO_CODES_CONSOLE_H
#define PROTO_CODES_CONSOLE_H

#define CODE_CROSS_SITE "cross_site"
#define CODE_PLAYER_NOT_FOUND "player_not_found"
#define CODE_ENTRY_NOT_FOUND "entry_not_found"
#define CODE_NOT_REFUNDABLE "not_refundable"
#define CODE_ALREADY_REFUNDED "already_refunded"
#define CODE_PACK_NOT_FOUND "pack_not_found"
#define CODE_TOO_MANY_DISABLED "too_many_disabled"

#endif
