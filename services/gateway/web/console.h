// The operator's API, under /api/console/. Only the console key opens it, and only in a header
// that no browser adds by itself, so another site cannot borrow an operator's standing.
#ifndef GATEWAY_WEB_CONSOLE_H
#define GATEWAY_WEB_CONSOLE_H

#include "site.h"

// False if the path is not the console's.
bool console_serve(web_site *site, http_connection *connection, const http_request *request);

#endif
