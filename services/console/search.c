// Finding a player from what a support mail, a board or the log says of them. No index is kept for
// it: a search reads a stretch of the names, then of the logins, and then of the keys.
#include "console.h"
#include "store/keys.h"
#include "umpire/base.h"
#include "umpire/codes.h"

#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { NAMES_PER_STEP = 500, UUID_BYTES = sizeof(player_uuid) - 1, UUID_START_BYTES_MIN = 6 };

// A guest with no name is only among the keys, of which each primary is a stage.
enum { STAGE_NAMES, STAGE_LOGINS, STAGE_KEYS };

typedef struct {
    task *task;
    const char *query;      // folded
    const char *uuid_start; // NULL unless the query could be one
    um_text exact;          // the uuid of the player whose uuid or user id the query is, or empty
    store_primaries primaries;
    um_text listed[SEARCH_MATCHES_MAX];
    // Where to go on: the stage, Redis's cursor, and how much of its page has been looked at.
    unsigned long long stage, page, skipped;
} search;

// Without case or accents. The caller frees it. NULL if the text is not UTF-8.
static char *fold(um_text text) {
    utf8proc_uint8_t *folded = NULL;
    utf8proc_ssize_t size =
        utf8proc_map((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.size, &folded,
                     UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_STRIPMARK);
    UM_ENSURE(size != UTF8PROC_ERROR_NOMEM);
    return (char *)folded;
}

static const char *uuid_start_in(const char *query) {
    if (key_has_prefix(um_text_of(query), "guest-"))
        query += strlen("guest-");
    size_t size = strspn(query, "0123456789abcdef-");
    return query[size] == '\0' && size >= UUID_START_BYTES_MIN ? query : NULL;
}

// `text` is a name, or one of the logins.
static bool matches(const search *self, um_text uuid, um_text text) {
    if (self->uuid_start && key_has_prefix(uuid, self->uuid_start))
        return true;
    bool is_name = self->stage == STAGE_NAMES;
    size_t skipped = is_name                          ? 0
                     : key_has_prefix(text, "id:")    ? strlen("id:")
                     : key_has_prefix(text, "email:") ? strlen("email:")
                                                      : text.size;
    char *folded = fold((um_text){text.data + skipped, text.size - skipped});
    const char *found = folded ? strstr(folded, self->query) : NULL;
    bool is_match = found && (is_name || (found == folded && *folded));
    free(folded);
    return is_match;
}

static bool is_full(const search *self) {
    return writer_count(self->task->out) == SEARCH_MATCHES_MAX;
}

static bool is_over(const search *self) {
    return self->stage >= STAGE_KEYS + self->primaries.count;
}

static bool is_listed(const search *self, um_text uuid) {
    for (size_t i = 0; i < writer_count(self->task->out); i++) {
        if (um_text_equal(self->listed[i], uuid))
            return true;
    }
    return um_text_equal(uuid, self->exact);
}

static bool add_match(search *self, um_text uuid) {
    um_writer *out = self->task->out;
    player_id player;
    profile found = {0};
    if (player_id_parse_player(uuid, &player) && !profile_load(self->task, player, &found))
        return false;
    if (found.is_known) {
        self->listed[writer_count(out)] = uuid;
        um_open_map(out, NULL);
        profile_put(&found, out);
        um_close(out);
    }
    return true;
}

static bool find_exact(search *self) {
    task *owner = self->task;
    um_text query = task_text(owner, "query");
    player_id player;
    if (player_id_parse_player(query, &player)) {
        self->exact = query;
        self->stage = STAGE_KEYS;
        return true;
    }
    um_text login =
        key_login_of_id(query, um_arena_alloc(owner->memory, query.size + KEY_LOGIN_EXTRA, 1));
    const um_value *uuid = store_command(owner->redis, owner->memory, "HGET " KEY_LOGINS " %b",
                                         login.data, login.size);
    self->exact = um_string(uuid);
    return (uuid && (!self->uuid_start ||
                     store_list_primaries(owner->redis, owner->memory, &self->primaries))) ||
           task_fail(owner, NULL);
}

static const um_value *read_page(const search *self) {
    task *owner = self->task;
    char page[SEARCH_CURSOR_BYTES_MAX];
    (void)snprintf(page, sizeof page, "%llu", self->page);
    if (self->stage < STAGE_KEYS)
        return store_command(owner->redis, owner->memory, "HSCAN %s %s COUNT %lld",
                             self->stage == STAGE_NAMES ? KEY_NAMES : KEY_LOGINS, page,
                             (long long)NAMES_PER_STEP);
    char pattern[sizeof KEY_RECORD_PATTERN + UUID_BYTES];
    (void)snprintf(pattern, sizeof pattern, "%.*s%.*s*", (int)strlen(KEY_RECORD_PATTERN) - 1,
                   KEY_RECORD_PATTERN, UUID_BYTES, self->uuid_start);
    return store_ask_primary(
        owner->redis, owner->memory, self->primaries.each[self->stage - STAGE_KEYS],
        "SCAN %s MATCH %s COUNT %lld", page, pattern, (long long)NAMES_PER_STEP);
}

static bool search_page(search *self) {
    const um_value *reply = read_page(self), *items = um_at(reply, 1);
    if (!reply)
        return task_fail(self->task, NULL);
    size_t width = self->stage < STAGE_KEYS ? 2 : 1;
    for (; self->skipped < um_count(items) / width; self->skipped++) {
        um_text first = um_string(um_at(items, width * self->skipped));
        um_text last = um_string(um_at(items, width * self->skipped + width - 1));
        um_text uuid = self->stage == STAGE_NAMES ? first : last;
        if (uuid.size > UUID_BYTES)
            uuid = (um_text){uuid.data + uuid.size - UUID_BYTES, UUID_BYTES};
        if (!matches(self, uuid, self->stage == STAGE_NAMES ? last : first) ||
            is_listed(self, uuid))
            continue;
        if (is_full(self))
            return true;
        if (!add_match(self, uuid))
            return false;
    }
    self->page = strtoull(um_copy_text(self->task->call, um_string(um_at(reply, 0))), NULL, 10);
    self->skipped = 0;
    self->stage += self->page == 0;
    return true;
}

static bool parse_cursor(search *self, const char *cursor) {
    unsigned long long *parts[] = {&self->stage, &self->page, &self->skipped};
    for (size_t i = 0; i < UM_COUNT_OF(parts); i++) {
        char *end;
        *parts[i] = strtoull(cursor, &end, 10);
        if (*end != (i + 1 < UM_COUNT_OF(parts) ? '.' : '\0'))
            return false;
        cursor = end + 1;
    }
    return true;
}

bool search_players(task *self) {
    um_text query = task_text(self, "query"), cursor = task_text(self, "cursor");
    char *folded = memchr(query.data, '\0', query.size) ? NULL : fold(query);
    if (!folded)
        return task_refuse(self, CODE_INVALID_PAYLOAD, "'query' must be UTF-8, with no NUL");
    search state = {.task = self, .query = um_copy_text(self->call, um_text_of(folded))};
    free(folded);
    state.uuid_start = uuid_start_in(state.query);
    if (cursor.size > 0 && !parse_cursor(&state, um_copy_text(self->call, cursor)))
        return task_refuse(self, CODE_INVALID_PAYLOAD, "'cursor' is not one that find gave");
    um_open_array(self->out, "players");
    if (!find_exact(&state) || (cursor.size == 0 && !add_match(&state, state.exact)))
        return false;
    for (int step = 0;
         step < SEARCH_NAMES_MAX / NAMES_PER_STEP && !is_over(&state) && !is_full(&state); step++) {
        if (!search_page(&state))
            return false;
    }
    um_close(self->out);
    if (!is_over(&state)) {
        char next[SEARCH_CURSOR_BYTES_MAX];
        (void)snprintf(next, sizeof next, "%llu.%llu.%llu", state.stage, state.page, state.skipped);
        um_put_string(self->out, "cursor", next);
    }
    return true;
}
