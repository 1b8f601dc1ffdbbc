#include "service.h"

#include "games/data.h"
#include "proto/handlers.h"
#include "umpire/codes.h"
#include "worker/call.h"
#include "worker/leaderboard.h"

// NULL if the field is absent. A NUL becomes a space, which no name has, so as not to cut it short.
static const char *string_arg(um_call *call, const char *name) {
    if (!um_arg(call, name))
        return NULL;
    um_text given = um_string(um_arg(call, name));
    char *string = um_alloc(call, given.size + 1, 1);
    for (size_t i = 0; i < given.size; i++)
        string[i] = given.data[i] ? given.data[i] : ' ';
    return string;
}

static um_board_query query_of(um_call *call) {
    return (um_board_query){
        .board = string_arg(call, "board"),
        .period = string_arg(call, "period"),
        .date = string_arg(call, "date"),
        .ago = um_int(um_arg(call, "ago"), 0),
        .offset = um_int(um_arg(call, "offset"), 0),
        .limit = um_int(um_arg(call, "limit"), 0),
        .around = um_int(um_arg(call, "around"), 0),
    };
}

static um_status reply_with(um_call *call, const um_value *fields) {
    for (size_t i = 0; i < um_count(fields); i++) {
        um_put_key(um_reply(call), um_key_at(fields, i));
        um_put_value(um_reply(call), NULL, um_at(fields, i));
    }
    return fields ? UM_OK : UM_STOP;
}

// The social worker keeps the list, as services/social/pairs.h describes.
static um_status keep_to_friends(um_call *call, um_board_query *query) {
    um_target caller = {.player = um_player(call)};
    if (!caller.player)
        return um_fail(call, CODE_UNAUTHORIZED, "A board among friends needs a token");
    const um_value *found = um_peek(call, &caller, 1, UM_DOCUMENTS("um:friends"));
    const um_value *friends = um_get(um_get(um_at(found, 0), "um:friends"), "friends");
    um_text *uuids = um_alloc(call, um_count(friends) + 1, sizeof *uuids);
    for (size_t i = 0; i < um_count(friends); i++)
        uuids[i] = um_key_at(friends, i);
    query->among = uuids;
    query->among_count = um_count(friends);
    return found ? UM_OK : UM_STOP;
}

static um_status get_leaderboard(um_call *call) {
    um_board_query query = query_of(call);
    if (um_bool(um_arg(call, "friends"), false) && keep_to_friends(call, &query))
        return UM_STOP;
    const um_value *board = um_leaderboard(call, &query);
    if (reply_with(call, board))
        return UM_STOP;
    // `around: 0` asks for the player's own row alone.
    if (um_arg(call, "around") && query.around == 0) {
        um_open_array(um_reply(call), "around");
        if (um_get(board, "own"))
            um_put_value(um_reply(call), NULL, um_get(board, "own"));
    }
    return UM_OK;
}

// --- Replays

// A viewer needs the tuning of the run's own pack, which may no longer be the current one.
static um_status put_rules(um_call *call, const um_value *replay) {
    static const struct {
        const char *replay_game, *pack_game;
        uint32_t question;
    } sources[] = {GAMES_REPLAY_RULES};
    for (size_t i = 0; i < UM_COUNT_OF(sources); i++) {
        if (um_is(um_get(replay, "game"), sources[i].replay_game) &&
            um_pack_has_game(um_pack_content(um_current_pack(call)), sources[i].pack_game)) {
            um_writer *question = um_question(call, sources[i].question);
            um_put_value(question, "pack", um_get(replay, "pack"));
            if (um_arg(call, "part")) {
                um_put_value(question, "part", um_arg(call, "part"));
                um_put_value(question, "run", um_get(replay, "run"));
            }
            return reply_with(call, um_ask(call));
        }
    }
    return UM_OK;
}

