// Replacing a secret takes two commands. `umpire rotate` has a new one accepted beside the old, and
// then puts it to use. `umpire retire` stops the old one being accepted.
//
// Each function prints what it did. One that fails or is interrupted leaves the cluster working.
#include "../commands.h"
#include "../redis_target.h"
#include "auth/keyring.h"
#include "base/clock.h"
#include "keys.h"
#include "store/keys.h"
#include "umpire/base.h"
#include "umpire/options.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

typedef struct {
    redis_target redis;
    const char *folder;
    int64_t wait_ms; // between being accepted and being used
    bool only_prepares, retires;
    int64_t keep; // 0 when it was not given
} rotation_plan;

// `kind` tells apart the secrets that share a function. A CURVE key's is its curve_role.
typedef bool rotation_step(const rotation_plan *plan, int kind, um_problem *why);

enum { STORED_SIGNING_KEY, STORED_OPERATOR_KEY, STORED_CONSOLE_KEY, STORED_SERVER_KEY };

// --- Rotating a CURVE key. ROLE.next is a secret that is listed and not yet used, and ROLE.former
// is the public half of the one that was replaced, until it is retired.

typedef struct {
    file_path secret, next, former;
    curve_key current_key, former_key; // public
    bool has_former;
} key_history;

static bool read_public_half(const char *path, curve_key *out, um_problem *why) {
    curve_key secret;
    if (!curve_key_read(path, &secret, why))
        return false;
    *out = curve_public_of(&secret);
    sodium_memzero(&secret, sizeof secret);
    return true;
}

static bool read_history(key_history *self, const char *folder, curve_role role, um_problem *why) {
    if (!key_folder_lock(folder, why) ||
        !key_folder_path(&self->secret, folder, role, CURVE_SECRET_SUFFIX, why) ||
        !key_folder_path(&self->next, folder, role, ".next", why) ||
        !key_folder_path(&self->former, folder, role, ".former", why) ||
        !read_public_half(self->secret.string, &self->current_key, why))
        return false;
    self->has_former = key_folder_has(&self->former);
    if (self->has_former && !curve_key_read(self->former.string, &self->former_key, why))
        return false;
    // They are equal after a rotation that was interrupted at its last step.
    self->has_former = self->has_former && !curve_key_equal(&self->former_key, &self->current_key);
    return true;
}

static bool check_next_is_listed(const key_history *history, const char *folder, curve_role role,
                                 um_problem *why) {
    curve_key next;
    curve_list listed;
    return read_public_half(history->next.string, &next, why) &&
           curve_list_read(folder, role, &listed, why) &&
           (curve_list_has(&listed, &next) ||
            um_problem_set(why, "the key of %s is not in %s/%s. Delete that file to start again",
                           history->next.string, folder, curve_list_name(role)));
}

static bool curve_key_rotate(const rotation_plan *plan, curve_role role, key_history *history,
                             um_problem *why) {
    if (history->has_former)
        return um_problem_set(why,
                              "the last rotation is not over. Run 'umpire retire %s-key' first",
                              curve_role_name(role));
    if (!key_folder_has(&history->next) && !key_folder_add(plan->folder, role, &history->next, why))
        return false;
    if (plan->only_prepares) {
        printf("copy the new %s file to the other hosts, then rotate without --prepare\n",
               CURVE_PUBLIC_SUFFIX);
        return true;
    }
    clock_sleep_ms(plan->wait_ms);
    if (!check_next_is_listed(history, plan->folder, role, why) ||
        !key_folder_write(&history->former, &history->current_key, why))
        return false;
    if (rename(history->next.string, history->secret.string) != 0)
        return um_problem_set(why, "cannot replace %s: %s", history->secret.string,
                              strerror(errno));
    printf("%s is now the new key; the old one is accepted until it is retired\n",
           history->secret.string);
    return true;
}

static bool remove_file(const char *path, um_problem *why) {
    return unlink(path) == 0 || um_problem_set(why, "cannot remove %s: %s", path, strerror(errno));
}

// By contents, since a file on the list may have been given any name.
static bool remove_if_former(void *history, const char *path, um_problem *why) {
    curve_key key;
    um_problem ignored;
    if (!curve_key_read(path, &key, &ignored) ||
        !curve_key_equal(&key, &((const key_history *)history)->former_key))
        return true;
    if (!remove_file(path, why))
        return false;
    printf("removed %s\n", path);
    return true;
}

