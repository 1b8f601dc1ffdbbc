// An operator's change to a wallet, committed as any request of the player's is. Its payload is
//
//   {lines: [[account, change], ...], refunds: the tag of a journal entry, if it is a refund}
//
// A busy player's receipts soon go, so the document `console` remembers the latest adjustments:
//
//   {made: [[requestId, refunds], ...]}
#ifndef CONSOLE_ADJUSTMENT_H
#define CONSOLE_ADJUSTMENT_H

#include "umpire/umpire.h"

#define ADJUSTMENT_DOCUMENT "console"

// More than a journal has entries, so a refund is remembered while its purchase can be named.
enum { ADJUSTMENTS_REMEMBERED = 128 };

um_status adjustment_commit(um_call *call);
// `document` may be NULL.
bool adjustment_has_refunded(const um_value *document, um_text entry);

#endif
