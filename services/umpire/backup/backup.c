// `umpire backup` and `umpire restore`.
#include "../commands.h"
#include "../name_set.h"
#include "../redis_target.h"
#include "archive.h"
#include "auth/places.h"
#include "base/clock.h"
#include "copier.h"
#include "hold.h"
#include "store/boards.h"
#include "store/keys.h"
#include "store/maintenance.h"
#include "store/scan.h"
#include "store/transit.h"
#include "umpire/base.h"
#include "umpire/options.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// --- Writing a backup into a cluster that nobody has played on, whether or not it is running.
// Gateways refuse everything from before the first write until after the last, so nobody plays on
// half a backup. If the restore stops half way they go on refusing, and the next one starts afresh.

#define KEY_LEASE KEY_MAINTENANCE ":restorer"

// A restore that pauses for longer than its lease fails, and another may begin.
enum { WRITES_AT_ONCE = 256, WRITE_BYTES_AT_ONCE = 1024 * 1024, LEASE_MS = 10000 };

// Takes or prolongs the lease, or with a life of 0 gives it up. Returns 0 if it is another's.
static const char lease_script[] =
    "#!lua flags=allow-oom\n"
    "if (redis.call('GET', KEYS[1]) or ARGV[3]) ~= ARGV[1] then return 0 end\n"
    "redis.call('SET', KEYS[1], ARGV[1])\n"
    "return redis.call('PEXPIRE', KEYS[1], ARGV[2])";

typedef struct {
    store *redis;
    um_arena *memory;
    player_uuid name; // on the lease
    bool has_lease;
    name_set replaced;
    store_request writes[WRITES_AT_ONCE];
    size_t write_count, write_bytes;
    hold pause;
    um_buffer indexes; // an array of store_request
    name_set banned;
    um_buffer misplaced; // the ids of players with a row that disagrees with their ban
} restorer;

static bool store_failed(const restorer *self, um_problem *why) {
    return um_problem_set(why, "%s", store_last_problem(self->redis));
}

// A lease that has lapsed is not taken again, since another restore may have come and gone.
static bool hold_lease(restorer *self, int64_t life_ms, um_problem *why) {
    store_request request = {.script = lease_script, .key_count = 1};
    store_arguments_add(&request.arguments, um_text_of(KEY_LEASE));
    store_arguments_add(&request.arguments, um_text_of(self->name.string));
    store_arguments_add_int(&request.arguments, life_ms);
    store_arguments_add(&request.arguments, um_text_of(self->has_lease ? "" : self->name.string));
    um_arena_clear(self->memory);
    if (!pieces_run(self->redis, self->memory, &request, 1, why))
        return false;
    if (um_int(request.reply, 0) == 1) {
        self->has_lease = true;
        return hold_keep(&self->pause, why);
    }
    if (self->has_lease)
        return um_problem_set(why, "the restore was held up for over %d s", LEASE_MS / 1000);
    return um_problem_set(why, "another restore is running, or was less than %d s ago",
                          LEASE_MS / 1000);
}

// --- The target

// A cluster makes these by being started, or by being asked for a login.
static bool is_housekeeping(um_text key) {
    return key_has_prefix(key, KEY_META) || key_has_prefix(key, KEY_THROTTLE) ||
           key_has_prefix(key, KEY_CODES) || key_is_of_hold(key);
}

// A record's time never goes back, so for one from the future it would stand still until then.
static bool check_clock(store *redis, const archive_summary *backup, um_problem *why) {
    int64_t now_ms;
    utc_text made = command_format_utc(backup->redis_ms);
    return redis_read_clock(redis, &now_ms, why) &&
           (backup->redis_ms <= now_ms + LIMIT_CLOCK_SKEW_MS ||
            um_problem_set(
                why,
                "the backup is from this cluster's future: its Redis's clock said %s %s "
                "UTC. Either `umpire clock` had moved that, or one of the clocks is wrong",
                made.date, made.time));
}

static bool refuse_data(void *context, um_arena *memory, const um_value *keys, um_problem *why) {
    (void)context, (void)memory;
    for (size_t i = 0; i < um_count(keys); i++) {
        um_text key = um_string(um_at(keys, i));
        if (!is_housekeeping(key))
            return um_problem_set(
                why,
                "the cluster is not empty: it has %.*s. Restore into a new Redis or "
                "data folder",
                UM_PRINT(key));
    }
    return true;
}