static bool curve_key_retire(const rotation_plan *plan, curve_role role, key_history *history,
                             um_problem *why) {
    if (!history->has_former) {
        printf("there is no old %s key\n", curve_role_name(role));
        return true;
    }
    if (!curve_list_walk(plan->folder, role, remove_if_former, history, why) ||
        !remove_file(history->former.string, why))
        return false;
    printf("retired %s; remove it from other hosts too\n",
           curve_key_format(&history->former_key).string);
    return true;
}

static bool change_curve_key(const rotation_plan *plan, int kind, um_problem *why) {
    curve_role role = (curve_role)kind;
    key_history history;
    return read_history(&history, plan->folder, role, why) &&
           (plan->retires ? curve_key_retire : curve_key_rotate)(plan, role, &history, why);
}

// --- Rotating the keys that are kept in Redis. Each field holds its keys end to end: the first is
// used, and all are accepted.

static const char swap_script[] = {
#include "secrets_swap.lua.inc"
};

static const struct ring_shape {
    const char *field;
    size_t key_bytes, keys_max;
} shapes[] = {
    [STORED_SIGNING_KEY] = {"signing", KEYRING_STORED_KEY_BYTES, KEYRING_KEYS_MAX},
    [STORED_OPERATOR_KEY] = {"operator", KEYRING_KEY_BYTES, KEYRING_OPERATOR_KEYS_MAX},
    [STORED_CONSOLE_KEY] = {"console", KEYRING_KEY_BYTES, KEYRING_OPERATOR_KEYS_MAX},
    [STORED_SERVER_KEY] = {"server", KEYRING_KEY_BYTES, KEYRING_OPERATOR_KEYS_MAX},
};

typedef struct {
    const struct ring_shape *shape;
    store *redis;
    um_arena *memory;
    um_text keys;
} stored_ring;

static size_t count_keys(const stored_ring *self) {
    return self->keys.size / self->shape->key_bytes;
}

static bool read_ring(stored_ring *self, um_problem *why) {
    const um_value *keys =
        store_command(self->redis, self->memory, "HGET " KEY_SECRETS " %s", self->shape->field);
    if (!keys)
        return um_problem_set(why, "%s", store_last_problem(self->redis));
    self->keys = um_string(keys);
    if (self->keys.size == 0)
        return um_problem_set(why, "this Redis has no %s key: no cluster has run on it",
                              self->shape->field);
    return self->keys.size % self->shape->key_bytes == 0 ||
           um_problem_set(why, "the Redis key %s is damaged", KEY_SECRETS);
}

static bool replace_keys(stored_ring *self, um_text keys, um_problem *why) {
    const um_text arguments[] = {um_text_of(KEY_SECRETS), um_text_of(self->shape->field),
                                 self->keys, keys};
    const um_value *reply = store_eval_texts(self->redis, self->memory, swap_script, 1, arguments,
                                             UM_COUNT_OF(arguments));
    if (!reply)
        return um_problem_set(why, "%s", store_last_problem(self->redis));
    self->keys = keys;
    return um_int(reply, 0) == 1 ||
           um_problem_set(why, "something else changed the %s keys meanwhile", self->shape->field);
}

// Every gateway must accept the new key before any process uses it, so it starts at the back.
static bool add_key(stored_ring *self, int64_t wait_ms, um_problem *why) {
    const struct ring_shape *shape = self->shape;
    if (count_keys(self) >= shape->keys_max)
        return um_problem_set(why,
                              "there can be only %zu %s keys. Run 'umpire retire %s-key' first",
                              shape->keys_max, shape->field, shape->field);
    // The new key, the old ones, and the new key again.
    size_t size = self->keys.size + shape->key_bytes;
    char *keys = um_arena_alloc(self->memory, size + shape->key_bytes, 1);
    randombytes_buf(keys, shape->key_bytes);
    memcpy(keys + shape->key_bytes, self->keys.data, self->keys.size);
    memcpy(keys + size, keys, shape->key_bytes);
    if (!replace_keys(self, (um_text){keys + shape->key_bytes, size}, why))
        return false;
    clock_sleep_ms(wait_ms);
    if (!replace_keys(self, (um_text){keys, size}, why))
        return false;
    printf("a new %s key is in use; old ones still accepted: %zu\n", shape->field,
           count_keys(self) - 1);
    return true;
}

