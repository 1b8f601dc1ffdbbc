#include "protocol.h"

#include "base/dev.h"
#include "base/log.h"
#include "codec/json.h"
#include "proto/limits.h"
#include "reader.h"
#include "store/boards.h"
#include "store/wallet.h"
#include "umpire/base.h"
#include "umpire/codes.h"
#include "umpire/leaderboard.h"
#include "worker/call.h"

#include <math.h>
#include <sodium.h>

// --- What the host says to its child.

enum { SEED_BYTES = 32 };

// `lead` is the punctuation and the key before the value.
static void print_int(um_buffer *out, const char *lead, int64_t number) {
    um_buffer_append_string(out, lead);
    um_buffer_append_int(out, number);
}

static void print_string(um_buffer *out, const char *lead, um_text text) {
    um_buffer_append_string(out, lead);
    um_json_print_string(out, text);
}

static void print_value(um_buffer *out, const char *lead, const um_value *value) {
    um_buffer_append_string(out, lead);
    um_json_print(out, value);
}

static void print_values(um_buffer *out, const char *lead, const um_value *const *values,
                         size_t count) {
    um_buffer_append_string(out, lead);
    for (size_t i = 0; i < count; i++)
        print_value(out, i > 0 ? "," : "", values[i]);
    um_buffer_append_byte(out, ']');
}

static void print_seed(um_call *call, um_buffer *out) {
    uint8_t seed[SEED_BYTES];
    char hex[2 * SEED_BYTES + 1];
    um_random_bytes(call, seed, sizeof seed);
    print_string(out, ",\"seed\":", um_text_of(sodium_bin2hex(hex, sizeof hex, seed, sizeof seed)));
}

static void print_documents(um_call *call, um_buffer *out) {
    um_buffer_append_string(out, ",\"documents\":{");
    const char *separator = "";
    for (const char *const *name = call_handler(call)->documents; *name; name++) {
        um_document document = um_read(call, *name);
        if (!document.value)
            continue;
        print_string(out, separator, um_text_of(*name));
        print_value(out, ":{\"value\":", document.value);
        print_int(out, ",\"format\":", document.format);
        if (document.pack_id.size > 0)
            print_string(out, ",\"pack\":", document.pack_id);
        um_buffer_append_byte(out, '}');
        separator = ",";
    }
    um_buffer_append_byte(out, '}');
}

static void print_wallet(um_call *call, um_buffer *out) {
    const um_value *held = um_wallet(call);
    for (size_t i = 0; i < um_count(held); i++) {
        print_string(out, ",", um_key_at(held, i));
        um_buffer_append_byte(out, ':');
        um_json_print(out, um_at(held, i));
    }
}

static void print_message(const um_message *message, um_buffer *out) {
    um_buffer_append_string(out, ",\"message\":{\"from\":{");
    if (message->from.player) {
        print_string(out, "\"player\":", um_text_of(message->from.player));
    } else {
        print_string(out, "\"kind\":", um_text_of(message->from.kind));
        print_string(out, ",\"key\":", um_text_of(message->from.key));
    }
    um_buffer_append_byte(out, '}');
    if (message->goods)
        print_value(out, ",\"goods\":", message->goods);
    if (message->code) {
        print_string(out, ",\"code\":", um_text_of(message->code));
        print_string(out, ",\"reason\":", um_text_of(message->reason));
    }
    um_buffer_append_byte(out, '}');
}

