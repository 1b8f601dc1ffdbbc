// The worker behind the operator's console. The gateway has checked the console key.

#include "console.h"
#include "proto/handlers.h"
#include "store/boards.h"
#include "store/maintenance.h"
#include "store/packs.h"
#include "store/parked.h"
#include "store/stats.h"
#include "store/wallet.h"
#include "umpire/base.h"
#include "umpire/codes.h"
#include "umpire/leaderboard.h"
#include "umpire/rooms.h"
#include "worker/call.h"
#include "worker/declarations.h"

// --- What an operator sets for the whole cluster: the current pack, and the maintenance switches

static bool show_content(task *self) {
    pack_list list;
    um_problem why;
    if (!packs_list(self->redis, self->memory, &list, &why))
        return task_fail(self, &why);
    um_open_array(self->out, "packs");
    for (const stored_pack *pack = list.packs; pack < list.packs + list.count; pack++) {
        um_open_map(self->out, NULL);
        um_put_string(self->out, "id", pack->id.string);
        um_put_int(self->out, "bytes", pack->bytes);
        um_put_bool(self->out, "current", pack->is_current);
        if (pack->how.size > 0) {
            um_put_int(self->out, "activatedAt", pack->activated_ms);
            um_put_text(self->out, "how", pack->how);
        }
        um_close(self->out);
    }
    um_close(self->out);
    return true;
}

// The pack is named, since "the one before" would be another one on a second try.
static bool roll_back(task *self) {
    pack_id id;
    pack_change change = {.outcome = PACK_NOT_STORED};
    if (pack_id_parse(task_text(self, "pack"), &id) &&
        !packs_roll_back(self->redis, self->memory, &id, &change))
        return task_fail(self, NULL);
    um_put_bool(self->out, "changed", change.outcome == PACK_ACTIVATED);
    return change.outcome != PACK_NOT_STORED ||
           task_refuse(self, CODE_PACK_NOT_FOUND, "No pack with that id is stored");
}

static bool show_maintenance(task *self) {
    maintenance switches;
    if (!maintenance_read(self->redis, self->memory, &switches))
        return task_fail(self, NULL);
    maintenance_put(self->out, "maintenance", &switches);
    return true;
}

static int64_t handler_of(const task *self) {
    return um_int(um_get(self->body, "handlerId"), 0);
}

static const char *message_of(const task *self) {
    return um_copy_text(self->call, task_text(self, "message"));
}

static bool check_disable(task *self) {
    um_problem why;
    if (strlen(message_of(self)) != task_text(self, "message").size)
        return task_refuse(self, CODE_INVALID_PAYLOAD, "'message' must not hold a NUL");
    return maintenance_check(handler_of(self), message_of(self), &why) ||
           task_refuse(self, CODE_INVALID_PAYLOAD, "%s", why.text);
}

static bool disable_handler(task *self) {
    bool has_room = true;
    if (!maintenance_disable(self->redis, self->memory, handler_of(self), message_of(self),
                             &has_room))
        return task_fail(self, NULL);
    return has_room || task_refuse(self, CODE_TOO_MANY_DISABLED, "At most %d handlers can be off",
                                   MAINTENANCE_HANDLERS_MAX);
}

static bool enable_handler(task *self) {
    return maintenance_enable(self->redis, self->memory, handler_of(self)) || task_fail(self, NULL);
}

// --- The charts

static bool show_charts(task *self) {
    int64_t before_ms = um_int(um_get(self->body, "daysAgo"), 0) * 24 * 60 * 60 * 1000;
    return stats_put(self->redis, self->memory, um_now(self->call) - before_ms, self->out) ||
           task_fail(self, NULL);
}

// --- Requests

// clang-format off
#define UUID {"uuid", UM_FIELD_STRING, true, 0, 0}
#define HANDLER_ID {"handlerId", UM_FIELD_INT, true, 1, UINT32_MAX}
#define TEXT(name, is_required, bytes_max) {name, UM_FIELD_STRING, is_required, 1, bytes_max}
#define ROOM_ID TEXT("roomId", true, LIMIT_RECORD_KEY_BYTES)

