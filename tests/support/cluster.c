// One test's life: its folder, ports, connections and processes, and the checks at its end.
#include "support/cluster.h"

#include "base/process.h"
#include "store/store.h"
#include "umpire/base.h"

#include <ftw.h>
#include <netinet/in.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    // Below the range that Linux gives to outgoing connections, one of which could otherwise take
    // the port of a process that is being restarted.
    PORT_FIRST = 12000,
    PORT_COUNT = 20000,
    PORT_TRIES_MAX = 1000,
    LOG_TAIL_BYTES = 6000,
    CLEANUP_TIMEOUT_MS = 90 * 1000,
    ABANDON_GRACE_MS = 3000,
};

typedef struct cluster_bookkeeping {
    void (*test)(cluster *self);
    bool passed;
    int port_claims[CLUSTER_ITEMS_MAX];
    client *clients[CLUSTER_ITEMS_MAX];
    const char *const *cleanups[CLUSTER_ITEMS_MAX];
    size_t port_count, client_count, cleanup_count;
    store *redis;
} bookkeeping;

static size_t next_slot(size_t *count) {
    if (*count == CLUSTER_ITEMS_MAX)
        fail_msg("a test may have %d each of processes, ports and connections", CLUSTER_ITEMS_MAX);
    return (*count)++;
}

// --- Text and files

const char *cluster_text(cluster *self, const char *format, ...) {
    um_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    um_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    const char *copy = um_arena_copy(self->memory, um_buffer_text(&text)).data;
    um_buffer_fini(&text);
    return copy;
}

const um_value *cluster_parse(cluster *self, um_text json) {
    um_problem why;
    const um_value *value = um_json_parse(self->memory, json, &why);
    if (!value)
        fail_msg("%s in %.*s", why.text, UM_PRINT(json));
    return value;
}

static size_t count_words(const char *const *words) {
    size_t count = 0;
    while (words && words[count])
        count++;
    return count;
}

const char *const *cluster_join(cluster *self, const char *const *first,
                                const char *const *second) {
    size_t count = 0;
    const char **words =
        um_arena_alloc(self->memory, count_words(first) + count_words(second) + 1, sizeof *words);
    for (; first && *first; first++)
        words[count++] = cluster_text(self, "%s", *first);
    for (; second && *second; second++)
        words[count++] = cluster_text(self, "%s", *second);
    return words;
}

const char *cluster_write_file(cluster *self, const char *path, const char *text) {
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(cluster_text(self, "%s/%.*s", self->folder, (int)(slash - path), path), 0755);
    const char *full_path = cluster_text(self, "%s/%s", self->folder, path);
    FILE *file = fopen(full_path, "we");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
    return full_path;
}

const char *cluster_copy_pack(cluster *self, const char *pack) {
    cluster_must_run(self, WAIT_PATIENCE_MS, WORDS("cp", "-R", pack, "pack"));
    // A container's user must be able to read it.
    cluster_must_run(self, WAIT_PATIENCE_MS, WORDS("chmod", "-R", "u+w,a+rX", "pack"));
    return cluster_text(self, "%s/pack", self->folder);
}

// --- Ports and connections

static int bound_socket(const struct sockaddr *address, socklen_t size) {
    int descriptor = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor >= 0 && bind(descriptor, address, size) != 0) {
        close(descriptor);
        return -1;
    }
    return descriptor;
}

static bool is_port_free(int port) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int descriptor = bound_socket((struct sockaddr *)&address, sizeof address);
    return descriptor >= 0 && close(descriptor) == 0;
}

// The claim is a name in Linux's abstract socket namespace, which goes when its holder does.
static int claim_port(int port) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "umpire-test-port-%d", port);
    return bound_socket((struct sockaddr *)&address, sizeof address);
}

int cluster_free_port(cluster *self) {
    bookkeeping *books = self->bookkeeping;
    for (int i = 0; i < PORT_TRIES_MAX; i++) {
        int port = PORT_FIRST + (int)randombytes_uniform(PORT_COUNT);
        int claim = claim_port(port);
        if (claim < 0)
            continue;
        if (is_port_free(port)) {
            books->port_claims[next_slot(&books->port_count)] = claim;
            return port;
        }
        close(claim);
    }
    fail_msg("found no free port in %d tries", PORT_TRIES_MAX);
    return 0;
}

