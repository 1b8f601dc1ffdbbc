// The order of a backup. A key that refers to another is read first, so that what it names is
// there:
//
// 1. Bans and revocations, before the accounts that they follow from. A guest whose tokens are
//    void must find the account that replaced them.
// 2. The accounts' outbox, whose entries may be applied twice; and packs, in case one is pruned.
// 3. Each login together with its account, its sessions and its entries in that outbox.
// 4. Each record together with its undelivered messages, and a player's rows and replays.
// 5. Again those that messages or server calls have touched, the last of them during a pause.
// 6. Every other key, whatever its name and type. A new kind of key needs no change here. So a
//    server call's claim is read after its book.
// 7. The packs pushed meanwhile, which a record or the current content may name.
#include "copier.h"

#include "../name_set.h"
#include "../redis_target.h"
#include "auth/places.h"
#include "auth/revocations.h"
#include "codec/decode.h"
#include "codec/writer.h"
#include "hold.h"
#include "store/boards.h"
#include "store/keys.h"
#include "store/maintenance.h"
#include "store/message.h"
#include "store/scan.h"
#include "store/transit.h"
#include "umpire/base.h"

#include <fnmatch.h>
#include <sys/param.h>

typedef struct {
    store *redis;
    archive out;
    name_set copied;  // keys, since a scan may list one twice
    um_buffer boards; // an array of um_text
    name_set board_names;
    um_arena *memory;
    bool has_failed_to_notice;
    hold lease;
    table recopied; // of recopy
    int64_t rounds;
    um_buffer books;    // an array of player_id: server calls' that are yet to be copied
    bool follows_index; // no search for new boards will follow, so each copy must know of all
} copier;

static size_t id_count(const um_buffer *ids) {
    return ids->size / sizeof(player_id);
}

static const player_id *ids_in(const um_buffer *ids) {
    return (const void *)ids->data;
}

// Keeps the elements of a hash or a sorted set whose places in `is_kept` are set.
static void keep_pairs(um_arena *memory, piece *each, const bool *is_kept) {
    um_writer kept = {0};
    um_open_array(&kept, NULL);
    for (size_t i = 0; i < um_count(each->items); i++) {
        if (is_kept[i / 2])
            um_put_value(&kept, NULL, um_at(each->items, i));
    }
    each->items = decode_own(memory, um_arena_copy(memory, writer_finish(&kept)));
    writer_fini(&kept);
}

static bool save(copier *self, const piece *each, um_problem *why) {
    return hold_keep(&self->lease, why) &&
           (um_count(each->items) == 0 || archive_add(&self->out, each, why));
}

// A backup holds no marks, so it must hold no message that has been delivered. One that is
// delivered after this touches its sender, who is then copied again.
static bool save_undelivered(copier *self, um_arena *memory, piece entries, um_problem *why) {
    size_t count = um_count(entries.items) / 2;
    outbox_entry *each = um_arena_alloc(memory, count, sizeof *each);
    bool *is_kept = um_arena_alloc(memory, count, sizeof *is_kept);
    for (size_t i = 0; i < count; i++)
        each[i] = (outbox_entry){key_parse_bucket(entries.key, KEY_PART_MESSAGES),
                                 .bytes = um_string(um_at(entries.items, 2 * i))};
    if (!transit_find_undelivered(self->redis, memory, each, count, is_kept))
        return um_problem_set(why, "%s", store_last_problem(self->redis));
    keep_pairs(memory, &entries, is_kept);
    return save(self, &entries, why);
}

static bool save_page(void *context, um_arena *memory, const piece *page, um_problem *why) {
    copier *self = context;
    if (page->type == PIECE_ZSET && key_parse_bucket(page->key, KEY_PART_MESSAGES) != KEY_OUTBOXES)
        return save_undelivered(self, memory, *page, why);
    if (key_parse_bucket(page->key, KEY_PART_BOOKED) == KEY_OUTBOXES)
        return save(self, page, why);
    hold_add_books(&self->books, page->items, piece_stride(page));
    return true;
}

