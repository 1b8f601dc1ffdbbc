// The end that a page reports when its base falls, in a run with client combat.
#ifndef SCORE_COMBAT_H
#define SCORE_COMBAT_H

#include "umpire/umpire.h"

um_status combat_report_end(um_call *call);

#endif
