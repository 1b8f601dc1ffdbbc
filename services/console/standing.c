#include "standing.h"

#include "auth/bans.h"
#include "base/memory.h"
#include "profile.h"
#include "proto/codes/core.h"
#include "store/keys.h"
#include "store/scan.h"

#include <stdio.h>

enum { PLAIN_NAME_DIGITS = 6 };

static const char row_script[] =
    "#!lua flags=no-writes\n"
    "local member = redis.call('HGET', KEYS[2], ARGV[1])\n"
    "if not member then return {} end\n"
    "return {member, redis.call('ZSCORE', KEYS[1], member), redis.call('ZRANK', KEYS[1], member)}";

static bool put_row(task *self, arena *memory, um_text name, um_text board) {
    store_key ranks = key_of_board(name, "ranks"), members = key_of_board(name, "members");
    um_text arguments[] = {key_text(&ranks), key_text(&members), um_text_of(self->uuid.string)};
    const um_value *found =
        store_eval_texts(self->redis, memory, row_script, 2, arguments, COUNT_OF(arguments));
    board_row row;
    if (boards_parse_row(um_string(um_at(found, 0)), um_string(um_at(found, 1)), &row)) {
        um_open_map(self->out, NULL);
        um_put_text(self->out, "board", board);
        um_put_text(self->out, "table", name);
        um_put_int(self->out, "rank", um_int(um_at(found, 2), 0) + 1);
        um_put_int(self->out, "score", row.score);
        um_put_int(self->out, "time", row.time_ms);
        um_close(self->out);
    }
    return found != NULL;
}

static bool put_rows(void *context, arena *memory, const um_value *keys, problem *why) {
    task *self = context;
    for (size_t i = 0; i < um_count(keys); i++) {
        um_text name;
        board_table table;
        if (key_parse_board(um_string(um_at(keys, i)), &name) && board_table_parse(name, &table) &&
            !put_row(self, memory, name, table.board))
            return problem_set(why, "%s", store_last_problem(self->redis));
    }
    return true;
}

bool standing_show_scores(task *self) {
    profile who;
    problem why;
    if (!profile_require(self, &who))
        return false;
    um_open_array(self->out, "scores");
    bool is_read = scan_keys(self->redis, KEY_BOARD_PREFIX "*}:members", put_rows, self, &why);
    um_close(self->out);
    return is_read || task_fail(self, &why);
}

bool standing_check_board(task *self) {
    return boards_is_name(task_text(self, "board")) ||
           task_refuse(self, CODE_INVALID_PAYLOAD,
                       "A board's name is 1 to %d letters, digits, '-', '_' or '.'",
                       BOARD_NAME_BYTES_MAX);
}

bool standing_remove_score(task *self) {
    profile who;
    problem why;
    board_removals removed = {0};
    if (!profile_require(self, &who))
        return false;
    if (!board_removal_run(self->redis, task_text(self, "board"), self->player, &removed, &why))
        return task_fail(self, &why);
    um_put_int(self->out, "removed", (int64_t)removed.count);
    return true;
}

static bool set_ban(task *self, bool is_banned) {
    problem why;
    bool has_changed = false;
    board_removals removed = {0};
    if (!bans_set(self->redis, self->memory, self->player, is_banned, &has_changed, &removed, &why))
        return task_fail(self, &why);
    um_put_bool(self->out, "changed", has_changed);
    um_put_int(self->out, "removed", (int64_t)removed.count);
    return true;
}

bool standing_ban(task *self) {
    profile who;
    return profile_require(self, &who) && set_ban(self, true);
}

// The ban may be all that was stored of the player, so a second try must not need them known.
bool standing_unban(task *self) {
    return set_ban(self, false);
}

// Replaced and not dropped, since an account puts back its first name where it finds none.
bool standing_reset_name(task *self) {
    profile who;
    if (!profile_require(self, &who))
        return false;
    char plain[sizeof "Player-" + PLAIN_NAME_DIGITS];
    (void)snprintf(plain, sizeof plain, "Player-%.*s", PLAIN_NAME_DIGITS, self->uuid.string);
    bool changes = who.name.size > 0 && !um_text_equal(who.name, um_text_of(plain));
    um_put_bool(self->out, "changed", changes);
    return !changes ||
           store_command(self->redis, self->memory, "HSET " KEY_NAMES " %s %s", self->uuid.string,
                         plain) ||
           task_fail(self, NULL);
}
