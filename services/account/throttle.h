// Limits on guessing passwords and on registering. Each function that returns false has stopped
// the call.
#ifndef ACCOUNT_THROTTLE_H
#define ACCOUNT_THROTTLE_H

#include "visit.h"

// Counts are forgotten a window after their first entry, and a refused try adds nothing to them.
enum {
    THROTTLE_WINDOW_MS = 60 * 1000,
    THROTTLE_PAIR_FAILURES = 5,     // on one account from one address
    THROTTLE_ACCOUNT_FAILURES = 10, // not applied to an address that the owner has signed in from
    THROTTLE_ADDRESS_FAILURES = 30,
    THROTTLE_ADDRESS_REGISTRATIONS = 60,
};

// `login` is the account's entry in the index, whether or not there is such an account.
bool throttle_allow_guess(const account_visit *visit, um_text login) UM_MUST_USE;
bool throttle_note_guess(const account_visit *visit, um_text login, bool was_right) UM_MUST_USE;
// Checks and counts.
bool throttle_allow_registration(const account_visit *visit) UM_MUST_USE;

#endif
