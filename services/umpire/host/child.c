#include "child.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/process.h"
#include "umpire/base.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// One read empties a pipe of the default size.
enum { STREAMS = 2, READ_BYTES = 64 * 1024 };

typedef struct {
    const char *level;
    int read_fd, write_fd;
    char line[CHILD_LOG_LINE_BYTES_MAX];
    size_t size;
} printed_stream;

struct child_log {
    printed_stream streams[STREAMS];
    int stop_fd;
    pthread_t thread;
};

static void end_line(printed_stream *self) {
    if (self->size > 0)
        log_line(self->level, "child: %.*s", (int)self->size, self->line);
    self->size = 0;
}

static void log_waiting(printed_stream *self) {
    char bytes[READ_BYTES];
    ssize_t size = read(self->read_fd, bytes, sizeof bytes);
    for (ssize_t i = 0; i < size; i++) {
        if (bytes[i] == '\n' || self->size == sizeof self->line)
            end_line(self);
        if (bytes[i] != '\n' && bytes[i] != '\0')
            self->line[self->size++] = bytes[i];
    }
}

static void *log_until_stopped(void *output) {
    child_log *self = output;
    struct pollfd watched[STREAMS + 1] = {[STREAMS] = {.fd = self->stop_fd, .events = POLLIN}};
    for (size_t i = 0; i < STREAMS; i++)
        watched[i] = (struct pollfd){.fd = self->streams[i].read_fd, .events = POLLIN};
    while (!watched[STREAMS].revents) {
        poll(watched, UM_COUNT_OF(watched), -1);
        for (size_t i = 0; i < STREAMS; i++)
            log_waiting(&self->streams[i]);
    }
    return NULL;
}

child_log *child_log_new(void) {
    child_log *self = um_memory_new(1, sizeof *self);
    for (size_t i = 0; i < STREAMS; i++) {
        int ends[2];
        UM_ENSURE(pipe2(ends, O_CLOEXEC) == 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0);
        self->streams[i] = (printed_stream){
            .level = i == 0 ? "info" : "warning", .read_fd = ends[0], .write_fd = ends[1]};
    }
    self->stop_fd = eventfd(0, EFD_CLOEXEC);
    UM_ENSURE(self->stop_fd >= 0);
    self->thread = thread_start(log_until_stopped, self);
    return self;
}

void child_log_destroy(child_log **self) {
    child_log *output = *self;
    if (!output)
        return;
    UM_ENSURE(eventfd_write(output->stop_fd, 1) == 0);
    pthread_join(output->thread, NULL);
    for (size_t i = 0; i < STREAMS; i++) {
        end_line(&output->streams[i]);
        close(output->streams[i].read_fd);
        close(output->streams[i].write_fd);
    }
    close(output->stop_fd);
    free(output);
    *self = NULL;
}

// --- Child

enum {
    CHILD_FDS = 5, // the standard three, the calls and the results
    WAIT_SLICE_MS = 50,
    // A process closes its pipes a moment before its exit can be seen.
    EXIT_WAIT_MS = 100,
};

// Runs between fork and exec while there are threads, so it neither allocates nor locks. Returns
// only on failure.
static void become(char *const *command, int fds[CHILD_FDS], pid_t parent) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        return;
    // In its own group it does not get the terminal's Ctrl-C, and serves while the worker drains.
    setpgid(0, 0);
    signal(SIGPIPE, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    // All are moved out of the way first, since one may sit in another's place.
    for (int i = 0; i < CHILD_FDS; i++)
        fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, CHILD_FDS);
    for (int i = 0; i < CHILD_FDS; i++) {
        if (dup2(fds[i], i) < 0)
            return;
    }
    // Our connection to Redis, for one, is not the child's to keep open.
    close_range(CHILD_FDS, ~0U, CLOSE_RANGE_CLOEXEC);
    execvp(command[0], command);
}

// Returns 0 or an errno. A successful exec closes the report's pipe, and a failed one writes to it.
static int launch(char *const *command, int fds[CHILD_FDS], pid_t *pid) {
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return errno;
    pid_t parent = getpid();
    *pid = fork();
    int error = *pid < 0 ? errno : 0;
    if (*pid == 0) {
        int report_fd = fcntl(report[1], F_DUPFD_CLOEXEC, CHILD_FDS);
        become(command, fds, parent);
        error = errno;
        _exit(write(report_fd, &error, sizeof error) < 0 ? 126 : 127);
    }
    close(report[1]);
    if (*pid > 0 && read(report[0], &error, sizeof error) > 0)
        waitpid(*pid, NULL, 0);
    close(report[0]);
    return error;
}

bool host_child_start(host_child *self, char *const *command, const child_log *output,
                      um_problem *why) {
    // Inherited as ignored, it would have the kernel discard the exit status.
    signal(SIGCHLD, SIG_DFL);
    int calls[2], results[2], nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    UM_ENSURE(nothing >= 0 && pipe2(calls, O_CLOEXEC) == 0 && pipe2(results, O_CLOEXEC) == 0);
    int fds[CHILD_FDS] = {nothing, output->streams[0].write_fd, output->streams[1].write_fd,
                          calls[0], results[1]};
    pid_t pid = 0;
    int error = launch(command, fds, &pid);
    close(nothing);
    close(calls[0]);
    close(results[1]);
    if (error) {
        close(calls[1]);
        close(results[0]);
        return um_problem_set(why, "cannot start %s: %s", command[0], strerror(error));
    }
    fcntl(calls[1], F_SETFL, O_NONBLOCK);
    fcntl(results[0], F_SETFL, O_NONBLOCK);
    *self = (host_child){.pid = pid, .to_fd = calls[1], .from_fd = results[0]};
    return true;
}

