#include "keys.h"

#include "../commands.h"
#include "../redis_target.h"
#include "auth/keyring.h"
#include "umpire/options.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

// Of a public key, in its file's name. Z85 has characters that a name cannot.
enum { NAME_BYTES = 8 };

bool key_folder_lock(const char *folder, um_problem *why) {
    struct stat about;
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0 || fstat(lock, &about) != 0 || flock(lock, LOCK_EX) != 0)
        um_problem_describe(why, "cannot use the folder '%s': %s", folder, strerror(errno));
    else if (about.st_uid != geteuid())
        um_problem_describe(why,
                            "run this as the owner of '%s' (user %u), who must read what it writes",
                            folder, (unsigned)about.st_uid);
    else
        return true;
    if (lock >= 0)
        close(lock);
    return false;
}

bool key_folder_lock_beside(const char *file, um_problem *why) {
    file_path copy;
    snprintf(copy.string, sizeof copy.string, "%s", file);
    return key_folder_lock(dirname(copy.string), why);
}

bool key_folder_path(file_path *out, const char *folder, curve_role role, const char *suffix,
                     um_problem *why) {
    char name[NAME_MAX];
    snprintf(name, sizeof name, "%s%s", curve_role_name(role), suffix);
    return paths_join(out, folder, name, why);
}

// One that we may not look at counts, so that it is reported and never replaced.
bool key_folder_has(const file_path *path) {
    return access(path->string, F_OK) == 0 || errno != ENOENT;
}

bool key_folder_write(const file_path *path, const curve_key *key, um_problem *why) {
    curve_key_text line = curve_key_format(key);
    line.string[CURVE_KEY_CHARACTERS] = '\n';
    bool is_written =
        paths_write_private(path->string, (um_text){line.string, sizeof line.string}, why);
    sodium_memzero(&line, sizeof line);
    return is_written;
}

static bool put_on_list(const char *folder, curve_role role, const curve_key *key, file_path *path,
                        um_problem *why) {
    char hex[2 * NAME_BYTES + 1], name[NAME_MAX];
    snprintf(name, sizeof name, "%s" CURVE_PUBLIC_SUFFIX,
             sodium_bin2hex(hex, sizeof hex, key->bytes, NAME_BYTES));
    file_path list;
    return paths_join(&list, folder, curve_list_name(role), why) &&
           paths_make_private_folder(list.string, why) &&
           paths_join(path, list.string, name, why) && key_folder_write(path, key, why);
}

// The list comes first: an entry whose secret was never written admits nobody.
bool key_folder_add(const char *folder, curve_role role, const file_path *path, um_problem *why) {
    curve_key secret, key;
    crypto_box_keypair(key.bytes, secret.bytes);
    file_path listed;
    bool is_added =
        put_on_list(folder, role, &key, &listed, why) && key_folder_write(path, &secret, why);
    sodium_memzero(&secret, sizeof secret);
    if (is_added)
        printf("made %s and %s\n", path->string, listed.string);
    return is_added;
}

// --- Redis's password

enum { RANDOM_BYTES = 32 };

redis_password redis_password_new(void) {
    uint8_t random[RANDOM_BYTES];
    randombytes_buf(random, sizeof random);
    redis_password password = {""};
    sodium_bin2hex(password.string, sizeof password.string, random, sizeof random);
    return password;
}

bool redis_password_write(const char *path, const redis_password *password, um_problem *why) {
    char line[sizeof password->string + 1];
    snprintf(line, sizeof line, "%s\n", password->string);
    return paths_write_private(path, um_text_of(line), why);
}

redis_password_rule redis_password_rule_of(const redis_password *password) {
    uint8_t hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(hash, (const uint8_t *)password->string, strlen(password->string));
    redis_password_rule rule = {"#"};
    sodium_bin2hex(rule.string + 1, sizeof rule.string - 1, hash, sizeof hash);
    return rule;
}

// --- `umpire keygen`. It never replaces a secret, so it can run at every start.

// What it can make: a key for each role, and then this.
enum { REDIS_PASSWORD = CURVE_ROLES, KINDS };