void protocol_print_call(const hosted_call *self, um_call *call, bool uses_wallet, um_buffer *out) {
    print_int(out, "{\"type\":\"call\",\"id\":", self->id);
    print_int(out, ",\"handler\":", call_handler(call)->id);
    if (um_player(call))
        print_string(out, ",\"player\":", um_text_of(um_player(call)));
    const char *key = um_key(call);
    if (key)
        print_string(out, ",\"key\":", um_text_of(key));
    const um_message *message = um_message_of(call);
    if (message)
        print_message(message, out);
    um_buffer_append_string(out, um_signed_in(call) ? ",\"signedIn\":true" : ",\"signedIn\":false");
    print_int(out, ",\"now\":", um_now(call));
    if (um_recent_outage(call))
        print_int(out, ",\"recentOutage\":", um_recent_outage(call));
    if (dev_is_on())
        um_buffer_append_string(out, ",\"dev\":true");
    print_seed(call, out);
    print_string(out, ",\"pack\":", um_text_of(um_pack_id(um_current_pack(call))));
    print_value(out, ",\"payload\":", um_payload(call));
    print_documents(call, out);
    if (uses_wallet)
        print_wallet(call, out);
    print_values(out, ",\"answers\":[", self->answers, self->answer_count);
    if (self->board_count > 0)
        print_values(out, ",\"boards\":[", self->boards, self->board_count);
    um_buffer_append_string(out, "}\n");
}

void protocol_print_pack(const um_pack *pack, um_buffer *out) {
    print_string(out, "{\"type\":\"pack\",\"id\":", um_text_of(um_pack_id(pack)));
    print_value(out, ",\"content\":", um_pack_content(pack));
    um_buffer_append_string(out, "}\n");
}

void protocol_print_options(const um_option *options, um_buffer *out) {
    um_buffer_append_string(out, "{\"type\":\"options\",\"values\":{");
    for (const um_option *each = options; each->name; each++) {
        print_string(out, each > options ? "," : "", um_text_of(each->name));
        if (each->integer)
            print_int(out, ":", *each->integer);
        else if (each->text)
            print_string(out, ":", um_text_of(*each->text));
        else
            um_buffer_append_string(out, *each->flag ? ":true" : ":false");
    }
    um_buffer_append_string(out, "}}\n");
}

void protocol_print_check(int64_t id, const um_value *content, um_buffer *out) {
    print_int(out, "{\"type\":\"check\",\"id\":", id);
    print_value(out, ",\"content\":", content);
    um_buffer_append_string(out, "}\n");
}

// --- A result, as calls of the public header, which checks them as it does a C handler's.

static void put_items(um_writer *out, const um_value *container) {
    for (size_t i = 0; i < um_count(container); i++) {
        if (um_type_of(container) == UM_MAP)
            um_put_key(out, um_key_at(container, i));
        um_put_value(out, NULL, um_at(container, i));
    }
}

static int64_t get_any_int(reader *in, const um_value *map, const char *key) {
    return reader_int(in, map, key, INT64_MIN, INT64_MAX);
}

static int64_t get_int_or_zero(reader *in, const um_value *map, const char *key) {
    return reader_int_or(in, map, key, INT64_MIN, INT64_MAX, 0);
}

static uint32_t get_delay_ms(reader *in, const um_value *effect) {
    return (uint32_t)reader_int_or(in, effect, "delayMs", 0, LIMIT_PUSH_DELAY_MS, 0);
}

// --- Effects

static void apply_write(reader *in, const um_value *effect, um_call *call) {
    const char *name = reader_name(in, effect, "name");
    const um_value *value = reader_required(in, effect, "value", UM_MAP);
    uint32_t format = (uint32_t)reader_int_or(in, effect, "format", 0, UINT32_MAX, 1);
    const char *pack_id = reader_name_or_null(in, effect, "pack");
    if (in->has_failed)
        return;
    um_document before = um_get(effect, "format") ? (um_document){0} : um_read_latest(call, name);
    const um_pack *pack = pack_id ? um_pack_named(call, um_text_of(pack_id)) : NULL;
    put_items(um_write(call, name, before.value ? before.format : format, pack), value);
}

static void apply_erase(reader *in, const um_value *effect, um_call *call) {
    const char *name = reader_name(in, effect, "name");
    if (!in->has_failed)
        um_erase(call, name);
}

