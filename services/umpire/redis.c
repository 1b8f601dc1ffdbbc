#include "redis.h"

#include "base/clock.h"
#include "base/dev.h"
#include "base/log.h"
#include "base/paths.h"
#include "commands.h"
#include "secrets/keys.h"
#include "umpire/base.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#define LOG_FOLDER "appendonlydir/"

enum { DIGITS_MAX = 12, LINE_BYTES = 512, NAME_BYTES = 256 };

typedef enum { READ_WHOLE, READ_CUT, READ_DAMAGED } reading;

// A reader stops at its first fault, after which every step does nothing.
typedef struct {
    um_text log;
    size_t at;
    reading state;
} log_reader;

static void expect(log_reader *self, const char *bytes) {
    for (; *bytes && self->state == READ_WHOLE; bytes++) {
        if (self->at == self->log.size)
            self->state = READ_CUT;
        else if (self->log.data[self->at++] != *bytes)
            self->state = READ_DAMAGED;
    }
}

static size_t read_length(log_reader *self, const char *mark) {
    expect(self, mark);
    size_t length = 0;
    for (int digits = 0; self->state == READ_WHOLE && digits < DIGITS_MAX &&
                         self->at < self->log.size && isdigit((uint8_t)self->log.data[self->at]);
         digits++)
        length = 10 * length + (size_t)(self->log.data[self->at++] - '0');
    expect(self, "\r\n");
    return length;
}

static um_text read_string(log_reader *self) {
    size_t size = read_length(self, "$");
    if (self->state == READ_WHOLE && size > self->log.size - self->at)
        self->state = READ_CUT;
    um_text string = {self->log.data + self->at, self->state == READ_WHOLE ? size : 0};
    self->at += string.size;
    expect(self, "\r\n");
    return string;
}

// Returns the command's name. A line that starts with # is a timestamp, and has none.
static um_text read_entry(log_reader *self) {
    um_text name = um_text_of("");
    if (self->log.data[self->at] == '#') {
        while (self->at < self->log.size && self->log.data[self->at] != '\r')
            self->at++;
        expect(self, "\r\n");
        return name;
    }
    size_t count = read_length(self, "*");
    for (size_t i = 0; i < count && self->state == READ_WHOLE; i++) {
        um_text word = read_string(self);
        name = i == 0 ? word : name;
    }
    return name;
}

static bool is_command(um_text name, const char *command) {
    return name.size == strlen(command) && strncasecmp(name.data, command, name.size) == 0;
}

size_t torn_log_sound_size(um_text log) {
    log_reader reader = {.log = log};
    while (reader.log.size > 0 && log.data[reader.log.size - 1] == '\0')
        reader.log.size--;
    size_t sound_size = 0;
    bool is_in_transaction = false;
    while (reader.state == READ_WHOLE && reader.at < reader.log.size) {
        um_text name = read_entry(&reader);
        is_in_transaction =
            is_command(name, "MULTI") || (is_in_transaction && !is_command(name, "EXEC"));
        if (reader.state == READ_WHOLE && !is_in_transaction)
            sound_size = reader.at;
    }
    return reader.state == READ_DAMAGED ? log.size : sound_size;
}

// Only the last incremental file is ever appended to. `name` is left empty if there is none.
static bool find_last_file(const char *folder, char name[NAME_BYTES], um_problem *why) {
    file_path path;
    if (!paths_join(&path, folder, LOG_FOLDER "appendonly.aof.manifest", why))
        return false;
    FILE *manifest = fopen(path.string, "re");
    if (!manifest)
        return errno == ENOENT ||
               um_problem_set(why, "cannot read %s: %s", path.string, strerror(errno));
    char line[LINE_BYTES], file[NAME_BYTES - sizeof LOG_FOLDER], type;
    while (fgets(line, sizeof line, manifest)) {
        if (sscanf(line, "file %200s seq %*s type %c", file, &type) == 2 && type == 'i')
            snprintf(name, NAME_BYTES, LOG_FOLDER "%s", file);
    }
    fclose(manifest);
    return true;
}

