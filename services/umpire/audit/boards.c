// Leaderboards against themselves and against the profiles.
//
// A board and a player cannot be read at one instant. But a score only moves one way, from the
// commit to the outbox to the board, and bests only rise. So reading in the right order is enough:
// a row is no higher than a profile read after it, and a profile's best is in the outbox read after
// it or on the board read after that.
#include "audit.h"

#include "store/keys.h"
#include "store/pieces.h"
#include "store/scores.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS_PER_STEP = 128 };
enum { ROW_UUID, ROW_MEMBER, ROW_SCORE, ROW_LISTED_MEMBER, ROW_REMOVED_AT };

static const char board_script[] = {
#include "audit_board.lua.inc"
};

static store_request request_rows(um_text board, const char *by, const char *from) {
    static const char *const parts[] = {"ranks", "members", "removed"};
    store_request request = {.script = board_script, .key_count = UM_COUNT_OF(parts)};
    for (size_t i = 0; i < UM_COUNT_OF(parts); i++) {
        store_key key = key_of_board(board, parts[i]);
        store_arguments_add(&request.arguments, key_text(&key));
    }
    store_arguments_add(&request.arguments, um_text_of(by));
    store_arguments_add(&request.arguments, um_text_of(from));
    return request;
}

// The number that the field starts with, or a member's time.
static double number_in(const um_value *row, size_t field) {
    char digits[32];
    um_text text = um_string(um_at(row, field));
    text = field == ROW_MEMBER ? boards_member_end(text) : text;
    (void)snprintf(digits, sizeof digits, "%.*s", UM_PRINT(text));
    return strtod(digits, NULL);
}

static bool has_field(const um_value *row, size_t field) {
    return um_type_of(um_at(row, field)) != UM_NIL;
}

static double score_in(const um_value *row) {
    return boards_score_of(um_string(um_at(row, ROW_MEMBER)), number_in(row, ROW_SCORE));
}

// --- From a profile to the board

typedef struct {
    const snapshot *player;
    um_text board;
    int64_t best;
} best_claim;

static store_request request_row(const best_claim *claim) {
    return request_rows(claim->board, "player", player_id_format(claim->player->id).string);
}

// A key of the wrong type is reported by the walk over the board. A profile does not say when its
// best was made, so any removal may have been of that one.
static bool is_met(const best_claim *claim, const um_value *reply) {
    const um_value *row = um_at(um_at(reply, 1), 0);
    return !row || has_field(row, ROW_REMOVED_AT) || score_in(row) >= (double)claim->best;
}

static bool holds_claim(um_arena *memory, const um_value *entries, const best_claim *claim) {
    for (size_t i = 0; i < um_count(entries); i += 2) {
        um_text board;
        board_row row;
        if (scores_decode(memory, outbox_entry_body(um_string(um_at(entries, i))), &board, &row) &&
            memcmp(&row.player, &claim->player->id, sizeof row.player) == 0 &&
            um_text_equal(board, claim->board) && row.score >= (double)claim->best)
            return true;
    }
    return false;
}

static bool recheck_claim(auditor *self, um_arena *memory, const best_claim *claim) {
    store_request own = pieces_of_player(claim->player->id);
    if (!auditor_run(self, memory, &own, 1))
        return false;
    piece each;
    for (size_t i = 0; piece_parse(um_at(pieces_in(&own), i), &each); i++) {
        if (key_parse_bucket(each.key, KEY_PART_MESSAGES) != KEY_OUTBOXES &&
            holds_claim(memory, each.items, claim))
            return true;
    }
    store_request request = request_row(claim);
    if (!auditor_run(self, memory, &request, 1))
        return false;
    if (!is_met(claim, request.reply))
        findings_add(self->found, &claim->player->id, "unranked_score",
                     "the profile's best of %" PRId64 " is not on the board %.*s, nor on its way",
                     claim->best, UM_PRINT(claim->board));
    return true;
}

bool auditor_check_bests(auditor *self, um_arena *memory, const snapshot *players, size_t count) {
    const audit_amounts *boards = &self->rules.bests;
    best_claim *claims = um_arena_alloc(memory, count * boards->count, sizeof *claims);
    store_request *requests = um_arena_alloc(memory, count * boards->count, sizeof *requests);
    size_t claim_count = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < boards->count; k++) {
            best_claim claim = {&players[i], um_text_of(boards->each[k]->name),
                                players[i].bests[k]};
            // A test player, whose record expires, is never ranked.
            if (claim.best > 0 && players[i].record.expires_ms == 0) {
                requests[claim_count] = request_row(&claim);
                claims[claim_count++] = claim;
            }
        }
    }
    bool is_read = auditor_run(self, memory, requests, claim_count);
    for (size_t i = 0; is_read && i < claim_count; i++)
        is_read = is_met(&claims[i], requests[i].reply) || recheck_claim(self, memory, &claims[i]);
    return is_read;
}

// --- From the board to a profile

static bool is_member_of(um_text member, um_text uuid) {
    for (size_t i = 0; i < BOARD_TIME_DIGITS && i < member.size; i++) {
        if (member.data[i] < '0' || member.data[i] > '9')
            return false;
    }
    return member.size == BOARD_TIME_DIGITS + 1 + uuid.size &&
           (member.data[BOARD_TIME_DIGITS] == BOARD_MARK_HIGHEST ||
            member.data[BOARD_TIME_DIGITS] == BOARD_MARK_LOWEST) &&
           memcmp(member.data + BOARD_TIME_DIGITS + 1, uuid.data, uuid.size) == 0;
}

