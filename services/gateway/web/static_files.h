// The files in a folder. Hidden files are not served, nor anything that a link leads out to.
#ifndef GATEWAY_WEB_STATIC_FILES_H
#define GATEWAY_WEB_STATIC_FILES_H

#include "../http/http.h"

// `asked` is the path within the folder, from its first slash.
void static_files_serve(const char *folder, const char *asked, http_connection *connection,
                        const http_request *request);

#endif
