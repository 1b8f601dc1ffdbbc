#include "auth/places.h"

#include "auth/revocations.h"
#include "codec/decode.h"
#include "codec/writer.h"
#include "store/boards.h"
#include "store/keys.h"
#include "store/maintenance.h"
#include "store/oom.h"
#include "store/scan.h"

#include <fnmatch.h>

// A store of about this many keys is walked whatever is known of it, since that costs next to
// nothing.
enum { SMALL_STORE_KEYS = 1000 };

#define REMOVED "}:removed"

typedef enum {
    LOOK_NOWHERE,    // it holds nothing of this player's, or is reached another way
    LOOK_BY_UUID,    // a hash with the uuid as a field, or a set with it as a member
    LOOK_FOR_ROW,    // a leaderboard
    LOOK_FOR_LOGIN,  // as the next, but the account can say which it is
    LOOK_THROUGH,    // each element that mentions the player, in text or bytes, is theirs
    LOOK_AND_REPORT, // as that, but it is only named, and never changed
    LOOK_UNKNOWN,    // likewise, for a user's key
} place_method;

// The first pattern that matches decides, but a key with the uuid in its name is the player's. With
// no walk, only a row that is a plain name is looked in, and those that look_up() spells out.
static const struct {
    const char *pattern;
    place_method method;
} places[] = {
    {KEY_PLAYER_PATTERN, LOOK_NOWHERE},
    {KEY_BUCKET_PATTERN "shared:*", LOOK_NOWHERE}, // what a user's rules write there is theirs
    {KEY_BUCKET_PATTERN "book:*", LOOK_NOWHERE},
    {KEY_BUCKET_PATTERN KEY_PART_CLAIM "*", LOOK_NOWHERE},
    {KEY_BUCKET_PATTERN "outbox", LOOK_THROUGH}, // format 1's, until the first sweep
    {KEY_BOARD_PREFIX "*}:ranks", LOOK_NOWHERE},
    {KEY_BOARD_PREFIX "*}:members", LOOK_FOR_ROW},
    {KEY_BOARD_PREFIX "*" REMOVED, LOOK_BY_UUID},
    {KEY_REPLAYS_PATTERN, LOOK_THROUGH},
    {KEY_NAMES, LOOK_BY_UUID},
    {KEY_NAMED_AT "*", LOOK_NOWHERE}, // it expires while an erasure waits
    {KEY_BANS, LOOK_BY_UUID},
    {KEY_BANS_UNSETTLED, LOOK_BY_UUID},
    {KEY_GUESTS_LEAVING, LOOK_BY_UUID},
    {KEY_GUESTS_SWEEP, LOOK_NOWHERE},
    {KEY_LOGINS, LOOK_FOR_LOGIN},
    {KEY_ACCOUNT "*", LOOK_NOWHERE},
    {KEY_SESSIONS "*", LOOK_NOWHERE},
    {KEY_DELETIONS, LOOK_NOWHERE}, // the erasure that it asks for ends by leaving it
    {KEY_CODES "*", LOOK_NOWHERE},
    {KEY_THROTTLE "*", LOOK_NOWHERE},
    {KEY_REVOCATIONS "*", LOOK_NOWHERE},
    {KEY_LASTING_REVOCATIONS "*", LOOK_NOWHERE},
    {KEY_ACTIONS, LOOK_THROUGH},
    {KEY_REPORTS "*", LOOK_NOWHERE},
    {KEY_PACK_CHECK "*", LOOK_NOWHERE},
    {KEY_PACKS, LOOK_NOWHERE},
    {KEY_STATS "*", LOOK_NOWHERE},
    {KEY_RUNNING "*", LOOK_NOWHERE},
    {KEY_OWN_KEYS, LOOK_NOWHERE},
    {KEY_MAINTENANCE ":*", LOOK_NOWHERE},
    {KEY_MAINTENANCE, LOOK_AND_REPORT},
    {KEY_SECRETS, LOOK_AND_REPORT},
    {KEY_CONTENT, LOOK_AND_REPORT},
    {KEY_CONTENT_HISTORY, LOOK_AND_REPORT},
    {KEY_MIGRATIONS, LOOK_AND_REPORT},
    {KEY_HANDLERS, LOOK_AND_REPORT},
    {KEY_BOARD_INDEX, LOOK_AND_REPORT},
    {"*", LOOK_UNKNOWN},
};