// Writes what the requests have read.
static bool save_replies(copier *self, um_arena *memory, const store_request *requests,
                         size_t count, um_problem *why) {
    for (size_t i = 0; i < count; i++) {
        piece each;
        for (size_t at = 0; piece_parse(um_at(pieces_in(&requests[i]), at), &each); at++) {
            if (!save_page(self, memory, &each, why))
                return false;
        }
    }
    return true;
}

// --- Players and leaderboards. A board and a player cannot be read at one instant, so a player's
// rows are read before the record and again after it. If they are the same, no row is ahead of the
// record, and every score in the record is in those rows or in the outbox that was read with it.
//
// A board can appear meanwhile, as each day's does. Those who have a row on it may have been copied
// without that row, so they are copied again. Only they can then lack a row on the next board to
// appear, so each round is of fewer players, however busy the cluster is.

// Past a player's tries or copies the backup fails, and leaves the older file.
enum { PLAYERS_AT_ONCE = 64, TRIES_PER_PLAYER = 100, COPIES_PER_PLAYER = 20 };

static size_t board_count(const copier *self) {
    return self->boards.size / sizeof(um_text);
}

static um_text board_at(const copier *self, size_t index) {
    return ((const um_text *)(const void *)self->boards.data)[index];
}

static void note_board(copier *self, um_text board) {
    if (name_set_add(&self->board_names, board)) {
        board = um_arena_copy(self->memory, board);
        um_buffer_append(&self->boards, &board, sizeof board);
    }
}

static bool note_boards(void *context, um_arena *memory, const um_value *keys, um_problem *why) {
    (void)memory;
    copier *self = context;
    for (size_t i = 0; i < um_count(keys); i++) {
        um_text board;
        if (key_parse_board(um_string(um_at(keys, i)), &board))
            note_board(self, board);
    }
    return hold_keep(&self->lease, why);
}

static bool note_tables(void *context, um_arena *memory, const board_table *tables, size_t count,
                        um_problem *why) {
    (void)memory, (void)why;
    for (size_t i = 0; i < count; i++)
        note_board(context, um_text_of(board_table_format(&tables[i]).string));
    return true;
}

// Visits pages of uuids, each with a value, from the boards that were noted `first` or later.
static bool walk_rows(copier *self, size_t first, pieces_visitor *visit, void *context,
                      um_problem *why) {
    // In this order, since a removal takes a row from the one to the other.
    static const char *const parts[] = {"members", "removed"};
    for (size_t i = first * UM_COUNT_OF(parts); i < board_count(self) * UM_COUNT_OF(parts); i++) {
        store_key key =
            key_of_board(board_at(self, i / UM_COUNT_OF(parts)), parts[i % UM_COUNT_OF(parts)]);
        if (!pieces_walk(self->redis, key_text(&key), visit, context, why))
            return false;
    }
    return true;
}

static bool find_boards(copier *self, um_problem *why) {
    return scan_steps(self->redis, KEY_BOARD_PREFIX "*", note_boards, self, why);
}

// A request for each board, or NULL.
static store_request *read_rows(const copier *self, um_arena *memory, const player_id *players,
                                size_t count, um_problem *why) {
    store_request *requests = um_arena_alloc(memory, board_count(self) + 1, sizeof *requests);
    for (size_t i = 0; i < board_count(self); i++)
        requests[i] = pieces_of_rows_and_replays(board_at(self, i), players, count);
    return pieces_run(self->redis, memory, requests, board_count(self), why) ? requests : NULL;
}

static bool are_same(const store_request *before, const store_request *after, size_t count) {
    um_writer first = {0}, second = {0};
    for (size_t i = 0; i < count; i++) {
        um_put_value(&first, NULL, pieces_in(&before[i]));
        um_put_value(&second, NULL, pieces_in(&after[i]));
    }
    bool is_same = um_text_equal(um_buffer_text(&first.bytes), um_buffer_text(&second.bytes));
    writer_fini(&first);
    writer_fini(&second);
    return is_same;
}

