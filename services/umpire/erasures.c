// `umpire erasures list` and `apply`: carrying erasures over to a cluster that was restored from an
// earlier backup. Only a digest of each uuid is kept, so every uuid there is tried against them.
#include "auth/personal.h"
#include "auth/revocations.h"
#include "backup/archive.h"
#include "base/clock.h"
#include "commands.h"
#include "name_set.h"
#include "redis_target.h"
#include "store/keys.h"
#include "store/scan.h"
#include "umpire/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { UUID_BYTES = sizeof(player_uuid) - 1, LIST_BYTES_MAX = 256 << 20 };

// --- Listing

// An entry is [id, [name, digest, name, kind, ...]], and its id starts with its time.
static bool print_page(void *context, um_arena *memory, const piece *page, um_problem *why) {
    (void)context, (void)why;
    if (!um_text_equal(page->key, um_text_of(KEY_LASTING_REVOCATIONS)))
        return true;
    for (size_t i = 0; i < um_count(page->items); i++) {
        const um_value *entry = um_at(page->items, i), *fields = um_at(entry, 1);
        if (!um_is(um_at(fields, 3), "erased"))
            continue;
        utc_text when = command_format_utc(
            strtoll(um_arena_copy(memory, um_string(um_at(entry, 0))).data, NULL, 10));
        printf("%.*s %sT%sZ\n", UM_PRINT(um_string(um_at(fields, 1))), when.date, when.time);
    }
    return true;
}

static bool list_backup(const char *path, um_problem *why) {
    FILE *file = fopen(path, "re");
    if (!file)
        return um_problem_set(why, "cannot read %s: %s", path, strerror(errno));
    bool is_done = archive_read(file, print_page, NULL, &(archive_summary){0}, why);
    fclose(file);
    return is_done;
}

static bool list_cluster(const redis_target *target, um_problem *why) {
    store *redis = redis_target_open(target, why);
    bool is_done =
        redis && pieces_walk(redis, um_text_of(KEY_LASTING_REVOCATIONS), print_page, NULL, why);
    store_destroy(&redis);
    return is_done;
}

int command_erasures_list(int argc, char **argv) {
    redis_target target = REDIS_TARGET_DEFAULTS;
    const char *backup = NULL;
    const um_option options[] = {
        REDIS_TARGET_OPTIONS(&target),
        {"from-backup", "FILE", "List those in this backup, instead of a cluster's",
         .text = &backup},
        {0},
    };
    um_options_parse_or_exit(
        &(um_command_line){"umpire erasures list [OPTIONS]",
                           "Prints the digest and time of each erasure of the last year, for "
                           "`umpire erasures apply`.",
                           options, NULL},
        argc, argv);
    um_problem why;
    bool is_done = backup ? list_backup(backup, &why) : list_cluster(&target, &why);
    return is_done ? UM_COMMAND_SUCCEEDED : um_command_end(UM_COMMAND_FAILED, &why);
}

// --- Applying

typedef struct {
    store *redis;
    um_buffer digests, players; // arrays of player_id
    name_set wanted, found;
} carry_over;

static um_text bytes_of(const player_id *id) {
    return (um_text){(const char *)id->bytes, sizeof id->bytes};
}

static size_t count_of(const um_buffer *ids) {
    return ids->size / sizeof(player_id);
}

static player_id id_at(const um_buffer *ids, size_t index) {
    return ((const player_id *)(const void *)ids->data)[index];
}

static bool parse_list(carry_over *self, const char *text, um_problem *why) {
    for (size_t number = 1; *text; number++) {
        um_text word = {text, strcspn(text, " \t\r\n")};
        size_t line_size = strcspn(text, "\n");
        player_id digest;
        if (player_id_parse(word, &digest)) {
            if (name_set_add(&self->wanted, bytes_of(&digest)))
                um_buffer_append(&self->digests, &digest, sizeof digest);
        } else if (strspn(text, " \t\r") < line_size) {
            return um_problem_set(why, "line %zu is not one that `umpire erasures list` prints",
                                  number);
        }
        text += line_size + (text[line_size] == '\n');
    }
    return true;
}

static bool read_list(carry_over *self, const char *path, um_problem *why) {
    um_buffer text = {0};
    bool is_read =
        (command_read_file(strcmp(path, "-") == 0 ? NULL : path, LIST_BYTES_MAX, &text, why) ||
         um_problem_set(why, "cannot read %s: %s", path, why->text)) &&
        (strlen(um_buffer_string(&text)) == text.size ||
         um_problem_set(why, "%s is not text", path)) &&
        parse_list(self, um_buffer_string(&text), why);
    um_buffer_fini(&text);
    return is_read;
}