static bool drop_keys(stored_ring *self, size_t keep, um_problem *why) {
    size_t count = count_keys(self), kept = MIN(MAX(keep, 1), count);
    if (!replace_keys(self, (um_text){self->keys.data, kept * self->shape->key_bytes}, why))
        return false;
    printf("%s keys retired: %zu; kept: %zu\n", self->shape->field, count - kept, kept);
    return true;
}

static bool change_stored_key(const rotation_plan *plan, int kind, um_problem *why) {
    stored_ring ring = {&shapes[kind], redis_target_open(&plan->redis, why),
                        .memory = um_arena_new()};
    if (ring.redis)
        store_require_durability(ring.redis);
    bool is_done = ring.redis && read_ring(&ring, why) &&
                   (plan->retires ? drop_keys(&ring, (size_t)plan->keep, why)
                                  : add_key(&ring, plan->wait_ms, why));
    store_destroy(&ring.redis);
    um_arena_destroy(&ring.memory);
    return is_done;
}

// --- Redis lets a user have several passwords, and our programs read the file at each connection.
// So the new one is added to Redis first, and then put in the file.

typedef struct {
    const char *url_text;
    store_url url;
    redis_password current;
    store *redis;
    um_arena *memory;
} redis_login;

static bool read_url(redis_login *self, um_problem *why) {
    if (self->url_text && !store_url_parse(self->url_text, &self->url, why))
        return false;
    if (!self->url.login.password_file[0])
        return um_problem_set(why, "give the cluster's --redis URL, which must have "
                                   "?password-file=PATH for its password to change while it runs");
    return self->url.kind == URL_SINGLE ||
           um_problem_set(why,
                          "with Sentinel or Cluster each server has its own passwords. Add the "
                          "new one to each with ACL SETUSER, and then put it in the file");
}

// `first_rule` is applied in the same command, so the user is never without a password.
static bool allow(redis_login *self, const char *first_rule, const redis_password *password,
                  um_problem *why) {
    const char *user = self->url.login.user[0] ? self->url.login.user : "default";
    return store_command(self->redis, self->memory, "ACL SETUSER %s %s %s", user, first_rule,
                         redis_password_rule_of(password).string) ||
           um_problem_set(why, "cannot change the password: %s", store_last_problem(self->redis));
}

// A Redis that restarted just before the file changed knows only the old password.
static bool confirm_or_undo(redis_login *self, um_problem *why) {
    store *fresh = store_new(self->url_text, why);
    if (!fresh)
        return false;
    bool is_accepted = store_command(fresh, self->memory, "PING") != NULL;
    if (!is_accepted)
        um_problem_describe(why, "cannot confirm the new password: %s", store_last_problem(fresh));
    if (!is_accepted && store_last_failure(fresh) == STORE_DENIED &&
        redis_password_write(self->url.login.password_file, &self->current, why))
        um_problem_describe(why, "%s. The old one is back in the file", why->text);
    store_destroy(&fresh);
    return is_accepted;
}

static bool add_password(redis_login *self, um_problem *why) {
    redis_password next = redis_password_new();
    return allow(self, redis_password_rule_of(&self->current).string, &next, why) &&
           redis_password_write(self->url.login.password_file, &next, why) &&
           confirm_or_undo(self, why);
}

static bool change_password(const rotation_plan *plan, int kind, um_problem *why) {
    (void)kind;
    redis_login login = {.url_text = plan->redis.url};
    const char *path = login.url.login.password_file;
    if (!read_url(&login, why) || !key_folder_lock_beside(path, why) ||
        !password_file_read(path, &login.current, why))
        return false;
    login.redis = store_new(login.url_text, why);
    login.memory = um_arena_new();
    bool is_done = login.redis && (plan->retires ? allow(&login, "resetpass", &login.current, why)
                                                 : add_password(&login, why));
    store_destroy(&login.redis);
    um_arena_destroy(&login.memory);
    if (!is_done)
        return false;
    if (plan->retires)
        printf("Redis accepts only the password in %s\n", path);
    else
        printf("%s has a new password; the old one is accepted until it is retired\n", path);
    printf("unless Redis starts as 'umpire redis --password-file', save this with ACL SAVE or "
           "CONFIG REWRITE\n");
    return true;
}

// --- `umpire rotate` and `umpire retire`.

#define SECRET_NAMES                                                                   \
    "gateway-key, worker-key, client-key, redis-password, signing-key, operator-key, " \
    "console-key or server-key"

