// Who a token says its bearer is, and new guests.
#ifndef GATEWAY_IDENTITY_H
#define GATEWAY_IDENTITY_H

#include "gateway.h"

// Each returns false with the refusal to give.
bool identity_has_keys(const gateway *self, verdict *refusal) UM_MUST_USE;
bool identity_of_token(gateway *self, um_text token, token_claims *claims,
                       verdict *refusal) UM_MUST_USE;
// For claims that were verified earlier, and may have lapsed since.
bool identity_still_holds(const gateway *self, const token_claims *claims,
                          verdict *refusal) UM_MUST_USE;
// Nothing is stored: a guest exists only in their token until they play. It counts against the
// address of the message in hand.
bool identity_new_guest(gateway *self, token_claims *claims, verdict *refusal) UM_MUST_USE;
// A guest for a load test: never ranked, and gone in a day.
bool identity_new_test_player(const gateway *self, um_text operator_key, token_claims *claims,
                              verdict *refusal) UM_MUST_USE;

// Whether this cluster signed the token and it has not expired. It may still be revoked.
bool identity_is_genuine(const gateway *self, um_text token, token_claims *claims);
bool identity_is_revoked(const gateway *self, const token_claims *claims);
// Gives a guest's claims their full life again. False for an account's, and for a banned guest's,
// which must run out before the ban is forgotten.
bool identity_renew(const gateway *self, token_claims *claims);

// A public connection becomes this player. A trusted socket carries them, among others.
gateway_player *identity_adopt(gateway *self, gateway_peer *peer, const token_claims *claims);
// Makes the peer, if it is still there, the player of the `token` in these encoded fields.
void identity_sign_in(gateway *self, uint64_t peer_id, um_text fields);
// Notes a logout or a ban, and takes the player away from the connections that it voids.
void identity_revoke(gateway *self, const revocation *news);

#endif
