// The handlers of a verified run after its start.
#ifndef SCORE_VERIFIED_H
#define SCORE_VERIFIED_H

#include "umpire/umpire.h"

um_status verified_send_jumps(um_call *call);
um_status verified_resume(um_call *call);
// Ranks what has been verified so far, whatever the client claims.
um_status verified_end(um_call *call);

#endif
