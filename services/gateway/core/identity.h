// Who a token says its bearer is, and new guests.
#ifndef GATEWAY_IDENTITY_H
#define GATEWAY_IDENTITY_H

#include "gateway.h"

// Each returns false with the refusal to give.
bool identity_of_token(gateway *self, um_text token, token_claims *claims,
                       verdict *refusal) UM_MUST_USE;
// For claims that were verified earlier, and may have lapsed since.
bool identity_still_holds(const gateway *self, const token_claims *claims,
                          verdict *refusal) UM_MUST_USE;
// Nothing is stored: a guest exists only in their token until they play.
bool identity_new_guest(const gateway *self, token_claims *claims, verdict *refusal) UM_MUST_USE;

#endif