typedef struct {
    store *redis;
    player_id player;
    player_uuid uuid;
    holding_visitor *visit;
    void *context;
    holding_kind kind; // of the key being looked through
    bool has_seen_own;
} search;

static bool contains(um_text text, const void *part, size_t size) {
    return memmem(text.data, text.size, part, size) != NULL;
}

static bool mentions(const search *self, const um_value *item) {
    for (size_t i = 0; i < um_count(item); i++) {
        if (mentions(self, um_at(item, i)))
            return true;
    }
    um_text text = um_string(item);
    return contains(text, self->uuid.string, sizeof self->uuid.string - 1) ||
           contains(text, self->player.bytes, sizeof self->player.bytes);
}

static bool sift_page(void *context, um_arena *memory, const piece *page, um_problem *why) {
    const search *self = context;
    size_t stride = piece_stride(page);
    um_writer own = {0};
    um_open_array(&own, NULL);
    for (size_t at = 0; at < um_count(page->items); at += stride) {
        if (!mentions(self, um_at(page->items, at)) &&
            (stride == 1 || !mentions(self, um_at(page->items, at + 1))))
            continue;
        for (size_t i = at; i < at + stride; i++)
            um_put_value(&own, NULL, um_at(page->items, i));
    }
    piece found = *page;
    found.items = decode_own(memory, writer_finish(&own));
    bool is_sound =
        um_count(found.items) == 0 || self->visit(self->context, memory, self->kind, &found, why);
    writer_fini(&own);
    return is_sound;
}

static bool fetch(const search *self, um_arena *memory, store_request request, holding_kind kind,
                  um_problem *why) {
    if (!pieces_run(self->redis, memory, &request, 1, why))
        return false;
    piece found;
    for (size_t i = 0; piece_parse(um_at(pieces_in(&request), i), &found); i++) {
        // A row's removal has a rule of its own, since it outlasts the board's members.
        bool is_removal = kind == HOLDING_ROW && contains(found.key, REMOVED, strlen(REMOVED));
        if (!is_removal && !self->visit(self->context, memory, kind, &found, why))
            return false;
    }
    return true;
}

static place_method method_of(um_arena *memory, um_text key) {
    if (key_is_any_part(key)) // personal.c reaches those by the player's id
        return LOOK_NOWHERE;
    const char *name = um_arena_copy(memory, key).data;
    size_t row = 0;
    while (row + 1 < UM_COUNT_OF(places) && fnmatch(places[row].pattern, name, 0) != 0)
        row++;
    return places[row].method;
}

static bool look_in(search *self, um_arena *memory, um_text key, um_problem *why) {
    if (contains(key, self->uuid.string, sizeof self->uuid.string - 1))
        return fetch(self, memory, pieces_of_keys(&key, 1), HOLDING_KEY, why);
    place_method method = method_of(memory, key);
    um_text board;
    if (method == LOOK_NOWHERE)
        return true;
    if (method == LOOK_BY_UUID)
        return fetch(self, memory, pieces_of_member(key, um_text_of(self->uuid.string)),
                     HOLDING_ELEMENTS, why);
    if (method == LOOK_FOR_ROW && key_parse_board(key, &board))
        return fetch(self, memory, pieces_of_rows(board, &self->player, 1), HOLDING_ROW, why);
    self->kind =
        method == LOOK_THROUGH || method == LOOK_FOR_LOGIN ? HOLDING_ELEMENTS : HOLDING_MENTION;
    return pieces_walk(self->redis, key, sift_page, self, why);
}

static bool store_failed(store *redis, um_problem *why) {
    return um_problem_set(why, "%s", store_last_problem(redis));
}

// --- Whether there are users' keys

static bool note(store *redis, um_arena *memory, const char *field, const char *value) {
    const um_text words[] = {um_text_of(KEY_OWN_KEYS), um_text_of("HSET"), um_text_of(field),
                             um_text_of(value)};
    return store_eval_texts(redis, memory, oom_allowed_script, 1, words, UM_COUNT_OF(words));
}

