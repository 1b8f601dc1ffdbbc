// One request of the console's, and what every operation needs to serve it.
#ifndef CONSOLE_CONSOLE_H
#define CONSOLE_CONSOLE_H

#include "base/uuid.h"
#include "codec/writer.h"
#include "store/store.h"
#include "umpire/umpire.h"

typedef struct {
    um_call *call;
    store *redis;
    um_arena *memory;
    const um_value *body;
    bool has_player; // the body names one
    player_id player;
    player_uuid uuid;

    um_writer *out;   // the open map of a reply's fields, or of an action's result
    const char *code; // of a refusal, or NULL
    um_problem why;
    const um_value *details; // NULL, or what the log should say that the arguments do not
} task;

typedef enum {
    OPERATION_LOOKS,
    OPERATION_ACTS,    // it is logged, and must be safe to run again
    OPERATION_REVEALS, // it is logged, but its reply is not, so it runs each time that it is sent
    OPERATION_ERASES,  // it acts, and its entry must outlast the player, so it does not name them
    OPERATION_ADJUSTS, // it is logged, and changes the player's wallet in their record's commit
    OPERATION_CHANGES_ROOM // likewise in a room's
} operation_kind;

// `check` may be NULL. Both return false after task_refuse or task_fail.
typedef struct {
    const char *name;
    operation_kind kind;
    const um_field *fields;
    bool (*run)(task *self);
    bool (*check)(task *self); // what `fields` cannot say. Its refusal is not logged
} operation;

// Each returns false.
bool task_refuse(task *self, const char *code, const char *format, ...) UM_PRINTF(3, 4);
// The store failed, so the request should be sent again. `why` is NULL for the store's own reason.
bool task_fail(task *self, const um_problem *why);
// Refuses the call as the task was refused, unless the call has stopped by itself.
um_status task_stop(const task *self);

um_text task_text(const task *self, const char *field);
// What the writer holds, in the task's memory. It releases the writer.
const um_value *task_keep(const task *self, um_writer *writer);

// Names a value by its contents.
typedef struct {
    char string[17];
} value_tag;

value_tag task_tag_of(const um_value *value);

// --- actions.c

enum { ACTION_ID_BYTES_MAX = 48, ACTION_NOTE_BYTES_MAX = 200 };

um_status action_take(task *self, const operation *wanted);
um_status action_reveal(task *self, const operation *wanted);
um_status action_adjust(task *self, const operation *wanted);
um_status action_change_room(task *self, const operation *wanted);
// The body is the payload of the message that an action's commit has sent.
um_status action_log_outcome(task *self);

// Once an action has left the log its requestId counts as new, unless it paid a grant or a refund.
enum { ACTION_LOG_ENTRIES_MAX = 1000, ACTION_LOG_PAGE_DEFAULT = 100 };

// The operation `actions`.
bool action_log_list(task *self);

// --- players.c

typedef struct {
    player_uuid uuid;
    um_text name, user_id, email; // empty for none
    bool is_banned;
    bool is_known; // something is stored
} profile;

bool profile_load(task *self, player_id player, profile *out) UM_MUST_USE;
// Of the task's player, who must be known.
bool profile_require(task *self, profile *out) UM_MUST_USE;
// Adds its fields to the open map.
void profile_put(const profile *self, um_writer *out);

bool players_show_scores(task *self);
bool players_check_board(task *self);
bool players_remove_score(task *self);
bool players_ban(task *self);
bool players_unban(task *self);
bool players_reset_name(task *self);

// --- search.c

enum {
    SEARCH_QUERY_BYTES_MAX = 256,
    SEARCH_CURSOR_BYTES_MAX = 48,
    SEARCH_MATCHES_MAX = 20,
    // One search reads about this many names, and then hands back a cursor.
    SEARCH_NAMES_MAX = 100000,
};

bool search_players(task *self);

// --- privacy.c

bool privacy_issue_code(task *self);
bool privacy_export(task *self);
bool privacy_erase(task *self);

// --- pack_changes.c

bool pack_changes_show(task *self);

// --- boards.c

bool boards_list(task *self);
bool boards_show(task *self);

// --- messages.c

bool messages_show(task *self);
bool messages_retry(task *self);
bool messages_send_back(task *self);

// --- rooms.c

bool rooms_inspect(task *self);
bool rooms_refund(task *self);

// --- holdings.c

bool holdings_show(task *self);
bool holdings_check_grant(task *self);
bool holdings_grant(task *self);
bool holdings_refund(task *self);
// Whether a record of format 1 lists the adjustment with this id as made.
bool holdings_lists_made(const task *self, um_text request_id);

#define ADJUSTMENT_DOCUMENT "um:console"

#endif