// A damaged length in the middle of a log looks like a cut, and then acknowledged changes follow
// it.
static bool keep_copy(const char *folder, um_text tail, um_problem *why) {
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "torn-%" PRId64 ".aof", clock_wall_ms());
    file_path path;
    return paths_join(&path, folder, name, why) && paths_write_private(path.string, tail, why);
}

static bool fail_to_check(const char *path, um_problem *why) {
    return um_problem_set(why, "cannot check %s: %s", path, strerror(errno));
}

static bool mend_file(int file, const char *path, const char *folder, size_t *dropped_bytes,
                      um_problem *why) {
    struct stat about;
    if (fstat(file, &about) != 0)
        return fail_to_check(path, why);
    size_t size = (size_t)about.st_size;
    if (size == 0)
        return true;
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        return fail_to_check(path, why);
    size_t sound_size = torn_log_sound_size((um_text){bytes, size});
    *dropped_bytes = size - sound_size;
    bool is_kept =
        sound_size == size || keep_copy(folder, (um_text){bytes + sound_size, *dropped_bytes}, why);
    munmap(bytes, size);
    if (!is_kept || sound_size == size)
        return is_kept;
    return (ftruncate(file, (off_t)sound_size) == 0 && fsync(file) == 0) ||
           fail_to_check(path, why);
}