// Saves nothing, and leaves `is_saved` false, if a row changed meanwhile.
static bool try_players(copier *self, um_arena *memory, const player_id *players, size_t count,
                        bool *is_saved, um_problem *why) {
    um_arena_clear(memory);
    size_t known = board_count(self);
    const store_request *before = read_rows(self, memory, players, count, why);
    if (!before)
        return false;
    store_request records[PLAYERS_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        records[i] = pieces_of_player(players[i]);
    // A board is listed before its score leaves the outbox.
    if (!pieces_run(self->redis, memory, records, count, why) || !hold_keep(&self->lease, why) ||
        (self->follows_index &&
         !board_index_walk(self->redis, (um_text){0}, note_tables, self, why)))
        return false;
    const store_request *after = read_rows(self, memory, players, count, why);
    if (!after)
        return false;
    *is_saved = board_count(self) == known && are_same(before, after, known);
    return !*is_saved || (save_replies(self, memory, records, count, why) &&
                          save_replies(self, memory, after, board_count(self), why));
}

static bool copy_player(copier *self, um_arena *memory, player_id player, um_problem *why) {
    bool is_saved = false;
    for (int i = 0; i < TRIES_PER_PLAYER && !is_saved; i++) {
        if (!try_players(self, memory, &player, 1, &is_saved, why))
            return false;
    }
    return is_saved ||
           um_problem_set(why, "the scores of %s never held still for long enough to copy",
                          player_id_format(player).string);
}

static bool copy_batch(copier *self, const player_id *players, size_t count, um_problem *why) {
    um_arena *memory = um_arena_new();
    bool is_saved = count == 0;
    bool is_sound = is_saved || try_players(self, memory, players, count, &is_saved, why);
    for (size_t i = 0; is_sound && !is_saved && i < count; i++)
        is_sound = copy_player(self, memory, players[i], why);
    um_arena_destroy(&memory);
    return is_sound;
}

static bool copy_each(copier *self, const um_buffer *ids, um_problem *why) {
    bool is_sound = hold_keep(&self->lease, why);
    for (size_t at = 0; is_sound && at < id_count(ids); at += PLAYERS_AT_ONCE)
        is_sound =
            copy_batch(self, ids_in(ids) + at, MIN(id_count(ids) - at, PLAYERS_AT_ONCE), why);
    return is_sound;
}

static void add_if_new(copier *self, um_buffer *ids, player_id id) {
    store_key key = key_of_player(KEY_RECORD, id);
    if (name_set_add(&self->copied, key_text(&key)))
        um_buffer_append(ids, &id, sizeof id);
}

// --- Books. A client's is left out, since it is not of its record's moment, and would answer a
// retry that the record has never seen. A server call's has one receipt, which never changes.

static bool is_lasting(um_arena *memory, const store_request *request) {
    piece first;
    record book;
    um_problem ignored;
    return piece_parse(um_at(pieces_in(request), 0), &first) &&
           record_decode(memory, um_string(um_at(first.items, 0)), &book, &ignored) &&
           first.expires_ms > book.time_ms + LIMIT_RECEIPT_AGE_MS;
}

static bool copy_books(copier *self, const um_buffer *books, um_problem *why) {
    um_arena *memory = um_arena_new();
    bool is_sound = true;
    for (size_t at = 0; is_sound && at < id_count(books); at += PLAYERS_AT_ONCE) {
        size_t count = MIN(id_count(books) - at, PLAYERS_AT_ONCE);
        store_request requests[PLAYERS_AT_ONCE];
        for (size_t i = 0; i < count; i++)
            requests[i] = pieces_of_player(ids_in(books)[at + i]);
        um_arena_clear(memory);
        is_sound = pieces_run(self->redis, memory, requests, count, why);
        for (size_t i = 0; is_sound && i < count; i++) {
            store_key key = key_of_player(KEY_RECORD, ids_in(books)[at + i]);
            if (is_lasting(memory, &requests[i]) && name_set_add(&self->copied, key_text(&key)))
                is_sound = save_replies(self, memory, &requests[i], 1, why);
        }
    }
    um_arena_destroy(&memory);
    return is_sound;
}

// --- Finding the records

static bool copy_owners(void *context, um_arena *memory, const um_value *keys, um_problem *why) {
    (void)memory;
    copier *self = context;
    um_buffer records = {0}, books = {0};
    for (size_t i = 0; i < um_count(keys); i++) {
        um_text key = um_string(um_at(keys, i));
        player_id owner;
        if (!key_parse_any_player(key, &owner))
            continue;
        if (player_id_kind(owner) != ID_OF_BOOK)
            add_if_new(self, &records, owner);
        else if (key_parse_player(key, KEY_JOURNAL, &owner))
            um_buffer_append(&books, &owner, sizeof owner);
    }
    bool is_sound = copy_each(self, &records, why) && copy_books(self, &books, why);
    um_buffer_fini(&records);
    um_buffer_fini(&books);
    return is_sound;
}

// One who sends back what was sent to nobody has no record, nor has one who was erased.
static bool copy_senders(void *context, um_arena *memory, const piece *page, um_problem *why) {
    (void)memory;
    um_buffer senders = {0};
    for (size_t i = 0; i < um_count(page->items); i += piece_stride(page)) {
        um_text id = outbox_entry_id(um_string(um_at(page->items, i)));
        player_id sender;
        if (player_id_read((um_text){id.data, MIN(id.size, sizeof sender)}, &sender))
            add_if_new(context, &senders, sender);
    }
    bool is_sound = copy_each(context, &senders, why);
    um_buffer_fini(&senders);
    return is_sound;
}

static bool walk_outbox(copier *self, unsigned bucket, pieces_visitor *visit, um_problem *why) {
    store_key key = key_of_bucket(bucket, KEY_PART_MESSAGES);
    return pieces_walk(self->redis, key_text(&key), visit, self, why);
}

// --- Rows with no player

// One whose record exists and was not copied has come since the backup began, and is left out.
static bool copy_strays(void *context, um_arena *memory, const piece *page, um_problem *why) {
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
            return um_problem_set(why, "%s", store_last_problem(self->redis));
        if (um_int(records, 0) == 0 && !copy_batch(self, &owner, 1, why))
            return false;
    }
    return hold_keep(&self->lease, why);
}

