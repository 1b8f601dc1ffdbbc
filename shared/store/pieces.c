#include "store/pieces.h"

#include "store/keys.h"
#include "umpire/base.h"

#include <stdio.h>

enum { AT_KEY, AT_TYPE, AT_EXPIRES, AT_ITEMS };
enum { CURSOR_BYTES_MAX = 48 };

static const char read_script[] = {
#include "pieces_read.lua.inc"
};

static const char write_script[] = {
#include "pieces_write.lua.inc"
};

static const char *const type_names[PIECE_TYPES] = {"string", "list", "set",
                                                    "hash",   "zset", "stream"};

size_t piece_stride(const piece *self) {
    return self->type == PIECE_HASH || self->type == PIECE_ZSET ? 2 : 1;
}

bool piece_parse(const um_value *value, piece *out) {
    *out = (piece){
        .key = um_string(um_at(value, AT_KEY)),
        .expires_ms = um_int(um_at(value, AT_EXPIRES), -1),
        .items = um_at(value, AT_ITEMS),
    };
    while (out->type < PIECE_TYPES && !um_is(um_at(value, AT_TYPE), type_names[out->type]))
        out->type++;
    size_t count = um_type_of(out->items) == UM_ARRAY ? um_count(out->items) : 0;
    return out->type < PIECE_TYPES && out->expires_ms >= 0 && count > 0 &&
           count % piece_stride(out) == 0 && (out->type != PIECE_STRING || count == 1);
}

void piece_put(um_writer *out, const piece *self) {
    um_open_array(out, NULL);
    um_put_bytes(out, NULL, self->key.data, self->key.size);
    um_put_string(out, NULL, type_names[self->type]);
    um_put_int(out, NULL, self->expires_ms);
    um_put_value(out, NULL, self->items);
    um_close(out);
}

// --- Requests

static store_request read_request(const char *way, const um_text *keys, size_t count) {
    store_request request = {.script = read_script, .key_count = count};
    for (size_t i = 0; i < count; i++)
        store_arguments_add(&request.arguments, keys[i]);
    store_arguments_add(&request.arguments, um_text_of(way));
    return request;
}

store_request pieces_of_keys(const um_text *keys, size_t count) {
    return read_request("keys", keys, count);
}

static store_request owners_request(player_id owner, unsigned bucket, const store_key *own,
                                    size_t count) {
    store_key ranged[] = {key_of_bucket(bucket, KEY_PART_MESSAGES),
                          key_of_bucket(bucket, KEY_PART_BOOKED)};
    um_text keys[sizeof KEY_PLAYER_KINDS + UM_COUNT_OF(ranged)];
    for (size_t i = 0; i < count + UM_COUNT_OF(ranged); i++)
        keys[i] = key_text(i < count ? &own[i] : &ranged[i - count]);
    store_request request = read_request("player", keys, count + UM_COUNT_OF(ranged));
    store_arguments_add(&request.arguments,
                        (um_text){(const char *)owner.bytes, sizeof owner.bytes});
    return request;
}

store_request pieces_of_player(player_id player) {
    store_key own[sizeof KEY_PLAYER_KINDS - 1];
    for (size_t i = 0; i < UM_COUNT_OF(own); i++)
        own[i] = key_of_player((player_key_kind)KEY_PLAYER_KINDS[i], player);
    return owners_request(player, key_bucket(player), own, UM_COUNT_OF(own));
}

store_request pieces_of_account(player_id player) {
    store_key own[] = {key_of_account(KEY_ACCOUNT, player), key_of_account(KEY_SESSIONS, player)};
    return owners_request(player, KEY_ACCOUNTS_BUCKET, own, UM_COUNT_OF(own));
}

static store_request rows_request(um_text board, const player_id *players, size_t count,
                                  bool with_replays) {
    store_key parts[] = {key_of_board(board, "ranks"), key_of_board(board, "members"),
                         key_of_board(board, "removed"), key_of_board(board, "replays")};
    um_text keys[UM_COUNT_OF(parts)];
    for (size_t i = 0; i < UM_COUNT_OF(parts); i++)
        keys[i] = key_text(&parts[i]);
    store_request request = read_request("rows", keys, UM_COUNT_OF(keys) - !with_replays);
    for (size_t i = 0; i < count; i++)
        store_arguments_add(&request.arguments, um_text_of(player_id_format(players[i]).string));
    return request;
}

store_request pieces_of_rows(um_text board, const player_id *players, size_t count) {
    return rows_request(board, players, count, false);
}

store_request pieces_of_rows_and_replays(um_text board, const player_id *players, size_t count) {
    return rows_request(board, players, count, true);
}

store_request pieces_of_member(um_text key, um_text name) {
    store_request request = read_request("member", &key, 1);
    store_arguments_add(&request.arguments, name);
    return request;
}

static store_request page_request(um_text key, const char *cursor) {
    store_request request = read_request("page", &key, 1);
    store_arguments_add(&request.arguments, um_text_of(cursor));
    return request;
}

store_request pieces_of_first_page(um_text key) {
    return page_request(key, "0");
}

static void add_stream_entry(store_arguments *out, const um_value *entry) {
    const um_value *fields = um_at(entry, 1);
    store_arguments_add(out, um_string(um_at(entry, 0)));
    store_arguments_add_int(out, (int64_t)um_count(fields));
    for (size_t i = 0; i < um_count(fields); i++)
        store_arguments_add(out, um_string(um_at(fields, i)));
}

store_request pieces_write(const piece *self, bool replaces) {
    store_request request = {.script = write_script, .key_count = 1};
    store_arguments *out = &request.arguments;
    store_arguments_add(out, self->key);
    store_arguments_add(out, um_text_of(type_names[self->type]));
    store_arguments_add_int(out, self->expires_ms);
    store_arguments_add_int(out, replaces);
    for (size_t i = 0; i < um_count(self->items); i++) {
        if (self->type == PIECE_STREAM)
            add_stream_entry(out, um_at(self->items, i));
        else // ZADD takes the score before the member.
            store_arguments_add(
                out, um_string(um_at(self->items, self->type == PIECE_ZSET ? i ^ 1 : i)));
    }
    return request;
}

// --- Running them

bool pieces_run(store *redis, um_arena *memory, store_request *requests, size_t count,
                um_problem *why) {
    return store_send(redis, memory, requests, count) ||
           um_problem_set(why, "%s", store_last_problem(redis));
}

const um_value *pieces_in(const store_request *request) {
    return um_at(request->reply, 1);
}

bool pieces_are_all(const store_request *request) {
    return um_is(um_at(request->reply, 0), "0");
}

bool pieces_walk(store *redis, um_text key, pieces_visitor *visit, void *context, um_problem *why) {
    um_arena *memory = um_arena_new();
    char cursor[CURSOR_BYTES_MAX] = "0";
    bool is_sound = true;
    do {
        um_arena_clear(memory);
        store_request request = page_request(key, cursor);
        piece page;
        is_sound = pieces_run(redis, memory, &request, 1, why) &&
                   (!piece_parse(um_at(pieces_in(&request), 0), &page) ||
                    visit(context, memory, &page, why));
        (void)snprintf(cursor, sizeof cursor, "%.*s", UM_PRINT(um_string(um_at(request.reply, 0))));
    } while (is_sound && strcmp(cursor, "0") != 0);
    um_arena_destroy(&memory);
    return is_sound;
}