// Gateways read their folders and Redis every second.
enum { DEFAULT_WAIT_MS = 5000, WAIT_MS_MAX = 3600 * 1000 };

typedef struct {
    const char *name;
    rotation_step *change;
    int kind;
    bool can_prepare, needs_keep;
} known_secret;

static const known_secret secrets[] = {
    {"gateway-key", change_curve_key, CURVE_GATEWAY, .can_prepare = true},
    {"worker-key", change_curve_key, CURVE_WORKER, .can_prepare = true},
    {"client-key", change_curve_key, CURVE_CLIENT, .can_prepare = true},
    {"redis-password", change_password, .kind = 0},
    {"signing-key", change_stored_key, STORED_SIGNING_KEY, .needs_keep = true},
    {"operator-key", change_stored_key, .kind = STORED_OPERATOR_KEY},
    {"console-key", change_stored_key, .kind = STORED_CONSOLE_KEY},
    {"server-key", change_stored_key, .kind = STORED_SERVER_KEY},
};

// clang-format off
#define PLACE_OPTIONS(plan)                                                    \
    {"keys", "DIR", "The folder of CURVE keys", .text = &(plan)->folder},      \
    REDIS_TARGET_OPTIONS(&(plan)->redis)
// clang-format on

static const known_secret *read_secret(const char *usage, const char *summary,
                                       const um_option *options, int argc, char **argv) {
    um_option_list operands = {0};
    um_options_parse_or_exit(&(um_command_line){usage, summary, options, &operands}, argc, argv);
    for (size_t i = 0; operands.count == 1 && i < UM_COUNT_OF(secrets); i++) {
        if (um_text_equal(operands.values[0], um_text_of(secrets[i].name)))
            return &secrets[i];
    }
    um_command_say("name one secret: " SECRET_NAMES);
    return NULL;
}

static int run(const known_secret *secret, const rotation_plan *plan) {
    um_problem why;
    return secret->change(plan, secret->kind, &why) ? UM_COMMAND_SUCCEEDED
                                                    : um_command_end(UM_COMMAND_FAILED, &why);
}

int command_rotate(int argc, char **argv) {
    rotation_plan plan = {REDIS_TARGET_DEFAULTS, KEY_FOLDER_DEFAULT, .wait_ms = DEFAULT_WAIT_MS};
    const um_option options[] = {
        PLACE_OPTIONS(&plan),
        {"wait-ms", "MS", "How long gateways have to learn a new key before it is used",
         .integer = &plan.wait_ms, .max = WAIT_MS_MAX},
        {"prepare", NULL, "Only make and list a CURVE key, to be copied to other hosts",
         .flag = &plan.only_prepares},
        {0},
    };
    const known_secret *secret =
        read_secret("umpire rotate SECRET [OPTIONS]",
                    "Puts a new secret to use in a running cluster. The old one is accepted until "
                    "it is retired.\nSECRET is " SECRET_NAMES ".",
                    options, argc, argv);
    if (!secret)
        return UM_COMMAND_MISUSED;
    if (plan.only_prepares && !secret->can_prepare) {
        um_command_say("--prepare is for gateway-key, worker-key and client-key");
        return UM_COMMAND_MISUSED;
    }
    return run(secret, &plan);
}

int command_retire(int argc, char **argv) {
    rotation_plan plan = {REDIS_TARGET_DEFAULTS, KEY_FOLDER_DEFAULT, .retires = true};
    const um_option options[] = {
        PLACE_OPTIONS(&plan),
        {"keep", "N", "How many of the latest signing keys stay", .integer = &plan.keep, .min = 1,
         .max = KEYRING_KEYS_MAX},
        {0},
    };
    const known_secret *secret =
        read_secret("umpire retire SECRET [OPTIONS]",
                    "Stops accepting what `umpire rotate` replaced.\nSECRET is " SECRET_NAMES ".",
                    options, argc, argv);
    if (!secret)
        return UM_COMMAND_MISUSED;
    if (secret->needs_keep == (plan.keep > 0))
        return run(secret, &plan);
    if (secret->needs_keep)
        um_command_say(
            "a guest whose token was signed by a retired key loses their progress, so say "
            "how many keys stay. --keep 1 leaves only the one in use");
    else
        um_command_say("--keep is for signing-key");
    return UM_COMMAND_MISUSED;
}
