// A request is its words, each ending with a NUL. An answer is a status byte and a problem's text.
#include "control.h"

#include "../commands.h"
#include "base/buffer.h"
#include "base/log.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { REQUEST_BYTES_MAX = 4096, REQUEST_WAIT_SECONDS = 1, WAITING_MAX = 16 };

typedef struct {
    uint8_t status;
    problem why;
} control_answer;

static bool name_socket(struct sockaddr_un *address, int zmq_port, const char *folder) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    char *name = address->sun_path + 1;
    size_t room = sizeof address->sun_path - 1;
    struct stat about;
    if (!folder)
        snprintf(name, room, "umpire-up-port-%d", zmq_port);
    else if (stat(folder, &about) == 0)
        snprintf(name, room, "umpire-up-data-%ju-%ju", (uintmax_t)about.st_dev,
                 (uintmax_t)about.st_ino);
    return *name != '\0';
}

static uid_t user_of_peer(int connection) {
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.uid;
}

static bool may_command(uid_t asker, uid_t owner) {
    return asker == owner || asker == 0;
}

// --- In `umpire up`

static void listen_as(control_port *self, int zmq_port, const char *folder) {
    struct sockaddr_un address;
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 && name_socket(&address, zmq_port, folder) &&
        bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(listener, WAITING_MAX) == 0) {
        self->listeners[self->count++] = listener;
        return;
    }
    log_warning("`umpire scale` will not find this cluster by its %s: %s",
                folder ? "--data" : "--zmq-port", strerror(errno));
    if (listener >= 0)
        close(listener);
}

void control_open(control_port *self, int zmq_port, const char *folder) {
    listen_as(self, zmq_port, NULL);
    if (folder)
        listen_as(self, zmq_port, folder);
}

void control_close(control_port *self) {
    while (self->count > 0)
        close(self->listeners[--self->count]);
}

option_list control_words_of(um_text request) {
    option_list words = {0};
    for (size_t at = 0; at < request.size && words.count < OPTION_VALUES_MAX;) {
        um_text word = {request.data + at, strnlen(request.data + at, request.size - at)};
        words.values[words.count++] = word;
        at += word.size + 1;
    }
    return words;
}

static void answer_request(int connection, control_handler *handle, void *context) {
    char request[REQUEST_BYTES_MAX];
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){REQUEST_WAIT_SECONDS, 0},
               sizeof(struct timeval));
    ssize_t size = recv(connection, request, REQUEST_BYTES_MAX, 0);
    if (size <= 0)
        return;
    option_list words = control_words_of((um_text){request, (size_t)size});
    control_answer answer = {0};
    answer.status = (uint8_t)handle(context, &words, &answer.why);
    send(connection, &answer, sizeof answer, MSG_NOSIGNAL);
}

void control_serve(const control_port *self, control_handler *handle, void *context) {
    for (size_t i = 0; i < self->count; i++) {
        int connection = accept4(self->listeners[i], NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0)
            continue;
        if (may_command(user_of_peer(connection), geteuid()))
            answer_request(connection, handle, context);
        close(connection);
    }
}

// --- In the command that asks

static bool dial(int connection, int zmq_port, const char *folder, problem *why) {
    struct sockaddr_un address;
    if (name_socket(&address, zmq_port, folder) &&
        connect(connection, (struct sockaddr *)&address, sizeof address) == 0)
        return may_command(geteuid(), user_of_peer(connection)) ||
               problem_set(why, "only the user who started that cluster, or root, may change it");
    if (folder)
        return problem_set(why, "no 'umpire up' is ready with the data folder %s", folder);
    return problem_set(why,
                       "no 'umpire up' on this machine is ready with the ZeroMQ port %d. Name "
                       "another with --zmq-port or --data. Under Compose, use its --scale",
                       zmq_port);
}

static bool exchange(int connection, um_text request, control_answer *answer, problem *why) {
    if (request.size > REQUEST_BYTES_MAX)
        return problem_set(why, "the arguments may have at most %d bytes", REQUEST_BYTES_MAX);
    return (send(connection, request.data, request.size, MSG_NOSIGNAL) >= 0 &&
            recv(connection, answer, sizeof *answer, 0) == (ssize_t)sizeof *answer) ||
           problem_set(why, "the cluster stopped before it answered");
}

int control_ask(int zmq_port, const char *folder, const option_list *words, problem *why) {
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connection < 0) {
        problem_describe(why, "cannot open a socket: %s", strerror(errno));
        return COMMAND_FAILED;
    }
    buffer request = {0};
    for (size_t i = 0; i < words->count; i++) {
        buffer_append(&request, words->values[i].data, words->values[i].size);
        buffer_append_byte(&request, '\0');
    }
    control_answer answer = {0};
    bool is_answered = dial(connection, zmq_port, folder, why) &&
                       exchange(connection, buffer_text(&request), &answer, why);
    buffer_fini(&request);
    close(connection);
    if (!is_answered)
        return COMMAND_FAILED;
    problem_describe(why, "%.*s", (int)sizeof answer.why.text, answer.why.text);
    return answer.status;
}
