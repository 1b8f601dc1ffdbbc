// The helpers of every operation, and the logging of those that change something.
#include "codec/decode.h"
#include "console.h"
#include "proto/handlers.h"
#include "proto/limits.h"
#include "store/keys.h"
#include "umpire/base.h"
#include "umpire/codes.h"
#include "umpire/rooms.h"

#include <inttypes.h>
#include <stdio.h>

bool task_refuse(task *self, const char *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    um_problem_vdescribe(&self->why, format, arguments);
    va_end(arguments);
    self->code = code;
    return false;
}

bool task_fail(task *self, const um_problem *why) {
    return task_refuse(self, CODE_UNAVAILABLE, "%s",
                       why ? why->text : store_last_problem(self->redis));
}

um_status task_stop(const task *self) {
    return self->code ? um_fail(self->call, self->code, "%s", self->why.text) : UM_STOP;
}

um_text task_text(const task *self, const char *field) {
    return um_string(um_get(self->body, field));
}

const um_value *task_keep(const task *self, um_writer *writer) {
    um_text bytes = um_arena_copy(self->memory, writer_finish(writer));
    writer_fini(writer);
    um_problem ignored;
    return decode(self->memory, bytes, &ignored);
}

value_tag task_tag_of(const um_value *value) {
    value_tag tag;
    (void)snprintf(tag.string, sizeof tag.string, "%016" PRIx64, decode_fingerprint(value));
    return tag;
}

// --- The log of what operators have done, which is also what makes an action safe to send again.
// It is a list of JSON objects, the latest first. Each starts with its `requestId`.

typedef struct {
    um_text stored;
    const um_value *value;
} action_entry;

static const char swap_script[] = {
#include "action_log.lua.inc"
};

// NULL if it is damaged.
static const um_value *parse(const task *self, um_text stored) {
    um_problem ignored;
    return um_json_parse(self->memory, stored, &ignored);
}

// Stores `wanted` in place of `entry`, or as a new one if `entry` is zeroed. If another has come
// first, that stays. Either way `entry` becomes the one that stands.
static bool action_log_swap(task *self, action_entry *entry, const um_value *wanted) {
    um_buffer start = {0}, text = {0};
    um_buffer_append_string(&start, "{\"requestId\":");
    um_json_print(&start, um_get(wanted, "requestId"));
    um_json_print(&text, wanted);
    UM_ENSURE(key_has_prefix(um_buffer_text(&text), um_buffer_string(&start)));

    store_arguments arguments = {0};
    store_arguments_add(&arguments, um_text_of(KEY_ACTIONS));
    store_arguments_add(&arguments, um_buffer_text(&start));
    store_arguments_add(&arguments, entry->value ? entry->stored : um_text_of(""));
    store_arguments_add(&arguments, um_buffer_text(&text));
    store_arguments_add_int(&arguments, ACTION_LOG_ENTRIES_MAX);
    const um_value *standing = store_eval(self->redis, self->memory, swap_script, 1, &arguments);
    store_arguments_fini(&arguments);
    um_buffer_fini(&start);
    um_buffer_fini(&text);
    if (!standing)
        return task_fail(self, NULL);
    *entry = (action_entry){um_string(standing), parse(self, um_string(standing))};
    return entry->value ||
           task_fail(self, &(um_problem){"The action's entry in the log is damaged"});
}

static const um_value *read_all(task *self) {
    const um_value *all = store_command(self->redis, self->memory, "LRANGE " KEY_ACTIONS " 0 -1");
    if (!all)
        task_fail(self, NULL);
    return all;
}

// Leaves `entry` zeroed if there is none.
static bool action_log_find(task *self, um_text request_id, action_entry *entry) {
    const um_value *all = read_all(self);
    *entry = (action_entry){0};
    for (size_t i = 0; i < um_count(all) && !entry->value; i++) {
        um_text stored = um_string(um_at(all, i));
        const um_value *each = parse(self, stored);
        if (um_text_equal(um_string(um_get(each, "requestId")), request_id))
            *entry = (action_entry){stored, each};
    }
    return all != NULL;
}

// Adds its fields to the open map, but for the one that format 1 kept for its own use.
static void put_entry(const um_value *entry, um_writer *out) {
    for (size_t i = 0; i < um_count(entry); i++) {
        if (um_text_equal(um_key_at(entry, i), um_text_of("adjustment")))
            continue;
        um_put_key(out, um_key_at(entry, i));
        um_put_value(out, NULL, um_at(entry, i));
    }
}

