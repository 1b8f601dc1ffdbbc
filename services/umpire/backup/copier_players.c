// Players and leaderboards. A board and a player cannot be read at one instant, so a player's rows
// are read before the record and again after it. If they are the same, no row is ahead of the
// record, and every score in the record is in those rows or in the outbox that was read with it.
#include "copier.h"

#include "base/memory.h"
#include "codec/writer.h"
#include "store/keys.h"
#include "store/scan.h"

enum { PLAYERS_AT_ONCE = 64, TRIES_PER_PLAYER = 100 };

static size_t board_count(const copier *self) {
    return self->boards.size / sizeof(um_text);
}

static um_text board_at(const copier *self, size_t index) {
    return ((const um_text *)(const void *)self->boards.data)[index];
}

static bool note_boards(void *context, arena *memory, const um_value *keys, problem *why) {
    (void)memory, (void)why;
    copier *self = context;
    for (size_t i = 0; i < um_count(keys); i++) {
        um_text board;
        if (key_parse_board(um_string(um_at(keys, i)), &board) &&
            name_set_add(&self->board_names, board)) {
            board = arena_copy(self->memory, board);
            buffer_append(&self->boards, &board, sizeof board);
        }
    }
    return true;
}

// --- Players

// A request for each board, or NULL.
static store_request *read_rows(const copier *self, arena *memory, const player_id *players,
                                size_t count, problem *why) {
    store_request *requests = arena_alloc(memory, board_count(self) + 1, sizeof *requests);
    for (size_t i = 0; i < board_count(self); i++)
        requests[i] = pieces_of_rows(board_at(self, i), players, count);
    return pieces_run(self->redis, memory, requests, board_count(self), why) ? requests : NULL;
}

static bool are_same(const store_request *before, const store_request *after, size_t count) {
    um_writer first = {0}, second = {0};
    for (size_t i = 0; i < count; i++) {
        um_put_value(&first, NULL, pieces_in(&before[i]));
        um_put_value(&second, NULL, pieces_in(&after[i]));
    }
    bool is_same = um_text_equal(buffer_text(&first.bytes), buffer_text(&second.bytes));
    writer_fini(&first);
    writer_fini(&second);
    return is_same;
}

// Saves nothing, and leaves `is_saved` false, if a row changed meanwhile.
static bool try_players(copier *self, arena *memory, const player_id *players, size_t count,
                        bool *is_saved, problem *why) {
    arena_clear(memory);
    const store_request *before = read_rows(self, memory, players, count, why);
    if (!before)
        return false;
    store_request records[PLAYERS_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        records[i] = pieces_of_player(players[i]);
    if (!pieces_run(self->redis, memory, records, count, why))
        return false;
    const store_request *after = read_rows(self, memory, players, count, why);
    if (!after)
        return false;
    *is_saved = are_same(before, after, board_count(self));
    return !*is_saved || (copier_save(self, records, count, why) &&
                          copier_save(self, after, board_count(self), why));
}

static bool copy_player(copier *self, arena *memory, player_id player, problem *why) {
    bool is_saved = false;
    for (int i = 0; i < TRIES_PER_PLAYER && !is_saved; i++) {
        if (!try_players(self, memory, &player, 1, &is_saved, why))
            return false;
    }
    return is_saved || problem_set(why, "the scores of %s never held still for long enough to copy",
                                   player_id_format(player).string);
}

static bool copy_batch(copier *self, const player_id *players, size_t count, problem *why) {
    arena *memory = arena_new();
    bool is_saved = count == 0;
    bool is_sound = is_saved || try_players(self, memory, players, count, &is_saved, why);
    for (size_t i = 0; is_sound && !is_saved && i < count; i++)
        is_sound = copy_player(self, memory, players[i], why);
    arena_destroy(&memory);
    return is_sound;
}

static bool copy_owners(void *context, arena *memory, const um_value *keys, problem *why) {
    (void)memory;
    copier *self = context;
    player_id players[PLAYERS_AT_ONCE];
    size_t count = 0;
    for (size_t i = 0; i < um_count(keys); i++) {
        if (!key_parse_any_player(um_string(um_at(keys, i)), &players[count]))
            continue;
        store_key record_key = key_of_player(KEY_RECORD, players[count]);
        count += name_set_add(&self->copied, key_text(&record_key));
        if (count == PLAYERS_AT_ONCE) {
            if (!copy_batch(self, players, count, why))
                return false;
            count = 0;
        }
    }
    return copy_batch(self, players, count, why);
}

// --- Rows with no player

// One whose record exists and was not copied has come since the backup began, and is left out.
static bool copy_strays(void *context, arena *memory, const piece *page, problem *why) {
    copier *self = context;
    for (size_t i = 0; i < um_count(page->items); i += piece_stride(page)) {
        player_id owner;
        if (!player_id_parse(um_string(um_at(page->items, i)), &owner))
            continue;
        store_key key = key_of_player(KEY_RECORD, owner);
        if (!name_set_add(&self->copied, key_text(&key)))
            continue;
        const um_value *records = store_command(self->redis, memory, "EXISTS %s", key.data);
        if (!records)
            return problem_set(why, "%s", store_last_problem(self->redis));
        if (um_int(records, 0) == 0 && !copy_batch(self, &owner, 1, why))
            return false;
    }
    return true;
}

bool copier_copy_players(copier *self, problem *why) {
    static const char *const parts[] = {"members", "removed"};
    if (!scan_keys(self->redis, KEY_BOARD_PREFIX "*", note_boards, self, why) ||
        !scan_keys(self->redis, KEY_PLAYER_PATTERN, copy_owners, self, why))
        return false;
    for (size_t i = 0; i < board_count(self) * COUNT_OF(parts); i++) {
        store_key key =
            key_of_board(board_at(self, i / COUNT_OF(parts)), parts[i % COUNT_OF(parts)]);
        if (!pieces_walk(self->redis, key_text(&key), copy_strays, self, why))
            return false;
    }
    return true;
}
