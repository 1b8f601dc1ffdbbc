// The account service: registering, signing in and out, and keeping sessions alive.
#ifndef ACCOUNT_SERVICE_H
#define ACCOUNT_SERVICE_H

#include "accounts.h"
#include "credentials.h"
#include "mailer.h"

// The handlers, with every setting at its default.
const um_service *account_service(void);
// Serves until SIGINT or SIGTERM, and returns the exit status.
int account_main(int argc, char **argv);

// --- Steps that its handlers share. False means "return UM_STOP".

// An ID token is proof for this long after the provider made it.
enum { PROOF_FRESH_MS = 5 * 60 * 1000 };

// NULL when there is no mail server.
mailer *account_mailer(void);
bool account_begin(um_call *call, account_request *request) UM_MUST_USE;
// Reads the caller's account, once they have given its `password` or a fresh `idToken` of one of
// its providers. Those are looked for in the payload's `proof`, or else in the payload.
bool account_prove(const account_request *request, account *out) UM_MUST_USE;
// Checks an ID token. `person` gets its login, id and name, and `holder` any account that has it.
bool account_identify(const account_request *request, um_text token, account *person,
                      account *holder) UM_MUST_USE;
// Whether this request, or the one that it retries, has already made `field` the password. The
// requestId alone proves nothing, since a stranger may send the same.
bool account_try_repeat(const account_request *request, const account *owner, const char *field,
                        bool *is_repeat) UM_MUST_USE;
bool account_hash_field(const account_request *request, const char *field,
                        password_hash *out) UM_MUST_USE;
// Empty if it may not be shown.
um_text account_name_if_public(um_text name);
um_status account_reply_with_session(const account_request *request, const account *owner);

#endif
