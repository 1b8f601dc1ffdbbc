// What the transports share.
#include "transport.h"

um_text load_request_encode(const client_request *request, um_writer *out) {
    writer_clear(out);
    um_open_map(out, NULL);
    um_put_int(out, "handlerId", request->handler_id);
    um_put_text(out, "clientVersion", request->client_version);
    if (request->token.size > 0)
        um_put_text(out, "token", request->token);
    um_put_text(out, "requestId", request->request_id);
    writer_put_encoded(out, "payload", request->payload);
    return writer_finish(out);
}
