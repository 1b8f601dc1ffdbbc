#include "answers.h"

#include <llhttp.h>
#include <stdlib.h>

static bool skip(um_text *text, const char *prefix) {
    size_t size = strlen(prefix);
    if (text->size < size || memcmp(text->data, prefix, size) != 0)
        return false;
    *text = (um_text){text->data + size, text->size - size};
    return true;
}

static void check_packet(fuzz_browser *browser, um_text packet) {
    UM_ENSURE(um_utf8_is_valid(packet));
    if (skip(&packet, "0{\"sid\":\"")) {
        browser->session_id = fuzz_copy(browser->run, fuzz_take_until(&packet, '"'));
    } else if (skip(&packet, "42") || skip(&packet, "43")) {
        while (packet.size > 0 && packet.data[0] >= '0' && packet.data[0] <= '9')
            fuzz_take_byte(&packet);
        fuzz_ensure_json(browser->run, packet);
    }
}

// --- Frames, read without wslay so that it is checked too

static void check_message(answers *self, um_text message, bool is_binary) {
    fuzz_run *run = self->browser->run;
    if (self->is_socket_io) {
        check_packet(self->browser, message);
    } else if (is_binary) {
        um_problem why;
        const um_value *value = decode(run->memory, message, &why);
        UM_ENSURE(value != NULL);
        self->replies += um_get(value, "status") != NULL;
    } else {
        fuzz_ensure_json(run, message);
        self->replies += skip(&message, "{\"status\"");
    }
}

// Returns its size, or 0 if it is not whole. The server neither masks nor fragments.
static size_t read_frame(answers *self, um_text input) {
    enum { TEXT = 0x81, BINARY = 0x82, CLOSE = 0x88, PING = 0x89, PONG = 0x8a };
    const uint8_t *bytes = (const uint8_t *)input.data;
    size_t start = input.size < 2 || bytes[1] < 126 ? 2 : bytes[1] == 126 ? 4 : 10;
    if (input.size < start)
        return 0;
    size_t size = start == 2 ? bytes[1] : 0;
    for (size_t i = 2; i < start; i++)
        size = size << 8 | bytes[i];
    UM_ENSURE(bytes[1] <= 127 && (start == 2 || size > (start == 4 ? 125 : UINT16_MAX)));
    if (input.size - start < size)
        return 0;
    if (bytes[0] == TEXT || bytes[0] == BINARY)
        check_message(self, (um_text){input.data + start, size}, bytes[0] == BINARY);
    else
        UM_ENSURE(bytes[0] >= CLOSE && bytes[0] <= PONG && start == 2);
    self->is_over = bytes[0] == CLOSE;
    um_buffer_append(&self->browser->record, input.data, start + size);
    return start + size;
}

// --- Responses

// `line` is the header's name between "\n" and ": ". Empty if there is none.
static um_text header(const char *head, const char *line) {
    const char *value = strstr(head, line);
    value = value ? value + strlen(line) : "";
    return (um_text){value, strcspn(value, "\r")};
}

// "./NAME/", with or without a query.
static bool is_into_a_subfolder(um_text location) {
    if (!skip(&location, "./"))
        return false;
    const char *end = location.data + strcspn(location.data, "/?#\\\r");
    return *end == '/' && (end[1] == '\r' || end[1] == '?') &&
           !strchr("/#\\", end[1 + strcspn(end + 1, "/#\\\r")]);
}

static void check_response(fuzz_browser *browser, const served_request *request, int status,
                           const char *head, um_text body) {
    UM_ENSURE(!request->must_be_refused || status >= 400);
    um_text cookie = header(head, "\nSet-Cookie: "), location = header(head, "\nLocation: ");
    um_text type = header(head, "\nContent-Type: ");
    if (cookie.size > 0)
        browser->cookie = fuzz_copy(browser->run, fuzz_take_until(&cookie, ';'));
    UM_ENSURE(location.size == 0 || is_into_a_subfolder(location));
    if (body.size == 0)
        return;
    if (header(head, "\nETag: ").size > 0) {
        um_text range = header(head, "\nContent-Range: bytes ");
        size_t first = strtoul(range.data, NULL, 10);
        fuzz_take_until(&range, '-');
        UM_ENSURE(status != 206 || strtoul(range.data, NULL, 10) + 1 == first + body.size);
        // This file is outside the folder, and site/.hidden is hidden.
        UM_ENSURE(!memmem(body.data, body.size, "not-to-be-served", strlen("not-to-be-served")));
    } else if (skip(&type, "application/json")) {
        fuzz_ensure_json(browser->run, body);
    } else if (request->is_socket_io) {
        while (body.size > 0)
            check_packet(browser, fuzz_take_until(&body, '\x1e'));
    }
}

static int stop_parsing(llhttp_t *parser) {
    (void)parser;
    return -1;
}

static void drop_front(um_buffer *bytes, size_t size) {
    bytes->size -= size;
    memmove(bytes->data, bytes->data + size, bytes->size);
}

// Returns its size, or 0 if it is not whole.
static size_t read_response(answers *self, um_text input) {
    const char *end = memmem(input.data, input.size, "\r\n\r\n", 4);
    if (!end)
        return 0;
    size_t start = (size_t)(end + 4 - input.data);
    const char *head = fuzz_string(self->browser->run, (um_text){input.data, start});
    static const llhttp_settings_t callbacks = {.on_headers_complete = stop_parsing};
    llhttp_t parser;
    llhttp_init(&parser, HTTP_RESPONSE, &callbacks);
    UM_ENSURE(llhttp_execute(&parser, head, start) == HPE_CB_HEADERS_COMPLETE);
    int status = parser.status_code;
    if (status == 100)
        return start;
    bool may_have_body = status != 101 && status != 204 && status != 304;
    UM_ENSURE(may_have_body == ((parser.flags & F_CONTENT_LENGTH) != 0));

    // The server's own refusal is its last word. Which of a request's faults it names may vary.
    if (self->served.size == 0) {
        UM_ENSURE(status >= 400 && parser.flags & F_CONNECTION_CLOSE);
        self->refusal_bytes_left = parser.content_length;
        um_buffer_append_string(&self->browser->record, "refused");
        self->is_over = true;
        return start;
    }
    served_request request;
    memcpy(&request, self->served.data, sizeof request);
    size_t size = request.is_head ? 0 : parser.content_length;
    if (input.size - start < size)
        return 0;
    drop_front(&self->served, sizeof request);
    check_response(self->browser, &request, status, head, (um_text){input.data + start, size});
    self->is_socket = status == 101;
    self->is_socket_io = request.is_socket_io;
    self->is_over = parser.flags & F_CONNECTION_CLOSE;
    um_buffer_append(&self->browser->record, input.data, start + size);
    return start + size;
}

void answers_read(answers *self) {
    um_text rest = um_buffer_text(&self->received);
    for (size_t size = 1; size > 0 && rest.size > 0;) {
        if (self->is_over) {
            UM_ENSURE(rest.size <= self->refusal_bytes_left);
            self->refusal_bytes_left -= rest.size;
            rest.size = 0;
            break;
        }
        size = self->is_socket ? read_frame(self, rest) : read_response(self, rest);
        rest = (um_text){rest.data + size, rest.size - size};
    }
    if (rest.size < self->received.size)
        drop_front(&self->received, self->received.size - rest.size);
}

bool answers_awaits_call(const answers *self) {
    return self->served.size > 0 && ((const served_request *)self->served.data)->is_call;
}

bool answers_is_in_refusal(const answers *self) {
    return self->refusal_bytes_left > 0 ||
           (!self->is_socket && self->served.size == 0 && self->received.size > 0);
}