static const operation operations[] = {
    {"find", OPERATION_LOOKS,
     UM_FIELDS(TEXT("query", true, SEARCH_QUERY_BYTES_MAX),
               TEXT("cursor", false, SEARCH_CURSOR_BYTES_MAX)),
     search_players, NULL},
    {"player", OPERATION_LOOKS, UM_FIELDS(UUID), holdings_show, NULL},
    {"scores", OPERATION_LOOKS, UM_FIELDS(UUID), players_show_scores, NULL},
    {"boards", OPERATION_LOOKS, NULL, boards_list, NULL},
    {"board", OPERATION_LOOKS,
     UM_FIELDS(TEXT("board", true, BOARD_NAME_BYTES_MAX), TEXT("period", false, sizeof "allTime"),
               TEXT("date", false, sizeof(board_date)), {"offset", UM_FIELD_INT, false, 0, INT32_MAX},
               {"limit", UM_FIELD_INT, false, 1, UM_BOARD_LIMIT_MAX}),
     boards_show, NULL},
    {"room", OPERATION_LOOKS, UM_FIELDS(ROOM_ID), rooms_inspect, NULL},
    {"content", OPERATION_LOOKS, NULL, show_content, NULL},
    {"packChanges", OPERATION_LOOKS,
     UM_FIELDS(TEXT("from", true, sizeof(pack_id) - 1), TEXT("to", true, sizeof(pack_id) - 1)),
     pack_changes_show, NULL},
    {"charts", OPERATION_LOOKS,
     UM_FIELDS({"daysAgo", UM_FIELD_INT, false, 0, STATS_DAYS_SHOWN - STATS_DAYS_PER_READ}),
     show_charts, NULL},
    {"maintenance", OPERATION_LOOKS, NULL, show_maintenance, NULL},
    {"messages", OPERATION_LOOKS, NULL, messages_show, NULL},
    {"actions", OPERATION_LOOKS,
     UM_FIELDS({"uuid", UM_FIELD_STRING, false, 0, 0},
               {"limit", UM_FIELD_INT, false, 1, ACTION_LOG_ENTRIES_MAX}),
     action_log_list, NULL},

    {"grant", OPERATION_ADJUSTS,
     UM_FIELDS(UUID, TEXT("currency", false, WALLET_NAME_BYTES_MAX),
               TEXT("item", false, WALLET_NAME_BYTES_MAX),
               {"amount", UM_FIELD_INT, true, -WALLET_AMOUNT_MAX, WALLET_AMOUNT_MAX}),
     holdings_grant, holdings_check_grant},
    {"refund", OPERATION_ADJUSTS,
     UM_FIELDS(UUID, TEXT("entry", true, sizeof(value_tag) - 1),
               {"keepGoods", UM_FIELD_BOOL, false, 0, 0}),
     holdings_refund, NULL},
    {"endRoom", OPERATION_CHANGES_ROOM, UM_FIELDS(ROOM_ID), rooms_refund, NULL},
    {"ban", OPERATION_ACTS, UM_FIELDS(UUID), players_ban, NULL},
    {"unban", OPERATION_ACTS, UM_FIELDS(UUID), players_unban, NULL},
    {"removeScore", OPERATION_ACTS,
     UM_FIELDS(UUID, TEXT("board", true, BOARD_NAME_BYTES_MAX),
               TEXT("table", false, sizeof(board_table_name))),
     players_remove_score, players_check_board},
    {"resetName", OPERATION_ACTS, UM_FIELDS(UUID), players_reset_name, NULL},
    {"resetCode", OPERATION_REVEALS, UM_FIELDS(UUID), privacy_issue_code, NULL},
    {"export", OPERATION_REVEALS, UM_FIELDS(UUID), privacy_export, NULL},
    {"erase", OPERATION_ERASES, UM_FIELDS(UUID), privacy_erase, NULL},
    {"rollback", OPERATION_ACTS, UM_FIELDS(TEXT("pack", true, sizeof(pack_id) - 1)),
     roll_back, NULL},
    {"disable", OPERATION_ACTS,
     UM_FIELDS(HANDLER_ID, TEXT("message", true, MAINTENANCE_MESSAGE_BYTES_MAX)),
     disable_handler, check_disable},
    {"enable", OPERATION_ACTS, UM_FIELDS(HANDLER_ID), enable_handler, NULL},
    {"retry", OPERATION_ACTS, UM_FIELDS(TEXT("id", true, PARKED_ID_CHARACTERS)),
     messages_retry, NULL},
    {"sendBack", OPERATION_ACTS, UM_FIELDS(TEXT("id", true, PARKED_ID_CHARACTERS)),
     messages_send_back, NULL},
};

