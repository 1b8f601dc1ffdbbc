#include "dev.h"

#include "../commands.h"
#include "../redis_target.h"
#include "../seeding.h"
#include "base/clock.h"
#include "base/dev.h"
#include "base/log.h"
#include "settings/origins.h"
#include "store/keys.h"
#include "store/packs.h"
#include "watch.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

// It marks a data folder as one of `umpire dev`, and holds how many ms its clock is ahead.
#define CLOCK_FILE "dev-clock"
#define PRIVATE "`umpire dev` serves this machine alone, so "

enum { HURRY_MS = 3000, CLOCK_AHEAD_DAYS_MAX = 3650, DAY_MS = 24 * 60 * 60 * 1000 };

// --- Keeping it apart from real clusters

bool dev_check_address(const char *numeric, const char *flag, um_problem *why) {
    return address_is_loopback(numeric) ||
           um_problem_set(why, PRIVATE "%s must be a loopback address, not %s", flag, numeric);
}

bool dev_check_settings(const up_settings *settings, um_problem *why) {
    if (settings->redis_url)
        return um_problem_set(why, "`umpire dev` keeps to a Redis of its own, so it takes no "
                                   "--redis or UMPIRE_REDIS");
    if (settings->web.trusted_proxies.count > 0)
        return um_problem_set(why, PRIVATE "it takes no --trusted-proxy");
    for (size_t i = 0; i < settings->web.allowed_origins.count; i++) {
        um_text given = settings->web.allowed_origins.values[i];
        web_origin origin;
        if (!origin_parse(given, &origin) || !origin_is_local(&origin))
            return um_problem_set(why, PRIVATE "--allow-origin must be on localhost, not %.*s",
                                  UM_PRINT(given));
    }
    return dev_check_address(settings->monitor.metrics_bind, "--metrics-bind", why);
}

// Gives 0 if there is no such file.
static bool read_clock_file(const char *path, int64_t *ahead_ms, um_problem *why) {
    *ahead_ms = 0;
    if (access(path, F_OK) != 0)
        return true;
    um_buffer text = {0};
    bool is_read = command_read_file(path, 1 << 20, &text, why);
    char *end;
    *ahead_ms = strtoll(um_buffer_string(&text), &end, 10);
    is_read = is_read && ((!end[strspn(end, "\r\n ")] && *ahead_ms >= 0 &&
                           *ahead_ms <= (int64_t)CLOCK_AHEAD_DAYS_MAX * DAY_MS) ||
                          um_problem_set(why, "it holds no number of milliseconds"));
    um_buffer_fini(&text);
    return is_read || um_problem_set(why, "cannot read %s: %s", path, why->text);
}

// The file comes first, since the data must never be ahead of the next start's clock.
static bool set_clock(const dev_session *self, int64_t ahead_ms, um_problem *why) {
    char digits[32];
    snprintf(digits, sizeof digits, "%" PRId64 "\n", ahead_ms);
    if (!paths_write_private(self->clock_file.string, um_text_of(digits), why))
        return false;
    dev_shared->clock_ahead_ms = ahead_ms;
    return true;
}

bool dev_take_folder(dev_session *self, const char *folder, um_problem *why) {
    file_path log;
    int64_t ahead_ms;
    if (!paths_join(&self->clock_file, folder, CLOCK_FILE, why) ||
        !paths_join(&log, folder, "appendonlydir", why))
        return false;
    if (access(self->clock_file.string, F_OK) != 0 && access(log.string, F_OK) == 0)
        return um_problem_set(why,
                              "%s holds the data of `umpire up`, which may be real players'. Give "
                              "`umpire dev` another with --data or, if it is only for trying "
                              "things out, run: touch %s",
                              folder, self->clock_file.string);
    return read_clock_file(self->clock_file.string, &ahead_ms, why) &&
           set_clock(self, ahead_ms, why);
}

bool dev_give_up_folder(const char *folder, um_problem *why) {
    file_path path;
    int64_t ahead_ms;
    if (!paths_join(&path, folder, CLOCK_FILE, why) ||
        !read_clock_file(path.string, &ahead_ms, why))
        return false;
    if (ahead_ms > 0)
        return um_problem_set(why,
                              "`umpire clock` has moved the data in %s into the future, so only "
                              "`umpire dev` can use it. Delete it, or name another with --data",
                              folder);
    return unlink(path.string) == 0 || errno == ENOENT ||
           um_problem_set(why, "cannot remove %s: %s", path.string, strerror(errno));
}