// It is left unreaped, so that its group's id cannot pass to another before that is killed.
bool host_child_has_ended(const host_child *self, um_problem *how) {
    siginfo_t end = {0};
    if (waitid(P_PID, (id_t)self->pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid == 0)
        return false;
    if (end.si_code == CLD_EXITED)
        um_problem_describe(how, "exited with status %d", end.si_status);
    else
        um_problem_describe(how, "was ended by signal %d", end.si_status);
    return true;
}

static bool await_end(const host_child *self, int64_t timeout_ms, um_problem *how) {
    int64_t until_ms = clock_steady_ms() + timeout_ms;
    while (!host_child_has_ended(self, how)) {
        if (clock_steady_ms() >= until_ms)
            return false;
        clock_sleep_ms(1);
    }
    return true;
}

void host_child_stop(host_child *self, int64_t grace_ms) {
    if (!self->pid)
        return;
    close(self->to_fd);
    um_problem how;
    await_end(self, grace_ms, &how);
    kill(-self->pid, SIGKILL);
    kill(self->pid, SIGKILL); // it may have left its group
    waitpid(self->pid, NULL, 0);
    close(self->from_fd);
    um_buffer_fini(&self->outgoing);
    um_buffer_fini(&self->incoming);
    *self = (host_child){0};
}

// True if the child took some. What it will never read is dropped: it may have answered the rest.
static bool send_some(host_child *self) {
    if (self->outgoing.size == 0)
        return false;
    size_t left = self->outgoing.size - self->sent;
    ssize_t size = write(self->to_fd, self->outgoing.data + self->sent, left);
    if (size > 0 || errno == EPIPE)
        self->sent += size > 0 ? (size_t)size : left;
    if (self->sent == self->outgoing.size) {
        um_buffer_clear(&self->outgoing);
        self->sent = 0;
    }
    return size > 0;
}

// False at the end of the pipe.
static bool receive_some(host_child *self) {
    um_buffer *incoming = &self->incoming;
    if (self->taken > 0) {
        incoming->size -= self->taken;
        memmove(incoming->data, incoming->data + self->taken, incoming->size);
        self->searched -= self->taken;
        self->taken = 0;
    }
    ssize_t size = read(self->from_fd, um_buffer_reserve(incoming, READ_BYTES), READ_BYTES);
    incoming->size += size > 0 ? (size_t)size : 0;
    return size != 0;
}

// Even when it is false, `line` is what there is of one.
static bool take_line(host_child *self, um_text *line) {
    um_text all = um_buffer_text(&self->incoming);
    const char *end = memchr(all.data + self->searched, '\n', all.size - self->searched);
    self->searched = end ? (size_t)(end - all.data) : all.size;
    *line = (um_text){all.data + self->taken, self->searched - self->taken};
    if (end)
        self->taken = ++self->searched;
    return end != NULL;
}

// Returns how long it took, but no more than it asked for: time that we spent frozen is not the
// child's fault.
static int64_t wait_a_while_us(const host_child *self, bool *is_readable) {
    struct pollfd watched[] = {
        {.fd = self->from_fd, .events = POLLIN},
        {.fd = self->outgoing.size > 0 ? self->to_fd : -1, .events = POLLOUT},
    };
    int64_t started_us = clock_steady_us(), slice_us = WAIT_SLICE_MS * INT64_C(1000);
    poll(watched, UM_COUNT_OF(watched), WAIT_SLICE_MS);
    *is_readable = watched[0].revents != 0;
    int64_t took_us = clock_steady_us() - started_us;
    return took_us < slice_us ? took_us : slice_us;
}

bool host_child_await_line(host_child *self, int64_t timeout_ms, const call_progress *progress,
                           um_text *line, um_problem *how) {
    for (int64_t waited_us = 0;;) {
        bool is_whole = take_line(self, line);
        if (line->size > HOST_LINE_BYTES_MAX)
            return um_problem_set(how, "wrote a line of over %d bytes", HOST_LINE_BYTES_MAX);
        if (is_whole)
            return true;
        if (send_some(self) || (self->may_pause && waited_us > 0 && !process_is_running(self->pid)))
            waited_us = 0;
        if (waited_us >= timeout_ms * 1000)
            return um_problem_set(how, "did not answer within %" PRId64 " ms", timeout_ms);
        if (progress)
            progress->step_us(progress->context);
        bool is_readable;
        waited_us += wait_a_while_us(self, &is_readable);
        if (is_readable && !receive_some(self)) {
            if (!await_end(self, EXIT_WAIT_MS, how))
                um_problem_describe(how, "closed descriptor 4");
            return false;
        }
    }
}