static bool choose(bool *wanted, um_text name, um_problem *why) {
    for (int kind = 0; kind < KINDS; kind++) {
        const char *known = kind == REDIS_PASSWORD ? "redis" : curve_role_name((curve_role)kind);
        if (um_text_equal(name, um_text_of(known))) {
            wanted[kind] = true;
            return true;
        }
    }
    return um_problem_set(why, "'%.*s' is not gateway, worker, client or redis", UM_PRINT(name));
}

static bool make_key(const char *folder, curve_role role, um_problem *why) {
    file_path path;
    if (!key_folder_path(&path, folder, role, CURVE_SECRET_SUFFIX, why))
        return false;
    if (!key_folder_has(&path))
        return key_folder_add(folder, role, &path, why);
    // It is not put back on the list, from which it may have been taken on purpose.
    curve_key secret;
    if (!curve_key_read(path.string, &secret, why))
        return false;
    curve_key key = curve_public_of(&secret);
    printf("kept %s, whose public key is %s\n", path.string, curve_key_format(&key).string);
    return true;
}

static bool make_password(const char *folder, um_problem *why) {
    file_path path;
    if (!paths_join(&path, folder, "redis.password", why))
        return false;
    bool is_there = key_folder_has(&path);
    redis_password password = redis_password_new();
    if (!(is_there ? password_file_read(path.string, &password, why)
                   : redis_password_write(path.string, &password, why)))
        return false;
    printf("%s %s\n", is_there ? "kept" : "made", path.string);
    return true;
}

int command_keygen(int argc, char **argv) {
    const char *folder = KEY_FOLDER_DEFAULT;
    um_option_list names = {0};
    const um_option options[] = {{"keys", "DIR", "The folder to make them in", .text = &folder},
                                 {0}};
    um_options_parse_or_exit(
        &(um_command_line){"umpire keygen [gateway] [worker] [client] [redis] [OPTIONS]",
                           "Makes the CURVE keys, and the Redis password, that a folder lacks. By "
                           "default, the three keys.",
                           options, &names},
        argc, argv);
    um_problem why;
    bool wanted[KINDS] = {0};
    for (size_t i = 0; i < names.count; i++) {
        if (!choose(wanted, names.values[i], &why))
            return um_command_end(UM_COMMAND_MISUSED, &why);
    }
    bool is_done = paths_make_private_folder(folder, &why) && key_folder_lock(folder, &why);
    for (curve_role role = 0; is_done && role < CURVE_ROLES; role++) {
        if (wanted[role] || names.count == 0)
            is_done = make_key(folder, role, &why);
    }
    if (is_done && wanted[REDIS_PASSWORD])
        is_done = make_password(folder, &why);
    return is_done ? UM_COMMAND_SUCCEEDED : um_command_end(UM_COMMAND_FAILED, &why);
}

// --- `umpire operator-key`, `umpire console-key` and `umpire server-key`.

static int print_key(keyring *keys, const shown_keys *wanted, const char *usage,
                     const char *summary, int argc, char **argv) {
    redis_target target = REDIS_TARGET_DEFAULTS;
    const um_option options[] = {REDIS_TARGET_OPTIONS(&target), {0}};
    um_options_parse_or_exit(&(um_command_line){usage, summary, options, NULL}, argc, argv);
    um_problem why;
    um_arena *memory = um_arena_new();
    store *redis = redis_target_open(&target, &why);
    bool is_loaded = redis && keyring_load(redis, memory, keys, &why);
    store_destroy(&redis);
    um_arena_destroy(&memory);
    if (!is_loaded)
        return um_command_end(UM_COMMAND_FAILED, &why);
    puts(wanted->in_use);
    return UM_COMMAND_SUCCEEDED;
}

int command_operator_key(int argc, char **argv) {
    keyring keys = {0};
    return print_key(&keys, &keys.operator_keys, "umpire operator-key [OPTIONS]",
                     "Prints the cluster's operator key, with which a load test's players are "
                     "test players.",
                     argc, argv);
}

int command_console_key(int argc, char **argv) {
    keyring keys = {0};
    return print_key(&keys, &keys.console_keys, "umpire console-key [OPTIONS]",
                     "Prints the key that opens the operator's console, at /console/.", argc, argv);
}

int command_server_key(int argc, char **argv) {
    keyring keys = {0};
    return print_key(&keys, &keys.server_keys, "umpire server-key [OPTIONS]",
                     "Prints the key with which your own server posts to /api/server/call.", argc,
                     argv);
}