static bool drop_data(void *context, um_arena *memory, const um_value *keys, um_problem *why) {
    restorer *self = context;
    store_request *requests = um_arena_alloc(memory, um_count(keys), sizeof *requests);
    size_t count = 0;
    if (!hold_lease(self, LEASE_MS, why))
        return false;
    for (size_t i = 0; i < um_count(keys); i++) {
        um_text key = um_string(um_at(keys, i));
        if (!is_housekeeping(key))
            requests[count++] = store_request_of("DEL %b", key.data, key.size);
    }
    return pieces_run(self->redis, memory, requests, count, why);
}

static bool set_stage(const restorer *self, restore_stage stage, um_problem *why) {
    return maintenance_set_restore(self->redis, self->memory, stage) || store_failed(self, why);
}

// Only once the cluster has been seen empty behind closed gateways is all that it holds a restore's
// own, and so safe for the next one to drop.
static bool close_empty_cluster(restorer *self, um_problem *why) {
    bool is_empty = scan_keys(self->redis, KEY_PATTERN, refuse_data, NULL, why) &&
                    set_stage(self, RESTORE_CLOSING, why);
    if (is_empty) {
        clock_sleep_ms(MAINTENANCE_NOTICE_MS);
        is_empty = scan_keys(self->redis, KEY_PATTERN, refuse_data, NULL, why);
    }
    um_problem ignored;
    if (is_empty)
        return set_stage(self, RESTORE_WRITING, why);
    (void)set_stage(self, RESTORE_NONE, &ignored);
    return false;
}

// They tell of the cluster as it was, or as an export found it half way through the restore.
static bool drop_indexes(restorer *self, um_problem *why) {
    return (store_command(self->redis, self->memory, "HDEL " KEY_OWN_KEYS " seen") &&
            store_command(self->redis, self->memory,
                          "DEL " KEY_REVOCATIONS KEY_INDEX
                          " " KEY_LASTING_REVOCATIONS KEY_INDEX)) ||
           store_failed(self, why);
}

static bool prepare_target(restorer *self, um_problem *why) {
    maintenance now;
    if (!maintenance_read(self->redis, self->memory, &now))
        return store_failed(self, why);
    bool is_empty = now.restore == RESTORE_WRITING
                        ? hold_seize(&self->pause, why) &&
                              scan_keys(self->redis, KEY_PATTERN, drop_data, self, why)
                        : close_empty_cluster(self, why) && hold_seize(&self->pause, why);
    return is_empty && drop_indexes(self, why) &&
           (store_command(self->redis, self->memory,
                          "DEL " KEY_REVOCATIONS " " KEY_LASTING_REVOCATIONS " " KEY_GUESTS_SWEEP
                          " " KEY_GUESTS_LEAVING) ||
            store_failed(self, why));
}

// --- Writing

static bool flush(restorer *self, um_problem *why) {
    if (!hold_lease(self, LEASE_MS, why))
        return false;
    size_t count = self->write_count;
    self->write_count = self->write_bytes = 0;
    return pieces_run(self->redis, self->memory, self->writes, count, why);
}

static bool enqueue(restorer *self, store_request write, um_problem *why) {
    self->writes[self->write_count++] = write;
    self->write_bytes += write.arguments.encoded.size;
    return (self->write_count < WRITES_AT_ONCE && self->write_bytes < WRITE_BYTES_AT_ONCE) ||
           flush(self, why);
}

// What sweeps go by comes last, so that if the restore is killed and its pause lapses, they find
// nothing to do on half the data.
static void index_later(restorer *self, unsigned bucket, const char *part, int64_t due_ms,
                        um_text member) {
    store_request write = store_request_of("ZADD %s %lld %b", key_of_bucket(bucket, part).data,
                                           (long long)due_ms, member.data, member.size);
    um_buffer_append(&self->indexes, &write, sizeof write);
}

// A record that does not decode is restored as it is, for the audit to name.
static void index_timers(restorer *self, um_arena *memory, const piece *each) {
    player_id owner;
    record stored;
    um_problem ignored;
    if (!key_parse_player(each->key, KEY_RECORD, &owner) ||
        !record_decode(memory, um_string(um_at(each->items, 0)), &stored, &ignored))
        return;
    for (size_t i = 0; i < stored.timer_count; i++)
        index_later(self, key_bucket(owner), KEY_PART_TIMERS, stored.timers[i].indexed_ms,
                    timer_entry_encode(memory, owner, &stored.timers[i]));
}

