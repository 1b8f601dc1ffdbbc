// Apart from the rest, since it needs no connection: a fake server links it too.
#include "http.h"

#include <string.h>

const char *http_argument(const http_request *request, const char *name) {
    size_t name_size = strlen(name);
    const char *end = request->query.data + request->query.size;
    for (const char *each = request->query.data; each < end; each += strlen(each) + 1) {
        if (strncmp(each, name, name_size) == 0 && each[name_size] == '=')
            return each + name_size + 1;
    }
    return "";
}
