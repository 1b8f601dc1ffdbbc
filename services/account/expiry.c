#include "expiry.h"

#include "auth/token.h"
#include "base/log.h"
#include "store/boards.h"
#include "store/keys.h"
#include "store/message.h"
#include "store/oom.h"
#include "store/pieces.h"
#include "store/players.h"
#include "store/record.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define DAY_MS (INT64_C(24) * 60 * 60 * 1000)
// A gateway stores a visit just after it has renewed the token, and so loses it if it is killed
// then. A token that such a visit gave runs out within two lives of the visit before, and only a
// day's first visit is stored.
#define GUEST_KEPT_MS (2 * TOKEN_GUEST_LIFE_MS + 2 * DAY_MS)
// Their last requests and scores have long arrived by then.
#define LOGGED_OUT_KEPT_MS DAY_MS
#define PUT_OFF_MS (DAY_MS / 24)
#define STEP_GAP_MS_MAX (30 * DAY_MS)

enum { KEYS_PER_STEP = 256, DELETIONS_PER_STEP = 128 };
enum { AT_NOW, AT_SINCE, AT_PRIMARY, AT_CURSOR, AT_DUE };

static const char begin_script[] = {
#include "expiry.lua.inc"
};

static const char rows_script[] = {
#include "expiry_rows.lua.inc"
};

// A full Redis takes it too, since it is the way to more room.
static const char queue_script[] = "#!lua flags=allow-oom\n"
                                   "return redis.call('ZADD', KEYS[1], 'NX', ARGV[1], ARGV[2])";

bool expiry_note_logout(um_call *call) {
    player_id guest;
    UM_ENSURE(player_id_parse(um_text_of(um_player(call)), &guest));
    const um_value *records = um_redis(call, "EXISTS %s", key_of_player(KEY_RECORD, guest).data);
    if (um_int(records, 0) == 0)
        return records != NULL;
    char due[24];
    snprintf(due, sizeof due, "%" PRId64, um_now(call) + LOGGED_OUT_KEPT_MS);
    player_uuid uuid = player_id_format(guest);
    um_text arguments[] = {um_text_of(KEY_GUESTS_LEAVING), um_text_of(due),
                           um_text_of(uuid.string)};
    return um_redis_script(call, queue_script, 1, arguments, UM_COUNT_OF(arguments)) != NULL;
}

typedef struct {
    player_id *each;
    size_t count;
} player_list;

typedef struct {
    store *redis;
    um_arena *memory;
    int64_t now_ms; // by Redis's clock
    um_problem why;

    player_list guests; // that are being deleted
    bool leaves_marks;
} sweep;

static bool has_reply(sweep *self, const um_value *reply) {
    return reply || um_problem_set(&self->why, "%s", store_last_problem(self->redis));
}

static void add_uuids(store_arguments *arguments, player_list players) {
    for (size_t i = 0; i < players.count; i++)
        store_arguments_add(arguments, um_text_of(player_id_format(players.each[i]).string));
}

// HDEL, SREM or ZREM.
static bool remove_from(sweep *self, const char *command, const char *key, player_list players) {
    store_request request = {.command = command};
    store_arguments_add(&request.arguments, um_text_of(key));
    add_uuids(&request.arguments, players);
    return pieces_run(self->redis, self->memory, &request, 1, &self->why);
}

// Those of the players who have no account.
static bool find_guests(sweep *self, player_list players, player_list *out) {
    store_request *requests = um_arena_alloc(self->memory, players.count, sizeof *requests);
    for (size_t i = 0; i < players.count; i++) {
        store_key key = key_of_account(KEY_ACCOUNT, players.each[i]);
        requests[i].command = "EXISTS";
        store_arguments_add(&requests[i].arguments, key_text(&key));
    }
    *out = (player_list){um_arena_alloc(self->memory, players.count, sizeof(player_id)), 0};
    if (players.count > 0 &&
        !pieces_run(self->redis, self->memory, requests, players.count, &self->why))
        return false;
    for (size_t i = 0; i < players.count; i++) {
        if (um_int(requests[i].reply, 1) == 0)
            out->each[out->count++] = players.each[i];
    }
    return true;
}

// --- Finding those whose tokens have run out

// A timer that sets itself again would otherwise keep its guest for ever.
static int64_t last_seen_ms(const record *player) {
    if (player->timer_count == 0 || player->fence_count == 0)
        return record_active_ms(player);
    return player->fences[player->fence_count - 1].time_ms;
}

static bool has_lapsed(const sweep *self, um_text stored, um_text visit) {
    record player;
    um_problem why;
    int64_t visit_ms = strtoll(um_arena_copy(self->memory, visit).data, NULL, 10);
    int64_t before_ms = self->now_ms - GUEST_KEPT_MS;
    return stored.size > 0 && visit_ms < before_ms &&
           record_decode(self->memory, stored, &player, &why) && last_seen_ms(&player) < before_ms;
}