// The totals of goods in transit start from what is under way.
static bool index_entries(restorer *self, um_arena *memory, const piece *each, um_problem *why) {
    unsigned bucket = key_parse_bucket(each->key, KEY_PART_MESSAGES);
    int64_t weight = 0;
    for (size_t i = 0; bucket != KEY_OUTBOXES && i < um_count(each->items); i += 2) {
        um_text entry = um_string(um_at(each->items, i));
        record_message message;
        index_later(self, bucket, KEY_PART_DUE, clock_wall_ms(), outbox_entry_id(entry));
        if (message_decode(memory, entry, &message))
            weight += transit_weigh(memory, message.goods, &(wallet){0});
    }
    if (weight == 0)
        return true;
    store_key key = key_of_bucket(bucket, KEY_PART_TRANSIT);
    return enqueue(
        self, store_request_of("HINCRBY %s " TRANSIT_SENT " %lld", key.data, (long long)weight),
        why);
}

// A backup has the bans first and the rows later, and a ban may have changed in between.
static void compare_with_bans(restorer *self, const piece *each) {
    for (size_t i = 0; um_text_equal(each->key, um_text_of(KEY_BANS)) && i < um_count(each->items);
         i++)
        name_set_add(&self->banned, um_string(um_at(each->items, i)));
    um_text board;
    if (!key_parse_board(each->key, &board))
        return;
    store_key members = key_of_board(board, "members");
    for (size_t i = 0; um_text_equal(each->key, key_text(&members)) && i < um_count(each->items);
         i += 2) {
        um_text uuid = um_string(um_at(each->items, i)),
                member = um_string(um_at(each->items, i + 1));
        bool is_hidden = boards_plain_member(member).size < member.size;
        player_id player;
        if (is_hidden != name_set_has(&self->banned, uuid) && player_id_parse(uuid, &player))
            um_buffer_append(&self->misplaced, &player, sizeof player);
    }
}

static bool follow_bans(restorer *self, um_problem *why) {
    const player_id *players = (const void *)self->misplaced.data;
    for (size_t i = 0; i < self->misplaced.size / sizeof *players; i++) {
        bool is_banned =
            name_set_has(&self->banned, um_text_of(player_id_format(players[i]).string));
        if (!board_hiding_run(self->redis, players[i], is_banned, &(board_removals){0}, why) ||
            !hold_lease(self, LEASE_MS, why))
            return false;
    }
    return true;
}

static bool write_piece(void *context, um_arena *memory, const piece *each, um_problem *why) {
    restorer *self = context;
    index_timers(self, memory, each);
    compare_with_bans(self, each);
    if (!index_entries(self, memory, each, why))
        return false;
    // Packs are added to those that are there, so that a running worker never misses its own.
    bool replaces = is_housekeeping(each->key) &&
                    !um_text_equal(each->key, um_text_of(KEY_PACKS)) &&
                    name_set_add(&self->replaced, each->key);
    store_request write = pieces_write(each, replaces);
    // A pipeline keeps no order, and the key's next piece must follow this one.
    bool has_order =
        each->type == PIECE_STREAM || (replaces && key_has_prefix(each->key, KEY_META));
    return enqueue(self, write, why) && (!has_order || flush(self, why));
}

static bool write_indexes(restorer *self, um_problem *why) {
    while (self->indexes.size > 0) {
        store_request write;
        self->indexes.size -= sizeof write;
        memcpy(&write, self->indexes.data + self->indexes.size, sizeof write);
        if (!enqueue(self, write, why))
            return false;
    }
    return flush(self, why);
}

static bool write_all(restorer *self, FILE *file, um_problem *why) {
    archive_summary summary;
    bool is_written =
        archive_read(file, write_piece, self, &summary, why) && flush(self, why) &&
        write_indexes(self, why) && follow_bans(self, why) && hold_lease(self, LEASE_MS, why) &&
        drop_indexes(self, why) &&
        (maintenance_begin_generation(self->redis, self->memory) || store_failed(self, why));
    if (!is_written)
        return um_problem_set(why, "%s. The cluster serves nobody until a restore finishes",
                              why->text);
    // Workers get that long to take up the pack and the secrets.
    clock_sleep_ms(MAINTENANCE_NOTICE_MS);
    return hold_lease(self, LEASE_MS, why) && hold_release(&self->pause, why) &&
           set_stage(self, RESTORE_NONE, why);
}

static void release_requests(store_request *requests, size_t count) {
    for (size_t i = 0; i < count; i++)
        store_arguments_fini(&requests[i].arguments);
}