// It reads only what a ranked score has brought to a board, so it cannot show a run in progress.
static um_status get_replay(um_call *call) {
    const um_value *named = um_arg(call, "uuid");
    player_id player;
    if (!player_id_parse(named || !um_player(call) ? um_string(named) : um_text_of(um_player(call)),
                         &player))
        return um_fail(call, CODE_INVALID_PAYLOAD, "uuid must be a row's, from getLeaderboard");
    um_board_query query = query_of(call);
    board_rules rules;
    board_table table;
    if (leaderboard_choose_table(call, &query, &rules, &table))
        return UM_STOP;

    replay_lookup lookup;
    replays_prepare_lookup(&lookup, &table, player);
    const um_value *found = call_read_together(call, lookup.script, UM_COUNT_OF(lookup.keys),
                                               lookup.arguments, UM_COUNT_OF(lookup.arguments));
    if (!found)
        return UM_STOP;
    um_problem why;
    if (!replays_put(um_reply(call), table.board, found, &why))
        return um_fail(call, CODE_REPLAY_NOT_FOUND, "%s", why.text);
    if (!um_bool(um_arg(call, "withRules"), false))
        return UM_OK;
    return put_rules(call, replays_decode(call_host_of(call)->memory, found));
}

// --- The greeting

// What the `connection` event carries, in the form that the pack says its client reads.
static um_status greet(um_call *call) {
    const um_value *content = um_pack_content(um_current_pack(call));
    const um_value *settings = um_get(content, "settings"), *form = um_get(settings, "connection");
    um_writer *out = um_reply(call);
    um_open_map(out, "greeting");
    if (um_string(um_get(settings, "defaultGame")).size > 0) {
        const um_value *board = um_leaderboard(call, &(um_board_query){.limit = 1});
        if (!board)
            return UM_STOP;
        int64_t best = um_int(um_get(um_at(um_get(board, "entries"), 0), "score"), 0);
        if (um_is(um_get(form, "highScore"), "object")) {
            um_open_map(out, "highScore");
            um_put_int(out, "score", best);
            um_close(out);
        } else {
            um_put_int(out, "highScore", best);
        }
    }
    um_text assets_key = um_string(um_get(form, "assets"));
    if (assets_key.size > 0 && um_get(content, "assets")) {
        um_put_key(out, assets_key);
        um_put_value(out, NULL, um_get(content, "assets"));
    }
    return UM_OK;
}

#define TABLE_FIELDS                                                                         \
    {.name = "board", .type = UM_FIELD_STRING}, {.name = "period", .type = UM_FIELD_STRING}, \
        {.name = "date", .type = UM_FIELD_STRING}, {                                         \
        .name = "ago", .type = UM_FIELD_INT, .max = INT16_MAX                                \
    }

static const um_handler handlers[] = {
    {
        .id = HANDLER_GET_LEADERBOARD,
        .name = "getLeaderboard",
        .kind = UM_SHARED,
        .flags = UM_ANONYMOUS,
        .fields =
            UM_FIELDS(TABLE_FIELDS,
                      {.name = "limit", .type = UM_FIELD_INT, .min = 1, .max = UM_BOARD_LIMIT_MAX},
                      {.name = "friends", .type = UM_FIELD_BOOL},
                      {.name = "offset", .type = UM_FIELD_INT, .max = INT32_MAX},
                      {.name = "around", .type = UM_FIELD_INT, .max = UM_BOARD_AROUND_MAX}),
        .run = get_leaderboard,
    },
    {
        .id = HANDLER_GET_REPLAY,
        .name = "getReplay",
        .kind = UM_SHARED,
        .flags = UM_ANONYMOUS,
        .fields = UM_FIELDS(TABLE_FIELDS, {.name = "uuid", .type = UM_FIELD_STRING},
                            {.name = "withRules", .type = UM_FIELD_BOOL},
                            {.name = "part", .type = UM_FIELD_INT, .max = INT16_MAX}),
        .run = get_replay,
    },
    {.id = HANDLER_GREETING, .name = "greeting", .kind = UM_SHARED, .run = greet},
    {0},
};

const um_service boards_service = {.name = "boards", .handlers = handlers};