static void match_text(carry_over *self, um_text text) {
    for (size_t at = 0; at + UUID_BYTES <= text.size; at++) {
        player_id player;
        if (text.data[at + 8] != '-' ||
            !player_id_parse((um_text){text.data + at, UUID_BYTES}, &player))
            continue;
        player_id digest = revocations_digest(player);
        if (name_set_has(&self->wanted, bytes_of(&digest)) &&
            name_set_add(&self->found, bytes_of(&player)))
            um_buffer_append(&self->players, &player, sizeof player);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): a piece is at most three deep.
static void match_value(carry_over *self, const um_value *value) {
    match_text(self, um_string(value));
    for (size_t i = 0; i < um_count(value); i++)
        match_value(self, um_at(value, i));
}

static bool match_page(void *context, um_arena *memory, const piece *page, um_problem *why) {
    (void)memory, (void)why;
    match_value(context, page->items);
    return true;
}

// Keys of one player are known by their names.
static bool match_keys(void *context, um_arena *memory, const um_value *keys, um_problem *why) {
    (void)memory;
    carry_over *self = context;
    for (size_t i = 0; i < um_count(keys); i++) {
        um_text key = um_string(um_at(keys, i));
        player_id owner;
        match_text(self, key);
        if (!key_parse_any_player(key, &owner) && !key_has_prefix(key, KEY_ACCOUNT) &&
            !key_has_prefix(key, KEY_SESSIONS) && !key_has_prefix(key, KEY_THROTTLE) &&
            !pieces_walk(self->redis, key, match_page, self, why))
            return false;
    }
    return true;
}

// Of all on the list: a guest who is not in the backup still has a token that it would accept.
static bool void_tokens(const carry_over *self, um_problem *why) {
    um_arena *memory = um_arena_new();
    bool is_done = true;
    for (size_t i = 0; is_done && i < count_of(&self->digests); i++, um_arena_clear(memory))
        is_done = revocations_publish(
            self->redis, memory,
            &(revocation){.kind = REVOKE_ERASED, .player = id_at(&self->digests, i)});
    um_arena_destroy(&memory);
    return is_done || um_problem_set(why, "%s", store_last_problem(self->redis));
}

static bool erase_found(const carry_over *self, um_problem *left, um_problem *why) {
    for (size_t i = 0; i < count_of(&self->players); i++) {
        erasure_tally tally = {0};
        if (!personal_erase(self->redis, id_at(&self->players, i), &tally, why))
            return false;
        if (tally.left_in[0])
            um_problem_describe(left, "the key %s mentions %s", tally.left_in,
                                player_id_format(id_at(&self->players, i)).string);
    }
    return true;
}

static bool apply(carry_over *self, um_problem *why) {
    if (count_of(&self->digests) == 0)
        return true;
    store_require_durability(self->redis);
    um_command_say("applying %zu erasures, which takes %d s or more", count_of(&self->digests),
                   PERSONAL_SETTLE_MS / 1000);
    if (!void_tokens(self, why))
        return false;
    // Twice, since requests under way may store more, even of a player who was not there at first.
    um_problem left = {""};
    for (int pass = 0; pass < 2; pass++) {
        clock_sleep_ms((int64_t)pass * PERSONAL_SETTLE_MS);
        if (!scan_keys(self->redis, KEY_PATTERN, match_keys, self, why) ||
            !erase_found(self, &left, why))
            return um_problem_set(why, "%s. Run the command again", why->text);
    }
    return !left.text[0] ||
           um_problem_set(why,
                          "%s, and was left as it is because there is no rule for it. What "
                          "has a rule was erased",
                          left.text);
}

int command_erasures_apply(int argc, char **argv) {
    static const char usage[] = "umpire erasures apply FILE [OPTIONS]";
    redis_target target = REDIS_TARGET_DEFAULTS;
    um_option_list operands = {0};
    const um_option options[] = {REDIS_TARGET_OPTIONS(&target), {0}};
    um_options_parse_or_exit(
        &(um_command_line){usage,
                           "Erases the players on a list that `umpire erasures list` printed, and "
                           "voids their tokens. It cannot be undone.",
                           options, &operands},
        argc, argv);
    if (operands.count != 1) {
        um_command_say("name one file, or - for stdin: %s", usage);
        return UM_COMMAND_MISUSED;
    }
    um_problem why;
    carry_over self = {0};
    name_set_init(&self.wanted);
    name_set_init(&self.found);
    if (read_list(&self, operands.values[0].data, &why))
        self.redis = redis_target_open(&target, &why);
    bool is_done = self.redis && apply(&self, &why);
    if (is_done)
        printf("applied %zu erasures: %zu of those players were stored here\n",
               count_of(&self.digests), count_of(&self.players));
    store_destroy(&self.redis);
    name_set_fini(&self.wanted);
    name_set_fini(&self.found);
    um_buffer_fini(&self.digests);
    um_buffer_fini(&self.players);
    return is_done ? UM_COMMAND_SUCCEEDED : um_command_end(UM_COMMAND_FAILED, &why);
}