// --- Copying a record again. Its earlier pieces are taken out of the file at the end, so one that
// has been deleted meanwhile leaves none.

typedef struct {
    table_link link;
    player_id id;
    int64_t round;
    int64_t first_piece; // those of its pieces that come before this are stale
} recopy;

static bool copy_again(copier *self, const um_buffer *ids, um_problem *why) {
    um_buffer distinct = {0};
    int64_t round = ++self->rounds;
    for (const player_id *id = ids_in(ids); ids->size > 0 && id < ids_in(ids) + id_count(ids);
         id++) {
        table_link *link = table_find(&self->recopied, id, sizeof *id);
        recopy *each = link ? UM_CONTAINER_OF(link, recopy, link)
                            : um_arena_alloc(self->memory, 1, sizeof *each);
        if (each->round != round)
            um_buffer_append(&distinct, id, sizeof *id);
        each->id = *id;
        each->round = round;
        each->first_piece = self->out.summary.pieces;
        if (!link)
            table_insert(&self->recopied, &each->link, &each->id, sizeof each->id);
    }
    bool is_sound = copy_each(self, &distinct, why);
    um_buffer_fini(&distinct);
    return is_sound;
}

typedef struct {
    const table *recopied;
    int64_t piece;
} stale_filter;

static bool is_stale(const stale_filter *self, const void *id) {
    table_link *link = table_find(self->recopied, id, sizeof(player_id));
    return link && self->piece < UM_CONTAINER_OF(link, recopy, link)->first_piece;
}

