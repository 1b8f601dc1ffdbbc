#include "private_redis.h"

#include "../secrets/keys.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_NAME "redis.sock"
#define CONFIG_NAME "redis.conf"

// A cluster that was just killed takes a moment to let go.
enum { LOCK_WAIT_MS = 1000, LOCK_PAUSE_MS = 20 };

static bool lock_folder(private_redis *self, um_problem *why) {
    file_path path;
    if (!paths_join(&path, self->folder.string, "lock", why))
        return false;
    // The children inherit it, so it is held until the last that could touch the data has gone.
    int lock = open(path.string, O_RDWR | O_CREAT, S_IRUSR | S_IWUSR);
    if (lock < 0)
        return um_problem_set(why, "cannot open %s: %s", path.string, strerror(errno));
    int64_t until_ms = clock_steady_ms() + LOCK_WAIT_MS;
    while (flock(lock, LOCK_EX | LOCK_NB) != 0) {
        int error = errno;
        if (error == EWOULDBLOCK && clock_steady_ms() < until_ms) {
            clock_sleep_ms(LOCK_PAUSE_MS);
            continue;
        }
        close(lock);
        if (error != EWOULDBLOCK)
            return um_problem_set(why, "cannot lock %s: %s", path.string, strerror(error));
        return um_problem_set(
            why,
            "another cluster is using the data folder %s. Stop it, or give this one "
            "its own with --data",
            self->folder.string);
    }
    self->lock = lock;
    self->is_locked = true;
    return true;
}

bool private_redis_prepare(private_redis *self, const char *folder, um_problem *why) {
    file_path server;
    if (!paths_search(&server, "redis-server"))
        return um_problem_set(why,
                              "redis-server is not in PATH. Install it (on Debian or Ubuntu: apt "
                              "install redis-server), or name a running one with --redis URL");
    if (!paths_beside_program(&self->program, "umpire", why) ||
        !paths_make_private_folder(folder, why))
        return false;
    if (!realpath(folder, self->folder.string))
        return um_problem_set(why, "cannot use the folder '%s': %s", folder, strerror(errno));
    return paths_join(&self->url_file, self->folder.string, "redis.url", why) &&
           lock_folder(self, why);
}

// The server runs in the folder, so its configuration holds no path that would need quoting.
static bool choose_address(private_redis *self, um_buffer *config, um_problem *why) {
    const char *folder = self->folder.string;
    bool fits =
        strlen(folder) + sizeof("/" SOCKET_NAME) <= sizeof((struct sockaddr_un){0}.sun_path);
    if (fits && !strpbrk(folder, "\n\r%?#")) {
        um_buffer_printf(config, "port 0\nunixsocket " SOCKET_NAME "\nunixsocketperm 600\n");
        um_buffer_printf(&self->url, "unix://%s/" SOCKET_NAME, folder);
        return true;
    }
    if (!ports_claim(&self->port, "127.0.0.1", 0, "--redis", why))
        return false;
    // Every user of the machine can reach a loopback port.
    redis_password password = redis_password_new();
    um_buffer_printf(config, "bind 127.0.0.1\nport %d\nrequirepass %s\n", self->port.port,
                     password.string);
    um_buffer_printf(&self->url, "redis://:%s@%s", password.string, self->port.dial_address);
    return true;
}

bool private_redis_start(private_redis *self, children *family, const char *fsync,
                         const char *memory, um_problem *why) {
    um_buffer config = {0};
    um_buffer_printf(&config,
                     "# Written by `umpire up` at every start. Changes are lost.\n"
                     "appendonly yes\nappendfsync %s\nsave \"\"\nmaxmemory-policy noeviction\n"
                     "loglevel warning\n",
                     fsync);
    file_path config_file;
    bool has_address = choose_address(self, &config, why);
    if (strcmp(fsync, "always") != 0)
        um_buffer_printf(&self->url, "?fsync=%s", fsync);
    bool is_written = has_address &&
                      paths_join(&config_file, self->folder.string, CONFIG_NAME, why) &&
                      paths_write_private(config_file.string, um_buffer_text(&config), why) &&
                      paths_write_private(self->url_file.string, um_buffer_text(&self->url), why);
    um_buffer_fini(&config);
    // The log holds the signing key, and a folder that was already there may be open to others.
    umask(S_IRWXG | S_IRWXO);
    // Through `umpire redis`, so that every restart mends the log first, and measures the memory.
    UM_ENSURE(setenv("UMPIRE_REDIS_MEMORY", memory, 1) == 0);
    // Given first, the file's whole path would be taken for a pattern, and Redis would start with
    // no settings in a folder such as "game [old]".
    const char *const arguments[] = {self->program.string, "redis", "--include", CONFIG_NAME, NULL};
    return is_written &&
           children_start(family, CHILD_REDIS, "redis-server", arguments, self->folder.string, why);
}

void private_redis_fini(private_redis *self) {
    if (self->is_locked) {
        unlink(self->url_file.string);
        close(self->lock);
        self->is_locked = false;
    }
    ports_release(&self->port);
    um_buffer_fini(&self->url);
}