bool places_note_service(store *redis, um_arena *memory, const um_service *service) {
    static const char *const ours[] = {"account", "boards", "console", "social"};
    bool is_shared = false;
    for (const um_handler *each = service->handlers; each->name; each++)
        is_shared |= each->kind == UM_SHARED;
    for (size_t i = 0; i < UM_COUNT_OF(ours); i++)
        is_shared &= strcmp(service->name, ours[i]) != 0;
    if (!is_shared)
        return true;
    const um_value *noted = store_command(redis, memory, "HEXISTS " KEY_OWN_KEYS " worker");
    return um_int(noted, 0) == 1 || (noted && note(redis, memory, "worker", service->name));
}

// A board that is not listed counts as a user's, since only a walk would find it.
static bool find_own(store *redis, um_arena *memory, const um_value *keys, bool *has_any) {
    for (size_t i = 0; i < um_count(keys) && !*has_any; i++) {
        um_text key = um_string(um_at(keys, i));
        *has_any = method_of(memory, key) == LOOK_UNKNOWN;
        if (*has_any || !key_has_prefix(key, KEY_BOARD_PREFIX))
            continue;
        const char *table = um_arena_copy(memory, key).data + strlen(KEY_BOARD_PREFIX);
        const um_value *listed = store_command(redis, memory, "ZSCORE " KEY_BOARD_INDEX " %b",
                                               table, strcspn(table, "}"));
        if (!listed)
            return false;
        *has_any = um_type_of(listed) == UM_NIL;
    }
    return true;
}

bool places_notice(store *redis, um_arena *memory, const um_value *keys) {
    bool has_any = false;
    return find_own(redis, memory, keys, &has_any) &&
           (!has_any || note(redis, memory, "seen", "1"));
}

// With no visitor it only looks for users' keys.
static bool walk_keys(void *context, um_arena *memory, const um_value *keys, um_problem *why) {
    search *self = context;
    if (!find_own(self->redis, memory, keys, &self->has_seen_own))
        return store_failed(self->redis, why);
    for (size_t i = 0; self->visit && i < um_count(keys); i++) {
        if (!look_in(self, memory, um_string(um_at(keys, i)), why))
            return false;
    }
    return true;
}

static bool walk(search *self, um_arena *memory, um_problem *why) {
    return scan_keys(self->redis, KEY_PATTERN, walk_keys, self, why) &&
           (note(self->redis, memory, "seen", self->has_seen_own ? "1" : "0") ||
            store_failed(self->redis, why));
}

bool places_scan(store *redis, um_problem *why) {
    um_arena *memory = um_arena_new();
    piece unused[REVOCATION_STREAMS];
    bool is_done =
        (revocations_find(redis, memory, (player_id){0}, unused) || store_failed(redis, why)) &&
        walk(&(search){.redis = redis}, memory, why);
    um_arena_destroy(&memory);
    return is_done;
}

bool places_scan_once(store *redis, um_problem *why) {
    um_arena *memory = um_arena_new();
    const um_value *seen = store_command(redis, memory, "HEXISTS " KEY_OWN_KEYS " seen");
    bool is_done =
        seen ? um_int(seen, 0) == 1 || places_scan(redis, why) : store_failed(redis, why);
    um_arena_destroy(&memory);
    return is_done;
}

static bool decide_on_walk(store *redis, um_arena *memory, bool *must_walk) {
    const um_value *known = store_command(redis, memory, "HMGET " KEY_OWN_KEYS " worker seen");
    store_primaries primaries;
    if (!known || !store_list_primaries(redis, memory, &primaries))
        return false;
    bool is_small = true;
    for (size_t i = 0; is_small && i < primaries.count; i++) {
        const um_value *step =
            store_ask_primary(redis, memory, primaries.each[i], "SCAN 0 MATCH none COUNT %lld",
                              (long long)SMALL_STORE_KEYS);
        if (!step)
            return false;
        is_small = um_is(um_at(step, 0), "0");
    }
    *must_walk = is_small || um_type_of(um_at(known, 0)) != UM_NIL || !um_is(um_at(known, 1), "0");
    return true;
}

// --- Looking our own keys up

static bool look_at(search *self, um_arena *memory, store_key key, um_problem *why) {
    return look_in(self, memory, key_text(&key), why);
}