static bool queue_lapsed(sweep *self, const um_value *keys) {
    player_list idle = {um_arena_alloc(self->memory, um_count(keys), sizeof(player_id)), 0}, guests;
    size_t count = 0;
    store_arguments wanted = {0};
    for (size_t i = 0; i < um_count(keys); i++) {
        if (!key_parse_player(um_string(um_at(keys, i)), KEY_RECORD, &idle.each[count]) ||
            player_id_kind(idle.each[count]) != ID_OF_PLAYER)
            continue;
        store_key visit = key_of_player(KEY_VISIT, idle.each[count++]);
        store_arguments_add(&wanted, um_string(um_at(keys, i)));
        store_arguments_add(&wanted, key_text(&visit));
    }
    um_text *values = um_arena_alloc(self->memory, wanted.count, sizeof *values);
    bool is_read = count == 0 || store_get(self->redis, self->memory, &wanted, values);
    store_arguments_fini(&wanted);
    if (!is_read)
        return has_reply(self, NULL);
    for (size_t i = 0; i < count; i++) {
        if (has_lapsed(self, values[2 * i], values[2 * i + 1]))
            idle.each[idle.count++] = idle.each[i];
    }
    if (!find_guests(self, idle, &guests))
        return false;
    store_request *requests = um_arena_alloc(self->memory, guests.count, sizeof *requests);
    for (size_t i = 0; i < guests.count; i++) {
        requests[i] = (store_request){.script = queue_script, .key_count = 1};
        store_arguments_add(&requests[i].arguments, um_text_of(KEY_GUESTS_LEAVING));
        store_arguments_add_int(&requests[i].arguments, 0);
        add_uuids(&requests[i].arguments, (player_list){&guests.each[i], 1});
    }
    return guests.count == 0 ||
           pieces_run(self->redis, self->memory, requests, guests.count, &self->why);
}

// Walks a little further over the records. One that is missed is met the next time round.
static bool walk(sweep *self, size_t primary, um_text cursor) {
    static const char script[] =
        "#!lua flags=allow-oom\n"
        "return redis.call('HSET', KEYS[1], 'primary', ARGV[1], 'cursor', ARGV[2])";
    store_primaries primaries;
    if (!store_list_primaries(self->redis, self->memory, &primaries) || primaries.count == 0)
        return has_reply(self, NULL);
    primary %= primaries.count;
    const um_value *page = store_ask_primary(
        self->redis, self->memory, primaries.each[primary], "SCAN %b MATCH %s COUNT %lld",
        cursor.data, cursor.size, KEY_RECORD_PATTERN, (long long)KEYS_PER_STEP);
    if (!has_reply(self, page) || !queue_lapsed(self, um_at(page, 1)))
        return false;
    store_request request = {.script = script, .key_count = 1};
    store_arguments_add(&request.arguments, um_text_of(KEY_GUESTS_SWEEP));
    store_arguments_add_int(&request.arguments, (int64_t)primary + um_is(um_at(page, 0), "0"));
    store_arguments_add(&request.arguments, um_string(um_at(page, 0)));
    return pieces_run(self->redis, self->memory, &request, 1, &self->why);
}

// --- Deleting those who are due

static bool delete_rows(void *context, um_arena *memory, const board_table *tables, size_t count,
                        um_problem *why) {
    const sweep *self = context;
    store_request *requests = um_arena_alloc(memory, count, sizeof *requests);
    for (size_t i = 0; i < count; i++) {
        requests[i] = board_table_request(&tables[i], rows_script);
        if (self->leaves_marks)
            store_arguments_add_int(&requests[i].arguments, self->now_ms);
        else
            store_arguments_add(&requests[i].arguments, um_text_of(""));
        add_uuids(&requests[i].arguments, self->guests);
    }
    return count == 0 || pieces_run(self->redis, memory, requests, count, why);
}

static bool clear_boards(sweep *self, bool leaves_marks) {
    self->leaves_marks = leaves_marks;
    return board_index_walk(self->redis, um_text_of(""), delete_rows, self, &self->why);
}

static void add_part(store_request *request, player_id guest, const char *part) {
    store_key key = key_of_bucket(key_bucket(guest), part);
    store_arguments_add(&request->arguments, key_text(&key));
}

// Those with an entry in their outbox leave the list, and are queued for later.
static bool put_off_senders(sweep *self, player_list *due) {
    static const char script[] = {
#include "expiry_unsent.lua.inc"
    };
    size_t count = due->count;
    store_request *requests = um_arena_alloc(self->memory, count, sizeof *requests);
    for (size_t i = 0; i < count; i++) {
        requests[i] = (store_request){.script = script, .key_count = 1};
        add_part(&requests[i], due->each[i], KEY_PART_MESSAGES);
        store_arguments_add(&requests[i].arguments,
                            (um_text){(const char *)&due->each[i], sizeof(player_id)});
    }
    if (count > 0 && !pieces_run(self->redis, self->memory, requests, count, &self->why))
        return false;
    due->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (um_int(requests[i].reply, 1) == 0) {
            due->each[due->count++] = due->each[i];
            continue;
        }
        store_request later = {.script = oom_allowed_script, .key_count = 1};
        store_arguments_add(&later.arguments, um_text_of(KEY_GUESTS_LEAVING));
        store_arguments_add(&later.arguments, um_text_of("ZADD"));
        store_arguments_add_int(&later.arguments, self->now_ms + PUT_OFF_MS);
        add_uuids(&later.arguments, (player_list){&due->each[i], 1});
        if (!pieces_run(self->redis, self->memory, &later, 1, &self->why))
            return false;
    }
    return true;
}