// --- The clock

bool dev_follow_clock(const char *folder, um_problem *why) {
    static dev_page own;
    file_path path;
    int64_t ahead_ms;
    if (!paths_join(&path, folder, CLOCK_FILE, why) ||
        !read_clock_file(path.string, &ahead_ms, why))
        return false;
    own.clock_ahead_ms = ahead_ms;
    if (ahead_ms > 0 && !dev_is_on())
        dev_shared = &own;
    return true;
}

// Such as 90s or 1d12h. Anything over the limit is returned as just over it, and nonsense as -1.
static int64_t parse_duration_ms(um_text text) {
    static const char units[] = "smhd";
    static const int64_t units_ms[] = {1000, DAY_MS / 24 / 60, DAY_MS / 24, DAY_MS};
    const int64_t over_seconds = (int64_t)CLOCK_AHEAD_DAYS_MAX * DAY_MS / 1000 + 1;
    int64_t total_ms = 0, count = -1;
    for (size_t i = text.size > 1 && text.data[0] == '+'; i < text.size; i++) {
        const char *unit = memchr(units, text.data[i], UM_COUNT_OF(units_ms));
        if (text.data[i] >= '0' && text.data[i] <= '9') {
            count = MIN(MAX(count, 0) * 10 + text.data[i] - '0', over_seconds);
        } else if (unit && count >= 0) {
            total_ms = MIN(total_ms + count * units_ms[unit - units], over_seconds * 1000);
            count = -1;
        } else {
            return -1;
        }
    }
    return count < 0 ? total_ms : -1;
}

static void tell_time(um_problem *said) {
    utc_text now = command_format_utc(clock_wall_ms());
    int64_t ahead = dev_shared->clock_ahead_ms / 1000;
    um_problem_describe(said, "%sT%sZ, ahead by %dd%dh%dm%ds", now.date, now.time,
                        (int)(ahead / 86400), (int)(ahead / 3600 % 24), (int)(ahead / 60 % 60),
                        (int)(ahead % 60));
}

// A redis-server that is linked statically, for one, ignores what is preloaded.
static bool check_redis_follows(const dev_session *self, um_problem *why) {
    int64_t asked_ms = clock_wall_ms() / 1000 * 1000, redis_ms;
    return redis_read_clock(self->redis, &redis_ms, why) &&
           (redis_ms >= asked_ms ||
            um_problem_set(why, "the clock of this redis-server cannot be moved"));
}

bool dev_move_clock(dev_session *self, um_text by, um_problem *said) {
    int64_t before_ms = dev_shared->clock_ahead_ms, by_ms = parse_duration_ms(by);
    if (by_ms < 0)
        return um_problem_set(
            said, "the clock moves forward by such as 90s, 15m or 1d12h, not '%.*s'", UM_PRINT(by));
    if (before_ms + by_ms > (int64_t)CLOCK_AHEAD_DAYS_MAX * DAY_MS)
        return um_problem_set(said, "the clock may be at most %d days ahead", CLOCK_AHEAD_DAYS_MAX);
    if (!set_clock(self, before_ms + by_ms, said))
        return false;
    if (!check_redis_follows(self, said)) {
        um_problem why;
        if (!set_clock(self, before_ms, &why))
            log_error("%s", why.text);
        return false;
    }
    tell_time(said);
    if (by_ms > 0)
        log_info("the clock is now %s", said->text);
    return true;
}

// --- Building a game in C

static bool run_cmake(const char *const *arguments, um_problem *why) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&files);
    // Our stdout is for the `ready` line alone.
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    pid_t pid;
    int status;
    int error = posix_spawnp(&pid, "cmake", &files, &attributes, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    if (error)
        return um_problem_set(why, "cannot run cmake: %s", strerror(error));
    return (waitpid(pid, &status, 0) == pid && status == 0) ||
           um_problem_set(why, "the build failed");
}

static bool is_built(const dev_session *self, const up_service *service) {
    const char *target = self->settings->game_target;
    return target && strcmp(target, service->name) == 0;
}

static bool build(const dev_session *self, um_problem *why) {
    const char *game = self->settings->game;
    file_path folder, generated;
    // The cache is no sign, since a configuration that fails leaves one too.
    if (!paths_join(&folder, game, "build", why) ||
        !paths_join(&generated, folder.string, "cmake_install.cmake", why))
        return false;
    const char *const configure[] = {
        "cmake", "-S", game, "-B", folder.string, "-DCMAKE_BUILD_TYPE=Debug", NULL};
    const char *const make[] = {
        "cmake", "--build", folder.string, "--target", self->settings->game_target, NULL};
    return (access(generated.string, F_OK) == 0 || run_cmake(configure, why)) &&
           run_cmake(make, why);
}