// Names are looked up and not logged, so that one that is reset or erased is gone from here too.
static const um_value *read_names(task *self, const um_value *const *entries, size_t count) {
    static const char script[] = "#!lua flags=no-writes\n"
                                 "return redis.call('HMGET', KEYS[1], unpack(ARGV))";
    store_arguments arguments = {0};
    store_arguments_add(&arguments, um_text_of(KEY_NAMES));
    for (size_t i = 0; i < count; i++) {
        um_text uuid = um_string(um_get(entries[i], "uuid"));
        store_arguments_add(&arguments, uuid.size > 0 ? uuid : um_text_of("none"));
    }
    const um_value *names = store_eval(self->redis, self->memory, script, 1, &arguments);
    store_arguments_fini(&arguments);
    return names;
}

bool action_log_list(task *self) {
    const um_value *all = read_all(self), *entries[ACTION_LOG_ENTRIES_MAX], *names = NULL;
    size_t limit = (size_t)um_int(um_get(self->body, "limit"), ACTION_LOG_PAGE_DEFAULT), count = 0;
    for (size_t i = 0; i < um_count(all) && count < limit; i++) {
        const um_value *each = parse(self, um_string(um_at(all, i)));
        if (each && (!self->has_player || um_is(um_get(each, "uuid"), self->uuid.string)))
            entries[count++] = each;
    }
    if (count > 0 && !(names = read_names(self, entries, count)))
        return task_fail(self, NULL);
    um_open_array(self->out, "actions");
    for (size_t i = 0; i < count; i++) {
        um_open_map(self->out, NULL);
        put_entry(entries[i], self->out);
        if (um_string(um_at(names, i)).size > 0)
            um_put_text(self->out, "name", um_string(um_at(names, i)));
        um_close(self->out);
    }
    um_close(self->out);
    return all != NULL;
}

// --- The course of an action: logged as pending, carried out, and logged with its outcome. Whoever
// sends it again takes it up where the log says that it stands.

// Only the declared fields are kept, so an entry's size is bounded.
static const um_value *first_entry(const task *self, const operation *wanted) {
    um_writer out = {0};
    um_open_map(&out, NULL);
    um_put_text(&out, "requestId", task_text(self, "requestId"));
    um_put_int(&out, "time", um_now(self->call));
    um_put_text(&out, "address", um_address(self->call));
    um_put_string(&out, "action", wanted->name);
    if (self->has_player && wanted->kind != OPERATION_ERASES)
        um_put_string(&out, "uuid", self->uuid.string);
    um_open_map(&out, "arguments");
    if (wanted->kind == OPERATION_ERASES)
        um_put_string(&out, "digest", task_tag_of(um_get(self->body, "uuid")).string);
    for (const um_field *field = wanted->fields; field->name; field++) {
        if (strcmp(field->name, "uuid") != 0 && um_get(self->body, field->name))
            um_put_value(&out, field->name, um_get(self->body, field->name));
    }
    um_close(&out);
    um_put_text(&out, "note", task_text(self, "note"));
    um_put_string(&out, "outcome", "pending");
    return task_keep(self, &out);
}

static bool is_same_action(const um_value *a, const um_value *b) {
    return um_text_equal(um_string(um_get(a, "action")), um_string(um_get(b, "action"))) &&
           um_text_equal(um_string(um_get(a, "uuid")), um_string(um_get(b, "uuid"))) &&
           decode_fingerprint(um_get(a, "arguments")) == decode_fingerprint(um_get(b, "arguments"));
}

static bool has_outcome(const action_entry *entry, const char *outcome) {
    return um_is(um_get(entry->value, "outcome"), outcome);
}

// Leaves the entry that stands.
static bool begin(task *self, const operation *wanted, action_entry *entry) {
    const um_value *first = first_entry(self, wanted);
    *entry = (action_entry){0};
    return action_log_swap(self, entry, first) &&
           (is_same_action(entry->value, first) ||
            task_refuse(self, CODE_REQUEST_ID_REUSED,
                        "That requestId was used for another action"));
}

// A NULL `result` is the task's refusal. `outcome` and what follows it are replaced.
static bool conclude(task *self, action_entry *entry, const um_value *result) {
    um_writer out = {0};
    um_open_map(&out, NULL);
    for (size_t i = 0; i < um_count(entry->value); i++) {
        um_text field = um_key_at(entry->value, i);
        if (um_text_equal(field, um_text_of("outcome")))
            break;
        um_put_key(&out, field);
        um_put_value(&out, NULL, um_at(entry->value, i));
    }
    um_put_string(&out, "outcome", result ? "done" : "refused");
    if (result) {
        um_put_value(&out, "result", result);
        if (self->details)
            um_put_value(&out, "details", self->details);
    } else {
        um_put_string(&out, "code", self->code);
        um_put_string(&out, "message", self->why.text);
    }
    return action_log_swap(self, entry, task_keep(self, &out));
}

