// The failure codes of the operator's console. All are final.
#ifndef PROTO_CODES_CONSOLE_H
#define PROTO_CODES_CONSOLE_H

#define CODE_CROSS_SITE "cross_site"
#define CODE_NO_SUCH_PLAYER "no_such_player"
#define CODE_NO_SUCH_ENTRY "no_such_entry"
#define CODE_NOT_REFUNDABLE "not_refundable"
#define CODE_ALREADY_REFUNDED "already_refunded"
#define CODE_NO_SUCH_PACK "no_such_pack"
#define CODE_TOO_MANY_DISABLED "too_many_disabled"

#endif