// The file should have been read through once, so that damage is found before anything is written.
static bool restore(const redis_target *target, FILE *file, const archive_summary *summary,
                    um_problem *why) {
    store *redis = redis_target_open(target, why);
    if (!redis)
        return false;
    store_require_durability(redis);
    restorer self = {.redis = redis, .memory = um_arena_new(), .pause.redis = redis};
    self.name = player_id_format(player_id_new());
    name_set_init(&self.replaced);
    name_set_init(&self.banned);
    bool is_done = check_clock(redis, summary, why) && hold_lease(&self, LEASE_MS, why) &&
                   prepare_target(&self, why) && write_all(&self, file, why);
    um_problem ignored;
    if (self.has_lease)
        (void)hold_lease(&self, 0, &ignored);
    if (is_done && !places_scan(redis, &ignored))
        um_command_say("the next export or erasure will walk all keys: %s", ignored.text);
    release_requests(self.writes, self.write_count);
    release_requests((void *)self.indexes.data, self.indexes.size / sizeof(store_request));
    um_buffer_fini(&self.indexes);
    name_set_fini(&self.replaced);
    name_set_fini(&self.banned);
    um_buffer_fini(&self.misplaced);
    store_destroy(&redis);
    um_arena_destroy(&self.memory);
    return is_done;
}

// --- The commands' files

#define BACKUP_USAGE "umpire backup FILE [OPTIONS]"
#define RESTORE_USAGE "umpire restore FILE [OPTIONS]"

static bool is_standard_stream(const char *path) {
    return strcmp(path, "-") == 0;
}

static bool file_failed(const char *action, const char *path, um_problem *why) {
    return um_problem_set(why, "cannot %s %s: %s", action, path, strerror(errno));
}

static void print_summary(FILE *stream, const char *verb, const archive_summary *summary) {
    utc_text made = command_format_utc(summary->made_ms);
    fprintf(stream, "%s %" PRId64 " players, %" PRId64 " bytes, as of %s %s UTC\n", verb,
            summary->players, summary->bytes, made.date, made.time);
}

// A new file that only its owner can read, named `stem` and a random ending.
static FILE *create_draft(const char *stem, char path[PATH_MAX], um_problem *why) {
    int descriptor = -1;
    errno = ENAMETOOLONG;
    if (snprintf(path, PATH_MAX, "%s.partial-XXXXXX", stem) < PATH_MAX)
        descriptor = mkostemp(path, O_CLOEXEC);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
    if (!file)
        (void)file_failed("write", stem, why);
    return file;
}

// A backup may revise what it has written and a restore reads twice, so a pipe needs a file behind
// it.
static FILE *create_spool(um_problem *why) {
    const char *folder = getenv("TMPDIR");
    char stem[PATH_MAX], path[PATH_MAX];
    (void)snprintf(stem, sizeof stem, "%s/umpire-backup", folder && *folder ? folder : "/tmp");
    FILE *file = create_draft(stem, path, why);
    if (file)
        unlink(path);
    return file;
}

static bool copy_stream(FILE *from, FILE *to, um_problem *why) {
    char block[BUFSIZ];
    size_t size = 0;
    do
        size = fread(block, 1, sizeof block, from);
    while (fwrite(block, 1, size, to) == sizeof block);
    return (!ferror(from) && fflush(to) == 0 && !ferror(to)) ||
           file_failed("copy", "the backup", why);
}

// --- Backup

static bool back_up_to_output(store *redis, archive_summary *summary, um_problem *why) {
    if (isatty(STDOUT_FILENO))
        return um_problem_set(why, "a backup is not text: send it to a file or a pipe");
    // The shell made the file, and by its own umask.
    struct stat facts;
    if (fstat(STDOUT_FILENO, &facts) == 0 && S_ISREG(facts.st_mode) &&
        facts.st_mode & (S_IRWXG | S_IRWXO) && fchmod(STDOUT_FILENO, facts.st_mode & S_IRWXU) != 0)
        return file_failed("keep other users out of", "the output", why);
    FILE *spool = create_spool(why);
    if (!spool)
        return false;
    bool is_done = copier_run(redis, spool, summary, why) &&
                   (fseek(spool, 0, SEEK_SET) == 0 || file_failed("read", "the backup", why)) &&
                   copy_stream(spool, stdout, why);
    fclose(spool);
    return is_done;
}

