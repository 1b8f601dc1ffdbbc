// The account service's own failure codes. All are final. docs/accounts.md says when each is met.
#ifndef PROTO_CODES_ACCOUNT_H
#define PROTO_CODES_ACCOUNT_H

#define CODE_USER_ID_TAKEN "user_id_taken"
#define CODE_INVALID_CREDENTIALS "invalid_credentials"

#endif
