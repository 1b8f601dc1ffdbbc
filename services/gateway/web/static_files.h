// The files under --web. Hidden files are not served, nor anything that a link leads out to.
#ifndef GATEWAY_WEB_STATIC_FILES_H
#define GATEWAY_WEB_STATIC_FILES_H

#include "../http/http.h"

void static_files_serve(const char *folder, http_connection *connection,
                        const http_request *request);

#endif