static const um_field *const action_fields =
    UM_FIELDS(TEXT("requestId", true, ACTION_ID_BYTES_MAX),
              {"note", UM_FIELD_STRING, false, 0, ACTION_NOTE_BYTES_MAX});
// clang-format on

static task task_of(um_call *call, const um_value *body) {
    const call_host *host = call_host_of(call);
    return (task){call, host->redis, host->memory, body, .out = um_reply(call)};
}

// An operation that takes a player declares `uuid` first.
static bool read_player(task *self, const operation *wanted) {
    self->has_player =
        wanted->fields && strcmp(wanted->fields->name, "uuid") == 0 && um_get(self->body, "uuid");
    if (!self->has_player)
        return true;
    if (!player_id_parse_player(task_text(self, "uuid"), &self->player))
        return task_refuse(self, CODE_INVALID_PAYLOAD, "'uuid' is not a player's uuid");
    self->uuid = player_id_format(self->player);
    return true;
}

static bool check_body(task *self, const operation *wanted) {
    um_problem why;
    if (!schema_check(wanted->fields, self->body, &why) ||
        (wanted->kind != OPERATION_LOOKS && !schema_check(action_fields, self->body, &why)))
        return task_refuse(self, CODE_INVALID_PAYLOAD, "%s", why.text);
    return read_player(self, wanted) && (!wanted->check || wanted->check(self));
}

static um_status serve(um_call *call) {
    task self = task_of(call, um_arg(call, "body"));
    for (const operation *each = operations; each < operations + UM_COUNT_OF(operations); each++) {
        if (!um_is(um_arg(call, "name"), each->name))
            continue;
        if (!check_body(&self, each))
            return task_stop(&self);
        if (each->kind == OPERATION_ADJUSTS)
            return action_adjust(&self, each);
        if (each->kind == OPERATION_CHANGES_ROOM)
            return action_change_room(&self, each);
        if (each->kind == OPERATION_REVEALS)
            return action_reveal(&self, each);
        if (each->kind == OPERATION_ACTS || each->kind == OPERATION_ERASES)
            return action_take(&self, each);
        return each->run(&self) ? UM_OK : task_stop(&self);
    }
    return um_fail(call, CODE_BAD_REQUEST, "The console has no request of that name");
}

static um_status log_outcome(um_call *call) {
    task self = task_of(call, um_payload(call));
    return action_log_outcome(&self);
}

static const um_handler handlers[] = {
    {.id = HANDLER_CONSOLE,
     .name = "console",
     .kind = UM_SHARED,
     .flags = UM_ANONYMOUS,
     .run = serve,
     .format = UINT32_MAX, // it only shows a room's state, whichever rules wrote it
     .access = UM_FOR_SERVER},
    {.id = HANDLER_CONSOLE_ADJUST,
     .name = "consoleAdjust",
     .kind = UM_CHANGE,
     .documents = UM_DOCUMENTS(ADJUSTMENT_DOCUMENT),
     .run = serve,
     .access = UM_FOR_SERVER,
     .record.create = true},
    {.id = HANDLER_CONSOLE_END_ROOM,
     .name = "consoleEndRoom",
     .kind = UM_CHANGE,
     .documents = UM_ROOM_DOCUMENTS,
     .run = serve,
     .access = UM_FOR_SERVER,
     .record = {.kind = UM_ROOM_KIND, .key = "roomId"}},
    {.id = HANDLER_CONSOLE_LOG,
     .name = "consoleLog",
     .kind = UM_SHARED,
     .run = log_outcome,
     .access = UM_INTERNAL},
    {0},
};

int main(int argc, char **argv) {
    static const um_service service = {.name = "console", .handlers = handlers};
    return um_worker_main(&service, argc, argv);
}