static const char *disagreement_in(const um_value *row) {
    um_text member = um_string(um_at(row, ROW_MEMBER));
    if (!is_member_of(boards_member_end(member), um_string(um_at(row, ROW_UUID))))
        return "is not a time and the player's uuid";
    if (!has_field(row, ROW_SCORE))
        return "is among the members, and has no rank";
    if (!um_text_equal(member, um_string(um_at(row, ROW_LISTED_MEMBER))))
        return "has a rank, and is not the player's member";
    if (has_field(row, ROW_REMOVED_AT) &&
        number_in(row, ROW_MEMBER) <= number_in(row, ROW_REMOVED_AT))
        return "was removed, and still has a rank";
    return NULL;
}

static bool check_row(auditor *self, um_text board, const um_value *row, player_id *owner) {
    bool has_owner = player_id_parse(um_string(um_at(row, ROW_UUID)), owner);
    const char *fault = has_owner ? disagreement_in(row) : "names no player";
    if (fault)
        findings_add(self->found, has_owner ? owner : NULL, "damaged_board",
                     "on the board %.*s, %s %s", UM_PRINT(board),
                     findings_quote(um_at(row, ROW_MEMBER)).text, fault);
    return !fault;
}

static void check_earned(snapshot *player, um_text stored, um_text board, const um_value *row) {
    if (!snapshot_open(player, stored, NULL))
        return;
    board_table parsed;
    UM_ENSURE(board_table_parse(board, &parsed));
    int64_t best = INT64_MAX; // unless the profile keeps a best for this board
    for (size_t i = 0; i < player->rules->bests.count; i++) {
        if (um_text_equal(parsed.board, um_text_of(player->rules->bests.each[i]->name)))
            best = player->bests[i];
    }
    um_problem fault;
    if (stored.size == 0)
        um_problem_describe(&fault, "the player has no record");
    else if (player->record.expires_ms)
        um_problem_describe(&fault, "a test player is never ranked");
    else if (best != INT64_MAX && score_in(row) > (double)best)
        um_problem_describe(&fault, "the profile's best is %" PRId64, best);
    else if (number_in(row, ROW_MEMBER) > (double)player->record.time_ms)
        um_problem_describe(&fault, "it is later than the player's last change");
    else
        return;
    findings_add(player->found, &player->id, "unearned_score",
                 "the board %.*s has a score of %.17g, and %s", UM_PRINT(board), score_in(row),
                 fault.text);
}

// A row is held against its profile once: by its rank, or by its member if it is hidden.
static bool check_rows(auditor *self, um_arena *memory, um_text board, const um_value *rows,
                       bool is_by_rank) {
    player_id *owners = um_arena_alloc(memory, um_count(rows), sizeof *owners);
    size_t *positions = um_arena_alloc(memory, um_count(rows), sizeof *positions);
    size_t count = 0;
    for (size_t i = 0; i < um_count(rows); i++) {
        um_text member = um_string(um_at(um_at(rows, i), ROW_MEMBER));
        bool is_due = is_by_rank || boards_plain_member(member).size < member.size;
        self->found->board_rows += is_due;
        if (check_row(self, board, um_at(rows, i), &owners[count]) && is_due)
            positions[count++] = i;
    }
    um_text *records = um_arena_alloc(memory, count, sizeof *records);
    player_store *players = players_new(self->redis);
    bool is_read = count == 0 || players->load(players, memory, owners, records, count);
    players_destroy(&players);
    for (size_t i = 0; is_read && i < count; i++)
        check_earned(
            &(snapshot){
                .found = self->found, .rules = &self->rules, .memory = memory, .id = owners[i]},
            records[i], board, um_at(rows, positions[i]));
    return is_read;
}

static bool check_page(auditor *self, um_arena *memory, um_text board, const char *part,
                       const um_value *page) {
    const um_value *rows = um_at(page, 1);
    if (!rows)
        findings_add(self->found, NULL, "damaged_board", "the key %s holds another type",
                     findings_quote(page).text);
    return check_rows(self, memory, board, rows, strcmp(part, "ranks") == 0);
}

bool auditor_check_board(auditor *self, um_text board, const char *part) {
    char pattern[sizeof(player_uuid) + 1];
    (void)snprintf(pattern, sizeof pattern, "*%s",
                   self->only ? player_id_format(*self->only).string : "");
    um_arena *memory = um_arena_new();
    char cursor[24] = "0";
    bool is_read = false;
    do {
        um_arena_clear(memory);
        store_request request = request_rows(board, part, cursor);
        store_arguments_add(&request.arguments, um_text_of(pattern));
        store_arguments_add_int(&request.arguments, ROWS_PER_STEP);
        if (self->only)
            store_arguments_add(&request.arguments, um_text_of(pattern + 1));
        is_read = auditor_run(self, memory, &request, 1) &&
                  check_page(self, memory, board, part, request.reply);
        (void)snprintf(cursor, sizeof cursor, "%.*s", UM_PRINT(um_string(um_at(request.reply, 0))));
    } while (is_read && cursor[0] && strcmp(cursor, "0") != 0);
    um_arena_destroy(&memory);
    return is_read;
}