client *cluster_connect(cluster *self, size_t gateway) {
    assert_true(gateway < self->gateway_count);
    client **slot = &self->bookkeeping->clients[next_slot(&self->bookkeeping->client_count)];
    um_problem why;
    *slot = client_new("127.0.0.1", self->gateways[gateway].zmq_port, &why);
    if (!*slot)
        fail_msg("%s", why.text);
    return *slot;
}

const char *cluster_zmq_option(cluster *self, size_t gateway) {
    assert_true(gateway < self->gateway_count);
    return cluster_text(self, "--zmq-port=%d", self->gateways[gateway].zmq_port);
}

const char *cluster_worker_address(cluster *self, size_t gateway) {
    assert_true(gateway < self->gateway_count);
    return cluster_text(self, "127.0.0.1:%d", self->gateways[gateway].worker_port);
}

const um_value *cluster_redis(cluster *self, const char *format, ...) {
    bookkeeping *books = self->bookkeeping;
    assert_non_null(self->redis);
    um_problem why;
    if (!books->redis)
        books->redis = store_new(self->redis_url, &why);
    assert_non_null(books->redis);
    va_list arguments;
    va_start(arguments, format);
    const um_value *reply = store_vcommand(books->redis, self->memory, format, arguments);
    va_end(arguments);
    if (!reply)
        fail_msg("%s: %s", format, store_last_problem(books->redis));
    return reply;
}

int64_t cluster_info_number(cluster *self, const um_value *info, const char *field) {
    const char *label = cluster_text(self, "%s:", field);
    const char *found = strstr(um_arena_copy(self->memory, um_string(info)).data, label);
    assert_non_null(found);
    return strtoll(found + strlen(label), NULL, 10);
}

// --- Processes

subprocess *cluster_spawn(cluster *self, const char *name, const char *const *arguments) {
    size_t index = next_slot(&self->process_count);
    subprocess *process = um_arena_alloc(self->memory, 1, sizeof *process);
    *process = (subprocess){
        .memory = self->memory,
        .name = cluster_text(self, "%s", name),
        .arguments = cluster_join(self, arguments, NULL),
        .folder = self->folder,
        .output_path = cluster_text(self, "%s/logs/%zu-%s.out", self->folder, index, name),
        .errors_path = cluster_text(self, "%s/logs/%zu-%s.err", self->folder, index, name),
    };
    self->processes[index] = process;
    subprocess_start(process);
    return process;
}

subprocess *cluster_run(cluster *self, int64_t timeout_ms, const char *const *arguments) {
    subprocess *process = cluster_spawn(self, basename(arguments[0]), arguments);
    subprocess_wait(process, timeout_ms);
    return process;
}

um_text cluster_must_run(cluster *self, int64_t timeout_ms, const char *const *arguments) {
    subprocess *process = cluster_run(self, timeout_ms, arguments);
    if (process->status != 0)
        fail_msg("%s exited with status %d", process->name, process->status);
    return subprocess_output(process);
}

void cluster_must_fail(cluster *self, const char *const *arguments, int status,
                       const char *reason) {
    subprocess *process = cluster_run(self, WAIT_PATIENCE_MS, arguments);
    assert_contains(subprocess_errors(process), reason);
    assert_int_equal(process->status, status);
}

void cluster_finally(cluster *self, const char *const *arguments) {
    bookkeeping *books = self->bookkeeping;
    books->cleanups[next_slot(&books->cleanup_count)] = cluster_join(self, arguments, NULL);
}

// --- Before the test

// A developer's own UMPIRE_REDIS, say, must not aim a test at real data.
static void forget_settings(cluster *self) {
    const char *const *variables = cluster_join(self, (const char *const *)environ, NULL);
    for (; *variables; variables++) {
        const char *name = cluster_text(self, "%.*s", (int)strcspn(*variables, "="), *variables);
        if (strncmp(name, "UMPIRE_", strlen("UMPIRE_")) == 0 && strcmp(name, "UMPIRE_SHARED") != 0)
            unsetenv(name);
    }
}

