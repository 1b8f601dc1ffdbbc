// Where an HTTP request says who it is: a bearer token, or the cookie that keeps a browser's guest.
#ifndef GATEWAY_WEB_CREDENTIALS_H
#define GATEWAY_WEB_CREDENTIALS_H

#include "site.h"

// Empty if there is none.
um_text credentials_bearer(const http_request *request);
// False if there is no cookie, or it is no longer good.
bool credentials_cookie_guest(web_site *site, const http_request *request, token_claims *guest);
// The cookie's guest or a new one, with a renewed cookie added to the response.
bool credentials_keep_guest(web_site *site, http_connection *connection,
                            const http_request *request, token_claims *guest,
                            verdict *refusal) UM_MUST_USE;

#endif
