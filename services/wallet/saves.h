// Cloud saves: whatever a client wants kept, in named slots. The document is
//
//   {SLOT: {version, savedAt, data}}
//
// `data` is kept encoded, so that listing slots or writing one never parses the others.
#ifndef WALLET_SAVES_H
#define WALLET_SAVES_H

#include "umpire/umpire.h"

#define SAVES_DOCUMENT "saves"

um_status saves_list(um_call *call);
um_status saves_get(um_call *call);
um_status saves_put(um_call *call);
um_status saves_delete(um_call *call);

#endif