// --- Reloading

static bool note(dev_source *source, uint64_t fingerprint) {
    bool has_changed = fingerprint != source->fingerprint;
    *source = (dev_source){fingerprint, source->is_stale || has_changed};
    return has_changed;
}

// True if anything has changed.
static bool look(dev_session *self) {
    const up_settings *settings = self->settings;
    bool has_changed =
        settings->content && note(&self->pack, watch_pack_folder(self->watch, settings->content));
    for (size_t i = 0; i < settings->service_count; i++) {
        const up_service *service = &settings->services[i];
        if (service->path)
            has_changed |=
                note(&self->services[i], is_built(self, service)
                                             ? watch_project(self->watch, settings->game)
                                             : watch_program(self->watch, service->path));
    }
    return has_changed;
}

bool dev_begin(dev_session *self, um_problem *why) {
    if (!dev_turn_on() || (self->watch = watch_open()) < 0)
        return um_problem_set(why, "cannot watch for changes: %s", strerror(errno));
    look(self);
    self->pack.is_stale = false;
    for (size_t i = 0; i < UP_SERVICES_MAX; i++)
        self->services[i].is_stale = false;
    return !self->settings->game_target || build(self, why);
}

// It is seeded first, or the next start would take it for a push that outranks the folder.
static bool use_pack(const dev_session *self, um_text pack, pack_id *id, um_problem *why) {
    um_arena *memory = um_arena_new();
    pack_change change;
    dev_shared->hurry_until_ms = INT64_MAX;
    bool is_used = packs_seed(self->redis, memory, pack, false);
    pack_activation current;
    *id = pack_id_of(pack);
    is_used = is_used && packs_current(self->redis, memory, &current) &&
              (strcmp(current.id.string, id->string) == 0 ||
               packs_push(self->redis, memory, pack, &change));
    dev_shared->hurry_until_ms = clock_steady_ms() + HURRY_MS;
    um_arena_destroy(&memory);
    return is_used || um_problem_set(why, "%s", store_last_problem(self->redis));
}

bool dev_take_store(dev_session *self, store *redis, um_text pack, um_problem *why) {
    self->redis = redis;
    um_arena *memory = um_arena_new();
    // Handlers that have been deleted since the last run would be waited for.
    bool is_cleared = store_command(redis, memory, "DEL " KEY_HANDLERS) ||
                      um_problem_set(why, "%s", store_last_problem(redis));
    um_arena_destroy(&memory);
    pack_id id;
    if (!is_cleared || !check_redis_follows(self, why) ||
        (self->settings->content && !use_pack(self, pack, &id, why)))
        return false;
    um_problem now;
    tell_time(&now);
    if (dev_shared->clock_ahead_ms > 0)
        log_info("the clock is %s. Deleting the data folder sets it back", now.text);
    return true;
}

static void reload_pack(dev_session *self) {
    um_buffer pack = {0};
    um_problem why;
    pack_id id;
    self->pack.is_stale = !seeding_compile(self->settings->content, &pack, &why) ||
                          !use_pack(self, um_buffer_text(&pack), &id, &why);
    if (self->pack.is_stale)
        log_error("keeping the last good pack: %s", why.text);
    else
        log_info("reloaded the pack as %s", id.string);
    um_buffer_fini(&pack);
}

// True if any was replaced.
static bool reload_workers(dev_session *self) {
    bool has_replaced = false;
    for (size_t i = 0; i < self->settings->service_count; i++) {
        up_service *service = &self->settings->services[i];
        um_problem why;
        if (!self->services[i].is_stale)
            continue;
        if ((is_built(self, service) && !build(self, &why)) ||
            !self->replace(self->context, service, &why)) {
            log_error("keeping the last good %s: %s", service->name, why.text);
            continue;
        }
        log_info("reloaded %s", service->name);
        self->services[i].is_stale = false;
        has_replaced = true;
    }
    return has_replaced;
}

// Rules check the pack, so what was refused may do once the other has changed.
void dev_reload(dev_session *self) {
    if (!watch_settle(self->watch) || !look(self))
        return;
    if (self->pack.is_stale)
        reload_pack(self);
    if (reload_workers(self) && self->pack.is_stale)
        reload_pack(self);
}