static bool look_at_tables(void *context, um_arena *memory, const board_table *tables, size_t count,
                           um_problem *why) {
    static const char *const parts[] = {"members", "removed", "replays"};
    for (size_t i = 0; i < count * UM_COUNT_OF(parts); i++) {
        board_table_name name = board_table_format(&tables[i / UM_COUNT_OF(parts)]);
        if (!look_at(context, memory,
                     key_of_board(um_text_of(name.string), parts[i % UM_COUNT_OF(parts)]), why))
            return false;
    }
    return true;
}

static bool look_at_login(search *self, um_arena *memory, um_text login, bool *has_found,
                          um_problem *why) {
    const um_value *owner =
        store_command(self->redis, memory, "HGET " KEY_LOGINS " %b", login.data, login.size);
    if (!um_is(owner, self->uuid.string))
        return owner || store_failed(self->redis, why);
    *has_found = true;
    return fetch(self, memory, pieces_of_member(um_text_of(KEY_LOGINS), login), HOLDING_ELEMENTS,
                 why);
}

// The logins go first, since the account is the way to them. A provider's account that does not
// name its login costs a search of all logins.
static bool look_at_logins(search *self, um_arena *memory, store_key account, um_problem *why) {
    const um_value *fields = store_command(self->redis, memory, "HGETALL %s", account.data);
    if (!fields)
        return store_failed(self->redis, why);
    bool has_id = false, is_settled = false;
    for (size_t i = 0; i < um_count(fields); i += 2) {
        const um_value *name = um_at(fields, i);
        um_text value = um_string(um_at(fields, i + 1));
        is_settled |= um_is(name, "deleted");
        if (um_is(name, "userId")) {
            has_id = true;
            value = key_login_of_id(value, um_arena_alloc(memory, value.size + KEY_LOGIN_EXTRA, 1));
        } else if (!key_has_prefix(um_string(name), "login")) {
            continue;
        }
        if (!look_at_login(self, memory, value, &is_settled, why))
            return false;
    }
    return !has_id || is_settled || look_in(self, memory, um_text_of(KEY_LOGINS), why);
}

static bool look_at_account(search *self, um_arena *memory, um_problem *why) {
    store_key account = key_of_account(KEY_ACCOUNT, self->player);
    return look_at_logins(self, memory, account, why) && look_at(self, memory, account, why) &&
           look_at(self, memory, key_of_account(KEY_SESSIONS, self->player), why) &&
           look_at(self, memory, key_of_account(KEY_CODES, self->player), why);
}

static bool look_up(search *self, um_arena *memory, um_problem *why) {
    bool is_sound = look_at_account(self, memory, why);
    for (const char *kind = KEY_PLAYER_KINDS; is_sound && *kind; kind++)
        is_sound = look_at(self, memory, key_of_player((player_key_kind)*kind, self->player), why);
    for (size_t i = 0; is_sound && i < UM_COUNT_OF(places); i++) {
        if (places[i].method != LOOK_FOR_LOGIN && !strpbrk(places[i].pattern, "*["))
            is_sound = look_in(self, memory, um_text_of(places[i].pattern), why);
    }
    return is_sound && board_index_walk(self->redis, (um_text){0}, look_at_tables, self, why);
}

static bool look_at_revocations(search *self, um_arena *memory, um_problem *why) {
    piece found[REVOCATION_STREAMS];
    if (!revocations_find(self->redis, memory, self->player, found))
        return store_failed(self->redis, why);
    for (size_t i = 0; i < REVOCATION_STREAMS; i++) {
        if (found[i].items && !self->visit(self->context, memory, HOLDING_ELEMENTS, &found[i], why))
            return false;
    }
    return true;
}

bool places_visit(store *redis, player_id player, holding_visitor *visit, void *context,
                  um_problem *why) {
    search self = {redis, player, player_id_format(player), visit, .context = context};
    um_arena *memory = um_arena_new();
    bool must_walk = true;
    bool is_done = (decide_on_walk(redis, memory, &must_walk) || store_failed(redis, why)) &&
                   (must_walk ? walk : look_up)(&self, memory, why) &&
                   look_at_revocations(&self, memory, why);
    um_arena_destroy(&memory);
    return is_done;
}
