// The `connection` event, which tells a new connection who it is.
#ifndef GATEWAY_WEB_GREETING_H
#define GATEWAY_WEB_GREETING_H

#include "site.h"

// The tag of the gateway's own request for a greeting's fields.
#define GREETING_TAG UINT64_MAX

// Makes the peer this player's, and asks the workers for the rest of the greeting. Its reply comes
// before those of the client's own requests.
void greeting_begin(web_site *site, gateway_peer *peer, const token_claims *claims);
// Pushes the event. If the workers failed, it still has the uuid and the token.
void greeting_finish(web_site *site, gateway_peer *peer, um_text reply);

#endif
