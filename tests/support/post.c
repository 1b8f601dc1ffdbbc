#include "support/post.h"

#include "support/check.h"
#include "umpire/base.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { RESPONSE_BYTES_MAX = 16 * 1024 };

void post_send(post *self, int port, const char *path, const char *bearer, const char *body) {
    assert_false(self->is_open);
    struct sockaddr_in gateway = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    self->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    self->is_open = connect(self->socket, (struct sockaddr *)&gateway, sizeof gateway) == 0;
    if (!self->is_open) {
        close(self->socket);
        return;
    }
    um_buffer request = {0};
    um_buffer_printf(&request,
                     "POST %s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\n"
                     "Content-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s",
                     path, bearer, strlen(body), body);
    // If this fails, so will the read.
    send(self->socket, request.data, request.size, MSG_NOSIGNAL);
    um_buffer_fini(&request);
}

// The reply is one line of JSON, after the headers.
const um_value *post_take_reply(post *self, um_arena *memory) {
    if (!self->is_open)
        return NULL;
    char response[RESPONSE_BYTES_MAX];
    ssize_t size = recv(self->socket, response, sizeof response - 1, MSG_PEEK | MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN)
        return NULL;
    const um_value *reply = NULL;
    if (size > 0) {
        response[size] = '\0';
        const char *body = strstr(response, "\n{");
        if (!body || !strchr(body + 1, '\n'))
            return NULL;
        um_problem why;
        reply = um_json_parse(memory, um_arena_copy(memory, um_text_of(body)), &why);
        assert_non_null(reply);
    }
    close(self->socket);
    self->is_open = false;
    return reply;
}
