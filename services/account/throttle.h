// Limits on guessing, registering and mailing. Each function that returns false has stopped the
// call.
#ifndef ACCOUNT_THROTTLE_H
#define ACCOUNT_THROTTLE_H

#include "accounts.h"

// Counts are forgotten a window after their first entry, and a refused try adds nothing to them.
enum {
    THROTTLE_WINDOW_MS = 60 * 1000,
    THROTTLE_PAIR_FAILURES = 5,     // on one account from one address
    THROTTLE_ACCOUNT_FAILURES = 10, // not applied to an address that the owner has signed in from
    THROTTLE_ADDRESS_FAILURES = 30,
    THROTTLE_ADDRESS_REGISTRATIONS = 60,
    // A right password costs a hash too. One looping client must leave its neighbours their share.
    THROTTLE_PAIR_SUCCESSES = 30,
    THROTTLE_ADDRESS_SUCCESSES = 300,
};

// `login` is the account's entry in the index, whether or not there is such an account.
bool throttle_allow_guess(const account_request *request, um_text login) UM_MUST_USE;
bool throttle_note_guess(const account_request *request, um_text login, bool was_right) UM_MUST_USE;
// Checks and counts.
bool throttle_allow_registration(const account_request *request) UM_MUST_USE;

enum { THROTTLE_COUNTS_MAX = 3 };

typedef struct {
    const char *kind;
    um_text subject;
    bool is_per_address;
    int limit, window_ms;
    bool spares_first; // the first request in the first count
} throttle_count;

// Adds the request to all the counts, or to none if one is at its limit.
bool throttle_allow(const account_request *request, const throttle_count *counts,
                    size_t count) UM_MUST_USE;

#endif