// False if the outcome is not known, or could not be logged.
static bool conclude_refused(task *self, action_entry *entry) {
    return strcmp(self->code, CODE_UNAVAILABLE) != 0 && conclude(self, entry, NULL);
}

static bool carry_out(task *self, const operation *wanted, action_entry *entry) {
    um_writer made = {0};
    um_open_map(&made, NULL);
    self->out = &made;
    bool is_done = wanted->run(self);
    self->out = NULL;
    const um_value *result = task_keep(self, &made);
    return is_done ? conclude(self, entry, result) : conclude_refused(self, entry);
}

static const um_value *empty_result(const task *self) {
    return decode_own(self->memory, um_text_of("\x80"));
}

static um_status answer(const task *self, const action_entry *entry) {
    const um_value *logged = entry->value;
    if (um_get(logged, "code"))
        return um_fail(self->call, um_copy_text(self->call, um_string(um_get(logged, "code"))),
                       "%.*s", UM_PRINT(um_string(um_get(logged, "message"))));
    um_put_value(um_reply(self->call), "result", um_get(logged, "result"));
    return UM_OK;
}

um_status action_take(task *self, const operation *wanted) {
    action_entry entry;
    if (!begin(self, wanted, &entry) ||
        (has_outcome(&entry, "pending") && !carry_out(self, wanted, &entry)))
        return task_stop(self);
    return answer(self, &entry);
}

um_status action_reveal(task *self, const operation *wanted) {
    action_entry entry;
    if (!begin(self, wanted, &entry))
        return task_stop(self);
    um_open_map(self->out, "result");
    if (!wanted->run(self)) {
        if (!has_outcome(&entry, "done"))
            conclude_refused(self, &entry);
        return task_stop(self);
    }
    um_close(self->out);
    return conclude(self, &entry, empty_result(self)) ? UM_OK : task_stop(self);
}

// --- A change to a wallet is a server call, so its book answers a retry, and a refusal is tried
// anew. Only the message that its commit sends logs it as done. A refusal has no commit and is
// logged at once, although a run on a newer record may yet overrule it.

static void send_outcome(const task *self, const um_value *result) {
    um_target own = {self->has_player ? self->uuid.string : NULL, UM_ROOM_KIND, um_key(self->call)};
    um_writer *out = um_send(self->call, own, HANDLER_CONSOLE_LOG);
    um_put_text(out, "requestId", task_text(self, "requestId"));
    if (self->details)
        um_put_value(out, "details", self->details);
    if (result) {
        um_put_value(out, "result", result);
        return;
    }
    um_open_map(out, "result");
    um_put_bool(out, FIELD_REPLY_NOT_KEPT, true);
    um_close(out);
}

um_status action_adjust(task *self, const operation *wanted) {
    action_entry entry;
    if (!begin(self, wanted, &entry))
        return task_stop(self);
    // What format 1 made has no book, only its entry.
    if (has_outcome(&entry, "done"))
        return answer(self, &entry);
    um_text former_id = um_string(um_get(um_get(entry.value, "adjustment"), "requestId"));
    if (!holdings_lists_made(self, former_id) && !wanted->run(self)) {
        conclude_refused(self, &entry);
        return task_stop(self);
    }

    um_writer held = {0};
    um_open_map(&held, NULL);
    um_put_wallet(self->call, &held);
    bool fits_message = writer_finish(&held).size <= LIMIT_MESSAGE_BYTES / 2;
    const um_value *result = task_keep(self, &held);
    um_put_value(um_reply(self->call), "result", result);
    send_outcome(self, fits_message ? result : NULL);
    return UM_OK;
}

um_status action_change_room(task *self, const operation *wanted) {
    action_entry entry;
    if (!begin(self, wanted, &entry))
        return task_stop(self);
    if (!wanted->run(self)) {
        conclude_refused(self, &entry);
        return task_stop(self);
    }
    const um_value *result = empty_result(self);
    um_put_value(um_reply(self->call), "result", result);
    send_outcome(self, result);
    return UM_OK;
}

// An entry that is gone has been pushed out, or erased with its player.
um_status action_log_outcome(task *self) {
    action_entry entry = {0};
    // Another worker has carried it out, and sends the whole entry.
    if (um_get(self->body, "action"))
        return action_log_swap(self, &entry, self->body) ? UM_OK : task_stop(self);
    self->details = um_get(self->body, "details");
    bool is_reachable = action_log_find(self, task_text(self, "requestId"), &entry);
    while (is_reachable && entry.value && !has_outcome(&entry, "done"))
        is_reachable = conclude(self, &entry, um_get(self->body, "result"));
    return is_reachable ? UM_OK : task_stop(self);
}