// The entry of a timer that is set between the read and the deletion is dropped when it is due.
static bool delete_own_keys(sweep *self) {
    static const char script[] = "#!lua flags=allow-oom\n"
                                 "for _, timer in ipairs(ARGV) do\n"
                                 "  redis.call('ZREM', KEYS[1], timer)\n"
                                 "  redis.call('HDEL', KEYS[2], timer)\n"
                                 "end\n"
                                 "return redis.call('DEL', unpack(KEYS, 3))";
    size_t count = self->guests.count;
    um_text *stored = um_arena_alloc(self->memory, count, sizeof *stored);
    player_store *players = players_new(self->redis);
    bool is_read = players->load(players, self->memory, self->guests.each, stored, count);
    players_destroy(&players);
    if (!is_read)
        return has_reply(self, NULL);
    store_request *requests = um_arena_alloc(self->memory, count, sizeof *requests);
    for (size_t i = 0; i < count; i++) {
        player_id guest = self->guests.each[i];
        add_part(&requests[i], guest, KEY_PART_TIMERS);
        add_part(&requests[i], guest, KEY_PART_PARKED);
        for (const char *kind = KEY_PLAYER_KINDS; *kind; kind++) {
            store_key key = key_of_player((player_key_kind)*kind, guest);
            store_arguments_add(&requests[i].arguments, key_text(&key));
        }
        requests[i].script = script;
        requests[i].key_count = requests[i].arguments.count;
        record last;
        um_problem ignored;
        size_t timers =
            record_decode(self->memory, stored[i], &last, &ignored) ? last.timer_count : 0;
        for (size_t k = 0; k < timers; k++)
            store_arguments_add(&requests[i].arguments,
                                timer_entry_encode(self->memory, guest, &last.timers[k]));
    }
    return pieces_run(self->redis, self->memory, requests, count, &self->why);
}

// While a record outlasts its rows they are marked as removed, so that an audit or a backup finds
// neither a row without a player nor a best without a row. The queue is left last of all.
static bool delete_due(sweep *self, const um_value *uuids) {
    player_list due = {um_arena_alloc(self->memory, um_count(uuids), sizeof(player_id)), 0};
    for (size_t i = 0; i < um_count(uuids); i++)
        due.count += player_id_parse_player(um_string(um_at(uuids, i)), &due.each[due.count]);
    if (!put_off_senders(self, &due) || !find_guests(self, due, &self->guests))
        return false;
    if (self->guests.count > 0 &&
        !(clear_boards(self, true) && delete_own_keys(self) && clear_boards(self, false) &&
          remove_from(self, "HDEL", KEY_NAMES, self->guests) &&
          remove_from(self, "SREM", KEY_BANS, self->guests)))
        return false;
    return due.count == 0 || remove_from(self, "ZREM", KEY_GUESTS_LEAVING, due);
}

static bool take_step(sweep *self) {
    store_request request = {.script = begin_script, .key_count = 2};
    store_arguments_add(&request.arguments, um_text_of(KEY_GUESTS_SWEEP));
    store_arguments_add(&request.arguments, um_text_of(KEY_GUESTS_LEAVING));
    store_arguments_add_int(&request.arguments, STEP_GAP_MS_MAX);
    store_arguments_add_int(&request.arguments, DELETIONS_PER_STEP);
    if (!pieces_run(self->redis, self->memory, &request, 1, &self->why))
        return false;
    const um_value *state = request.reply, *due = um_at(state, AT_DUE);
    self->now_ms = um_int(um_at(state, AT_NOW), 0);
    bool may_have_lapsed = self->now_ms - um_int(um_at(state, AT_SINCE), 0) > GUEST_KEPT_MS;
    return delete_due(self, due) && (!may_have_lapsed || um_count(due) == DELETIONS_PER_STEP ||
                                     walk(self, (size_t)um_int(um_at(state, AT_PRIMARY), 0),
                                          um_string(um_at(state, AT_CURSOR))));
}

void expiry_step(store *redis, um_arena *memory) {
    static um_problem last;
    sweep self = {.redis = redis, .memory = memory};
    if (!take_step(&self) && strcmp(self.why.text, last.text) != 0)
        log_warning("cannot expire guests: %s", self.why.text);
    last = self.why;
}
