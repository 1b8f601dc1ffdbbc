// Who a player is, and their scores, name and ban.
#include "auth/revocations.h"
#include "console.h"
#include "store/boards.h"
#include "store/keys.h"
#include "store/oom.h"
#include "store/pieces.h"
#include "umpire/codes.h"

#include <stdio.h>
#include <stdlib.h>

bool profile_load(task *self, player_id player, profile *out) {
    *out = (profile){.uuid = player_id_format(player)};
    store *redis = self->redis;
    um_arena *memory = self->memory;
    const um_value *name, *account, *banned, *played;
    if (!(name = store_command(redis, memory, "HGET " KEY_NAMES " %s", out->uuid.string)) ||
        !(account = store_command(redis, memory, "HMGET %s userId email",
                                  key_of_account(KEY_ACCOUNT, player).data)) ||
        !(banned = store_command(redis, memory, "SISMEMBER " KEY_BANS " %s", out->uuid.string)) ||
        !(played =
              store_command(redis, memory, "EXISTS %s", key_of_player(KEY_RECORD, player).data)))
        return task_fail(self, NULL);
    out->name = um_string(name);
    out->user_id = um_string(um_at(account, 0));
    out->email = um_string(um_at(account, 1));
    out->is_banned = um_int(banned, 0) == 1;
    out->is_known =
        out->name.size > 0 || out->user_id.size > 0 || out->is_banned || um_int(played, 0) == 1;
    return true;
}

bool profile_require(task *self, profile *out) {
    return profile_load(self, self->player, out) &&
           (out->is_known ||
            task_refuse(self, CODE_PLAYER_NOT_FOUND, "Nothing is stored of %s", self->uuid.string));
}

static void put_or_nil(um_writer *out, const char *key, um_text text) {
    if (text.size > 0)
        um_put_text(out, key, text);
    else
        um_put_nil(out, key);
}

void profile_put(const profile *self, um_writer *out) {
    um_put_string(out, "uuid", self->uuid.string);
    put_or_nil(out, "name", self->name);
    put_or_nil(out, "userId", self->user_id);
    if (self->email.size > 0)
        um_put_text(out, "email", self->email);
    um_put_bool(out, "banned", self->is_banned);
}

// --- Scores, names and bans

enum { PLAIN_NAME_DIGITS = 6 };

static const char row_script[] =
    "#!lua flags=no-writes\n"
    "local member = redis.call('HGET', KEYS[2], ARGV[1])\n"
    "if not member then return {} end\n"
    "local score = member:match('^(.-)=') or redis.call('ZSCORE', KEYS[1], member)\n"
    "return {member, score, redis.call('ZRANK', KEYS[1], member)}";

enum { AT_MEMBER, AT_SCORE, AT_RANK };

typedef struct {
    board_table_name table;
    size_t board_size; // the table's name starts with the board's
    board_row row;
    int64_t rank;
} placing;

typedef struct {
    task *task;
    um_buffer placings;
} score_search;

static bool find_rows(void *context, um_arena *memory, const board_table *tables, size_t count,
                      um_problem *why) {
    score_search *self = context;
    store_request *requests = um_arena_alloc(memory, count, sizeof *requests);
    for (size_t i = 0; i < count; i++) {
        requests[i] = board_table_request(&tables[i], row_script);
        store_arguments_add(&requests[i].arguments, um_text_of(self->task->uuid.string));
    }
    if (!pieces_run(self->task->redis, memory, requests, count, why))
        return false;
    for (size_t i = 0; i < count; i++) {
        const um_value *reply = requests[i].reply;
        placing found = {board_table_format(&tables[i]), tables[i].board.size,
                         .rank = um_int(um_at(reply, AT_RANK), -1) + 1};
        if (boards_parse_row(um_string(um_at(reply, AT_MEMBER)), um_string(um_at(reply, AT_SCORE)),
                             &found.row))
            um_buffer_append(&self->placings, &found, sizeof found);
    }
    return true;
}