static bool check_replaceable(const char *path, um_problem *why) {
    struct stat facts;
    if (stat(path, &facts) != 0)
        return true;
    FILE *old = S_ISREG(facts.st_mode) ? fopen(path, "re") : NULL;
    bool is_replaceable = old && (facts.st_size == 0 || archive_is_backup(old));
    if (old)
        fclose(old);
    return is_replaceable || um_problem_set(why, "%s exists, and is not a backup to replace", path);
}

// Overwrites `path` with its folder's.
static bool sync_folder_of(char *path) {
    int folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    bool is_synced = fsync(folder) == 0;
    close(folder);
    return is_synced;
}

// The name never stands for half a backup, even after a power cut.
static bool back_up_to_file(store *redis, const char *path, archive_summary *summary,
                            um_problem *why) {
    char draft[PATH_MAX];
    FILE *file = check_replaceable(path, why) ? create_draft(path, draft, why) : NULL;
    if (!file)
        return false;
    bool is_done =
        copier_run(redis, file, summary, why) &&
        ((fsync(fileno(file)) == 0 && rename(draft, path) == 0) || file_failed("write", path, why));
    fclose(file);
    if (!is_done)
        unlink(draft);
    return is_done && (sync_folder_of(draft) || file_failed("sync the folder of", path, why));
}

// Operands are whole arguments, so each has a terminator.
static const char *file_operand(const char *usage, const char *summary, const um_option *options,
                                int argc, char **argv) {
    um_option_list operands = {0};
    um_options_parse_or_exit(&(um_command_line){usage, summary, options, &operands}, argc, argv);
    if (operands.count == 1 && operands.values[0].size > 0)
        return operands.values[0].data;
    um_command_say("name one file, or - for a pipe: %s", usage);
    return NULL;
}

int command_backup(int argc, char **argv) {
    redis_target target = REDIS_TARGET_DEFAULTS;
    const um_option options[] = {REDIS_TARGET_OPTIONS(&target), {0}};
    const char *path = file_operand(BACKUP_USAGE,
                                    "Copies a running cluster's players, accounts, boards, packs "
                                    "and secrets to a file, or with - to stdout.",
                                    options, argc, argv);
    if (!path)
        return UM_COMMAND_MISUSED;
    um_problem why;
    archive_summary summary = {0};
    store *redis = redis_target_open(&target, &why);
    bool is_done =
        redis && (is_standard_stream(path) ? back_up_to_output(redis, &summary, &why)
                                           : back_up_to_file(redis, path, &summary, &why));
    store_destroy(&redis);
    if (!is_done)
        return um_command_end(UM_COMMAND_FAILED, &why);
    print_summary(is_standard_stream(path) ? stderr : stdout, "backed up", &summary);
    return UM_COMMAND_SUCCEEDED;
}

// --- Restore

static FILE *open_backup(const char *path, um_problem *why) {
    FILE *given = is_standard_stream(path) ? stdin : fopen(path, "re");
    if (!given)
        (void)file_failed("read", path, why);
    struct stat facts;
    if (!given || (fstat(fileno(given), &facts) == 0 && S_ISREG(facts.st_mode)))
        return given;
    FILE *spool = create_spool(why);
    bool is_copied = spool && copy_stream(given, spool, why);
    fclose(given);
    if (spool && !is_copied)
        fclose(spool);
    return is_copied ? spool : NULL;
}

int command_restore(int argc, char **argv) {
    redis_target target = REDIS_TARGET_DEFAULTS;
    bool only_checks = false;
    const um_option options[] = {
        REDIS_TARGET_OPTIONS(&target),
        {"check", NULL, "Only check that the file is whole", .flag = &only_checks},
        {0},
    };
    const char *path = file_operand(RESTORE_USAGE,
                                    "Writes a backup, or with - the one on stdin, into a cluster "
                                    "that nobody has played on.",
                                    options, argc, argv);
    if (!path)
        return UM_COMMAND_MISUSED;
    um_problem why;
    FILE *file = open_backup(path, &why);
    if (!file)
        return um_command_end(UM_COMMAND_FAILED, &why);
    archive_summary summary = {0};
    bool is_done = archive_read(file, NULL, NULL, &summary, &why) &&
                   (only_checks || restore(&target, file, &summary, &why));
    fclose(file);
    if (!is_done)
        return um_command_end(UM_COMMAND_FAILED, &why);
    print_summary(stdout, only_checks ? "whole:" : "restored", &summary);
    return UM_COMMAND_SUCCEEDED;
}