static void apply_push(reader *in, const um_value *effect, um_call *call) {
    const char *event = reader_name(in, effect, "event");
    bool is_array = um_type_of(um_get(effect, "data")) == UM_ARRAY;
    const um_value *data = reader_optional(in, effect, "data", is_array ? UM_ARRAY : UM_MAP);
    uint32_t delay_ms = get_delay_ms(in, effect);
    const um_value *to = um_get(effect, "to");
    bool is_list = um_type_of(to) == UM_ARRAY;
    size_t count = is_list ? um_count(to) : to != NULL;
    // A push that names nobody would go to the call's own player.
    if (in->has_failed || (is_list && count == 0))
        return;
    put_items((is_array ? um_push_array : um_push)(call, event, delay_ms), data);
    for (size_t i = 0; i < count && !call_has_stopped(call); i++) {
        const char *player = reader_text_of(in, is_list ? um_at(to, i) : to, "to");
        if (in->has_failed)
            return;
        um_push_to(call, player);
    }
}

static void apply_broadcast(reader *in, const um_value *effect, um_call *call) {
    const char *event = reader_name(in, effect, "event");
    const um_value *data = reader_optional(in, effect, "data", UM_MAP);
    uint32_t delay_ms = get_delay_ms(in, effect);
    if (!in->has_failed)
        put_items(um_broadcast(call, event, delay_ms), data);
}

static void apply_replay(reader *in, const um_value *replay, um_call *call) {
    const char *game = reader_name(in, replay, "game");
    const um_value *run = reader_required(in, replay, "run", UM_MAP);
    uint32_t format = (uint32_t)reader_int_or(in, replay, "format", 0, UINT32_MAX, 1);
    const char *pack_id = reader_name_or_null(in, replay, "pack");
    if (in->has_failed)
        return;
    const um_pack *pack = pack_id ? um_pack_named(call, um_text_of(pack_id)) : NULL;
    put_items(um_keep_replay(call, game, format, pack), run);
}

static double get_number(reader *in, const um_value *map, const char *key) {
    const um_value *value = um_get(map, key);
    // One that a double would round into range must stay beyond it.
    if (um_int(value, 0) > BOARD_SCORE_MAX || um_int(value, 0) < -BOARD_SCORE_MAX)
        return HUGE_VAL;
    if (isnan(um_number(value, NAN)))
        reader_reject(in, "'%s' must be a number", key);
    return um_number(value, 0);
}

static void apply_score(reader *in, const um_value *effect, um_call *call) {
    const char *board = reader_name(in, effect, "board");
    um_score score = {.score = get_number(in, effect, "score")};
    if (um_type_of(um_get(effect, "tieBreak")) != UM_NIL)
        score.tie_break = get_number(in, effect, "tieBreak");
    score.best_event = reader_name_or_null(in, effect, "bestEvent");
    score.is_latest = um_is(um_get(effect, "do"), "setScore");
    const um_value *replay = reader_optional(in, effect, "replay", UM_MAP);
    if (!in->has_failed)
        um_rank_score(call, board, &score);
    if (!in->has_failed && replay)
        apply_replay(in, replay, call);
}

static void apply_journal(reader *in, const um_value *effect, um_call *call) {
    const char *currency = reader_name(in, effect, "currency");
    int64_t change = get_any_int(in, effect, "change");
    int64_t balance = get_any_int(in, effect, "balance");
    const char *reason = reader_name(in, effect, "reason");
    int64_t subject = get_int_or_zero(in, effect, "subject");
    if (!in->has_failed)
        um_journal(call, currency, change, balance, reason, subject);
}

static void change_wallet(reader *in, const um_value *effect, um_call *call, const char *key,
                          um_status (*change)(um_call *, const char *, int64_t, const char *)) {
    const char *name = reader_name(in, effect, key);
    int64_t amount = reader_int(in, effect, "amount", 0, WALLET_AMOUNT_MAX);
    const char *reason = reader_name(in, effect, "reason");
    if (!in->has_failed)
        change(call, name, amount, reason);
}

static void apply_grant(reader *in, const um_value *effect, um_call *call) {
    change_wallet(in, effect, call, "currency", um_grant);
}

static void apply_spend(reader *in, const um_value *effect, um_call *call) {
    change_wallet(in, effect, call, "currency", um_spend);
}

static void apply_grant_item(reader *in, const um_value *effect, um_call *call) {
    change_wallet(in, effect, call, "item", um_grant_item);
}