// In each of a board's keys, an element's name is a uuid or ends with one.
static bool is_stale_row(const stale_filter *self, um_text name) {
    size_t size = sizeof(player_uuid) - 1;
    player_id owner;
    return name.size >= size &&
           player_id_parse((um_text){name.data + name.size - size, size}, &owner) &&
           is_stale(self, &owner);
}

static bool is_of_board(um_arena *memory, um_text key) {
    um_text board;
    return key_parse_board(key, &board) ||
           fnmatch(KEY_REPLAYS_PATTERN, um_arena_copy(memory, key).data, 0) == 0;
}

static bool keep_if_fresh(void *context, um_arena *memory, piece *each) {
    stale_filter *self = context;
    self->piece++;
    player_id owner;
    if (key_parse_any_player(each->key, &owner))
        return !is_stale(self, &owner);
    if (key_parse_bucket(each->key, KEY_PART_MESSAGES) < KEY_BUCKETS)
        return !is_stale(self, um_string(um_at(each->items, 0)).data);
    if (!is_of_board(memory, each->key))
        return true;
    bool *is_kept = um_arena_alloc(memory, um_count(each->items), sizeof *is_kept);
    for (size_t i = 0; i < um_count(each->items); i += 2)
        is_kept[i / 2] = !is_stale_row(self, um_string(um_at(each->items, i)));
    keep_pairs(memory, each, is_kept);
    return um_count(each->items) > 0;
}

static bool drop_stale(copier *self, um_problem *why) {
    return self->recopied.count == 0 ||
           archive_rewrite(&self->out, keep_if_fresh, &(stale_filter){&self->recopied, -1}, why);
}

// --- Rows on new boards

// The players of one round.
typedef struct {
    hold *lease;
    const name_set *among; // the uuids of the round before, or NULL for anyone
    name_set uuids;
    um_buffer players; // an array of player_id
} latecomers;

static bool note_latecomers(void *context, um_arena *memory, const piece *page, um_problem *why) {
    (void)memory;
    latecomers *self = context;
    for (size_t i = 0; i < um_count(page->items); i += piece_stride(page)) {
        um_text uuid = um_string(um_at(page->items, i));
        player_id player;
        if (player_id_parse(uuid, &player) && (!self->among || name_set_has(self->among, uuid)) &&
            name_set_add(&self->uuids, uuid))
            um_buffer_append(&self->players, &player, sizeof player);
    }
    return hold_keep(self->lease, why);
}

// NOLINTNEXTLINE(misc-no-recursion): at most COPIES_PER_PLAYER deep.
static bool catch_up(copier *self, const name_set *among, int copies, um_problem *why) {
    size_t known = board_count(self);
    latecomers round = {&self->lease, .among = among};
    name_set_init(&round.uuids);
    bool is_sound = find_boards(self, why) && walk_rows(self, known, note_latecomers, &round, why);
    if (is_sound && round.players.size > 0 && copies == COPIES_PER_PLAYER)
        is_sound = um_problem_set(why, "%s was on a new leaderboard after each of %d copies",
                                  player_id_format(*ids_in(&round.players)).string, copies);
    else if (is_sound && round.players.size > 0)
        is_sound =
            copy_again(self, &round.players, why) && catch_up(self, &round.uuids, copies + 1, why);
    name_set_fini(&round.uuids);
    um_buffer_fini(&round.players);
    return is_sound;
}

// Every record with what belongs to it, and then the messages and rows of those who have none.
static bool copy_records(copier *self, um_problem *why) {
    bool is_sound = find_boards(self, why) &&
                    scan_steps(self->redis, KEY_BUCKET_PATTERN "*", copy_owners, self, why);
    for (unsigned bucket = 0; is_sound && bucket < KEY_BUCKETS; bucket++)
        is_sound = walk_outbox(self, bucket, copy_senders, why);
    return is_sound && walk_rows(self, 0, copy_strays, self, why) && catch_up(self, NULL, 1, why);
}