// By board and then by table, since "laps-hard" would come between "laps" and its days.
static int compare_placings(const void *left, const void *right) {
    const placing *a = left, *b = right;
    size_t shared = a->board_size < b->board_size ? a->board_size : b->board_size;
    int order = memcmp(a->table.string, b->table.string, shared);
    if (order == 0)
        order = (int)a->board_size - (int)b->board_size;
    return order != 0 ? order : strcmp(a->table.string, b->table.string);
}

static void put_placings(um_writer *out, placing *all, size_t count) {
    if (count > 0)
        qsort(all, count, sizeof *all, compare_placings);
    um_open_array(out, "scores");
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && compare_placings(&all[i - 1], &all[i]) == 0)
            continue; // the walk may visit a table twice
        um_open_map(out, NULL);
        um_put_text(out, "board", (um_text){all[i].table.string, all[i].board_size});
        um_put_string(out, "table", all[i].table.string);
        if (all[i].rank > 0)
            um_put_int(out, "rank", all[i].rank);
        else
            um_put_bool(out, "hidden", true);
        boards_put_score(out, &all[i].row);
        um_put_int(out, "time", all[i].row.time_ms);
        um_close(out);
    }
    um_close(out);
}

bool players_show_scores(task *self) {
    profile who;
    if (!profile_require(self, &who))
        return false;
    score_search search = {.task = self};
    um_problem why;
    bool is_read = board_index_walk(self->redis, (um_text){0}, find_rows, &search, &why);
    put_placings(self->out, (placing *)search.placings.data,
                 search.placings.size / sizeof(placing));
    um_buffer_fini(&search.placings);
    return is_read || task_fail(self, &why);
}

bool players_check_board(task *self) {
    um_text board = task_text(self, "board"), name = task_text(self, "table");
    board_table table;
    if (!boards_is_name(board))
        return task_refuse(self, CODE_INVALID_PAYLOAD,
                           "A board's name is 1 to %d letters, digits, '-', '_' or '.'",
                           BOARD_NAME_BYTES_MAX);
    return name.size == 0 ||
           (board_table_parse(name, &table) && um_text_equal(table.board, board)) ||
           task_refuse(self, CODE_INVALID_PAYLOAD, "'table' is not a table of that board");
}

bool players_remove_score(task *self) {
    profile who;
    um_problem why;
    board_removals removed = {0};
    if (!profile_require(self, &who))
        return false;
    board_table table;
    if (board_table_parse(task_text(self, "table"), &table)
            ? !board_removal_run_in(self->redis, &table, self->player, &removed, &why)
            : !board_removal_run(self->redis, task_text(self, "board"), self->player, &removed,
                                 &why))
        return task_fail(self, &why);
    um_put_int(self->out, "removed", (int64_t)removed.count);
    return true;
}

static bool set_ban(task *self, bool is_banned) {
    um_problem why;
    bool has_changed = false;
    board_removals removed = {0};
    if (!bans_set(self->redis, self->memory, self->player, is_banned, &has_changed, &removed, &why))
        return task_fail(self, &why);
    um_put_bool(self->out, "changed", has_changed);
    um_put_int(self->out, is_banned ? "removed" : "restored", (int64_t)removed.count);
    return true;
}

bool players_ban(task *self) {
    profile who;
    return profile_require(self, &who) && set_ban(self, true);
}

// The ban may be all that was stored of the player, so a second try must not need them known.
bool players_unban(task *self) {
    return set_ban(self, false);
}

// Replaced and not dropped, since an account puts back its first name where it finds none.
bool players_reset_name(task *self) {
    profile who;
    if (!profile_require(self, &who))
        return false;
    char plain[sizeof "Player-" + PLAIN_NAME_DIGITS];
    (void)snprintf(plain, sizeof plain, "Player-%.*s", PLAIN_NAME_DIGITS, self->uuid.string);
    bool changes = who.name.size > 0 && !um_text_equal(who.name, um_text_of(plain));
    um_put_bool(self->out, "changed", changes);
    const um_text words[] = {um_text_of(KEY_NAMES), um_text_of("HSET"),
                             um_text_of(self->uuid.string), um_text_of(plain)};
    return !changes ||
           store_eval_texts(self->redis, self->memory, oom_allowed_script, 1, words,
                            UM_COUNT_OF(words)) ||
           task_fail(self, NULL);
}