static void apply_spend_item(reader *in, const um_value *effect, um_call *call) {
    change_wallet(in, effect, call, "item", um_spend_item);
}

static um_target get_target(reader *in, const um_value *effect) {
    const um_value *to = reader_required(in, effect, "to", UM_MAP);
    if (um_get(to, "player"))
        return (um_target){.player = reader_text(in, to, "player")};
    const char *kind = reader_name(in, to, "kind");
    return (um_target){.kind = kind, .key = reader_text(in, to, "key")};
}

static void apply_send(reader *in, const um_value *effect, um_call *call) {
    um_target to = get_target(in, effect);
    uint32_t handler_id = (uint32_t)reader_int_or(in, effect, "handler", 0, UINT32_MAX, 0);
    uint32_t on_refused = (uint32_t)reader_int_or(in, effect, "onRefused", 0, UINT32_MAX, 0);
    const um_value *payload = reader_optional(in, effect, "payload", UM_MAP);
    if (in->has_failed)
        return;
    put_items(um_send(call, to, handler_id), payload);
    um_on_refused(call, on_refused);
    um_enclose_goods(call, um_get(effect, "goods"));
}

static void apply_schedule(reader *in, const um_value *effect, um_call *call) {
    const char *name = reader_text(in, effect, "name");
    int64_t at_ms = get_any_int(in, effect, "at");
    uint32_t handler_id = (uint32_t)reader_int(in, effect, "handler", 1, UINT32_MAX);
    const um_value *payload = reader_optional(in, effect, "payload", UM_MAP);
    if (!in->has_failed)
        put_items(um_schedule(call, name, at_ms, handler_id), payload);
}

static void apply_cancel(reader *in, const um_value *effect, um_call *call) {
    const char *name = reader_text(in, effect, "name");
    if (!in->has_failed)
        um_cancel(call, name);
}

static void apply_expire(reader *in, const um_value *effect, um_call *call) {
    int64_t at_ms = get_any_int(in, effect, "at");
    if (!in->has_failed)
        um_expire(call, at_ms);
}

static const struct {
    const char *name;
    void (*apply)(reader *in, const um_value *effect, um_call *call);
} effect_kinds[] = {
    {"write", apply_write},          {"erase", apply_erase},   {"push", apply_push},
    {"broadcast", apply_broadcast},  {"score", apply_score},   {"journal", apply_journal},
    {"grant", apply_grant},          {"spend", apply_spend},   {"grantItem", apply_grant_item},
    {"spendItem", apply_spend_item}, {"send", apply_send},     {"schedule", apply_schedule},
    {"cancel", apply_cancel},        {"expire", apply_expire}, {"setScore", apply_score},
};

static void apply_effect(reader *in, const um_value *effect, um_call *call) {
    const char *name = reader_name(in, effect, "do");
    for (size_t i = 0; i < UM_COUNT_OF(effect_kinds); i++) {
        if (strcmp(name, effect_kinds[i].name) != 0)
            continue;
        effect_kinds[i].apply(in, effect, call);
        if (in->has_failed)
            um_problem_describe(&in->why, "in a '%s', %s", name, in->why.text);
        return;
    }
    reader_reject(in, "'%s' is not an effect", name);
}

// --- The kinds of result

static void succeed(reader *in, const um_value *result, um_call *call) {
    put_items(um_reply(call), reader_required(in, result, "reply", UM_MAP));
    const um_value *effects = reader_optional(in, result, "effects", UM_ARRAY);
    for (size_t i = 0; i < um_count(effects) && !in->has_failed && !call_has_stopped(call); i++)
        apply_effect(in, um_at(effects, i), call);
}

static void refuse(reader *in, const um_value *result, um_call *call) {
    const um_value *refusal = reader_required(in, result, "fail", UM_MAP);
    const char *code = reader_name(in, refusal, "code");
    if (code[strspn(code, "abcdefghijklmnopqrstuvwxyz0123456789_")] != '\0')
        reader_reject(in, "the code '%s' is not a snake_case word", code);
    um_text message = um_string(reader_required(in, refusal, "message", UM_STRING));
    if (!in->has_failed)
        um_fail(call, code, "%.*s", UM_PRINT(message));
}