// --- Goods. A delivery touches its sender and its target, and none is made during the pause. So
// each record's last copy comes after every delivery that it had a part in, and a message is either
// in both its records or undelivered. A send during the pause is in its sender's copy with its
// entry, or not at all. A server call's book is noted with its record, and taken if that copy is.

enum { FEW_RECORDS = 2 * PLAYERS_AT_ONCE, ROUNDS_MAX = 16 };

static bool copy_touched(copier *self, bool pauses, size_t *count, um_problem *why) {
    um_buffer records = {0};
    bool is_sound = hold_drain(&self->lease, pauses, &records, &self->books, why) &&
                    copy_again(self, &records, why);
    *count = id_count(&records);
    um_buffer_fini(&records);
    return is_sound;
}

// Each round takes less time than the one before, and so leaves fewer for the next.
static bool copy_until_still(copier *self, um_problem *why) {
    self->follows_index = true;
    size_t count = SIZE_MAX;
    for (int round = 0; round < ROUNDS_MAX && count > FEW_RECORDS; round++) {
        size_t earlier = count;
        if (!copy_touched(self, false, &count, why))
            return false;
        if (count >= earlier)
            break;
    }
    return copy_touched(self, true, &count, why) && hold_release(&self->lease, why) &&
           drop_stale(self, why) && copy_books(self, &self->books, why);
}

// --- The other keys, and the order of it all

static bool copy_key(copier *self, const char *key, pieces_visitor *visit, um_problem *why) {
    name_set_add(&self->copied, um_text_of(key));
    return pieces_walk(self->redis, um_text_of(key), visit, self, why);
}

// A pack's id is its hash, so one that has been saved has not changed.
static bool save_new_packs(void *context, um_arena *memory, const piece *page, um_problem *why) {
    copier *self = context;
    bool *is_new = um_arena_alloc(memory, um_count(page->items), sizeof *is_new);
    for (size_t i = 0; i < um_count(page->items); i += 2)
        is_new[i / 2] = name_set_add(&self->copied, um_string(um_at(page->items, i)));
    piece added = *page;
    keep_pairs(memory, &added, is_new);
    return save(self, &added, why);
}

// An account that is made after its place in the walk is left out with its login.
static bool save_accounts(void *context, um_arena *memory, const piece *logins, um_problem *why) {
    copier *self = context;
    store_request *requests = um_arena_alloc(memory, um_count(logins->items), sizeof *requests);
    size_t count = 0;
    for (size_t i = 1; i < um_count(logins->items); i += 2) {
        player_id owner;
        if (!player_id_parse(um_string(um_at(logins->items, i)), &owner))
            continue;
        store_key key = key_of_account(KEY_ACCOUNT, owner);
        if (name_set_add(&self->copied, key_text(&key)))
            requests[count++] = pieces_of_account(owner);
    }
    return pieces_run(self->redis, memory, requests, count, why) && save(self, logins, why) &&
           save_replies(self, memory, requests, count, why);
}

// Marks of running requests, switches, reports, checks and sweeps belong to the cluster, not its
// data. A restore makes the indexes and the note of own keys anew, and must revive no code.
static bool is_due(copier *self, um_arena *memory, um_text key) {
    player_id owner;
    if (is_of_board(memory, key) || key_is_any_part(key))
        return false;
    return !key_parse_any_player(key, &owner) && !key_has_prefix(key, KEY_ACCOUNT) &&
           !key_has_prefix(key, KEY_SESSIONS) && !key_has_prefix(key, KEY_RUNNING) &&
           !key_has_prefix(key, KEY_MAINTENANCE) && !key_has_prefix(key, KEY_REPORTS) &&
           !key_has_prefix(key, KEY_OWN_KEYS) && !key_has_prefix(key, KEY_REVOCATIONS KEY_INDEX) &&
           !key_has_prefix(key, KEY_LASTING_REVOCATIONS KEY_INDEX) &&
           !key_has_prefix(key, KEY_PACK_CHECK) && !key_has_prefix(key, KEY_GUESTS) &&
           !key_has_prefix(key, KEY_CODES) && name_set_add(&self->copied, key);
}