int cluster_set_up(void **state) {
    const cluster_case *entry = *state;
    process_init();
    um_arena *memory = um_arena_new();
    cluster *self = um_arena_alloc(memory, 1, sizeof *self);
    self->memory = memory;
    self->bookkeeping = um_arena_alloc(memory, 1, sizeof *self->bookkeeping);
    self->bookkeeping->test = entry->test;
    forget_settings(self);

    const char *temporary = getenv("TMPDIR");
    self->folder = mkdtemp((char *)cluster_text(self, "%s/umpire-test-XXXXXX",
                                                temporary && *temporary ? temporary : "/tmp"));
    assert_non_null(self->folder);
    assert_int_equal(mkdir(cluster_text(self, "%s/logs", self->folder), 0700), 0);
    // Where `umpire call` remembers its guest.
    setenv("XDG_STATE_HOME", self->folder, 1);
    *state = self;
    return 0;
}

// --- After the test

static bool has_sanitizer_report(const subprocess *process) {
    const char *errors = subprocess_errors(process).data;
    return strstr(errors, "Sanitizer") || strstr(errors, ": runtime error: ");
}

// Last started, first stopped, so that each still has what it depends on while it drains.
static void stop_cleanly(cluster *self) {
    for (size_t i = self->process_count; i-- > 0;) {
        subprocess *process = self->processes[i];
        if (!process->should_serve)
            continue;
        if (!subprocess_is_running(process))
            fail_msg("%s ended unasked, with status %d", process->name, process->status);
        if (subprocess_stop(process) != 0)
            fail_msg("%s answered SIGTERM with status %d", process->name, process->status);
    }
}

void cluster_run_test(void **state) {
    cluster *self = *state;
    self->bookkeeping->test(self);
    stop_cleanly(self);
    for (size_t i = 0; i < self->process_count; i++) {
        if (has_sanitizer_report(self->processes[i]))
            fail_msg("%s printed a sanitizer's report", self->processes[i]->name);
    }
    self->bookkeeping->passed = true;
}

// Unlike subprocess_wait, this cannot fail, so the rest of the teardown always runs.
static void kill_after(subprocess *process, int64_t until_ms) {
    while (subprocess_is_running(process) && clock_steady_ms() < until_ms)
        clock_sleep_ms(10);
    subprocess_kill(process);
}

// SIGTERM comes first, so that `umpire up` takes its children with it.
static void abandon_processes(cluster *self) {
    for (size_t i = 0; i < self->process_count; i++)
        subprocess_ask_to_stop(self->processes[i]);
    int64_t until_ms = clock_steady_ms() + ABANDON_GRACE_MS;
    for (size_t i = 0; i < self->process_count; i++)
        kill_after(self->processes[i], until_ms);
}

static void show_tail(um_text text, size_t bytes_max) {
    size_t skipped = text.size > bytes_max ? text.size - bytes_max : 0;
    fprintf(stderr, "%s%s", skipped ? "..." : "", text.data + skipped);
}

static void show_logs(const subprocess *process) {
    fprintf(stderr, "\n--- status %d:", process->status);
    for (const char *const *word = process->arguments; *word; word++)
        fprintf(stderr, " %s", *word);
    fprintf(stderr, "\n");
    show_tail(subprocess_output(process), LOG_TAIL_BYTES);
    show_tail(subprocess_errors(process),
              has_sanitizer_report(process) ? SIZE_MAX : LOG_TAIL_BYTES);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

int cluster_tear_down(void **state) {
    cluster *self = *state;
    bookkeeping *books = self->bookkeeping;
    abandon_processes(self);
    for (size_t i = 0; i < books->cleanup_count; i++) {
        subprocess *cleanup = cluster_spawn(self, "cleanup", books->cleanups[i]);
        kill_after(cleanup, clock_steady_ms() + CLEANUP_TIMEOUT_MS);
    }
    for (size_t i = 0; !books->passed && i < self->process_count; i++)
        show_logs(self->processes[i]);

    for (size_t i = 0; i < books->client_count; i++)
        client_destroy(&books->clients[i]);
    for (size_t i = 0; i < books->port_count; i++)
        close(books->port_claims[i]);
    store_destroy(&books->redis);
    int status = nftw(self->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    um_arena *memory = self->memory;
    um_arena_destroy(&memory);
    return status;
}