// The text may hold a stack trace or a secret, so only under `umpire dev` does the client get it.
static void report_error(const um_value *result, um_call *call) {
    const char *name = call_handler(call)->name;
    um_text error = um_string(um_get(result, "error"));
    if (!dev_is_on()) {
        log_error("%s threw: %.*s", name, UM_PRINT(error));
        um_fail(call, CODE_INTERNAL_ERROR, "%s failed", name);
        return;
    }
    um_fail(call, CODE_INTERNAL_ERROR, "%s threw: %.*s", name, UM_PRINT(error));
    log_error("%s threw:", name);
    log_about_request(0, 0);
    for (size_t at = 0, size; at < error.size; at += size + 1) {
        const char *end = memchr(error.data + at, '\n', error.size - at);
        size = end ? (size_t)(end - error.data) - at : error.size - at;
        log_error("  %.*s", (int)size, error.data + at);
    }
}

static void ask(reader *in, hosted_call *self, um_call *call) {
    const um_value *question = reader_required(in, self->result, "ask", UM_MAP);
    uint32_t handler_id = (uint32_t)reader_int(in, question, "handler", 1, UINT32_MAX);
    const um_value *payload = reader_optional(in, question, "payload", UM_MAP);
    if (self->answer_count == UM_COUNT_OF(self->answers))
        call_fault(call, "asks more than %d questions", LIMIT_QUESTIONS_PER_REQUEST);
    if (in->has_failed || call_has_stopped(call))
        return;
    put_items(um_question(call, handler_id), payload);
    const um_value *answer = um_ask(call);
    if (answer)
        self->answers[self->answer_count++] = answer;
}

static void read_board(reader *in, hosted_call *self, um_call *call) {
    const um_value *given = reader_required(in, self->result, "readBoard", UM_MAP);
    um_board_query query = {
        .board = reader_name_or_null(in, given, "board"),
        .period = reader_name_or_null(in, given, "period"),
        .date = reader_name_or_null(in, given, "date"),
        .uuid = reader_name_or_null(in, given, "uuid"),
        .ago = get_int_or_zero(in, given, "ago"),
        .offset = get_int_or_zero(in, given, "offset"),
        .limit = get_int_or_zero(in, given, "limit"),
        .around = get_int_or_zero(in, given, "around"),
    };
    if (self->board_count == HOST_BOARD_READS_MAX)
        call_fault(call, "reads boards more than %d times", HOST_BOARD_READS_MAX);
    else if (!in->has_failed)
        self->boards[self->board_count++] = um_leaderboard(call, &query);
}

static void fetch_pack(reader *in, hosted_call *self, um_call *call) {
    const char *id = reader_name(in, self->result, "needPack");
    if (self->pack_count++ == HOST_PACKS_PER_CALL_MAX)
        call_fault(call, "needs a pack more than %d times", HOST_PACKS_PER_CALL_MAX);
    else if (!in->has_failed)
        self->pack = um_pack_named(call, um_text_of(id));
}

result_end protocol_apply_result(hosted_call *self, um_call *call) {
    reader in = {.memory = call_host_of(call)->memory};
    const um_value *result = self->result;
    self->pack = NULL;
    result_end end = RESULT_GOES_AGAIN;
    if (self->fault) {
        call_fault(call, "%s", self->fault);
    } else if (um_get(result, "error")) {
        report_error(result, call);
    } else if (um_get(result, "fail")) {
        refuse(&in, result, call);
    } else if (um_get(result, "ask")) {
        ask(&in, self, call);
    } else if (um_get(result, "readBoard")) {
        read_board(&in, self, call);
    } else if (um_get(result, "needPack")) {
        fetch_pack(&in, self, call);
    } else {
        succeed(&in, result, call);
        end = RESULT_SUCCEEDED;
    }
    if (in.has_failed)
        call_fault(call, "gave a wrong result: %s", in.why.text);
    return call_has_stopped(call) ? RESULT_STOPPED : end;
}