static bool copy_others(void *context, um_arena *memory, const um_value *keys, um_problem *why) {
    copier *self = context;
    store_request *requests = um_arena_alloc(memory, um_count(keys), sizeof *requests);
    // A backup must work when Redis's disk is full, so this may fail.
    if (!self->has_failed_to_notice)
        self->has_failed_to_notice = !places_notice(self->redis, memory, keys);
    um_text *due = um_arena_alloc(memory, um_count(keys), sizeof *due);
    size_t count = 0;
    for (size_t i = 0; i < um_count(keys); i++) {
        due[count] = um_string(um_at(keys, i));
        if (is_due(self, memory, due[count])) {
            requests[count] = pieces_of_first_page(due[count]);
            count++;
        }
    }
    bool is_sound = pieces_run(self->redis, memory, requests, count, why);
    for (size_t i = 0; is_sound && i < count; i++)
        is_sound = pieces_are_all(&requests[i])
                       ? save_replies(self, memory, &requests[i], 1, why)
                       : pieces_walk(self->redis, due[i], save_page, self, why);
    return is_sound;
}

// A mistaken URL must not replace last night's backup with one of nothing.
static bool check_source(const copier *self, um_problem *why) {
    maintenance now;
    const um_value *secrets = store_command(self->redis, self->memory, "EXISTS " KEY_SECRETS);
    if (!secrets || !maintenance_read(self->redis, self->memory, &now))
        return um_problem_set(why, "%s", store_last_problem(self->redis));
    if (now.restore != RESTORE_NONE)
        return um_problem_set(why, "a restore into this cluster has not finished");
    return um_int(secrets, 0) == 1 || um_problem_set(why, "no cluster has ever run on that Redis");
}

static bool copy_all(copier *self, FILE *file, um_problem *why) {
    int64_t redis_ms;
    return check_source(self, why) && redis_read_clock(self->redis, &redis_ms, why) &&
           archive_begin(&self->out, file, redis_ms, why) &&
           copy_key(self, KEY_BANS, save_page, why) &&
           copy_key(self, KEY_REVOCATIONS, save_page, why) &&
           copy_key(self, KEY_LASTING_REVOCATIONS, save_page, why) &&
           walk_outbox(self, KEY_ACCOUNTS_BUCKET, save_page, why) &&
           copy_key(self, KEY_PACKS, save_new_packs, why) &&
           copy_key(self, KEY_LOGINS, save_accounts, why) && hold_watch(&self->lease, why) &&
           copy_records(self, why) && copy_until_still(self, why) &&
           scan_keys(self->redis, KEY_PATTERN, copy_others, self, why) &&
           copy_key(self, KEY_PACKS, save_new_packs, why) && check_source(self, why) &&
           archive_end(&self->out, why);
}

bool copier_run(store *redis, FILE *file, archive_summary *summary, um_problem *why) {
    copier self = {.redis = redis, .memory = um_arena_new(), .lease.redis = redis};
    table_init(&self.recopied);
    name_set_init(&self.copied);
    name_set_init(&self.board_names);
    bool is_sound = copy_all(&self, file, why);
    um_problem ignored;
    (void)!hold_release(&self.lease, &ignored);
    *summary = self.out.summary;
    table_fini(&self.recopied, NULL);
    um_buffer_fini(&self.books);
    name_set_fini(&self.copied);
    name_set_fini(&self.board_names);
    um_buffer_fini(&self.boards);
    um_arena_destroy(&self.memory);
    return is_sound;
}