// `folder` is Redis's `dir`, and that Redis must not be running. Having no log is not an error.
// What is cut off is kept there as torn-TIME.aof.
static bool torn_log_mend(const char *folder, size_t *dropped_bytes, um_problem *why) {
    *dropped_bytes = 0;
    char name[NAME_BYTES] = "";
    if (!find_last_file(folder, name, why))
        return false;
    if (name[0] == '\0')
        return true;
    file_path path;
    if (!paths_join(&path, folder, name, why))
        return false;
    int file = open(path.string, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return fail_to_check(path.string, why);
    bool is_mended = mend_file(file, path.string, folder, dropped_bytes, why);
    close(file);
    return is_mended;
}

// --- How much memory it may take

bool redis_memory_parse(const char *setting, uint64_t available, uint64_t *bytes, um_problem *why) {
    static const struct {
        const char *name;
        int shift;
    } units[] = {{"", 0}, {"k", 10}, {"kb", 10}, {"m", 20}, {"mb", 20}, {"g", 30}, {"gb", 30}};
    char *unit;
    uint64_t number = strtoull(setting, &unit, 10);
    bool is_number = isdigit((uint8_t)setting[0]);
    if (is_number && strcmp(unit, "%") == 0 && number >= 1 && number <= 100) {
        *bytes = available / 100 * number;
        return true;
    }
    for (size_t i = 0; is_number && i < UM_COUNT_OF(units); i++) {
        if (strcasecmp(unit, units[i].name) == 0 &&
            number <= (uint64_t)INT64_MAX >> units[i].shift) {
            *bytes = number << units[i].shift;
            return true;
        }
    }
    return um_problem_set(why,
                          "Redis's memory must be a share such as 40%%, a size such as 512mb or "
                          "4gb, or 0 for no limit, not '%s'",
                          setting);
}

// A cgroup with no limit gives 0, or more than the machine has.
static uint64_t available_memory(void) {
    uint64_t machine = uv_get_total_memory(), cgroup = uv_get_constrained_memory();
    return cgroup > 0 && cgroup < machine ? cgroup : machine;
}

static bool sets_maxmemory(const char *config_path) {
    FILE *config = fopen(config_path, "re");
    bool is_set = false;
    char line[LINE_BYTES], name[16];
    while (config && !is_set && fgets(line, sizeof line, config))
        is_set = sscanf(line, "%15s", name) == 1 && strcasecmp(name, "maxmemory") == 0;
    if (config)
        fclose(config);
    return is_set;
}

// Leaves `digits` empty if Redis's own arguments decide. The variable comes before its
// configuration file, since Sentinel has Redis write the limit of the day there.
static bool choose_maxmemory(int argc, char **argv, char digits[NAME_BYTES], um_problem *why) {
    const char *setting = getenv("UMPIRE_REDIS_MEMORY");
    for (int i = 1; i < argc; i++) {
        if (strcasecmp(argv[i], "--maxmemory") == 0)
            return true;
    }
    if (!setting || !*setting) {
        if (argc > 1 && sets_maxmemory(argv[1]))
            return true;
        setting = REDIS_MEMORY_DEFAULT;
    }
    uint64_t bytes;
    if (!redis_memory_parse(setting, available_memory(), &bytes, why))
        return false;
    snprintf(digits, NAME_BYTES, "%" PRIu64, bytes);
    return true;
}

// --- `umpire redis`: redis-server, on a log that no crash has left half written.

// By descriptor, since LD_PRELOAD cannot hold a path with a space or a colon.
static bool preload_dev_clock(um_problem *why) {
    file_path path;
    if (!paths_beside_program(&path, "../lib/umpire/redis-clock.so", why))
        return false;
    int fd = open(path.string, O_RDONLY);
    if (fd < 0)
        return um_problem_set(why, "cannot open %s: %s", path.string, strerror(errno));
    snprintf(path.string, sizeof path.string, "/proc/self/fd/%d", fd);
    UM_ENSURE(setenv("LD_PRELOAD", path.string, 1) == 0);
    return true;
}

// Other users can read a command line, so Redis is given the password's hash.
static int become_redis(int argc, char **argv, int password_at) {
    um_problem why;
    redis_password password = {""};
    char maxmemory[NAME_BYTES] = "";
    if ((password_at && !password_file_read(argv[password_at], &password, &why)) ||
        !choose_maxmemory(argc, argv, maxmemory, &why) || (dev_is_on() && !preload_dev_clock(&why)))
        return um_command_end(UM_COMMAND_FAILED, &why);
    redis_password_rule rule = redis_password_rule_of(&password);
    const char *const user[] = {"--user", "default", "on", rule.string, "~*", "&*", "+@all"};
    const char **arguments =
        (const char **)um_memory_new(argc + UM_COUNT_OF(user) + 3, sizeof *arguments);
    size_t count = 0;
    arguments[count++] = "redis-server";
    for (int i = 1; i < argc; i++) {
        if (i != password_at - 1 && i != password_at)
            arguments[count++] = argv[i];
    }
    for (size_t i = 0; password_at && i < UM_COUNT_OF(user); i++)
        arguments[count++] = user[i];
    if (maxmemory[0]) {
        arguments[count++] = "--maxmemory";
        arguments[count++] = maxmemory;
    }
    execvp(arguments[0], (char *const *)arguments);
    um_command_say("cannot run redis-server: %s", strerror(errno));
    free((void *)arguments);
    return UM_COMMAND_FAILED;
}

// The arguments are Redis's, so they are not parsed as our options are.
int command_redis(int argc, char **argv) {
    const char *folder = ".";
    int password_at = 0;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i - 1], "--password-file") == 0)
            password_at = i;
        if (strcmp(argv[i - 1], "--dir") == 0)
            folder = argv[i];
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            puts("Usage: umpire redis [ARGUMENTS OF REDIS-SERVER] [--password-file PATH]\n\nCuts "
                 "an unfinished write off "
                 "the end of the log in --dir, or else in the working\ndirectory, and "
                 "then becomes redis-server. The file holds the password of the user default.\n"
                 "Unless the arguments set maxmemory, it is UMPIRE_REDIS_MEMORY: by "
                 "default " REDIS_MEMORY_DEFAULT " of\nthe memory that there is.");
            return UM_COMMAND_SUCCEEDED;
        }
        if (strcmp(argv[i], "--version") == 0) {
            puts("umpire " UMPIRE_VERSION);
            return UM_COMMAND_SUCCEEDED;
        }
    }
    um_problem why;
    size_t dropped_bytes;
    if (!torn_log_mend(folder, &dropped_bytes, &why))
        return um_command_end(UM_COMMAND_FAILED, &why);
    if (dropped_bytes > 0)
        log_warning(
            "moved an unfinished write of %zu bytes from the end of Redis's log to %s/torn-*.aof",
            dropped_bytes, folder);
    return become_redis(argc, argv, password_at);
}
